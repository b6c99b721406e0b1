"""CSV and its kin, as one table."""

from collections.abc import Iterator
from pathlib import Path

from costscout.ingest.converters.text import read_lines
from costscout.ingest.passages import Extraction, Passage, table
from costscout.ingest.schedules.grids.grid import Grid, text_at
from costscout.ingest.schedules.grids.text import best_delimiter, split_text


def extract(path: Path, encoding: str | None) -> Extraction:
    lines, notices = read_lines(path, encoding)
    text = "\n".join(lines)
    return Extraction(list(grid_rows(split_text(text, best_delimiter(text)[0]))), notices=notices)


def grid_rows(grid: Grid) -> Iterator[Passage]:
    rows = [[text_at(row, column) for column in range(len(row))] for row in grid.rows]
    return table(rows, map(grid.place, range(len(rows))))
