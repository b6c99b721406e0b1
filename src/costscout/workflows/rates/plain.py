"""The plain history format: one table with a row for each price, as text, gzipped or in a workbook."""

import csv
import gzip
import io
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from itertools import count, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from costscout.base.dates import DATE_ORDERS, DateOrder, read_date
from costscout.base.decoding import decode
from costscout.base.errors import UserError
from costscout.base.text import alphanumeric, counted, listed, one_line
from costscout.costing.measures.currencies import codes_of, currency_pattern
from costscout.costing.measures.money import show_number
from costscout.costing.measures.numbers import Cell, Mark, figure, is_ambiguous, marks_shown
from costscout.ingest.schedules.grids.text import best_delimiter
from costscout.ingest.schedules.grids.workbooks import read_sheets
from costscout.ingest.schedules.priceset import role_by_name
from costscout.ingest.schedules.vocabulary import mentions
from costscout.rates.contracts import TELLING_PRICES, BidPrice, NewBid, NewContract

COLUMNS = (
    "contract",
    "date",
    "place",
    "rank",
    "bidder",
    "code",
    "description",
    "unit",
    "quantity",
    "price",
    "currency",
)
MOST_BYTES = 1 << 30

_NEEDED = {"contract", "rank", "description", "unit", "quantity", "price"}
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".gz", ".xls")
_WORKBOOK_OPENINGS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEARCHED_ROWS = 30
_SERIAL_DAYS, _SERIAL_START = range(20_000, 73_000), date(1899, 12, 30)
_MOST_RANKS = 1000
_TELLING_FIGURES = 2000


class PlainOptions(NamedTuple):
    encoding: str | None = None
    decimal: Mark | None = None
    date_order: DateOrder | None = None


@dataclass
class PlainHistory:
    contracts: list[NewContract] = field(default_factory=list)
    bad_rows: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class _PriceRow(NamedTuple):
    sheet: str | None
    number: int
    bid: tuple[Cell, ...]
    """Contract, date, place, rank, bidder and currency."""
    item: tuple[Cell, ...]
    quantity: Cell
    price: Cell

    @property
    def place(self) -> str:
        return f"row {self.number}" if self.sheet is None else f"sheet {self.sheet}, row {self.number}"


class _BadRow(Exception):
    pass


def read_plain(path: Path, name: str, options: PlainOptions) -> PlainHistory | None:
    """None if the file is not in this format."""
    history = PlainHistory()
    try:
        tables = list(_tables(path, name, options.encoding, history))
        rows = [row for sheet, table in tables for row in _rows(sheet, table, history)]
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror or error}") from None
    if not tables:
        return None
    _Reader(rows, name, options, history).read()
    return history


_Table = tuple[dict[str, int], int, Iterator[tuple[int, Sequence[Cell]]]]
"""Where the columns are, how many the header has, and the numbered rows below it."""


def _tables(path: Path, name: str, encoding: str | None, history: PlainHistory) -> Iterator[tuple[str | None, _Table]]:
    with path.open("rb") as file:
        opening = file.read(4)
    if opening.startswith(_WORKBOOK_OPENINGS) and path.suffix.lower() in (*_TEXT_SUFFIXES, ".xlsx", ".xlsm", ".ods"):
        for grid in read_sheets(path, name):
            if table := _below_header(enumerate(grid.rows, 1)):
                yield grid.sheet, table
    elif (is_zipped := opening.startswith(b"\x1f\x8b")) or path.suffix.lower() in _TEXT_SUFFIXES:
        text, notices = decode(_content(path, name, is_zipped=is_zipped), encoding)
        if table := _below_header(_records(text, history.bad_rows)):
            history.notes += notices
            yield None, table
        elif is_zipped:
            raise UserError(f"{name} lacks the columns {listed(sorted(_NEEDED))}. Unpack it if it is a tabulation")


def _records(text: str, bad_rows: list[str]) -> Iterator[tuple[int, list[str]]]:
    """A quotation mark that is not closed costs its own row, and not the rows below it."""
    delimiter = best_delimiter(text[:100_000])[0]
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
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
            is_torn = len(taken) > 1 and 1 < width <= taken[1].count(delimiter) + 1
        except csv.Error:
            cells, is_torn = [], True
        if is_torn:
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


def _below_header(rows: Iterator[tuple[int, Sequence[Cell]]]) -> _Table | None:
    for _, row in islice(rows, _SEARCHED_ROWS):
        titles = [alphanumeric(str(cell)) for cell in row]
        columns = {title: titles.index(title) for title in COLUMNS if title in titles}
        # Without ranks, a date for each row still tells it from a bill.
        if _NEEDED - {"rank"} <= columns.keys() and columns.keys() & {"rank", "date"}:
            return columns, len(row), rows
        if {"contract", "date", "rank", "price"} <= columns.keys():
            lacking = _NEEDED - columns.keys()
            raise UserError(f"the plain history lacks the column {' and '.join(sorted(lacking))}", options=["columns"])
    return None


