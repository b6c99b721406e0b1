"""Where the columns of a printed table are: between its rules, and between the gaps that all its rows leave."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.printed.pieces import Piece, TextLine, joined

_SAMPLED_LINES = 100
_NUMBERED = re.compile(r"(\d+(?:\.\d+)?)( ?)([^\W\d].*)")


class Span(NamedTuple):
    left: float
    right: float

    def overlap(self, other: "Span | Piece") -> float:
        # Without `min` and `max`, since a long print asks this a million times.
        right = self.right if self.right < other.right else other.right
        return right - (self.left if self.left > other.left else other.left)


def find_columns(lines: Sequence[TextLine], titles: Sequence[Piece]) -> list[Span]:
    """`lines` are the table's body, and `titles` its header, which shows the columns that are empty."""
    if not (items := _items(sampled([line for line in lines if line.has_figures]))):
        return []
    lines = [*items, *sampled([line for line in lines if not line.has_figures])]
    spans = _covered_spans([piece for line in items for piece in line.pieces], len(items) // 12)
    if len(dividers := _common_dividers(items)) > 3:
        cells = [Span(*pair) for pair in pairwise(dividers)]
        # Rules may also part whole groups of columns, such as each bidder's.
        spans = [span for span in spans if span.right < dividers[0] or span.left > dividers[-1]] + [
            each for cell in cells for each in _within(cell, spans, items)
        ]
    spans = [part for span in spans for part in _split_between_figures(span, items)]
    rest = [piece for line in lines if len(line.pieces) > 1 for piece in line.pieces]
    # A word in the gap between two columns belongs to one of them.
    strays = [piece for piece in rest if piece.is_figure or unit_kind(piece.text[:12])]
    if len(dividers) <= 3:
        spans = [_with_title(span, [*spans, *strays], titles) for span in spans]
    for piece in [*titles, *strays]:
        if all(span.overlap(piece) <= 0 for span in spans):
            spans.append(Span(piece.left, piece.right))
    words = [piece for line in lines for piece in line.pieces if all(span.overlap(piece) <= 0 for span in spans)]
    spans = sorted(spans + [span for span in _covered_spans(words, len(items) // 5) if len(words) > 2])
    # A sheet sets `a)` at the left of its cell and `2` at the right.
    second = [(piece, line) for line in lines for piece in line.pieces if spans[2:] and spans[1].overlap(piece) > 0]
    if second and all(piece.is_figure and piece is line.pieces[0] for piece, line in second):
        spans[:2] = [Span(spans[0].left, spans[1].right)]
    return spans


def _with_title(span: Span, others: Sequence[Span | Piece], titles: Sequence[Piece]) -> Span:
    """The column, widened to its title. A title at the left of a wide column may not reach the figures at its right."""
    white = max((other.right for other in others if other.right < span.left + 1), default=0)
    start = max((title.left for title in titles if white - 2 < title.left < span.right - 2), default=span.left)
    return Span(min(span.left, max(white, start)), span.right)


def split_off_numbers(lines: Sequence[TextLine], titles: Sequence[Piece]) -> None:
    """Parts a number at the right of its cell from the words of the next cell, which it touches.

    Those words begin where the lines around them do.
    """
    starts = Counter(round(piece.left) for line in sampled(lines) for piece in line.pieces if piece.text[0].isalpha())
    edges = [*(title.left for title in titles), *(left for left, count in starts.most_common(3) if count > 1)]
    for line in lines:
        for index, piece in enumerate(line.pieces[:3]):
            found = not piece.is_figure and _NUMBERED.match(piece.text)
            if not found or any(abs(piece.left - edge) < 1 for edge in edges):
                continue
            number, space, words = found.groups()
            # Without a space, the file does not say where the number ends.
            guess = 0 if space else (piece.right - piece.left) * (len(number) + 0.5) / len(piece.text)
            end = piece.words()[1].left if space else piece.left + guess
            edge = min([*line.dividers, *edges], key=lambda edge: abs(edge - end), default=0)
            if abs(edge - end) < 0.3 * (line.height + guess):
                rest = Piece(edge, piece.right, words, False, piece.boxes[len(space) :])
                line.pieces[index : index + 1] = [Piece(piece.left, edge - 1.5, number, True), rest]
                break


def sampled(lines: Sequence[TextLine]) -> Sequence[TextLine]:
    """About a hundred of the lines.

    The stride is odd, so that items on two lines are not sampled by one of them alone.
    """
    return lines[:: len(lines) // _SAMPLED_LINES | 1]


def fits(spans: Sequence[Span], lines: Sequence[TextLine]) -> bool:
    """Whether the lines could go on a table with these columns."""
    placer, items = Placer(spans), _items(lines)
    if len(items) < 2 or len(items[0].pieces) < 3:
        return True
    fitting = 0
    for line in items:
        figures = [(placer.by_middle(piece), piece) for piece in line.pieces if piece.is_figure]
        fitting += len(dict(figures)) == len(figures) and all(spans[at].overlap(piece) > 0 for at, piece in figures)
    return fitting > 0.7 * len(items)


def _items(lines: Sequence[TextLine]) -> list[TextLine]:
    """The lines that look like items. Sums and footers are shorter, and their labels run across columns."""
    fullest = sorted((len(line.pieces) for line in lines if line.has_figures), reverse=True) or [0]
    least = min(3, fullest[0]) if len(fullest) < 4 else max(min(3, fullest[2]), (fullest[2] + 1) // 2)
    return [line for line in lines if len(line.pieces) >= least and line.has_figures]


def _split_between_figures(span: Span, items: Sequence[TextLine]) -> list[Span]:
    """The span cut into columns, if long figures have closed the gap between them."""
    sample = items[:: len(items) // 40 + 1]
    figures = [[piece for piece in line.pieces if piece.is_figure and span.overlap(piece) > 2] for line in sample]
    ends = sorted(found[0].right for found in figures if len(found) > 1)
    if len(ends) * 2 <= len(sample) or not span.left + 4 < (end := ends[len(ends) // 2]) < span.right - 4:
        return [span]
    return [Span(span.left, end), *_split_between_figures(Span(end + 3, span.right), items)]


def _covered_spans(pieces: Sequence[Piece], stray: int) -> list[Span]:
    """The stretches that pieces cover. Up to `stray` long pieces may cross the gap between two stretches."""
    edges = sorted([(piece.left, 1) for piece in pieces] + [(piece.right, -1) for piece in pieces])
    spans, depth, left = [], 0, 0.0
    for x, step in edges:
        depth += step
        if step > 0 and depth == stray + 1:
            left = x
        elif step < 0 and depth == stray:
            spans.append(Span(left, x))
    rare = [piece for piece in pieces if all(span.overlap(piece) <= 0 for span in spans)] if stray else []
    return sorted(spans + (_covered_spans(rare, 0) if rare else []))


def _common_dividers(items: Sequence[TextLine]) -> list[float]:
    passed = Counter(at for line in items for at in set(line.dividers))
    dividers = sorted(at for at, count in passed.items() if count * 2 >= len(items))
    return [at for before, at in pairwise([-99.0, *dividers]) if at - before > 5]


def _within(cell: Span, spans: Sequence[Span], items: Sequence[TextLine]) -> list[Span]:
    inside = [Span(max(span.left, cell.left), min(span.right, cell.right)) for span in spans if cell.overlap(span) > 2]
    if len(inside) < 2:
        return [cell]
    side_by_side = sum(sum(cell.overlap(piece) > 2 for piece in line.pieces) > 1 for line in items)
    return inside if side_by_side * 2 > len(items) else [cell]


class Placer:
    """Says in which column each piece stands."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans = spans
        self._borders = [(one.right + other.left) / 2 for one, other in pairwise(spans)]

    def by_middle(self, piece: Piece) -> int:
        return bisect_right(self._borders, (piece.left + piece.right) / 2)

    def place(self, piece: Piece) -> list[tuple[int, Piece]]:
        """A text that runs across columns stands where it begins. A figure at its end has a column of its own."""
        first, last = bisect_right(self._borders, piece.left + 2), bisect_right(self._borders, piece.right - 2)
        if first >= last or piece.is_figure:
            return [(self.by_middle(piece), piece)]
        if self.spans[first].right < piece.left + 2:
            first += 1  # it begins in the gap
        elif self.spans[last].left > piece.right - 2 and last == first + 1:
            return [(first, piece)]
        *words, end = piece.words()
        column = self.by_middle(end)
        is_aligned = column > first and abs(self.spans[column].right - end.right) < 6
        if words and is_aligned and (end.is_figure or unit_kind(end.text)):
            return [*self.place(joined(words)), (column, end)]
        return [(first, piece)]
