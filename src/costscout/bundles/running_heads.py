"""A document without the headers and footers that stand between the halves of a sentence.

Only whole lines at a page's edge go, and only if the pages nearby have them in the same place: anything else that a
quote leaves out could be a "not".
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import takewhile

from costscout.bundles.document import Document
from costscout.bundles.pages import pages_of

_MOST_LINES = 8
_NEARBY = 4  # pages, which takes in two more of a book's left or right ones
_LINE = re.compile(r"^.*[^\W_].*$", re.MULTILINE)
_WORD = re.compile(r"\d{1,9}|[^\W\d_]+")
_TAG = re.compile(r"</?u>")

_Edges = dict[int, list[list[str]]]
"""By page, the words of each line from its top or its bottom inwards."""


def without_running_heads(document: Document, parts: Sequence[Document]) -> Document:
    """`parts` are all the documents of its file, in which the pages nearby may stand."""
    texts: defaultdict[int, str] = defaultdict(str)
    own = [page for page, _, _ in pages_of(document)]
    for part in parts or [document]:
        for page, start, end in pages_of(part):
            if own and min(own) - _NEARBY <= page <= max(own) + _NEARBY:
                texts[page] += part.text[start:end] + "\n"
    lines = {page: _LINE.findall(text) for page, text in texts.items()}
    tops = {page: list(map(_words, each[:_MOST_LINES])) for page, each in lines.items()}
    bottoms = {page: list(map(_words, each[: -_MOST_LINES - 1 : -1])) for page, each in lines.items()}

    text, places = document.text[: document.places[0][0]] if document.places else "", []
    for page, start, end in pages_of(document):
        own_lines = list(_LINE.finditer(document.text, start, end))
        head = _leading(own_lines, _running(tops, page))
        foot = _leading(reversed(own_lines[len(head) :]), _running(bottoms, page))
        places.append((len(text), f"page {page}"))
        body = document.text[head[-1].end() if head else start : foot[-1].start() if foot else end]
        text += body.strip("\n") + "\n\n"
    # With markers of other kinds, some of its text is on no page, and would be skipped.
    return (
        replace(document, text=text, places=tuple(places), lines=()) if len(own) == len(document.places) else document
    )


def _words(line: str) -> list[str]:
    """The same line is a table's row on one page and plain text on the next."""
    return _WORD.findall(_TAG.sub("", line).casefold())


def _leading(lines: Iterable[re.Match[str]], running: Sequence[list[str]]) -> list[re.Match[str]]:
    pairs = takewhile(lambda pair: _words(pair[0][0]) == pair[1], zip(lines, running, strict=False))
    return [line for line, _ in pairs]


def _running(edges: _Edges, page: int) -> list[list[str]]:
    """One repeat is enough for a line that counts the pages, or where there is no third page to ask."""
    others = [other for other in edges if 0 < abs(other - page) <= _NEARBY]

    def repeats(depth: int, is_alike: Callable[[list[str], list[str], int], bool]) -> int:
        ours = edges[page][depth]
        return sum(
            any(is_alike(ours, theirs, other - page) for theirs in edges[other][: depth + 2]) for other in others
        )

    def is_running(depth: int) -> bool:
        same = repeats(depth, lambda ours, theirs, _: ours == theirs)
        return same >= (2 if len(others) > 2 else 1) or repeats(depth, _counts_pages) > 0

    return [edges[page][depth] for depth in takewhile(is_running, range(len(edges.get(page, ()))))]


def _counts_pages(ours: list[str], theirs: list[str], step: int) -> bool:
    if len(ours) != len(theirs):
        return False
    different = [(one, other) for one, other in zip(ours, theirs, strict=True) if one != other]
    return bool(different) and all(a.isdecimal() and b.isdecimal() and int(b) - int(a) == step for a, b in different)
