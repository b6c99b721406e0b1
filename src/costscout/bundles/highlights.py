"""Where the words of a quote are printed on a PDF's page, found in its text layer."""

import ctypes
import re
import unicodedata
from collections.abc import Iterator

from costscout.bundles.pictures import PdfCanvas
from costscout.bundles.regions import Region, enclosing

_MARKUP = re.compile(r"</?u>|<br ?/?>|&\w+;")
_SHORTEST_PIECE = 6
_LEAST_FOUND = 0.8
_GRID = 100_000


def printed_at(canvas: PdfCanvas, words: str, lead: str) -> list[Region]:
    """A region for each line, or none. `lead` is the text before the words, for when they stand there twice."""
    import pypdfium2.raw as pdfium

    layer = canvas.page.get_textpage()
    codes = (pdfium.FPDFText_GetUnicode(layer, index) for index in range(layer.count_chars()))
    letters = [(index, each) for index, code in enumerate(codes) if code < 0x110000 for each in _letters(chr(code))]
    found = _positions("".join(letter for _, letter in letters), _letters(words), _letters(lead))

    def displayed(x: float, y: float) -> tuple[float, float]:
        """A point as a fraction of the displayed page, which may be turned and may not begin at 0."""
        across, down = ctypes.c_int(), ctypes.c_int()
        pdfium.FPDF_PageToDevice(canvas.page, 0, 0, _GRID, _GRID, 0, x, y, across, down)
        return across.value / _GRID, down.value / _GRID

    lines: list[Region] = []
    for position in found:
        left, bottom, right, top = layer.get_charbox(letters[position][0], loose=True)
        box = enclosing(corner + corner for corner in (displayed(left, top), displayed(right, bottom)))
        if lines and _continues(lines[-1], box, canvas):
            box = enclosing([lines.pop(), box])
        lines.append(box)
    return [line for line in lines if line[0] < 1 and line[1] < 1 and line[2] > 0 and line[3] > 0]


def _letters(text: str) -> str:
    """Spaces, hyphens and bullets differ between the text layer and what ingest made of it."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", _MARKUP.sub("", text).casefold())))


def _positions(page: str, words: str, lead: str) -> list[int]:
    """The positions of the words' letters among the page's.

    Tables and margin numbers are stored in another order than they are read, so the words may have to be found piece by
    piece.
    """
    if not words:
        return []
    if starts := list(_starts(page, words)):
        start = max(starts, key=lambda start: _shared_end(page[:start], lead))
        return list(range(start, start + len(words)))
    pieces, done = [], 0
    while done < len(words):
        length = 0
        while done + length < len(words) and words[done : done + length + 1] in page:
            length += 1
        if length >= _SHORTEST_PIECE:
            pieces.append(words[done : done + length])
        done += length if length >= _SHORTEST_PIECE else 1
    if sum(map(len, pieces)) < _LEAST_FOUND * len(words):
        return []
    anchor = page.find(max(pieces, key=len))
    nearest = ((min(_starts(page, piece), key=lambda start: abs(start - anchor)), piece) for piece in pieces)
    return sorted({position for start, piece in nearest for position in range(start, start + len(piece))})


def _starts(page: str, piece: str) -> Iterator[int]:
    return (found.start() for found in re.finditer(re.escape(piece), page))


def _shared_end(one: str, other: str) -> int:
    return next(length for length in range(len(other), -1, -1) if one.endswith(other[len(other) - length :]))


def _continues(line: Region, letter: Region, canvas: PdfCanvas) -> bool:
    """Whether the letter is close by in the same row, or in the same column of upright text."""
    sides = (canvas.width, canvas.height)
    size = max((letter[axis + 2] - letter[axis]) * sides[axis] for axis in (0, 1))

    def is_in_line(along: int, across: int) -> bool:
        drift = max(abs(line[edge] - letter[edge]) for edge in (across, across + 2)) * sides[across]
        gap = max(letter[along] - line[along + 2], line[along] - letter[along + 2]) * sides[along]
        is_long_way = (letter[across + 2] - letter[across]) * sides[across] >= 0.8 * size
        return is_long_way and drift < size / 3 and gap < 3 * size

    return is_in_line(0, 1) or is_in_line(1, 0)
