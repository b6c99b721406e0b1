"""Reading the lettering in a picture of a page."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from statistics import median

import cv2
import numpy as np

from costscout.base.digests import digest
from costscout.bundles.cache import cache_folder, recall, store
from costscout.ingest.drawings import networks
from costscout.ingest.drawings.lettering import Box, Grey, Lettering
from costscout.ingest.drawings.lines import join_pieces
from costscout.ingest.drawings.rulings import Rulings
from costscout.ingest.watchdog import show_progress

_READER = ("recognition", "networks", "lettering", "lines", "rulings")
_SHRINK = 2  # Lines are found in a smaller picture than they are read from, as finding costs by the pixel.
_INCHES = re.compile(r'\d"')
_SURE = 0.9
_RIM = 1  # Pixels at a cell's edge, into which its rules may blur.
_MARGIN = 0.3  # Of a line's height, on each side.
_LONGEST_STRIP = 6_000
_SQUEEZED, _ROOMY = 0.9, 1.15
_NARROWEST_LETTER = 13  # Pixels. Any narrower, and like characters run together: 10,000 becomes 1000.
_LONG_LINE = 14  # In its heights.


def recognise(picture: Grey, rulings: Rulings) -> list[Lettering]:
    """Every line that was found, however poorly it was read. The result is cached by the picture's content."""
    folder = cache_folder() / "lettering"
    file = folder / digest(f"{_method()} {picture.shape} {digest(picture.tobytes())} {rulings.cells}".encode())
    if (known := recall(file)) is not None:
        return [Lettering(*fields) for fields in known]
    lines = list(_find_lines(picture))
    cells = _cells_of_tables(lines, rulings)
    lines = [piece for line in lines for piece in _cut_at_cells(line, cells, picture)]
    filled = _by_ink(cells, lines, picture)
    lines = join_pieces([line for line in lines if rulings.cell_at(line.x, line.y) not in filled], rulings)
    read = [_read_any_way_up(picture, line) for line in lines]
    turn = 0
    if sum(line.length for line in read if line.angle > 135) > sum(line.length for line in read) / 3:
        turn = 180  # The page was scanned upside down, which only its long lines have shown.
        read = [
            _read(picture, replace(line, angle=line.angle + turn)) if abs(line.angle) < 45 else line for line in read
        ]
    read += (_read(picture, replace(line, angle=turn), cell.grown(-_RIM)) for cell, line in filled.items())
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Private, since it holds the tender's text.
    store(file, [astuple(line) for line in read])
    return read


@cache
def _method() -> str:
    """The cache key for the code and the networks. A release that leaves them alone keeps the cache."""
    code = b"".join((files(__package__) / f"{module}.py").read_bytes() for module in _READER)
    return f"{digest(code)} {version('rapidocr')}"


