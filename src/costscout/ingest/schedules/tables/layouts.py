"""Deciding which column of a table holds what: by arithmetic, by header words, by content, or as the user says."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from costscout.errors import UserError
from costscout.ingest.schedules.figures import Mark, figure, has_digit, is_figure
from costscout.ingest.schedules.rows.labels import says_sum
from costscout.ingest.schedules.tables.grids import Row, cell_at, column_letters, column_number
from costscout.ingest.schedules.tables.headers import MOST_COLUMNS, SEARCHED_ROWS, Header, find_header, titles_of
from costscout.ingest.schedules.tables.products import Figures, adds_up, find_products, sample_figures
from costscout.ingest.schedules.vocabulary import Role, is_taxed, mentions, unit_kind, words

TEXT_ROLES = ("code", "description", "unit", "text", "section", "contract", "bidder", "currency")
_MAPPABLE = ("quantity", "rate", "amount", *TEXT_ROLES)


@dataclass(frozen=True)
class Pricing:
    """One bidder's columns. Several rates or amounts are shares of one price, such as material and labour."""

    quantity: int | None
    rates: tuple[int, ...] = ()
    amounts: tuple[int, ...] = ()

    @property
    def prices(self) -> tuple[int, ...]:
        return self.rates + self.amounts

    @property
    def columns(self) -> tuple[int, ...]:
        return self.prices if self.quantity is None else (self.quantity, *self.prices)

    def read(self, row: Row, marks: dict[int, Mark]) -> tuple[Decimal | None, Decimal | None, Decimal | None]:
        """The row's quantity, rate and amount."""
        quantity = None if self.quantity is None else figure(cell_at(row, self.quantity), marks[self.quantity])
        return quantity, _sum(row, self.rates, marks), _sum(row, self.amounts, marks)


def _sum(row: Row, columns: tuple[int, ...], marks: dict[int, Mark]) -> Decimal | None:
    total = None
    for column in columns:
        if (value := figure(cell_at(row, column), marks[column])) is not None:
            total = value if total is None else total + value
    return total


@dataclass
class Layout:
    header: Header
    texts: dict[str, int]
    """The column for each of `TEXT_ROLES` that the table has."""
    pricings: list[Pricing]
    needs_total: bool = False
    """Any list of names and amounts looks like this, so it is a schedule only if it adds up to a total."""


def find_layout(rows: Sequence[Row], mapping: str | None = None) -> Layout | None:
    header = find_header(rows)
    sample = sample_figures(rows[header.rows.stop :])
    if not header.strength:
        header = _unknown_header(rows)
    body = rows[header.rows.stop : header.rows.stop + SEARCHED_ROWS]
    texts = {role: column for role in TEXT_ROLES if (column := header.best(role)) is not None}
    if "unit" not in texts and (unit := _unit_column(body)) is not None:
        texts["unit"] = unit
    proven = _proven_pricings(sample, header, texts.get("unit"))
    pricings = _merge_shares(_with_named_pricings(proven, header, sample), header, sample)
    if mapping:
        texts, pricings = _overridden(texts, pricings, _parse_mapping(mapping, header))
    elif not header.strength and not (proven and ("unit" in texts or _names_a_price(header))):
        return None

    taken = {column for pricing in pricings for column in pricing.columns}
    texts = _complete_texts({role: column for role, column in texts.items() if column not in taken}, taken, body)
    if not pricings or "description" not in texts:
        return None
    if not (mapping or proven or _has_items(body, texts, taken)):
        return None
    first = pricings[0]
    evidence = (first.quantity is not None) + ("unit" in texts) + bool(first.rates) + bool(first.amounts)
    if mapping or proven or evidence >= 3 or (evidence == 2 and _is_plainly_named(header)):
        return Layout(header, texts, pricings)
    is_plain = all(header.roles[column] in (Role("rate", True), Role("amount", True)) for column in first.prices)
    has_total = any(says_sum(str(cell)) for row in rows[-SEARCHED_ROWS:] for cell in row[: texts["description"] + 1])
    if first.prices and first.quantity is None and header.columns("description") and is_plain and has_total:
        lump_sums = [Pricing(None, amounts=pricing.amounts or pricing.rates) for pricing in pricings]
        return Layout(header, texts, lump_sums, needs_total=True)
    return None


