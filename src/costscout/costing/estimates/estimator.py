"""A fair rate for a line of one job, with its interval and the past bids nearest to it."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from costscout.costing.estimates.intervals import Fit, Rates
from costscout.costing.estimates.matching import ItemFinder
from costscout.costing.estimates.model import YEAR, JobLines, JobTraits, lines_and_traits
from costscout.costing.estimates.observations import Floats, Mask, Observations, is_lump_unit, place_key, sums
from costscout.costing.estimates.results import HistoryUsed, MeasuredWork, NoRate, PastBid, RateEstimate, WantedWork
from costscout.costing.lines import is_set_aside
from costscout.costing.measures.money import round_rate
from costscout.costing.measures.units import unit_kind

_OTHER_PLACE, _PER_YEAR = 0.3, 0.4
"""What another place, and each year of age, add to a past bid's distance: the log of the ratio of the quantities."""
_MOST_FOUND = 10


class _Match(NamedTuple):
    """A line, its item in the history if it has one, and why it gets no rate if it gets none."""

    line: MeasuredWork
    item: int | None
    no_rate: NoRate | None


class RateEstimator:
    def __init__(
        self, finder: ItemFinder, fit: Fit | None, used: HistoryUsed, job: Sequence[MeasuredWork], place: str | None
    ) -> None:
        self.used = used
        self._finder, self._fit = finder, fit
        self._history: Observations = finder.history
        self._place = self._history.places.get(place_key(place or ""), -1)
        self._years = max((used.priced_at - used.last).days / YEAR, 0.0) if used.priced_at and used.last else 0.0
        self._traits = self._traits_of(job)
        self._past_bid = cache(self._history.past_bid)

    @property
    def basis(self) -> tuple[Observations, Fit | None]:
        """The prices and the fit that its answers rest on."""
        return self._history, self._fit

    def estimate(self, work: MeasuredWork) -> RateEstimate:
        return self.estimate_all([work], nearest=5)[0]

    def estimate_all(self, lines: Sequence[MeasuredWork], nearest: int = 3) -> list[RateEstimate]:
        """`nearest` is how many past bids to give with each rate."""
        matches = list(map(self._match, lines))
        priced = [each for each in matches if not each.no_rate]
        figures = iter(self._figures(priced) if priced else ())
        estimates = []
        for line, item, why in matches:
            rate, p10, p90 = (
                (None, None, None) if why else (round_rate(each, self.used.currency) for each in next(figures))
            )
            estimates.append(
                RateEstimate(
                    rate=rate,
                    p10=p10,
                    p90=p90,
                    observations=0 if item is None else self._finder.contracts(item),
                    no_rate=why,
                    nearest=self._nearest(line, item, nearest) if nearest and why != "allowance" else (),
                )
            )
        return estimates

    def total_factors(self, lines: Sequence[MeasuredWork]) -> tuple[float, ...]:
        """The factors that turn the sum of the priced lines into the total, its P10 and its P90."""
        priced = [each for each in self._measured(lines) if not each.no_rate]
        if not (priced and self._fit):
            return 1.0, 1.0, 1.0
        each = self._as_lines(priced)
        # Lines of one item have the same error, so they count as one line.
        items, item = np.unique(each.item, return_inverse=True)
        merged = JobLines(items, sums(item, each.quantity, len(items)), np.zeros_like(items))
        columns = self._fit.rates(each, self._traits, self._years)
        rates = Rates._make(sums(item, column * each.quantity, len(items)) / merged.quantity for column in columns)
        totals = self._fit.totals(merged, rates, 1, self._years)
        return tuple(float(total[0] / (rates.rate * merged.quantity).sum()) for total in totals)

    def lump_sum_share(self) -> float | None:
        """What lump sums added to the other lines, in the median contract."""
        history = self._history
        money, is_lump = history.quantity * history.price, self._is_whole[history.item] & history.is_one
        is_lump |= history.is_lump[history.item]
        lumps, others = (sums(history.contract, money * each, len(history.lettings)) for each in (is_lump, ~is_lump))
        if not (others.any() and lumps.any()):
            return None
        return round(float(np.median(lumps[others > 0] / others[others > 0])), 3)

    def search(self, query: str, unit: str = "", quantity: Decimal | None = None) -> list[WantedWork]:
        """Finds items by code or words. Each has its latest wording, and `quantity` or else its usual quantity."""
        found = []
        for item in self._finder.search(query, unit)[:_MOST_FOUND]:
            rows = self._history.rows_of(item)
            code, description, written = self._history.spellings[self._history.spelling[rows][-1]]
            usual = np.sort(self._history.quantity[rows])[(rows.stop - rows.start) // 2]
            found.append(WantedWork(description, written, quantity or Decimal(f"{usual:.12g}"), code or None))
        return found

    def _match(self, line: MeasuredWork) -> _Match:
        item = self._finder.find(line)
        return _Match(line, item, self._why_no_rate(line, item))

    def _measured(self, lines: Sequence[MeasuredWork]) -> list[_Match]:
        return [self._match(line) for line in lines if line.quantity and line.quantity > 0]

    def _why_no_rate(self, line: MeasuredWork, item: int | None) -> NoRate | None:
        if is_set_aside(line.description, line.unit, line.quantity):
            return "allowance"
        if is_lump_unit(line.unit):
            return "lump_sum"
        if item is None:
            return "unseen"
        is_one = -1 <= (line.quantity or 1) <= 1 and unit_kind(line.unit) != "measured"
        return "lump_sum" if self._history.is_lump[item] or (is_one and self._is_whole[item]) else None

    @cached_property
    def _is_whole(self) -> Mask:
        """For each item, whether its unit is a lump sum or it is nearly always bought singly."""
        is_lump, typical = self._history.is_lump, self._fit and self._fit.model.typical
        return is_lump | typical.is_whole if typical else is_lump

    def _figures(self, priced: Sequence[_Match]) -> list[list[float]]:
        """The rate, P10 and P90 of each line."""
        assert self._fit
        rates = self._fit.rates(self._as_lines(priced), self._traits, self._years)
        figures: list[list[float]] = np.column_stack(rates).tolist()
        return figures

    def _as_lines(self, found: Sequence[_Match]) -> JobLines:
        assert self._fit
        item = np.array([each.item for each in found], np.intp)
        quantity = np.array([abs(float(each.line.quantity or 0)) for each in found])
        usual = np.exp(self._fit.model.typical.quantity[item])
        return JobLines(item, np.where(quantity > 0, quantity, usual), np.zeros(len(item), np.intp))

    def _traits_of(self, job: Sequence[MeasuredWork]) -> JobTraits:
        place = np.array([self._place])
        if not self._fit:
            return JobTraits(np.zeros(1), np.array([-1]), place)
        matches = self._measured(job)
        known = [each for each in matches if not each.no_rate]
        count = len(known) + sum(each.no_rate == "unseen" and each.line.quantity != 1 for each in matches)
        return self._fit.model.typical.traits(self._as_lines(known), np.array([count]), place)

    def _nearest(self, line: MeasuredWork, item: int | None, limit: int) -> tuple[PastBid, ...]:
        if item is not None:
            rows = self._nearest_rows(line, item, limit)
        else:
            rows = [row for each in self._finder.like(line, limit) for row in self._nearest_rows(line, each, 1)]
        return tuple(map(self._past_bid, rows))

    def _nearest_rows(self, line: MeasuredWork, item: int, limit: int) -> list[int]:
        history, rows = self._history, self._history.rows_of(item)
        contract = history.contract[rows]
        distance = (history.days[-1] - history.days[contract]) * (_PER_YEAR / YEAR)
        distance += _OTHER_PLACE * (self._place >= 0) * (history.place[contract] != self._place)
        if self._is_whole[item]:
            distance += self._size_gaps[contract]
        elif quantity := abs(float(line.quantity or 0)):
            distance += np.abs(np.log(history.quantity[rows] / quantity))
        return [int(rows.start + row) for row in np.argsort(distance, kind="stable")[:limit]]

    @cached_property
    def _size_gaps(self) -> Floats:
        """How far each contract's size is from the job's. A lump sum is compared with those of jobs of similar size."""
        history = self._history
        if not self._fit or self._traits.main_work[0] < 0:
            return np.zeros(len(history.lettings))
        sizes = lines_and_traits(history.only(~history.is_lump[history.item]), self._fit.model.typical)[1].size
        gaps: Floats = np.abs(sizes - self._traits.size[0])
        return gaps
