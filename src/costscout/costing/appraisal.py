"""The priced form of a proposal that the validator passed."""

from typing import Self

from pydantic import Field, model_validator

from costscout.base.frozen import Frozen
from costscout.costing.citation import Citation
from costscout.costing.measures.money import Figure, show_number
from costscout.costing.proposal import Basis, Kind, Proposal
from costscout.costing.rated import ChangedResource, HistoryRate, ReworkedRate


class PricedItem(Frozen):
    """Work that a proposal removes (with `line_id`) or adds (with `basis`)."""

    description: str
    unit: str
    quantity: Figure
    rate: Figure
    amount: Figure
    line_id: str | None = None
    code: str | None = None
    line_quantity: Figure | None = None
    """The whole quantity of the baseline line."""
    net_quantity: Figure | None = None
    """What the schedule's deductions leave of that, where it has any."""
    basis: Basis | None = None
    source: str | None = None
    rate_low: Figure | None = None
    rate_high: Figure | None = None
    build_up: ReworkedRate | None = None
    history: HistoryRate | None = None
    is_stated: bool = False
    """The rate is from a quotation that a person says they hold, and that is in no document."""

    @property
    def is_assumed(self) -> bool:
        """Its rate rests on an assumption, wholly or in one resource, or on a person's word."""
        return self.basis == "assumption" or self.is_stated or any(each.is_assumed for each in self.changed_resources)

    @property
    def derivation(self) -> str | None:
        """How code arrived at the rate, for one that the proposal does not state."""
        if self.build_up is None:
            return str(self.history) if self.history else None
        changes = "; ".join(map(str, self.build_up.changes))
        return f"Build-up of line {self.source}, from {show_number(self.build_up.line_rate)}: {changes}"

    @property
    def changed_resources(self) -> tuple[ChangedResource, ...]:
        return self.build_up.changes if self.build_up else ()


class AppliedMarkup(Frozen):
    name: str
    percent: Figure
    amount: Figure


class AppliedPercentage(Frozen):
    """What a percentage line of the schedule, such as a discount, adds to a saving or takes from it."""

    line_id: str
    description: str
    percent: Figure
    on: tuple[int, ...]
    """What it is taken of, as positions among the removed items, the added items and the percentages, in that order."""
    base: Figure
    amount: Figure


class Pricing(Frozen):
    """`direct_saving` = removed − added + percentages. `saving` = `direct_saving` + markups − `implementation_cost`."""

    removed: tuple[PricedItem, ...]
    added: tuple[PricedItem, ...]
    percentages: tuple[AppliedPercentage, ...] = ()
    direct_saving: Figure
    markups: tuple[AppliedMarkup, ...] = ()
    implementation_cost: Figure
    saving: Figure
    owner_saving: Figure
    """The part of `saving` that the owner keeps: all of it before award."""
    life_cycle_value: Figure | None = None
    """Present value of the change in running costs, positive when they fall. Never added to `saving`."""


class AsWritten(Frozen):
    """A proposal as its author left it, before its project changed."""

    proposal: Proposal
    pricing: Pricing | None = None
    baseline: str | None = None
    """The hash of the baseline that it was priced on."""
    quantities: dict[str, tuple[Figure, ...]] = {}
    """The quantities that each of its lines has had since, from the first to the latest."""


class Appraisal(Frozen):
    """A validated proposal with all that a report needs, so that reports never open the bundle."""

    id: str
    bundle_id: str
    proposal: Proposal
    fingerprint: str
    """Equal for proposals that make the same change, however they are worded."""
    citations: tuple[Citation, ...]
    pricing: Pricing | None = None
    """None for an idea that cannot be priced: listed, never totalled."""
    delivers_less: bool = False
    """Code found it to be a scope cut, whatever its author calls it."""
    flags: tuple[str, ...] = ()
    scope_advice: str = ""
    """For a model, after the flag of a scope cut: what would have counted as a replacement."""
    earlier_ids: tuple[str, ...] = ()
    """Every version that this one replaces, directly or not, so that `excludes` and `requires` outlive a revision."""
    author: str | None = None
    """The person who added it in review."""
    written: AsWritten | None = Field(None, exclude_if=lambda written: written is None)
    """The original proposal, once the project has changed. `proposal` then fits today's bill."""

    @model_validator(mode="after")
    def _with_advice_apart(self) -> Self:
        """Release 0.4.0 stored the advice as a part of the flag."""
        if self.delivers_less and self.flags and (at := self.flags[0].find(" Code looked for ")) > 0:
            vars(self).update(flags=(self.flags[0][:at], *self.flags[1:]), scope_advice=self.flags[0][at + 1 :])
        return self

    @property
    def flags_with_advice(self) -> tuple[str, ...]:
        """The flags as a model is told them."""
        if not (self.flags and self.scope_advice):
            return self.flags
        return f"{self.flags[0]} {self.scope_advice}", *self.flags[1:]

    @property
    def authored(self) -> Proposal:
        return self.written.proposal if self.written else self.proposal

    @property
    def kind(self) -> Kind:
        """The kind that it counts as, which may differ from the kind that its author gave."""
        return "scope_cut" if self.delivers_less else self.proposal.kind

    @property
    def read_by_model(self) -> bool:
        """Whether some of its evidence is the model's reading of a picture."""
        return any(citation.by_model for citation in self.citations)
