"""`costscout ingest`, and the import options of the commands that ingest a pack themselves."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from costscout.base.errors import UserError
from costscout.base.paths import ordinary
from costscout.cli import console
from costscout.cli.console import show, tell
from costscout.cli.options import ASSIST_OPTIONS, IMPORT_OPTIONS, Flags, Outbox, taking

if TYPE_CHECKING:
    from costscout.cli.config import Configuration
    from costscout.ingest import batch
    from costscout.ingest.options import IngestOptions
    from costscout.ingest.picking import WhoToAsk
    from costscout.ingest.schedules.summary import PriceSetSummary
    from costscout.workflows.sources import Importer


@taking(IMPORT_OPTIONS | ASSIST_OPTIONS)
def ingest(
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE...", help="Folders, zips or single files.")],
    out: Annotated[Path, typer.Option("--out", metavar="BUNDLE", help="The folder to build or refresh.")],
    flags: Flags,
    outbox: Outbox = None,
) -> None:
    """Read tender documents and a price schedule into a bundle.

    A bundle is a folder with the documents as searchable text, and the priced lines. Reads PDF, Word, PowerPoint,
    spreadsheets, CSV, HTML, e-mail, text, markdown, zip, GAEB, BC3 and NS 3459. Run it again after an addendum: it
    converts only what changed, and remembers your choices.

    Example: costscout ingest tender.zip --out bridge --schedule estimate.xlsx
    """
    from costscout.base.text import counted, listed, one_line
    from costscout.costing.baseline import PROOFS
    from costscout.ingest import pipeline

    given = importer(assist_outbox(outbox, flags), flags)
    with _progress_bar() as bar:
        result = pipeline.ingest(sources, out, given.options, on_progress=bar, ask=given.ask)

    work = f"{result.converted:,} converted" if result.changed else "nothing changed"
    lines = [f"{ordinary(out)}: {counted(result.files, 'file')} read, {work}"]
    if result.baseline:
        lines.append(f"Cost baseline: {result.baseline.summary}")
        lines += [f"Columns: {result.baseline.columns}"] * bool(result.baseline.columns)
        lines += [f"Proof: {PROOFS[result.baseline.proof]}.", *result.baseline_notes]
        if result.baseline.discrepancy:
            lines.append(f"Difference accepted: {result.baseline.discrepancy}")
        if not result.baseline.currency:
            lines.append("The schedule states no currency; give it with --currency.")
    if result.removed:
        lines.append(f"Removed from the bundle, as they are no longer among the sources: {listed(result.removed)}")
    lines += result.notices
    if not result.baseline and "schedule" not in flags:
        lines.append("To name a price schedule, or to say how it is read, see --schedule FILE, --layout and --assist.")
    lines += (f"Unread: {unread.file}: {unread.reason}" for unread in result.unread)
    show("\n".join(map(one_line, lines)))


def assist_outbox(outbox: Path | None, flags: Flags) -> Path:
    """The outbox of a command that writes to it only with --assist."""
    if not flags.get("assist"):
        return Path()
    from costscout.cli.config import outbox_from

    return outbox_from(outbox)


def importer(outbox: Path, flags: Flags | None = None, run: "Configuration | None" = None) -> "Importer":
    """An importer that shows progress and asks questions at a terminal. It reads schedules with the `run`'s model."""
    from costscout.workflows.sources import Importer

    options, ask = import_choices(outbox, flags or {}, run)
    return Importer(outbox, options, _progress_bar, ask)


def import_choices(outbox: Path, flags: Flags, run: "Configuration | None" = None) -> "tuple[IngestOptions, WhoToAsk]":
    """The import options, whom to ask and the model's reader, for a command that reads schedules without a bundle."""
    from costscout.ingest.options import IngestOptions
    from costscout.ingest.picking import WhoToAsk

    options = IngestOptions(**{name: value for name, value in flags.items() if name in IMPORT_OPTIONS})
    reader = None
    if options.assist or (options.assist is None and run and run.settings.is_live):
        from costscout.cli.config import Configuration
        from costscout.workflows.reader import Reader

        run = run or Configuration(flags)
        if run.settings.offline:
            raise UserError("--assist needs a model, and --offline uses none")
        reader = Reader(outbox, run.settings, run.fallback_model, tell)
    ask = WhoToAsk(_pick, _confirm, reader) if _can_ask() else WhoToAsk(reader=reader)
    return options, ask


@contextmanager
def _progress_bar() -> Iterator["batch.ProgressListener | None"]:
    """The bar is up only while files are being converted, so it never covers a question."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    from costscout.base.text import one_line

    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    bar = Progress("Converting", *columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("")

    def advance(progress: "batch.Progress") -> None:
        bar.update(task, completed=progress.done, total=progress.total, description=one_line(progress.file, 40))
        if progress.done == 0:
            bar.start()
        elif progress.done == progress.total:
            bar.stop()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()


def _can_ask() -> bool:
    return bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()


def _pick(offers: Sequence["PriceSetSummary"]) -> int:
    from costscout.ingest.picking import listing

    tell(f"There are several price sets:\n{listing(offers)}")
    numbers = [str(number) for number in range(1, len(offers) + 1)]
    if not (answer := _answer(f"Which one is the baseline (1-{len(offers)})?", numbers)):
        raise UserError("no price set was chosen; choose one with --pick")
    return int(answer)


def _confirm(offer: "PriceSetSummary") -> bool:
    tell(offer.question)
    return _answer("Is it read right, and shall it be the baseline (yes/no)?", ("y", "yes", "n", "no"))[:1] == "y"


def _answer(question: str, answers: Sequence[str]) -> str:
    """Asks until it gets one of the answers. Returns an empty string if the input ends."""
    try:
        while (typed := console.ask(question).lower()) not in answers:
            pass
    except EOFError:
        return ""
    return typed
