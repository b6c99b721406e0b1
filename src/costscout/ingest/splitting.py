"""Cutting a document into parts that a model can read at once, at the strongest boundaries that will do."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from costscout.bundles.headings import CLAUSE_LEVEL, find_headings
from costscout.ingest.part_names import SECTION, PartName, clause_heading, is_prose, name_parts, section_openings
from costscout.ingest.passages import Passage, clause_number

LARGEST_PART = 10_000
"""In characters. Even with a small part joined to it, a model reads this in one call."""
SMALLEST_PART = 1_000
"""A part with fewer characters joins the next, so that no heading is left without its text."""

# How well a part begins with a passage: the lower the better. Headings rank by their level, 1 to 6.
_CLAUSE, _NEW_PAGE, _PARAGRAPH, _TABLE_ROW = 10, 20, 21, 22


@dataclass(frozen=True, slots=True)
class Part:
    name: PartName
    passages: Sequence[Passage]

    @property
    def extent(self) -> str:
        """Such as `pages 4-6`. Other kinds of place are too long to name two, so it is the one where it begins."""
        first, last = self.passages[0].place, self.passages[-1].place
        if first != last and first.startswith("page ") and last.startswith("page "):
            return f"pages {first.removeprefix('page ')}-{last.removeprefix('page ')}"
        return first

    @property
    def label(self) -> str:
        """The start of the file name of a part that does not begin with a heading."""
        is_said_twice = self.name.clauses and self.extent.startswith("clause ")
        return f"{(self.name.heading or self.name.clauses)[:30]} {'' if is_said_twice else self.extent}"


def split(passages: Sequence[Passage]) -> list[Part]:
    pieces = [piece for passage in passages for clause in _by_clause(passage) for piece in _within_size(clause)]
    sections = section_openings(pieces)
    spans = _Cutter(pieces, sections).cut(range(len(pieces))) if pieces else []
    parts = [pieces[span.start : span.stop] for span in spans]
    return list(map(Part, name_parts(parts, sections), parts))


class _Cutter:
    def __init__(self, passages: Sequence[Passage], sections: Collection[int]) -> None:
        self._offsets = list(accumulate((len(passage.text) + 2 for passage in passages), initial=0))
        self._ranks = [0, *(_rank(passage, before) for before, passage in pairwise(passages))]
        for position in sections:
            self._ranks[position] = 0

    def cut(self, span: range) -> list[range]:
        if len(span) == 1 or self._size(span) <= LARGEST_PART:
            return [span]
        best = min(self._ranks[index] for index in span[1:])
        starts = [span.start, *(index for index in span[1:] if self._ranks[index] == best), span.stop]
        spans: list[range] = []
        for start, stop in pairwise(starts):
            first, *rest = self.cut(range(start, stop))
            if spans and self._belong_together(spans[-1], first):
                first = range(spans.pop().start, first.stop)
            spans += [first, *rest]
        return spans

    def _belong_together(self, before: range, after: range) -> bool:
        size = self._size(before) + self._size(after)
        if self._size(before) < SMALLEST_PART:
            return size <= LARGEST_PART + SMALLEST_PART
        return self._ranks[after.start] >= _CLAUSE and size <= LARGEST_PART

    def _size(self, span: range) -> int:
        return self._offsets[span.stop] - self._offsets[span.start]


def _rank(passage: Passage, before: Passage) -> int:
    # In a PDF, which clauses pass for headings is down to their typeface.
    if passage.level and not (passage.place.startswith("page ") and "." in (clause_number(passage) or "")):
        return passage.level
    if passage.table_head:
        return _TABLE_ROW
    heading = clause_heading(passage)
    if number := clause_number(Passage(heading) if heading else passage):
        return _CLAUSE + number.count(".")
    if heading:
        return _CLAUSE + 1
    return _PARAGRAPH if passage.place == before.place else _NEW_PAGE


def _by_clause(passage: Passage) -> Iterator[Passage]:
    """The passage cut where each clause begins. In a PDF's text, a clause often runs on from the paragraph before."""
    starts = []
    if passage.place.startswith("page ") and is_prose(passage):
        clauses = (each.start for each in find_headings(passage.text) if each.level == CLAUSE_LEVEL)
        starts = sorted({*clauses, *(found.start() for found in SECTION.finditer(passage.text))})
    if not any(starts):
        yield passage
        return
    for start, end in pairwise([0, *starts, len(passage.text)]):
        if text := passage.text[start:end].rstrip():
            yield replace(passage, text=text)


def _within_size(passage: Passage) -> Iterator[Passage]:
    """An overlong passage is cut after a line, a sentence or a word, whichever can be had."""
    text, start = passage.text, 0
    while len(text) - start > LARGEST_PART:
        limit = start + LARGEST_PART
        found = (text.rfind(mark, start + SMALLEST_PART, limit) for mark in ("\n", ". ", " "))
        end = next((position + 1 for position in found if position >= 0), limit)
        yield replace(passage, text=text[start:end].strip(), level=0)
        start = end
    yield replace(passage, text=text[start:].strip(), level=0) if start else passage
