"""Checking the request for a portfolio, running it and writing its files."""

import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    asynccontextmanager,
    contextmanager,
    suppress,
)
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from costscout.base.errors import ProjectsUnfinished, RunStopped, UserError
from costscout.base.files import sole_writer
from costscout.base.signals import SIGNALS
from costscout.base.text import counted, listed, one_line
from costscout.ingest.picking import WhoToAsk
from costscout.providers.connection import check_access, connect
from costscout.records.outbox import new_run, require_room
from costscout.records.settings import FIXED_FOR_A_RUN, Settings
from costscout.reports.portfolio.publish import publish_portfolio
from costscout.reports.portfolio.summary import about_status
from costscout.results.portfolio import PortfolioFiles, PortfolioResult, read_portfolio
from costscout.workflows.portfolio.folder import LONGEST_PORTFOLIO_ID
from costscout.workflows.portfolio.job import run_project
from costscout.workflows.portfolio.scheduler import JobRunner, Portfolio, PortfolioRequest
from costscout.workflows.price_history import check_history
from costscout.workflows.sources import Importer

_MOST_NAMED = 20
_MOST_EXPLAINED = 3


def portfolio_files(outbox: Path, run_id: str | None) -> PortfolioFiles:
    run_id = new_run(outbox, run_id).run_id
    if len(run_id.encode()) > LONGEST_PORTFOLIO_ID:
        raise UserError(f"a portfolio's id has at most {LONGEST_PORTFOLIO_ID} bytes")
    return PortfolioFiles(outbox, run_id)


def earlier_settings(files: PortfolioFiles, wanted: Settings) -> Settings | None:
    """The settings of a portfolio that has begun. Refuses a change that would mix runs with different questions."""
    if (earlier := read_portfolio(files)) is None:
        return None
    for name in FIXED_FOR_A_RUN:
        if (then := getattr(earlier.settings, name)) != (today := getattr(wanted, name)):
            raise UserError(
                f"portfolio {files.id} began with {name} = {then!r}, and this is {today!r}. "
                "Keep that setting, or give another id",
                options=[name, "run_id"],
            )
    return earlier.settings


@contextmanager
def open_portfolio(request: PortfolioRequest, cluster: str | None) -> Iterator[Portfolio]:
    if cluster is None:  # on a cluster, the workers have the keys
        check_access(request.settings)
    elif find_spec("distributed") is None:
        raise UserError(
            "a cluster needs the `cluster` extra. Install costscout[cluster]: see docs/reference/install.md"
        )
    require_room(request.files.outbox)
    with sole_writer(request.files.result):
        if (earlier := read_portfolio(request.files)) is None:  # Projects that have begun need no store.
            check_history(request.settings.rates)
        yield Portfolio(request, earlier)


async def run_portfolio(
    portfolio: Portfolio,
    cluster: str | None,
    fallback_model: Callable[[], str | None],
    progress: AbstractContextManager[None],
) -> tuple[PortfolioResult, RunStopped | None]:
    """Like a run's seam: stops are caught by class, and the files are written whatever happens."""
    async with _job_runner(portfolio, cluster, fallback_model) as run_job:
        with SIGNALS.deferred():
            stop: RunStopped | None = None
            try:
                portfolio.save()
                with progress:
                    await SIGNALS.interruptible(portfolio.work_through(run_job))
                stop = portfolio.slots.closed_by or _stop_for_unfinished(portfolio)
            except RunStopped as caught:
                stop = caught
            finally:
                portfolio.take_in_decisions()
                result = portfolio.result(stop or sys.exception())
                publish_portfolio(portfolio.request.files, result)
    if stop and result.unfinished and not isinstance(stop, ProjectsUnfinished):
        stop.add_note(f"Unfinished: {listed(result.unfinished, _MOST_NAMED)}")
    if stop and any(each.status == "changed" for each in result.projects):
        stop.add_note("Restore a project that has changed, report its run to price it again, or rename it to run anew")
    return result, stop


def read_with_model(portfolio: Portfolio, importer: Importer) -> None:
    """Lets the model read the schedules that are in doubt. Call it between passes, when nothing else spends."""
    assert importer.reader
    importer.reader.spent_elsewhere = portfolio.ledger.account.spent
    try:
        for source in portfolio.in_doubt:
            with suppress(UserError):  # the project's own refusal stands
                replace(importer, ask=WhoToAsk(reader=importer.reader)).shelve(source)
    finally:
        portfolio.count_reader(importer.reader.usage)


def _job_runner(
    portfolio: Portfolio, cluster: str | None, fallback_model: Callable[[], str | None]
) -> AbstractAsyncContextManager[JobRunner]:
    if cluster is None:
        return _in_this_process(portfolio, fallback_model)
    from costscout.workflows.portfolio.cluster import on_cluster

    return on_cluster(cluster, portfolio)


@asynccontextmanager
async def _in_this_process(portfolio: Portfolio, fallback_model: Callable[[], str | None]) -> AsyncIterator[JobRunner]:
    async with connect(portfolio.request.settings, portfolio.ledger, fallback_model) as connection:
        yield partial(run_project, connection=replace(connection, slots=portfolio.slots))


def _stop_for_unfinished(portfolio: Portfolio) -> RunStopped | None:
    if not (unfinished := portfolio.unfinished):
        return None
    explained = (
        f"{each.name} ({one_line(each.stopped.message if each.stopped else about_status(each), 300)})"
        for each in unfinished[:_MOST_EXPLAINED]
    )
    named = listed([*explained, *(each.name for each in unfinished[_MOST_EXPLAINED:])], _MOST_NAMED)
    return ProjectsUnfinished(
        f"{counted(len(unfinished), 'project')} did not finish: {named}", options=sorted(portfolio.options)
    )
