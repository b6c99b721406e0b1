"""The headings of a text. One from a PDF has no markup, and its headings often run on from the paragraph before."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from costscout.base.text import one_line

CLAUSE_NUMBER = re.compile(r"\d{1,4}(?:\.\d{1,3}){1,5}")
CLAUSE_LEVEL = 7
"""The level of a numbered clause, below all six levels of markdown."""
UNDERLINING = re.compile("</?u>")

_CAPITAL = "A-ZÆØÅÄÖÜ"
_MARKED = re.compile(r"^(#{1,6})[ \t]+(\S.*)", re.MULTILINE)
_ITEM_LABEL = r"(?:(?:Bid|Pay|BID|PAY) )?(?:Item|ITEM)(?: N[oO]\.?)? [\w.-]{0,12}\d[\w ,&.-]{0,40}?(?::| [-–—]) "
_ITEM_TITLE = rf"(?:<u>)?{_ITEM_LABEL}[\d{_CAPITAL}](?:(?! A\. |</u>).){{2,200}}(?:</u>)?"
_ITEM = re.compile(_ITEM_TITLE)
_ITEM_WORD = re.compile("I(?:tem|TEM) ")
_NUMBERED = re.compile(
    rf"""{CLAUSE_NUMBER.pattern}(?P<dot>\.)?[ ]{{1,2}}
      (?: (?-x:{_ITEM_TITLE})
        | <u>[{_CAPITAL}][^<\n]{{2,120}}</u>
        | [{_CAPITAL}]{{4}}[{_CAPITAL} ,;'’/&()-]{{0,120}}?(?=[ ]A\.[ ]|[ ]?$)
        | [{_CAPITAL}](?:\S|[ ](?![ ])){{2,70}}(?=[ ][ ]|[ ]?$))""",
    re.MULTILINE | re.VERBOSE,
)
_BEFORE_A_HEADING = re.compile(r"(?:[^\d\s][.:)] |\d\. |\S  +|^(?:PART|ARTICLE) \d+ [^a-z\n]+ )\Z", re.MULTILINE)
_REFERRING = re.compile(r"\b(?:no|nos|nr|art|sec|para|cl|ref|fig|approx|ca|min|max|pkt|[a-z]\.[a-z])\. \Z", re.I)


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    name: str


def find_headings(text: str) -> Iterator[Heading]:
    """Markdown headings, numbered clauses and pay items, in the order of the text."""
    end = 0
    for heading in sorted([*marked_headings(text), *_clause_headings(text), *_item_headings(text)]):
        if heading.start >= end:
            end = heading.end
            yield heading


def marked_headings(text: str) -> Iterator[Heading]:
    return (_heading(found, found[2], len(found[1])) for found in _MARKED.finditer(text))


def names_an_item(heading: str) -> bool:
    """Whether the heading names a pay item, as "2.6 Bid Item No. R-5: Concrete base" does."""
    return bool(_ITEM.search(heading))


def _clause_headings(text: str) -> Iterator[Heading]:
    for number in CLAUSE_NUMBER.finditer(text):
        if not (found := _NUMBERED.match(text, number.start())):
            continue
        # A number with a full stop in the middle of a line ends a sentence: "as in 601.07. Posts are of steel."
        is_sentence = found["dot"] or found[0].endswith(".")
        if _opens_line(text, found.start()) or (not is_sentence and _may_run_in(text, found.start())):
            yield _heading(found, found[0])


def _item_headings(text: str) -> Iterator[Heading]:
    for word in _ITEM_WORD.finditer(text):
        for start in (word.start() - len(lead) for lead in ("<u>Bid ", "Bid ", "<u>", "")):
            found = _ITEM.match(text, start) if start >= 0 else None
            if found and (_opens_line(text, start) or _may_run_in(text, start)):
                yield _heading(found, found[0])
                break


def _opens_line(text: str, start: int) -> bool:
    return not start or text[start - 1] == "\n"


def _may_run_in(text: str, start: int) -> bool:
    before = text[max(start - 100, 0) : start]
    return bool(_BEFORE_A_HEADING.search(before)) and not _REFERRING.search(before[-10:])


def _heading(found: re.Match[str], name: str, level: int = CLAUSE_LEVEL) -> Heading:
    return Heading(*found.span(), level, one_line(UNDERLINING.sub("", name).strip("#*. \t"), 120))
