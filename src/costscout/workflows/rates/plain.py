"""The plain history format, a table with a row for each price: turning its rows into contracts and bids."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from costscout.base.dates import DATE_ORDERS, DateOrder, read_date
from costscout.base.errors import UserError
from costscout.base.text import alphanumeric, counted, listed, one_line
from costscout.costing.measures.currencies import codes_of, currency_pattern
from costscout.costing.measures.money import show_number
from costscout.costing.measures.numbers import Cell, Mark, figure, is_ambiguous, marks_shown
from costscout.ingest.schedules.priceset import role_by_name
from costscout.ingest.schedules.vocabulary import mentions
from costscout.rates.contracts import IDENTIFYING_PRICES, BidPrice, NewBid, NewContract
from costscout.workflows.rates.plain_table import PriceRow, read_table

_SERIAL_DAYS, _SERIAL_START = range(20_000, 73_000), date(1899, 12, 30)
_MOST_RANKS = 1000
_SAMPLED_FIGURES = 2000


class PlainOptions(NamedTuple):
    encoding: str | None = None
    decimal: Mark | None = None
    date_order: DateOrder | None = None


@dataclass
class PlainHistory:
    contracts: list[NewContract]
    bad_rows: list[str]
    notes: list[str]


class _BadRow(Exception):
    pass


def read_plain(path: Path, name: str, options: PlainOptions) -> PlainHistory | None:
    """None if the file is not in this format."""
    if (table := read_table(path, name, options.encoding)) is None:
        return None
    history = PlainHistory([], table.bad_rows, table.notes)
    _Reader(table.rows, name, options, history).read()
    return history


class _Reader:
    def __init__(self, rows: list[PriceRow], name: str, options: PlainOptions, history: PlainHistory) -> None:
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
        self._drop_repeats()
        if unnamed:
            self._history.notes.append(f"Left out for lack of a description: {listed(unnamed)}.")
        if unpriced:
            self._history.notes.append(
                f"Left out for lack of a quantity or a price above zero: {counted(unpriced, 'row')}."
            )

    def _bid(self, row: PriceRow) -> NewBid:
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

    def _drop_repeats(self) -> None:
        """Keeps one copy of a bid that is in the file several times. It would count as a job several times as large."""
        repeated = []
        for contract in self._contracts.values():
            if any(_copies_in(each[:4] for each in bid.prices) > _copies_in(bid.prices) for bid in contract.bids):
                self._history.bad_rows.append(
                    f"{one_line(contract.name, 60)} has several prices for every line: give each bid its rank or bidder"
                )
                continue
            self._history.contracts.append(contract)
            for bid in contract.bids:
                if (times := _copies_in(bid.prices)) > 1:
                    bid.prices = [each for each, held in Counter(bid.prices).items() for _ in range(held // times)]
                    repeated.append(one_line(contract.name, 60))
        if repeated:
            self._history.notes.append(
                f"In the file more than once, and taken once: {listed(dict.fromkeys(repeated))}."
            )

    def _decimal_mark(self, cells: Iterable[Cell]) -> Mark:
        """The mark that nearly all figures show. A figure that only the other mark fits is still read with that."""
        shown = Counter(islice((mark for cell in cells for mark in marks_shown([cell])), _SAMPLED_FIGURES))
        usual, times = next(iter(shown.most_common(1)), (".", 0))
        if times <= shown.total() * 0.9:
            ambiguous = ((row, cell) for row in self._rows for cell in row[-2:] if is_ambiguous(cell))
            for row, cell in ambiguous:
                raise UserError(
                    f"{self._name}, {row.place}: {cell} can be read with a decimal point or with a decimal comma",
                    options=["decimal"],
                )
        return usual

    def _date_order(self) -> DateOrder:
        """The order of day and month that some date proves, as 25/03/2024 does."""
        written = {_text(bid[1]) for bid in {row.bid for row in self._rows}}
        readings = {text: [_date(text, order) for order in DATE_ORDERS] for text in written}
        shown = {DATE_ORDERS[not first] for first, second in readings.values() if bool(first) != bool(second)}
        ambiguous = {text for text, (first, second) in readings.items() if first and second and first != second}
        if ambiguous and len(shown) != 1:
            row = next(row for row in self._rows if _text(row.bid[1]) in ambiguous)
            first, second = readings[text := _text(row.bid[1])]
            raise UserError(
                f"{self._name}, {row.place}: the date {text} can be {first} or {second}", options=["date_order"]
            )
        if len(shown) > 1:
            raise UserError(f"{self._name} has dates with the day first and dates with the month first: use one form")
        return shown.pop() if shown else DATE_ORDERS[0]

    def _stated_currency(self, cells: Iterable[Cell]) -> str:
        """The currency of the rows that name none, from the signs beside their figures.

        Signs such as $, which several currencies share, must not contradict each other either.
        """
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
    """The rank, or 0 for the estimate, which some exports rank among the bids. A firm always keeps its rank."""
    may_be_firm = mentions(bidder, "firm") or bidder.casefold().startswith(("ee ", "budget "))
    if "estimate" in (role_by_name(ranked), role_by_name("" if ranked and may_be_firm else bidder)):
        return 0
    if ranked and figure(ranked) not in range(_MOST_RANKS):
        raise _BadRow(f"the rank {one_line(ranked, 30)!r} is no whole number from 0")
    return int(figure(ranked) or 0) if ranked else None


def _copies_in(lines: Iterable[tuple[str, ...]]) -> int:
    """How many copies of one list these lines hold. A very short list may repeat by chance, and counts as one."""
    counts = Counter(lines)
    return math.gcd(*counts.values()) if len(counts) >= IDENTIFYING_PRICES else 1


def _text(cell: Cell, limit: int | None = None) -> str:
    return one_line(cell, limit) if isinstance(cell, str) else f"{cell:f}"


def _positive(cell: Cell, mark: Mark) -> str | None:
    """The figure as text. Empty if the cell is blank or not above zero, and None if it is no figure."""
    if isinstance(cell, str) and not (cell := cell.strip()).strip("-–"):
        return ""
    value = figure(cell, mark)
    return None if value is None else show_number(value) if value > Decimal("1e-12") else ""


def _date(text: str, order: DateOrder) -> date | None:
    """A spreadsheet's date that has lost its format is a count of days."""
    if (days := figure(text)) is not None and int(days) in _SERIAL_DAYS and text[:5].isdigit():
        return _SERIAL_START + timedelta(int(days))
    return read_date(text, order)
