"""Reading rows that have struck-out cells, for one bidder's columns."""

from decimal import Decimal
from functools import cached_property

from costscout.costing.measures.numbers import Cell, is_figure
from costscout.ingest.schedules.grids.formatting.sheets import StruckFigure, StruckText
from costscout.ingest.schedules.grids.grid import Row, cell_at
from costscout.ingest.schedules.items import Flag
from costscout.ingest.schedules.layouts.sheet_tables import PriceColumns, SheetTable
from costscout.ingest.schedules.vocabulary import FIGURE_ROLES


class StruckCells:
    def __init__(self, table: SheetTable, pricing: PriceColumns) -> None:
        self._grid, self._table, self._pricing = table.grid, table, pricing

    def read(self, index: int) -> tuple[Row, Flag | None]:
        """The row with its corrections, and its flag.

        Struck-out work keeps its figures, as the total may include it.
        """
        cells = self._grid.rows[index]
        if index not in self._grid.struck_rows:
            return cells, None
        struck = {column for column, cell in enumerate(cells) if isinstance(cell, StruckText | StruckFigure)}
        row = [_plain(cell) for cell in cells]
        if self._table.texts["description"] in struck:
            return row, Flag.STRUCK
        for column in struck - {*self._pricing.columns, *map(self._table.texts.get, ("code", "unit"))}:
            row[column] = ""
        figures = {column for column in self._pricing.columns if is_figure(cell_at(row, column))}
        old = sorted(figures & struck)
        if not old:
            return row, None
        new = [row[column] for column in self._corrections if is_figure(cell_at(row, column))]
        if len(new) == len(old):
            for column, cell in zip(old, new, strict=True):
                row[column] = cell
            return row, Flag.CORRECTED
        amounts = figures.intersection(self._pricing.amounts)
        return row, Flag.STRUCK if amounts <= struck and not new else Flag.PARTLY_STRUCK

    @cached_property
    def _corrections(self) -> list[int]:
        """The columns of corrected figures, which are filled only in rows where something is struck out."""
        header, rows, struck = self._table.header, self._grid.rows, self._grid.struck_rows
        taken = {*self._pricing.columns, *self._table.texts.values()}
        return [
            column
            for column in range(min(self._pricing.columns), max(len(rows[index]) for index in struck))
            if column not in taken
            and (header.role(column) in FIGURE_ROLES or not header.title(column))
            and not any(is_figure(cell_at(rows[index], column)) for index in self._table.rows if index not in struck)
        ]


def _plain(cell: Cell) -> Cell:
    return str(cell) if isinstance(cell, str) else Decimal(cell)