def _has_items(body: Sequence[Row], texts: dict[str, int], figures: set[int]) -> bool:
    """Prose has commas too, and a sentence may happen to read like a header."""
    items = sum(
        any(is_figure(cell_at(row, column)) for column in figures)
        or bool(unit_kind(str(cell_at(row, texts.get("unit")))))
        for row in body
        if cell_at(row, texts["description"])
    )
    return items * 50 > len(body)


def _names_a_price(header: Header) -> bool:
    return bool(header.columns("rate") or header.columns("amount"))


def _is_plainly_named(header: Header) -> bool:
    """A bill without prices or a rate book, rather than a table of, say, flow rates and their units."""
    exact = {role.name for role in header.roles if role and role.exact}
    return header.strength >= 3 and bool(exact & {"quantity", "rate"})


def _unknown_header(rows: Sequence[Row]) -> Header:
    """The row of words above the first figures, in a language or wording that we mostly do not know."""
    for index, row in enumerate(rows[:SEARCHED_ROWS]):
        if sum(map(is_figure, row[:MOST_COLUMNS])) >= 3:
            for above in reversed(range(index)):
                if sum(map(bool, titles := titles_of(rows[above]))) >= 4:
                    return Header.of(above, titles)
            break
    return Header()


def _proven_pricings(sample: Sequence[Figures], header: Header, unit: int | None) -> list[Pricing]:
    least = 1 if header.strength else 2
    # "No." heads a column of quantities only where no other column does.
    no_figures = ("measure", "discount", "code") if header.columns("quantity") else ("measure",)
    products = [
        product
        for product, proofs in find_products(sample).items()
        if proofs >= least
        and header.role(product.amount) != "quantity"
        and not any(header.role(column) in no_figures for column in product)
    ]
    products = [p for p in products if not any(is_taxed(header.title(column)) for column in p)] or products
    if header.columns("rate") and header.columns("amount"):
        products = [p for p in products if header.role(p.amount) in ("rate", "amount")]
    uses = Counter(column for product in products for column in product[:2])

    def likeness_to_quantity(column: int) -> tuple[bool, bool, int, int]:
        role = header.role(column)
        return role == "quantity", role != "rate", uses[column], -abs(column - (unit or 0))

    pricings: list[Pricing] = []
    amounts = {product.amount for product in products}
    for left, right, amount in products:
        quantity, rate = sorted((left, right), key=likeness_to_quantity, reverse=True)
        taken = {column for pricing in pricings for column in pricing.prices}
        # What multiplies an amount is a percentage of tax, discount or progress.
        if not {left, right} & amounts and not {quantity, rate, amount} & taken:
            pricings.append(Pricing(quantity, (rate,), (amount,)))
    return pricings


def _with_named_pricings(proven: list[Pricing], header: Header, sample: Sequence[Figures]) -> list[Pricing]:
    """Adds the columns that only the header vouches for: blank ones, lump sums, rates without amounts."""
    quantity = proven[0].quantity if proven else header.best("quantity")
    taken = {column for pricing in proven for column in pricing.columns}
    rates, amounts = ([c for c in header.columns(role) if c not in taken] for role in ("rate", "amount"))
    if quantity is None and rates and amounts and amounts[0] < rates[0]:
        quantity = amounts.pop(0)  # "Amount" ahead of the rate is how much of it there is
    if proven:
        named = [Pricing(quantity, (rate,), (rate + 1,)) for rate in rates if rate + 1 in amounts]
    elif len(rates) == len(amounts):
        named = [Pricing(quantity, (rate,), (amount,)) for rate, amount in zip(rates, amounts, strict=True)]
    elif not amounts:
        named = [Pricing(quantity, rates=(rate,)) for rate in rates]
    elif not rates:
        named = [Pricing(quantity, amounts=(amount,)) for amount in amounts]
    else:
        amount = amounts[-1] if len(rates) > 1 else header.best("amount") or amounts[0]
        shared = len(rates) > 1 and adds_up(sample, rates, amount, quantity)
        named = [Pricing(quantity, tuple(rates if shared else rates[-1:]), (amount,))]
    return sorted(proven + named, key=lambda pricing: pricing.prices) or (
        [] if quantity is None else [Pricing(quantity)]
    )


