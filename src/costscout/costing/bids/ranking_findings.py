"""Findings about the ranking as a whole, such as a tie, or a correction that changes the lowest bidder."""

from collections.abc import Iterator, Mapping
from decimal import Decimal

from costscout.base.text import listed
from costscout.costing.bids.findings import WHOLE_BID, BidFinding, names, show_change
from costscout.costing.bids.offers import BASE, ZERO, Submission
from costscout.costing.bids.ranking import BidTable
from costscout.costing.measures.money import show_money

_FAR_FROM_ESTIMATE = Decimal("0.2")
"""The gap to the estimate that calls for a reason. For an only bid it is half as much."""


def ranking_findings(table: BidTable, not_ranked: Mapping[Submission, str]) -> list[BidFinding]:
    return [*_not_ranked(not_ranked, table), *_of_the_ranking(table), *_deciding_discount(table), *_identical(table)]


def _not_ranked(offers: Mapping[Submission, str], table: BidTable) -> Iterator[BidFinding]:
    for offer, why in offers.items():
        total = offer.as_bid()
        text = f"As read, it totals {show_money(total, offer.currency)}. {why}" if total else why
        text += f" The file says of it: {'; '.join(offer.remarks)}." * bool(offer.remarks)
        effect = "The ranking is incomplete without it." * bool(total and table.bids)
        yield BidFinding("not_ranked", offer, WHOLE_BID, abs(total), text, "", (), effect, bool(total), True)


def _of_the_ranking(table: BidTable) -> Iterator[BidFinding]:
    if not table.bids:
        return
    base, low, money = table.base, table.bids[0], table.money

    def finding(rule: str, bid: Submission | None, stake: Decimal, text: str, *, decides: bool = True) -> BidFinding:
        return BidFinding(rule, bid, WHOLE_BID, abs(stake), text, can_change_winner=decides, comes_first=decides)

    as_bid = table.lowest_with({bid: bid.as_bid() - total for bid, total in base.totals.items()})
    if as_bid != base.lowest:
        moved = max({*as_bid, *base.lowest}, key=lambda bid: (abs(bid.as_bid() - base.totals[bid]), bid.name))
        text = (
            f"As bid, {names(as_bid)} was lowest. On corrected arithmetic it is {names(base.lowest)}, since the total "
            f"of {moved.name} goes from {money(moved.as_bid())} to {money(base.totals[moved])}."
        )
        yield finding("changed_winner", moved, moved.as_bid() - base.totals[moved], text)
    if len(base.lowest) > 1:
        yield finding("tie", None, ZERO, f"{names(base.lowest)} have the same total, {money(base.totals[low])}.")
    for bid in table.bids:
        if bid.remarks:
            text = f"The file says of this bid: {'; '.join(bid.remarks)}. It is ranked on its price alone."
            yield finding("remark", bid, base.gap or ZERO if bid is low else ZERO, text, decides=bid in base.lowest)
    if len(bases := {bid.tax_basis for bid in table.bids} - {None}) > 1:
        said = (
            f"{basis}: {names(bid for bid in table.bids if bid.tax_basis == basis)}"
            for basis in sorted(map(str, bases))
        )
        yield finding("tax_basis", None, ZERO, f"The totals are not like for like. Prices {'; '.join(said)}.")
    if others := [each for each in table.combinations if each.lowest and not set(each.lowest) & set(base.lowest)]:
        cases = listed((f"with {each.alternate_names} it is {names(each.lowest)}" for each in others), 3, "; ")
        stake = max(each.totals.get(low, ZERO) - each.totals[each.lowest[0]] for each in others)
        yield finding(
            "alternates", None, max(stake, ZERO), f"On the base bid {names(base.lowest)} is lowest, but {cases}."
        )
    if base.estimate and base.estimate > 0:
        gap, limit = base.totals[low] - base.estimate, _FAR_FROM_ESTIMATE / (1 if len(table.bids) > 1 else 2)
        if abs(gap) > base.estimate * limit:
            text = (
                f"The bid is {show_change(gap / base.estimate)} {'above' if gap > 0 else 'below'} the estimate. Owners "
                f"commonly record a reason beyond {limit:.0%}{' for an only bid' * (len(table.bids) == 1)}."
            )
            question = "Please confirm that your total covers all of the work in the tender documents." * (gap < 0)
            yield BidFinding("far_from_estimate", low, WHOLE_BID, abs(gap), text, question)


def _deciding_discount(table: BidTable) -> Iterator[BidFinding]:
    """A finding if a discount changes the lowest bidder. A credit for measured work, such as salvage, is not one."""
    sums = [row for row in table.parts[BASE] if not row.is_measured]
    taken_off = {bid: -sum((min(row.amount(bid), ZERO) for row in sums), ZERO) for bid in table.bids}
    if (before := table.lowest_with(taken_off)) != table.base.lowest:
        bid = max(table.base.lowest, key=taken_off.__getitem__)
        amount = table.money(taken_off[bid])
        text = f"The total is after {amount} is taken off. Before all deductions, the lowest is {names(before)}."
        if taken_off[bid]:
            yield BidFinding("discount", bid, WHOLE_BID, taken_off[bid], text, "", (), "", True, True)


def _identical(table: BidTable) -> Iterator[BidFinding]:
    first: dict[tuple[Decimal, ...], Submission] = {}
    for bid in table.bids if len(table.rows) > 2 else ():
        if (other := first.setdefault(tuple(row.rate(bid) for row in table.rows), bid)) is not bid:
            text = f"Every rate equals that of {other.name}. Check that one bid was not entered twice."
            yield BidFinding("identical_prices", bid, WHOLE_BID, ZERO, text, comes_first=True)
