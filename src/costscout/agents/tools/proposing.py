"""The tools by which a conversation hands something on: a lead, a proposal or a judgement."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, SkipValidation

from costscout.agents.project_view import ProjectView
from costscout.agents.tools.context import Refusal, ToolContext
from costscout.agents.tools.costs import examined, lines_named
from costscout.agents.tools.tool import Arguments, BundleArguments, Tool
from costscout.costing.proposal import Evidence, Proposal
from costscout.costing.validation.validator import validate
from costscout.costing.verdict import Citation, Miss, Spot
from costscout.records.events import Judgement, Lead, Picture, ToolResult

MOST_LEADS = 24

_SCOPE_CUT_STANDS = (
    "It stands, and is reported as a scope cut. Code compares quantities and rates, so sending it again in other words "
    "will not help. Do so only if you left out work that really replaces what goes; otherwise move on."
)

Sentence = Annotated[str, Field(min_length=1, max_length=4000)]


class AddLead(BundleArguments):
    """Hand one line of enquiry to a colleague, who starts when your turn ends and sees only the brief, this, and
    the lines' clauses."""

    focus: Sentence = Field(description="What to test, why it may pay, and what you already know.")
    line_ids: list[str] = Field([], max_length=200)
    paths: list[str] = Field([], max_length=50, description="Documents to start from.")


def add_lead(context: ToolContext, arguments: AddLead) -> ToolResult:
    project = context.project(arguments.bundle_id)
    lines = lines_named(project, arguments.line_ids)
    lead = Lead(
        bundle_id=arguments.bundle_id,
        focus=arguments.focus,
        line_ids=tuple(line.id for line in lines),
        paths=tuple(project.document(path).path for path in arguments.paths),
    )
    if lead in context.leads:
        raise Refusal("This lead is already recorded. Add a different one, or end your turn.")
    if len(context.leads) >= MOST_LEADS:
        raise Refusal(f"A run follows at most {MOST_LEADS} leads. End your turn, and they will be followed.")
    return ToolResult(text=f"Lead {len(context.leads) + 1} is recorded.", lead=lead, examined=examined(lines))


class QuickValidate(BundleArguments):
    """Submit a proposal. Code checks its lines, rates and quotes, and computes the saving. A validated proposal stands
    until you replace it; any other verdict says what to mend."""

    # The validator judges the shape, so that a wrong one gets a verdict like any other fault.
    proposal: SkipValidation[Proposal | None] = None

    model_config = {"extra": "ignore", "json_schema_extra": {"required": ["bundle_id", "proposal"]}}


def quick_validate(context: ToolContext, arguments: QuickValidate) -> ToolResult:
    project = context.project(arguments.bundle_id)
    validation = validate(
        _as_revision(context, arguments) if context.revising else arguments.proposal,
        proposal_id=f"{context.id_prefix}{context.ids_used + 1}",
        bundle_id=arguments.bundle_id,
        baseline=project.baseline,
        terms=project.facts.terms,
        documents=_SeenDocuments(project, context),
        known={key: each for key, each in context.proposals.items() if each.bundle_id == arguments.bundle_id},
        precedents=project.facts.precedents,
        details_of=project.details_of,
    )
    appraisal = validation.appraisal
    touched = (
        [item.line_id for item in appraisal.pricing.removed if item.line_id] if appraisal and appraisal.pricing else []
    )
    verdict = validation.verdict
    if appraisal and appraisal.delivers_less:
        verdict = verdict.model_copy(update={"reason": f"{verdict.reason} {_SCOPE_CUT_STANDS}"})
    return ToolResult(
        text=verdict.model_dump_json(), appraisal=appraisal, examined=examined(lines_named(project, touched))
    )


@dataclass(frozen=True)
class _SeenDocuments:
    """Words that code cannot match must at least be from a picture that was shown, or any invention would pass."""

    project: ProjectView
    context: ToolContext

    def cite(self, path: str, quote: str) -> Citation | Miss:
        return self.project.cite(path, quote)

    def cite_region(self, evidence: Evidence) -> Citation | Miss:
        found = self.project.cite_region(evidence)
        if isinstance(found, Miss) or not found.by_model:
            return found
        is_standing = any(found in each.citations for each in self.context.proposals.values())
        if is_standing or any(_shows(picture, found.spots[0]) for picture in self.context.seen):
            return found
        advice = (
            "Quote the text." if self.context.no_pictures else "Look at it with view_page first, or quote the text."
        )
        return Miss(reason=f"The words are not in the text of {found.place}, and you have not seen it. {advice}")


def _shows(picture: Picture, spot: Spot) -> bool:
    """Whether it holds at least half of the region."""
    assert spot.region
    (left, top, right, bottom), seen = spot.region, picture.region
    shared = max(min(right, seen[2]) - max(left, seen[0]), 0) * max(min(bottom, seen[3]) - max(top, seen[1]), 0)
    return (picture.original, picture.page) == (spot.original, spot.page) and 2 * shared >= (right - left) * (
        bottom - top
    )


def _as_revision(context: ToolContext, arguments: QuickValidate) -> Any:
    """Whatever a maker submits replaces the proposal under debate, and no other."""
    assert context.revising
    if arguments.bundle_id != context.revising.bundle_id:
        raise Refusal(f'{context.revising.id} belongs to the bundle "{context.revising.bundle_id}".')
    proposal: Any = arguments.proposal
    if isinstance(proposal, str):
        with suppress(ValueError, RecursionError):
            proposal = json.loads(proposal)
    return proposal | {"replaces": [context.revising.id]} if isinstance(proposal, dict) else proposal


class Judge(Arguments):
    """Give your decision on the proposal. This ends the conversation."""

    decision: Literal["accept", "revise", "reject"]
    reason: Sentence = Field(
        description="Two to four sentences, citing the clause or line. For `revise`, what to change."
    )


def judge(context: ToolContext, arguments: Judge) -> ToolResult:
    if context.judgement:
        raise Refusal("You have already judged this proposal.")
    return ToolResult(text="Recorded.", judgement=Judgement(decision=arguments.decision, reason=arguments.reason))


ADD_LEAD = Tool("add_lead", AddLead, add_lead)
QUICK_VALIDATE = Tool("quick_validate", QuickValidate, quick_validate, refusal_fields=(("anchored", False),))
JUDGE = Tool("judge", Judge, judge)
