"""Which of several price sets the user means, and whether they have confirmed one that is in doubt."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.costing.measures.money import show_money
from costscout.costing.measures.numbers import possible_values
from costscout.ingest.schedules.layouts.layout import Layout
from costscout.ingest.schedules.source import Source
from costscout.ingest.schedules.summary import PriceSetSummary
from costscout.ingest.schedules.vocabulary import mentions, words

LOWEST = "lowest"


@dataclass(frozen=True)
class WhoToAsk:
    """Who can answer the questions of an import. A question that nobody can answer is refused with an error."""

    pick: Callable[[Sequence[PriceSetSummary]], int] | None = None
    """Gives the number of an offer, counted from 1."""
    confirm: Callable[[PriceSetSummary], bool] | None = None
    reader: Callable[[Source], Layout | None] | None = None
    """A model that proposes a layout."""


NOBODY = WhoToAsk()


def listing(offers: Sequence[PriceSetSummary]) -> str:
    return "\n".join(
        f"{number:>4}  {offer.summary}{', in doubt' * bool(offer.doubts and offer.total is not None)}"
        for number, offer in enumerate(offers, 1)
    )


def picked(offers: Sequence[PriceSetSummary], pick: int | str) -> PriceSetSummary:
    """The set that `pick` names: by its number, as `lowest`, or by a part of its name."""
    if isinstance(pick, int):
        found = [offers[pick - 1]] if 1 <= pick <= len(offers) else []
    else:
        found = _lowest(offers) if pick.strip().lower() == LOWEST else _named(offers, pick)
    if len(found) == 1:
        return found[0]
    wish = pick if isinstance(pick, int) else repr(one_line(pick, 60))
    problem = f"{len(found)} price sets fit {wish}" if found else f"there is no price set {wish}"
    known = f"the price sets are\n{listing(offers)}" if offers else "no price set was found"
    raise UserError(f"{problem}: {known}", options=["pick"])


def _named(offers: Sequence[PriceSetSummary], name: str) -> list[PriceSetSummary]:
    wish = " ".join(words(name))
    for text_of in (lambda offer: offer.label, lambda offer: f"{offer.file} {offer.label}"):
        if found := [offer for offer in offers if wish and wish in " ".join(words(text_of(offer)))]:
            found = [offer for offer in found if words(offer.label) == words(name)] or found
            return [offer for offer in found if offer.total is not None] or found
    return []


def _lowest(offers: Sequence[PriceSetSummary]) -> list[PriceSetSummary]:
    """The lowest on corrected arithmetic, of bids for the same work. Bills or contracts side by side are refused."""
    priced = [offer for offer in offers if offer.total is not None]
    bids = [offer for offer in priced if offer.role == "bid" and not mentions(offer.label, "statistic")] or priced
    counts = [offer.lines for offer in bids]
    are_rivals = len({offer.work for offer in bids}) == 1 or len({offer.file for offer in bids}) == len(bids)
    if bids and (not are_rivals or min(counts) < 0.7 * max(counts) or len({bid.currency for bid in bids} - {None}) > 1):
        raise UserError(
            f"these are not bids for the same work, so none is the lowest:\n{listing(offers)}", options=["pick"]
        )
    totals = [bid.corrected_total or bid.total or Decimal(0) for bid in bids]
    lowest = [bid for bid, total in zip(bids, totals, strict=True) if total == min(totals)]
    # Quantities that most of the bids share are the tender's.
    sums = Counter(bid.quantity_sum for bid in bids)
    tendered = next((each for each, count in sums.items() if count * 2 > len(bids)), Decimal(0))
    if any(offer.items_not_bid or 0 < offer.quantity_sum < tendered for offer in lowest):
        raise UserError(f"the lowest total is not for all of the work:\n{listing(offers)}", options=["pick"])
    return lowest


def with_total(offers: Sequence[PriceSetSummary], typed: str) -> list[PriceSetSummary]:
    """The sets with the total that a person has typed, who may have left out the cents."""
    values = possible_values(typed)
    if not values:
        raise UserError(f"the expected total {one_line(typed, 40)!r} is no figure", options=["expect_total"])
    found = [
        offer
        for offer in offers
        if offer.total is not None
        and any(offer.total == value or (value % 1 == 0 and abs(offer.total - value) < 1) for value in values)
    ]
    if not found:
        shown = offers[0].question if len(offers) == 1 and offers[0].doubts else listing(offers)
        raise UserError(
            f"no price set has the expected total of {show_money(max(values), None)}. There is:\n{shown or 'none'}",
            options=["expect_total", "layout", "assist"],
        )
    return found


def confirmed(offer: PriceSetSummary) -> PriceSetSummary:
    return offer.model_copy(update={"proof": "confirmed", "doubts": (), "sample": ""}) if offer.doubts else offer
