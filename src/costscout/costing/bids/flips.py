"""The quantity of a line at which another bidder would be the lowest, with all else as it is."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import NamedTuple

from costscout.costing.bids.offers import BASE, ZERO, Submission
from costscout.costing.bids.ranking import BidTable
from costscout.costing.bids.table import BidRow
from costscout.costing.measures.money import WIDE

NEAR = Decimal("0.25")
"""A change of quantity that contracts commonly allow without new rates."""


class Flip(NamedTuple):
    row: BidRow
    quantity: Decimal
    flips_at: Decimal
    """Where the two totals meet, rounded away from the tender's quantity."""
    to: Submission

    @property
    def change(self) -> Decimal:
        return self.flips_at / self.quantity - 1

    @property
    def is_near(self) -> bool:
        return abs(self.change) <= NEAR


def find_flips(table: BidTable) -> list[Flip]:
    """The smallest change first. Bids that are tied have no winner to change."""
    if len(table.base.lowest) != 1:
        return []
    # The quantities of lines that a bidder chooses between only change together.
    flips = (_nearest(row, table) for row in table.parts[BASE] if row.is_measured and row not in table.choices)
    return sorted(filter(None, flips), key=lambda flip: abs(flip.change))


def _nearest(row: BidRow, table: BidTable) -> Flip | None:
    """The smallest change in the row's quantity at which a rival draws level."""
    quantity, totals = row.quantity, table.base.totals
    if not quantity or quantity < 0:
        return None
    winner, *rivals = table.bids
    own, nearest = _slope(row, winner), None
    for rival in rivals:
        if gain := own - _slope(row, rival):
            change = (totals[rival] - totals[winner]) / gain
            # Of two rivals who draw level at once, the one who gains faster goes on to win.
            if quantity + change > 0 and (nearest is None or (abs(change), -abs(gain)) < nearest[0]):
                nearest = (abs(change), -abs(gain)), change, rival
    if nearest is None:
        return None
    _, change, rival = nearest
    step = Decimal("0.01" if quantity >= 10 else "0.0001")
    return Flip(
        row, quantity, (quantity + change).quantize(step, ROUND_CEILING if change > 0 else ROUND_FLOOR, WIDE), rival
    )


def _slope(row: BidRow, bid: Submission) -> Decimal:
    """What one more unit adds to the bid's total."""
    cell = row.cells.get(bid)
    return cell.line.rate * cell.weight if cell and cell.amount and cell.quantity == row.quantity else ZERO
