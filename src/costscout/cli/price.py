"""`costscout price`: a bill at the rates of past bids."""

from pathlib import Path
from typing import Annotated

import typer

from costscout.cli.console import show, show_json, tell_written
from costscout.cli.ingest import importer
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
    """Price a bill from your history of bids, or check an estimate against it. No model is used.

    Writes a workbook, and a schedule that `ingest` takes as a baseline, to the outbox.

    Example: costscout price bill.xlsx --rates bids.db --date 2026-03-01
    """
    from costscout.cli.config import outbox_from
    from costscout.ingest.sources import source_name
    from costscout.reports.rates.bill_files import publish_bill
    from costscout.reports.rates.bill_text import bill_text
    from costscout.workflows.rates.pricing import price_file

    given = importer(outbox := outbox_from(outbox), flags)
    bill = price_file(file, history_file(rates), given.options, given.ask, given_date(date), place)
    files = publish_bill(bill, outbox, source_name(file))
    if as_json:
        show_json(bill.model_dump(mode="json") | {name: path and str(path) for name, path in files._asdict().items()})
    else:
        show(bill_text(bill))
    tell_written(filter(None, files))
