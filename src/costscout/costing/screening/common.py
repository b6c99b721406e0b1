"""What the screening rules share: which lines count, and how a lead is worded."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from costscout.base.text import one_line
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.lines import is_placeholder
from costscout.costing.measures.money import round_money, show_measure, show_money
from costscout.costing.screening.survey import ScreeningLead

_MAX_LINE_IDS = 10


def lead(rule: str, title: str, detail: str, lines: Sequence[CostLine], at_stake: Decimal) -> ScreeningLead:
    line_ids = tuple(dict.fromkeys(line.id for line in lines))[:_MAX_LINE_IDS]
    return ScreeningLead(rule=rule, title=title, detail=detail, line_ids=line_ids, at_stake=at_stake)


def priced_lines(baseline: Baseline) -> Iterator[CostLine]:
    return (line for line in baseline.lines if line.amount > 0 and line.quantity > 0 and not is_placeholder(line))


def worth(quantity: Decimal, line: CostLine, baseline: Baseline) -> Decimal:
    return line.amount if quantity == line.quantity else round_money(quantity * line.rate, baseline.currency)


def excess(lines: Iterable[CostLine], rate: Decimal, baseline: Baseline) -> Decimal:
    return round_money(sum((line.quantity * (line.rate - rate) for line in lines), Decimal(0)), baseline.currency)


def measure(quantity: Decimal, line: CostLine) -> str:
    return show_measure(round(quantity, 6), line.unit)


def place(line: CostLine) -> str:
    return f"{line.id} ({one_line(line.section.rpartition(' > ')[2], 40)})" if line.section else line.id


def short_or_over(missing: Decimal, baseline: Baseline) -> str:
    """`missing` is negative where the bill holds too much."""
    return f"the bill is {show_money(abs(missing), baseline.currency)} {'short' if missing > 0 else 'over'}"
