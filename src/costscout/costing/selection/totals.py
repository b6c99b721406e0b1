"""The headline for one bundle: what a set of compatible proposals saves, and how sure that is."""

from collections.abc import Iterable, Sequence
from decimal import Decimal

from costscout.base.frozen import Frozen
from costscout.costing.items import item_key
from costscout.costing.measures.money import Figure, round_money, show_money, show_number
from costscout.costing.measures.units import unit_key
from costscout.costing.percentages import with_percentages
from costscout.costing.pricing import apply_markups, markup_factor
from costscout.costing.selection.best_set import natural_order
from costscout.costing.selection.simulation import Exposure, saving_deviations
from costscout.costing.terms import Terms
from costscout.costing.validation.flags import IMPLAUSIBLE_SHARE
from costscout.costing.verdict import Appraisal, PricedItem, Pricing


class Totals(Frozen):
    """`saving` = `real_saving` + `estimate_corrections` + `scope_cuts`, at the likely rates."""

    bundle_id: str
    currency: str | None
    saving: Figure
    p10: Figure
    """The cautious figure: nine draws in ten saved at least this."""
    p50: Figure
    p90: Figure
    baseline_total: Figure
    baseline_with_markups: Figure | None = None
    """Where the terms have markups. Savings include them, so this is what a saving is a share of."""
    real_saving: Figure
    """The same function for less money."""
    estimate_corrections: Figure
    """These lower the budget, but save no cash on a remeasured contract."""
    scope_cuts: Figure
    owner_saving: Figure
    life_cycle_value: Figure | None
    """Never added to `saving`. None when no proposal has one."""
    unvalued_later_costs: Figure | None = None
    unvalued_yearly_costs: Figure | None = None
    """What the proposals add in later years and in every year, where the terms give no discount rate to value it."""
    assumed_share: Figure
    """From 0 to 1: the part of the savings that comes from proposals with an assumed rate."""
    correlation: Figure
    flags: tuple[str, ...] = ()

    @property
    def comparable_baseline(self) -> Decimal:
        return self.baseline_total if self.baseline_with_markups is None else self.baseline_with_markups

    def unvalued_in_words(self) -> str | None:
        once, yearly = self.unvalued_later_costs, self.unvalued_yearly_costs
        parts = [f"{show_money(once, self.currency)} in later years"] if once else []
        parts += [f"{show_money(yearly, self.currency)} every year"] if yearly else []
        if not parts:
            return None
        return (
            f"Not taken off this saving: costs rise by {' and '.join(parts)}, as no discount rate is set to value that."
        )

    def range_in_words(self) -> str:
        if self.p10 == self.p90:
            return "No rate was given a range, so none was simulated; that does not make the saving certain."
        p10, p50, p90 = (show_money(value, self.currency) for value in (self.p10, self.p50, self.p90))
        return (
            f"90% chance of saving at least {p10}, 50% of at least {p50} and 10% of more than {p90}, if every "
            f"proposal is adopted and its rates stay in their ranges (correlation {show_number(self.correlation)})."
        )


def total(
    bundle_id: str, currency: str | None, baseline_total: Decimal, chosen: Sequence[Appraisal], terms: Terms
) -> Totals:
    """Adds up proposals that `select` chose. They must come from one bundle, as only then is the currency one."""
    if strangers := [each.id for each in chosen if each.bundle_id != bundle_id]:
        raise ValueError(f"{', '.join(strangers)} cannot be added to the totals of {bundle_id}")

    def add_up(amounts: Iterable[Decimal]) -> Decimal:
        return round_money(sum(amounts, Decimal(0)), currency)

    in_order = sorted(chosen, key=lambda each: natural_order(each.id))
    priced = [(each.kind, each.pricing) for each in in_order if each.pricing]
    pricings = [pricing for _, pricing in priced]
    saving = add_up(pricing.saving for pricing in pricings)
    corrections = add_up(pricing.saving for kind, pricing in priced if kind == "estimate_correction")
    scope_cuts = add_up(pricing.saving for kind, pricing in priced if kind == "scope_cut")
    later = [pricing.life_cycle_value for pricing in pricings if pricing.life_cycle_value is not None]
    unvalued = [each.proposal for each in in_order if each.pricing and each.pricing.life_cycle_value is None]
    markups = [markup.amount for markup in apply_markups(baseline_total, terms, currency)]

    exposures = _exposures(pricings)
    deviations = saving_deviations(exposures, float(terms.correlation)) if exposures else (0, 0, 0)
    p10, p50, p90 = (add_up([saving, Decimal(deviation) * markup_factor(terms)]) for deviation in deviations)
    return Totals(
        bundle_id=bundle_id,
        currency=currency,
        saving=saving,
        p10=p10,
        p50=p50,
        p90=p90,
        baseline_total=baseline_total,
        baseline_with_markups=add_up([baseline_total, *markups]) if markups else None,
        real_saving=saving - corrections - scope_cuts,
        estimate_corrections=corrections,
        scope_cuts=scope_cuts,
        owner_saving=add_up(pricing.owner_saving for pricing in pricings),
        life_cycle_value=add_up(later) if later else None,
        # A hoped-for fall in one cost does not cancel a rise in another.
        unvalued_later_costs=add_up(c.amount for each in unvalued for c in each.later_costs if c.amount > 0) or None,
        unvalued_yearly_costs=add_up(max(each.yearly_cost_change or Decimal(0), Decimal(0)) for each in unvalued)
        or None,
        assumed_share=_assumed_share(pricings),
        correlation=terms.correlation,
        flags=_flags(add_up(pricing.direct_saving for pricing in pricings), baseline_total),
    )


def _exposures(pricings: Sequence[Pricing]) -> list[Exposure]:
    """A rate gets one draw, however many proposals use it, and also where it prices work that is removed."""
    removed = {item.line_id: item.quantity for pricing in pricings for item in pricing.removed}
    drivers: dict[object, int] = {}
    exposures = []
    added = ((each, n, item) for each in pricings for n, item in enumerate(each.added, len(each.removed)))
    for pricing, position, item in added:
        low = item.rate if item.rate_low is None else item.rate_low
        high = item.rate if item.rate_high is None else item.rate_high
        if low < high:
            driver = drivers.setdefault(_rate_identity(item), len(drivers))
            quantity = item.quantity - (removed.pop(item.source, 0) if item.basis == "line" else 0)
            quantity *= with_percentages(pricing, position)
            exposures.append(Exposure(driver, float(quantity), float(low), float(item.rate), float(high)))
    return exposures


def _rate_identity(item: PricedItem) -> object:
    origin = item_key(item) if item.basis == "assumption" else item.source
    return origin, unit_key(item.unit), item.rate


def _assumed_share(pricings: Sequence[Pricing]) -> Decimal:
    savers = [pricing for pricing in pricings if pricing.saving > 0]
    assumed = [pricing for pricing in savers if any(item.is_assumed for item in pricing.added)]
    if not assumed:
        return Decimal(0)
    return round(sum(each.saving for each in assumed) / sum((each.saving for each in savers), Decimal(0)), 4)


def _flags(direct_saving: Decimal, baseline_total: Decimal) -> tuple[str, ...]:
    if direct_saving > baseline_total * IMPLAUSIBLE_SHARE > 0:
        share = direct_saving / baseline_total
        return (f"Large total: {share:.0%} of the baseline, where a study typically saves about 5%.",)
    return ()
