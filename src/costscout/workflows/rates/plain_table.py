"""Finding the plain history's table in a text file, a gzip file or a workbook, and reading its rows as cells."""

import csv
import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from costscout.base.decoding import decode
from costscout.base.errors import UserError
from costscout.base.text import alphanumeric, listed
from costscout.costing.measures.numbers import Cell
from costscout.ingest.schedules.grids.text import best_delimiter
from costscout.ingest.schedules.grids.workbooks import read_sheets

MOST_BYTES = 1 << 30

_BID_COLUMNS = ("contract", "date", "place", "rank", "bidder", "currency")
_ITEM_COLUMNS = ("code", "description", "unit")
_COLUMNS = (*_BID_COLUMNS, *_ITEM_COLUMNS, "quantity", "price")
_NEEDED = {"contract", "rank", "description", "unit", "quantity", "price"}
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xls")
_WORKBOOK_OPENINGS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEARCHED_ROWS = 30


class PriceRow(NamedTuple):
    sheet: str | None
    number: int
    bid: tuple[Cell, ...]
    """The cells of `_BID_COLUMNS`."""
    item: tuple[Cell, ...]
    """The cells of `_ITEM_COLUMNS`."""
    quantity: Cell
    price: Cell

    @property
    def place(self) -> str:
        return f"row {self.number}" if self.sheet is None else f"sheet {self.sheet}, row {self.number}"


@dataclass
class PlainTable:
    rows: list[PriceRow] = field(default_factory=list)
    bad_rows: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _Sheet(NamedTuple):
    name: str | None
    """None in a text file."""
    columns: dict[str, int]
    width: int
    """How many cells the header has."""
    rows: Iterator[tuple[int, Sequence[Cell]]]
    """The rows below the header, with their numbers."""


def read_table(path: Path, name: str, encoding: str | None) -> PlainTable | None:
    """The rows of all sheets that have the format's header. None if no sheet has it."""
    table = PlainTable()
    try:
        sheets = list(_sheets(path, name, encoding, table))
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror or error}") from None
    table.rows = [row for sheet in sheets for row in _rows(sheet, table.bad_rows)]
    return table if sheets else None


def _sheets(path: Path, name: str, encoding: str | None, table: PlainTable) -> Iterator[_Sheet]:
    with path.open("rb") as file:
        opening = file.read(4)
    if opening.startswith(_WORKBOOK_OPENINGS) and path.suffix.lower() in (*_TEXT_SUFFIXES, ".xlsx", ".xlsm", ".ods"):
        for grid in read_sheets(path, name):
            rows = [(grid.row_number(index), row) for index, row in enumerate(grid.rows)]
            if sheet := _below_header(grid.sheet, iter(rows)):
                yield sheet
    elif (is_zipped := opening.startswith(b"\x1f\x8b")) or path.suffix.lower() in _TEXT_SUFFIXES:
        text, notices = decode(_content(path, name, is_zipped=is_zipped), encoding)
        if sheet := _below_header(None, _records(text, table.bad_rows)):
            table.notes += notices
            yield sheet
        elif is_zipped:
            raise UserError(f"{name} lacks the columns {listed(sorted(_NEEDED))}. Unpack it if it is a tabulation")


def _records(text: str, bad_rows: list[str]) -> Iterator[tuple[int, list[str]]]:
    """The numbered rows of delimited text, one at a time.

    A schedule's reader holds the whole grid, and refuses a file with a quotation mark that is not closed. A history can
    have millions of rows, so here such a mark costs only its own row: the lines that it swallowed are read again.
    """
    delimiter = best_delimiter(text[:100_000])[0]
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    del text  # or a long history is held twice while its rows are read
    taken: list[str] = []
    again: list[str] = []

    def next_line() -> str:
        taken.append(again.pop() if again else lines.readline())
        return taken[-1]

    def reader() -> Iterator[list[str]]:
        return csv.reader(iter(next_line, ""), delimiter=delimiter, skipinitialspace=True)

    records, width = reader(), 0
    for number in count(1):
        try:
            cells = next(records, None)
            is_unclosed = len(taken) > 1 and 1 < width <= taken[1].count(delimiter) + 1
        except csv.Error:
            cells, is_unclosed = [], True
        if is_unclosed:
            bad_rows.append(f"row {number} has a quotation mark that is not closed, or a cell that never ends")
            again += filter(None, reversed(taken[1:]))
            records = reader()
        elif cells is None:
            return
        else:
            width = len(cells) or width
            yield number, cells
        taken.clear()


def _content(path: Path, name: str, *, is_zipped: bool) -> bytes:
    try:
        with gzip.open(path) if is_zipped else path.open("rb") as file:
            content = b"".join(islice(iter(lambda: file.read(1 << 20), b""), (MOST_BYTES >> 20) + 1))
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise UserError(f"{name} is damaged or cut short: fetch or pack it again") from None
    if len(content) > MOST_BYTES:
        raise UserError(f"{name} holds more than {MOST_BYTES >> 20:,} MB: split it by year")
    return content


def _below_header(name: str | None, rows: Iterator[tuple[int, Sequence[Cell]]]) -> _Sheet | None:
    for _, row in islice(rows, _SEARCHED_ROWS):
        titles = [alphanumeric(str(cell)) for cell in row]
        columns = {title: titles.index(title) for title in _COLUMNS if title in titles}
        # Without a column of ranks, a column of dates still tells a history from a bill.
        if _NEEDED - {"rank"} <= columns.keys() and columns.keys() & {"rank", "date"}:
            return _Sheet(name, columns, len(row), rows)
        if {"contract", "date", "rank", "price"} <= columns.keys():
            lacking = _NEEDED - columns.keys()
            raise UserError(f"the plain history lacks the column {' and '.join(sorted(lacking))}", options=["columns"])
    return None


def _rows(sheet: _Sheet, bad_rows: list[str]) -> Iterator[PriceRow]:
    name, columns, width, rows = sheet
    at = {title: columns.get(title, width) for title in _COLUMNS}  # a missing column reads the padding
    bid_of, item_of = (itemgetter(*map(at.__getitem__, titles)) for titles in (_BID_COLUMNS, _ITEM_COLUMNS))
    quantity_at, price_at, padding = at["quantity"], at["price"], [""] * (width + 1)
    known: dict[Any, Any] = {}
    once = known.setdefault  # most cells repeat, and a long history would hold each many times
    for number, cells in rows:
        full = [*cells[:width], *padding]
        bid, item, quantity, price = bid_of(full), item_of(full), full[quantity_at], full[price_at]
        row = PriceRow(name, number, once(bid, bid), once(item, item), once(quantity, quantity), once(price, price))
        if name is None and len(cells) > width and any(str(cell).strip() for cell in cells[width:]):
            bad_rows.append(f"{row.place} has more cells than the header")
        elif name is None and (len(cells) <= quantity_at or len(cells) <= price_at) and any(item):
            bad_rows.append(f"{row.place} has fewer cells than the header")
        elif any(item) or quantity != "" or price != "":
            yield row
