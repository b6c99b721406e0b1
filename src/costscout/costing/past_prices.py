"""What a price history says about one project, in the form in which a run records it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Protocol

from costscout.base.frozen import Frozen
from costscout.costing.estimates.results import HistoryUsed, MeasuredWork, RateEstimate
from costscout.costing.measures.money import Figure


class Asked(Frozen):
    description: str
    unit: str
    quantity: Figure | None = None
    code: str | None = None

    @staticmethod
    def about(work: MeasuredWork) -> "Asked":
        return Asked(description=work.description, unit=work.unit, quantity=work.quantity, code=work.code)


class HistoryAnswer(Frozen):
    asked: Asked
    estimate: RateEstimate


class RecordedAnswer(HistoryAnswer):
    bundle_id: str


class HistoryFacts(Frozen):
    used: HistoryUsed
    kept_as: str | None = None
    """The name of the outbox's copy of the prices that were used."""
    level: Figure | None = None
    """The bill's cost over the history's, for the lines that the history can price."""
    priced_share: Figure = Decimal(0)
    """The share of the bill that those lines make up."""
    dear: tuple[HistoryAnswer, ...] = ()
    """The history's answers for the lines that screening may question."""


class Estimator(Protocol):
    def estimate(self, work: MeasuredWork) -> RateEstimate: ...


@dataclass(frozen=True)
class PastPrices:
    """A history as a run sees it. Recorded answers never change, and the history is opened only for a new question."""

    facts: HistoryFacts
    opened: Callable[[], Estimator | None]
    known: dict[Asked, RateEstimate] = field(default_factory=dict)
    on_answer: Callable[[Asked, RateEstimate], None] = lambda *_: None

    def estimate(self, work: MeasuredWork) -> RateEstimate | None:
        """None if the question is new and the history is out of reach."""
        if (asked := Asked.about(work)) not in self.known and (estimator := self.opened()):
            self.known[asked] = estimator.estimate(asked)
        if found := self.known.get(asked):
            self.on_answer(asked, found)
        return found
