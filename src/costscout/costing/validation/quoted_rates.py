"""A rate with the basis `quote` must be one of the prices in that quote: its amount, its currency and its unit."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from costscout.base.text import listed, one_line
from costscout.costing.baseline import Baseline
from costscout.costing.citation import Citation, Miss
from costscout.costing.measures.money import show_number
from costscout.costing.measures.price_tables import TAX, prices_in_table
from costscout.costing.measures.price_units import units_named, units_of
from costscout.costing.measures.prices import WrittenPrice, prices_in
from costscout.costing.measures.units import LUMP_SUM, dimension
from costscout.costing.proposal import Addition, Proposal
from costscout.costing.rated import RatedAddition, RatedProposal
from costscout.costing.terms import Terms
from costscout.costing.validation.faults import Fault, stands_alone

TAX_INCLUDED = re.compile(rf"\b(in[ck]l\w*\.?|inc\.?) (of )?(\d+ ?% )?{TAX}|\b{TAX} inclu", re.IGNORECASE)
_NET = re.compile(r"\b(excl|e[kx]+s?kl|net(to)?\b|without|before)", re.IGNORECASE)
_TAX_EXCLUDED = re.compile(
    rf"(\b(e[kx]\w*|zzgl|plus|before|without|net|sin)\.?|\+) ?(of )?(\d+ ?% )?{TAX}", re.IGNORECASE
)


@lru_cache(maxsize=256)  # each item's range, faults and flags ask for the same quote
def quoted_rates(citation: Citation, currency: str | None) -> tuple[WrittenPrice, ...]:
    """The prices in a quote. It is read in context, so cutting it short cannot hide a currency, a unit or a digit."""
    if citation.by_model:
        return ()
    if citation.table and (start := citation.table.rfind(citation.quote)) >= 0:
        prices = list(prices_in_table(citation.table, currency))
    else:
        start, prices = len(citation.before), prices_in(citation.before + citation.quote + citation.after, currency)
    return tuple(price for price in prices if start <= price.start and price.end <= start + len(citation.quote))


def with_quoted_ranges(
    proposal: RatedProposal, found: Sequence[Citation | Miss], currency: str | None
) -> RatedProposal:
    items = (with_quoted_range(i, proposal, found, currency) if i.basis == "quote" else i for i in proposal.add)
    return proposal.model_copy(update={"add": tuple(items)})


def with_quoted_range(
    item: RatedAddition, proposal: Proposal, found: Sequence[Citation | Miss], currency: str | None
) -> RatedAddition:
    """Raises `rate_high` to the top of a quoted range, if the rate is that range's low end."""
    citations = (each for each in _from_source(item, proposal, found) if isinstance(each, Citation))
    prices = (price for citation in citations for price in quoted_rates(citation, currency))
    ends = [price.upper_end for price in prices if price.value == item.rate and price.upper_end]
    return item.model_copy(update={"rate_high": max(item.rate_high or 0, *ends)}) if ends else item


def quoted_rate_faults(
    proposal: RatedProposal, found: Sequence[Citation | Miss], baseline: Baseline | None, terms: Terms
) -> Iterator[str]:
    """`found` is in evidence order."""
    for index, item in enumerate(proposal.add):
        if item.basis != "quote" or item.is_stated:
            continue
        if fault := quote_fault(item, proposal, found, baseline, terms, stands_alone(item, proposal, baseline)):
            yield f"add[{index}].{fault}" if fault.startswith("source") else Fault(fault, field=f"add[{index}]")


def quote_fault(
    item: RatedAddition,
    proposal: Proposal,
    found: Sequence[Citation | Miss],
    baseline: Baseline | None,
    terms: Terms,
    is_alone: bool,
) -> str | None:
    """Why the evidence does not support the item's rate. `is_alone` means nothing else replaces the removed work."""
    from_source = _from_source(item, proposal, found)
    citations = [result for result in from_source if isinstance(result, Citation)]
    if not from_source:
        paths = listed(dict.fromkeys(one_line(evidence.path, 120) for evidence in proposal.evidence)) or "none"
        return f"source must be the path of the evidence that quotes the rate (given: {paths})."
    if len(citations) == len(from_source) and (fault := _fault(item, is_alone, citations, baseline, terms)):
        return Fault(fault, 'Quote the price as it stands, or use the basis "assumption".')
    return None


