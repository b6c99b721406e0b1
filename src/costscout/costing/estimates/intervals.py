"""The 80% interval of a rate and of a total, from the model's errors on contracts that it had not seen."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from costscout.costing.estimates.model import YEAR, JobLines, JobTraits, PriceModel, fit_model, lines_and_traits
from costscout.costing.estimates.observations import Floats, Indexes, Observations, sums

_NORMAL_P90 = 1.2816
_TRIALS = 3
_MOST_TRIED = 400
"""The most contracts that are held back. The latest are held back in turn, and predicted from earlier ones."""

_USUAL_BOUNDS = np.array([-1.9, 1.9])
"""P10 and P90 in units of a line's scale, until a history shows its own."""
_USUAL_JOB = 0.3
"""The standard deviation of the error that all lines of a job share, in logarithms."""
_TRUSTED_FROM_LINES, _TRUSTED_FROM_CONTRACTS = 60, 10
_CONTRACT_CLASSES = (2, 4, 16)
_AMOUNT_CLASSES = (0.45, 0.85)
_FEW_BIDS, _PER_EXTRAPOLATION, _PER_YEAR = 0.8, 0.12, 0.04
_LONGEST_TREND = 5


class Rates(NamedTuple):
    rate: Floats
    p10: Floats
    p90: Floats


class JobTotals(NamedTuple):
    total: Floats
    p10: Floats
    p90: Floats


@dataclass(frozen=True)
class Fit:
    model: PriceModel
    amounts: Floats
    """The limits between small, middling and large lines, whose errors differ."""
    bounds: Floats
    """P10 and P90 for each class of line."""
    job: float
    """The standard deviation of the error that all lines of a job share, in logarithms."""

    def rates(self, lines: JobLines, jobs: JobTraits, years: Floats | float = 0.0) -> Rates:
        """`years` is the time since the history's last letting."""
        model = self.model
        rate = np.exp(model.predict(lines, jobs) + model.trend * np.minimum(years, _LONGEST_TREND))
        scale = np.hypot(_scale(model, lines), _PER_YEAR * np.asarray(years))
        low, high = self.bounds[_classes(model, lines, rate, self.amounts)].T
        return Rates(rate, rate * np.exp(low * scale), rate * np.exp(high * scale))

    def totals(self, lines: JobLines, rates: Rates, jobs: int, years: Floats | float = 0.0) -> JobTotals:
        """The total of each job, with its interval."""
        total, variance = _total_and_variance(lines, rates, jobs)
        drift = np.zeros(jobs)
        drift[lines.job] = _PER_YEAR * np.asarray(years)
        reach = np.exp(_NORMAL_P90 * np.sqrt(variance + self.job**2 + drift**2))
        # No total varies more than if all its lines moved as one.
        least, most = (sums(lines.job, each * lines.quantity, jobs) for each in (rates.p10, rates.p90))
        return JobTotals(total, np.maximum(total / reach, least), np.minimum(total * reach, most))


class Trial(NamedTuple):
    """A model fitted to some contracts, with the lines of other contracts that it can price and their real prices."""

    model: PriceModel
    lines: JobLines
    jobs: JobTraits
    years: Floats
    price: Floats


def fit(history: Observations) -> Fit | None:
    """None if the history has nothing but lump sums."""
    seen = history.only(~history.is_lump[history.item])
    if not len(seen.item):
        return None
    trials = [
        trial_of(
            fit_model(seen.only(seen.contract < start)), seen.only((seen.contract >= start) & (seen.contract < end))
        )
        for start, end in pairwise(_trial_edges(seen))
    ]
    return calibrated(fit_model(seen), seen, trials)


def calibrated(model: PriceModel, seen: Observations, trials: list[Trial]) -> Fit:
    amounts = np.quantile(seen.quantity * seen.price, _AMOUNT_CLASSES)
    bounds = _bounds(trials, amounts)
    return Fit(model, amounts, bounds, _job_effect(trials, amounts, bounds))


def trial_of(model: PriceModel, later: Observations) -> Trial:
    lines, jobs = lines_and_traits(later, model.typical)
    is_lump = model.typical.is_whole[later.item] & later.is_one
    is_seen = (model.typical.contracts[later.item] > 0) & ~is_lump
    years = np.maximum(later.days[later.contract[is_seen]] - model.last_day, 0) / YEAR
    return Trial(model, JobLines._make(column[is_seen] for column in lines), jobs, years, later.price[is_seen])


