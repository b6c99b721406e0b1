"""Where each proposal stands after the debate and any review, before the best set is chosen."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal

from costscout.base.digests import digest
from costscout.base.file_names import BASELINE, TERMS
from costscout.costing.appraisal import Appraisal
from costscout.costing.following import ChangeEffect
from costscout.costing.items import words
from costscout.costing.measures.money import show_number
from costscout.records.decisions import Decision, OwnProposal, ReviewEntry
from costscout.records.events import Judgement, Placing, Repriced, Status
from costscout.records.history import History
from costscout.results.candidates import Candidate, candidates


@dataclass(frozen=True)
class Standing:
    candidate: Candidate
    appraisal: Appraisal
    """The candidate's own appraisal, or the one after a person or a changed baseline has altered it."""
    trail: tuple[Decision, ...]
    """Every decision on it and on its earlier versions, oldest first."""
    decision: Decision | None
    """The last decision of the trail, unless it has been reopened."""
    fault: str | None
    """Why it does not validate against a changed bundle."""
    status: Status = "selected"
    reason: str = ""
    in_accepted_total: bool = False
    effect: ChangeEffect | None = None
    """None unless its project has changed since it was written."""

    @property
    def is_in_the_bill(self) -> bool:
        return self.effect is not None and self.effect.kind == "in_the_bill"

    @property
    def accepted(self) -> bool:
        return self.decision is not None and self.decision.decision in ("accept", "modify")

    @property
    def reopened(self) -> bool:
        return bool(self.trail) and self.decision is None

    @property
    def modified(self) -> bool:
        return self.appraisal.authored != self.candidate.appraisal.proposal

    @property
    def was_revised(self) -> bool:
        """Whether a person, or a change to its bundle, has altered it."""
        return self.appraisal.model_copy(update={"written": None}) != self.candidate.appraisal

    @property
    def awaits_decision(self) -> bool:
        """Nobody is asked about a repeat or a proposal that the checker rejected, unless a decision on it reopened."""
        is_dropped = self.status == "rejected" or self.candidate.duplicate_of is not None
        return self.reopened or (self.decision is None and not is_dropped and not self.is_in_the_bill)

    @property
    def saving(self) -> Decimal | None:
        return self.appraisal.pricing.saving if self.appraisal.pricing else None

    @property
    def likelihood(self) -> float | None:
        """A person's acceptance counts as certain. Otherwise it is the checker's judgement, if it gave one."""
        judgement = self.candidate.judgement
        return 1.0 if self.accepted else judgement.likelihood if judgement else None

    @property
    def objection(self) -> Judgement | None:
        """The checker's last judgement, of this version or the one before, unless it was to accept."""
        last = self.candidate.rounds[-1].judgement if self.candidate.rounds else None
        return last if last and last.decision != "accept" else None

    @property
    def is_objected_to(self) -> bool:
        """The debate stopped before the objection was settled."""
        return self.status == "undebated" and self.objection is not None

    @property
    def overrules_checker(self) -> bool:
        return (
            self.objection is not None
            and self.decision is not None
            and self.decision.decision not in ("reject", "defer")
        )

    @property
    def conditions(self) -> tuple[str, ...]:
        return self.candidate.judgement.conditions if self.candidate.judgement else ()

    @property
    def state(self) -> str:
        """A hash that changes with the proposal, its figures or its evidence, and with each decision on it."""
        return digest(f"{version_of(self.appraisal)} {substance_of(self.appraisal)} {len(self.trail)}".encode())

    @property
    def placing(self) -> Placing:
        return Placing(
            id=self.appraisal.id,
            status=self.status,
            reason=self.reason,
            saving=self.saving,
            likelihood=self.likelihood,
            is_objected_to=self.is_objected_to,
        )


def version_of(appraisal: Appraisal) -> str:
    return digest(appraisal.proposal.model_dump_json(exclude_defaults=True).encode())


def substance_of(appraisal: Appraisal) -> str:
    """A hash of what a person accepts: the work, its figures, and the sentences that it rests on."""
    pricing = appraisal.pricing
    items = (*pricing.removed, *pricing.added) if pricing else ()
    figures = [figure for each in items for figure in (each.quantity, each.rate, each.amount, each.line_quantity)]
    figures += (pricing.saving, pricing.owner_saving, pricing.life_cycle_value) if pricing else ()
    evidence = [words(each.sentences) for each in appraisal.citations]
    return digest(ascii(([show_number(each or Decimal(0)) for each in figures], evidence)).encode())


