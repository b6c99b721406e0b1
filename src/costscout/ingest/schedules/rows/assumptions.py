"""Deciding which uncertain rows count, by trying each choice against the sums that the file states."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain, combinations, islice, product
from typing import NamedTuple

from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.items import Flag, Item, cost_line
from costscout.ingest.schedules.reconciling import agrees, rounding_allowance
from costscout.ingest.schedules.rows.labels import says_sum
from costscout.ingest.schedules.rows.sums import Kind, RunningTotals

_MOST_COMBINED = 12
"""The most flagged rows to try in every combination. Among more, some would meet any total by chance."""


class OtherSheets(NamedTuple):
    """Look-ups: `state` tells whether any other sheet has a figure, and `summarise` whether a summary has."""

    state: Callable[[Decimal], bool]
    summarise: Callable[[Decimal], bool]


class _Assumptions(NamedTuple):
    """Choices that a table leaves open. The usual ones hold, unless only others meet the stated total."""

    blank_amounts_count: bool
    left_out: set[Item]
    trust_arithmetic: bool


def best_totals(
    rows: Sequence[Item], flagged: dict[Item, Flag], blanks: bool, elsewhere: OtherSheets | None
) -> tuple[RunningTotals, set[Item]]:
    """The running totals that best meet the file's own sums, and the flagged rows that they leave out."""

    def add_up(assumed: _Assumptions) -> RunningTotals:
        running = RunningTotals(rows, [_amount(row, assumed) for row in rows], assumed.trust_arithmetic)
        if elsewhere:
            running.drop_wider_totals(elsewhere.state)
        return running

    def is_settled(running: RunningTotals) -> bool:
        return _reconciles(running) or (
            stated is None and bool(flagged and elsewhere and elsewhere.summarise(running.total))
        )

    usual = {row for row, flag in flagged.items() if flag.leaves_out}
    first = add_up(_Assumptions(True, usual, True))
    stated = first.stated_total()
    if is_settled(first):
        return first, usual
    if stated is None and blanks and _reconciles(without := add_up(_Assumptions(False, usual, True))):
        return without, usual  # a total without a label is known only by being met
    if stated is None and (not flagged or (not elsewhere and all(row.unit for row in rows if row.amount))):
        return first, usual  # there is no sum to meet
    gap = None if stated is None else stated - first.total
    open_rows: dict[Item, Flag] = {row: flag for row, flag in flagged.items() if flag is not Flag.CORRECTED}
    reversals = list(_reversals(open_rows, usual, gap))
    # Adding up takes long, so what closes the gap is tried first.
    likely = (
        (True, usual ^ reversed_rows, True)
        for reversed_rows in reversals
        if reversed_rows and _closes(gap, reversed_rows, usual)
    )
    every = product(
        _choices(blanks and gap is not None),
        [usual ^ reversed_rows for reversed_rows in reversals],
        _choices(gap is not None),
    )
    best = first, usual
    for assumed in map(_Assumptions._make, chain(likely, islice(every, 1, None))):
        running = add_up(assumed)
        if is_settled(running):
            return running, assumed.left_out
        # Without a total, the sums of the sections decide.
        is_better = assumed.left_out != usual and _count_sums_met(running) > _count_sums_met(best[0])
        if is_better and running.stated_total() is None:
            best = running, assumed.left_out
    return best


def _choices(in_doubt: bool) -> tuple[bool, ...]:
    return (True, False) if in_doubt else (True,)


def _reversals(flagged: dict[Item, Flag], left_out: set[Item], gap: Decimal | None) -> Iterator[set[Item]]:
    """Sets of rows whose flag to overrule: none, all rows with certain flags, or the one set that closes the gap."""
    flags = [flag for flag in reversed(Flag) if any(amount_as_line(row) for row in flagged if flagged[row] is flag)]
    for size in sorted({0, 1, 2, len(flags)}):
        for chosen in combinations(flags, size):
            yield {row for row, flag in flagged.items() if flag in chosen}
    priced = [row for row in flagged if amount_as_line(row) and (row.unit or not says_sum(row.description))]
    sizes = range(1, len(priced) + 1) if len(priced) <= _MOST_COMBINED else [1]
    fitting = [rows for size in sizes for rows in combinations(priced, size) if _closes(gap, rows, left_out)]
    if len(fitting) == 1:
        yield set(fitting[0])


def _closes(gap: Decimal | None, reversed_rows: Collection[Item], left_out: set[Item]) -> bool:
    changes = (
        own_amount if row in left_out else -own_amount for row in reversed_rows if (own_amount := amount_as_line(row))
    )
    return gap is not None and abs(sum(changes, Decimal(0)) - gap) <= rounding_allowance(len(reversed_rows))


def _count_sums_met(running: RunningTotals) -> int:
    """How many stated sums the lines meet. A hidden or optional section's own sum is no reason to count its rows."""
    headings = [row for row, kind in running.kinds.items() if kind is Kind.HEADING]
    met = [found.row for found in running.sums if not found.error and found.start < found.stop]
    return sum(not row.flag or not row.flag.leaves_out for row in headings + met)


def _amount(row: Item, assumed: _Assumptions) -> Decimal | None:
    if row.remark or row in assumed.left_out:
        return None
    return amount_as_line(row) if assumed.blank_amounts_count else row.amount


def amount_as_line(row: Item) -> Decimal | None:
    """What the row would add to the total: its amount, or else quantity × rate, or a lump sum's rate."""
    if row.amount is not None or row.rate is None:
        return row.amount
    if row.quantity is not None:
        return row.product
    return row.rate if not row.unit or unit_kind(row.unit) == "lump" else None


def _reconciles(running: RunningTotals) -> bool:
    stated = running.stated_total()
    if stated is None or stated == running.total:
        return stated is not None
    if abs(stated - running.total) > len(running.lines) + 1:
        return False  # more than any rounding
    amounts = dict(zip(running.rows, running.amounts, strict=True))
    return agrees([cost_line(replace(row, amount=amounts[row])) for row in running.lines], stated)
