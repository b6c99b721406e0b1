"""Choosing items within linear limits, with HiGHS."""

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

_NEAR_ENOUGH, _MOST_NODES = 0.005, 100


@dataclass(frozen=True)
class Limit:
    """The sizes of the chosen items add up to at most `room`."""

    sizes: Mapping[int, Fraction | int]
    room: Fraction | int

    def used_by(self, chosen: Container[int]) -> Fraction | int:
        return sum(size for item, size in self.sizes.items() if item in chosen)

    def allows(self, chosen: Container[int]) -> bool:
        return self.used_by(chosen) <= self.room


def heaviest(weights: Mapping[int, int], limits: Sequence[Limit], *, is_exact: bool = True) -> set[int] | None:
    """The choice with the largest weight, or one near it after a bounded search. None if it found none."""
    while (chosen := _solve(weights, limits, is_exact)) is not None:
        if all(limit.allows(chosen) for limit in limits):
            break
        # The solver works in floats and lets a hair's breadth pass, so this very choice is ruled out.
        limits = [*limits, Limit({item: 1 if item in chosen else -1 for item in weights}, len(chosen) - 1)]
    return chosen


def _solve(weights: Mapping[int, int], limits: Sequence[Limit], is_exact: bool) -> set[int] | None:
    import highspy

    column = {item: index for index, item in enumerate(weights)}
    scales = [max((math.fabs(size) for size in limit.sizes.values()), default=0) or 1 for limit in limits]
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

    solver = highspy.Highs()  # type: ignore[no-untyped-call, unused-ignore]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.setOptionValue("mip_rel_gap", 0.0 if is_exact else _NEAR_ENOUGH)
    if not is_exact:
        solver.setOptionValue("mip_max_nodes", _MOST_NODES)
    solver.passModel(model)
    solver.run()
    solution = solver.getSolution()
    if not solution.value_valid:
        return None
    return {item for item, value in zip(weights, solution.col_value, strict=True) if value > 0.5}
