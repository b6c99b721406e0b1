"""From what the user asked for to an open run. All that can be refused is refused before anything is spent."""

import os
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from dataclasses import replace
from pathlib import Path

from costscout.agents.runner import AgentRunner
from costscout.base.errors import UserError
from costscout.base.signals import SIGNALS
from costscout.providers.budget import Amount, LocalLedger, spent_in
from costscout.providers.connection import check_access, connect
from costscout.records.decisions import read_decisions
from costscout.records.events import Mode
from costscout.records.history import History
from costscout.records.journal import Divergence
from costscout.records.outbox import RunFiles, require_room
from costscout.records.settings import Settings
from costscout.workflows.price_history import check_history, resumed_prices
from costscout.workflows.project_identity import shelf_name
from costscout.workflows.projects import build_indexes, open_projects
from costscout.workflows.review.rejections import Rejections
from costscout.workflows.run.lifecycle import Run, resume_run, start_run
from costscout.workflows.run_bundles import unchanged_projects
from costscout.workflows.sources import Importer

_DEMO = Path(__file__).parents[2] / "demo"
# The user's settings stay out of the demo, and so do earlier rejections: its script could not follow them.
DEMO_SETTINGS = Settings(script=str(_DEMO / "script.json"))

RunOpening = AbstractContextManager[Run]


def open_new(
    files: RunFiles, mode: Mode, settings: Settings, sources: Sequence[Path], importer: Importer
) -> RunOpening:
    if missing := [source for source in sources if not os.path.lexists(source)]:
        raise UserError(f"{missing[0]} does not exist")
    check_access(settings)
    require_room(files.outbox)
    check_history(settings.rates)
    bundles, rejections = importer.bundles(sources), Rejections.read(files.outbox)
    projects = open_projects(bundles, files.outbox, rejections.of, settings.rates, copies_rates=not settings.offline)
    if not settings.offline:
        build_indexes(project.bundle for project in projects)
    return start_run(files, mode, settings, projects, importer.reader.usage if importer.reader else None)


def open_demo(files: RunFiles) -> RunOpening:
    return start_run(files, "run", DEMO_SETTINGS, open_projects([_DEMO / "millbrook-square"], files.outbox))


@contextmanager
def open_stopped(
    files: RunFiles, history: History, settings: Settings, moved: Sequence[Path], importer: Importer
) -> Iterator[Run]:
    read_decisions(files.decisions)  # damage would otherwise show only after the spending, as the reports are written
    projects = [
        replace(each, prices=resumed_prices(history, each.bundle, files.outbox, settings.rates))
        for each in unchanged_projects(history.started, files, moved, importer)
    ]
    if not settings.offline:
        build_indexes(project.bundle for project in projects)
    try:
        with resume_run(files, settings, projects) as run:
            yield run
    except Divergence as divergence:
        raise UserError(
            f"{divergence}, so this version cannot go on. Resume with costscout {history.started.version}"
        ) from divergence


def was_made_from_a_pack(history: History) -> bool:
    """Such a run resumes on its own copy, so the pack may have changed without the resume being refused."""
    return any(shelf_name(each.locations) for each in history.started.bundles)


@asynccontextmanager
async def connected(
    opening: RunOpening, settings: Settings, fallback_model: Callable[[], str | None]
) -> AsyncIterator[tuple[Run, AgentRunner]]:
    """Opens the run and connects it to the model. From here on, a signal stops the run cleanly."""
    check_access(settings)
    ledger = LocalLedger(settings, Amount())
    async with connect(settings, ledger, fallback_model) as connection:
        with opening as run, SIGNALS.deferred():
            ledger.account.spent = spent_in(run.history.events) + Amount.of(run.history.started.reader_usage)
            yield run, run.runner(connection)
