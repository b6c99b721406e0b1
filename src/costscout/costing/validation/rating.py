"""Gives every added item its rate: the one that was written, or the one that code computes."""

from collections.abc import Callable, Sequence
from decimal import Decimal

from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.citation import Citation, Miss
from costscout.costing.past_prices import PastPrices
from costscout.costing.proposal import Addition, NewResource, Proposal
from costscout.costing.rated import RatedAddition, RatedProposal
from costscout.costing.terms import Terms
from costscout.costing.validation.build_up_rates import BuildUpRates
from costscout.costing.validation.faults import CannotRate, Fault
from costscout.costing.validation.history_rates import HistoryRates
from costscout.costing.validation.quoted_rates import quote_fault, with_quoted_range


def with_rates(
    proposal: Proposal,
    found: Sequence[Citation | Miss],
    baseline: Baseline | None,
    terms: Terms,
    details_of: Callable[[CostLine], CostLine],
    history: PastPrices | None,
    by_person: bool = False,
) -> RatedProposal | list[str]:
    """The proposal, or why some of its items have no rate. `found` is in evidence order."""
    cited = {each.path for each in (*proposal.evidence, *found) if not isinstance(each, Miss)}

    def highest_quoted(new: NewResource) -> Decimal | None:
        item = RatedAddition.model_validate(new.model_dump(exclude={"resource"}) | {"quantity": 1})
        if fault := quote_fault(item, proposal, found, baseline, terms, is_alone=True):
            raise CannotRate(fault)
        return with_quoted_range(item, proposal, found, baseline.currency if baseline else None).rate_high

    past = HistoryRates(history, proposal, baseline) if history else None

    def rated(item: Addition) -> RatedAddition:
        if item.basis == "history":
            if past is None:
                raise CannotRate(Fault("no price history was given", 'use the basis "line", "quote" or "assumption".'))
            return past.rated(item)
        if past and item.basis == "assumption":
            past.refuse_if_copied(item)
        if item.basis != "buildup":
            return RatedAddition(**dict(item), is_stated=by_person and _is_uncited(item, cited))
        if baseline is None:
            problem = "the bundle has no cost baseline, and so no build-ups"
            raise CannotRate(Fault(problem, 'use "quote" or "assumption".'))
        return BuildUpRates(baseline, details_of, highest_quoted).rated(_as_stated(item, cited) if by_person else item)

    items, faults = [], list[str]()
    for index, item in enumerate(proposal.add):
        try:
            items.append(rated(item))
        except CannotRate as fault:
            faults.append(Fault(fault.args[0], field=f"add[{index}]"))
    return faults or RatedProposal(**dict(proposal) | {"add": tuple(items)})


def _is_uncited(priced: Addition | NewResource, cited: set[str]) -> bool:
    return priced.basis == "quote" and bool(priced.source) and priced.source not in cited


def _as_stated(item: Addition, cited: set[str]) -> Addition:
    """Within a build-up, a person's quotation that code cannot check is an assumed price."""
    changes = (
        each.model_copy(update={"new": each.new.model_copy(update={"basis": "assumption"})})
        if each.new and _is_uncited(each.new, cited)
        else each
        for each in item.changes
    )
    return item.model_copy(update={"changes": tuple(changes)})
