"""Where two issues of a document differ in their words. Pages, line breaks, case and punctuation do not count."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from costscout.base.text import one_line
from costscout.bundles.document import Document
from costscout.bundles.pages import pages_of
from costscout.bundles.running_heads import without_running_heads
from costscout.costing.items import words
from costscout.results.changes import Difference

_CONTEXT = 6  # words
_LONGEST, _LONGEST_PARAGRAPH = 400, 1200  # characters
PARAGRAPH = re.compile(r"^\|.*|(?:^(?!\|)[^\S\n]*\S.*\n?)+", re.MULTILINE)
"""Or a table's row."""
_SENTENCE_END = re.compile(r"(?<=[^\W_][.!?;:])\s+")
_NOT_TEXT = re.compile(r"~~[^~]{1,5000}~~|</?u>|<br>|^#+ ", re.MULTILINE)  # Struck-out text is deleted text.
# Page numbers move on, and so do the letters of a list when one entry goes.
_NUMBERING = re.compile(
    r"\b[Pp]age \d+(?: of \d+)?(?=\n\n)|(?:(?<=\n\n)(?:[A-Za-z]|\d{1,2})[.)]|(?<=\. )[A-Z]\.)(?=\s)"
)
_LABEL = re.compile(r"(?:[A-Za-z]|\d{1,2})[.)]")
_TABLE_HEAD = re.compile(r"^\|.*\n\|(?: -+ \|)+\n", re.MULTILINE)
_WORD = re.compile(r"\S+")
_EDGE_WORD = re.compile(r"\d{1,9}|[^\W\d_]+")
_MOST_EDGE_WORDS = 40
_MINUS = re.compile(r"(?<![^\s(|])[-−](?=\d)")
_SIGNS = str.maketrans(
    {"±": " plusminus ", "$": " dollar ", "€": " euro ", "£": " pound ", "¥": " yen ", "₹": " rupee "}
)
_TABLE_RULE = re.compile(r"(?<=\|) -{3,} (?=\|)")
_HYPHEN = re.compile(r"(?<=[^\W\d_]) (?=[^\W\d_])")


class _Stretch(NamedTuple):
    key: str
    start: int
    end: int


@dataclass(frozen=True)
class Wording:
    """The text of one file, in the parts that ingest cut it into."""

    parts: Sequence[Document]

    @cached_property
    def whole(self) -> Document:
        places: list[tuple[int, str]] = []
        texts, length, head = [], 0, None
        for part in self.parts:
            text = _NOT_TEXT.sub(lambda found: " " * len(found[0]), part.text)
            # A part that begins within a table repeats its head.
            if (repeated := _TABLE_HEAD.match(text, len(text) - len(text.lstrip()))) and repeated[0] == head:
                text = " " * repeated.end() + text[repeated.end() :]
            head = next(reversed(_TABLE_HEAD.findall(text)), head)
            for offset, marker in part.places:
                if not places or places[-1][1] != marker:
                    places.append((length + offset, marker))
            texts.append(text + "\n\n")
            length += len(texts[-1])
        return Document("", "", "".join(texts), places=tuple(places))

    @cached_property
    def body(self) -> Document:
        """Blank where there may be a header, a footer or numbering. Blanking too much is safe: see `_is_in_both`."""
        numbering = (found.span() for found in _NUMBERING.finditer(self.whole.text))
        return _blanked(_blanked(self.whole, _page_edges(self.whole)), numbering)

    @cached_property
    def sentences(self) -> list[_Stretch]:
        return list(_sentences(self.body.text))

    @cached_property
    def key(self) -> str:
        """Equal for the same text."""
        return _run_together(self.sentences)

    def phrases(self) -> set[int]:
        found = " ".join(each.key for each in self.sentences).split()
        return set(map(hash, zip(found, found[1:], found[2:], strict=False)))

    def passages(self) -> list[Difference]:
        """All that it says, as the paragraphs of a new document."""
        body = without_running_heads(self.whole, ())
        found = (each for each in PARAGRAPH.finditer(body.text) if words(each[0]))
        return [Difference("", _shown(each[0], _LONGEST_PARAGRAPH), "", body.marker_at(each.start())) for each in found]

    def without(self, spans: Iterable[tuple[int, int]]) -> "Wording":
        """`spans` are of `whole`, in order."""
        return Wording([_blanked(self.whole, spans)])


