"""Why a run counts no saving for a bundle, and what would help."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from costscout.base.text import counted, listed, one_line
from costscout.records.events import BundleFacts, Status
from costscout.records.history import Conversation, History
from costscout.results.candidates import EXPLORERS
from costscout.results.questions import RaisedQuestion

_STATUSES: dict[Status, str] = {
    "rejected": "rejected",
    "undebated": "without a finished debate",
    "unpriced": "without a price",
    "excluded": "deferred or left out",
}


@dataclass(frozen=True)
class NoSaving:
    why: list[str]
    would_help: list[str]
    notes: list[tuple[str, str]]
    """What each explorer looked into and its closing words, which code has not checked."""


def why_no_saving(
    history: History, facts: BundleFacts, statuses: Iterable[Status], questions: Iterable[RaisedQuestion]
) -> NoSaving | None:
    """None if a proposal counts, or if no model was asked."""
    counts = Counter(statuses)
    if counts["selected"] or (history.settings.offline and not counts):
        return None
    asked = [each.question for each in questions if each.status == "open"]
    help_ = list(_would_help(history, facts, counts))
    help_ += (f"{e.id}: {one_line(e.text, 300)}" for e in asked if e.enquiry.kind == "missing_document")
    if others := [each.id for each in asked if each.enquiry.kind != "missing_document"]:
        help_.append(f"Answers to the open questions: {listed(others)}.")
    explorers = [each for each in history.conversations if each.role in EXPLORERS and each.answer]
    notes = [(one_line(e.opened.subject, 200), one_line(e.answer, 1200)) for e in explorers if _is_about(e, facts)]
    return NoSaving(
        list(_why(history, facts, counts)),
        help_ or ["A narrower question, such as one about the largest lines, or quotations for alternatives."],
        notes,
    )


def _why(history: History, facts: BundleFacts, counts: Counter[Status]) -> Iterator[str]:
    if not history.completed:
        yield "The run did not finish."
    if facts.survey is None:
        yield "There is no cost baseline to price a saving against."
    calls = (call for call in history.calls if call.arguments.get("bundle_id") == facts.id)
    failed = sum(call.name == "quick_validate" and not call.result.appraisal for call in calls)
    if counts:
        fates = (f"{counts[status]:,} {words}" for status, words in _STATUSES.items() if counts[status])
        yield f"No proposal counts: {', '.join(fates)}."
    elif failed:
        yield f"{counted(failed, 'submission')} failed the checks of quotes and figures, and none passed."
    elif history.completed:
        yield "The model found nothing that it could support from these documents."


def _would_help(history: History, facts: BundleFacts, counts: Counter[Status]) -> Iterator[str]:
    if not history.completed and history.started.mode != "mcp":
        yield "Resuming the run."
    if counts["undebated"]:
        yield "A review: a proposal without a finished debate counts once a person accepts it."
    if facts.survey is None:
        yield "A priced bid or estimate."
    if facts.lacks_drawings:
        yield "The drawings, as the pack seems to have none."
    if facts.unread:
        yield f"Readable copies of {listed((each.file for each in facts.unread), 4)}."
    if any(each.ended == "turn_limit" for each in history.conversations):
        yield "More turns, as a conversation reached its limit."


def _is_about(conversation: Conversation, facts: BundleFacts) -> bool:
    named = {name for call in conversation.calls if isinstance(name := call.arguments.get("bundle_id"), str)}
    return not named or facts.id in named
