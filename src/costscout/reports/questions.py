"""Questions as text, for a transcript, a review and a chat."""

from collections.abc import Iterator, Sequence

from costscout.base.text import one_line
from costscout.costing.measures.money import show_money, show_number
from costscout.costing.questions import Question, QuestionKind, TakeoffRow, about_stake
from costscout.records.decisions import Answer
from costscout.reports.wording import quoted
from costscout.results.questions import RaisedQuestion

KINDS: dict[QuestionKind, str] = {
    "quantity": "Quantity check",
    "design": "For the designer",
    "risk": "Cost risk",
    "missing_document": "Missing document",
}


def stake_label(question: Question) -> str:
    change = question.check.cost_change if question.check else None
    return "" if not change else "may cost more" if change > 0 else "may cost less"


def question_row(raised: RaisedQuestion, currency: str | None) -> str:
    question = raised.question
    stake = "" if question.at_stake is None else f", {show_money(question.at_stake, currency)} at stake"
    if raised.status == "confirmed":
        return f"{question.id} confirmed: {about_stake(question, currency)}"
    kind = KINDS[question.enquiry.kind].lower()
    return f"{question.id} {raised.status}{stake}: {one_line(question.text, 600)} ({kind})"


def particulars(raised: RaisedQuestion, currency: str | None) -> Iterator[str]:
    question = raised.question
    if raised.status != "confirmed":
        yield from filter(None, [about_stake(question, currency)])
    yield from map(quoted, question.citations)
    if question.check and not question.citations:
        yield "! No evidence is cited for the take-off's dimensions."
    if raised.answer:
        yield about_answer(raised.answer)


def about_answer(answer: Answer) -> str:
    verb = "Reopened" if answer.status == "open" else answer.status.capitalize()
    return f"{verb} by {answer.who}" + (f": {answer.why}" if answer.why else ".")


def questions_text(questions: Sequence[RaisedQuestion], currency: str | None) -> Iterator[str]:
    for each in questions:
        yield question_row(each, currency)
        yield from (f"  {line}" for line in particulars(each, currency))


def factors(row: TakeoffRow) -> str:
    return " × ".join(map(show_number, (row.count, *row.dimensions)))
