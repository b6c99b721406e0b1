"""Holding a run against the answer key. Only the proposals that the run selected can earn or cost anything."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import permutations

from costscout.base.text import one_line
from costscout.costing.appraisal import Appraisal
from evaluation.answer_key import AnswerKey, Case

_ROUNDING = Decimal("0.01")


@dataclass
class Score:
    key: AnswerKey
    taken: Counter[Case] = field(default_factory=Counter)
    """The quantity of each planted saving that has been credited, so that none is credited twice."""
    earned: Decimal = Decimal(0)
    false_claims: Decimal = Decimal(0)
    """What the selected proposals claim beyond what they would save."""
    fallen_into: set[Case] = field(default_factory=set)
    uncredited: list[tuple[Appraisal, str]] = field(default_factory=list)

    @property
    def planted(self) -> Decimal:
        return sum((saving.value for saving in self.key.savings), Decimal(0))


def score(selected: Sequence[Appraisal], key: AnswerKey) -> Score:
    result = Score(key)
    for appraisal in selected:
        # Before implementation cost, which the key does not know: owning up to one must not lower the score.
        claimed, worth = appraisal.pricing.direct_saving, true_saving([appraisal], key, result.taken)
        claims = claims_of(appraisal, key)
        result.fallen_into |= {case for case in claims if not case.quantity}
        if fault := _fault(appraisal, claims, result.taken, worth):
            result.uncredited.append((appraisal, fault))
            result.false_claims += max(abs(claimed) - worth, 0)
        else:
            result.taken += claims
            result.earned += worth if claimed >= worth * (1 - _ROUNDING) else max(claimed, 0)
    return result


def true_saving(appraisals: Sequence[Appraisal], key: AnswerKey, taken: Counter[Case] | None = None) -> Decimal:
    """What their changes would save together, as far as the documents allow them and at the documented rates."""
    claims = sum((claims_of(each, key) for each in appraisals), Counter())
    left = {case: case.quantity - (taken[case] if taken else 0) for case in claims}
    return sum((min(quantity, left[case]) * case.gain for case, quantity in claims.items()), Decimal(0))


def lines_changed(appraisal: Appraisal) -> Counter[str]:
    """The quantity that goes from each line. A line may be removed whole and its remainder added back."""
    changed = Counter({item.line_id: item.quantity for item in appraisal.pricing.removed})
    for item in appraisal.pricing.added:
        if item.basis == "line":
            changed[item.source] -= item.quantity
    return +changed


def claims_of(appraisal: Appraisal, key: AnswerKey) -> Counter[Case]:
    changed = lines_changed(appraisal)
    claims = Counter({case: sum(changed[line] for line in case.lines) for case in key.cases})
    # Of a line with two savings, what is replaced belongs to the swap and the rest to the omission.
    for one, other in permutations(+claims, 2):
        if one.line == other.line and one.adding:
            new = one.adding[0]["source"]
            added = (each for each in appraisal.pricing.added if each.source == new or each.basis != "line")
            claims[one] = min(claims[one], sum(each.quantity for each in added))
            claims[other] -= claims[one]
    return +claims


def _fault(appraisal: Appraisal, claims: Counter[Case], taken: Counter[Case], worth: Decimal) -> str | None:
    if any(not case.quantity for case in claims):
        return "it falls into a trap"
    if not claims or lines_changed(appraisal).keys() - {line for case in claims for line in case.lines}:
        return "it makes a change that the labels do not cover"
    if any(taken[case] + quantity > case.quantity for case, quantity in claims.items()):
        return "it removes more than the documents allow"
    if appraisal.pricing.direct_saving > worth * (1 + _ROUNDING):
        return "it claims more than the whole replacement at its documented rates would save"
    quoted = " ".join(one_line(citation.sentences) for citation in appraisal.citations)
    if not all(any(sentence in quoted for sentence in case.shown_by) for case in claims if case.is_invited):
        return "it does not quote the clause that allows the change"
    return None
