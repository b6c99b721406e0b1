"""Every line by bidder, with the arithmetic put right: the unit price governs, at the tender's quantity."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from costscout.costing.baseline import CostLine
from costscout.costing.bids.offers import BASE, ZERO, BidPart, OfferLine, Submission
from costscout.costing.items import align, are_alike
from costscout.costing.measures.money import round_money
from costscout.costing.measures.numbers import CENT
from costscout.costing.measures.units import unit_key, unit_kind
from costscout.costing.percentage_lines import PercentageLines, states_a_percentage

_ONE = Decimal(1)
_VOTES = {"form": 3, "bid": 2, "estimate": 1}
"""Votes on a line's quantity. A form or an estimate may be older than an addendum, so two bids outvote it."""
_MAY_BE_A_SHARE = re.compile(r"%|per ?cent|pro[sz]ent|v\. ?H\.", re.IGNORECASE)
_MOST_LEFT_OVER = 50


@dataclass(slots=True, eq=False)
class BidCell:
    line: OfferLine
    position: int
    """The line's index in its offer."""
    quantity: Decimal = ZERO
    amount: Decimal = ZERO
    """The corrected amount: the unit price at the tender's quantity."""
    own_amount: Decimal = ZERO
    """The unit price at the bidder's own quantity."""
    weight: Decimal = _ONE
    """How much the total grows when this amount grows by 1, after discounts and markups in percent."""
    percent: Decimal | None = None
    base: Sequence["BidCell"] = ()
    """The lines that the percentage is taken of."""


@dataclass(slots=True, eq=False)
class BidRow:
    line: OfferLine
    """The line as most of the offers word it."""
    cells: dict[Submission, BidCell] = field(default_factory=dict)
    quantity: Decimal | None = None
    """The tender's quantity. None where the bids differ and nothing shows which is right."""
    is_percentage: bool = False

    @property
    def is_measured(self) -> bool:
        """Whether its quantity can change. One of EACH cannot, since tabulations often label a lump sum so."""
        is_whole = self.quantity == 1 and unit_kind(self.line.unit) != "measured"
        return not (is_whole or self.is_percentage or self.quantity is None)

    def amount(self, offer: Submission) -> Decimal:
        return cell.amount if (cell := self.cells.get(offer)) else ZERO

    def rate(self, offer: Submission) -> Decimal:
        return cell.line.rate if (cell := self.cells.get(offer)) else ZERO


def tabulate(offers: Sequence[Submission], currency: str | None) -> dict[BidPart, list[BidRow]]:
    """The rows of the base bid, then of each alternate. The order of the offers changes nothing."""
    orders = {offer: tuple(line.description for line in offer.lines) for offer in offers}
    shared = Counter(orders.values())
    parts: dict[BidPart, list[BidRow]] = {BASE: []}
    columns: list[list[BidCell]] = []
    for offer in sorted(offers, key=lambda each: (-shared[orders[each]], each.role == "bid", each.name)):
        cells: defaultdict[BidPart, list[BidCell]] = defaultdict(list)
        for position, line in enumerate(offer.lines):
            cells[line.part].append(BidCell(line, position))
        for part, own in cells.items():
            _add_to_rows(offer, own, parts.setdefault(part, []))
            columns.append(own)
    rows = [row for each in parts.values() for row in each]
    for row in rows:
        _extend(row, currency)
    for column in columns:
        _follow_percentages(column, currency)
    for row in rows:
        row.is_percentage = any(cell.percent is not None for cell in row.cells.values())
    return parts


def _add_to_rows(offer: Submission, cells: list[BidCell], rows: list[BidRow]) -> None:
    lines, known = [cell.line for cell in cells], [row.line for row in rows]
    pairs = dict(enumerate(range(len(lines)))) if _is_the_same_list(lines, known) else _pairs(lines, known)
    for position, cell in enumerate(cells):
        if position in pairs:
            rows[pairs[position]].cells[offer] = cell
        else:
            rows.append(BidRow(cell.line, {offer: cell}))


def _is_the_same_list(lines: list[OfferLine], known: list[OfferLine]) -> bool:
    """Whether the lists match line by line: in their quantities, and in their descriptions or else their numbers."""
    if [line.quantity for line in lines] != [line.quantity for line in known]:
        return False
    ours, theirs = ([line.description for line in each] for each in (lines, known))
    if ours == theirs or set(ours) == set(theirs):
        return ours == theirs
    return all(
        a.code and b.code and a.code.split()[:1] == b.code.split()[:1] for a, b in zip(lines, known, strict=True)
    )


