"""The order of the bids: on the base bid, and with each combination of alternates."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import combinations

from costscout.costing.bids.offers import BASE, ZERO, BidPart, Submission
from costscout.costing.bids.table import BidRow, tabulate
from costscout.costing.measures.money import show_money
from costscout.costing.measures.units import unit_key

MOST_COMBINED = 8
"""Alternates, which make 256 combinations. Of more, each is taken alone and all are added in their order."""


@dataclass(frozen=True)
class Ranking:
    alternates: tuple[BidPart, ...]
    totals: dict[Submission, Decimal]
    """The lowest first. A bidder who has not priced one of the alternates is not among them."""
    estimate: Decimal | None

    @property
    def alternate_names(self) -> str:
        return " + ".join(part.name for part in self.alternates)

    @cached_property
    def ranks(self) -> dict[Submission, int]:
        """Equal totals share a rank."""
        first: dict[Decimal, int] = {}
        return {bid: first.setdefault(total, rank) for rank, (bid, total) in enumerate(self.totals.items(), 1)}

    @cached_property
    def lowest(self) -> list[Submission]:
        return [bid for bid, rank in self.ranks.items() if rank == 1]

    @cached_property
    def gap(self) -> Decimal | None:
        """How much dearer the second bid is than the first."""
        totals = list(self.totals.values())
        return totals[1] - totals[0] if len(totals) > 1 else None


class BidTable:
    """The offers for one contract, all in one currency and none in doubt."""

    def __init__(self, offers: Sequence[Submission], currency: str | None) -> None:
        self.currency = currency
        self.parts = tabulate(offers, currency)
        self.rows: list[BidRow] = [row for rows in self.parts.values() for row in rows]
        self.estimate = next((offer for offer in offers if offer.role == "estimate"), None)
        self.totals = {
            part: {
                offer: sum((row.amount(offer) for row in rows), ZERO)
                for offer in offers
                if offer.role != "form" and _has_priced(offer, part, rows)
            }
            for part, rows in self.parts.items()
        }
        self.alternates = [part for part, totals in self.totals.items() if part != BASE and totals]
        self.base = self._ranking(())
        self.bids = list(self.base.totals)

    @cached_property
    def combinations(self) -> list[Ranking]:
        """The base bid alone comes first."""
        return [self.base, *map(self._ranking, _choices([part for part in self.alternates if not part.replaces_work]))]

    @cached_property
    def either_or(self) -> list[list[BidRow]]:
        """Groups of lines that a bidder may choose among: they share a quantity, and each bid prices just one."""
        alike: defaultdict[object, list[BidRow]] = defaultdict(list)
        for row in self.rows:
            if row.is_measured and not all(map(row.amount, self.bids)):
                alike[row.line.part, row.quantity].append(row)
        return [
            rows
            for rows in alike.values()
            if len(rows) > 1
            and len({unit_key(row.line.unit) for row in rows} - {""}) < 2
            and all(sum(bool(row.amount(bid)) for row in rows) == 1 for bid in self.bids)
        ]

    @cached_property
    def choices(self) -> set[BidRow]:
        return {row for rows in self.either_or for row in rows}

    @property
    def is_cut_short(self) -> bool:
        return sum(not part.replaces_work for part in self.alternates) > MOST_COMBINED

    def money(self, amount: Decimal) -> str:
        return show_money(amount, self.currency)

    def bids_at(self, row: BidRow, rate: Decimal) -> int:
        """How many bids price the row at exactly this rate."""
        return sum(row.rate(bid) == rate for bid in self.bids)

    def lowest_with(self, changes: Mapping[Submission, Decimal]) -> list[Submission]:
        """Who would have the lowest base bid if these sums were added."""
        totals = {bid: total + changes.get(bid, ZERO) for bid, total in self.base.totals.items()}
        least = min(totals.values(), default=None)
        return [bid for bid, total in totals.items() if total == least]

    def _ranking(self, alternates: tuple[BidPart, ...]) -> Ranking:
        totals = {
            offer: sum((self.totals[part][offer] for part in alternates), total)
            for offer, total in self.totals[BASE].items()
            if all(offer in self.totals[part] for part in alternates)
        }
        bids = sorted((offer for offer in totals if offer.role == "bid"), key=lambda bid: (totals[bid], bid.name))
        estimate = totals.get(self.estimate) if self.estimate else None
        return Ranking(alternates, {bid: totals[bid] for bid in bids}, estimate)


def _has_priced(offer: Submission, part: BidPart, rows: Sequence[BidRow]) -> bool:
    """Whether the offer has a price for the part. For an alternate, `No change` is one."""
    is_free = part != BASE and all((cell := row.cells.get(offer)) and cell.line.is_free for row in rows)
    return is_free or any(row.amount(offer) for row in rows)


def _choices(alternates: list[BidPart]) -> Iterator[tuple[BidPart, ...]]:
    """The sets of alternates to rank. None holds two that exclude each other."""
    count = len(alternates)
    if count <= MOST_COMBINED:
        every = (chosen for size in range(1, count + 1) for chosen in combinations(alternates, size))
        yield from (
            chosen for chosen in every if not any(one.excludes(other) for one, other in combinations(chosen, 2))
        )
        return
    yield from ((part,) for part in alternates)
    chosen: tuple[BidPart, ...] = ()
    for size, part in enumerate(alternates, 1):
        chosen = (*(earlier for earlier in chosen if not earlier.excludes(part)), part)
        if len(chosen) > 1 and (size < 2**MOST_COMBINED or size == count):
            yield chosen
