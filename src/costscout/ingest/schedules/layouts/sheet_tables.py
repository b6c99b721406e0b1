"""A layout's table applied to one grid: the rows that it reads, and the column number for each role."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from costscout.costing.measures.numbers import Cell, Mark, figure, is_figure
from costscout.ingest.schedules.grids.contents import letters_in
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Grid, Row, cell_at, text_at
from costscout.ingest.schedules.grids.headers import Header, numbers_columns
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.layout import (
    TEXT_ROLES,
    Bidder,
    Expression,
    Table,
    finder,
    positions,
    row_indices,
)
from costscout.ingest.schedules.rows.labels import says_sum


@dataclass(frozen=True)
class PriceColumns:
    """One bidder's columns. Several rates or amounts are shares of one price, such as material and labour."""

    quantity: int | None
    rates: tuple[int, ...] = ()
    amounts: tuple[int, ...] = ()

    @property
    def prices(self) -> tuple[int, ...]:
        return self.rates + self.amounts

    @property
    def columns(self) -> tuple[int, ...]:
        return self.prices if self.quantity is None else (self.quantity, *self.prices)

    def read(self, row: Row, marks: dict[int, Mark]) -> tuple[Decimal | None, Decimal | None, Decimal | None]:
        """The row's quantity, rate and amount."""
        quantity = None if self.quantity is None else figure(cell_at(row, self.quantity), marks[self.quantity])
        return quantity, _sum(row, self.rates, marks), _sum(row, self.amounts, marks)


def _sum(row: Row, columns: tuple[int, ...], marks: dict[int, Mark]) -> Decimal | None:
    total = None
    for column in columns:
        if (value := figure(cell_at(row, column), marks[column])) is not None:
            total = value if total is None else total + value
    return total


class Group(NamedTuple):
    contract: str = ""
    bidder: str = ""


@dataclass(eq=False)
class SheetTable:
    spec: Table
    sheet: int
    grid: Grid
    """A column that the layout computes, such as the match of a pattern, is appended on the right."""
    header: Header
    rows: list[int]
    texts: dict[str, int] = field(default_factory=dict)
    pricings: list[tuple[Bidder, PriceColumns]] = field(default_factory=list)
    origins: dict[int, int] = field(default_factory=dict)
    """The file's column behind each computed one."""
    repeated_headers: int = 0
    covered: Sequence[int] = ()
    """`rows`, and the rows whose cells were merged into them because an item takes several rows."""

    def origin(self, column: int) -> int:
        return self.origins.get(column, column)

    @cached_property
    def row_set(self) -> set[int]:
        return set(self.rows)

    @cached_property
    def used(self) -> set[int]:
        """The file's columns that have a role."""
        figures = (column for _, pricing in self.pricings for column in pricing.columns)
        return {self.origin(column) for column in (*self.texts.values(), *figures)}

    def groups(self) -> dict[Group, list[int]]:
        """The rows by contract and bidder, where a column names them. A blank cell continues the name above it."""
        contracts, bidders = self.texts.get("contract"), self.texts.get("bidder")
        if contracts is None and bidders is None:
            return {Group(): self.rows}
        groups: defaultdict[Group, list[int]] = defaultdict(list)
        group = Group()
        for index in self.rows:
            row = self.grid.rows[index]
            group = Group(text_at(row, contracts) or group.contract, text_at(row, bidders) or group.bidder)
            groups[group].append(index)
        return groups


def sheet_tables(spec: Table, book: Book) -> Iterator[SheetTable]:
    for sheet in positions(spec.sheets, len(book.grids)):
        grid = book.grids[sheet]
        if rows := list(row_indices(spec.rows, grid)):
            header = _header(spec, book, grid, rows[0])
            titles = [grid.rows[index] for index in header.rows]
            # The row that numbers the columns may stand a little below the header, and `(12)` reads as -12.
            titles += filter(numbers_columns, (grid.rows[index] for index in rows[:3]))
            body = [index for index in rows if grid.rows[index] not in titles]
            table = SheetTable(spec, sheet, grid, header, body, repeated_headers=len(rows) - len(body))
            yield _ColumnResolver(table).run()


def _header(spec: Table, book: Book, grid: Grid, first: int) -> Header:
    if spec.header and (rows := list(row_indices(spec.header, grid))[:8]):
        return Header.of(grid.rows, range(rows[0], min(rows[-1] + 1, rows[0] + 8)))
    headers = book.headers(grid)
    above = [header for header in headers if header.rows.start <= first]
    return above[-1] if above else headers[0] if headers and spec.rows == "1-" else Header()


