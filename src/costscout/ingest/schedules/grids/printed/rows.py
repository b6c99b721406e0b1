"""Putting printed lines together into rows, so that a description that wraps stays whole."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from costscout.costing.measures.numbers import has_digit, is_figure
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.grid import Row
from costscout.ingest.schedules.grids.printed.columns import Placer, sampled
from costscout.ingest.schedules.grids.printed.pieces import Piece, PrintedPage, TextLine
from costscout.ingest.schedules.rows.labels import label_of, says_sum

_NEXT_LINE = 1.75
"""How far below a line the next of the same paragraph may stand, in heights of the line."""
_VOTING_LINES = 300
_STATED = re.compile(r"([^:]{3,60}): (.{1,30})")

Alignment = Literal["top", "middle", "bottom"]
"""Where an item's number and figures stand beside a text that wraps."""


@dataclass(slots=True)
class PlacedLine:
    line: TextLine
    cells: list[tuple[int, Piece]]
    figures: set[int] = field(default_factory=set)
    """The columns of figures that it fills."""
    code: bool = False
    words: str = ""
    """The line's text before its figures."""

    @property
    def is_plain(self) -> bool:
        return not (self.code or self.figures)

    @property
    def awaits_words(self) -> bool:
        """It has an item's numbers and figures, and no description yet."""
        return bool(self.code and self.figures) and (not self.words or is_token(self.words))


@dataclass
class PrintedRow:
    page: int
    cells: list[tuple[int, Piece]] = field(default_factory=list)
    """In the order of reading."""


