"""Price sets from the sheets of a workbook and from delimited text."""

import csv
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from costscout.errors import UserError
from costscout.ingest.schedules.figures import figure, is_figure
from costscout.ingest.schedules.priceset import PriceSet, introduce_rivals, label_from
from costscout.ingest.schedules.reconciling import rounding_allowance
from costscout.ingest.schedules.source import Source
from costscout.ingest.schedules.tables.cells import CellReader
from costscout.ingest.schedules.tables.grids import DELIMITERS, Grid, read_sheets, split_text
from costscout.ingest.schedules.tables.groups import group_rows, name_pricings
from costscout.ingest.schedules.tables.headers import SEARCHED_ROWS
from costscout.ingest.schedules.tables.layouts import find_layout


def read_workbook(source: Source) -> list[PriceSet]:
    grids = read_sheets(source.path, source.name)
    by_sheet = [_read_sheet(grid, source) for grid in grids]
    return [price_set for sets in by_sheet for price_set in sets] + _whole_workbook(grids, by_sheet, source)


def _read_sheet(grid: Grid, source: Source) -> list[PriceSet]:
    try:
        return _price_sets(grid, source)
    except UserError:
        # Hidden templates are full of broken formulas, and must not bar the way to the sheets that people see.
        if grid.hidden:
            return []
        raise


def read_delimited(text: str, source: Source) -> list[PriceSet]:
    """The delimiter is the one that makes a schedule of the text. Title rows and decimal commas mislead a sniffer."""
    for delimiter in filter(text.__contains__, DELIMITERS):
        try:
            if not find_layout(split_text(text, delimiter, 2 * SEARCHED_ROWS).rows, source.options.columns):
                continue
        except csv.Error:
            continue
        try:
            grid = split_text(text, delimiter)
        except csv.Error as error:
            raise UserError(
                f"{source.name} is damaged ({error}): look for a quotation mark that is not closed"
            ) from None
        _check_quotes(grid, delimiter, source)
        if price_sets := _price_sets(grid, source):
            return price_sets
    return []


def _check_quotes(grid: Grid, delimiter: str, source: Source) -> None:
    """A quotation mark that is not closed makes one cell of the rows below it, and their prices vanish."""
    for index, row in enumerate(grid.rows):
        for cell in row:
            if isinstance(cell, str) and "\n" in cell:
                parts = cell.partition("\n")[0].split(delimiter)
                if len(parts) > 3 and all(map(is_figure, parts[-2:])):
                    raise UserError(
                        f"{source.name}, {grid.place(index)}: a quotation mark is not closed; close or remove it"
                    )


def _price_sets(grid: Grid, source: Source) -> list[PriceSet]:
    layout = find_layout(grid.rows, source.options.columns)
    if layout is None:
        return []
    sheet = f"{grid.sheet} (hidden)" if grid.hidden else grid.sheet
    groups = group_rows(grid, layout)
    by_contract: defaultdict[str, list[PriceSet]] = defaultdict(list)
    for pricing, name in zip(layout.pricings, name_pricings(grid, layout), strict=True):
        reader = CellReader(grid, layout, pricing, source)
        for (contract, bidder), indices in groups.items():
            reading = reader.read(indices)
            bidder = label_from(bidder, name)
            price_set = PriceSet(source, label_from(sheet, contract, bidder) or source.path.name, reading, bidder)
            unproven = layout.needs_total and (price_set.stated_total is None or price_set.discrepancy)
            if reading.items and not unproven:
                by_contract[contract].append(price_set)
    for contract, bids in by_contract.items():
        # Spare columns for more bidders are no price sets.
        by_contract[contract] = [bid for bid in bids if any(i.rate or i.amount for i in bid.reading.items)] or bids[:1]
        introduce_rivals(by_contract[contract])
    return [bid for bids in by_contract.values() for bid in bids]


def _whole_workbook(grids: Sequence[Grid], by_sheet: Sequence[list[PriceSet]], source: Source) -> list[PriceSet]:
    """One more price set where the sheets are parts of one job, which only a total in the workbook itself can show."""
    parts = {
        str(grid.sheet): sets[0]
        for grid, sets in zip(grids, by_sheet, strict=True)
        if len(sets) == 1 and sets[0].total and any(item.unit for item in sets[0].reading.items)
    }
    if len(parts) < 2 or len({part.currency for part in parts.values()}) > 1:
        return []
    total = sum((part.total for part in parts.values() if part.total), Decimal(0))
    allowance = rounding_allowance(sum(part.line_count for part in parts.values()))
    summaries = (grid for grid in grids if grid.sheet not in parts)
    figures = (figure(cell) for grid in summaries for row in grid.rows[:SEARCHED_ROWS] for cell in row)
    stated = next((value for value in figures if value and abs(value - total) <= allowance), None)
    if stated is None:
        return []
    whole = replace(
        next(iter(parts.values())).reading, items=[], stated_total=stated, rows_left_out=Counter(), notes=[]
    )
    for sheet, part in parts.items():
        whole.items += [replace(i, section=" > ".join(filter(None, (sheet, i.section)))) for i in part.reading.items]
        whole.rows_left_out += part.reading.rows_left_out
        whole.notes += part.reading.notes
    return [PriceSet(source, f"all {len(parts)} priced sheets, as the workbook totals them", whole)]
