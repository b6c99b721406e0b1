"""Taking one run from the user's order to its transcript."""

import asyncio
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from costscout.cli.config import Configuration, outbox_from
from costscout.cli.console import show, tell
from costscout.cli.dispatch import exploration_seam, full_run_seam
from costscout.cli.options import Flags
from costscout.cli.progress import showing_progress
from costscout.cli.reviewing import review_in_line
from costscout.cli.signals import SIGNALS
from costscout.cli.sources import as_bundles
from costscout.errors import Blocked, NothingExplored, RunStopped, UserError
from costscout.providers.budget import Amount, LocalLedger, spent_in
from costscout.providers.connection import check_access, connect
from costscout.records.decisions import read_decisions, rejections_by_bundle
from costscout.records.events import Mode
from costscout.records.history import History
from costscout.records.journal import Divergence
from costscout.records.outbox import RunFiles, new_run, require_room
from costscout.records.settings import Settings
from costscout.reports.transcript import transcript
from costscout.reports.wording import about_cost
from costscout.workflows.projects import build_indexes, open_projects, unchanged_projects
from costscout.workflows.run import Run, resume_run, start_run


def begin(mode: Mode, sources: Sequence[Path], outbox: Path | None, run_id: str | None, flags: Flags) -> None:
    configuration = Configuration(flags)
    settings, files = configuration.settings, new_run(outbox_from(outbox), run_id)
    if missing := [source for source in sources if not os.path.lexists(source)]:
        raise UserError(f"{missing[0]} does not exist")
    check_access(settings)
    require_room(files.outbox)
    projects = open_projects(as_bundles(sources, files.outbox, flags), files.outbox, rejections_by_bundle(files.outbox))
    if not settings.offline:
        build_indexes(project.bundle for project in projects)
    conduct(start_run(files, mode, settings, projects), settings, configuration.fallback_model)


def resume(files: RunFiles, history: History, bundles: Sequence[Path], flags: Flags) -> None:
    configuration = Configuration(flags, history.settings)
    settings = configuration.settings
    check_access(settings)
    read_decisions(files.decisions)  # damage would otherwise show only after the spending, as the reports are written
    projects = unchanged_projects(history.started, files.outbox, as_bundles(bundles, files.outbox, {}))
    if not settings.offline:
        build_indexes(project.bundle for project in projects)
    try:
        conduct(resume_run(files, settings, projects), settings, configuration.fallback_model)
    except Divergence as divergence:
        raise UserError(
            f"{divergence}, so this version cannot go on. Resume with costscout {history.started.version}"
        ) from divergence


def conduct(opening: AbstractContextManager[Run], settings: Settings, fallback_model: Callable[[], str | None]) -> None:
    async def carry_out() -> None:
        ledger = LocalLedger(settings, Amount())
        async with connect(settings, ledger, fallback_model) as connection:
            with opening as run, SIGNALS.deferred(), _saying_how_to_go_on(run.files):
                ledger.account.spent = spent_in(run.history.events)
                team, progress = run.team(connection), showing_progress(run.journal)
                if run.history.started.mode == "explore":
                    with progress:
                        stop = await exploration_seam(run, team)
                else:
                    stop = await full_run_seam(run, team, progress, review_in_line if settings.review else None)
                show_run(run.files, run.history)
                if stop:
                    raise stop

    asyncio.run(carry_out())


def show_run(files: RunFiles, history: History) -> None:
    show(transcript(history))
    if history.settings.is_live:
        tell(f"Model use: {about_cost(history)}")
    for path in files.existing():
        tell(f"Wrote {path}")


@contextmanager
def _saying_how_to_go_on(files: RunFiles) -> Iterator[None]:
    try:
        yield
    except (Blocked, NothingExplored) as stop:
        stop.add_note(f"See why with: {files.command('explain')}. If it ran out of turns, resume with more --max-turns")
        raise
    except RunStopped as stop:
        stop.add_note(f"Nothing is lost. Resume with: {files.command('resume')}")
        raise
