"""Checking every figure in the editor's summary. A sentence whose figure code cannot find is left out."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache

from costscout.base.text import one_line
from costscout.costing.measures.prices import PERCENT, WrittenPrice, figures_in
from costscout.costing.questions import Question
from costscout.costing.selection.forecast import expected_of, saving_range
from costscout.costing.selection.totals import Totals
from costscout.records.events import BundleFacts, Summary
from costscout.results.questions import RaisedQuestion
from costscout.results.standings import Standing

_LONGEST = 6000
_LARGEST_REFERENCE = 1000
"""A smaller number without a currency may be a clause or a size, so a proposal's own words can vouch for it."""
# A sentence goes on after an abbreviation, and wherever a small letter or a digit follows.
_SENTENCE_BREAK = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z][a-z]\.)(?<!\bapprox\.)(?<!\bca\.)(?<!\b[ei][xn]cl\.)(?<!\.[a-z]\.)\s+(?=[^\W\d_a-z])"
)
_MARKUP = re.compile(r"^\s*(?:\d{1,2}[.)]\s+|[-*•]\s+|[#|].*)|\*\*")
_PROPOSAL_ID = re.compile(r"\bP\d+\.\d[\w.]*(?<!\.)")


def checked_summary(
    text: str,
    facts: BundleFacts,
    standings: Sequence[Standing],
    questions: Sequence[RaisedQuestion],
    totals: Totals | None,
    *,
    is_reviewed: bool,
) -> Summary:
    """Leaves out each sentence with an unknown figure or proposal.

    After a review the whole paragraph goes, as many figures are outdated at once and the rest would make no sense.
    """
    set_aside = {
        each.appraisal.id
        for each in standings
        if is_reviewed and each.status != "selected" and (each.trail or each.fault)
    }
    known = KnownFigures(facts, [each for each in standings if each.appraisal.id not in set_aside], questions, totals)
    ids = {version.id for each in standings for version in (each.appraisal, *each.candidate.earlier)}
    paragraphs: list[str] = []
    unverified: list[str] = []
    for paragraph in unicodedata.normalize("NFKC", text[: 2 * _LONGEST]).splitlines():
        kept, before = [], len(unverified)
        for sentence in _SENTENCE_BREAK.split(one_line(_MARKUP.sub("", paragraph))):
            strangers = [name for name in _PROPOSAL_ID.findall(sentence) if name not in ids]
            unverified += (wrong := [*known.missing_from(sentence), *strangers])
            kept += [] if wrong else [sentence]
        unverified += sorted(set_aside.intersection(_PROPOSAL_ID.findall(paragraph)))
        paragraphs.append("" if is_reviewed and len(unverified) > before else " ".join(kept))
    whole = "\n".join(filter(None, paragraphs))
    shown = whole if len(whole) <= _LONGEST else whole[: max(whole.rfind(". ", 0, _LONGEST) + 1, 0)]
    return Summary(bundle_id=facts.id, text=shown, unverified=tuple(dict.fromkeys(unverified)))