def _rows(sheet: str | None, table: _Table, history: PlainHistory) -> Iterator[_PriceRow]:
    columns, width, rows = table
    at = {name: columns.get(name, width) for name in COLUMNS}
    bid_of = itemgetter(*(at[name] for name in ("contract", "date", "place", "rank", "bidder", "currency")))
    item_of, padding = itemgetter(at["code"], at["description"], at["unit"]), [""] * (width + 1)
    known: dict[object, object] = {}
    once = known.setdefault  # most cells repeat, and a long history would hold each many times
    for number, cells in rows:
        full = [*cells[:width], *padding]
        bid, item, quantity, price = bid_of(full), item_of(full), full[at["quantity"]], full[at["price"]]
        row = _PriceRow(sheet, number, once(bid, bid), once(item, item), once(quantity, quantity), once(price, price))  # type: ignore[arg-type]
        if sheet is None and len(cells) > width and any(str(cell).strip() for cell in cells[width:]):
            history.bad_rows.append(f"{row.place} has more cells than the header")
        elif sheet is None and len(cells) <= max(at["quantity"], at["price"]) and any(item):
            history.bad_rows.append(f"{row.place} has fewer cells than the header")
        elif any(item) or quantity != "" or price != "":
            yield row


class _Reader:
    def __init__(self, rows: list[_PriceRow], name: str, options: PlainOptions, history: PlainHistory) -> None:
        self._rows, self._name, self._history = rows, name, history
        cells = dict.fromkeys(cell for row in rows for cell in (row.quantity, row.price))
        mark = options.decimal or self._decimal_mark(cells)
        self._figures = {cell: _positive(cell, mark) for cell in cells}
        self._order = options.date_order or self._date_order()
        self._currency = self._stated_currency(cells)
        self._contracts: dict[tuple[str, date | None, str], NewContract] = {}
        self._bids: dict[tuple[Cell, ...], NewBid] = {}
        self._offers: dict[tuple[int, int | None, str], NewBid] = {}

    def read(self) -> None:
        items: dict[tuple[Cell, ...], tuple[str, ...]] = {}
        unpriced, unnamed = 0, []
        for row in self._rows:
            item = items.get(row.item) or items.setdefault(row.item, tuple(map(_text, row.item)))
            quantity, price = self._figures[row.quantity], self._figures[row.price]
            try:
                if quantity and price and item[1]:
                    bid = self._bids.get(row.bid) or self._bids.setdefault(row.bid, self._bid(row))
                    bid.prices.append(BidPrice(item[0], item[1], item[2], quantity, price))
                elif alphanumeric(item[1]) == "description" and alphanumeric(str(row.price)) == "price":
                    continue  # files that were joined repeat their header
                elif quantity is None or price is None:
                    what, cell = ("quantity", row.quantity) if quantity is None else ("price", row.price)
                    raise _BadRow(f"the {what} {_text(cell, 30)!r} is no figure")
                elif quantity and price:
                    unnamed.append(row.place)
                else:
                    unpriced += 1
            except _BadRow as fault:
                self._history.bad_rows.append(f"{row.place}: {fault}")
        self._sift()
        if unnamed:
            self._history.notes.append(f"Left out for lack of a description: {listed(unnamed)}.")
        if unpriced:
            self._history.notes.append(
                f"Left out for lack of a quantity or a price above zero: {counted(unpriced, 'row')}."
            )

    def _bid(self, row: _PriceRow) -> NewBid:
        name, written, place, ranked, bidder, currency = map(_text, row.bid)
        if not name:
            raise _BadRow("it names no contract")
        if (day := _date(written, self._order)) is None and written:
            raise _BadRow(f"the date {one_line(written, 30)!r} is no date")
        rank = _rank(ranked, bidder)
        codes = _codes(currency) if currency else [self._currency]
        currency = codes[0] if len(codes) == 1 else ""
        contract = self._contracts.setdefault(
            (name, day, currency), NewContract(name, day, self._name, currency=currency)
        )
        contract.place = contract.place or place
        if (key := (id(contract), rank, alphanumeric(bidder))) not in self._offers:
            self._offers[key] = NewBid(bidder, rank=rank)
            contract.bids.append(self._offers[key])
        return self._offers[key]

    def _sift(self) -> None:
        """A bid that has its whole bill several times over would count as one for a job several times as large."""
        repeated = []
        for contract in self._contracts.values():
            if any(_times_over(each[:4] for each in bid.prices) > _times_over(bid.prices) for bid in contract.bids):
                self._history.bad_rows.append(
                    f"{one_line(contract.name, 60)} has several prices for every line: give each bid its rank or bidder"
                )
                continue
            self._history.contracts.append(contract)
            for bid in contract.bids:
                if (times := _times_over(bid.prices)) > 1:
                    bid.prices = [each for each, held in Counter(bid.prices).items() for _ in range(held // times)]
                    repeated.append(one_line(contract.name, 60))
        if repeated:
            self._history.notes.append(
                f"In the file more than once, and taken once: {listed(dict.fromkeys(repeated))}."
            )

    def _decimal_mark(self, cells: Iterable[Cell]) -> Mark:
        """The one that nearly all figures show. A few that are typed the other way are still read as they must be."""
        shown = Counter(islice((mark for cell in cells for mark in marks_shown([cell])), _TELLING_FIGURES))
        usual, times = next(iter(shown.most_common(1)), (".", 0))
        if times <= shown.total() * 0.9:
            doubted = ((row, cell) for row in self._rows for cell in row[-2:] if is_ambiguous(cell))
            for row, cell in doubted:
                raise UserError(
                    f"{self._name}, {row.place}: {cell} can be read with a decimal point or with a decimal comma",
                    options=["decimal"],
                )
        return usual

    def _date_order(self) -> DateOrder:
        """The one that some date shows, as 25/03/2024 does."""
        written = {_text(bid[1]) for bid in {row.bid for row in self._rows}}
        readings = {text: [_date(text, order) for order in DATE_ORDERS] for text in written}
        shown = {DATE_ORDERS[not first] for first, second in readings.values() if bool(first) != bool(second)}
        doubted = {text for text, (first, second) in readings.items() if first and second and first != second}
        if doubted and len(shown) != 1:
            row = next(row for row in self._rows if _text(row.bid[1]) in doubted)
            first, second = readings[text := _text(row.bid[1])]
            raise UserError(
                f"{self._name}, {row.place}: the date {text} can be {first} or {second}", options=["date_order"]
            )
        if len(shown) > 1:
            raise UserError(f"{self._name} has dates with the day first and dates with the month first: use one form")
        return shown.pop() if shown else DATE_ORDERS[0]

    def _stated_currency(self, cells: Iterable[Cell]) -> str:
        """Of the rows that name none. Those with a sign such as $, which several share, must agree as well."""
        named = {_text(bid[-1]) for bid in {row.bid for row in self._rows}}
        if any(named):
            cells = {cell for row in self._rows if not _text(row.bid[-1]) for cell in (row.quantity, row.price)}
        written = "\n".join(cell for cell in cells if isinstance(cell, str) and self._figures[cell])
        signs = set(currency_pattern().findall(written))
        vague = {each for each in named if len(_codes(each)) > 1}
        meanings = [set(_codes(each)) for each in signs | vague]
        if meanings and not set.intersection(*meanings):
            raise UserError(
                f"{self._name} has prices in {listed(sorted(signs | vague))}: "
                "give each row its code, such as USD, in a column named currency"
            )
        return next((codes[0] for codes in map(_codes, signs) if len(codes) == 1), "")


def _codes(currency: str) -> list[str]:
    return codes_of(currency.upper() if len(currency) == 3 and currency.isalpha() else currency)


def _rank(ranked: str, bidder: str) -> int | None:
    """Some exports number the estimate among the bids. A firm's name never outweighs its rank."""
    may_be_firm = mentions(bidder, "firm") or bidder.casefold().startswith(("ee ", "budget "))
    if "estimate" in (role_by_name(ranked), role_by_name("" if ranked and may_be_firm else bidder)):
        return 0
    if ranked and figure(ranked) not in range(_MOST_RANKS):
        raise _BadRow(f"the rank {one_line(ranked, 30)!r} is no whole number from 0")
    return int(figure(ranked) or 0) if ranked else None


def _times_over(lines: Iterable[tuple[str, ...]]) -> int:
    """How many times the same list stands in these lines. A few may repeat by chance."""
    counts = Counter(lines)
    return math.gcd(*counts.values()) if len(counts) >= TELLING_PRICES else 1


def _text(cell: Cell, limit: int | None = None) -> str:
    return one_line(cell, limit) if isinstance(cell, str) else f"{cell:f}"


def _positive(cell: Cell, mark: Mark) -> str | None:
    """None for what is no figure, and empty for none above zero."""
    if isinstance(cell, str) and not (cell := cell.strip()).strip("-–"):
        return ""
    value = figure(cell, mark)
    return None if value is None else show_number(value) if value > Decimal("1e-12") else ""


def _date(text: str, order: DateOrder) -> date | None:
    """A spreadsheet's date that has lost its format is a count of days."""
    if (days := figure(text)) is not None and int(days) in _SERIAL_DAYS and text[:5].isdigit():
        return _SERIAL_START + timedelta(int(days))
    return read_date(text, order)
