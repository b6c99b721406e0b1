"""Take-off rows whose dimensions do not fit their line's unit. The bill may then be short as well as over."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from costscout.base.text import counted, one_line
from costscout.costing.baseline import Baseline, CostLine, Measurement
from costscout.costing.items import words
from costscout.costing.lines import is_distinctive
from costscout.costing.measures.money import round_money, show_money, show_number
from costscout.costing.measures.units import unit_key
from costscout.costing.screening.common import lead, measure, priced_lines, short_or_over
from costscout.costing.screening.survey import ScreeningLead
from costscout.costing.screening.workings import working_of

# Each pair differs by one factor that is seldom 1: a thickness, or a weight for each unit of volume.
_AREA_AND_VOLUME = (("m2", "m3"), ("ft2", "ft3"), ("ft2", "yd3"), ("yd2", "yd3"))
_VOLUME_AND_WEIGHT = (("m3", "t"), ("m3", "kg"), ("yd3", "t"))
_AREAS = {area for area, _ in _AREA_AND_VOLUME}
_THICKEST = Decimal("0.6")
_MOST_COMPARED = 5
_PI_TIMES = (Decimal("0.25"), Decimal("0.5"), Decimal(1), Decimal(2))


class _Row(NamedTuple):
    line: CostLine
    row: Measurement

    @property
    def factors(self) -> tuple[Decimal, ...]:
        return working_of(self.row).factors

    @property
    def thickness(self) -> Decimal | None:
        """The thickness, if the row is an area times a thickness. Three dimensions are left to `_three_dimensions`."""
        sizes = _sizes(self.factors)
        return sizes[-1] if len(sizes) == 2 and sizes[-1] <= _THICKEST < sizes[0] else None


def wrong_dimensions(baseline: Baseline) -> Iterator[ScreeningLead]:
    rows = [_Row(line, row) for line in priced_lines(baseline) for row in line.take_off if working_of(row).factors]
    matches = _repeated_in_other_units(rows)
    for found in matches.values():
        yield _same_working(found, baseline)
    explained = {line_id for line_id, _ in matches}
    solid: defaultdict[str, list[_Row]] = defaultdict(list)
    for each in rows:
        if unit_key(each.line.unit) in _AREAS and len(_dimensions(each)) == 3 and each.line.id not in explained:
            solid[each.line.id].append(each)
    yield from (_three_dimensions(found, baseline) for found in solid.values())


def _repeated_in_other_units(rows: list[_Row]) -> dict[tuple[str, str], list[tuple[_Row, _Row]]]:
    """Pairs of rows with the same figures in lines of two kinds of unit.

    The row that is likelier to be wrong comes first. Pairs are grouped by its line's id and the other row's unit.
    """
    by_working: defaultdict[tuple[str, tuple[Decimal, ...]], list[_Row]] = defaultdict(list)
    for each in rows:
        by_working[unit_key(each.line.unit), each.factors].append(each)
    found: defaultdict[tuple[str, str], list[tuple[_Row, _Row]]] = defaultdict(list)
    for each in rows:
        # A 1 after the count may be the very dimension that makes the difference.
        if 1 in each.factors[1:] or not is_distinctive(each.row.quantity) or working_of(each.row).divisor != 1:
            continue
        unit, is_thin = unit_key(each.line.unit), each.thickness or len(_dimensions(each)) == 3
        others = [volume for area, volume in _AREA_AND_VOLUME if unit == area and is_thin]
        others += [area for area, volume in _AREA_AND_VOLUME if unit == volume and _is_flat(each)]
        others += [volume for volume, weight in _VOLUME_AND_WEIGHT if unit == weight]
        equals = (row for other in others for row in by_working.get((other, each.factors), [])[:_MOST_COMPARED])
        if equal := next((row for row in equals if _is_one_place(each, row)), None):
            found[each.line.id, unit_key(equal.line.unit)].append((each, equal))
    return found


def _is_flat(row: _Row) -> bool:
    return not row.thickness and len([each for each in row.factors if each != 1]) <= 2


def _is_one_place(one: _Row, other: _Row) -> bool:
    """Whether two rows measure the same place. A single figure can agree by chance, so then the names must too."""
    ours, theirs = (set(words(working_of(each.row).name)) for each in (one, other))
    return len(_sizes(one.factors)) > 1 or bool(ours and theirs and (ours <= theirs or theirs <= ours))


def _same_working(pairs: list[tuple[_Row, _Row]], baseline: Baseline) -> ScreeningLead:
    (first, equal), rows = pairs[0], [row for row, _ in pairs]
    line, other = first.line, equal.line
    same = (
        f"{line.id} is in {line.unit} and {other.id} in {other.unit}, yet they share "
        f"{counted(len(rows), 'take-off row')}, such as {_shown(first)}."
    )
    if unit_key(line.unit) in _AREAS:
        return _without_thickness(same, rows, [line, other], baseline)
    lacks = "a thickness" if unit_key(other.unit) in _AREAS else f"the weight for each {other.unit}"
    quantity = sum((each.row.quantity for each in rows), Decimal(0))
    amount = round_money(abs(quantity) * line.rate, baseline.currency)
    text = (
        f"{same} In {line.id} they seem to lack {lacks}, which puts {measure(quantity, line)} and "
        f"{show_money(amount, baseline.currency)} in doubt."
    )
    return _lead(text, [line, other], amount)


def _three_dimensions(rows: list[_Row], baseline: Baseline) -> ScreeningLead:
    line = rows[0].line
    text = (
        f"{line.id} is in {line.unit}, but has {counted(len(rows), 'take-off row')} with three dimensions, "
        f"such as {_shown(rows[0])}."
    )
    return _without_thickness(text, rows, [line], baseline)


def _without_thickness(text: str, rows: list[_Row], lines: list[CostLine], baseline: Baseline) -> ScreeningLead:
    line = lines[0]
    more = sum((each.row.quantity / _thickness_of(each) - each.row.quantity for each in rows), Decimal(0))
    missing = round_money(more * line.rate, baseline.currency)
    right = measure(round(line.quantity + more, 2), line)
    text += (
        f" If {show_number(_thickness_of(rows[0]))} is a thickness that does not belong there, {line.id} is {right}, "
        f"not {show_number(line.quantity)}, and {short_or_over(missing, baseline)}."
    )
    return _lead(text, lines, abs(missing))


def _thickness_of(row: _Row) -> Decimal:
    return row.thickness or min(_dimensions(row))


def _lead(detail: str, lines: list[CostLine], at_stake: Decimal) -> ScreeningLead:
    title = f"Take-off does not fit its unit: {one_line(lines[0].description, 60)}"
    return lead("wrong_dimensions", title, detail, lines, at_stake)


def _sizes(factors: tuple[Decimal, ...]) -> list[Decimal]:
    """The factors other than ones and a leading count. `2.00` is a length and `2` a count."""
    is_counted = len(factors) > 2 and factors[0] % 1 == 0 and (factors[0].as_tuple().exponent == 0 or len(factors) > 3)
    return [each for each in factors[is_counted:] if each not in (0, 1)]


def _dimensions(row: _Row) -> list[Decimal]:
    """The row's three sizes, unless one may be a count of faces, a half, a multiple of π or an allowance for waste."""

    def is_size(factor: Decimal) -> bool:
        is_pi = any(abs(factor / Decimal("3.1416") / times - 1) < Decimal("0.002") for times in _PI_TIMES)
        return not (is_pi or factor in (2, 4, Decimal("0.5")) or 1 < factor <= Decimal("1.2"))

    sizes = _sizes(row.factors)
    is_plain = len(sizes) == 3 and all(map(is_size, sizes)) and sizes[0].as_tuple().exponent != 0
    return sizes if is_plain and sizes[-1] == min(sizes) <= _THICKEST else []


def _shown(row: _Row) -> str:
    return " × ".join(f"{each:f}" for each in row.factors)
