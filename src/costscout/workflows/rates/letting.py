"""When and where a price set was bid, as far as its file says."""

from costscout.base.dates import possible_dates
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, text_at
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.vocabulary import words

_PLACES = ("place", "region", "district", "county")
"""Titles of columns. The wider area goes first, since it has more bids to learn from."""
_TITLE_ROWS = 20


def written_date(prices: PriceSet) -> str | None:
    """The one that the file labels, or else the only date that stands alone in the titles above the table."""
    if prices.reading.price_date or not prices.evidence:
        return prices.reading.price_date
    found = prices.evidence.stretches[0].found
    titles = found.grid.rows[: min(found.header.rows.stop, _TITLE_ROWS)]
    cells = {cell for row in titles for cell in row[:MOST_COLUMNS] if isinstance(cell, str)}
    # A number such as 2.1.10 or 20240101 may be a clause or a reference.
    dates = [cell for cell in cells if len(cell) > 8 and possible_dates(cell)]
    return dates[0] if len(dates) == 1 else None


def written_place(prices: PriceSet) -> str:
    """From a column of a long table, if all the set's rows agree."""
    if not prices.evidence:
        return ""
    part = prices.evidence.main
    columns = {" ".join(words(title)): column for column, title in enumerate(part.found.header.titles)}
    for column in (columns[title] for title in _PLACES if title in columns):
        if len(named := {text_at(part.found.grid.rows[row], column) for row in part.rows} - {""}) == 1:
            return named.pop()
    return ""
