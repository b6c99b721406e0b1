"""The hierarchical model of the logarithm of a price.

An item borrows from items that share its unit, its words and its family, which is its first word with its unit. So an
item with a long history follows that history, and one with a short history follows its relatives.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from costscout.costing.estimates.observations import Floats, Indexes, Mask, Observations, medians, numbered_keys, sums
from costscout.costing.estimates.ridge import Effect, Term, solve
from costscout.costing.items import ItemKey

YEAR = 365.25

_PENALTY = {
    **{"unit": 0.01, "word": 0.5, "item": 0.2},
    **{"quantity": 0.01, "quantity_unit": 10, "quantity_family": 5, "quantity_item": 5, "curve": 50},
    **{"trend": 10, "year": 20, "trend_family": 30},
    **{"size": 10, "size_family": 30, "size_item": 30},
    **{"place": 10, "place_family": 15, "place_item": 6},
    **{"main_work": 6, "job": 20, "job_family": 4},
}
_WORDS = 8
_USUAL_SLOPE = -0.2
"""Ten times the quantity takes about a third off a rate. A history that shows otherwise soon overrules this."""
_RECENT_CONTRACTS = 200
"""Weights halve each year, or more slowly where this many contracts take longer."""
_LEAST_WEIGHT = 0.02
_LEAST_ITEM_WEIGHT = 2
"""The least weight of all an item's bids together. However old, they say more about it than its words do."""
_VALUE_EXPONENT = 0.12
"""A line's weight grows with this power of its value, since bidders price their large lines with more care."""
_MOST_EXTRAPOLATION = 2.0
"""How far beyond an item's known quantities its curve is followed, in logarithms."""
_USUAL_ERROR, _BORROWED_ERRORS, _BORROWED_CONTRACTS = 0.4, 10, 5
_TREND_YEARS = 5
_LEARNING_CONTRACTS = 20
_NEARLY_ALWAYS = 0.9


class Pairs(NamedTuple):
    """A sparse table: values for some pairs of numbers, and zero for all others."""

    keys: Indexes
    values: Floats

    def at(self, first: Indexes, second: Indexes) -> Floats:
        wanted = _paired(first, second)
        found = np.searchsorted(self.keys, wanted)
        return np.where(np.append(self.keys, -1)[found] == wanted, np.append(self.values, 0)[found], 0)


class JobLines(NamedTuple):
    """Lines of one or more jobs, each with an item that has a number in the history."""

    item: Indexes
    quantity: Floats
    job: Indexes


class JobTraits(NamedTuple):
    """The size, main work and place of each job. The last two are -1 where they are not known."""

    size: Floats
    main_work: Indexes
    place: Indexes


@dataclass(frozen=True)
class Typical:
    """What is usual for each item. A job's size is taken at these prices, since its own would give the answer away."""

    contracts: Indexes
    is_whole: Mask
    """The item is nearly always bought one at a time, like a lump sum that is labelled EACH."""
    family: Indexes
    quantity: Floats
    least: Floats
    most: Floats
    price: Floats
    sizes: Floats
    """The sizes of the smallest, the middle and the largest job. These and the four fields above are logarithms."""

    def traits(self, lines: JobLines, line_counts: Indexes, place: Indexes) -> JobTraits:
        """`line_counts` includes each job's unseen lines, which are taken to be as large as the others."""
        size, main_work = self.measure(lines, line_counts)
        least, middle, most = self.sizes
        return JobTraits(np.where(main_work < 0, 0, np.clip(size, least, most) - middle), main_work, place)

    def measure(self, lines: JobLines, line_counts: Indexes) -> tuple[Floats, Indexes]:
        """Each job's size at the usual prices, and the family of its largest line."""
        is_known = self.contracts[lines.item] > 0
        value = lines.quantity * np.exp(self.price[lines.item]) * (is_known & ~self.is_whole[lines.item])
        jobs = len(line_counts)
        total = sums(lines.job, value, jobs) * line_counts / np.maximum(sums(lines.job, is_known, jobs), 1)
        main_work, largest = np.full(jobs, -1), np.zeros(jobs)
        np.maximum.at(largest, lines.job, value)
        is_largest = value == largest[lines.job]
        main_work[lines.job[is_largest]] = self.family[lines.item[is_largest]]
        return np.log(np.maximum(total, 1e-9)), np.where(total > 0, main_work, -1)


