"""The tables among a sheet's lines: those with rules, and those that are only aligned."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from costscout.ingest.drawings.lettering import Box, Lettering
from costscout.ingest.drawings.lines import neighbours
from costscout.ingest.drawings.rulings import Rulings, connected

Cell = list[Lettering]
Table = list[list[Cell]]

_FEWEST_ROWS = 3
_MOST_LINES_IN_CELL = 8  # More are a boxed column of notes.
_SHORT_ENTRY, _PROSE = 18, 45  # Characters.
_WIDEST_GAP, _GAP_BEFORE_PROSE, _WIDEST_ROW = 30, 10, 7  # In heights of the text.
_SAME_EDGE = 10  # Pixels.


def ruled_tables(lines: Sequence[Lettering], rulings: Rulings) -> Iterator[Table]:
    contents: defaultdict[Box | None, Cell] = defaultdict(list)
    for line in sorted(lines, key=lambda line: (line.y, line.x)):
        contents[rulings.cell_at(line.x, line.y)].append(line)
    for grid in rulings.grids():
        cells = [cell for cell in grid if 0 < len(contents[cell]) <= _MOST_LINES_IN_CELL]
        tops, lefts = _edges(cell.top for cell in cells), _edges(cell.left for cell in cells)
        table: Table = [[[] for _ in lefts] for _ in tops]
        for cell in cells:
            table[bisect_right(tops, cell.top) - 1][bisect_right(lefts, cell.left) - 1] += contents[cell]
        if _is_regular(table):
            yield table


def _is_regular(table: Table) -> bool:
    """Whether enough cells are filled and level. Title blocks and dimension lines make grids too, but ragged ones."""
    cells = [cell for row in table for cell in row]
    filled = list(filter(None, cells))
    level = [cell for cell in filled if all(abs(line.angle) < 3 for line in cell)]
    is_full = len(filled) >= max(6, (0.25 if len(filled) > 30 else 0.55) * len(cells))
    return is_full and len(level) >= 0.8 * len(filled) and sum(sum(map(bool, row)) > 1 for row in table) > 1


def _edges(edges: Iterable[float]) -> list[float]:
    distinct: list[float] = []
    for edge in sorted(edges):
        if not distinct or edge - distinct[-1] > _SAME_EDGE:
            distinct.append(edge)
    return distinct


def aligned_tables(lines: Sequence[Lettering], rulings: Rulings) -> Iterator[Table]:
    """The tables without rules: runs of rows whose entries line up."""
    level = [line for line in lines if abs(line.angle) < 3 and not line.wraps]
    boxes = [line.box for line in level]
    cells = [rulings.cell_at(line.x, line.y) for line in level]
    links = sorted(
        (
            (one, other)
            for one, other in neighbours(boxes)
            if cells[one] == cells[other]
            and boxes[other].left - boxes[one].right < _WIDEST_GAP * boxes[one].height
            and abs(boxes[other].y - boxes[one].y) < 0.3 * boxes[one].height
            and rulings.is_blank(_gap(boxes[one], boxes[other]))
        ),
        key=lambda link: boxes[link[0]].y,
    )
    joins: list[tuple[int, int]] = []
    below: list[tuple[int, int]] = []
    for run in connected(len(links), list(_stacked(links, boxes))):
        if _are_two_columns([(level[links[link][0]], level[links[link][1]]) for link in run]):
            joins += (links[link] for link in run)
            below += ((links[run[0]][side], links[link][side]) for link in run for side in (0, 1))
    row_of, column_of = _numbered(len(level), joins), _numbered(len(level), below)
    groups = connected(len(level), joins + below)
    loose = sorted((level[group[0]] for group in groups if len(group) == 1), key=lambda line: line.y)
    for members in groups:
        if len(members) > 1:
            table = _arranged([(row_of[each], column_of[each], level[each]) for each in members])
            full_rows = len(table)
            left_over = [line for line in loose if not _take_in(table, line)]
            if full_rows > len(table) / 2:  # Or it is two stacks of callouts, which are level here and there.
                loose = left_over
                yield table


def _gap(left: Box, right: Box) -> Box:
    """The upper half of the space between two texts. In a table it is blank, as leader dots sit lower."""
    return Box(left.right + left.height, left.top, right.left - left.height, left.y)


def _are_two_columns(rows: Sequence[tuple[Lettering, Lettering]]) -> bool:
    """Whether the pairs form a table. Notes may be level by chance, but then neither side is codes or figures."""
    firsts, seconds = ([row[side].text for row in rows] for side in (0, 1))
    if len(rows) < _FEWEST_ROWS + (max(map(len, firsts + seconds)) <= _SHORT_ENTRY):
        return False
    if median(map(len, seconds)) > _PROSE:
        gap = median((second.box.left - first.box.right) / first.height for first, second in rows)
        return gap < _GAP_BEFORE_PROSE and _are_entries(firsts)
    return _are_entries(firsts) or (_are_entries(seconds) and median(map(len, firsts)) <= _PROSE)


def _are_entries(texts: Sequence[str]) -> bool:
    entries = [text for text in texts if len(text) <= _SHORT_ENTRY and (" " not in text or re.search(r"\d", text))]
    return len(entries) > 0.6 * len(texts)


def _take_in(table: Table, line: Lettering) -> bool:
    """Adds a line that fits a column as a row of its own, since nothing says that it continues the entry above."""
    box = line.box
    above = [index for index, row in enumerate(table) if any(cell and cell[0].y < box.top for cell in row)]
    row = table[above[-1]] if above else []
    for column, cell in enumerate(row):
        if cell and abs(cell[0].box.left - box.left) < box.height:
            if row is table[-1] and box.top - cell[0].box.bottom > 1.25 * box.height:
                return False
            table.insert(above[-1] + 1, [[line] if index == column else [] for index in range(len(row))])
            return True
    return False


def _stacked(links: Sequence[tuple[int, int]], boxes: Sequence[Box]) -> Iterator[tuple[int, int]]:
    """The pairs of links that are rows of the same two columns."""
    for upper, link in enumerate(links):
        first = boxes[link[0]]
        for lower in range(upper + 1, len(links)):
            if boxes[links[lower][0]].y - first.y > _WIDEST_ROW * first.height:
                break
            if all(_line_up(boxes[one], boxes[other]) for one, other in zip(link, links[lower], strict=True)):
                yield upper, lower


def _line_up(one: Box, other: Box) -> bool:
    offsets = one.left - other.left, one.x - other.x, one.right - other.right
    return min(map(abs, offsets)) < 0.5 * one.height


def _numbered(count: int, pairs: Sequence[tuple[int, int]]) -> dict[int, int]:
    return {member: number for number, group in enumerate(connected(count, pairs)) for member in group}


def _arranged(entries: Sequence[tuple[int, int, Lettering]]) -> Table:
    rows = dict.fromkeys(row for row, _, _ in sorted(entries, key=lambda entry: entry[2].y))
    columns = dict.fromkeys(column for _, column, _ in sorted(entries, key=lambda entry: entry[2].x))
    cells: defaultdict[tuple[int, int], Cell] = defaultdict(list)
    for row, column, line in entries:
        cells[row, column].append(line)
    return [[cells[row, column] for column in columns] for row in rows]
