"""From printed pages to grids: one for each run of pages that share their columns and their heading."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import islice, pairwise, takewhile
from statistics import median

from costscout.costing.measures.currencies import currency_pattern
from costscout.costing.measures.numbers import has_digit, marks_shown
from costscout.ingest.schedules.grids.grid import Grid
from costscout.ingest.schedules.grids.headers import field_in
from costscout.ingest.schedules.grids.printed.columns import Placer, Span, find_columns, fits, split_off_numbers
from costscout.ingest.schedules.grids.printed.pieces import Piece, PrintedPage, TextLine, joined
from costscout.ingest.schedules.grids.printed.rows import PrintedRow, RowMaker, as_cells
from costscout.ingest.schedules.rows.labels import label_of
from costscout.ingest.schedules.vocabulary import ColumnRole, mentions, role_of

_DIGITS = re.compile(r"\d+")
_RANKS = re.compile(r"(\(\d\d?\) +\S+ *)+")
"""Matches the ranks above the bidders' names, each with a vendor's number."""
_CUT_FIGURE = re.compile(r"\W{0,2}\d{1,3}([.,])(?:\d{3}\1)*\d{3}(?!\1)[.,]\d?")
_MARGIN = 3  # lines at the top and at the foot of a page that may be printed on every page


@dataclass
class _Part:
    """A table, or as much of it as stands on one page."""

    page: PrintedPage
    above: list[TextLine]
    tiers: list[list[TextLine]]
    """The rows of its header, such as `Supply` above `Rate` and `Amount`."""
    body: list[TextLine]

    @property
    def header(self) -> list[TextLine]:
        return [line for tier in self.tiers for line in tier]

    @cached_property
    def titles(self) -> list[Piece]:
        """The titles, with any row of words below them on the right, such as `Material` and `Labour` below `Rate`."""
        titles = _titles(self.header)
        middle = median(title.left for title in titles) if titles else 1e9
        lower = [line for line in self.body[:1] if line.pieces[1:] and line.pieces[0].left > middle]
        return titles + _titles([line for line in lower if not has_digit(line.text)])

    @cached_property
    def heading(self) -> tuple[object, ...]:
        """What tells this table from another: its titles, its contract and its bidder."""
        fields = (field_in((line.text for line in self.above), role) for role in ("contract", "bidder"))
        names = [line.text for line in self.above[-3:] if _is_tabulation(self.header) and ":" not in line.text]
        titles = sorted((round(piece.left / 8), piece.text) for line in self.header for piece in line.pieces)
        return *fields, *(_DIGITS.sub("", name) for name in names), *titles


def printed_grids(pages: Iterable[PrintedPage]) -> list[Grid]:
    tables: list[list[_Part]] = []
    spans: list[Span] | None = None  # of the last table, once they are needed
    for part in (part for page in _without_margins(list(pages)) for part in _parts(page)):
        if tables and not part.header:
            head = {_DIGITS.sub("", line.text) for line in tables[-1][0].above}
            part.body = [line for line in part.body if ":" not in line.text or _DIGITS.sub("", line.text) not in head]
            spans = spans or _columns(tables[-1])
            goes_on = fits(spans, part.body) if spans else bool(tables[-1][0].header)
        else:
            goes_on = bool(tables) and part.heading == tables[-1][0].heading
        if not goes_on:
            tables.append([])
            spans = None
        tables[-1].append(part)
    for parts in tables:
        split_off_numbers([line for part in parts for line in part.body], parts[0].titles)
    grids = [_grid(parts, columns) for parts in tables if (columns := _columns(parts))]
    # A figure with one mark may be a clause's number.
    amounts = (
        cell for grid in grids for row in grid.rows[:200] for cell in row if "," in str(cell) and "." in str(cell)
    )
    marks = frozenset(marks_shown(islice(amounts, 2_000)))
    return [replace(grid, marks=marks) for grid in grids]


def _columns(parts: Sequence[_Part]) -> list[Span]:
    return find_columns([line for part in parts for line in part.body], parts[0].titles)


def _without_margins(pages: list[PrintedPage]) -> list[PrintedPage]:
    """Drops the foot of each page, and the head of pages on which a table goes on without its header."""

    def margin(page: PrintedPage) -> dict[int, tuple[str, int]]:
        def is_plain(n: int) -> bool:
            line, *below = page.lines[n : n + 2]
            wraps = n < _MARGIN and any(
                piece.text[0].islower() and abs(piece.left - line.pieces[-1].left) < 1 and line.font == each.font
                for each in below
                if each.y - line.y < 1.4 * line.height
                for piece in each.pieces
            )
            return not wraps and sum(piece.is_figure for piece in line.pieces[1:]) < 2

        numbers = range(len(page.lines))
        plain = {*takewhile(is_plain, numbers[:_MARGIN]), *filter(is_plain, numbers[-_MARGIN:])}
        return {n: (_DIGITS.sub("", page.lines[n].text), round(page.lines[n].y / 4)) for n in plain}

    margins = [margin(page) for page in pages]
    seen = Counter(mark for marks in margins for mark in marks.values())
    for page, marks in zip(pages, margins, strict=True):
        header = next((n for n, line in enumerate(page.lines) if _is_header(line)), -1)
        page.lines = [
            line
            for n, line in enumerate(page.lines)
            if n <= header + 2 * (header >= 0)
            or n not in marks
            or label_of(line.pieces[0].text)
            or not (seen[marks[n]] > max(1, len(pages) / 3) or (has_digit(line.text) and mentions(line.text, "page")))
        ]
    return pages


def _parts(page: PrintedPage) -> list[_Part]:
    page.lines = _with_figures_whole(page.lines)
    lines, parts, start = page.lines, [_Part(page, [], [], [])], 0
    for index, line in enumerate(lines):
        if index >= start and _is_header(line):
            top, stop = _header_around(page, index, start)
            between = lines[start:top]
            last = max((n + 1 for n, each in enumerate(between) if _is_priced(each)), default=0)
            parts[-1].body = between[:last]
            if parts[-1].header and not between and line.y - lines[top - 1].y < 4 * line.height:
                parts[-1].tiers.append(lines[top:stop])
            else:
                parts.append(_Part(page, between[last:], [lines[top:stop]], []))
            start = stop
    parts[-1].body = lines[start:]
    return [part for part in parts if part.header or part.body]


def _with_figures_whole(lines: list[TextLine]) -> list[TextLine]:
    """Joins a figure that was too long for its column and wraps at its decimals: `3,214,505.` above `00`."""
    whole = lines[:1]
    for line in lines[1:]:
        above, rest = whole[-1], []
        for piece in line.pieces:
            is_end = piece.text.isdigit() and line.y - above.y < 1.5 * line.height
            for index, start in enumerate(above.pieces if is_end else ()):
                if abs(start.right - piece.right) < 3 and _CUT_FIGURE.fullmatch(start.text):
                    above.pieces[index] = Piece(start.left, start.right, start.text + piece.text, True)
                    break
            else:
                rest.append(piece)
        if rest:
            whole.append(line if len(rest) == len(line.pieces) else replace(line, pieces=rest))
    return whole


def _is_priced(line: TextLine) -> bool:
    if not line.has_figures or _RANKS.fullmatch(line.text):
        return False
    is_row = len(line.pieces) > 2 and line.pieces[-1].is_figure and not any(p.text.endswith(":") for p in line.pieces)
    return is_row or (
        line.pieces[-1].is_figure and bool(label_of(line.pieces[-2].text) or "." in line.pieces[-1].text[-3:])
    )


def _is_header(line: TextLine) -> bool:
    return len(line.pieces) > 1 and not line.pieces[-1].is_figure and names_columns(line.text)


@lru_cache(maxsize=5_000)
def names_columns(text: str) -> bool:
    titles = text.split("  ")
    if len(text) > 600 or any(title[0].isdigit() or title.endswith(":") for title in titles):
        return False
    roles = [role for title in titles if (role := role_of(title))]
    names = {role.name for role in roles}
    is_enough = len(names) > 2 or (len(names) == 2 and all(role.exact for role in roles))
    return is_enough and len(roles) * 2 >= len(titles) and bool(names & {"quantity", "rate", "amount", "unit"})


def _is_tabulation(header: Sequence[TextLine]) -> bool:
    return any(len(line.pieces) > len({piece.text for piece in line.pieces}) for line in header)


def _header_around(page: PrintedPage, index: int, start: int) -> tuple[int, int]:
    """Titles wrap, so the header takes in the lines of short words that touch it."""
    lines = page.lines

    def belongs(other: int, beside: int) -> bool:
        line, x = lines[other], lines[index].pieces[-1].left + 1
        upper, lower = sorted((line.y, lines[beside].y))
        if line.has_figures or lower - upper > 1.5 * line.height or page.is_ruled(upper, lower, x):
            return False
        if any(len(piece.text) > 28 or has_digit(piece.text[:1]) or ":" in piece.text for piece in line.pieces):
            return False
        is_boxed = len(line.dividers) > 2 and len(lines[beside].dividers) > 2
        named = sum(bool(role_of(piece.text) or currency_pattern().search(piece.text)) for piece in line.pieces)
        return is_boxed or lower - upper < 0.8 * line.height or named * 3 >= len(line.pieces) > 1

    top = stop = index
    while top > max(start, index - 4) and belongs(top - 1, top):
        top -= 1
    while stop + 1 < min(len(lines), index + 5) and belongs(stop + 1, stop):
        stop += 1
    return top, stop + 1


def _grid(parts: Sequence[_Part], spans: list[Span]) -> Grid:
    placer, first = Placer(spans), parts[0]
    maker = RowMaker(placer, [line for part in parts for line in part.body])
    head = [PrintedRow(first.page.number) for _ in first.above[:1]]
    for above, line in pairwise([*first.above[:1], *first.above]):
        # The names of bidders wrap too.
        if line.y - above.y > 1.4 * line.height or ":" in line.text + above.text or line.has_figures:
            head.append(PrintedRow(first.page.number))
        head[-1].cells += [(placer.by_middle(piece), piece) for piece in line.pieces]
    for tier in first.tiers:
        head.append(PrintedRow(first.page.number, [(placer.by_middle(piece), piece) for piece in _titles(tier)]))
    body = [row for part in parts for row in maker.rows(part.page, part.body)]
    return Grid(as_cells(head, body, len(spans)), pages=[row.page for row in head + body])


def _titles(lines: Sequence[TextLine]) -> list[Piece]:
    return [title for line in lines for piece in line.pieces for title in _titles_in(piece)]


def _titles_in(piece: Piece) -> list[Piece]:
    """The piece as one title or two, since the titles of narrow columns run together. `Unit price` is one."""
    words = piece.words()
    for cut in range(1, len(words)) if not ((whole := role_of(piece.text)) and whole.exact) else ():
        halves = [joined(words[:cut]), joined(words[cut:])]
        roles = {role_of(half.text) for half in halves}
        is_qualified = (
            role_of(halves[0].text) in (ColumnRole("amount", True), ColumnRole("code", True))
            and len(halves[0].text) < 6
        )
        if len(roles) == 2 and all(role and role.exact for role in roles) and not is_qualified:
            return halves
    return [piece]
