"""Checks that the lines of a price set look as they would if read right. Each check yields its doubts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import accumulate, pairwise

from costscout.base.text import counted, one_line
from costscout.costing.measures.money import show_number
from costscout.costing.measures.numbers import CENT, is_figure, multiplies_out
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.grids.contents import letters_in
from costscout.ingest.schedules.items import Item
from costscout.ingest.schedules.vocabulary import FIGURE_ROLES
from costscout.ingest.schedules.wording import places_of, quoted_row, some_of

_MAY_FAIL = 0.05
"""The share of rows or money that may be wrong. Bidders make slips, and their amount then stands, with a note."""
_LONGEST_UNIT = 16


class Products:
    """Checks quantity × rate = amount on the lines for which the file gives all three figures."""

    def __init__(self, lines: Sequence[Item]) -> None:
        self._lines = [item for item in lines if item.amount]
        self._complete = [item for item in self._lines if item.has_all_figures]
        self._wrong = [item for item in self._complete if not _multiplies(item)]

    @property
    def prove_the_columns(self) -> bool:
        """Whether enough lines multiply out. A quantity of 1 proves nothing, as any two equal columns would pass."""
        has_real_product = any(item.quantity != 1 and item.rate != 1 for item in self._complete)
        return has_real_product and len(self._complete) * 2 >= len(self._lines) and not self._are_many(self._wrong)

    def doubts(self, *, is_met: bool) -> Iterator[str]:
        wrong, complete = self._wrong, self._complete
        if (self._are_many(wrong) and (len(wrong) > 1 or len(complete) < 3)) or (
            not is_met and self._hold_much_money(wrong)
        ):
            places = some_of([f"{item.place} ({_figures(item)})" for item in wrong])
            yield f"Quantity × rate is not the amount on {len(wrong):,} of {counted(len(complete), 'line')}: {places}."
        computed = [item for item in self._lines if item.is_computed]
        if complete and not is_met and self._hold_much_money(computed):
            yield f"Much of the total is on rows that have no amount, although others have one: {places_of(computed)}."

    def _are_many(self, items: Sequence[Item]) -> bool:
        return len(items) > _MAY_FAIL * len(self._complete)

    def _hold_much_money(self, items: Sequence[Item]) -> bool:
        return bool(items) and float(_money(items)) > _MAY_FAIL * float(_money(self._lines))


def _figures(item: Item) -> str:
    return "{} × {}, and {}".format(
        *(show_number(round(figure or Decimal(0), 3)) for figure in (item.quantity, item.rate, item.amount))
    )


def _money(items: Sequence[Item]) -> Decimal:
    return sum((abs(item.amount) for item in items if item.amount), Decimal(0))


def _multiplies(item: Item) -> bool:
    """A looser `multiplies_out`: either factor may be shown rounded, and the quantity may be a percentage."""
    quantity, rate, amount = (abs(figure or Decimal(0)) for figure in (item.quantity, item.rate, item.amount))
    if multiplies_out(quantity, rate, amount) or multiplies_out(quantity / 100, rate, amount):
        return True
    is_fraction = 0 < quantity < 1 and quantity % CENT == 0
    return abs(quantity * rate - amount) <= min(
        (quantity + rate) * CENT / 2 + CENT, amount * (1 if is_fraction else CENT * 5)
    )


def shape_doubts(lines: Sequence[Item], *, has_only_codes: bool) -> Iterator[str]:
    """Doubts where the descriptions, units or figures look like another kind of column."""
    # A size such as 200 may be all that sets an item apart under its heading.
    nameless = [item for item in lines if letters_in(item.description) < 2]
    if not has_only_codes and len(nameless) > (
        0.3 if all(item.section and item.code for item in nameless) else 0.1
    ) * len(lines):
        yield f"Some descriptions have no words: {places_of(nameless)}."
    elif sum(bool(unit_kind(item.description[:20])) for item in lines) * 2 > len(lines) > 1:
        yield "The descriptions look like units."
    elif len({item.description for item in lines}) * 5 < len({(item.quantity, item.rate) for item in lines}):
        yield "Most lines have the same few descriptions."
    units = [item.unit for item in lines if item.unit]
    if sum(len(unit) > _LONGEST_UNIT or is_figure(unit) for unit in units) > 0.3 * len(units):
        yield f"The units do not look like units: {one_line(max(units, key=len), 40)!r}."
    for role in FIGURE_ROLES:
        values = [value for item in lines if (value := getattr(item, role))]
        if len(values) > 3 and sum(after - before == 1 for before, after in pairwise(values)) >= 0.7 * len(values):
            yield f"The figures taken for the {role} count 1, 2, 3, as the numbers of items do."


def repeat_doubts(lines: Sequence[Item]) -> Iterator[str]:
    """Doubts where a row was read twice, or several bids were read as one."""
    if len({(item.sheet, item.row, item.description) for item in lines}) < len(lines):
        rows = Counter((item.place, item.row, item.description) for item in lines)
        yield f"Read more than once: {some_of([place for (place, *_), count in rows.items() if count > 1])}."
    if len({item.description for item in lines if item.quantity}) == sum(bool(item.quantity) for item in lines):
        return  # spares a long bill the hashing of its decimals, which is slow
    priced = {(item.section, item.description, item.quantity, item.amount) for item in lines if item.quantity}
    priced = {each for each in priced if each[2] != 1}
    if len(priced) > 3 and len({each[:3] for each in priced}) <= 0.6 * len(priced):
        yield "The same items come again at other rates, so several bids may have been added together."


def breakdown_doubts(lines: Sequence[Item]) -> Iterator[str]:
    """A doubt if many rows without a unit repeat the figures above them, as the stages of an item's payment do."""
    repeats = [
        item
        for above, item in pairwise(lines)
        if not item.unit and item.rate and (item.quantity, item.rate) == (above.quantity, above.rate)
    ]
    if len(repeats) > max(1, 0.3 * len(lines)) and any(item.unit for item in lines):
        yield f"Counted, but perhaps a breakdown of the line above, with its quantity and rate: {places_of(repeats)}."


