"""The commands that start or continue a run."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from costscout.base.errors import UserError
from costscout.cli.console import show, tell, tell_written
from costscout.cli.ingest import importer
from costscout.cli.options import (
    MODEL_OPTIONS,
    NEW_RUN_OPTIONS,
    RATES_OPTIONS,
    Bundles,
    Flags,
    MovedBundles,
    Outbox,
    RunArgument,
    RunId,
    taking,
)

if TYPE_CHECKING:
    from costscout.records.events import Mode
    from costscout.records.history import History
    from costscout.records.outbox import RunFiles


def demo(outbox: Outbox = None, run_id: RunId = None) -> None:
    """Show a whole study of a small example, with scripted replies in place of a model. Needs no key.

    Example: costscout demo
    """
    from costscout.cli.config import outbox_from
    from costscout.cli.dispatch import dispatch
    from costscout.records.outbox import new_run
    from costscout.workflows.run.opening import DEMO_SETTINGS, open_demo

    dispatch(open_demo(new_run(outbox_from(outbox), run_id)), DEMO_SETTINGS, lambda: None)


@taking(NEW_RUN_OPTIONS)
def explore(bundles: Bundles, flags: Flags, outbox: Outbox = None, run_id: RunId = None) -> None:
    """Look for savings and price them, without the checker's challenge or the reports.

    Example: costscout explore tender/ --question "Can the paving be cheaper?"
    """
    _begin("explore", bundles, outbox, run_id, flags)


@taking(NEW_RUN_OPTIONS)
def run(
    bundles: Bundles,
    flags: Flags,
    outbox: Outbox = None,
    run_id: RunId = None,
    review: Annotated[bool, Option("--review", help="Decide on each proposal before the reports are written.")] = False,
) -> None:
    """Study a tender: find savings, challenge each, choose the best set and write the reports.

    Example: costscout run tender/ --max-cost 5
    """
    _begin("run", bundles, outbox, run_id, flags | {"review": review})


@taking(MODEL_OPTIONS | RATES_OPTIONS)
def resume(run: RunArgument, flags: Flags, outbox: Outbox = None, bundle: MovedBundles = None) -> None:
    """Continue a run that stopped, without paying again for what it has done.

    The run keeps its settings, except those given here. Budgets count what it has already spent. It also keeps
    the past prices that it began with, so --rates is needed only if the outbox has lost its copy of them.

    Example: costscout resume 20270102-093000-4f2a --max-cost 15
    """
    from costscout.cli.config import Configuration
    from costscout.cli.dispatch import dispatch
    from costscout.cli.review import take_in_changes
    from costscout.reports.publish import rewrite_artefacts
    from costscout.workflows.run.opening import open_stopped, was_made_from_a_pack

    files, history = read_run(run, outbox)
    if history.completed:
        tell(f"Run {files.run_id} is already finished.")
        rewrite_artefacts(files, history)
        show_run(files, history)
    elif history.started.mode in ("explore", "run"):
        if "rates" in flags and not any(facts.history for facts in history.started.bundles):
            raise UserError(f"run {files.run_id} began without a price history. Resume it without one, or run anew")
        configuration = Configuration(flags, history.settings)
        opening = open_stopped(files, history, configuration.settings, bundle or [], importer(files.outbox))
        dispatch(opening, configuration.settings, configuration.fallback_model)
        if history.started.mode == "run" and not bundle and was_made_from_a_pack(history):
            take_in_changes(files)
    else:
        raise UserError(f"run {files.run_id} was recorded by `{history.started.mode}`, so there is nothing to resume")


def _begin(mode: "Mode", sources: list[Path], outbox: Path | None, run_id: str | None, flags: Flags) -> None:
    from costscout.cli.config import Configuration, outbox_from
    from costscout.cli.dispatch import dispatch
    from costscout.records.outbox import new_run
    from costscout.workflows.run.opening import open_new

    configuration, files = Configuration(flags), new_run(outbox_from(outbox), run_id)
    opening = open_new(files, mode, configuration.settings, sources, importer(files.outbox, flags, configuration))
    dispatch(opening, configuration.settings, configuration.fallback_model)


def read_run(run: str, outbox: Path | None) -> "tuple[RunFiles, History]":
    from costscout.cli.config import outbox_from
    from costscout.records.history import History
    from costscout.records.log import read_records
    from costscout.records.outbox import find_run

    files = find_run(run, outbox_from(outbox))
    records = read_records(files.records)
    if records.torn_bytes:
        tell(f"Notice: {files.records} has a torn tail, as after a crash; {records.torn_bytes:,} bytes are dropped.")
    return files, History(records)


def show_run(files: "RunFiles", history: "History") -> None:
    from costscout.reports.transcript import transcript
    from costscout.reports.wording import about_cost

    show(transcript(history))
    if history.settings.is_live:
        tell(f"Model use: {about_cost(history)}")
    tell_written(files.existing())