def _merge_shares(pricings: list[Pricing], header: Header, sample: Sequence[Figures]) -> list[Pricing]:
    """Material and labour columns look like two bidders, but they add up to one price."""
    if len(pricings) < 2 or len({pricing.quantity for pricing in pricings}) > 1:
        return pricings
    for whole in pricings:
        parts = [pricing.prices[-1] for pricing in pricings if pricing is not whole]
        if len(parts) > 1 and adds_up(sample, parts, whole.prices[-1]):
            return [whole]
    rates = tuple(column for pricing in pricings for column in pricing.rates)
    amounts = tuple(column for pricing in pricings for column in pricing.amounts)
    merged = Pricing(pricings[0].quantity, rates, amounts)
    for column in header.columns("amount"):
        if amounts and column not in merged.prices and adds_up(sample, amounts, column):
            return [replace(merged, amounts=(column,))]
    return [merged] if all(mentions(header.title(pricing.prices[0]), "part") for pricing in pricings) else pricings


def _count_by_column(body: Sequence[Row], weigh: Callable[[str], int]) -> Counter[int]:
    counts: Counter[int] = Counter()
    for row in body:
        for column, cell in enumerate(row[:MOST_COLUMNS]):
            if cell != "":
                counts[column] += weigh(str(cell))
    return +counts


def _unit_column(body: Sequence[Row]) -> int | None:
    votes = _count_by_column(body, lambda text: 1 if len(text) < 12 and unit_kind(text) else -1)
    return max(votes, key=votes.__getitem__, default=None)


def _complete_texts(texts: dict[str, int], taken: set[int], body: Sequence[Row]) -> dict[str, int]:
    """Where the header names none, the description is the wordiest column and the code the numbered one before it."""
    if "description" not in texts:
        letters = _count_by_column(body, lambda text: sum(map(str.isalpha, text[:80])))
        taken = taken | {column for role, column in texts.items() if role not in ("code", "text")}
        description = max((column for column in letters if column not in taken), key=letters.__getitem__, default=None)
        if description is None:
            return texts | {"description": texts["code"]} if "code" in texts else texts
        texts = {role: column for role, column in texts.items() if column != description} | {"description": description}
    if "code" not in texts:
        before = (column for column in reversed(range(texts["description"])) if column not in {*taken, *texts.values()})
        for column in before:
            cells = [str(cell) for row in body if (cell := cell_at(row, column)) != ""]
            if sum(len(cell) == 1 or bool(has_digit(cell)) for cell in cells) * 2 > len(cells):
                return texts | {"code": column}
    return texts


def _parse_mapping(mapping: str, header: Header) -> dict[str, int]:
    titles = {words(title): column for column, title in reversed(list(enumerate(header.titles))) if title}
    columns: dict[str, int] = {}
    for entry in mapping.split(","):
        role, _, name = (part.strip() for part in entry.partition("="))
        if role.lower() not in _MAPPABLE or not name:
            raise UserError(
                f"--columns cannot use {entry.strip()!r}: write ROLE=COLUMN, as in description=B,quantity=D,rate=E. "
                f"The roles are {', '.join(_MAPPABLE)}"
            )
        if re.fullmatch(r"[1-9][0-9]{0,3}", name):
            column = int(name) - 1
        elif words(name) in titles and not re.fullmatch("[A-Z]", name):
            column = titles[words(name)]
        elif re.fullmatch("[A-Za-z]{1,2}", name):
            column = column_number(name)
        else:
            column = MOST_COLUMNS  # no such header on this sheet: an empty column
        if column in columns.values() and column != MOST_COLUMNS:
            raise UserError(f"--columns gives column {column_letters(column)} two roles: give each its own column")
        columns[role.lower()] = column
    return columns


def _overridden(
    texts: dict[str, int], pricings: list[Pricing], given: dict[str, int]
) -> tuple[dict[str, int], list[Pricing]]:
    """What the user names wins; the rest stays as found, unless the user gave its column another role."""
    if MOST_COLUMNS in given.values():
        return texts, []
    named = set(given.values())
    texts = {role: column for role, column in texts.items() if column not in named}
    texts |= {role: column for role, column in given.items() if role in TEXT_ROLES}
    prices = {given[role] for role in ("rate", "amount") if role in given}
    if prices:
        pricings = [pricing for pricing in pricings if prices & set(pricing.prices)][:1] or [
            Pricing(pricings[0].quantity if pricings else None)
        ]

    def columns(role: str, found: tuple[int, ...]) -> tuple[int, ...]:
        return (given[role],) if role in given else tuple(column for column in found if column not in named)

    return texts, [
        Pricing(
            given.get("quantity", None if pricing.quantity in named else pricing.quantity),
            columns("rate", pricing.rates),
            columns("amount", pricing.amounts),
        )
        for pricing in pricings or [Pricing(None)]
    ]