def _pairs(lines: list[OfferLine], known: list[OfferLine]) -> dict[int, int]:
    """Matches a bid's lines to the known rows, by position in each list.

    Bids answer one form, so two lines that are left over and differ only in their wording are the same line.
    """
    if not known:
        return {}
    pairs: dict[int, int] = {}

    def left() -> tuple[list[int], list[int]]:
        taken = set(pairs.values())
        return [n for n in range(len(lines)) if n not in pairs], [n for n in range(len(known)) if n not in taken]

    def pair_by(key: Callable[[OfferLine], Hashable]) -> None:
        found: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (positions, source) in enumerate(zip(left(), (lines, known), strict=True)):
            for position in positions:
                found[key(source[position])][side].append(position)
        pairs.update({a[0]: b[0] for name, (a, b) in found.items() if name and len(a) == len(b) == 1})

    # A number with its quantity says more than words do, which a print may shift by a row.
    pair_by(lambda line: line.code and line.quantity != 1 and (line.code, unit_key(line.unit), line.quantity))
    ours, theirs = left()
    aligned = align([lines[n] for n in ours], [known[n] for n in theirs])
    pairs.update({ours[a]: theirs[b] for a, b in aligned.items()})
    pair_by(lambda line: line.code and line.rate >= 0 and (line.code, unit_key(line.unit), line.quantity))
    pair_by(lambda line: line.quantity != 1 and (unit_key(line.unit), line.quantity))
    pair_by(lambda line: (line.description.casefold(), line.quantity))
    ours, theirs = left()
    if max(len(ours), len(theirs)) <= _MOST_LEFT_OVER:
        for position in ours:
            if len(alike := [n for n in theirs if are_alike(lines[position], known[n])]) == 1:
                pairs[position] = alike[0]
                theirs.remove(alike[0])
    return pairs


def _extend(row: BidRow, currency: str | None) -> None:
    """Settles the row's quantity and wording by vote, and works out each offer's corrected amount."""
    votes: Counter[Decimal] = Counter()
    wordings: Counter[str] = Counter()
    for offer, cell in row.cells.items():
        votes[cell.line.quantity] += _VOTES[offer.role]
        wordings[cell.line.description] += _VOTES[offer.role] * (cell.line.description != cell.line.code)
    (quantity, most), *others = votes.most_common(2)
    row.quantity = None if others and others[0][1] == most else quantity
    if len(wordings) > 1:
        row.line = max((cell.line for cell in row.cells.values()), key=lambda line: wordings[line.description])
    # A rate that nobody extends is asked for as a rate only.
    counts = any(cell.line.amount for cell in row.cells.values())
    for offer, cell in row.cells.items():
        line = cell.line
        # One sum for work that the others measure is the price of all of it.
        is_one_sum = line.quantity == 1 and unit_key(line.unit) != unit_key(row.line.unit)
        keeps_its_own = row.quantity is None or offer.role == "estimate" or is_one_sum or "%" in line.unit
        cell.quantity = line.quantity if keeps_its_own else quantity
        if counts:
            cell.amount = cell.own_amount = _extension(line, currency)
            if cell.quantity != line.quantity:
                cell.amount = round_money(cell.quantity * line.rate, currency)


def _extension(line: OfferLine, currency: str | None) -> Decimal:
    """Quantity × rate. The bidder's own rounding stands, to the cent or to whole units."""
    product = line.quantity * line.rate
    if line.amount is not None:
        difference = abs(product - line.amount)
        if difference <= CENT or (difference <= 50 * CENT and line.amount % 1 == 0):
            return line.amount
    return round_money(product, currency)


def _follow_percentages(cells: list[BidCell], currency: str | None) -> None:
    """Recomputes each discount or markup in percent on the corrected work. A discount of a fixed sum stays."""
    if not any(cell.amount and _MAY_BE_A_SHARE.search(cell.line.description + cell.line.unit) for cell in cells):
        return
    shares: dict[int, Decimal] = {}
    # The bidder may have taken it of the amounts as written, or of the right ones.
    for amounts in ([cell.line.amount or ZERO for cell in cells], [cell.own_amount for cell in cells]):
        lines = [_cost_line(cell, amount) for cell, amount in zip(cells, amounts, strict=True)]
        found = PercentageLines(lines).found
        positions = {each.position for each in found}
        for each in (each for each in found if each.position not in shares and each.is_stated):
            base = [n for n in each.base if n not in positions or (each.compounds and n < each.position)]
            cells[each.position].percent, cells[each.position].base = each.percent, [cells[n] for n in base]
            shares[each.position] = sum((amounts[n] for n in base), ZERO)
    for position, taken_of in sorted(shares.items()):
        cell = cells[position]
        assert cell.percent is not None
        cell.amount = cell.own_amount = cell.line.amount or ZERO
        if (base_amount := sum((each.amount for each in cell.base), ZERO)) != taken_of:
            cell.amount = round_money(base_amount * cell.percent / 100, currency)
    for cell in (cells[position] for position in sorted(shares, reverse=True)):
        for work in cell.base:
            work.weight += cell.weight * (cell.percent or ZERO) / 100


def misses_its_percentage(cell: BidCell) -> bool:
    """Whether the line is a discount whose stated percentage fits no set of lines."""
    return cell.percent is None and cell.amount < 0 and states_a_percentage(_cost_line(cell, cell.amount))


def _cost_line(cell: BidCell, amount: Decimal) -> CostLine:
    line = cell.line
    return CostLine(
        id=str(cell.position),
        description=line.description,
        section=line.section,
        unit=line.unit,
        quantity=line.quantity,
        rate=line.rate,
        amount=amount,
    )
