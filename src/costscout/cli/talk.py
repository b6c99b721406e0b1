"""A chat at the terminal."""

import asyncio
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from costscout.agents.library import Sizes
from costscout.cli.config import Configuration, outbox_from
from costscout.cli.console import show, tell
from costscout.cli.options import Flags
from costscout.cli.progress import showing_progress
from costscout.cli.signals import SIGNALS
from costscout.cli.sources import as_bundles
from costscout.errors import Blocked, Interrupted, NothingExplored, RunStopped, UserError
from costscout.providers.budget import Amount, LocalLedger
from costscout.providers.connection import check_access, connect
from costscout.records.decisions import rejections_by_bundle
from costscout.records.lines import LineWriter
from costscout.records.outbox import new_run
from costscout.reports.wording import about_cost
from costscout.text import counted, encodable, one_line
from costscout.workflows.chat.answering import Chat
from costscout.workflows.chat.latest_run import describe_latest_run
from costscout.workflows.chat.store import ChatLog, ChatStore, chat_folder, locked_store, log_in
from costscout.workflows.projects import build_indexes, open_projects
from costscout.workflows.run import Run, start_run

_LONGEST_QUESTION = 100_000
_FAREWELLS = ("exit", "quit", "/exit", "/quit")


def talk(source: Path, message: str | None, outbox_flag: Path | None, run_id: str | None, flags: Flags) -> None:
    configuration, outbox = Configuration(flags), outbox_from(outbox_flag)
    settings = configuration.settings
    if settings.offline:
        raise UserError("a chat needs a model, and `offline` is set")
    if message is not None and not 0 < len(message.strip()) <= _LONGEST_QUESTION:
        raise UserError(f"--message must hold a question of at most {_LONGEST_QUESTION:,} characters")
    check_access(settings)
    (project,) = open_projects(as_bundles([source], outbox, flags), outbox, rejections_by_bundle(outbox))
    folder = chat_folder(outbox, project.facts.id)
    files = new_run(folder / "records", run_id)
    build_indexes([project.bundle])
    try:
        latest = describe_latest_run(outbox, project.facts.id, Sizes.for_window(settings.context_window).tool_result)
    except UserError as damage:
        latest = ""
        tell(f"Notice: the chat is not told of the latest run, as {damage}.")

    async def hold(store: ChatStore, log: ChatLog) -> None:
        async with connect(settings, LocalLedger(settings, Amount()), configuration.fallback_model) as connection:
            with start_run(files, "chat", settings, [project]) as run, SIGNALS.deferred():
                await _take_questions(run, Chat(run.team(connection), store, log, latest, tell), message)

    with locked_store(folder, settings.window) as store, LineWriter(log_in(folder), store.lines) as writer:
        store.use_window(settings.window)
        if store.lines.torn_bytes:
            tell(f"Notice: {log_in(folder)} had a torn last line, as after a crash; it is dropped.")
        if errors := store.answered_by_errors():
            tell(f"Notice: {counted(len(errors), 'turn')} answered by error text are left out; see `safeguard clean`.")
        try:
            asyncio.run(hold(store, ChatLog(store, writer)))
        except RunStopped as stop:
            again = shlex.join(["costscout", "chat", str(source), "--outbox", str(outbox)])
            stop.add_note(f"The chat is kept. Go on with: {again}")
            raise


async def _take_questions(run: Run, chat: Chat, message: str | None) -> None:
    async def answer(question: str) -> None:
        with showing_progress(run.journal):
            text = await chat.answer(encodable(question.strip()))
        show(text)

    try:
        for question in _typed_questions() if message is None else [message]:
            try:
                await SIGNALS.interruptible(answer(question))
            except (Blocked, NothingExplored) as unanswered:
                if message is not None:
                    raise
                tell(one_line(f"No answer: {unanswered}. You can go on."))
        run.end()
    except RunStopped as stop:
        run.end_early(stop)
        raise
    finally:
        if run.history.settings.is_live:
            tell(f"Model use: {about_cost(run.history)}")


def _typed_questions() -> Iterator[str]:
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if at_terminal:
        with suppress(ImportError):  # Windows edits lines by itself
            import readline  # noqa: F401 (importing it gives `input` line editing and history)
        tell("Ask about the project. Leave with Ctrl-D or `exit`.")
    while True:
        try:
            with SIGNALS.immediate():
                question = input("\n> " if at_terminal else "").strip()
        except (EOFError, Interrupted) as ending:
            if at_terminal:
                show("")  # or the next line lands behind our prompt
            if isinstance(ending, Interrupted):
                raise
            return
        if question.lower() in _FAREWELLS:
            return
        if len(question) > _LONGEST_QUESTION:
            tell(f"A question has at most {_LONGEST_QUESTION:,} characters.")
        elif question:
            yield question
