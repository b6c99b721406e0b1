"""The best set among one bundle's proposals, and its totals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from costscout.costing.appraisal import Appraisal
from costscout.costing.measures.money import round_money
from costscout.costing.selection.best_set import SearchPlan, Selection, select
from costscout.costing.selection.budget import budget_position
from costscout.costing.selection.compatibility import Relation
from costscout.costing.selection.totals import Totals, total
from costscout.records.events import BundleFacts
from costscout.results.standings import Standing, with_current_relations


@dataclass(frozen=True)
class Choice:
    """The totals are worked out on first use, as recording a decision does not need them."""

    facts: BundleFacts
    standings: list[Standing]
    _competing: list[Standing]
    _rivals: list[Appraisal]
    _relations: Sequence[Relation]
    _search: SearchPlan
    _selection: Selection

    @cached_property
    def proposed(self) -> Totals:
        counted = [each for each in self.standings if each.status == "selected"]
        totals = self._total(counted, self._selection.could_save_more)
        if not (budget := self.facts.terms.budget):
            return totals
        accepted = {each.appraisal.id for each in self.standings if each.in_accepted_total}
        estimate, odds = totals.comparable_baseline, _odds(self._competing)
        position = budget_position(budget, estimate, self._rivals, accepted, odds, self._relations, self._search)
        return totals.model_copy(update={"budget": position})

    @cached_property
    def accepted(self) -> Totals:
        counted = [each for each in self.standings if each.in_accepted_total]
        return self._total(counted, self._selection.accepted_could_save_more)

    def _total(self, counted: Sequence[Standing], missed: Decimal) -> Totals:
        """If only accepted proposals have odds, nothing is forecast for the others."""
        facts, undecided = self.facts, [each for each in counted if not each.accepted]
        assert facts.survey
        odds = _odds(counted) if not undecided or _odds(undecided) else None
        totals = total(facts.id, facts.currency, facts.survey.total, [e.appraisal for e in counted], facts.terms, odds)
        could_save_more = round_money(missed, facts.currency) if self._search.is_bounded else None
        return totals.model_copy(update={"is_all_accepted": not undecided, "could_save_more": could_save_more})


def choose(
    facts: BundleFacts, standings: Sequence[Standing], relations: Sequence[Relation], search: SearchPlan | None = None
) -> Choice:
    """`standings` are all of the bundle's, which must have a baseline."""
    competing, search = [each for each in standings if each.status == "selected"], search or SearchPlan()
    rivals, placed = with_current_relations(standings, competing), {each.appraisal.id: each for each in standings}
    accepted = {each.appraisal.id for each in competing if each.accepted}
    best = select(rivals, accepted, relations, _odds(competing), search)
    for name, reason in best.passed_over.items():
        if _is_better_bet(placed[name], [placed[other] for other in best.beaten_by[name]]):
            reason += " Weighed by the checker's odds, this one is worth more."
        placed[name] = replace(placed[name], status="excluded", reason=reason)

    counted = [each for each in rivals if each.id in accepted and each.id not in best.passed_over]
    # An accepted proposal may require one that nobody has accepted, or count only because such a one requires it.
    has_needs = counted and any(each.proposal.requires for each in rivals)
    waiting = select(counted, accepted, relations).passed_over if has_needs else {}
    for name in (each.id for each in counted):
        if name in waiting:
            reason = "it joins the accepted total once the proposals that it goes with are accepted"
            placed[name] = replace(placed[name], reason=reason)
        else:
            placed[name] = replace(placed[name], in_accepted_total=True)
    return Choice(facts, list(placed.values()), competing, rivals, relations, search, best)


def _is_better_bet(loser: Standing, winners: Sequence[Standing]) -> bool:
    if not winners or any(each.accepted or each.likelihood is None for each in (loser, *winners)):
        return False
    own, *others = (float(each.saving or 0) * (each.likelihood or 0) for each in (loser, *winners))
    return own > sum(others)


def _odds(standings: Sequence[Standing]) -> dict[str, float]:
    return {each.appraisal.id: odds for each in standings if (odds := each.likelihood) is not None}