def _from_source(item: Addition, proposal: Proposal, found: Sequence[Citation | Miss]) -> list[Citation | Miss]:
    return [
        result
        for evidence, result in zip(proposal.evidence, found, strict=True)
        if item.source == evidence.path or (isinstance(result, Citation) and item.source == result.path)
    ]


def _fault(
    item: RatedAddition, is_alone: bool, citations: list[Citation], baseline: Baseline | None, terms: Terms
) -> str | None:
    currency = baseline.currency if baseline else None
    prices = [(price, citation) for citation in citations for price in quoted_rates(citation, currency)]
    wanted = show_number(item.rate)
    read = listed(dict.fromkeys(one_line(str(price), 60) for price, _ in prices)) or "no price"
    if not (same_value := [(price, citation) for price, citation in prices if price.value == item.rate]):
        if any(citation.by_model for citation in citations):
            return f"code cannot check the rate {wanted}, since you read it from a picture and the text lacks it."
        return f"the rate {wanted} does not stand in the quote from its source, which holds {read}."
    if not (same_money := [(price, citation) for price, citation in same_value if price.may_be_in(currency)]):
        return (
            f"the quote gives {wanted} in {same_value[0][0].sign}, but the baseline is in {currency}. It holds {read}."
        )
    if not (usable := [citation for price, citation in same_money if _is_priced_per(price, citation, item.unit)]):
        price, citation = same_money[0]
        stated = " per ".join(price.per) or " or ".join(sorted(units_named(_context(citation))))
        per = one_line(f"per {stated}, not per {item.unit}", 160)
        return f"the quote gives {wanted} {per}. It holds {read}."
    if all(price.is_extra for price, _ in same_money) and is_alone:
        return f"{wanted} comes on top of the price of other work, and that work is not added. It holds {read}."
    if item.quantity % 1 and not any(dimension(unit.split()[-1]) for unit in units_of(item.unit) if unit):
        return f"{wanted} is the price of a whole one, so {show_number(item.quantity)} of it has no price."
    return _tax_fault(wanted, [_context(citation) for citation in usable], baseline, terms)


def _is_priced_per(price: WrittenPrice, citation: Citation, unit: str) -> bool:
    """Counts go by many names (each, set, piece), so they do not contradict each other."""
    quoted, wanted = price.per, units_of(unit)
    if not quoted:  # Then the passage must at least not speak of other measures only.
        named = units_named(_context(citation))
        return not (dimension(wanted[0]) and named) or wanted[0] in named
    if quoted == wanted:
        return True
    if wanted == (LUMP_SUM,) and unit.casefold() != "item":
        return False  # The price of each is not the price of all.
    return not any(dimension(each) or each[:1].isdigit() for each in (*quoted, *wanted))


def _context(citation: Citation) -> str:
    return citation.table or citation.sentences


def _tax_fault(wanted: str, quotes: Sequence[str], baseline: Baseline | None, terms: Terms) -> str | None:
    basis = (baseline.origin.tax_basis if baseline and baseline.origin else None) or ""
    tax_is_a_markup = any(re.search(rf"\b{TAX}", markup.name, re.IGNORECASE) for markup in terms.markups)
    if tax_is_a_markup or _NET.search(basis):
        if all(TAX_INCLUDED.search(quote) and not _NET.search(quote) for quote in quotes):
            return f"the quote gives {wanted} with tax included, but the baseline's rates are without."
    elif "incl" in basis.casefold() and all(_TAX_EXCLUDED.search(q) and not TAX_INCLUDED.search(q) for q in quotes):
        return f"the quote gives {wanted} without tax, but the baseline's rates include it."
    return None
