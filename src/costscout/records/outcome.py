"""Where each proposal stands after the debate and any review, and what the best set adds up to."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from costscout.costing.selection import select
from costscout.costing.totals import Totals, total
from costscout.costing.verdict import Appraisal
from costscout.records.candidates import Candidate, candidates
from costscout.records.decisions import Decision
from costscout.records.events import BundleFacts, Concluded, Placing, Status
from costscout.records.history import History

BASELINE_FILE = "cost-baseline.json"


@dataclass(frozen=True)
class Standing:
    candidate: Candidate
    appraisal: Appraisal
    """The candidate's own, or a person's modification of it."""
    status: Status
    reason: str
    decision: Decision | None

    @property
    def accepted(self) -> bool:
        return self.decision is not None and self.decision.decision in ("accept", "modify")

    @property
    def placing(self) -> Placing:
        saving = self.appraisal.pricing.saving if self.appraisal.pricing else None
        return Placing(id=self.appraisal.id, status=self.status, reason=self.reason, saving=saving)


@dataclass(frozen=True)
class Outcome:
    standings: list[Standing]
    totals: list[Totals]
    """One for each bundle with a baseline. They are never added: their currencies may differ."""

    def as_event(self) -> Concluded:
        return Concluded(
            placings=tuple(standing.placing for standing in self.standings),
            totals=tuple(self.totals),
            reviewed=any(standing.decision for standing in self.standings),
            modified=tuple(each.appraisal for each in self.standings if each.appraisal != each.candidate.appraisal),
        )


def version_of(appraisal: Appraisal) -> str:
    return hashlib.sha256(appraisal.proposal.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]


def conclude(history: History, decisions: Sequence[Decision] = ()) -> Outcome:
    latest = {decision.proposal_id: decision for decision in decisions}
    standings = {}
    for candidate in candidates(history):
        decision = latest.get(candidate.appraisal.id)
        baseline = history.bundles[candidate.appraisal.bundle_id].files.get(BASELINE_FILE)
        if decision and (decision.version, decision.baseline) != (version_of(candidate.appraisal), baseline):
            decision = None
        appraisal = decision.modified if decision and decision.modified else candidate.appraisal
        status, reason = _before_selection(candidate, appraisal, decision)
        standings[appraisal.id] = Standing(candidate, appraisal, status, reason, decision)
    totals = [_select_and_total(facts, standings) for facts in history.started.bundles if facts.survey]
    return Outcome(list(standings.values()), totals)


def _before_selection(candidate: Candidate, appraisal: Appraisal, decision: Decision | None) -> tuple[Status, str]:
    """`selected` here means that the proposal may compete. A person outranks the checker."""
    judgement = candidate.judgement
    if decision and decision.decision == "reject":
        return "rejected", f"rejected by {decision.who}: {decision.why}"
    if decision and decision.decision == "defer":
        return "excluded", f"deferred by {decision.who}"
    if not decision and candidate.duplicate_of:
        return "excluded", f"makes the same change as {candidate.duplicate_of}"
    if not decision and candidate.debate_over and judgement and judgement.decision != "accept":
        outcome = "rejected by the checker" if judgement.decision == "reject" else "the checker's objection was not met"
        return "rejected", f"{outcome}: {judgement.reason}"
    if appraisal.pricing is None:
        return "unpriced", "it has no price, so it is listed and never totalled"
    if not decision and not candidate.debate_over:
        return "undebated", "not debated, so it counts only once a person accepts it"
    return "selected", ""


def _select_and_total(facts: BundleFacts, standings: dict[str, Standing]) -> Totals:
    assert facts.survey
    own = [standing for standing in standings.values() if standing.appraisal.bundle_id == facts.id]
    competing = [standing for standing in own if standing.status == "selected"]
    selection = select(
        with_current_relations(own, competing), pinned=[each.appraisal.id for each in competing if each.accepted]
    )
    for proposal_id, reason in selection.passed_over.items():
        standings[proposal_id] = replace(standings[proposal_id], status="excluded", reason=reason)
    chosen = [standings[proposal_id].appraisal for proposal_id in selection.chosen]
    return total(facts.id, facts.currency, facts.survey.total, chosen, facts.terms)


def with_current_relations(everyone: Sequence[Standing], wanted: Sequence[Standing]) -> list[Appraisal]:
    """`excludes` and `requires` name the versions that their author saw; they pass to those versions' successors."""
    current = {old.id: each.appraisal.id for each in everyone for old in each.candidate.earlier}
    wanted_ids = {each.appraisal.id for each in wanted}
    for each in everyone:
        if (original := each.candidate.duplicate_of) and each.appraisal.id not in wanted_ids:
            current[each.appraisal.id] = current.get(original, original)

    def renamed(appraisal: Appraisal) -> Appraisal:
        relations = {
            name: tuple(now for old in ids if (now := current.get(old, old)) != appraisal.id)
            for name, ids in (("excludes", appraisal.proposal.excludes), ("requires", appraisal.proposal.requires))
        }
        return appraisal.model_copy(update={"proposal": appraisal.proposal.model_copy(update=relations)})

    return [renamed(each.appraisal) for each in wanted]
