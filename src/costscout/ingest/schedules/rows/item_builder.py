"""Giving each item its section, its text and its take-off from the rows around it."""

from collections.abc import Sequence
from decimal import Decimal

from costscout.base.text import one_line
from costscout.costing.baseline import Measurement
from costscout.ingest.schedules.grids.contents import letters_in
from costscout.ingest.schedules.items import ALTERNATIVE, Flag, Item, Reading
from costscout.ingest.schedules.rows.labels import label_of, says_sum
from costscout.ingest.schedules.rows.sums import Kind, RunningTotals

_LONGEST_HEADING = 120
_LONGEST_UNNUMBERED_HEADING = 50


def is_text(row: Item) -> bool:
    return row.quantity is None and row.rate is None and row.amount is None and not row.unit


def _is_wording(numbered: Item, below: Sequence[Item]) -> bool:
    """Whether the numbered row describes an item, which is priced on a row of its own. If not, it is a heading."""
    text = numbered.description
    has_more = any(row.description or row.quantity is not None for row in below)
    return not text.isupper() and (len(text) > _LONGEST_UNNUMBERED_HEADING + 20 or has_more)


class ItemBuilder:
    """Adds the items to the reading, and counts the other rows there."""

    def __init__(self, running: RunningTotals, left_out: set[Item], reading: Reading) -> None:
        self._running, self._left_out, self._reading = running, left_out, reading
        self._has_codes = any(row.code for row in running.rows if not is_text(row))
        self._has_units = any(row.unit for row in running.rows) or any(
            says_sum(row.description) for row in running.lines
        )
        self._headings: list[Item] = []
        self._section: str | None = None
        self._item_above: Item | None = None
        self._opening: Item | None = None
        """The numbered text under which unnumbered rows are being priced."""
        self._between: list[Item] = []
        """The rows since the last item. They may belong to it, to the next item or to neither."""

    def run(self) -> None:
        for row, amount in zip(self._running.rows, self._running.amounts, strict=True):
            kind = self._running.kinds.get(row)
            if kind is None and row.amount is not None and not row.unit and says_sum(row.description):
                kind = Kind.SUM  # of rows that are left out, which the running totals never saw
            if kind is None and (is_text(row) or self._is_take_off(row)):
                self._between.append(row)
            elif kind in (None, Kind.LINE):
                self._add_item(row, amount)
            else:
                self._settle_rows_between()
                self._reading.rows_left_out[str(kind)] += 1
                if kind is Kind.HEADING:
                    self._enter(row)
        self._settle_rows_between()

    def _is_take_off(self, row: Item) -> bool:
        return self._has_units and row.rate is None and row.amount is None and not (row.unit or row.code)

    def _add_item(self, row: Item, amount: Decimal | None) -> None:
        self._claim_opening(row)
        self._settle_rows_between()
        if amount is None and row in self._left_out:
            row.remark = row.remark or (ALTERNATIVE if row.flag is Flag.OPTIONAL else str(row.flag))
        elif amount is None and row.rate is not None and row.quantity is not None:
            row.remark = row.remark or "rate only, not in the total"
        row.is_computed = row.amount is None and amount is not None
        row.amount, row.section = amount, row.section or self._section
        row.description = row.description or row.code or ""
        self._reading.items.append(row)
        self._item_above = row

    def _claim_opening(self, item: Item) -> None:
        """Gives the item its code, text and take-off from the rows above, if it begins there."""
        if item.code:
            self._opening = None
            return
        start = max((index for index, row in enumerate(self._between) if row.code), default=None)
        is_nameless = not item.description or (says_sum(item.description) and item.rate is not None)
        if start is None and not item.description and self._between and self._between[-1].description:
            start = len(self._between) - 1
        if start is not None:
            first, *rest = self._between[start:]
            if not (is_nameless or item.description[0].islower() or _is_wording(first, rest)):
                self._opening = None
                return
            del self._between[start:]
            if first.description.startswith("*") and rest and rest[0].description:  # a tag stands in for its title
                first.description = (
                    f"{one_line(rest.pop(0).description, _LONGEST_HEADING)} ({first.description.strip('* ')})"
                )
            self._opening = first
            self._reading.rows_left_out["item text"] += 1
            self._attach(rest, item)
        elif self._between or not self._opening or not item.unit:
            self._opening = None
            return
        assert self._opening
        own = "" if is_nameless else item.description
        if len(own) > _LONGEST_HEADING and item.text:
            own, item.text = "", f"{item.text}\n{own}"
        joint = " " if own[:1].islower() else " - "
        item.code = self._opening.code
        item.description = joint.join(filter(None, (self._opening.description or item.text.partition("\n")[0], own)))

    def _settle_rows_between(self) -> None:
        """Attaches the rows straight below an item to it. The rest are headings, or notes if they are long."""
        rows, self._between = self._between, []
        if self._item_above and rows:
            measured = max((index for index, row in enumerate(rows) if row.quantity is not None), default=-1)
            ends = (
                index
                for index, row in enumerate(rows)
                if row.code or (index > measured and self._looks_like_heading(row))
            )
            end = next(ends, len(rows))
            self._attach(rows[:end], self._item_above)
            rows = rows[end:]
        self._item_above = None
        for row in rows:
            is_short = 0 < len(row.description) <= _LONGEST_HEADING
            if (is_short or (row.code and row.description)) and is_text(row) and not label_of(row.description):
                self._enter(row)
            if row.description or row.code or row.quantity is not None:
                self._reading.rows_left_out["heading or note"] += 1

    def _attach(self, rows: list[Item], item: Item) -> None:
        texts = [row.description for row in rows if row.description and row.quantity is None]
        measured = [(row.description, row.quantity) for row in rows if row.quantity is not None]
        item.text = "\n".join([item.text, *texts]).strip()
        item.take_off += tuple(
            Measurement(description=description, quantity=quantity)
            for description, quantity in measured
            if not says_sum(description)
        )
        if texts and item is self._item_above and letters_in(item.description) < 2:  # its words follow its figures
            item.code, item.description, item.text = item.code or item.description, *item.text.partition("\n")[::2]
        self._reading.rows_left_out.update({"item text": len(texts), "take-off": len(measured)})

    def _looks_like_heading(self, row: Item) -> bool:
        text = row.description
        if not text or text.isupper() or label_of(text):
            return True
        return not self._has_codes and text[0].isupper() and len(text) < _LONGEST_UNNUMBERED_HEADING

    def _enter(self, heading: Item) -> None:
        """Opens a section. A numbered heading above stays in force while the numbers below begin with its own."""
        code = heading.code
        self._headings = [
            above
            for above in self._headings
            if above.code and code != above.code and (not code or code.startswith(above.code))
        ]
        self._headings.append(heading)
        self._section = " > ".join(
            f"{above.code or ''} {one_line(above.description, _LONGEST_HEADING)}".strip() for above in self._headings
        )
