"""`costscout portfolio`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from costscout.cli.options import NEW_RUN_OPTIONS, Flags, Outbox, taking

# One schedule for all would count the same prices in every project.
_OPTIONS = {name: option for name, option in NEW_RUN_OPTIONS.items() if name != "schedule"}


@taking(_OPTIONS)
def portfolio(
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="Holds one bundle, folder, zip or price schedule for each project.")
    ],
    flags: Flags,
    outbox: Outbox = None,
    run_id: Annotated[
        str | None, Option(metavar="ID", help="Give it again to go on with a portfolio.  [default: a new id]")
    ] = None,
    cluster: Annotated[
        str | None, Option(metavar="ADDRESS", help="A dask scheduler whose workers share the folder and the outbox.")
    ] = None,
) -> None:
    """Do a full run for each project in a folder, and rank the results.

    Budgets and --concurrency hold for all projects together. The same command with the same --run-id skips finished
    projects, resumes the rest and takes in review decisions.

    Example: costscout portfolio tenders/ --run-id spring --max-cost 50
    """
    from costscout.cli.portfolio_conduct import begin

    begin(folder, outbox, run_id, cluster, flags)
