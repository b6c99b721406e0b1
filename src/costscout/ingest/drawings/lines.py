"""Putting pieces of text together into lines."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

import numpy as np

from costscout.ingest.drawings.lettering import Box, Lettering
from costscout.ingest.drawings.rulings import Rulings, connected

MARKER = re.compile(r"\(?(?:\d{1,2}|[A-Za-z])[.)]|\d{1,2}(?:\.\d{1,2})+\.|[-–•]")
"""What opens a numbered note or a bullet."""

_WORD_GAP, _SENTENCE_GAP, _MARKER_GAP = 1.1, 2, 6  # In heights of the text.
_SAME_ANGLE = 6


def by_angle(pieces: Iterable[Lettering]) -> dict[float, list[Lettering]]:
    """Groups the pieces that lie at about the same angle, under their median angle."""
    groups: list[list[Lettering]] = []
    for piece in sorted(pieces, key=lambda piece: piece.angle):
        is_new = not groups or piece.angle - groups[-1][0].angle > _SAME_ANGLE
        if is_new or (abs(piece.angle) <= _SAME_ANGLE / 2 < abs(groups[-1][0].angle)):
            groups.append([])
        groups[-1].append(piece)
    return {median(piece.angle for piece in group): group for group in groups}


def join_pieces(pieces: Iterable[Lettering], rulings: Rulings) -> list[Lettering]:
    """Joins the words of a line, and a note's number with its first line, but never across a cell's side."""
    cells: defaultdict[Box | None, list[Lettering]] = defaultdict(list)
    lines: list[Lettering] = []
    for piece in pieces:
        (lines if piece.wraps else cells[rulings.cell_at(piece.x, piece.y)]).append(piece)
    for inside in cells.values():
        for angle, group in by_angle(inside).items():
            boxes = [piece.level(angle) for piece in group]
            pairs = [(one, other) for one, other in neighbours(boxes) if _run_on(group[one], boxes[one], boxes[other])]
            lines += (_joined([group[index] for index in line], angle) for line in connected(len(group), pairs))
    return lines


def neighbours(boxes: Sequence[Box]) -> Iterator[tuple[int, int]]:
    """Each box with the next one to its right on the same line."""
    left, top, _, bottom = np.array(boxes).reshape(-1, 4).T
    for index, box in enumerate(boxes):
        is_level = abs(top + bottom - 2 * box.y) < 0.9 * np.minimum(bottom - top, box.height)
        beside = np.flatnonzero(is_level & (left > max(box.left, box.right - 1.5 * box.height)))
        if beside.size:
            yield index, int(beside[left[beside].argmin()])


def _run_on(piece: Lettering, box: Box, following: Box) -> bool:
    small, large = sorted((box.height, following.height))
    is_bare_number = len(piece.text) < 3 and piece.text.isdigit() and following.width > 15 * following.height
    if is_bare_number or (MARKER.fullmatch(piece.text) and following.width > 3 * following.height):
        return following.left - box.right < _MARKER_GAP * large
    gap = _SENTENCE_GAP if len(piece.text) > 20 and piece.text[-1] in ".:" else _WORD_GAP
    return large < 1.6 * small and following.left - box.right < gap * small


def _joined(pieces: Sequence[Lettering], angle: float) -> Lettering:
    if len(pieces) == 1:
        return pieces[0]
    pieces = sorted(pieces, key=lambda piece: piece.level(angle).left)
    boxes = [piece.level(angle) for piece in pieces]
    text = pieces[0].text
    for piece, before, box in zip(pieces[1:], boxes, boxes[1:], strict=False):
        is_one_word = piece.confidence is None and box.left - before.right < 0.15 * box.height
        text += " " * (not is_one_word) + piece.text
    read = [piece.confidence for piece in pieces if piece.confidence is not None]
    return Lettering.filling(Box.around(boxes), text.strip(), angle, min(read, default=None))
