"""Packing a workbook whose cells lie far apart, so that reading it costs only what its cells cost.

The workbook library fills the whole rectangle around a sheet's cells, and one stray cell can make that larger than
memory. So it is given a copy in which the cells stand side by side, and their true places are kept beside the copy.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from costscout.ingest.schedules.grids.grid import column_letters, column_number

_WIDTH = 256
"""Of a packed sheet. It is the most that an XLS sheet may have."""
_LETTERS = [column_letters(column).encode() for column in range(_WIDTH)]
_SMALL_RECTANGLE = 100_000
_MOST_PLACES_PER_CELL = 8


class CellRange(NamedTuple):
    """Where a cell stood, from 0. OpenDocument can repeat one cell over many rows and columns."""

    row: int
    column: int
    height: int = 1
    width: int = 1


@dataclass
class PackedWorkbook:
    content: bytes = b""
    is_sparse: bool = False
    """Some sheet of the original is mostly empty. Otherwise the original is as quick to read as the copy."""
    _spans: list[CellRange] = field(default_factory=list)
    _sheet_start: int = 0

    def origin(self, row: int, column: int) -> CellRange:
        """Of a cell in the copy. The places run on from sheet to sheet."""
        return self._spans[row * _WIDTH + column]

    def add(self, span: CellRange) -> tuple[int, int]:
        """Gives the cell's row and column in the copy."""
        self._spans.append(span)
        return divmod(len(self._spans) - 1, _WIDTH)

    def end_sheet(self) -> None:
        spans, self._sheet_start = self._spans[self._sheet_start :], len(self._spans)
        rows = max((row + height for row, _, height, _ in spans), default=0)
        columns = max((column + width for _, column, _, width in spans), default=0)
        self.is_sparse |= _is_sparse(rows, columns, len(spans))


def pack_if_sparse(path: Path) -> PackedWorkbook | None:
    packed = PackedWorkbook()
    if zipfile.is_zipfile(path):
        _pack_archive(path, packed)
    else:
        _pack_xls(path, packed)
    return packed if packed.is_sparse else None


def xml_chunks(part: IO[bytes], ending: bytes = b">") -> Iterator[bytes]:
    """The XML in pieces that stop at `ending`, and so do not cut a tag."""
    rest = b""
    while chunk := part.read(1 << 20):
        whole, bracket, rest = (rest + chunk).rpartition(ending)
        yield whole + bracket
        rest = rest[-(1 << 16) :]


def _is_sparse(rows: int, columns: int, cells: int) -> bool:
    return rows * columns > _SMALL_RECTANGLE + _MOST_PLACES_PER_CELL * cells


def _pack_archive(path: Path, packed: PackedWorkbook) -> None:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if "content.xml" in names:
            parts = {"content.xml": _pack_ods(archive.read("content.xml"), packed)}
        elif any(name.lower().endswith("workbook.bin") for name in names):
            parts = {name: _pack_xlsb(archive.read(name), packed) for name in names if name.lower().endswith(".bin")}
        else:
            names = [name for name in names if name.lower().endswith(".xml")]
            if not any(_may_be_sparse(archive, name) for name in names):
                return
            parts = {name: _pack_xlsx(archive.read(name), packed) for name in names}
        if packed.is_sparse:
            content = io.BytesIO()
            with zipfile.ZipFile(content, "w") as copy:
                for name in archive.NameToInfo:
                    copy.writestr(name, parts.get(name) or archive.read(name))
            packed.content = content.getvalue()


# In the patterns for XML, an element that is never closed runs to the end. Otherwise each would be searched for anew.

# XLSX. A row or a cell without an address follows the one before it.

_XLSX_DATA = re.compile(rb"<((?:\w+:)?)sheetData\s*>")
_XLSX_FILLED_CELL = re.compile(rb"<(?:\w+:)?c(?=[\s>])(?:[^<>]*?\sr=.([A-Za-z]{1,7})(\d{1,10}))?[^<>]*(?<!/)>")
_XLSX_ROW_OR_CELL = re.compile(
    rb"<(?:\w+:)?(?:row(?=[\s/>])([^<>]*)>|c(?=[\s/>])([^<>]*)(?:/>|(?<!/)>(.*?(?:</(?:\w+:)?c\s*>|\Z))))", re.DOTALL
)
_XLSX_ADDRESS = re.compile(rb"\sr=.([A-Za-z]{0,7})(\d{1,10}).")


def _may_be_sparse(archive: zipfile.ZipFile, name: str) -> bool:
    """Much quicker than packing, which nearly all workbooks can do without."""
    rows = columns = count = 0
    with archive.open(name) as part:
        for cells in filter(None, map(_XLSX_FILLED_CELL.findall, xml_chunks(part))):
            letters, numbers = map(set, zip(*cells, strict=True))
            if b"" in letters:
                return True
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *(column_number(column.decode()) + 1 for column in letters))
            count += len(cells)
    return _is_sparse(rows, columns, count)


