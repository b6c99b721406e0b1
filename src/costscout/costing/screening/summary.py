"""The survey of a baseline: where its cost lies, and the leads that code alone can find."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal, localcontext

from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.measures.money import WIDE
from costscout.costing.past_prices import HistoryFacts
from costscout.costing.price_sets import StoredPriceSet
from costscout.costing.screening.leads import find_leads
from costscout.costing.screening.survey import LineSummary, ScreeningLead, SectionTotal, Survey

_MAX_LINES = 40
_MAX_SECTIONS = 25
_MAX_LEADS = 30
_LEAST_SHARE = Decimal("0.0005")
"""A lead with less than this share of the total at stake is not worth a designer's time."""


def survey(baseline: Baseline, others: Sequence[StoredPriceSet] = (), history: HistoryFacts | None = None) -> Survey:
    """`others` are the rival bids and the estimate for the same job."""
    least = baseline.total * _LEAST_SHARE
    every = find_leads(baseline, others, history)
    kept = ((lead for lead in leads if lead.at_stake >= least or lead.is_background) for leads in every)
    with localcontext(WIDE):
        found = [sorted(leads, key=lambda lead: lead.at_stake, reverse=True) for leads in kept]
    leads = _fair_share(found)
    return Survey(
        currency=baseline.currency,
        total=baseline.total,
        stated_total=baseline.stated_total,
        difference_accepted=baseline.difference_accepted,
        origin=baseline.origin,
        line_count=len(baseline.lines),
        sections=_sections(baseline.lines),
        largest_lines=largest_lines(baseline),
        leads=leads,
        leads_left_out=sum(map(len, found)) - len(leads),
    )


def largest_lines(baseline: Baseline) -> tuple[LineSummary, ...]:
    return tuple(map(summarise, heapq.nlargest(_MAX_LINES, baseline.lines, key=lambda line: line.amount)))


def summarise(line: CostLine) -> LineSummary:
    return LineSummary(**{name: getattr(line, name) for name in LineSummary.model_fields})


def _fair_share(found: list[list[ScreeningLead]]) -> tuple[ScreeningLead, ...]:
    """The rules take turns to give their largest lead, so that a prolific one cannot crowd out the rest."""
    turns = sorted((rank, rule) for rule, leads in enumerate(found) for rank in range(min(len(leads), _MAX_LEADS)))
    return tuple(found[rule][rank] for rule, rank in sorted((rule, rank) for rank, rule in turns[:_MAX_LEADS]))


def _sections(lines: Sequence[CostLine]) -> tuple[SectionTotal, ...]:
    amounts: defaultdict[str, list[Decimal]] = defaultdict(list)
    for line in lines:
        amounts[line.section or "No section"].append(line.amount)
    sections = sorted(amounts.items(), key=lambda section: -sum(section[1]))
    if len(sections) > _MAX_SECTIONS:
        tail = sections[_MAX_SECTIONS - 1 :]
        sections[_MAX_SECTIONS - 1 :] = [(f"{len(tail):,} other sections", [a for _, each in tail for a in each])]
    return tuple(SectionTotal(name=name, line_count=len(each), amount=sum(each, Decimal(0))) for name, each in sections)
