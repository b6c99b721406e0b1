"""Wrong layouts made from right ones, and how many of their wrong readings the prover lets pass."""

from collections import Counter
from contextlib import suppress
from itertools import combinations

from pydantic import ValidationError

from costscout.base.errors import UserError
from costscout.ingest.schedules.grids.grid import column_letters
from costscout.ingest.schedules.layouts.applying import LayoutReader
from costscout.ingest.schedules.layouts.layout import Layout, row_indices
from costscout.ingest.schedules.proposing.choosing import find_price_sets
from costscout.ingest.schedules.reader import ReadOptions, open_book
from costscout.ingest.schedules.source import Source

ROLES = ("description", "unit", "quantity", "rate", "amount")
PROTOTYPE = {
    "stated total: wrong lines or money": 1 / 174,
    "no total: wrong lines or money": 7 / 249,
    "priced: wrong quantity or rate": 5 / 453,
    "priced: wrong text or unit": 19 / 454,
    "unpriced: anything wrong": 31 / 453,
}
"""The shares that passed the prototype of the prover."""


def tally(path, random, most=60):
    """For each kind of fault, how many mutants have it and how many of those pass without a doubt."""
    book = open_book(Source(path, path.name, ReadOptions()))
    made, passed, examples = Counter(), Counter(), []
    right = [each for each in find_price_sets(book) if not each.doubts]
    for layout in list(dict.fromkeys(each.evidence.layout for each in right))[:3]:
        sets = LayoutReader(book).apply(layout)
        mutants = list(_mutants(layout, book, random))
        for change, mutant in random.sample(mutants, min(most, len(mutants))):
            with suppress(UserError):
                found = LayoutReader(book).apply(mutant)
                faults = {kind: each for each in found if (kind := _fault(each, sets))}
                made.update(faults.keys())
                for kind in {_fault(each, sets) for each in found if not each.doubts} - {None}:
                    passed[kind] += 1
                    examples.append((kind, path.name, change))
    return made, passed, examples


def _fault(found, right):
    def seen(prices, *fields):
        if prices.total is None:
            return [[getattr(item, field) for field in fields] for item in prices.counted_items]
        return [[getattr(line, field) for field in fields] for line in prices.stored().lines]

    def differs(*fields):
        return all(seen(found, *fields) != seen(each, *fields) for each in right)

    if right[0].total is None:
        return (
            "unpriced: anything wrong"
            if found.total is not None or differs("description", "unit", "quantity")
            else None
        )
    if found.total is None or differs("amount"):
        return f"{'no' if right[0].stated_total is None else 'stated'} total: wrong lines or money"
    if differs("quantity", "rate"):
        return "priced: wrong quantity or rate"
    return "priced: wrong text or unit" if differs("description", "unit") else None


def _mutants(layout, book, random):
    position = max(range(len(layout.tables)), key=lambda n: len(_rows(layout.tables[n], book)))
    table = layout.tables[position].model_dump(exclude_defaults=True)
    for change in _changes(table, layout.tables[position], book, random):
        mutant = table | change
        if "across" in table:  # the first bidder's columns are the ones that change
            own = {role: mutant.pop(role) for role in ("quantity", "rate", "amount") if role in change}
            mutant["across"] = [table["across"][0] | own, *table["across"][1:]]
        with suppress(ValidationError):
            yield change, Layout(tables=[*layout.tables[:position], mutant, *layout.tables[position + 1 :]])


def _changes(table, parsed, book, random):
    rows, grid = _rows(parsed, book), book.grids[int(parsed.sheets) - 1]
    filled = sorted({c for index in rows for c, cell in enumerate(grid.rows[index][:24]) if cell != ""})
    roles = table | table.get("across", [{}])[0]
    for role in ROLES:
        yield from ({role: column_letters(column)} for column in filled if column_letters(column) != roles.get(role))
    yield from (
        {one: roles[other], other: roles[one]} for one, other in combinations(ROLES, 2) if {one, other} <= roles.keys()
    )
    yield from ({role: None} for role in (*ROLES, "bidder", "contract", "item") if role in roles)
    for cut in random.sample(rows[1:], min(4, len(rows) - 1)):
        first, middle, last = map(grid.row_number, (rows[0], cut, rows[-1]))
        yield {"rows": f"{first}-{middle - 1}"}
        yield {"rows": f"{middle}-{last}"}
    yield from ({"where": [column_letters(column)]} for column in filled[:6])


def _rows(table, book):
    return list(row_indices(table.rows, book.grids[int(table.sheets) - 1]))
