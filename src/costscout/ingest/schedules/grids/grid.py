"""The grid: rows of cells, whatever file they came from."""

from dataclasses import dataclass, field

from costscout.base.text import one_line
from costscout.costing.measures.numbers import Cell, Mark
from costscout.ingest.schedules.items import Flag

UNCALCULATED = "#UNCALCULATED"
"""Stands for a formula that was saved without its result, as programs that write workbooks do."""
MOST_COLUMNS = 200
"""Those further right are read only where a layout names them."""

Row = list[Cell]


@dataclass(eq=False)
class Grid:
    rows: list[Row]
    """From the first row and column of the sheet. Rows differ in length."""
    sheet: str | None = None
    hidden: bool = False
    hidden_rows: dict[int, Flag] = field(default_factory=dict)
    struck_rows: set[int] = field(default_factory=set)
    """Those with a cell that is struck out."""
    pages: list[int] = field(default_factory=list)
    """The page of each row, if the grid was printed."""

    marks: frozenset[Mark] = frozenset()
    """The decimal marks that the figures of the whole print show."""
    number: int | None = None
    """Given for a reader of the grid itself, to whom a page or a sheet's name says less."""

    def place(self, index: int) -> str:
        if self.number:
            return f"{self.number}!{index + 1}"
        if self.pages:
            return f"page {self.pages[index]}"
        return f"row {index + 1}" if self.sheet is None else f"sheet {self.sheet}, row {index + 1}"


def cell_at(row: Row, column: int | None) -> Cell:
    return row[column] if column is not None and column < len(row) else ""


def text_at(row: Row, column: int | None) -> str:
    cell = cell_at(row, column)
    return cell and one_line(cell) if isinstance(cell, str) else f"{cell:f}"


def column_letters(column: int) -> str:
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper()))) - 1