def _pack_xlsx(xml: bytes, packed: PackedWorkbook) -> bytes:
    if not (data := _XLSX_DATA.search(xml)):
        return xml
    prefix, end = data[1], xml.rindex(b"</%ssheetData" % data[1])
    pieces, row, column = [xml[: data.end()], b"<%srow>" % prefix], -1, -1
    for element in _XLSX_ROW_OR_CELL.finditer(xml, data.end(), end):
        row_attributes, attributes, rest = element.groups()
        address = _XLSX_ADDRESS.search(row_attributes or attributes or b"")
        if row_attributes is not None:
            row, column = int(address[2]) - 1 if address else row + 1, -1
            continue
        column = column_number(address[1].decode()) if address else column + 1
        if rest:
            new_row, new_column = packed.add(CellRange(int(address[2]) - 1 if address else row, column))
            attributes = attributes.replace(address[0], b"") if address else attributes
            pieces.append(b'<%sc r="%s%d"%s>%s' % (prefix, _LETTERS[new_column], new_row + 1, attributes, rest))
    packed.end_sheet()
    return b"".join([*pieces, b"</%srow>" % prefix, xml[end:]])


# OpenDocument. Nothing has an address, and rows and cells say how often they are repeated.

_ODS_SHEET = re.compile(rb"(<table:table\s[^<>]*(?<!/)>)(.*?)(?:</table:table>|\Z)", re.DOTALL)
_ODS_ROW_OR_CELL = re.compile(
    rb"<table:table-row(?=[\s/>])([^<>]*)>|<table:((?:covered-)?table-cell)([^<>]*)(?:/>|(?<!/)>.*?(?:</table:\2>|\Z))",
    re.DOTALL,
)
_ODS_REPEAT = re.compile(rb"\stable:number-\w+-repeated=.(\d{1,12}).")


def _pack_ods(xml: bytes, packed: PackedWorkbook) -> bytes:
    def pack_sheet(sheet: re.Match[bytes]) -> bytes:
        pieces: list[bytes] = []
        row = height = column = 0
        for element in _ODS_ROW_OR_CELL.finditer(xml, *sheet.span(2)):
            row_attributes, _, attributes = element.groups()
            repeat = _ODS_REPEAT.search(row_attributes or attributes or b"")
            count = int(repeat[1]) if repeat else 1
            if row_attributes is not None:
                row, height, column = row + height, count, 0
                continue
            if b"office:" in attributes or b":formula" in attributes:  # It is not empty.
                new_row, new_column = packed.add(CellRange(row, column, height, count))
                if not pieces:
                    pieces.append(_ods_opening(new_row, new_column))
                elif not new_column:
                    pieces.append(b"</table:table-row><table:table-row>")
                pieces.append(element[0].replace(repeat[0], b"", 1) if repeat else element[0])
            column += count
        packed.end_sheet()
        return b"".join([sheet[1], *pieces, b"</table:table-row>" * bool(pieces), xml[sheet.end(2) : sheet.end()]])

    return _ODS_SHEET.sub(pack_sheet, xml)


def _ods_opening(row: int, column: int) -> bytes:
    """The empty rows and cells before a sheet's first cell."""
    above = b'<table:table-row table:number-rows-repeated="%d"><table:table-cell/></table:table-row>' % row
    return above * bool(row) + b"<table:table-row>" + b"<table:table-cell/>" * column


# XLSB. A record that gives the row is followed by those of its cells, which begin with their column.

_XLSB_SHEET_START = b"\x81\x01"
_XLSB_ROW, _XLSB_CELLS = 0, {*range(2, 12), 62}
_XLSB_HEAD = re.compile(rb"([\x80-\xff]?[\x00-\x7f])([\x80-\xff]{0,3}[\x00-\x7f])")


def _pack_xlsb(part: bytes, packed: PackedWorkbook) -> bytes:
    if not part.startswith(_XLSB_SHEET_START):
        return part
    pieces, position, row, last_row = [], 0, 0, None
    while head := _XLSB_HEAD.match(part, position):
        kind, position = _xlsb_number(head[1]), head.end() + _xlsb_number(head[2])
        body = part[head.end() : position]
        if kind == _XLSB_ROW:
            row = int.from_bytes(body[:4], "little")
        elif kind in _XLSB_CELLS:
            new_row, new_column = packed.add(CellRange(row, int.from_bytes(body[:4], "little")))
            if new_row != last_row:
                pieces.append(struct.pack("<BBI13x", _XLSB_ROW, 17, last_row := new_row))
            pieces.append(head[0] + struct.pack("<I", new_column) + body[4:])
        else:
            pieces.append(head[0] + body)
    packed.end_sheet()
    return b"".join(pieces)


