"""What a run found in each bundle, arranged and worded once for the page, the workbook and the terminal."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal

from costscout.base.file_names import BASELINE
from costscout.base.text import counted, listed
from costscout.costing.measures.money import round_money, show_money
from costscout.costing.screening.survey import ScreeningLead, Survey
from costscout.costing.selection.compatibility import RelationKind
from costscout.costing.selection.totals import Totals
from costscout.costing.terms import DIRECT, Terms
from costscout.costing.verdict import AppliedMarkup, Appraisal, PricedItem
from costscout.records.decisions import Decision, Disposition
from costscout.records.events import BundleFacts, PicturesDropped, Replied, Status, Summary
from costscout.records.history import History
from costscout.reports.coverage import Coverage, coverage_of
from costscout.reports.no_saving import NoSaving, why_no_saving
from costscout.reports.rendering import moment
from costscout.reports.wording import about_cost, about_history, about_proof, about_stop
from costscout.results.outcome import Outcome
from costscout.results.questions import QuestionStatus, RaisedQuestion
from costscout.results.standings import Standing

Tone = Literal["", "good", "warn", "bad"]


@dataclass(frozen=True)
class Label:
    text: str
    tone: Tone = ""


STATUSES: dict[Status, Label] = {
    "selected": Label("Counted", "good"),
    "excluded": Label("Not counted"),
    "undebated": Label("Not debated", "warn"),
    "unpriced": Label("No price", "warn"),
    "rejected": Label("Rejected", "bad"),
}
DISPOSITIONS: dict[Disposition, Label] = {
    "accept": Label("Accepted", "good"),
    "modify": Label("Accepted as modified", "good"),
    "conditional": Label("Conditional", "warn"),
    "defer": Label("Deferred"),
    "reject": Label("Rejected", "bad"),
}
QUESTION_STATUSES: dict[QuestionStatus, Label] = {
    "open": Label("Open", "warn"),
    "answered": Label("Answered", "good"),
    "closed": Label("Closed"),
    "confirmed": Label("Confirmed", "good"),
}
_RELATIONS: dict[RelationKind, str] = {
    "same_work": "the same work as",
    "independent": "independent of",
    "rates_disagree": "its rates disagree with",
}


@dataclass(frozen=True)
class Caution:
    """Something that changes how the figures must be read."""

    title: str
    text: str
    tone: Tone = "warn"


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
    def leads(self) -> list[ScreeningLead]:
        """Those that point at something to check."""
        return [lead for lead in self._screened if not lead.is_background]

    @property
    def background(self) -> list[ScreeningLead]:
        """Those that describe the baseline: their amounts are not at stake."""
        return [lead for lead in self._screened if lead.is_background]

    @property
    def _screened(self) -> tuple[ScreeningLead, ...]:
        return self.facts.survey.leads if self.facts.survey else ()


def findings_of(history: History, outcome: Outcome) -> list[Findings]:
    return [Findings(facts, history, outcome) for facts in outcome.bundles.values()]


def run_cautions(history: History) -> Iterator[Caution]:
    if not history.completed:
        yield Caution("Unfinished", f"{sentence(about_stop(history))} This is what the run had found by then.", "bad")
    if history.started.mode != "run":
        origin = "an MCP client" if history.started.mode == "mcp" else "exploration alone"
        yield Caution("Not debated", f"The proposals come from {origin}. Each counts only once a person accepts it.")
    if history.settings.offline:
        yield Caution("Screening only", "Code checked the price schedule. No model read the documents.", "")
    elif history.settings.script:
        yield Caution("Scripted", "The model's replies were read from a script. Every check and figure is real.", "")
    if cut := sum(bool(each.cut_short) for each in history.conversations):
        yield Caution("Cut short", f"{counted(cut, 'conversation')} ended early, so savings may have been missed.")
    if reasons := sorted({event.reason for event in history.events if isinstance(event, PicturesDropped)}):
        yield Caution("No pictures", f"The model went on without the pages that it asked to see, as {listed(reasons)}.")
    if history.withheld:
        documents = counted(len(history.withheld), "document")
        yield Caution("Not analysed", f"The provider's safety filter declined {documents}, withheld from then on.")


def bundle_cautions(outcome: Outcome, facts: BundleFacts, standings: list[Standing]) -> Iterator[Caution]:
    if facts.id in outcome.repriced:
        count = sum(each.reopened for each in standings)
        reopened = f", and {counted(count, 'decision is', 'decisions are')} reopened" if count else ""
        yield Caution(
            "Baseline changed",
            "The bill or the owner's terms have changed since the run. "
            f"Every proposal was validated and priced again{reopened}.",
        )
    if banked := [each.appraisal.id for each in standings if each.is_in_the_bill and each.status != "rejected"]:
        yield Caution("Already in the bill", f"Part of the baseline now, and not counted again: {listed(banked)}.", "")
    if failed := [e.appraisal.id for e in standings if e.fault and e.status != "rejected" and not e.is_in_the_bill]:
        yield Caution(
            "No longer valid", f"Since the run, the project has changed so that these stop counting: {listed(failed)}."
        )
    if facts.survey is None:
        yield Caution("No cost baseline", "Nothing can be priced, so proposals are listed and never totalled.")
    elif facts.survey.difference_accepted:
        yield Caution("Difference accepted", f"{_difference(facts.survey)} They were imported all the same.")
    if facts.unread:
        yield Caution("Unread", f"{counted(len(facts.unread), 'file')} could not be read.")
    for each in standings:
        if each.accepted and each.appraisal.pricing and not each.in_accepted_total:
            yield Caution(f"{each.appraisal.id} is accepted, but not in the accepted total", sentence(each.reason))


def _difference(survey: Survey) -> str:
    gap = survey.total - (survey.stated_total or Decimal(0))
    way = "more" if gap > 0 else "less"
    return f"The cost lines add up to {show_money(abs(gap), survey.currency)} {way} than the stated total."


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if not text or text.endswith((".", "!", "?", '."')) else ".")


def kind_label(kind: str) -> str:
    return kind.replace("life_", "life-").replace("_", " ").capitalize()


def label_of(decision: Decision) -> Label:
    return DISPOSITIONS["modify" if decision.decision == "accept" and decision.modified else decision.decision]


def disposition_label(disposition: Disposition | None) -> Label:
    return DISPOSITIONS[disposition] if disposition else Label("Undecided")


def about_effect(standing: Standing) -> str:
    """What the changes to its project have done to a proposal, unless that is the reason for its status."""
    effect = str(standing.effect or "")
    return sentence(f"since the project changed, {effect}") if effect not in ("", standing.reason) else ""


def status_label(standing: Standing) -> Label:
    if standing.is_in_the_bill and standing.status == "excluded":
        return Label("In the bill", "good")
    if standing.status == "undebated" and (standing.objection or standing.modified):
        return Label("Objected to" if standing.objection else "To decide again", "warn")
    return STATUSES[standing.status]


def remarks_on(standing: Standing) -> list[str]:
    """What a reader of the ranking must know, without turning to the sheet."""
    appraisal = standing.appraisal
    added = appraisal.pricing.added if appraisal.pricing else ()
    remarks = {
        f"Added by {appraisal.author}": appraisal.author,
        "Accepted against the checker": standing.overrules_checker,
        "Assumed rate": any(item.is_assumed and not item.is_stated for item in added),
        "Unchecked quotation": any(item.is_stated for item in added),
        "Evidence read by the model": appraisal.read_by_model,
    }
    return [remark for remark, holds in remarks.items() if holds]


def flags_of(appraisal: Appraisal) -> list[str]:
    """Without the part that tells a model how to mend a scope cut."""
    return [flag.partition(" Code looked for ")[0] for flag in appraisal.flags]


def base_of(markup: AppliedMarkup, terms: Terms) -> str:
    base = next((each.base for each in terms.markups if each.name == markup.name), (DIRECT,))
    return " + ".join("the direct saving" if name == DIRECT else name for name in base)


def decision_label(standing: Standing) -> Label:
    if standing.decision:
        return label_of(standing.decision)
    return Label("Reopened", "warn") if standing.reopened else disposition_label(None)


def origin_of(item: PricedItem) -> str:
    """Which line an item removes, or where an added item's rate comes from."""
    if item.line_id:
        return f"Line {item.line_id}" + (f", item {item.code}" if item.code and item.code != item.line_id else "")
    if item.derivation:
        return item.derivation
    if item.basis == "assumption":
        return "Assumed rate"
    if item.is_stated:
        return f"Quotation from {item.source}, as its author states it"
    return f"Rate of line {item.source}" if item.basis == "line" else f"Rate quoted in {item.source}"


