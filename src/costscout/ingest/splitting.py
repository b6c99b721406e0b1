"""Cutting a document into parts that a model can read at once, at the strongest boundaries that will do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from costscout.ingest.passages import Passage, clause_number

LARGEST_PART = 12_000
SMALLEST_PART = 1_000
"""A part with fewer characters joins the next, so that no heading is left without its text."""

# How well a part begins with a passage: the lower the better. Headings rank by their level, 1 to 6.
_CLAUSE, _NEW_PAGE, _PARAGRAPH, _TABLE_ROW = 10, 20, 21, 22
_TITLE_LENGTH = 100


@dataclass(frozen=True, slots=True)
class Part:
    heading: str
    """The heading that it begins with or stands under; empty if there is none."""
    continues: bool
    """It begins in the middle of what `heading` covers."""
    passages: Sequence[Passage]


def split(passages: Sequence[Passage]) -> list[Part]:
    pieces = [piece for passage in passages for piece in _within_size(passage)]
    parts: list[Part] = []
    heading = ""
    for span in _Cutter(pieces).cut(range(len(pieces))) if pieces else ():
        own = pieces[span.start : span.stop]
        headings = [passage.text for passage in own if passage.level]
        opens = bool(own[0].level or (headings and not parts))
        parts.append(Part((headings[0] if opens else heading)[:_TITLE_LENGTH], not opens, own))
        heading = headings[-1] if headings else heading
    return parts


class _Cutter:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._offsets = list(accumulate((len(passage.text) + 2 for passage in passages), initial=0))
        self._ranks = [0, *(_rank(passage, before) for before, passage in pairwise(passages))]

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
    if passage.level:
        return passage.level
    if passage.table_head:
        return _TABLE_ROW
    if number := clause_number(passage):
        return _CLAUSE + number.count(".")
    return _PARAGRAPH if passage.place == before.place else _NEW_PAGE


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
