"""PDF files, page by page."""

import mmap
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from liteparse import ParsedPage, ParseError

from costscout.base.errors import Unreadable
from costscout.ingest.converters.pdf_page import page_passages, remarks
from costscout.ingest.drawings.pages import CAD_TEXT, SMALLEST_SHEET, PageJob
from costscout.ingest.passages import ENCRYPTED, Extraction, Passage, show_pages
from costscout.ingest.pdf_batches import count_pages, parse_pages, read_in_batches
from costscout.ingest.schedules.grids.printed.pdf import WITH_POSITIONS, has_table
from costscout.ingest.schedules.grids.printed.pieces import PrintedPage, parsed_page
from costscout.ingest.watchdog import show_progress

_LONG_PAGES = 24
_STAMP_LENGTH = 300  # A scan may carry this much real text: a header, a page number or a filing stamp.
_LITTLE_TEXT = 1_000  # A page with more real text than this has no room for a drawing.
_MANY_STROKES = 300
_LARGE_PICTURE = 0.2  # Of the page's area, which is more than a logo takes.
_RUNNING_HEAD_PAGES = 3


class _ConvertedPage(NamedTuple):
    job: PageJob
    text: str
    passages: list[Passage]
    must_be_looked_at: bool
    has_large_picture: bool
    has_little_text: bool
    printed: PrintedPage | None


def extract(path: Path, encoding: str | None, *, on_every_core: bool = False) -> Extraction:
    try:
        return _read(path, on_every_core=on_every_core)
    except ParseError as error:
        raise Unreadable(ENCRYPTED if "password" in str(error).lower() else "damaged (not a valid PDF)") from error


extract_on_every_core = partial(extract, on_every_core=True)


def _read(path: Path, *, on_every_core: bool) -> Extraction:
    numbers = range(1, count_pages(path) + 1)
    read = partial(_read_batch, path, with_positions=_is_long_schedule(path, numbers))
    pages = read_in_batches(read, numbers, on_every_core=on_every_core)
    texts = {page.job.page: page.text for page in pages}
    damaged = [number for number in numbers if number not in texts]
    plain = [page for page in pages if not page.must_be_looked_at]
    pictured = [page.job.page for page in plain if page.has_large_picture]
    nearly_empty = [page.job for page in plain if page.has_little_text and not page.has_large_picture]
    to_look_at = [page.job for page in pages if page.must_be_looked_at] + _with_many_strokes(path, nearly_empty)
    return Extraction(
        passages=list(_without_running_heads([passage for page in pages for passage in page.passages])),
        unread=([f"{show_pages(damaged)}: damaged"] if damaged else [])
        + (["files attached to the PDF; save them beside it"] if _has_attachments(path) else []),
        notices=[f"the text of {show_pages(pictured)} was read, but not the large pictures there"] if pictured else [],
        pages=[texts.get(number, "") for number in numbers],
        printed=[page.printed for page in pages if page.printed],
        to_look_at=sorted(to_look_at, key=lambda job: job.page),
    )


def _is_long_schedule(path: Path, numbers: range) -> bool:
    """A schedule is read from the places of words and rules, and asking for them now saves parsing it twice.

    They would slow down prose and still more drawings, so a few pages are tried first.
    """
    if len(numbers) < _LONG_PAGES:
        return False
    sample = parse_pages(path, [len(numbers) * share // 6 for share in (1, 3, 5)], continue_on_page_error=True)
    return all(has_table(page.text) and max(page.width, page.height) < SMALLEST_SHEET for page in sample)


def _read_batch(path: Path, numbers: Sequence[int], *, with_positions: bool) -> list[_ConvertedPage]:
    pages = parse_pages(
        path,
        numbers,
        continue_on_page_error=True,
        extract_blocks=True,
        extract_annotations=True,
        extract_form_fields=True,
        include_complexity=True,
        **(WITH_POSITIONS if with_positions else {}),
    )
    return [_read_page(path, page, with_positions=with_positions) for page in pages]


def _read_page(path: Path, page: ParsedPage, *, with_positions: bool) -> _ConvertedPage:
    signs, is_scan = page.complexity, _is_scan(page)
    return _ConvertedPage(
        PageJob(path, page.page_num, is_scan=is_scan, trust_text=not _is_garbled(page), remarks=tuple(remarks(page))),
        page.text,
        page_passages(page),
        must_be_looked_at=is_scan or _may_be_a_sheet(page) or _has_pasted_picture(page),
        has_large_picture=bool(signs and signs.image_coverage > _LARGE_PICTURE),
        has_little_text=bool(signs and signs.text_length < _LITTLE_TEXT),
        printed=parsed_page(page) if with_positions else None,
    )


def _may_be_a_sheet(page: ParsedPage) -> bool:
    is_from_cad = any(note.title == CAD_TEXT for note in page.annotations or ())
    return is_from_cad or max(page.width, page.height) >= SMALLEST_SHEET


def _has_pasted_picture(page: ParsedPage) -> bool:
    """A picture of the whole page behind its text does not count: that is a scan that has been through OCR."""
    signs = page.complexity
    return bool(signs and signs.image_coverage > _LARGE_PICTURE and not signs.full_page_image)


def _with_many_strokes(path: Path, jobs: Sequence[PageJob]) -> list[PageJob]:
    """The pages that are drawn. Standard details come on ordinary paper, lettered in strokes like any drawing."""
    if not jobs:
        return []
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
    """Makes plain text of a heading that is repeated at the top of page after page, except the first time."""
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
