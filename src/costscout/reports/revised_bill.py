"""The whole bill with the accepted changes applied, as a sheet that `ingest` reads back."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from costscout.base.text import listed
from costscout.costing.appraisal import PricedItem
from costscout.costing.measures.money import round_money, show_money, show_number
from costscout.costing.screening.survey import LineSummary
from costscout.reports.calculation import NAME as CALCULATION
from costscout.reports.calculation import Calculated
from costscout.reports.findings import Findings
from costscout.reports.spreadsheet import Cell, Column, Formula, Spreadsheet, Worksheet, decimals_of


@dataclass
class _Changes:
    """The changes to one line. Each figure comes with its row on the Calculation sheet, followed by `if_accepted`."""

    quantities: list[tuple[Decimal, str]] = field(default_factory=list)
    amounts: list[tuple[Decimal, str]] = field(default_factory=list)
    proposals: list[str] = field(default_factory=list)
    added: list[tuple[str, PricedItem, str]] = field(default_factory=list)
    """The new work that stands under it."""


def write_revised_bill(
    book: Spreadsheet, name: str, found: Findings, lines: Sequence[LineSummary], calculated: Mapping[str, Calculated]
) -> Formula:
    """Returns a reference to its total. That is before the terms' markups, as the baseline is."""
    currency, changes = found.facts.currency, _changes(found, calculated, lines[-1].id)
    money = f" ({currency})" if currency else ""
    figures = (
        Column("Quantity", 14, "number"),
        Column(f"Rate{money}", 14, "number"),
        Column(f"Amount{money}", 16, "money"),
    )
    work = Column("Item", 12), Column("Section", 26), Column("Description", 60), Column("Unit", 8)
    sheet, total = book.sheet(name, (*work, *figures, Column("Remarks", 44))), Decimal(0)
    for line in lines:
        own = changes.get(line.id)
        total += _write_line(sheet, line, own, currency)
        for proposal_id, item, row in own.added if own else ():
            cells = {f"E{row}": item.quantity, f"F{row.partition('*')[0]}": item.rate, f"G{row}": item.amount}
            linked = (Formula(f"={CALCULATION}!{cell}", value) for cell, value in cells.items())
            remark = f"Added by {proposal_id}" + ", at an assumed rate" * item.is_assumed
            sheet.add(proposal_id, line.section, item.description, item.unit, *linked, remark, currency=currency)
            total += item.amount
    whole = Formula(f"=SUM(G2:G{sheet.next_row - 1})", total)
    last = sheet.add(None, None, "Total", None, None, None, whole, currency=currency, bold=True)
    return Formula(f"='{name}'!G{last}", total)


def _changes(found: Findings, calculated: Mapping[str, Calculated], last_line: str) -> dict[str, _Changes]:
    changes: defaultdict[str, _Changes] = defaultdict(_Changes)
    for appraisal in (each.appraisal for each in found.standings if each.in_accepted_total):
        if pricing := appraisal.pricing:
            rows = (f"{row}{calculated[appraisal.id].if_accepted}" for row in calculated[appraisal.id].rows)
            for item, row in zip(pricing.removed, rows, strict=False):
                changes[item.line_id or ""].quantities.append((item.quantity, row))
                changes[item.line_id or ""].amounts.append((item.amount, row))
                changes[item.line_id or ""].proposals.append(appraisal.id)
            home = changes[(pricing.removed[0].line_id if pricing.removed else None) or last_line]
            home.added += ((appraisal.id, item, row) for item, row in zip(pricing.added, rows, strict=False))
            for percentage, row in zip(pricing.percentages, rows, strict=True):
                changes[percentage.line_id].amounts.append((percentage.amount, row))
                changes[percentage.line_id].proposals.append(appraisal.id)
    return changes


def _write_line(sheet: Worksheet, line: LineSummary, changes: _Changes | None, currency: str | None) -> Decimal:
    """Returns its amount. A schedule's own amount stays as it is where it is not quantity × rate."""
    row, work = sheet.next_row, (line.code or line.id, line.section, line.description, line.unit)
    if changes and changes.amounts:
        quantity, rate, revised = _revised_figures(line, changes, row)
        was = f"{show_number(line.quantity)} {line.unit} for {show_money(line.amount, currency)}"
        remark = f"Changed by {listed(dict.fromkeys(changes.proposals))}; {line.id} was {was}"
        sheet.add(*work, quantity, rate, revised, remark, currency=currency)
        return revised.value
    amount: Cell = line.amount
    if line.amount == round_money(line.quantity * line.rate, currency):
        amount = Formula(f"=ROUND(E{row}*F{row},{decimals_of(currency)})", line.amount)
    sheet.add(*work, line.quantity, line.rate, amount, currency=currency)
    return line.amount


def _revised_figures(line: LineSummary, changes: _Changes, row: int) -> tuple[Cell, Cell, Formula]:
    """The line's quantity, rate and amount."""

    def less(figure: Decimal, parts: list[tuple[Decimal, str]], column: str) -> Formula:
        taken = "".join(f"-{CALCULATION}!{column}{source}" for _, source in parts)
        return Formula(f"={figure:f}{taken}", figure - sum(part for part, _ in parts))

    def scaled(figure: Decimal) -> Formula:
        return Formula(f"={figure:f}*G{row}/{line.amount:f}", round(figure * (amount.value / line.amount), 6))

    amount = less(line.amount, changes.amounts, "G")
    if changes.quantities:
        return less(line.quantity, changes.quantities, "E"), line.rate, amount
    # A percentage line. The sum that it is taken of is its quantity or its rate, whichever is the larger.
    if abs(line.quantity) > max(abs(line.rate), Decimal(1)):
        return scaled(line.quantity), line.rate, amount
    return line.quantity, scaled(line.rate), amount
