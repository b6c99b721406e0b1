"""Taking one project of a portfolio as far as it will go, in this process or on a worker.

A job goes by what it finds in the outbox, so it can be repeated at any point without paying twice.
"""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Literal, NoReturn

from costscout.agents.inputs import Project
from costscout.agents.runner import AgentRunner
from costscout.base.errors import FixableError, RunStopped, UserError
from costscout.base.signals import SIGNALS
from costscout.base.text import encodable, listed
from costscout.bundles.bundle import is_bundle, open_bundle
from costscout.costing.screening.price_gaps import ItemRate, item_rates
from costscout.ingest.batch import ProgressListener
from costscout.ingest.formats import suffix_of
from costscout.ingest.manifest import read_manifest
from costscout.ingest.options import IngestOptions
from costscout.ingest.picking import WhoToAsk
from costscout.ingest.schedules.reader import ReadOptions, read_price_sets
from costscout.ingest.schedules.summary import PriceSetSummary
from costscout.providers.connection import Connection
from costscout.records.events import Event, Stop
from costscout.records.history import History
from costscout.records.journal import Divergence
from costscout.records.log import read_records
from costscout.records.outbox import RunFiles
from costscout.records.settings import Settings
from costscout.reports.publish import rewrite_artefacts
from costscout.reports.writing import latest_copy
from costscout.results.portfolio import currency_of
from costscout.workflows.price_history import resumed_prices
from costscout.workflows.projects import build_indexes, changed_files, open_projects
from costscout.workflows.review.rejections import Rejections
from costscout.workflows.run.debate import debate
from costscout.workflows.run.exploration import explore
from costscout.workflows.run.lifecycle import Run, resume_run, start_run
from costscout.workflows.run_bundles import as_the_run_read_it
from costscout.workflows.sources import shelve_pack

_SELDOM_SCHEDULES = (".txt", ".xml")


@dataclass(frozen=True)
class ProjectJob:
    source: Path
    files: RunFiles
    importing: IngestOptions
    rejections: Rejections
    announce: Callable[[str, Event], None]
    """Called with the run's id and each event."""
    portfolio: str | None = None
    """The file name of the portfolio's page."""


@dataclass(frozen=True)
class JobResult:
    """How a job ended, as far as the run's records do not show it."""

    status: Literal["finished", "stopped", "refused", "changed", "no_project"]
    stopped: Stop | None = None
    rates: list[ItemRate] = field(default_factory=list)
    options: tuple[str, ...] = ()
    """The options that would help a project that did not finish."""

    @staticmethod
    def failed(status: Literal["stopped", "refused", "changed"], cause: object, kind: str = "") -> "JobResult":
        options = cause.options if isinstance(cause, FixableError) else ()
        return JobResult(status, Stop(kind=kind or status, message=encodable(str(cause))), options=options)


async def run_project(job: ProjectJob, connection: Connection) -> JobResult:
    try:
        return await _run_project(job, connection)
    except UserError as error:
        return JobResult.failed("refused", error)
    except Divergence as divergence:
        return JobResult.failed("refused", f"{divergence}; resume it with the version of costscout that began it")
    except RunStopped as stop:
        return JobResult.failed("stopped", stop, stop.kind)


async def _run_project(job: ProjectJob, connection: Connection) -> JobResult:
    files, settings, history = job.files, connection.settings, history_of(job.files)
    is_finished = history is not None and history.completed
    project = await _open_in_thread(job, history, settings)
    if project is None:
        return (
            JobResult.failed("changed", "it no longer holds a price schedule") if history else JobResult("no_project")
        )
    if history and (changes := changed_files(project.facts, project.bundle)):
        return JobResult.failed("changed", f"it has changed since its run began: {listed(changes, 3)}")

    if history and is_finished:
        if _reports_are_stale(files):
            rewrite_artefacts(files, history)
    else:
        opening = (
            resume_run(files, settings, [project])
            if history
            else start_run(files, "run", settings, [project], portfolio=job.portfolio)
        )
        with opening as run:
            run.journal.listeners.append(partial(job.announce, files.run_id))
            await _full_run(run, run.runner(connection))
    baseline, currency = project.bundle.baseline, currency_of(project.facts)
    return JobResult("finished", rates=item_rates(baseline, currency) if baseline and currency else [])


