"""The one prover. It asks of every price set whether it was read right, whoever proposed the layout."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate, chain, islice

from costscout.costing.measures.numbers import figure
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Row, cell_at, text_at
from costscout.ingest.schedules.grids.products import looks_like_item
from costscout.ingest.schedules.layouts import column_checks, line_checks
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.columns import Columns
from costscout.ingest.schedules.layouts.evidence import ReadingEvidence
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.reconciling import some_of
from costscout.ingest.schedules.rows.labels import RowLabel, label_of

_SAMPLED_LINES = 150
_CHECKED_TABLES = 30
_UNPROVEN = "No total is stated, too few rows multiply out, and the headers do not say plainly which column is which."


class Prover:
    """For the price sets of one layout. `is_vouched` says that a person has named its columns."""

    def __init__(self, book: Book, tables: Sequence[Columns], *, is_vouched: bool) -> None:
        self._book, self._tables, self._is_vouched = book, list(dict.fromkeys(tables)), is_vouched
        self._unread: dict[tuple[int, bool], list[str]] = {}

    def judge(self, prices: PriceSet) -> None:
        evidence = prices.evidence
        assert evidence
        is_met, lines = prices.meets_its_total, prices.counted_items
        sample = lines[:: len(lines) // _SAMPLED_LINES + 1]
        products = line_checks.Products(lines if prices.total is not None else [])
        evidence.multiplies = products.prove_the_columns
        evidence.has_plain_headers = all(map(column_checks.has_plain_headers, evidence.stretches))
        main = evidence.main.found
        has_only_codes = is_met and main.header.role(main.origin(main.texts["description"])) == "code"
        doubts = [
            *line_checks.shape(sample, has_only_codes=has_only_codes),
            *line_checks.repeats(lines),
            *products.doubts(is_met=is_met),
        ]
        for part in sorted(evidence.stretches, key=lambda part: -len(part.rows))[:_CHECKED_TABLES]:
            own = set(part.rows)
            items = [item for item in sample if item.sheet == part.found.sheet and item.row in own]
            doubts += column_checks.misfits(part, items, is_met=is_met)
            if not self._is_vouched:
                doubts += column_checks.misnamed(part, items, is_met=is_met)
        if not column_checks.has_plain_headers(evidence.main):
            doubts += line_checks.swapped(sample, [rival.counted_items for rival in prices.rivals[:1]])
        if not is_met:
            doubts += [*line_checks.loose_sums(lines), *_unpriced_rows(prices)]
        doubts += prices.reading.doubts
        if unread := self._unread_rows(evidence, is_met=is_met):
            doubts.append(f"Not read, although they look like items ({len(unread):,}): {some_of(unread)}.")
        if amounts := list(dict.fromkeys(self._unread_amounts(prices))):
            doubts.append(f"Not read, although they have an amount that is no sum of lines: {some_of(amounts)}.")
        has_ground = is_met or evidence.multiplies or evidence.has_plain_headers or self._is_vouched
        if self._book.source.options.is_assisted and not is_met:
            doubts.append("A model proposed this layout, and no stated total proves it.")
        elif not (has_ground or doubts or prices.discrepancy):
            doubts.append(_UNPROVEN)
        evidence.doubts = list(dict.fromkeys(doubts))

    def _unread_rows(self, evidence: ReadingEvidence, *, is_met: bool) -> list[str]:
        """On the set's own sheets, and on the other pages of a print that are for the same contract."""
        sheets = sorted({part.found.sheet for part in evidence.stretches})
        if self._book.is_printed:
            grids, own = self._book.grids, self._book.grids[sheets[0]]
            sheets = [
                sheet
                for sheet, grid in enumerate(grids)
                if self._book.field(grid, "contract") in ("", self._book.field(own, "contract"))
            ]
        for sheet in sheets:
            if (sheet, is_met) not in self._unread:
                self._unread[sheet, is_met] = list(self._unread_on(sheet, is_met=is_met))
        return [place for sheet in sheets for place in self._unread[sheet, is_met]]

    def _unread_on(self, sheet: int, *, is_met: bool) -> Iterator[str]:
        grid, tables = self._book.grids[sheet], [found for found in self._tables if found.sheet == sheet]
        read = {index for found in tables for index in chain(found.covered, found.header.rows)}
        headers = {header.rows.start: header for header in self._book.headers(grid)}
        # Programs keep their own notes far to the right.
        width = max((column for found in tables for column in found.used), default=MOST_COLUMNS) + 4
        is_in_bill = not (headers or is_met)
        for index, row in enumerate(grid.rows):
            if header := headers.get(index):
                is_in_bill = bool(header.columns("quantity")) or any(each.header.rows.start == index for each in tables)
            if index not in read and index not in headers:
                is_measured, multiplies = looks_like_item(row[:width])
                if any(_fills(found, row) for found in tables[:_CHECKED_TABLES] if index >= found.header.rows.stop):
                    is_measured = is_measured or is_in_bill or not headers
                    multiplies = multiplies or is_measured
                if is_measured + multiplies + is_in_bill > 1 or (is_measured and not is_met):
                    yield grid.place(index)

    def _unread_amounts(self, prices: PriceSet) -> Iterator[str]:
        """A layout may leave out sums. Under a total that is met it may leave out more, but never a deduction."""
        assert prices.evidence
        parts = prices.evidence.stretches
        if prices.total is None or any(
            "bidder" in part.found.texts or "contract" in part.found.texts for part in parts
        ):
            return
        amounts = (item.amount or Decimal(0) for item in prices.counted_items)
        running = {round(value) for value in accumulate(amounts, initial=Decimal(0))}
        for part in (
            part for part in parts if part.pricing.amounts and part.rows and part.pricing.quantity is not None
        ):
            found, read = (
                part.found,
                {index for each in self._tables if each.sheet == part.found.sheet for index in each.covered},
            )
            below = (header.rows.start for header in self._book.headers(self._book.grids[found.sheet]))
            stop = next((row for row in below if row > part.rows[-1]), len(found.grid.rows))
            for index in islice((i for i in range(found.header.rows.stop, stop) if i not in read), _SAMPLED_LINES):
                row = found.grid.rows[index]
                if not (amount := figure(cell_at(row, part.pricing.amounts[-1]))):
                    continue
                labels = {label_of(cell) for cell in row if isinstance(cell, str) and cell} - {None}
                is_sum = labels & {RowLabel.TAX, RowLabel.GROSS} or any(
                    round(start + amount) in running for start in running
                )
                if amount < 0 or RowLabel.DISCOUNT in labels or not (is_sum or prices.meets_its_total):
                    yield found.grid.place(index)


def _fills(found: Columns, row: Row) -> bool:
    """Whether the table's own columns would make an item of the row."""
    texts = {role: text_at(row, found.origin(column)) for role, column in found.texts.items()}
    if not texts["description"] or label_of(texts["description"]):
        return False
    prices = [[figure(cell_at(row, found.origin(c))) for c in each.prices] for _, each in found.pricings]
    return bool(unit_kind(texts.get("unit", "")[:20])) or any(len(each) > 1 and all(each) for each in prices)


def _unpriced_rows(prices: PriceSet) -> Iterator[str]:
    """Rows that give no line although they have a price."""
    assert prices.evidence
    if garbled := [item.place for item in prices.reading.items if item.is_garbled]:
        yield f"A price could not be read: {some_of(garbled)}."
    grids = {part.found.sheet: part.found.grid for part in prices.evidence.stretches if len(part.found.pricings) == 1}
    unpriced = (item for item in prices.reading.items if item.amount is None and not item.remark and prices.total)
    if places := [i.place for i in unpriced if i.sheet in grids and all(looks_like_item(grids[i.sheet].rows[i.row]))]:
        yield f"The price seems to stand in other columns: {some_of(places)}."
