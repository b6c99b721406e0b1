"""What a run's records and its review amount to: the proposals' places, the totals and the questions."""

from collections.abc import Sequence
from dataclasses import dataclass

from costscout.base.file_names import BASELINE
from costscout.costing.questions import Question
from costscout.costing.selection.compatibility import Relation, natural_order
from costscout.costing.selection.totals import Totals
from costscout.costing.verdict import Appraisal
from costscout.records.decisions import Answer, Issue, ReviewEntry, Ruling
from costscout.records.events import BundleFacts, Concluded, Status, Summary
from costscout.records.history import History
from costscout.results.candidates import EDITOR
from costscout.results.choice import choose
from costscout.results.questions import RaisedQuestion, ranked_questions
from costscout.results.standings import Standing, standings_of
from costscout.results.summary import checked_summary

_RANKS: tuple[Status, ...] = ("selected", "undebated", "excluded", "unpriced", "rejected")


@dataclass(frozen=True)
class Outcome:
    standings: list[Standing]
    totals: list[Totals]
    """One for each bundle with a baseline. They are never added: their currencies may differ."""
    accepted_totals: list[Totals]
    """For the same bundles, the part that people have accepted without a condition."""
    bundles: dict[str, BundleFacts]
    """As the figures were computed from them."""
    repriced: list[str]
    """The bundles whose baseline or terms are no longer those of the run."""
    questions: list[RaisedQuestion]
    """Ranked."""
    edits: list[Relation]
    """What the editor said of the proposals."""
    rulings: list[Ruling]
    summaries: list[Summary]
    issues: list[Issue]
    """Oldest first."""

    @property
    def relations(self) -> list[Relation]:
        return [*self.edits, *(each.relation for each in self.rulings)]

    @property
    def findings(self) -> list[Appraisal | Question]:
        """All that has evidence to show."""
        return [*(each.appraisal for each in self.standings), *(each.question for each in self.questions)]

    def ranked(self, bundle_id: str) -> list[Standing]:
        """What counts comes first, and the larger saving before the smaller."""
        own = (each for each in self.standings if each.appraisal.bundle_id == bundle_id)
        return sorted(
            own, key=lambda each: (_RANKS.index(each.status), -(each.saving or 0), natural_order(each.appraisal.id))
        )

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


def conclude(history: History, review: Sequence[ReviewEntry] | None = None) -> Outcome:
    """Without `review` this is the run's own conclusion, in which neither a review nor a repricing has a part."""
    repricings, entries = {} if review is None else history.repriced, review or ()
    bundles = history.bundles | {name: each.facts for name, each in repricings.items()}
    standings = standings_of(history, entries, repricings)
    questions = ranked_questions(history, (each for each in entries if isinstance(each, Answer)), repricings)
    editors = [each for each in history.conversations if each.role == EDITOR]
    edits = [call.result.relation for each in editors for call in each.calls if call.result.relation]
    rulings = [each for each in entries if isinstance(each, Ruling)]

    relations = [*edits, *(each.relation for each in rulings)]
    choices = {
        name: choose(facts, [each for each in standings if each.appraisal.bundle_id == name], relations)
        for name, facts in bundles.items()
        if facts.survey
    }
    placed = {each.appraisal.id: each for choice in choices.values() for each in choice.standings}
    standings = [placed.get(each.appraisal.id, each) for each in standings]
    totals = {name: choice.proposed for name, choice in choices.items()}
    is_reviewed = bool(repricings) or any(not isinstance(each, Issue | Answer) for each in entries)
    texts = {each.opened.subject: each.answer for each in editors if each.answer}
    return Outcome(
        standings=standings,
        totals=list(totals.values()),
        accepted_totals=[each.accepted for each in choices.values()],
        bundles=bundles,
        repriced=[name for name, facts in bundles.items() if not _price_alike(facts, history.bundles[name])],
        questions=questions,
        edits=edits,
        rulings=rulings,
        issues=[each for each in entries if isinstance(each, Issue)],
        summaries=[
            checked_summary(text, bundles[name], standings, questions, totals.get(name), is_reviewed=is_reviewed)
            for name, text in texts.items()
        ],
    )


def _price_alike(one: BundleFacts, other: BundleFacts) -> bool:
    return one.files.get(BASELINE) == other.files.get(BASELINE) and one.terms.price_alike(other.terms)