async def _full_run(run: Run, runner: AgentRunner) -> None:
    try:
        run.write_result()
        run.write_exploration()
        await SIGNALS.interruptible(explore(runner))
        await SIGNALS.interruptible(debate(runner))
        run.end()
    except RunStopped as stop:
        run.end_early(stop)
        raise
    finally:
        run.write_all()


def history_of(files: RunFiles) -> History | None:
    if not files.records.exists():
        return None
    history = History(read_records(files.records))
    if history.started.mode != "run" or len(history.started.bundles) != 1:
        raise UserError(f"the run {files.run_id} exists, and no portfolio made it")
    return history


def _reports_are_stale(files: RunFiles) -> bool:
    """A run records its end before it writes its reports, and may be killed in between."""
    ended = files.records.stat().st_mtime_ns
    return any(
        not path.exists() or path.stat().st_mtime_ns < ended for path in map(latest_copy, (files.page, files.workbook))
    )


@cache
def _opener() -> ThreadPoolExecutor:
    """One thread, because an ingest already spreads its files over all processors."""
    return ThreadPoolExecutor(1, "opener")


async def _open_in_thread(job: ProjectJob, history: History | None, settings: Settings) -> Project | None:
    """A large pack takes minutes to ingest, during which the replies for other projects must still be read."""
    abandoned = threading.Event()

    def unless_abandoned(_progress: object) -> None:
        if abandoned.is_set():
            raise CancelledError

    try:
        return await asyncio.wrap_future(_opener().submit(_open, job, history, settings, unless_abandoned))
    finally:
        abandoned.set()


def _open(
    job: ProjectJob, history: History | None, settings: Settings, on_progress: ProgressListener
) -> Project | None:
    path = job.source if is_bundle(job.source) else _ingested(job, on_progress)
    if path is None:
        return None
    if history:
        (facts,) = history.started.bundles
        if history.completed:  # A review has taken in what had changed by then.
            facts = history.latest_facts(facts.id)
        bundle = as_the_run_read_it(facts, job.files.outbox, open_bundle(path))
        prices = None if history.completed else resumed_prices(history, bundle, job.files.outbox, settings.rates)
        project = Project(bundle, facts, prices)
    else:
        (project,) = open_projects(
            [path], job.files.outbox, job.rejections.of, settings.rates, copies_rates=not settings.offline
        )
    if not (settings.offline or (history and history.completed)):
        build_indexes([project.bundle])
    return project


def _ingested(job: ProjectJob, on_progress: ProgressListener) -> Path | None:
    """The project's bundle, or None for a single file that holds no schedule, such as a covering letter."""
    suffix = suffix_of(job.source.name) if job.source.is_file() else None
    try:
        bundle = shelve_pack(job.source, job.files.outbox, job.importing, on_progress, WhoToAsk(pick=_refuse_to_choose))
    except UserError:
        if suffix in _SELDOM_SCHEDULES and not read_price_sets(job.source, ReadOptions()):
            return None
        raise
    is_pack = suffix in (None, ".zip")
    return bundle if is_pack or any(document.offers for document in read_manifest(bundle).documents) else None


def _refuse_to_choose(offers: Sequence[PriceSetSummary]) -> NoReturn:
    """The refusal does not list the price sets, which would bury the messages of the other projects."""
    raise UserError(
        f"it holds {len(offers):,} price sets, which `costscout ingest` lists. Put the bundle that it makes in the "
        "project's place, or pick `lowest`, a name or a number, which applies to every project that has not begun",
        options=["pick"],
    )
