"""A proposal in which every added item has its rate, with how code arrived at those that it computed."""

from decimal import Decimal

from costscout.base.frozen import Frozen
from costscout.base.text import counted, one_line
from costscout.costing.estimates.results import PastBid
from costscout.costing.measures.money import Figure, show_measure, show_number
from costscout.costing.proposal import Addition, Proposal, ResourceBasis


class ResourceUse(Frozen):
    """A resource in one unit of the work. Only one that is brought in has a `basis`."""

    description: str
    unit: str
    quantity: Figure
    rate: Figure
    uplift: Figure = Decimal(1)
    """The factor that percentage rows and indirect cost put on its cost in the line's rate."""
    basis: ResourceBasis | None = None
    source: str | None = None

    @property
    def cost(self) -> Decimal:
        return self.quantity * self.rate * self.uplift

    @property
    def origin(self) -> str:
        return {
            None: "the line's own price",
            "buildup": f"price from the build-up of {self.source}",
            "line": f"rate of line {self.source}",
            "quote": f"price quoted in {self.source}",
            "assumption": "assumed price",
        }[self.basis]

    def __str__(self) -> str:
        measure = show_measure(self.quantity, one_line(self.unit, 20))
        return f"{one_line(self.description, 60).removesuffix('.')}, {measure} at {show_number(self.rate)}"


class ChangedResource(Frozen):
    old: ResourceUse | None = None
    new: ResourceUse | None = None
    is_the_work: bool = False
    """The old resource is a material that the line exists to deliver."""
    is_unsupported: bool = False
    """The change assumes less labour, plant or waste, and nothing in the bill shows that this can be done."""

    @property
    def difference(self) -> Decimal:
        return (self.new.cost if self.new else Decimal(0)) - (self.old.cost if self.old else 0)

    @property
    def is_assumed(self) -> bool:
        return self.is_unsupported or bool(self.new and self.new.basis == "assumption")

    def __str__(self) -> str:
        old, new, assumed = self.old, self.new, " (assumed)" * self.is_unsupported
        if new is None:
            return f"drops {old}{assumed}"
        if old is None:
            return f"adds {new} ({new.origin})"
        if new.basis is None:
            return f"takes {old}, to {show_measure(new.quantity, one_line(new.unit, 20))}{assumed}"
        return f"swaps {old}, for {new} ({new.origin}{', assumed quantity' * self.is_unsupported})"


class ReworkedRate(Frozen):
    """The new rate is `line_rate` plus the changes' differences and `rounding`, rounded up."""

    line_rate: Figure
    changes: tuple[ChangedResource, ...]
    rounding: Figure | None = None
    """What the estimate's own way of rounding each row would add."""
    adds_up_to: Figure | None = None
    """What the build-up gave before, where that was not `line_rate`."""


class HistoryRate(Frozen):
    """The rate and its range are the history's, times `level`."""

    usual_rate: Figure
    level: Figure
    """The removed work's cost over the history's price for it, and at least 1."""
    is_level_of_the_bill: bool = False
    """The history has no rate for some of that work, so the whole bill's level stands in."""
    contracts: int
    file: str
    nearest: tuple[PastBid, ...] = ()

    def __str__(self) -> str:
        raised = f", × {show_number(self.level)} as the removed work is that much dearer than the history"
        bids = "; ".join(
            f"{show_number(bid.rate)} in {one_line(bid.contract, 40)} ({bid.date}, {one_line(bid.source, 60)})"
            for bid in self.nearest
        )
        return (
            f"Price history {self.file}: {show_number(self.usual_rate)} from {counted(self.contracts, 'contract')}"
            f"{raised if self.level != 1 else ''}. Nearest bids: {bids}"
        )


class RatedAddition(Addition):
    rate: Figure
    build_up: ReworkedRate | None = None
    history: HistoryRate | None = None
    is_stated: bool = False
    """A quotation that a person says they hold, and that is in no document."""


class RatedProposal(Proposal):
    add: tuple[RatedAddition, ...] = ()
