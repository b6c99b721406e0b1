"""Whole price sets for one job, the bids and the estimate, and what they say of the baseline's lines."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from costscout.base.frozen import Frozen
from costscout.costing.baseline import Baseline, CostLine, PriceRole, ReferenceRate
from costscout.costing.items import ListedWork, align
from costscout.costing.measures.money import Figure

SAME_JOB = 0.7
"""The share of each list's lines that the other must have too, in the same quantity. Bidders skip and add some."""


@dataclass(frozen=True, slots=True)
class PricedLine:
    code: str | None
    section: str | None
    description: str
    unit: str
    quantity: Figure
    rate: Figure
    amount: Figure


class StoredPriceSet(Frozen):
    name: str
    """The bidder; or the sheet or file, where it names none."""
    role: PriceRole
    date: str | None
    file: str
    currency: str | None
    stated_total: Figure | None
    lines: tuple[PricedLine, ...]

    def may_be_in(self, currency: str | None) -> bool:
        return self.currency is None or currency in (None, self.currency)

    @classmethod
    def of(cls, baseline: Baseline) -> Self:
        origin = baseline.origin
        return cls(
            name=(origin.bidder or origin.label) if origin else "the baseline",
            role=origin.role if origin else "bid",
            date=origin.price_date if origin else None,
            file=origin.file if origin else "",
            currency=baseline.currency,
            stated_total=baseline.stated_total,
            lines=tuple(
                PricedLine(each.code, each.section, each.description, each.unit, each.quantity, each.rate, each.amount)
                for each in baseline.lines
            ),
        )


class OtherPriceSets(Frozen):
    """`price-sets.json`: those for the same job that did not become the baseline."""

    format: Literal[1] = 1
    sets: tuple[StoredPriceSet, ...]


def price_the_same_job(lines: Sequence[ListedWork], others: Sequence[ListedWork]) -> bool:
    least = SAME_JOB * max(len(lines), len(others))
    if min(len(lines), len(others)) < least:
        return False
    return (
        sum(lines[ours].quantity == others[theirs].quantity for ours, theirs in align(lines, others).items()) >= least
    )


def with_reference_rates(baseline: Baseline, others: Iterable[StoredPriceSet]) -> Baseline:
    """Gives each line the other bidders' rates. An estimate is no offer, and a zero rate is work priced elsewhere."""
    bids = [each for each in others if each.role == "bid" and each.may_be_in(baseline.currency)]
    if not bids:
        return baseline
    aligned = [(bid, align(baseline.lines, bid.lines)) for bid in bids]

    def with_rates(position: int, line: CostLine) -> CostLine:
        rates = ((bid.name, bid.lines[pairs[position]].rate) for bid, pairs in aligned if position in pairs)
        references = tuple(ReferenceRate(label=name, rate=rate) for name, rate in rates if rate)
        return line.model_copy(update={"reference_rates": references})

    return baseline.with_lines(with_rates(position, line) for position, line in enumerate(baseline.lines))
