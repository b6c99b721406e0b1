"""Other ways to read a drafted table, for when the prover doubts the first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from costscout.costing.measures.numbers import is_figure
from costscout.ingest.schedules.grids.contents import Contents, letters_in
from costscout.ingest.schedules.grids.grid import Row, cell_at, text_at
from costscout.ingest.schedules.layouts.columns import PriceColumns
from costscout.ingest.schedules.proposing.drafts import Draft
from costscout.ingest.schedules.rows.labels import says_sum

_MOST_BIDDERS = 60


def with_its_parties(found: Draft) -> Draft:
    """Bidders price the same work. Where each name has work of its own, the column lists one job's suppliers."""
    if "bidder" in found.texts or len(found.pricings) > 1 or not found.pricings[0].prices:
        return found
    rows = found.grid.rows[found.rows.start : found.rows.stop]
    named = found.header.columns("bidder")
    pricing, description = found.pricings[0], found.texts["description"]
    taken = {*pricing.columns, *found.texts.values()} - {description if found.item is not None else None}
    contents, count = Contents(items := found.items(), taken), len(items)
    wordy = [
        c
        for c in sorted(contents.cells)
        if 1 < len(set(contents.cells[c])) <= _MOST_BIDDERS
        and contents.wording(c) > 8
        and len(contents.cells[c]) > 0.5 * count
    ]
    for column in named + [column for column in wordy if column not in named]:
        offers = _offers(rows if column in named else rows[:1_000], found, column)
        work, prices = {offer[:3] for offer in offers}, {(*offer[:3], offer[4]) for offer in offers}
        names = {offer[:4] for offer in offers}
        is_rivalry = len(work) < 0.7 * len(prices) and len(names) > 0.9 * len(offers)
        if is_rivalry or (column in named and (len(work) < 0.8 * len(names) or _is_one_for_each(offers))):
            return replace(found, texts=found.texts | {"bidder": column})
    return found


def _offers(rows: Sequence[Row], found: Draft, bidder: int) -> set[tuple[object, ...]]:
    """The contract, item, quantity, bidder and price of each priced row."""
    pricing, offers = found.pricings[0], set[tuple[object, ...]]()
    columns = found.texts.get("contract"), found.texts["description"] if found.item is None else found.item, bidder
    contract = item = name = ""
    for row in rows:
        contract, item, name = (
            text_at(row, column) or last for column, last in zip(columns, (contract, item, name), strict=True)
        )
        # Sums and markups have an amount too, and are nobody's offer.
        if is_figure(price := cell_at(row, (pricing.rates or pricing.prices)[-1])):
            offers.add((contract, item, found.item is None and cell_at(row, pricing.quantity), name, price))
    return offers


def _is_one_for_each(offers: set[tuple[object, ...]]) -> bool:
    return len({offer[0] for offer in offers}) == len({(offer[0], offer[3]) for offer in offers})


def with_items(found: Draft) -> Draft:
    """Where most priced rows have no number, and no words or only a name, an item takes several rows."""
    pricing, rows = found.pricings[0], found.grid.rows[found.rows.start : found.rows.stop][:1_000]
    priced = [row for row in rows if any(is_figure(cell_at(row, column)) for column in pricing.rates or pricing.prices)]
    texts = [text_at(row, found.texts["description"]) for row in priced]
    texts = [text for text in texts if not says_sum(text)]
    is_nameless = sum(letters_in(text) < 2 for text in texts) * 2 > len(texts)
    if not texts or not (is_nameless or len(set(texts)) * 2 <= len(texts)):
        return found
    code = found.texts.get("code", Contents(rows, pricing.columns).codes_before(1))
    if code is None or sum(cell_at(row, code) == "" for row in priced) * 2 < len(priced):
        return replace(found, item=found.texts["description"]) if is_nameless and any(texts) else found
    if is_nameless and sum(cell_at(row, code) != "" for row in rows) < min(4, len(priced)):
        return found
    found = replace(found, item=code, texts=found.texts | {"code": code})
    return found if pricing.quantity is not None else _with_quantity_above(found, rows)


def _with_quantity_above(found: Draft, rows: Sequence[Row]) -> Draft:
    openings = [row for row in rows if cell_at(row, found.item) != ""]
    taken = {*found.pricings[0].columns, *found.texts.values()}
    for column, cells in sorted(Contents(openings, taken).cells.items()):
        if sum(is_figure(str(cell).partition(" ")[0]) for cell in cells) * 2 > len(openings):
            return replace(found, pricings=[replace(each, quantity=column) for each in found.pricings])
    return found


def variants(found: Draft) -> Iterator[Draft]:
    pricing, texts = found.pricings[0], found.texts
    contents = Contents(found.items(), {*pricing.columns, *texts.values()})
    if (wordiest := contents.wordiest()) is not None:
        yield replace(found, texts=texts | {"description": wordiest})
    if found.has_quantities and not any(each.rates for each in found.pricings):
        yield replace(found, pricings=[PriceColumns(each.quantity, rates=each.amounts) for each in found.pricings])
    if all(each.rates and not each.amounts and not found.header.role(each.rates[0]) for each in found.pricings):
        yield replace(found, pricings=[PriceColumns(each.quantity, amounts=each.rates) for each in found.pricings])
    if len(found.pricings) == 1:
        for column in [column for column in found.header.columns("amount") if column > max(pricing.prices, default=0)][
            :3
        ]:
            yield replace(found, pricings=[PriceColumns(pricing.quantity, amounts=(column,))], needs_total=True)
    if "contract" not in texts:
        runs = [
            c
            for c, cells in sorted(contents.cells.items())
            if 1 < len(set(cells)) == _count_runs(cells) <= len(cells) / 2
        ]
        yield from (
            with_its_parties(replace(found, texts=texts | {"contract": column}, needs_total=True))
            for column in runs[:2]
        )


def _count_runs(cells: Sequence[object]) -> int:
    return 1 + sum(before != after for before, after in pairwise(cells))
