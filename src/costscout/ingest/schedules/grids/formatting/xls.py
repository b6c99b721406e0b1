"""The formatting of an XLS workbook."""

import io
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import xlrd

from costscout.ingest.schedules.grids.formatting.sheets import LEAST_HEIGHT, Formatting
from costscout.ingest.schedules.grids.grid import Grid

_TWIPS_IN_POINT = 20


def read_formatting(path: Path, grids: Sequence[Grid]) -> Iterator[tuple[Grid, Formatting]]:
    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    try:
        with xlrd.open_workbook(path, logfile=io.StringIO(), **options) as book:
            for grid in grids:
                yield grid, _read_sheet(book, book.sheet_by_name(grid.sheet), grid)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, xlrd.formula.FormulaError, AssertionError) as error:
        raise ValueError(error) from None


def _read_sheet(book: xlrd.Book, sheet: xlrd.sheet.Sheet, grid: Grid) -> Formatting:
    found = Formatting()
    positions = [grid.row_number(index) - 1 for index in range(len(grid.rows))]
    for index, row in enumerate(map(sheet.rowinfo_map.get, positions)):
        if row:
            found.levels[index] = row.outline_level
            if row.hidden or (row.height_mismatch and row.height < LEAST_HEIGHT * _TWIPS_IN_POINT):
                found.hidden.add(index)
    # The library shows where a filter stands, and not whether it is in use.
    if found.hidden and (name := book.name_and_scope_map.get(("_filterdatabase", sheet.number))):
        _, top, bottom, *_ = name.area2d(clipped=False)
        found.filtered.update(grid.indices(top + 2, bottom))
    fonts = {number for number, font in enumerate(book.font_list) if font.struck_out}
    for index, position in enumerate(positions if fonts else ()):
        for column in range(sheet.row_len(position) if position < sheet.nrows else 0):
            font = book.xf_list[sheet.cell_xf_index(position, column)].font_index
            if changes := sheet.rich_text_runlist_map.get((position, column)):
                text, runs = sheet.cell_value(position, column), pairwise([(0, font), *changes, (None, None)])
                found.add_cell(index, column, ((text[start:stop], used in fonts) for (start, used), (stop, _) in runs))
            elif font in fonts:
                found.struck[index, column] = ""
    return found
