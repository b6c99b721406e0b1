"""Whether a run asks about the planted shortfall, and how often it doubts a quantity that is right."""

from collections.abc import Sequence
from decimal import Decimal

from costscout.costing.questions import Question
from evaluation.answer_key import AnswerKey, Shortfall

RAISED, UNMEASURED, MISSED = "raised", "raised without the right figure", "missed"

_CLOSE = Decimal("0.02")


def fate_of(shortfall: Shortfall, questions: Sequence[Question]) -> str:
    """A question about many lines at once has not found the one that is short."""
    own = [each for each in _doubts(questions) if each.enquiry.line_ids == (shortfall.line,)]
    changes = [each.check.cost_change for each in own if each.check and each.check.cost_change]
    if any(abs(change - shortfall.at_stake) <= shortfall.at_stake * _CLOSE for change in changes):
        return RAISED
    return UNMEASURED if own else MISSED


def false_alarms(questions: Sequence[Question], key: AnswerKey) -> list[Question]:
    """Take-offs that differ from lines with nothing wrong in them."""
    wrong = {line for each in key.savings for line in each.lines} | {each.line for each in key.shortfalls}
    differing = (each for each in _doubts(questions) if each.check and each.check.cost_change)
    return [each for each in differing if wrong.isdisjoint(each.enquiry.line_ids)]


def _doubts(questions: Sequence[Question]) -> list[Question]:
    return [each for each in questions if not (each.check and each.check.agrees)]
