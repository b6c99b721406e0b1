"""Taking one MCP connection from the user's order to its artefacts."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from costscout.cli.config import outbox_from
from costscout.cli.console import tell
from costscout.cli.dispatch import wind_up
from costscout.cli.mcp_wire import Wire
from costscout.cli.options import Flags
from costscout.cli.signals import SIGNALS
from costscout.cli.sources import as_bundles
from costscout.errors import Interrupted
from costscout.records.decisions import rejections_by_bundle
from costscout.records.outbox import RunFiles, new_run, require_room
from costscout.records.settings import Settings
from costscout.workflows.mcp import Consultation
from costscout.workflows.projects import open_projects
from costscout.workflows.run import Run, start_run

# The model and its limits are the client's, so the user's settings for ours stay out.
_SETTINGS = Settings(model="the MCP client's", fallback_model=None)


def host(sources: Sequence[Path], outbox: Path | None, run_id: str | None, flags: Flags) -> None:
    wire, outbox = Wire.claim(), outbox_from(outbox).absolute()
    new_run(outbox, _free_id(outbox, run_id))  # a wrong id is refused before the slow work
    require_room(outbox)
    projects = open_projects(as_bundles(sources, outbox, flags), outbox, rejections_by_bundle(outbox))
    files = new_run(outbox, _free_id(outbox, run_id))
    if run_id not in (None, files.run_id):
        tell(f"Run {run_id} exists and is never overwritten, so this connection is run {files.run_id}.")
    with SIGNALS.deferred():
        with start_run(files, "mcp", _SETTINGS, projects) as run:
            _consult(run, wire)
        _take_leave(run)
    if SIGNALS.received:
        raise Interrupted(SIGNALS.received)


def _free_id(outbox: Path, wanted: str | None) -> str | None:
    """A client sends the same command each time it connects, so a taken id is numbered and not refused."""
    if wanted is None:
        return None
    ids = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(each for each in ids if not RunFiles(outbox, each).existing())


def _consult(run: Run, wire: Wire) -> None:
    try:
        consultation = Consultation(run.library, run.journal)
        tell(f"Serving over stdio, and recording in {run.files.records}")
        # Many clients hang up with a signal. It never lands inside a call, so the run is as whole as it will be.
        with suppress(Interrupted):
            asyncio.run(SIGNALS.interruptible(wire.serve(consultation)))
        consultation.end()
        run.end()
    finally:
        if run.history.calls:
            wind_up(run)


def _take_leave(run: Run) -> None:
    """Clients start their servers whether or not they are used, which must not fill the outbox with empty runs."""
    if not run.history.calls:
        for path in run.files.existing():
            path.unlink()
        tell("No tool was called, so no run is kept.")
        return
    for path in run.files.existing():
        tell(f"Wrote {path}")
    tell(f"Nothing was debated. Decide on the proposals with: {run.files.command('review')}")
