"""Applying a layout to a file's grids, which gives price sets, each checked by the prover."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from costscout.base.errors import UserError
from costscout.costing.measures.numbers import is_figure
from costscout.ingest.schedules.grids.grid import Row, cell_at
from costscout.ingest.schedules.items import Reading
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.cells import CellReader
from costscout.ingest.schedules.layouts.evidence import ReadingEvidence, TablePart
from costscout.ingest.schedules.layouts.layout import Layout, Table, parse_place
from costscout.ingest.schedules.layouts.proving import Prover
from costscout.ingest.schedules.layouts.sheet_tables import PriceColumns, SheetTable, sheet_tables
from costscout.ingest.schedules.layouts.taxes import take_out_tax
from costscout.ingest.schedules.layouts.totals import TotalFinder
from costscout.ingest.schedules.priceset import PriceSet, label_from, link_rivals
from costscout.ingest.schedules.reconciling import HALF_UNIT
from costscout.ingest.schedules.rows.accounting import account_for

_MOST_READINGS = 120


class _SetKey(NamedTuple):
    name: str
    contract: str
    bidder: str


class LayoutReader:
    """Applies layouts to one file. A table that several layouts share is read only once."""

    def __init__(self, book: Book) -> None:
        self.book = book
        self._totals = TotalFinder(book)
        self._tables: dict[Table, list[SheetTable]] = {}
        self._cells: dict[object, CellReader] = {}
        self._readings: dict[object, Reading] = {}
        self._mark = book.source.options.decimal

    def apply(self, layout: Layout, *, is_from_user: bool = False) -> list[PriceSet]:
        """The layout's price sets. `is_from_user` says that a person named the columns."""
        self._mark = layout.decimal or self.book.source.options.decimal
        by_set = self._parts_by_set(layout)
        by_contract: defaultdict[tuple[str, str], list[PriceSet]] = defaultdict(list)
        for key, parts in by_set.items():
            if (price_set := self._price_set(key, parts, layout)).reading.items:
                by_contract[key.name, key.contract].append(price_set)
        prover = Prover(
            self.book, [part.table for parts in by_set.values() for part in parts], is_from_user=is_from_user
        )
        price_sets = []
        for bids in by_contract.values():
            # Empty columns that a form keeps for more bidders give no price sets.
            bids = [bid for bid in bids if any(item.rate or item.amount for item in bid.reading.items)] or bids[:1]
            link_rivals(bids)
            for bid in bids:
                prover.judge(bid)
            price_sets += bids
        return price_sets

    def _parts_by_set(self, layout: Layout) -> dict[_SetKey, list[TablePart]]:
        by_set: defaultdict[_SetKey, list[TablePart]] = defaultdict(list)
        budget = _MOST_READINGS * sum(len(grid.rows) for grid in self.book.grids)
        for spec in layout.tables:
            for table in self._sheet_tables(spec):
                budget -= len(table.rows) * len(table.pricings) + len(table.grid.rows) * len(table.origins)
                if budget < 0:
                    raise UserError(
                        f"the layout would read the file more than {_MOST_READINGS} times", options=["layout"]
                    )
                contract, bidder = (
                    self.book.field(self.book.grids[table.sheet], role) for role in ("contract", "bidder")
                )
                groups = table.groups()
                for each, pricing in table.pricings:
                    for group, rows in groups.items():
                        key = _SetKey(
                            spec.name, group.contract or contract, label_from(group.bidder, each.name) or bidder
                        )
                        total = each.total or spec.total
                        by_set[key].append(TablePart(table, pricing, _without_total(rows, total, table), total))
        if self.book.is_printed:
            _join_clipped_names(by_set)
        return by_set

    def _sheet_tables(self, spec: Table) -> list[SheetTable]:
        key = spec.model_copy(update={"name": "", "total": None})
        if key not in self._tables:
            self._tables[key] = list(sheet_tables(key, self.book))
        return self._tables[key]

    def _price_set(self, key: _SetKey, parts: list[TablePart], layout: Layout) -> PriceSet:
        # The sums of one printed bill run through all its pages, and those of a sheet end with it.
        runs = groupby(parts, lambda part: None if part.table.grid.pages else part.table.sheet)
        by_sheet = [list(run) for _, run in runs]
        readings = [self._reading(run) for run in by_sheet]
        reading = _joined(readings, [run[0].table.grid.sheet for run in by_sheet])
        self._totals.set_stated_total(reading, parts, key.bidder)
        reading.notes = list(dict.fromkeys(reading.notes + self.book.notes))
        label = label_from(*key) or self.book.source.path.name
        evidence = ReadingEvidence(layout, parts, self.book)
        return PriceSet(self.book.source, label, reading, key.bidder, key.contract, evidence=evidence)

    def _reading(self, parts: Sequence[TablePart]) -> Reading:
        key = (self._mark, *((part.table, part.pricing, *part.rows) for part in parts))
        if key not in self._readings:
            self._readings[key] = self._read(parts)
        return self._readings[key]

    def _read(self, parts: Sequence[TablePart]) -> Reading:
        readers = [self._cell_reader(part) for part in parts]
        items = [reader.read(part.rows) for reader, part in zip(readers, parts, strict=True)]
        taxes = [column for reader, own in zip(readers, items, strict=True) for column in reader.taxes(own)]
        reading = account_for([item for own in items for item in own], self._totals.elsewhere(parts))
        reading.rows_left_out["repeated header"] = sum(part.table.repeated_headers for part in parts)
        currencies = {reader.currency for reader in readers} - {None}
        reading.currency = currencies.pop() if len(currencies) == 1 else None
        reading.price_date = readers[0].find_date(parts[0].rows[:1])
        reading.tax_basis = readers[0].tax_basis or reading.tax_basis or readers[0].noted_tax_basis
        reading.doubts += (reader.doubt for reader in readers if reader.doubt)
        take_out_tax(reading, taxes)
        return reading

    def _cell_reader(self, part: TablePart) -> CellReader:
        if (key := (part.table, part.pricing, self._mark)) not in self._cells:
            self._cells[key] = CellReader(part.table, part.pricing, self.book.source, self._mark)
        return self._cells[key]


