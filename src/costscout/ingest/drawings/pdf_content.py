"""What a PDF page holds: its picture, the text that it states, and the rest, which has to be read by OCR."""

import ctypes
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
import pypdfium2
from pypdfium2 import raw

from costscout.ingest.drawings.lettering import Box, Grey, Lettering, turned
from costscout.ingest.drawings.pages import CAD_TEXT, SMALLEST_SHEET
from costscout.ingest.drawings.rulings import Rulings

# A half-size print has half-size letters, so a sheet gets about so many pixels whatever its size. Rolls get more.
_PIXELS, _MOST_PIXELS = 15.5e6, 64e6
_LEAST_SCALE, _MOST_SCALE = 2, 4  # Pixels to a point.
_LONGEST_SIDE = 30_000
_LONGEST_STROKE = 80  # Pixels. No stroke of a letter is longer.
_MOST_UNMAPPED = 0.05  # Of the characters. With more that have no known meaning, the fonts are not to be trusted.
_MOST_GARBLED = 0.02  # Of the words.
_SIGN_IN_WORD = re.compile(r"[^\W\d][!$%?][^\W\d]")
_CAD_CODE = re.compile(r"%%([cdpuo%])", re.IGNORECASE)
# In a numbered list, AutoCAD gives the first line of each note twice, and no space before the next number.
_REPEATED_LINE = re.compile(r"\b((?=\S{0,3} ?[^\W\d]{3}).{10,150}?) ?\1")
_RUN_ON = re.compile(r"(?<=[^\W\d]{3}\.)(?=\d{1,2}\.? )")
_CAD_SIGNS = {"c": "ø", "d": "°", "p": "±", "%": "%"}  # The others underline and overline.


@dataclass(frozen=True, slots=True)
class PageContent:
    picture: Grey
    rulings: Rulings
    stated: list[Lettering]
    rest: Grey
    """The picture without the stated text, and without the long lines that cross its lettering."""
    is_large: bool
    is_from_cad: bool = False


def pdf_content(page: pypdfium2.PdfPage, *, trust_text: bool) -> PageContent:
    width, height = page.get_size()
    scale = min(max(math.sqrt(_PIXELS / (width * height)), _LEAST_SCALE), _MOST_SCALE)
    scale = min(scale, math.sqrt(_MOST_PIXELS / (width * height)), _LONGEST_SIDE / max(width, height))
    picture = _render(page, scale)
    pixel_map, rulings = _PixelMap(page, picture), Rulings(picture)
    layer, annotated = page.get_textpage(), list(_cad_texts(page, pixel_map))
    stated = [*(_text_runs(layer, pixel_map, rulings) if trust_text and _is_mapped(layer) else ()), *annotated]
    stated = list(_once(each for each in stated if Box(0, 0, *picture.shape[::-1]).holds(each.x, each.y)))
    rest = _render(page, scale) if _hide_linework(page, _LONGEST_STROKE / scale) else picture.copy()
    for each in stated:
        size = each.length + 4, each.height + (4 if each.wraps else 0.6 * each.height)
        cv2.fillConvexPoly(rest, cv2.boxPoints(((each.x, each.y), size, each.angle)).astype(np.int32), (255,))
    return PageContent(picture, rulings, stated, rest, max(width, height) >= SMALLEST_SHEET, bool(annotated))


def _once(pieces: Iterable[Lettering]) -> Iterator[Lettering]:
    """Drops a text that stands twice on one spot: by mistake, to look bold, or as both text and annotation."""
    seen: defaultdict[str, list[Lettering]] = defaultdict(list)
    for piece in pieces:
        reach = min(piece.length, piece.height) / 2
        if all(math.dist((piece.x, piece.y), (other.x, other.y)) > reach for other in seen[piece.text]):
            seen[piece.text].append(piece)
            yield piece


def _render(page: pypdfium2.PdfPage, scale: float) -> Grey:
    return np.array(page.render(scale, grayscale=True, draw_annots=False).to_numpy(), np.uint8)


class _PixelMap:
    """Takes the file's coordinates to the picture's, whatever the page's rotation and crop."""

    def __init__(self, page: pypdfium2.PdfPage, picture: Grey) -> None:
        height, width = picture.shape
        to_page = pypdfium2.PdfPosConv(page, (0, 0, width, height, 0)).to_page
        origin, right, bottom = (np.array(to_page(*corner)) for corner in ((0, 0), (width, 0), (0, height)))
        self._origin = origin.tolist()
        self._matrix = np.linalg.inv(np.c_[(right - origin) / width, (bottom - origin) / height]).tolist()

    def vector(self, x: float, y: float) -> tuple[float, float]:
        (a, b), (c, d) = self._matrix
        return a * x + b * y, c * x + d * y

    def point(self, x: float, y: float) -> tuple[float, float]:
        return self.vector(x - self._origin[0], y - self._origin[1])

    def box(self, left: float, bottom: float, right: float, top: float) -> Box:
        (x0, y0), (x1, y1) = self.point(left, bottom), self.point(right, top)
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))


def _is_mapped(layer: pypdfium2.PdfTextPage) -> bool:
    """Whether the fonts give the right characters. Wrong ones show as signs such as `$` in the middle of words."""
    count, words = layer.count_chars(), layer.get_text_range().split()
    unmapped: int = sum(raw.FPDFText_HasUnicodeMapError(layer, index) > 0 for index in range(count))
    garbled = sum(bool(_SIGN_IN_WORD.search(word)) for word in words)
    return bool(unmapped <= _MOST_UNMAPPED * count and garbled <= max(3, _MOST_GARBLED * len(words)))


