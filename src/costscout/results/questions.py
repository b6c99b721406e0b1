"""The questions that a run raised, and what people have said to them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from costscout.base.digests import digest
from costscout.costing.questions import Question
from costscout.costing.selection.compatibility import natural_order
from costscout.records.decisions import Answer
from costscout.records.events import Repriced
from costscout.records.history import History

QuestionStatus = Literal["open", "answered", "closed", "confirmed"]

_RANKS: tuple[QuestionStatus, ...] = ("open", "answered", "closed", "confirmed")


@dataclass(frozen=True)
class RaisedQuestion:
    question: Question
    trail: tuple[Answer, ...] = ()
    """Oldest first. The last one holds."""

    @property
    def status(self) -> QuestionStatus:
        return self.trail[-1].status if self.trail else "confirmed" if self.question.is_confirmation else "open"

    @property
    def answer(self) -> Answer | None:
        return self.trail[-1] if self.trail else None

    @property
    def state(self) -> str:
        """A hash that changes with the question or its figures, and with each answer."""
        return digest(f"{self.question.model_dump_json()} {len(self.trail)}".encode())


def questions_in(history: History) -> list[Question]:
    """Conversations cannot see each other, so repeats are dropped here, in an order that concurrency cannot change."""
    raised = [call.result.question for call in history.calls if call.result.question]
    replaced = {each.enquiry.replaces for each in raised}
    first: dict[object, Question] = {}
    for question in (each for each in raised if each.id not in replaced):
        first.setdefault(question.substance, question)
    return list(first.values())


def ranked_questions(
    history: History, answers: Iterable[Answer] = (), repricings: Mapping[str, Repriced] = {}
) -> list[RaisedQuestion]:
    """Open questions come first, ranked by the money at stake, and then by the value of the lines."""
    trails = defaultdict(list)
    for answer in answers:
        trails[answer.question_id].append(answer)
    today = {name: question for each in repricings.values() for name, question in each.questions.items()}
    raised = (RaisedQuestion(today.get(each.id, each), tuple(trails[each.id])) for each in questions_in(history))
    return sorted(raised, key=_rank)


def _rank(raised: RaisedQuestion) -> tuple[object, ...]:
    question = raised.question
    return (
        _RANKS.index(raised.status),
        -(question.at_stake or 0),
        -(question.line_value or 0),
        natural_order(question.id),
    )
