"""Which of a schedule's negative lines are deducted from which line."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import TYPE_CHECKING

from costscout.costing.items import are_alike, stems, words
from costscout.costing.measures.units import dimension, unit_key

if TYPE_CHECKING:
    from costscout.costing.baseline import CostLine

_DEDUCTION = re.compile(
    r"\b(deduct\w*|ddt|less|minus|omit\w*|omission|delete\w*|abzug|abzüglich|abzgl|entf[aä]ll\w*|fradrag|utgår|deduc\w+"
    r"|déduction|aftrek)\b",
    re.IGNORECASE,
)
_CREDIT = re.compile(r"\b(credit|salvage|scrap|gutschrift)", re.IGNORECASE)
_REFERENCE = re.compile(r"\b(?:item|line|pos|post|no|nr)\b\.?\s*([\w./-]*\w)", re.IGNORECASE)
_REACH = 50
"""How many lines away a deduction can be from a line that it does not name."""


class Deductions:
    def __init__(self, lines: Sequence[CostLine], percentages: Collection[int]) -> None:
        self._lines = lines
        self._of: defaultdict[str, list[CostLine]] = defaultdict(list)
        negative = [position for position, line in enumerate(lines) if line.amount < 0 and position not in percentages]
        self._named: defaultdict[Hashable, list[CostLine]] = defaultdict(list)
        if not negative:
            return
        for line in (line for line in lines if line.amount > 0):
            for name in (line.id, line.code, _wording(line.description)):
                self._named[name].append(line)
        for position in negative:
            left = -lines[position].amount
            for target in self._deducted_from(position):
                self._of[target.id].append(lines[position])
                if (left := left - target.amount) <= 0:
                    break

    def of(self, line: CostLine) -> list[CostLine]:
        return self._of.get(line.id, [])

    def _deducted_from(self, position: int) -> Iterator[CostLine]:
        """The line that a negative line names, the nearest with its rate or wording, or else the one before it."""
        line = self._lines[position]
        before = self._lines[max(position - _REACH, 0) : position][::-1]
        near = [each for each in (*before, *self._lines[position + 1 : position + _REACH]) if each.amount > 0]
        same_unit = [each for each in near if unit_key(each.unit) == unit_key(line.unit)]
        same_rate = [each for each in same_unit if each.rate == abs(line.rate)]
        subject = _wording(re.sub(r"\(.*?\)", "", _DEDUCTION.sub("", line.description)))
        names = (*_REFERENCE.findall(line.description), line.code, subject)
        if named := next((self._named[name][:_REACH] for name in names if name and name in self._named), None):
            yield from [each for each in near if each in named] or named
        elif same_rate:
            yield from (
                sorted(same_rate, key=lambda each: not are_alike(each, line)) if len(same_rate) < 10 else same_rate
            )
        elif alike := next((each for each in same_unit[:10] if are_alike(each, line)), None):
            yield alike
        elif _CREDIT.search(line.description):  # A salvage credit belongs to the work that yields the salvage.
            own = stems(line.description) - {"from", "with"}
            yield from [each for each in near if own & stems(each.description)][:1]
        elif dimension(line.unit) and same_unit:
            yield same_unit[0]
        elif _DEDUCTION.search(line.description):
            equal = [each for each in near if each.amount == -line.amount]
            yield from (
                equal or [each for each in near if each.section == line.section and each.amount > -line.amount]
            )[:1]


def _wording(description: str) -> tuple[str, ...]:
    return tuple(words(description))
