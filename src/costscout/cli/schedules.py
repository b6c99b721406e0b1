"""`costscout schedules`: the price sets in a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from costscout.base.errors import UserError
from costscout.base.text import counted, one_line
from costscout.cli.console import show, show_json
from costscout.cli.ingest import assist_outbox, importer
from costscout.cli.options import ASSIST_OPTIONS, IMPORT_OPTIONS, AsJson, Flags, Outbox, taking

if TYPE_CHECKING:
    from costscout.ingest.schedules.priceset import PriceSet
    from costscout.ingest.schedules.summary import PriceSetSummary

_FOR_A_BUNDLE = ("schedule", "accept_difference", "tendered")


@taking({name: option for name, option in IMPORT_OPTIONS.items() if name not in _FOR_A_BUNDLE} | ASSIST_OPTIONS)
def schedules(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A spreadsheet, CSV, PDF, GAEB, BC3 or NS 3459 file.")],
    flags: Flags,
    lines: Annotated[bool, typer.Option("--lines", help="Print one set's lines.")] = False,
    show_layout: Annotated[
        bool, typer.Option("--show-layout", help="Print the layout that gives one set, to edit for --layout.")
    ] = False,
    as_json: AsJson = False,
    outbox: Outbox = None,
) -> None:
    """List the sets of prices in a file, and say whether each adds up.

    A file can hold several: one for each sheet, contract or bidder.

    Example: costscout schedules bid-tabulation.xlsx --pick lowest --lines
    """
    from costscout.ingest.listing import list_price_sets

    given = importer(assist_outbox(outbox, flags), flags)
    found = list_price_sets(file, given.options, given.ask)
    if (lines or show_layout) and len(found) > 1:
        raise UserError(f"{one_line(file.name)} has {len(found)} price sets; name one", options=["pick"])
    if show_layout:
        if not (evidence := found[0][1].evidence):
            raise UserError(f"{one_line(file.name)} is in an exchange format, which needs no layout")
        show(evidence.layout.as_text())
    elif lines and as_json:
        show_json(found[0][1].listed_lines())
    elif as_json:
        show_json([_as_json(offer, prices) for offer, prices in found])
    else:
        for offer, prices in found:
            show("\n     ".join([f"{offer.position:>3}  {_as_text(offer)}", *_details(offer, prices)]))
        if lines:
            show(_as_table(found[0][1].listed_lines()))


def _as_json(offer: "PriceSetSummary", prices: "PriceSet") -> dict[str, Any]:
    shown = offer.model_dump(mode="json", exclude={"file", "position", "work", "quantity_sum", "sample"})
    return {"pick": offer.position, **shown, "row_notes": prices.row_notes()}


def _as_text(offer: "PriceSetSummary") -> str:
    from costscout.costing.measures.money import show_money

    if offer.total is None:
        return f"{offer.label}: {counted(offer.lines, 'item')}, no total; {offer.why_unpriced}"
    proof = {
        "total": "agrees with the stated total",
        "rows": "no total stated; the rows multiply out",
        "headers": "no total stated, and nothing to multiply out",
        "confirmed": "confirmed",
        None: "in doubt",
    }[offer.proof]
    return f"{offer.label}: {counted(offer.lines, 'line')}, {show_money(offer.total, offer.currency)} ({proof})"


def _details(offer: "PriceSetSummary", prices: "PriceSet") -> list[str]:
    notes = [*(f"Doubt: {doubt}" for doubt in offer.doubts), *prices.row_notes()]
    return [*offer.sample.splitlines(), *map(one_line, notes)]


def _as_table(lines: list[dict[str, Any]]) -> str:
    from costscout.base.text import aligned

    names = ("id", "code", "description", "unit", "quantity", "rate", "amount")
    rows = [[one_line(line.get(name) or "", 60) for name in names] for line in lines]
    return "\n".join(aligned([list(names), *rows], figures_from=4))