def _trial_edges(seen: Observations) -> list[int]:
    contracts = np.append(seen.contracts, len(seen.lettings))
    count = len(contracts) - 1
    tried = min(count - 1, max(min(-(-count // 2), 100), count // 4), _MOST_TRIED)
    return sorted(set(contracts[np.linspace(count - tried, count, _TRIALS + 1).round().astype(int)].tolist()))


def _scale(model: PriceModel, lines: JobLines) -> Floats:
    """A line's expected error. It is larger for an item with few bids, or at a quantity never seen."""
    few_bids = np.sqrt(1 + _FEW_BIDS / model.typical.contracts[lines.item])
    return np.hypot(model.spread[lines.item] * few_bids, _PER_EXTRAPOLATION * model.beyond(lines))


def _classes(model: PriceModel, lines: JobLines, rate: Floats, amounts: Floats) -> Indexes:
    by_contracts = np.digitize(model.typical.contracts[lines.item], _CONTRACT_CLASSES)
    return by_contracts * (len(amounts) + 1) + np.digitize(rate * lines.quantity, amounts)


def _bounds(trials: list[Trial], amounts: Floats) -> Floats:
    """P10 and P90 for each class of line.

    A class with little evidence is pulled towards all lines together, and those towards `_USUAL_BOUNDS`.
    """
    count = (len(_CONTRACT_CLASSES) + 1) * (len(amounts) + 1)
    if not trials:
        return np.tile(_USUAL_BOUNDS, (count, 1))
    unit_bounds = np.tile([0.0, 1.0], (count, 1))
    columns = []
    for model, lines, jobs, years, price in trials:
        rate, _, one_up = Fit(model, amounts, unit_bounds, 0).rates(lines, jobs, years)
        columns.append((np.log(price / rate) / np.log(one_up / rate), _classes(model, lines, rate, amounts), lines.job))
    errors, classes, contracts = map(np.concatenate, zip(*columns, strict=True))

    def shrunk(among: np.ndarray, towards: Floats) -> Floats:
        # The lines of one contract err together, so many lines of few contracts prove little.
        evidence = min(among.sum() / _TRUSTED_FROM_LINES, len(np.unique(contracts[among])) / _TRUSTED_FROM_CONTRACTS)
        own = np.quantile(errors[among], (0.1, 0.9)) if evidence else towards
        blended: Floats = (evidence * own + towards) / (evidence + 1)
        return blended

    overall = shrunk(classes >= 0, _USUAL_BOUNDS)
    bounds = np.array([shrunk(classes == each, overall) for each in range(count)])
    np.clip(bounds, (-np.inf, 0.3), (-0.3, np.inf), out=bounds)  # the rate lies within its interval
    return bounds


def _total_and_variance(lines: JobLines, rates: Rates, jobs: int) -> tuple[Floats, Floats]:
    """The median of each job's total, and the variance of its logarithm, if the lines' errors are independent.

    A rate can be far above its median but not as far below, so the median of a sum exceeds the sum of the medians. A
    sum of lognormal amounts is taken as lognormal, with the same mean and variance (Fenton and Wilkinson). Only half
    of the excess is taken: the rest of a line's error is shared with its job or trade, and does not average out.
    """
    amount = rates.rate * lines.quantity
    variance = np.minimum(np.log(rates.p90 / rates.rate) / _NORMAL_P90, 1) ** 2
    means = amount * np.exp(variance / 2)
    mean = sums(lines.job, means, jobs)
    spread = np.log1p(sums(lines.job, (means / mean[lines.job]) ** 2 * np.expm1(variance), jobs))
    added = sums(lines.job, amount, jobs)
    return np.sqrt(added * np.maximum(mean * np.exp(-spread / 2), added)), spread


def _job_effect(trials: list[Trial], amounts: Floats, bounds: Floats) -> float:
    """The error that a job's lines must share for four in five of the trials' totals to lie within their interval."""
    needed = [np.zeros(0)]
    for model, lines, jobs, years, price in trials:
        rates = Fit(model, amounts, bounds, 0).rates(lines, jobs, years)
        total, variance = _total_and_variance(lines, rates, len(jobs.size))
        paid = sums(lines.job, price * lines.quantity, len(jobs.size))
        priced = paid > 0
        needed.append((np.log(paid[priced] / total[priced]) / _NORMAL_P90) ** 2 - variance[priced])
    found = np.concatenate(needed)
    evidence = (len(found) / _TRUSTED_FROM_CONTRACTS) ** 2
    own = max(float(np.quantile(found, 0.8)), 0.0) if evidence else 0.0
    return float(np.sqrt((evidence * own + _USUAL_JOB**2) / (evidence + 1)))
