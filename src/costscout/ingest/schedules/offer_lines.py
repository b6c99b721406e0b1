"""Priced items as the lines of a bid, and their total with the bidder's arithmetic corrected."""

import re
from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal

from costscout.base.text import one_line
from costscout.costing.bids.offers import BASE, ZERO, BidPart, OfferLine, Submission
from costscout.costing.bids.table import tabulate
from costscout.costing.measures.numbers import multiplies_out
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.items import LUMP_SUM_LABEL, Item, cost_line

_KEPT_AS_TEXT = re.compile(r'^="(.*)"$')
"""Exports write `="0010"` to keep a spreadsheet from taking a code for a number."""


def corrected_total(items: Iterable[Item], currency: str | None) -> Decimal:
    """The total by which a comparison of bids ranks: the unit price governs, and percentages follow."""
    offer = Submission("", "bid", [priced_line(item, BASE, currency) for item in items])
    return sum((row.amount(offer) for row in tabulate([offer], currency)[BASE]), ZERO)


def plain_code(item: Item) -> str | None:
    kept = _KEPT_AS_TEXT.match(item.code or "")
    return one_line(kept[1] if kept else item.code or "") or None


def priced_line(item: Item, part: BidPart, currency: str | None) -> OfferLine:
    if item.amount and 0 in (item.quantity, item.rate):  # it is priced as a sum
        item = replace(item, quantity=item.quantity or None, rate=None)
    _, unit, quantity, rate, amount = cost_line(item, currency)
    if item.quantity is None and item.rate and item.rate != amount and unit_kind(item.unit) == "lump":
        quantity, rate = Decimal(1), item.rate
    elif rate and not multiplies_out(quantity, rate, amount) and _is_a_percentage_of_its_rate(item, amount):
        unit, quantity, rate = LUMP_SUM_LABEL, Decimal(1), amount
    return OfferLine(
        plain_code(item), item.section, one_line(item.description), one_line(unit), quantity, rate, amount, part
    )


def _is_a_percentage_of_its_rate(item: Item, amount: Decimal) -> bool:
    """Whether the line is a markup such as 5 × its base. With a real unit, it is a slip of two decimal places."""
    is_share = multiplies_out((item.quantity or ZERO) / 100, item.rate or ZERO, amount)
    return is_share and item.quantity != 1 and not unit_kind(item.unit)
