"""How a schedule's percentage lines follow the work that a proposal removes and adds."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal

from costscout.costing.appraisal import AppliedPercentage, PricedItem, Pricing
from costscout.costing.baseline import Baseline
from costscout.costing.measures.money import round_money
from costscout.costing.percentage_lines import PercentageLine
from costscout.costing.proposal import FROM_A_LINE
from costscout.costing.terms import Terms


def with_percentages(pricing: Pricing, position: int) -> Decimal:
    """The factor that the schedule's percentage lines put on one item. `position` is as in `AppliedPercentage.on`."""
    shares = {position: Decimal(1)}
    for own, each in enumerate(pricing.percentages, len(pricing.removed) + len(pricing.added)):
        shares[own] = sum((shares.get(earlier, 0) for earlier in each.on), Decimal(0)) * each.percent / 100
    return sum(shares.values(), Decimal(0))


def after_discounts(line_id: str, baseline: Baseline) -> Decimal:
    """The share of a line's amount that the schedule's discounts leave to pay."""
    lines = baseline.percentage_lines
    discounts = (each.percent for each in lines.found if each.percent < 0 and lines.positions[line_id] in each.base)
    return math.prod((1 + percent / 100 for percent in discounts), start=Decimal(1))


def apply_percentages(
    removed: tuple[PricedItem, ...], added: tuple[PricedItem, ...], baseline: Baseline, terms: Terms
) -> tuple[AppliedPercentage, ...]:
    positions, lines = baseline.percentage_lines.positions, baseline.percentage_lines.found
    own, old = {each.position for each in lines}, [positions[item.line_id or ""] for item in removed]
    old_work = [position for position in old if position not in own]
    in_terms = _repeated_in(terms, list(dict.fromkeys(each.percent for each in lines)))
    applied: list[AppliedPercentage] = []
    for each in lines:
        if each.percent in in_terms:
            continue
        on = [n for n, position in enumerate(old) if position in each.base and position not in own]
        on += [n for n, item in enumerate(added, len(removed)) if _covers(each, item, old_work, positions)]
        if each.compounds:
            on += [
                n for n, position in enumerate(old) if position in own and each.base.start <= position < each.position
            ]
            on += [
                n
                for n, earlier in enumerate(applied, len(removed) + len(added))
                if positions[earlier.line_id] in each.base
            ]
        # What the proposal removes from the percentage line itself is counted already.
        left = 1 - sum((item.amount / each.line.amount for item in removed if item.line_id == each.line.id), Decimal(0))
        if on and left:
            amounts = [
                *(item.amount for item in removed),
                *(-item.amount for item in added),
                *(p.amount for p in applied),
            ]
            base, percent = sum((amounts[n] for n in on), Decimal(0)), round(each.percent * left, 6).normalize()
            applied.append(
                AppliedPercentage(
                    line_id=each.line.id,
                    description=each.line.description,
                    percent=percent,
                    on=tuple(on),
                    base=base,
                    amount=round_money(base * percent / 100, baseline.currency),
                )
            )
    return tuple(applied)


def _covers(percentage: PercentageLine, item: PricedItem, old_work: list[int], positions: Mapping[str, int]) -> bool:
    """Whether a percentage applies to added work. That stands with its rate's line, or else with the removed work."""
    if item.basis in FROM_A_LINE:
        return positions[item.source or ""] in percentage.base
    if percentage.percent > 0:
        return any(position in percentage.base for position in old_work)
    # A bidder's discount is not on somebody else's price, and covers new work only if it covered all the old.
    return item.basis == "assumption" and bool(old_work) and all(position in percentage.base for position in old_work)


def _repeated_in(terms: Terms, percents: list[Decimal]) -> set[Decimal]:
    """The bill's percentages that the owner's terms have too, which must not be applied twice.

    Owners copy them under other names, and may write 13% and 6% as 19%, or the reverse.
    """

    def runs(values: list[Decimal]) -> Iterator[list[Decimal]]:
        return (values[start : start + length] for length in (1, 2, 3) for start in range(len(values) - length + 1))

    markups = {sum(run) for run in runs([markup.percent for markup in terms.markups])}
    return {percent for run in runs(percents) if sum(run) in markups for percent in run}
