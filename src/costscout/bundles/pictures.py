"""Drawing a page of an original, or a region of it. The libraries are native code, so call this in a worker."""

import io
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from costscout.base.errors import Unreadable
from costscout.base.picture_tokens import picture_tokens
from costscout.base.text import counted
from costscout.bundles.regions import Region

if TYPE_CHECKING:
    from PIL.Image import Image
    from pypdfium2 import PdfPage

WHOLE_PAGE = (0.0, 0.0, 1.0, 1.0)
POINTS_PER_INCH = 72
MAX_PICTURE_PIXELS = 600_000_000
"""An A0 sheet at 600 dpi."""

_LONGEST_SIDE = 2000  # The provider's limit once a request holds more than 20 pictures, which is not known beforehand.
_PAGE_DPI, _REGION_DPI = 130, 250
_SMALLEST_REGION = POINTS_PER_INCH
_USUAL_BYTES = 250_000
_JPEG_QUALITIES = (80, 60, 40)


class Canvas(Protocol):
    """One page. Its size is in points."""

    width: float
    height: float
    count: int

    def draw(self, region: Region, scale: float) -> "Image": ...


@dataclass(frozen=True, slots=True)
class View:
    path: Path
    page: int
    region: Region
    most_tokens: int


@dataclass(frozen=True, slots=True)
class Rendering:
    content: bytes
    width: int
    height: int
    region: Region
    """The region that it shows. A tiny region is widened."""
    pages: int
    is_coarse: bool
    """Small lettering may not be legible."""


def render(view: View) -> Rendering | str:
    """The picture, or why there is none."""
    try:
        with open_page(view.path, view.page) as canvas:
            region = at_least(view.region, _SMALLEST_REGION / canvas.width, _SMALLEST_REGION / canvas.height)
            dpi = _PAGE_DPI if region == WHOLE_PAGE else _REGION_DPI
            scale = scale_for(canvas, region, dpi, view.most_tokens)
            image = canvas.draw(region, scale)
            return Rendering(
                encode(image), *image.size, region, canvas.count, scale * POINTS_PER_INCH < _PAGE_DPI * 0.7
            )
    except Unreadable as error:
        return str(error)


def at_least(region: Region, width: float, height: float) -> Region:
    """The region, grown about its middle to this size, and within the page."""

    def grown(low: float, high: float, least: float) -> tuple[float, float]:
        size = min(max(high - low, least, 0.002), 1)
        start = min(max((low + high - size) / 2, 0), 1 - size)
        return round(start, 4), round(start + size, 4)

    (left, right), (top, bottom) = grown(region[0], region[2], width), grown(region[1], region[3], height)
    return left, top, right, bottom


def scale_for(canvas: Canvas, region: Region, dpi: float, most_tokens: int) -> float:
    """Pixels for each point. Cutting a region out may round each side up by a pixel."""
    width, height = canvas.width * (region[2] - region[0]), canvas.height * (region[3] - region[1])
    scale = min(dpi / POINTS_PER_INCH, (_LONGEST_SIDE - 2) / max(width, height))
    while picture_tokens(int(width * scale) + 2, int(height * scale) + 2) > most_tokens:
        scale *= 0.99
    return scale


def encode(image: "Image") -> bytes:
    """Line work is sharpest and smallest as PNG with few colours; scans and photographs need JPEG."""
    from PIL.Image import Dither, Quantize

    file = io.BytesIO()
    image.quantize(64, Quantize.FASTOCTREE, dither=Dither.NONE).save(file, "PNG")
    for quality in _JPEG_QUALITIES:
        if file.tell() <= _USUAL_BYTES:
            break
        image.save(smaller := io.BytesIO(), "JPEG", quality=quality, optimize=True)
        file = min(file, smaller, key=io.BytesIO.tell)
    return file.getvalue()


@contextmanager
def open_page(path: Path, number: int) -> Iterator[Canvas]:
    import pypdfium2

    try:
        if path.suffix == ".pdf":
            with closing(pypdfium2.PdfDocument(path)) as document:
                document.init_forms()
                _require_page(number, len(document))
                yield PdfCanvas(document[number - 1], len(document))
        else:
            with open_picture(path) as image:
                _require_page(number, count := getattr(image, "n_frames", 1))
                image.seek(number - 1)
                yield _PhotoCanvas(image, count)
    except (pypdfium2.PdfiumError, OSError, ValueError) as error:
        raise Unreadable("it is damaged or needs a password") from error


def open_picture(path: Path) -> "Image":
    from PIL import Image, UnidentifiedImageError

    Image.MAX_IMAGE_PIXELS = MAX_PICTURE_PIXELS // 2  # It refuses at twice this.
    try:
        return Image.open(path, formats=("PNG", "JPEG", "TIFF"))
    except UnidentifiedImageError:
        raise Unreadable("damaged (not a PNG, JPEG or TIFF picture)") from None
    except Image.DecompressionBombError:
        raise Unreadable(f"larger than {MAX_PICTURE_PIXELS:,} pixels; save it smaller") from None


def flattened(image: "Image") -> "Image":
    """The picture as it looks on white paper, in 8-bit grey or colour."""
    from PIL import Image

    if image.mode.startswith("I;16"):  # Converting it directly would turn all but the darkest greys white.
        return image.convert("I").point(lambda grey: grey / 256).convert("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def _require_page(number: int, count: int) -> None:
    if not 1 <= number <= count:
        raise Unreadable(f"it has {counted(count, 'page')}")


class PdfCanvas:
    width: float
    height: float

    def __init__(self, page: "PdfPage", count: int) -> None:
        self.page, self.count = page, count
        self.width, self.height = page.get_size()

    def draw(self, region: Region, scale: float) -> "Image":
        left, top, right, bottom = region
        margins = (left * self.width, (1 - bottom) * self.height, (1 - right) * self.width, top * self.height)
        image: Image = self.page.render(scale, crop=margins).to_pil().convert("RGB")
        return image


class _PhotoCanvas:
    """A picture as a page, of such a size that drawing the whole of it never enlarges it."""

    def __init__(self, image: "Image", count: int) -> None:
        from PIL import ImageOps

        self._image, self.count = ImageOps.exif_transpose(image), count
        self.width, self.height = (side * POINTS_PER_INCH / _PAGE_DPI for side in self._image.size)

    def draw(self, region: Region, scale: float) -> "Image":
        from PIL import Image

        left, top, right, bottom = (share * side for share, side in zip(region, self._image.size * 2, strict=True))
        part = self._image.crop((int(left), int(top), math.ceil(right), math.ceil(bottom)))
        sides = (self.width * (region[2] - region[0]), self.height * (region[3] - region[1]))
        width, height = (max(round(side * scale), 1) for side in sides)
        return flattened(part).resize((width, height), Image.Resampling.LANCZOS).convert("RGB")
