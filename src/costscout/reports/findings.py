"""What a run found in each bundle, arranged once for the page, the workbook and the terminal."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from costscout.base.text import counted, listed
from costscout.costing.measures.money import show_money
from costscout.costing.screening.survey import ScreeningLead
from costscout.costing.selection.compatibility import RelationKind
from costscout.costing.selection.totals import Totals
from costscout.records.events import BundleFacts, Summary
from costscout.records.history import History
from costscout.reports.cautions import Caution, bundle_cautions
from costscout.reports.coverage import Coverage, coverage_of
from costscout.reports.labels import decision_label
from costscout.reports.no_saving import NoSaving, why_no_saving
from costscout.results.outcome import Outcome
from costscout.results.questions import RaisedQuestion
from costscout.results.standings import Standing

_RELATIONS: dict[RelationKind, str] = {
    "same_work": "the same work as",
    "independent": "independent of",
    "rates_disagree": "its rates disagree with",
}


@dataclass(frozen=True)
class Findings:
    """One bundle's part of an outcome. Each piece is worked out on first use, as most views need only a few."""

    facts: BundleFacts
    _history: History
    _outcome: Outcome

    @cached_property
    def proposed(self) -> Totals | None:
        return next((each for each in self._outcome.totals if each.bundle_id == self.facts.id), None)

    @cached_property
    def accepted(self) -> Totals | None:
        return next((each for each in self._outcome.accepted_totals if each.bundle_id == self.facts.id), None)

    @cached_property
    def summary(self) -> Summary | None:
        return next((each for each in self._outcome.summaries if each.bundle_id == self.facts.id), None)

    @cached_property
    def standings(self) -> list[Standing]:
        """Ranked."""
        return self._outcome.ranked(self.facts.id)

    @cached_property
    def questions(self) -> list[RaisedQuestion]:
        """Ranked."""
        return self._outcome.questions_of(self.facts.id)

    @cached_property
    def conflicts(self) -> Mapping[str, tuple[str, ...]]:
        return self._outcome.conflicts_in(self.facts.id)

    @cached_property
    def coverage(self) -> Coverage:
        return coverage_of(self._history, self.facts.id)

    @cached_property
    def withheld(self) -> list[str]:
        return [each.path for each in self._history.withheld if each.bundle_id == self.facts.id]

    @cached_property
    def cautions(self) -> list[Caution]:
        return list(bundle_cautions(self._outcome, self.facts, self.standings))

    @cached_property
    def no_saving(self) -> NoSaving | None:
        return why_no_saving(self._history, self.facts, (each.status for each in self.standings), self.questions)

    @cached_property
    def relations(self) -> dict[str, list[str]]:
        """For each proposal, what the editor and reviewers said of it and others."""
        said, outcome = defaultdict(list), self._outcome
        speakers = [*("The editor" for _ in outcome.edits), *(each.who for each in outcome.rulings)]
        for who, relation in zip(speakers, outcome.relations, strict=True):
            for name in relation.ids:
                others = listed(each for each in relation.ids if each != name)
                said[name].append(f"{who}: {_RELATIONS[relation.kind]} {others}. {relation.reason}".rstrip())
        return said

    @cached_property
    def is_reviewed(self) -> bool:
        return any(each.decision for each in self.standings)

    @property
    def title(self) -> str:
        return self.facts.terms.title or self.facts.title

    @property
    def set_aside(self) -> list[str]:
        """How much is conditional, deferred and rejected. Some may be rivals, so these are not totals of a set."""
        groups: dict[str, list[Standing]] = {"Conditional": [], "Deferred": [], "Rejected": []}
        for each in self.standings:
            label = "Rejected" if each.status == "rejected" else decision_label(each).text
            groups.get(label, []).append(each)
        return [
            f"{name}: {counted(len(own), 'proposal')}, "
            f"{show_money(sum((each.saving or Decimal(0) for each in own), Decimal(0)), self.facts.currency)}."
            for name, own in groups.items()
            if own
        ]

    @property
    def asked(self) -> list[RaisedQuestion]:
        return [each for each in self.questions if each.status != "confirmed"]

    @property
    def open_questions(self) -> list[RaisedQuestion]:
        return [each for each in self.questions if each.status == "open"]

    @property
    def confirmed(self) -> list[RaisedQuestion]:
        return [each for each in self.questions if each.status == "confirmed"]

    @property
    def about_summary(self) -> str:
        left_out = self.summary and self.summary.unverified
        origin = "Written by a model" + " before the review" * self.is_reviewed + "; code checked its figures."
        return origin + " Left out: whatever has a figure that is unverified or out of date." * bool(left_out)

    @property
    def live(self) -> list[Standing]:
        return [each for each in self.standings if each.status != "rejected"]

    @property
    def rejected(self) -> list[Standing]:
        return [each for each in self.standings if each.status == "rejected"]

    @property
    def read_by_model(self) -> bool:
        return any(each.appraisal.read_by_model for each in self.standings)

    @property
    def awaiting(self) -> list[Standing]:
        return [each for each in self.standings if each.awaits_decision]

    @property
    def about_awaiting(self) -> str:
        """Leaves out proposals that are no longer valid, since they cannot be accepted. A caution names them."""
        if not (count := sum(not each.fault for each in self.awaiting)):
            return ""
        where = " outside this total" * bool(self.proposed and self.proposed.is_all_accepted)
        return f"{counted(count, f'proposal{where} awaits', f'proposals{where} await')} a decision."

    @property
    def unproved_rates(self) -> str:
        """What the counted savings rest on, where it is not evidence."""
        prices = (each.appraisal.pricing for each in self.standings if each.status == "selected")
        unproved = [item for each in prices if each for item in each.added if item.is_assumed or item.is_stated]
        names = {"an unchecked quotation" if item.is_stated else "an assumed rate" for item in unproved}
        return " or ".join(sorted(names)) or "an assumed rate"

    @property
    def leads(self) -> list[ScreeningLead]:
        """The screening leads that point at something to check."""
        return [lead for lead in self._screened if not lead.is_background]

    @property
    def background(self) -> list[ScreeningLead]:
        """The screening leads that only describe the baseline. Their amounts are not at stake."""
        return [lead for lead in self._screened if lead.is_background]

    @property
    def _screened(self) -> tuple[ScreeningLead, ...]:
        return self.facts.survey.leads if self.facts.survey else ()


def findings_of(history: History, outcome: Outcome) -> list[Findings]:
    return [Findings(facts, history, outcome) for facts in outcome.bundles.values()]
