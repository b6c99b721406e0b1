"""Lines that are dearer than both the price history and the rival bids. Each is a question, and never a saving."""

import heapq
from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import median

from costscout.base.text import counted, one_line
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.estimates.results import HistoryUsed, RateEstimate
from costscout.costing.lines import is_lump_sum, paid_rate
from costscout.costing.measures.money import round_money, show_number
from costscout.costing.past_prices import Asked, HistoryAnswer, HistoryFacts
from costscout.costing.percentages import after_discounts
from costscout.costing.screening.common import lead, priced_lines
from costscout.costing.screening.survey import ScreeningLead

_ABOVE_RIVALS = Decimal("1.25")
_MOST_LEADS = 10
"""A tenth of any bill's lines lie above a P90, so only the largest are worth a question."""


def held_against(baseline: Baseline, used: HistoryUsed, estimates: Sequence[RateEstimate]) -> HistoryFacts:
    """Compares the bill with the history. `estimates` are those of `priced_lines`, in their order."""
    every = zip(priced_lines(baseline), estimates, strict=True)
    pairs = [(line, each) for line, each in every if each.rate and not is_lump_sum(line)]
    usual = sum((line.quantity * (each.rate or 0) for line, each in pairs), Decimal(0))
    if not usual:
        return HistoryFacts(used=used)
    dear = [(stake, line, each) for line, each in pairs if (stake := _at_stake(line, each, baseline))]
    largest = heapq.nlargest(_MOST_LEADS, dear, key=lambda each: each[0])
    return HistoryFacts(
        used=used,
        level=round(sum(line.amount * after_discounts(line.id, baseline) for line, _ in pairs) / usual, 3),
        priced_share=round(
            Decimal(sum(line.amount for line, _ in pairs)) / sum(line.amount for line in priced_lines(baseline)), 3
        ),
        dear=tuple(HistoryAnswer(asked=Asked.about(line), estimate=each) for _, line, each in largest),
    )


def above_history(baseline: Baseline, history: HistoryFacts | None) -> Iterator[ScreeningLead]:
    if history is None:
        return
    estimates = {(each.asked.description, each.asked.unit, each.asked.quantity): each.estimate for each in history.dear}
    for line in priced_lines(baseline):
        usual = estimates.get((line.description, line.unit, line.quantity))
        if usual and usual.rate and usual.p10 and usual.p90 and (at_stake := _at_stake(line, usual, baseline)):
            rivals = line.rival_rates
            others = (
                f"and the median of {counted(len(rivals), 'rival bid')} is {show_number(median(rivals))}"
                if rivals
                else "and no rival bid shows whether the job explains it"
            )
            yield lead(
                "above_history",
                f"Why so far above past prices: {one_line(line.description, 60)}",
                f"{line.id} asks {show_number(paid_rate(line))} per {line.unit}. "
                f"The history ({counted(usual.observations, 'contract')}) gives {show_number(usual.rate)}, with 80% "
                f"between {show_number(usual.p10)} and {show_number(usual.p90)}, {others}. A question, not a saving.",
                [line],
                at_stake,
            )


def _at_stake(line: CostLine, usual: RateEstimate, baseline: Baseline) -> Decimal | None:
    """What the line costs above the usual rate. None if rival bids are as dear, as then the job explains the rate."""
    rate, rivals = paid_rate(line) * after_discounts(line.id, baseline), line.rival_rates
    if not (usual.rate and usual.p90 and rate > usual.p90):
        return None
    if rivals and rate <= max(rivals) and rate < median(rivals) * _ABOVE_RIVALS:
        return None
    return round_money(line.quantity * (rate - max(usual.rate, median(rivals or [usual.rate]))), baseline.currency)
