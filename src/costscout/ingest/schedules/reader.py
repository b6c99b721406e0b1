"""The way in: any file to the price sets that it holds."""

from collections.abc import Sequence
from pathlib import Path

from costscout.base.decoding import decode
from costscout.base.errors import UserError
from costscout.ingest.formats import EXCHANGE_SUFFIXES
from costscout.ingest.schedules.exchange.recognition import read_exchange
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.printed.pages import read_pdf, read_printed
from costscout.ingest.schedules.source import ReadOptions, Source
from costscout.ingest.schedules.tables.reading import read_delimited, read_workbook

__all__ = ["SUFFIXES", "ReadOptions", "read_price_sets"]

MOST_BYTES = 200 << 20
"""For a file that is not a PDF."""

_WORKBOOKS = frozenset({".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"})
SUFFIXES = _WORKBOOKS | EXCHANGE_SUFFIXES | {".csv", ".tsv", ".txt", ".pdf"}


def read_price_sets(
    path: Path,
    options: ReadOptions,
    *,
    name: str | None = None,
    companions: Sequence[Path] = (),
    pages: Sequence[str] | None = None,
) -> list[PriceSet]:
    """The price sets in the file, in its own order; none if it holds no schedule.

    `name` is how sources and messages call the file. `companions` are where a GAEB bid looks for its tender, by default
    the files beside it. `pages` is a PDF's layout text, if the caller has it already.
    """
    source = Source(path, name or path.name, options, companions, pages)
    try:
        return _read(source)
    except OSError as error:
        raise UserError(f"cannot read {source.name}: {error.strerror or error}") from None


def _read(source: Source) -> list[PriceSet]:
    path, suffix = source.path, source.path.suffix.lower()
    with path.open("rb") as file:
        opening = file.read(8)
    if suffix == ".pdf":
        return read_pdf(source)
    if path.stat().st_size > MOST_BYTES:
        raise UserError(f"{source.name} is larger than {MOST_BYTES >> 20} MB: save the schedule alone")
    if (price_sets := read_exchange(source)) is not None:
        return price_sets
    # Programs export delimited text under the name of an old workbook, and people rename workbooks.
    if opening.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or suffix in _WORKBOOKS - {".xls"}:
        return read_workbook(source)
    text = decode(path.read_bytes(), source.options.encoding).text
    return read_delimited(text, source) or read_printed(text.split("\f"), source)
