"""Naming each part of a split document after the heading that covers most of its text."""

import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from costscout.base.text import one_line
from costscout.bundles.headings import CLAUSE_LEVEL, find_headings
from costscout.ingest.passages import Passage, clause_number

_TITLE_LENGTH = 100
_NO_HEADING = re.compile(r"(?i)\b(?:intentionally (?:left )?blank|left blank|end of (?:section|document))\b")
_NUMBER = re.compile(r"(?:^|(?<= ))\d+(?:\.\d+)+\b|^\d+\b")
_MID_LINE_CLAUSE = re.compile(r"(?<![\w.])(\d\d?\.\d\d?)[ |]+[A-Z]{4}")
SECTION = re.compile(r"(?m)^SECTION (\d\d ?\d\d ?\d\d?(?:\.\d\d)?)\b\n?(?:(?! ?PART \d).){0,80}")
_SECTION_LEVEL = 0


class PartName(NamedTuple):
    heading: str
    """Empty if no heading covers most of the part."""
    continues: bool
    """The part is not the beginning of what `heading` covers."""
    clauses: str = ""
    """For a part without a heading: its first and last clause, as in "2.4 to 2.12"."""


@dataclass(frozen=True, eq=False)
class _Heading:
    text: str
    """Empty where only its number is sure."""
    level: int
    number: str
    is_guessed: bool
    """Whether it was guessed from the size of its letters, as in a PDF. Its level is then unreliable."""

    def covers(self, later: "_Heading") -> bool:
        if _SECTION_LEVEL in (self.level, later.level):
            return self.level < later.level
        if self.number and later.number:
            return later.number.startswith(f"{self.number}.")
        if later.number and self.is_guessed:
            return False
        return self.level < later.level or (self.is_guessed and bool(self.number) and self.level == later.level)


def clause_heading(passage: Passage) -> str | None:
    """The unmarked heading that a paragraph begins with."""
    first = next(find_headings(passage.text[:400]), None) if is_prose(passage) else None
    return first.name if first and first.start == 0 and first.level == CLAUSE_LEVEL else None


def section_openings(passages: Sequence[Passage]) -> dict[int, str]:
    """The heading of each section of a project manual, by its passage's position. Repeats are page headers."""
    firsts: dict[str, tuple[int, str]] = {}
    for position, passage in enumerate(passages):
        if found := SECTION.match(passage.text):
            following = "".join(each.text for each in passages[position + 1 : position + 2])
            has_title_below = found.end() == found.end(1) and following.isupper() and not following.startswith("PART")
            title = f"{found[0]} {following[:60]}" if has_title_below else found[0]
            firsts.setdefault(found[1], (position, one_line(title)))
    return dict(firsts.values()) if len(firsts) > 1 else {}


def is_prose(passage: Passage) -> bool:
    return not passage.level and not passage.text.startswith(("|", "```"))


def name_parts(parts: Sequence[Sequence[Passage]], sections: Mapping[int, str]) -> list[PartName]:
    names, trail, after_heading = [], list[_Heading](), False
    positions = itertools.count()
    for passages in parts:
        covered, opened = Counter(dict.fromkeys(trail, 0)), []
        for passage in passages:
            section = sections.get(next(positions))
            heading = _Heading(section, _SECTION_LEVEL, "", False) if section else _heading_of(passage)
            is_second_line = (
                heading and after_heading and heading.is_guessed and not heading.number and trail[-1].number
            )
            after_heading = bool(heading and passage.level)
            for each in [*([heading] if heading and not is_second_line else []), *_mid_line_clauses(passage)]:
                trail = [*(outer for outer in trail if outer.covers(each)), each]
                covered[each] = 0
                opened.append(each)
            covered.update(dict.fromkeys(trail, len(passage.text)))
        size = sum(len(passage.text) for passage in passages)
        covering = [each for each, count in covered.items() if each.text and 2 * count > size]
        if len(parts) == 1:  # A whole file goes by its title or its own name, and not by its longest clause.
            covering = [each for each in covering if each is opened[0] and each.level < CLAUSE_LEVEL]
        names.append(_name(covering, opened, [each for each, count in covered.items() if count or each in opened]))
    return names


def _name(covering: list[_Heading], opened: list[_Heading], every: list[_Heading]) -> PartName:
    """All three lists are in the order of the text, so an outer heading comes before those inside it."""
    if covering and covering[0].level == _SECTION_LEVEL:  # Each section of a manual has its "1.01 Description".
        return PartName(covering[0].text, covering[0] not in opened)
    if own := [each for each in covering if each in opened]:
        return PartName(own[0].text[:_TITLE_LENGTH], False)
    if covering:
        return PartName(covering[-1].text[:_TITLE_LENGTH], True)
    numbers = sorted(
        (each.number for each in every if each.number), key=lambda each: [*map(int, re.findall(r"\d+", each))]
    )
    ends = numbers or [each.text[:40] for each in every]
    return PartName("", True, f"{ends[0]} to {ends[-1]}" if len(set(ends)) > 1 else "")


def _mid_line_clauses(passage: Passage) -> list[_Heading]:
    """Clause numbers in mid-line or in a table, where a PDF's columns were read across. Each ends the clause before."""
    if passage.level or not passage.place.startswith("page "):
        return []
    found = _MID_LINE_CLAUSE.finditer(passage.text, len(clause_heading(passage) or ""))
    return [_Heading("", CLAUSE_LEVEL, each[1], True) for each in found]


def _heading_of(passage: Passage) -> _Heading | None:
    text = passage.text if passage.level else clause_heading(passage)
    if not text or _NO_HEADING.search(text):
        return None
    # "ARTICLE 3 - DUTIES 3.01 REVIEW" is two headings that were printed one above the other.
    numbers = _NUMBER.findall(text) if text.startswith(("ARTICLE", "PART")) else []
    number = clause_number(Passage(text, level=1)) or "".join(numbers[-1:])
    return _Heading(text, passage.level or CLAUSE_LEVEL, number, passage.place.startswith("page "))
