"""Where two issues of a document differ in their words. Pages, line breaks, case and punctuation do not count."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from costscout.base.text import one_line
from costscout.bundles.document import Document
from costscout.bundles.running_heads import without_running_heads
from costscout.costing.items import words

_CONTEXT = 6  # words
_LONGEST, _LONGEST_PARAGRAPH = 400, 1200  # characters
PARAGRAPH = re.compile(r"^\|.*|(?:^(?!\|)[^\S\n]*\S.*\n?)+", re.MULTILINE)
"""Or a table's row."""
_SENTENCE_END = re.compile(r"(?<=[^\W_][.!?;:])\s+")
# Struck-out text is deleted text, and the letters of a list move on when one entry goes.
_NOT_TEXT = re.compile(r"~~[^~]{1,5000}~~|</?u>|<br>|^#+ |(?<=\n\n)(?:[A-Za-z]|\d{1,2})[.)] ", re.MULTILINE)
_TABLE_HEAD = re.compile(r"^\|.*\n\|(?: -+ \|)+\n", re.MULTILINE)
_MINUS = re.compile(r"(?<![^\s(|])[-−](?=\d)")
_HYPHEN = re.compile(r"(?<=[^\W\d_]) (?=[^\W\d_])")


class Difference(NamedTuple):
    """One side is empty where text only came or went."""

    before: str
    after: str
    old_place: str = ""
    new_place: str = ""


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
            text = _NOT_TEXT.sub(lambda found: " " * len(found[0]), "\n\n" + part.text)[2:]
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
        return without_running_heads(self.whole, ())

    @cached_property
    def sentences(self) -> list[_Stretch]:
        return list(_sentences(self.body.text))

    @cached_property
    def key(self) -> str:
        """Equal for the same text."""
        return _run_together(self.sentences)

    @cached_property
    def running_heads(self) -> set[str]:
        return {each.key for each in _sentences(self.whole.text)} - {each.key for each in self.sentences}

    def phrases(self) -> set[int]:
        found = " ".join(each.key for each in self.sentences).split()
        return set(map(hash, zip(found, found[1:], found[2:], strict=False)))

    def passages(self) -> list[Difference]:
        """All that it says, as the paragraphs of a new document."""
        found = (each for each in PARAGRAPH.finditer(self.body.text) if words(each[0]))
        return [
            Difference("", _shown(each[0], _LONGEST_PARAGRAPH), "", self.body.marker_at(each.start())) for each in found
        ]

    def without(self, spans: Sequence[tuple[int, int]]) -> "Wording":
        """`spans` are of `whole`, in order."""
        text, edges = self.whole.text, [0, *(edge for span in spans for edge in span), len(self.whole.text)]
        kept = (" " * (b - a) if number % 2 else text[a:b] for number, (a, b) in enumerate(pairwise(edges)))
        return Wording([replace(self.whole, text="".join(kept))])


def differences(old: Wording, new: Wording) -> Iterator[Difference]:
    """Sentences are matched first, and then the words of those that are left."""
    for gap in _gaps([each.key for each in old.sentences], [each.key for each in new.sentences], 0):
        # What is a footer in one issue may have been joined to the text in the other.
        gone, come = (
            [each for each in own.sentences[span.start : span.stop] if each.key not in other.running_heads]
            for own, other, span in zip((old, new), (new, old), gap, strict=True)
        )
        if _run_together(gone) == _run_together(come):
            continue
        are_rows = all(own.body.text[each.start] == "|" for own, side in ((old, gone), (new, come)) for each in side)
        yield from _by_row(old, gone, new, come) if are_rows else _by_word(old, gone, new, come)


