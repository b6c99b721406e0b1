"""A priced bill's workbook, and its schedule for `ingest`."""

import csv
import io
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from costscout.base.files import writing_to
from costscout.base.text import one_line
from costscout.costing.estimates.bills import PricedBill
from costscout.reports.rates.bill_text import about_history, about_total, past_bid_text, why_unpriced
from costscout.reports.spreadsheet import Column, Formula, Spreadsheet, decimals_of
from costscout.reports.writing import write_report

_ALLOWANCE = "Allowance for rates that come out above their medians"
_FORMULA_SIGNS = ("=", "+", "-", "@")


class BillFiles(NamedTuple):
    workbook: Path
    schedule: Path | None
    """None where nothing could be priced."""


def publish_bill(bill: PricedBill, folder: Path, name: str) -> BillFiles:
    files = BillFiles(folder / f"{name}-priced.xlsx", folder / f"{name}-estimate.csv" if bill.priced else None)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    write_report(files.workbook, _workbook(bill))
    if files.schedule:
        write_report(files.schedule, _schedule(bill))
    return files


def _schedule(bill: PricedBill) -> bytes:
    """The priced bill as CSV. The bidder's name marks it as an estimate, even if the file is renamed."""
    bidder = f"Estimate from past bids ({len(bill.priced)} of {len(bill.lines)} lines priced)"
    # With more blanks than prices, it would be read as a form that waits for its prices.
    lines = bill.lines if len(bill.priced) >= len(bill.unpriced) else bill.priced
    money = f" ({bill.currency})" if bill.currency else ""
    rows: list[list[str | Decimal | None]] = [
        ["Bidder", "Section", "Code", "Description", "Unit", "Quantity", f"Rate{money}", f"Amount{money}"]
    ]
    for line in lines:
        rate = None if line.amount is None else line.rate
        rows.append([bidder, line.section, line.code, line.description, line.unit, line.quantity, rate, line.amount])
    if allowance := bill.total - bill.sum_of_lines:
        rows.append([bidder, "Allowances", "", _ALLOWANCE, "LS", Decimal(1), allowance, allowance])
    rows.append([bidder, "", "", "Total", "", None, None, bill.total])
    csv.writer(text := io.StringIO()).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: str | Decimal | None) -> str:
    if isinstance(value, Decimal):
        # Three decimals could be read as thousands.
        return f"{value:f}" + "0" * (value.as_tuple().exponent == -3)
    text = one_line(value or "")
    return f"'{text}" if text.startswith(_FORMULA_SIGNS) else text


def _workbook(bill: PricedBill) -> bytes:
    book = Spreadsheet(f"{bill.file}, priced from past bids", str(bill.history.priced_at or "2000-01-01"))
    _estimate(book, bill)
    summary = book.sheet("Notes", [Column("What the figures rest on", 120)])
    for text in (f"{bill.file}, priced from past bids.", *about_total(bill), *about_history(bill)):
        summary.add(text)
    return book.to_bytes()


def _estimate(book: Spreadsheet, bill: PricedBill) -> None:
    """Amounts and the total are formulas, so that a rate which a person types in reaches the total."""
    is_checked, currency = any(line.own_rate for line in bill.lines), bill.currency
    columns = [Column("Code", 11), Column("Section", 14), Column("Description", 50), Column("Unit", 6)]
    columns += [Column("Quantity", 11, "number"), Column("Rate", 11, "number")]
    columns += [Column(f"Amount ({currency})" if currency else "Amount", 15, "money")]
    columns += [Column("P10", 11, "number"), Column("P90", 11, "number"), Column("Past contracts", 8, "count")]
    checks = [Column("The file's own", 11, "number"), Column("To the interval", 8), Column("Difference", 15, "money")]
    columns += [*checks * is_checked, Column("Why not priced", 24), Column("Nearest past bids", 100)]
    sheet = book.sheet("Estimate", columns)
    for line in bill.lines:
        row = sheet.next_row
        amount = Formula(f"=ROUND(E{row}*F{row},{decimals_of(currency)})", line.amount or Decimal(0))
        sheet.add(
            *(line.code, line.section, line.description, line.unit, line.quantity, line.rate, amount),
            *(line.p10, line.p90, line.observations),
            *(line.own_rate, line.position, line.difference) * is_checked,
            why_unpriced(line) or None,
            "; ".join(past_bid_text(bid, line.description) for bid in line.nearest) or None,
            currency=currency,
        )
    allowance = bill.total - bill.sum_of_lines
    last = sheet.add(None, None, _ALLOWANCE, "LS", 1, allowance, allowance, currency=currency)
    total = Formula(f"=SUM(G2:G{last})", bill.total)
    sheet.add(None, None, "Total", None, None, None, total, bill.p10, bill.p90, currency=currency, bold=True)