def _join_clipped_names(by_set: dict[_SetKey, list[TablePart]]) -> None:
    """Rejoins a bid whose name a PDF cuts shorter on some pages. It goes on in the same columns, with other items."""

    def opening(part: TablePart) -> list[Row]:
        rows = (part.table.grid.rows[index] for index in part.rows)
        columns = part.table.texts["description"], part.pricing.quantity
        return [[cell_at(row, c) for c in columns] for row in rows if is_figure(cell_at(row, columns[1]))][:1]

    last: dict[tuple[str, PriceColumns], _SetKey] = {}
    for key, parts in list(by_set.items()):
        earlier = last.get((key.contract, parts[0].pricing))
        if earlier and by_set[earlier][-1].table.sheet + 1 == parts[0].table.sheet:
            short, long = sorted((earlier.bidder, key.bidder), key=len)
            if short and long.startswith(short) and opening(by_set[earlier][0]) != opening(parts[0]):
                by_set[earlier] += by_set.pop(key)
                continue
        last[key.contract, parts[0].pricing] = key


def _without_total(rows: list[int], total: str | None, table: SheetTable) -> list[int]:
    """Leaves out the row that the layout names as the total, whatever that row says."""
    sheet, _, row = parse_place(total) if total else (None, 0, None)
    if row is None or sheet not in (None, table.sheet):
        return rows
    return [index for index in rows if table.grid.row_number(index) != row + 1]


def _joined(readings: Sequence[Reading], sheets: Sequence[str | None]) -> Reading:
    """The sheets' readings as one. It is always a copy, since other layouts share the cached readings."""
    whole = replace(readings[0], notes=list(readings[0].notes))
    if len(readings) == 1:
        return whole
    currencies = {reading.currency for reading in readings} - {None}
    if len(currencies) > 1:
        raise UserError(
            f"the sheets have prices in {' and '.join(sorted(map(str, currencies)))}: convert them to one currency"
        )
    totals = [reading.stated_total for reading in readings if reading.stated_total is not None]
    whole = Reading(currency=next(iter(currencies), None), price_date=whole.price_date, tax_basis=whole.tax_basis)
    whole.stated_total = sum(totals, Decimal(0)) if len(totals) == len(readings) else None
    for sheet, reading in zip(sheets, readings, strict=True):
        whole.items += [replace(i, section=" > ".join(filter(None, (sheet, i.section)))) for i in reading.items]
        whole.rows_left_out += reading.rows_left_out
        whole.notes += reading.notes
        whole.closing_notes += reading.closing_notes
        whole.suspects += reading.suspects
        whole.doubts += reading.doubts
        whole.flagged += reading.flagged
    whole.leeway = HALF_UNIT * len(readings)
    return whole
