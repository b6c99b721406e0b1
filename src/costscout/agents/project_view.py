"""A project as the tools and the brief see it. No text of a withheld document gets past it, however a path is spelt."""

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cached_property
from typing import TypeVar

from costscout.agents.inputs import Project
from costscout.agents.line_index import LineIndex
from costscout.bundles.bundle import Document, Entry, Hit, NoSuchPath
from costscout.bundles.clauses import Clause, clauses_of, general_rules
from costscout.bundles.lookup import SearchResult, look_up
from costscout.bundles.pages import OriginalPage, find_page
from costscout.bundles.region_evidence import cite_region
from costscout.bundles.running_heads import without_running_heads
from costscout.bundles.search import Searcher
from costscout.bundles.sheets import Sheet, list_sheets
from costscout.costing.baseline import CostLine
from costscout.costing.citation import Citation, Miss
from costscout.costing.proposal import Evidence

_Result = TypeVar("_Result")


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

    def cached(self, name: Hashable, compute: Callable[[], _Result]) -> _Result:
        """Computes a result once for all conversations, and again only if other documents are withheld."""
        cache, key = self._project.cache, (name, self._withheld)
        result: _Result = cache[key] if key in cache else cache.setdefault(key, compute())
        return result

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
        """A page may hold parts of several documents, and is withheld if any of them is."""
        page = find_page(self._bundle, path, number, self.document)
        if withheld := sorted(self._withheld.intersection(page.shows)):
            raise _withheld(withheld[0])
        return page

    def search(self, query: str, limit: int) -> list[Hit]:
        return self._bundle.search(query, limit, self._withheld)

    def look_up(self, query: str, limit: int, skip: int) -> SearchResult:
        return look_up(self._bundle, query, limit, self._withheld, skip)

    @property
    def sheets(self) -> list[Sheet]:
        return self.cached("sheets", lambda: list_sheets(self._bundle, self._withheld))

    def cite(self, path: str, quote: str) -> Citation | Miss:
        return self._bundle.cite(path, quote, self.document, self._withheld)

    def without_running_heads(self, document: Document) -> Document:
        return without_running_heads(document, self._bundle.parts_beside(document))

    def cite_region(self, evidence: Evidence) -> Citation | Miss:
        return cite_region(self._bundle, evidence, self.document, self.page)

    @property
    def lines(self) -> LineIndex:
        return self._project.lines

    def lines_like(self, line: CostLine) -> list[CostLine]:
        return self.cached(("lines like", line.id), lambda: self._project.similarity.like(line))

    def details_of(self, line: CostLine) -> CostLine:
        """The line, but without its build-up and take-off if the document that they come from is withheld."""
        return line.model_copy(update={"build_up": (), "take_off": ()}) if line.document in self._withheld else line

    def clauses_of(self, line: CostLine) -> list[Clause]:
        return self.cached(("clauses", line.id), lambda: clauses_of(line, self._clause_searcher))

    @cached_property
    def general_rules(self) -> list[Hit]:
        return general_rules(self._clause_searcher)

    @cached_property
    def _clause_searcher(self) -> Searcher:
        return self._bundle.searcher(self._project.schedule_documents | self._withheld)
