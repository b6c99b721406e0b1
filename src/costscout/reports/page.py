"""A run as one HTML file, with no script and nothing to fetch."""

import base64
from collections.abc import Sequence

from costscout.base.text import one_line
from costscout.costing.citation import Citation, Spot
from costscout.costing.questions import about_stake
from costscout.records.history import History
from costscout.records.pictures import PictureStore, media_type
from costscout.reports import headline, labels, questions, wording
from costscout.reports.cautions import run_cautions
from costscout.reports.facts import baseline_facts, run_facts
from costscout.reports.file_names import with_file_names
from costscout.reports.findings import Findings
from costscout.reports.issues import IssueState
from costscout.reports.quotations import blocks_of, without_tags
from costscout.reports.rendering import render


class Links:
    """Where a page's references lead. A report has only its own anchors, and the review page has more."""

    def finding(self, name: str) -> str:
        return f"#{name}"

    def ranking(self, name: str) -> str:
        return f"#rank-{name}"

    def line(self, line_id: str) -> str | None:
        return None

    def source(self, citation: Citation) -> str | None:
        return None


def page(history: History, found: Sequence[Findings], pictures: PictureStore, issue: IssueState | None) -> bytes:
    def crops(citation: Citation) -> list[tuple[Spot, str]]:
        """Each spot with its picture as a data address. A quote is shown on all its pages or on none."""
        contents = [content for spot in citation.spots if (content := pictures.get(spot.key))]
        addresses = [f"data:{media_type(each)};base64,{base64.b64encode(each).decode()}" for each in contents]
        return list(zip(citation.spots, addresses, strict=True)) if len(contents) == len(citation.spots) else []

    return render(
        "report.html",
        **macro_context(history, found),
        crops=crops,
        links=Links(),
        issue=issue,
        rename=with_file_names(each.facts for each in found),
    )


def macro_context(history: History, found: Sequence[Findings]) -> dict[str, object]:
    """All that the templates' macros need, on the review page too, except `crops` and `links`."""
    return {
        "history": history,
        "found": found,
        "cautions": list(run_cautions(history)),
        "labels": labels,
        "baseline_facts": baseline_facts,
        "run_facts": run_facts,
        "wording": wording,
        "headline_text": headline,
        "question_text": questions,
        "about_stake": about_stake,
        "one_line": one_line,
        "blocks_of": blocks_of,
        "without_tags": without_tags,
    }
