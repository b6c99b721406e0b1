"""Finding the lines that are a percentage of other lines, such as a discount, and what each is taken of."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from costscout.costing.measures.units import dimension

if TYPE_CHECKING:
    from costscout.costing.baseline import CostLine

_PERCENT = re.compile(r"(\d+(?:[.,]\d+)?)\s*(?:%|per ?cent|prosent|prozent|v\. ?H\.)", re.IGNORECASE)
_DISCOUNT = re.compile(
    r"discount|rebate|per ?cent|nachlass|abgebot|raba[ti]|skonto|avslag|descuento|desconto|\bbaja\b|remise"
    r"|sconto|ribasso|korting|sleva|upust|alennus|скидк|优惠",
    re.IGNORECASE,
)
_PARTICULAR = re.compile(
    r"\b(deduct\w*\W+\w|ddt|omit|omission|entf[aä]ll|credit|salvage|scrap|gutschrift)", re.IGNORECASE
)
_NO_SHARE = re.compile(r"\b(max|not (to )?exceed|gradient|slope|gefälle|pendiente)", re.IGNORECASE)
_MOST_SECTIONS = 200

_Base = tuple[range, bool, Decimal]
"""A possible base: its lines, whether earlier percentage lines among them count, and their sum."""


@dataclass(frozen=True)
class PercentageLine:
    line: CostLine
    position: int
    percent: Decimal
    """Negative for a discount."""
    base: range
    """The positions of the lines that it is taken of."""
    compounds: bool
    """Whether earlier percentage lines in that range are part of its base."""
    is_stated: bool = True
    """False for a discount whose percentage the arithmetic does not confirm, and which is spread over its base."""


class PercentageLines:
    def __init__(self, lines: Sequence[CostLine]) -> None:
        self._lines = lines
        self.positions = {line.id: position for position, line in enumerate(lines)}
        self.found: list[PercentageLine] = []
        self._end_of_work = next(
            (n for n in reversed(range(len(lines))) if lines[n].amount > 0 and not states_a_percentage(lines[n])), 0
        )
        if candidates := [n for n, line in enumerate(lines) if states_a_percentage(line) or self._is_a_discount(n)]:
            self._find_percentages(candidates)

    def _is_a_discount(self, position: int) -> bool:
        """Whether the line is named as a discount, or is a sum off at the end of the bill for nothing in particular."""
        line = self._lines[position]
        if line.amount >= 0 or dimension(line.unit):
            return False
        is_closing = (
            position > self._end_of_work and abs(line.quantity) == 1 and not _PARTICULAR.search(line.description)
        )
        return is_closing or "%" in line.unit or bool(_DISCOUNT.search(line.description))

    def _find_percentages(self, candidates: list[int]) -> None:
        lines, doubtful, sections = self._lines, set(candidates), _sections(self._lines)
        # Running totals: of all lines, of the lines that are surely work, and of the percentages found so far.
        # A candidate counts as work in a later line's base until it has proved to be a percentage.
        everything = [Decimal(0), *accumulate(line.amount for line in lines)]
        work = [Decimal(0), *accumulate(line.amount * (n not in doubtful) for n, line in enumerate(lines))]
        proven = [Decimal(0)] * (len(lines) + 1)
        for position, following in pairwise([*candidates, len(lines)]):
            line, choices = lines[position], []
            for base in self._likely_bases(position, sections):
                upto = max(min(base.stop, position), base.start)
                earlier, later = everything[upto] - everything[base.start], work[base.stop] - work[upto]
                percentages = proven[min(upto, position)] - proven[min(base.start, position)]
                choices += [(base, False, earlier - percentages + later), (base, True, earlier + later)]
            choices = [choice for choice in choices if choice[2] > 0]
            percentage = _that_fits(line, position, choices)
            if not percentage and self._is_a_discount(position):
                percentage = _spread(line, position, choices)
            if percentage:
                self.found.append(percentage)
            so_far = proven[position] + line.amount * bool(percentage)
            proven[position + 1 : following + 1] = [so_far] * (following - position)

    def _likely_bases(self, position: int, sections: dict[str, range]) -> Iterator[range]:
        """The ranges of lines that a percentage may be taken of. The first is used if the arithmetic confirms none."""
        lines, parts = self._lines, (self._lines[position].section or "").split(" > ")
        is_general = position > self._end_of_work or _PERCENT.search(lines[position].description)
        own = [sections[" > ".join(parts[:depth])] for depth in range(len(parts), 0, -1)]
        ranges = [range(len(lines)), *own] if is_general else [*own, range(len(lines))]
        for whole in ranges:
            yield from (range(whole.start, position), whole)
        # Then the lines since an earlier percentage, the line before, and any section that the line may name.
        earlier = [each.position for each in self.found[-20:]]
        yield from (range(start + 1, position) for start in reversed(earlier))
        yield range(max(position - 1, 0), position)
        yield from list(sections.values())[:_MOST_SECTIONS]


def states_a_percentage(line: CostLine) -> bool:
    is_stated = "%" in line.unit or (_PERCENT.search(line.description) and not _NO_SHARE.search(line.description))
    return bool(line.amount and is_stated and not dimension(line.unit))


def _stated(line: CostLine) -> list[Decimal]:
    stated = [Decimal(figure.replace(",", ".")) for figure in _PERCENT.findall(line.description)]
    if "%" in line.unit:
        stated += (abs(figure) * scale for figure in (line.quantity, line.rate) for scale in (1, 100))
    return [each for each in stated if 0 < each <= 100]


def _that_fits(line: CostLine, position: int, choices: list[_Base]) -> PercentageLine | None:
    stated = _stated(line)
    for base, compounds, amount in choices:
        for percent in stated:
            if abs(amount * percent / 100 - abs(line.amount)) <= min(Decimal(1), abs(line.amount) / 100):
                return PercentageLine(line, position, percent.copy_sign(line.amount), base, compounds)
    return None


def _spread(line: CostLine, position: int, choices: list[_Base]) -> PercentageLine | None:
    """Spreads a discount over the work that it stands with, since ignoring it would overstate every saving."""
    for base, compounds, amount in choices:
        if amount > -line.amount:
            percent = max([round(-100 * line.amount / amount, 6), *(each for each in _stated(line)[:1] if each < 100)])
            return PercentageLine(line, position, -percent, base, compounds, is_stated=False)
    return None


def _sections(lines: Sequence[CostLine]) -> dict[str, range]:
    """The positions from the first line of each section, at every depth, to its last."""
    spans: dict[str, range] = {}
    for position, line in enumerate(lines):
        parts = (line.section or "").split(" > ")
        for name in (" > ".join(parts[:depth]) for depth in range(1, len(parts) + 1)):
            spans[name] = range(spans[name].start if name in spans else position, position + 1)
    return spans
