"""The one prover. It asks of every price set whether it was read right, whoever proposed the layout."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate, chain, pairwise

from costscout.base.text import counted, one_line
from costscout.costing.measures.numbers import figure, is_figure, multiplies_out
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.contents import Contents, letters_in
from costscout.ingest.schedules.grids.grid import MOST_COLUMNS, cell_at, column_letters
from costscout.ingest.schedules.grids.products import find_products, looks_like_item, sample_figures
from costscout.ingest.schedules.items import Item
from costscout.ingest.schedules.layouts.book import Book
from costscout.ingest.schedules.layouts.columns import Columns
from costscout.ingest.schedules.layouts.evidence import ReadingEvidence, Stretch
from costscout.ingest.schedules.layouts.layout import FIGURE_ROLES
from costscout.ingest.schedules.priceset import PriceSet
from costscout.ingest.schedules.reconciling import some_of

_MAY_FAIL = 0.05
"""Of the rows. Bidders make slips, and the file's own amount then stands, with a note."""
_SAMPLED_LINES = 600
_UNPROVEN = "No total is stated, too few rows multiply out, and the headers do not say plainly which column is which."


class Prover:
    def __init__(self, book: Book, tables: Sequence[Columns], *, is_vouched: bool) -> None:
        self._book, self._tables, self._is_vouched = book, list(dict.fromkeys(tables)), is_vouched
        self._unread: dict[tuple[tuple[int, ...], bool], list[str]] = {}

    def judge(self, prices: PriceSet) -> None:
        evidence = prices.evidence
        assert evidence
        is_priced, is_met = prices.total is not None, prices.stated_total is not None and not prices.discrepancy
        lines = [item for item in prices.reading.items if (item.amount is not None if is_priced else not item.remark)]
        sample = lines[:: len(lines) // _SAMPLED_LINES + 1]
        whole = [item for item in lines if item.quantity and item.rate and item.amount and not item.is_computed]
        odd = [item.place for item in whole if not _multiplies(item)]
        evidence.multiplies = len(odd) <= _MAY_FAIL * len(whole) and _carry(whole, lines)
        evidence.has_plain_headers = all(map(_has_plain_headers, evidence.stretches))
        doubts = [
            *_read_twice(lines),
            *_wording(sample),
            *_figures(sample),
            *_repeats(lines),
            *_beside_rivals(prices, sample),
        ]
        if len(odd) > max(_MAY_FAIL * len(whole), is_met and len(whole) > 2):
            doubts.append(
                f"Quantity × rate is not the amount on {len(odd):,} of {counted(len(whole), 'line')}: {some_of(odd)}."
            )
        doubts += _loose_sums(lines) if is_priced and not is_met else ()
        is_vouched = (is_priced and evidence.multiplies) or evidence.has_plain_headers or self._is_vouched
        if self._book.source.options.is_assisted and not is_met:
            doubts.append("A model proposed this layout, and no stated total proves it.")
        elif not (is_met or is_vouched or doubts or prices.discrepancy):
            doubts.append(_UNPROVEN)
        for part in sorted(evidence.stretches, key=lambda part: -len(part.rows))[:3]:
            own = set(part.rows)
            items = [item for item in sample if item.sheet == part.found.sheet and item.row in own]
            doubts += _misnamed(part, is_met=is_met) if not self._is_vouched else []
            doubts += _passed_over(part, items, is_sure=evidence.multiplies or (is_met and is_priced))
        if not is_met:
            doubts += _misplaced(prices)
        if unread := self._unread_rows(evidence, is_met=is_met):
            doubts.append(f"Not read, although they look like items ({len(unread):,}): {some_of(unread)}.")
        evidence.doubts = list(dict.fromkeys(doubts))

    def _unread_rows(self, evidence: ReadingEvidence, *, is_met: bool) -> list[str]:
        """On the set's own sheets or, unless its total is met, on any page of a print."""
        is_printed = bool(self._book.grids[0].pages)
        if is_printed and is_met:
            return []
        sheets = tuple(
            range(len(self._book.grids)) if is_printed else {part.found.sheet for part in evidence.stretches}
        )
        if (sheets, is_met) not in self._unread:
            self._unread[sheets, is_met] = [
                place for sheet in sheets for place in self._unread_on(sheet, is_met=is_met)
            ]
        return self._unread[sheets, is_met]

    def _unread_on(self, sheet: int, *, is_met: bool) -> Iterator[str]:
        grid, tables = self._book.grids[sheet], [found for found in self._tables if found.sheet == sheet]
        read = {index for found in tables for index in chain(found.covered, found.header.rows)}
        headers = {header.rows.start: header for header in self._book.headers(grid)}
        # Programs keep their own notes far to the right.
        used = (
            found.origin(c)
            for found in tables
            for c in chain(found.texts.values(), *(p.columns for _, p in found.pricings))
        )
        width, is_bill = max(used, default=MOST_COLUMNS) + 4, not headers
        for index, row in enumerate(grid.rows):
            if header := headers.get(index):
                is_bill = bool(header.columns("quantity")) or any(found.header.rows.start == index for found in tables)
            if index not in read:
                is_measured, multiplies = looks_like_item(row[:width])
                if (is_measured and (multiplies or not is_met or (is_bill and bool(headers)))) or (
                    multiplies and is_bill
                ):
                    yield grid.place(index)


def _multiplies(item: Item) -> bool:
    assert item.quantity
    assert item.rate
    assert item.amount
    return multiplies_out(item.quantity, item.rate, item.amount) or multiplies_out(
        item.quantity / 100, item.rate, item.amount
    )


def _carry(whole: Sequence[Item], lines: Sequence[Item]) -> bool:
    """Whether enough lines prove the columns. A quantity of 1 makes a product of any two equal columns."""
    return any(item.quantity != 1 and item.rate != 1 for item in whole) and len(whole) * 2 >= sum(
        bool(item.amount) for item in lines
    )


def _has_plain_headers(part: Stretch) -> bool:
    header, roles = part.found.header, part.roles()
    named = [header.role(part.found.origin(column)) == role for role in FIGURE_ROLES for column in roles.get(role, ())]
    if not any(
        is_figure(cell_at(part.found.grid.rows[index], c)) and figure(cell_at(part.found.grid.rows[index], c))
        for index in part.rows
        for c in part.pricing.prices
    ):
        named = named[:1] if "quantity" in roles else [header.role(part.found.texts.get("unit")) == "unit"]
    elif "quantity" in roles and "rate" not in roles:
        return False  # the one price may be the rate or the amount
    return all(named)


def _read_twice(lines: Sequence[Item]) -> Iterator[str]:
    rows = Counter((item.sheet, item.row, item.description) for item in lines)
    if twice := [item.place for item in lines if rows[item.sheet, item.row, item.description] > 1]:
        yield f"Read more than once: {some_of(list(dict.fromkeys(twice)))}."


def _wording(lines: Sequence[Item]) -> Iterator[str]:
    if sum(letters_in(item.description) < 2 for item in lines) > 0.3 * len(lines):
        yield "Many descriptions have no words."
    elif len(lines) > 2 and sum(bool(unit_kind(item.description[:20])) for item in lines) * 2 > len(lines):
        yield "The descriptions look like units."
    units = [item.unit for item in lines if item.unit]
    if sum(len(unit) > 16 or is_figure(unit) for unit in units) > 0.3 * len(units):
        yield f"The units do not look like units: {one_line(max(units, key=len), 40)!r}."


def _figures(lines: Sequence[Item]) -> Iterator[str]:
    for role in FIGURE_ROLES:
        values = [
            value for item in lines if (value := getattr(item, role)) and not (role == "amount" and item.is_computed)
        ]
        steps = Counter(after - before for before, after in pairwise(values))
        if (
            len(values) > 3
            and values[0] <= 10 * len(values)
            and any(steps[Decimal(step)] > 0.75 * len(values) - 1 for step in (1,))
        ):
            yield f"The figures taken for the {role} count 1, 2, 3, as the numbers of items do."
    priced = [item for item in lines if item.quantity and item.rate]
    ones = sum(item.rate == 1 != item.quantity for item in priced) - sum(
        item.quantity == 1 != item.rate for item in priced
    )
    lumps = [item for item in priced if unit_kind(item.unit) == "lump"]
    if lumps and ones > 0 and sum(item.rate == 1 != item.quantity for item in lumps) * 2 > len(lumps):
        yield "Lump sums have a rate of 1, so quantity and rate may be swapped."


def _repeats(lines: Sequence[Item]) -> Iterator[str]:
    """Bids that were added together have the same work at other rates."""
    work = Counter((item.section, item.description, item.quantity) for item in lines if item.quantity not in (None, 1))
    offers = {
        (item.section, item.description, item.quantity, item.amount) for item in lines if item.quantity not in (None, 1)
    }
    if len(offers) > 3 and len(work) <= 0.6 * len(offers):
        yield "The same items come again at other rates, so several bids may have been added together."


def _beside_rivals(prices: PriceSet, lines: Sequence[Item]) -> Iterator[str]:
    for rival in prices.rivals[:1]:
        theirs = {(item.sheet, item.row): item for item in rival.reading.items if item.amount}
        pairs = [(item, other) for item in lines if item.rate and (other := theirs.get((item.sheet, item.row)))]
        same_rates, same_quantities = (
            sum(getattr(a, role) == getattr(b, role) for a, b in pairs) for role in ("rate", "quantity")
        )
        if (
            same_rates > 0.8 * len(pairs) > 2 * same_quantities
            and prices.evidence
            and not prices.evidence.has_plain_headers
        ):
            yield "The bidders share their rates and not their quantities, so the two may be swapped."


def _loose_sums(lines: Sequence[Item]) -> Iterator[str]:
    """Without a total to meet, a sum that was taken for a line would go unseen."""
    running = [Decimal(0), *accumulate(item.amount or Decimal(0) for item in lines)]
    starts = {round(value): position for position, value in reversed(list(enumerate(running)))}
    last_measured = max(
        (n for n, item in enumerate(lines) if item.unit or item.quantity not in (None, 1)), default=len(lines)
    )
    for position, item in enumerate(lines):
        if not item.amount or (item.unit and unit_kind(item.unit) != "lump") or item.quantity not in (None, 0, 1):
            continue
        above, below = (
            starts.get(round(running[position] - item.amount)),
            starts.get(round(running[position + 1] + item.amount)),
        )
        is_sum = (above is not None and above < position - 1) or (below is not None and below > position + 2)
        if is_sum and not item.unit and abs(item.amount) > 1_000 and item.amount % 500:
            yield f"{item.place}, {one_line(item.description, 40)!r} is counted, but is the sum of its neighbours."
        elif position > last_measured and not (item.unit or item.code) and item.amount > running[last_measured + 1] / 5:
            yield f"{item.place}, {one_line(item.description, 40)!r} is counted, but may be a total or a jotting."


def _misnamed(part: Stretch, *, is_met: bool) -> Iterator[str]:
    """A header may be unknown to us or vague, but it must not say that the figures are elsewhere."""
    header, roles = part.found.header, part.roles()
    ours = {column for _, pricing in part.found.pricings for column in pricing.columns}
    for role in FIGURE_ROLES:
        for column in (column for column in roles.get(role, ()) if header.role(column) != role):
            said, title = header.role(column), one_line(header.title(column), 30)
            named = header.columns(role)
            is_swapped = said in FIGURE_ROLES and not set(named).isdisjoint(roles.get(said or "", ()))
            is_passed_over = (
                not (is_met or said in FIGURE_ROLES) and not ours.issuperset(named) and ours.isdisjoint(named)
            )
            if is_swapped or is_passed_over or (said not in (None, "unit", *FIGURE_ROLES) and role != "quantity"):
                headed = f"is headed {title!r}" if title else "has no title"
                yield f"Column {column_letters(part.found.origin(column))} is read as the {role}, but {headed}."


def _passed_over(part: Stretch, items: Sequence[Item], *, is_sure: bool) -> Iterator[str]:
    """Whether a column that was not read fits a role better than the one that was."""
    found, roles = part.found, part.roles()
    rows = [found.grid.rows[item.row] for item in items]
    used = {found.origin(column) for columns in roles.values() for column in columns} | set(found.origins)
    contents = Contents(rows, used)
    texts = Contents([[item.description] for item in items], set())
    better = contents.wordiest()
    if (
        better is not None
        and len(items) > 2
        and texts.is_thin(0)
        and contents.wording(better) > 2 * texts.wording(0)
        and not contents.is_thin(better)
    ):
        yield f"Column {column_letters(better)} looks more like the descriptions than the one that was read."
    known = sum(bool(unit_kind(item.unit)) for item in items)
    if (
        "quantity" in roles
        and (unit := contents.known_units()) is not None
        and known * 2 < sum(bool(unit_kind(str(cell_at(row, unit)))) for row in rows) > len(rows) / 2
    ):
        yield f"Column {column_letters(unit)} looks more like the units."
    ours = {found.origin(column) for _, pricing in found.pricings for column in pricing.columns}
    if not is_sure:
        for product, proofs in find_products(sample_figures(rows)).items():
            is_price = not any(found.header.role(column) in ("measure", "discount") for column in product)
            is_same = set(product) <= ours or (found.header.strength > 4 and not all(map(found.header.role, product)))
            if proofs * 3 > len(rows) and proofs > 1 and is_price and not is_same:
                left, right, amount = map(column_letters, product)
                yield f"Columns {left} × {right} give column {amount}, which is not how they were read."
                break


def _misplaced(prices: PriceSet) -> Iterator[str]:
    """Items without a price although their row multiplies out: their figures stand in other columns."""
    assert prices.evidence
    grids = {part.found.sheet: part.found for part in prices.evidence.stretches if len(part.found.pricings) == 1}
    if garbled := [item.place for item in prices.reading.items if item.is_garbled]:
        yield f"A price could not be read on {counted(len(garbled), 'row')}: {some_of(garbled)}."
    if prices.total is not None:
        unpriced = (
            item for item in prices.reading.items if item.amount is None and not item.remark and item.sheet in grids
        )
        if places := [item.place for item in unpriced if all(looks_like_item(grids[item.sheet].grid.rows[item.row]))]:
            yield f"Prices stand in other columns on {counted(len(places), 'row')}: {some_of(places)}."
