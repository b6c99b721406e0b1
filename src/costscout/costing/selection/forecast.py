"""The uncertainty of savings: the range of each, and the percentiles of their sum."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from costscout.costing.appraisal import Appraisal, PricedItem, Pricing
from costscout.costing.items import item_key
from costscout.costing.measures.money import round_money
from costscout.costing.measures.units import unit_key
from costscout.costing.percentages import with_percentages
from costscout.costing.pricing import markup_factor
from costscout.costing.selection.simulation import Exposure, Prospect, percentiles
from costscout.costing.terms import Terms


def expected_of(saving: Decimal, likelihood: float, currency: str | None) -> Decimal:
    return round_money(saving * Decimal(str(likelihood)), currency)


def saving_range(pricing: Pricing, terms: Terms, currency: str | None) -> tuple[Decimal, Decimal]:
    """The saving with every new rate at its high end, and at its low end."""
    low = high = pricing.saving
    for item, quantity, least, most in _ranged_items(pricing, terms):
        low, high = low - quantity * (most - item.rate), high + quantity * (item.rate - least)
    return round_money(low, currency), round_money(high, currency)


def deviations(chosen: Sequence[Appraisal], likelihoods: Mapping[str, float], terms: Terms) -> list[Decimal]:
    """P10, P50 and P90, each less the sum of the savings. A proposal without a likelihood is always adopted."""
    pricings = {each.id: each.pricing for each in chosen if each.pricing}
    drivers: dict[object, int] = {}
    exposures = _exposures(pricings, terms, drivers)
    families = _families(chosen)
    prospects = [
        Prospect(float(pricing.saving), exposures[name], odds, drivers.setdefault(families[name], len(drivers)))
        for name, pricing in pricings.items()
        if (odds := likelihoods.get(name, 1)) < 1 or exposures[name]
    ]
    return [*map(Decimal, percentiles(prospects, float(terms.correlation)) if prospects else (0, 0, 0))]


def _ranged_items(pricing: Pricing, terms: Terms) -> Iterator[tuple[PricedItem, Decimal, Decimal, Decimal]]:
    """Each added item that has a range, with what one unit of its rate takes off the saving, and the range's ends."""
    for position, item in enumerate(pricing.added, len(pricing.removed)):
        low = item.rate if item.rate_low is None else item.rate_low
        high = item.rate if item.rate_high is None else item.rate_high
        if low < high:
            yield item, item.quantity * with_percentages(pricing, position) * markup_factor(terms), low, high


def _exposures(pricings: Mapping[str, Pricing], terms: Terms, drivers: dict[object, int]) -> dict[str, list[Exposure]]:
    """A rate gets one draw, however many proposals use it, and also where it prices work that is removed."""
    exposures: dict[str, list[Exposure]] = {name: [] for name in pricings}
    borrowed: dict[str | None, tuple[Exposure, Decimal]] = {}
    for name, pricing in pricings.items():
        for item, quantity, low, high in _ranged_items(pricing, terms):
            driver = drivers.setdefault(_rate_identity(item), len(drivers))
            exposures[name].append(Exposure(driver, float(quantity), float(low), float(item.rate), float(high)))
            if item.basis == "line":
                borrowed.setdefault(item.source, (exposures[name][-1], quantity / item.quantity))
    for name, pricing in pricings.items():
        for item in (each for each in pricing.removed if each.line_id in borrowed):
            exposure, factor = borrowed[item.line_id]
            exposures[name].append(replace(exposure, quantity=-float(item.quantity * factor)))
    return exposures


def _rate_identity(item: PricedItem) -> object:
    origin = item.source if item.basis in ("line", "quote") else (item.source, item_key(item))
    return origin, unit_key(item.unit), item.rate


def _families(chosen: Sequence[Appraisal]) -> dict[str, str]:
    """For each proposal, a key that it shares with every proposal that it is linked to by `requires`."""
    families = {each.id: {each.id} for each in chosen}
    for each in chosen:
        for other in each.proposal.requires:
            if other in families and families[other] is not families[each.id]:
                families[each.id] |= families[other]
                families.update(dict.fromkeys(families[other], families[each.id]))
    return {name: min(family) for name, family in families.items()}
