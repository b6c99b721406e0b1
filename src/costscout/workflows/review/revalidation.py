"""Validating a run's proposals again, against their bundle as it is today."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from costscout.base.file_names import BASELINE
from costscout.base.text import listed
from costscout.bundles.bundle import Bundle
from costscout.costing.following import ChangedBill, ChangeEffect, Followed
from costscout.costing.items import is_same_work, words
from costscout.costing.measures.money import show_money, show_number
from costscout.costing.past_prices import PastPrices
from costscout.costing.proposal import Evidence, Proposal
from costscout.costing.questions import Question, work_out
from costscout.costing.validation.validator import validate
from costscout.costing.verdict import Appraisal, AsWritten, Citation, Miss, Pricing, look_up
from costscout.records.events import Repriced, now
from costscout.records.history import History
from costscout.results.candidates import validated_in
from costscout.results.outcome import Outcome
from costscout.results.questions import questions_in
from costscout.results.standings import Standing
from costscout.workflows.price_history import recorded_prices
from costscout.workflows.projects import facts_of
from costscout.workflows.review.rivalry import claims_on_falls, ruled_out

_ARCHIVE = re.compile(r"\b(superseded|archived?|old|obsolete|void|withdrawn|previous)\b", re.IGNORECASE)
# The validator speaks to a proposal's author, by its fields. The report has other readers.
_TO_THE_AUTHOR = re.compile(r"\b\w+\[\d+\][\w.\[\]]*: |; (?:leave|remove|take|add|use|give) [^.]*(?=\.)")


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
        claims = claims_on_falls(standings, written, outcome.relations)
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
        found = (look_up(each, self._documents(standing)) for each in written.proposal.evidence)
        if lost := [each.reason for each in found if isinstance(each, Miss)]:
            return None, ChangeEffect(kind="lost_evidence", text=" ".join(lost))
        fault = _TO_THE_AUTHOR.sub("", result)
        return None, ChangeEffect(kind="invalid", text=" ".join([*followed.notes, fault[:1].upper() + fault[1:]]))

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
        found = (look_up(each, self._documents(standing)) for each in proposal.evidence)
        citations = tuple(each for each in found if isinstance(each, Citation))
        return standing.appraisal.model_copy(
            update={"proposal": proposal, "pricing": None, "flags": (), "citations": citations}
        )

    @cached_property
    def _changed_bills(self) -> dict[str | None, ChangedBill]:
        """Today's bill beside each that the run has seen, by the hash of that."""
        later = (each.facts for each in self.history.events if isinstance(each, Repriced))
        seen = (each for each in (self.history.bundles[self.bundle.id], *later) if each.id == self.bundle.id)
        today = self.bundle.baseline
        return {each.files.get(BASELINE): ChangedBill(today, each.survey) for each in seen if today and each.survey}

    def _question(self, old: Question) -> Question:
        """One whose lines have changed beyond recognition stays on the list, without a figure."""
        documents = _RevisedDocuments(self.bundle, dict(zip(old.enquiry.evidence, old.citations, strict=True)))
        found = [look_up(each, documents) for each in old.enquiry.evidence]
        citations = tuple(each for each in found if isinstance(each, Citation))
        baseline, fault = self.bundle.baseline, next((each.reason for each in found if isinstance(each, Miss)), None)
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

    def of(self, standing: Standing, proposal: Proposal) -> Appraisal | str:
        """The proposal in the standing's place, with its id and its lineage; or what is wrong with it."""
        original = standing.candidate.appraisal
        result = self._validated(original.id, proposal, original.author, self._documents(standing))
        if isinstance(result, str):
            return result
        successor = result.proposal.model_copy(update={"replaces": original.proposal.replaces})
        return result.model_copy(update={"proposal": successor, "earlier_ids": original.earlier_ids})

    def of_new(self, name: str, proposal: Proposal, author: str) -> Appraisal | str:
        return self._validated(name, proposal, author, self.bundle)

    def _validated(
        self, name: str, proposal: Proposal, author: str | None, documents: "Bundle | _RevisedDocuments"
    ) -> Appraisal | str:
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
        return validation.appraisal or validation.verdict.reason

    def _documents(self, standing: Standing) -> "_RevisedDocuments":
        earlier = [standing.candidate.appraisal, *(each.modified for each in standing.trail if each.modified)]
        earlier += [] if standing.fault else [standing.appraisal]
        pairs = (zip(each.proposal.evidence, each.citations, strict=True) for each in earlier)
        return _RevisedDocuments(self.bundle, {each: cited for pair in pairs for each, cited in pair})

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


@dataclass
class _RevisedDocuments:
    """Follows a passage into a renamed or reissued document. An addendum that only quotes it has other surroundings."""

    bundle: Bundle
    earlier: dict[Evidence, Citation]

    def cite(self, path: str, quote: str) -> Citation | Miss:
        found = self.bundle.cite(path, quote)
        old = next((cited for each, cited in self.earlier.items() if (each.path, each.quote) == (path, quote)), None)
        return found if old is None or isinstance(found, Citation) else self._followed(old, path, quote)

    def cite_region(self, evidence: Evidence) -> Citation | Miss:
        """A model's reading holds for the very file that it saw, and matched words never turn into one."""
        found, old = self.bundle.cite_region(evidence), self.earlier.get(evidence)
        if old is None or (isinstance(found, Citation) and not found.by_model):
            return found
        if not old.by_model:
            return self._followed(old, evidence.path, evidence.quote)
        (spot,) = old.spots
        for original in self.bundle.originals.values():
            if original.kept_as == spot.original and (original.file == spot.file or not _ARCHIVE.search(original.file)):
                same = self.bundle.cite_region(evidence.model_copy(update={"path": original.file, "page": spot.page}))
                if isinstance(same, Citation):
                    return same
        return Miss(
            reason=f"What the model read in {old.place} is withdrawn: that file is changed, superseded or gone."
        )

    def _followed(self, old: Citation, path: str, quote: str) -> Citation | Miss:
        is_replaced = old.path not in self.bundle.paths() or self.bundle.document(old.path).superseded
        for other in dict.fromkeys(hit.path for hit in self.bundle.search(quote) if not _ARCHIVE.search(hit.path)):
            moved = self.bundle.cite(other, quote)
            if not isinstance(moved, Citation):
                continue
            if _file(moved) == _file(old) and _is_cut_elsewhere(moved, old):
                return moved
            if is_replaced and _passage(moved) == _passage(old):
                return moved
        return Miss(reason=f"Its quote from {old.place or path} is withdrawn: no current document holds that passage.")


def _file(citation: Citation) -> str:
    """A long file is several documents, and a passage can slip from one into the next."""
    return (citation.place or citation.path).partition(", ")[0]


def _is_cut_elsewhere(one: Citation, other: Citation) -> bool:
    """The same passage, although a part's start or end may hide some of its surroundings."""
    before = zip(reversed(words(one.before)), reversed(words(other.before)), strict=False)
    after = zip(words(one.after), words(other.after), strict=False)
    shared = [*before, *after]
    return _passage(one) == _passage(other) or (bool(shared) and all(ours == theirs for ours, theirs in shared))


def _passage(citation: Citation) -> list[str]:
    return words(citation.before + citation.quote + citation.after)
