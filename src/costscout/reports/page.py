"""A run as one HTML file, with no script and nothing to fetch."""

import base64
import re
from collections.abc import Sequence

from costscout.base.text import one_line
from costscout.costing.questions import about_stake
from costscout.costing.verdict import Citation, Spot
from costscout.records.history import History
from costscout.records.pictures import PictureStore, media_type
from costscout.reports import findings, headline, questions, wording
from costscout.reports.rendering import render

_HEADING = re.compile(r"\n#{1,6} .*")


class Links:
    """Where a page's references lead. A report has only its own anchors, and the review page has more."""

    def finding(self, name: str) -> str:
        return f"#{name}"

    def line(self, line_id: str) -> str | None:
        return None

    def source(self, citation: Citation) -> str | None:
        return None


def page(history: History, found: Sequence[findings.Findings], pictures: PictureStore) -> bytes:
    def crops(citation: Citation) -> list[tuple[Spot, str]]:
        """With the address of each. A quote is shown on all its pages or on none."""
        contents = [content for spot in citation.spots if (content := pictures.get(spot.key))]
        addresses = [f"data:{media_type(each)};base64,{base64.b64encode(each).decode()}" for each in contents]
        return list(zip(citation.spots, addresses, strict=True)) if len(contents) == len(citation.spots) else []

    return render("report.html", **macro_context(history, found), crops=crops, links=Links())


def macro_context(history: History, found: Sequence[findings.Findings]) -> dict[str, object]:
    """All that the templates' macros need, on the review page too, except `crops` and `links`."""
    return {
        "history": history,
        "found": found,
        "cautions": list(findings.run_cautions(history)),
        "words": findings,
        "wording": wording,
        "totals_in": headline,
        "asking": questions,
        "about_stake": about_stake,
        "one_line": one_line,
        "surroundings": _surroundings,
        "plain": lambda text: re.sub("</?u>", "", text),
    }


def _surroundings(citation: Citation) -> tuple[str, str]:
    """The text before and after a quote, as far as it stands under the same heading."""
    if any(spot.lines for spot in citation.spots):  # On a drawing, the next line may be another label altogether.
        return citation.before.rpartition("\n\n")[2], citation.after.partition("\n\n")[0]
    return _HEADING.split("\n" + citation.before)[-1].lstrip(), _HEADING.split(citation.after)[0].rstrip()
