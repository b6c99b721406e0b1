"""What a reviewer should look at in a proposal that passed. A flag never changes a figure."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from costscout.base.text import listed, one_line
from costscout.costing.appraisal import Pricing
from costscout.costing.baseline import Baseline
from costscout.costing.citation import Citation
from costscout.costing.lines import is_allowance, multiplies, removed_lines
from costscout.costing.measures.money import show_money, show_number
from costscout.costing.measures.units import dimension, unit_key
from costscout.costing.percentages import with_percentages
from costscout.costing.pricing import markup_factor
from costscout.costing.proposal import FROM_A_LINE
from costscout.costing.rated import RatedAddition, RatedProposal, ResourceUse
from costscout.costing.terms import Terms
from costscout.costing.validation.clauses import goes_against
from costscout.costing.validation.quoted_rates import TAX_INCLUDED, quoted_rates

IMPLAUSIBLE_SHARE = Decimal("0.1")
"""A saving above this share of the baseline is flagged. It is twice what a whole study typically saves."""
_MAJOR_ITEM_SHARE = Decimal("0.05")
_MAJOR_ITEM_CUT = Decimal("0.25")
_FEW_CONTRACTS = 5

_PROTECTIVE = re.compile(
    r"\b(safety|fire|sprinkler|smoke|emergency|guard ?rail|railing|barrier|barricade|shoring|traffic control"
    r"|maintaining traffic|erosion|sediment|storm ?water|environment|asbestos|hazard|statutory|accessib"
    r"|sikkerhet|brann|rekkverk|miljø|sicherheit|brandschutz|umwelt|seguridad|incendio|barandilla|ambiental)",
    re.IGNORECASE,
)


def raise_flags(
    proposal: RatedProposal,
    citations: Sequence[Citation],
    pricing: Pricing | None,
    baseline: Baseline | None,
    terms: Terms,
) -> tuple[str, ...]:
    if baseline is None:
        flags = ["Unpriced: the bundle has no cost baseline, so no line was checked and the idea is never totalled."]
    elif pricing is None:
        flags = ["Unpriced: it removes and adds no work, so it is listed as a suggestion and never totalled."]
    else:
        flags = [
            *_rate_flags(proposal, baseline),
            *_build_up_flags(proposal),
            *_history_flags(proposal),
            *_quote_flags(proposal, citations, baseline.currency),
            *_quantity_flags(pricing),
            *_line_flags(proposal, baseline, terms),
            *_saving_flags(proposal, pricing, baseline, terms),
            *_running_cost_flags(proposal, pricing, baseline.currency),
        ]
    flags += ["No document is quoted: it rests on its author's stated reason."] * (not citations)
    return (*_reading_flags(citations), *flags, *_clause_flags(proposal, citations, pricing))


def _reading_flags(citations: Sequence[Citation]) -> Iterator[str]:
    if read := [
        f'evidence {number}, "{one_line(each.quote, 50)}" ({spot.file}, page {spot.page})'
        for number, each in enumerate(citations, 1)
        if each.by_model
        for spot in each.spots
    ]:
        yield f"Read by the model: code could not match {listed(read, 3, '; ')}."


def _rate_flags(proposal: RatedProposal, baseline: Baseline) -> Iterator[str]:
    if assumed := _priced_on(proposal, "assumption"):
        rates = (f"{one_line(i.description, 40)} at {show_number(i.rate)} per {one_line(i.unit, 20)}" for i in assumed)
        yield f"Assumed rate: no document supports {listed(rates, 3).removesuffix('.')}."
    if certain := [
        one_line(item.description, 40)
        for item in proposal.add
        if {item.rate_low, item.rate_high} <= {None, item.rate}
        and (_has_assumed_price(item) or item.rate in (item.rate_low, item.rate_high))
    ]:
        yield f"No range: the rate for {listed(certain, 3)} is taken as certain, which makes the range too narrow."

    new_rates = {item.rate for item in proposal.add if item.basis in ("quote", "assumption")}
    lines = (baseline.by_id[item.line_id] for item in proposal.remove)
    if undercut := [line.id for line in lines if any(line.rate > r.rate in new_rates for r in line.reference_rates)]:
        yield f"Another bidder's rate: the new rate for {listed(undercut)} is from a bid with other prices elsewhere."


def _has_assumed_price(item: RatedAddition) -> bool:
    return item.basis == "assumption" or bool(item.build_up and any(each.is_assumed for each in item.build_up.changes))


def _build_up_flags(proposal: RatedProposal) -> Iterator[str]:
    reworked = [(item.source, item.build_up) for item in proposal.add if item.build_up]
    if unsupported := [each.new or each.old for _, rate in reworked for each in rate.changes if each.is_unsupported]:
        names = listed((one_line(each.description, 40) for each in unsupported if each), 3).removesuffix(".")
        yield f"Assumed output: nothing in the bill shows that the work can be done with so little of {names}."
    for line_id, rate in dict(reworked).items():
        if rate.adds_up_to is not None:
            yield (
                f"Odd build-up: that of {line_id} gives {show_number(round(rate.adds_up_to, 2))}, not its rate of "
                f"{show_number(rate.line_rate)}; code took the reading that saves least."
            )


def _history_flags(proposal: RatedProposal) -> Iterator[str]:
    priced = [(one_line(item.description, 40), item.history) for item in proposal.add if item.history]
    if thin := [name for name, rate in priced if rate.contracts < _FEW_CONTRACTS]:
        yield f"Thin history: fewer than {_FEW_CONTRACTS} past contracts have {listed(thin, 3)}."
    if any(rate.is_level_of_the_bill for _, rate in priced):
        yield (
            "Unlike prices: the history has no rate for some of the removed work, so code cannot tell how much of the "
            "saving is only this bill's price for it."
        )


def _priced_on(proposal: RatedProposal, basis: str) -> list[RatedAddition | ResourceUse]:
    """The items, and the resources brought into build-ups, whose price has this basis."""
    resources = (each.new for item in proposal.add if item.build_up for each in item.build_up.changes if each.new)
    priced: list[RatedAddition | ResourceUse] = [*proposal.add, *resources]
    return [each for each in priced if each.basis == basis]


def _quote_flags(proposal: RatedProposal, citations: Sequence[Citation], currency: str | None) -> Iterator[str]:
    if stated := [item for item in proposal.add if item.is_stated]:
        sources = listed(dict.fromkeys(one_line(item.source or "", 80) for item in stated), 3).removesuffix(".")
        yield f"Stated quotation: it is not in the pack, so code could not check the price from {sources}."
    quoted = {item.rate for item in _priced_on(proposal, "quote") if item not in stated}
    if not quoted:
        return
    prices = [(rate, c) for c in citations for rate in quoted_rates(c, currency) if rate.value in quoted]
    if bare := quoted - {rate.value for rate, _ in prices if rate.sign}:
        yield f"Bare number: the quote names no currency for {listed(map(show_number, sorted(bare)))}."
    if any(TAX_INCLUDED.search(citation.quote) for _, citation in prices):
        yield "Tax basis: a quoted price may include tax; check that the baseline's rates do too."


def _quantity_flags(pricing: Pricing) -> Iterator[str]:
    removed_units = {unit_key(item.unit): item.unit for item in pricing.removed if dimension(item.unit)}
    added_units = {unit_key(item.unit): one_line(item.unit, 20) for item in pricing.added}
    if removed_units and added_units and removed_units.keys().isdisjoint(added_units):
        old, new = listed(removed_units.values(), 3), listed(added_units.values(), 3)
        yield f"Other units: work in {old} is replaced by work in {new}; code cannot check the conversion."


def _line_flags(proposal: RatedProposal, baseline: Baseline, terms: Terms) -> Iterator[str]:
    cuts = removed_lines(proposal, baseline)
    if protective := [line.id for line, _ in cuts if _PROTECTIVE.search(line.description)]:
        yield f"Safety or environment: {listed(protective)} may be required by law or by a permit."
    if allowances := [line.id for line, cut in cuts if is_allowance(line) and cut > proposal.put_back(line.id)]:
        yield f"Allowance: {listed(allowances)} is money set aside; cutting it lowers the budget, not the cost."
    borrowed = [baseline.by_id[item.source] for item in proposal.add if item.basis in FROM_A_LINE and item.source]
    if odd := {line.id: None for line in [*(line for line, _ in cuts), *borrowed] if not multiplies(line)}:
        yield f"Odd extension: quantity × rate does not give the amount of {listed(odd)}."
    large = ((line, cut) for line, cut in cuts if line.amount > baseline.total * _MAJOR_ITEM_SHARE)
    major = [line.id for line, cut in large if cut > line.quantity * _MAJOR_ITEM_CUT]
    if major and terms.stage == "after_award":
        yield f"Major item: cutting more than a quarter of {listed(major)} may reopen its price."


def _saving_flags(proposal: RatedProposal, pricing: Pricing, baseline: Baseline, terms: Terms) -> Iterator[str]:
    if proposal.implementation_cost is None and proposal.kind in ("design_change", "specification", "life_cycle"):
        yield "No implementation cost: redesign and approval are taken as free."
    if terms.minimum_saving and 0 < pricing.owner_saving < terms.minimum_saving:
        yield f"Small saving: the owner's part is under {show_money(terms.minimum_saving, baseline.currency)}."
    if pricing.direct_saving > baseline.total * IMPLAUSIBLE_SHARE > 0:
        share = pricing.direct_saving / baseline.total
        yield f"Large saving: {share:.0%} of the baseline, where a whole study typically saves about 5%."
    overrun = sum(
        item.quantity * (item.rate_high - item.rate) * with_percentages(pricing, position)
        for position, item in enumerate(pricing.added, len(pricing.removed))
        if item.rate_high
    )
    if overrun * markup_factor(terms) > pricing.saving > 0:
        yield "Possible loss: at the high end of its rates it costs more than it saves."


def _running_cost_flags(proposal: RatedProposal, pricing: Pricing, currency: str | None) -> Iterator[str]:
    if pricing.life_cycle_value is None:
        if proposal.yearly_cost_change or proposal.later_costs:
            yield "Running costs not valued: the owner's terms give no discount rate and period."
    elif pricing.saving + pricing.life_cycle_value <= 0:
        cost = show_money(-pricing.life_cycle_value, currency)
        yield f"Dearer over its life: later costs with a present value of {cost} cancel the saving."
    elif pricing.life_cycle_value > 0:
        yield "Assumed running costs: the life-cycle value rests on amounts that code cannot check."


def _clause_flags(proposal: RatedProposal, citations: Sequence[Citation], pricing: Pricing | None) -> Iterator[str]:
    if proposal.kind in ("specification", "estimate_correction"):
        return
    binding = [c.path for c in citations if goes_against(c.quote, proposal, pricing)]
    if binding:
        yield f"Binding clause: the quote from {listed(dict.fromkeys(binding), 2)} requires what this changes."
