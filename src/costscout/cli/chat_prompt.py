"""A chat at the terminal."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from costscout.base.errors import Blocked, Interrupted, NothingExplored, RunStopped, UserError
from costscout.base.signals import SIGNALS
from costscout.base.text import encodable, one_line
from costscout.cli.config import Configuration
from costscout.cli.console import show, tell
from costscout.cli.ingest import importer
from costscout.cli.options import Flags
from costscout.cli.progress import showing_progress
from costscout.cli.shells import command_line
from costscout.reports.wording import about_cost
from costscout.workflows.chat.conversation import Chat
from costscout.workflows.chat.session import open_chat

_LONGEST_QUESTION = 100_000
_EXIT_WORDS = ("exit", "quit", "/exit", "/quit")


def chat_at_terminal(source: Path, message: str | None, outbox: Path, run_id: str | None, flags: Flags) -> None:
    configuration = Configuration(flags)
    if message is not None and not 0 < len(message.strip()) <= _LONGEST_QUESTION:
        raise UserError(f"--message must hold a question of at most {_LONGEST_QUESTION:,} characters")
    settings, fallback_model = configuration.settings, configuration.fallback_model
    given = importer(outbox, flags)
    if given.reader:
        given.bundles([source])  # ahead of the chat's event loop, since the reader runs one of its own

    async def converse() -> None:
        async with open_chat(source, run_id, given, settings, fallback_model, tell) as chat:
            try:
                await _take_questions(chat, message)
            finally:
                if settings.is_live:
                    tell(f"Model use: {about_cost(chat.runner.journal.history)}")

    try:
        asyncio.run(converse())
    except RunStopped as stop:
        again = command_line(
            "chat", source, "--outbox", outbox, *(["--backend", flags["backend"]] if "backend" in flags else [])
        )
        stop.add_note(f"The chat is kept. Go on with: {again}")
        raise


async def _take_questions(chat: Chat, message: str | None) -> None:
    async def answer(question: str) -> None:
        with showing_progress(chat.runner.journal):
            text = await chat.answer(encodable(question.strip()))
        show(text)

    for question in _typed_questions() if message is None else [message]:
        try:
            await SIGNALS.interruptible(answer(question))
        except (Blocked, NothingExplored) as unanswered:
            if message is not None:
                raise
            tell(one_line(f"No answer: {unanswered}. You can go on."))


def _typed_questions() -> Iterator[str]:
    at_terminal = sys.stdin.isatty() and sys.stdout.isatty()
    if at_terminal:
        with suppress(ImportError):  # Windows edits lines by itself
            import readline  # noqa: F401 (importing it gives `input` line editing and history)
        tell("Ask about the project. Leave with `exit`.")
    while True:
        try:
            with SIGNALS.immediate():
                question = input("\n> " if at_terminal else "").strip().removeprefix("\ufeff")  # as PowerShell pipes it
        except (EOFError, Interrupted) as ending:
            if at_terminal:
                show("")  # or the next line lands behind our prompt
            if isinstance(ending, Interrupted):
                raise
            return
        if question.lower() in _EXIT_WORDS:
            return
        if len(question) > _LONGEST_QUESTION:
            tell(f"A question has at most {_LONGEST_QUESTION:,} characters.")
        elif question:
            yield question
