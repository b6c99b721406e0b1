"""Spreadsheets: every sheet as a table, hidden ones too, with the values as stored and not as rounded for display."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from costscout.base.errors import Unreadable, UserError
from costscout.ingest.converters import delimited, html, ooxml
from costscout.ingest.passages import Extraction, Passage
from costscout.ingest.schedules.grids.formatting.reading import add_formatting
from costscout.ingest.schedules.grids.formatting.sheets import StruckFigure, StruckText
from costscout.ingest.schedules.grids.grid import text_at
from costscout.ingest.schedules.grids.workbooks import read_sheets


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
    add_formatting(path, sheets)
    passages = []
    for sheet in sheets:
        for row in (sheet.rows[index] for index in sheet.struck_rows):
            row[:] = (
                f"~~{text_at(row, column)}~~" if isinstance(cell, StruckText | StruckFigure) else cell
                for column, cell in enumerate(row)
            )
        if rows := list(delimited.grid_rows(sheet)):
            heading = f"{sheet.sheet} (hidden sheet)" if sheet.hidden else f"{sheet.sheet}"
            passages += [Passage(heading, f"sheet {sheet.sheet}", level=1), *rows]
    return Extraction([*passages, *_remarks(path)])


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
