"""High and low rates, against the other bids, the estimate and past bids."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from statistics import median
from typing import NamedTuple

from costscout.base.text import counted, listed
from costscout.costing.bids.findings import BidFinding, estimate_rate, item_name, rival_rates, show_change, show_rate
from costscout.costing.bids.flips import Flip
from costscout.costing.bids.offers import BASE, Submission
from costscout.costing.bids.ranking import BidTable
from costscout.costing.bids.table import BidRow
from costscout.costing.lines import is_token_rate
from costscout.costing.measures.money import round_money, show_quantity

MATERIAL = Decimal("0.005")
"""The least share of a bid's total that is worth a finding."""
_BANDS = ((Decimal("1.5"), MATERIAL), (Decimal("1.2"), Decimal("0.02")))
"""Pairs of a ratio and a share of the total. Rates often differ by half, so a smaller ratio needs more money."""
_NEAR = _BANDS[1][0]
_CLEAR = Decimal("1.1")


class PastRate(NamedTuple):
    """What the history expects of a line, and its 80% interval."""

    rate: Decimal
    low: Decimal
    high: Decimal
    observations: int


def odd_against_rivals(rate: Decimal, rivals: list[Decimal], quantity: Decimal, total: Decimal) -> Decimal | None:
    """The rivals' median, if the rate is far from it and clear of all of them, or all but one of four or more."""
    if not rivals or not _is_far(rate, usual := median(rivals), quantity, total):
        return None
    beside = sum(other * _CLEAR >= rate if rate > usual else other <= rate * _CLEAR for other in rivals)
    return usual if beside <= (len(rivals) >= 4) else None


def _is_far(rate: Decimal, usual: Decimal, quantity: Decimal, total: Decimal) -> bool:
    low, high = sorted((rate, usual))
    return any(high >= low * ratio and (high - low) * quantity >= abs(total) * share for ratio, share in _BANDS)


