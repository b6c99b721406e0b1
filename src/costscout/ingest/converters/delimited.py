"""CSV and other delimited text, as one table."""

from collections.abc import Iterator
from pathlib import Path

from costscout.ingest.converters.text import read_text
from costscout.ingest.passages import Extraction, Passage, table
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Grid, column_letters, text_at
from costscout.ingest.schedules.grids.text import best_delimiter, split_text

_FEW_CELLS = 20


def extract(path: Path, encoding: str | None) -> Extraction:
    text, notices = read_text(path, encoding)
    return Extraction(list(grid_rows(split_text(text, best_delimiter(text)[0]))), notices=notices)


def grid_rows(grid: Grid) -> Iterator[Passage]:
    """The table, and then what stands far to the right of it, which would otherwise widen every row."""
    wide_rows = sum(len(row) > MOST_COLUMNS and len(row) - row.count("") > _FEW_CELLS for row in grid.rows)
    is_wide = 2 * wide_rows > sum(map(bool, grid.rows))
    width = max(map(len, grid.rows)) if is_wide else MOST_COLUMNS
    near = [[text_at(row, column) for column in range(min(len(row), width))] for row in grid.rows]
    yield from table(near, map(grid.place, range(len(near))))
    for index, row in enumerate(grid.rows):
        if len(row) > width:
            far = (column for column in range(width, len(row)) if row[column] != "")
            number = grid.row_number(index)
            cells = (f"{column_letters(column)}{number}: {text_at(row, column)}" for column in far)
            yield Passage("; ".join(cells), grid.place(index))
