"""The checker's tool."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from costscout.agents.tools.context import Refusal, ToolContext
from costscout.agents.tools.proposing import validate_in
from costscout.agents.tools.tool import Arguments, Sentence, Tool
from costscout.base.text import listed
from costscout.costing.appraisal import Appraisal
from costscout.costing.measures.money import show_money
from costscout.costing.selection.forecast import saving_range
from costscout.records.events import BundleFacts, Judgement, ToolResult

_CORRECTABLE = {"title", "kind", "rationale", "remove", "add", "implementation_cost", "yearly_cost_change", "risks"}
_CAUTION = {"estimate_correction": 1, "scope_cut": 2}
"""A higher number is a more modest claim. The kinds that are real savings count as 0."""


def _as_list(conditions: object) -> object:
    return [conditions] * bool(conditions.strip()) if isinstance(conditions, str) else conditions


class Judge(Arguments):
    """Give your decision on the proposal. This ends the conversation."""

    decision: Literal["accept", "revise", "reject"]
    reason: Sentence = Field(
        description="Two to four sentences, citing the clause or line. For `revise`, what to change."
    )
    likelihood: float | None = Field(
        None, ge=0, le=1, description="The chance, from 0 to 1, that the owner banks about this figure."
    )
    conditions: Annotated[list[Sentence], BeforeValidator(_as_list)] = Field(
        [], max_length=10, description="What must still be confirmed, and by whom: a short sentence each."
    )
    correction: dict[str, Any] = Field(
        {},
        description="With `accept`: whole fields of the proposal to replace, in its own shape, such as "
        '{"remove": [{"line_id": "L7", "quantity": 480}], "implementation_cost": 900}. Mend the title and '
        "rationale too if they no longer fit. It may only claim less, on the same lines.",
    )


def judge(context: ToolContext, arguments: Judge) -> ToolResult:
    if context.judgement:
        raise Refusal("You have already judged this proposal.")
    judgement = Judgement.model_validate(arguments.model_dump(exclude={"correction"}))
    if not arguments.correction:
        return ToolResult(text="Recorded.", judgement=judgement)
    if arguments.decision != "accept":
        raise Refusal("A correction goes with `accept`. For `revise`, say in the reason what to change.")
    return ToolResult(text="Recorded.", judgement=judgement, appraisal=_corrected(context, arguments.correction))


def _corrected(context: ToolContext, correction: dict[str, Any]) -> Appraisal | None:
    """The corrected proposal, or None if nothing changes. No one reviews a correction, so it may only claim less."""
    original = context.revising
    assert original
    if unknown := [name for name in correction if name not in _CORRECTABLE]:
        raise Refusal(f"A correction cannot change {listed(unknown)}. It takes: {', '.join(sorted(_CORRECTABLE))}.")
    project = context.project(original.bundle_id)
    fields = original.proposal.model_dump(mode="json", exclude_defaults=True) | {"replaces": [original.id]}
    if isinstance(risks := correction.get("risks"), list):
        correction = correction | {
            "risks": [*fields.get("risks", []), *(e for e in risks if e not in fields.get("risks", []))]
        }
    validation = validate_in(context, project, fields | correction)
    if (appraisal := validation.appraisal) is None:
        raise Refusal(f"The corrected proposal does not validate, so nothing is recorded. {validation.verdict.reason}")
    if appraisal.proposal.model_copy(update={"replaces": original.proposal.replaces}) == original.proposal:
        return None
    if more := [what for what, holds in _claims_more(appraisal, original, project.facts).items() if holds]:
        raise Refusal(f"The correction raises what is claimed: {listed(more)}. Accept it as it is, or use `revise`.")
    return appraisal


def _claims_more(new: Appraisal, old: Appraisal, facts: BundleFacts) -> dict[str, bool]:
    """Each way in which a correction could claim more, and whether this one does."""
    removed = {item.line_id: abs(item.quantity) for item in old.proposal.remove}
    claims = {
        "it removes more work, or other work": any(
            abs(e.quantity) > removed.get(e.line_id, 0) for e in new.proposal.remove
        ),
        f"it no longer counts as a {old.kind}": _CAUTION.get(new.kind, 0) < _CAUTION.get(old.kind, 0),
        "its yearly cost is lower": (new.proposal.yearly_cost_change or 0) < (old.proposal.yearly_cost_change or 0),
    }
    if new.pricing is None or old.pricing is None:
        return claims | {"it gains a price": new.pricing is not None}
    (low, high), (old_low, old_high) = (
        saving_range(e, facts.terms, facts.currency) for e in (new.pricing, old.pricing)
    )
    return claims | {
        f"it saves {show_money(new.pricing.saving, facts.currency)}": new.pricing.saving > old.pricing.saving,
        "its range reaches higher": high > old_high,
        "its range starts higher": low > old_low and new.pricing.saving >= old.pricing.saving,
    }


JUDGE = Tool("judge", Judge, judge, is_read_only=False)
