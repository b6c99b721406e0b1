"""A run as one HTML file, with no script and nothing to fetch."""

from collections.abc import Sequence

from costscout.records.history import History
from costscout.reports import findings, wording
from costscout.reports.rendering import render
from costscout.text import one_line


def page(history: History, found: Sequence[findings.Findings]) -> bytes:
    return render(
        "report.html",
        history=history,
        found=found,
        cautions=list(findings.run_cautions(history)),
        words=findings,
        wording=wording,
        one_line=one_line,
    )
