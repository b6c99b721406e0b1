"""Past prices as columns: one row for each item of each contract."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from costscout.costing.estimates.results import PastBid, WantedWork
from costscout.costing.items import ItemKey, item_key, words
from costscout.costing.measures.units import LUMP_SUM, MONEY, dimension, unit_key

Floats = NDArray[np.float64]
Indexes = NDArray[np.intp]
Mask = NDArray[np.bool_]
_Entry = TypeVar("_Entry")

PRICE = np.dtype([("offer", np.int32), ("spelling", np.int32), ("quantity", float), ("price", float)])
_LOWEST_BIDS = 3


class Letting(NamedTuple):
    contract: str
    day: int
    """The date's ordinal."""
    place: str


class Offer(NamedTuple):
    contract: int
    bidder: str
    rank: int
    source: str


class Spelling(NamedTuple):
    """An item as one file writes it."""

    code: str
    description: str
    unit: str


@dataclass(frozen=True)
class Observations:
    """Contracts are in order of date, and rows in order of item, then contract."""

    lettings: list[Letting]
    offers: list[Offer]
    spellings: list[Spelling]
    items: list[ItemKey]
    contract: Indexes
    offer: Indexes
    """The lowest bid that prices the item, as a position in `offers`."""
    spelling: Indexes
    item: Indexes
    quantity: Floats
    price: Floats
    level: Floats
    """The logarithm of the median price of the three lowest bids, which is steadier than the lowest's alone."""
    is_one: Mask
    """Every line behind the row has a count of at most one, so the row may be a lump sum."""

    @cached_property
    def days(self) -> Indexes:
        return np.array([each.day for each in self.lettings], np.intp)

    @cached_property
    def places(self) -> dict[str, int]:
        names = sorted(set(map(place_key, {each.place for each in self.lettings})) - {""})
        return {name: number for number, name in enumerate(names)}

    @cached_property
    def place(self) -> Indexes:
        """The number of each contract's place, or -1 if it has none."""
        numbers = {name: self.places.get(place_key(name), -1) for name in {each.place for each in self.lettings}}
        return np.array([numbers[each.place] for each in self.lettings], np.intp)

    @cached_property
    def contracts(self) -> Indexes:
        """The numbers of the contracts that have a row."""
        return np.flatnonzero(np.bincount(self.contract))

    @cached_property
    def is_lump(self) -> Mask:
        """For each item, whether its unit makes it a lump sum."""
        return np.array([is_lump_unit(each.unit) for each in self.items], bool)

    @cached_property
    def starts(self) -> Indexes:
        """Where each item's rows begin, and where the last ends."""
        return np.searchsorted(self.item, np.arange(len(self.items) + 1))

    def rows_of(self, item: int) -> slice:
        return slice(*self.starts[item : item + 2])

    def past_bid(self, row: int) -> PastBid:
        letting, offer = self.lettings[self.contract[row]], self.offers[self.offer[row]]
        code, description, unit = self.spellings[self.spelling[row]]
        return PastBid(
            contract=letting.contract,
            date=date.fromordinal(letting.day),
            place=letting.place or None,
            bidder=offer.bidder,
            rank=offer.rank,
            source=offer.source,
            code=code or None,
            description=description,
            unit=unit,
            quantity=Decimal(f"{self.quantity[row]:.12g}"),
            rate=Decimal(f"{self.price[row]:.12g}"),
        )

    def only(self, rows: Mask) -> Self:
        """Keeps only these rows. Items and contracts keep their numbers."""
        return replace(self, **{name: getattr(self, name)[rows] for name in _COLUMNS})

    def of_contracts(self, contracts: Mask) -> "Observations":
        """Keeps only these contracts, and numbers everything as if the others had never been added."""
        kept = self.only(contracts[self.contract])
        lettings, contract = _in_use(self.lettings, kept.contract)
        offers, offer = _in_use(self.offers, kept.offer)
        spellings, spelling = _in_use(self.spellings, kept.spelling)
        items, item = _in_use(self.items, kept.item)
        renumbered = dict(zip(offer.tolist(), contract.tolist(), strict=True))
        offers = [each._replace(contract=renumbered[number]) for number, each in enumerate(offers)]
        figures = (kept.quantity, kept.price, kept.level, kept.is_one)
        return Observations(lettings, offers, spellings, items, contract, offer, spelling, item, *figures)


