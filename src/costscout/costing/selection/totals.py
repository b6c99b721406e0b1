"""The headline for one bundle: what a set of compatible proposals saves, and how sure that is."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any

from costscout.base.frozen import Frozen
from costscout.costing.appraisal import Appraisal
from costscout.costing.measures.money import Figure, rough, round_money, show_money
from costscout.costing.pricing import apply_markups
from costscout.costing.selection.budget import BudgetPosition
from costscout.costing.selection.compatibility import natural_order
from costscout.costing.selection.forecast import deviations, expected_of
from costscout.costing.terms import Terms
from costscout.costing.validation.flags import IMPLAUSIBLE_SHARE

_NO_CASH = ("estimate_correction", "scope_cut")


class Totals(Frozen):
    """`saving` = `real_saving` + `estimate_corrections` + `scope_cuts`, at the likely rates."""

    bundle_id: str
    currency: str | None
    saving: Figure
    p10: Figure
    """The cautious figure: nine draws in ten saved at least this. Without `expected_saving`, only the rates vary."""
    p50: Figure
    p90: Figure
    baseline_total: Figure
    baseline_with_markups: Figure | None = None
    """Set where the terms have markups. Savings include markups, so their share is taken of this amount."""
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
    evidenced_saving: Figure | None = None
    """The part of `saving` from proposals without an assumed rate. None in what earlier releases recorded."""
    expected_saving: Figure | None = None
    """Each saving times its likelihood, which is 1 once a person accepts it. None where no checker gave odds."""
    expected_real_saving: Figure | None = None
    expected_estimate_corrections: Figure | None = None
    expected_scope_cuts: Figure | None = None
    expected_owner_saving: Figure | None = None
    is_all_accepted: bool = False
    """Every counted proposal is accepted, so no model's odds have a part in `expected_saving`."""
    without_odds: Figure = Decimal(0)
    """The savings that `expected_saving` and its range leave out, as they have no likelihood."""
    budget: BudgetPosition | None = None
    could_save_more: Figure | None = None
    """The most that the search for the best set may have missed: 0 when the set is proved the best.

    None for the runs of earlier releases, whose set is always proved.
    """

    @property
    def comparable_baseline(self) -> Decimal:
        return self.baseline_total if self.baseline_with_markups is None else self.baseline_with_markups

    @property
    def has_odds(self) -> bool:
        return self.expected_saving is not None and not self.is_all_accepted

    @property
    def rough_range(self) -> tuple[Decimal, Decimal]:
        """Both ends rounded down, so that neither promises more than was drawn."""
        low, high = rough(self.p10, down=True), rough(self.p90, down=True)
        return low, high if self.expected_saving is None else max(high, rough(self.expected_saving))

    def unvalued_in_words(self) -> str | None:
        once, yearly = self.unvalued_later_costs, self.unvalued_yearly_costs
        parts = [f"{show_money(once, self.currency)} in later years"] if once else []
        parts += [f"{show_money(yearly, self.currency)} every year"] if yearly else []
        if not parts:
            return None
        return (
            f"Not taken off this saving: costs rise by {' and '.join(parts)}, as no discount rate is set to value that."
        )


def total(
    bundle_id: str,
    currency: str | None,
    baseline_total: Decimal,
    chosen: Sequence[Appraisal],
    terms: Terms,
    likelihoods: Mapping[str, float] | None = None,
) -> Totals:
    """Adds up proposals that `select` chose. They must come from one bundle, as only then is the currency one."""
    if strangers := [each.id for each in chosen if each.bundle_id != bundle_id]:
        raise ValueError(f"{', '.join(strangers)} cannot be added to the totals of {bundle_id}")

    def add_up(amounts: Iterable[Decimal]) -> Decimal:
        return round_money(sum(amounts, Decimal(0)), currency)

    def by_kind(amounts: Mapping[str, Decimal], prefix: str = "") -> dict[str, Any]:
        whole = add_up(amounts.values())
        corrections, cuts = (add_up(amounts[n] for n in amounts if kinds[n] == kind) for kind in _NO_CASH)
        figures = {"real_saving": whole - corrections - cuts, "estimate_corrections": corrections, "scope_cuts": cuts}
        return {prefix + name: figure for name, figure in (figures | {"saving": whole}).items()}

    in_order = sorted(chosen, key=lambda each: natural_order(each.id))
    kinds, pricings = {each.id: each.kind for each in in_order}, {e.id: e.pricing for e in in_order if e.pricing}
    savings = {name: pricing.saving for name, pricing in pricings.items()}
    later = [each.life_cycle_value for each in pricings.values() if each.life_cycle_value is not None]
    unvalued = [each.proposal for each in in_order if each.pricing and each.pricing.life_cycle_value is None]
    markups = [markup.amount for markup in apply_markups(baseline_total, terms, currency)]
    assumed = [each for each in pricings.values() if each.saving > 0 and any(i.is_assumed for i in each.added)]
    assumed_saving, gains = (
        add_up(each.saving for each in assumed),
        add_up(max(s, Decimal(0)) for s in savings.values()),
    )

    figures, odds = by_kind(savings), {} if likelihoods is None else dict.fromkeys(savings, 0.0) | dict(likelihoods)
    p10, p50, p90 = (add_up([figures["saving"], each]) for each in deviations(in_order, odds, terms))
    if likelihoods is not None:
        figures |= by_kind({name: expected_of(savings[name], odds[name], currency) for name in savings}, "expected_")
        owners = (expected_of(each.owner_saving, odds[name], currency) for name, each in pricings.items())
        figures["expected_owner_saving"] = add_up(owners)
        figures["without_odds"] = add_up(savings[name] for name in savings if name not in likelihoods)
        # With odds above nine in ten or below one, the expected saving can lie outside the percentiles.
        p10, p90 = min(p10, figures["expected_saving"]), max(p90, figures["expected_saving"])
    return Totals(
        bundle_id=bundle_id,
        currency=currency,
        **figures,
        p10=p10,
        p50=p50,
        p90=p90,
        evidenced_saving=figures["saving"] - assumed_saving,
        baseline_total=baseline_total,
        baseline_with_markups=add_up([baseline_total, *markups]) if markups else None,
        owner_saving=add_up(each.owner_saving for each in pricings.values()),
        life_cycle_value=add_up(later) if later else None,
        # A hoped-for fall in one cost does not cancel a rise in another.
        unvalued_later_costs=add_up(c.amount for each in unvalued for c in each.later_costs if c.amount > 0) or None,
        unvalued_yearly_costs=add_up(max(each.yearly_cost_change or Decimal(0), Decimal(0)) for each in unvalued)
        or None,
        assumed_share=round(assumed_saving / gains, 4) if assumed else Decimal(0),
        correlation=terms.correlation,
        flags=_flags(add_up(each.direct_saving for each in pricings.values()), baseline_total),
    )


def _flags(direct_saving: Decimal, baseline_total: Decimal) -> tuple[str, ...]:
    if direct_saving > baseline_total * IMPLAUSIBLE_SHARE > 0:
        share = direct_saving / baseline_total
        return (f"Large total: {share:.0%} of the baseline before redesign, where about 5% is usual.",)
    return ()
