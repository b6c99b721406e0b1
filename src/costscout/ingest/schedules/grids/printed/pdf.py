"""The pages of a PDF that may hold a schedule. Every caller gets the same ones, so that their grids agree."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.printed.pages import names_columns
from costscout.ingest.schedules.grids.printed.pieces import PrintedPage, parsed_page, text_page
from costscout.ingest.schedules.source import Source

if TYPE_CHECKING:
    from liteparse import ParsedPage

T = TypeVar("T")

_BATCH = 100
_LONGEST_PAGE = 40_000  # characters
_GAP = re.compile(r"\s{2,}")
_AMOUNT = re.compile(r"\S {2,}\W{0,4}(?:\d[\d.,' ]*[.,](?:\d\d\d?|-)|\d+ {2,}\d+)(?: {2,}|\W{0,4}$| \w{2,4}$)")
_BESIDE_FIGURE = re.compile(r"\d +([^\W\d]\S{0,7})(?: {2,}|$)| {2}([^\W\d]\S{0,7}) {2,}\d")


def pdf_pages(source: Source) -> Iterator[PrintedPage]:
    """A caller that has the text spares us the other pages. It also has the text of scanned ones."""
    if source.pages is None:
        yield from map(parsed_page, _near_tables((page.text, page) for page in _with_text(source)))
        return
    numbers = list(_near_tables((text, number) for number, text in enumerate(source.pages, 1)))
    for start in range(0, len(numbers), _BATCH):
        for page in _parse(source, numbers[start : start + _BATCH]):
            text = source.pages[page.page_num - 1]
            is_scan = len(page.text.split()) * 2 < len(text.split())
            yield text_page(page.page_num, text) if is_scan else parsed_page(page)


def _near_tables(pages: Iterable[tuple[str, T]]) -> Iterator[T]:
    """An item's text may begin on the page before its figures, or end on the page after."""
    waiting: list[T] = []
    follows_table = False
    for text, page in pages:
        is_table = any(map(_is_tabular, text[:_LONGEST_PAGE].splitlines()))
        if is_table:
            yield from waiting
        if is_table or follows_table:
            yield page
        waiting, follows_table = [] if is_table or follows_table else [page], is_table


def _is_tabular(line: str) -> bool:
    line = line.strip()[:400]
    if "  " not in line:
        return False
    units = (before or after for before, after in _BESIDE_FIGURE.findall(line))
    return bool(_AMOUNT.search(line)) or any(map(unit_kind, units)) or names_columns(_GAP.sub("  ", line))


def _with_text(source: Source) -> Iterator["ParsedPage"]:
    has_text = False
    for page in _parse(source, None):
        has_text = has_text or bool(page.text_items)
        yield page
    if not has_text:
        raise UserError(f"{source.name} is a scan without text. Ingest it, which reads scans by OCR")


def _parse(source: Source, numbers: Sequence[int] | None) -> Iterator["ParsedPage"]:
    from liteparse import LiteParse, ParseError

    parser = LiteParse(
        ocr_enabled=False,
        keep_headers_footers=True,
        max_pages=2**31,
        target_pages=",".join(map(str, numbers)) if numbers else None,
        extract_vector_graphics=True,
        emit_word_boxes=True,
        output_format="json",
        quiet=True,
    )
    try:
        if numbers:
            yield from parser.parse(source.path).pages
        else:
            yield from (page for batch in parser.parse_batches(source.path, _BATCH) for page in batch.result.pages)
    except ParseError as error:
        why = one_line(str(error), 120)
        raise UserError(f"{source.name} is damaged or encrypted ({why}): get another copy") from None
