"""Where a bid departs from the form or from its own arithmetic."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from costscout.base.text import counted, one_line
from costscout.costing.bids.findings import BidFinding, item_name, names, show_rate, usual_rate
from costscout.costing.bids.offers import BASE, ZERO, BidPart, Submission
from costscout.costing.bids.ranking import BidTable
from costscout.costing.bids.table import BidCell, BidRow, misses_its_percentage
from costscout.costing.items import are_alike, item_key
from costscout.costing.lines import is_token_rate
from costscout.costing.measures.money import round_money, show_quantity
from costscout.costing.measures.numbers import CENT

_TOKEN_SHARE = Decimal("0.02")


class Irregularities:
    def __init__(self, table: BidTable, bid: Submission) -> None:
        self._table, self._bid, self._money = table, bid, table.money

    def __iter__(self) -> Iterator[BidFinding]:
        for part, rows in self._table.parts.items():
            if self._bid not in self._table.totals[part]:
                yield from self._alternate_not_bid(part)
                continue
            yield from self._wrong_total(part)
            missing: list[BidFinding] = []
            rounded = [row for row in rows if (cell := row.cells.get(self._bid)) and _may_be_rounding(cell)]
            folded = set(rounded) if len(rounded) > 2 else set()
            yield from self._roundings(rounded) if folded else ()
            for row in rows:
                cell = row.cells.get(self._bid)
                if cell and cell.amount:
                    yield from self._wrong_extension(row, cell) if row not in folded else ()
                    yield from self._departures(row, cell)
                    yield from self._token(row, cell)
                else:
                    missing += self._missing(row, cell)
            yield from self._with_joint_effect(missing, part)

    def _finding(self, rule: str, row: BidRow, stake: Decimal, text: str, question: str) -> BidFinding:
        stake = round_money(abs(stake), self._table.currency)
        return BidFinding(rule, self._bid, row.line.description, stake, text, question, (row,))

    def _alternate_not_bid(self, part: BidPart) -> Iterator[BidFinding]:
        if others := [total for offer, total in self._table.totals[part].items() if offer.role == "bid"]:
            text = f"{part.name} is not priced, so the bid is left out of every combination with it."
            question = f"Your bid has no price for {part.name}. Is it declined, or offered at no change in price?"
            yield BidFinding("missing_price", self._bid, part.name, min(map(abs, others)), text, question)

    def _wrong_total(self, part: BidPart) -> Iterator[BidFinding]:
        stated, corrected = self._bid.as_bid(part), self._table.totals[part][self._bid]
        if part in self._bid.misadded and stated != corrected:
            error, name = self._bid.carried[part], f"Total of {part.name}" if part.name else "Total"
            text = f"The bid states {self._money(stated)}, but its amounts add up to {self._money(stated - error)}."
            question = f"{text} Please confirm {self._money(corrected)}, which your unit prices give."
            yield BidFinding("wrong_total", self._bid, name, abs(error), text, f"{name}: {question}")

    def _roundings(self, rows: list[BidRow]) -> Iterator[BidFinding]:
        cells = [row.cells[self._bid] for row in rows]
        change = sum((cell.own_amount - (cell.line.amount or ZERO) for cell in cells), ZERO)
        text = (
            f"On {len(rows):,} lines the amount is of a rate or quantity with more decimals than are shown. "
            f"The figures as shown govern, which changes the total by {self._money(change)}."
        )
        question = f"{text} Please confirm it."
        yield BidFinding("wrong_extension", self._bid, "Hidden decimals", abs(change), text, question)

    def _wrong_extension(self, row: BidRow, cell: BidCell) -> Iterator[BidFinding]:
        line = cell.line
        if cell.own_amount != line.amount:
            written = "no amount" if line.amount is None else self._money(line.amount)
            text = (
                f"{show_quantity(line.quantity, line.unit)} at {show_rate(line.rate)} is "
                f"{self._money(cell.own_amount)}, but the bid has {written}. The unit price governs."
            )
            question = f"On {item_name(row)}: {text} Please confirm it."
            yield self._finding("wrong_extension", row, cell.own_amount - (line.amount or ZERO), text, question)

    def _departures(self, row: BidRow, cell: BidCell) -> Iterator[BidFinding]:
        if misses_its_percentage(cell):
            text = f"{self._money(-cell.amount)} is not the stated percentage of the work. It is taken as a fixed sum."
            question = f"On {item_name(row)}: does the sum or the percentage hold, and of which items?"
            yield self._finding("wrong_percentage", row, cell.amount, text, question)
        if len(row.cells) > 1 and not row.is_percentage:
            yield from self._changes(row, cell)
        elif len(row.cells) == 1 and cell.amount > 0 and _is_added(row, self._table):
            text = f"Nobody else lists this line. Its {self._money(cell.amount)} is counted in the total."
            question = f"The form does not have {item_name(row)}. Is it a condition of your bid?"
            finding = self._finding("added_line", row, cell.amount, text, question)
            yield self._with_effect(finding, -cell.amount * cell.weight, "Without it")

    def _changes(self, row: BidRow, cell: BidCell) -> Iterator[BidFinding]:
        line, own = cell.line, show_quantity(cell.line.quantity, cell.line.unit)
        if row.quantity is None:
            rival, other = next((o, c.line) for o, c in row.cells.items() if c.line.quantity != line.quantity)
            change = (other.quantity - line.quantity) * line.rate
            text = (
                f"The bid is for {own}, and that of {rival.name} for {show_quantity(other.quantity, other.unit)}. "
                "Nothing shows which is the tender's, so each is counted at its own."
            )
            question = f"On {item_name(row)}: where does your quantity of {own} come from?"
            finding = self._finding("changed_quantity", row, change, text, question)
            yield self._with_effect(finding, change * cell.weight, "At the other quantity")
        elif cell.quantity != line.quantity:
            tendered = show_quantity(row.quantity, row.line.unit)
            text = f"The bid is for {own} in place of {tendered}. Its rate is counted at {tendered}."
            question = f"On {item_name(row)} you priced {own}. Does {show_rate(line.rate)} hold for {tendered}?"
            yield self._finding("changed_quantity", row, cell.amount - cell.own_amount, text, question)
        is_retyped = (line.description, line.unit) != (row.line.description, row.line.unit)
        if (
            is_retyped
            and not self._bid.is_tabulated
            and item_key(line) != item_key(row.line)
            and not are_alike(line, row.line)
        ):
            text = f'The bid has "{one_line(line.description, 80)}", {own}. It is compared as the same work.'
            question = f"On {item_name(row)} your wording or unit differs from the form. Is it the work as specified?"
            yield self._finding("changed_wording", row, cell.amount, text, question)

    def _token(self, row: BidRow, cell: BidCell) -> Iterator[BidFinding]:
        rate, table = cell.line.rate, self._table
        if cell.amount <= 0 or row.is_percentage or row.quantity not in (None, cell.quantity):
            return
        if not _is_token(rate, max(each.line.rate for each in row.cells.values())):
            return  # spares nearly all lines the work of a median
        # A dollar that most bidders enter only keeps a pay item open.
        if is_token_rate(rate) and table.bids_at(row, rate) * 2 > len(table.bids) > 1:
            return
        if (usual := usual_rate(row, self._bid, table)) and _is_token(rate, usual[0]):
            stake = (usual[0] - rate) * cell.quantity
            text = (
                f"{show_rate(rate)} is a token beside {show_rate(usual[0])}, {usual[1]}, "
                f"at which the line would cost {self._money(stake)} more."
            )
            question = f"On {item_name(row)}: does {show_rate(rate)} cover the work, or which item carries its cost?"
            finding = self._finding("token_price", row, stake, text, question)
            yield self._with_effect(finding, stake * cell.weight, "At that rate", comes_first=False)

    def _missing(self, row: BidRow, cell: BidCell | None) -> Iterator[BidFinding]:
        table, quantity = self._table, row.line.quantity if row.quantity is None else row.quantity
        is_priced = any(row.amount(bid) > 0 for bid in table.bids)
        is_asked = is_priced or (len(table.bids) == 1 and not row.rate(self._bid) and _is_on_the_form(row, cell))
        if not (is_asked and quantity) or _is_added(row, table) or row in table.choices:
            return
        is_free = bool(cell and cell.line.is_free)
        if is_free and row.line.part != BASE:
            return
        if cell is None:
            text = "The line is not in the bid."
        elif cell.line.entry:
            text = f'The bid has "{cell.line.entry}" in place of a price.'
        else:
            text = "The price is blank." if cell.line.amount is None else "The price is zero."
        stake = ZERO
        if usual := usual_rate(row, self._bid, table):
            stake = usual[0] * quantity
            effect = "the other prices would have to carry" if is_free else "it would add"
            text += f" At {show_rate(usual[0])}, {usual[1]}, {effect} {self._money(stake)}."
        question = f"Your bid has no price for {item_name(row)}. Is the work included in your total, and in which item?"
        yield self._finding("missing_price", row, stake, text, question)

    def _with_joint_effect(self, missing: list[BidFinding], part: BidPart) -> Iterator[BidFinding]:
        """The findings on missing prices, the largest with their joint effect.

        Several small gaps can win a contract.
        """
        if missing and part == BASE and self._bid in self._table.base.lowest:
            largest, *missing = sorted(missing, key=lambda finding: -finding.at_stake)
            total = sum((finding.at_stake for finding in missing), largest.at_stake)
            every = f"With all {counted(len(missing) + 1, 'missing price')} ({self._money(total)})"
            largest = self._with_effect(largest, total, every if missing else "With that added")
            yield replace(largest, comes_first=largest.comes_first or largest.at_stake > 1)
        yield from missing

    def _with_effect(self, finding: BidFinding, change: Decimal, case: str, *, comes_first: bool = True) -> BidFinding:
        """The finding, with who would be lowest if the bid's total moved by `change`, where that is someone else."""
        lowest = self._table.lowest_with({self._bid: change})
        if finding.rows[0].line.part != BASE or lowest == self._table.base.lowest:
            return finding
        effect = f"{case}, {names(lowest)} would be lowest."
        return replace(finding, effect=effect, can_change_winner=True, comes_first=comes_first)


def _may_be_rounding(cell: BidCell) -> bool:
    line = cell.line
    shown_to = abs(line.quantity) * (line.quantity != 1) + abs(line.rate) * bool(line.quantity % 1)
    return bool(line.amount) and 0 < abs(cell.own_amount - (line.amount or ZERO)) <= shown_to * CENT / 2 + CENT


def _is_token(rate: Decimal, usual: Decimal) -> bool:
    return rate <= usual * _TOKEN_SHARE or (is_token_rate(rate) and rate * 10 <= usual)


def _is_added(row: BidRow, table: BidTable) -> bool:
    """Whether only one bid has the line. That takes three lists: of two, the other may as well have left it out."""
    return len(row.cells) == 1 and len(table.totals[row.line.part]) > 2 and next(iter(row.cells)).role == "bid"


def _is_on_the_form(row: BidRow, cell: BidCell | None) -> bool:
    """Whether bidders were asked to price the line. An estimate may have others, such as a contingency."""
    return cell is not None or row.is_measured or any(offer.role == "form" for offer in row.cells)
