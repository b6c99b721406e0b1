"""The way in: any file to the price sets that it holds."""

from collections.abc import Sequence
from pathlib import Path

from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.source import ReadOptions

__all__ = ["SUFFIXES", "ReadOptions", "read_price_sets"]

SUFFIXES = frozenset(
    ".xlsx .xlsm .xlsb .xls .ods .csv .tsv .txt .pdf .bc3 .xml .x81 .x82 .x83 .x84 .x85 .x86".split()  # noqa: SIM905
)


def read_price_sets(
    path: Path,
    options: ReadOptions,
    *,
    name: str | None = None,
    companions: Sequence[Path] = (),
    pages: Sequence[str] | None = None,
) -> list[PriceSet]:
    return []