def _text_runs(layer: pypdfium2.PdfTextPage, pixel_map: _PixelMap, rulings: Rulings) -> Iterator[Lettering]:
    """Characters that follow one another on a line. A wider gap than a space may be a column's, and ends the run."""
    text, angle, run = "", 0.0, Box(0, 0, 0, 0)
    for character, is_after_space, its_angle, box in _characters(layer, pixel_map):
        gap = (box.left - run.right) / box.height
        follows = its_angle == angle and -0.7 < gap < 0.7 and abs(box.bottom - run.bottom) < 0.5 * run.height
        is_next_cell = gap > 0.1 and angle == 0 and rulings.crosses(Box(run.right, box.top, box.left, box.bottom))
        if text and follows and not is_next_cell:
            text += " " * (is_after_space and gap > 0.1) + character
            run = Box(run.left, min(run.top, box.top), max(run.right, box.right), run.bottom)
            continue
        if text:
            yield Lettering.filling(run, text, angle)
        text, angle, run = character, its_angle, box
    if text:
        yield Lettering.filling(run, text, angle)


def _characters(layer: pypdfium2.PdfTextPage, pixel_map: _PixelMap) -> Iterator[tuple[str, bool, float, Box]]:
    """Each character, with whether a space comes before it, its angle, and its box as seen at that angle."""
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    is_after_space = False
    for index in range(layer.count_chars()):
        code = raw.FPDFText_GetUnicode(layer, index)
        character = "-" if code == 2 else chr(min(code, 0x10FFFF))  # PDFium's mark for a hyphen that ends a line.
        if character.isspace() or not character.isprintable():
            is_after_space = True
            continue
        raw.FPDFText_GetMatrix(layer, index, matrix)
        raw.FPDFText_GetCharOrigin(layer, index, x, y)
        size = raw.FPDFText_GetFontSize(layer, index)
        along, down = pixel_map.vector(matrix.a * size, matrix.b * size)
        angle = round(math.degrees(math.atan2(down, along)))
        height = 0.72 * math.hypot(*pixel_map.vector(matrix.c * size, matrix.d * size))
        left, base = turned(*pixel_map.point(x.value, y.value), angle)
        outline = pixel_map.box(*layer.get_charbox(index, loose=angle % 90 == 0))
        width = max(2 * (turned(outline.x, outline.y, angle)[0] - left), 1)
        if height > 1:
            yield character, is_after_space, angle, Box(left, base - height, left + width, base)
        is_after_space = False


def _cad_texts(page: pypdfium2.PdfPage, pixel_map: _PixelMap) -> Iterator[Lettering]:
    """The wording that AutoCAD puts into annotations over its own fonts, which it plots as strokes."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, area = raw.FPDFPage_GetAnnot(page, index), raw.FS_RECTF()
        if _entry(note, b"T") == CAD_TEXT and raw.FPDFAnnot_GetRect(note, area):
            text = _CAD_CODE.sub(lambda code: _CAD_SIGNS.get(code[1].lower(), ""), _entry(note, b"Contents"))
            box = pixel_map.box(area.left, area.bottom, area.right, area.top)
            if text.strip() and min(box.width, box.height) > 0:
                yield _in_its_box(_RUN_ON.sub(" ", _REPEATED_LINE.sub(r"\1", " ".join(text.split()))), box)
        raw.FPDFPage_CloseAnnot(note)


def _in_its_box(text: str, box: Box) -> Lettering:
    """Guesses an annotation's angle and wrapping from the shape of its box, as it states neither."""
    is_upright = len(text) > 2 and box.height > 1.5 * box.width
    length, height = (box.height, box.width) if is_upright else (box.width, box.height)
    line = Lettering(text, box.x, box.y, length, height, -90 if is_upright else 0)
    if length / height < 0.3 * len(text) and len(text) > 8:
        return replace(line, wraps=True)
    return replace(line, height=0.7 * height)


def _entry(annotation: Any, key: bytes) -> str:
    size = raw.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    raw.FPDFAnnot_GetStringValue(annotation, key, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", errors="replace")


def _hide_linework(page: pypdfium2.PdfPage, longest: float) -> bool:
    """Switches off the long strokes. Fills stay, since they may cover something up."""
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    fills, strokes = ctypes.c_int(), ctypes.c_int()
    is_changed = False
    for index in range(raw.FPDFPage_CountObjects(page)):
        path = raw.FPDFPage_GetObject(page, index)
        raw.FPDFPageObj_GetBounds(path, left, bottom, right, top)
        is_long = max(right.value - left.value, top.value - bottom.value) > longest
        if is_long and raw.FPDFPath_GetDrawMode(path, fills, strokes) and not fills.value and _is_one_stroke(path):
            is_changed |= bool(raw.FPDFPageObj_SetIsActive(path, False))
    return is_changed


def _is_one_stroke(path: Any) -> bool:
    """Whether the path is unbroken. Plotters also join a leader and the letters beside it into one path."""
    segments = (raw.FPDFPath_GetPathSegment(path, index) for index in range(1, raw.FPDFPath_CountSegments(path)))
    return all(raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_MOVETO for segment in segments)