class _Run(NamedTuple):
    """Sentences or words that follow each other, and the text between their neighbours."""

    wording: Wording
    found: Sequence[_Stretch]
    start: int
    end: int

    def part(self, span: range) -> "_Run":
        start = self.found[span.start - 1].end if span.start else self.start
        end = self.found[span.stop].start if span.stop < len(self.found) else self.end
        return _Run(self.wording, self.found[span.start : span.stop], start, end)

    @property
    def keys(self) -> list[str]:
        return [each.key for each in self.found]

    def in_words(self) -> "_Run":
        text = self.wording.body.text
        found = (word for each in self.found for word in _WORD.finditer(text, each.start, each.end))
        return self._replace(found=[_Stretch(key, *word.span()) for word in found if (key := _key(word[0]))])

    def excerpt(self, span: range) -> tuple[str, str]:
        """With a few words on either side, and its place."""
        if not (found := self.found):
            return "", ""
        first, last = max(span.start - _CONTEXT, 0), min(span.stop + _CONTEXT, len(found)) - 1
        text = self.wording.body.text[found[first].start : found[last].end]
        shown = _shown("… " * (first > 0) + text + " …" * (last < len(found) - 1), _LONGEST)
        return shown, self.wording.body.marker_at(found[min(span.start, len(found) - 1)].start)


def differences(old: Wording, new: Wording) -> Iterator[Difference]:
    """Sentences are matched first, and then the words of those that are left."""
    before, after = (_Run(each, each.sentences, 0, len(each.whole.text)) for each in (old, new))
    for ours, theirs in _gaps(before.keys, after.keys):
        gone, come = before.part(ours), after.part(theirs)
        are_rows = all(side.wording.body.text[each.start] == "|" for side in (gone, come) for each in side.found)
        for pair in _same_rows(gone, come) if are_rows else [(gone, come)]:
            yield from _by_word(pair[0].in_words(), pair[1].in_words())


def _by_word(before: _Run, after: _Run) -> Iterator[Difference]:
    """Changes that stand close together are one."""
    found: list[tuple[range, range]] = []
    for ours, theirs in _gaps(before.keys, after.keys):
        gone, come = before.part(ours), after.part(theirs)
        if _run_together(gone.found) == _run_together(come.found):
            continue
        if all(_is_in_both(*pair) or _is_only_a_label(*pair) for pair in ((gone, come), (come, gone))):
            continue
        if found and ours.start - found[-1][0].stop <= 2 * _CONTEXT:
            earlier, other = found.pop()
            ours, theirs = range(earlier.start, ours.stop), range(other.start, theirs.stop)
        found.append((ours, theirs))
    for ours, theirs in found:
        (was, there), (now, here) = before.excerpt(ours), after.excerpt(theirs)
        yield Difference(was, now, there, here)


def _is_in_both(own: _Run, other: _Run) -> bool:
    """Whether the other issue has these words in that very spot, blanked as a header, a footer or a list's letter."""
    whole, body = (each.text[other.start : other.end] for each in (other.wording.whole, other.wording.body))
    return not own.found or (whole != body and f" {' '.join(own.keys)} " in f" {_key(whole)} ")


def _is_only_a_label(own: _Run, other: _Run) -> bool:
    """Of a list that was set otherwise. In "class A." for "class.", the letter has taken the sentence's full stop."""
    text = own.wording.body.text
    if other.found or len(own.found) != 1 or not _LABEL.fullmatch(text, own.found[0].start, own.found[0].end):
        return False
    ours, theirs = (e.wording.whole.text[max(e.start - 9, 0) : e.start].rstrip().endswith(".") for e in (own, other))
    return ours or (not theirs and own.found[0].key.isalpha())


def _same_rows(gone: _Run, come: _Run) -> Iterator[tuple[_Run, _Run]]:
    """A row is known by its first cell, or by being the only one."""

    def rows(side: _Run) -> Iterator[tuple[str, _Run]]:
        for at, row in enumerate(side.found):
            first_cell = side.wording.body.text[row.start + 1 : row.end].partition("|")[0]
            yield "" if len(gone.found) == len(come.found) == 1 else _key(first_cell), side.part(range(at, at + 1))

    waiting: defaultdict[str, deque[_Run]] = defaultdict(deque)
    for name, row in rows(gone):
        waiting[name].append(row)
    pairs = [(waiting[name].popleft() if waiting[name] else gone.part(range(0)), row) for name, row in rows(come)]
    yield from ((row, come.part(range(0))) for left in waiting.values() for row in left)
    yield from pairs


def _blanked(document: Document, spans: Iterable[tuple[int, int]]) -> Document:
    """Every offset stays what it was."""
    text, edges = document.text, [0, *(edge for span in spans for edge in span), len(document.text)]
    kept = (" " * (end - start) if at % 2 else text[start:end] for at, (start, end) in enumerate(pairwise(edges)))
    return replace(document, text="".join(kept))


