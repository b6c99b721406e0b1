"""The outcome of a run and its review: each proposal's status, the totals and the questions."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from costscout.base.file_names import BASELINE
from costscout.costing.appraisal import Appraisal
from costscout.costing.questions import Question
from costscout.costing.selection.best_set import SearchPlan
from costscout.costing.selection.compatibility import Relation, conflicts, natural_order
from costscout.costing.selection.totals import Totals
from costscout.records.decisions import Answer, Issue, ReviewEntry, Ruling
from costscout.records.events import BundleFacts, Concluded, Opened, Resumed, Status, Summary
from costscout.records.history import History
from costscout.results.candidates import EDITOR
from costscout.results.choice import Choice, choose
from costscout.results.questions import RaisedQuestion, ranked_questions
from costscout.results.standings import Standing, StandingsCache, standings_of, with_current_relations
from costscout.results.summary import checked_summary

_RANKS: tuple[Status, ...] = ("selected", "undebated", "excluded", "unpriced", "rejected")


@dataclass(frozen=True)
class Outcome:
    """The totals and the summaries are worked out on first use."""

    standings: list[Standing]
    bundles: dict[str, BundleFacts]
    """In the state that the figures were computed from: as the run read them, or as last repriced."""
    repriced: list[str]
    """The bundles whose baseline or terms are no longer those of the run."""
    questions: list[RaisedQuestion]
    """Ranked."""
    edits: list[Relation]
    """What the editor said of the proposals."""
    rulings: list[Ruling]
    issues: list[Issue]
    """Oldest first."""
    _choices: dict[str, Choice]
    _summary_texts: dict[str, str]
    _is_reviewed: bool
    _cache: StandingsCache

    @cached_property
    def totals(self) -> list[Totals]:
        """One for each bundle with a baseline. They are never added: their currencies may differ."""
        return [each.proposed for each in self._choices.values()]

    @cached_property
    def accepted_totals(self) -> list[Totals]:
        """For the same bundles, the part that people have accepted without a condition."""
        return [each.accepted for each in self._choices.values()]

    @cached_property
    def summaries(self) -> list[Summary]:
        totals = {each.bundle_id: each for each in self.totals}
        return [
            checked_summary(
                text,
                self.bundles[name],
                self.standings,
                self.questions,
                totals.get(name),
                is_reviewed=self._is_reviewed,
            )
            for name, text in self._summary_texts.items()
        ]

    @property
    def relations(self) -> list[Relation]:
        return [*self.edits, *(each.relation for each in self.rulings)]

    @property
    def findings(self) -> list[Appraisal | Question]:
        """The proposals and the questions: everything that can cite evidence."""
        return [*(each.appraisal for each in self.standings), *(each.question for each in self.questions)]

    def ranked(self, bundle_id: str) -> list[Standing]:
        """Counted proposals come first, and the larger saving before the smaller."""
        own = (each for each in self.standings if each.appraisal.bundle_id == bundle_id)
        return sorted(
            own, key=lambda each: (_RANKS.index(each.status), -(each.saving or 0), natural_order(each.appraisal.id))
        )

    def conflicts_in(self, bundle_id: str) -> dict[str, tuple[str, ...]]:
        """For each proposal that is not rejected, the first others that it cannot be taken with."""
        own = [each for each in self.standings if each.appraisal.bundle_id == bundle_id]
        among = with_current_relations(own, [each for each in own if each.status != "rejected"]), self.relations
        if (known := self._cache.conflicts.get(bundle_id)) is None or known[0] != among:
            known = self._cache.conflicts[bundle_id] = among, conflicts(*among)
        return known[1]

    def questions_of(self, bundle_id: str) -> list[RaisedQuestion]:
        return [each for each in self.questions if each.question.bundle_id == bundle_id]

    def as_event(self) -> Concluded:
        modified = tuple(each.appraisal for each in self.standings if each.was_revised or each.appraisal.author)
        return Concluded(
            placings=tuple(standing.placing for standing in self.standings),
            totals=tuple(self.totals),
            reviewed=bool(self.repriced or self.rulings)
            or bool(modified)
            or any(each.decision for each in self.standings),
            modified=modified,
            summaries=tuple(self.summaries),
            wording=2,
        )


def conclude(
    history: History, review: Sequence[ReviewEntry] | None = None, cache: StandingsCache | None = None
) -> Outcome:
    """Without `review` this is the run's own conclusion, in which neither a review nor a repricing has a part."""
    repricings, entries = {} if review is None else history.repriced, review or ()
    bundles = history.bundles | {name: each.facts for name, each in repricings.items()}
    standings = standings_of(history, entries, repricings, cache := cache or StandingsCache())
    questions = ranked_questions(history, (each for each in entries if isinstance(each, Answer)), repricings)
    editors = [each for each in history.conversations if each.role == EDITOR]
    edits = [call.result.relation for each in editors for call in each.calls if call.result.relation]
    rulings = [each for each in entries if isinstance(each, Ruling)]

    relations = [*edits, *(each.relation for each in rulings)]
    choices = {}
    for name, facts in bundles.items():
        if facts.survey:
            own = [each for each in standings if each.appraisal.bundle_id == name]
            may_keep = review is not None and name not in repricings and not rulings
            choices[name] = choose(facts, own, relations, _search(history, name, own, may_keep_runs_set=may_keep))
    placed = {each.appraisal.id: each for choice in choices.values() for each in choice.standings}
    return Outcome(
        standings=[placed.get(each.appraisal.id, each) for each in standings],
        bundles=bundles,
        repriced=[name for name, facts in bundles.items() if not _price_alike(facts, history.bundles[name])],
        questions=questions,
        edits=edits,
        rulings=rulings,
        issues=[each for each in entries if isinstance(each, Issue)],
        _choices=choices,
        _cache=cache,
        _summary_texts={each.opened.subject: each.answer for each in editors if each.answer},
        _is_reviewed=bool(repricings) or any(not isinstance(each, Issue | Answer) for each in entries),
    )


