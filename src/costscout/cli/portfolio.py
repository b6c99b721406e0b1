"""`costscout portfolio`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from costscout.base.errors import ProjectsUnfinished, UserError
from costscout.cli.console import flag, show, tell, tell_written
from costscout.cli.ingest import importer
from costscout.cli.options import NEW_RUN_OPTIONS, Flags, Outbox, taking
from costscout.cli.shells import command_line

# One schedule for all would count the same prices in every project.
_OPTIONS = {name: option for name, option in NEW_RUN_OPTIONS.items() if name != "schedule"}


@taking(_OPTIONS)
def portfolio(
    folder: Annotated[
        Path,
        Argument(metavar="FOLDER", help="A folder with one folder, zip, price schedule or bundle for each project."),
    ],
    flags: Flags,
    outbox: Outbox = None,
    run_id: Annotated[
        str | None, Option(metavar="ID", help="Give it again to go on with a portfolio.  [default: a new id]")
    ] = None,
    cluster: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Run on a Dask cluster whose workers share the folder and the outbox."),
    ] = None,
) -> None:
    """Study every project in a folder, and rank them by their savings.

    Budgets and --concurrency are for all projects together. The same command with the same --run-id skips finished
    projects, resumes the rest and takes in review decisions.

    Example: costscout portfolio tenders/ --run-id spring --max-cost 50
    """
    import asyncio

    from costscout.cli.config import Configuration, outbox_from
    from costscout.cli.portfolio_progress import showing_progress
    from costscout.cli.progress import announce
    from costscout.reports.portfolio.summary import about_spend, summary
    from costscout.workflows.portfolio.folder import list_folder
    from costscout.workflows.portfolio.opening import (
        earlier_settings,
        open_portfolio,
        portfolio_files,
        read_with_model,
        run_portfolio,
    )
    from costscout.workflows.portfolio.scheduler import PortfolioRequest

    files = portfolio_files(outbox_from(outbox), run_id)
    listing = list_folder(folder, files.outbox)
    configuration = Configuration(flags, earlier_settings(files, Configuration(flags).settings))
    given = importer(files.outbox, flags, None if cluster else configuration)  # on a cluster, the workers have the keys
    request = PortfolioRequest(files, listing, configuration.settings, given.options, announce)
    for is_first_pass in (True, False):
        with open_portfolio(request, cluster) as opened:
            work = run_portfolio(opened, cluster, configuration.fallback_model, showing_progress(opened))
            result, stop = asyncio.run(work)
            if not (is_first_pass and given.reader and opened.in_doubt and isinstance(stop, ProjectsUnfinished)):
                break
            read_with_model(opened, given)
    show(summary(result))
    if result.settings.is_live:
        tell(f"Model use: {about_spend(result)}")
    tell_written((files.result, files.page, files.workbook))
    if stop:
        again = _command_line(folder, {"run_id": files.id, "outbox": files.outbox, "cluster": cluster} | flags)
        stop.add_note(f"Nothing is lost. Resume with: {again}")
        raise stop
    if not opened.size:
        raise UserError("the folder holds only loose documents. If they are one project's, use `costscout run`")


def _command_line(folder: Path, options: Flags) -> str:
    words = ["portfolio", str(folder)]
    for name, value in options.items():
        if value is False:
            words.append(flag(f"no_{name}"))
        elif value is not None:
            words += [flag(name)] if value is True else [flag(name), str(value)]
    return command_line(*words)
