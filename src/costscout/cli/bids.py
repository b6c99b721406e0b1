"""`costscout bids`: from the opening to a draft award memo."""

from pathlib import Path
from typing import Annotated

import typer

from costscout.cli.console import show, show_json, tell_written
from costscout.cli.ingest import importer
from costscout.cli.options import ASSIST_OPTIONS, IMPORT_OPTIONS, AsJson, Flags, Outbox, Rates, taking
from costscout.cli.rates import given_date

_READING = ("currency", "encoding", "columns", "decimal", "layout", "assist")


@taking({name: IMPORT_OPTIONS[name] for name in _READING} | ASSIST_OPTIONS)
def bids(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="A tabulation, or one file for each bidder.")],
    flags: Flags,
    estimate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The owner's estimate, unless its file name already says so.")
    ] = None,
    contract: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the contracts with this in their name.")
    ] = None,
    expect_total: Annotated[
        list[str] | None, typer.Option(metavar="X", help="Confirm a bid that is in doubt by its total. Repeatable.")
    ] = None,
    rates: Rates = None,
    date: Annotated[
        str | None, typer.Option(metavar="DAY", help="The date of the bid opening. Only earlier bids in --rates count.")
    ] = None,
    as_json: AsJson = False,
    outbox: Outbox = None,
) -> None:
    """Rank bids on their corrected totals, and list what to ask before an award. Needs no key.

    Writes a page with a draft award memo, and a workbook with every line by bidder.

    Example: costscout bids acme.xlsx bolt.pdf --estimate ours.xlsx
    """
    from costscout.cli.config import outbox_from, rates_from
    from costscout.records.outbox import require_room
    from costscout.reports.bids.data import as_json as entry_of
    from costscout.reports.bids.publish import publish_bids
    from costscout.reports.bids.transcript import transcript
    from costscout.workflows.bids.comparing import compare, named
    from costscout.workflows.bids.tenders import read_tenders

    outbox, day = outbox_from(outbox), given_date(date or None)
    given = importer(outbox, flags)
    tenders = read_tenders(files, given.options, given.ask, estimate=estimate, totals=expect_total or ())
    analyses = compare(named(tenders, contract) if contract else tenders, rates_from(rates), day)
    require_room(outbox)
    if as_json:
        show_json(list(map(entry_of, analyses)))
    else:
        show(transcript(analyses))
    tell_written(publish_bids(analyses, outbox))
