"""A contract and its bids, as they are given to the store."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from costscout.base.digests import digest
from costscout.costing.measures.money import show_number

IDENTIFYING_PRICES = 5
"""Bids that agree in this many quantities and prices are one bid, whatever they are called."""


class BidPrice(NamedTuple):
    """Both figures are above zero. They are text without trailing zeros, so that equal figures compare equal."""

    code: str
    description: str
    unit: str
    quantity: str
    price: str


@dataclass(slots=True)
class NewBid:
    bidder: str
    prices: list[BidPrice] = field(default_factory=list)
    rank: int | None = None
    """The rank that the file states. Without one, bids are ranked by their totals."""
    total: Decimal | None = None
    """The bid's total, where it is not simply the sum of `prices`, as with credits."""
    is_complete: bool = True
    """The bid prices every line that its rivals do."""


@dataclass(slots=True)
class NewContract:
    name: str
    date: date | None
    source: str
    bids: list[NewBid] = field(default_factory=list)
    place: str = ""
    currency: str = ""
    is_named: bool = True
    """False where the file's name stands in for the contract's."""


def bid_price(code: str | None, description: str, unit: str, quantity: Decimal, price: Decimal) -> BidPrice:
    return BidPrice(code or "", description, unit, show_number(quantity), show_number(price))


def total_of_prices(prices: Iterable[BidPrice]) -> Decimal:
    return sum((Decimal(each.quantity) * Decimal(each.price) for each in prices), Decimal(0))


def figures(prices: Iterable[BidPrice]) -> Counter[tuple[str, str]]:
    """Counts a bid's pairs of quantity and price, which stay the same when an export rewords the items.

    One at one dollar is a placeholder, and is left out.
    """
    found = Counter(each[3:] for each in prices)
    del found["1", "1"]
    return found


def fingerprint(prices: Iterable[BidPrice]) -> str:
    return digest(repr(sorted(figures(prices).items())).encode())
