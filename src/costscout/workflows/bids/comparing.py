"""Analysing each contract, with the price history if there is one."""

import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from costscout.base.errors import UserError
from costscout.base.text import alphanumeric, counted, listed, one_line
from costscout.costing.bids.analysis import BidAnalysis, Tender, analyse
from costscout.costing.bids.ranking import BidTable
from costscout.costing.bids.rates import PastRate
from costscout.costing.bids.table import BidRow

if TYPE_CHECKING:
    from costscout.rates.history import RateHistory


def named(tenders: Sequence[Tender], name: str) -> list[Tender]:
    wish = alphanumeric(name)
    found = [tender for tender in tenders if wish in alphanumeric(tender.name)]
    if not found:
        known = listed((tender.name for tender in tenders), 30)
        raise UserError(f"no contract is called {one_line(name, 60)!r}. There are: {known}", options=["contract"])
    return [tender for tender in found if alphanumeric(tender.name) == wish] or found


def compare(tenders: Sequence[Tender], rates: Path | None, date: datetime.date | None) -> list[BidAnalysis]:
    for tender in tenders if date else ():
        tender.date = str(date)
    if not rates:
        return [analyse(tender) for tender in tenders]
    from costscout.rates.history import RateHistory

    history = RateHistory(rates)
    return [_with_history(tender, history, date) for tender in tenders]


def _with_history(tender: Tender, history: "RateHistory", date: datetime.date | None) -> BidAnalysis:
    def past_rates(table: BidTable) -> tuple[dict[BidRow, PastRate], list[str]]:
        # The history knows its own copy of the contract by the lowest bid.
        job = [line for line in table.bids[0].lines if line.amount]
        estimator = history.estimator(job, date=date, stated_date=tender.date, currency=table.currency)
        rows = [row for row in table.rows if row.is_measured]
        estimates = estimator.estimate_all([row.line for row in rows], nearest=0)
        found = {
            row: PastRate(each.rate, each.p10, each.p90, each.observations)
            for row, each in zip(rows, estimates, strict=True)
            if each.rate and each.p10 and each.p90
        }
        used = estimator.used
        notes = [f"Past bids: {used.summary}", *used.notes]
        if used.contracts and not (tender.date or used.own):
            notes.append("The bids have no date, so they are taken to be later than all of the history.")
        if used.contracts:
            notes.append(f"The history has rates for {len(found):,} of {counted(len(table.rows), 'line')}.")
        return found, notes

    return analyse(tender, past_rates)
