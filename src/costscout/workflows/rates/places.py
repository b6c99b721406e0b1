"""Where a price set's work is, as far as its file says."""

from costscout.ingest.schedules.grids.grid import text_at
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.vocabulary import words

_PLACES = ("place", "region", "district", "county")
"""The column titles that name a place. Wider areas come first, since they have more bids to learn from."""


def written_place(prices: PriceSet) -> str:
    """The place in a column of a long table, if all the set's rows agree on it."""
    if not prices.evidence:
        return ""
    part = prices.evidence.main
    columns = {" ".join(words(title)): column for column, title in enumerate(part.table.header.titles)}
    for column in (columns[title] for title in _PLACES if title in columns):
        if len(named := {text_at(part.table.grid.rows[row], column) for row in part.rows} - {""}) == 1:
            return named.pop()
    return ""