class RowMaker:
    """Makes the rows of one table, on all its pages."""

    def __init__(self, placer: Placer, lines: Sequence[TextLine]) -> None:
        self._placer = placer
        filled, figures, letters = Counter[int](), Counter[int](), Counter[int]()
        for line in [*sampled(lines), *sampled([line for line in lines if line.has_figures])]:
            for column, piece in (cell for each in line.pieces for cell in placer.place(each)):
                letters[column] += 0 if piece.is_figure else len(piece.text)
                filled[column] += line.has_figures
                figures[column] += line.has_figures and piece.is_figure
        self._text = max(letters, key=letters.__getitem__, default=0)
        self._figures = {column for column in filled if column > self._text and figures[column] * 2 > filled[column]}
        self._x = placer.spans[min(self._figures, default=self._text)].right - 3
        placed = [self._placed(line) for line in lines[:_VOTING_LINES]]
        limit = min((span.left for span in placer.spans[self._text + 1 :]), default=1e9)
        ends = (piece.right for line in placed for piece in self._texts(line) if piece.right < limit)
        self._margin = max(ends, default=limit)
        self._alignment = self._find_alignment(placed)

    def rows(self, page: PrintedPage, lines: Sequence[TextLine]) -> list[PrintedRow]:
        bands: list[list[PlacedLine]] = []
        for above, line in pairwise([None, *lines]):
            assert line is not None
            if above is None or page.is_ruled(above.y, line.y, self._x):
                bands.append([])
            bands[-1].append(self._placed(line))
        records = [count for band in bands if (count := self._count_records(band))]
        is_ruled = len(bands) > 1 + (len(records) > 1) and records.count(1) >= 0.7 * len(records)
        rows: list[PrintedRow] = []
        for band in bands:
            if not is_ruled or self._count_records(band) > 1 or (band[0].line.text.count(":") > 1 and band[1:]):
                groups = [each for block in _blocks(band, _NEXT_LINE) for each in self._records(block)]
            else:
                groups = [band] if page.is_ruled(band[-1].line.y, 1e9, self._x) else _blocks(band, 1.5 * _NEXT_LINE)
            rows += (PrintedRow(page.number, [cell for line in group for cell in line.cells]) for group in groups)
            if len(groups) == 1 < len(rows) and band[0].line.dividers and band is not bands[0]:
                self._move_merged_cells_up(page, rows, band)
        return rows

    def _texts(self, line: PlacedLine) -> list[Piece]:
        return [piece for column, piece in line.cells if column == self._text]

    def _wraps(self, above: PlacedLine, below: PlacedLine) -> int:
        """How many signs there are that one cell's text runs on from the upper line to the lower."""
        gap, upper, lower = (below.line.y - above.line.y) / above.line.height, self._texts(above), self._texts(below)
        if not (upper and lower):
            return 2 * (gap < 0.9)  # figures between two lines of their text
        if gap > _NEXT_LINE or above.line.font != below.line.font:
            return 0
        word = lower[0].words()[0]
        is_full = upper[-1].right + word.right - word.left + above.line.height > self._margin
        return is_full + word.text[0].islower()

    def _find_alignment(self, lines: Sequence[PlacedLine]) -> Alignment:
        votes = Counter[Alignment]({"top": 1})
        for above, line, below in zip(lines, lines[1:], lines[2:], strict=False):
            if line.awaits_words and _begins_below(line, below):
                votes["top"] += 2
            elif not line.is_plain:
                up, down = above.is_plain * self._wraps(above, line), below.is_plain * self._wraps(line, below)
                over, under = line.line.y - above.line.y, below.line.y - line.line.y
                if above.is_plain and below.is_plain and abs(over - under) > 0.1 * line.line.height:
                    up, down = (up, 0) if over < under else (0, down)  # rows stand further apart than a cell's lines
                votes["top"] += down if down > up or not line.figures else 0
                votes["bottom" if up > down else "middle"] += up if up >= down and line.figures else 0
        return max(votes, key=votes.__getitem__)

    def _records(self, block: Sequence[PlacedLine]) -> list[list[PlacedLine]]:
        records: list[list[PlacedLine]] = []
        reach = 1e9  # how far down the text of the last record goes
        for position, line in enumerate(block):
            last, is_centred = records[-1] if records else [], False
            if self._alignment == "top" or not last:
                is_centred = bool(last) and _is_centred_on(last, line, block[position + 1 :])
                goes_on = is_centred or (bool(last) and line.line.y < reach and _continues(last, line))
            elif all(each.is_plain for each in last):
                goes_on = self._wraps(last[-1], line) > bool(line.figures and label_of(line.words))
            else:
                is_mid_sentence = last[0].words[:1].isupper() and not line.words[:1].isupper()
                is_within = line.line.y < reach or is_mid_sentence or bool(line.figures) or not line.words
                goes_on = is_within and _continues(last, line)
            if not goes_on:
                records.append([])
                reach = 1e9
            records[-1].append(line)
            if is_centred or (self._alignment != "top" and not line.is_plain):
                above = 0 if self._alignment == "bottom" else line.line.y - records[-1][0].line.y
                reach = line.line.y + above + line.line.height / 2
        return records

    def _placed(self, line: TextLine) -> PlacedLine:
        placed = PlacedLine(line, [cell for piece in line.pieces for cell in self._placer.place(piece)])
        stated = len(line.pieces) == 1 and self._figures and _STATED.fullmatch(line.text)
        if stated and is_figure(stated[2]) and says_sum(stated[1]):  # a sum that is written as a sentence
            label = line.pieces[0]._replace(text=stated[1])
            placed.cells = [(self._text, label), (max(self._figures), label._replace(text=stated[2], is_figure=True))]
        for column, piece in placed.cells:
            if piece.is_figure and column in self._figures:
                placed.figures.add(column)
            elif column == 0 and self._is_code(piece.text, is_alone=len(line.pieces) == 1):
                placed.code = True
            elif not (placed.figures or (column > self._text and (is_token(piece.text) or unit_kind(piece.text[:12])))):
                placed.words = f"{placed.words} {piece.text}".lstrip()
        return placed

    def _is_code(self, text: str, *, is_alone: bool) -> bool:
        """Whether the text is an item's code. In a column of their own, codes may be letters alone."""
        if self._text == 0:
            return is_token(text) and not is_alone
        return is_token(text) or (text.isupper() and " " not in text and not is_alone and not label_of(text))

    def _count_records(self, band: Sequence[PlacedLine]) -> int:
        filled = Counter(column for line in band for column in line.figures)
        # Between dividers, a code may wrap. Without them, a second code is a second row.
        codes = sum(line.code and not line.line.dividers for line in band)
        return max(*filled.values(), codes, 0) if filled or codes > 1 else 0

    def _move_merged_cells_up(self, page: PrintedPage, rows: list[PrintedRow], band: Sequence[PlacedLine]) -> None:
        """A cell that is merged down over several rows belongs to the first of them."""
        top = band[0].line.y
        edge = max((rule.at for rule in page.across if rule.at < top and rule.start <= self._x <= rule.end), default=0)
        for column in {column for column, _ in rows[-1].cells if column not in self._figures}:
            span = self._placer.spans[column]
            if page.is_ruled(edge - 4, top, (span.left + span.right) / 2):
                continue
            if owner := next((row for row in reversed(rows[:-1]) if any(at == column for at, _ in row.cells)), None):
                owner.cells += [cell for cell in rows[-1].cells if cell[0] == column]
                rows[-1].cells = [cell for cell in rows[-1].cells if cell[0] != column]


