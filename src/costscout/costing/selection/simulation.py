"""How far a set of savings may stray from its likely value, as rates vary and proposals fail.

The result is the same on every machine: it uses only the raw output of PCG64, integer sums, sorting, and the five
operations that IEEE 754 rounds exactly (+, -, *, / and the square root).
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DRAWS = 10_000
_SEED = 1


@dataclass(frozen=True)
class Exposure:
    """A quantity that is bought at a triangular rate. The ends are the least and the most that the rate can be."""

    driver: int
    """Exposures with the same number, counted from 0, get the same draw."""
    quantity: float
    low: float
    likely: float
    high: float


@dataclass(frozen=True)
class Prospect:
    """A saving at its likely rates, which is banked with some chance."""

    saving: float
    exposures: Sequence[Exposure]
    likelihood: float = 1
    driver: int = 0
    """Prospects with the same number are adopted on the same draw, the likelier one first."""


def percentiles(prospects: Iterable[Prospect], correlation: float) -> tuple[float, float, float]:
    """P10, P50 and P90 of the saving, less all savings at likely rates. Percentiles do not add, so draws are summed."""
    import numpy as np

    deviations = np.zeros(DRAWS)
    for prospect in prospects:
        own = np.zeros(DRAWS)
        for each in prospect.exposures:
            own -= _extra_costs(each).take(_ranks(each.driver, correlation))
        if prospect.likelihood < 1:
            adopted = int(_chances().searchsorted(prospect.likelihood))
            own = np.where(_ranks(prospect.driver, correlation) < adopted, own, -prospect.saving)
        deviations += own
    deviations.sort()
    return float(deviations[DRAWS // 10]), float(deviations[DRAWS // 2]), float(deviations[DRAWS * 9 // 10])


def draw_ahead(drivers: int, correlation: float) -> None:
    """The draws depend on nothing but these two and are remembered, so they can be made before anyone waits."""
    for driver in range(drivers):
        _ranks(driver, correlation)


def _extra_costs(exposure: Exposure) -> NDArray[np.float64]:
    """What the quantity costs above its likely rate, at each of the chances."""
    import numpy as np

    below, above, width = exposure.likely - exposure.low, exposure.high - exposure.likely, exposure.high - exposure.low
    peak = (_chances() * width).searchsorted(below)
    cheaper, dearer = _chances()[:peak], _chances()[peak:]
    rises = np.sqrt(cheaper * (width * below)) - below, above - np.sqrt((1 - dearer) * (width * above))
    costs: NDArray[np.float64] = np.concatenate(rises) * exposure.quantity
    return costs


@cache
def _chances() -> NDArray[np.float64]:
    """Evenly spaced probabilities, in rising order."""
    import numpy as np

    return (np.arange(DRAWS) + 0.5) / DRAWS


@lru_cache(maxsize=8192)  # of 20 kB each, since a review totals again after every decision
def _ranks(driver: int, correlation: float) -> NDArray[np.int16]:
    """Which chance each draw gets, by a one-factor Gaussian copula. Ranking avoids the inexact normal CDF."""
    import numpy as np

    scores = math.sqrt(correlation) * _near_normal(0) + math.sqrt(1 - correlation) * _near_normal(driver + 1)
    order = np.argsort(scores)
    if not np.diff(scores[order]).all():  # Only the slow sort orders a tie in the same way on every machine.
        order = np.argsort(scores, kind="stable")
    ranks = np.empty(DRAWS, np.int16)
    ranks[order] = np.arange(DRAWS)
    return ranks


@lru_cache(maxsize=2)
def _near_normal(stream: int) -> NDArray[np.float64]:
    """Sums of twelve uniforms, which are close to normal. Their mean and scale do not matter to a ranking."""
    import numpy as np

    generator, sums = np.random.PCG64([_SEED, stream]), np.zeros(DRAWS, np.uint64)
    for _ in range(12):  # One row at a time stays in the processor's cache.
        sums += generator.random_raw(DRAWS) >> np.uint64(32)
    return sums.astype(np.float64)
