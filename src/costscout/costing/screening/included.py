"""Work or a material that is paid both in a build-up and as a line of its own.

A shared material proves nothing (half the items contain concrete), so the quantities have to agree as well.
"""

from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache

from costscout.base.text import one_line
from costscout.costing.baseline import Baseline, Component, CostLine, Measurement
from costscout.costing.items import item_key, stems
from costscout.costing.lines import is_distinctive
from costscout.costing.measures.units import dimension, unit_key
from costscout.costing.screening.common import lead, measure, priced_lines, worth
from costscout.costing.screening.survey import ScreeningLead
from costscout.costing.screening.workings import working_of

_MOST_COMPARED = 5
_NEAR = Decimal("1.05")
_SAME_TOTAL = Decimal("0.01")
_OTHER_THICKNESS = 3


@dataclass(frozen=True)
class _Included:
    """A material in the build-up of the line `host`. `each` is its quantity for one unit of that line."""

    host: CostLine
    part: Component
    each: Decimal

    @property
    def quantity(self) -> Decimal:
        return self.host.quantity * self.each


class _IncludedMaterials:
    def __init__(self, baseline: Baseline) -> None:
        self.by_code: defaultdict[str, list[_Included]] = defaultdict(list)
        self.by_measured: defaultdict[Decimal, list[list[_Included]]] = defaultdict(list)
        self.by_contained: defaultdict[Decimal, list[_Included]] = defaultdict(list)
        for host in priced_lines(baseline):
            if not (held := [_Included(host, part, part.quantity or Decimal(0)) for part in _materials(host)]):
                continue
            for quantity in {host.quantity, *(row.quantity for row in host.take_off)}:
                self.by_measured[quantity].append(held)
            for each in held:
                self.by_contained[round(each.quantity, 2)].append(each)
                self.by_code[each.part.code or ""].append(each)
        self.by_code.pop("", None)
        for materials in self.by_code.values():
            materials.sort(key=lambda each: each.quantity)

    @cached_property
    def totals(self) -> dict[str, Decimal]:
        return {code: sum((each.quantity for each in held), Decimal(0)) for code, held in self.by_code.items()}

    def with_the_quantity_of(self, row: Measurement) -> Iterator[_Included]:
        """The materials whose total quantity is the row's, or whose line's quantity the row is worked out from."""
        factors = working_of(row).factors
        # A row with dimensions of its own gives that quantity only by chance.
        if is_distinctive(row.quantity) and sum(each != 1 for each in factors) <= 1:
            yield from self.by_contained.get(round(row.quantity, 2), [])[:_MOST_COMPARED]
        for factor in filter(is_distinctive, (row.quantity, *factors)):
            for held in self.by_measured.get(factor, [])[:_MOST_COMPARED]:
                for each in held:
                    if 1 / Decimal(_OTHER_THICKNESS) <= row.quantity / (factor * each.each) <= _OTHER_THICKNESS:
                        yield each

    def near(self, row: Measurement, line: CostLine) -> Iterator[_Included]:
        """The materials in about the row's quantity. That proves less, so the row must also name their line."""
        named = _stems(working_of(row).name) - _stems(line.description)
        for code in sorted(_codes(line)) if named else ():
            held = self.by_code.get(code, [])
            start = bisect_left(held, row.quantity / _NEAR, key=lambda each: each.quantity)
            end = bisect(held, row.quantity * _NEAR, key=lambda each: each.quantity)
            yield from (each for each in held[start : min(end, start + 50)] if named & _stems(each.host.description))


def already_included(baseline: Baseline) -> Iterator[ScreeningLead]:
    materials = _IncludedMaterials(baseline)
    for line in priced_lines(baseline) if materials.by_contained else ():
        overlaps: dict[str, tuple[_Included, Decimal]] = {}
        for row in line.take_off or [Measurement(description="", quantity=line.quantity)]:
            found = (*materials.with_the_quantity_of(row), *materials.near(row, line)) if row.quantity > 0 else ()
            if held := next((each for each in found if _is_the_work_of(line, each)), None):
                overlaps[held.host.id] = held, row.quantity + overlaps.get(held.host.id, (held, Decimal(0)))[1]
        for held, quantity in overlaps.values():
            yield _lead(
                line,
                f'The build-up of {held.host.id} ({one_line(held.host.description, 40)}) includes "'
                f'{one_line(held.part.description, 60)}", and {line.id} measures {measure(quantity, line)} for the '
                "same work.",
                [held.host],
                worth(min(quantity, line.quantity), line, baseline),
            )
        if not overlaps:
            yield from _in_several_build_ups(line, materials, baseline)


def _in_several_build_ups(line: CostLine, materials: _IncludedMaterials, baseline: Baseline) -> Iterator[ScreeningLead]:
    """A lead if the line's quantity is what all other build-ups together hold of one resource."""
    for code in sorted(_codes(line) & materials.totals.keys()):
        own = sum(line.quantity * (part.quantity or 0) for part in _materials(line) if part.code == code)
        total = materials.totals[code] - own
        if abs(total - line.quantity) <= line.quantity * _SAME_TOTAL and is_distinctive(line.quantity):
            held = [each for each in reversed(materials.by_code[code]) if each.host is not line]
            if all(_is_the_work_of(line, each) for each in held):
                yield _lead(
                    line,
                    f'Other build-ups hold {measure(round(total, 2), line)} of "'
                    f'{one_line(held[0].part.description, 60)}", and {line.id} measures '
                    f"{measure(line.quantity, line)} again.",
                    [each.host for each in held],
                    line.amount,
                )
                return


def _lead(line: CostLine, detail: str, hosts: list[CostLine], at_stake: Decimal) -> ScreeningLead:
    title = f"Already in another rate: {one_line(line.description, 60)}"
    return lead("already_included", title, detail, [line, *hosts], at_stake)


def _materials(line: CostLine) -> list[Component]:
    parts = (part for part in line.build_up if (part.quantity or 0) > 0)
    return [part for part in parts if part.unit != "%" and dimension(part.unit) != "time"]


def _codes(line: CostLine) -> set[str]:
    """The line's own code, and the code of the one material that it is made of."""
    main = max(_materials(line), key=lambda part: (part.quantity or 0) * (part.rate or 0), default=None)
    is_made_of_it = main and unit_key(main.unit) == unit_key(line.unit) and (main.quantity or 0) >= 1
    return {code for code in (line.code, main.code if main and is_made_of_it else None) if code}


def _is_the_work_of(line: CostLine, held: _Included) -> bool:
    host, part = held.host, held.part
    if unit_key(part.unit) != unit_key(line.unit):
        return False
    is_placed = any(dimension(each.unit) == "time" for each in line.build_up)
    if is_placed and unit_key(host.unit) == unit_key(line.unit) and held.each >= 1:
        return False  # Concrete in walls and concrete in slabs are two uses of one material.
    own = _stems(part.description)
    is_that_material = part.code in _codes(line) or len(own & _stems(line.description)) > len(own) * 2 / 3
    return is_that_material and item_key(line) != item_key(host)  # last, since long descriptions make it slow


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return stems(text[:120])
