"""A comparison for the terminal: the bridge, then the lines, then the documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import PurePath
from typing import TypeVar

from costscout.base.text import aligned, counted, listed, one_line
from costscout.costing.baseline import CostLine
from costscout.costing.changes import BillChanges, LineChange, LineChangeKind, LinePair
from costscout.costing.lines import is_lump_sum
from costscout.costing.measures.money import WIDE, round_money, show_quantity
from costscout.results.changes import ComparedSide, Comparison, Difference, DocumentChange

_Shown = TypeVar("_Shown")

_MOST_LINES, _MOST_PASSAGES, _MOST_REMOVED = 40, 25, 2
_HEADINGS: dict[LineChangeKind, str] = {
    "added": "Added",
    "removed": "Removed",
    "quantity": "Quantities",
    "rate": "Rates",
    "wording": "Wording",
}
_IN_AN_ACCOUNT = {"Added": "Change orders", "Removed": "Not in the account"}


class ComparisonText:
    def __init__(self, found: Comparison, *, is_final_account: bool, in_full: bool) -> None:
        self._found = found
        self._is_account = is_final_account
        self._in_full = in_full
        self.left_out = 0
        """How many changes were not shown, once the text is made."""

    def text(self) -> str:
        found, bills = self._found, self._found.bills
        blocks = [[f"Old: {_about(found.old)}", f"New: {_about(found.new)}"]]
        if bills:
            blocks += [list(self._bridge(bills))] if found.is_priced else []
            blocks += [list(self._account(bills))] if self._is_account else self._lines(bills)
            blocks.append(list(_unchanged(bills)))
        blocks += (list(self._document(each)) for each in found.documents)
        renamed = listed((f"{old} is now {new}" for old, new in found.renamed.items()), 6, "; ")
        closing = [] if found.documents else ["No document has changed."]
        closing += [f"Same text under another name: {renamed}."] * bool(renamed)
        blocks.append([*closing, *(f"! {each}" for each in found.notices)])
        # Every line is flattened, so no text from a document can pose as a line of ours.
        return "\n\n".join("\n".join(" ".join(line.splitlines()) for line in block) for block in blocks if block)

    def _bridge(self, bills: BillChanges) -> Iterator[str]:
        found, bridge = self._found, bills.bridge
        kinds = Counter[str](
            each.kind if each.kind != "quantity" else "more" if _has_grown(each) else "less" for each in bills.changes
        )
        steps = [
            ("Added", kinds["added"], bridge["added"]),
            ("Removed", kinds["removed"], bridge["removed"]),
            ("Overruns" if self._is_account else "Larger quantities", kinds["more"], found.quantity_changes(1)),
            ("Underruns" if self._is_account else "Smaller quantities", kinds["less"], found.quantity_changes(-1)),
            ("Rates", kinds["rate"], bridge["rate"]),
        ]
        old, new = found.old.total or Decimal(0), found.new.total or Decimal(0)
        first, last = ("Bid", "Paid") if self._is_account else ("Old total", "New total")
        percent = f"{(new - old) / abs(old):+.1%}" if 0 != old != new else ""
        rows = [
            ["Bridge", "Lines", found.currency or "Amount"],
            [first, f"{found.old.line_count:,}", self._money(old)],
            *([self._heading(name), f"{count:,}", self._money(amount, "+")] for name, count, amount in steps if count),
            [last, f"{found.new.line_count:,}", self._money(new)],
            ["Difference", percent, self._money(WIDE.subtract(new, old), "+")],
        ]
        return aligned(rows, figures_from=1)

    def _heading(self, name: str) -> str:
        return _IN_AN_ACCOUNT.get(name, name) if self._is_account else name

    def _lines(self, bills: BillChanges) -> Iterator[list[str]]:
        """A block for each kind of change, with the largest changes first."""
        for kind, heading in _HEADINGS.items():
            own = sorted((each for each in bills.changes if each.kind == kind), key=lambda each: -abs(each.amount))
            shown, more = self._some(own, _MOST_LINES)
            if kind == "wording":
                rows = [row for each in shown for row in _reworded(each.pair)]
            else:
                table = aligned([self._row(each) for each in shown], figures_from=3)
                rows = [row for each, line in zip(shown, table, strict=True) for row in (line, *_noted(each.note))]
            yield [heading, *(f"  {row}" for row in (*rows, *more))] if own else []

    def _row(self, change: LineChange) -> list[str]:
        (old, new, _), line = change.pair, change.pair.line
        if not (old and new):
            how = self._measure(line)
        elif change.kind == "rate":
            how = f"{_rate(old)} → {_rate(new)}" + ("" if is_lump_sum(new) else f" on {_quantity(new)}")
        elif old.unit == new.unit:
            how = f"{show_quantity(old.quantity)} → {self._measure(new, old)}"
        else:
            how = f"{self._measure(old)} → {self._measure(new)}"
        amounts = f"{self._money(old.amount)} → {self._money(new.amount)}" if old and new else ""
        money = [*([amounts] if amounts else []), self._money(change.amount, "+")] if self._found.is_priced else []
        return [one_line(line.code or "", 20), one_line(line.description, 50), how, *money]

    def _measure(self, line: CostLine, priced_as: CostLine | None = None) -> str:
        has_rate = self._found.is_priced and (priced_as or not is_lump_sum(line))
        return _quantity(line) + (f" at {_rate(priced_as or line)}" if has_rate else "")

    def _account(self, bills: BillChanges) -> Iterator[str]:
        rows = [
            ["Item", "Description", "Outcome", "Unit", "Bid quantity", "Paid quantity", "Bid", "Paid", "Difference"]
        ]
        by_quantity = {id(each.pair): each for each in bills.changes if each.kind == "quantity"}
        for pair in bills.pairs:
            old, new, line, outcome = pair.old, pair.new, pair.line, _outcome(pair, by_quantity.get(id(pair)))
            units = " → ".join(dict.fromkeys(one_line(each.unit, 12) for each in (old, new) if each))
            rows.append(
                [one_line(line.code or "", 20), one_line(line.description, 40), outcome, units]
                + [show_quantity(each.quantity) if each else "" for each in (old, new)]
                + [self._money(each.amount) if each else "" for each in (old, new)]
                + [self._money(pair.difference, "+") if pair.difference else ""]
            )
        return aligned([row if self._found.is_priced else row[:6] for row in rows], figures_from=4)

    def _document(self, change: DocumentChange) -> Iterator[str]:
        yield one_line(f"{change.change.capitalize()}: {_name(change)}")
        if change.revision_note and change.change != "removed":
            yield f"  Its table of revisions says: {one_line(change.revision_note)}"
        if change.unread:
            yield f"  It could not be read: {one_line(change.unread)}."
        elif change.sheet and not change.passages:
            yield "  Its lettering is the same. Look at the sheet for what was redrawn."
        shown, more = self._some(change.passages, _MOST_REMOVED if change.change == "removed" else _MOST_PASSAGES)
        place = None
        for passage in shown:
            if place != (place := _place(passage)) and place:
                yield f"  {one_line(place)}"
            yield from (f"    {sign} {one_line(text)}" for sign, text in zip("-+", passage, strict=False) if text)
        yield from (f"  {each}" for each in more)
        if change.by_ocr and change.passages:
            yield "  Read by OCR, so check these on the sheet."

    def _some(self, every: Sequence[_Shown], most: int) -> tuple[Sequence[_Shown], list[str]]:
        if self._in_full or len(every) <= most + 1:
            return every, []
        self.left_out += len(every) - most
        return every[:most], [f"… and {len(every) - most:,} more"]

    def _money(self, amount: Decimal, sign: str = "-") -> str:
        return f"{round_money(amount, self._found.currency):{sign if amount else '-'},f}"


def _has_grown(change: LineChange) -> bool:
    old, new, _ = change.pair
    return change.amount > 0 if change.amount else bool(old and new and new.quantity > old.quantity)


def _about(side: ComparedSide) -> str:
    prices = side.prices or ""
    own = PurePath(side.name).name
    if prices.startswith(own):
        return one_line(side.name + prices.removeprefix(own))
    return one_line(side.name + f", priced by {prices}" * bool(prices))


def _unchanged(bills: BillChanges) -> Iterator[str]:
    if not bills.changes:
        yield "No line has changed."
    ways = [(bills.renumbered, "another number"), (bills.moved, "another section")]
    if said := [f"{counted(count, 'line has', 'lines have')} {way}" for count, way in ways if count]:
        yield f"{', and '.join(said)}."


def _reworded(pair: LinePair) -> list[str]:
    assert pair.old and pair.new
    code = one_line(pair.new.code or "", 20)
    return [
        f"{code} - {one_line(pair.old.description, 400)}",
        f"{' ' * len(code)} + {one_line(pair.new.description, 400)}",
    ]


def _noted(note: str) -> list[str]:
    return [f"    {one_line(note)}"] if note else []


def _outcome(pair: LinePair, by_quantity: LineChange | None) -> str:
    """A line's outcome in a final account. Overruns and underruns are counted as in the bridge."""
    old, new, _ = pair
    if not old:
        return "change order"
    if not new or (old.quantity and not new.quantity):
        return "not used"
    if by_quantity:
        return "overrun" if _has_grown(by_quantity) else "underrun"
    return "other rate" if pair.difference else "as bid"


def _name(change: DocumentChange) -> str:
    file = change.file + (f", was {change.old_file}" if change.old_file not in (None, change.file) else "")
    if not change.sheet:
        return file
    revisions = " → ".join(dict.fromkeys(filter(None, (change.old_revision, change.revision))))
    return f"sheet {change.sheet} {change.title}".rstrip() + f", revision {revisions}" * bool(revisions) + f" ({file})"


def _place(passage: Difference) -> str:
    old, new = passage.old_place, passage.new_place
    return f"{new}, was {old}" if old and new and old != new else new or old


def _rate(line: CostLine) -> str:
    return f"{line.rate:,.2f}" if line.rate == round_money(line.rate) else show_quantity(line.rate)


def _quantity(line: CostLine) -> str:
    return show_quantity(line.quantity, one_line(line.unit, 12))