def _blocks(band: Sequence[PlacedLine], gap: float) -> list[list[PlacedLine]]:
    """Runs of lines with no blank line between them."""
    blocks = [[band[0]]]
    for above, below in pairwise(band):
        room = gap * (1.5 if above.awaits_words else 1) * max(above.line.height, below.line.height)
        if below.line.y - above.line.y > room:
            blocks.append([])
        blocks[-1].append(below)
    return blocks


def _begins_below(line: PlacedLine, below: PlacedLine) -> bool:
    """Words that stand under an item's number, and not in a column beside it, follow its figures."""
    return below.is_plain and abs(below.line.pieces[0].left - line.line.pieces[0].left) < line.line.height / 2


def _is_centred_on(text: Sequence[PlacedLine], line: PlacedLine, below: Sequence[PlacedLine]) -> bool:
    """Whether the figures stand beside the middle of a text that began above them, and not under a heading."""
    if not line.figures or any(not each.is_plain or len(each.cells) > 2 for each in text) or label_of(line.words):
        return False
    if not line.words[:1].isupper():
        return True
    is_mirrored = len(below) == len(text) and all(each.is_plain for each in below)
    return is_mirrored and text[-1].line.font == line.line.font


def _continues(record: Sequence[PlacedLine], line: PlacedLine) -> bool:
    figures = {column for each in record for column in each.figures}
    if len(record) == 1 and record[0].awaits_words and not line.figures and line.cells[0][1].text.rstrip(",").isalpha():
        return not label_of(line.line.text)  # one word in capitals only looks like a code
    if (
        line.code
        or line.figures & figures
        or (line.figures and len(record[0].cells) > 4 and not record[0].code)
        or (label_of(line.words) and (line.figures or line.words[:1].isupper()))
    ):
        return False
    if line.figures:
        is_open = any(each.code for each in record) and not any(each.figures or _has_token(each) for each in record[1:])
        return not line.words[:1].isupper() or (is_open and not figures)
    if figures and not any(each.code for each in record) and label_of(record[0].words):
        return False
    if len(record) > 1 and record[0].code and record[-1].figures and not record[-1].words and not record[0].figures:
        return False  # its figures stand below its text, and close it
    fonts = {each.line.font for each in record if each.words}
    return not line.words or not fonts or line.line.font in fonts


def _has_token(line: PlacedLine) -> bool:
    return any(piece.is_figure for _, piece in line.cells)


@lru_cache(maxsize=20_000)
def is_token(text: str) -> bool:
    """Whether the text is an item's number or a figure, and not words."""
    return (
        len(text) <= 24
        and " " not in text
        and (bool(has_digit(text)) or (len(bare := text.strip("().")) == 1 and bare.isalpha()))
    )


def as_cells(head: Sequence[PrintedRow], body: Sequence[PrintedRow], count: int) -> list[Row]:
    """The grid's rows. Where rows print words below a figure, as a unit below its quantity, each gets a column."""
    filled, stacked = Counter[int](), Counter[int]()
    sample = body[:: len(body) // 150 | 1]
    for row in sample:
        cells = _cells(row, range(0, 2 * count + 1, 2))
        filled.update(column for column in range(count) if cells[2 * column])
        stacked.update(column for column in range(count) if cells[2 * column] and cells[2 * column + 1])
    doubled = [column for column in stacked if stacked[column] > max(0.6 * filled[column], 0.15 * len(sample), 1)]
    starts = [column + sum(other < column for other in doubled) for column in range(count + 1)]
    titles = [[""] * starts[-1] for _ in head]
    for cells, row in zip(titles, head, strict=True):
        for column, piece in row.cells:
            cells[starts[column]] += (" " if row is head[-1] else "  ") * bool(cells[starts[column]]) + piece.text
    return [list(cells) for cells in titles + [_cells(row, starts) for row in body]]


def _cells(row: PrintedRow, starts: Sequence[int]) -> list[str]:
    cells = [""] * starts[-1]
    for column, piece in row.cells:
        at = starts[column]
        if starts[column + 1] > at + 1:
            is_unit = bool(unit_kind(piece.text[:12]))
            is_first = (
                not cells[at] and not is_unit and (piece.is_figure or (is_token(piece.text) and not cells[at + 1]))
            )
            at += not (is_first or (is_unit and cells[at] and cells[at + 1] and is_figure(cells[at])))
        cells[at] = f"{cells[at]} {piece.text}" if cells[at] else piece.text
    return cells