def _page_edges(document: Document) -> Iterator[tuple[int, int]]:
    """The first and last words of each page that a page nearby has there too, page numbers aside."""
    text, pages = document.text, []
    for number, start, end in pages_of(document):
        found = list(_EDGE_WORD.finditer(text, start, end))
        pages.append((number, (found[:_MOST_EDGE_WORDS], found[::-1][:_MOST_EDGE_WORDS]), start, end))
    for at, (number, (top, bottom), start, end) in enumerate(pages):
        nearby = [*pages[max(at - 2, 0) : at], *pages[at + 1 : at + 3]]
        head = top[: max((_shared(top, edges[0], other - number) for other, edges, *_ in nearby), default=0)]
        foot = bottom[: max((_shared(bottom, edges[1], other - number) for other, edges, *_ in nearby), default=0)]
        if head and foot and foot[-1].start() < head[-1].end():  # The page is another's twin.
            continue
        # Clauses that all begin or end alike seem to belong to the header or the footer, but stand mid-page too.
        middle = " ".join(text[head[-1].end() if head else start : foot[-1].start() if foot else end].split())
        openings = [f". {text[word.start() : head[-1].end()]} " in middle for word in head[:-1]]
        endings = [f" {text[foot[-1].start() : word.end()]}." in middle for word in foot[:-1]]
        if head := head[: [*openings, False, True].index(True)]:
            yield head[0].start(), head[-1].end()
        if foot := foot[: [*endings, False, True].index(True)]:
            yield foot[-1].start(), foot[0].end()


def _shared(ours: Sequence[re.Match[str]], theirs: Sequence[re.Match[str]], step: int) -> int:
    """One word alone is chance, unless it counts the pages."""
    length, counts_pages = 0, False
    for one, other in zip((each[0] for each in ours), (each[0] for each in theirs), strict=False):
        is_counter = one.isdecimal() and other.isdecimal() and int(other) - int(one) == step
        if not is_counter and one != other:
            break
        length, counts_pages = length + 1, counts_pages or is_counter
    return length if length > 1 or counts_pages else 0


def _shown(text: str, limit: int) -> str:
    text = one_line(_TABLE_RULE.sub("", text.replace("**", "")))
    return one_line(re.sub(r"\|(?:\s*\|)+", "|", text).strip("| "), limit)


def _key(text: str) -> str:
    return " ".join(words(_MINUS.sub("minus ", text).translate(_SIGNS)))


def _run_together(stretches: Sequence[_Stretch]) -> str:
    return _HYPHEN.sub("", " ".join(each.key for each in stretches))


def _sentences(text: str) -> Iterator[_Stretch]:
    for paragraph in PARAGRAPH.finditer(text):
        ends = () if paragraph[0].startswith("|") else _SENTENCE_END.finditer(text, *paragraph.span())
        edges = [paragraph.start(), *(found.end() for found in ends), paragraph.end()]
        yield from (_Stretch(key, start, end) for start, end in pairwise(edges) if (key := _key(text[start:end])))


def _gaps(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[range, range]]:
    """The stretches that differ."""
    from rapidfuzz.distance import Levenshtein

    gaps: list[tuple[range, range]] = []
    for (left, top), (right, bottom) in pairwise([(-1, -1), *_anchors(ours, theirs), (len(ours), len(theirs))]):
        if (one := ours[left + 1 : right]) == (other := theirs[top + 1 : bottom]):
            continue
        for step in Levenshtein.opcodes(one, other, score_hint=1):
            if step.tag == "equal":
                continue
            start, other_start = left + 1 + step.src_start, top + 1 + step.dest_start
            if gaps and start == gaps[-1][0].stop:
                start, other_start = (each.start for each in gaps.pop())
            gaps.append((range(start, left + 1 + step.src_end), range(other_start, top + 1 + step.dest_end)))
    return gaps


def _anchors(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[int, int]]:
    """The longest chain of items that each side has just once, in the same order. It keeps the search linear."""
    counts, positions = Counter([*ours, *theirs]), {key: at for at, key in enumerate(theirs)}
    pairs = [(at, positions[key]) for at, key in enumerate(ours) if counts[key] == 2 and key in positions]
    ends: list[int] = []
    lengths = []
    for _, position in pairs:
        length = bisect_left(ends, position)
        ends[length : length + 1] = [position]
        lengths.append(length)
    chain: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - len(chain) - 1:
            chain.append(pair)
    return chain[::-1]
