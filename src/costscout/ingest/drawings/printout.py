"""An ordinary page as it is printed: row under row, with runs of spaces between a table's columns."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from costscout.ingest.drawings.lettering import Box, Lettering
from costscout.ingest.drawings.lines import by_angle

_Row = list[tuple[Box, str]]

_PROSE = 30  # Characters. A table seldom has two such entries side by side.
_FEWEST_PROSE_ROWS = 5


def lay_out(lines: Sequence[Lettering]) -> str:
    groups = by_angle(lines)
    columns: list[list[_Row]] = []
    for angle in sorted(groups, key=lambda angle: -sum(len(line.text) for line in groups[angle])):
        columns += _columns([(line.level(angle), line.text) for line in groups[angle]])
    return "\n\n".join("\n".join(_printed(column)) for column in columns)


def _rows(placed: _Row) -> list[_Row]:
    rows: list[_Row] = []
    for box, text in sorted(placed, key=lambda each: each[0].y):
        if not rows or box.y - rows[-1][0][0].y > 0.6 * max(box.height, rows[-1][0][0].height):
            rows.append([])
        rows[-1].append((box, text))
    return [sorted(row) for row in rows]


def _columns(placed: _Row) -> list[list[_Row]]:
    """Splits columns of prose, so that one is read after the other. A row that runs across them stays in its place."""
    rows = _rows(placed)
    gaps = [
        (left.right, right.left)
        for row in rows
        for (left, first), (right, second) in pairwise(row)
        if min(len(first), len(second)) >= _PROSE and left.right < right.left
    ]
    middles = [(start + end) / 2 for start, end in gaps]
    shared, gutter = max(((sum(start < x < end for start, end in gaps), x) for x in middles), default=(0, 0.0))
    if shared < _FEWEST_PROSE_ROWS:
        return [rows] if rows else []
    columns: list[list[_Row]] = []
    for is_across, band in groupby(rows, key=lambda row: any(box.left < gutter < box.right for box, _ in row)):
        if is_across:
            columns.append(list(band))
            continue
        entries = [entry for row in band for entry in row]
        for is_left in (True, False):
            columns += _columns([(box, text) for box, text in entries if (box.x < gutter) == is_left])
    return columns


def _printed(rows: Sequence[_Row]) -> Iterator[str]:
    entries = [entry for row in rows for entry in row]
    margin = min(box.left for box, _ in entries)
    letter = sum(box.width for box, _ in entries) / sum(len(text) for _, text in entries)
    last = None
    for row in rows:
        around = Box.around(box for box, _ in row)
        if last and around.top - last.bottom > 1.1 * min(last.height, around.height):
            yield ""
        printed = ""
        for box, text in row:
            printed = (printed and printed + "  ").ljust(round((box.left - margin) / letter)) + text
        yield printed
        last = around
