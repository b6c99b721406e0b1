"""One bundle's proposals after the debate, as the editor sees them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from costscout.base.text import listed, one_line
from costscout.costing.measures.money import show_money, show_rough
from costscout.costing.selection.compatibility import Relation
from costscout.records.events import BundleFacts
from costscout.results.choice import choose
from costscout.results.questions import RaisedQuestion
from costscout.results.standings import Standing

_MOST_NAMED = 40


@dataclass(frozen=True)
class Study:
    facts: BundleFacts
    standings: list[Standing]
    """The proposals before the best set is chosen."""
    questions: list[RaisedQuestion]

    @cached_property
    def upheld(self) -> list[Standing]:
        """The proposals that a checker accepted, the largest saving first."""
        judged = ((each, each.candidate.judgement) for each in self.standings)
        accepted = (each for each, judgement in judged if judgement and judgement.decision == "accept")
        return sorted(accepted, key=lambda each: -(each.saving or 0))

    def describe_totals(self, relations: Sequence[Relation]) -> Iterator[str]:
        """Says which proposals count under these relations, and what they add up to."""
        if self.facts.survey is None:
            yield "There is no cost baseline, so nothing is totalled."
            return
        choice, currency = choose(self.facts, self.standings, relations), self.facts.currency
        totals = choice.proposed
        counted = (each.appraisal.id for each in choice.standings if each.status == "selected")
        yield f"Counted: {listed(counted, _MOST_NAMED) or 'none'}."
        left_out = [each for each in choice.standings if each.status == "excluded" and not each.candidate.duplicate_of]
        yield from (f"Not counted, {e.appraisal.id}: {one_line(e.reason, 200)}" for e in left_out[:_MOST_NAMED])
        is_shared = totals.owner_saving != totals.saving
        amounts = {
            "Identified": totals.saving,
            "priced from evidence": totals.evidenced_saving,
            "real savings": totals.real_saving,
            "corrections of the estimate": totals.estimate_corrections,
            "scope cuts": totals.scope_cuts,
            "the owner's share of what is identified": totals.owner_saving if is_shared else None,
            "baseline": totals.comparable_baseline,
            "over the budget by": totals.budget.gap if totals.budget and totals.budget.gap > 0 else None,
        }
        yield "; ".join(f"{name} {show_money(each, currency)}" for name, each in amounts.items() if each) + "."
        if totals.expected_saving is not None:
            low, high = (show_rough(each, currency) for each in totals.rough_range)
            yield f"Expected: about {show_rough(totals.expected_saving, currency)}, in a range of {low} to {high}."
