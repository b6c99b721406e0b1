"""Pricing a bill from the history, or checking an estimate against it."""

import datetime
from decimal import Decimal
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.text import listed, one_line
from costscout.costing.estimates.bills import BillLine, PricedBill, price_bill
from costscout.costing.price_sets import PricedLine
from costscout.ingest.listing import list_price_sets
from costscout.ingest.options import IngestOptions
from costscout.ingest.picking import WhoToAsk, listing, picked
from costscout.ingest.schedules.items import Item, cost_line
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.summary import PriceSetSummary
from costscout.rates.history import RateHistory
from costscout.workflows.bids.titles import title_date
from costscout.workflows.rates.places import written_place

_Found = tuple[PriceSetSummary, PriceSet]
_ZERO = Decimal(0)
_ALL = "all"


def price_file(
    file: Path, store: Path, options: IngestOptions, ask: WhoToAsk, date: datetime.date | None, place: str | None
) -> PricedBill:
    history = RateHistory(store)
    if options.pick == _ALL:
        chosen = _parts_of_one_bill(list_price_sets(file, options.model_copy(update={"pick": None}), ask))
    else:
        chosen = [_chosen(list_price_sets(file, options, ask), ask)]
    bill: list[BillLine] = []
    notes = [f"Priced together: {listed((offer.label for offer, _ in chosen), 30)}."] * (len(chosen) > 1)
    for offer, prices in chosen:
        _check(offer, prices, ask)
        for item in prices.reading.items:
            if not item.remark and (item.amount or item.unit or item.quantity):
                section = " > ".join(filter(None, [offer.label * (len(chosen) > 1), item.section]))
                bill.append(_line(len(bill) + 1, item, section, prices.currency))
        notes += [*prices.row_notes(), *(offer.doubts if prices.is_read_right else ())]
    offer, prices = chosen[0]
    if not bill:
        raise UserError(f"{offer.summary} has no line with a unit or a quantity", options=["columns", "layout"])
    job = [
        PricedLine(
            each.code, each.section, each.description, each.unit, each.quantity or _ZERO, each.own_rate or _ZERO, _ZERO
        )
        for each in bill
    ]
    estimator = history.estimator(
        job,
        date=date,
        stated_date=title_date(prices),
        place=place or written_place(prices) or None,
        currency=prices.currency,
    )
    name = offer.file if len(chosen) > 1 or offer.label in ("", offer.file) else f"{offer.file}: {offer.label}"
    return price_bill(estimator, one_line(name), bill, notes)


def _check(offer: PriceSetSummary, prices: PriceSet, ask: WhoToAsk) -> None:
    """Refuses a bill that may be misread. An estimate that only misses its own total can still be checked."""
    has_total = offer.total is not None
    if offer.doubts and not prices.is_read_right and not (has_total and ask.confirm and ask.confirm(offer)):
        ways = [*["expect_total"] * has_total, "decimal", "columns", "layout", "assist"]
        raise UserError(f"{offer.question}\nSay how it is read.", options=ways)


def _parts_of_one_bill(found: list[_Found]) -> list[_Found]:
    """Only unpriced sheets can be added up: priced ones may include their own summary, or rival bids."""
    if any(offer.total is not None for offer, _ in found):
        offers = listing([offer for offer, _ in found])
        raise UserError(f"only the sheets of an unpriced bill can be priced together:\n{offers}", options=["pick"])
    return found


def _chosen(found: list[_Found], ask: WhoToAsk) -> _Found:
    """The one price set to price. In a tabulation for one job, that is the estimate."""
    offers = [offer for offer, _ in found]
    priced = [each for each in found if each[0].total is not None]
    estimates = [each for each in priced if each[0].role == "estimate"]
    if len(found) == 1:
        return found[0]
    if len(estimates) == 1 and len(priced) > 1 and len({offer.work for offer, _ in priced}) == 1:
        return estimates[0]
    if not ask.pick:
        whole = "" if priced else f", or `{_ALL}`"
        raise UserError(
            f"there are {len(found)} price sets; name the one to price{whole}:\n{listing(offers)}", options=["pick"]
        )
    return found[offers.index(picked(offers, ask.pick(offers)))]


def _line(number: int, item: Item, section: str, currency: str | None) -> BillLine:
    unit, quantity, rate = item.unit, item.quantity, item.rate
    if item.amount:
        _, unit, quantity, rate, _ = cost_line(item, currency)
    return BillLine(
        id=f"L{number}",
        code=item.code,
        section=section or None,
        description=item.description,
        unit=unit,
        quantity=quantity,
        own_rate=rate or None,
    )
