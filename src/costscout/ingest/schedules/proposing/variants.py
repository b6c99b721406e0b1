"""Other ways to read a drafted table, for when the prover doubts the first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from costscout.costing.measures.numbers import Cell, is_figure
from costscout.ingest.schedules.grids.contents import Contents, letters_in
from costscout.ingest.schedules.grids.grid import Row, cell_at, text_at
from costscout.ingest.schedules.layouts.sheet_tables import PriceColumns
from costscout.ingest.schedules.proposing.drafts import Draft
from costscout.ingest.schedules.rows.labels import says_sum

_MOST_BIDDERS = 60


class _PricedRow(NamedTuple):
    work: tuple[str, str, Cell]
    """The contract, the item and its quantity."""
    bidder: str
    price: Cell


def with_bidder_column(draft: Draft) -> Draft:
    """Adds a column of bidders, if its names price the same work. If each has its own work, they are suppliers."""
    if "bidder" in draft.texts or len(draft.pricings) > 1 or not draft.pricings[0].prices:
        return draft
    rows = draft.grid.rows[draft.rows.start : draft.rows.stop]
    named = draft.header.columns("bidder")
    pricing, description = draft.pricings[0], draft.texts["description"]
    taken = {*pricing.columns, *draft.texts.values()} - {description if draft.item is not None else None}
    contents, count = Contents(items := draft.item_rows(), taken), len(items)
    text_columns = [
        c
        for c in sorted(contents.cells)
        if 1 < len(set(contents.cells[c])) <= _MOST_BIDDERS
        and contents.wording(c) > 8
        and len(contents.cells[c]) > 0.5 * count
    ]
    for column in named + [column for column in text_columns if column not in named]:
        priced = _priced_rows(rows if column in named else rows[:1_000], draft, column)
        work, bids = {each.work for each in priced}, {(each.work, each.bidder) for each in priced}
        is_named = column in named and (len(work) < 0.8 * len(bids) or _has_one_bidder_per_contract(priced))
        if is_named or (
            len(bids) > 0.9 * len(priced) and len(work) < 0.7 * len({(each.work, each.price) for each in priced})
        ):
            return replace(draft, texts=draft.texts | {"bidder": column})
    return draft


def _priced_rows(rows: Sequence[Row], draft: Draft, bidder: int) -> set[_PricedRow]:
    pricing, priced = draft.pricings[0], set[_PricedRow]()
    columns = draft.texts.get("contract"), draft.texts["description"] if draft.item is None else draft.item, bidder
    contract = item = name = ""
    for row in rows:
        contract, item, name = (
            text_at(row, column) or last for column, last in zip(columns, (contract, item, name), strict=True)
        )
        # Sums and markups have an amount too, and are nobody's offer.
        if is_figure(price := cell_at(row, (pricing.rates or pricing.prices)[-1])):
            quantity = cell_at(row, pricing.quantity) if draft.item is None else ""
            priced.add(_PricedRow((contract, item, quantity), name, price))
    return priced


def _has_one_bidder_per_contract(priced: set[_PricedRow]) -> bool:
    return len({each.work[0] for each in priced}) == len({(each.work[0], each.bidder) for each in priced})


def with_multirow_items(draft: Draft) -> Draft:
    """Lets an item take several rows, where most priced rows have no number, and no words or only a name."""
    pricing, rows = draft.pricings[0], draft.grid.rows[draft.rows.start : draft.rows.stop][:1_000]
    priced = [row for row in rows if any(is_figure(cell_at(row, column)) for column in pricing.rates or pricing.prices)]
    texts = [text_at(row, draft.texts["description"]) for row in priced]
    texts = [text for text in texts if not says_sum(text)]
    is_nameless = sum(letters_in(text) < 2 for text in texts) * 2 > len(texts)
    if not texts or not (is_nameless or len(set(texts)) * 2 <= len(texts)):
        return draft
    code = draft.texts.get("code", Contents(rows, pricing.columns).codes_before(1))
    if code is None or sum(cell_at(row, code) == "" for row in priced) * 2 < len(priced):
        return replace(draft, item=draft.texts["description"]) if is_nameless and any(texts) else draft
    if is_nameless and sum(cell_at(row, code) != "" for row in rows) < min(4, len(priced)):
        return draft
    draft = replace(draft, item=code, texts=draft.texts | {"code": code})
    return draft if pricing.quantity is not None else _with_quantity_above(draft, rows)


def _with_quantity_above(draft: Draft, rows: Sequence[Row]) -> Draft:
    openings = [row for row in rows if cell_at(row, draft.item) != ""]
    taken = {*draft.pricings[0].columns, *draft.texts.values()}
    for column, cells in sorted(Contents(openings, taken).cells.items()):
        if sum(is_figure(str(cell).partition(" ")[0]) for cell in cells) * 2 > len(openings):
            return replace(draft, pricings=[replace(each, quantity=column) for each in draft.pricings])
    return draft


def variants(draft: Draft) -> Iterator[Draft]:
    pricing, texts = draft.pricings[0], draft.texts
    contents = Contents(draft.item_rows(), {*pricing.columns, *texts.values()})
    if (wordiest := contents.wordiest()) is not None:
        yield replace(draft, texts=texts | {"description": wordiest})
    if draft.has_quantities and not any(each.rates for each in draft.pricings):
        yield replace(draft, pricings=[PriceColumns(each.quantity, rates=each.amounts) for each in draft.pricings])
    if all(each.rates and not each.amounts and not draft.header.role(each.rates[0]) for each in draft.pricings):
        yield replace(draft, pricings=[PriceColumns(each.quantity, amounts=each.rates) for each in draft.pricings])
    if len(draft.pricings) == 1:
        later = [column for column in draft.header.columns("amount") if column > max(pricing.prices, default=0)]
        for column in later[:3]:
            yield replace(draft, pricings=[PriceColumns(pricing.quantity, amounts=(column,))], needs_total=True)
    if "contract" not in texts:
        runs = [
            c
            for c, cells in sorted(contents.cells.items())
            if 1 < len(set(cells)) == _count_runs(cells) <= len(cells) / 2
        ]
        yield from (
            with_bidder_column(replace(draft, texts=texts | {"contract": column}, needs_total=True))
            for column in runs[:2]
        )


def _count_runs(cells: Sequence[object]) -> int:
    return 1 + sum(before != after for before, after in pairwise(cells))
