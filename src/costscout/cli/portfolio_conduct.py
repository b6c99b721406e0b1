"""Taking a portfolio from the user's order to its summary."""

import asyncio
import shlex
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from costscout.agents.team import Team
from costscout.cli.config import FIXED_FOR_A_RUN, Configuration, outbox_from
from costscout.cli.console import show, tell
from costscout.cli.dispatch import full_run_seam
from costscout.cli.options import Flags
from costscout.cli.portfolio_progress import showing_progress
from costscout.cli.progress import announce
from costscout.cli.signals import SIGNALS
from costscout.cli.sources import import_options
from costscout.cli.stored import write_reports
from costscout.costing.wording import listed
from costscout.errors import ProjectsUnfinished, RunStopped, UserError
from costscout.providers.connection import check_access, connect
from costscout.records.lines import sole_writer
from costscout.records.outbox import new_run, require_room
from costscout.records.portfolio import PortfolioFiles, PortfolioResult, ProjectEntry, read_portfolio
from costscout.reports.portfolio_files import publish_portfolio
from costscout.reports.portfolio_summary import about_spend, about_status, summary
from costscout.text import counted, one_line
from costscout.workflows.portfolio import Order, Portfolio, Venue
from costscout.workflows.portfolio_folder import LONGEST_PORTFOLIO_ID, list_folder
from costscout.workflows.portfolio_job import Seams, attempt
from costscout.workflows.run import Run

_MOST_NAMED = 20
_MOST_EXPLAINED = 3


def begin(folder: Path, outbox: Path | None, run_id: str | None, cluster: str | None, flags: Flags) -> None:
    files = _files_for(outbox_from(outbox), run_id)
    listing = list_folder(folder, files.outbox)
    configuration = _configuration(flags, read_portfolio(files))
    if cluster is None:  # on a cluster, the workers have the keys
        check_access(configuration.settings)
    elif find_spec("distributed") is None:
        raise UserError("--cluster needs the `cluster` extra. Install costscout[cluster] in place of costscout")
    require_room(files.outbox)

    command = _command_line(folder, {"run_id": files.id, "outbox": files.outbox, "cluster": cluster} | flags)
    order = Order(files, listing, configuration.settings, import_options(flags), Seams(_full_run, write_reports))
    with sole_writer(files.result):
        portfolio = Portfolio(order, read_portfolio(files))  # read again, now that no other command can be writing it
        if cluster is None:
            venue = _in_this_process(portfolio, configuration.fallback_model)
        else:
            from costscout.workflows.cluster import on_cluster

            venue = on_cluster(cluster, portfolio)
        asyncio.run(_conduct(portfolio, venue, command))


def _files_for(outbox: Path, run_id: str | None) -> PortfolioFiles:
    run_id = new_run(outbox, run_id).run_id
    if len(run_id.encode()) > LONGEST_PORTFOLIO_ID:
        raise UserError(f"a portfolio's id has at most {LONGEST_PORTFOLIO_ID} bytes")
    return PortfolioFiles(outbox, run_id)


def _configuration(flags: Flags, earlier: PortfolioResult | None) -> Configuration:
    """As on `resume`, earlier flags still hold. A portfolio never mixes runs that were asked different things."""
    afresh = Configuration(flags)
    if earlier is None:
        return afresh
    for name in FIXED_FOR_A_RUN:
        if (then := getattr(earlier.settings, name)) != (today := getattr(afresh.settings, name)):
            raise UserError(
                f"portfolio {earlier.run_id} began with {_flag(name)} {then!r}, and this is {today!r}. "
                "Keep that setting, or give another --run-id"
            )
    return Configuration(flags, earlier.settings)


async def _full_run(run: Run, team: Team) -> RunStopped | None:
    run.journal.listeners.append(partial(announce, prefix=f"{run.files.run_id} "))
    return await full_run_seam(run, team)


@asynccontextmanager
async def _in_this_process(portfolio: Portfolio, fallback_model: Callable[[], str | None]) -> AsyncIterator[Venue]:
    async with connect(portfolio.order.settings, portfolio.ledger, fallback_model) as connection:
        yield partial(attempt, connection=replace(connection, lanes=portfolio.lanes))


async def _conduct(portfolio: Portfolio, opening: AbstractAsyncContextManager[Venue], command: str) -> None:
    """Like a run's seam: stops are caught by class, and the files are written whatever happens."""
    async with opening as venue:
        with SIGNALS.deferred():
            stop: RunStopped | None = None
            try:
                portfolio.save()
                with showing_progress(portfolio):
                    await SIGNALS.interruptible(portfolio.work_through(venue))
                stop = portfolio.lanes.closed_by or _stop_for(portfolio.unfinished)
            except RunStopped as caught:
                stop = caught
            finally:
                result = portfolio.result(stop or sys.exception())
                publish_portfolio(portfolio.order.files, result)
            _show(portfolio.order.files, result)
    if stop:
        raise _saying_how_to_go_on(stop, portfolio.unfinished, command)
    if not portfolio.size:
        raise UserError("the folder holds only loose documents. If they are one project's, use `costscout run`")


def _stop_for(unfinished: list[ProjectEntry]) -> RunStopped | None:
    if not unfinished:
        return None
    explained = (
        f"{each.name} ({one_line(each.stopped.message if each.stopped else about_status(each), 300)})"
        for each in unfinished[:_MOST_EXPLAINED]
    )
    named = [*explained, *(each.name for each in unfinished[_MOST_EXPLAINED:])]
    return ProjectsUnfinished(f"{counted(len(unfinished), 'project')} did not finish: {listed(named, _MOST_NAMED)}")


def _saying_how_to_go_on(stop: RunStopped, unfinished: list[ProjectEntry], command: str) -> RunStopped:
    if unfinished and not isinstance(stop, ProjectsUnfinished):
        stop.add_note(f"Unfinished: {listed((each.name for each in unfinished), _MOST_NAMED)}")
    if any(each.status == "changed" for each in unfinished):
        stop.add_note("Restore a project that has changed, or rename it to have it run anew")
    stop.add_note(f"Nothing is lost. Resume with: {command}")
    return stop


def _show(files: PortfolioFiles, result: PortfolioResult) -> None:
    show(summary(result))
    if result.settings.is_live:
        tell(f"Model use: {about_spend(result)}")
    for path in (files.result, files.page, files.workbook):
        tell(f"Wrote {path}")


def _command_line(folder: Path, options: Flags) -> str:
    words = ["costscout", "portfolio", str(folder)]
    for name, value in options.items():
        if value is not None and value is not False:
            words += [_flag(name)] if value is True else [_flag(name), str(value)]
    return shlex.join(words)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
