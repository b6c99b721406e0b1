"""The sheets of a workbook as grids."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import IO

from costscout.base.errors import UserError
from costscout.costing.measures.numbers import LARGEST, Cell
from costscout.ingest.schedules.grids.grid import UNCALCULATED, Grid, Row, column_number

MOST_CELLS = 15_000_000
"""Of the rectangle around a sheet's cells, which the workbook library fills with 32 bytes for each."""
MOST_UNPACKED_BYTES = 1 << 30

_FILLED_XLSX_CELL = re.compile(rb'<(?:\w+:)?c\s(?:[^<>]*\s)?r=["\']([A-Za-z]{1,7})(\d{1,10})["\'][^<>]*(?<!/)>')
_XLSX_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})([1-9]\d{0,6})"([^<>]*)><f[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>'
)
_ODS_PART = re.compile(rb"<table:table(-row|-cell|)(\s[^<>]*)?>")
_ODS_REPEAT = re.compile(rb'-repeated=["\'](\d{1,12})')


def read_sheets(path: Path, name: str) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    grids = []
    try:
        if zipfile.is_zipfile(path):
            check_workbook_size(path, name)
        # Opened by content, since the suffix of a workbook is often wrong.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            for about in workbook.sheets_metadata:
                if about.typ == SheetTypeEnum.WorkSheet:
                    sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                    _check_extent(*(sheet.end or (0, 0)), name)
                    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                    grids.append(
                        Grid([_cells(row) for row in rows], about.name, about.visible != SheetVisibleEnum.Visible)
                    )
        if zipfile.is_zipfile(path):
            _mark_uncalculated(path, grids)
    except PasswordError:
        raise UserError(f"{name} is protected by a password: save a copy without one") from None
    except BaseException as error:
        # A panic in the library's Rust code arrives as a class that cannot be imported and is no Exception.
        damage = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)
        if not isinstance(error, (*damage, SyntaxError)) and type(error).__name__ != "PanicException":
            raise
        raise UserError(f"{name} is damaged or no workbook ({error}): open it and save it again") from None
    return grids


def _mark_uncalculated(path: Path, grids: list[Grid]) -> None:
    from costscout.ingest.converters import ooxml

    with zipfile.ZipFile(path) as archive:
        parts = ooxml.sheet_parts(archive)
        awaits_calculation = bool(parts) and b'fullCalcOnLoad="1"' in archive.read(ooxml.WORKBOOK)
        for grid in (grid for grid in grids if grid.sheet in parts):
            with archive.open(parts[str(grid.sheet)]) as part:
                chunks = (chunk for chunk in xml_chunks(part, b"c>") if b"<f" in chunk)
                formulas = [formula for chunk in chunks for formula in _XLSX_FORMULA.findall(chunk)]
            # Some programs store 0 for every formula, and leave the arithmetic to whoever opens the file.
            all_stale = awaits_calculation and all(value == b"0" for *_, value in formulas)
            for letters, number, attributes, value in formulas:
                if all_stale or not (value or b't="str"' in attributes):
                    index, column = int(number) - 1, column_number(letters.decode())
                    grid.rows += ([] for _ in range(index + 1 - len(grid.rows)))
                    grid.rows[index] += [""] * (column + 1 - len(grid.rows[index]))
                    grid.rows[index][column] = UNCALCULATED


def _cells(row: Iterable[object]) -> Row:
    cells = [_cell(value) if value != "" else "" for value in row]
    while cells and cells[-1] == "":
        cells.pop()
    return cells


def _cell(value: object) -> Cell:
    if type(value) in (float, int):
        # Spreadsheets keep 15 digits; the rest is binary noise, as in 3849.9999999999995.
        number = Decimal(f"{value:.15g}")
        if number.is_finite() and abs(number) < LARGEST:
            return number if number.adjusted() > -15 else Decimal(0)
    return str(getattr(value, "value", value)).strip()  # an error cell has its `#REF!` there


def check_workbook_size(path: Path, name: str) -> None:
    """The library would end the process on a sheet too large for memory, so sheets are measured first."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise UserError(f"{name} unpacks to more than {MOST_UNPACKED_BYTES >> 20:,} MB: save the schedule alone")
        for member in archive.infolist():
            if member.filename.lower().endswith(".xml"):
                with archive.open(member) as part:
                    extents = _ods_extents if member.filename == "content.xml" else _xlsx_extents
                    for rows, columns in extents(part):
                        _check_extent(rows, columns, name)


def _check_extent(rows: int, columns: int, name: str) -> None:
    if rows * columns > MOST_CELLS:
        raise UserError(
            f"{name} has a sheet that spans {rows:,} rows and {columns:,} columns, more than {MOST_CELLS:,} cells: "
            "delete stray cells far from the table"
        )


def xml_chunks(part: IO[bytes], ending: bytes = b">") -> Iterator[bytes]:
    """The XML in pieces that stop at `ending`, and so do not cut a tag."""
    rest = b""
    while chunk := part.read(1 << 20):
        whole, bracket, rest = (rest + chunk).rpartition(ending)
        yield whole + bracket
        rest = rest[-(1 << 16) :]


def _xlsx_extents(part: IO[bytes]) -> Iterator[tuple[int, int]]:
    rows = columns = 0
    for chunk in xml_chunks(part):
        if cells := _FILLED_XLSX_CELL.findall(chunk):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *(column_number(column.decode()) + 1 for column in letters))
            yield rows, columns


def _ods_extents(part: IO[bytes]) -> Iterator[tuple[int, int]]:
    row = column = widest = 0
    for chunk in xml_chunks(part):
        for kind, attributes in _ODS_PART.findall(chunk):
            count = int(repeat[1]) if (repeat := _ODS_REPEAT.search(attributes)) else 1
            if not kind:
                row = widest = 0
            elif kind == b"-row":
                row, column = row + count, 0
            else:
                column += count
                if b"value-type" in attributes:
                    widest = max(widest, column)
                    yield row, widest
