"""Accounting for every row of a table or a printed bill: item, heading, item text, take-off, sum or tax."""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from costscout.base.text import counted, one_line
from costscout.costing.measures.numbers import has_digit
from costscout.costing.measures.units import unit_kind
from costscout.ingest.schedules.items import Flag, FlaggedRow, Item, Reading, total_of
from costscout.ingest.schedules.rows.assumptions import OtherSheets, amount_as_line, best_totals
from costscout.ingest.schedules.rows.item_builder import ItemBuilder, is_text
from costscout.ingest.schedules.rows.labels import RowLabel, label_of, mentions_discount, says_sum
from costscout.ingest.schedules.rows.options import flag_by_words
from costscout.ingest.schedules.rows.sums import Kind, RunningTotals
from costscout.ingest.schedules.vocabulary import mentions
from costscout.ingest.schedules.wording import places_of, quoted_row, some_of


def account_for(rows: Sequence[Item], elsewhere: OtherSheets | None = None) -> Reading:
    """Picks the items out of a table's rows, and finds their total.

    An empty row separates what is above it from what is below. A row that has a remark is never a cost line.
    """
    _blank_empty_sums(rows)
    flag_by_words(rows)
    _flag_sums_of_flagged_rows(rows)
    blanks = any(row.amount is None and row.rate is not None for row in rows) and any(row.amount for row in rows)
    flagged = {row: row.flag for row in rows if row.flag and not is_text(row)}
    running, left_out = best_totals(rows, flagged, blanks, elsewhere)
    reading = Reading(stated_total=running.stated_total(), tax_basis=_tax_basis(running), suspects=_suspects(running))
    if multiplied := blanks and sum(row.amount is None for row in running.lines):
        reading.notes.append(f"The amount is quantity × rate on {counted(multiplied, 'line')} where the file has none.")
    if running.inferred:
        places = places_of(running.inferred)
        reading.notes.append(f"Taken for totals and left out, because the lines beside them add up to them: {places}.")
    reading.closing_notes = list(_closing_notes(running))
    reading.doubts = list(_doubts(running)) if reading.stated_total is None else []
    for row in running.discounts:
        row.quantity = row.rate = None
        if "discount" not in row.description.lower():
            row.description = f"Discount ({row.description})"  # this word lets later steps scale it with the work
    amounts = {row: amount_as_line(row) for row in flagged}
    ItemBuilder(running, left_out, reading).run()
    reading.flagged = [
        FlaggedRow(item.place, item.description, amounts[item], flagged[item], counts=item.amount is not None)
        for item in reading.items
        if item in flagged and (item.amount or item in left_out)
    ]
    return reading


def _blank_empty_sums(rows: Sequence[Item]) -> None:
    """Clears the zeros that an unpriced form shows on its headings and sums, so that they are not taken for items."""
    if sum(bool(row.unit) for row in rows[:2_000]) > 0:
        for row in rows:
            if row.amount == 0 and not (row.unit or row.quantity or row.rate):
                row.quantity = row.rate = row.amount = None
    # Below a total that is still to be filled in stand the form's notes and signatures.
    last = next((n for n in reversed(range(len(rows))) if unit_kind(rows[n].unit) or rows[n].rate), len(rows))
    sums = [n for n in range(last + 1, len(rows)) if says_sum(rows[n].description)]
    if sums and not any(rows[n].amount for n in sums):
        for row in (row for row in rows[sums[0] :] if not (row.unit and row.quantity)):
            row.unit, row.quantity, row.amount = "", None, None


def _flag_sums_of_flagged_rows(rows: Sequence[Item]) -> None:
    """Gives a sum of nothing but flagged rows their flag, so that it is counted or left out with them."""
    running = Decimal(0)
    starts: dict[Decimal, Flag] = {}
    for row in rows:
        if not (row.flag or starts) or not (own_amount := amount_as_line(row)):
            continue
        if not row.unit and (says_sum(row.description) or not row.description):
            if row.flag is Flag.STRUCK:
                row.remark = row.flag  # an old total proves nothing
            elif not row.flag and (flag := starts.get(running - own_amount)):
                row.flag = flag
            starts.clear()
        elif row.flag and row.flag.leaves_out:
            starts[running] = row.flag
            running += own_amount
        else:
            starts.clear()


def _tax_basis(running: RunningTotals) -> str | None:
    closing = running.sums[-1].row.description if running.sums else ""
    if label_of(closing) is RowLabel.GROSS or _contains_tax(running):
        return "including tax"
    return "excluding tax" if Kind.TAX in running.kinds.values() or mentions(closing, "net") else None


def _contains_tax(running: RunningTotals) -> bool:
    """Whether a row such as `of which VAT` shows that the lines include tax. Not if a total adds that tax on top."""
    taxes = [row for row, kind in running.kinds.items() if kind is Kind.TAX]
    if not taxes or any(mentions(r.description, "negation") or not mentions(r.description, "contained") for r in taxes):
        return False
    gross = running.total + total_of(taxes)
    return not any(row.amount and abs(row.amount - gross) < 1 for row in running.rows)


def _closing_notes(running: RunningTotals) -> Iterator[str]:
    """Names the rows below the total that lower it, and those that may."""

    def named(rows: Sequence[Item]) -> str:
        return some_of([quoted_row(row.place, row.description, 60) for row in rows])

    if running.discounts:
        yield f"Taken off the stated total as a discount: {named(running.discounts)}."
    if not running.lines or not running.sums or running.sums[-1].stop < len(running.lines):
        return
    below = running.rows[running.rows.index(running.lines[-1]) + 1 :]
    if doubtful := [row for row in below if _may_be_discount(row, running)]:
        yield f"Not taken off, but perhaps a discount: {named(doubtful)}. If it is one, enter it above the total."


def _doubts(running: RunningTotals) -> Iterator[str]:
    """Below a sum of all the lines, a figure without a unit or a percentage may be a markup or a jotting."""
    if running.sums and (last := running.sums[-1]).start == 0 < last.stop:
        below = running.lines[last.stop :]
        if loose := [row for row in below if not (row.unit or row.code or "%" in row.description)]:
            places = some_of([quoted_row(row.place, row.description) for row in loose])
            yield f"Counted, although below the last total: {places}."


def _may_be_discount(row: Item, running: RunningTotals) -> bool:
    text, kind = row.description, running.kinds.get(row)
    if kind is not Kind.BELOW_TOTAL or not row.amount:
        return kind is None and not running.discounts and mentions_discount(text) and bool(has_digit(text))
    is_lower = running.total / 2 < row.amount < running.total and not mentions(text, "net")
    is_named = mentions_discount(text) or mentions(text, "agreed")
    return row.amount != running.total and (row.amount < 0 or is_lower or is_named)


def _suspects(running: RunningTotals) -> list[str]:
    suspects = [
        f"{found.row.place} ({one_line(found.row.description, 40)!r} is {found.amount:,.2f}, and the lines from "
        f"{running.lines[found.start].place} give {found.amount - found.error:,.2f})"
        for found in running.sums
        if found.error
    ]
    if running.sums and 0 < (stop := running.sums[-1].stop) < len(running.lines):
        suspects.append(f"{running.lines[stop].place} and on (below the last total)")
    return suspects
