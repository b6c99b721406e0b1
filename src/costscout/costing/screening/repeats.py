"""One item in several lines: measured twice, or at two rates."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import zip_longest

from costscout.base.text import one_line
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.items import ItemKey, item_key, words
from costscout.costing.lines import is_allowance, is_distinctive, is_lump_sum
from costscout.costing.measures.money import show_number
from costscout.costing.measures.units import LUMP_SUM
from costscout.costing.screening.common import excess, lead, measure, place, priced_lines, worth
from costscout.costing.screening.survey import ScreeningLead
from costscout.costing.screening.workings import working_of

_RATE_SPREAD = Decimal("1.05")
_OTHER_WORK = 4
"""One wording at rates further apart than this is seldom one item, unless a decimal point has slipped."""
_SMALL_JOB = 10
"""A line with this many times less quantity may fairly cost more for each unit."""
_TOGETHER = 3

_Row = tuple[str, Decimal]


@dataclass(frozen=True)
class _Repeat:
    first: CostLine
    again: CostLine
    quantity: Decimal
    amount: Decimal


class Repeats:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        items: defaultdict[ItemKey, list[CostLine]] = defaultdict(list)
        for line in priced_lines(baseline):
            items[item_key(line)].append(line)
        # Two lump sums with one name are rarely the same work.
        groups = (lines for item, lines in items.items() if item.wording and item.unit != LUMP_SUM and len(lines) > 1)
        self._groups = [[line for line in lines if not (is_lump_sum(line) or is_allowance(line))] for lines in groups]
        # Where repeated items often keep their code, codes name items rather than positions.
        shared = sum(_has_a_repeated_code(group) for group in self._groups)
        self._codes_name_items = shared * 3 >= max(sum(len(group) > 1 for group in self._groups), _TOGETHER * 3)

    def measured_twice(self) -> Iterator[ScreeningLead]:
        """Repeats between two parts of the bill make one lead. Block A and Block B are meant to repeat each other."""
        by_parts: defaultdict[tuple[str, str], list[_Repeat]] = defaultdict(list)
        for lines in self._groups:
            for repeat in self._repeats_in(lines):
                by_parts[_differing_headings(repeat.first, repeat.again)].append(repeat)
        for (one, other), repeats in by_parts.items():
            if len(repeats) > 1 and one != other and _unnumbered(one) == _unnumbered(other):
                continue
            if len(repeats) >= _TOGETHER and one and other:
                yield self._repeated_part(one, other, repeats)
                continue
            for each in repeats:
                proof = "take-off" if each.again.take_off else "quantity"
                yield lead(
                    "measured_twice",
                    f"Measured twice: {one_line(each.again.description, 60)}",
                    f"{place(each.first)} and {place(each.again)} have the same {proof}: "
                    f"{measure(each.quantity, each.again)}.",
                    [each.first, each.again],
                    each.amount,
                )

    def _repeats_in(self, lines: list[CostLine]) -> Iterator[_Repeat]:
        """Lines with the same take-off rows, or else the same distinctive quantity.

        A row that occurs three times or more is a repeated standard part, and no mistake.
        """
        rows_of = {line.id: _rows(line) for line in lines}
        times = Counter(row for rows in rows_of.values() for row in set(rows))
        first_with: dict[_Row, CostLine] = {}
        for line in lines:
            rows = rows_of[line.id]
            repeats = [row for row in rows if row in first_with and times[row] == 2]
            is_whole = len(repeats) == len(rows)
            if not (is_whole and line.take_off and all(_is_named(name) for name, _ in rows)):
                repeats = [(name, quantity) for name, quantity in repeats if is_distinctive(quantity)]
            quantity = min(sum((quantity for _, quantity in repeats), Decimal(0)), line.quantity)
            if quantity > 0 and self._may_be_one_item(first := first_with[repeats[0]], line):
                whole = len(repeats) == len(rows)
                yield _Repeat(first, line, quantity, worth(line.quantity if whole else quantity, line, self._baseline))
            for row in rows:
                first_with.setdefault(row, line)

    def _may_be_one_item(self, one: CostLine, other: CostLine) -> bool:
        low, high = sorted((one.rate, other.rate))
        has_one_code = bool(one.code) and one.code == other.code
        return has_one_code or low == high or (high <= low * 2 and not self._codes_name_items)

    def _repeated_part(self, one: str, other: str, repeats: list[_Repeat]) -> ScreeningLead:
        repeats = sorted(repeats, key=lambda each: each.amount, reverse=True)
        where = f"within {one_line(one, 40)}" if one == other else f"in {one_line(one, 40)} and {one_line(other, 40)}"
        largest = repeats[0]
        return lead(
            "measured_twice",
            f"Measured twice: {len(repeats):,} items {where}",
            f"Each has the same quantity in two lines. The largest is {one_line(largest.again.description, 60)}: "
            f"{measure(largest.quantity, largest.again)} in {largest.first.id} and {largest.again.id}.",
            [line for each in repeats for line in (each.first, each.again)],
            sum((each.amount for each in repeats), Decimal(0)),
        )

    def two_rates(self) -> Iterator[ScreeningLead]:
        for group in self._groups:
            items: defaultdict[str | None, list[CostLine]] = defaultdict(list)
            for line in (line for line in group if line.rate > 0 and line.unit):
                items[line.code if self._codes_name_items else None].append(line)
            for lines in (lines for lines in items.values() if not _is_a_label(lines)):
                low, *others = sorted(lines, key=lambda line: line.rate)
                dearer = [line for line in reversed(others) if _should_cost_the_same(low, line)]
                if dearer and dearer[0].rate > low.rate * _RATE_SPREAD:
                    rates = (show_number(round(line.rate, 4)) for line in (low, dearer[0]))
                    yield lead(
                        "two_rates",
                        f"One item at two rates: {one_line(low.description, 60)}",
                        f"{next(rates)} per {low.unit} in {place(low)}, {next(rates)} in {place(dearer[0])}.",
                        [low, *dearer],
                        excess(dearer, low.rate, self._baseline),
                    )


def _has_a_repeated_code(lines: list[CostLine]) -> bool:
    codes = [line.code for line in lines if line.code]
    return len(set(codes)) < len(codes)


def _is_a_label(lines: list[CostLine]) -> bool:
    """A wording such as "Concrete" or "As before" that takes its meaning, and its many rates, from elsewhere."""
    rates = {line.rate for line in lines}
    is_short = len(words(lines[0].description)) <= 2 and all(line.section for line in lines)
    has_one_code = len({line.code or line.id for line in lines}) == 1
    return len(rates) > 2 and not has_one_code and (is_short or max(rates) > min(rates) * _OTHER_WORK)


def _should_cost_the_same(low: CostLine, high: CostLine) -> bool:
    if high.rate in (low.rate * 10, low.rate * 100, low.rate * 1000):
        return True
    # One wording twice under one heading must differ in something else, such as a size written above it.
    is_variant = low.section and low.section == high.section and not (low.code and low.code == high.code)
    is_small_job = high.quantity * _SMALL_JOB < low.quantity
    return low.rate < high.rate <= low.rate * _OTHER_WORK and not (is_variant or is_small_job)


def _rows(line: CostLine) -> list[_Row]:
    rows = [(" ".join(words(working_of(row).name)), row.quantity) for row in line.take_off]
    return rows or [("", line.quantity)]


def _is_named(name: str) -> bool:
    return any(len(word) > 1 and word.isalpha() for word in name.split())


def _differing_headings(one: CostLine, other: CostLine) -> tuple[str, str]:
    """The first headings in which the two lines' sections differ, or their own heading twice if none does."""
    levels = list(zip_longest(*((line.section or "").split(" > ") for line in (one, other)), fillvalue=""))
    ours, theirs = next((pair for pair in levels if pair[0] != pair[1]), levels[-1])
    return ours, theirs


def _unnumbered(heading: str) -> list[str]:
    return [word for word in words(heading) if len(word) > 2 and word.isalpha()]
