"""Analysing each contract, with the price history if there is one."""

from collections.abc import Sequence

from costscout.base.errors import UserError
from costscout.base.text import alphanumeric, listed, one_line
from costscout.costing.bids.analysis import BidAnalysis, Tender, analyse


def named(tenders: Sequence[Tender], name: str) -> list[Tender]:
    wish = alphanumeric(name)
    found = [tender for tender in tenders if wish in alphanumeric(tender.name)]
    if not found:
        known = listed((tender.name for tender in tenders), 30)
        raise UserError(f"no contract is called {one_line(name, 60)!r}. There are: {known}", options=["contract"])
    return [tender for tender in found if alphanumeric(tender.name) == wish] or found


def compare(tenders: Sequence[Tender]) -> list[BidAnalysis]:
    return [analyse(tender) for tender in tenders]
