"""A finding about a bid, and the wording and reference rates that the rules share."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from statistics import median

from costscout.base.text import listed, one_line
from costscout.costing.bids.flips import Flip
from costscout.costing.bids.offers import BASE, Submission
from costscout.costing.bids.ranking import BidTable
from costscout.costing.bids.table import BidRow
from costscout.costing.lines import is_token_rate

WHOLE_BID = "The whole bid"
"""The description of a finding that concerns no single line."""
TITLES = {
    "changed_winner": "Correction changes the lowest bidder",
    "unread": "Not read",
    "not_ranked": "Not ranked",
    "remark": "Remark in the file",
    "tie": "Tie",
    "alternates": "Alternates change the lowest bidder",
    "discount": "A discount changes the lowest bidder",
    "tax_basis": "Tax is treated differently",
    "identical_prices": "The same prices",
    "far_from_estimate": "Far from the estimate",
    "wrong_extension": "Wrong extension",
    "wrong_total": "Wrong total",
    "wrong_percentage": "Percentage does not fit",
    "changed_quantity": "Changed quantity",
    "changed_wording": "Changed wording",
    "missing_price": "Missing price",
    "added_line": "Added line",
    "token_price": "Token price",
    "front_loading": "Front-loading",
    "above_other_bids": "High against the other bids",
    "below_other_bids": "Low against the other bids",
    "above_estimate": "High against the estimate",
    "below_estimate": "Low against the estimate",
    "above_history": "High against past bids",
    "below_history": "Low against past bids",
    "close_quantity": "Quantity decides",
}


@dataclass(frozen=True)
class BidFinding:
    """A fact and a question. It is never a saving, and never a charge against a bidder."""

    rule: str
    bid: Submission | None
    description: str
    at_stake: Decimal
    text: str
    question: str = ""
    """The question to put to the bidder. It gives away no other bidder's price."""
    rows: tuple[BidRow, ...] = ()
    effect: str = ""
    """What it means for the order of the bids."""
    can_change_winner: bool = False
    comes_first: bool = False
    """It must be settled before the ranking can be relied on."""

    @property
    def title(self) -> str:
        return TITLES[self.rule]

    @property
    def full_text(self) -> str:
        return sentences(self.text, self.effect)


def in_order(findings: Iterable[BidFinding], table: BidTable, flips: Iterable[Flip]) -> list[BidFinding]:
    """Sorts by the money at stake, after the findings that come first.

    The money counts double where it could change the winner, half in an alternate, and a tenth outside the lowest bid.
    """
    rules, near = list(TITLES), {flip.row for flip in flips if flip.is_near}

    def place(finding: BidFinding) -> tuple[int, Decimal]:
        is_paid = finding.bid is None or finding.bid in table.base.lowest
        is_base = not finding.rows or finding.rows[0].line.part == BASE
        weight = (10 if is_paid else 1) * (2 if is_base else 1) * (2 if finding.can_change_winner else 1)
        weight *= 2 if is_paid and near.intersection(finding.rows[:1]) else 1  # no price has to change for that
        return rules.index(finding.rule) if finding.comes_first else len(rules), -finding.at_stake * weight

    return sorted(findings, key=place)


def rival_rates(row: BidRow, bid: Submission, table: BidTable) -> dict[Submission, Decimal]:
    """The other bids' rates for the same quantity, without tokens.

    A rate of 1 is a token only beside far higher ones.
    """
    rates = {
        each: cell.line.rate
        for each in table.bids
        if each is not bid and (cell := row.cells.get(each)) and cell.amount > 0 and cell.line.rate > 0
        if row.quantity is None or row.quantity == cell.quantity
    }
    if not any(map(is_token_rate, rates.values())):
        return rates
    highest = max(*rates.values(), row.rate(bid))
    return {each: rate for each, rate in rates.items() if not (is_token_rate(rate) and highest >= 10 * rate)}


def estimate_rate(row: BidRow, table: BidTable) -> Decimal | None:
    cell = row.cells.get(table.estimate) if table.estimate else None
    is_comparable = cell and (cell.quantity == 1) == (row.line.quantity == 1) and min(cell.amount, cell.quantity) > 0
    return cell.line.rate if cell and is_comparable else None


def usual_rate(row: BidRow, bid: Submission, table: BidTable) -> tuple[Decimal, str] | None:
    """What the line would cost from someone else, and whose rate that is."""
    if rates := rival_rates(row, bid, table):
        return median(rates.values()), "the other bids' median" if len(rates) > 1 else f"the rate of {names(rates)}"
    return (rate, "the estimate's rate") if (rate := estimate_rate(row, table)) else None


def sentences(*parts: str) -> str:
    """Joins sentences, with no second full stop after one that ends in `Inc.`."""
    return re.sub(r"(?<=\w)\.\.(?!\.)", ".", " ".join(filter(None, parts)))


def names(offers: Iterable[Submission]) -> str:
    return listed((offer.name for offer in offers), separator=" and ")


def item_name(row: BidRow) -> str:
    """The line's number and description, by which a bidder can find it."""
    line = row.line
    part = "" if line.part == BASE else f" in {line.part.name}"
    return f'{f"item {line.code}, " if line.code else ""}"{one_line(line.description, 80)}"{part}'


def show_rate(rate: Decimal) -> str:
    return f"{rate:,.4f}".removesuffix("0").removesuffix("0")


def show_change(share: Decimal) -> str:
    """A share as a percentage, without its sign, and never rounded to zero."""
    size = abs(share)
    return "under 0.1%" if 0 < size < Decimal("0.0005") else f"{size:,.1%}" if size < 1 else f"{size:,.0%}"
