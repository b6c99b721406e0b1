"""The commands that record decisions on a run and write its reports again. They need no key and no network."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from costscout.cli.console import tell
from costscout.cli.options import MovedBundles, Outbox, RunArgument

if TYPE_CHECKING:
    from costscout.workflows.run import Run


def _repeatable(explanation: str, metavar: str = "ID") -> Any:
    return Option(metavar=metavar, help=explanation)


def review(
    run: RunArgument,
    accept: Annotated[list[str] | None, _repeatable("Accept a proposal.")] = None,
    modify: Annotated[list[str] | None, _repeatable("Accept it as changed in a JSON file.", "ID=FILE")] = None,
    conditional: Annotated[list[str] | None, _repeatable("Accept it on the condition in --reason.")] = None,
    defer: Annotated[list[str] | None, _repeatable("Leave it out for now.")] = None,
    reject: Annotated[list[str] | None, _repeatable("Reject it. Later runs are told the --reason.")] = None,
    reason: Annotated[
        list[str] | None, Option("--reason", "--why", metavar="TEXT", help="Recorded with each decision given here.")
    ] = None,
    by: Annotated[
        str | None, Option("--by", "--who", metavar="NAME", help="Who decides.  [default: your login name]")
    ] = None,
    outbox: Outbox = None,
    bundle: MovedBundles = None,
) -> None:
    """Decide on a run's proposals, then total them again and rewrite the reports.

    Without a decision among the options, it asks about each undecided proposal. The options can be repeated, and
    nothing is recorded unless all of them hold.

    Example: costscout review 20270102-093000-4f2a --reject P2.1 --reason "Both layers are wanted"
    """
    from costscout.cli import deciding

    orders = deciding.orders_from(
        {"accept": accept, "modify": modify, "conditional": conditional, "defer": defer, "reject": reject}
    )
    who, why = deciding.signatory(by), deciding.sole_reason(reason or [], orders)
    with deciding.opened_review(run, outbox, bundle or []) as opened:
        deciding.decide(opened, orders, who, why)


def report(run: RunArgument, outbox: Outbox = None, bundle: MovedBundles = None) -> None:
    """Write a run's result, page and workbook again, from its records and decisions.

    If the bundle's baseline or terms have changed, proposals are priced again and their decisions reopen.

    Example: costscout report 20270102-093000-4f2a
    """
    from costscout.cli import deciding

    with deciding.opened_review(run, outbox, bundle or []) as opened:
        deciding.write_and_show(opened)


def review_in_line(run: "Run") -> None:
    """For `run --review`. The seam that calls this goes on to end the run and to write its reports."""
    from costscout.cli.deciding import signatory, standings_of
    from costscout.cli.walk import walk
    from costscout.records.lines import sole_writer
    from costscout.workflows.review import Review

    opened = Review(run.files, run.history, {name: each.bundle for name, each in run.library.projects.items()})
    with sole_writer(run.files.decisions):
        walk(opened, signatory(None))
    tell(f"\n{standings_of(opened)}\n")
