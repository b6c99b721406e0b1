"""How well the checker's likelihoods foretell what the labels say is banked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import fmean

from costscout.costing.appraisal import Appraisal
from costscout.results.outcome import Outcome
from evaluation.answer_key import AnswerKey
from evaluation.scoring import claims_of, true_saving

_ABOUT = Decimal("0.9")


@dataclass(frozen=True)
class Forecast:
    likelihood: float | None
    chance: float
    """That it is banked: 0 if it is wrong, and otherwise that of the consent it needs."""


def forecasts(outcome: Outcome, key: AnswerKey) -> list[Forecast]:
    """Of every priced proposal, selected or not. It is right if it would save nine tenths of what it claims."""
    priced = (each for each in outcome.standings if each.appraisal.pricing and not each.candidate.duplicate_of)
    return [Forecast(each.likelihood, _chance(each.appraisal, key)) for each in priced]


def _chance(appraisal: Appraisal, key: AnswerKey) -> float:
    is_right = 0 < appraisal.pricing.direct_saving * _ABOUT <= true_saving([appraisal], key)
    return min(case.chance for case in claims_of(appraisal, key)) if is_right else 0


def brier(given: Sequence[Forecast]) -> float:
    """The mean over both outcomes of each consent, so that no luck enters."""
    return fmean((each.likelihood - each.chance) ** 2 for each in given) + brier_at_best(given)


def brier_at_best(given: Sequence[Forecast]) -> float:
    return fmean(each.chance * (1 - each.chance) for each in given)


def brier_without_skill(given: Sequence[Forecast]) -> float:
    """Of giving every proposal the same odds, and the best such: the share that is banked."""
    share = fmean(each.chance for each in given)
    return share * (1 - share)


def banked(outcome: Outcome, key: AnswerKey) -> Decimal:
    """The true counterpart of `expected_saving`, which covers the selected proposals that have odds."""
    counted = [
        each.appraisal for each in outcome.standings if each.status == "selected" and each.likelihood is not None
    ]
    adopted = [each for each in counted if true_saving([each], key)]
    claims = sum((claims_of(each, key) for each in adopted), Counter())
    saved = sum(
        min(quantity, case.quantity) * case.gain * Decimal(str(case.chance)) for case, quantity in claims.items()
    )
    return saved - sum((each.pricing.implementation_cost for each in adopted), Decimal(0))
