"""PDF files, page by page."""

import mmap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from liteparse import LiteParse, ParsedPage, ParseError

from costscout.base.errors import Unreadable
from costscout.ingest.converters.pdf_page import page_passages, remarks
from costscout.ingest.drawings.pages import CAD_TEXT, SMALLEST_SHEET, PageJob
from costscout.ingest.passages import ENCRYPTED, Extraction, Passage, show_pages
from costscout.ingest.watchdog import show_progress

_BATCH = 50
_STAMP_LENGTH = 300  # A scan may carry this much real text: a header, a page number or a filing stamp.
_SPARSE_LENGTH = 1_000  # A page with more real text than this has no room for a drawing.
_MANY_STROKES = 300
_LARGE_PICTURE = 0.2  # Of the page's area, which is more than a logo takes.
_RUNNING_HEAD_PAGES = 3


def extract(path: Path, encoding: str | None) -> Extraction:
    try:
        return _read(path)
    except ParseError as error:
        raise Unreadable(ENCRYPTED if "password" in str(error).lower() else "damaged (not a valid PDF)") from error


def _read(path: Path) -> Extraction:
    parser = LiteParse(
        ocr_enabled=False,  # Its own OCR downloads models.
        max_pages=2**31,
        keep_headers_footers=True,
        continue_on_page_error=True,
        extract_blocks=True,
        extract_links=False,
        extract_annotations=True,
        extract_form_fields=True,
        include_complexity=True,
        quiet=True,
    )
    total, layouts = 0, {}
    passages: list[Passage] = []
    to_look_at, sparse, backed = [], [], []
    for batch in parser.parse_batches(path, _BATCH):
        show_progress()
        total = batch.total_pages
        for page in batch.result.pages:
            layouts[page.page_num] = page.text
            passages += page_passages(page)
            job = PageJob(path, page.page_num, is_scan=_is_scan(page), remarks=tuple(remarks(page)))
            if job.is_scan or _may_be_a_sheet(page) or _has_pasted_picture(page):
                to_look_at.append(replace(job, trust_text=not _is_garbled(page)))
            elif page.complexity and page.complexity.image_coverage > _LARGE_PICTURE:
                backed.append(page.page_num)
            elif page.complexity and page.complexity.text_length < _SPARSE_LENGTH:
                sparse.append(job)
    numbers = range(1, total + 1)
    damaged = [number for number in numbers if number not in layouts]
    return Extraction(
        passages=list(_without_running_heads(passages)),
        unread=([f"{show_pages(damaged)}: damaged"] if damaged else [])
        + (["files attached to the PDF; save them beside it"] if _has_attachments(path) else []),
        notices=[f"the text of {show_pages(backed)} was read, but not the large pictures there"] if backed else [],
        pages=[layouts.get(number, "") for number in numbers],
        to_look_at=sorted([*to_look_at, *(_drawn(path, sparse) if sparse else ())], key=lambda job: job.page),
    )


def _may_be_a_sheet(page: ParsedPage) -> bool:
    is_from_cad = any(note.title == CAD_TEXT for note in page.annotations or ())
    return is_from_cad or max(page.width, page.height) >= SMALLEST_SHEET


def _has_pasted_picture(page: ParsedPage) -> bool:
    """A picture of the whole page behind its text is a scan that has been through OCR already."""
    signs = page.complexity
    return bool(signs and signs.image_coverage > _LARGE_PICTURE and not signs.full_page_image)


def _drawn(path: Path, jobs: Sequence[PageJob]) -> list[PageJob]:
    """Standard details are printed on ordinary paper, and lettered in strokes like any drawing."""
    import pypdfium2

    def has_many_strokes(page: pypdfium2.PdfPage) -> bool:
        show_progress()
        strokes = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_PATH])
        return next(islice(strokes, _MANY_STROKES, None), None) is not None

    with pypdfium2.PdfDocument(path) as document:
        return [job for job in jobs if has_many_strokes(document[job.page - 1])]


def _is_garbled(page: ParsedPage) -> bool:
    signs = page.complexity
    most = max(_STAMP_LENGTH, len("".join(page.text.split())) / 2)
    return bool(signs and signs.is_garbled and signs.text_length < most)


def _is_scan(page: ParsedPage) -> bool:
    """Whether the page shows more than its text layer holds, as a picture or as letters that are only outlines."""
    signs = page.complexity
    if signs is None:
        return False
    if _is_garbled(page):
        return True
    if signs.text_length == 0:
        return bool(signs.full_page_image or signs.image_block_count or signs.uncovered_vector_area)
    return bool(signs.text_length < _STAMP_LENGTH and (signs.full_page_image or signs.image_coverage > _LARGE_PICTURE))


def _without_running_heads(passages: Sequence[Passage]) -> Iterator[Passage]:
    """A heading that tops page after page begins no section after its first time. Its text stays."""
    firsts = {passage.place: passage for passage in reversed(passages)}
    tops = Counter(passage.text for passage in firsts.values() if passage.level)
    seen = set()
    for passage in passages:
        is_repeat = passage.level and tops[passage.text] >= _RUNNING_HEAD_PAGES and passage.text in seen
        yield replace(passage, level=0) if is_repeat else passage
        if passage.level:
            seen.add(passage.text)


def _has_attachments(path: Path) -> bool:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(b"/EmbeddedFile") >= 0
