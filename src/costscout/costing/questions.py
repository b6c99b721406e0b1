"""Findings that are not savings: questions, risks, missing documents and checks of quantities. Never totalled."""

import math
from collections.abc import Sequence
from decimal import Decimal, localcontext
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from costscout.base.frozen import Frozen
from costscout.base.text import listed, one_line
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.citation import Citation
from costscout.costing.items import words
from costscout.costing.lines import is_lump_sum, is_token_rate, net_quantity, show_line
from costscout.costing.measures.money import WIDE, Figure, round_money, show_money, show_quantity
from costscout.costing.measures.units import dimension, in_metric, unit_key, unit_kind
from costscout.costing.proposal import Evidence
from costscout.costing.screening.summary import summarise
from costscout.costing.screening.survey import LineSummary
from costscout.costing.unverified import with_unverified_sums

QuestionKind = Literal["quantity", "design", "risk", "missing_document"]

_AGREES_WITHIN = Decimal("0.005")
_ROUNDED_WITHIN = Decimal("0.02")
_MOST_DIMENSIONS = {"length": 1, "area": 2, "volume": 3}
_LARGEST = 10**12


class TakeoffRow(Frozen):
    model_config = ConfigDict(extra="forbid")

    description: str = Field(max_length=500)
    count: Figure = Field(Decimal(1), gt=-_LARGEST, lt=_LARGEST, description="How many. Negative for a deduction.")
    dimensions: tuple[Annotated[Figure, Field(gt=0, lt=_LARGEST)], ...] = Field((), max_length=6)

    @property
    def quantity(self) -> Decimal:
        with localcontext(WIDE):
            return round(math.prod(self.dimensions, start=self.count), 6)


class Enquiry(Frozen):
    """A question as it was raised."""

    kind: QuestionKind
    text: str
    line_ids: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    takeoff: tuple[TakeoffRow, ...] = ()
    takeoff_unit: str | None = None
    """The unit of the take-off's rows, where that is not the lines' unit."""
    replaces: str | None = None


class QuantityCheck(Frozen):
    """A take-off's sum, held against the bill where its lines are measured work."""

    unit: str
    measured: Figure
    billed: Figure | None = None
    is_net: bool = False
    """`billed` is what the schedule's deductions leave of the lines."""
    cost_change: Figure | None = None
    """At the bill's rates, before markups. Positive when the bill is short, and so the cost would rise."""
    agrees: bool = False


class Question(Frozen):
    id: str
    bundle_id: str
    enquiry: Enquiry
    text: str
    """The question's text, with a mark on each sum of money that code could not verify."""
    lines: tuple[LineSummary, ...] = ()
    citations: tuple[Citation, ...] = ()
    check: QuantityCheck | None = None
    fault: str | None = None
    """Why it no longer fits a changed bundle."""

    @property
    def at_stake(self) -> Decimal | None:
        """The value of the difference between a take-off and the bill, either way. None for other questions."""
        return None if self.check is None or self.check.cost_change is None else abs(self.check.cost_change)

    @property
    def line_value(self) -> Decimal | None:
        """The total of the lines that the question names."""
        return None if self.fault else sum((line.amount for line in self.lines), Decimal(0)) or None

    @property
    def is_confirmation(self) -> bool:
        return self.enquiry.kind == "quantity" and self.check is not None and self.check.agrees

    @property
    def substance(self) -> tuple[object, ...]:
        """A key that is equal for two questions which ask the same thing."""
        compared = self.check and self.check.billed is not None
        gist = self.check.measured if self.check and compared else tuple(words(self.enquiry.text))
        return self.bundle_id, self.enquiry.kind, frozenset(self.enquiry.line_ids), gist


def work_out(
    name: str,
    bundle_id: str,
    enquiry: Enquiry,
    lines: Sequence[CostLine],
    citations: Sequence[Citation],
    baseline: Baseline | None,
) -> Question | str:
    """The question with its figures, or what is wrong with its take-off."""
    currency = baseline.currency if baseline else None
    with localcontext(WIDE):
        check = _check(enquiry, lines, baseline) if enquiry.takeoff else None
    if isinstance(check, str):
        return check
    known = [figure for line in lines for figure in (line.rate, line.amount, *(e.rate for e in line.reference_rates))]
    known += filter(
        None, [*(each.rate for line in lines for each in line.build_up), check.cost_change if check else None]
    )
    return Question(
        text=with_unverified_sums(enquiry.text, known, citations, currency),
        id=name,
        bundle_id=bundle_id,
        enquiry=enquiry,
        lines=tuple(map(summarise, lines)),
        citations=tuple(citations),
        check=check,
    )


