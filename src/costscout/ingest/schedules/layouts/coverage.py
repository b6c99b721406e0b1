"""Whether a layout has left out rows that matter."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate, islice

from costscout.costing.measures.numbers import figure
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Grid, Row, cell_at, text_at
from costscout.ingest.schedules.grids.products import looks_like_item
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.evidence import TablePart
from costscout.ingest.schedules.layouts.sheet_tables import SheetTable
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.rows.labels import RowLabel, label_of
from costscout.ingest.schedules.wording import places_of, quoted_row, some_of

_MOST_TABLES = 30
_MOST_AMOUNTS = 150


class LayoutCoverage:
    def __init__(self, book: Book, tables: Sequence[SheetTable]) -> None:
        self._book = book
        self._tables: defaultdict[int, list[SheetTable]] = defaultdict(list)
        self._read: defaultdict[int, set[int]] = defaultdict(set)
        for table in dict.fromkeys(tables):
            self._tables[table.sheet].append(table)
            self._read[table.sheet].update(table.covered)
        self._unread: dict[tuple[int, bool, bool], list[str]] = {}

    def doubts(self, prices: PriceSet, parts: Sequence[TablePart]) -> Iterator[str]:
        is_met = prices.meets_its_total
        is_whole = is_met and bool(prices.evidence and prices.evidence.multiplies)
        for sheet in (sheets := self._sheets(parts)):
            if (sheet, is_met, is_whole) not in self._unread:
                self._unread[sheet, is_met, is_whole] = list(
                    self._unread_items(sheet, is_met=is_met, is_whole=is_whole)
                )
        if unread := [place for sheet in sheets for place in self._unread[sheet, is_met, is_whole]]:
            yield f"Not read, although they look like items ({len(unread):,}): {some_of(unread)}."
        if prices.total is not None and (amounts := list(dict.fromkeys(self._unread_amounts(prices, parts)))):
            yield f"Not read, although they have an amount that is no sum of lines: {some_of(amounts)}."
        if not is_met:
            yield from _odd_rows(prices, parts)

    def _sheets(self, parts: Sequence[TablePart]) -> list[int]:
        """The set's own sheets or, in a PDF, all the pages that are for the same contract."""
        book = self._book
        if not book.is_printed:
            return sorted({part.table.sheet for part in parts})
        own = book.field(book.grids[parts[0].table.sheet], "contract")
        return [sheet for sheet, grid in enumerate(book.grids) if book.field(grid, "contract") in ("", own)]

    def _unread_items(self, sheet: int, *, is_met: bool, is_whole: bool) -> Iterator[str]:
        grid, tables, read = self._book.grids[sheet], self._tables[sheet][:_MOST_TABLES], self._read[sheet]
        headers = {header.rows.start: header for header in self._book.headers(grid)}
        titles = {index for table in tables for index in table.header.rows} | headers.keys()
        # If the lines meet their total, unread rows between them are breakdowns. Rows beyond them may be more work.
        among = range(min(read), max(read)) if is_whole and read else range(0)
        # Programs keep their own notes far to the right.
        width = max((column for table in tables for column in table.used), default=MOST_COLUMNS) + 4
        is_in_bill = not (headers or is_met)
        for index, row in enumerate(grid.rows):
            if header := headers.get(index):
                is_in_bill = bool(header.columns("quantity")) or any(each.header.rows.start == index for each in tables)
            if index in read or index in titles or index in among:
                continue
            is_measured, multiplies = looks_like_item(row[:width])
            if any(_fills(table, row, is_met=is_met) for table in tables if index >= table.header.rows.stop):
                is_measured = is_measured or is_in_bill or not headers
                multiplies = multiplies or is_measured
            if is_measured + multiplies + is_in_bill > 1 or (is_measured and not is_met):
                yield _named(grid, index)

    def _unread_amounts(self, prices: PriceSet, parts: Sequence[TablePart]) -> Iterator[str]:
        """Names the unread rows that have an amount.

        A layout may skip sums. If the stated total is met it may skip other amounts too, but never a deduction.
        """
        running: set[int] = set()
        for part in parts:
            for index, amount in islice(self._amounts_beside(part), _MOST_AMOUNTS):
                row = part.table.grid.rows[index]
                labels = {label_of(cell) for cell in row if isinstance(cell, str) and cell}
                amounts = (item.amount or Decimal(0) for item in prices.counted_items)
                running = running or set(map(round, accumulate(amounts, initial=Decimal(0))))
                is_sum = labels & {RowLabel.TAX, RowLabel.GROSS} or any(round(at + amount) in running for at in running)
                is_deduction = index > part.rows[-1] and (amount < 0 or RowLabel.DISCOUNT in labels)
                if is_deduction or not (is_sum or prices.meets_its_total):
                    yield _named(self._book.grids[part.table.sheet], index)

    def _amounts_beside(self, part: TablePart) -> Iterator[tuple[int, Decimal]]:
        """The unread rows under the table's header that have a figure in its column of amounts."""
        table, read = part.table, self._read[part.table.sheet]
        if part.rows and part.pricing.amounts and part.pricing.quantity is not None and "bidder" not in table.texts:
            below = (header.rows.start for header in self._book.headers(self._book.grids[table.sheet]))
            stop = next((row for row in below if row > part.rows[-1]), len(table.grid.rows))
            for index in (index for index in range(table.header.rows.stop, stop) if index not in read):
                if amount := figure(cell_at(table.grid.rows[index], part.pricing.amounts[-1])):
                    yield index, amount


def _fills(table: SheetTable, row: Row, *, is_met: bool) -> bool:
    """Whether the table's own columns would make an item of the row."""
    texts = {role: text_at(row, table.origin(column)) for role, column in table.texts.items()}
    if not texts["description"] or label_of(texts["description"]):
        return False
    prices = [[figure(cell_at(row, table.origin(c))) for c in each.prices] for _, each in table.pricings]
    has_unit = not is_met and bool(unit_kind(texts.get("unit", "")[:20]))
    return has_unit or any(len(each) > 1 and all(each) for each in prices)


def _odd_rows(prices: PriceSet, parts: Sequence[TablePart]) -> Iterator[str]:
    """Doubts about rows that may have been cut up or misread. They matter where no total proves the lines."""
    if garbled := [item.place for item in prices.reading.items if item.is_garbled]:
        yield f"A price could not be read: {some_of(garbled)}."
    items = prices.counted_items
    if parts[0].table.grid.pages and 0 < len(loose := [i for i in items if i.unit and not i.code]) < 0.1 * len(items):
        yield f"Printed without an item's number, so perhaps a part of another: {places_of(loose)}."
    grids = {part.table.sheet: part.table.grid for part in parts if len(part.table.pricings) == 1}
    unpriced = (item for item in prices.reading.items if item.amount is None and not item.remark and prices.total)
    if places := [i.place for i in unpriced if i.sheet in grids and all(looks_like_item(grids[i.sheet].rows[i.row]))]:
        yield f"The price seems to stand in other columns: {some_of(places)}."


def _named(grid: Grid, index: int) -> str:
    words = max((cell for cell in grid.rows[index] if isinstance(cell, str)), key=len, default="")
    return quoted_row(grid.place(index), words, 30)
