"""How good a history is: its later lettings predicted from the earlier ones, beside the weighted average."""

import datetime
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from costscout.base.frozen import Frozen
from costscout.costing.estimates.intervals import fit, trial_of
from costscout.costing.estimates.observations import Floats, Indexes, Observations, sums

_PERIODS = 4
_YEAR = 365


class Errors(Frozen):
    """Shares, so 0.25 is 25%."""

    median_line: float
    money_weighted: float
    """The sum of the lines' absolute errors over the sum of their amounts."""
    median_contract: float
    """The median error in the total of a contract's priced lines."""
    bias: float
    """By how much all predicted totals together exceed what was bid."""


class Backtest(Frozen):
    contracts: int
    """How many later contracts had a line that could be priced."""
    lines: int
    first: datetime.date | None = None
    last: datetime.date | None = None
    money_priced: float = 0
    """The share of the later low bids' money that lies in these lines."""
    model: Errors | None = None
    weighted_average: Errors | None = None
    inside_interval: float | None = None
    interval_width: float | None = None
    """P90 over P10, for the median line."""
    totals_inside_interval: float | None = None


class Predictions(NamedTuple):
    """A column for each figure, with a row for each later line that could be priced.

    The last three columns are for the whole contract that the line belongs to.
    """

    start: Indexes
    """The day from which contracts were held back."""
    contract: Indexes
    item: Indexes
    quantity: Floats
    price: Floats
    average: Floats
    rate: Floats
    p10: Floats
    p90: Floats
    total: Floats
    total_p10: Floats
    total_p90: Floats


def predictions(history: Observations) -> Predictions | None:
    """Predicts each period, with its intervals, from a fit of the contracts before it."""
    periods = [each for start, end in _periods(history) for each in _predicted(history, start, end)]
    return Predictions._make(map(np.concatenate, zip(*periods, strict=True))) if periods else None


def backtest(history: Observations) -> Backtest:
    if not (found := predictions(history)):
        return Backtest(contracts=0, lines=0)
    contracts, firsts, contract = np.unique(found.contract, return_index=True, return_inverse=True)
    paid = sums(contract, found.quantity * found.price, len(contracts))
    is_later = history.days[history.contract] >= next(_periods(history))[0]
    return Backtest(
        contracts=len(contracts),
        lines=len(contract),
        first=datetime.date.fromordinal(history.days[contracts[0]]),
        last=datetime.date.fromordinal(history.days[contracts[-1]]),
        money_priced=_share(paid.sum() / (history.quantity * history.price)[is_later].sum()),
        model=errors_of(found, found.rate, found.total[firsts]),
        weighted_average=errors_of(found, found.average),
        inside_interval=_inside(found.price, found.p10, found.p90),
        interval_width=round(float(np.median(found.p90 / found.p10)), 2),
        totals_inside_interval=_inside(paid, found.total_p10[firsts], found.total_p90[firsts]),
    )


def errors_of(found: Predictions, rates: Floats, totals: Floats | None = None) -> Errors:
    """The errors of any method's rates. Without `totals`, a contract's total is the sum of its lines."""
    contracts, contract = np.unique(found.contract, return_inverse=True)
    paid = sums(contract, found.quantity * found.price, len(contracts))
    totals = sums(contract, found.quantity * rates, len(contracts)) if totals is None else totals
    return Errors(
        median_line=_share(np.median(np.abs(rates / found.price - 1))),
        money_weighted=_share((np.abs(rates - found.price) * found.quantity).sum() / paid.sum()),
        median_contract=_share(np.median(np.abs(totals / paid - 1))),
        bias=_share(totals.sum() / paid.sum() - 1),
    )


def _periods(history: Observations) -> Iterator[tuple[int, int]]:
    """The four test periods, which cover the last year.

    They start earlier if that year has fewer than 100 contracts, but never cover more than half of the contracts.
    """
    days = history.days
    if not len(days) or days[0] == days[-1]:
        return iter(())
    start = min(days[-1] + 1 - _YEAR, days[max(len(days) - 100, 0)])
    start = max(start, days[len(days) // 2], days[days > days[0]][0])
    return pairwise(sorted(set(np.linspace(start, days[-1] + 1, _PERIODS + 1).round().astype(int).tolist())))


def _predicted(history: Observations, start: int, end: int) -> Iterator[Predictions]:
    day = history.days[history.contract]
    earlier = history.only(day < start)
    later = history.only((day >= start) & (day < end) & ~history.is_lump[history.item])
    if not len(later.item) or not (found := fit(earlier)):
        return
    _, lines, jobs, years, price = trial_of(found.model, later)
    if not len(price):
        return
    rates = found.rates(lines, jobs, years)
    totals = found.totals(lines, rates, len(jobs.size), years)
    average = _weighted_averages(earlier, start)[lines.item]
    starts = np.full(len(price), start)
    yield Predictions._make(
        [starts, lines.job, lines.item, lines.quantity, price, average, *rates, *(each[lines.job] for each in totals)]
    )


def _weighted_averages(earlier: Observations, start: int) -> Floats:
    """The averages that agencies publish: an item's money over its quantity in the low bids.

    They are of the last year, or of all years for an item that was not bought in the last.
    """
    items, is_recent = len(earlier.items), earlier.days[earlier.contract] >= start - _YEAR
    counts = is_recent | (sums(earlier.item, is_recent, items) == 0)[earlier.item]
    money, quantity = (
        sums(earlier.item, each * counts, items) for each in (earlier.quantity * earlier.price, earlier.quantity)
    )
    return money / np.where(quantity > 0, quantity, 1)


def _inside(values: Floats, low: Floats, high: Floats) -> float:
    return _share(((low <= values) & (values <= high)).mean())


def _share(value: float | np.floating) -> float:
    return round(float(value), 4)
