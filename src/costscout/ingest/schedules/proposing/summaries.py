"""Summary sheets, which are not price sets themselves but show which sheets are parts of one job."""

from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from costscout.base.errors import UserError
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.contents import Contents
from costscout.ingest.schedules.grids.grid import cell_at, column_letters
from costscout.ingest.schedules.items import Item
from costscout.ingest.schedules.layouts.applying import LayoutReader
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.layout import Layout, Table, as_column
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.reconciling import HALF_UNIT, rounding_allowance

BySheet = dict[int, list[PriceSet]]


def is_summary(sheet: int, by_sheet: BySheet, book: Book) -> bool:
    """Whether its lines are mostly the totals of other sheets, or it is a doubtful list of sums beside a real bill."""
    own = by_sheet[sheet][0]
    others = [sets[0] for other, sets in by_sheet.items() if other != sheet and sets]
    if _is_measured(own) or own.line_count > 200:
        return False
    if all(each.doubts for each in by_sheet[sheet]) and any(map(_is_measured, others)):
        return True
    entries = [
        item
        for item in own.reading.items
        if any(_is_entry_for(item, other) for other in others if other.line_count > 1)
    ]
    return sum(item.amount or 0 for item in entries) * 2 > (own.total or 0) and len(entries) > 1


def is_summary_of(whole: PriceSet, prices: PriceSet) -> bool:
    """Whether `prices` merely lists the parts of `whole`. `is_summary` cannot tell if those have one line each."""
    return prices.total == whole.stated_total and not _is_measured(prices)


def _is_measured(prices: PriceSet) -> bool:
    is_proven = prices.evidence and prices.evidence.multiplies
    return bool(is_proven) or any(unit_kind(item.unit) in ("measured", "counted") for item in prices.reading.items)


def whole_workbook(reader: LayoutReader, by_sheet: BySheet) -> list[PriceSet]:
    """One more price set for several sheets together, if a total in the workbook shows them to be one job."""
    parts = {
        sheet: sets[0]
        for sheet, sets in by_sheet.items()
        if len(sets) == 1 and sets[0].total and any(item.unit for item in sets[0].reading.items)
    }
    if len(parts) < 2 or len({part.currency for part in parts.values()} - {None}) > 1:
        return []
    wholes = []
    for tables in _proposals(reader, parts):
        with suppress(UserError):
            whole, *others = reader.apply(
                Layout(tables=tuple(tables)), is_from_user=bool(reader.book.source.options.columns)
            )
            if not others and whole.stated_total and not whole.discrepancy:
                wholes.append(whole)
    # A group of sheets may have a summary of its own.
    return sorted(wholes, key=lambda whole: -round(whole.stated_total or 0))[:1]


def _proposals(reader: LayoutReader, parts: dict[int, PriceSet]) -> Iterator[list[Table]]:
    book = reader.book
    for summary, amounts in _lists_of_sums(reader, parts):
        waiting, tables = dict(parts), []
        for entry in summary.reading.items:
            if (
                sheet := next((sheet for sheet, part in waiting.items() if _is_entry_for(entry, part)), None)
            ) is not None:
                tables += _tables(waiting.pop(sheet))
            elif entry.amount:
                tables.append(amounts.model_copy(update={"rows": str(book.grids[entry.sheet].row_number(entry.row))}))
        used = len(parts) - len(waiting)
        if used > 1 and (waiting or summary.line_count > used) and summary.stated_total:
            sheets = f"{used} of the {len(parts)} priced sheets" if waiting else "its sheets"
            name = f"the summary, with the lines of {sheets}"
            yield from _totalled(book, tables, name, summary.stated_total, 0, parts)
    tables = [table for part in parts.values() for table in _tables(part)]
    total = sum((part.total for part in parts.values() if part.total), Decimal(0))
    leeway = max(HALF_UNIT * len(parts), rounding_allowance(sum(part.line_count for part in parts.values())))
    yield from _totalled(
        book, tables, f"all {len(parts)} priced sheets, as the workbook totals them", total, leeway, parts
    )


def _totalled(
    book: Book, tables: list[Table], name: str, total: Decimal, leeway: Decimal | int, parts: dict[int, PriceSet]
) -> Iterator[list[Table]]:
    near = [each for each in book.figures_near(total, leeway + Decimal("0.005")) if each.sheet not in parts]
    for found in sorted(near, key=lambda each: abs(each.value - total))[:1]:
        place = f"{found.sheet + 1}!{column_letters(found.column)}{book.grids[found.sheet].row_number(found.row)}"
        yield [table.model_copy(update={"name": name, "total": place}) for table in tables]


def _tables(part: PriceSet) -> list[Table]:
    assert part.evidence
    return list(part.evidence.layout.tables)


def _lists_of_sums(reader: LayoutReader, parts: dict[int, PriceSet]) -> Iterator[tuple[PriceSet, Table]]:
    """The columns on other sheets that list a part's total and meet a total of their own, each read as a table."""
    near = reader.book.figures_near(next(iter(parts.values())).total or Decimal(0), HALF_UNIT)
    for sheet, column in sorted({(found.sheet, found.column) for found in near if found.sheet not in parts}):
        rows = [row[:column] for row in reader.book.grids[sheet].rows if cell_at(row, column) != ""]
        if (description := Contents(rows, ()).wordiest()) is not None:
            table = Table(sheets=str(sheet + 1), description=as_column(description), amount=as_column(column))
            with suppress(UserError):
                sets = reader.apply(Layout(tables=(table,)))
                yield from ((each, table) for each in sets if each.stated_total and not each.discrepancy)


def _is_entry_for(entry: Item, part: PriceSet) -> bool:
    if not (entry.amount and part.total):
        return False
    return abs(entry.amount - part.total) <= max(
        rounding_allowance(part.line_count), HALF_UNIT * (entry.amount % 1 == 0)
    )
