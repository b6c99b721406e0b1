"""Choosing items within linear limits, with HiGHS. Effort is counted in steps, so no result depends on the clock."""

import math
from collections.abc import Container, Mapping, Sequence, Set
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, count
from typing import Any

_LARGEST_COST = 1e8
"""The simplex method gives up on far larger weights, such as savings in rupiah."""
_ROUGH = {"mip_rel_gap": 0.005, "mip_max_nodes": 100}
# Each of these can run for seconds without once asking whether to stop.
_WITHOUT_HEURISTICS = {
    f"mip_heuristic_run_{name}": False for name in ("rens", "rins", "root_reduced_cost", "feasibility_jump")
}


@dataclass(frozen=True)
class Limit:
    """The sizes of the chosen items add up to at most `room`."""

    sizes: Mapping[int, Fraction | int]
    room: Fraction | int

    def __hash__(self) -> int:
        return hash((*self.sizes.items(), self.room))

    def used_by(self, chosen: Container[int]) -> Fraction | int:
        return sum(size for item, size in self.sizes.items() if item in chosen)

    def allows(self, chosen: Container[int]) -> bool:
        return self.used_by(chosen) <= self.room


@dataclass(frozen=True)
class Solution:
    chosen: Set[int]
    slack: int = 0
    """The most by which another choice can be better. It is 0 when this one is proved the best."""


def one_of(items: Sequence[int]) -> Limit:
    return Limit(dict.fromkeys(items, 1), 1)


def heaviest(weights: Mapping[int, int], limits: Sequence[Limit], *, is_exact: bool = True) -> Solution | None:
    """The choice with the largest weight, or without `is_exact` one near it. None if no choice was found."""
    while solution := _solution(_solver(weights, limits, {} if is_exact else _ROUGH), weights):
        if all(limit.allows(solution.chosen) for limit in limits):
            break
        # The solver works in floats and can pass a limit by a rounding error, so this very choice is ruled out.
        sizes = {item: 1 if item in solution.chosen else -1 for item in weights}
        limits = [*limits, Limit(sizes, len(solution.chosen) - 1)]
    # With a large common divisor, HiGHS can stop one item short and call that optimal. Dividing it out at once would
    # break ties in another way than stored runs did.
    if is_exact and solution and solution.slack and (divisor := _divisor(weights)) > 1:
        exact = heaviest({item: weight // divisor for item, weight in weights.items()}, limits)
        return exact and Solution(exact.chosen, exact.slack * divisor)
    return solution


def improved(start: Solution, weights: Mapping[int, int], limits: Sequence[Limit], steps: int) -> Solution:
    """A heavier choice than `start`, or less slack, as far as the solver gets in so many steps."""
    import highspy

    divisor, taken = _divisor(weights), count()
    reduced = {item: weight // divisor for item, weight in weights.items()}
    solver = _solver(reduced, limits, _WITHOUT_HEURISTICS)
    given = highspy.HighsSolution()
    given.col_value = [float(item in start.chosen) for item in weights]
    solver.setSolution(given)
    solver.cbMipInterrupt.subscribe(lambda event: event.interrupt(next(taken) >= steps))
    found = _solution(solver, reduced)
    if not found or not all(limit.allows(found.chosen) for limit in limits):
        return start
    gain = weight_of(found.chosen, weights) - weight_of(start.chosen, weights)
    return Solution(found.chosen, max(min(found.slack * divisor, start.slack - gain), 0)) if gain >= 0 else start


def shares_of(weights: Mapping[int, int], limits: Sequence[Limit]) -> dict[int, float]:
    """How much of each item the heaviest choice would hold if items could be split. No real choice weighs more."""
    import highspy

    scale = max(max(map(abs, weights.values())) / _LARGEST_COST, 1)
    solver = _solver({item: weight / scale for item, weight in weights.items()}, limits, {"solve_relaxation": True})
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return {item: float(weight > 0) for item, weight in weights.items()}  # No choice weighs more than this either.
    return {item: round(share, 9) for item, share in zip(weights, solver.getSolution().col_value, strict=True)}


def weight_of(chosen: Set[int], weights: Mapping[int, int]) -> int:
    return sum(weights[item] for item in chosen)


def with_bound(chosen: Set[int], weights: Mapping[int, int], bound: float) -> Solution:
    """No choice weighs more than `bound`. Any two differ by a multiple of the weights' common divisor."""
    divisor = _divisor(weights)
    most = min(bound, sum(weight for weight in weights.values() if weight > 0))
    return Solution(chosen, max(math.floor((most - weight_of(chosen, weights)) / divisor + 1e-4), 0) * divisor)


def _divisor(weights: Mapping[int, int]) -> int:
    return math.gcd(*weights.values()) or 1


def _solution(solver: Any, weights: Mapping[int, int]) -> Solution | None:
    solver.run()
    solution, info = solver.getSolution(), solver.getInfo()
    if not solution.value_valid:
        return None
    chosen = {item for item, value in zip(weights, solution.col_value, strict=True) if value > 0.5}
    return Solution(chosen) if info.mip_gap <= 1e-12 else with_bound(chosen, weights, info.mip_dual_bound)


def _solver(weights: Mapping[int, float], limits: Sequence[Limit], options: Mapping[str, object]) -> Any:
    import highspy

    column = {item: index for index, item in enumerate(weights)}
    scales = [max(map(math.fabs, limit.sizes.values()), default=0) or 1 for limit in limits]
    model = highspy.HighsLp()
    model.sense_ = highspy.ObjSense.kMaximize
    model.num_col_, model.num_row_ = len(column), len(limits)
    model.col_cost_ = [float(weight) for weight in weights.values()]
    model.col_lower_, model.col_upper_ = [0.0] * len(column), [1.0] * len(column)
    model.integrality_ = [highspy.HighsVarType.kInteger] * len(column)
    model.row_lower_ = [-highspy.kHighsInf] * len(limits)
    model.row_upper_ = [float(limit.room) / scale for limit, scale in zip(limits, scales, strict=True)]
    model.a_matrix_.format_ = highspy.MatrixFormat.kRowwise
    model.a_matrix_.start_ = [0, *accumulate(len(limit.sizes) for limit in limits)]
    model.a_matrix_.index_ = [column[item] for limit in limits for item in limit.sizes]
    model.a_matrix_.value_ = [
        float(size) / scale for limit, scale in zip(limits, scales, strict=True) for size in limit.sizes.values()
    ]

    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call, unused-ignore]
    for name, value in {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0, **options}.items():
        solver.setOptionValue(name, value)
    solver.passModel(model)
    return solver
