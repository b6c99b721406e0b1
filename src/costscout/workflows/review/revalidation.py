"""Validating a run's proposals again, against their bundle as it is today."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from costscout.base.file_names import BASELINE
from costscout.base.text import listed
from costscout.bundles.bundle import Bundle
from costscout.costing.appraisal import Appraisal, AsWritten, Pricing
from costscout.costing.citation import Quotable
from costscout.costing.following import ChangedBill, ChangeEffect, Followed
from costscout.costing.items import is_same_work, words
from costscout.costing.measures.money import show_money, show_number
from costscout.costing.past_prices import PastPrices
from costscout.costing.proposal import Proposal
from costscout.costing.questions import Question, work_out
from costscout.costing.validation.validator import validate
from costscout.costing.verdict import Validation
from costscout.records.events import Repriced, now
from costscout.records.history import History
from costscout.reports.labels import sentence
from costscout.results.candidates import validated_in
from costscout.results.outcome import Outcome
from costscout.results.questions import questions_in
from costscout.results.standings import Standing
from costscout.workflows.price_history import recorded_prices
from costscout.workflows.projects import facts_of
from costscout.workflows.review.in_the_bill import falls_claimed_by_others, ruled_out
from costscout.workflows.review.revised_documents import RevisedDocuments


@dataclass
class Revalidation:
    bundle: Bundle
    history: History
    outbox: Path
    added: Mapping[str, Appraisal] = field(default_factory=dict)
    """The proposals that people added, which others may exclude or require."""

    def of_all(self, outcome: Outcome) -> Repriced:
        then, standings = self.history.bundles[self.bundle.id], outcome.ranked(self.bundle.id)
        written = {e.appraisal.id: self._with_quantities(self._as_written(e)) for e in standings}
        claims = falls_claimed_by_others(standings, written, outcome.relations)
        results = {e.appraisal.id: self._today(e, written[e.appraisal.id], claims[e.appraisal.id]) for e in standings}
        in_the_bill = {name for name, (_, effect) in results.items() if effect.kind == "in_the_bill"}
        for name, effect in ruled_out(standings, written, in_the_bill, outcome.relations):
            results[name] = (None, effect) if results[name][0] else results[name]
        appraisals = {}
        for standing in standings:
            name = standing.appraisal.id
            appraisal = results[name][0] or self._without_price(standing, written[name].proposal)
            appraisals[name] = appraisal.model_copy(update={"written": written[name]})
        return Repriced(
            at=now(),
            facts=facts_of(self.bundle, self.outbox, then.precedents, then.history),
            appraisals=appraisals,
            faults={name: effect.text for name, (appraisal, effect) in results.items() if appraisal is None},
            effects={name: effect for name, (_, effect) in results.items()},
            questions={e.id: self._question(e) for e in questions_in(self.history) if e.bundle_id == self.bundle.id},
        )

    def _as_written(self, standing: Standing) -> AsWritten:
        if written := standing.appraisal.written:
            return written
        for decision in reversed(standing.trail):
            if (own := decision.modified) and own.proposal == standing.appraisal.proposal:
                return AsWritten(proposal=own.proposal, pricing=own.pricing, baseline=decision.baseline)
        own, name = standing.candidate.appraisal, self.bundle.id
        facts = self.history.latest_facts(name) if own.author else self.history.bundles[name]
        return AsWritten(proposal=own.proposal, pricing=own.pricing, baseline=facts.files.get(BASELINE))

    def _with_quantities(self, written: AsWritten) -> AsWritten:
        bill = self._changed_bills.get(written.baseline)
        return bill.with_todays_quantities(written) if bill else written

    def _today(
        self, standing: Standing, written: AsWritten, claimed: Mapping[str, Decimal]
    ) -> tuple[Appraisal | None, ChangeEffect]:
        if written.pricing and not self.bundle.baseline:
            return None, ChangeEffect(kind="line_gone", text="The project no longer has a priced bill.")
        bill = self._changed_bills.get(written.baseline)
        followed = bill.follow(written, claimed) if bill else Followed(written.proposal)
        if isinstance(followed, ChangeEffect):
            return None, followed
        result = self.of(standing, followed.proposal)
        if isinstance(result, Appraisal):
            return result, self._effect_on(standing, written, result, followed.notes)
        _, lost = self._documents(standing).look_up_all(written.proposal.evidence)
        if lost:
            return None, ChangeEffect(kind="lost_evidence", text=" ".join(lost))
        return None, ChangeEffect(kind="invalid", text=" ".join([*followed.notes, *map(sentence, result.problems)]))

    def _effect_on(
        self, standing: Standing, written: AsWritten, today: Appraisal, notes: Sequence[str]
    ) -> ChangeEffect:
        earlier = self._documents(standing).earlier
        for evidence, cited in zip(today.proposal.evidence, today.citations, strict=True):
            if (old := earlier.get(evidence)) and words(old.sentences) != words(cited.sentences):
                notes = [*notes, f"The sentence that it quotes from {cited.place or cited.path} has changed."]
        if _figures(written.pricing) == _figures(today.pricing):
            return ChangeEffect(kind="holds", text=" ".join(notes))
        bill, baseline = self._changed_bills.get(written.baseline), self.bundle.baseline
        was = show_money(written.pricing.saving, bill.then.currency if bill else None) if written.pricing else None
        is_now = show_money(today.pricing.saving, baseline.currency) if today.pricing and baseline else None
        figures = f"from {was or 'no price'} to {is_now or 'no price'}."
        if written.pricing and today.pricing:
            notes = [*notes, *_other_percentages(written.pricing, today.pricing)]
        other = "the owner's part or the life-cycle value has changed."
        return ChangeEffect(kind="repriced", text=" ".join([other if was == is_now else figures, *notes]))

    def _without_price(self, standing: Standing, proposal: Proposal) -> Appraisal:
        citations, _ = self._documents(standing).look_up_all(proposal.evidence)
        return standing.appraisal.model_copy(
            update={"proposal": proposal, "pricing": None, "flags": (), "citations": citations}
        )

    @cached_property
    def _changed_bills(self) -> dict[str | None, ChangedBill]:
        """Today's bill compared with each earlier bill that the run has seen, by the earlier one's hash."""
        later = (each.facts for each in self.history.events if isinstance(each, Repriced))
        seen = (each for each in (self.history.bundles[self.bundle.id], *later) if each.id == self.bundle.id)
        today = self.bundle.baseline
        return {each.files.get(BASELINE): ChangedBill(today, each.survey) for each in seen if today and each.survey}

    def _question(self, old: Question) -> Question:
        """A question whose lines can no longer be recognised stays on the list, without a figure."""
        documents = RevisedDocuments(self.bundle, dict(zip(old.enquiry.evidence, old.citations, strict=True)))
        citations, lost = documents.look_up_all(old.enquiry.evidence)
        baseline, fault = self.bundle.baseline, next(iter(lost), None)
        today = [baseline.by_id.get(line.id) if baseline else None for line in old.lines]
        if gone := [
            then.id for then, line in zip(old.lines, today, strict=True) if not line or not is_same_work(line, then)
        ]:
            fault = f"Since the run, the bill has lost the work of {listed(gone)}."
        lines = [line for line in today if line]
        new = fault or work_out(old.id, old.bundle_id, old.enquiry, lines, citations, baseline)
        if isinstance(new, str):
            return old.model_copy(update={"check": None, "citations": citations, "fault": new})
        return new

    def of(self, standing: Standing, proposal: Proposal) -> Appraisal | Validation:
        """Validates a new version under the standing's id. The `Validation` is returned only if it fails."""
        original = standing.candidate.appraisal
        result = self._validated(original.id, proposal, original.author, self._documents(standing))
        if isinstance(result, Validation):
            return result
        successor = result.proposal.model_copy(update={"replaces": original.proposal.replaces})
        return result.model_copy(update={"proposal": successor, "earlier_ids": original.earlier_ids})

    def of_new(self, name: str, proposal: Proposal, author: str) -> Appraisal | Validation:
        return self._validated(name, proposal, author, self.bundle)

    def _validated(
        self, name: str, proposal: Proposal, author: str | None, documents: Quotable
    ) -> Appraisal | Validation:
        related = sorted({*proposal.excludes, *proposal.requires} & self._all_versions.keys() - {name})
        validation = validate(
            proposal.model_dump_json(exclude={"replaces"}),
            proposal_id=name,
            bundle_id=self.bundle.id,
            baseline=self.bundle.baseline,
            terms=self.bundle.terms,
            documents=documents,
            history=self._prices,
            known={each: self._all_versions[each] for each in related},
            author=author,
        )
        return validation.appraisal or validation

    def _documents(self, standing: Standing) -> RevisedDocuments:
        earlier = [standing.candidate.appraisal, *(each.modified for each in standing.trail if each.modified)]
        earlier += [] if standing.fault else [standing.appraisal]
        pairs = (zip(each.proposal.evidence, each.citations, strict=True) for each in earlier)
        return RevisedDocuments(self.bundle, {each: cited for pair in pairs for each, cited in pair})

    @cached_property
    def _prices(self) -> PastPrices | None:
        return recorded_prices(self.history, self.bundle, self.outbox)

    @cached_property
    def _all_versions(self) -> dict[str, Appraisal]:
        return validated_in(self.history.conversations) | dict(self.added)


def _other_percentages(then: Pricing, today: Pricing) -> Iterator[str]:
    before, after = (
        {
            "The bill's discounts and percentages on it": [each.percent for each in pricing.percentages],
            "The markups": [each.percent for each in pricing.markups],
        }
        for pricing in (then, today)
    )
    for name in before:
        was, now = (listed(f"{show_number(round(e, 2))}%" for e in each[name]) or "none" for each in (before, after))
        if was != now:
            yield f"{name} have gone from {was} to {now}."


def _figures(pricing: Pricing | None) -> object:
    return pricing and (pricing.saving, pricing.owner_saving, pricing.life_cycle_value)
