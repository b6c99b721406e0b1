"""The analysis of one contract's bids: the ranking, the findings, and the quantities that change the winner."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from costscout.base.text import counted, listed, one_line
from costscout.costing.bids.findings import WHOLE_BID, BidFinding, in_order, names
from costscout.costing.bids.flips import Flip, find_flips
from costscout.costing.bids.front_loading import FrontLoading
from costscout.costing.bids.irregularities import Irregularities
from costscout.costing.bids.offers import BASE, ZERO, Submission
from costscout.costing.bids.ranking import MOST_COMBINED, BidTable
from costscout.costing.bids.ranking_findings import ranking_findings
from costscout.costing.bids.rates import PastRate, RateRules
from costscout.costing.bids.table import BidRow

PastRates = Callable[[BidTable], tuple[Mapping[BidRow, PastRate], list[str]]]
"""Gives the rates that past bids suggest, and notes on where they come from."""


@dataclass
class Tender:
    """One contract, with all that was handed in for it."""

    name: str
    offers: list[Submission]
    date: str | None = None
    notes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Parts of its files that could not be read."""


@dataclass
class BidAnalysis:
    tender: Tender
    table: BidTable
    not_ranked: dict[Submission, str]
    findings: list[BidFinding]
    flips: list[Flip]
    notes: list[str]


def analyse(tender: Tender, past_rates: PastRates | None = None) -> BidAnalysis:
    currency, left_out = _comparable(tender.offers)
    table = BidTable([offer for offer in tender.offers if offer not in left_out], currency)
    for offer in tender.offers:
        if offer.role == "bid" and offer not in table.base.totals:
            left_out.setdefault(offer, "It has no prices for the base bid.")
    not_ranked = {offer: why for offer, why in left_out.items() if offer.role == "bid"}
    flips = find_flips(table)
    history, sources = past_rates(table) if past_rates and table.bids else ({}, [])
    rules, front_loading = RateRules(table, flips, history), FrontLoading(table)
    findings = ranking_findings(table, not_ranked)
    for text in tender.unread:
        effect = "It may hold a bid, or a part of one."
        findings.append(BidFinding("unread", None, WHOLE_BID, ZERO, text, "", (), effect, True, True))
    for bid in table.bids:
        findings += bid_findings(table, bid, rules, front_loading, in_full=bid in table.base.lowest)
    notes = [f"{offer.name} is not used. {why}" for offer, why in left_out.items() if offer.role == "estimate"]
    notes += [*tender.notes, *_notes(table), *sources]
    return BidAnalysis(tender, table, not_ranked, in_order(findings, table, flips), flips, notes)


def bid_findings(
    table: BidTable, bid: Submission, rules: RateRules, front_loading: FrontLoading | None, *, in_full: bool
) -> list[BidFinding]:
    """The findings on one bid. A line's price gets only one, from the most specific rule."""
    found = [*Irregularities(table, bid), *(front_loading.findings(bid) if front_loading else ())]
    seen = {each.rows[0] for each in found if each.rule in ("token_price", "front_loading") and len(each.rows) == 1}
    close = rules.close_quantities() if bid is table.bids[0] else ()
    for finding in (*rules.findings(bid, in_full=in_full), *close):
        if finding.rows[0] not in seen:
            seen.add(finding.rows[0])
            found.append(finding)
    return found


def _comparable(offers: Sequence[Submission]) -> tuple[str | None, dict[Submission, str]]:
    """The contract's currency, and the offers that cannot be compared, each with the reason."""
    left_out = {offer: " ".join(offer.doubts) for offer in offers if offer.doubts}
    sound = [offer for offer in offers if not offer.doubts]
    votes: Counter[str] = Counter()
    for offer in sound:
        if offer.currency:
            votes[offer.currency] += 2 if offer.role == "bid" else 1
    leading = [currency for currency, count in votes.items() if count == max(votes.values())]
    currency = leading[0] if len(leading) == 1 else None
    for offer in sound:
        if len(votes) > 1 and (offer.currency != currency or not currency):
            others = " and ".join(sorted(votes.keys() - {offer.currency}))
            own = f"It is in {offer.currency}" if offer.currency else "It names no currency"
            left_out[offer] = f"{own}, and other prices are in {others}. No currency is converted."
    estimates = sorted((o for o in sound if o.role == "estimate" and o not in left_out), key=lambda o: o.name)
    for offer in estimates[1:]:
        left_out[offer] = f"The bids are compared with {estimates[0].name}."
    return currency, left_out


def _notes(table: BidTable) -> Iterator[str]:
    estimate, currency = table.estimate, table.currency
    if estimate and (total := table.base.estimate):
        for part, totals in table.totals.items():
            if estimate in totals and abs(estimate.as_bid(part) - totals[estimate]) >= 1:
                stated, corrected = (table.money(each) for each in (estimate.as_bid(part), totals[estimate]))
                name = part.name or "the base bid"
                yield f"The estimate states {stated} for {name}. Its lines give {corrected}, which is used."
        alone = [row for row in table.parts[BASE] if row.amount(estimate) and not any(map(row.amount, table.bids))]
        if alone and table.bids:
            extra = sum((row.amount(estimate) for row in alone), ZERO)
            yield (
                f"The estimate has {table.money(extra)} in lines that no bid prices ({_some(alone)}). "
                f"Without them it is {table.money(total - extra)}."
            )
        cells = ((row, row.cells[estimate]) for row in table.rows if estimate in row.cells and row.is_measured)
        if other := [row for row, cell in cells if cell.quantity != row.quantity]:
            yield f"The estimate has other quantities than the bids on {counted(len(other), 'line')} ({_some(other)})."
    rates = (row for row in table.rows if row.line.quantity and any(map(row.rate, table.bids)))
    if unextended := [row for row in rates if not any(cell.amount for cell in row.cells.values())]:
        yield f"Not counted, as no bid has an amount beside its rate: {_some(unextended)}."
    if currency and (silent := [bid for bid in table.bids if not bid.currency]):
        yield f"No currency is named by {names(silent)}; {currency} is assumed."
    for rows in table.either_or:
        yield f"Taken as the bidder's choice, since each bid prices just one of them: {_some(rows)}."
    if rivals := [part.name for part in table.alternates if any(map(part.excludes, table.alternates))]:
        yield f"Alternates with one number are taken to exclude each other, and never added up: {listed(rivals)}."
    if table.is_cut_short:
        yield f"With more than {MOST_COMBINED} alternates, each is ranked alone and all are added in their order."
    if apart := [part.name for part in table.alternates if part.replaces_work]:
        yield f"Priced, but in no total, as they stand in place of other work: {listed(apart, 3, '; ')}."


def _some(rows: Sequence[BidRow]) -> str:
    return listed((one_line(row.line.description, 60) for row in rows), 3, "; ")