def has_own_amount(item: PricedItem, currency: str | None) -> bool:
    """A schedule may round oddly or price per hundred. Its total holds its own amount, so a removal saves that."""
    return item.amount != round_money(item.quantity * item.rate, currency)


def baseline_facts(facts: BundleFacts) -> dict[str, str]:
    """What the savings are measured against, in enough detail to find it again."""
    if (survey := facts.survey) is None:
        return {}
    origin, stated = survey.origin, survey.stated_total
    source = origin.file if origin else "The cost lines that came with the project"
    source += f" ({origin.label})" if origin and origin.label != origin.file else ""
    rows = {
        "Source": source,
        "Checksum": f"SHA-256 {origin.sha256}" if origin else facts.files.get(BASELINE, "Not recorded"),
        "Computed total": f"{show_money(survey.total, survey.currency)} in {counted(survey.line_count, 'line')}",
        "Stated total": "Not stated" if stated is None else show_money(stated, survey.currency),
        "Proof": about_proof(survey),
        "Currency": survey.currency or "Not stated",
        "Price date": (origin and origin.price_date) or "Not stated",
        "Tax basis": (origin and origin.tax_basis) or "Not stated",
    }
    if facts.history:
        rows["Price history"] = about_history(facts.history)
    if stated is not None and stated != survey.total:
        rows["Difference"] = _difference(survey) + (" Accepted at import." if survey.difference_accepted else "")
    if origin and origin.columns:
        rows["Columns read"] = origin.columns
    if origin and origin.rows_left_out:
        rows["Rows left out"] = "; ".join(f"{reason}: {count:,}" for reason, count in origin.rows_left_out.items())
    return rows


def run_facts(history: History) -> dict[str, str]:
    started, settings = history.started, history.settings
    rows = {
        "Run": f"{started.run_id}, begun {moment(started.at)} with costscout {started.version}",
        "Ending": "Finished." if history.completed else f"Unfinished: {about_stop(history)}.",
    }
    if started.mode == "mcp":
        return rows | {"Model": "That of an MCP client", "Model cost": "Paid through the client, and not known here"}
    if not settings.is_live:
        return rows | {"Model": "None" if settings.offline else "Scripted", "Model cost": "None"}
    models = sorted({event.model for event in history.events if isinstance(event, Replied)})
    return rows | {"Model": ", ".join(models) or settings.model, "Model cost": about_cost(history)}
