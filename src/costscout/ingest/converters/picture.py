"""Scans and photographs."""

from pathlib import Path

from PIL import Image, UnidentifiedImageError

from costscout.base.errors import Unreadable
from costscout.ingest import limits
from costscout.ingest.drawings.pages import PageJob
from costscout.ingest.passages import Extraction


def extract(path: Path, encoding: str | None) -> Extraction:
    with opened(path) as image:
        frames = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    return Extraction(to_look_at=[PageJob(path, page, is_pdf=False, is_scan=True) for page in range(1, frames + 1)])


def opened(path: Path) -> Image.Image:
    Image.MAX_IMAGE_PIXELS = limits.MAX_PICTURE_PIXELS // 2  # It refuses at twice this.
    try:
        return Image.open(path, formats=("PNG", "JPEG", "TIFF"))
    except UnidentifiedImageError:
        raise Unreadable("damaged (not a PNG, JPEG or TIFF picture)") from None
    except Image.DecompressionBombError:
        raise Unreadable(f"larger than {limits.MAX_PICTURE_PIXELS:,} pixels; save it smaller") from None
