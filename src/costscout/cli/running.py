"""The commands that start or continue a run."""

from pathlib import Path
from typing import Annotated

from typer import Option

from costscout.cli.options import (
    MODEL_OPTIONS,
    NEW_RUN_OPTIONS,
    Bundles,
    Flags,
    MovedBundles,
    Outbox,
    RunArgument,
    RunId,
    taking,
)


def demo(outbox: Outbox = None, run_id: RunId = None) -> None:
    """Run a packaged example with a scripted model. Needs no key.

    Example: costscout demo
    """
    from costscout.cli.conduct import conduct
    from costscout.cli.config import outbox_from
    from costscout.records.outbox import new_run
    from costscout.records.settings import Settings
    from costscout.workflows.projects import open_projects
    from costscout.workflows.run import start_run

    example = Path(__file__).parents[1] / "demo"
    files = new_run(outbox_from(outbox), run_id)
    # The user's settings and earlier rejections stay out: the script could not follow them.
    settings = Settings(script=str(example / "script.json"))
    projects = open_projects([example / "millbrook-square"], files.outbox, {})
    conduct(start_run(files, "run", settings, projects), settings, lambda: None)


@taking(NEW_RUN_OPTIONS)
def explore(bundles: Bundles, flags: Flags, outbox: Outbox = None, run_id: RunId = None) -> None:
    """Look for savings and validate them, without debate or reports.

    Example: costscout explore tender/ --question "Can the paving be cheaper?"
    """
    from costscout.cli.conduct import begin

    begin("explore", bundles, outbox, run_id, flags)


@taking(NEW_RUN_OPTIONS)
def run(
    bundles: Bundles,
    flags: Flags,
    outbox: Outbox = None,
    run_id: RunId = None,
    review: Annotated[bool, Option("--review", help="Decide on each proposal before the reports are written.")] = False,
) -> None:
    """Explore, debate, select the best set and write the reports.

    Example: costscout run tender/ --max-cost 5
    """
    from costscout.cli.conduct import begin

    begin("run", bundles, outbox, run_id, flags | {"review": review})


@taking(MODEL_OPTIONS)
def resume(run: RunArgument, flags: Flags, outbox: Outbox = None, bundle: MovedBundles = None) -> None:
    """Continue a stopped or killed run, paying for no finished call again.

    The run keeps its settings, except those given here. Budgets count what it has already spent.

    Example: costscout resume 20270102-093000-4f2a --max-cost 15
    """
    from costscout.cli import conduct
    from costscout.cli.console import tell
    from costscout.cli.stored import open_run, write_reports
    from costscout.errors import UserError

    files, history = open_run(run, outbox)
    if history.completed:
        tell(f"Run {files.run_id} is already finished.")
        write_reports(files, history)  # it may have been killed while writing them
        conduct.show_run(files, history)
    elif history.started.mode in ("explore", "run"):
        conduct.resume(files, history, bundle or [], flags)
    else:
        raise UserError(f"run {files.run_id} was recorded by `{history.started.mode}`, so there is nothing to resume")
