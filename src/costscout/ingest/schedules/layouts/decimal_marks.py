"""Deciding the decimal mark of each price column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, product

from costscout.base.errors import UserError
from costscout.costing.measures.money import round_money
from costscout.costing.measures.numbers import (
    CENT,
    MARKS,
    Mark,
    figure,
    grouping_mark,
    is_ambiguous,
    is_figure,
    marks_shown,
    multiplies_out,
)
from costscout.ingest.schedules.grids.grid import Row, cell_at, column_letters
from costscout.ingest.schedules.layouts.sheet_tables import PriceColumns, SheetTable
from costscout.ingest.schedules.source import Source
from costscout.ingest.schedules.wording import as_sentence

_TESTED_ROWS = 200
_MAY_GROUP = re.compile(r"[.,]\d{3}(?!\d)")


def choose_marks(
    table: SheetTable, pricing: PriceColumns, source: Source, currency: str | None
) -> tuple[dict[int, Mark], str | None]:
    """The decimal mark of each column, and a doubt if it had to be guessed.

    A column's own figures decide first, then quantity × rate = amount, then the marks of the other columns.
    """
    grid = table.grid
    body = [grid.rows[index] for index in table.rows]
    shown: dict[int, set[Mark]] = {}
    doubtful: dict[int, int] = {}  # the first row whose figure depends on the mark, by column
    for column in pricing.columns:
        cells = [cell_at(row, column) for row in body]
        texts = dict.fromkeys(cell for cell in cells if isinstance(cell, str) and not cell.isdigit())
        # Only a mark before the last three digits can be read both ways.
        may_group = _MAY_GROUP.search("\n".join(texts))
        shown[column] = marks_shown(texts) if may_group else set(islice(_shown(texts), 1))
        if may_group and (ambiguous := next(filter(is_ambiguous, filter(_MAY_GROUP.search, texts)), None)):
            doubtful[column] = cells.index(ambiguous)
    marks: dict[int, Mark] = {column: min(shown[column], default=".") for column in pricing.columns}
    open_columns = [column for column in doubtful if len(shown[column]) != 1]
    if not open_columns:
        return marks, None

    elsewhere = set().union(*shown.values()) or set(grid.marks)
    three_decimals = round_money(CENT / 10, currency) > 0
    if not elsewhere and not three_decimals:
        elsewhere = {grouping_mark(str(body[doubtful[c]][c])) for c in pricing.amounts if c in doubtful}
    tested = list(
        islice((row for row in body if any(is_ambiguous(cell_at(row, c)) for c in open_columns)), _TESTED_ROWS)
    )
    # Shares of a price are written alike, so there are three choices at most: quantity, rates, amounts.
    kinds = [(pricing.quantity,), pricing.rates, pricing.amounts]
    choices = {
        tuple(next(mark for mark, kind in zip(picked, kinds, strict=True) if column in kind) for column in open_columns)
        for picked in product(MARKS, repeat=3)
    }
    scores = {
        choice: (
            _rows_that_fit(tested, pricing, marks | dict(zip(open_columns, choice, strict=True))),
            sum({mark} == elsewhere for mark in choice),
        )
        for choice in choices
    }
    best, runner_up, *_ = sorted(scores, key=scores.__getitem__, reverse=True)
    if scores[best] != scores[runner_up]:
        return marks | dict(zip(open_columns, best, strict=True)), None
    column = open_columns[0]
    cell, place = body[doubtful[column]][column], grid.place(table.rows[doubtful[column]])
    problem = (
        f"{place}, column {column_letters(table.origin(column))}: {cell!r} may mean {figure(cell, '.')} or "
        f"{figure(cell, ',')}, and nothing in the file tells which. Say whether the decimal mark is a point or a comma"
    )
    if any(all(pricing.read(row, marks)[:2]) for row in tested) or open_columns != [pricing.quantity]:
        raise UserError(f"{source.name}, {problem}", options=["decimal"])
    # No money rests on a form's quantities. A decimal mark would stand in all of them, a grouping mark in large ones.
    cells = [cell for row in body if is_figure(cell := cell_at(row, column))]
    has_decimals = sum(map(is_ambiguous, cells)) > 0.9 * len(cells) and not {"1,000", "1.000"}.isdisjoint(cells)
    [marks[column]] = (
        mark for mark in MARKS if (mark == grouping_mark(str(body[doubtful[column]][column]))) != has_decimals
    )
    return marks, None if has_decimals and len(cells) > 5 else as_sentence(problem)


def _shown(cells: Iterable[str]) -> Iterator[Mark]:
    return (mark for cell in cells for mark in marks_shown([cell]))


def _rows_that_fit(rows: Sequence[Row], pricing: PriceColumns, marks: dict[int, Mark]) -> int:
    return sum(
        quantity is not None and rate is not None and amount is not None and multiplies_out(quantity, rate, amount)
        for quantity, rate, amount in (pricing.read(row, marks) for row in rows)
    )
