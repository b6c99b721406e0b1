"""Finding price columns by arithmetic: the ones where quantity × rate = amount."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from costscout.costing.measures.numbers import figure, is_figure, multiplies_out, possible_values
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, Row
from costscout.ingest.schedules.rows.labels import label_of

_SAMPLED_ROWS = 60
_MOST_FIGURES = 64  # in a row; the search is quadratic in them


class Product(NamedTuple):
    left: int
    right: int
    amount: int


Figures = dict[int, set[Decimal]]
"""Every possible reading of a row's figures, by column. Zero proves nothing and is left out."""


def sample_figures(rows: Sequence[Row]) -> list[Figures]:
    """Rows with three figures or more, from all over the table."""
    # An odd stride, so that a table of alternating items and notes is not sampled by its notes alone.
    spread = rows[:: len(rows) // (5 * _SAMPLED_ROWS) | 1]
    sample = [figures for row in spread if len(figures := _figures(row)) >= 3]
    return sample[:: len(sample) // _SAMPLED_ROWS + 1]


def _figures(row: Row) -> Figures:
    figures: Figures = {}
    for column, cell in enumerate(row[:MOST_COLUMNS]):
        if cell and len(figures) < _MOST_FIGURES and is_figure(cell):
            values = set(map(abs, [cell] if isinstance(cell, Decimal) else possible_values(cell)))
            if all(values):
                figures[column] = values
    return figures


def find_products(sample: Sequence[Figures]) -> dict[Product, int]:
    """The column triples that multiply out in most rows, each with the number of rows that prove it. Best first."""
    candidates = Counter(product for figures in sample for product in _products_in(figures))
    proven = {}
    for product, proofs in candidates.most_common(_MOST_FIGURES * 2):
        rows = [figures for figures in sample if all(column in figures for column in product)]
        fitting = sum(
            any(
                multiplies_out(x, y, z)
                for x in row[product.left]
                for y in row[product.right]
                for z in row[product.amount]
            )
            for row in rows
        )
        if fitting >= max(0.6 * len(rows), 0.2 * len(sample)):
            proven[product] = proofs
    # Two columns may hold the same quantities. The one that belongs to a price stands nearer before it.
    return dict(sorted(proven.items(), key=lambda entry: (-entry[1], entry[0].right > entry[0].amount, -entry[0].left)))


def _products_in(figures: Figures) -> set[Product]:
    # Two leading digits find the candidates for an amount without a third loop over the columns.
    by_size: defaultdict[str, list[tuple[int, Decimal]]] = defaultdict(list)
    for column, values in figures.items():
        for value in values:
            by_size[f"{value:.1e}"].append((column, value))
    # A factor of 1 makes a product of any two equal columns.
    factors = [(column, value) for column, values in figures.items() for value in values if value != 1]
    return {
        Product(left, right, column)
        for (left, x), (right, y) in itertools.combinations(factors, 2)
        if left != right
        for column, amount in by_size.get(f"{x * y:.1e}", ())
        if column not in (left, right) and multiplies_out(x, y, amount)
    }


def looks_like_item(row: Row) -> tuple[bool, bool]:
    """Two signs of an item in a row with words: a quantity beside a unit, and figures that multiply out."""
    cells = [cell for cell in row[:MOST_COLUMNS] if cell != ""]
    texts = [cell for cell in cells if isinstance(cell, str) and not is_figure(cell)]
    if not 0 < len(texts) < len(cells) or any(label_of(text) for text in texts if len(text) > 4):
        return False, False
    is_measured = len(texts) > 1 and any(
        isinstance(unit, str) and unit_kind(unit[:20]) and figure(quantity)
        for pair in itertools.pairwise(cells)
        for unit, quantity in (pair, pair[::-1])
    )
    return is_measured, bool(_products_in(_figures(cells)))


def deducts(sample: Sequence[Figures], listed: int, cut: int, paid: int) -> bool:
    """Whether the column `paid` is `listed` less `cut`, which may be a percentage, a share or a sum."""
    rows = [row for row in sample if row.keys() >= {listed, cut, paid}]
    fitting = sum(
        any(
            multiplies_out(Decimal(1), x - off, z)
            for x, y, z in itertools.product(row[listed], row[cut], row[paid])
            for off in (x * y / 100, x * y, y)
        )
        for row in rows
    )
    return fitting > 0.6 * len(rows)


def adds_up(sample: Sequence[Figures], parts: Sequence[int], whole: int, factor: int | None = None) -> bool:
    """Whether the columns `parts`, added and multiplied by the column `factor`, give the column `whole`."""
    rows = [row for row in sample if whole in row and (factor is None or factor in row)]
    fitting = sum(
        any(
            multiplies_out(times, sum((pick(row[part]) for part in parts if part in row), Decimal(0)), pick(row[whole]))
            for pick in (min, max)
            for times in (row[factor] if factor is not None else [Decimal(1)])
        )
        for row in rows
    )
    return fitting > 0.8 * len(rows)
