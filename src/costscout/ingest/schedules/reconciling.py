"""Comparing lines with the total that their file states, and finding the rows that explain a difference."""

from collections.abc import Sequence
from decimal import Decimal

from costscout.costing.measures.money import round_money, show_number
from costscout.costing.measures.numbers import CENT
from costscout.ingest.schedules.items import Item, Line, total_of

HALF_UNIT = Decimal("0.5")
"""The most by which a total is off when it is rounded to whole units of money."""


def rounding_allowance(count: int) -> Decimal:
    """How far a sum of `count` rounded amounts may be off.

    Rounding errors mostly cancel, so they grow with the root of the count. A wider allowance could hide a missing row.
    """
    return CENT * Decimal(f"{count**0.5:.2f}")


def agrees(lines: Sequence[Line], stated: Decimal) -> bool:
    """Whether the lines add up to the stated total, allowing for the file's rounding."""
    total = sum((line.amount for line in lines), Decimal(0))
    if total == stated:
        return True
    residues = [line.quantity * line.rate - line.amount for line in lines]
    in_whole_units = all(line.amount % 1 == 0 for line in lines)
    step = Decimal(1) if in_whole_units else CENT
    rounded = [residue for residue in residues if 0 < abs(residue) <= step / 2]
    allowance = rounding_allowance(len(lines)) + abs(sum(rounded, Decimal(0)))
    if stated % 1 == 0 and (rounded or not in_whole_units):
        allowance += HALF_UNIT
    return abs(total - stated) <= allowance


def odd_amounts(lines: Sequence[Line], currency: str | None) -> list[str]:
    """Names each line whose amount is not quantity × rate, even when that is rounded as the currency is."""
    return [
        f"{item.place} ({show_number(quantity)} × {show_number(rate)} is {quantity * rate:,.2f}, not {amount:,f})"
        for item, _, quantity, rate, amount in lines
        if abs(quantity * rate - amount) > CENT and round_money(quantity * rate, currency) != amount
    ]


def suspects(lines: Sequence[Line], excess: Decimal, currency: str | None) -> list[str]:
    """Lines that the stated total may have left out or subtracted, then lines that do not multiply out."""
    return [
        *(f"{line.item.place} (its amount is the difference)" for line in lines if line.amount == excess),
        *(f"{line.item.place} (its amount is half the difference)" for line in lines if line.amount * 2 == excess),
        *odd_amounts(lines, currency),
    ]


def missed_subtotal(place: str, items: Sequence[Item], stated: Decimal | None) -> list[str]:
    """Names the chapter as a place to look, if its items do not add up to its stated total."""
    total = total_of(items)
    if not stated or abs(total - stated) <= rounding_allowance(len(items)):
        return []
    return [f"{place} (it states {stated:,.2f}, and its items give {total:,.2f})"]
