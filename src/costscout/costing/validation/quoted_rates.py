"""A rate with the basis `quote` must be one of the prices in that quote: its amount, its currency and its unit."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

from costscout.base.text import listed, one_line
from costscout.costing.baseline import Baseline
from costscout.costing.measures.currencies import CURRENCY_IN_PROSE
from costscout.costing.measures.money import show_number
from costscout.costing.measures.numbers import multiplies_out
from costscout.costing.measures.price_units import units_named, units_of
from costscout.costing.measures.prices import EXTRA_OVER, WrittenPrice, column_of_prices, figures_in, prices_in
from costscout.costing.measures.units import LUMP_SUM, dimension, unit_kind
from costscout.costing.proposal import Addition, Proposal
from costscout.costing.rated import RatedAddition, RatedProposal
from costscout.costing.terms import Terms
from costscout.costing.validation.faults import stands_alone
from costscout.costing.verdict import Citation, Miss

_TAX = r"(vat|gst|sales tax|mva|moms|mwst|ust|iva)\b"
TAX_INCLUDED = re.compile(rf"\b(in[ck]l\w*\.?|inc\.?) (of )?(\d+ ?% )?{_TAX}|\b{_TAX} inclu", re.IGNORECASE)
_NET = re.compile(r"\b(excl|e[kx]+s?kl|net(to)?\b|without|before)", re.IGNORECASE)
_TAX_EXCLUDED = re.compile(
    rf"(\b(e[kx]\w*|zzgl|plus|before|without|net|sin)\.?|\+) ?(of )?(\d+ ?% )?{_TAX}", re.IGNORECASE
)
_NOT_A_PRICE = re.compile(
    r"%(?!\s*(VAT|GST|tax|MwSt|mva))|\b((?<!after )discount|rebate|saving|differen\w+|old|previous|valid|date|code"
    rf"|index|factor)\b|\b(ref|no|nr)\W*$|^(?:amount of )?{_TAX}",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"\b(total|amount|sum\w*|ext(ension|ended)?|gesamt\w*|gp|betrag|beløp|importe|montant)\b", re.I)
_A_PART = re.compile(r"(material|labou?r|plant|install\w*|supply|lohn|stoff)", re.IGNORECASE)
_UNIT = re.compile(r"(units?|uom|u/m|einheit|me|enhet|enh|unidad|ud|unité|per)\.?", re.IGNORECASE)


def quoted_rates(citation: Citation, currency: str | None) -> list[WrittenPrice]:
    """The quote is read within its surroundings, so that cutting it short cannot hide a currency, a unit or a digit."""
    if citation.by_model:
        return []
    if citation.table and (start := citation.table.rfind(citation.quote)) >= 0:
        prices = list(_table_prices(citation.table, currency))
    else:
        start, prices = len(citation.before), prices_in(citation.before + citation.quote + citation.after, currency)
    return [price for price in prices if start <= price.start and price.end <= start + len(citation.quote)]


def with_quoted_ranges(
    proposal: RatedProposal, found: Sequence[Citation | Miss], currency: str | None
) -> RatedProposal:
    items = (with_quoted_range(i, proposal, found, currency) if i.basis == "quote" else i for i in proposal.add)
    return proposal.model_copy(update={"add": tuple(items)})


def with_quoted_range(
    item: RatedAddition, proposal: Proposal, found: Sequence[Citation | Miss], currency: str | None
) -> RatedAddition:
    """A rate from the low end of a quoted range may turn out to be as much as its high end."""
    citations = (each for each in _from_source(item, proposal, found) if isinstance(each, Citation))
    prices = (price for citation in citations for price in quoted_rates(citation, currency))
    ends = [price.upper_end for price in prices if price.value == item.rate and price.upper_end]
    return item.model_copy(update={"rate_high": max(item.rate_high or 0, *ends)}) if ends else item


def quoted_rate_faults(
    proposal: RatedProposal, found: Sequence[Citation | Miss], baseline: Baseline | None, terms: Terms
) -> Iterator[str]:
    """`found` is in evidence order."""
    for index, item in enumerate(proposal.add):
        if (
            item.basis == "quote"
            and not item.is_stated
            and (fault := quote_fault(item, proposal, found, baseline, terms, stands_alone(item, proposal, baseline)))
        ):
            yield f"add[{index}]{'.' if fault.startswith('source') else ': '}{fault}"


def quote_fault(
    item: RatedAddition,
    proposal: Proposal,
    found: Sequence[Citation | Miss],
    baseline: Baseline | None,
    terms: Terms,
    is_alone: bool,
) -> str | None:
    from_source = _from_source(item, proposal, found)
    citations = [result for result in from_source if isinstance(result, Citation)]
    if not from_source:
        paths = listed(dict.fromkeys(one_line(evidence.path, 120) for evidence in proposal.evidence)) or "none"
        return f"source must be the path of the evidence that quotes the rate (given: {paths})."
    if len(citations) == len(from_source) and (fault := _fault(item, is_alone, citations, baseline, terms)):
        return f'{fault} Quote the price as it stands, or use the basis "assumption".'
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
    tax_is_a_markup = any(re.search(rf"\b{_TAX}", markup.name, re.IGNORECASE) for markup in terms.markups)
    if tax_is_a_markup or _NET.search(basis):
        if all(TAX_INCLUDED.search(quote) and not _NET.search(quote) for quote in quotes):
            return f"the quote gives {wanted} with tax included, but the baseline's rates are without."
    elif "incl" in basis.casefold() and all(_TAX_EXCLUDED.search(q) and not TAX_INCLUDED.search(q) for q in quotes):
        return f"the quote gives {wanted} without tax, but the baseline's rates include it."
    return None


def _table_prices(table: str, currency: str | None) -> Iterator[WrittenPrice]:
    """The first two lines are the table's caption and its heading. Either may be empty."""
    caption, head, *rows = table.split("\n")
    offset, stated = len(caption) + len(head) + 2, column_of_prices(caption)
    for row in rows:
        for price in _row_prices(head, row, currency, stated):
            yield replace(price, start=price.start + offset, end=price.end + offset)
        offset += len(row) + 1


