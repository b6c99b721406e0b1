"""Spreadsheets: every sheet as a table, hidden ones too, with the values as stored and not as rounded for display."""

import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from costscout.base.errors import Unreadable, UserError
from costscout.ingest.converters import delimited, html, ooxml
from costscout.ingest.passages import Extraction, Passage
from costscout.ingest.schedules.grids.formatting.reading import add_formatting
from costscout.ingest.schedules.grids.formatting.sheets import StruckFigure, StruckText
from costscout.ingest.schedules.grids.grid import Grid, text_at
from costscout.ingest.schedules.grids.workbooks import read_sheets
from costscout.ingest.schedules.source import Sheets


def extract(path: Path, encoding: str | None) -> Extraction:
    with path.open("rb") as file:
        opening = file.read(64)
    if path.suffix.lower() == ".xls" and not opening.startswith((b"PK", ooxml.COMPOUND_FILE)):
        # Programs export web pages and delimited text under this suffix, because Excel opens them.
        return html.extract(path, encoding) if b"<" in opening else delimited.extract(path, encoding)
    ooxml.check(path)
    try:
        sheets = read_sheets(path, "it")
    except UserError as error:
        raise Unreadable(str(error)) from error
    notes = add_formatting(path, sheets)
    passages = []
    for sheet in sheets:
        if rows := list(delimited.grid_rows(_with_strikes_shown(sheet))):
            heading = f"{sheet.sheet} (hidden sheet)" if sheet.hidden else f"{sheet.sheet}"
            passages += [Passage(heading, f"sheet {sheet.sheet}", level=1), *rows]
    return Extraction([*passages, *_remarks(path)], sheets=Sheets(sheets, notes))


def _with_strikes_shown(sheet: Grid) -> Grid:
    rows = list(sheet.rows)
    for index in sheet.struck_rows:
        rows[index] = [
            f"~~{text_at(rows[index], column)}~~" if isinstance(cell, StruckText | StruckFigure) else cell
            for column, cell in enumerate(rows[index])
        ]
    return replace(sheet, rows=rows)


def _remarks(path: Path) -> Iterator[Passage]:
    """Comments and text boxes, where bidders qualify their prices."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        for sheet, sheet_part in ooxml.sheet_parts(archive).items():
            parts = (part for _, kind, part in ooxml.relations(archive, sheet_part) if kind in ("comments", "drawing"))
            for remark in (
                each for part in parts for each in ooxml.parse(archive, part).iter("{*}comment", "{*}txBody")
            ):
                if text := ooxml.text_of(remark):
                    kind = f"comment on {cell}" if (cell := remark.get("ref")) else "text box"
                    yield Passage(f"Sheet {sheet}, {kind}: {text}", f"sheet {sheet}, {kind}")
