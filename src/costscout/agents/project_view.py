"""A project as the tools and the brief see it. No text of a withheld document gets past it, however a path is spelt."""

import re
from collections.abc import Collection, Sequence

from costscout.agents.inputs import Project
from costscout.bundles.bundle import Document, Entry, Hit, NoSuchPath
from costscout.bundles.pages import OriginalPage, find_page
from costscout.bundles.region_evidence import cite_region
from costscout.bundles.running_heads import without_running_heads
from costscout.costing.baseline import CostLine
from costscout.costing.proposal import Evidence
from costscout.costing.verdict import Citation, Miss

_CANDIDATE_HITS = 8


def _withheld(path: str) -> NoSuchPath:
    return NoSuchPath(
        f"{path} is withheld, because the provider's safety filter declined it. "
        "It is reported as not analysed; go on without it."
    )


class ProjectView:
    def __init__(self, project: Project, withheld: Collection[str] = ()) -> None:
        self.facts, self.baseline, self.description = project.facts, project.bundle.baseline, project.bundle.description
        self._project, self._bundle = project, project.bundle
        self._withheld = self._bundle.with_copies(withheld)

    def paths(self) -> Sequence[str]:
        return self._bundle.paths()

    def entries(self, folder: str) -> list[Entry]:
        return [
            Entry(entry.path, "withheld", "", False, 0) if entry.path in self._withheld else entry
            for entry in self._bundle.entries(folder)
        ]

    def document(self, path: str) -> Document:
        document = self._bundle.document(path, self._withheld)
        if document.path in self._withheld:
            raise _withheld(document.path)
        return document

    def page(self, path: str, number: int | None) -> OriginalPage:
        """A page may hold parts of several documents, and is withheld with any of them."""
        page = find_page(self._bundle, path, number, self.document)
        if withheld := sorted(self._withheld.intersection(page.shows)):
            raise _withheld(withheld[0])
        return page

    def search(self, query: str, limit: int) -> list[Hit]:
        return self._bundle.search(query, limit, self._withheld)

    def cite(self, path: str, quote: str) -> Citation | Miss:
        return self._bundle.cite(path, quote, self.document, self._withheld)

    def without_running_heads(self, document: Document) -> Document:
        return without_running_heads(document, self._bundle.parts_beside(document))

    def cite_region(self, evidence: Evidence) -> Citation | Miss:
        return cite_region(self._bundle, evidence, self.document, self.page)

    @property
    def largest_first(self) -> list[CostLine]:
        return self._project.largest_first

    def lines_like(self, line: CostLine) -> list[CostLine]:
        return self._project.similarity.like(line)

    def details_of(self, line: CostLine) -> CostLine:
        """A line's build-up and take-off are text of its document."""
        return line.model_copy(update={"build_up": (), "take_off": ()}) if line.document in self._withheld else line

    def likely_clauses(self, line: CostLine, limit: int) -> list[Hit]:
        """The best passage of each of the documents that most likely govern a line, the schedule itself aside."""
        hits = self._bundle.search(
            f"{line.description} {line.code or ''}", _CANDIDATE_HITS, self._project.item_texts | self._withheld
        )
        # Specifications are often numbered as the item codes begin. A shorter number matches too easily by chance.
        chapter = re.match(r"\w{3,}", line.code or "")
        own_chapter = [hit for hit in hits if chapter and hit.title.split()[:1] == [chapter[0]]]
        # A passage that shares only figures and small words with the line is no lead.
        stems = re.findall(r"([^\W\d]{4})\w*", line.description.casefold())
        others = [hit for hit in hits if any(stem in f"{hit.title} {hit.snippet}".casefold() for stem in stems)]
        best: dict[str, Hit] = {}
        for hit in own_chapter + others:
            if not hit.superseded:
                best.setdefault(hit.path, hit)
        return list(best.values())[:limit]
