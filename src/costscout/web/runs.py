"""What all pages of one run share: the project that is shown, the addresses, and the report's macros."""

from dataclasses import dataclass
from functools import cached_property

from starlette.responses import Response

from costscout.base.errors import FixableError
from costscout.base.text import one_line
from costscout.bundles.bundle import Bundle
from costscout.costing.appraisal import Appraisal
from costscout.costing.citation import Citation, Spot
from costscout.costing.questions import Question
from costscout.costing.selection.compatibility import natural_order
from costscout.records.pictures import PictureStore
from costscout.reports.file_names import with_file_names
from costscout.reports.findings import Findings
from costscout.reports.page import Links, macro_context
from costscout.results.standings import Standing
from costscout.web.requests import PageRequest, status_of
from costscout.workflows.view.contents import NotThere
from costscout.workflows.view.open_runs import OpenRun, Snapshot

PROPOSALS_ON_A_PAGE = 50


@dataclass
class RunPage(Links):
    request: PageRequest
    opened: OpenRun
    now: Snapshot
    project: Findings

    @staticmethod
    def of(request: PageRequest) -> "RunPage":
        """The project is that of the proposal or question in the address, or the one asked for, or the first."""
        now = (opened := request.server.runs.named(request.named("run"))).now()
        wanted = request.asked("project") or now.found[0].facts.id
        if name := request.http.path_params.get("finding"):
            wanted = next((each.bundle_id for each in now.outcome.findings if each.id == name), "")
        if project := next((each for each in now.found if each.facts.id == wanted), None):
            return RunPage(request, opened, now, project)
        raise NotThere(f"run {opened.files.run_id} has no {one_line(name or wanted, 60)}")

    @property
    def id(self) -> str:
        return self.opened.files.run_id

    @property
    def reachable(self) -> Bundle | None:
        return self.now.bundles.get(self.project.facts.id)

    @property
    def bundle(self) -> Bundle:
        if self.reachable is None:
            why = " ".join(self.opened.notices) or str(self.opened.problem)
            raise NotThere(f"this page needs the project's bundle, but {why.rstrip('.')}. {self.way_to_the_bundle}")
        return self.reachable

    @property
    def way_to_the_bundle(self) -> str:
        return f"If the bundle has moved, start the review page again for run {self.id}, with the bundle's new folder."

    @cached_property
    def agenda(self) -> list[Standing]:
        """Unlike the report's ranking, no decision changes this order, so that nothing moves under a person's hand."""

        def place(standing: Standing) -> tuple[object, ...]:
            candidate, judgement = standing.candidate, standing.candidate.judgement
            is_refused = candidate.debate_over and judgement and judgement.decision != "accept"
            saving = candidate.appraisal.pricing.saving if candidate.appraisal.pricing else 0
            return bool(candidate.duplicate_of or is_refused), -saving, natural_order(candidate.appraisal.id)

        return sorted(self.project.standings, key=place)

    @cached_property
    def findings(self) -> dict[str, Appraisal | Question]:
        return {each.id: each for each in self.now.outcome.findings}

    def at(self, *parts: str, anchor: str = "", **query: object) -> str:
        project: dict[str, object] = {"project": self.project.facts.id} if len(self.now.found) > 1 else {}
        return self.request.at("runs", self.id, *parts, anchor=anchor, **project | query)

    def finding(self, name: str) -> str:
        if isinstance(self.findings.get(name), Question):
            return self.at("questions", anchor=name, of=name)
        return self.at("proposals", name)

    def ranking(self, name: str) -> str:
        position = next(number for number, each in enumerate(self.agenda) if each.appraisal.id == name)
        return self.at(anchor=name, page=position // PROPOSALS_ON_A_PAGE + 1)

    def line(self, line_id: str) -> str | None:
        return self.at("bill", "line", id=line_id) if self.reachable else None

    def source(self, citation: Citation) -> str | None:
        place = self._citations.get(id(citation))
        return self.at("evidence", *place) if place and self.reachable else None

    @cached_property
    def _citations(self) -> dict[int, tuple[str, str]]:
        findings = self.findings.items()
        return {id(cited): (name, str(n)) for name, each in findings for n, cited in enumerate(each.citations, 1)}

    def crops(self, citation: Citation) -> list[tuple[Spot, str]]:
        store = PictureStore(self.opened.files.outbox)
        if not all(store.get(spot.key) for spot in citation.spots):
            return []
        return [(spot, self.request.at("pictures", spot.key)) for spot in citation.spots]

    def show_findings(self, template: str, /, refused: FixableError | None = None, **context: object) -> Response:
        """As in the report, documents go by their names in the pack. Pages that need our own paths use `show`."""
        return self.show(template, refused, rename=with_file_names([self.project.facts]), **context)

    def show(self, template: str, /, refused: FixableError | None = None, **context: object) -> Response:
        shared = macro_context(self.now.history, self.now.found) | {"links": self, "crops": self.crops}
        own = {"run": self, "project": self.project, "currency": self.project.facts.currency, "refused": refused}
        return self.request.show(template, status_of(refused), **shared | own | context)
