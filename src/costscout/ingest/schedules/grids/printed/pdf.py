"""The pages of a PDF that may hold a schedule. Every caller gets the same ones, so that their grids agree."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.costing.measures.units import unit_kind
from costscout.ingest.pdf_batches import count_pages, parse_pages, read_in_batches
from costscout.ingest.schedules.grids.printed.pages import names_columns
from costscout.ingest.schedules.grids.printed.pieces import PrintedPage, parsed_page, text_page
from costscout.ingest.schedules.source import Source

WITH_POSITIONS = {"extract_vector_graphics": True, "emit_word_boxes": True}
"""The parser's options for the places of words and rules, which `parsed_page` needs."""

_LONGEST_PAGE = 40_000  # characters
_GAP = re.compile(r"\s{2,}")
_AMOUNT = re.compile(r"\S {2,}\W{0,4}(?:\d[\d.,' ]*[.,](?:\d\d\d?|-)|\d+ {2,}\d+)(?: {2,}|\W{0,4}$| \w{2,4}$)")
_BESIDE_FIGURE = re.compile(r"\d +([^\W\d]\S{0,7})(?: {2,}|$)| {2}([^\W\d]\S{0,7}) {2,}\d")


class _CheckedPage(NamedTuple):
    has_text: bool
    has_table: bool
    printed: PrintedPage | None
    """None if neither it nor a page beside it has a table."""


def pdf_pages(source: Source) -> list[PrintedPage]:
    from liteparse import ParseError

    try:
        return _without_known_text(source) if source.pages is None else _with_known_text(source, source.pages)
    except ParseError as error:
        why = one_line(str(error), 120)
        raise UserError(f"{source.name} is damaged or encrypted ({why}): get another copy") from None


def has_table(text: str) -> bool:
    return any(map(_is_tabular, text[:_LONGEST_PAGE].splitlines()))


def _without_known_text(source: Source) -> list[PrintedPage]:
    numbers = range(1, count_pages(source.path) + 1)
    pages = read_in_batches(partial(_read_batch, source.path), numbers, on_every_core=True)
    if not any(page.has_text for page in pages):
        raise UserError(f"{source.name} is a scan without text. Ingest it, which reads scans by OCR")
    wanted = _near_tables([page.has_table for page in pages])
    return [printed for index in wanted if (printed := pages[index].printed)]


def _read_batch(path: Path, numbers: Sequence[int]) -> list[_CheckedPage]:
    pages = parse_pages(path, numbers, **WITH_POSITIONS)
    tables = [has_table(page.text) for page in pages]
    wanted = {0, *_near_tables(tables), len(pages) - 1}  # The batch before or after may have a table at its edge.
    return [
        _CheckedPage(bool(page.text_items), tables[index], parsed_page(page) if index in wanted else None)
        for index, page in enumerate(pages)
    ]


def _with_known_text(source: Source, texts: Sequence[str]) -> list[PrintedPage]:
    """Only pages near tables are parsed, unless the caller has done that too. `texts` includes what OCR has read."""

    def parse(numbers: Sequence[int]) -> list[PrintedPage]:
        return list(map(parsed_page, parse_pages(source.path, numbers, **WITH_POSITIONS)))

    numbers = [index + 1 for index in _near_tables(list(map(has_table, texts)))]
    pages = {page.number: page for page in source.printed}
    missing = [number for number in numbers if number not in pages]
    pages |= {page.number: page for page in read_in_batches(parse, missing, on_every_core=False)}

    def is_scan(number: int) -> bool:
        return pages[number].word_count * 2 < len(texts[number - 1].split())

    return [text_page(n, texts[n - 1]) if is_scan(n) else pages[n] for n in numbers if n in pages]


def _near_tables(tables: Sequence[bool]) -> list[int]:
    """From 0. An item's text may begin on the page before its figures, or end on the page after."""
    return [index for index in range(len(tables)) if any(tables[max(index - 1, 0) : index + 2])]


def _is_tabular(line: str) -> bool:
    line = line.strip()[:400]
    if "  " not in line:
        return False
    units = (before or after for before, after in _BESIDE_FIGURE.findall(line))
    return bool(_AMOUNT.search(line)) or any(map(unit_kind, units)) or names_columns(_GAP.sub("  ", line))