def _search(history: History, bundle_id: str, standings: Sequence[Standing], *, may_keep_runs_set: bool) -> SearchPlan:
    """A review keeps the set that the run chose, unless it has brought in something that the run did not weigh.

    Earlier releases proved the best set however long it took. Their runs still do, so that no figure of theirs changes.
    """
    concluded = _first_conclusion(history)
    totals = next((each for each in concluded.totals if each.bundle_id == bundle_id), None) if concluded else None
    if concluded is None or totals is None:
        return SearchPlan()
    is_bounded = totals.could_save_more is not None
    if not may_keep_runs_set or concluded.reviewed or (not is_bounded and any(each.trail for each in standings)):
        return SearchPlan(is_bounded)
    statuses = {each.id: each.status for each in concluded.placings}
    for each in standings:
        is_as_in_the_run = each.appraisal is each.candidate.appraisal and not each.candidate.duplicate_of
        has_competed = is_as_in_the_run and statuses.get(each.appraisal.id) in ("selected", "excluded")
        if each.status == "selected" and not has_competed:
            return SearchPlan(is_bounded)
    chosen = {each.appraisal.id for each in standings if statuses.get(each.appraisal.id) == "selected"}
    return SearchPlan(is_bounded, chosen, totals.could_save_more or Decimal(0))


def _first_conclusion(history: History) -> Concluded | None:
    """A run that waited for its review concludes again after it."""
    first = None
    for event in reversed(history.events):
        if isinstance(event, Concluded):
            first = event
        elif isinstance(event, Resumed | Opened):
            break
    return first


def _price_alike(one: BundleFacts, other: BundleFacts) -> bool:
    return one.files.get(BASELINE) == other.files.get(BASELINE) and one.terms.price_alike(other.terms)
