"""The contracts and bids in any file that holds price sets."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from costscout.base.dates import DATE_ORDERS, DateOrder, possible_dates, read_date
from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.costing.bids.offers import BASE, ZERO, Submission
from costscout.ingest.listing import list_price_sets
from costscout.ingest.options import IngestOptions
from costscout.ingest.picking import WhoToAsk
from costscout.ingest.schedules.priceset import label_from
from costscout.ingest.schedules.summary import PriceSetSummary
from costscout.rates.contracts import NewBid, NewContract, bid_price
from costscout.workflows.bids.files import groups_in
from costscout.workflows.bids.tenders import jobs_of, tender_of
from costscout.workflows.rates.places import written_place

_NEARLY_ALL = 0.95


@dataclass
class FileContents:
    """What one file gives to the history."""

    contracts: list[NewContract] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[UserError] = field(default_factory=list)
    ambiguous_dates: set[datetime.date] = field(default_factory=set)
    """Both readings of each date in which day and month cannot be told apart."""
    why_undated: UserError = field(default_factory=lambda: UserError("it states no date of letting", options=["date"]))


def read_tabulation(
    path: Path, name: str, options: IngestOptions, ask: WhoToAsk, order: DateOrder | None
) -> FileContents:
    found, contents = list_price_sets(path, options, ask), FileContents()
    if all(offer.total is None for offer, _ in found):
        raise UserError(f"{name} has no bids, as {found[0][0].why_unpriced}")
    sets = [prices for offer, prices in found if offer.total is not None and _is_trusted(offer, ask, contents)]
    places = {label_from(prices.contract): written_place(prices) for prices in sets}
    jobs = jobs_of(groups_in(name, sets, sets)) if sets else []
    tenders = [tender_of(job, set(), is_alone=len(jobs) == 1) for job in jobs]
    dates = _dates([tender.date for tender in tenders], path, order, contents)
    # The other sheets of an estimate are no bids, whatever they are called.
    is_estimate = not any(prices.bidder for prices in sets) and any(prices.role == "estimate" for prices in sets)
    for job, tender, date in zip(jobs, tenders, dates, strict=True):
        offers = [offer for offer in tender.offers if not offer.doubts and offer.role != "form"]
        most = max((_base_lines(offer) for offer in offers if offer.role == "bid"), default=0)
        bids = [_bid(offer, most, is_estimate=is_estimate and len(offers) == 1) for offer in offers]
        if bids := [bid for bid in bids if bid.prices]:
            currency = next((offer.currency for offer in offers if offer.currency), "")
            is_named = any(group.contract or group.title for group in job)
            place = places.get(job[0].contract, "")
            contents.contracts.append(NewContract(tender.name, date, name, bids, place, currency, is_named))
    return contents


def _is_trusted(offer: PriceSetSummary, ask: WhoToAsk, contents: FileContents) -> bool:
    if not offer.doubts or (ask.confirm and ask.confirm(offer)):
        return True
    reason = f"{offer.summary} is not proven. {one_line(offer.doubts[0])}"
    contents.problems.append(UserError(reason, options=["expect_total", "layout", "assist"]))
    return False


def _dates(
    written: Sequence[str | None], path: Path, order: DateOrder | None, contents: FileContents
) -> list[datetime.date | None]:
    """Another date in the file, or a date in its name, may show whether the day or the month comes first."""
    orders = [order] if order else list(DATE_ORDERS)
    texts = {text for text in written if text and possible_dates(text)}
    orders = [each for each in orders if all(read_date(text, each) for text in texts)] or orders
    orders = [each for each in orders if any(str(read_date(text, each)) in path.name for text in texts)] or orders
    dates = []
    for text in written:
        readings = sorted({date for each in orders if (date := read_date(text or "", each))})
        dates.append(readings[0] if len(readings) == 1 else None)
        if len(readings) > 1:
            contents.ambiguous_dates.update(readings)
            problem = f"its date {text} can be {readings[0]} or {readings[1]}"
            contents.why_undated = UserError(problem, options=["date", "date_order"])
    return dates


def _base_lines(offer: Submission) -> int:
    return sum(line.amount is not None for line in offer.lines if line.part == BASE and line.quantity)


def _bid(offer: Submission, most_lines: int, *, is_estimate: bool) -> NewBid:
    """The bid keeps the prices of its alternates, but is ranked by its base bid."""
    priced = [line for line in offer.lines if line.quantity > 0 and line.rate > ZERO and line.description]
    return NewBid(
        offer.name,
        [bid_price(line.code, line.description, line.unit, line.quantity, line.rate) for line in priced],
        rank=0 if is_estimate or offer.role == "estimate" else None,
        total=offer.as_bid(),
        is_complete=not offer.remarks and _base_lines(offer) >= _NEARLY_ALL * most_lines,
    )
