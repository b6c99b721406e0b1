"""A document without the headers and footers that stand between the halves of a sentence.

Only lines at a page's edge go, and only if the pages nearby have them too: anything else that a quote leaves out could
be a "not".
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from costscout.bundles.document import Document
from costscout.bundles.pages import pages_of

_Words = list[str]

_TOP, _BOTTOM = 1, -1
_MOST_LINES, _MOST_WORDS = 8, 40
_NEARBY = 4  # pages, which takes in two more of a book's left or right ones
_LEAST_RUN_ON = 4
"""A header may have been joined to the paragraph below it. With this many words, it is known there too."""
_LINE = re.compile(r"^.*[^\W_].*$", re.MULTILINE)
_WORD = re.compile(r"\d{1,9}|(?!u>)[^\W\d_]+")  # The same line is a table's row on one page, and plain on the next.
_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = tuple("x" * tens + ones for tens in range(3) for ones in _ROMAN_ONES)


def without_running_heads(document: Document, parts: Sequence[Document]) -> Document:
    """`parts` are all the documents of the same file, since the pages nearby may be in any of them."""
    own = list(pages_of(document))
    if not own or len(own) != len(document.places):  # Text that is on no page would be skipped.
        return document
    texts: defaultdict[int, str] = defaultdict(str)
    for part in parts or [document]:
        for page, start, end in pages_of(part):
            if own[0][0] - _NEARBY <= page <= own[-1][0] + _NEARBY:
                texts[page] += part.text[start:end] + "\n"
    pages = _Pages(texts)

    text, places = document.text[: own[0][1]], []
    for page, start, end in own:
        places.append((len(text), f"page {page}"))
        body = pages.stripped(pages.stripped(document.text[start:end], page, _TOP), page, _BOTTOM)
        text += body.strip() + "\n\n"
    return replace(document, text=text, places=tuple(places), lines=())


class _Pages:
    """The lines at the top and the foot of each page, listed from the edge inwards.

    A header in columns may be cut into different lines on each page.
    """

    def __init__(self, texts: dict[int, str]) -> None:
        self._lines = {
            (page, edge): [_words(line[0]) for line in _outermost(text, edge)]
            for page, text in texts.items()
            for edge in (_TOP, _BOTTOM)
        }
        self._nearby = {page: [other for other in texts if 0 < abs(other - page) <= _NEARBY] for page in texts}
        self._running = cache(self._find_running)
        self._shared = cache(self._find_shared)

    def stripped(self, text: str, page: int, edge: int) -> str:
        """The text without its header or footer. It is a page's text, or as much of it as one document holds."""
        running, cut = self._running(page, edge), 0 if edge == _TOP else len(text)
        for depth, line in enumerate(_outermost(text, edge)):
            if running[depth : depth + 1] == [words := _words(line[0])]:
                cut = line.end() if edge == _TOP else line.start()
                continue
            if (length := self._run_on(words, page, edge)) >= _LEAST_RUN_ON:
                last = list(_WORD.finditer(text, *line.span()))[::edge][length - 1]
                cut = last.end() if edge == _TOP else last.start()
            break
        return text[cut:] if edge == _TOP else text[:cut]

    def _find_running(self, page: int, edge: int) -> list[_Words]:
        """The header or footer, up to its last sure line: one with the page number, or one that nearby pages repeat."""
        lines, others, sure = self._lines.get((page, edge), []), self._nearby.get(page, []), 0
        for depth, line in enumerate(lines):
            repeats = [other for other in others if self._repeats(line, page, other, edge, depth, other - page)]
            if not repeats:
                break
            is_counter = any(not self._repeats(line, page, other, edge, depth, 0) for other in repeats)
            if is_counter or len(repeats) >= (2 if len(others) > 2 else 1):
                sure = depth + 1
        return lines[:sure]

    def _repeats(self, line: _Words, page: int, other: int, edge: int, depth: int, step: int) -> bool:
        """Whether the other page has the line too, with a page number that is `step` higher."""
        length = len(line) if len(line) >= _LEAST_RUN_ON else None
        beginnings = (theirs[::edge][:length][::edge] for theirs in self._lines[other, edge][: depth + 2])
        if any(len(theirs) == len(line) == _alike(line, theirs, step) for theirs in beginnings):
            return True
        return _covered(line, self._shared(other, page), step) == len(line)

    def _find_shared(self, page: int, other: int) -> list[_Words]:
        """The lines at one page's edges that are made up of phrases from the other's. No sentence of the body is."""
        theirs = self._edges(other)
        return [line for line in self._edges(page) if _covered(line, theirs, other - page) == len(line)]

    def _edges(self, page: int) -> list[_Words]:
        return [line[:_MOST_WORDS] for edge in (_TOP, _BOTTOM) for line in self._lines[page, edge]]

    def _run_on(self, words: _Words, page: int, edge: int) -> int:
        """How many of a line's outer words are the running lines of a page nearby."""
        running = {other: [line[::edge] for line in self._running(other, edge)] for other in self._nearby.get(page, [])}
        return max((_covered(words[::edge], lines, other - page) for other, lines in running.items()), default=0)


def _outermost(text: str, edge: int) -> list[re.Match[str]]:
    return list(_LINE.finditer(text))[::edge][:_MOST_LINES]


def _words(line: str) -> _Words:
    return [word.casefold() for word in _WORD.findall(line)]


def _covered(words: _Words, lines: Sequence[_Words], step: int) -> int:
    """How many of the first words can be put together from phrases of these lines. One word is no phrase."""
    done = 0
    while done < len(words):
        rest = words[done:]
        firsts = {rest[0], *_numbered_on(rest[0], step)}
        starts = ((line, n) for line in lines if not firsts.isdisjoint(line) for n, w in enumerate(line) if w in firsts)
        if (longest := max((_alike(rest, line[n:], step) for line, n in starts), default=0)) < 2:
            break
        done += longest
    return done


def _alike(ours: _Words, theirs: _Words, step: int) -> int:
    """How many first words are the same, or are numbers that go up with the page."""
    for count, (one, other) in enumerate(zip(ours, theirs, strict=False)):
        if one != other and other not in _numbered_on(one, step):
            return count
    return min(len(ours), len(theirs))


def _numbered_on(word: str, step: int) -> Sequence[str]:
    """How a page number would be written `step` pages later."""
    if word.isdecimal():
        return str(int(word) + step), f"{int(word) + step:0{len(word)}}"
    number = _ROMAN.index(word) + step if word in _ROMAN else 0
    return _ROMAN[number : number + 1] if number > 0 else ()
