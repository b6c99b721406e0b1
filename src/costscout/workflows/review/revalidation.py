"""Validating a run's proposals again, against their bundle as it is today."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from costscout.base.text import listed, one_line
from costscout.bundles.bundle import Bundle
from costscout.costing.items import item_key, words
from costscout.costing.past_prices import PastPrices
from costscout.costing.proposal import Evidence, Proposal
from costscout.costing.questions import Question, work_out
from costscout.costing.validation.validator import validate
from costscout.costing.verdict import Appraisal, Citation, Miss, look_up
from costscout.records.events import Repriced, now
from costscout.records.history import History
from costscout.results.candidates import validated_in
from costscout.results.questions import questions_in
from costscout.results.standings import Standing
from costscout.workflows.price_history import recorded_prices
from costscout.workflows.projects import facts_of

_ARCHIVE = re.compile(r"\b(superseded|archived?|old|obsolete|void|withdrawn|previous)\b", re.IGNORECASE)


@dataclass
class Revalidation:
    bundle: Bundle
    history: History
    outbox: Path
    added: Mapping[str, Appraisal] = field(default_factory=dict)
    """The proposals that people added, which others may exclude or require."""

    def of_all(self, standings: Sequence[Standing]) -> Repriced:
        then = self.history.bundles[self.bundle.id]
        facts = facts_of(self.bundle, self.outbox, then.precedents, then.history)
        appraisals, faults = {}, {}
        for standing in standings:
            old = standing.appraisal
            result = self._other_work(standing) or self.of(standing, old.proposal)
            if isinstance(result, str):
                found = (look_up(each, self._documents(standing)) for each in old.proposal.evidence)
                standing_quotes = tuple(each for each in found if isinstance(each, Citation))
                faults[old.id] = result
                result = old.model_copy(update={"pricing": None, "flags": (), "citations": standing_quotes})
            appraisals[old.id] = result
        asked = {e.id: self._question(e) for e in questions_in(self.history) if e.bundle_id == self.bundle.id}
        return Repriced(at=now(), facts=facts, appraisals=appraisals, faults=faults, questions=asked)

    def _question(self, old: Question) -> Question:
        """One whose lines have changed beyond recognition stays on the list, without a figure."""
        documents = _RevisedDocuments(self.bundle, dict(zip(old.enquiry.evidence, old.citations, strict=True)))
        found = [look_up(each, documents) for each in old.enquiry.evidence]
        citations = tuple(each for each in found if isinstance(each, Citation))
        baseline, fault = self.bundle.baseline, next((each.reason for each in found if isinstance(each, Miss)), None)
        today = [baseline.by_id.get(line.id) if baseline else None for line in old.lines]
        if gone := [
            then.id for then, line in zip(old.lines, today, strict=True) if not line or item_key(line) != item_key(then)
        ]:
            fault = f"Since the run, the bill has lost the work of {listed(gone)}."
        lines, currency = [line for line in today if line], baseline.currency if baseline else None
        new = fault or work_out(old.id, old.bundle_id, old.enquiry, lines, citations, currency)
        if isinstance(new, str):
            return old.model_copy(update={"check": None, "citations": citations, "fault": new})
        return new

    def of(self, standing: Standing, proposal: Proposal) -> Appraisal | str:
        """The proposal in the standing's place, with its id and its lineage; or what is wrong with it."""
        original, documents = standing.candidate.appraisal, self._documents(standing)
        related = {*proposal.excludes, *proposal.requires} - {original.id}
        validation = validate(
            proposal.model_dump_json(exclude={"replaces"}),
            proposal_id=original.id,
            bundle_id=original.bundle_id,
            baseline=self.bundle.baseline,
            terms=self.bundle.terms,
            documents=documents,
            history=self._prices,
            known={name: self._all_versions[name] for name in sorted(related) if name in self._all_versions},
            author=original.author,
        )
        if validation.appraisal is None:
            return validation.verdict.reason
        successor = validation.appraisal.proposal.model_copy(update={"replaces": original.proposal.replaces})
        return validation.appraisal.model_copy(update={"proposal": successor, "earlier_ids": original.earlier_ids})

    def of_new(self, name: str, proposal: Proposal, author: str) -> Appraisal | str:
        related = sorted({*proposal.excludes, *proposal.requires} & self._all_versions.keys())
        validation = validate(
            proposal.model_dump_json(exclude={"replaces"}),
            proposal_id=name,
            bundle_id=self.bundle.id,
            baseline=self.bundle.baseline,
            terms=self.bundle.terms,
            documents=self.bundle,
            history=self._prices,
            known={each: self._all_versions[each] for each in related},
            author=author,
        )
        return validation.appraisal or validation.verdict.reason

    def _documents(self, standing: Standing) -> "_RevisedDocuments":
        earlier = [standing.candidate.appraisal, *([] if standing.fault else [standing.appraisal])]
        pairs = (zip(each.proposal.evidence, each.citations, strict=True) for each in earlier)
        return _RevisedDocuments(self.bundle, {each: cited for pair in pairs for each, cited in pair})

    @cached_property
    def _prices(self) -> PastPrices | None:
        return recorded_prices(self.history, self.bundle, self.outbox)

    @cached_property
    def _all_versions(self) -> dict[str, Appraisal]:
        return validated_in(self.history.conversations) | dict(self.added)

    def _other_work(self, standing: Standing) -> str | None:
        """A new import may give an old id to other work, which the validator would price without complaint."""
        pricing = standing.appraisal.pricing or standing.candidate.appraisal.pricing
        lines = self.bundle.baseline.by_id if self.bundle.baseline else {}
        for item in pricing.removed if pricing else ():
            if (line := lines.get(item.line_id or "")) and item_key(line) != item_key(item):
                then, today = (f'"{one_line(each.description, 60)}" ({each.unit})' for each in (item, line))
                return f"{line.id} was {then} and is now {today}."
        return None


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
