"""What a file says around its table: whose bid it is, for which contract, and what was remarked at the opening."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from costscout.base.dates import possible_dates
from costscout.base.text import alphanumeric, one_line
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Row
from costscout.ingest.schedules.grids.headers import field_in
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.priceset import PriceSet

_VERDICT = re.compile(
    r"\b(non-? ?(responsive|responsible|compliant|conforming)|not responsive|irregular bid|bid rejected|rejected bid"
    r"|disqualified|withdrawn|withdrew|ausgeschlossen|avvist)\b|^\W*(rejected|irregular)\W*$",
    re.IGNORECASE,
)
_MARKS = "*^†‡#+"
_EDGE = 60
"""How many rows at the top and at the foot of a sheet are searched."""


def title_field(prices: PriceSet, role: str) -> str:
    """`Bidder: Acme` above the table, in one cell or in two."""
    rows = _titles(prices)
    lines = ["  ".join(row) for row in rows] + [f"{row[0]}: {row[1]}" for row in rows if len(row) == 2]
    value = field_in(lines, role)
    return one_line(value, 100) if any(map(str.isalnum, value)) else ""


def title_date(prices: PriceSet) -> str | None:
    """The date of the prices, or else a date that stands alone above the table."""
    dates = (row[0] for row in _titles(prices) if len(row) == 1 and not row[0].isdigit() and possible_dates(row[0]))
    return prices.reading.price_date or next(dates, None)


def _titles(prices: PriceSet) -> list[list[str]]:
    if not prices.evidence:
        return []
    table = prices.evidence.parts[0].table
    return [_texts(row) for row in table.grid.rows[: min(table.header.rows.start, _EDGE)]]


def bidders_without_prices(sets: Sequence[PriceSet]) -> list[str]:
    """The bidders whose columns are empty or say `No bid`."""
    if not (evidence := sets[0].evidence) or sets[0].contract:
        return []
    named = (each.name for table in evidence.layout.tables for each in table.across)
    priced = {prices.bidder for prices in sets}
    return [name for name in dict.fromkeys(named) if name and name not in priced and not name.startswith("column ")]


def remarks_on(bidders: Sequence[str], book: Book) -> dict[str, list[str]]:
    """Remarks such as `non-responsive`, by bidder: from the bidder's row, or a footnote marked there or on the name."""
    names = {alphanumeric(name): name for name in bidders}
    remarks: defaultdict[str, list[str]] = defaultdict(list)
    for grid in (grid for grid in book.grids if not grid.hidden and not grid.pages):
        rows = [_texts(row) for row in grid.rows[:_EDGE] + grid.rows[_EDGE:][-_EDGE:]]
        footnotes = dict(_footnotes(rows))
        for row in rows:
            named = [(names[key], text) for text in row if (key := alphanumeric(_VERDICT.sub("", text))) in names]
            for name, own in named:
                for text in row if len(named) == 1 else [own]:
                    marks = re.findall(r"((.)\2*)", text[len(text.rstrip(_MARKS)) :])
                    said = [footnotes[mark] for mark, _ in marks if mark in footnotes]
                    remarks[name] += said + [text] * bool(_VERDICT.search(text))
    return {name: [f'"{one_line(text, 160)}"' for text in dict.fromkeys(said)] for name, said in remarks.items()}


def _footnotes(rows: Sequence[list[str]]) -> Iterator[tuple[str, str]]:
    """The mark and text of each footnote with such a remark. Where one mark is explained twice, the first holds."""
    notes: dict[str, str] = {}
    for text in (row[0] for row in rows if row and row[0][0] in _MARKS):
        notes.setdefault(text[: len(text) - len(text.lstrip(_MARKS))], text.lstrip(_MARKS + " "))
    return ((mark, text) for mark, text in notes.items() if _VERDICT.search(text))


def _texts(row: Row) -> list[str]:
    return [text for cell in row[:MOST_COLUMNS] if isinstance(cell, str) and (text := one_line(cell))]
