"""All the grids of one file, and what is looked up in them more than once."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from costscout.costing.measures.numbers import MARKS, figure, is_figure
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.formatting.sheets import StruckFigure, StruckText
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Grid
from costscout.ingest.schedules.grids.headers import SEARCHED_ROWS, Header, field_in, find_headers
from costscout.ingest.schedules.grids.products import looks_like_item
from costscout.ingest.schedules.source import Source

_LAST_ROWS = 60


class PossibleTotal(NamedTuple):
    """A figure near the top or the foot of a grid, in a row that has no unit."""

    value: Decimal
    sheet: int
    row: int
    column: int


@dataclass(eq=False)
class Book:
    """The sheets of a workbook, the tables of a PDF, or the single grid of a text file."""

    source: Source
    grids: list[Grid]
    notes: list[str] = field(default_factory=list)
    """Notes that apply to every price set in the file."""

    def __post_init__(self) -> None:
        self._headers: dict[Grid, list[Header]] = {}
        self._fields: dict[tuple[Grid, str], str] = {}
        self._summaries: dict[int, bool] = {}

    @property
    def is_printed(self) -> bool:
        """Whether the file is a PDF. Its grids are then runs of pages, and parts of one document."""
        return any(grid.pages for grid in self.grids[:1])

    def headers(self, grid: Grid) -> list[Header]:
        if grid not in self._headers:
            self._headers[grid] = find_headers(grid.rows)
        return self._headers[grid]

    def field(self, grid: Grid, role: str) -> str:
        """A field above a PDF's table, as in `Contract ID: B-42780`."""
        if (grid, role) not in self._fields:
            head = grid.rows[: next((header.rows.start for header in self.headers(grid) if grid.pages), 0)]
            self._fields[grid, role] = field_in(("  ".join(map(str, row)) for row in head), role)
        return self._fields[grid, role]

    def figures_near(self, value: Decimal, within: Decimal) -> list[PossibleTotal]:
        """The figures near `value` that could be a total: on a cover, on a summary, above or below a table."""
        start = bisect_left(self._possible_totals, (value - within,))
        return self._possible_totals[
            start : bisect_left(self._possible_totals, (value + within, len(self.grids)), start)
        ]

    def is_summary(self, sheet: int) -> bool:
        """Whether the sheet has no measured work of its own."""
        if sheet not in self._summaries:
            self._summaries[sheet] = not any(
                all(looks_like_item(row)) for row in self.grids[sheet].rows[:SEARCHED_ROWS]
            )
        return self._summaries[sheet]

    @cached_property
    def _possible_totals(self) -> list[PossibleTotal]:
        return sorted(
            each for sheet, grid in enumerate(self.grids) if not grid.hidden for each in _figures_at_ends(sheet, grid)
        )


def _figures_at_ends(sheet: int, grid: Grid) -> Iterator[PossibleTotal]:
    count = len(grid.rows)
    for index in {*range(min(count, SEARCHED_ROWS)), *range(max(count - _LAST_ROWS, 0), count)}:
        row = grid.rows[index][:MOST_COLUMNS]
        if any(
            isinstance(cell, str) and 0 < len(cell) < 12 and unit_kind(cell) in ("measured", "counted") for cell in row
        ):
            continue
        for column, cell in enumerate(row):
            if cell != "" and is_figure(cell) and not isinstance(cell, StruckText | StruckFigure):
                values = {figure(cell, mark) for mark in MARKS}
                yield from (PossibleTotal(value, sheet, index, column) for value in values if value)
