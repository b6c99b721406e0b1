"""Checks of the columns that were read, against the table's header and against the unread columns."""

from collections.abc import Iterator, Sequence

from costscout.base.text import one_line
from costscout.costing.measures.numbers import figure, has_digit, is_figure
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.contents import Contents, letters_in
from costscout.ingest.schedules.grids.grid import Row, cell_at, column_letters, text_at
from costscout.ingest.schedules.grids.products import adds_up, find_products, sample_figures
from costscout.ingest.schedules.items import Item
from costscout.ingest.schedules.layouts.evidence import TablePart
from costscout.ingest.schedules.layouts.line_checks import Products
from costscout.ingest.schedules.vocabulary import FIGURE_ROLES, is_taxed, mentions, words


def has_plain_headers(part: TablePart) -> bool:
    """Whether the header calls each column of figures what it was read as."""
    table, roles = part.table, part.roles()
    is_priced = any(figure(cell_at(table.grid.rows[index], c)) for index in part.rows for c in part.pricing.prices)
    if is_priced and "quantity" in roles and "rate" not in roles:
        return False  # the one price may be the rate or the amount
    named = FIGURE_ROLES if is_priced else ["quantity" if "quantity" in roles else "unit"]
    said = [(role, table.header.role(table.origin(column))) for role in named for column in roles.get(role, ())]
    # "Amount" ahead of a rate is how much of it there is.
    return bool(said) and all(
        role == title or said == [("quantity", "amount"), ("rate", "rate")] for role, title in said
    )


def header_doubts(part: TablePart, items: Sequence[Item], *, is_met: bool) -> Iterator[str]:
    """Doubts where the header contradicts the reading. An unknown or vague title is no contradiction."""
    table, header, roles = part.table, part.table.header, part.roles()
    for role, computed in _figure_columns(part):
        column = table.origin(computed)
        said, named = header.role(column), set(header.columns(role))
        is_swapped = {said, role} == {"quantity", "rate"} or (
            said in FIGURE_ROLES and not named.isdisjoint(roles.get(said or "", ()))
        )
        is_elsewhere = said not in FIGURE_ROLES and named and named.isdisjoint(table.used) and not is_met
        is_no_price = role != "quantity" and said not in (None, "unit", *FIGURE_ROLES)
        if said != role and (is_swapped or is_elsewhere or is_no_price):
            yield f"Column {_titled(part, column)} is read as the {role}."
    for role in ("description", "unit"):
        own, named = table.origin(table.texts.get(role, -1)), set(header.columns(role))
        if role in roles and named and named.isdisjoint(table.used) and header.role(own) in ("unit", *FIGURE_ROLES[1:]):
            yield f"Column {_titled(part, own)} is read as the {role}."
    contents = Contents([table.grid.rows[item.row] for item in items], table.used)
    for role in ("quantity", "unit", "contract", *(() if part.pricing.prices else ("rate", "amount"))):
        best = header.best(role)
        if best is not None and role not in roles and len(set(contents.cells.get(best, ()))) > 1:
            yield f"Column {_titled(part, best)} is not read."
    unread = [column for column in header.columns("amount") if column not in table.used]
    if unread and part.pricing.amounts:
        yield from _larger_amounts(part, [table.grid.rows[item.row] for item in items], unread, is_met=is_met)


def _larger_amounts(part: TablePart, rows: Sequence[Row], unread: Sequence[int], *, is_met: bool) -> Iterator[str]:
    """Doubts where the real amounts may be further right.

    A column for material alone meets its own total, and an amount before surcharges still multiplies out.
    """
    header, ours, sample = part.table.header, part.pricing.amounts[-1], sample_figures(rows)
    shares = [column for column in unread if not is_taxed(header.title(column))]
    others = {*shares, *(column for column, title in enumerate(header.titles) if mentions(title, "part"))} - {ours}
    for column in (column for column in shares if column > ours):
        pairs = [(min(row[ours]), min(row[column])) for row in sample if ours in row and column in row]
        is_share = mentions(header.title(ours), "part") and any(
            adds_up(sample, [ours, other], column) for other in others - {column}
        )
        is_marked_up = (
            not is_met and sum(a < b < 2 * a for a, b in pairs) * 2 > len(sample) and len(part.table.pricings) == 1
        )
        if (is_share and any(a != b for a, b in pairs)) or is_marked_up:
            yield f"Column {_titled(part, column)} has larger amounts than those that were read."


