"""A person's review of a run: decisions are checked, appended durably, and held to the bundle as it is today."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.files import sole_writer
from costscout.base.text import listed, one_line
from costscout.bundles.bundle import Bundle
from costscout.costing.proposal import Proposal
from costscout.costing.selection.compatibility import MOST_RELATED, RelationKind, relation_between
from costscout.costing.validation.parsing import read_proposal
from costscout.costing.verdict import Appraisal
from costscout.records.decisions import (
    NEEDS_REASON,
    Answer,
    AnswerStatus,
    Decision,
    Disposition,
    ReviewEntry,
    Ruling,
    append_decisions,
    read_decisions,
)
from costscout.records.events import Event, RunEnded, now
from costscout.records.history import History
from costscout.records.log import reopen_log
from costscout.records.outbox import RunFiles
from costscout.reports.publish import publish
from costscout.results.outcome import Outcome, conclude
from costscout.results.standings import Standing, price_basis, substance_of, version_of
from costscout.workflows.crops import draw_crops
from costscout.workflows.portfolio.entries import refresh_portfolios
from costscout.workflows.projects import changed_files
from costscout.workflows.review.revalidation import Revalidation
from costscout.workflows.run_bundles import OutOfReach, given_places, shelved_bundle, todays_bundle
from costscout.workflows.sources import Importer


@dataclass(frozen=True)
class DecisionRequest:
    disposition: Disposition
    proposal_id: str
    changed: str | Proposal | None = None
    """For a modification: the whole proposal, or its JSON."""


@dataclass(frozen=True)
class AnswerRequest:
    status: AnswerStatus
    question_id: str
    text: str = ""


@dataclass(frozen=True)
class RulingRequest:
    kind: RelationKind
    proposal_ids: Sequence[str]


ReviewRequest = DecisionRequest | AnswerRequest | RulingRequest


@contextmanager
def open_review(files: RunFiles, history: History, given: Sequence[Path], importer: Importer) -> Iterator["Review"]:
    """The run, held to its bundles as they are today. Nobody else can decide on it meanwhile."""
    if history.started.mode == "read":
        raise UserError("these are the records of a schedule's reader, which proposes no savings")
    if history.started.mode == "chat":
        raise UserError(f"{files.run_id} is the recording of a chat, which has nothing to review or report")
    with sole_writer(files.decisions):
        review = Review(files, history, *_reachable_bundles(files, history, given, importer))
        if review.reprice():  # at once, so that old figures are gone even if a decision is then refused
            review.publish()
        yield review


def _reachable_bundles(
    files: RunFiles, history: History, given: Sequence[Path], importer: Importer
) -> tuple[dict[str, Bundle], list[str]]:
    places, bundles, notices = given_places(history.started, given), {}, []
    for name, facts in history.bundles.items():
        last_seen = history.latest_facts(name)
        try:
            bundles[name] = todays_bundle(last_seen, files, places.get(name), importer)
        except OutOfReach as error:
            if name in places:
                raise
            if shelved := shelved_bundle(last_seen, files.outbox):
                bundles[name] = shelved
            notices.append(f"{error}, or else the records are used as they are.")
        if name in bundles and (changes := changed_files(facts, bundles[name])):
            notices.append(f"the bundle has changed since the run: {listed(changes)}.")
    return bundles, notices


@dataclass
class Review:
    files: RunFiles
    history: History
    bundles: Mapping[str, Bundle]
    """Those that can still be opened. For the others, the records have to do."""
    notices: Sequence[str] = ()

    @cached_property
    def outcome(self) -> Outcome:
        return conclude(self.history, read_decisions(self.files.decisions))

    def standing(self, proposal_id: str) -> Standing:
        standings = self.outcome.standings
        for standing in standings:
            if standing.appraisal.id == proposal_id:
                return standing
            if any(old.id == proposal_id for old in standing.candidate.earlier):
                raise UserError(f"{proposal_id} was replaced by {standing.appraisal.id}; decide on that")
        known = listed((each.appraisal.id for each in standings), 20) or "none"
        raise UserError(f'run {self.files.run_id} has no proposal "{one_line(proposal_id, 60)}". It has: {known}')

    def modification(self, standing: Standing, changed: str | Proposal) -> Appraisal:
        """`changed` is a whole proposal, or its JSON. A person overrules the checker, but never the validator."""
        name, bundle_id = standing.appraisal.id, standing.appraisal.bundle_id
        if bundle_id not in self.bundles:
            raise UserError(f"a change to {name} is validated against {bundle_id}; give its folder", options=["bundle"])
        proposal = read_proposal(changed) if isinstance(changed, str) else changed
        check = Revalidation(self.bundles[bundle_id], self.history)
        result = check.of(standing, proposal) if isinstance(proposal, Proposal) else " ".join(proposal[:8])
        if isinstance(result, str):
            raise UserError(f"the change to {name} does not validate. {one_line(result)}")
        return result

    def decision(
        self, standing: Standing, disposition: Disposition, who: str, why: str, modified: Appraisal | None = None
    ) -> Decision:
        """Checks a decision without recording it. An earlier modification stays in force under it."""
        original = standing.candidate.appraisal
        if disposition in NEEDS_REASON and not why:
            raise UserError(
                f"a rejection or a condition needs a reason: give one for {original.id}", options=["reason"]
            )
        if standing.fault and disposition in ("accept", "conditional"):
            raise UserError(f"{original.id} no longer validates, so modify, defer or reject it. {standing.fault}")
        if not standing.fault and (standing.modified or (standing.decision and standing.decision.modified)):
            modified = modified or standing.appraisal
        baseline, terms = price_basis(self.outcome.bundles[original.bundle_id].files)
        return Decision(
            proposal_id=original.id,
            decision=disposition,
            who=who,
            when=now(),
            why=why,
            bundle_id=original.bundle_id,
            title=original.proposal.title,
            fingerprint=original.fingerprint,
            baseline=baseline,
            terms=terms,
            version=version_of(original),
            substance=substance_of(modified or standing.appraisal),
            repricings=self.history.repricings,
            modified=modified,
        )

    def answer(self, request: AnswerRequest, who: str) -> Answer:
        """Checks it without recording it."""
        known = [each.question.id for each in self.outcome.questions]
        if request.question_id not in known:
            name = one_line(request.question_id, 60)
            raise UserError(f'run {self.files.run_id} has no question "{name}". It has: {listed(known, 20) or "none"}')
        if request.status == "answered" and not request.text:
            raise UserError(f"an answer needs its text: give one for {request.question_id}", options=["reason"])
        return Answer(question_id=request.question_id, status=request.status, who=who, when=now(), why=request.text)

    def ruling(self, request: RulingRequest, who: str, why: str) -> Ruling:
        proposals = [self.standing(name).appraisal for name in dict.fromkeys(request.proposal_ids)]
        if not 2 <= len(proposals) <= MOST_RELATED or len({each.bundle_id for each in proposals}) > 1:
            raise UserError(f"name from 2 to {MOST_RELATED} proposals for one project, such as P1.1,P2.1")
        return Ruling(relation=relation_between(proposals, request.kind, why), who=who, when=now())

    def decide(self, requests: Sequence[ReviewRequest], who: str, why: str) -> None:
        """Records all of them, or none."""
        names = [each.proposal_id for each in requests if isinstance(each, DecisionRequest)]
        names += (each.question_id for each in requests if isinstance(each, AnswerRequest))
        for name, count in Counter(names).items():
            if count > 1:
                raise UserError(f"{one_line(name, 60)} is given {count} decisions; give it one")
        self.record([self._entry(request, who, why) for request in requests])
        if not any(each.awaits_decision for each in self.outcome.standings):
            self.finish_waiting_run()

    def _entry(self, request: ReviewRequest, who: str, why: str) -> ReviewEntry:
        match request:
            case AnswerRequest():
                return self.answer(replace(request, text=request.text or why), who)
            case RulingRequest():
                return self.ruling(request, who, why)
        standing = self.standing(request.proposal_id)
        modified = None if request.changed is None else self.modification(standing, request.changed)
        return self.decision(standing, request.disposition, who, why, modified)

    def publish(self) -> list[Path]:
        """Returns the files that it wrote."""
        draw_crops(self.files, self.outcome.findings, self.bundles)
        publish(self.files, self.history, self.outcome)
        written = [self.files.result, self.files.page, self.files.workbook]
        for portfolio in refresh_portfolios(self.files, self.history):
            written += (portfolio.result, portfolio.page, portfolio.workbook)
        return written

    def record(self, entries: Sequence[ReviewEntry]) -> None:
        """The caller is the `sole_writer` of the decisions file."""
        try:
            append_decisions(self.files.decisions, entries)
        finally:
            self._forget_outcome()

    def reprice(self) -> bool:
        """Whether a baseline, terms or documents had changed.

        The new prices go into the records, so that no later view shows the old ones, with or without the bundle.
        """
        events = [
            Revalidation(bundle, self.history).of_all(self.outcome.ranked(name), self.files.outbox)
            for name, bundle in self.bundles.items()
            if changed_files(self.outcome.bundles[name], bundle)
        ]
        if events:
            self._add_to_records(events)
        return bool(events)

    def finish_waiting_run(self) -> None:
        """A run that stopped for want of review input has nothing else left to do."""
        if self.history.stopped and self.history.stopped.kind == "input_ended":
            self._add_to_records([self.outcome.as_event(), RunEnded(at=now())])

    def _add_to_records(self, events: Sequence[Event]) -> None:
        with reopen_log(self.files.records) as (log, records):
            if len(records.events) != len(self.history.events):
                raise UserError(f"run {self.files.run_id} has gone on in the meantime; give the command again")
            for event in events:
                log.append(event)
                self.history.add(event)
        self._forget_outcome()

    def _forget_outcome(self) -> None:
        vars(self).pop("outcome", None)
