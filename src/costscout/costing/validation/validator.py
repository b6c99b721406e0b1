"""The validator: checks a proposal's quotes and figures, and computes its saving.

It cannot tell whether a quote supports the claim, whether the change is safe, or whether an added item is missing.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import localcontext
from typing import Literal

from costscout.base.text import listed, one_line
from costscout.costing.appraisal import Appraisal, Pricing
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.citation import Citation, Miss, Quotable, look_up
from costscout.costing.measures.money import WIDE, show_number
from costscout.costing.past_prices import PastPrices
from costscout.costing.pricing import price, show_arithmetic
from costscout.costing.proposal import Proposal
from costscout.costing.terms import Terms
from costscout.costing.validation.faults import Fault, figure_faults, line_faults, problem_of
from costscout.costing.validation.flags import raise_flags
from costscout.costing.validation.parsing import read_proposal
from costscout.costing.validation.quoted_rates import quoted_rate_faults, with_quoted_ranges
from costscout.costing.validation.rating import with_rates
from costscout.costing.validation.relations import earlier_ids, fingerprint, relation_faults
from costscout.costing.validation.scope import why_it_delivers_less
from costscout.costing.verdict import Precedent, Validation, Verdict

_MAX_FAULTS = 8


def validate(
    raw: object,
    *,
    proposal_id: str,
    bundle_id: str,
    baseline: Baseline | None,
    terms: Terms,
    documents: Quotable,
    known: Mapping[str, Appraisal] = {},
    precedents: Sequence[Precedent] = (),
    details_of: Callable[[CostLine], CostLine] = lambda line: line,
    history: PastPrices | None = None,
    author: str | None = None,
) -> Validation:
    """Judges `raw`, which may be any JSON value, and reports all its faults at once.

    `known` holds the live validated proposals that the sender can see. Sending one of them again, unchanged, gives
    its earlier validation and id. `details_of` hides the parts of a line that the sender may not see. `author` is set
    for a person, who needs no evidence.
    """
    proposal = read_proposal(raw)
    if not isinstance(proposal, Proposal):
        return _failed("unparseable", proposal, baseline)
    known = {name: other for name, other in known.items() if other.bundle_id == bundle_id}
    if earlier := next((other for other in known.values() if other.proposal == proposal), None):
        return _passed(earlier, baseline)

    found = [look_up(evidence, documents) for evidence in proposal.evidence]
    with localcontext(WIDE):
        rated = with_rates(proposal, found, baseline, terms, details_of, history, bool(author))
        if isinstance(rated, list):
            return _failed("rejected", [*rated, *quote_faults(found)], baseline)
        change = fingerprint(proposal, baseline.by_id if baseline else {}, rated.add)
        pricing_faults = [
            *(line_faults(rated, baseline, terms) if baseline else ()),
            *figure_faults(rated, terms),
        ]
        can_be_priced = not pricing_faults and _changes_costs(proposal, terms)
        pricing = None
        if baseline and can_be_priced:
            pricing = price(with_quoted_ranges(rated, found, baseline.currency), baseline, terms)
        faults = [
            *_precedent_faults(change, precedents),
            *pricing_faults,
            *([] if found or author else ["evidence is empty: give at least one path with an exact quote from it."]),
            *quote_faults(found),
            *quoted_rate_faults(rated, found, baseline, terms),
            *relation_faults(proposal, change, known),
            *(_saving_faults(proposal, pricing, baseline.currency) if baseline and pricing else ()),
        ]
        if faults:
            return _failed("rejected", faults, baseline)

        citations = tuple(result for result in found if isinstance(result, Citation))
        why_less = why_it_delivers_less(proposal, pricing, citations) if pricing else None
        scope_flags = [f"Counted as a scope cut, not as a real saving: {why_less.reason}."] if why_less else []
        appraisal = Appraisal(
            id=proposal_id,
            bundle_id=bundle_id,
            proposal=proposal,
            fingerprint=change,
            citations=citations,
            pricing=pricing,
            delivers_less=bool(why_less),
            flags=(*scope_flags, *raise_flags(rated, citations, pricing, baseline, terms)),
            scope_advice=why_less.advice if why_less else "",
            earlier_ids=earlier_ids(proposal, known),
            author=author,
        )
        return _passed(appraisal, baseline)


def _changes_costs(proposal: Proposal, terms: Terms) -> bool:
    has_valued_running_costs = terms.period_years and (proposal.yearly_cost_change or proposal.later_costs)
    return bool(proposal.remove or proposal.add or has_valued_running_costs)


def _precedent_faults(change: str, precedents: Sequence[Precedent]) -> Iterator[str]:
    if precedent := next((each for each in reversed(precedents) if each.fingerprint == change), None):
        title, reason = one_line(precedent.title, 100), one_line(precedent.reason, 400)
        yield f'A person rejected this change before, as "{title}": "{reason}". Look for another.'


def quote_faults(found: Sequence[Citation | Miss]) -> Iterator[str]:
    for index, result in enumerate(found):
        if isinstance(result, Miss):
            yield Fault(result.reason, field=f"evidence[{index}]")


def _saving_faults(proposal: Proposal, pricing: Pricing, currency: str | None) -> Iterator[str]:
    later = pricing.life_cycle_value
    if proposal.kind == "life_cycle" and later is not None:
        if pricing.saving + later > 0:
            return
        advice = "The life-cycle value must outweigh the capital; yearly_cost_change is negative when costs fall."
    elif pricing.saving > 0:
        return
    elif later is not None and pricing.saving + later > 0:
        advice = 'It pays back through running costs, so give it the kind "life_cycle".'
    elif later is None and (proposal.yearly_cost_change or proposal.later_costs):
        advice = "The owner has set no discount rate to value running costs; without remove and add it is a suggestion."
    else:
        advice = "What is removed must cost more than what is added and the implementation together."
    yield Fault(
        f"No net saving: {show_arithmetic(pricing, currency)}.", f"{_computed_rates(pricing)} {advice}".lstrip()
    )


def _computed_rates(pricing: Pricing) -> str:
    computed = [
        f"add[{index}] at {show_number(item.rate)} per {one_line(item.unit, 20)}"
        + (f" ({item.derivation})" if item.history else "")
        for index, item in enumerate(pricing.added)
        if item.derivation
    ]
    return f" Code priced {listed(computed)}." if computed else ""


def _failed(decision: Literal["rejected", "unparseable"], faults: list[str], baseline: Baseline | None) -> Validation:
    more = [f"And {len(faults) - _MAX_FAULTS:,} more."] if len(faults) > _MAX_FAULTS else []
    shown = faults[:_MAX_FAULTS] + more
    verdict = Verdict(decision=decision, reason=" ".join(shown), anchored=baseline is not None)
    return Validation(verdict=verdict, problems=tuple(map(problem_of, shown)))


def _passed(appraisal: Appraisal, baseline: Baseline | None) -> Validation:
    pricing, exception = appraisal.pricing, ", except what the model read from a picture" * appraisal.read_by_model
    if baseline and pricing:
        reason = f"Arithmetic and quotes checked{exception}: {show_arithmetic(pricing, baseline.currency)}."
        reason += _computed_rates(pricing)
    else:
        reason = f"Quotes checked{exception}; no saving was computed."
    verdict = Verdict(
        decision="validated",
        reason=reason,
        anchored=baseline is not None,
        proposal_id=appraisal.id,
        saving=pricing.saving if pricing else None,
        flags=appraisal.flags_with_advice,
        places=tuple(citation.origin for citation in appraisal.citations),
    )
    return Validation(verdict=verdict, appraisal=appraisal)
