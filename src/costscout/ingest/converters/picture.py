"""Scans and photographs."""

from pathlib import Path

from costscout.bundles.pictures import open_picture
from costscout.ingest.drawings.pages import PageJob
from costscout.ingest.passages import Extraction


def extract(path: Path, encoding: str | None) -> Extraction:
    with open_picture(path) as image:
        frames = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    return Extraction(to_look_at=[PageJob(path, page, is_pdf=False, is_scan=True) for page in range(1, frames + 1)])
