"""Merging the pages that were read from their picture with the rest of their file."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from costscout.ingest.converters.text import laid_out
from costscout.ingest.drawings.pages import PageReading
from costscout.ingest.passages import Extraction, Passage, picture, show_pages

_LITTLE_READ = "little could be read, so look at the page itself"


def merge_readings(extraction: Extraction, readings: Sequence[PageReading]) -> Extraction:
    """The file's text with what OCR read. Drawing sheets are taken out, as each becomes a document of its own."""
    passages: defaultdict[int, list[Passage]] = defaultdict(list)
    for passage in extraction.passages:
        passages[int(passage.place.removeprefix("page "))].append(passage)
    layouts = extraction.pages and list(extraction.pages)
    unread: defaultdict[str, list[int]] = defaultdict(list)
    recognised, gaps = [], []
    for job, reading in zip(extraction.to_look_at, readings, strict=True):
        if why := reading.problem or (reading.little_read and _LITTLE_READ):
            unread[why].append(job.page)
        if reading.title_block:
            passages.pop(job.page, None)
            continue
        if why:
            gaps.append(job.page)
        if reading.by_ocr:
            passages[job.page] += laid_out(reading.layout, f"page {job.page}")
            recognised.append(job.page)
            if layouts and job.is_scan:
                layouts[job.page - 1] += "\n" + reading.layout
    for page in gaps if any(passages.values()) else ():
        passages[page].append(Passage(picture("little could be read from this page"), f"page {page}"))
    caution = [f"{show_pages(recognised)} read by OCR, so check quoted figures against the original"]
    return replace(
        extraction,
        passages=[passage for page in sorted(passages) for passage in passages[page]],
        unread=[*(f"{show_pages(pages)}: {why}" for why, pages in unread.items()), *extraction.unread],
        notices=[*(caution if recognised else ()), *extraction.notices],
        pages=layouts,
    )
