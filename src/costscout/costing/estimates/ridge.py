"""Robust ridge regression on crossed effects, by conjugate gradients.

Effects are gathered into cells, such as items, before they reach the rows. There are far fewer cells than rows, so a
step costs one pass over the rows for each term, however many effects the term has.
"""

from dataclasses import dataclass, field

import numpy as np

from costscout.costing.estimates.observations import Floats, Indexes, sums

_HUBER = 0.15
"""A miss of the logarithm beyond this counts by its size, not by its square."""
_STEPS = (40, 40, 80)
"""For each weighting of the rows. The effects overlap, and their level settles slowly."""
_SETTLED = 1e-16


@dataclass(frozen=True)
class Effect:
    """One coefficient for each key, drawn towards zero by `penalty`: the noise's variance over the keys'."""

    name: str
    penalty: float
    keys: Indexes
    """For each cell; -1 where the effect does not apply. Several rows of keys share the coefficients."""
    times: Floats | float = 1.0


@dataclass
class Term:
    cells: int
    cell: Indexes
    """Of each row."""
    effects: list[Effect]
    times: Floats | None = None
    """For each row."""
    entries: tuple[Indexes, Indexes, Floats] = field(init=False)
    """The cell, the coefficient and the factor between them."""


class Regression:
    def __init__(self, terms: list[Term]) -> None:
        self._terms = terms
        self._spans: dict[str, slice] = {}
        penalties: list[Floats] = []
        for term in terms:
            entries = []
            for effect in term.effects:
                keys, start = np.atleast_2d(effect.keys), sum(map(len, penalties))
                applies = keys >= 0
                times = np.broadcast_to(effect.times, keys.shape)[applies]
                entries.append((np.nonzero(applies)[1], keys[applies] + start, times))
                penalties.append(np.full(keys.max(initial=-1) + 1, effect.penalty))
                self._spans[effect.name] = slice(start, start + len(penalties[-1]))
            cells, coefficients, factors = map(np.concatenate, zip(*entries, strict=True))
            term.entries = cells, coefficients, factors
        self._penalty = np.concatenate(penalties)
        self._beta = np.zeros(len(self._penalty))

    def coefficients(self, name: str) -> Floats:
        return self._beta[self._spans[name]]

    def by_cell(self, term: Term) -> Floats:
        return _by_cell(term, self._beta)

    def solve(self, targets: Floats, weights: Floats) -> None:
        robust = weights
        for steps in _STEPS:
            self._descend(targets, robust, steps)
            robust = weights * np.minimum(1, _HUBER / (np.abs(targets - self._forward(self._beta)) + 1e-9))

    def _descend(self, targets: Floats, weights: Floats, steps: int) -> None:
        diagonal = self._back(weights, power=2) + self._penalty
        slope = self._back(weights * (targets - self._forward(self._beta))) - self._penalty * self._beta
        direction, before = np.zeros(len(slope)), 1.0
        for _ in range(steps):
            scaled = slope / diagonal
            if (now := _dot(slope, scaled)) < _SETTLED:
                return
            direction, before = scaled + now / before * direction, now
            change = self._back(weights * self._forward(direction)) + self._penalty * direction
            length = now / _dot(direction, change)
            self._beta += length * direction
            slope -= length * change

    def _forward(self, beta: Floats) -> Floats:
        total = np.zeros(len(self._terms[0].cell))
        for term in self._terms:
            values = _by_cell(term, beta).take(term.cell)
            if term.times is not None:
                values *= term.times
            total += values
        return total

    def _back(self, rows: Floats, power: int = 1) -> Floats:
        total = np.zeros(len(self._penalty))
        for term in self._terms:
            cells, coefficients, factors = term.entries
            times = term.times if power == 1 or term.times is None else term.times**power
            by_cell = sums(term.cell, rows if times is None else rows * times, term.cells)
            np.add.at(total, coefficients, by_cell.take(cells) * (factors if power == 1 else factors**power))
        return total


def _by_cell(term: Term, beta: Floats) -> Floats:
    cells, coefficients, factors = term.entries
    return sums(cells, beta.take(coefficients) * factors, term.cells)


def _dot(one: Floats, other: Floats) -> float:
    """Not `@`, whose rounding depends on how many threads there are."""
    return float((one * other).sum())
