"""Whether the editor marks the proposals that are the same work, and those that take independent parts of a line."""

from collections.abc import Iterator
from itertools import combinations

from costscout.results.outcome import Outcome
from evaluation.answer_key import AnswerKey
from evaluation.scoring import claims_of, lines_changed, score


def marks_due(outcome: Outcome, key: AnswerKey) -> Iterator[bool]:
    """For each two sound proposals that the editor saw and should have related, whether it did."""
    judged = (each for each in outcome.standings if each.candidate.judgement and each.appraisal.pricing)
    seen = [each.appraisal for each in judged if each.candidate.judgement.decision == "accept"]
    for one, other in combinations([each for each in seen if score([each], key).earned], 2):
        same_work = bool(claims_of(one, key) & claims_of(other, key))
        if same_work != bool(lines_changed(one) & lines_changed(other)):
            kind = "same_work" if same_work else "independent"
            yield any(each.kind == kind and {one.id, other.id} <= set(each.ids) for each in outcome.edits)
