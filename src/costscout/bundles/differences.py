"""Where two issues of a document differ in their words. Pages, line breaks, case and punctuation do not count."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from costscout.bundles.wording import Segment, Wording, excerpt_of, key_of, run_together
from costscout.results.changes import Difference

_CONTEXT = 6  # words
_LONGEST = 400  # characters
_LABEL = re.compile(r"(?:[A-Za-z]|\d{1,2})[.)]")
_WORD = re.compile(r"\S+")


class _Run(NamedTuple):
    """Sentences or words that follow each other, and the text between their neighbours."""

    wording: Wording
    found: Sequence[Segment]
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
        return self._replace(found=[Segment(key, *word.span()) for word in found if (key := key_of(word[0]))])

    def excerpt(self, span: range) -> tuple[str, str]:
        """The text of these words with a few more on either side, and its place."""
        if not (found := self.found):
            return "", ""
        first, last = max(span.start - _CONTEXT, 0), min(span.stop + _CONTEXT, len(found)) - 1
        text = self.wording.body.text[found[first].start : found[last].end]
        shown = excerpt_of("… " * (first > 0) + text + " …" * (last < len(found) - 1), _LONGEST)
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
    """Changes that stand close together are reported as one."""
    found: list[tuple[range, range]] = []
    for ours, theirs in _gaps(before.keys, after.keys):
        gone, come = before.part(ours), after.part(theirs)
        if run_together(gone.found) == run_together(come.found):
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
    return not own.found or (whole != body and f" {' '.join(own.keys)} " in f" {key_of(whole)} ")


def _is_only_a_label(own: _Run, other: _Run) -> bool:
    """Whether the only new word is the letter or number of a list entry.

    In "class A." for "class.", the letter is no such label: it has taken the sentence's full stop.
    """
    text = own.wording.body.text
    if other.found or len(own.found) != 1 or not _LABEL.fullmatch(text, own.found[0].start, own.found[0].end):
        return False
    ours, theirs = (e.wording.whole.text[max(e.start - 9, 0) : e.start].rstrip().endswith(".") for e in (own, other))
    return ours or (not theirs and own.found[0].key.isalpha())


def _same_rows(gone: _Run, come: _Run) -> Iterator[tuple[_Run, _Run]]:
    """Pairs old and new rows by their first cell. If each side has only one, those two are a pair."""

    def rows(side: _Run) -> Iterator[tuple[str, _Run]]:
        for at, row in enumerate(side.found):
            first_cell = side.wording.body.text[row.start + 1 : row.end].partition("|")[0]
            yield "" if len(gone.found) == len(come.found) == 1 else key_of(first_cell), side.part(range(at, at + 1))

    waiting: defaultdict[str, deque[_Run]] = defaultdict(deque)
    for name, row in rows(gone):
        waiting[name].append(row)
    pairs = [(waiting[name].popleft() if waiting[name] else gone.part(range(0)), row) for name, row in rows(come)]
    yield from ((row, come.part(range(0))) for left in waiting.values() for row in left)
    yield from pairs


def _gaps(ours: Sequence[str], theirs: Sequence[str]) -> list[tuple[range, range]]:
    """The ranges of the two lists that differ, in pairs."""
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
