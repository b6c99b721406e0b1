"""A price set: one sheet's, contract's or bidder's prices for a list of items."""

from dataclasses import dataclass
from decimal import Decimal

from costscout.costing.baseline import Baseline
from costscout.ingest.schedules.items import Item, ItemConcept

__all__ = ["ItemConcept", "PriceSet"]


@dataclass
class PriceSet:
    label: str
    items: list[Item]
    stated_total: Decimal | None = None
    currency: str | None = None
    why_unpriced: str | None = None
    discrepancy: str | None = None

    @property
    def line_count(self) -> int:
        raise NotImplementedError

    @property
    def total(self) -> Decimal | None:
        raise NotImplementedError

    def baseline(self) -> Baseline | None:
        raise NotImplementedError

    def concepts(self) -> list[ItemConcept]:
        raise NotImplementedError
