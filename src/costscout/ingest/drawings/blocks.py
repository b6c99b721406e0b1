"""A sheet's lines as notes, callouts and tables, in an order that keeps each column together."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from costscout.ingest.drawings.lettering import Box, Lettering
from costscout.ingest.drawings.lines import MARKER, by_angle
from costscout.ingest.drawings.rulings import Rulings, connected
from costscout.ingest.drawings.tables import Table, aligned_tables, ruled_tables
from costscout.ingest.passages import table_row

_NEW_NOTE = re.compile(rf"(?:{MARKER.pattern}) ")
_LINE_GAP, _INDENT, _NOTE_GAP = 1.25, 6, 4  # In heights of the text.


@dataclass(frozen=True)
class Paragraph:
    """A note, a callout or a table."""

    rows: Sequence[tuple[str, Box]]
    height: float
    """Of its letters."""

    @cached_property
    def box(self) -> Box:
        return Box.around(box for _, box in self.rows)


def arrange(lines: Sequence[Lettering], rulings: Rulings) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for find_tables in (ruled_tables, aligned_tables):
        tables = list(find_tables(lines, rulings))
        taken = {line for table in tables for row in table for cell in row for line in cell}
        lines = [line for line in lines if line not in taken]
        paragraphs += map(_tabulated, tables)
    for note in notes([line for line in lines if not _is_stray_mark(line)], rulings):
        paragraphs.append(Paragraph([(line.text, line.box) for line in note], min(line.height for line in note)))
    columns = [sorted(column, key=lambda each: (each.box.top, each.box.left)) for column in _columns(paragraphs)]
    boxes = [Box.around(paragraph.box for paragraph in column) for column in columns]
    return [paragraph for index in _reading_order(boxes) for paragraph in columns[index]]


def _is_stray_mark(line: Lettering) -> bool:
    """Whether it is a grid reference, a key or a letter around a seal, which mean nothing away from their spot."""
    return len(line.text) < 2 or (len(line.text) < 4 and line.text.isalpha() and 5 < line.angle % 90 < 85)


def notes(lines: Sequence[Lettering], rulings: Rulings, overhang: float = 8) -> Iterator[list[Lettering]]:
    """Groups lines that stand close under one another. A rule that overhangs them parts them; an underline does not."""
    yield from ([line] for line in lines if line.wraps)
    for angle, group in by_angle(line for line in lines if not line.wraps).items():
        group.sort(key=lambda line: line.level(angle).y)
        boxes = [line.level(angle) for line in group]
        cells = [rulings.cell_at(line.x, line.y) for line in group]
        pairs = {}
        for upper, lower in _next_below(boxes, _LINE_GAP):
            is_apart = cells[upper] != cells[lower] or rulings.parts(group[upper].box, group[lower].box, overhang)
            if not is_apart and _continues(boxes[upper], boxes[lower], group[lower].text):
                pairs[lower] = upper
        yield from ([group[index] for index in note] for note in connected(len(group), list(pairs.items())))


def _next_below(boxes: Sequence[Box], gap: float, heights: Iterable[float] = ()) -> Iterator[tuple[int, int]]:
    """Each box with the nearest that is under it, within so many heights."""
    left, top, right, bottom = np.array(boxes).reshape(-1, 4).T
    for index, (box, height) in enumerate(zip(boxes, heights or bottom - top, strict=True)):
        is_close = (top > box.bottom - height / 2) & (top < box.bottom + gap * height)
        under = np.flatnonzero(is_close & (left < box.right) & (right > box.left))
        if under.size:
            yield index, int(under[(top[under] + abs(left[under] - box.left) / 20).argmin()])


def _continues(upper: Box, lower: Box, text: str) -> bool:
    small, large = sorted((upper.height, lower.height))
    is_aligned = min(abs(upper.x - lower.x), abs(upper.right - lower.right)) < 1.5 * small
    is_indented = abs(upper.left - lower.left) < _INDENT * small
    return large < 1.5 * small and (is_aligned or is_indented) and not _NEW_NOTE.match(text)


def _tabulated(table: Table) -> Paragraph:
    rows = [
        (
            table_row(" ".join(line.text for line in cell) for cell in row),
            Box.around(line.box for cell in row for line in cell),
        )
        for row in table
    ]
    rows.insert(1, (table_row(["---"] * len(table[0])), rows[0][1]))
    return Paragraph(rows, min(line.height for row in table for cell in row for line in cell))


def _columns(paragraphs: Sequence[Paragraph]) -> list[list[Paragraph]]:
    """Chains paragraphs into columns. Each has only one above and one below, so a wide heading joins one column."""
    pairs = _next_below([each.box for each in paragraphs], _NOTE_GAP, [min(each.height, 40) for each in paragraphs])
    above = {lower: upper for upper, lower in pairs}
    return [[paragraphs[index] for index in column] for column in connected(len(paragraphs), list(above.items()))]


def _reading_order(boxes: Sequence[Box]) -> Iterator[int]:
    """Cuts along the widest empty strip, across or down, and so on within each side."""
    pending = [list(range(len(boxes)))]
    while pending:
        part = pending.pop()
        cuts = [
            *_gaps(part, [(box.left, box.right) for box in boxes], 2),
            *_gaps(part, [box[1::2] for box in boxes], 1),
        ]
        if cuts:
            _, position, order = max(cuts, key=lambda cut: cut[0])
            pending += (order[position:], order[:position])
        else:
            yield from sorted(part, key=lambda index: (boxes[index].left, boxes[index].top))


def _gaps(part: list[int], spans: Sequence[Sequence[float]], weight: float) -> Iterator[tuple[float, int, list[int]]]:
    order = sorted(part, key=lambda index: spans[index][0])
    reach = float("-inf")
    for position, index in enumerate(order):
        if position and spans[index][0] > reach:
            yield weight * (spans[index][0] - reach), position, order
        reach = max(reach, spans[index][1])
