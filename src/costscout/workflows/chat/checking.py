"""Checking the quotations and the sums of money in an answer, and marking those that code cannot find."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import chain, tee

from costscout.agents.project_view import ProjectView
from costscout.bundles.bundle import Document, NoSuchPath
from costscout.bundles.folding import Folded, fold_document
from costscout.bundles.quotes import find_quote, fold_quote, is_struck_out
from costscout.costing.baseline import CostLine
from costscout.costing.items import words
from costscout.costing.measures.money import show_number
from costscout.costing.measures.prices import WrittenPrice, figures_in, prices_in
from costscout.records.history import Call

NOT_QUOTED = "[unverified: not found in the documents]"
NOT_A_FIGURE = "[unverified: not found in the documents or in a tool's result]"
FROM_A_PICTURE = "[unverified: not in the text; read by the model from a picture, if at all]"

_QUOTATION = re.compile(
    r'"([^"]+)"|“([^“”]+)”|„([^“”]+)[“”]|«([^«»]+)»|»([^«»]+)«'
    r"|(?<![\w'’])['‘]((?:[^'’\n]|(?<=\w)['’](?=\w))+)['’](?!\w)|^ *> ?(.+(?:\n *>.+)*)",
    re.MULTILINE,
)
_INCHES = re.compile(r'(?<=\d)"(?= ?[a-zø×])')
_OMISSION = re.compile(r"\.{3}|…|\[[^\]]*\]")
_HEDGE = re.compile(
    r"(about|around|roughly|approx\w*\.?|some|nearly|almost|over|under|ca\.?|rund|etwa|[~≈])\s*\S{0,4}\s*$", re.I
)
_LEAST_WORDS = 3
_LONGEST_OMISSION = 400  # characters
_MOST_DOCUMENTS = 20


@dataclass(frozen=True)
class CheckedAnswer:
    text: str
    unverified: tuple[str, ...]


@dataclass
class AnswerCheck:
    project: ProjectView
    notes: Sequence[str]
    """What code told the model, such as the brief."""
    calls: Sequence[Call]
    earlier_calls: Callable[[], Iterable[Call]]
    """The tool calls of the chat's earlier sessions. They are read from disk only if they are needed."""
    saw_pictures: bool = False

    def check(self, answer: str) -> CheckedAnswer:
        marks: list[tuple[int, str, str]] = []  # where the mark goes, the mark, and the claim
        not_quoted, not_a_figure = (FROM_A_PICTURE,) * 2 if self.saw_pictures else (NOT_QUOTED, NOT_A_FIGURE)
        for quotation in _QUOTATION.finditer(_INCHES.sub("″", answer)):
            start, end = quotation.span(quotation.lastindex or 0)
            wording = re.sub(r"\n *> ?", "\n", answer[start:end]).strip('"“” ')
            if len(words(wording)) >= _LEAST_WORDS and not self._is_quoted(wording):
                marks.append((quotation.end(), not_quoted, f'"{wording}"'))
        for figure in figures_in(answer, self._currency):
            if figure.sign and figure.value and not self._is_given(figure, answer):
                marks.append((figure.phrase_end, not_a_figure, f"{figure.sign} {show_number(figure.value)}"))
        for position, mark, _ in sorted(marks, reverse=True):
            answer = f"{answer[:position]} {mark}{answer[position:]}"
        return CheckedAnswer(answer, tuple(what for _, _, what in sorted(marks)))

    @property
    def _currency(self) -> str | None:
        return self.project.facts.currency

    @property
    def _lines(self) -> Sequence[CostLine]:
        return self.project.baseline.lines if self.project.baseline else ()

    def _is_quoted(self, wording: str) -> bool:
        """The parts around an omission must follow each other closely in one text."""
        parts = [needle for part in _OMISSION.split(wording) if (needle := fold_quote(part.strip(" \n.,;:")))]

        def occurs_in(page: Folded, text: str = "") -> bool:
            ends: list[int] | None = None
            for needle in parts:
                spans = (span for span in find_quote(page, needle) if not is_struck_out(text, span))
                ends = [
                    end
                    for start, end in spans
                    if ends is None or any(0 <= start - e <= _LONGEST_OMISSION for e in ends)
                ]
            return ends != []

        if any(map(occurs_in, self._other_texts)):
            return True
        as_they_are, again = tee(self._documents_with(wording))
        documents = chain(as_they_are, map(self.project.without_running_heads, again))
        return any(occurs_in(fold_document(each.text), each.text) for each in documents)

    @cached_property
    def _other_texts(self) -> list[Folded]:
        """Quotable texts besides the documents. Failed calls are left out, as they repeat the model's own words."""
        verdicts = (
            call.result.text
            for call in self.calls
            if call.result.appraisal or (call.name == "read_costs" and call.result.ok)
        )
        return [Folded(text) for text in (*self.notes, *verdicts, "\n".join(each.description for each in self._lines))]

    def _documents_with(self, text: str) -> Iterator[Document]:
        read = [path for call in self.calls for path in call.result.documents]
        for path in dict.fromkeys([*read, *(hit.path for hit in self.project.search(text, _MOST_DOCUMENTS))]):
            with suppress(NoSuchPath):
                yield self.project.document(path)

    def _is_given(self, claim: WrittenPrice, answer: str) -> bool:
        """Whether the sum is in the bill, a document or a tool's result.

        A sum from a result or the brief may be rounded, if the answer says so or leaves off only the cents.
        """
        digits = answer[claim.start : claim.end]
        is_scaled = claim.value not in (each.value for each in figures_in(digits, self._currency))
        is_rounded = is_scaled or _HEDGE.search(answer[max(claim.start - 30, 0) : claim.start])
        leeway = min(claim.last_place / 2, claim.value / 20) if is_rounded else Decimal("0.5") * (claim.value >= 100)

        def holds(figures: Iterable[WrittenPrice], leeway: Decimal) -> bool:
            near = (each for each in figures if abs(each.value - claim.value) <= leeway * (claim.value % 1 == 0))
            return any(claim.may_be_in(code) for each in near for code in each.currencies(self._currency))

        written = (figure for each in self._documents_with(digits) for figure in self._money_in(each.text))
        return (
            holds(self._sums_of_this_session, leeway)
            or (claim.value in self._sums_in_the_bill and claim.may_be_in(self._currency))
            or holds(written, Decimal(0))
            or holds(self._sums_of_earlier_sessions, leeway)
        )

    @cached_property
    def _sums_of_this_session(self) -> list[WrittenPrice]:
        return [*(figure for note in self.notes for figure in self._money_in(note)), *self._sums_in_results(self.calls)]

    @cached_property
    def _sums_of_earlier_sessions(self) -> list[WrittenPrice]:
        return list(self._sums_in_results(self.earlier_calls()))

    def _sums_in_results(self, calls: Iterable[Call]) -> Iterator[WrittenPrice]:
        for call in calls:
            if call.result.appraisal or (call.result.ok and call.verdict is None and not call.result.picture):
                yield from self._money_in(call.result.text)
            if pricing := call.result.appraisal and call.result.appraisal.pricing:
                items = (*pricing.removed, *pricing.added)
                amounts = (pricing.direct_saving, *(figure for each in items for figure in (each.rate, each.amount)))
                yield from (WrittenPrice(abs(amount), 0, 0) for amount in amounts)

    @cached_property
    def _sums_in_the_bill(self) -> set[Decimal]:
        rates = [each.rate for line in self._lines for each in line.reference_rates]
        rates += (each.rate for line in self._lines for each in line.build_up if each.rate)
        return {*rates, *(abs(figure) for line in self._lines for figure in (line.rate, line.amount))}

    @cached_property
    def _quantities(self) -> set[Decimal]:
        return {line.quantity for line in self._lines}

    def _money_in(self, text: str) -> Iterator[WrittenPrice]:
        """Prices, and the figures that have cents or stand in a table."""
        yield from prices_in(text, self._currency)
        for figure in figures_in(text, self._currency):
            before, after = text[max(figure.start - 2, 0) : figure.start], text[figure.end : figure.end + 2]
            is_cell = before == "| " and after in (" |", "")
            looks_like_money = is_cell or figure.value.as_tuple().exponent == -2
            if figure.sign or (looks_like_money and figure.value not in self._quantities):
                yield figure
