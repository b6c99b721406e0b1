"""The sheets of a workbook as grids."""

import re
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from costscout.base.errors import UserError
from costscout.costing.measures.numbers import LARGEST, Cell
from costscout.ingest.schedules.grids.grid import UNCALCULATED, Grid, Row, column_number
from costscout.ingest.schedules.grids.sparse import CellRange, PackedWorkbook, pack_if_sparse, xml_chunks

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

MOST_CELLS = 15_000_000
"""In a sheet, where each row counts up to its last filled cell."""
MOST_UNPACKED_BYTES = 1 << 30

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    RuntimeError,
    ValueError,
    OverflowError,
    IndexError,
    SyntaxError,
)
_XLSX_FORMULA = re.compile(
    rb'<c r="([A-Z]{1,3})([1-9]\d{0,6})"([^<>]*)><f[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>'
)


class _FilledRows:
    """The rows of a sheet that hold something, by their position in it."""

    def __init__(self, file: str, sheet: str) -> None:
        self.rows: defaultdict[int, Row] = defaultdict(list)
        self._where, self._size = f"{file} has a sheet, {sheet},", 0

    def read(self, sheet: "CalamineSheet", packed: PackedWorkbook | None) -> None:
        top, left = sheet.start or (0, 0)
        rows: Iterable[Iterable[object]] = sheet.to_python(preserve_errors=True)
        for row, values in enumerate(rows, top):
            if packed:
                for column, cell in enumerate(_cells(values), left):
                    if cell != "":
                        self.put(packed.origin(row, column), cell)
            elif cells := _cells(values):
                self._grow(left + len(cells))
                self.rows[row] = [""] * left + cells if left else cells

    def put(self, span: CellRange, cell: Cell) -> None:
        stop = span.column + span.width
        for position in range(span.row, span.row + span.height):
            row = self.rows[position]
            if (missing := stop - len(row)) > 0:
                self._grow(missing)
                row += [""] * missing
            row[span.column : stop] = [cell] * span.width

    def _grow(self, count: int) -> None:
        self._size += count
        if self._size > MOST_CELLS:
            raise UserError(
                f"{self._where} whose filled rows span more than {MOST_CELLS:,} cells: "
                "delete what is repeated far below or far to the right of the table"
            )


def read_sheets(path: Path, name: str) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    sheets: dict[str, _FilledRows] = {}
    try:
        _check_unpacked_size(path, name)
        packed = pack_if_sparse(path)
        # Opened by content, since the suffix of a workbook is often wrong.
        with (
            BytesIO(packed.content) if packed else path.open("rb") as file,
            CalamineWorkbook.from_filelike(file) as workbook,
        ):
            hidden = {about.name for about in workbook.sheets_metadata if about.visible != SheetVisibleEnum.Visible}
            for about in workbook.sheets_metadata:
                if about.typ == SheetTypeEnum.WorkSheet:
                    sheets[about.name] = filled = _FilledRows(name, about.name)
                    filled.read(workbook.get_sheet_by_name(about.name, load_merged_cells=False), packed)
        if zipfile.is_zipfile(path):
            _mark_uncalculated(path, sheets)
    except PasswordError:
        raise UserError(f"{name} is protected by a password: save a copy without one") from None
    except BaseException as error:
        # A panic in the library's Rust code arrives as a class that cannot be imported and is no Exception.
        is_panic = type(error).__name__ == "PanicException"
        if not (is_panic or isinstance(error, (CalamineError, *_DAMAGE))):
            raise
        raise UserError(f"{name} is damaged or no workbook ({error}): open it and save it again") from None
    return [Grid.of(sorted(filled.rows.items()), sheet, hidden=sheet in hidden) for sheet, filled in sheets.items()]


def _check_unpacked_size(path: Path, name: str) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                limit = MOST_UNPACKED_BYTES >> 20
                raise UserError(f"{name} unpacks to more than {limit:,} MB: save the schedule alone")


def _mark_uncalculated(path: Path, sheets: dict[str, _FilledRows]) -> None:
    from costscout.ingest.converters import ooxml

    with zipfile.ZipFile(path) as archive:
        parts = ooxml.sheet_parts(archive)
        awaits_calculation = bool(parts) and b'fullCalcOnLoad="1"' in archive.read(ooxml.WORKBOOK)
        for sheet in filter(parts.__contains__, sheets):
            with archive.open(parts[sheet]) as part:
                chunks = (chunk for chunk in xml_chunks(part, b"c>") if b"<f" in chunk)
                formulas = [formula for chunk in chunks for formula in _XLSX_FORMULA.findall(chunk)]
            # Some programs store 0 for every formula, and leave the arithmetic to whoever opens the file.
            all_stale = awaits_calculation and all(value == b"0" for *_, value in formulas)
            for letters, number, attributes, value in formulas:
                if all_stale or not (value or b't="str"' in attributes):
                    sheets[sheet].put(CellRange(int(number) - 1, column_number(letters.decode())), UNCALCULATED)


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
