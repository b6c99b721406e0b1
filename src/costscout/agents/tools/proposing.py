"""The tools that submit a lead or a proposal."""

import json
from contextlib import suppress
from typing import Any

from pydantic import Field, SkipValidation

from costscout.agents.project_view import ProjectView
from costscout.agents.tools.context import Refusal, ToolContext
from costscout.agents.tools.costs import examined, lines_named
from costscout.agents.tools.evidence import SeenDocuments
from costscout.agents.tools.tool import BundleArguments, Sentence, Tool
from costscout.costing.proposal import Proposal
from costscout.costing.validation.validator import validate
from costscout.costing.verdict import Validation
from costscout.records.events import Lead, ToolResult

MOST_LEADS = 24

_SCOPE_CUT_STANDS = (
    "It stands, and is reported as a scope cut. Code compares quantities and rates, so sending it again in other words "
    "will not help. Do so only if you left out work that really replaces what goes; otherwise move on."
)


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
    """Submit a proposal. Never state a saving: code checks the lines, rates and quotes, and computes it. Only a
    validated proposal reaches the report; to amend it, send it again with its id in `replaces`. Any other verdict says
    what to mend.

    - One change, titled as the meeting would say it. `rationale`: what is required now, what you propose, why the
      function is kept, and any clause that must change.
    - `remove` the quantity that really goes. `add` all that takes its place, enabling work included. A new rate for
      the same work is a remove and an add. Leave discounts and other percentage lines alone: code makes them follow.
    - A new rate's `basis` is best a `line` of this schedule, then a `quote` of the price in the same currency and unit,
      last an `assumption`, with `rate_low` and `rate_high`.
    - To change a line's build-up, remove the line and add it back with the basis `buildup` and `changes`. Code computes
      the rate, with percentages and indirect cost. Fewer hours count as an assumption.
    - `evidence` is a sentence or two exactly as the tool showed it, stray numbers and split words included, without any
      page header or footer that interrupts it. From a drawing, add its `page` and a tight `region`; a price that code
      cannot match there is an `assumption`.
    - Be honest about `kind`: a double count is an `estimate_correction`, and delivering less is a `scope_cut`, whatever
      you call it. Give `implementation_cost`, `yearly_cost_change` and `risks`.
    """

    # The validator checks the shape, so that a malformed proposal gets a verdict like any other faulty one.
    proposal: SkipValidation[Proposal | None] = None

    model_config = {"extra": "ignore", "json_schema_extra": {"required": ["bundle_id", "proposal"]}}


def quick_validate(context: ToolContext, arguments: QuickValidate) -> ToolResult:
    project = context.project(arguments.bundle_id)
    raw = _as_revision(context, arguments) if context.revising else arguments.proposal
    validation = validate_in(context, project, raw)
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


def validate_in(context: ToolContext, project: ProjectView, raw: object) -> Validation:
    return validate(
        raw,
        proposal_id=f"{context.id_prefix}{context.ids_used + 1}",
        bundle_id=project.facts.id,
        baseline=project.baseline,
        terms=project.facts.terms,
        documents=SeenDocuments(project, context),
        known={key: each for key, each in context.proposals.items() if each.bundle_id == project.facts.id},
        precedents=project.facts.precedents,
        details_of=project.details_of,
        history=context.prices(project.facts.id),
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


ADD_LEAD = Tool("add_lead", AddLead, add_lead, is_read_only=False)
QUICK_VALIDATE = Tool(
    "quick_validate", QuickValidate, quick_validate, is_read_only=False, refusal_fields=(("anchored", False),)
)