def _by_word(old: Wording, gone: Sequence[_Stretch], new: Wording, come: Sequence[_Stretch]) -> Iterator[Difference]:
    before, after = ([word for each in side for word in _words(own, each)] for own, side in ((old, gone), (new, come)))
    for ours, theirs in _gaps([each.key for each in before], [each.key for each in after], 2 * _CONTEXT):
        if _run_together(before[ours.start : ours.stop]) != _run_together(after[theirs.start : theirs.stop]):
            (was, there), (now, here) = _excerpt(old, before, ours), _excerpt(new, after, theirs)
            yield Difference(was, now, there, here)


def _by_row(old: Wording, gone: Sequence[_Stretch], new: Wording, come: Sequence[_Stretch]) -> Iterator[Difference]:
    """A row is known by its first cell, or by being the only one."""

    def name(wording: Wording, row: _Stretch) -> str:
        return "" if len(gone) == len(come) == 1 else wording.body.text[row.start : row.end].split("|")[1]

    waiting = defaultdict(deque[_Stretch])
    for row in gone:
        waiting[name(old, row)].append(row)
    pairs: list[tuple[list[_Stretch], list[_Stretch]]] = [
        ([alike.popleft()] if (alike := waiting.get(name(new, row))) else [], [row]) for row in come
    ]
    for before, after in [*(([row], []) for rows in waiting.values() for row in rows), *pairs]:
        if max(len(row.key) for row in (*before, *after)) > _LONGEST // 2:
            yield from _by_word(old, before, new, after)
        elif _run_together(before) != _run_together(after):
            (was, there), (now, here) = _excerpt(old, before, range(1)), _excerpt(new, after, range(1))
            yield Difference(was, now, there, here)


def _shown(text: str, limit: int) -> str:
    return one_line(re.sub(r"\|(?:\s*\|)+", "|", one_line(text.replace("**", ""))).strip("| "), limit)


def _key(text: str) -> str:
    return " ".join(words(_MINUS.sub("minus ", text)))


def _run_together(stretches: Sequence[_Stretch]) -> str:
    return _HYPHEN.sub("", " ".join(each.key for each in stretches))


def _sentences(text: str) -> Iterator[_Stretch]:
    for paragraph in PARAGRAPH.finditer(text):
        ends = () if paragraph[0].startswith("|") else _SENTENCE_END.finditer(text, *paragraph.span())
        edges = [paragraph.start(), *(found.end() for found in ends), paragraph.end()]
        yield from (_Stretch(key, start, end) for start, end in pairwise(edges) if (key := _key(text[start:end])))


def _words(wording: Wording, sentence: _Stretch) -> Iterator[_Stretch]:
    found = re.compile(r"\S+").finditer(wording.body.text, sentence.start, sentence.end)
    return (_Stretch(key, *each.span()) for each in found if (key := _key(each[0])))


def _excerpt(wording: Wording, found: Sequence[_Stretch], span: range) -> tuple[str, str]:
    """With a few words on either side, and its place."""
    if not found:
        return "", ""
    first, last = max(span.start - _CONTEXT, 0), min(span.stop + _CONTEXT, len(found)) - 1
    text = wording.body.text[found[first].start : found[last].end]
    shown = _shown("… " * (first > 0) + text + " …" * (last < len(found) - 1), _LONGEST)
    return shown, wording.body.marker_at(found[min(span.start, len(found) - 1)].start)


def _gaps(ours: Sequence[str], theirs: Sequence[str], apart: int) -> list[tuple[range, range]]:
    """The stretches that differ. Those with no more than `apart` equal items between them are one."""
    from rapidfuzz.distance import Levenshtein

    gaps: list[tuple[range, range]] = []
    for (left, top), (right, bottom) in pairwise([(-1, -1), *_anchors(ours, theirs), (len(ours), len(theirs))]):
        if (one := ours[left + 1 : right]) == (other := theirs[top + 1 : bottom]):
            continue
        for step in Levenshtein.opcodes(one, other, score_hint=1):
            if step.tag == "equal":
                continue
            start, other_start = left + 1 + step.src_start, top + 1 + step.dest_start
            if gaps and start - gaps[-1][0].stop <= apart:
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
