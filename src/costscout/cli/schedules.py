"""`costscout schedules`: the price sets in a file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from costscout.cli.console import show, show_json

if TYPE_CHECKING:
    from costscout.ingest.schedules.priceset import PriceSet


def schedules(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A spreadsheet, CSV, PDF, GAEB, BC3 or NS 3459 file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    encoding: Annotated[
        str | None, typer.Option(help="Of a text file that is not UTF-8, UTF-16 or Windows-1252.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(help="Which column holds what, as in description=B,quantity=D,rate=E,amount=F.")
    ] = None,
    decimal: Annotated[str | None, typer.Option(help="The decimal mark, . or , where the file leaves it open.")] = None,
) -> None:
    """List the price sets in a file: its sheets, contracts and bidders, each with the number for `ingest --pick`.

    Example: costscout schedules bid-tabulation.xlsx
    """
    from costscout.base.errors import UserError
    from costscout.base.text import one_line
    from costscout.ingest.formats import Format, format_of
    from costscout.ingest.schedules.reader import ReadOptions, read_price_sets

    if decimal not in (None, ".", ","):
        raise UserError(f"--decimal is . or , and not {decimal!r}")
    options = ReadOptions.model_validate({"encoding": encoding, "columns": columns, "decimal": decimal})
    price_sets = read_price_sets(file, options)
    if not price_sets and format_of(file.name) is Format.ITEMS:
        raise UserError(f"{one_line(file.name)} holds no price schedule in a known format")
    if not price_sets:
        raise UserError(
            f"found no price schedule in {one_line(file.name)}: it needs rows with a description and with a quantity, "
            "rate or amount. If it has them, name the columns: --columns description=B,quantity=D,rate=E,amount=F, "
            "or for lump sums --columns description=A,amount=B"
        )
    if as_json:
        show_json([_as_json(pick, found) for pick, found in enumerate(price_sets, 1)])
    else:
        for pick, found in enumerate(price_sets, 1):
            show("\n     ".join([f"{pick:>3}  {_as_text(found)}", *map(one_line, found.row_notes())]))


def _as_json(pick: int, found: "PriceSet") -> dict[str, Any]:
    return {
        "pick": pick,
        "label": found.label,
        "lines": found.line_count,
        "total": None if found.total is None else f"{found.total:f}",
        "stated_total": None if found.stated_total is None else f"{found.stated_total:f}",
        "currency": found.currency,
        "why_unpriced": found.why_unpriced,
        "discrepancy": found.discrepancy,
        "row_notes": found.row_notes(),
    }


def _as_text(found: "PriceSet") -> str:
    from costscout.base.text import counted, one_line
    from costscout.costing.measures.money import show_money

    if found.total is None:
        return f"{found.label}: {counted(found.line_count, 'item')}, no total; {found.why_unpriced}"
    summary = f"{found.label}: {counted(found.line_count, 'line')}, {show_money(found.total, found.currency)}"
    if found.discrepancy:
        return f"{summary}\n     Does not reconcile: {one_line(found.discrepancy)}"
    return f"{summary} ({'no total stated' if found.stated_total is None else 'agrees with the stated total'})"