class RateRules:
    def __init__(self, table: BidTable, flips: list[Flip], history: Mapping[BidRow, PastRate]) -> None:
        self._table, self._history = table, history
        self._flips = {flip.row: flip for flip in flips}

    def findings(self, bid: Submission, *, in_full: bool) -> Iterator[BidFinding]:
        """At most one finding for each line. Rates are held against the estimate and the history only if `in_full`."""
        for row in self._table.rows:
            cell = row.cells.get(bid)
            if not cell or cell.amount <= 0 or cell.quantity <= 0 or row.is_percentage:
                continue
            if row.quantity in (None, cell.quantity) and (found := self._reference(row, bid, in_full=in_full)):
                yield self._finding(row, bid, *found)

    def close_quantities(self) -> Iterator[BidFinding]:
        """Findings on quantities that decide the winner. At stake is what the lowest bid loses after a 25% change."""
        for flip in (flip for flip in self._flips.values() if flip.is_near):
            winner, row = self._table.bids[0], flip.row
            room = flip.quantity / 4 - abs(flip.flips_at - flip.quantity)
            stake = round_money(room * abs(row.rate(winner) - row.rate(flip.to)), self._table.currency)
            text = (
                f"The rate is {show_rate(row.rate(winner))}, where {flip.to.name} asks {show_rate(row.rate(flip.to))}."
            )
            effect = about_flip(flip)
            yield BidFinding("close_quantity", winner, row.line.description, stake, text, "", (row,), effect, True)

    def _reference(self, row: BidRow, bid: Submission, *, in_full: bool) -> tuple[str, Decimal] | None:
        table, rate, quantity = self._table, row.rate(bid), row.cells[bid].quantity
        total, estimate, past = table.base.totals[bid], estimate_rate(row, table), self._history.get(row)
        rivals = list(rival_rates(row, bid, table).values())
        # Of two bids, the one near the estimate is not the odd one. Nor is a token rate that others share.
        is_confirmed = len(rivals) == 1 and estimate and max(rate, estimate) < min(rate, estimate) * _NEAR
        is_confirmed = is_confirmed or (is_token_rate(rate) and table.bids_at(row, rate) > 1)
        if not is_confirmed and (usual := odd_against_rivals(rate, rivals, quantity, total)):
            return "other_bids", usual
        if in_full and estimate and _is_far(rate, estimate, quantity, total):
            return "estimate", estimate
        if in_full and past and not past.low <= rate <= past.high and _is_far(rate, past.rate, quantity, total):
            return "history", past.rate
        return None

    def _finding(self, row: BidRow, bid: Submission, against: str, usual: Decimal) -> BidFinding:
        table, line, quantity = self._table, row.cells[bid].line, row.cells[bid].quantity
        excess, is_high = (line.rate - usual) * quantity, line.rate > usual
        rivals = rival_rates(row, bid, table)
        reference = {
            "other_bids": "the other bids' median" if len(rivals) > 1 else "the other bid",
            "estimate": "the estimate",
            "history": "what past bids suggest",
        }[against]
        if against == "other_bids" and len(rivals) < sum(row.amount(each) > 0 for each in table.bids) - 1:
            reference = "the median of the other bids that give a real rate"
        price = show_rate(line.rate) + (f" for each of {show_quantity(quantity, line.unit)}" * row.is_measured)
        side = "above" if is_high else "below"
        text = f"{price} is {show_change(line.rate / usual - 1)} {side} {reference}. {self._other_rates(row, bid)}"
        if against != "other_bids" and rivals and all((rate > usual) == is_high for rate in rivals.values()):
            cause = "this job" if against == "history" else "the estimate or the scope"
            text += f" Every bid is {side} it, which points to {cause}."
        question = (
            f"Please give the build-up of {show_rate(line.rate)} for {item_name(row)}, and say what it includes."
            if is_high
            else f"Please confirm that {show_rate(line.rate)} for {item_name(row)} covers all of the specified work."
        )
        effect, decides = self._effect(row, bid, excess if against == "other_bids" else None)
        stake = round_money(abs(excess), table.currency)
        return BidFinding(
            f"{side}_{against}", bid, row.line.description, stake, text, question, (row,), effect, decides
        )

    def _other_rates(self, row: BidRow, bid: Submission) -> str:
        table = self._table
        rates = [
            f"{each.name} {show_rate(row.rate(each))}" for each in table.bids if each is not bid and row.rate(each)
        ]
        said = [f"Other bids: {listed(rates, 4, '; ')}."] if rates else []
        if estimate := estimate_rate(row, table):
            said.append(f"Estimate: {show_rate(estimate)}.")
        if past := self._history.get(row):
            interval = f"{show_rate(past.low)} to {show_rate(past.high)}"
            said.append(
                f"Past bids: {show_rate(past.rate)} ({interval}, from {counted(past.observations, 'contract')})."
            )
        return " ".join(said)

    def _effect(self, row: BidRow, bid: Submission, excess: Decimal | None) -> tuple[str, bool]:
        table, gap = self._table, self._table.base.gap
        if row.line.part != BASE or not gap:
            return "", False
        decides = excess is not None and table.lowest_with({bid: -excess * row.cells[bid].weight}) != table.base.lowest
        winner, second = table.bids[:2]
        if bid is not winner:
            return "At the others' rate, this bid would be lowest." * decides, decides
        said, lead = [], row.amount(second) - row.amount(winner)
        if lead >= gap / 4:
            share = "more than the whole" if lead > gap else f"{lead / gap:.0%} of the"
            said.append(f"It holds {share} margin of {table.money(gap)} over {second.name}.")
        if decides and lead <= gap:
            said.append("At the others' rate, this bid would not be lowest.")
        if (flip := self._flips.get(row)) and abs(flip.change) <= 1:
            said.append(about_flip(flip))
        return " ".join(said), decides or bool(flip and flip.is_near)


def about_flip(flip: Flip) -> str:
    way = "more" if flip.change > 0 else "less"
    at = show_quantity(flip.flips_at, flip.row.line.unit)
    return f"{flip.to.name} would be lowest at {at}, {show_change(flip.change)} {way} than tendered."
