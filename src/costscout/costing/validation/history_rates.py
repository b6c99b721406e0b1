"""The rate of an item with the basis `history`.

The history gives what a low bidder usually asks. Set against an expensive line, that would count the bidder's price
level as a saving, although the same bidder prices the alternative. So the history's rate is raised by as much as the
removed work costs more than the history says.
"""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from functools import cached_property

from costscout.base.text import listed, one_line
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.estimates.results import PastBid, RateEstimate
from costscout.costing.items import Work, item_key
from costscout.costing.lines import paid_rate, removed_lines, show_line
from costscout.costing.measures.money import show_number
from costscout.costing.past_prices import Asked, PastPrices
from costscout.costing.percentages import after_discounts
from costscout.costing.proposal import Addition, Proposal
from costscout.costing.rated import HistoryRate, RatedAddition
from costscout.costing.validation.faults import USE_ANOTHER_BASIS, CannotRate, Fault, rate_source_fault

_SOURCES_NAMED = 3
_COPIED = Decimal("0.02")


@dataclass(frozen=True)
class HistoryRates:
    history: PastPrices
    proposal: Proposal
    baseline: Baseline | None

    def rated(self, item: Addition) -> RatedAddition:
        if item.quantity <= 0:
            raise CannotRate("quantity must be above 0; work that goes belongs in remove.")
        asked = Asked(description=item.description, unit=item.unit, quantity=item.quantity, code=item.source)
        if (found := self.history.estimate(asked)) is None:
            problem = "the run did not price this, and its history is out of reach"
            raise CannotRate(Fault(problem, 'use the basis "assumption".'))
        if same := next((line for line, _ in self._removed if self._is_one_item(line, item, found)), None):
            raise CannotRate(_only_a_question(same))
        if not (found.rate and found.p10 and found.p90):
            raise CannotRate(_why_no_rate(found))
        rate, low, high = (self._at_this_level(each) for each in (found.rate, found.p10, found.p90))
        if own := self._dearer_in_the_bill(item, found, rate):
            raise CannotRate(f'this bill has its own price for that work, {show_line(own)}: use the basis "line".')
        working = HistoryRate(
            usual_rate=found.rate,
            level=self._level,
            is_level_of_the_bill=any(not self._usual(line) for line, _ in self._removed),
            contracts=found.observations,
            file=self.history.facts.used.file,
            nearest=found.nearest[:_SOURCES_NAMED],
        )
        return RatedAddition(**dict(item) | {"rate": rate, "rate_low": low, "rate_high": high, "history": working})

    def refuse_if_copied(self, item: Addition) -> None:
        """Refuses an assumed rate that copies the history's for a removed line. That is a question, not a saving."""
        for line in (line for line, _ in self._removed if item_key(line) == item_key(item)):
            if item.rate and (usual := self._usual(line)) and abs(item.rate - usual) <= usual * _COPIED:
                raise CannotRate(_only_a_question(line))

    @cached_property
    def _removed(self) -> list[tuple[CostLine, Decimal]]:
        """Each removed line, with the quantity that is not put back."""
        removed = removed_lines(self.proposal, self.baseline) if self.baseline else []
        net = ((line, quantity - self.proposal.put_back(line.id)) for line, quantity in removed)
        return [(line, quantity) for line, quantity in net if line.amount > 0 and line.rate > 0 and quantity > 0]

    def _usual(self, line: CostLine) -> Decimal | None:
        return found.rate if (found := self.history.estimate(line)) else None

    @cached_property
    def _level(self) -> Decimal:
        """The removed work's cost over the history's. Never below 1, as a cheap line promises no cheap alternative."""
        paid = usual = Decimal(0)
        for line, quantity in self._removed:
            assert self.baseline
            rate = paid_rate(line) * after_discounts(line.id, self.baseline)
            paid += quantity * rate
            usual += quantity * (self._usual(line) or rate / max(self.history.facts.level or Decimal(1), Decimal(1)))
        level = round(paid / usual, 9).quantize(Decimal("0.001"), ROUND_CEILING) if usual > 0 else Decimal(1)
        return max(level, Decimal(1)).normalize()

    def _at_this_level(self, rate: Decimal) -> Decimal:
        return (rate * self._level).quantize(rate, ROUND_CEILING)

    def _is_one_item(self, line: CostLine, item: Work, found: RateEstimate) -> bool:
        """Whether the two have the same words in any order, or are the same item of the history."""
        theirs = self.history.estimate(line)
        return bool(_names(line, theirs) & _names(item, found))

    def _dearer_in_the_bill(self, item: Addition, found: RateEstimate, rate: Decimal) -> CostLine | None:
        names = _names(item, found)
        dearer = (line for line in (self.baseline.lines if self.baseline else ()) if paid_rate(line) > rate)
        own = (line for line in dearer if _names(line, None) & names and not rate_source_fault(line))
        return min(own, key=paid_rate, default=None)


def _names(work: Work, found: RateEstimate | None) -> set[tuple[frozenset[str], str]]:
    spellings: list[Work] = [work, *(found.nearest[:1] if found and found.observations else ())]
    return {(frozenset(key.wording.split()), key.unit) for key in map(item_key, spellings)}


def _only_a_question(line: CostLine) -> str:
    return (
        f"this is the work of {show_line(line)} at the history's rate, which nobody has offered. That is a question "
        'for the bidder or the estimator, and never a saving. To keep a part of the line, use the basis "line".'
    )


def _why_no_rate(found: RateEstimate) -> str:
    if found.no_rate == "unseen" and found.nearest:
        return (
            "the history has no such item. Give the description and unit of one that is the same work, or use "
            f'"quote" or "assumption". In similar words: {listed(map(_item_of, found.nearest), 5, "; ")}.'
        )
    return Fault(f"the history gives no rate, as this is {found.why_no_rate}", USE_ANOTHER_BASIS)


def _item_of(bid: PastBid) -> str:
    return f'"{one_line(bid.description, 120)}" ({one_line(bid.unit, 20)}, one bid at {show_number(bid.rate)})'
