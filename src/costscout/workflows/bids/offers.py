"""Turning a price set into an offer. Unlike a baseline, an offer keeps blank prices, alternates and slips."""

import re
from dataclasses import replace
from decimal import Decimal

from costscout.base.text import one_line
from costscout.costing.bids.offers import BASE, ZERO, BidPart, OfferLine, Submission
from costscout.costing.measures.numbers import figure, is_figure
from costscout.ingest.schedules.grids.grid import text_at
from costscout.ingest.schedules.items import Flag, Item
from costscout.ingest.schedules.offer_lines import plain_code, priced_line
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.reconciling import HALF_UNIT, rounding_allowance
from costscout.workflows.bids.alternates import Alternates

_GONE = (Flag.STRUCK, Flag.DELETED, Flag.HIDDEN)
_MOST_SLIPS = 5
"""The most wrong extensions, or a tenth of the lines, to blame on a bidder. More suggest a misread column."""
_SIGN = re.compile(r"^(?:add|deduct|credit)\b:?\s*", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r",\d\d?\D*$|\.\d{3}\D*$")


def sheet_of(prices: PriceSet) -> str:
    return prices.evidence.layout.tables[0].name if prices.evidence else ""


def offer_from(prices: PriceSet, *, is_confirmed: bool) -> Submission:
    """The offer, with the set's own name and role, which the caller may change."""
    currency = prices.reading.currency or prices.currency
    offer = Submission(prices.bidder, prices.role, [], prices.source.name, currency, prices.reading.tax_basis)
    offer.is_tabulated = bool(prices.rivals)
    alternates = Alternates(prices, sheet_of(prices))
    for item in (item for item in prices.reading.items if item not in alternates.headings):
        part = alternates.parts.get(item, BASE)
        if amount := alternates.amount_of(item):
            offer.lines.append(priced_line(replace(item, amount=amount), part, currency))
        elif item.amount is not None:
            offer.lines.append(priced_line(item, part, currency))
        elif part != BASE and (amount := _in_words(_price_text(item, prices))):
            offer.lines.append(priced_line(replace(item, rate=None, amount=amount), part, currency))
        elif (item.unit or item.quantity) and not (item.flag in _GONE and item.remark and not prices.total):
            offer.lines.append(_unpriced(item, part, prices))
    _carry_totals(offer, prices, alternates.stated_totals())
    for part in alternates.deducting:
        _deduct(offer, part)
    if prices.why_unpriced and not any(line.amount for line in offer.lines if line.part != BASE):
        offer.role, offer.notes = "form", [prices.why_unpriced]
    elif not is_confirmed:
        offer.doubts = _doubts(prices)
    return offer


def _carry_totals(offer: Submission, prices: PriceSet, stated: dict[BidPart, Decimal]) -> None:
    """Records how far each part's stated total is from its lines. A part's own sum goes before the sheet's total."""
    parts = list(dict.fromkeys(line.part for line in offer.lines))
    own = {part: stated[part] for part in parts if part in stated} if parts != [BASE] else {}
    for part, total in own.items():
        lines = [line for line in offer.lines if line.part == part]
        written = offer.as_bid(part)
        offer.carried[part] = (total.copy_sign(written) if part != BASE else total) - written
        if abs(offer.carried[part]) > HALF_UNIT + rounding_allowance(len(lines)):
            offer.misadded.add(part)
    first = BASE if BASE in parts or not parts else parts[0]
    if first not in own and prices.total is not None and prices.stated_total is not None:
        offer.carried[first] = prices.stated_total - prices.total
        offer.misadded |= {first} if prices.discrepancy else set()


def _price_text(item: Item, prices: PriceSet) -> str:
    """The words that stand in place of its price."""
    for part in prices.table_parts if prices.total else ():
        if part.table.sheet == item.sheet and item.row in part.table.row_set:
            texts = (text_at(part.table.grid.rows[item.row], column) for column in part.pricing.prices[::-1])
            if entry := next((one_line(text, 30) for text in texts if text and not is_figure(text)), ""):
                return entry
    return ""


def _in_words(entry: str) -> Decimal | None:
    """Reads `Add $2,000` or `Deduct 9,000`, where the form leaves the sign to the bidder."""
    text, signs = _SIGN.subn("", entry)
    amount = figure(text, "," if _DECIMAL_COMMA.search(text) else ".") if signs == 1 and is_figure(text) else None
    return amount and (abs(amount) if "add" in entry.casefold() else -abs(amount))


def _unpriced(item: Item, part: BidPart, prices: PriceSet) -> OfferLine:
    """A rate without an amount is kept, since it governs if the other bidders extend theirs."""
    is_withheld = bool(item.flag in _GONE and item.remark) or item.remark.startswith("marked")
    quantity, rate = Decimal(1) if item.quantity is None else item.quantity, item.rate or ZERO
    if is_withheld or item.quantity is None:
        rate = ZERO
    description, unit = one_line(item.description), one_line(item.unit)
    return OfferLine(
        plain_code(item), item.section, description, unit, quantity, rate, None, part, _price_text(item, prices)
    )


def _deduct(offer: Submission, part: BidPart) -> None:
    """Makes a deductive alternate negative, since it is commonly written without its sign."""
    if all(line.rate >= 0 for line in offer.lines if line.part == part):
        offer.lines = [
            replace(line, rate=-line.rate, amount=line.amount and -line.amount) if line.part == part else line
            for line in offer.lines
        ]
        if part in offer.carried:
            offer.carried[part] *= -1


def _doubts(prices: PriceSet) -> list[str]:
    """The doubts that keep a bid from being ranked. A bidder's own slips do not, if the columns are clearly right."""
    evidence = prices.evidence
    if evidence and evidence.book.is_printed and _may_be_a_fragment(prices):
        return [*prices.doubts, "It has fewer rows than its rivals and no total, so some pages may not have been read."]
    if not evidence or not prices.doubts:
        return []
    complete = [item for item in prices.counted_items if item.has_all_figures]
    count, right = len(complete), sum(item.multiplies_to(item.amount) for item in complete)
    # In a short bill, two slips are most of the lines.
    are_columns_right = right >= (min(count / 2, count - 2) if evidence.has_plain_headers else count * 0.7)
    are_columns_right &= count - right <= max(_MOST_SLIPS, count / 10)
    if not are_columns_right or set(evidence.doubts) - set(evidence.slips):
        return prices.doubts
    # Rows of a print get lost, so there a total that nothing explains is not put down to the bidder.
    if prices.discrepancy and evidence.book.is_printed and not _is_explained(prices):
        return prices.doubts
    return []


def _may_be_a_fragment(prices: PriceSet) -> bool:
    whole = [len(rival.reading.items) for rival in prices.rivals if rival.meets_its_total]
    return prices.stated_total is None and len(prices.reading.items) < min(whole, default=0)


def _is_explained(prices: PriceSet) -> bool:
    items, stated = prices.counted_items, prices.stated_total or ZERO
    is_right_by_rates = abs(sum((item.product or item.amount or ZERO for item in items), ZERO) - stated) < 1
    has_every_row = bool(prices.rivals) and all(len(items) >= rival.line_count for rival in prices.rivals)
    return is_right_by_rates or has_every_row
