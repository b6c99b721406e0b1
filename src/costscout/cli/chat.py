"""`chat`, and `safeguard`, which shows and undoes what blocked turns did to a chat."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from costscout.base.text import counted, one_line
from costscout.cli.console import show, show_json, tell
from costscout.cli.ingest import importer
from costscout.cli.options import (
    IMPORT_OPTIONS,
    MODEL_OPTIONS,
    RATES_OPTIONS,
    SOURCE_OPTIONS,
    AsJson,
    Flags,
    Outbox,
    RunId,
    taking,
)

if TYPE_CHECKING:
    from costscout.records.settings import Settings
    from costscout.workflows.chat.store import MarkStatus

ChatBundle = Annotated[Path, Argument(metavar="BUNDLE", help="A bundle, or a folder, zip or file to ingest first.")]
KnownBundle = Annotated[Path, Argument(metavar="BUNDLE", help="As you gave it to `chat`, or its chat folder's name.")]
Window = Annotated[
    int | None, Option(metavar="N", help="How many recent exchanges the model sees in full.  [default: 12]")
]

safeguard = Typer(
    help="See and restore the chat turns that the provider declined.\n\nExample: costscout safeguard status tender/"
)


@taking({"window": Window, **RATES_OPTIONS, **SOURCE_OPTIONS, **MODEL_OPTIONS, **IMPORT_OPTIONS})
def chat(
    bundle: ChatBundle,
    flags: Flags,
    message: Annotated[str | None, Option(metavar="TEXT", help="Ask one question and leave.")] = None,
    outbox: Outbox = None,
    run_id: RunId = None,
) -> None:
    """Ask questions about one project. The conversation is kept for next time.

    --max-cost applies to each use of the command. Leave with `exit`.

    Example: costscout chat tender/ --message "What if the paths were concrete?"
    """
    from costscout.cli.chat_prompt import chat_at_terminal
    from costscout.cli.config import outbox_from

    chat_at_terminal(bundle, message, outbox_from(outbox), run_id, flags)


def _find_chat(bundle: Path, outbox: Path | None) -> "tuple[Path, Settings]":
    from costscout.cli.config import Configuration, outbox_from
    from costscout.workflows.chat.session import find_chat

    return find_chat(bundle, importer(outbox_from(outbox))), Configuration({}).settings


@safeguard.command()
def status(bundle: KnownBundle, outbox: Outbox = None, as_json: AsJson = False) -> None:
    """List the turns that the provider declined, and what was done about each.

    Example: costscout safeguard status tender/ --json
    """
    from costscout.workflows.chat.store import ChatStore

    folder, settings = _find_chat(bundle, outbox)
    marks = ChatStore(folder, settings.window).status()
    if as_json:
        show_json([mark.model_dump(mode="json") for mark in marks])
        return
    rows = [("Turn", "Action", "In effect", "Category", "Why", "Text"), *map(_status_row, marks)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    show(f"{table if marks else 'No turn has been blocked.'}\n\nFallback model: {settings.fallback_model or 'none'}")


def _status_row(mark: "MarkStatus") -> tuple[str, ...]:
    effect = "yes" if mark.active else "no, restored" if mark.restored else "no, left the window"
    withheld = f" (withheld: {', '.join(mark.documents)})" if mark.documents else ""
    text = one_line(one_line(mark.text, 70) + withheld)
    return str(mark.turn), mark.action, effect, one_line(mark.category or "-"), mark.cause.replace("_", " "), text


@safeguard.command()
def restore(
    bundle: KnownBundle,
    turn: Annotated[int, Argument(metavar="TURN", help="As `safeguard status` lists it.")],
    outbox: Outbox = None,
) -> None:
    """Let the model see a declined turn again.

    Example: costscout safeguard restore tender/ 7
    """
    from costscout.workflows.chat.store import locked_store

    folder, settings = _find_chat(bundle, outbox)
    with locked_store(folder, settings.window) as store:
        mark = store.restore(turn)
    effect = "is back in the window" if mark.action == "quarantine" else "no longer sends later turns to the fallback"
    show(f"Turn {mark.turn} {effect}.")


@safeguard.command()
def clean(
    bundle: KnownBundle,
    apply: Annotated[
        bool, Option("--apply", help="Hide these turns from the model. Without it, nothing is changed.")
    ] = False,
    outbox: Outbox = None,
) -> None:
    """Find error messages that a chat has stored as answers.

    Each is listed with the question that caused it. The chat's log is never rewritten.

    Example: costscout safeguard clean tender/ --apply
    """
    from costscout.workflows.chat.store import ChatStore, locked_store

    folder, settings = _find_chat(bundle, outbox)
    if apply:
        with locked_store(folder, settings.window) as store:
            turns = store.quarantine_error_answers()
    else:
        turns = ChatStore(folder, settings.window).answered_by_errors()
    for turn in turns:
        show(f"Turn {turn.number}: {one_line(turn.question, 100)}\n  answered by: {one_line(turn.error_text, 100)}")
    if not turns:
        show("No error text stands as an answer.")
    elif apply:
        show(f"Quarantined {counted(len(turns), 'turn')}.")
    else:
        tell("This was a dry run; --apply quarantines them.")
