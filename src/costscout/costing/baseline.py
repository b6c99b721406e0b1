"""The cost baseline: the priced lines that every saving is measured against (`cost-baseline.json`)."""

from collections.abc import Iterable
from decimal import Decimal
from functools import cached_property
from typing import Literal

from costscout.base.frozen import Frozen
from costscout.costing.build_ups import indirect_factor
from costscout.costing.deductions import Deductions
from costscout.costing.measures.money import Currency, Figure
from costscout.costing.percentage_lines import PercentageLines

PriceRole = Literal["bid", "estimate"]
Proof = Literal["total", "rows", "headers", "confirmed"]
PROOFS: dict[Proof | None, str] = {
    "total": "its lines meet the total that the file states",
    "rows": "quantity × rate gives the amounts, but the file states no total",
    "headers": "its fields are plainly named, but the file has no total and nothing to multiply out",
    "confirmed": "a person confirmed how it was read",
    None: "no proof is recorded",
}


class ReferenceRate(Frozen):
    """What another bidder asked for the same line."""

    label: str
    rate: Figure


class Component(Frozen):
    """One row of a rate's build-up, per unit of the line."""

    description: str
    code: str | None = None
    unit: str = ""
    quantity: Figure | None = None
    rate: Figure | None = None


class Measurement(Frozen):
    """One row of a line's take-off."""

    description: str
    quantity: Figure


class CostLine(Frozen):
    """A lump sum has quantity 1 and its amount as the rate. `amount` is the source's own, even if it rounds oddly."""

    id: str
    code: str | None = None
    description: str
    section: str | None = None
    unit: str
    quantity: Figure
    rate: Figure
    amount: Figure
    source: str | None = None
    """Where the line stands in the file that it came from."""
    document: str | None = None
    """The bundle's document that holds the item's full text, build-up and take-off."""
    reference_rates: tuple[ReferenceRate, ...] = ()
    build_up: tuple[Component, ...] = ()
    take_off: tuple[Measurement, ...] = ()

    @property
    def rival_rates(self) -> list[Decimal]:
        """The other bidders' rates. A rate of zero is work that a bidder has priced elsewhere."""
        return [each.rate for each in self.reference_rates if each.rate > 0]


class Origin(Frozen):
    """The price set that a baseline was imported from."""

    file: str
    sha256: str
    label: str
    """The sheet, contract or bidder."""
    bidder: str = ""
    role: PriceRole = "bid"
    price_date: str | None = None
    tax_basis: str | None = None
    proof: Proof | None = None
    """None for a baseline from a release that did not record proofs."""
    columns: str = ""
    """Which column was read as what."""
    rows_left_out: dict[str, int] = {}
    """How many rows did not become lines, by reason."""
    notes: tuple[str, ...] = ()
    """What a reader of the report should know, such as amounts that differ from quantity × rate."""


class Baseline(Frozen):
    format: Literal[1] = 1
    currency: Currency | None = None
    stated_total: Figure | None = None
    difference_accepted: bool = False
    """The lines do not add up to `stated_total`, and the user imported them all the same."""
    origin: Origin | None = None
    lines: tuple[CostLine, ...]

    @cached_property
    def total(self) -> Decimal:
        return sum((line.amount for line in self.lines), Decimal(0))

    @cached_property
    def by_id(self) -> dict[str, CostLine]:
        return {line.id: line for line in self.lines}

    @cached_property
    def percentage_lines(self) -> PercentageLines:
        return PercentageLines(self.lines)

    @cached_property
    def deductions(self) -> Deductions:
        return Deductions(self.lines, {each.position for each in self.percentage_lines.found})

    @cached_property
    def indirect_factor(self) -> Decimal:
        return indirect_factor(self.lines)

    def with_lines(self, lines: Iterable[CostLine]) -> "Baseline":
        """A copy with other lines. `model_copy` would carry over the values cached from the old ones."""
        return Baseline(**{name: getattr(self, name) for name in Baseline.model_fields} | {"lines": tuple(lines)})
