"""The formatting of an XLSX or XLSM workbook."""

import re
from collections.abc import Iterator, Sequence
from zipfile import ZipFile

from lxml import etree

from costscout.ingest.converters import ooxml
from costscout.ingest.converters.ooxml import Element
from costscout.ingest.schedules.grids.formatting.sheets import LEAST_HEIGHT, Formatting, Run
from costscout.ingest.schedules.grids.grid import Grid, column_number
from costscout.ingest.schedules.grids.sparse import xml_chunks

_YES = ("1", "true")
_STRIKE = re.compile(rb"strike(?! val=.(?:0|false))\s*(?:/?>|val)")
_HIDDEN = re.compile(rb"hidden=.[1t]"), re.compile(rb" ht=.[01][.\"']")
_ROW_START = re.compile(rb"<(?:\w+:)?row(?=[\s/>])")
_ROW_NUMBER = re.compile(rb"[^>]*?\sr=.(\d+)")
_LEVEL = re.compile(rb"[^>]*?\soutlineLevel=.(\d)")
_SHARED_STRING = re.compile(rb"t=.s[\"'][^>]*>\s*<[\w:]+>(\d+)")


def read_formatting(archive: ZipFile, grids: Sequence[Grid]) -> Iterator[tuple[Grid, Formatting]]:
    workbook, parts = _Workbook(archive), ooxml.sheet_parts(archive)
    return ((grid, workbook.read_sheet(parts[grid.sheet], grid)) for grid in grids if grid.sheet in parts)


class _Workbook:
    """Parsing every row would add a third to the time, so a row is parsed only if its bytes hint at such formatting."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._parser = etree.XMLParser(recover=True, resolve_entities=False)  # a row alone declares no prefixes
        parts = {kind: part for _, kind, part in ooxml.relations(archive, ooxml.WORKBOOK)}
        self._styles: set[str] = set()
        if "styles" in parts:
            styles = ooxml.parse(archive, parts["styles"])
            fonts = {str(n) for n, font in enumerate(styles.iterfind("{*}fonts//{*}font")) if _is_struck(font)}
            formats = enumerate(styles.iterfind("{*}cellXfs//{*}xf"))
            self._styles = {str(n) for n, style in formats if style.get("fontId") in fonts}
        self._hints = [_STRIKE, *_HIDDEN]
        if self._styles:
            self._hints.append(re.compile(f" s=.(?:{'|'.join(self._styles)})[\"']".encode()))
        self._strings: dict[bytes, Element] = {}
        """The shared strings with formatted runs. Some strike text out, and some undo the strike of their cell."""
        self._struck_strings: set[bytes] = set()
        if "sharedStrings" in parts:
            self._read_strings(parts["sharedStrings"])

    def _read_strings(self, name: str) -> None:
        with self._archive.open(name) as part:
            if not any(_STRIKE.search(chunk) or (self._styles and b"rPr" in chunk) for chunk in xml_chunks(part)):
                return
        for number, string in enumerate(ooxml.parse(self._archive, name).iterfind("{*}si")):
            if string.find("{*}r") is not None:
                self._strings[b"%d" % number] = string
                if any(is_struck for _, is_struck in _runs(string, False)):
                    self._struck_strings.add(b"%d" % number)

    def _has_hint(self, xml: bytes) -> bool:
        if any(hint.search(xml) for hint in self._hints):
            return True
        return bool(self._struck_strings) and not self._struck_strings.isdisjoint(_SHARED_STRING.findall(xml))

    def read_sheet(self, name: str, grid: Grid) -> Formatting:
        found, number = Formatting(), 0
        with self._archive.open(name) as part:
            if not any(map(self._has_hint, xml_chunks(part))):
                return found
        head, *rows = _ROW_START.split(self._archive.read(name))
        indices = {grid.row_number(index): index for index in range(len(grid.rows))}
        for row in rows:
            number = int(written[1]) if (written := _ROW_NUMBER.match(row)) else number + 1
            if (index := indices.get(number)) is None:
                continue
            if level := _LEVEL.match(row):
                found.levels[index] = int(level[1])
            if self._has_hint(row):
                self._read_row(self._parse(b"<row" + row), index, found)
        if found.hidden:
            tables = (part for _, kind, part in ooxml.relations(self._archive, name) if kind == "table")
            around = self._parse(head + b"<row" + rows[-1])
            spans = list(_filtered(around, *(ooxml.parse(self._archive, table) for table in tables)))
            found.filtered = {
                index for index in found.hidden if any(grid.row_number(index) - 1 in span for span in spans)
            }
        return found

    def _parse(self, xml: bytes) -> Element:
        return etree.fromstring(re.sub(rb"<(/?)\w+:", rb"<\1", xml), self._parser)

    def _read_row(self, row: Element, index: int, found: Formatting) -> None:
        if row.get("hidden") in _YES or float(row.get("ht", LEAST_HEIGHT)) < LEAST_HEIGHT:
            found.hidden.add(index)
        column = -1
        for cell in row.iterchildren("c"):
            column = column_number(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
            is_struck = cell.get("s") in self._styles
            shared = cell.findtext("v", "").encode() if cell.get("t") == "s" else b""
            if (string := self._strings.get(shared, cell.find("is"))) is not None:
                found.add_cell(index, column, _runs(string, is_struck))
            elif is_struck:
                found.struck[index, column] = ""


def _is_struck(font: Element) -> bool:
    return any(strike.get("val", "1") in _YES for strike in font.iterfind("{*}strike"))


def _runs(string: Element, cell_is_struck: bool) -> Iterator[Run]:
    yield string.findtext("{*}t") or "", cell_is_struck
    for run in string.iterfind("{*}r"):
        font = run.find("{*}rPr")
        yield run.findtext("{*}t") or "", cell_is_struck if font is None else _is_struck(font)


def _filtered(sheet: Element, *tables: Element) -> Iterator[range]:
    """The rows under each filter that has a criterion. Its buttons alone hide nothing."""
    filters = (found for part in (sheet, *tables) for found in part.iterfind("{*}autoFilter"))
    spans = [re.findall(r"\d+", each.get("ref", "")) for each in filters if each.find("{*}filterColumn/*") is not None]
    yield from (range(int(span[0]), int(span[-1])) for span in spans if span)
    if not spans and any(about.get("filterMode") in _YES for about in sheet.iterfind("{*}sheetPr")):
        yield range(1 << 20)  # an advanced filter
