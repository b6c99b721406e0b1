"""Tables with only the bidders' names above their figures.

In a tender pack such figures could be anything, so the schedule reader passes them over. Given as bids, they are
prices.
"""

from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from costscout.base.errors import UserError
from costscout.costing.measures.numbers import figure, is_figure
from costscout.ingest.listing import list_price_sets
from costscout.ingest.options import IngestOptions
from costscout.ingest.picking import WhoToAsk
from costscout.ingest.schedules.grids.contents import letters_in
from costscout.ingest.schedules.grids.grid import Grid, Row, cell_at, column_letters, text_at
from costscout.ingest.schedules.grids.headers import Header, is_wordy
from costscout.ingest.schedules.layouts.applying import LayoutReader
from costscout.ingest.schedules.layouts.layout import Bidder, Layout, Table, as_column
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.reader import TABLE_SUFFIXES, open_book
from costscout.ingest.schedules.rows.labels import says_sum
from costscout.ingest.schedules.source import ReadOptions, Source
from costscout.ingest.schedules.summary import PriceSetSummary

UNTITLED = "No title says what stands under each name"

_Found = list[tuple[PriceSetSummary, PriceSet]]
_TOP = 30


def price_sets_in(path: Path, options: IngestOptions, ask: WhoToAsk, *, is_alone: bool) -> _Found:
    """The file's price sets. A file without prices is read again only if it is alone; beside others, it is the form."""
    try:
        found = list_price_sets(path, options, ask)
    except UserError as error:
        # Retry only where no schedule was found. A faulty cell must still be reported.
        if "columns" in error.options and (found := _under_names(path, options)):
            return found
        raise
    is_unpriced = is_alone and all(prices.total is None for _, prices in found)
    return (_under_names(path, options) if is_unpriced else []) or found


def _under_names(path: Path, options: IngestOptions) -> _Found:
    reading = ReadOptions.model_validate(options.reading())
    if path.suffix.lower() not in TABLE_SUFFIXES or reading.layout or reading.columns:
        return []
    book = open_book(Source(path, path.name, reading))
    tables = [table for sheet, grid in enumerate(book.grids) if (table := _table(sheet, grid))]
    sets = LayoutReader(book).apply(Layout(tables=tuple(tables)), is_from_user=True) if tables else []
    for prices in sets[:1]:
        kind = "unit rates" if tables[0].across[0].rate else "amounts"
        prices.reading.closing_notes = [
            *prices.reading.closing_notes,
            f"{UNTITLED}, so the figures are taken as {kind}.",
        ]
    return [(prices.summary(position), prices) for position, prices in enumerate(sets, 1)]


def _table(sheet: int, grid: Grid) -> Table | None:
    for top in (n for n, row in enumerate(grid.rows[:_TOP]) if is_wordy(row) and not grid.hidden):
        header = Header.of(grid.rows, range(top, top + 1))
        description, quantity = header.best("description"), header.best("quantity")
        if (description := header.best("code") if description is None else description) is None:
            continue
        items = [row for row in grid.rows[top + 1 :] if (text := text_at(row, description)) and not says_sum(text)]
        names = [
            column
            for column in range(max(description, quantity or 0) + 1, len(header.titles))
            if letters_in(header.title(column))
            and not header.role(column)
            and sum(is_figure(cell_at(row, column)) for row in items) * 2 > len(items)
        ]
        if len(names) < 2 or (role := _role(items, quantity, names)) is None:
            continue
        code = header.best("code")
        return Table(
            name=grid.sheet or "",
            sheets=str(sheet + 1),
            rows=f"{grid.row_number(top) + 1}-",
            header=str(grid.row_number(top)),
            code=as_column(None if code == description else code),
            description=as_column(description),
            unit=as_column(header.best("unit")),
            across=tuple(
                Bidder(name=header.title(c), quantity=as_column(quantity), **{role: column_letters(c)}) for c in names
            ),
        )
    return None


def _role(items: Sequence[Row], quantity: int | None, names: Sequence[int]) -> str | None:
    """Whether the figures are amounts, which divide by their quantities to the cent, or rates.

    None if they add up to the quantity, as they then only split it up.
    """
    if quantity is None:
        return "amount"
    rows = [[figure(cell_at(row, c), ".") or Decimal(0) for c in (quantity, *names)] for row in items]
    if all(sum(prices) == count for count, *prices in rows):
        return None
    rates = [price / count for count, *prices in rows if count not in (0, 1) for price in prices if price]
    return "amount" if all(rate >= 1 and rate == round(rate, 2) for rate in rates) else "rate"
