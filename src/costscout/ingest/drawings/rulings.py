"""The ruled lines of a page, and the cells that they enclose. Found in its picture, so a pasted table has them too."""

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from costscout.ingest.drawings.lettering import Box, Grey

_INK = 190
_SHORTEST_RULE = 61  # Pixels, which is more than the stroke of a letter.
_SMALLEST_CELL = 14
_LARGEST_CELL = 0.15  # Of the page.
_THICKEST_RULE = 12


class Rulings:
    def __init__(self, picture: Grey) -> None:
        ink = (picture < _INK).view(np.uint8)
        level = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((1, _SHORTEST_RULE), np.uint8))
        upright = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((_SHORTEST_RULE, 1), np.uint8))
        self.mask = cv2.dilate(cv2.bitwise_or(level, upright), np.ones((3, 3), np.uint8))
        self._ink = ink
        self.cells: list[Box] = []
        outlines, _ = cv2.findContours(self.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
        for outline in outlines:
            x, y, width, height = cv2.boundingRect(outline)
            hole = cv2.contourArea(outline, oriented=True)  # The outline of a hole runs the positive way.
            if min(width, height) >= _SMALLEST_CELL and 0.85 * width * height < hole < _LARGEST_CELL * picture.size:
                self.cells.append(Box(x, y, x + width, y + height))
        self.cells.sort(key=lambda cell: (cell.width * cell.height, cell))
        self._edges = np.array(self.cells).reshape(-1, 4).T

    def cell_at(self, x: float, y: float) -> Box | None:
        """The innermost cell at the point."""
        left, top, right, bottom = self._edges
        found = np.flatnonzero((left <= x) & (x <= right) & (top <= y) & (y <= bottom))
        return self.cells[found[0]] if found.size else None

    def parts(self, upper: Box, lower: Box, overhang: float) -> bool:
        """Whether a rule runs between two lines, and on past both their ends."""
        both = Box.around((upper, lower))
        between = self.mask[Box(both.left - overhang, upper.y, both.right + overhang, lower.y).pixels]
        return bool(between.size and between.all(axis=1).any())

    def crosses(self, gap: Box) -> bool:
        """Whether a rule runs down through the gap between two words."""
        between = self.mask[gap.pixels]
        return bool(between.size and between.all(axis=0).any())

    def is_blank(self, area: Box) -> bool:
        """Whether the area holds nothing but rules."""
        return not (self._ink[area.pixels] > self.mask[area.pixels]).any()

    def grids(self) -> list[list[Box]]:
        """Cells in groups: each shares a whole side with another of its group."""
        left, top, right, bottom = self._edges
        pairs = []
        for index, cell in enumerate(self.cells):
            beside = _near(left, cell.right) & _near(top, cell.top) & _near(bottom, cell.bottom)
            below = _near(top, cell.bottom) & (_near(left, cell.left) | _near(right, cell.right))
            pairs += [(index, int(other)) for other in np.flatnonzero(beside | below)]
        return [[self.cells[index] for index in group] for group in connected(len(self.cells), pairs)]


def connected(count: int, pairs: Sequence[tuple[int, int]]) -> list[list[int]]:
    """The numbers below `count`, in the groups that the pairs join."""
    leaders = list(range(count))

    def leader(member: int) -> int:
        while leaders[member] != member:
            leaders[member] = leaders[leaders[member]]
            member = leaders[member]
        return member

    for one, other in pairs:
        leaders[leader(one)] = leader(other)
    groups = defaultdict(list)
    for member in range(count):
        groups[leader(member)].append(member)
    return list(groups.values())


def _near(edges: NDArray[np.float64], edge: float) -> NDArray[np.bool_]:
    return np.abs(edges - edge) <= _THICKEST_RULE
