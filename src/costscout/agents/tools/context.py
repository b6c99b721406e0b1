"""What one conversation's tools can see, and what they have produced."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from costscout.agents.inputs import RunInputs
from costscout.agents.project_view import ProjectView
from costscout.base.text import one_line
from costscout.costing.appraisal import Appraisal
from costscout.costing.estimates.results import RateEstimate
from costscout.costing.past_prices import Asked, PastPrices, RecordedAnswer
from costscout.costing.questions import Question
from costscout.costing.selection.compatibility import Relation
from costscout.records.events import DocumentName, Judgement, Lead, Picture, ToolResult

if TYPE_CHECKING:
    from costscout.agents.layout_trials import LayoutTrials
    from costscout.agents.study import Study


class Refusal(Exception):
    """A call that cannot be served. The message tells the model what would work."""


@dataclass
class ToolContext:
    inputs: RunInputs
    id_prefix: str = "P"
    proposals: dict[str, Appraisal] = field(default_factory=dict)
    """The proposals of earlier phases and of this conversation. Those of parallel ones would depend on timing."""
    revising: Appraisal | None = None
    """For a maker or a checker: the version that its next validated proposal replaces."""
    ids_used: int = 0
    leads: list[Lead] = field(default_factory=list)
    judgement: Judgement | None = None
    questions: list[Question] = field(default_factory=list)
    study: "Study | None" = None
    """For an editor: the proposals that stand."""
    relations: list[Relation] = field(default_factory=list)
    trials: "LayoutTrials | None" = None
    """For a reader: the file whose layout it proposes."""
    withheld: tuple[DocumentName, ...] = ()
    seen: list[Picture] = field(default_factory=list)
    """The pictures that the model has been shown."""
    answers: list[RecordedAnswer] = field(default_factory=list)
    """The price history's answers during the current tool call."""
    no_pictures: str | None = None
    """The reason why the model is shown no pictures, or None if it may see them."""
    why_no_room: Callable[[Picture], str | None] = lambda _: None
    """Says why one more picture would not fit in the prompt. An MCP client manages its own prompt."""

    def project(self, bundle_id: object) -> ProjectView:
        projects = self.inputs.projects
        if isinstance(bundle_id, str) and bundle_id in projects:
            return ProjectView(
                projects[bundle_id], [name.path for name in self.withheld if name.bundle_id == bundle_id]
            )
        ids = ", ".join(f'"{each}"' for each in list(projects)[:20]) + (", …" if len(projects) > 20 else "")
        problem = (
            "bundle_id is missing" if bundle_id is None else f'There is no bundle "{one_line(str(bundle_id), 80)}"'
        )
        raise Refusal(f"{problem}. The configured bundle ids: {ids}.")

    def prices(self, bundle_id: str) -> PastPrices | None:
        def note(asked: Asked, estimate: RateEstimate) -> None:
            if (answer := RecordedAnswer(bundle_id=bundle_id, asked=asked, estimate=estimate)) not in self.answers:
                self.answers.append(answer)

        prices = self.inputs.projects[bundle_id].prices
        return replace(prices, on_answer=note) if prices else None

    def absorb(self, result: ToolResult) -> None:
        """Takes over what a result adds. Tools change nothing themselves, so recorded results restore the context."""
        if result.lead:
            self.leads.append(result.lead)
        if result.question:
            self.questions.append(result.question)
        if result.relation:
            self.relations.append(result.relation)
        self.judgement = self.judgement or result.judgement
        if (appraisal := result.appraisal) and appraisal.id not in self.proposals:
            self.ids_used += 1
            for old in appraisal.proposal.replaces:
                self.proposals.pop(old, None)
            self.proposals[appraisal.id] = appraisal
            if self.revising:
                self.revising = appraisal
