"""Spreadsheets: every sheet as a table, hidden ones too, with the values as stored and not as rounded for display."""

from collections.abc import Iterator
from pathlib import Path

from costscout.errors import UserError
from costscout.ingest.converters import ooxml
from costscout.ingest.passages import Extraction, Passage, Unreadable, table
from costscout.ingest.schedules.tables.grids import Grid, read_sheets, text_at


def extract(path: Path, encoding: str | None) -> Extraction:
    ooxml.check(path)
    try:
        sheets = read_sheets(path, "it")
    except UserError as error:
        raise Unreadable(str(error)) from error
    passages = []
    for sheet in sheets:
        if rows := list(grid_rows(sheet)):
            heading = f"{sheet.sheet} (hidden sheet)" if sheet.hidden else f"{sheet.sheet}"
            passages += [Passage(heading, f"sheet {sheet.sheet}", level=1), *rows]
    return Extraction(passages)


def grid_rows(grid: Grid) -> Iterator[Passage]:
    rows = [[text_at(row, column) for column in range(len(row))] for row in grid.rows]
    return table(rows, map(grid.place, range(len(rows))))