class KnownFigures:
    """The figures that code computed for one bundle, or found in its documents."""

    def __init__(
        self,
        facts: BundleFacts,
        standings: Sequence[Standing],
        questions: Sequence[RaisedQuestion],
        totals: Totals | None,
    ) -> None:
        self._facts = facts
        self._money: set[Decimal] = set()
        self._percentages = {markup.percent for markup in facts.terms.markups}
        own = [each for each in standings if each.appraisal.bundle_id == facts.id]
        asked = [each.question for each in questions if each.question.bundle_id == facts.id]
        self._numbers = set(map(Decimal, range(max(len(own), len(asked)) + 1)))
        self._read([facts.title, *facts.terms.describe()], by_model=False)
        # Reading them all takes long in a large run, and a summary is mostly about the largest.
        self._unread = sorted(own, key=lambda each: each.saving or 0)
        for question in asked:
            self._add_question(question)
        if totals:
            self._add_totals(totals)

    def missing_from(self, text: str) -> list[str]:
        unread = re.findall(r"[^\D0-9]+", text)  # digits of other scripts
        return unread + [
            f"{figure.sign or ''} {text[figure.start : figure.phrase_end]}{'%' * _is_percent(figure, text)}".strip()
            for figure in figures_in(text, self._facts.currency)
            if not self._holds(figure, text)
        ]

    def _holds(self, figure: WrittenPrice, text: str) -> bool:
        """A figure may be rounded at its last digit, by a twentieth at most."""
        kinds, leeway = [self._money, self._numbers], min(figure.last_place / 2, figure.value / 20)
        if figure.sign:
            kinds = [self._money] if figure.may_be_in(self._facts.currency) else []
        elif _is_percent(figure, text):
            kinds, leeway = [self._percentages], min(figure.last_place, Decimal(1)) / 2
        batch = 10
        while not any(abs(abs(each) - figure.value) <= leeway for known in kinds for each in known):
            if not self._unread:
                return False
            for _ in range(min(batch := 4 * batch, len(self._unread))):
                self._add_proposal(self._unread.pop())
        return True

    def _read(self, texts: Iterable[str], *, by_model: bool) -> None:
        for text in texts:
            for value, is_money, is_percent in _figures_of(text, self._facts.currency):
                if not (by_model and (is_money or is_percent or value >= _LARGEST_REFERENCE)):
                    (self._money if is_money else self._percentages if is_percent else self._numbers).add(value)

    def _add_proposal(self, standing: Standing) -> None:
        appraisal, currency = standing.appraisal, self._facts.currency
        reasons = (each.judgement.reason for each in standing.candidate.rounds)
        self._read(
            [appraisal.proposal.title, appraisal.proposal.rationale, *reasons, *standing.conditions], by_model=True
        )
        for citation in appraisal.citations:
            self._read([citation.quote, citation.origin], by_model=citation.by_model)
        if standing.likelihood is not None:
            self._percentages.add(Decimal(str(standing.likelihood)) * 100)
        if (pricing := appraisal.pricing) is None:
            return
        self._money |= {pricing.saving, pricing.direct_saving, pricing.owner_saving, pricing.implementation_cost}
        self._money |= {*saving_range(pricing, self._facts.terms, currency), pricing.life_cycle_value or Decimal(0)}
        self._money.add(expected_of(pricing.saving, standing.likelihood or 0, currency))
        for item in (*pricing.removed, *pricing.added):
            self._money |= {item.rate, item.amount, item.rate_low or item.rate, item.rate_high or item.rate}
            self._numbers |= {item.quantity, item.line_quantity or item.quantity}
            self._read([item.description, item.code or ""], by_model=item.line_id is None)

    def _add_question(self, question: Question) -> None:
        self._read([question.text], by_model=True)
        self._money |= {
            question.at_stake or Decimal(0),
            question.line_value or Decimal(0),
            *(each.amount for each in question.lines),
        }
        self._money |= {each.rate for each in question.lines}
        self._numbers |= {each.quantity for each in question.lines}
        self._read((each.description for each in question.lines), by_model=False)
        for citation in question.citations:
            self._read([citation.quote, citation.origin], by_model=citation.by_model)
        if check := question.check:
            self._numbers |= {check.measured, check.billed or Decimal(0), check.measured - (check.billed or 0)}

    def _add_totals(self, totals: Totals) -> None:
        figures = set(_amounts(totals))
        self._money |= figures | {*totals.rough_range}
        self._percentages |= {totals.assumed_share * 100, 100 - totals.assumed_share * 100}
        if totals.comparable_baseline > 0:
            self._percentages |= {
                100 * each / totals.comparable_baseline for each in (totals.saving, totals.expected_saving) if each
            }


@lru_cache(maxsize=100_000)  # A review reads the same texts again after every decision.
def _figures_of(text: str, currency: str | None) -> tuple[tuple[Decimal, bool, bool], ...]:
    """Each value, whether it is money, and whether it is a percentage."""
    return tuple((each.value, bool(each.sign), _is_percent(each, text)) for each in figures_in(text, currency))


def _amounts(totals: Totals) -> Iterator[Decimal]:
    figures = dict(totals) | (dict(totals.budget) | {"shortfall": totals.budget.shortfall} if totals.budget else {})
    del figures["assumed_share"], figures["correlation"]
    yield from (each for each in figures.values() if isinstance(each, Decimal))
    yield totals.saving - (totals.evidenced_saving or 0)


def _is_percent(figure: WrittenPrice, text: str) -> bool:
    return bool(PERCENT.match(text, figure.end))
