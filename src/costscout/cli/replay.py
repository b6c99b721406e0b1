"""The commands that look back at a run. They need no key and no network."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from costscout.base.decoding import decode
from costscout.base.errors import UserError
from costscout.cli.console import show, show_json, tell
from costscout.cli.ingest import importer
from costscout.cli.options import AsJson, MovedBundles, Outbox, RunArgument
from costscout.cli.run import read_run


def replay(
    run: RunArgument,
    outbox: Outbox = None,
    check: Annotated[
        bool, Option("--check", help="Also run today's tools, prompts and validator against the recorded replies.")
    ] = False,
    golden: Annotated[Path | None, Option(metavar="FILE", help="Compare the transcript with this file.")] = None,
    update: Annotated[bool, Option("--update", help="Rewrite the --golden file.")] = False,
    bundle: MovedBundles = None,
) -> None:
    """Print a run's transcript again, at no cost. It exits with 1 if --check or --golden finds a difference.

    Example: costscout replay golden/tender-records.jsonl --check --golden golden/tender.stdout
    """
    from costscout.reports.transcript import transcript

    if update and golden is None:
        raise UserError("--update needs --golden FILE")
    files, history = read_run(run, outbox)
    text, difference = transcript(history), None
    if check:
        import asyncio

        from costscout.workflows.run.check import first_difference

        difference = asyncio.run(first_difference(history, files, bundle or [], importer(files.outbox)))
    if golden and update and not difference:
        _rewrite(golden, text)
    elif golden and not difference:
        difference = _difference_from(golden, text)
    show(text)
    if difference:
        tell(difference)
        raise Exit(1)
    if check or (golden and not update):
        tell("No difference.")


def _rewrite(golden: Path, text: str) -> None:
    from costscout.base.files import replace_atomically, why_unwritable

    try:
        golden.parent.mkdir(parents=True, exist_ok=True)
        replace_atomically(golden, text.encode())
    except OSError as error:
        raise UserError(f"cannot write {golden}: {why_unwritable(error)}") from error
    tell(f"Wrote {golden}")


def _difference_from(golden: Path, text: str) -> str | None:
    import difflib

    try:
        expected = decode(golden.read_bytes()).text.replace(
            "\r\n", "\n"
        )  # git may add CRs, and PowerShell writes UTF-16
    except OSError as error:
        raise UserError(f"cannot read {golden}: {error.strerror}. --update writes it") from error
    diff = difflib.unified_diff(expected.split("\n"), text.split("\n"), str(golden), "transcript", lineterm="")
    return "\n".join(diff) or None


def explain(run: RunArgument, outbox: Outbox = None, as_json: AsJson = False) -> None:
    """Say what happened in a run, what it cost, and why it stopped.

    Example: costscout explain outbox/20270102-093000-4f2a-exploration.json
    """
    from costscout.reports import explanation

    _, history = read_run(run, outbox)
    if as_json:
        show_json(explanation.explain(history).model_dump(mode="json"))
    else:
        show(explanation.explanation_text(history))
