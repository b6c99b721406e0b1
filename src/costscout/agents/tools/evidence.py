"""The documents that a conversation may cite."""

from dataclasses import dataclass

from costscout.agents.project_view import ProjectView
from costscout.agents.tools.context import ToolContext
from costscout.costing.citation import Citation, Miss, Spot
from costscout.costing.proposal import Evidence
from costscout.records.events import Picture


@dataclass(frozen=True)
class SeenDocuments:
    """A quote that is not in the text passes only if the model was shown that picture. Otherwise any would pass."""

    project: ProjectView
    context: ToolContext

    def cite(self, path: str, quote: str) -> Citation | Miss:
        return self.project.cite(path, quote)

    def cite_region(self, evidence: Evidence) -> Citation | Miss:
        found = self.project.cite_region(evidence)
        if isinstance(found, Miss) or not found.by_model:
            return found
        is_already_cited = any(found in each.citations for each in self.context.proposals.values())
        if is_already_cited or any(_shows(picture, found.spots[0]) for picture in self.context.seen):
            return found
        advice = (
            "Quote the text." if self.context.no_pictures else "Look at it with view_page first, or quote the text."
        )
        return Miss(reason=f"The words are not in the text of {found.place}, and you have not seen it. {advice}")


def _shows(picture: Picture, spot: Spot) -> bool:
    """Whether the picture shows at least half of the cited region."""
    assert spot.region
    (left, top, right, bottom), seen = spot.region, picture.region
    shared = max(min(right, seen[2]) - max(left, seen[0]), 0) * max(min(bottom, seen[3]) - max(top, seen[1]), 0)
    area = (right - left) * (bottom - top)
    return (picture.original, picture.page) == (spot.original, spot.page) and 2 * shared >= area
