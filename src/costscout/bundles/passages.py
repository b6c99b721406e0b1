"""Cutting a document into passages to rank, and a passage down to the snippet to show."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from costscout.bundles.headings import CLAUSE_LEVEL, Heading

_PASSAGE_CHARACTERS = 1200
_SNIPPET_CHARACTERS = 350
_LEAD_IN_CHARACTERS = 100

_NUMBERED = re.compile(r"\d+\.\d")
# From the best place to end a passage to the worst. None but the last can fall inside "1 250".
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"(?<=[.!?:])\s*\n\s*\n",
        r"(?<=[.!?])\s+",
        r"\n\s*\n",  # A PDF has these in the middle of sentences too.
        r"(?<![\d−\u00ad])\n",
        r"(?<![\d\s−\u00ad])\s+",
        r"\s",
    )
]


@dataclass(frozen=True, slots=True)
class SearchPassage:
    offset: int
    text: str
    headings: tuple[str, ...]
    """The headings that it stands under, outermost first."""
    clause: tuple[int, int]
    """Where the text under its heading starts and ends."""


def split_passages(text: str, headings: Iterable[Heading]) -> Iterator[SearchPassage]:
    """Passages end at headings, and cover the whole text."""
    trail: dict[int, str] = {}
    start = clause = body = 0
    for heading in headings:
        level = heading.level
        # A heading with nothing but a subheading under it stays with that one.
        if text[body : heading.start].strip() or (level <= max(trail, default=0) and level != CLAUSE_LEVEL):
            yield from _split_section(text, start, (clause, heading.start), tuple(trail.values()))
            start = heading.start
        clause = heading.start
        # A numbered clause ends the one before it, even where only that one was marked as a heading.
        is_clause = level == CLAUSE_LEVEL
        trail = {
            above: name for above, name in trail.items() if above < level and not (is_clause and _NUMBERED.match(name))
        }
        trail[level] = heading.name
        body = heading.end
    yield from _split_section(text, start, (clause, len(text)), tuple(trail.values()))


def snippet_span(text: str, matches: Mapping[int, tuple[str, float]]) -> tuple[int, int]:
    """The stretch that holds most of the query. `matches` gives the query's word and its weight at each offset."""

    def worth(first: int) -> float:
        last = first + _SNIPPET_CHARACTERS - _LEAD_IN_CHARACTERS
        return sum(dict(match for offset, match in matches.items() if first <= offset < last).values())

    anchor = max(matches, key=worth, default=0)
    earliest = min(anchor - _LEAD_IN_CHARACTERS, len(text) - _SNIPPET_CHARACTERS)
    start = _break_between(text, earliest, anchor) if earliest > 0 else 0
    end = start + _SNIPPET_CHARACTERS
    # The cut comes after the last match that the stretch was chosen for, and after the rest of its phrase or number.
    counted = (offset for offset in matches if offset < anchor + _SNIPPET_CHARACTERS - _LEAD_IN_CHARACTERS)
    soonest = max(end - 50, max(counted, default=0) + 30)
    end = _break_between(text, soonest, max(end, soonest) + 50) if max(end, soonest) + 50 < len(text) else len(text)
    stretch = text[start:end]
    return start + len(stretch) - len(stretch.lstrip()), start + len(stretch.rstrip())


def _split_section(
    text: str, start: int, clause: tuple[int, int], headings: tuple[str, ...]
) -> Iterator[SearchPassage]:
    end = clause[1]
    while start < end:
        cut = end
        if end - start > _PASSAGE_CHARACTERS * 3 // 2:
            cut = _break_between(text, start + _PASSAGE_CHARACTERS * 3 // 4, start + _PASSAGE_CHARACTERS * 5 // 4)
        if not text[start:cut].isspace():
            yield SearchPassage(start, text[start:cut], headings, clause)
        start = cut


def _break_between(text: str, earliest: int, latest: int) -> int:
    for pattern in _BREAKS:
        if found := pattern.search(text, earliest, latest):
            return found.end()
    return latest
