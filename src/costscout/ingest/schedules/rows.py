"""Accounting for every row of a table or a printed bill: item, heading, item text, take-off, sum or tax."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from costscout.costing.baseline import Measurement
from costscout.costing.money import show_money
from costscout.ingest.schedules.figures import LARGEST
from costscout.ingest.schedules.items import ALTERNATIVE, Item, Reading, cost_line
from costscout.ingest.schedules.labels import Label, label_of, marks_alternative
from costscout.ingest.schedules.reconciling import agrees
from costscout.ingest.schedules.sums import Kind, Ledger
from costscout.ingest.schedules.vocabulary import mentions, unit_kind
from costscout.text import counted, one_line

_LONGEST_HEADING = 120


class _Assumptions(NamedTuple):
    """What a table cannot say for certain. All hold unless the stated total is met only without some of them."""

    blank_amounts_count: bool
    alternatives_stay_out: bool
    trust_arithmetic: bool


def account_for(rows: Sequence[Item]) -> Reading:
    """Sorts rows that hold just what their cells say. An empty row separates; a row with a remark is no line."""
    alternatives = _alternatives(rows)
    blanks = any(row.amount is None and row.rate is not None for row in rows) and any(row.amount for row in rows)
    ledgers = (
        Ledger(rows, [_amount(row, assumed, alternatives) for row in rows], assumed.trust_arithmetic)
        for assumed in map(_Assumptions._make, product(_choices(blanks), _choices(bool(alternatives)), _choices(True)))
    )
    ledger = next(ledgers)
    if ledger.stated_total() is not None and not _reconciles(ledger):
        ledger = next(filter(_reconciles, ledgers), ledger)
    reading = Reading(stated_total=ledger.stated_total(), tax_basis=_tax_basis(ledger), suspects=_suspects(ledger))
    if multiplied := blanks and sum(row.amount is None for row in ledger.lines):
        reading.notes.append(f"The amount is quantity × rate on {counted(multiplied, 'line')} where the file has none.")
    _Assembly(ledger, alternatives, reading).run()
    return reading


def _choices(in_doubt: bool) -> tuple[bool, ...]:
    return (True, False) if in_doubt else (True,)


def _is_text(row: Item) -> bool:
    return row.quantity is None and row.rate is None and row.amount is None and not row.unit


def _alternatives(rows: Sequence[Item]) -> set[Item]:
    """The rows that say they are an alternative, or stand under a heading that does."""
    found, in_section = set(), False
    for row in rows:
        if _is_text(row):
            in_section = marks_alternative(row.description) if row.description else in_section
        elif not row.unit and label_of(row.description) in (Label.FINAL_TOTAL, Label.TAX, Label.GROSS):
            in_section = False
        elif in_section or any(map(marks_alternative, filter(None, (row.description, row.section, row.text)))):
            found.add(row)
            in_section = in_section and bool(row.unit or row.rate or label_of(row.description) is not Label.SUM)
    # A sheet that prices one option throughout is that option's schedule.
    return found if any(row.unit and row not in found for row in rows) else set()


def _amount(row: Item, assumed: _Assumptions, alternatives: set[Item]) -> Decimal | None:
    if row.remark or (assumed.alternatives_stay_out and row in alternatives):
        return None
    if row.amount is not None or row.rate is None:
        return row.amount
    if not assumed.blank_amounts_count:
        return None
    if row.quantity is not None:
        return row.quantity * row.rate
    return row.rate if not row.unit or unit_kind(row.unit) == "lump" else None


def _reconciles(ledger: Ledger) -> bool:
    stated = ledger.stated_total()
    if stated is None or stated == ledger.total:
        return stated is not None
    amounts = dict(zip(ledger.rows, ledger.amounts, strict=True))
    if any(abs(amount) >= LARGEST for amount in ledger.amounts if amount):
        return False
    return agrees(
        [cost_line(Item("", "", quantity=r.quantity, rate=r.rate, amount=amounts[r])) for r in ledger.lines], stated
    )


def _tax_basis(ledger: Ledger) -> str | None:
    closing = ledger.sums[-1].row.description if ledger.sums else ""
    if label_of(closing) is Label.GROSS:
        return "including tax"
    return "excluding tax" if Kind.TAX in ledger.kinds.values() or mentions(closing, "net") else None


def _suspects(ledger: Ledger) -> list[str]:
    suspects = [
        f"{found.row.place} ({one_line(found.row.description, 40)!r} is {show_money(found.amount)}, and the lines from "
        f"{ledger.lines[found.start].place} give {show_money(found.amount - found.error)})"
        for found in ledger.sums
        if found.error and abs(found.error) < LARGEST
    ]
    if ledger.sums and 0 < (stop := ledger.sums[-1].stop) < len(ledger.lines):
        suspects.append(f"{ledger.lines[stop].place} and on (below the last total)")
    return suspects


class _Assembly:
    """Gives each item its section, its text and its take-off from the rows around it."""

    def __init__(self, ledger: Ledger, alternatives: set[Item], reading: Reading) -> None:
        self._ledger, self._alternatives, self._reading = ledger, alternatives, reading
        self._has_codes = any(row.code for row in ledger.rows if not _is_text(row))
        self._headings: list[Item] = []
        self._section: str | None = None
        self._open_item: Item | None = None
        self._pending: list[Item] = []

    def run(self) -> None:
        for row, amount in zip(self._ledger.rows, self._ledger.amounts, strict=True):
            kind = self._ledger.kinds.get(row)
            if kind is None and _is_text(row) and not (row.remark and row.code):
                self._pending.append(row)
            elif kind is None and self._is_take_off(row):
                self._add_take_off(row)
            elif kind in (None, Kind.LINE):
                self._add_item(row, amount)
            else:
                self._place_pending()
                self._open_item = None
                self._reading.rows_left_out[str(kind)] += 1
                if kind is Kind.HEADING:
                    self._enter(row)
        self._place_pending()

    def _is_take_off(self, row: Item) -> bool:
        only_quantity = row.quantity is not None and row.rate is None and not (row.unit or row.code)
        return only_quantity and self._open_item is not None and bool(self._open_item.unit)

    def _add_take_off(self, row: Item) -> None:
        assert self._open_item is not None and row.quantity is not None
        item = self._open_item
        self._place_pending(as_text=True)
        if label_of(row.description) not in (Label.SUM, Label.FINAL_TOTAL):
            item.take_off += (Measurement(description=row.description, quantity=row.quantity),)
        self._reading.rows_left_out["take-off"] += 1

    def _add_item(self, row: Item, amount: Decimal | None) -> None:
        self._claim_opening(row)
        self._place_pending()
        if amount is None and not row.remark:
            if row in self._alternatives:
                row.remark = ALTERNATIVE
            elif row.rate is not None and row.quantity is not None:
                row.remark = "rate only, not in the total"
        if not row.amount and not row.unit and row.quantity is None and label_of(row.description) and amount is None:
            return
        row.amount, row.section = amount, row.section or self._section
        self._reading.items.append(row)
        self._open_item = row

    def _claim_opening(self, row: Item) -> None:
        """An item may begin some rows above its figures, with its code and the start of its text."""
        if not self._pending or row.code or (row.description and not row.description[0].islower()):
            return
        coded = [index for index, pending in enumerate(self._pending) if pending.code]
        if not coded and (row.description or not self._pending[-1].description):
            return
        opening = self._pending[coded[-1] if coded else -1 :]
        del self._pending[-len(opening) :]
        parts = [part.description for part in (*opening, row) if part.description]
        row.code, row.description = opening[0].code, " ".join(parts) if row.description else "".join(parts[:1])
        row.text = "\n".join([*parts, row.text]).strip() if len(parts) > 1 else row.text
        self._reading.rows_left_out["item text"] += len(opening)

    def _place_pending(self, as_text: bool = False) -> None:
        """Text straight below an item is more of that item. Other text is a heading, or a note if it is long."""
        below = []
        item = self._open_item
        for row in self._pending:
            text = row.description
            if item and text and (as_text or not self._stands_out(row)):
                below.append(text)
                self._reading.rows_left_out["item text"] += 1
                continue
            self._open_item = item = None if not as_text else item
            if text and len(text) <= _LONGEST_HEADING and not label_of(text):
                self._enter(row)
            if text or row.code:
                self._reading.rows_left_out["heading or note"] += 1
        if below:
            last = self._reading.items[-1]
            last.text = "\n".join([last.text, *below]).strip()
        self._pending.clear()

    def _stands_out(self, row: Item) -> bool:
        text = row.description
        return bool(
            row.code
            or text.isupper()
            or label_of(text)
            or (not self._has_codes and text[0].isupper() and len(text) < 50)
        )

    def _enter(self, heading: Item) -> None:
        """A numbered heading stays in force while the numbers below begin with its own."""
        code = heading.code
        self._headings = [
            above
            for above in self._headings
            if above.code and code != above.code and (not code or code.startswith(above.code))
        ]
        self._headings.append(heading)
        self._section = " > ".join(f"{above.code or ''} {above.description}".strip() for above in self._headings)
