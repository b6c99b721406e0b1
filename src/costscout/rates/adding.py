"""Adding contracts to the store. A bid that is already there, under whatever name, changes nothing."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.text import alphanumeric, one_line
from costscout.costing.estimates.results import WantedWork
from costscout.costing.items import ItemKey, item_key, words
from costscout.costing.price_sets import PricedLine, price_the_same_job
from costscout.rates import database
from costscout.rates.contracts import (
    IDENTIFYING_PRICES,
    BidPrice,
    NewBid,
    NewContract,
    figures,
    fingerprint,
    total_of_prices,
)
from costscout.rates.fitting import refit
from costscout.rates.holdings import rank_bids

_SAME_BID = 0.8
"""Two copies of one bid agree in at least this share of their figures. Exports drop and merge some lines."""
_SAME_LETTING = ("-14 days", "+14 days")
"""Copies this close are one letting: exports are dated by opening or by printing, and no job is relet so soon."""


@dataclass
class Added:
    """What one file changed."""

    contracts: int = 0
    bids: int = 0
    estimates: int = 0
    prices: int = 0
    already_held: int = 0
    """Contracts that were held already, and gained nothing."""
    completed: int = 0
    """Contracts that were held, and gained bids, prices, a place or a currency."""
    conflicts: list[str] = field(default_factory=list)
    other_dates: list[str] = field(default_factory=list)
    """Contracts that are held with another date, which stays."""


@dataclass
class _StoredContract:
    id: int
    name: str
    is_named: bool
    date: str
    place: str
    currency: str


def add_contracts(path: Path, files: Iterable[Sequence[NewContract]]) -> list[Added]:
    """Adds the contracts and refits the model, in one transaction. The contracts of one file must be different ones."""
    with database.writing(path) as connection:
        adder = _Adder(connection)
        results = [adder.add(contracts) for contracts in files]
        for currency in sorted(adder.changed):
            refit(connection, currency)
    return results


def is_held(path: Path, contract: NewContract) -> bool:
    """Whether the store has all the contract's bids already, so that there is no need to ask for its date."""
    if not path.exists():
        return False
    with database.reading(path) as connection:
        copies = (_with_this_bid(connection, bid) for bid in contract.bids)
        return all(any(_equal_or_unknown(held.currency, contract.currency) for held in each) for each in copies)


def _with_this_bid(connection: sqlite3.Connection, bid: NewBid) -> list[_StoredContract]:
    if len(figures(bid.prices)) < IDENTIFYING_PRICES:
        return []
    query = "SELECT contracts.* FROM bids JOIN contracts ON contracts.id = contract WHERE fingerprint = ?"
    return [_StoredContract(*row) for row in connection.execute(query, [fingerprint(bid.prices)])]