def _find_lines(picture: Grey) -> Iterator[Lettering]:
    small = cv2.resize(picture, None, fx=1 / _SHRINK, fy=1 / _SHRINK, interpolation=cv2.INTER_AREA)
    chances = networks.text_map(np.asarray(small, np.uint8))
    outlines, _ = cv2.findContours((chances > 0.3).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    for outline in outlines:
        left, top, width, height = cv2.boundingRect(outline)
        (x, y), (length, thickness), angle = cv2.minAreaRect(outline)
        if length < thickness:
            length, thickness, angle = thickness, length, angle + 90
        if thickness < 1.5 or chances[top : top + height, left : left + width].max() < 0.6:
            continue
        angle = (angle + 100) % 180 - 100  # Drawings are read from below or from the right.
        square = round(angle / 90) * 90
        if length < 1.5 * thickness or length * abs(math.sin(math.radians(angle - square))) < 0.5 * thickness:
            angle = square if length >= 1.5 * thickness else 0
            if length < 1.5 * thickness:
                x, y, length, thickness = left + (width - 1) / 2, top + (height - 1) / 2, width - 1, height - 1
        length, thickness = length + 1, thickness + 1
        rim = 0.75 * length * thickness / (length + thickness)  # The network marks a line's core only.
        size = (length + rim) * _SHRINK, (thickness + rim) * _SHRINK
        yield Lettering("", (x + 0.5) * _SHRINK, (y + 0.5) * _SHRINK, *size, angle)


def _cells_of_tables(lines: Sequence[Lettering], rulings: Rulings) -> list[Box]:
    """The cells of the grids that hold text. Hatching and floor plans make grids too, but mostly empty ones."""
    level = [line for line in lines if abs(line.angle) < 5]
    filled = {rulings.cell_at(line.x, line.y) for line in level}
    tables = (grid for grid in rulings.grids() if len(filled.intersection(grid)) >= max(6, len(grid) / 5))
    return [cell for table in tables for cell in table]


def _cut_at_cells(line: Lettering, cells: Sequence[Box], picture: Grey) -> Iterator[Lettering]:
    box = line.box
    crossed = sorted(cell for cell in cells if cell.top < line.y < cell.bottom and cell.distance(box) == 0)
    if abs(line.angle) > 5 or len(crossed) < 2:
        yield line
        return
    for cell in crossed:
        part = Box(max(box.left, cell.left + _RIM), box.top, min(box.right, cell.right - _RIM), box.bottom)
        if part.width > line.height / 2 and (ink := _ink_in(part, picture)):
            yield Lettering.filling(Box(ink.left, box.top, ink.right, box.bottom))


def _by_ink(cells: Sequence[Box], lines: Sequence[Lettering], picture: Grey) -> dict[Box, Lettering]:
    """The cells with one line of text, found by their ink. The network misses a lone digit, or turns a 6 into a 9."""
    heights = [line.height for line in lines if abs(line.angle) < 5 and line.length > 3 * line.height]
    usual = median(heights) if heights else 24
    inks = ((cell, _ink_in(cell.grown(-_RIM), picture)) for cell in cells)
    return {cell: Lettering.filling(ink) for cell, ink in inks if ink and 0.4 * usual < ink.height < 1.6 * usual}


def _ink_in(box: Box, picture: Grey) -> Box | None:
    rows, columns = box.pixels
    part = picture[rows, columns] < 128
    if not part.any():
        return None
    x, y, width, height = cv2.boundingRect(part.view(np.uint8))
    return Box(columns.start + x, rows.start + y, columns.start + x + width, rows.start + y + height)


def _read_any_way_up(picture: Grey, line: Lettering) -> Lettering:
    best = _read(picture, line)
    if line.length < 1.5 * line.height:
        other = replace(line, length=line.height, height=line.length, angle=-90)
    elif line.length < 2.5 * line.height and line.angle == -90:
        other = replace(line, length=line.height, height=line.length, angle=0)
    elif abs(line.angle) > 45 or line.length > 8 * line.height:
        other = replace(line, angle=line.angle + 180)
    else:
        return best
    if (best.confidence or 0) >= _SURE:
        return best
    second = _read(picture, other)
    return second if (second.confidence or 0) > (best.confidence or 0) + 0.1 else best


def _read(picture: Grey, line: Lettering, within: Box | None = None) -> Lettering:
    """Reads one line. `within` leaves out the rules around a cell, which would be read as a 1 or a bracket."""
    show_progress()
    rows, columns = (within or line.box.grown(line.height)).pixels
    x, y = line.x - columns.start, line.y - rows.start
    margin = 2 * _MARGIN * line.height
    length, height = math.ceil(line.length + margin * 1.3), math.ceil(line.height + margin)
    turn = cv2.getRotationMatrix2D((x, y), line.angle, 1)
    turn[:, 2] += (length / 2 - x, height / 2 - y)
    strip = cv2.warpAffine(picture[rows, columns], turn, (length, height), borderValue=(255,))
    level = np.asarray(strip, np.uint8)
    # Reading costs by the pixel. Sentences bear squeezing, whereas the signs of a short callout need room.
    is_long, natural = length > _LONG_LINE * height, length * networks.LINE_HEIGHT / height
    width = natural * (_SQUEEZED if is_long else _ROOMY)
    text, confidence = _read_at_width(level, width)
    if len(text) * _NARROWEST_LETTER > width or (is_long and _INCHES.search(text)):
        text, confidence = _read_at_width(level, max(len(text) * _NARROWEST_LETTER * 1.4, _ROOMY * natural))
    return replace(line, text=text, confidence=confidence)


def _read_at_width(strip: Grey, width: float) -> tuple[str, float]:
    size = min(max(round(width), 16), _LONGEST_STRIP), networks.LINE_HEIGHT
    return networks.read_line(np.asarray(cv2.resize(strip, size, interpolation=cv2.INTER_CUBIC), np.uint8))
