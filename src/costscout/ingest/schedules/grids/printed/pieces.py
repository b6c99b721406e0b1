"""A printed page as lines of pieces of text, each with its place, and the rules between them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from costscout.costing.measures.currencies import currency_pattern
from costscout.costing.measures.numbers import has_digit, is_figure
from costscout.costing.measures.units import unit_kind

if TYPE_CHECKING:
    from liteparse import ParsedPage, TextItem

_LEADER = re.compile(r"\.{3,}|_{2,}|…+")
_RUN = re.compile(r"\S+(?: \S+)*")
# A single space between groups of three digits is within a figure.
_WORD = re.compile(r"[-(]?\d{1,3}(?:[ \u00a0\u202f]\d{3})+(?![\w])\S*|\S+")
_SPACED_MARK = re.compile(r"(?<=\d) (?=[.,]\d)|(?<=\d[.,]) (?=\d+$)")
_LONGEST_LINE = 1_000
_THICKEST_RULE = 3


class Piece(NamedTuple):
    """A phrase or a figure on a line. Its left and right are in points from the page's left edge."""

    left: float
    right: float
    text: str
    is_figure: bool = False
    boxes: Sequence[tuple[float, float]] = ()
    """The left and right of each word, if the file gives them."""

    def words(self) -> list["Piece"]:
        """The piece's words. Without boxes, their places are estimated from the count of letters."""
        found, places = list(_WORD.finditer(self.text)), self.boxes
        if len(places) != len(found):
            step = (self.right - self.left) / len(self.text)
            places = [(self.left + step * word.start(), self.left + step * word.end()) for word in found]
        return [Piece(*place, word[0], is_figure(word[0])) for place, word in zip(places, found, strict=True)]


def joined(pieces: Sequence[Piece]) -> Piece:
    text = " ".join(piece.text for piece in pieces)
    return Piece(pieces[0].left, pieces[-1].right, text, is_figure(text))


@dataclass(slots=True)
class TextLine:
    y: float
    """The height of its middle, in points from the top."""
    height: float
    font: str
    pieces: list[Piece]
    dividers: Sequence[float] = ()
    """Where vertical rules cross it."""
    has_figures: bool = field(init=False)

    @property
    def text(self) -> str:
        return "  ".join(piece.text for piece in self.pieces)

    def __post_init__(self) -> None:
        # What opens a line may be an item's number, and what stands alone a page's.
        first, *rest = self.pieces
        self.has_figures = any(piece.is_figure for piece in rest) or bool(
            first.is_figure and rest and unit_kind(rest[0].text[:12])
        )


class Rule(NamedTuple):
    at: float
    start: float
    end: float


@dataclass
class PrintedPage:
    number: int
    lines: list[TextLine]
    across: list[Rule] = field(default_factory=list)
    """The horizontal rules, from the top."""
    word_count: int = 0
    """How many words the file's own text has on this page. A scan has next to none."""

    @cached_property
    def _heights(self) -> list[float]:
        return [rule.at for rule in self.across]

    def is_ruled(self, upper: float, lower: float, x: float) -> bool:
        """Whether a rule crosses `x` between the two heights."""
        rules = self.across[bisect_left(self._heights, upper) : bisect_left(self._heights, lower)]
        return any(rule.start <= x <= rule.end for rule in rules)


def text_page(number: int, text: str) -> PrintedPage:
    """Text that is set in columns, as if each letter were 6 points wide and each line 12 high."""
    lines = []
    for index, line in enumerate(text.expandtabs().splitlines()):
        runs = _RUN.finditer(_LEADER.sub(lambda dots: " " * len(dots[0]), line[:_LONGEST_LINE]))
        if pieces := _tidied([Piece(6.0 * run.start(), 6.0 * run.end(), run[0]) for run in runs], 10):
            lines.append(TextLine(12.0 * index, 10, "", pieces))
    return PrintedPage(number, lines)


def parsed_page(parsed: "ParsedPage") -> PrintedPage:
    across, down = _rules(parsed)
    lines: list[TextLine] = []
    for items in _on_one_line(parsed):
        first = max(items, key=lambda item: len(item.text))
        y, size = first.y + first.height / 2, first.height
        dividers = [rule.at for rule in down if rule.start < y < rule.end]
        items.sort(key=lambda item: item.x)
        runs = [
            Piece(item.x, item.x + item.width, item.text, False, [(word.x, word.x + word.width) for word in item.words])
            for item in items
            if item.text.strip()
        ]
        if pieces := _tidied(runs, size, dividers):
            lines.append(TextLine(y, size, first.font_name or "", pieces, dividers))
    return PrintedPage(parsed.page_num, lines, across, len(parsed.text.split()))


