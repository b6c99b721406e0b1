"""Whether a proposal delivers less than the schedule does. If so it is a scope cut, whatever it is called.

Code cannot see function, only quantities, rates and some words. Where they leave a doubt, it is a scope cut.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from costscout.base.text import one_line
from costscout.costing.appraisal import PricedItem, Pricing
from costscout.costing.build_ups import MOST_WASTE
from costscout.costing.citation import Citation
from costscout.costing.items import are_alike, item_key
from costscout.costing.measures.money import show_number
from costscout.costing.measures.price_units import units_of
from costscout.costing.measures.prices import figures_in
from costscout.costing.measures.units import LUMP_SUM, dimension, in_metric, leading_unit, unit_key
from costscout.costing.pricing import cost_of
from costscout.costing.proposal import Proposal
from costscout.costing.rated import ResourceUse
from costscout.costing.validation.faults import SUBSTITUTION

_NEGLIGIBLE = Decimal("0.05")
"""Unreplaced work may cost this share of the saving. New work below this share of the old rate replaces nothing."""
_LEAST_UNCHECKED = Decimal("0.2")
"""A replacement whose quantity cannot be compared must cost at least this share of the removed work."""
_SAME_SIZE = Decimal("1.15")
_MOST_COMPARED = 200
_LAYER = re.compile(
    r"\b(sub-?base|base|binder|bed(ding)?|blinding|course|layer|membrane|underlay|screed|primer|coat|supply|lay(ing)?"
    r"|install|fix|excavat|pits?\b|foundation|\w*schicht|unterbau|verlegen|\w*lag\b|capa|zahorra|couche)",
    re.IGNORECASE,
)
_ANCILLARY = re.compile(
    r"^\W*(\w+\W+){0,2}(formwork|shuttering|falsework|reinforcement|rebar|mortar|grout|joints?|fittings?|bends?|tees?|cart"
    r"|haul|dispos|schalung|bewehrung|formstück|forskaling|armering|encofrado|armadura|mortero|coffrage)",
    re.IGNORECASE,
)
_NO_WORK = re.compile(r"\b(fees?|re-?design|mak(e|ing) good|approvals?)\b", re.IGNORECASE)


@dataclass
class _Work:
    """One surface, run or set of things, with the cost of all its layers."""

    item: PricedItem
    measure: str
    size: Decimal
    cost: Decimal
    unmatched: Decimal
    """The part of `size` for which the other side has nothing yet."""
    least_rate: Decimal = Decimal(0)
    """The lowest rate at which other work can replace it."""

    @staticmethod
    def of(item: PricedItem) -> "_Work":
        *count, unit = units_of(item.unit)[0].split() or [""]
        is_lump = unit in (LUMP_SUM, "") and abs(item.quantity) <= 1
        size = in_metric(abs(item.quantity), unit) * (int(count[0]) if count else 1) or Decimal(1)
        return _Work(item, dimension(unit) or ("lump" if is_lump else "count"), size, item.amount, size)

    @property
    def rate(self) -> Decimal:
        return self.cost / self.size

    @property
    def unmatched_cost(self) -> Decimal:
        return self.rate * self.unmatched

    def match(self, other: "_Work") -> None:
        shared = min(self.unmatched, other.unmatched)
        self.unmatched, other.unmatched = self.unmatched - shared, other.unmatched - shared


@dataclass(frozen=True)
class LessDelivered:
    reason: str
    advice: str = ""
    """For a model: what would have counted as a replacement."""


def why_it_delivers_less(proposal: Proposal, pricing: Pricing, citations: Sequence[Citation]) -> LessDelivered | None:
    if proposal.kind == "scope_cut" or cost_of(pricing.removed) <= 0:
        return None
    saved = max(cost_of(pricing.removed) - cost_of(pricing.added), Decimal(0))
    for item in pricing.added:
        if why := _what_is_missing(*_materials(item, proposal, citations), saved):
            return why
    if proposal.kind == "estimate_correction" and _corrects_a_quantity(proposal, pricing, citations):
        return None
    if not pricing.added:
        return LessDelivered("nothing takes the place of what is removed")
    return _what_is_missing(pricing.removed, pricing.added, saved)


def _materials(
    item: PricedItem, proposal: Proposal, citations: Sequence[Citation]
) -> tuple[list[PricedItem], list[PricedItem]]:
    """The materials that a changed build-up removes from the work and adds, as if they were lines of their own."""

    def as_item(use: ResourceUse, **origin: str) -> PricedItem:
        quantity = use.quantity * item.quantity
        figures = {"quantity": quantity, "rate": use.rate, "amount": quantity * use.rate}
        return PricedItem.model_validate({"description": use.description, "unit": use.unit} | figures | origin)

    removed, added = [], []
    for change in item.changed_resources:
        old, new = change.old, change.new
        if old and new and unit_key(old.unit) == unit_key(new.unit) == unit_key(item.unit) and new.quantity >= 1:
            # Waste is not delivered.
            old = old.model_copy(update={"quantity": new.quantity}) if old.quantity <= MOST_WASTE else old
        if old and change.is_the_work:
            if proposal.kind == "estimate_correction" and _corrects_a_resource(old, new, citations):
                continue
            removed.append(as_item(old, line_id=f'"{one_line(old.description, 40)}" in {item.source}'))
        elif old and not (new and new.basis):
            continue
        if new and dimension(new.unit) != "time":
            added.append(as_item(new))
    return removed, added


def _corrects_a_resource(old: ResourceUse, new: ResourceUse | None, citations: Sequence[Citation]) -> bool:
    """The resource is dropped, or set to a figure in the evidence, which for m3 may be a thickness in cm or mm."""
    if new is None or new.basis:
        return new is None
    given = {figure.value for each in citations for figure in figures_in(each.quote, None) if not figure.sign}
    return any(new.quantity * scale in given for scale in ((1, 100, 1000) if unit_key(old.unit) == "m3" else (1,)))


def _what_is_missing(
    removed: Sequence[PricedItem], added: Sequence[PricedItem], saved: Decimal
) -> LessDelivered | None:
    old, new = _removed_work(removed), _merged(added, are_new=True)
    _match(old, new)
    missing = _not_replaced(old, new)
    if sum(each.unmatched_cost for each in missing) <= saved * _NEGLIGIBLE:
        return None
    most = max(missing, key=lambda each: each.unmatched_cost)
    left = round(most.item.quantity * most.unmatched / most.size, 3)
    quantity = f"{show_number(left)} {one_line(most.item.unit, 20)}"
    part = "" if most.unmatched == most.size else f"{quantity} of "
    sought = _what_would_replace(most, quantity, new)
    return LessDelivered(
        f"nothing comparable takes the place of {part}{most.item.line_id}", f"Code looked for {sought}."
    )


def _what_would_replace(missing: _Work, quantity: str, new: list[_Work]) -> str:
    other = f"added work in another kind of unit, at {_LEAST_UNCHECKED:.0%} or more of the removed cost"
    if missing.measure == "lump":
        return other
    alike = f"{quantity} of added work in such a unit, at {missing.least_rate / missing.rate:.0%} or more of its rate"
    is_compared = missing.unmatched < missing.size or any(each.measure == missing.measure for each in new)
    return alike if is_compared else f"{alike}, or {other}"


def _corrects_a_quantity(proposal: Proposal, pricing: Pricing, citations: Sequence[Citation]) -> bool:
    """The proposal removes work that was measured in error, or measures it again to a figure in its evidence."""
    if not pricing.added:
        return not SUBSTITUTION.search(proposal.title)

    def given(unit: str) -> Iterator[Decimal]:
        for quote in (citation.quote for citation in citations):
            for figure in figures_in(quote, None):
                own = leading_unit(quote[figure.end :]) or ""
                if not figure.sign and (not dimension(own) or own == unit_key(unit)):
                    yield figure.value

    return all(
        any(
            are_alike(old, new) and {new.quantity, old.quantity - new.quantity} & set(given(new.unit))
            for old in pricing.removed
        )
        for new in pricing.added
    )


def _removed_work(items: Sequence[PricedItem]) -> list[_Work]:
    """Formwork and fittings go with the work that they were for, and a deduction leaves less to replace."""
    priced = [item for item in items if item.amount > 0]
    work = _merged([item for item in priced if not _ANCILLARY.search(item.description)] or priced, are_new=False)
    for deduction in (_Work.of(item) for item in items if item.amount < 0):
        for each in (each for each in work if each.measure == deduction.measure != "lump"):
            each.match(deduction)
    return work


def _merged(items: Iterable[PricedItem], *, are_new: bool) -> list[_Work]:
    """Joins the layers of one thing, dearest first. They are items of about one size whose words or rates say so."""
    merged: list[_Work] = []
    for work in sorted(map(_Work.of, items), key=lambda each: -each.rate):
        main = next((each for each in merged[:_MOST_COMPARED] if _is_part_of(work, each, are_new)), None)
        if main is None:
            merged.append(work)
        else:
            main.cost += work.cost
            main.size = main.unmatched = min(main.size, work.size)
    return merged


def _is_part_of(work: _Work, main: _Work, are_new: bool) -> bool:
    low, high = sorted((work.size, main.size))
    if work.measure != main.measure or work.measure == "lump" or high > low * _SAME_SIZE:
        return False
    if item_key(work.item) == item_key(main.item):
        return False
    is_layer = _LAYER.search(work.item.description) or _LAYER.search(main.item.description)
    # Doubt counts against the proposal: added items are merged more readily than removed ones.
    return (
        bool(is_layer)
        or (are_new and (work.measure == "count" or work.rate * 2 < main.rate))
        or work.rate * 3 < main.rate
    )


def _match(old: list[_Work], new: list[_Work]) -> None:
    """Sets added work against removed work: first what is put back, then the rest, the dearest removed work first."""
    for ours in old:
        for theirs in new[:_MOST_COMPARED]:
            if theirs.item.source == ours.item.line_id or item_key(theirs.item).wording == item_key(ours.item).wording:
                if ours.measure == theirs.measure:
                    ours.match(theirs)
                elif theirs.item.rate == ours.item.rate:  # One of the units is a spelling that we do not know.
                    ours.unmatched = ours.size * max(1 - theirs.cost / ours.cost, Decimal(0))
                    theirs.unmatched = Decimal(0)
    for ours in (each for each in old if each.measure != "lump"):
        rivals = [each for each in new[:_MOST_COMPARED] if each.measure == ours.measure]
        # Cheap extras, such as a sealer or stakes, do not make up the quantity.
        share = _LEAST_UNCHECKED if ours.item.quantity == 1 else _NEGLIGIBLE
        ours.least_rate = max([ours.rate * share, *(min(each.rate, ours.rate) / 4 for each in rivals)])
        for theirs in (each for each in rivals if each.rate >= ours.least_rate):
            ours.match(theirs)


def _not_replaced(old: list[_Work], new: list[_Work]) -> list[_Work]:
    """The removed work that is left. A lump sum, or work in another kind of unit, replaces it if it costs enough."""
    missing = [each for each in old if each.unmatched]
    compared = {each.measure for each in old} - {"lump"}
    works = [each for each in new if not _NO_WORK.search(each.item.description)]
    spare = sum(each.unmatched_cost for each in works if each.measure not in compared)
    offered = {each.measure for each in new} - {"lump"}
    unchecked = [each for each in missing if each.measure not in offered and each.unmatched == each.size]
    if unchecked and spare >= sum(each.cost for each in unchecked) * _LEAST_UNCHECKED:
        return [each for each in missing if each not in unchecked]
    return missing
