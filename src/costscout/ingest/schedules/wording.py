"""Naming rows in doubts and notes."""

from collections.abc import Iterable

from costscout.base.text import one_line
from costscout.ingest.schedules.items import Item

_MOST_NAMED = 6


def some_of(places: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(places))  # the rows of a PDF share their page
    rest = len(distinct) - _MOST_NAMED
    return "; ".join(distinct[:_MOST_NAMED]) + (f"; and {rest:,} more" if rest > 0 else "")


def places_of(items: Iterable[Item]) -> str:
    return some_of(item.place for item in items)


def quoted_row(place: str, text: str, limit: int = 40) -> str:
    """`row 7, 'Kerbs'`."""
    return f"{place}, {one_line(text, limit)!r}"


def as_sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
