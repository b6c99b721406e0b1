"""Where a baseline's cost lies, and how much of it the model examined."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal

from costscout.records.events import ExaminedLine
from costscout.records.history import History

_MOST_BARS = 8


@dataclass(frozen=True)
class Bar:
    label: str
    amount: Decimal
    examined: Decimal


@dataclass(frozen=True)
class Coverage:
    """Measured on the baseline as the run found it."""

    sections: list[Bar]
    largest_lines: list[Bar]
    lines_examined: int
    amount_examined: Decimal
    documents_seen: int


def coverage_of(history: History, bundle_id: str) -> Coverage:
    results = [call.result for call in history.calls if call.arguments.get("bundle_id") == bundle_id]
    examined = {line.id: line for result in results for line in result.examined}
    seen = {path for result in results for path in result.documents}
    seen -= {name.path for name in history.withheld if name.bundle_id == bundle_id}
    amount = sum((line.amount for line in examined.values()), Decimal(0))
    if (survey := history.bundles[bundle_id].survey) is None:
        return Coverage([], [], 0, amount, len(seen))

    shown = survey.sections if len(survey.sections) <= _MOST_BARS else survey.sections[: _MOST_BARS - 1]
    root = _shared_root([each.name for each in survey.sections])
    sections = [Bar(each.name.removeprefix(root), each.amount, _in_section(each.name, examined)) for each in shown]
    if len(shown) < len(survey.sections):
        rest = survey.total - sum(bar.amount for bar in sections)
        sections.append(Bar("All other sections", rest, amount - sum(bar.examined for bar in sections)))
    largest = [
        Bar(f"{line.id} {line.description}", line.amount, line.amount if line.id in examined else Decimal(0))
        for line in survey.largest_lines[:_MOST_BARS]
    ]
    return Coverage(sections, largest, len(examined), amount, len(seen))


def _shared_root(names: list[str]) -> str:
    """The outermost heading, if most sections stand under it: it would fill their labels and tell nothing."""
    roots = Counter(name.partition(" > ")[0] + " > " for name in names)
    return next((root for root, count in roots.items() if count > len(names) / 2), "")


def _in_section(name: str, examined: dict[str, ExaminedLine]) -> Decimal:
    return sum((line.amount for line in examined.values() if (line.section or "No section") == name), Decimal(0))
