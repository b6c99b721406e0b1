"""Robust ridge regression on crossed effects, by conjugate gradients.

Each term sorts the rows into cells, such as items. A cell has a coefficient of its own, and shares others with its
relatives. There are far fewer cells than rows, so a step costs one pass over the rows for each term.

The data cannot tell a well-observed cell's own coefficient from those that it shares, and a plain search would spend
most of its steps moving value between them. So the search runs on other variables: each cell's own coefficient plus as
much of the shared ones as its rows would absorb (a partly centred parametrisation). The solution is the same.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from costscout.costing.estimates.observations import Floats, Indexes, run_starts, sums

_HUBER = 0.15
"""An error in the logarithm beyond this counts by its size, not by its square."""
_STEPS = (15, 15, 30)
"""The most steps for each weighting of the rows. More do not improve the backtest of a long history."""
_LONG_HISTORY, _MOST_EXTRA = 50_000, 2.5
"""With fewer rows the trend settles more slowly and a step costs less, so up to 2.5 times as many are taken."""
_SETTLED = 1e-16
_LONG_RUN = 4
"""From this mean length on, runs of rows in one cell are quicker to add up as runs."""


@dataclass(frozen=True)
class Effect:
    """One coefficient for each key, drawn towards zero by `penalty`: the noise's variance over the keys'."""

    name: str
    penalty: float
    keys: Indexes
    """The key of each cell, or -1 where the effect does not apply. Several rows of keys share the coefficients."""
    times: Floats | float = 1.0


class Term:
    """`cell` is the cell of each row, and `times` its factor. `penalty` is that of the cells' own coefficients."""

    def __init__(
        self, cells: int, cell: Indexes, penalty: float, effects: Sequence[Effect] = (), times: Floats | None = None
    ) -> None:
        self._cell, self._penalty, self._times = cell, penalty, times
        starts = run_starts(cell)
        self._runs = (starts, cell[starts]) if len(starts) * _LONG_RUN <= len(cell) else None
        self._spans: dict[str, slice] = {}
        penalties, entries = [np.zeros(0)], [(cell[:0], cell[:0], np.zeros(0))]
        for effect in effects:
            keys, start = np.atleast_2d(effect.keys), sum(map(len, penalties))
            applies = keys >= 0
            factors = np.broadcast_to(effect.times, keys.shape)[applies]
            entries.append((np.nonzero(applies)[1], keys[applies] + start, factors))
            penalties.append(np.full(keys.max(initial=-1) + 1, effect.penalty))
            self._spans[effect.name] = slice(start, start + len(penalties[-1]))
        # Each entry links a cell to a shared coefficient, with a factor.
        self._entry_cell, self._entry_key, self._entry_factor = map(np.concatenate, zip(*entries, strict=True))
        self._penalties = np.concatenate(penalties)
        self._absorbed = np.zeros(cells)
        self.own, self._values, self._shared = np.zeros(cells), np.zeros(cells), np.zeros(len(self._penalties))

    def coefficients(self, name: str) -> Floats:
        return self._shared[self._spans[name]]

    def by_cell(self) -> Floats:
        """Each cell's own coefficient plus those that it shares."""
        return self._values

    def reweigh(self, weights: Floats) -> tuple[Floats, Floats]:
        """Chooses the search variables for these weights. Returns their values, and the diagonal of their equations."""
        weight = self._sum_by_cell(weights if self._times is None else weights * self._times**2)
        self._absorbed = weight / (weight + self._penalty)
        shared = self._sum_by_key(self._absorbed * self._penalty, self._entry_factor**2) + self._penalties
        values = [self.own + self._absorbed * self._inherited(self._shared), self._shared]
        return np.concatenate(values), np.concatenate([weight + self._penalty, shared])

    def move_to(self, variables: Floats) -> None:
        """Sets the coefficients from the search variables."""
        cells = len(self.own)
        self._shared = variables[cells:]
        inherited = self._inherited(self._shared)
        self.own = variables[:cells] - self._absorbed * inherited
        self._values = self.own + inherited

    def by_row(self) -> Floats:
        values = self._values.take(self._cell)
        if self._times is not None:
            values *= self._times
        return values

    def gradient(self, errors: Floats) -> list[Floats]:
        """Half the gradient of the penalised squares, by the search variables. `errors` are already weighted."""
        data = self._sum_by_cell(errors if self._times is None else errors * self._times)
        own = data + self._penalty * self.own
        return [own, self._sum_by_key(data - self._absorbed * own, self._entry_factor) + self._penalties * self._shared]

    def _inherited(self, shared: Floats) -> Floats:
        return sums(self._entry_cell, shared.take(self._entry_key) * self._entry_factor, len(self.own))

    def _sum_by_key(self, by_cell: Floats, factors: Floats) -> Floats:
        return sums(self._entry_key, by_cell.take(self._entry_cell) * factors, len(self._penalties))

    def _sum_by_cell(self, rows: Floats) -> Floats:
        if self._runs is None:
            return sums(self._cell, rows, len(self.own))
        starts, cell = self._runs
        return sums(cell, np.add.reduceat(rows, starts), len(self.own))


def solve(terms: Sequence[Term], targets: Floats, weights: Floats) -> None:
    """Fits the terms together, and leaves the coefficients in them."""
    robust, extra = weights, min(max(_LONG_HISTORY / len(targets), 1), _MOST_EXTRA)
    for steps in _STEPS:
        fitted = _descend(terms, targets, robust, round(steps * extra))
        robust = weights * np.minimum(1, _HUBER / (np.abs(targets - fitted) + 1e-9))


def _descend(terms: Sequence[Term], targets: Floats, weights: Floats, steps: int) -> Floats:
    """Returns the fitted value of each row."""
    starts, diagonals = zip(*(term.reweigh(weights) for term in terms), strict=True)
    edges = np.cumsum(list(map(len, starts)))[:-1]
    variables, diagonal = np.concatenate(starts), np.concatenate(diagonals)

    def fitted_at(point: Floats) -> Floats:
        total = np.zeros(len(targets))
        for term, part in zip(terms, np.split(point, edges), strict=True):
            term.move_to(part)
            total += term.by_row()
        return total

    def gradient(errors: Floats) -> Floats:
        errors *= weights
        return np.concatenate([part for term in terms for part in term.gradient(errors)])

    slope = -gradient(fitted_at(variables) - targets)
    direction, before = np.zeros(len(slope)), 1.0
    for _ in range(steps):
        scaled = slope / diagonal
        if (now := _dot(slope, scaled)) < _SETTLED:
            break
        direction, before = scaled + now / before * direction, now
        change = gradient(fitted_at(direction))
        length = now / _dot(direction, change)
        variables += length * direction
        slope -= length * change
    return fitted_at(variables)


def _dot(one: Floats, other: Floats) -> float:
    """Not `@`, whose rounding depends on how many threads there are."""
    return float((one * other).sum())
