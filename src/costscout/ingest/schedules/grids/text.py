"""Text files as grids: delimited, or set in columns."""

import csv
import io
import re
from contextlib import suppress
from itertools import islice

from costscout.base.errors import UserError
from costscout.costing.measures.numbers import is_figure
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.grid import Grid, Row
from costscout.ingest.schedules.grids.printed.pages import printed_grids
from costscout.ingest.schedules.grids.printed.pieces import text_page

_DELIMITERS = "\t;|,"
_SAMPLED_ROWS = 600
_BLANK_LINES = re.compile(r"\n[\r\n]{99,}")


def text_grids(text: str, name: str) -> list[Grid]:
    delimiter, score = best_delimiter(text)
    opening = text[: _SAMPLED_ROWS * 200]
    if opening.count("  ") > score / 2 and sum(map(_score, _set_in_columns(opening))) > score:
        return _set_in_columns(text)
    try:
        grid = split_text(text, delimiter)
    except csv.Error as error:
        raise UserError(f"{name} is damaged ({error}): look for a quotation mark that is not closed") from None
    _check_quotes(grid, delimiter, name)
    return [grid]


def best_delimiter(text: str) -> tuple[str, int]:
    """The delimiter that gives the most cells of figures and units, and its score.

    `csv.Sniffer` is misled by titles and decimal commas.
    """
    sample = _BLANK_LINES.sub("\n", text[: _SAMPLED_ROWS * 10_000])[: _SAMPLED_ROWS * 1000]
    scores = dict.fromkeys(filter(text.__contains__, _DELIMITERS), 0) or {",": 0}
    for delimiter in scores:
        with suppress(csv.Error):
            scores[delimiter] = _score(split_text(sample, delimiter, _SAMPLED_ROWS))
    return max(scores.items(), key=lambda entry: entry[1])


def split_text(text: str, delimiter: str, limit: int | None = None) -> Grid:
    """Raises `csv.Error` for a cell of more than 128 kB."""
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    filled = ((position, cells) for position, row in enumerate(rows) if any(row) and any(cells := _cleaned(row)))
    return Grid.of(islice(filled, limit))


def _cleaned(row: list[str]) -> Row:
    return [cell.replace("\0", "").strip() for cell in row]


def _set_in_columns(text: str) -> list[Grid]:
    return printed_grids(text_page(number, page) for number, page in enumerate(text.split("\f"), 1))


def _score(grid: Grid) -> int:
    rows = [row for row in grid.rows[:_SAMPLED_ROWS] if len(row) > 1]
    return len(rows) + sum(is_figure(cell) or bool(unit_kind(str(cell)[:12])) for row in rows for cell in row)


def _check_quotes(grid: Grid, delimiter: str, name: str) -> None:
    """A quotation mark that is not closed makes one cell of the rows below it, and their prices vanish."""
    for index, row in enumerate(grid.rows):
        for cell in row:
            if isinstance(cell, str) and "\n" in cell:
                parts = cell.partition("\n")[0].split(delimiter)
                if len(parts) > 3 and all(map(is_figure, parts[-2:])):
                    raise UserError(f"{name}, {grid.place(index)}: a quotation mark is not closed; close or remove it")
