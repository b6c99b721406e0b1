"""`costscout rates`: the user's own history of bids."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from costscout.base.errors import UserError
from costscout.base.paths import ordinary
from costscout.base.text import counted, one_line
from costscout.cli import console
from costscout.cli.console import show, show_json, tell, with_options
from costscout.cli.ingest import assist_outbox, import_choices
from costscout.cli.options import ASSIST_OPTIONS, IMPORT_OPTIONS, AsJson, Flags, Outbox, Rates, taking

if TYPE_CHECKING:
    import datetime
    from decimal import Decimal

    from costscout.workflows.rates.adding import AddedFile

rates = typer.Typer(
    rich_markup_mode=None,
    help="Keep a history of past bids, and look up rates.\n\nExample: costscout rates add bids/ --rates bids.db",
)

READING_OPTIONS = {
    name: option for name, option in IMPORT_OPTIONS.items() if name not in ("schedule", "accept_difference", "tendered")
} | ASSIST_OPTIONS
PriceDate = Annotated[
    str | None, typer.Option(metavar="DAY", help="The date to price for, such as 2025-08-06. Only earlier bids count.")
]
Place = Annotated[
    str | None, typer.Option(metavar="NAME", help="Where the job is, by one of the place names in your history.")
]
HeldCurrency = Annotated[
    str | None, typer.Option(metavar="CODE", help="Which currency to use, if the history holds several.")
]
_SHOWN_PROBLEMS = 20


@rates.command()
@taking(READING_OPTIONS)
def add(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Bid tabulations, tables of past prices, or folders of them."),
    ],
    flags: Flags,
    rates: Rates = None,
    date: Annotated[
        str | None, typer.Option(metavar="DAY", help="The date of the bids, for files that state none.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None,
        typer.Option(metavar="ORDER", help="dmy or mdy, where a date such as 08/06/2025 can be read either way."),
    ] = None,
    place: Annotated[
        str | None, typer.Option(metavar="NAME", help="The district or town, for files that state none.")
    ] = None,
    as_json: AsJson = False,
    outbox: Outbox = None,
) -> None:
    """Add past bids. What is already there is not added again.

    Example: costscout rates add tabulation.xlsx --date 2025-08-06 --place North --rates bids.db
    """
    from costscout.rates.holdings import list_contracts
    from costscout.reports.rates.history_text import holdings
    from costscout.workflows.rates.adding import AddRequest, add_files

    store = history_file(rates)
    options, ask = import_choices(assist_outbox(outbox, flags), flags)
    ask_date = _ask_date if ask.confirm else None
    added = add_files(AddRequest(files, store, options, given_date(date), date_order, place, ask, ask_date))
    held = list_contracts(store) if store.exists() else []
    if as_json:
        show_json({"files": [each.model_dump(mode="json") for each in added], "contracts": len(held)})
    elif lines := [line for file in added for line in _about(file)]:
        show("\n".join([*lines, f"{one_line(str(ordinary(store)))} holds {holdings(held)}."]))
    _refuse_the_rest(added)


@rates.command("list")
def list_(rates: Rates = None, as_json: AsJson = False) -> None:
    """List the contracts in the history.

    Example: costscout rates list --rates bids.db
    """
    from costscout.rates.holdings import list_contracts
    from costscout.reports.rates.history_text import contracts_table, holdings

    held = list_contracts(store := history_file(rates))
    if as_json:
        show_json([each.model_dump(mode="json") for each in held])
    else:
        show("\n".join([*contracts_table(held), f"{one_line(str(ordinary(store)))} holds {holdings(held)}."]))


@rates.command()
def remove(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help="Contracts, or files that bids came from.")],
    rates: Rates = None,
    date: Annotated[str | None, typer.Option(metavar="DAY", help="Only the contracts with this bid date.")] = None,
    as_json: AsJson = False,
) -> None:
    """Remove contracts, or all the bids that came from a file.

    Example: costscout rates remove B-42780-A --rates bids.db
    """
    from costscout.rates import holdings as store
    from costscout.reports.rates.history_text import holdings

    removed = store.remove(history_file(rates), names, given_date(date))
    if as_json:
        show_json([each.model_dump(mode="json") for each in removed])
    else:
        show(f"Removed {holdings(removed)}.")


@rates.command("show")
def show_(
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help="An item's code, or words of its description.")],
    rates: Rates = None,
    unit: Annotated[str | None, typer.Option("--unit", metavar="UNIT", help="Only items in this unit.")] = None,
    quantity: Annotated[
        str | None, typer.Option(metavar="N", help="The quantity to price for.  [default: each item's usual one]")
    ] = None,
    date: PriceDate = None,
    place: Place = None,
    currency: HeldCurrency = None,
    as_json: AsJson = False,
) -> None:
    """Show a fair rate for an item, its likely range and the nearest past bids.

    The range is meant to hold eight bids in ten.

    Example: costscout rates show "common excavation" --quantity 5000 --rates bids.db
    """
    from costscout.costing.estimates.results import FoundItem
    from costscout.rates.history import RateHistory
    from costscout.reports.rates.history_text import items_text

    wanted, amount, day = " ".join(query), _quantity(quantity), given_date(date)
    estimator = RateHistory(history_file(rates)).estimator(date=day, place=place, currency=_code(currency))
    works = estimator.search(wanted, unit or "", amount)
    estimates = estimator.estimate_all(works, nearest=8)
    items = [FoundItem(**work._asdict(), **dict(found)) for work, found in zip(works, estimates, strict=True)]
    if as_json:
        used = estimator.used.model_dump(mode="json")
        show_json({"items": [each.model_dump(mode="json") for each in items], "history": used})
    else:
        show(items_text(wanted, items, estimator.used))


@rates.command()
def backtest(rates: Rates = None, currency: HeldCurrency = None, as_json: AsJson = False) -> None:
    """Measure how well your history predicts prices.

    Its later contracts are priced from the earlier ones, and the errors are shown beside a weighted average's.

    Example: costscout rates backtest --rates bids.db
    """
    from costscout.costing.estimates import backtest as testing
    from costscout.rates.history import RateHistory
    from costscout.reports.rates.history_text import backtest_text

    history = RateHistory(history_file(rates))
    held = history.currency_for(_code(currency))
    found = testing.backtest(history.observations(_code(currency)))
    if as_json:
        show_json({"currency": held or None, **found.model_dump(mode="json")})
    else:
        part = [f"Of the contracts in {held or 'no stated currency'}:"] * (
            len(history.currencies) > 1 and held is not None
        )
        show("\n".join([*part, backtest_text(found)]))


def history_file(given: Path | None) -> Path:
    from costscout.cli.config import rates_from

    if not (path := rates_from(given)):
        raise UserError("name the price history's file with --rates DB, or with `rates` in costscout.toml")
    return path


def given_date(text: str | None) -> "datetime.date | None":
    from costscout.base.dates import one_date

    try:
        return None if text is None else one_date(text)
    except UserError as error:
        raise UserError(f"--date {error}") from None


def _code(currency: str | None) -> str | None:
    from costscout.costing.measures.money import as_code

    return currency and as_code(currency)


def _quantity(text: str | None) -> "Decimal | None":
    from costscout.costing.measures.numbers import figure, is_ambiguous

    if text is None:
        return None
    if (value := figure(text.strip())) is None or value <= 0 or ("," in text and is_ambiguous(text.strip())):
        raise UserError(f"--quantity {one_line(text, 30)!r} must be a figure above zero, such as 1250 or 12.5")
    return value


def _ask_date(why: str) -> "datetime.date | None":
    from costscout.base.dates import one_date

    tell(why)
    while True:
        try:
            typed = console.ask("Date of the letting (year-month-day, or nothing to leave it out)?")
            return one_date(typed) if typed else None
        except EOFError:
            return None
        except UserError as error:
            tell(str(error))


def _about(file: "AddedFile") -> list[str]:
    parts = []
    if file.prices:
        counts = (
            (file.contracts, "contract"),
            (file.bids, "bid"),
            (file.estimates, "estimate"),
            (file.prices, "price"),
        )
        parts.append("added " + ", ".join(counted(*each) for each in counts if each[0]))
    parts += [f"completed {counted(file.completed, 'contract')} that the history held"] * bool(file.completed)
    parts += [f"{counted(file.already_held, 'contract')} already held"] * bool(file.already_held)
    if not (parts or file.notes):
        return []
    return [f"{file.file}: {'; '.join(parts) or 'nothing added'}.", *(f"  {one_line(note)}" for note in file.notes)]


def _refuse_the_rest(files: "list[AddedFile]") -> None:
    """Reports what was left out, after the rest has been added, so that a script sees it in the exit code."""
    lines = []
    for file in files:
        for each in file.not_added[:_SHOWN_PROBLEMS]:
            reason = with_options(UserError(each.reason, options=each.options))
            lines.append(reason if reason.startswith(file.file) else f"{file.file}: {reason}")
        if (more := len(file.not_added) - _SHOWN_PROBLEMS) > 0:
            lines.append(f"{file.file}: and {more:,} more, which --json lists")
    if lines and any(file.prices or file.already_held or file.completed for file in files):
        raise UserError("\n".join(["this was left out, and the rest is in the history:", *lines]))
    if lines:
        raise UserError("\n".join(lines))
