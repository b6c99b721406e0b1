"""Changing how much of a line a proposal removes, and its replacement in proportion."""

from collections.abc import Collection, Mapping
from decimal import ROUND_CEILING, Decimal

from costscout.costing.appraisal import PricedItem
from costscout.costing.measures.money import round_money, show_number
from costscout.costing.measures.units import dimension, unit_key, unit_kind
from costscout.costing.proposal import Addition, Proposal


def with_removed(proposal: Proposal, quantities: Mapping[str, Decimal], units: Mapping[str, str]) -> Proposal:
    """`quantities` and `units` are by line id. A line at zero is dropped.

    An added item follows the lines in its unit. One in another unit follows only if all lines change alike, and never
    if it is bought once, as a lump sum is. Things that are counted are rounded up.
    """
    old = {item.line_id: item.quantity for item in proposal.remove}
    ratios = {
        line_id: quantities.get(line_id, quantity) / quantity for line_id, quantity in old.items() if quantity > 0
    }

    def rescaled(item: Addition) -> Addition:
        alike = [name for name in ratios if unit_key(units.get(name, "")) == unit_key(item.unit)]
        same = [name for name in alike if old[name] == item.quantity]
        if matching := same or alike:
            before = sum((old[name] for name in matching), Decimal(0))
            ratio = sum(old[name] * ratios[name] for name in matching) / before
        elif len(set(ratios.values())) == 1 and (item.quantity != 1 or dimension(item.unit)):
            ratio = next(iter(ratios.values()))
        else:
            return item
        quantity = Decimal(show_number(round(item.quantity * ratio, 6)))
        if item.quantity % 1 == 0 and not dimension(item.unit) and (not same or unit_kind(item.unit) == "counted"):
            quantity = quantity.to_integral(ROUND_CEILING)
        return item if quantity == item.quantity else item.model_copy(update={"quantity": quantity})

    remove = (
        each.model_copy(update={"quantity": quantities.get(each.line_id, each.quantity)}) for each in proposal.remove
    )
    add = tuple(each for each in map(rescaled, proposal.add) if each.quantity)
    return proposal.model_copy(update={"remove": tuple(each for each in remove if each.quantity), "add": add})


def share_removed(removed: Collection[PricedItem], quantities: Mapping[str, Decimal]) -> Decimal:
    """What the new quantities remove, as a share of the cost that was removed before."""
    before = sum(item.amount for item in removed)
    after = sum(e.amount * quantities.get(e.line_id or "", e.quantity) / e.quantity for e in removed if e.quantity)
    return Decimal(after) / before if before else Decimal(1)


def with_running_costs(proposal: Proposal, ratio: Decimal, currency: str | None) -> Proposal:
    yearly = proposal.yearly_cost_change and round_money(proposal.yearly_cost_change * ratio, currency)
    later = tuple(
        e.model_copy(update={"amount": round_money(e.amount * ratio, currency)}) for e in proposal.later_costs
    )
    return proposal if ratio == 1 else proposal.model_copy(update={"yearly_cost_change": yearly, "later_costs": later})
