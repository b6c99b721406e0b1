"""Price sets from the sheets of a workbook and from delimited text."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from costscout.costing.baseline import Component
from costscout.errors import UserError
from costscout.ingest.schedules.figures import Cell, figure, has_digit, is_figure, multiplies_out
from costscout.ingest.schedules.grids import DELIMITERS, Grid, cell_at, column_letters, read_sheets, split_text
from costscout.ingest.schedules.headers import SEARCHED_ROWS
from costscout.ingest.schedules.items import Item, Reading
from costscout.ingest.schedules.labels import label_of
from costscout.ingest.schedules.layouts import Layout, Pricing, find_layout
from costscout.ingest.schedules.marks import choose_marks
from costscout.ingest.schedules.priceset import PriceSet, introduce_rivals, label_from
from costscout.ingest.schedules.reconciling import rounding_allowance
from costscout.ingest.schedules.rows import account_for
from costscout.ingest.schedules.source import Source
from costscout.ingest.schedules.vocabulary import currencies_in, is_taxed, role_of, unit_kind
from costscout.text import one_line

_ERROR_VALUE = re.compile(r"#[A-Z/0]{3,}[!?]?$|#{3,}$|Err:\d+$")
_QUANTITY_WITH_UNIT = re.compile(r"(.*\d)\s*([^\W\d]\S{0,7})")


def read_workbook(source: Source) -> list[PriceSet]:
    grids = read_sheets(source.path, source.name)
    by_sheet = [_price_sets(grid, find_layout(grid.rows, source.options.columns), source) for grid in grids]
    return [price_set for sets in by_sheet for price_set in sets] + _whole_workbook(grids, by_sheet, source)


def read_delimited(text: str, source: Source) -> list[PriceSet]:
    """The delimiter is the one that makes a schedule of the text, which title rows and decimal commas cannot mislead."""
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
        if price_sets := _price_sets(grid, find_layout(grid.rows, source.options.columns), source):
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


def _price_sets(grid: Grid, layout: Layout | None, source: Source) -> list[PriceSet]:
    if layout is None:
        return []
    sheet = f"{grid.sheet} (hidden)" if grid.hidden else grid.sheet
    groups = _groups(grid, layout)
    by_contract: defaultdict[str, list[PriceSet]] = defaultdict(list)
    for pricing, name in zip(layout.pricings, _bidders(grid, layout), strict=True):
        reader = _RowReader(grid, layout, pricing, source)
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


def _groups(grid: Grid, layout: Layout) -> dict[tuple[str, str], list[int]]:
    """The rows of each contract and bidder in a long table. A blank cell continues the name above it."""
    body = range(layout.header.rows.stop, len(grid.rows))
    columns = [layout.texts.get(role) for role in ("contract", "bidder", "description")]
    if columns[0] is None and columns[1] is None:
        return {("", ""): list(body)}
    groups: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    offers = set()
    contract = bidder = ""
    for index in body:
        row = grid.rows[index]
        if row != grid.rows[body.start - 1]:
            its_contract, its_bidder, description = (_text(cell_at(row, column)) for column in columns)
            contract, bidder = its_contract or contract, its_bidder or bidder
            offers.add((contract, description, bidder))
        groups[contract, bidder].append(index)
    # Bidders price the same work. Where each name has work of its own, the column lists one job's suppliers.
    if len({offer[:2] for offer in offers}) < 0.8 * len(offers) or len(groups) == len({key[0] for key in groups}):
        return groups
    merged: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for (contract, _), indices in groups.items():
        merged[contract, ""] += indices
    return {key: sorted(indices) for key, indices in merged.items()}


def _bidders(grid: Grid, layout: Layout) -> list[str]:
    """A name for each pricing, from the nearest row at or above the header that tells them all apart."""
    if len(layout.pricings) == 1:
        return [""]
    header = layout.header
    own = [
        [c for c in pricing.columns if sum(c in other.columns for other in layout.pricings) == 1]
        for pricing in layout.pricings
    ]
    for row in reversed(grid.rows[max(header.rows.start - 12, 0) : header.rows.stop]):
        names = [next((_text(cell) for c in columns if _is_name(cell := cell_at(row, c))), "") for columns in own]
        if sum(map(bool, names)) >= 2 and len(set(filter(None, names))) == sum(map(bool, names)):
            break
    else:
        names = [""] * len(own)
    return [name or f"column {column_letters(p.prices[0])}" for name, p in zip(names, layout.pricings, strict=True)]


def _is_name(cell: Cell) -> bool:
    return isinstance(cell, str) and any(map(str.isalpha, cell)) and not ((role := role_of(cell)) and role.exact)


def _text(cell: Cell) -> str:
    return one_line(cell) if isinstance(cell, str) else f"{cell:f}"


class _RowReader:
    """Reads what the cells of one pricing say, row by row."""

    def __init__(self, grid: Grid, layout: Layout, pricing: Pricing, source: Source) -> None:
        self._grid, self._layout, self._pricing, self._source = grid, layout, pricing, source
        self._header_rows = [grid.rows[index] for index in layout.header.rows]
        self._text_columns = [layout.texts.get(role) for role in ("code", "description", "unit", "section")]
        self._currency = self._find_currency()
        self._marks = choose_marks(grid, layout, pricing, source, source.options.currency or self._currency)

    def read(self, indices: Sequence[int]) -> Reading:
        rows = [index for index in indices if self._grid.rows[index] not in self._header_rows]
        reading = account_for([self._item(index) for index in rows])
        reading.rows_left_out += Counter({"repeated header": len(indices) - len(rows)})
        reading.currency = self._currency
        if any(is_taxed(self._layout.header.title(column)) for column in self._pricing.prices):
            reading.tax_basis = "including tax"
        return reading

    def _find_currency(self) -> str | None:
        header, rows = self._layout.header, self._grid.rows
        columns = [*self._pricing.prices, self._layout.texts.get("currency")]
        cells = (cell_at(row, column) for row in rows[header.rows.start :] for column in columns)
        stated = currencies_in(cell for cell in cells if isinstance(cell, str) and not cell.replace(".", "").isdigit())
        if len(stated) > 1:
            where = label_from(self._source.name, self._grid.sheet and f"sheet {self._grid.sheet}")
            raise UserError(f"{where} has prices in {' and '.join(sorted(stated))}: convert them to one currency")
        totals = (row for row in rows[-10:] if label_of(_text(cell_at(row, self._layout.texts["description"]))))
        around = [*rows[: header.rows.start], *totals]
        stated = stated or currencies_in(cell for row in around for cell in row if isinstance(cell, str))
        return stated.pop() if len(stated) == 1 else None

    def _item(self, index: int) -> Item:
        row = self._grid.rows[index]
        code, description, unit, section = (_text(cell_at(row, column)) for column in self._text_columns)
        quantity, rate, amount = self._pricing.read(row, self._marks)
        item = Item(self._grid.place(index), description, code or None, section or None, unit, quantity, rate, amount)
        item.text = str(cell_at(row, self._layout.texts.get("text")))
        if quantity is None or rate is None or amount is None:
            self._read_words(item, row)
        if self._grid.sheet is None and self._header_rows:
            self._check_width(item, row)
        if len(self._pricing.rates) > 1:
            item.build_up = tuple(
                Component(description=self._layout.header.title(column), rate=share)
                for column in self._pricing.rates
                if (share := figure(cell_at(row, column), self._marks[column]))
            )
        return item

    def _read_words(self, item: Item, row: list[Cell]) -> None:
        """Makes sense of words that stand where figures or a code belong."""
        cell = cell_at(row, self._pricing.quantity)
        if item.quantity is None and isinstance(cell, str) and self._pricing.quantity is not None:
            if (parts := _QUANTITY_WITH_UNIT.fullmatch(cell)) and unit_kind(parts[2]):
                item.quantity, item.unit = figure(parts[1], self._marks[self._pricing.quantity]), item.unit or parts[2]
            elif item.description and unit_kind(cell) == "lump":
                item.unit = item.unit or cell
        if item.quantity is None and item.rate is None and not (item.description and item.unit):
            self._gather_label(item, row)
        if item.amount is None and (item.unit or item.quantity is not None or item.rate is not None or item.code):
            self._explain_missing_amount(item, row)

    def _gather_label(self, item: Item, row: list[Cell]) -> None:
        """Headings and the labels of sums stand in any column."""
        if item.code and (label_of(item.code) or (not item.description and " " in item.code) or len(item.code) > 24):
            item.description, item.code = f"{item.code} {item.description}".strip(), None
        if not item.description:
            texts = [_text(cell) for cell in row if isinstance(cell, str) and cell and not is_figure(cell)]
            item.description, item.unit = " ".join(text for text in texts if text != item.code), ""

    def _explain_missing_amount(self, item: Item, row: list[Cell]) -> None:
        can_multiply = item.quantity is not None and item.rate is not None
        for column in self._pricing.columns:
            cell = cell_at(row, column)
            if not isinstance(cell, str) or not cell or is_figure(cell):
                continue
            is_quantity = column == self._pricing.quantity
            if _ERROR_VALUE.match(cell) or (
                has_digit(cell) and not cell.endswith("%") and cell not in item.description
            ):
                if not can_multiply and not (is_quantity and (item.quantity is not None or item.rate is None)):
                    raise UserError(
                        f"{self._source.name}, {item.place}, column {column_letters(column)}: "
                        f"{one_line(cell, 40)!r} is not a number; correct the cell"
                    )
            elif column in self._pricing.amounts and item.rate is not None and any(map(str.isalpha, cell)):
                item.remark = f"marked {one_line(cell, 30)!r} in place of an amount"

    def _check_width(self, item: Item, row: list[Cell]) -> None:
        """A delimiter inside a cell that is not quoted moves every figure after it into the next column."""
        width = max(map(len, self._header_rows))
        if not any(map(is_figure, row[width:])):
            return
        if not (item.quantity and item.rate and item.amount and multiplies_out(item.quantity, item.rate, item.amount)):
            raise UserError(
                f"{self._source.name}, {item.place} has {len(row)} cells and the header has {width}: "
                "put quotation marks around the cell that holds the delimiter"
            )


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
