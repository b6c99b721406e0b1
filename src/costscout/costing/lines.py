"""Facts about one cost line: what kind it is, its net quantity, and the rate that is really paid."""

import re
from collections.abc import Mapping
from decimal import Decimal

from costscout.base.text import one_line
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.measures.money import show_measure, show_number
from costscout.costing.measures.units import MONEY, unit_key, unit_kind
from costscout.costing.proposal import Proposal

_ALLOWANCE = re.compile(
    r"\b(allowances?|contingenc(y|ies)|provisional sums?|force account|dayworks?|avsetning|uforutsett\w*"
    r"|unvorhergesehen\w*|stundenlohn\w*|imprevistos|a justificar)\b",
    re.IGNORECASE,
)
# Work with a real quantity stays work, though it is labelled "contingency item" or has an "allowance for waste".
_MEASURED_ALLOWANCE = re.compile(
    r"^\W*allowance\b|\b(provisional sums?|force account|dayworks?|stundenlohn\w*)\b", re.IGNORECASE
)


def is_placeholder(line: CostLine) -> bool:
    """A token price that keeps a pay item open, such as one dollar for liquidated damages."""
    return line.quantity == 1 and 0 < line.amount <= 1


def is_token_rate(rate: Decimal) -> bool:
    """A rate such as 0.01 or 1, which a bidder enters for an item whose cost is carried elsewhere."""
    return rate <= Decimal("0.01") or rate == 1


def is_lump_sum(line: CostLine) -> bool:
    """Priced as one whole. Bid tabulations often label such a line EACH."""
    return line.quantity == 1 and unit_kind(line.unit) != "measured"


def is_allowance(line: CostLine) -> bool:
    """Money set aside, which is only paid if it is needed."""
    return is_set_aside(line.description, line.unit, line.quantity, line.rate)


def is_set_aside(description: str, unit: str, quantity: Decimal | None, rate: Decimal | None = None) -> bool:
    """As `is_allowance`, for work that may have no price yet."""
    is_measured = unit_kind(unit) in ("counted", "measured") and quantity != 1 and rate != 1
    wording = _MEASURED_ALLOWANCE if is_measured else _ALLOWANCE
    return unit_key(unit) == MONEY or bool(wording.search(description))


def net_quantity(line: CostLine, baseline: Baseline, gone: Mapping[str, Decimal]) -> Decimal:
    """The line's quantity less the schedule's deductions from it.

    `gone` is what a proposal removes, by line id. A deduction that is removed no longer counts.
    """

    def left(deduction: CostLine) -> Decimal:
        whole = deduction.quantity
        return 1 - gone.get(deduction.id, 0) / whole if whole else Decimal(deduction.id not in gone)

    if line.amount <= 0 or not (deductions := baseline.deductions.of(line)):
        return line.quantity
    by_value = sum(-each.amount * left(each) for each in deductions) / line.amount * line.quantity
    measured = sum(abs(each.quantity) * left(each) for each in deductions if unit_key(each.unit) == unit_key(line.unit))
    return line.quantity - round(max(by_value, Decimal(0 if is_lump_sum(line) else measured)), 6)


def removed_lines(proposal: Proposal, baseline: Baseline) -> list[tuple[CostLine, Decimal]]:
    """Each line that the proposal removes from, with the quantity. Unknown ids are left out."""
    return [(line, each.quantity) for each in proposal.remove if (line := baseline.by_id.get(each.line_id))]


def is_distinctive(quantity: Decimal) -> bool:
    """Whether the quantity has three significant digits or more. Two such quantities rarely agree by chance."""
    return len(quantity.normalize().as_tuple().digits) >= 3


def multiplies(line: CostLine) -> bool:
    """Quantity × rate gives the amount, even if the source rounds to whole units of money."""
    return abs(line.quantity * line.rate - line.amount) < 1


def has_wrong_extension(line: CostLine) -> bool:
    """Quantity × rate misses the amount by more than a rate that is rounded for display would explain."""
    return not multiplies(line) and abs(line.quantity * line.rate - line.amount) > abs(line.quantity) * Decimal("0.005")


def paid_rate(line: CostLine) -> Decimal:
    """The rate that the amount implies. The stated one may be per hundred, before a discount, or wrong."""
    return Decimal(f"{line.amount / line.quantity:.6g}") if line.quantity and has_wrong_extension(line) else line.rate


def show_line(line: CostLine) -> str:
    measure = show_measure(line.quantity, line.unit)
    return f"{line.id} ({one_line(line.description, 40)}, {measure} at {show_number(line.rate)})"