def _on_one_line(parsed: "ParsedPage") -> Iterator[list["TextItem"]]:
    line: list[TextItem] = []
    for item in sorted(parsed.text_items, key=lambda item: item.y + item.height / 2):
        if line and item.y + item.height / 2 > line[0].y + line[0].height / 2 + 0.4 * min(line[0].height, item.height):
            yield line
            line = []
        line.append(item)
    if line:
        yield line


def _tidied(runs: Iterable[Piece], size: float, dividers: Sequence[float] = ()) -> list[Piece]:
    """One piece for each figure and each phrase, however the file has cut them up or run them together."""
    whole: list[Piece] = []
    for run in runs:
        if whole and (gap := run.left - whole[-1].right) < 0.3 * size and _belong_together(whole[-1].text, run.text):
            before = whole.pop()
            text = before.text + " " * (gap > 0.1 * size) + run.text
            run = Piece(before.left, run.right, text, False, [*before.boxes, *run.boxes])
        whole.append(run)
    pieces, sign = [], ""
    for left, right, written, _, boxes in (part for run in whole for part in _cut_at(run, dividers)):
        text, is_number, is_several = _cleaned(written)
        if len(text) < 3 and not text.isalpha() and _is_currency(text):
            sign = text  # accountants set it at the far left of its cell
        elif is_several:
            pieces += Piece(left, right, text, False, boxes).words()
        elif text:
            pieces.append(Piece(left, right, sign + text if is_number else text, is_number, boxes))
            sign = ""
    return _as_fields(pieces) if sum(piece.text[-1] == ":" for piece in pieces) > 1 else pieces


def _as_fields(pieces: list[Piece]) -> list[Piece]:
    """Joins each label with its value. In `Section: 2   Member: 1`, the figures are not quantities or prices."""
    fields = pieces[:1]
    for before, piece in pairwise(pieces):
        is_value = before.text[-1] == ":" and piece.text[-1] != ":" and len(piece.text) < 4
        fields.append(joined([fields.pop(), piece]) if is_value else piece)
    return fields


def _belong_together(before: str, after: str) -> bool:
    return is_figure(before + after) or not (is_figure(before) or is_figure(after))


@lru_cache(maxsize=20_000)
def _cleaned(run: str) -> tuple[str, bool, bool]:
    """The text, whether it is a figure, and whether it is several figures with at most a unit between them."""
    text = " ".join(_LEADER.sub(" ", run).split())
    if not has_digit(text[:12]):
        return text, False, False
    if is_figure(mended := _SPACED_MARK.sub("", text)):
        return mended, True, False
    others = [word for word in _WORD.findall(text) if not is_figure(word) and not _is_currency(word)]
    return text, False, " " in text and (not others or (len(others) == 1 and bool(unit_kind(others[0]))))


def _is_currency(text: str) -> bool:
    return bool(currency_pattern().fullmatch(text))


def _cut_at(piece: Piece, dividers: Sequence[float]) -> list[Piece]:
    """The piece cut at the vertical rules, since text that fills its cell runs into the next cell's."""
    inside = " " in piece.text and [divider for divider in dividers if piece.left + 2 < divider < piece.right - 2]
    if not inside:
        return [piece]
    cells = defaultdict(list)
    for word in piece.words():
        cells[sum(divider < (word.left + word.right) / 2 for divider in inside)].append(word)
    return [joined(words) for words in cells.values()]


def _rules(parsed: "ParsedPage") -> tuple[list[Rule], list[Rule]]:
    """Drawn lines, thin boxes, and the edges of shaded rows. Horizontal ones first."""
    across, down = set(), set()
    for line in parsed.vector_graphics.lines if parsed.vector_graphics else ():
        if (line.stroke_color if line.stroke else line.fill_color) == "ffffffff":
            continue
        if abs(line.y1 - line.y2) < 1:
            across.add(Rule(round(line.y1), min(line.x1, line.x2), max(line.x1, line.x2)))
        elif abs(line.x1 - line.x2) < 1:
            down.add(Rule(round(line.x1), min(line.y1, line.y2), max(line.y1, line.y2)))
    return _unbroken(across, 25), _unbroken(down, 8)


def _unbroken(rules: Iterable[Rule], shortest: float) -> list[Rule]:
    whole: list[Rule] = []
    for rule in sorted(rules):
        if whole and whole[-1].at == rule.at and rule.start <= whole[-1].end + _THICKEST_RULE:
            whole[-1] = whole[-1]._replace(end=max(rule.end, whole[-1].end))
        else:
            whole.append(rule)
    return [rule for rule in whole if rule.end - rule.start >= shortest]
