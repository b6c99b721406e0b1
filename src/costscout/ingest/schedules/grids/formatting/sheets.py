"""How a sheet looks, whatever its file format, and what that means for its grid."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby

from costscout.ingest.schedules.grids.grid import Grid, cell_at
from costscout.ingest.schedules.items import Flag
from costscout.ingest.schedules.rows.labels import flag_in

LEAST_HEIGHT = 2
"""In points. A row that was dragged shut keeps a pixel or two."""

Run = tuple[str, bool]
"""A piece of a cell's text, and whether it is struck out."""

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class StruckText(str):
    """A cell that is struck out. Its type says so, since columns may be reordered later."""


class StruckFigure(Decimal):
    pass


@dataclass
class Formatting:
    """Rows are indices of the grid's rows, and columns count from 0."""

    hidden: set[int] = field(default_factory=set)
    levels: dict[int, int] = field(default_factory=dict)
    """The level of each row that is in an outline."""
    filtered: set[int] = field(default_factory=set)
    struck: dict[tuple[int, int], str] = field(default_factory=dict)
    """The text that is left of each cell in which something is struck out."""

    def add_cell(self, row: int, column: int, runs: Iterable[Run]) -> None:
        runs = list(runs)
        if any(is_struck and text.strip() for text, is_struck in runs):
            self.struck[row, column] = " ".join("".join(text for text, is_struck in runs if not is_struck).split())

    def apply_to(self, grid: Grid) -> None:
        grid.hidden_rows = dict(self._why_hidden())
        for (index, column), rest in self.struck.items():
            if (cell := cell_at(grid.rows[index], column)) == "":
                continue
            if _LETTER_OR_DIGIT.search(rest) and flag_in(rest) is not Flag.DELETED:
                grid.rows[index][column] = rest
            else:
                grid.rows[index][column] = StruckText(cell) if isinstance(cell, str) else StruckFigure(cell)
                grid.struck_rows.add(index)

    def _why_hidden(self) -> Iterator[tuple[int, Flag]]:
        for _, pairs in groupby(enumerate(sorted(self.hidden)), lambda pair: pair[1] - pair[0]):
            rows = [row for _, row in pairs]
            # A group of which some rows show is open, so its other rows were hidden by hand.
            open_level = max(self.levels.get(rows[0] - 1, 0), self.levels.get(rows[-1] + 1, 0))
            for row in rows:
                if row in self.filtered:
                    yield row, Flag.FILTERED
                else:
                    yield row, Flag.COLLAPSED if self.levels.get(row, 0) > open_level else Flag.HIDDEN
