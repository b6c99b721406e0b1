"""Pricing a whole bill at the history's rates, and comparing those with the bill's own."""

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from costscout.base.frozen import Frozen
from costscout.costing.estimates.results import HistoryUsed, RateEstimate, position_in
from costscout.costing.measures.money import WIDE, Figure, round_money

if TYPE_CHECKING:
    from costscout.costing.estimates.estimator import RateEstimator


class BillLine(Frozen):
    id: str
    code: str | None
    section: str | None
    description: str
    unit: str
    quantity: Figure | None
    own_rate: Figure | None = None
    """The rate that the bill itself gives."""


class EstimatedLine(RateEstimate, BillLine):
    amount: Figure | None = None
    position: Literal["below", "within", "above"] | None = None
    """Where the bill's own rate lies against the interval."""
    difference: Figure | None = None
    """How much more the line costs at its own rate."""


class PricedBill(Frozen):
    file: str
    currency: str | None
    lines: tuple[EstimatedLine, ...]
    sum_of_lines: Figure
    total: Figure
    """The total of the priced lines. The low bid for them is as likely to be more as less."""
    p10: Figure
    p90: Figure
    own_total: Figure | None
    """The total of the same lines at the bill's own rates, if each of them has one."""
    lump_sum_share: float | None
    """What lump sums added to the other lines in the history's median contract."""
    history: HistoryUsed
    notes: tuple[str, ...]

    @property
    def priced(self) -> list[EstimatedLine]:
        return [line for line in self.lines if line.amount is not None]

    @property
    def unpriced(self) -> list[EstimatedLine]:
        return [line for line in self.lines if line.amount is None]


def price_bill(estimator: "RateEstimator", file: str, bill: Sequence[BillLine], notes: Sequence[str]) -> PricedBill:
    currency = estimator.used.currency
    lines = [_estimated(line, found, currency) for line, found in zip(bill, estimator.estimate_all(bill), strict=True)]
    priced = [line for line in lines if line.amount is not None]
    added = sum((line.amount for line in priced if line.amount), round_money(Decimal(0), currency))
    work = sum((line.amount for line in priced if line.amount and line.amount > 0), Decimal(0))
    total, p10, p90 = (
        round_money(added + work * Decimal(f"{times - 1:.4f}"), currency) for times in estimator.total_factors(bill)
    )
    differences = [line.difference for line in priced if line.difference is not None]
    return PricedBill(
        file=file,
        currency=currency,
        lines=tuple(lines),
        sum_of_lines=added,
        total=total,
        p10=p10,
        p90=p90,
        own_total=sum(differences, added) if priced and len(differences) == len(priced) else None,
        lump_sum_share=estimator.lump_sum_share(),
        history=estimator.used,
        notes=tuple(notes),
    )


def _estimated(line: BillLine, found: RateEstimate, currency: str | None) -> EstimatedLine:
    more: dict[str, object] = {}
    if found.rate and found.p10 and found.p90:
        if line.quantity is not None:
            more["amount"] = amount = round_money(WIDE.multiply(line.quantity, found.rate), currency)
        if (own := line.own_rate) is not None:
            more["position"] = position_in(own, found.p10, found.p90)
            if line.quantity is not None:
                more["difference"] = round_money(WIDE.multiply(line.quantity, own), currency) - amount
    return EstimatedLine.model_validate(dict(line) | dict(found) | more)
