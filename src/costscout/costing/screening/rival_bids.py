"""The main findings of the comparison of bids, as leads on the bid that is the baseline."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from costscout.base.text import numbered, one_line
from costscout.costing.baseline import Baseline
from costscout.costing.bids.analysis import bid_findings
from costscout.costing.bids.findings import in_order
from costscout.costing.bids.flips import find_flips
from costscout.costing.bids.front_loading import FrontLoading
from costscout.costing.bids.offers import ZERO, OfferLine, Submission
from costscout.costing.bids.ranking import BidTable
from costscout.costing.bids.rates import MATERIAL, RateRules
from costscout.costing.price_sets import StoredPriceSet
from costscout.costing.screening.common import lead
from costscout.costing.screening.survey import ScreeningLead

_MOST_LEADS = 8
_OF_THE_BID_ALONE = ("wrong_extension", "wrong_percentage", "missing_price")


def against_other_bids(baseline: Baseline, others: Sequence[StoredPriceSet]) -> Iterator[ScreeningLead]:
    """If the baseline is an estimate, it is compared with the bids as a bid would be, but is not ranked."""
    rivals = [Submission.of(each) for each in others if each.may_be_in(baseline.currency)]
    if not (rivals := rivals if others else _from_reference_rates(baseline)):
        return
    own = Submission.of(StoredPriceSet.of(baseline))
    is_a_bid, own.role = own.role == "bid", "bid"
    table = BidTable([own, *(each for each in rivals if is_a_bid or each.role == "bid")], baseline.currency)
    if own not in table.bids:
        return
    has_totals = is_a_bid and bool(others)
    flips = find_flips(table) if has_totals else []
    rules = RateRules(table, flips, {})
    found = [
        each
        for each in bid_findings(table, own, rules, FrontLoading(table) if others else None, in_full=True)
        if each.rows and each.rule not in _OF_THE_BID_ALONE and each.at_stake >= abs(baseline.total) * MATERIAL
    ]
    for each in in_order(found, table, flips)[:_MOST_LEADS]:
        title, detail = f"{each.title}: {one_line(each.description, 60)}", each.full_text if has_totals else each.text
        lines = [baseline.lines[row.cells[own].position] for row in each.rows]
        yield lead(each.rule, title, one_line(detail), lines, each.at_stake)


def _from_reference_rates(baseline: Baseline) -> list[Submission]:
    """Rebuilds the rival bids from the rates on the lines, which is all that a hand-written or older baseline has."""
    rates: defaultdict[str, dict[int, OfferLine]] = defaultdict(dict)
    if not any(line.reference_rates for line in baseline.lines):
        return []
    own = Submission.of(StoredPriceSet.of(baseline)).lines
    for position, line in enumerate(baseline.lines):
        for each in line.reference_rates:
            name = next(name for name in numbered(each.label) if position not in rates[name])
            rates[name][position] = replace(own[position], rate=each.rate, amount=each.rate * line.quantity)
    return [
        Submission(name, "bid", [lines.get(n) or replace(line, rate=ZERO, amount=None) for n, line in enumerate(own)])
        for name, lines in rates.items()
    ]
