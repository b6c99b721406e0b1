"""The arithmetic of a line's build-up: what each resource costs, and whether they add up to the line's rate."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from statistics import median_low
from typing import TYPE_CHECKING

from costscout.costing.measures.units import dimension

if TYPE_CHECKING:
    from costscout.costing.baseline import Component, CostLine

MOST_WASTE = Decimal("1.25")
"""Up to this much material for each unit of the work, the excess is taken for waste and laps."""
_HALF_CENT = Decimal("0.005")
_WHOLE_UNITS = Decimal("0.0005")
"""The tolerance as a share of the rate, for currencies in which the rows are rounded to whole units."""
_MATERIAL = re.compile(r"mat[eé]ri|stoff|supply|dodávk|fourniture", re.IGNORECASE)


@dataclass(frozen=True)
class Resource:
    """A build-up row other than a percentage. A row without a quantity, such as "Labour", is one unit of the line."""

    row: int
    code: str | None
    description: str
    unit: str
    quantity: Decimal
    rate: Decimal
    weight: Decimal
    """The factor that the build-up's percentage rows put on its cost."""
    is_material: bool
    """Not labour or plant."""

    @property
    def cost(self) -> Decimal:
        return self.quantity * self.rate


@dataclass(frozen=True)
class BuildUp:
    line: "CostLine"

    @cached_property
    def resources(self) -> list[Resource]:
        found: list[Resource] = []
        later: dict[str, Decimal] = {}
        for row, part in reversed(list(enumerate(self.line.build_up, 1))):
            weight = 1 + sum((share for mask, share in later.items() if (part.code or "").startswith(mask)), Decimal(0))
            if is_percentage(part):
                mask = _mask(part)
                later[mask] = later.get(mask, Decimal(0)) + weight * (part.quantity or 0) / 100
            else:
                found.append(self._resource(row, part, weight))
        return found[::-1]

    def _resource(self, row: int, part: "Component", weight: Decimal) -> Resource:
        rate = part.rate or Decimal(0)
        if part.quantity is None:
            is_material = bool(_MATERIAL.search(part.description))
            return Resource(row, part.code, part.description, self.line.unit, Decimal(1), rate, weight, is_material)
        is_material = dimension(part.unit) != "time"
        return Resource(row, part.code, part.description, part.unit, part.quantity, rate, weight, is_material)

    @cached_property
    def total(self) -> Decimal:
        return sum((each.cost * each.weight for each in self.resources), Decimal(0))

    def rounded_rate(self, indirect: Decimal, place: Decimal, changed: Mapping[int, Decimal] = {}) -> Decimal:
        """The rate that a program which rounds every row would give. `changed` has new costs by row; 0 adds a row."""
        costs = {each.row: each.cost for each in self.resources} | dict(changed)
        rows = [("", costs.get(0, Decimal(0)).quantize(place, ROUND_HALF_UP))]
        for row, part in enumerate(self.line.build_up, 1):
            if is_percentage(part):
                base = sum((cost for code, cost in rows if code.startswith(_mask(part))), Decimal(0))
                costs[row] = base * (part.quantity or 0) / 100
            rows.append((part.code or "", costs[row].quantize(place, ROUND_HALF_UP)))
        return (sum(cost for _, cost in rows) * indirect).quantize(place, ROUND_HALF_UP)

    def gives(self, rate: Decimal, indirect: Decimal) -> bool:
        """Whether the build-up adds up to `rate`. Estimating programs round each row, then the sum, then the rate."""
        rounding = _HALF_CENT * (len(self.line.build_up) + 1) * indirect
        return abs(self.total * indirect - rate) <= max(rounding, rate * _WHOLE_UNITS)


def is_percentage(part: "Component") -> bool:
    return part.unit == "%" and part.rate is None


def _mask(percentage: "Component") -> str:
    """The code prefix of the earlier rows that a percentage applies to. As in BC3, it is its code up to the % or &."""
    mask, *rest = re.split("[%&]", percentage.code or "", maxsplit=1)
    return mask if rest else ""


def indirect_factor(lines: Iterable["CostLine"]) -> Decimal:
    """The factor that the bill puts on all its build-ups, such as 1.02. It takes at least two build-ups to show one."""
    build_ups = [each for line in lines if line.build_up and line.rate > 0 and (each := BuildUp(line)).total > 0]
    if len(build_ups) < 2:
        return Decimal(1)
    # The dearer half, where rounding counts for least.
    dearer = sorted(build_ups, key=lambda each: each.line.rate)[len(build_ups) // 2 :]
    share = median_low(each.line.rate / each.total for each in dearer)
    factors = (Decimal(1), round(share, 3), round(share, 4))
    agreeing = {factor: sum(each.gives(each.line.rate, factor) for each in build_ups) for factor in factors}
    factor = max(factors, key=agreeing.__getitem__)
    return factor if factor > 1 and agreeing[factor] * 2 > len(build_ups) else Decimal(1)
