"""The formatting of an OpenDocument spreadsheet."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from zipfile import ZipFile

from lxml import etree

from costscout.ingest.converters import ooxml
from costscout.ingest.converters.ooxml import Element
from costscout.ingest.schedules.grids.formatting.sheets import LEAST_HEIGHT, Formatting, Run
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Grid
from costscout.ingest.schedules.grids.sparse import xml_chunks

_TABLE, _STYLE, _TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "style", "text"))
_HINTS = (
    re.compile(rb"line-through-(?:style|type)=.(?!none)"),
    re.compile(rb"visibility=.[cf]"),
    re.compile(rb"row-height=.(?:0\.0|[01](?:\.\d+)?(?:mm|pt)|0[a-z])"),
)
_STYLES_IN_ROW: Any = etree.ETXPath(
    f"@{_TABLE}default-cell-style-name | */@{_TABLE}style-name | .//@{_TEXT}style-name", smart_strings=False
)
_POINTS = {"pt": 1, "pc": 12, "in": 72, "cm": 28.35, "mm": 2.835}


def read_formatting(archive: ZipFile, grids: Sequence[Grid]) -> Iterator[tuple[Grid, Formatting]]:
    names = [name for name in ("styles.xml", "content.xml") if name in archive.NameToInfo]
    if not any(_has_hint(archive, name) for name in names):
        return
    sheets = _Sheets({grid.sheet: grid for grid in grids})
    tags = [_STYLE + "style", *(_TABLE + name for name in ("table", "table-column", "table-row"))]
    for name in names:
        with archive.open(name) as part:
            for _, element in etree.iterparse(part, tag=tags, resolve_entities=False):
                yield from sheets.take(element)
                element.clear()


def _has_hint(archive: ZipFile, name: str) -> bool:
    with archive.open(name) as part:
        return any(hint.search(chunk) for chunk in xml_chunks(part) for hint in _HINTS)


class _Sheets:
    def __init__(self, grids: dict[str | None, Grid]) -> None:
        self._grids = grids
        self._strikes: dict[str | None, bool] = {}
        """Whether each style strikes text out, for the styles that say so either way."""
        self._flat_rows: set[str | None] = set()
        self._begin_sheet()

    def _begin_sheet(self) -> None:
        self._found, self._last_row = Formatting(), 0
        self._column_styles: dict[int, str | None] = {}

    def take(self, element: Element) -> Iterator[tuple[Grid, Formatting]]:
        kind = ooxml.tag(element)
        if kind == "table-row":
            self._read_row(element)
        elif kind == "style":
            self._read_style(element)
        elif kind == "table-column":
            start = len(self._column_styles)
            columns = range(start, min(start + _repeats(element, "columns"), MOST_COLUMNS))
            self._column_styles |= dict.fromkeys(columns, element.get(_TABLE + "default-cell-style-name"))
        else:
            if grid := self._grids.get(element.get(_TABLE + "name")):
                yield grid, self._found
            self._begin_sheet()

    def _read_style(self, style: Element) -> None:
        name, parent = style.get(_STYLE + "name"), style.get(_STYLE + "parent-style-name")
        if parent in self._strikes:
            self._strikes[name] = self._strikes[parent]
        for properties in style.iterchildren(_STYLE + "*"):
            if lines := {properties.get(f"{_STYLE}text-line-through-{key}") for key in ("style", "type")} - {None}:
                self._strikes[name] = "none" not in lines
            height = properties.get(_STYLE + "row-height", "")
            if height[-2:] in _POINTS and float(height[:-2]) * _POINTS[height[-2:]] < LEAST_HEIGHT:
                self._flat_rows.add(name)

    def _read_row(self, row: Element) -> None:
        first, self._last_row = self._last_row + 1, self._last_row + _repeats(row, "rows")
        groups, [table, *_] = list(row.iterancestors(_TABLE + "table-row-group")), row.iterancestors(_TABLE + "table")
        grid = self._grids.get(table.get(_TABLE + "name"), Grid([]))
        rows = grid.indices(first, self._last_row)
        if groups:
            self._found.levels.update(dict.fromkeys(rows, len(groups)))
        visibility = row.get(_TABLE + "visibility", "visible")
        if visibility != "visible" or row.get(_TABLE + "style-name") in self._flat_rows:
            self._found.hidden.update(rows)
        if visibility == "filter":
            self._found.filtered.update(rows)
        if rows and any(map(self._strikes.get, {*_STYLES_IN_ROW(row), *self._column_styles.values()})):
            self._read_cells(row, rows, len(grid.rows[rows.start]))

    def _read_cells(self, row: Element, rows: range, width: int) -> None:
        stop, row_style = 0, row.get(_TABLE + "default-cell-style-name")
        for cell in row.iterchildren(_TABLE + "*"):
            start, stop = stop, stop + _repeats(cell, "columns")
            for column in range(start, min(stop, width)):
                style = cell.get(_TABLE + "style-name") or row_style or self._column_styles.get(column)
                is_struck = self._strikes.get(style, False)
                if is_struck or next(cell.iter(_TEXT + "span"), None) is not None:
                    runs = [run for text in cell.iterchildren(_TEXT + "p") for run in self._runs(text, is_struck)]
                    for index in rows:
                        self._found.add_cell(index, column, runs)

    def _runs(self, text: Element, is_struck: bool) -> Iterator[Run]:
        is_struck = self._strikes.get(text.get(_TEXT + "style-name"), is_struck)
        if ooxml.tag(text) in ("p", "s", "tab", "line-break"):
            yield " ", False
        yield text.text or "", is_struck
        for child in text:
            yield from self._runs(child, is_struck)
            yield child.tail or "", is_struck


def _repeats(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}-repeated", 1))