class _Adder:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._items = {row[1:]: row[0] for row in connection.execute("SELECT * FROM items")}
        self._days: dict[str, _ContractsOfDay] = {}
        self.changed: set[str] = set()
        """The currencies whose prices have changed."""

    def add(self, contracts: Sequence[NewContract]) -> Added:
        added, self._days = Added(), {}
        # All are looked for before any is added: two lots in one file may well have the same prices.
        for contract, held in [(contract, self._find(contract)) for contract in contracts]:
            if held is None and contract.date is None:
                raise UserError(f"{one_line(contract.name, 60)} has no date", options=["date"])
            if held is None:
                added.contracts += 1
                self._merge(contract, self._insert(contract), added)
            elif self._fill_in(contract, held, added) | self._merge(contract, held, added):
                added.completed += 1
            else:
                added.already_held += 1
        return added

    def _find(self, contract: NewContract) -> _StoredContract | None:
        return next((held for held in self._candidates(contract) if self._may_share_currency(contract, held)), None)

    def _candidates(self, contract: NewContract) -> Iterator[_StoredContract]:
        """The stored contracts that this one may be, the surest first."""
        day = self._day(date := str(contract.date))
        yield from day.named(contract)
        copies = (held for bid in contract.bids for held in _with_this_bid(self._connection, bid))
        yield from (held for held in copies if not self._is_let_again(contract, held))
        yield from day.with_a_copy_of(contract)
        yield from day.for_the_same_job(contract)
        query = "SELECT DISTINCT date FROM contracts WHERE date BETWEEN date(?1, ?2) AND date(?1, ?3) ORDER BY 1"
        for (near,) in self._connection.execute(query, [date, *_SAME_LETTING]).fetchall():
            yield from self._day(near).with_a_copy_of(contract) if near != date else ()

    def _is_let_again(self, contract: NewContract, held: _StoredContract) -> bool:
        """A bidder may repeat its bid to the cent. On another day and in another rank, that is a new letting."""
        if contract.date is None or held.date == str(contract.date):
            return False
        known = _bids_of(self._connection, held.id).values()
        return any(
            new.rank and old.rank and new.rank != old.rank and figures(new.prices) == figures(old.prices)
            for new in contract.bids
            for old in known
            if alphanumeric(new.bidder) == alphanumeric(old.bidder) != ""
        )

    def _day(self, date: str) -> "_ContractsOfDay":
        if date not in self._days:
            self._days[date] = _ContractsOfDay(self._connection, date)
        return self._days[date]

    def _may_share_currency(self, contract: NewContract, held: _StoredContract) -> bool:
        """Where only one states a currency, different prices from one bidder show that the currencies differ."""
        if bool(held.currency) == bool(contract.currency):
            return held.currency == contract.currency
        known = _bids_of(self._connection, held.id)
        pairs = ((known[number], bid) for bid in contract.bids if (number := _same_bid(bid, known)) is not None)
        return all(_further_prices(old.prices, new.prices) is not None for old, new in pairs)

    def _insert(self, contract: NewContract) -> _StoredContract:
        values = (contract.name, contract.is_named, str(contract.date), contract.place, contract.currency)
        (number,) = self._connection.execute(
            "INSERT INTO contracts VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id", values
        ).fetchone()
        return _StoredContract(number, *values)

    def _fill_in(self, contract: NewContract, held: _StoredContract, added: Added) -> bool:
        """Takes a missing place or currency from the new file, and says whether it did. Stored values stay."""
        if contract.date and held.date != str(contract.date):
            added.other_dates.append(f"{one_line(contract.name, 60)} ({held.date})")
        place, currency = held.place or contract.place, held.currency or contract.currency
        if (place, currency) == (held.place, held.currency):
            return False
        self._connection.execute(
            "UPDATE contracts SET place = ?, currency = ? WHERE id = ?", [place, currency, held.id]
        )
        self.changed |= {held.currency, currency}
        held.place, held.currency = place, currency
        return True

    def _merge(self, contract: NewContract, held: _StoredContract, added: Added) -> bool:
        """Adds the bids and prices that the stored contract lacks, and says whether there were any."""
        before, known = added.prices, _bids_of(self._connection, held.id)
        for bid in contract.bids:
            number = _same_bid(bid, known)
            if number is None:
                added.bids, added.estimates = added.bids + (bid.rank != 0), added.estimates + (bid.rank == 0)
                added.prices += self._store(held, bid, contract.source)
            elif (more := _further_prices(known[number].prices, bid.prices)) is None:
                who = one_line(bid.bidder, 60) or "a bidder"
                added.conflicts.append(f"{one_line(contract.name, 60)} is held with other prices of {who}")
            elif more:
                added.prices += self._extend(number, known[number], more)
        if added.prices > before:
            rank_bids(self._connection, held.id)
            self.changed.add(held.currency)
        return added.prices > before

    def _store(self, held: _StoredContract, bid: NewBid, source: str) -> int:
        total = total_of_prices(bid.prices) if bid.total is None else bid.total
        rank = 1 if bid.rank is None else bid.rank
        values = [held.id, bid.bidder, rank, bid.rank is not None, bid.is_complete, f"{total:f}", len(bid.prices)]
        (number,) = self._connection.execute(
            "INSERT INTO bids VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            [*values, source, fingerprint(bid.prices)],
        ).fetchone()
        return self._store_prices(number, 0, bid.prices)

    def _extend(self, number: int, known: NewBid, more: list[BidPrice]) -> int:
        first = len(known.prices)
        known.prices, known.total = known.prices + more, (known.total or 0) + total_of_prices(more)
        self._connection.execute(
            "UPDATE bids SET total = ?, prices = ?, fingerprint = ? WHERE id = ?",
            [f"{known.total:f}", len(known.prices), fingerprint(known.prices), number],
        )
        return self._store_prices(number, first, more)

    def _store_prices(self, bid: int, first: int, prices: Sequence[BidPrice]) -> int:
        for item in dict.fromkeys(each[:3] for each in prices):
            if item not in self._items:
                self._items[item] = self._connection.execute("INSERT INTO items VALUES (NULL, ?, ?, ?)", item).lastrowid
        rows = ((bid, line, self._items[each[:3]], *each[3:]) for line, each in enumerate(prices, first))
        self._connection.executemany("INSERT INTO prices VALUES (?, ?, ?, ?, ?)", rows)
        return len(prices)


