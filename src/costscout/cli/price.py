"""`costscout price`: a bill at the rates of past bids."""

from pathlib import Path
from typing import Annotated

import typer

from costscout.base.text import encodable
from costscout.cli.console import show, show_json, tell_written
from costscout.cli.ingest import import_choices
from costscout.cli.options import AsJson, Flags, Outbox, Rates, taking
from costscout.cli.rates import READING_OPTIONS, Place, PriceDate, given_date, history_file


@taking(READING_OPTIONS)
def price(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An unpriced bill, or an estimate to check.")],
    flags: Flags,
    rates: Rates = None,
    date: PriceDate = None,
    place: Place = None,
    as_json: AsJson = False,
    outbox: Outbox = None,
) -> None:
    """Price a bill from your history of bids, or check an estimate against it. Needs no key.

    Writes a workbook to the outbox, and a priced schedule that a run can use as its baseline.

    Example: costscout price bill.xlsx --rates bids.db --date 2026-03-01
    """
    from costscout.cli.config import outbox_from
    from costscout.ingest.sources import source_name
    from costscout.reports.rates.bill_files import publish_bill
    from costscout.reports.rates.bill_text import bill_text
    from costscout.reports.writing import latest_copy
    from costscout.workflows.rates.pricing import price_file

    options, ask = import_choices(outbox := outbox_from(outbox), flags)
    bill = price_file(file, history_file(rates), options, ask, given_date(date), place)
    files = publish_bill(bill, outbox, source_name(file))
    if as_json:
        paths = {name: path and encodable(str(latest_copy(path))) for name, path in files._asdict().items()}
        show_json(dict(bill) | paths)
    else:
        show(bill_text(bill))
    tell_written(filter(None, files))
