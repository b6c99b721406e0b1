"""Finding a price set's total where it does not stand below the lines: on a cover, a summary or in each row."""

from collections.abc import Sequence
from decimal import Decimal

from costscout.base.errors import UserError
from costscout.costing.measures.numbers import CENT, MARKS, figure, is_figure
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, cell_at
from costscout.ingest.schedules.items import Reading, total_of
from costscout.ingest.schedules.layouts.book import Book, PossibleTotal
from costscout.ingest.schedules.layouts.evidence import TablePart
from costscout.ingest.schedules.layouts.layout import parse_place
from costscout.ingest.schedules.reconciling import HALF_UNIT, rounding_allowance
from costscout.ingest.schedules.rows.assumptions import OtherSheets
from costscout.ingest.schedules.rows.labels import says_sum
from costscout.ingest.schedules.vocabulary import words


class TotalFinder:
    def __init__(self, book: Book) -> None:
        self._book = book

    def elsewhere(self, parts: Sequence[TablePart]) -> OtherSheets | None:
        """Look-ups of figures on the other sheets, or None if the set covers every sheet."""
        own = {part.table.sheet for part in parts}

        def sheets_with(value: Decimal) -> set[int]:
            return {each.sheet for each in self._book.figures_near(value, CENT / 2)} - own

        if len(own) == len(self._book.grids):
            return None
        return OtherSheets(
            lambda value: bool(sheets_with(value)), lambda value: any(map(self._book.is_summary, sheets_with(value)))
        )

    def set_stated_total(self, reading: Reading, parts: Sequence[TablePart], bidder: str) -> None:
        """Takes the total from the cell that the layout names or, if the table states none, searches the file."""
        total = total_of(reading.items)
        # A cell that is named without its sheet counts once on each sheet.
        named = {
            (part.total, parse_place(part.total)[0] is None and part.table.sheet): part for part in parts if part.total
        }
        if named:
            reading.stated_total = sum((self._at(part, total) for part in named.values()), Decimal(0))
        elif reading.stated_total is None and total:
            repeated = self._repeated(parts[0], total)
            reading.stated_total = repeated or self._matching_figure(reading, parts, total, bidder)

    def _at(self, part: TablePart, total: Decimal) -> Decimal:
        assert part.total
        sheet, column, row = parse_place(part.total)
        grids = self._book.grids[part.table.sheet if sheet is None else sheet :][:1]
        rows = (
            grid.rows[index]
            for grid in grids
            for index in (part.rows if row is None else grid.indices(row + 1, row + 1))
            if index < len(grid.rows)
        )
        cell = next((cell for each in rows if is_figure(cell := cell_at(each, column))), "")
        if not (values := [value for mark in MARKS if (value := figure(cell, mark)) is not None]):
            raise UserError(
                f"{self._book.source.name} has no figure at {part.total}, where the layout has its total",
                options=["layout"],
            )
        return min(values, key=lambda value: abs(value - total))

    def _repeated(self, part: TablePart, total: Decimal) -> Decimal | None:
        """The total in a column that repeats it in every row, as exports from a database do."""
        if len(part.rows) < 2:
            return None
        rows, header = part.table.grid.rows, part.table.header
        for column, cell in enumerate(rows[part.rows[0]][:MOST_COLUMNS]):
            if column not in part.pricing.columns and (value := figure(cell)):
                is_met = abs(value - total) <= rounding_allowance(len(part.rows))
                is_named = (
                    header.role(column) == "amount" and says_sum(header.title(column)) and _is_about(value, total)
                )
                if (is_met or (is_named and "bidder" not in part.table.texts)) and all(
                    cell_at(rows[i], column) == cell for i in part.rows
                ):
                    return value
        return None

    def _matching_figure(
        self, reading: Reading, parts: Sequence[TablePart], total: Decimal, bidder: str
    ) -> Decimal | None:
        """A figure on a cover or a summary, or beside the table, that equals the sum of the lines."""
        lines = {(item.sheet, item.row) for item in reading.items if item.amount}
        names = {words(name) for name in (bidder, parts[0].table.grid.sheet) if name}

        def is_named(near: PossibleTotal, names: set[tuple[str, ...]]) -> bool:
            return any(words(text) in names for text in self._labels(near))

        own = {part.table.sheet for part in parts}
        for near in self._book.figures_near(total, max(HALF_UNIT, reading.leeway, rounding_allowance(len(lines)))):
            if near.sheet not in own and not self._book.is_summary(near.sheet):
                continue
            is_close = abs(near.value - total) <= rounding_allowance(len(lines))
            is_labelled = is_named(near, names) or any(map(says_sum, self._labels(near)))
            is_no_coincidence = len(lines) > 1 and len(near.value.normalize().as_tuple().digits) > 4 and total > 1_000
            if (
                (near.sheet, near.row) not in lines
                and (is_labelled or is_no_coincidence)
                and (is_close or (is_labelled and near.value % 1 == 0))
            ):
                return near.value
        # A cover that lists the bids by name gives the bid's total, even if the lines miss it.
        nearby = self._book.figures_near(total, abs(total) / 2) if bidder else []
        listed = {near.value for near in nearby if near.sheet not in own and is_named(near, {words(bidder)})}
        return listed.pop() if len(listed) == 1 else None

    def _labels(self, near: PossibleTotal) -> list[str]:
        row = self._book.grids[near.sheet].rows[near.row][: near.column]
        return [cell for cell in row if isinstance(cell, str) and cell and not is_figure(cell)]


def _is_about(value: Decimal, total: Decimal) -> bool:
    return abs(value - total) < abs(total) / 2
