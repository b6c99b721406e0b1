"""What a price history is asked, and what it answers."""

import datetime
from decimal import Decimal
from typing import Literal, NamedTuple, Protocol

from costscout.base.frozen import Frozen
from costscout.base.text import counted, listed
from costscout.costing.items import Work
from costscout.costing.measures.money import Figure

NoRate = Literal["lump_sum", "allowance", "unseen"]
WHY_NO_RATE: dict[NoRate | None, str] = {
    "lump_sum": "a lump sum, whose price depends on the job",
    "allowance": "an allowance, which the owner sets",
    "unseen": "not in the history",
    None: "",
}


def position_in(value: Decimal, p10: Decimal, p90: Decimal) -> Literal["below", "within", "above"]:
    return "below" if value < p10 else "above" if value > p90 else "within"


class MeasuredWork(Work, Protocol):
    @property
    def code(self) -> str | None: ...
    @property
    def quantity(self) -> Decimal | None: ...


class WantedWork(NamedTuple):
    description: str
    unit: str
    quantity: Decimal | None = None
    """Without a quantity, the item's usual one is taken."""
    code: str | None = None


class PastBid(Frozen):
    """The lowest bidder's price for an item in one contract."""

    contract: str
    date: datetime.date
    place: str | None
    bidder: str
    rank: int
    source: str
    """The name of the file that it was added from."""
    code: str | None
    description: str
    unit: str
    quantity: Figure
    rate: Figure


class RateEstimate(Frozen):
    rate: Figure | None = None
    """The low bidder is as likely to ask more as less."""
    p10: Figure | None = None
    p90: Figure | None = None
    observations: int = 0
    """How many past contracts have the item."""
    no_rate: NoRate | None = None
    nearest: tuple[PastBid, ...] = ()
    """The most comparable past bids. For an unseen item, these are bids for items in similar words."""

    @property
    def why_no_rate(self) -> str:
        return WHY_NO_RATE[self.no_rate]


class FoundItem(RateEstimate):
    code: str | None
    description: str
    unit: str
    quantity: Figure | None


class HeldBid(Frozen):
    rank: int
    """1 is the low bid, and 0 the estimate."""
    bidder: str
    total: Figure
    prices: int
    source: str


class HeldContract(Frozen):
    contract: str
    date: datetime.date
    place: str | None
    currency: str | None
    bids: tuple[HeldBid, ...]
    estimates: tuple[HeldBid, ...]


class HistoryUsed(Frozen):
    """The part of a history that one project is held against."""

    file: str
    digest: str
    """The hash of the prices that were used."""
    currency: str | None
    contracts: int
    first: datetime.date | None
    last: datetime.date | None
    priced_at: datetime.date | None
    sources: tuple[str, ...]
    own: tuple[str, ...] = ()
    """The contracts that were left out for being the project itself."""
    later: int = 0
    """How many others were left out for not being earlier than the project."""
    notes: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        if not self.contracts:
            return f"{self.file} has no contract that can be used."
        span = f"on {self.first}" if self.first == self.last else f"from {self.first} to {self.last}"
        return (
            f"{counted(self.contracts, 'contract')} let {span} ({listed(self.sources, 3)}), in {self.file}, "
            f"at the prices of {self.priced_at}."
        )