_COLUMNS = ("contract", "offer", "spelling", "item", "quantity", "price", "level", "is_one")


def is_lump_unit(unit: str) -> bool:
    """A percentage of the other lines depends on the job as much as a lump sum does."""
    return unit_key(unit) == LUMP_SUM or "%" in unit


def place_key(place: str) -> str:
    return " ".join(words(place))


def observe(
    lettings: list[Letting], offers: list[Offer], spellings: list[Spelling], prices: NDArray[Any]
) -> Observations:
    """Builds the rows from `prices`, an array of `PRICE` with figures above zero. `lettings` are in date order."""
    items, item_of = numbered_keys(item_key(WantedWork(each.description, each.unit)) for each in spellings)
    is_work = np.array([bool(each.wording) and each.unit != MONEY for each in items], bool)
    is_placeholder = (prices["quantity"] == 1) & (prices["price"] <= 1)
    prices = prices[is_work[item_of[prices["spelling"]]] & ~is_placeholder]
    contract_of = np.array([each.contract for each in offers], np.intp)
    rank_of = np.array([each.rank for each in offers], np.intp)
    offer = prices["offer"]
    prices = prices[
        np.lexsort((prices["spelling"], offer, rank_of[offer], contract_of[offer], item_of[prices["spelling"]]))
    ]

    # An item that stands on several lines of a bid is one purchase.
    firsts = run_starts(item_of[prices["spelling"]], prices["offer"])
    offer, spelling = (prices[name][firsts].astype(np.intp) for name in ("offer", "spelling"))
    quantity = np.add.reduceat(prices["quantity"], firsts)
    quantity[np.array([is_lump_unit(each.unit) for each in items], bool)[item_of[spelling]]] = 1
    price = np.add.reduceat(prices["quantity"] * prices["price"], firsts) / quantity
    is_counted = np.array([dimension(each.unit) is None for each in items], bool)
    is_one = is_counted[item_of[spelling]] & (np.maximum.reduceat(prices["quantity"], firsts) <= 1)

    lowest = run_starts(item_of[spelling], contract_of[offer])
    bids = np.diff(lowest, append=len(offer))
    row = np.repeat(np.arange(len(lowest)), bids)
    is_low = np.arange(len(offer)) - lowest[row] < _LOWEST_BIDS
    level = np.log(medians(row[is_low], price[is_low], len(lowest)))
    offer, spelling = offer[lowest], spelling[lowest]
    columns = (contract_of[offer], offer, spelling, item_of[spelling], quantity[lowest], price[lowest], level)
    seen = Observations(lettings, offers, spellings, items, *columns, is_one[lowest])
    return seen.of_contracts(np.ones(len(lettings), bool))


def numbered_keys(keys: Iterable[Any]) -> tuple[list[Any], Indexes]:
    """The distinct keys, sorted, and the position among them of each given key."""
    given = list(keys)
    numbers = {key: number for number, key in enumerate(sorted(set(given)))}
    return list(numbers), np.array([numbers[key] for key in given], np.intp)


def medians(group: Indexes, values: Floats, groups: int) -> Floats:
    """The median of each group, or zero for an empty one."""
    counts = np.bincount(group, minlength=groups)
    rising = np.argsort(values)  # two sorts take half the time of `lexsort`
    ordered = np.append(values[rising[np.argsort(group[rising], kind="stable")]], 0)
    starts = np.cumsum(counts) - counts
    return np.where(counts > 0, (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2, 0)


def sums(group: Indexes, values: NDArray[Any], groups: int) -> Floats:
    return np.bincount(group, values, groups).astype(np.float64, copy=False)


def run_starts(*keys: NDArray[Any]) -> Indexes:
    """The positions at which a run of equal keys begins."""
    return np.flatnonzero(np.any([np.diff(key, prepend=-1) for key in keys], axis=0))


def _in_use(entries: Sequence[_Entry], numbers: Indexes) -> tuple[list[_Entry], Indexes]:
    is_used = np.bincount(numbers, minlength=len(entries)) > 0
    return [entries[number] for number in np.flatnonzero(is_used).tolist()], (np.cumsum(is_used) - 1)[numbers]
