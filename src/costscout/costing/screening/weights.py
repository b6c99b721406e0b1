"""A weight, stated in a line's text, take-off or build-up, that is not what the named steel section weighs."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from costscout.base.text import one_line
from costscout.costing.baseline import Baseline, CostLine, Measurement
from costscout.costing.measures.money import round_money
from costscout.costing.measures.steel import Section, is_weight_of_a_bar, section_in
from costscout.costing.measures.units import dimension, in_metric, unit_key
from costscout.costing.screening.common import lead, priced_lines, short_or_over
from costscout.costing.screening.survey import ScreeningLead
from costscout.costing.screening.workings import working_of

_STATED = re.compile(
    r"(?<![\d.,])(\d{1,4}(?:[.,]\d{1,3})?) ?"
    r"(?:(kg|lbs?)\.? ?(?:/|per |por )(sq\.? ?\w+|[a-z]+[2²]?)(?![\w^])|p([ls])f\b)",
    re.IGNORECASE,
)
_LIGHTEST, _HEAVIEST = 0.93, 1.16
"""Tables differ a little, and estimators add for laps, welds and coating."""
_SAME_ORDER = 2.5


class _WrongWeight(NamedTuple):
    section: Section
    stated: str
    ratio: float
    """The stated weight over the section's true weight."""
    amount: Decimal
    """The money that depends on the stated weight."""


def wrong_weights(baseline: Baseline) -> Iterator[ScreeningLead]:
    for line in priced_lines(baseline):
        found = (list(each(line)) for each in (_in_take_off, _in_build_up, _in_text))
        if wrong := next(filter(None, found), None):
            shortfalls = (each.amount * (1 / Decimal(f"{each.ratio:.12g}") - 1) for each in wrong)
            missing = round_money(sum(shortfalls, Decimal(0)), baseline.currency)
            section, stated, *_ = max(wrong, key=lambda each: each.amount)
            unit = ("lb/ft" if section.is_imperial else "kg/m") + "2" * section.is_plate
            yield lead(
                "wrong_weight",
                f"Weight does not fit the section: {one_line(line.description, 60)}",
                f"{line.id} has {stated} for {one_line(section.name, 40)}, which weighs "
                f"{section.as_usually_written:.4g} {unit}. If the section is right, "
                f"{short_or_over(missing, baseline)}.",
                [line],
                abs(missing),
            )


def _fits(ratio: float) -> bool:
    return _LIGHTEST <= ratio <= _HEAVIEST


def _in_text(line: CostLine) -> Iterator[_WrongWeight]:
    stated = _STATED.findall(line.description)
    if len(stated) == 1 and (section := section_in(_STATED.sub("", line.description))):
        figure, mass, per, american = stated[0]
        mass, per = (mass, per) if mass else ("lb", "ft" if american.lower() == "l" else "ft2")
        if dimension(per) == ("area" if section.is_plate else "length"):
            weight = in_metric(Decimal(figure.replace(",", ".")), mass) / in_metric(Decimal(1), per)
            if weight and not _fits(ratio := float(weight) / section.weight) and 0.09 < ratio < 11:
                yield _WrongWeight(section, f"{figure} {mass}/{per}", ratio, line.amount)


def _in_build_up(line: CostLine) -> Iterator[_WrongWeight]:
    """A line by the metre that is made of one section, which its build-up buys by weight."""
    weighed = [part for part in line.build_up if dimension(part.unit) == "mass" and part.quantity and part.rate]
    if len(weighed) != 1 or not (section := section_in(line.description)) or section.is_bar:
        return
    (part,) = weighed
    assert part.quantity and part.rate
    cost = part.quantity * part.rate
    is_main = all(
        (each.quantity or 0) * (each.rate or 0) <= cost for each in line.build_up if dimension(each.unit) != "time"
    )
    if is_main and dimension(line.unit) == ("area" if section.is_plate else "length"):
        ratio = float(in_metric(part.quantity, part.unit) / in_metric(Decimal(1), line.unit)) / section.weight
        if not _fits(ratio) and 1 / _SAME_ORDER < ratio < _SAME_ORDER:
            yield _WrongWeight(section, f"{part.quantity:f} {part.unit} in its build-up", ratio, cost * line.quantity)


def _in_take_off(line: CostLine) -> Iterator[_WrongWeight]:
    if dimension(line.unit) != "mass" or not line.take_off:
        return
    own = section_in(line.description)
    for row in line.take_off:
        section = section_in(working_of(row).name, line.description) or own
        if section and (weight := _weight_in(row, section, line)):
            ratio = weight / _expected(section, line)
            yield _WrongWeight(section, f"{weight:g} in its take-off", ratio, row.quantity * line.rate)


def _expected(section: Section, line: CostLine) -> float:
    return section.weight if unit_key(line.unit) == "kg" else section.as_usually_written


def _weight_in(row: Measurement, section: Section, line: CostLine) -> float | None:
    """The factor of a take-off row that is meant as the weight, if no factor is the right weight.

    It is taken to be the last. For a bar it may also be the first, and must be the weight of another size of bar.
    """
    working, expected = working_of(row), _expected(section, line)
    factors = [float(each) for each in working.factors if each != 1]
    if unit_key(line.unit) == "t" and working.divisor == 1:
        is_scaled = any(each in (0.001, 0.0005) for each in factors)
        factors = [each if is_scaled else each * 1000 for each in factors if each not in (0.001, 0.0005)]
    if len(factors) < 2 or any(_fits(each / expected) or round(each, 2) in (7.85, 7850, 490) for each in factors):
        return None
    if section.is_bar:
        likely = (each for each in (factors[-1], factors[0]) if is_weight_of_a_bar(each, section.is_imperial))
        return next((each for each in likely if 1 / 3 < each / expected < 3), None)
    return factors[-1] if 1 / _SAME_ORDER < factors[-1] / expected < _SAME_ORDER else None
