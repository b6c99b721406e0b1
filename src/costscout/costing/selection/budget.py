"""Where the estimate stands against the owner's budget, and which proposals would close the gap."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal

from costscout.base.frozen import Frozen
from costscout.costing.appraisal import Appraisal
from costscout.costing.measures.money import Figure
from costscout.costing.selection.best_set import SearchPlan, thousandths
from costscout.costing.selection.compatibility import Compatibility, Relation
from costscout.costing.selection.solver import Solution

_WITHOUT_ODDS = 0.5
_LEAST_ODDS = 0.001


class BudgetPosition(Frozen):
    """Savings are the owner's part, with markups."""

    budget: Figure
    estimate: Figure
    accepted: Figure
    is_shared: bool = False
    """A contractor keeps a part of each saving, so `accepted` is less than the accepted saving."""
    revised_estimate: Figure
    gap: Figure
    """How far the revised estimate is still over the budget. Negative when it is under."""
    closing_set: tuple[str, ...] = ()
    """The further proposals to accept. If no set closes the gap, this is the one that comes nearest."""
    closing_saving: Figure = Decimal(0)
    closing_scope_cuts: Figure = Decimal(0)
    closing_expected: Figure | None = None
    """The sum of each saving in the set times its likelihood. None unless all have one."""
    is_closing_set_unproved: bool = False
    """The search was bounded, and a better set may exist."""

    @property
    def shortfall(self) -> Decimal:
        return max(self.gap - self.closing_saving, Decimal(0))


def budget_position(
    budget: Decimal,
    estimate: Decimal,
    candidates: Sequence[Appraisal],
    accepted: Collection[str],
    likelihoods: Mapping[str, float],
    relations: Iterable[Relation] = (),
    search: SearchPlan | None = None,
) -> BudgetPosition:
    """The closing set cuts the least scope. Among those, it has the best chance that all of it holds."""
    saved = sum((_owner_saving(each) for each in candidates if each.id in accepted), Decimal(0))
    gap = estimate - saved - budget
    is_shared = any(each.pricing and each.pricing.owner_saving != each.pricing.saving for each in candidates)
    closing, is_proved, search = list[Appraisal](), True, search or SearchPlan()
    if gap > 0:
        compatibility = Compatibility(candidates, relations, likelihoods, is_bounded=search.is_bounded)
        # The earlier set was chosen for the whole saving, and another may be better for the owner's part.
        earlier = None if is_shared else search.earlier_among(compatibility)
        closing, is_proved = _closing_set(gap, compatibility, accepted, likelihoods, earlier)
    has_odds = bool(closing) and all(each.id in likelihoods for each in closing)
    expected = (_owner_saving(each) * Decimal(str(likelihoods[each.id])) for each in closing)
    return BudgetPosition(
        budget=budget,
        estimate=estimate,
        accepted=saved,
        is_shared=is_shared,
        revised_estimate=estimate - saved,
        gap=gap,
        closing_set=tuple(each.id for each in closing),
        closing_saving=sum(map(_owner_saving, closing), Decimal(0)),
        closing_scope_cuts=sum(map(_scope_cut, closing), Decimal(0)),
        closing_expected=sum(expected, Decimal(0)).quantize(estimate) if has_odds else None,
        is_closing_set_unproved=not is_proved,
    )


def _closing_set(
    gap: Decimal,
    compatibility: Compatibility,
    accepted: Collection[str],
    likelihoods: Mapping[str, float],
    earlier: Solution | None,
) -> tuple[list[Appraisal], bool]:
    """The set, largest saving first, and whether it is proved the best."""
    possible = compatibility.possible
    taken = {number for number, each in possible.items() if each.id in accepted}
    savings = {number: thousandths(_owner_saving(each)) for number, each in possible.items()}
    cuts = {number: thousandths(_scope_cut(each)) for number, each in possible.items()}
    odds = {number: max(likelihoods.get(each.id, _WITHOUT_ODDS), _LEAST_ODDS) for number, each in possible.items()}
    # Chances multiply, so their logarithms add. The 1 keeps a sure proposal out when it is not needed.
    doubts = {number: 1 + round(-math.log(chance) * 10_000) for number, chance in odds.items()}
    chosen, is_proved = compatibility.packing.reach(taken, savings, math.ceil(gap * 1000), [cuts, doubts], earlier)
    return [possible[n] for n in sorted(chosen, key=lambda number: (-savings[number], number))], is_proved


def _owner_saving(candidate: Appraisal) -> Decimal:
    return candidate.pricing.owner_saving if candidate.pricing else Decimal(0)


def _scope_cut(candidate: Appraisal) -> Decimal:
    return _owner_saving(candidate) if candidate.kind == "scope_cut" else Decimal(0)