def _check(enquiry: Enquiry, lines: Sequence[CostLine], baseline: Baseline | None) -> QuantityCheck | str:
    measured = sum((row.quantity for row in enquiry.takeoff), Decimal(0))
    if not 0 <= measured < _LARGEST:
        return "The take-off adds up to less than nothing, or to more than any job holds: check its rows."
    # A lump sum has no quantity to compare. A count of one has, since it may turn out to be three.
    if not baseline or not lines or any(is_lump_sum(line) and unit_kind(line.unit) != "counted" for line in lines):
        return QuantityCheck(unit=enquiry.takeoff_unit or "", measured=measured)
    unit = lines[0].unit
    if len({unit_key(line.unit) for line in lines}) > 1:
        return f"A take-off is compared with lines of one unit, but these differ: {listed(map(show_line, lines), 4)}."
    if (given := enquiry.takeoff_unit) and unit_key(given) != unit_key(unit):
        # Tons and pounds are not converted, since a ton may be short or metric.
        if (
            not dimension(unit)
            or dimension(given) != dimension(unit)
            or {unit_key(given), unit_key(unit)} == {"t", "lb"}
        ):
            return (
                f"Code cannot turn {one_line(given, 20)} into the bill's {unit}. "
                "Put the factor among each row's dimensions, and leave takeoff_unit out."
            )
        measured = round(in_metric(measured, given) / in_metric(Decimal(1), unit), 3)

    gross, amount = sum((e.quantity for e in lines), Decimal(0)), sum((e.amount for e in lines), Decimal(0))
    named = {line.id: line.quantity for line in lines}
    net = sum((net_quantity(line, baseline, named) for line in lines), Decimal(0))
    billed, rate = gross if _agrees(measured, gross, unit) else net, amount / gross if gross else lines[0].rate
    return QuantityCheck(
        unit=unit,
        measured=measured,
        billed=billed,
        is_net=billed != gross,
        cost_change=None if is_token_rate(rate) else round_money((measured - billed) * rate, baseline.currency),
        agrees=_agrees(measured, billed, unit),
    )


def _agrees(measured: Decimal, billed: Decimal, unit: str) -> bool:
    """Bills round lengths, areas and volumes to whole numbers, but a count is exact."""
    rounding = min(Decimal("0.999"), billed * _ROUNDED_WITHIN) if billed % 1 == 0 else 0
    return abs(measured - billed) <= (max(rounding, abs(billed) * _AGREES_WITHIN) if dimension(unit) else 0)


def about_stake(question: Question, currency: str | None) -> str:
    """What code worked out for the question, in a sentence or two."""
    check, lines = question.check, listed(question.enquiry.line_ids)
    stake = None if question.at_stake is None else show_money(question.at_stake, currency)
    worth = f"The bill has {show_money(question.line_value, currency)} in {lines}." if question.line_value else ""
    if question.fault or check is None:
        return question.fault or worth
    gives = f"The take-off gives {_quantity(check.measured, check.unit)}"
    if check.billed is None:
        return f"{gives}, and no measured line to compare it with is named. {worth}".rstrip()
    billed = f"the {_quantity(check.billed, check.unit)} of {lines}" + " after its deductions" * check.is_net
    if check.agrees:
        return f"{gives}, which agrees with {billed}."
    difference = _quantity(abs(check.measured - check.billed), check.unit)
    way, effect = ("more", "rise") if check.measured > check.billed else ("less", "fall")
    money = f"At the bill's rate, the cost would {effect} by {stake}." if stake else "The bill has no real rate for it."
    most = _MOST_DIMENSIONS.get(dimension(check.unit) or "", 6)
    is_odd = any(len(row.dimensions) > most for row in question.enquiry.takeoff)
    doubt = f" A row has more dimensions than {one_line(check.unit, 20)} needs, so check it." * is_odd
    return f"{gives}, {difference} {way} than {billed}. {money}{doubt}"


def _quantity(value: Decimal, unit: str) -> str:
    return show_quantity(round(value, 3), one_line(unit, 20))
