"""`ID-exploration.json` and `ID-result.json`: the records as other programs read them."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from costscout.base.files import replace_atomically, writing_to
from costscout.base.frozen import Frozen
from costscout.costing.appraisal import Pricing
from costscout.costing.citation import Citation
from costscout.costing.following import ChangeEffect
from costscout.costing.measures.money import Figure
from costscout.costing.proposal import Kind, Proposal
from costscout.costing.questions import QuantityCheck, QuestionKind, TakeoffRow
from costscout.costing.screening.survey import ScreeningLead
from costscout.costing.selection.compatibility import Relation
from costscout.costing.selection.totals import Totals
from costscout.costing.verdict import Verdict
from costscout.records.decisions import Disposition
from costscout.records.events import Ending, FellBack, Judgement, Quarantined, Status, Stop, Summary, UnreadFile, Usage
from costscout.records.history import History
from costscout.results.outcome import Outcome
from costscout.results.questions import QuestionStatus, RaisedQuestion, ranked_questions
from costscout.results.standings import Standing


class ToolCallEntry(Frozen):
    conversation: str
    name: str
    arguments: dict[str, Any]
    ok: bool


class ValidationEntry(Verdict):
    conversation: str
    bundle_id: Any
    """As the model gave it."""


class ConversationEntry(Frozen):
    id: str
    role: str
    ended: Ending | Literal["unfinished"]


class BlockEntry(Frozen):
    conversation: str
    turn: int
    action: Literal["fallback", "quarantine"]
    category: str | None
    model: str
    fallback_model: str | None = None
    bundle_ids: list[str] = []
    documents: list[str] = []
    """Withheld from then on, and so not analysed."""


class BundleEntry(Frozen):
    bundle_id: str
    unread: tuple[UnreadFile, ...]
    not_analysed: list[str]
    notices: tuple[str, ...]
    leads: tuple[ScreeningLead, ...]


class QuestionEntry(Frozen):
    id: str
    bundle_id: str
    kind: QuestionKind
    text: str
    status: QuestionStatus
    answer: str | None
    at_stake: Figure | None
    """The value of the difference between its take-off and the bill, either way. Never a saving."""
    line_value: Figure | None
    line_ids: tuple[str, ...]
    takeoff: tuple[TakeoffRow, ...]
    check: QuantityCheck | None
    citations: tuple[Citation, ...]
    fault: str | None


class RunArtefact(Frozen):
    format: Literal[1] = 1
    run_id: str
    completed: bool
    stopped: Stop | None
    bundles: list[BundleEntry]
    conversations: list[ConversationEntry]
    blocks: list[BlockEntry]
    usage: Usage


class Exploration(RunArtefact):
    """`completed` and `stopped` speak of the exploration alone; the lists and `usage` cover the debate too."""

    tool_calls: list[ToolCallEntry]
    quick_validations: list[ValidationEntry]
    questions: list[QuestionEntry] = []


class ProposalEntry(Frozen):
    id: str
    bundle_id: str
    title: str
    kind: Kind
    """The kind that it is counted as: `scope_cut` whenever it delivers less, whatever `proposal.kind` says."""
    status: Status
    reason: str
    saving: Figure | None
    decision: Disposition | None
    reopened: bool
    since_run: ChangeEffect | None = None
    """How changes to the project since the run affect it. Null while there are none."""
    flags: tuple[str, ...]
    proposal: Proposal
    pricing: Pricing | None
    citations: tuple[Citation, ...]
    judgements: list[Judgement]
    likelihood: float | None = None
    """The checker's, or 1 once a person accepts it."""
    conditions: tuple[str, ...] = ()
    author: str | None = None
    """The person who added it; None for a model's."""


class Result(RunArtefact):
    proposals: list[ProposalEntry]
    totals: list[Totals]
    accepted_totals: list[Totals]
    repriced: list[str]
    """The bundles whose baseline or terms have changed since the run."""
    questions: list[QuestionEntry] = []
    relations: list[Relation] = []
    summaries: list[Summary] = []


def exploration_of(history: History) -> Exploration:
    calls = history.calls
    return Exploration(
        **_shared_fields(history),
        completed=history.explored,
        stopped=None if history.explored else history.stopped,
        tool_calls=[
            ToolCallEntry(conversation=call.conversation, name=call.name, arguments=call.arguments, ok=call.result.ok)
            for call in calls
        ],
        quick_validations=[
            ValidationEntry(conversation=call.conversation, bundle_id=call.arguments.get("bundle_id"), **dict(verdict))
            for call in calls
            if call.name == "quick_validate" and (verdict := call.verdict)
        ],
        questions=[_question_entry(each) for each in ranked_questions(history)],
    )


def result_of(history: History, outcome: Outcome) -> Result:
    return Result(
        **_shared_fields(history),
        completed=history.completed,
        stopped=history.stopped,
        proposals=[_proposal_entry(standing) for standing in outcome.standings],
        totals=outcome.totals,
        accepted_totals=outcome.accepted_totals,
        repriced=outcome.repriced,
        questions=[_question_entry(each) for each in outcome.questions],
        relations=outcome.relations,
        summaries=outcome.summaries,
    )


def write_artefact(path: Path, artefact: BaseModel) -> None:
    with writing_to(path):
        replace_atomically(path, artefact.model_dump_json(indent=2).encode() + b"\n")


def _shared_fields(history: History) -> dict[str, Any]:
    return {
        "run_id": history.started.run_id,
        "bundles": [
            BundleEntry(
                bundle_id=facts.id,
                unread=facts.unread,
                not_analysed=[name.path for name in history.withheld if name.bundle_id == facts.id],
                notices=facts.notices,
                leads=facts.survey.leads if facts.survey else (),
            )
            for facts in history.started.bundles
        ],
        "conversations": [
            ConversationEntry(id=each.id, role=each.role, ended=each.ended or "unfinished")
            for each in history.conversations
        ],
        "blocks": [_block_entry(block) for block in history.blocks],
        "usage": history.usage,
    }


def _block_entry(block: FellBack | Quarantined) -> BlockEntry:
    where: dict[str, Any] = {"conversation": block.conversation, "turn": block.turn, "category": block.category}
    if isinstance(block, FellBack):
        return BlockEntry(**where, action="fallback", model=block.from_model, fallback_model=block.to_model)
    return BlockEntry(
        **where,
        action="quarantine",
        model=block.model,
        bundle_ids=sorted({name.bundle_id for name in block.documents}),
        documents=[name.path for name in block.documents],
    )


def _proposal_entry(standing: Standing) -> ProposalEntry:
    appraisal = standing.appraisal
    return ProposalEntry(
        **dict(standing.placing),
        bundle_id=appraisal.bundle_id,
        title=appraisal.proposal.title,
        kind=appraisal.kind,
        decision=standing.decision.decision if standing.decision else None,
        reopened=standing.reopened,
        since_run=standing.effect,
        flags=appraisal.flags,
        proposal=appraisal.proposal,
        pricing=appraisal.pricing,
        citations=appraisal.citations,
        judgements=[each.judgement for each in standing.candidate.rounds],
        conditions=standing.conditions,
        author=appraisal.author,
    )


def _question_entry(raised: RaisedQuestion) -> QuestionEntry:
    question = raised.question
    return QuestionEntry(
        **(dict(question.enquiry) | dict(question)),
        at_stake=question.at_stake,
        line_value=question.line_value,
        status=raised.status,
        answer=raised.answer.why if raised.answer else None,
    )
