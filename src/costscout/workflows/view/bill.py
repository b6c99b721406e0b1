"""Finding lines in a bill, and what a run has to say on each."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from costscout.bundles.words import plain
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.measures.numbers import possible_values
from costscout.reports.findings import Findings


def lines_matching(baseline: Baseline, query: str, section: str) -> list[CostLine]:
    """The lines in or under the section that have every word, ignoring case and accents, in the bill's order.

    A figure also finds the lines with that quantity, rate or amount.
    """
    lines: Iterable[CostLine] = baseline.lines
    if section:
        lines = (line for line in lines if f"{line.section} > ".startswith(f"{section} > "))
    if words := plain(query).split():
        figures = {word: possible_values(word) for word in words}
        texts = ((line, plain(f"{line.id} {line.code or ''} {line.description}")) for line in lines)
        lines = (
            line for line, text in texts if all(word in text or _has_figure(line, figures[word]) for word in words)
        )
    return list(lines)


def _has_figure(line: CostLine, readings: Iterable[Decimal]) -> bool:
    return any(each in (line.quantity, line.rate, line.amount) for each in readings)


def line_meant(baseline: Baseline, typed: str) -> CostLine | None:
    """The line with this id, in any case, or else the only line with this item code."""
    if not typed or typed in baseline.by_id:
        return baseline.by_id.get(typed)
    wanted = typed.casefold()
    lines = [line for line in baseline.lines if line.id.casefold() == wanted]
    lines = lines or [line for line in baseline.lines if (line.code or "").casefold() == wanted]
    return lines[0] if len(lines) == 1 else None


def sections_of(baseline: Baseline) -> list[str]:
    return list(dict.fromkeys(line.section for line in baseline.lines if line.section))


def findings_by_line(project: Findings) -> dict[str, list[str]]:
    """The ids of the proposals that take from each line, then of the questions about it."""
    names = defaultdict(list)
    for standing in project.standings:
        for removal in standing.appraisal.proposal.remove:
            names[removal.line_id].append(standing.appraisal.id)
    for raised in project.questions:
        for line in raised.question.lines:
            names[line.id].append(raised.question.id)
    return dict(names)
