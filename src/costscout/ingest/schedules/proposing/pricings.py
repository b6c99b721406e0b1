"""Finding the quantity, rate and amount columns of each bidder in a table."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from costscout.costing.measures.numbers import is_figure
from costscout.ingest.schedules.grids.grid import Row
from costscout.ingest.schedules.grids.headers import Header
from costscout.ingest.schedules.grids.products import Figures, adds_up, deducts, find_products
from costscout.ingest.schedules.layouts.sheet_tables import PriceColumns
from costscout.ingest.schedules.rows.labels import says_sum
from costscout.ingest.schedules.vocabulary import is_taxed, mentions


def proven_pricings(sample: Sequence[Figures], header: Header, unit: int | None, titles: Header) -> list[PriceColumns]:
    """The columns that multiply out. `titles` only tell the quantity from the rate, which arithmetic cannot."""
    least = 1 if header.strength else 2
    # "No." heads a column of quantities only where no other column does.
    no_figures = ("measure", "discount", "code") if header.columns("quantity") else ("measure", "discount")
    products = [
        product
        for product, proofs in find_products(sample).items()
        if proofs >= least
        and header.role(product.amount) not in ("quantity", "hours")
        and not any(header.role(column) in no_figures for column in product)
    ]
    products = [p for p in products if not any(is_taxed(header.title(column)) for column in p)] or products
    if header.columns("rate") and header.columns("amount"):
        products = [p for p in products if header.role(p.amount) == "rate" or _holds_amounts(header, p.amount)]
        # What multiplies a rate or an amount, and gives a rate, is a factor for overheads, an index or the like.
        products = [p for p in products if "quantity" in map(header.role, p[:2])] or products
    uses = Counter(column for product in products for column in product[:2])

    def likeness_to_quantity(column: int) -> tuple[bool, bool, int, int]:
        role = titles.role(column)
        return role == "quantity", role != "rate", uses[column], -abs(column - (unit or 0))

    pricings: list[PriceColumns] = []
    amounts = {product.amount for product in products}
    for left, right, amount in products:
        quantity, rate = sorted((left, right), key=likeness_to_quantity, reverse=True)
        is_new = not any(amount in p.prices or (quantity, *p.rates) == (p.quantity, rate) for p in pricings)
        # What multiplies an amount is a percentage of tax, discount or progress.
        if not {left, right} & amounts and is_new:
            pricings.append(PriceColumns(quantity, (rate,), (amount,)))
    return pricings


def _holds_amounts(header: Header, column: int) -> bool:
    return header.role(column) == "amount" or (header.role(column) is None and mentions(header.title(column), "net"))


def _after_discount(pricing: PriceColumns, header: Header, sample: Sequence[Figures]) -> PriceColumns:
    """Takes the amount from a column after a discount, where quantity × rate gives only the list price."""
    columns = range(len(header.titles))
    cuts = [
        column for column in columns if header.role(column) == "discount" or mentions(header.title(column), "discount")
    ]
    for listed, cut, paid in itertools.product(pricing.amounts, cuts, columns):
        if paid > max(listed, cut) and _holds_amounts(header, paid) and deducts(sample, listed, cut, paid):
            return replace(pricing, amounts=(paid,))
    return pricing


def complete_pricings(
    proven: list[PriceColumns], rows: Sequence[Row], header: Header, sample: Sequence[Figures]
) -> list[PriceColumns]:
    """Every bidder's columns, starting from the proven ones. An unpriced bill gets one entry without prices."""
    pricings = _merge_shares(_with_named_pricings(proven, header, sample), header, sample)
    if pricings and not pricings[0].prices:
        return _totalled_columns(rows, header, pricings[0].quantity) or pricings
    return [_after_discount(pricings[0], header, sample)] if len(pricings) == 1 else pricings


def _with_named_pricings(proven: list[PriceColumns], header: Header, sample: Sequence[Figures]) -> list[PriceColumns]:
    """Adds the columns that only the header identifies: blank ones, lump sums and rates without amounts."""
    quantity = proven[0].quantity if proven else header.best("quantity")
    quantity = header.best("hours") if quantity is None else quantity
    taken = {column for pricing in proven for column in pricing.columns}
    rates, amounts = ([c for c in header.columns(role) if c not in taken] for role in ("rate", "amount"))
    if quantity is None and rates and amounts and amounts[0] < rates[0]:
        quantity = amounts.pop(0)  # "Amount" ahead of the rate is how much of it there is
    elif quantity is not None and not rates and not proven and amounts and amounts[-1] < quantity:
        rates, amounts = amounts, []  # no bill gives an amount ahead of its quantity
    if proven:
        named = [PriceColumns(quantity, (rate,), (rate + 1,)) for rate in rates if rate + 1 in amounts]
    elif len(rates) == len(amounts):
        named = [PriceColumns(quantity, (rate,), (amount,)) for rate, amount in zip(rates, amounts, strict=True)]
    elif not amounts:
        named = [PriceColumns(quantity, rates=(rate,)) for rate in rates]
    elif not rates:
        named = [PriceColumns(quantity, amounts=(amount,)) for amount in amounts]
    else:
        amount = amounts[-1] if len(rates) > 1 else header.best("amount") or amounts[0]
        shared = len(rates) > 1 and adds_up(sample, rates, amount, quantity)
        named = [PriceColumns(quantity, tuple(rates if shared else rates[-1:]), (amount,))]
    return sorted(proven + named, key=lambda pricing: pricing.prices) or (
        [] if quantity is None else [PriceColumns(quantity)]
    )


def _totalled_columns(rows: Sequence[Row], header: Header, quantity: int | None) -> list[PriceColumns]:
    """Columns of rates under nothing but a bidder's name. Only a total below shows that they are prices."""
    total = next((row for row in reversed(rows[-10:]) if any(says_sum(str(cell)) for cell in row[:quantity])), [])
    columns = (column for column, cell in enumerate(total) if column > (quantity or 0) and is_figure(cell))
    return [PriceColumns(quantity, rates=(column,)) for column in columns if header.role(column) is None]


def _merge_shares(pricings: list[PriceColumns], header: Header, sample: Sequence[Figures]) -> list[PriceColumns]:
    """Merges columns such as material and labour, which look like two bidders but add up to one price."""
    if len(pricings) < 2 or len({pricing.quantity for pricing in pricings}) > 1:
        return pricings
    for whole in pricings:
        parts = [pricing.prices[-1] for pricing in pricings if pricing is not whole]
        if len(parts) > 1 and adds_up(sample, parts, whole.prices[-1]):
            return [whole]
    rates = tuple(column for pricing in pricings for column in pricing.rates)
    amounts = tuple(column for pricing in pricings for column in pricing.amounts)
    merged = PriceColumns(pricings[0].quantity, rates, amounts)
    for column in header.columns("amount"):
        if amounts and column not in merged.prices and adds_up(sample, amounts, column):
            return [replace(merged, amounts=(column,))]
    return [merged] if all(mentions(header.title(pricing.prices[0]), "part") for pricing in pricings) else pricings