def _figure_columns(part: TablePart) -> list[tuple[str, int]]:
    return [(role, column) for role, columns in part.roles().items() if role in FIGURE_ROLES for column in columns]


def _titled(part: TablePart, column: int) -> str:
    title = one_line(part.table.header.title(column), 30)
    return f"{column_letters(column)}, {f'headed {title!r}' if title else 'which has no title'},"


def content_doubts(part: TablePart, items: Sequence[Item], *, is_met: bool) -> Iterator[str]:
    """Doubts where a column's cells do not suit its role, or where an unread column suits it better."""
    table, roles = part.table, part.roles()
    rows, is_priced = [table.grid.rows[item.row] for item in items], any(item.amount for item in items)
    for role, column in _figure_columns(part):
        unread = (cell_at(row, column) for item, row in zip(items, rows, strict=True) if getattr(item, role) is None)
        worded = sum(not is_figure(cell) and bool(letters_in(str(cell)) or has_digit(str(cell))) for cell in unread)
        if worded * 2 > len(rows) and (is_priced or role == "quantity") and not any(item.is_computed for item in items):
            yield f"Column {_titled(part, table.origin(column))} is read as the {role}, but holds words."
    plain = [column for role in ("code", "description", "unit", *FIGURE_ROLES) for column in roles.get(role, ())]
    if "unit" in roles and plain.count(roles["unit"][0]) > 1:
        yield f"Column {_titled(part, roles['unit'][0])} is read as the unit and as something else."
    yield from _better_texts(part, items, rows)
    yield from _own_descriptions(part, rows)
    if not Products(items).prove_the_columns:
        yield from _other_products(part, rows, is_met=is_met)


def _better_texts(part: TablePart, items: Sequence[Item], rows: Sequence[Row]) -> Iterator[str]:
    table = part.table
    contents = Contents(rows, {*table.used, *table.origins} - {table.texts.get("code")})
    texts = Contents([[item.description] for item in items], ())
    better = contents.wordiest() if len(items) > 2 and texts.is_thin(0) else None
    if better is not None and contents.wording(better) > 2 * texts.wording(0) and not contents.is_thin(better):
        yield f"Column {column_letters(better)} looks more like the descriptions than the one that was read."
    if part.pricing.quantity is not None and sum(bool(unit_kind(item.unit)) for item in items) * 4 < len(items):
        unit = contents.known_units()
        if unit is not None and len(contents.cells[unit]) * 2 > len(items) and len(set(contents.cells[unit])) > 1:
            yield f"Column {column_letters(unit)} looks more like the units."


def _own_descriptions(part: TablePart, rows: Sequence[Row]) -> Iterator[str]:
    """Separate tables side by side look like bidders, but each has its own descriptions and quantities."""
    table, read = part.table, part.table.origin(part.table.texts["description"])
    if len({each.quantity for _, each in table.pricings}) > 1 and part.pricing.prices:
        named = table.header.columns("description")
        own = max((column for column in named if column < part.pricing.prices[0]), default=read)
        is_repeated = words(table.header.title(own)) == words(table.header.title(read))
        if is_repeated and sum(text_at(row, own) not in ("", text_at(row, read)) for row in rows) * 2 > len(rows):
            yield f"Column {_titled(part, own)} describes these prices, but column {column_letters(read)} was read."


def _other_products(part: TablePart, rows: Sequence[Row], *, is_met: bool) -> Iterator[str]:
    header, read = part.table.header, [set(map(part.table.origin, each.columns)) for _, each in part.table.pricings]
    for product, proofs in find_products(sample_figures(rows)).items():
        roles = set(map(header.role, product))
        is_price = roles.isdisjoint(("measure", "discount", "hours")) and not (header.strength > 4 and None in roles)
        is_price = is_price and (not part.pricing.amounts or not is_met or product.amount in part.pricing.amounts)
        if proofs > max(1, len(rows) / 3) and is_price and not any(map(set(product).issubset, read)):
            left, right, amount = map(column_letters, product)
            yield f"Columns {left} × {right} give column {amount}, which is not how they were read."
            return
