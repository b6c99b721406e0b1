"""The part of a page on which evidence stands, highlighted. It uses native code, so call it in a worker."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from costscout.base.errors import Unreadable
from costscout.bundles.highlights import printed_at
from costscout.bundles.pictures import WHOLE_PAGE, Canvas, PdfCanvas, at_least, encode, open_page, scale_for
from costscout.bundles.regions import Region, enclosing

if TYPE_CHECKING:
    from PIL.Image import Image

_DPI, _MOST_TOKENS = 150, 2_500
_TEXT_MARGIN, _SHEET_MARGIN, _LEAST_WIDTH, _PADDING = 40, 110, 720, 2  # points
_WIDEST_TEXT_PAGE = 850  # An A4 page on its side. Up to here, lines are shown whole.
_MARKER_PEN, _FRAME = (255, 236, 130), (214, 120, 0)


@dataclass(frozen=True, slots=True)
class Crop:
    path: Path
    page: int
    region: Region | None
    """The region that the evidence points at, which gets a frame."""
    lines: tuple[Region, ...]
    """Where its words are printed. If that is not known, `words` are looked for."""
    words: str
    lead: str


def draw_crop(crop: Crop) -> bytes | None:
    """Shows the whole page if the words cannot be found, as on a scan. None if the page cannot be drawn."""
    try:
        with open_page(crop.path, crop.page) as canvas:
            lines = lines_of(crop, canvas)
            marked = [*lines, *filter(None, [crop.region])]
            shown = _surroundings(enclosing(marked), canvas) if marked else WHOLE_PAGE
            image = canvas.draw(shown, scale := scale_for(canvas, shown, _DPI, _MOST_TOKENS))
            return encode(with_marks(image, shown, lines, crop.region, scale))
    except Unreadable:
        return None


def lines_of(crop: Crop, canvas: Canvas) -> list[Region]:
    if not crop.lines and crop.words and isinstance(canvas, PdfCanvas):
        return printed_at(canvas, crop.words, crop.lead)
    return list(crop.lines)


def _surroundings(region: Region, canvas: Canvas) -> Region:
    is_sheet = canvas.width > _WIDEST_TEXT_PAGE
    across, down = ((_SHEET_MARGIN if is_sheet else _TEXT_MARGIN) / side for side in (canvas.width, canvas.height))
    left, top, right, bottom = region
    grown = max(left - across, 0), max(top - down, 0), min(right + across, 1), min(bottom + down, 1)
    return at_least(grown, _LEAST_WIDTH / canvas.width if is_sheet else 1, 2 * down)


def with_marks(image: "Image", shown: Region, lines: list[Region], framed: Region | None, scale: float) -> "Image":
    from PIL import Image, ImageChops, ImageDraw

    padding = _PADDING * scale

    def pixels(region: Region, more: float) -> list[float]:
        return [
            (edge - shown[n % 2]) / (shown[n % 2 + 2] - shown[n % 2]) * image.size[n % 2] + (more if n > 1 else -more)
            for n, edge in enumerate(region)
        ]

    ink = Image.new("RGB", image.size, "white")
    pen = ImageDraw.Draw(ink)
    for line in lines:
        pen.rectangle(pixels(enclosing([line, line[2:] + line[:2]]), padding / 2), fill=_MARKER_PEN)
    if framed:
        pen.rectangle(pixels(framed, padding), outline=_FRAME, width=3)
    return ImageChops.multiply(image, ink)