@dataclass(frozen=True)
class PriceModel:
    typical: Typical
    last_day: int
    trend: float
    """The yearly rise of prices, in logarithms."""
    base: Floats
    slope: Floats
    curve: Floats
    by_size: Floats
    by_place: Floats
    """The effect of each place. The last entry is for a job whose place is not known."""
    place_family: Pairs
    place_item: Pairs
    main_work: Pairs
    spread: Floats
    """Each item's mean error."""

    def predict(self, lines: JobLines, jobs: JobTraits) -> Floats:
        """The logarithm of the low bidder's price on `last_day`."""
        item, typical = lines.item, self.typical
        quantity = np.log(lines.quantity)
        known = np.clip(quantity, typical.least[item], typical.most[item])
        reached = np.clip(quantity, known - _MOST_EXTRAPOLATION, known + _MOST_EXTRAPOLATION)
        family, place = typical.family[item], jobs.place[lines.job]
        predicted: Floats = (
            self.base[item]
            + self.slope[item] * (reached - typical.quantity[item])
            + self.curve[item] * (known - typical.quantity[item]) ** 2
            + self.by_size[item] * jobs.size[lines.job]
            + self.by_place[place]
            + self.place_family.at(place, family)
            + self.place_item.at(place, item)
            + self.main_work.at(jobs.main_work[lines.job], family)
        )
        return predicted

    def beyond(self, lines: JobLines) -> Floats:
        """How far each quantity lies outside those that its item has been bought in, in logarithms."""
        quantity, typical = np.log(lines.quantity), self.typical
        gap: Floats = quantity - np.clip(quantity, typical.least[lines.item], typical.most[lines.item])
        return np.abs(gap)


def lines_and_traits(seen: Observations, typical: Typical) -> tuple[JobLines, JobTraits]:
    """The lines and job traits of the contracts in `seen`, which must have no lump sums."""
    lines = JobLines(seen.item, seen.quantity, seen.contract)
    return lines, typical.traits(lines, np.bincount(seen.contract, minlength=len(seen.lettings)), seen.place)


def fit_model(seen: Observations) -> PriceModel:
    """`seen` must have at least one row, and no lump sums."""
    typical = _typical(seen)
    lines, jobs = lines_and_traits(seen, typical)
    last_day = int(seen.days[seen.contract].max())
    age = np.maximum(last_day - seen.days, 0) / YEAR
    ages = np.sort(age[seen.contracts])
    half_life = max(1.0, float(ages[:_RECENT_CONTRACTS][-1]))
    weights = 2 * np.maximum(0.5 ** (age / half_life), _LEAST_WEIGHT)[seen.contract]
    worth = np.log(seen.quantity) + typical.price[seen.item]
    weights *= np.exp(_VALUE_EXPONENT * np.clip(worth - np.median(worth), -3, 5))
    weights *= np.maximum(1, _LEAST_ITEM_WEIGHT / sums(seen.item, weights, len(seen.items))[seen.item])
    design = _Design(seen, typical, jobs, age)
    model, at_the_time, by_place = design.fitted(weights, last_day, float(ages[-1]))

    # The model was fitted to the three lowest bids. Shift it to the level of the lowest.
    errors = np.log(seen.price) - model.predict(lines, jobs) - at_the_time
    shift = float(np.median(errors[age[seen.contract] <= half_life]))
    # A job whose place is not known gets the average effect of a place, which need not be zero.
    model.by_place[-1] = np.average(by_place, weights=weights)
    return replace(model, base=model.base + shift, spread=_spread(seen, design, np.abs(errors - shift)))


