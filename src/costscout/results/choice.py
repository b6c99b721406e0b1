"""The best set among one bundle's proposals, and what it adds up to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from costscout.costing.selection.best_set import select
from costscout.costing.selection.budget import budget_position
from costscout.costing.selection.compatibility import Relation, conflicts
from costscout.costing.selection.totals import Totals, total
from costscout.costing.verdict import Appraisal
from costscout.records.events import BundleFacts
from costscout.results.standings import Standing, with_current_relations


@dataclass(frozen=True)
class Choice:
    standings: list[Standing]
    proposed: Totals
    accepted: Totals


def choose(facts: BundleFacts, standings: Sequence[Standing], relations: Sequence[Relation]) -> Choice:
    """`standings` are all of the bundle's, which must have a baseline."""
    competing = [each for each in standings if each.status == "selected"]
    rivals = with_current_relations(standings, competing)
    placed = _select({each.appraisal.id: each for each in standings}, rivals, relations)
    firm = [each for each in placed if each.in_accepted_total]
    proposed = _total(facts, [each for each in placed if each.status == "selected"])
    if budget := facts.terms.budget:
        accepted = {each.appraisal.id for each in firm}
        position = budget_position(budget, proposed.comparable_baseline, rivals, accepted, _odds(competing), relations)
        proposed = proposed.model_copy(update={"budget": position})
    return Choice(placed, proposed, _total(facts, firm))


def _select(standings: dict[str, Standing], rivals: list[Appraisal], relations: Sequence[Relation]) -> list[Standing]:
    pinned = {each.id for each in rivals if standings[each.id].accepted}
    odds = _odds(list(standings.values()))
    best = select(rivals, pinned, relations, odds)
    opponents = conflicts(rivals, relations) if best.passed_over and odds else {}
    for name, reason in best.passed_over.items():
        winners = [standings[other] for other in opponents.get(name, ()) if other not in best.passed_over]
        remark = " Weighed by the checker's odds, this one is worth more." * _is_better_bet(standings[name], winners)
        standings[name] = replace(standings[name], status="excluded", reason=reason + remark)

    # An accepted proposal may still rest on one that nobody has accepted.
    if accepted := [each for each in rivals if each.id in pinned and each.id not in best.passed_over]:
        firm = select(accepted, pinned, relations)
        for name in firm.chosen:
            standings[name] = replace(standings[name], in_accepted_total=True)
        for name in firm.passed_over:
            reason = "it joins the accepted total once the proposals that it goes with are accepted"
            standings[name] = replace(standings[name], reason=reason)
    return list(standings.values())


def _is_better_bet(loser: Standing, winners: Sequence[Standing]) -> bool:
    if not winners or any(each.accepted or each.likelihood is None for each in (loser, *winners)):
        return False
    own, *others = (float(each.saving or 0) * (each.likelihood or 0) for each in (loser, *winners))
    return own > sum(others)


def _odds(standings: Sequence[Standing]) -> dict[str, float]:
    return {each.appraisal.id: each.likelihood for each in standings if each.likelihood is not None}


def _total(facts: BundleFacts, counted: Sequence[Standing]) -> Totals:
    """Acceptances alone make no forecast of the rest."""
    assert facts.survey
    undecided = [each for each in counted if not each.accepted]
    odds = _odds(counted) if not undecided or _odds(undecided) else None
    totals = total(facts.id, facts.currency, facts.survey.total, [e.appraisal for e in counted], facts.terms, odds)
    return totals.model_copy(update={"is_all_accepted": not undecided})
