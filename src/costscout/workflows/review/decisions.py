"""A person's review of a run: decisions are checked against today's bundle, and appended durably."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.files import sole_writer, stamp_of
from costscout.base.json_lines import read_lines
from costscout.base.text import listed, one_line
from costscout.bundles.bundle import Bundle
from costscout.costing.appraisal import Appraisal
from costscout.costing.proposal import Proposal
from costscout.costing.selection.compatibility import MOST_RELATED, relation_between
from costscout.costing.validation.parsing import read_proposal
from costscout.costing.verdict import Validation
from costscout.records.decisions import (
    NEEDS_REASON,
    Answer,
    Decision,
    Disposition,
    OwnProposal,
    ReviewEntry,
    Ruling,
    append_decisions,
    read_decisions,
)
from costscout.records.events import Event, RunEnded, now
from costscout.records.history import History
from costscout.records.log import read_records, reopen_log
from costscout.records.outbox import RunFiles
from costscout.reports.labels import label_of, sentence
from costscout.reports.publish import publish
from costscout.reports.questions import about_answer
from costscout.results.outcome import Outcome, conclude
from costscout.results.questions import RaisedQuestion
from costscout.results.standings import Standing, StandingsCache, price_basis, substance_of, version_of
from costscout.workflows.bills import keep_bills
from costscout.workflows.crops import draw_crops
from costscout.workflows.portfolio.entries import refresh_portfolios
from costscout.workflows.projects import changed_files
from costscout.workflows.review.quantities import with_quantities
from costscout.workflows.review.requests import (
    AdditionRequest,
    AnswerRequest,
    ChangedMeanwhile,
    DecisionRequest,
    ReviewRequest,
    RulingRequest,
)
from costscout.workflows.review.revalidation import Revalidation
from costscout.workflows.run_bundles import OutOfReach, given_places, shelved_bundle, todays_bundle
from costscout.workflows.sources import Importer

_LONGEST_WAIT = 120
"""Seconds to wait for another's write, which may be a repricing or the reports of a large run."""


def open_review(
    files: RunFiles, history: History, given: Sequence[Path], importer: Importer, *, reprice: bool = True
) -> "Review":
    """Opens the run with its bundles as they are today. It takes no lock, so others can decide meanwhile."""
    if history.started.mode == "read":
        raise UserError("these are the records of a schedule's reader, which proposes no savings")
    if history.started.mode == "chat":
        raise UserError(f"{files.run_id} is the recording of a chat, which has nothing to review or report")
    open_bundles = partial(_reachable_bundles, files, given=given, importer=importer)
    review = Review(files, history, *open_bundles(history), open_bundles)
    if reprice and review.reprice():  # at once, so that old figures are gone even if a decision is then refused
        review.publish()
    return review


def _reachable_bundles(
    files: RunFiles, history: History, given: Sequence[Path], importer: Importer
) -> tuple[dict[str, Bundle], list[str]]:
    places, bundles, notices = given_places(history.started, given), {}, []
    for name in history.bundles:
        last_seen = history.latest_facts(name)
        try:
            bundles[name] = todays_bundle(last_seen, files, places.get(name), importer)
        except OutOfReach as error:
            if name in places:
                raise
            if shelved := shelved_bundle(last_seen, files.outbox):
                bundles[name] = shelved
            notices.append(f"{error}, or else the records are used as they are.")
    return bundles, [*notices, *_change_notices(history, bundles)]


def _change_notices(history: History, bundles: Mapping[str, Bundle]) -> list[str]:
    """Counted from the last repricing, so that each change is told once."""
    changes = (changed_files(history.latest_facts(name), bundle) for name, bundle in bundles.items())
    return [f"these files have changed since the proposals were last priced: {listed(e)}." for e in changes if e]


