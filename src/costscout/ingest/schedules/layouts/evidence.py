"""How a price set was read from its grids, for the prover and for the person who has to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from costscout.base.text import aligned, one_line
from costscout.ingest.schedules.grids.grid import column_letters, text_at
from costscout.ingest.schedules.items import Item
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.layout import Layout
from costscout.ingest.schedules.layouts.sheet_tables import PriceColumns, SheetTable

_SAMPLE_LINES = 4
_WIDEST_CELL = 36


class TablePart(NamedTuple):
    """The rows that one table gives to one price set."""

    table: SheetTable
    pricing: PriceColumns
    rows: list[int]
    total: str | None

    def roles(self) -> dict[str, tuple[int, ...]]:
        texts = {role: (column,) for role, column in self.table.texts.items()}
        quantity = () if self.pricing.quantity is None else (self.pricing.quantity,)
        roles = texts | {"quantity": quantity, "rate": self.pricing.rates, "amount": self.pricing.amounts}
        return {role: columns for role, columns in roles.items() if columns}


@dataclass
class ReadingEvidence:
    layout: Layout
    parts: Sequence[TablePart]
    book: Book = field(repr=False)
    doubts: list[str] = field(default_factory=list)
    slips: list[str] = field(default_factory=list)
    """The doubts that a bidder's own wrong arithmetic would explain."""
    multiplies: bool = False
    """Most lines have all three figures in the file, and they multiply out."""
    has_plain_headers: bool = False

    @property
    def main(self) -> TablePart:
        return max(self.parts, key=lambda part: len(part.rows))

    def columns(self) -> str:
        """The columns of the longest table, as in `description B 'Text', quantity D 'Qty'`."""
        table = self.main.table

        def named(column: int) -> str:
            title = one_line(table.header.title(table.origin(column)), 30)
            return column_letters(table.origin(column)) + (f" {title!r}" if title else "")

        return ", ".join(f"{role} {' + '.join(map(named, columns))}" for role, columns in self.main.roles().items())

    def sample(self, items: Sequence[Item]) -> str:
        """The titles and some rows as the file has them, each column under the role that it was given."""
        table, own = self.main.table, set(self.main.rows)
        rows = [item.row for item in items if item.sheet == table.sheet and item.row in own]
        rows = rows[: _SAMPLE_LINES - 1] + rows[_SAMPLE_LINES - 1 :][-1:]
        shown = [
            [
                role,
                table.header.title(table.origin(column)),
                *(text_at(table.grid.rows[index], column) for index in rows),
            ]
            for role, columns in self.main.roles().items()
            for column in columns
        ]
        cells = [[one_line(cell, _WIDEST_CELL) for cell in row] for row in zip(*shown, strict=True) if any(row)]
        return "\n".join(aligned(cells))