class _ColumnResolver:
    """Turns the layout's column expressions into column numbers, and applies its `where` and `item`."""

    def __init__(self, table: SheetTable) -> None:
        self._table, self._file_rows = table, table.grid.rows
        self._computed: dict[str, int] = {}

    def run(self) -> SheetTable:
        table, spec = self._table, self._table.spec
        roles = {role: text for role in TEXT_ROLES if (text := getattr(spec, role))}
        roles.setdefault("description", roles.get("text", ""))
        if roles.get("text") == roles["description"]:
            del roles["text"]
        table.texts = {
            role: self._column(text, as_copy=bool(spec.item) and role == "description") for role, text in roles.items()
        }
        for each in spec.bidders():
            quantity = self._column(each.quantity) if each.quantity else None
            table.pricings.append((each, PriceColumns(quantity, self._shares(each.rate), self._shares(each.amount))))
        for condition in spec.where:
            column, is_wanted = self._column(condition.removeprefix("!")), not condition.startswith("!")
            table.rows = [index for index in table.rows if (cell_at(table.grid.rows[index], column) != "") == is_wanted]
        table.covered = table.rows
        if spec.item:
            table.rows = [index for block in self._blocks(self._column(spec.item)) for index in self._complete(block)]
        return table

    def _shares(self, text: str | None) -> tuple[int, ...]:
        if text is None:
            return ()
        return Expression.parse(text).columns if text.replace("+", "").isalpha() else (self._column(text),)

    def _column(self, text: str, *, as_copy: bool = False) -> int:
        """The column's number. `as_copy` asks for a copy, whose cells may then be changed."""
        expression, table = Expression.parse(text), self._table
        if text.isalpha() and not as_copy:
            return expression.columns[0]
        key = "" if as_copy else text
        if as_copy or key not in self._computed:
            if not table.origins:
                width = min(max(len(table.header.titles), *map(len, self._file_rows)), _reach(table.spec))
                rows = [row[:width] + [""] * (width - len(row)) for row in self._file_rows]
                table.grid = replace(table.grid, rows=rows)
            column = len(table.grid.rows[0])
            table.origins[column] = expression.columns[0]
            self._computed[key] = column
            for row, cell in zip(table.grid.rows, _values(expression, self._file_rows), strict=True):
                row.append(cell)
        return self._computed[key]

    def _blocks(self, column: int) -> list[list[int]]:
        """The rows of each item. Where bidders are listed under an item, a new page may repeat the item's number."""
        blocks: list[list[int]] = [[]]
        last: Cell = ""
        for index in self._table.rows:
            cell = cell_at(self._table.grid.rows[index], column)
            if cell != "" and (cell != last or "bidder" not in self._table.texts):
                blocks.append([])
                last = cell
            blocks[-1].append(index)
        return blocks

    def _complete(self, block: list[int]) -> list[int]:
        """Copies an item's description, code, unit and quantity into its priced rows. Gives the rows left to read."""
        table, rows = self._table, self._table.grid.rows
        description, bidder = table.texts["description"], table.texts.get("bidder")
        rates = [
            column
            for _, each in table.pricings
            for column in (each.prices if bidder is not None else each.rates or each.amounts)
        ]
        priced = [index for index in block if any(is_figure(cell_at(rows[index], column)) for column in rates)]
        if bidder is None and (amounts := [column for _, each in table.pricings for column in each.amounts]):
            priced = [index for index in priced if any(cell_at(rows[index], column) != "" for column in amounts)]
        texts = (rows[index][description] for index in block)
        if not priced or not (first_text := next((text for text in texts if letters_in(str(text)) > 1), "")):
            return block
        has_bidder_for_text = bidder == table.origin(description)
        common = {table.texts.get("code"), table.texts.get("unit"), *(each.quantity for _, each in table.pricings)}
        sources = priced + [index for index in reversed(block) if index not in priced]
        cells = {
            c: next((rows[i][c] for i in sources if cell_at(rows[i], c) != ""), "") for c in common if c is not None
        }
        uses_first_text = False
        for index in priced:
            row = rows[index]
            if (
                has_bidder_for_text
                or letters_in(str(row[description])) < 2
                or (len(priced) == 1 and says_sum(str(row[description])))
            ):
                row[description], uses_first_text = first_text, True
            elif index != block[0] and bidder is None:
                continue  # an item of its own under a heading
            for column, cell in cells.items():
                if column < len(row) and row[column] == "":
                    row[column] = cell
        return [index for index in block if index in priced or index > priced[-1] or not uses_first_text]


def _reach(spec: Table) -> int:
    """How many columns the table needs. A stray cell beyond them must not widen every row."""
    figures = (text for each in spec.bidders() for text in (each.quantity, each.rate, each.amount))
    conditions = (condition.removeprefix("!") for condition in spec.where)
    named = filter(None, (*(getattr(spec, role) for role in TEXT_ROLES), spec.item, *figures, *conditions))
    return max(MOST_COLUMNS, *(max(Expression.parse(text).columns) + 1 for text in named))


def _values(expression: Expression, rows: Sequence[Row]) -> Iterator[Cell]:
    find = finder(expression.pattern) if expression.pattern else None
    last: Cell = ""
    for row in rows:
        cell = cell_at(row, expression.columns[0])
        if find or len(expression.columns) > 1:
            cell = " ".join(text for column in expression.columns if (text := text_at(row, column)))
            cell = find(cell) if find and cell else cell
        if expression.is_negated and is_figure(cell):
            cell = -cell if isinstance(cell, Decimal) else cell[1:] if cell[0] == "-" else f"-{cell}"
        last = cell if cell != "" or not expression.is_filled_down else last
        yield last