def swap_doubts(lines: Sequence[Item], rivals: Sequence[Sequence[Item]]) -> Iterator[str]:
    """A doubt if quantity and rate seem swapped.

    Arithmetic cannot show that. But lump sums and counted things have whole quantities, and rivals share theirs.
    """
    priced = [item for item in lines if item.quantity and item.rate]
    wholes = [item for item in priced if unit_kind(item.unit) in ("lump", "counted")]
    signs = sum(_is_like_a_count(item.rate) - _is_like_a_count(item.quantity) for item in wholes)
    for rival in rivals:
        theirs = {item.description: item for item in rival}
        pairs = [(item, theirs[item.description]) for item in priced if item.description in theirs]
        signs += sum((ours.rate == other.rate) - (ours.quantity == other.quantity) for ours, other in pairs)
    if signs > 1:
        yield "The quantities look like rates and the rates like quantities, so the two may be swapped."


def _is_like_a_count(value: Decimal | None) -> int:
    return 0 if value is None else (value % 1 == 0) + 2 * (value == 1)


def counted_sum_doubts(lines: Sequence[Item], *, is_met: bool) -> Iterator[str]:
    """Doubts where a sum was counted as a line. The stated total may hide that, if its formula did the same."""
    unmeasured = [
        n for n, item in enumerate(lines) if item.amount and item.quantity in (None, 0, 1) and not unit_kind(item.unit)
    ]
    if not unmeasured:
        return
    running = [Decimal(0), *accumulate(item.amount or Decimal(0) for item in lines)]
    starts = {round(value): position for position, value in reversed(list(enumerate(running)))}
    last_measured = max(set(range(len(lines))) - set(unmeasured), default=len(lines))
    for position in unmeasured:
        item, amount = lines[position], running[position + 1] - running[position]
        above = starts.get(round(running[position] - amount), position)
        below = starts.get(round(running[position + 1] + amount), position)
        named = f"{quoted_row(item.place, item.description)} is counted"
        # Round lump sums often add up to one another.
        if (above < position - 1 or below > position + 2) and abs(amount) > 1_000 and amount % 500:
            yield f"{named}, but is the sum of its neighbours."
        elif (
            not is_met
            and position > last_measured
            and not (item.unit or item.code)
            and amount > running[last_measured + 1] / 5
        ):
            yield f"{named}, but may be a total or a jotting."
