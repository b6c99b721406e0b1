"""The grid: rows of cells, whatever file they came from."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from costscout.base.text import one_line
from costscout.costing.measures.numbers import Cell, Mark
from costscout.ingest.schedules.items import Flag

UNCALCULATED = "#UNCALCULATED"
"""Stands for a formula that was saved without its result, as programs that write workbooks do."""
MOST_COLUMNS = 200
"""Columns further right are read only if a layout names them."""
_LONGEST_GAP, _SHORTENED_GAP = 30, 4

Row = list[Cell]


@dataclass(eq=False)
class Grid:
    rows: list[Row]
    """From the first row and column of the sheet. Rows differ in length, and long runs of blank ones are shortened."""
    sheet: str | None = None
    hidden: bool = False
    hidden_rows: dict[int, Flag] = field(default_factory=dict)
    struck_rows: set[int] = field(default_factory=set)
    """The rows with a cell that is struck out."""
    pages: list[int] = field(default_factory=list)
    """The page of each row, if the grid was printed."""

    marks: frozenset[Mark] = frozenset()
    """The decimal marks that the figures of the whole print show."""
    number: int | None = None
    """If set, places are written as a layout writes them: `2!14` is row 14 of the grid with the number 2."""
    row_numbers: Sequence[int] = ()
    """The number that each row has in the file. Empty if no blank rows were left out."""

    @classmethod
    def of(cls, filled: Iterable[tuple[int, Row]], sheet: str | None = None, *, hidden: bool = False) -> "Grid":
        """From the rows that hold something, in order, each with its position in the file from 0."""
        rows: list[Row] = []
        numbers: list[int] = []
        last = 0
        for position, row in filled:
            if gap := position - last:
                gap = gap if gap <= _LONGEST_GAP else _SHORTENED_GAP
                rows += ([] for _ in range(gap))
                numbers += range(last + 1, last + 1 + gap)
            rows.append(row)
            numbers.append(last := position + 1)
        return cls(rows, sheet, hidden, row_numbers=numbers if last > len(rows) else ())

    @property
    def height(self) -> int:
        """How many rows the file has, up to the last that holds something."""
        return self.row_numbers[-1] if self.row_numbers else len(self.rows)

    def row_number(self, index: int) -> int:
        """What the file, a message and a layout call `rows[index]`."""
        return self.row_numbers[index] if self.row_numbers else index + 1

    def indices(self, first: int, last: int) -> range:
        """Where in `rows` the file's rows from the number `first` to the number `last` are."""
        numbers = self.row_numbers or range(1, len(self.rows) + 1)
        return range(bisect_left(numbers, first), bisect_left(numbers, last + 1))

    def place(self, index: int) -> str:
        number = self.row_number(index)
        if self.number:
            return f"{self.number}!{number}"
        if self.pages:
            return f"page {self.pages[index]}"
        return f"row {number}" if self.sheet is None else f"sheet {self.sheet}, row {number}"


def cell_at(row: Row, column: int | None) -> Cell:
    return row[column] if column is not None and column < len(row) else ""


def text_at(row: Row, column: int | None) -> str:
    cell = cell_at(row, column)
    return cell and one_line(cell) if isinstance(cell, str) else f"{cell:f}"


def column_letters(column: int) -> str:
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper()))) - 1