def _row_prices(head: str, row: str, currency: str | None, stated: WrittenPrice | None) -> Iterator[WrittenPrice]:
    titles, cells = [text for _, text in _cells(head)], _cells(row)
    # Printed tables have no empty cells, and their figures stand on the right.
    titles = ([""] * len(cells) + titles)[-len(cells) :] if "|" not in row else titles + [""] * len(cells)
    columns = list(zip(titles, cells, strict=False))
    units = [text for title, (_, text) in columns if text and (_UNIT.fullmatch(title) or unit_kind(text))]
    unit = units_of(re.sub(r"^(per|/)\s*", "", units[0])) if units else ()
    figures = {start: figure for start, text in cells if (figure := _lone_figure(text, currency))}
    own_sign = next((text for _, text in cells if re.fullmatch(CURRENCY_IN_PROSE, text) and not unit_kind(text)), None)
    if stated:
        unit, own_sign = unit or stated.per, own_sign or stated.sign
    has_whole = any(column_of_prices(title) and not _A_PART.match(title) and not _is_total(title) for title in titles)
    rate = _factor_of_a_total(figures) if unit else None
    for title, (start, text) in columns:
        column, is_total = column_of_prices(title), _is_total(title)
        if _NOT_A_PRICE.search(title) and (column or start in figures):
            continue
        prices = [] if re.fullmatch(r"\(.*\)", text) else prices_in(text, currency)  # Brackets make it negative.
        if not prices and (column or is_total or (start == rate and not title)) and start in figures:
            prices = figures_in(text, currency)
        for price in prices:
            scale = max(each.value if each else Decimal(1) for each in (column, stated))
            yield WrittenPrice(
                price.value * scale,
                price.start + start,
                price.end + start,
                price.sign or (column.sign if column else None) or own_sign,
                price.per or ((LUMP_SUM,) if is_total else (column.per if column else ()) or unit),
                price.upper_end and price.upper_end * scale,
                is_extra=bool(
                    EXTRA_OVER.search(row) or (column and column.is_extra) or (has_whole and _A_PART.match(title))
                ),
            )


def _is_total(title: str) -> bool:
    return bool(_TOTAL.search(title)) and not re.search(r"unit|rate|/|\bper\b", title, re.IGNORECASE)


def _cells(row: str) -> list[tuple[int, str]]:
    """Each with its offset in the row."""
    pattern = r"(?<=\|)(?:\\\||[^|])*(?=\|)" if "|" in row else r"\S+(?: \S+)*"
    fenced = f"{'' if row.lstrip().startswith('|') else '|'}{row}|" if "|" in row else row
    shift = len(fenced) - len(row) - ("|" in row)
    found = re.finditer(pattern, fenced)
    return [(each.start() - shift + len(each[0]) - len(each[0].lstrip()), each[0].strip()) for each in found]


def _lone_figure(text: str, currency: str | None) -> Decimal | None:
    """Of a cell that holds one number or one range, perhaps with its unit."""
    if re.fullmatch(r"[*_]*\d[\d.,'’ \u00a0\u202f]*(?:[-–] ?[\d.,]*)?[kKM]?[*_]*(?: ?(?:/|per ).*)?", text):
        return next((figure.value for figure in figures_in(text, currency)), None)
    return None


def _factor_of_a_total(figures: dict[int, Decimal]) -> int | None:
    """Without a heading, a rate shows as the second factor in quantity × rate = amount."""
    triples = combinations(list(figures)[-5:], 3)
    return next(
        (
            rate
            for quantity, rate, amount in triples
            if multiplies_out(figures[quantity], figures[rate], figures[amount])
        ),
        None,
    )