def price_basis(hashes: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The hashes of the baseline and the terms, on which every figure depends."""
    return hashes.get(BASELINE), hashes.get(TERMS)


@dataclass
class StandingsCache:
    """Spares a review the work on proposals that a decision does not touch. It holds for one state of the records."""

    candidates: list[Candidate] | None = None
    standings: dict[str, Standing] = field(default_factory=dict)
    conflicts: dict[str, tuple[object, dict[str, tuple[str, ...]]]] = field(default_factory=dict)
    """By bundle, with the proposals and relations that they were found among."""


def standings_of(
    history: History,
    review: Sequence[ReviewEntry],
    repricings: Mapping[str, Repriced],
    cache: StandingsCache | None = None,
) -> list[Standing]:
    cache, trails, own = cache or StandingsCache(), defaultdict(list), []
    for entry in review:
        if type(entry) is Decision:
            trails[entry.proposal_id].append(entry)
        elif type(entry) is OwnProposal:
            own.append(Candidate(entry.added, (), None, (), debate_over=True))
    if cache.candidates is None:
        cache.candidates = candidates(history)
    standings = []
    for candidate in (*cache.candidates, *own):
        name, versions = candidate.appraisal.id, (*candidate.earlier, candidate.appraisal)
        trail, known = (
            tuple(each for version in versions for each in trails.get(version.id, ())),
            cache.standings.get(name),
        )
        if known is None or known.candidate is not candidate or known.trail != trail:
            repriced = repricings.get(candidate.appraisal.bundle_id)
            known = cache.standings[name] = _standing(candidate, trail, history, repriced)
        standings.append(known)
    return standings


def _standing(
    candidate: Candidate, trail: tuple[Decision, ...], history: History, repriced: Repriced | None
) -> Standing:
    original, last = candidate.appraisal, trail[-1] if trail else None
    appraisal, fault = (
        (repriced.appraisals.get(original.id, original), repriced.faults.get(original.id))
        if repriced
        else (original, None)
    )
    effect = repriced.effects.get(original.id) if repriced else None
    if last and (modified := _fresher_modification(last, original, appraisal, history)):
        effect = effect if modified.written else None
        appraisal, fault = modified, None
    standing = Standing(candidate, appraisal, trail, last, fault, effect=effect)
    if last and not (standing.is_in_the_bill or _still_holds(last, original, appraisal, fault, history)):
        standing = replace(standing, decision=None)
    status, reason = _by_decision(standing.decision) or _by_debate(standing) or _by_price(standing)
    return replace(standing, status=status, reason=reason)


def _fresher_modification(
    decision: Decision, original: Appraisal, appraisal: Appraisal, history: History
) -> Appraisal | None:
    """A person's change that was priced on today's baseline and terms, and that no repricing has checked since."""
    modified = decision.modified
    if not modified or decision.version != version_of(original):
        return None
    was_checked_since = decision.repricings != history.repricings and modified.authored == appraisal.authored
    todays_basis = price_basis(history.latest_facts(original.bundle_id).files)
    return modified if not was_checked_since and (decision.baseline, decision.terms) == todays_basis else None


def _still_holds(
    decision: Decision, original: Appraisal, appraisal: Appraisal, fault: str | None, history: History
) -> bool:
    if decision.decision in ("reject", "defer"):
        return True
    if fault or decision.version != version_of(original):
        return False
    return (decision.substance or _substance_at(decision, original, history)) == substance_of(appraisal)


def _substance_at(decision: Decision, original: Appraisal, history: History) -> str | None:
    """`substance_of` for a decision of release 0.1.0, which kept only the hashes of the baseline and the terms."""
    basis = decision.baseline, decision.terms
    if decision.modified or basis == price_basis(history.bundles[original.bundle_id].files):
        return substance_of(decision.modified or original)
    repricings = (each for each in history.events if isinstance(each, Repriced) and original.id in each.appraisals)
    return next(
        (substance_of(each.appraisals[original.id]) for each in repricings if price_basis(each.facts.files) == basis),
        None,
    )


def _by_decision(decision: Decision | None) -> tuple[Status, str] | None:
    if decision and decision.decision == "reject":
        return "rejected", f"rejected by {decision.who}: {decision.why}"
    if decision and decision.decision == "defer":
        return "excluded", f"deferred by {decision.who}"
    return None


def _by_debate(standing: Standing) -> tuple[Status, str] | None:
    candidate, judgement = standing.candidate, standing.candidate.judgement
    if standing.decision:  # a person outranks the checker
        return None
    if candidate.duplicate_of:
        return "excluded", f"makes the same change as {candidate.duplicate_of}"
    if candidate.debate_over and judgement and judgement.decision != "accept":
        outcome = "rejected by the checker" if judgement.decision == "reject" else "the checker's objection was not met"
        return "rejected", f"{outcome}: {judgement.reason}"
    return None


def _by_price(standing: Standing) -> tuple[Status, str]:
    """`selected` here means that the proposal may compete."""
    if standing.fault:
        effect = standing.effect or ChangeEffect(kind="invalid", text=standing.fault)
        return "excluded" if standing.is_in_the_bill else "unpriced", str(effect)
    if standing.appraisal.pricing is None:
        return "unpriced", "it has no price, so it is listed and never totalled"
    if not standing.decision and (standing.modified or not standing.candidate.debate_over):
        why = "the checker's objection is not settled" if standing.objection else "not debated"
        why = "modified in review" if standing.modified else why
        return "undebated", f"{why}, so it counts only once a person accepts it"
    return "selected", ""


def with_current_relations(everyone: Sequence[Standing], wanted: Sequence[Standing]) -> list[Appraisal]:
    """The appraisals of `wanted`, with each id in `excludes` and `requires` replaced by that of its latest version."""
    current = {old.id: each.appraisal.id for each in everyone for old in each.candidate.earlier}
    wanted_ids = {each.appraisal.id for each in wanted}
    for each in everyone:
        if (original := each.candidate.duplicate_of) and each.appraisal.id not in wanted_ids:
            current[each.appraisal.id] = current.get(original, original)

    met = {each.appraisal.id for each in everyone if each.is_in_the_bill} - wanted_ids

    def renamed(appraisal: Appraisal) -> Appraisal:
        if not (appraisal.proposal.excludes or appraisal.proposal.requires):
            return appraisal
        relations = {
            name: tuple(now for old in ids if (now := current.get(old, old)) != appraisal.id and now not in met)
            for name, ids in (("excludes", appraisal.proposal.excludes), ("requires", appraisal.proposal.requires))
        }
        return appraisal.model_copy(update={"proposal": appraisal.proposal.model_copy(update=relations)})

    return [renamed(each.appraisal) for each in wanted]