@dataclass
class Review:
    files: RunFiles
    history: History
    bundles: Mapping[str, Bundle]
    """The bundles that can still be opened. For the others, only the records are used."""
    notices: Sequence[str] = ()
    open_bundles: Callable[[History], tuple[dict[str, Bundle], list[str]]] | None = None
    _repriced_for: Sequence[str] = field(init=False, default=())
    """The notices of the changes that this review took in, which must outlast its later writes."""
    _records_stamp: object = field(init=False, default=None)
    _decisions_stamp: object = field(init=False)
    _entries: Sequence[ReviewEntry] = field(init=False)
    _cache: tuple[int, StandingsCache] | None = field(init=False, default=None)
    """With the number of events that it holds for."""

    def __post_init__(self) -> None:
        self._decisions_stamp, self._entries = stamp_of(self.files.decisions), read_decisions(self.files.decisions)

    @cached_property
    def outcome(self) -> Outcome:
        if self._cache is None or self._cache[0] != len(self.history.events):
            self._cache = len(self.history.events), StandingsCache()
        return conclude(self.history, self._entries, self._cache[1])

    @property
    def version(self) -> str:
        """The number of repricings and of decisions so far, which tells whether a page is out of date."""
        return f"{self.history.repricings}.{len(self._entries)}"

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
        check, by_person = self._validator(bundle_id, f"a change to {name}"), bool(standing.appraisal.author)
        proposal = read_proposal(changed, by_person=by_person) if isinstance(changed, str) else changed
        result = check.of(standing, proposal) if isinstance(proposal, Proposal) else proposal
        if not isinstance(result, Appraisal):
            raise _invalid(f"the change to {name}", result)
        return result

    def addition(self, request: AdditionRequest, who: str, why: str) -> OwnProposal:
        """Checks a person's own proposal without recording it."""
        projects = list(self.outcome.bundles)
        bundle_id = request.bundle_id or (projects[0] if len(projects) == 1 else None)
        if bundle_id is None or bundle_id not in projects:
            raise UserError(f"name the project that the proposal is for: {listed(projects, 20)}", options=["project"])
        check, name = self._validator(bundle_id, "a new proposal"), f"A{len(self._added) + 1}"
        proposal = read_proposal(given, by_person=True) if isinstance(given := request.proposal, str) else given
        result = check.of_new(name, proposal, who) if isinstance(proposal, Proposal) else proposal
        if not isinstance(result, Appraisal):
            raise _invalid("the new proposal", result)
        for other in (each.appraisal for each in self.outcome.standings if not each.fault):
            if (other.bundle_id, other.fingerprint) == (bundle_id, result.fingerprint):
                raise UserError(f"{other.id} already makes this change; decide on that")
        return OwnProposal(added=result, when=now(), why=why)

    @property
    def _added(self) -> dict[str, Appraisal]:
        return {each.appraisal.id: each.appraisal for each in self.outcome.standings if each.appraisal.author}

    def _validator(self, bundle_id: str, what: str) -> Revalidation:
        if bundle_id not in self.bundles:
            raise UserError(f"{what} is validated against {bundle_id}; give its folder", options=["bundle"])
        return Revalidation(self.bundles[bundle_id], self.history, self.files.outbox, self._added)

    def decision(
        self, standing: Standing, disposition: Disposition, who: str, why: str, modified: Appraisal | None = None
    ) -> Decision:
        """Checks a decision without recording it. An earlier modification stays in force under it."""
        original = standing.candidate.appraisal
        if disposition in NEEDS_REASON and not why:
            raise UserError(
                f"a rejection or a condition needs a reason: give one for {original.id}", options=["reason"]
            )
        if standing.is_in_the_bill and disposition in ("accept", "conditional"):
            raise UserError(f"{original.id} is already in the bill; modify it if more can go. {standing.fault}")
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

    def question(self, question_id: str) -> RaisedQuestion:
        known = {each.question.id: each for each in self.outcome.questions}
        if question_id not in known:
            name = one_line(question_id, 60)
            raise UserError(f'run {self.files.run_id} has no question "{name}". It has: {listed(known, 20) or "none"}')
        return known[question_id]

    def answer(self, request: AnswerRequest, who: str) -> Answer:
        """Checks an answer without recording it."""
        raised = self.question(request.question_id)
        if request.seen not in (None, raised.state):
            last = f" {about_answer(raised.answer)}" if raised.answer else ""
            raise ChangedMeanwhile(f"{request.question_id} has changed since you saw it.{last}")
        if request.status == "answered" and not request.text:
            raise UserError(f"an answer needs its text: give one for {request.question_id}", options=["reason"])
        return Answer(question_id=request.question_id, status=request.status, who=who, when=now(), why=request.text)

    def ruling(self, request: RulingRequest, who: str, why: str) -> Ruling:
        proposals = [self.standing(name).appraisal for name in dict.fromkeys(request.proposal_ids)]
        if not 2 <= len(proposals) <= MOST_RELATED or len({each.bundle_id for each in proposals}) > 1:
            raise UserError(f"name from 2 to {MOST_RELATED} proposals for one project, such as P1.1,P2.1")
        if request.seen is not None:
            self._refuse_if_changed({each.id for each in proposals}, request.seen)
        return Ruling(relation=relation_between(proposals, request.kind, why), who=who, when=now())

    def _refuse_if_changed(self, names: set[str], since: str) -> None:
        count = next((n for n in range(len(self._entries) + 1) if since == f"{self.history.repricings}.{n}"), None)
        if count is None:
            raise ChangedMeanwhile("the project has changed since you saw these proposals")
        for entry in reversed(self._entries[count:]):
            if isinstance(entry, Decision) and entry.decision == "modify" and entry.proposal_id in names:
                raise ChangedMeanwhile(f"{entry.proposal_id} has changed since you saw it. {about_decision(entry)}")
            if isinstance(entry, Ruling) and len(both := sorted(names.intersection(entry.relation.ids))) > 1:
                raise ChangedMeanwhile(f"{entry.who} has ruled on {listed(both)} since you saw them")

    def decide(self, requests: Sequence[ReviewRequest], who: str, why: str) -> list[ReviewEntry]:
        """Records all of them, or none."""
        names = [each.proposal_id for each in requests if isinstance(each, DecisionRequest)]
        names += (each.question_id for each in requests if isinstance(each, AnswerRequest))
        for name, count in Counter(names).items():
            if count > 1:
                raise UserError(f"{one_line(name, 60)} is given {count} decisions; give it one")
        with self.writing():
            entries = self._checked(requests, who, why)
            self.record(entries)
        if self._is_waiting and not any(each.awaits_decision for each in self.outcome.standings):
            self.finish_waiting_run()
        return entries

    def _checked(self, requests: Sequence[ReviewRequest], who: str, why: str) -> list[ReviewEntry]:
        """Added proposals come first, on a draft of the review, so that the other requests can name them."""
        draft = self
        for request in (each for each in requests if isinstance(each, AdditionRequest)):
            entries, draft = [*draft._entries, draft.addition(request, who, why)], copy(draft)
            draft._entries = entries
            draft._forget_outcome()
        rest = (draft._entry(each, who, why) for each in requests if not isinstance(each, AdditionRequest))
        return [*draft._entries[len(self._entries) :], *rest]

    def _entry(self, request: DecisionRequest | AnswerRequest | RulingRequest, who: str, why: str) -> ReviewEntry:
        match request:
            case AnswerRequest():
                return self.answer(replace(request, text=request.text or why), who)
            case RulingRequest():
                return self.ruling(request, who, why)
        standing = self.standing(request.proposal_id)
        if request.seen not in (None, standing.state):
            last = f" {about_decision(standing.decision)}" if standing.decision else ""
            raise ChangedMeanwhile(f"{request.proposal_id} has changed since you saw it.{last}")
        currency = self.outcome.bundles[standing.appraisal.bundle_id].currency
        changed = with_quantities(standing, request.quantities, currency) if request.quantities else request.changed
        modified = None if changed is None else self.modification(standing, changed)
        return self.decision(standing, request.disposition, who, why, modified)

    def publish(self) -> list[Path]:
        """Writes the reports with every decision so far, whoever made it, and returns their paths."""
        with sole_writer(self.files.result, _LONGEST_WAIT):
            self.catch_up()
            self.keep_what_reports_show()
            publish(self.files, self.history, self.outcome)
            written = [self.files.result, self.files.page, self.files.workbook]
            for portfolio in refresh_portfolios(self.files, self.history):
                written += (portfolio.result, portfolio.page, portfolio.workbook)
        if self.history.ended is None:
            self.catch_up()
            if self.history.ended:  # meanwhile, so that its own last reports may have been overwritten
                return self.publish()
        return written

    def keep_what_reports_show(self) -> None:
        """Stores the crops and bills in the outbox, since reports never open a bundle."""
        draw_crops(self.files, self.outcome.findings, self.bundles)
        keep_bills(self.files, self.outcome, self.bundles)

    def catch_up(self) -> None:
        """Takes in what others have added to the run's records and decisions."""
        if (stamp := stamp_of(self.files.records)) != self._records_stamp:
            if len(read_lines(self.files.records).whole) != 1 + len(self.history.events):
                repricings, self.history = self.history.repricings, History(read_records(self.files.records))
                self._forget_outcome()
                if self.history.repricings != repricings:
                    self.reopen_bundles()
            self._records_stamp = stamp
        if (stamp := stamp_of(self.files.decisions)) != self._decisions_stamp:
            self._entries, self._decisions_stamp = read_decisions(self.files.decisions), stamp
            self._forget_outcome()

    def reopen_bundles(self) -> None:
        """For a review that stays open while its project changes. An unchanged bundle stays as it was opened."""
        if self.open_bundles:
            today, notices = self.open_bundles(self.history)
            self.notices = [*self._repriced_for, *notices]
            self.bundles = {
                name: old if (old := self.bundles.get(name)) and _is_same(old, new) else new
                for name, new in today.items()
            }

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Nobody else decides in this block, and all that they have decided before is known. Never wait in it."""
        with sole_writer(self.files.decisions, _LONGEST_WAIT):
            self.catch_up()
            yield

    def record(self, entries: Sequence[ReviewEntry]) -> None:
        """Call it only inside `writing`."""
        append_decisions(self.files.decisions, entries)
        self._entries, self._decisions_stamp = [*self._entries, *entries], stamp_of(self.files.decisions)
        self._forget_outcome()

    def reprice(self) -> bool:
        """Validates the proposals again if a baseline, terms or documents have changed, and says whether it did.

        The new prices go into the records, so that no later view shows the old ones, with or without the bundle.
        """
        if not self._changed_bundles():
            return False
        with self.writing():
            events = [
                Revalidation(bundle, self.history, self.files.outbox, self._added).of_all(self.outcome)
                for name, bundle in self._changed_bundles().items()
            ]
            if events:
                self._repriced_for = _change_notices(self.history, self.bundles)
                self._add_to_records(events)
        return bool(events)

    def _changed_bundles(self) -> dict[str, Bundle]:
        """Includes any that an earlier release repriced, as it may have counted savings already in the bill."""
        stale = {name for name, each in self.history.repriced.items() if each.appraisals and not each.effects}
        facts = self.history.latest_facts
        return {name: e for name, e in self.bundles.items() if name in stale or changed_files(facts(name), e)}

    def finish_waiting_run(self) -> None:
        """Ends a run that stopped only because the review's input ran out."""
        if self._is_waiting:
            with self.writing():
                if self._is_waiting:
                    self._add_to_records([self.outcome.as_event(), RunEnded(at=now())])

    @property
    def _is_waiting(self) -> bool:
        return self.history.stopped is not None and self.history.stopped.kind == "input_ended"

    def _add_to_records(self, events: Sequence[Event]) -> None:
        with reopen_log(self.files.records) as (log, records):
            if len(records.events) != len(self.history.events):
                raise UserError(f"run {self.files.run_id} has gone on in the meantime; try again")
            for event in events:
                log.append(event)
        self.history = History(replace(records, events=[*records.events, *events]))
        self._forget_outcome()

    def _forget_outcome(self) -> None:
        vars(self).pop("outcome", None)


def about_decision(decision: Decision) -> str:
    return sentence(f"{label_of(decision).text} by {decision.who}" + (f": {decision.why}" if decision.why else ""))


def _invalid(what: str, faults: Validation | list[str]) -> UserError:
    reason = faults.verdict.reason if isinstance(faults, Validation) else " ".join(faults[:8])
    return UserError(f"{what} does not validate. {one_line(reason)}")


def _is_same(one: Bundle, other: Bundle) -> bool:
    return one.root == other.root and one.hashes() == other.hashes()