def _typical(seen: Observations) -> Typical:
    items, quantity = len(seen.items), np.log(seen.quantity)
    least, most = np.full(items, np.inf), np.full(items, -np.inf)
    np.minimum.at(least, seen.item, quantity)
    np.maximum.at(most, seen.item, quantity)
    contracts = np.bincount(seen.item, minlength=items)
    least[contracts == 0] = most[contracts == 0] = 0
    typical = Typical(
        contracts=contracts,
        is_whole=sums(seen.item, seen.is_one, items) >= _NEARLY_ALWAYS * contracts,
        family=numbered_keys(map(_family, seen.items))[1],
        quantity=medians(seen.item, quantity, items),
        least=least,
        most=most,
        price=medians(seen.item, np.log(seen.price), items),
        sizes=np.zeros(3),
    )
    line_counts = np.bincount(seen.contract, minlength=len(seen.lettings))
    size, main_work = typical.measure(JobLines(seen.item, seen.quantity, seen.contract), line_counts)
    sizes = size[main_work >= 0]
    return replace(typical, sizes=np.quantile(sizes, (0.01, 0.5, 1))) if len(sizes) else typical


def _family(item: ItemKey) -> tuple[str, str]:
    return next((word for word in item.wording.split() if len(word) > 2 and word.isalpha()), ""), item.unit


class _Design:
    """The terms of the regression: which effects apply to which rows."""

    def __init__(self, seen: Observations, typical: Typical, jobs: JobTraits, age: Floats) -> None:
        self._seen, self._typical, self._jobs, self._age = seen, typical, jobs, age
        self.unit = numbered_keys(each.unit for each in seen.items)[1]
        self.family = typical.family

    def fitted(self, weights: Floats, last_day: int, span: float) -> tuple[PriceModel, Floats, Floats]:
        """The model, and for each row the effect of its date and the effect of its place."""
        seen, jobs, family, items = self._seen, self._jobs, self.family, len(self._seen.items)
        quantity = np.log(seen.quantity) - self._typical.quantity[seen.item]

        def by_item(penalty: float, times: Floats | None, **keys: Indexes) -> Term:
            return Term(items, seen.item, penalty, _effects(**keys), times)

        def by_family(penalty: float, times: Floats) -> Term:
            return Term(items, family[seen.item], penalty, times=times)

        # A short history has not learnt what words say of a price, so there an item keeps to its own bids.
        learnt = 1 / (1 + _LEARNING_CONTRACTS / len(seen.contracts))
        base = by_item(_PENALTY["item"] * learnt, None, unit=self.unit, word=self._words())
        every = np.zeros(items, np.intp)
        slope = by_item(
            _PENALTY["quantity_item"], quantity, quantity=every, quantity_unit=self.unit, quantity_family=family
        )
        curve = by_family(_PENALTY["curve"], quantity**2)
        # A lump sum that is labelled EACH grows with its job, which says nothing of a unit rate.
        kind = self._typical.is_whole.astype(np.intp)
        by_size = by_item(_PENALTY["size_item"], jobs.size[seen.contract], size=kind, size_family=2 * family + kind)
        time = -np.minimum(self._age, _TREND_YEARS)[seen.contract]
        family_trend = by_family(_PENALTY["trend_family"], time)

        placed, placed_cell = _cells(jobs.place[seen.contract], seen.item)
        place, item = np.divmod(placed, _PAIR)
        place_families, place_family = _cells(place - 1, family[item])
        is_placed = place > 0
        of_places = _effects(place=place - 1, place_family=np.where(is_placed, place_family, -1))
        has_place = None if is_placed.all() else is_placed[placed_cell].astype(float)
        by_place = Term(len(placed), placed_cell, _PENALTY["place_item"], of_places, has_place)
        trades, trade_cell = _cells(family[seen.item], seen.contract)
        trade, contract = np.divmod(trades, _PAIR)
        main_works, main_work = _cells(jobs.main_work[contract], trade - 1)
        by_trade = Term(len(trades), trade_cell, _PENALTY["job_family"], _effects(main_work=main_work))

        contracts, years = len(self._age), np.arange(int(span) + 1)[:, None]
        of_dates = [
            Effect("trend", _PENALTY["trend"], np.zeros(contracts, np.intp), -self._age),
            Effect("year", _PENALTY["year"], years.repeat(contracts, 1), -np.clip(self._age - years, 0, 1)),
        ]
        by_job = Term(contracts, seen.contract, _PENALTY["job"], of_dates)
        terms = [base, slope, curve, by_size, family_trend, by_trade, by_place, by_job]
        # Prices are taken from their middle, so that no penalty depends on the size of the currency.
        middle = float(np.median(seen.level))
        solve(terms, seen.level - middle - _USUAL_SLOPE * quantity, weights)

        rises = by_job.coefficients("trend") + by_job.coefficients("year")
        at_the_time = -(np.clip(self._age - years, 0, 1) * rises[:, None]).sum(0)[seen.contract]
        at_the_time += family_trend.own[family[seen.item]] * time
        model = PriceModel(
            typical=self._typical,
            last_day=last_day,
            trend=float(rises[:_TREND_YEARS].mean()) * span / (span + 1),
            base=base.by_cell() + middle,
            slope=slope.by_cell() + _USUAL_SLOPE,
            curve=curve.own[family],
            by_size=by_size.by_cell(),
            by_place=_padded(by_place.coefficients("place"), len(seen.places) + 1),
            place_family=Pairs(place_families, _padded(by_place.coefficients("place_family"), len(place_families))),
            place_item=Pairs(placed, by_place.own),
            main_work=Pairs(main_works, by_trade.coefficients("main_work")),
            spread=np.zeros(items),
        )
        return model, at_the_time, by_place.by_row()

    def _words(self) -> Indexes:
        """Numbers each item's first words, apart for each unit: "concrete" means one thing per m3, another per m."""
        numbers: dict[tuple[str, str], int] = {}
        keys = [[-1] * _WORDS for _ in self._seen.items]
        for item in np.flatnonzero(self._typical.contracts).tolist():
            wording, unit = self._seen.items[item]
            first = list(dict.fromkeys(wording.split()))[:_WORDS]
            keys[item][: len(first)] = [numbers.setdefault((word, unit), len(numbers)) for word in first]
        return np.array(keys, np.intp).T


