"""A whole page of an original, for a person to read. It uses native code, so call it in a worker."""

import io
from dataclasses import dataclass

from costscout.base.errors import Unreadable
from costscout.bundles.crops import Crop, lines_of, with_marks
from costscout.bundles.pictures import POINTS_PER_INCH, WHOLE_PAGE, PdfCanvas, open_page
from costscout.bundles.regions import Region, enclosing

_DPI = 170
_LEAST_DRAWN = 1700  # No line is drawn thinner than a pixel, so a sheet that is drawn small turns black.
_PHOTO_QUALITY = 85


@dataclass(frozen=True, slots=True)
class PageShape:
    width: float
    height: float
    """In points."""
    pages: int
    """How many the whole file has."""
    marked: Region | None
    """The region around all of the crop's marks."""


def shape_of(page: Crop) -> PageShape | str:
    """The page's size and marks, or why it cannot be shown."""
    try:
        with open_page(page.path, page.page) as canvas:
            marks = [*lines_of(page, canvas), *filter(None, [page.region])]
            return PageShape(canvas.width, canvas.height, canvas.count, enclosing(marks) if marks else None)
    except Unreadable as error:
        return str(error)


def draw_page(job: tuple[Crop, int]) -> bytes | str:
    """The page with the crop's marks, or why it cannot be drawn. The job also gives the most pixels for a side."""
    from PIL.Image import Dither, Quantize

    page, longest = job
    try:
        with open_page(page.path, page.page) as canvas:
            scale = min(_DPI / POINTS_PER_INCH, max(longest, _LEAST_DRAWN) / max(canvas.width, canvas.height))
            image, file = canvas.draw(WHOLE_PAGE, scale), io.BytesIO()
            if (lines := lines_of(page, canvas)) or page.region:
                image = with_marks(image, WHOLE_PAGE, lines, page.region, scale)
            image.thumbnail((longest, longest))
            if isinstance(canvas, PdfCanvas):
                image.quantize(256, Quantize.FASTOCTREE, dither=Dither.NONE).save(file, "PNG", compress_level=3)
            else:
                image.save(file, "JPEG", quality=_PHOTO_QUALITY)
            return file.getvalue()
    except Unreadable as error:
        return str(error)
