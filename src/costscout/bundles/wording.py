"""The text of a file in the form in which two issues of it are compared: without headers, footers and typography."""

import re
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
from costscout.costing.measures.numbers import possible_values
from costscout.results.changes import Difference

_LONGEST_PARAGRAPH = 1200  # characters
PARAGRAPH = re.compile(r"^\|.*|(?:^(?!\|)[^\S\n]*\S.*\n?)+", re.MULTILINE)
"""Matches a paragraph, or one row of a table."""
_SENTENCE_END = re.compile(r"(?<=[^\W_][.!?;:])\s+")
_NOT_TEXT = re.compile(r"~~[^~]{1,5000}~~|</?u>|<br>|^#+ ", re.MULTILINE)  # Struck-out text is deleted text.
# Page numbers move on, and so do the letters of a list when one entry goes.
_NUMBERING = re.compile(
    r"\b[Pp]age \d+(?: of \d+)?(?=\n\n)|(?:(?<=\n\n)(?:[A-Za-z]|\d{1,2})[.)]|(?<=\. )[A-Z]\.)(?=\s)"
)
_TABLE_HEAD = re.compile(r"^\|.*\n\|(?: -+ \|)+\n", re.MULTILINE)
_EDGE_WORD = re.compile(r"\d{1,9}|[^\W\d_]+")
_MOST_EDGE_WORDS = 40
_MINUS = re.compile(r"(?<![^\s(|])[-−](?=\d)")
_SIGNS = str.maketrans(
    {"±": " plusminus ", "$": " dollar ", "€": " euro ", "£": " pound ", "¥": " yen ", "₹": " rupee "}
)
_TABLE_RULE = re.compile(r"(?<=\|) -{3,} (?=\|)")
_SPACE_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d_]) (?=[^\W\d_])")
_FIGURE_WITH_MARKS = re.compile(r"(?<![\d.,])\d+(?:,\d+|[.,]\d+(?:[.,]\d+)+)(?![.,]?\d)")


class Segment(NamedTuple):
    """A sentence, a table's row or a word: what it is compared by, and where it stands."""

    key: str
    start: int
    end: int


@dataclass(frozen=True)
class Wording:
    """The text of one file, in the parts that ingest cut it into."""

    parts: Sequence[Document]

    @cached_property
    def whole(self) -> Document:
        """The parts joined again, without markup and struck-out text."""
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
        """`whole`, with spaces for what may be a header, a footer or numbering.

        Blanking too much is safe, since `differences` looks at `whole` again before it reports a change.
        """
        numbering = (found.span() for found in _NUMBERING.finditer(self.whole.text))
        return _blanked(_blanked(self.whole, _page_edges(self.whole)), numbering)

    @cached_property
    def sentences(self) -> list[Segment]:
        return list(_sentences(self.body.text))

    @cached_property
    def key(self) -> str:
        """Equal for two files with the same wording."""
        return run_together(self.sentences)

    def phrases(self) -> set[int]:
        """The hash of each three words in a row."""
        found = " ".join(each.key for each in self.sentences).split()
        return set(map(hash, zip(found, found[1:], found[2:], strict=False)))

    def passages(self) -> list[Difference]:
        """Each paragraph as an addition, for a document that the other side lacks."""
        body = without_running_heads(self.whole, ())
        found = (each for each in PARAGRAPH.finditer(body.text) if words(each[0]))
        return [
            Difference("", excerpt_of(each[0], _LONGEST_PARAGRAPH), "", body.marker_at(each.start())) for each in found
        ]

    def without(self, spans: Iterable[tuple[int, int]]) -> "Wording":
        """A copy with these spans of `whole` blanked. They must be in order."""
        return Wording([_blanked(self.whole, spans)])


def _blanked(document: Document, spans: Iterable[tuple[int, int]]) -> Document:
    """The document with spaces in these spans, so that every offset stays true."""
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
        if head and foot and foot[-1].start() < head[-1].end():  # The whole page repeats another.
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
    """How many opening words two pages share, `step` pages apart. One alone is chance, unless it is the page number."""
    length, counts_pages = 0, False
    for one, other in zip((each[0] for each in ours), (each[0] for each in theirs), strict=False):
        is_counter = one.isdecimal() and other.isdecimal() and int(other) - int(one) == step
        if not is_counter and one != other:
            break
        length, counts_pages = length + 1, counts_pages or is_counter
    return length if length > 1 or counts_pages else 0


def excerpt_of(text: str, limit: int) -> str:
    text = one_line(_TABLE_RULE.sub("", text.replace("**", "")))
    return one_line(re.sub(r"\|(?:\s*\|)+", "|", text).strip("| "), limit)


def key_of(text: str) -> str:
    """Equal for texts with the same words, figures and signs."""
    text = _FIGURE_WITH_MARKS.sub(_by_value, text)
    return " ".join(words(_MINUS.sub("minus ", text).translate(_SIGNS)))


def _by_value(figure: re.Match[str]) -> str:
    """`words` takes a comma for a point. That is right for 1,5 and 1.5, but 1,500 and 1.500 may be far apart."""
    values = possible_values(figure[0])
    return f"{values.pop():f}" if len(values) == 1 else figure[0].replace(",", " comma ") if values else figure[0]


def run_together(segments: Sequence[Segment]) -> str:
    """Their keys without the spaces between words, so that a word that is split in one issue is no change."""
    return _SPACE_BETWEEN_LETTERS.sub("", " ".join(each.key for each in segments))


def _sentences(text: str) -> Iterator[Segment]:
    for paragraph in PARAGRAPH.finditer(text):
        ends = () if paragraph[0].startswith("|") else _SENTENCE_END.finditer(text, *paragraph.span())
        edges = [paragraph.start(), *(found.end() for found in ends), paragraph.end()]
        yield from (Segment(key, start, end) for start, end in pairwise(edges) if (key := key_of(text[start:end])))
