"""One session of a project's chat: opening it, recording its calls, and closing it."""

import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path

from costscout.agents.inputs import Sizes
from costscout.base.errors import RunStopped, UserError
from costscout.base.json_lines import LineWriter
from costscout.base.text import counted, one_line
from costscout.bundles.bundle import open_bundle
from costscout.ingest.shelf import place_for
from costscout.providers.connection import check_access
from costscout.records.history import Call, History
from costscout.records.log import read_records, read_start
from costscout.records.outbox import latest_runs, new_run
from costscout.records.settings import Settings
from costscout.workflows.chat.conversation import Chat
from costscout.workflows.chat.folder import chat_folder, claim_chat_folder
from costscout.workflows.chat.latest_run import describe_latest_run
from costscout.workflows.chat.store import ChatLog, locked_store, log_in
from costscout.workflows.price_history import check_history
from costscout.workflows.projects import build_indexes, open_projects
from costscout.workflows.review.rejections import Rejections
from costscout.workflows.run.lifecycle import start_run
from costscout.workflows.run.opening import connected
from costscout.workflows.sources import Importer


@asynccontextmanager
async def open_chat(
    source: Path,
    run_id: str | None,
    importer: Importer,
    settings: Settings,
    fallback_model: Callable[[], str | None],
    notify: Callable[[str], None],
) -> AsyncIterator[Chat]:
    if settings.offline:
        raise UserError("a chat needs a model, and `offline` is set")
    check_access(settings)
    outbox = importer.outbox
    check_history(settings.rates)
    bundles = importer.bundles([source])
    (project,) = open_projects(bundles, outbox, Rejections.read(outbox).of, settings.rates, copies_rates=False)
    folder = claim_chat_folder(outbox, project)
    _require_same_cloud(folder, settings)
    files = new_run(folder / "records", run_id)
    build_indexes([project.bundle])
    try:
        latest = describe_latest_run(outbox, project, Sizes.for_window(settings.context_window).tool_result)
    except UserError as damage:
        latest = ""
        notify(f"Notice: the chat is not told of the latest run, as {damage}.")

    with locked_store(folder, settings.window) as store, LineWriter(log_in(folder), store.lines) as writer:
        store.use_window(settings.window)
        if store.lines.torn_bytes:
            notify(f"Notice: {log_in(folder)} had a torn last line, as after a crash; it is dropped.")
        if errors := store.answered_by_errors():
            notify(
                f"Notice: {counted(len(errors), 'turn')} answered by error text are left out; see `safeguard clean`."
            )
        async with connected(start_run(files, "chat", settings, [project]), settings, fallback_model) as (run, runner):
            try:
                yield Chat(runner, store, ChatLog(store, writer), latest, notify, partial(_calls_in, folder))
                run.end()
            except RunStopped as stop:
                run.end_early(stop)
                raise


def _require_same_cloud(folder: Path, settings: Settings) -> None:
    """The earlier turns are sent again, so a forgotten option would take them out of the firm's cloud."""
    starts = (read_start(files.records) for files in latest_runs(folder / "records"))
    last = next((start.settings.backend for start in starts if start and start.settings.is_live), "anthropic")
    if settings.is_live and last not in ("anthropic", settings.backend) and "backend" not in settings.flags:
        raise UserError(
            f"this chat was held on {last}, and its turns would now go to {settings.backend}. Name the back end",
            options=["backend"],
        )


def _calls_in(folder: Path) -> Iterator[Call]:
    for files in latest_runs(folder / "records"):
        with suppress(UserError):  # damaged records cannot verify a figure
            yield from History(read_records(files.records)).calls


def find_chat(source: Path, importer: Importer) -> Path:
    """The folder of the chat about a bundle or a pack. `source` may also be the name of a chat's folder."""
    if not os.path.lexists(source):
        if source.name.strip(".") and os.path.isdir(folder := importer.outbox / "chat" / one_line(source.name)):  # noqa: PTH112
            return folder
        raise UserError(f"{importer.outbox} holds no chat about {source}")
    shelved = place_for(source, importer.outbox)  # not ingested again, which could need import options
    return chat_folder(importer.outbox, open_bundle(shelved if shelved.is_dir() else importer.bundles([source])[0]))