class _ContractsOfDay:
    """The contracts that the store holds for one date."""

    def __init__(self, connection: sqlite3.Connection, date: str) -> None:
        self._connection = connection
        self._contracts = [
            _StoredContract(*row) for row in connection.execute("SELECT * FROM contracts WHERE date = ?", [date])
        ]
        self._by_name: defaultdict[tuple[str, ...], list[_StoredContract]] = defaultdict(list)
        for held in self._contracts:
            self._by_name[tuple(words(held.name))] += [held] * held.is_named

    def named(self, contract: NewContract) -> list[_StoredContract]:
        return self._by_name[tuple(words(contract.name))] if contract.is_named else []

    def with_a_copy_of(self, contract: NewContract) -> list[_StoredContract]:
        found = []
        for bid in contract.bids if self._contracts else ():
            own = figures(bid.prices)
            shared = Counter(position for each in own for position in self._by_figures.get(each, ()))
            for position, _ in shared.most_common(3):
                held, other = self._bids[position]
                found += [held] if _are_copies(bid, other) else []
        return found

    def for_the_same_job(self, contract: NewContract) -> list[_StoredContract]:
        """Joins files that hold one bid each. Two contracts that both have a name are matched by name only."""
        if contract.is_named and all(held.is_named for held in self._contracts):
            return []
        lines = _as_lines(contract.bids[0])
        others = ((held, bid) for held, bid in self._bids if not (held.is_named and contract.is_named))
        return [held for held, bid in others if price_the_same_job(lines, _as_lines(bid))]

    @cached_property
    def _bids(self) -> list[tuple[_StoredContract, NewBid]]:
        return [(held, bid) for held in self._contracts for bid in _bids_of(self._connection, held.id).values()]

    @cached_property
    def _by_figures(self) -> dict[tuple[str, str], list[int]]:
        found = defaultdict(list)
        for position, (_, bid) in enumerate(self._bids):
            for each in figures(bid.prices):
                found[each].append(position)
        return found


def _bids_of(connection: sqlite3.Connection, contract: int) -> dict[int, NewBid]:
    query = "SELECT id, bidder, rank, is_ranked_by_file, total FROM bids WHERE contract = ?"
    prices = """SELECT code, description, unit, quantity, price FROM prices JOIN items ON items.id = item
        WHERE bid = ? ORDER BY line"""
    return {
        number: NewBid(
            bidder,
            list(map(BidPrice._make, connection.execute(prices, [number]))),
            rank if is_stated else None,
            Decimal(total),
        )
        for number, bidder, rank, is_stated, total in connection.execute(query, [contract]).fetchall()
    }


def _same_bid(bid: NewBid, known: dict[int, NewBid]) -> int | None:
    """The id of the stored copy of this bid, by figures or by bidder. A stated rank stands in for a missing name."""
    name = alphanumeric(bid.bidder)
    alike = {number: each for number, each in known.items() if (each.rank == 0) == (bid.rank == 0)}
    named = [
        number
        for number, each in alike.items()
        if alphanumeric(each.bidder) == name and (None not in (bid.rank, each.rank) or name)
        if None in (bid.rank, each.rank) or bid.rank == each.rank
    ]
    copies = [number for number, each in known.items() if _are_copies(bid, each)]
    exact = [number for number in copies if figures(known[number].prices) == figures(bid.prices)]
    # Rivals may use one subcontractor's prices, so a near copy counts only if the name and rank fit too.
    near = [
        number
        for number in copies
        if _equal_or_unknown(known[number].rank, bid.rank) and _is_same_name(name, known[number])
    ]
    return next(iter([number for number in named if number in copies] or named or exact or near), None)


def _is_same_name(name: str, other: NewBid) -> bool:
    """Exports cut names short, or leave them out."""
    theirs = alphanumeric(other.bidder)
    return name.startswith(theirs[:8]) or theirs.startswith(name[:8])


def _are_copies(one: NewBid, other: NewBid) -> bool:
    ours, theirs = figures(one.prices), figures(other.prices)
    shared = (ours & theirs).total()
    return ours == theirs or shared >= max(IDENTIFYING_PRICES, _SAME_BID * min(ours.total(), theirs.total()))


def _further_prices(held: list[BidPrice], new: list[BidPrice]) -> list[BidPrice] | None:
    """The prices in `new` that the store lacks, as when a bad row has been mended. None if the copies conflict."""
    unmatched = Counter(each[3:] for each in held)
    more = []
    for each in new:
        if unmatched[each[3:]] > 0:
            unmatched[each[3:]] -= 1
        else:
            more.append(each)
    priced_otherwise = {_item(each) for each in held if unmatched[each[3:]] > 0} if more else set()
    return None if any(_item(each) in priced_otherwise for each in more) else more


def _item(price: BidPrice) -> ItemKey:
    return item_key(WantedWork(price.description, price.unit))


def _as_lines(bid: NewBid) -> list[PricedLine]:
    return [
        PricedLine(code, None, description, unit, Decimal(quantity), Decimal(price), Decimal(0))
        for code, description, unit, quantity, price in bid.prices
    ]


def _equal_or_unknown(one: object, other: object) -> bool:
    return one == other or one in (None, "") or other in (None, "")
