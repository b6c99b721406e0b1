"""Reading a file of any supported format into the price sets that it holds."""

import os
from collections.abc import Sequence
from pathlib import Path

from costscout.base.decoding import decode
from costscout.base.errors import UserError
from costscout.ingest.formats import EXCHANGE_SUFFIXES
from costscout.ingest.schedules.exchange.recognition import read_exchange
from costscout.ingest.schedules.grids.formatting.reading import add_formatting
from costscout.ingest.schedules.grids.printed.pages import printed_grids
from costscout.ingest.schedules.grids.printed.pdf import pdf_pages
from costscout.ingest.schedules.grids.printed.pieces import PrintedPage
from costscout.ingest.schedules.grids.text import text_grids
from costscout.ingest.schedules.grids.workbooks import read_sheets
from costscout.ingest.schedules.layouts.applying import LayoutReader
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.proposing.choosing import find_price_sets
from costscout.ingest.schedules.source import ReadOptions, Sheets, Source

__all__ = ["SUFFIXES", "TABLE_SUFFIXES", "ReadOptions", "read_price_sets"]

MOST_BYTES = 200 << 20
"""The size limit for all formats but PDF."""

_WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
TABLE_SUFFIXES = _WORKBOOKS | {".csv", ".tsv", ".txt"}
SUFFIXES = TABLE_SUFFIXES | EXCHANGE_SUFFIXES | {".pdf"}


def read_price_sets(
    path: Path,
    options: ReadOptions,
    *,
    name: str | None = None,
    companions: Sequence[Path] = (),
    pages: Sequence[str] | None = None,
    sheets: Sheets | None = None,
    printed: Sequence[PrintedPage] = (),
) -> list[PriceSet]:
    """The price sets in the file, in its own order; none if it holds no schedule.

    `name` is how sources and messages call the file. `companions` are where a GAEB bid looks for its tender, by default
    the files beside it. What the caller has read already need not be read again: `pages` is a PDF's layout text,
    `printed` any of its pages with the places of their words, and `sheets` a workbook's grids.
    """
    source = Source(path, name or path.name, options, companions, pages, sheets, printed)
    try:
        return _read(source)
    except OSError as error:
        if os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises when access is denied)
            raise UserError(f"{source.name} is a folder. Name the file in it that holds the prices") from None
        raise UserError(f"cannot read {source.name}: {error.strerror or error}") from None


def _read(source: Source) -> list[PriceSet]:
    path = source.path
    if path.suffix.lower() != ".pdf":
        if path.stat().st_size > MOST_BYTES:
            raise UserError(f"{source.name} is larger than {MOST_BYTES >> 20} MB: save the schedule alone")
        if (price_sets := read_exchange(source)) is not None:
            return price_sets
    book = open_book(source)
    if layout := source.options.layout:
        return LayoutReader(book).apply(layout, is_from_user=not source.options.is_assisted)
    return find_price_sets(book)


def open_book(source: Source) -> Book:
    """The grids of a workbook, a PDF or a text file."""
    path, suffix = source.path, source.path.suffix.lower()
    if suffix == ".pdf":
        return Book(source, printed_grids(pdf_pages(source)))
    if source.sheets:
        return Book(source, *source.sheets)
    with path.open("rb") as file:
        opening = file.read(8)
    # Programs export delimited text under the name of an old workbook, and people rename workbooks.
    if opening.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or suffix in _WORKBOOKS - {".xls"}:
        grids = read_sheets(path, source.name)
        return Book(source, grids, add_formatting(path, grids))
    return Book(source, text_grids(decode(path.read_bytes(), source.options.encoding).text, source.name))