def _spread(seen: Observations, design: _Design, errors: Floats) -> Floats:
    """Each item's mean error, pulled towards that of its family, its unit and all items.

    An item's first bid is always fitted exactly, so it does not count.
    """
    items = len(seen.items)
    counts = np.bincount(seen.item, minlength=items)
    free = np.maximum(counts - 1, 0)
    total = sums(seen.item, np.minimum(errors, 2), items) * np.sqrt(free / np.maximum(counts, 1))
    spread = np.full(items, _USUAL_ERROR)
    for level in (np.zeros(items, np.intp), design.unit, design.family, np.arange(items)):
        own, weight = (sums(level, values, items)[level] for values in (total, free))
        spread = (own + _BORROWED_ERRORS * spread) / (weight + _BORROWED_ERRORS)
    # A few contracts may agree by chance, however many lines they have.
    spread += (_USUAL_ERROR - spread) * _BORROWED_CONTRACTS / (len(seen.contracts) + _BORROWED_CONTRACTS)
    return spread


def _effects(**keys: Indexes) -> list[Effect]:
    return [Effect(name, _PENALTY[name], each) for name, each in keys.items()]


_PAIR = 1 << 32


def _paired(first: Indexes, second: Indexes) -> Indexes:
    """Two numbers as one key. `first` may be -1."""
    return (first + 1) * _PAIR + second


def _cells(first: Indexes, second: Indexes) -> tuple[Indexes, Indexes]:
    return np.unique(_paired(first, second), return_inverse=True)


def _padded(values: Floats, length: int) -> Floats:
    return np.pad(values, (0, length - len(values)))
