"""Telling what a column holds from its cells, where no header says so."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from costscout.costing.measures.numbers import Cell, has_digit, is_figure
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Row

_LONGEST_UNIT = 10
_LONGEST_CODE = 24
_NO_LETTER = re.compile(r"[\W\d_]+")
_SIGN = re.compile("[\u3000-\uffff]")


def letters_in(text: str) -> int:
    """How many letters the text has. A Chinese or Japanese sign counts as three."""
    letters = _NO_LETTER.sub("", text[:80])
    return len(letters) if letters.isascii() else len(letters) + 2 * len(_SIGN.findall(letters))


class Contents:
    """The filled cells of each column that is not `taken`. `rows` should be those of items only."""

    def __init__(self, rows: Sequence[Row], taken: Collection[int | None]) -> None:
        self._count = len(rows)
        self.cells: defaultdict[int, list[Cell]] = defaultdict(list)
        for row in rows:
            for column, cell in enumerate(row[:MOST_COLUMNS]):
                if cell != "" and column not in taken:
                    self.cells[column].append(cell)

    def wording(self, column: int) -> int:
        """How many letters the column has. A text that several rows repeat counts once."""
        return sum(letters_in(cell) for cell in set(self.cells[column]) if isinstance(cell, str) and not _is_id(cell))

    def wordiest(self) -> int | None:
        wordings = {column: self.wording(column) for column in sorted(self.cells)}
        return max(filter(wordings.__getitem__, wordings), key=wordings.__getitem__, default=None)

    def is_thin(self, column: int) -> bool:
        """Whether the column has too few or too short texts to describe each item."""
        varied = len(set(self.cells[column]))
        return varied * 2 <= self._count or self.wording(column) < 4 * varied

    def known_units(self) -> int | None:
        votes = {
            column: sum(1 if isinstance(cell, str) and unit_kind(cell[:20]) else -1 for cell in cells)
            for column, cells in self.cells.items()
        }
        return max((column for column in votes if votes[column] > 0), key=votes.__getitem__, default=None)

    def units_beside(self, quantity: int) -> int | None:
        """The column beside the quantities that repeats short words, which are units in whatever language."""
        for column in (quantity - 1, quantity + 1):
            cells = [str(cell) for cell in self.cells.get(column, ())]
            short = [cell for cell in cells if len(cell) <= _LONGEST_UNIT and letters_in(cell) and not is_figure(cell)]
            if len(short) > 0.8 * self._count and (len(set(short)) < len(short) or any(map(unit_kind, short))):
                return column
        return None

    def has_figures(self, column: int) -> bool:
        return sum(map(is_figure, self.cells.get(column, ()))) * 2 > self._count

    def codes_before(self, description: int) -> int | None:
        columns = (c for c in reversed(range(description)) if self.cells.get(c))
        return next((c for c in columns if sum(map(_is_code, self.cells[c])) * 2 > len(self.cells[c])), None)


def _is_code(cell: Cell) -> bool:
    text = str(cell)
    is_quantity = " " in text and unit_kind(text.rpartition(" ")[2])
    return len(text) == 1 or (len(text) < _LONGEST_CODE and bool(has_digit(text)) and not is_quantity)


def _is_id(text: str) -> bool:
    return len(text) > 15 and " " not in text and text.isascii() and bool(has_digit(text))