def _xlsb_number(written: bytes) -> int:
    """Seven bits to a byte, the lowest first."""
    return written[0] if len(written) == 1 else (written[0] & 127) + (_xlsb_number(written[1:]) << 7)


# XLS. The records of cells begin with their row and column, and are changed in place.

_XLS_CELLS = {0x0006, 0x00BD, 0x00D6, 0x00FD, 0x0203, 0x0204, 0x0205, 0x027E}
_XLS_NUMBERS, _XLS_DIMENSIONS, _XLS_END = 0x00BD, 0x0200, 0x000A
_XLS_PAIR = struct.Struct("<HH")
_SECTOR = 4096
_LAST_SECTOR, _TABLE_SECTOR, _NO_SECTOR = -2, -3, -1


def _pack_xls(path: Path, packed: PackedWorkbook) -> None:
    from xlrd.compdoc import CompDoc, CompDocError

    content = path.read_bytes()
    try:
        document = CompDoc(content, logfile=io.StringIO(), ignore_workbook_corruption=True)
        records = bytearray(document.get_named_stream("Workbook") or document.get_named_stream("Book") or b"")
    except (CompDocError, AssertionError, LookupError, ValueError, struct.error):
        return  # The workbook library reads more than this one does, and says what is wrong with the rest.
    if not _is_xls_sparse(records):
        return
    for kind, start, size in _xls_records(records):
        if kind in _XLS_CELLS:
            row, first = _XLS_PAIR.unpack_from(records, start)
            count = (size - 6) // 6 if kind == _XLS_NUMBERS else 1
            places = [packed.add(CellRange(row, first + offset)) for offset in range(count)]
            _XLS_PAIR.pack_into(records, start, *places[0])
            if kind == _XLS_NUMBERS:  # They may run past the packed width, where their places follow on all the same.
                struct.pack_into("<H", records, start + size - 2, places[0][1] + count - 1)
        elif kind == _XLS_DIMENSIONS:
            records[start : start + size] = bytes(size)
    packed.is_sparse, packed.content = True, _compound_file(content[:8], records)


def _xls_records(records: bytearray) -> Iterator[tuple[int, int, int]]:
    """The kind, start and size of each whole record."""
    position, end = 0, len(records)
    while position + 4 <= end:
        kind, size = _XLS_PAIR.unpack_from(records, position)
        position += 4 + size
        if position <= end:
            yield kind, position - size, size


def _is_xls_sparse(records: bytearray) -> bool:
    rows = columns = size_of_cells = 0
    for kind, start, size in _xls_records(records):
        if kind in _XLS_CELLS:
            row, column = _XLS_PAIR.unpack_from(records, start)
            column += size // 6 if kind == _XLS_NUMBERS else 0
            rows, columns = row if row > rows else rows, column if column > columns else columns  # `max` is slower
            size_of_cells += size
        elif kind == _XLS_DIMENSIONS and size == 14:  # The library reserves room for as many cells as this claims.
            _, rows, _, columns = struct.unpack_from("<IIHH", records, start)
        elif kind == _XLS_END:
            if _is_sparse(rows, columns, size_of_cells // 10):
                return True
            rows = columns = size_of_cells = 0
    return False


def _compound_file(signature: bytes, workbook: bytearray) -> bytes:
    """The least container that holds the records: a header, a directory, the records and a table of their sectors."""
    count = len(workbook) // _SECTOR + 1
    table_count = (count + 1) // (_SECTOR // 4 - 1) + 1
    table = [_LAST_SECTOR, *range(2, count + 1), _LAST_SECTOR, *[_TABLE_SECTOR] * table_count]
    header = struct.pack(
        f"<8s16x5H6x9i{table_count}i", signature, 62, 4, 0xFFFE, 12, 6, 1, table_count, 0, 0, _SECTOR,
        _LAST_SECTOR, 0, _LAST_SECTOR, 0, *range(count + 1, count + 1 + table_count),
    )  # fmt: skip
    entries = ("Root Entry", 5, 1, 0, 0), ("Workbook", 2, _NO_SECTOR, 1, count * _SECTOR)
    directory = b"".join(
        struct.pack("<64sHBx3i36xiQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, -1, -1, child, first, size)
        for name, kind, child, first, size in entries
    )
    return b"".join(
        (
            header.ljust(512, b"\xff").ljust(_SECTOR, b"\0"),
            directory.ljust(_SECTOR, b"\0"),
            workbook.ljust(count * _SECTOR, b"\0"),
            struct.pack(f"<{len(table)}i", *table).ljust(table_count * _SECTOR, b"\xff"),
        )
    )
