"""How well the checker's likelihoods foretell what the labels say is banked."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import fmean

from costscout.results.outcome import Outcome
from evaluation.answer_key import AnswerKey
from evaluation.scoring import true_saving

_ABOUT = Decimal("0.9")


@dataclass(frozen=True)
class Forecast:
    likelihood: float | None
    is_banked: bool


def forecasts(outcome: Outcome, key: AnswerKey) -> list[Forecast]:
    """Of every priced proposal, selected or not. It is banked if it would save nine tenths of what it claims."""
    priced = (each for each in outcome.standings if each.appraisal.pricing and not each.candidate.duplicate_of)
    return [
        Forecast(
            each.likelihood, 0 < each.appraisal.pricing.direct_saving * _ABOUT <= true_saving([each.appraisal], key)
        )
        for each in priced
    ]


def brier(given: Sequence[Forecast]) -> float:
    return fmean((each.likelihood - each.is_banked) ** 2 for each in given)


def brier_without_skill(given: Sequence[Forecast]) -> float:
    """Of giving every proposal the same odds, and the best such: the share that is banked."""
    share = fmean(each.is_banked for each in given)
    return share * (1 - share)


def banked(outcome: Outcome, key: AnswerKey) -> Decimal:
    """The true counterpart of `expected_saving`, which covers the selected proposals that have odds."""
    counted = [
        each.appraisal for each in outcome.standings if each.status == "selected" and each.likelihood is not None
    ]
    adopted = [each for each in counted if true_saving([each], key)]
    return true_saving(adopted, key) - sum(each.pricing.implementation_cost for each in adopted)
