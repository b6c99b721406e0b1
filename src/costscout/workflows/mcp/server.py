"""One MCP connection, recorded as a run."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from costscout.base.errors import Interrupted
from costscout.base.signals import SIGNALS
from costscout.base.text import numbered
from costscout.records.outbox import RunFiles, new_run, require_room
from costscout.records.settings import Settings
from costscout.workflows.mcp.session import McpSession
from costscout.workflows.mcp.stdio import StdioServer
from costscout.workflows.price_history import check_history
from costscout.workflows.projects import open_projects
from costscout.workflows.review.rejections import Rejections
from costscout.workflows.run.lifecycle import Run, start_run
from costscout.workflows.sources import Importer

# The client chooses the model and its limits, so the user's settings for costscout's own model are not recorded.
_SETTINGS = Settings(model="the MCP client's", fallback_model=None)


def serve(
    sources: Sequence[Path],
    run_id: str | None,
    importer: Importer,
    notify: Callable[[str], None],
    *,
    pictures: bool,
    rates: str | None,
) -> RunFiles | None:
    """Serves until the client disconnects. Clients start servers that they never use, so an empty run is not kept."""
    server, outbox = StdioServer.claim(), importer.outbox
    new_run(outbox, _free_id(outbox, run_id))  # a wrong id is refused before the slow work
    require_room(outbox)
    check_history(rates)
    projects = open_projects(importer.bundles(sources), outbox, Rejections.read(outbox).of, rates)
    files = new_run(outbox, _free_id(outbox, run_id))
    if run_id not in (None, files.run_id):
        notify(f"Run {run_id} exists and is never overwritten, so this connection is run {files.run_id}.")
    settings = _SETTINGS.model_copy(update={"pictures": pictures, "rates": rates})
    with SIGNALS.deferred():
        with start_run(files, "mcp", settings, projects) as run:
            notify(f"Serving over stdio, and recording in {files.records}")
            _answer_calls(run, server)
        if run.history.calls:
            return files
        for path in files.existing():
            path.unlink()
    return None


def _free_id(outbox: Path, wanted: str | None) -> str | None:
    """A client sends the same command each time it connects, so a taken id is numbered and not refused."""
    if wanted is None:
        return None
    return next(each for each in numbered(wanted) if not RunFiles(outbox, each).existing())


def _answer_calls(run: Run, server: StdioServer) -> None:
    try:
        session = McpSession(run.inputs, run.journal)
        # Many clients disconnect with a signal. It is never handled during a call, so the run is still complete.
        with suppress(Interrupted):
            asyncio.run(SIGNALS.interruptible(server.serve(session)))
        session.end()
        run.end()
    finally:
        if run.history.calls:
            run.write_all()
