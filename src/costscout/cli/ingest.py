"""`costscout ingest`, and the import options of the commands that ingest on the way."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from costscout.ingest import batch
    from costscout.ingest.manifest import Offer
    from costscout.ingest.options import IngestOptions

_PANEL = "Importing"

ScheduleOption = Annotated[
    Path | None,
    typer.Option("--schedule", metavar="FILE", help="The file to take prices from, or `none`.", rich_help_panel=_PANEL),
]
PickOption = Annotated[
    int | None,
    typer.Option("--pick", metavar="N", help="Which of several price sets to import.", rich_help_panel=_PANEL),
]
CurrencyOption = Annotated[
    str | None,
    typer.Option(
        "--currency", metavar="CODE", help="The currency, where the schedule states none.", rich_help_panel=_PANEL
    ),
]
EncodingOption = Annotated[
    str | None,
    typer.Option(
        "--encoding", metavar="NAME", help="The encoding of text files, such as cp1250.", rich_help_panel=_PANEL
    ),
]
ColumnsOption = Annotated[
    str | None,
    typer.Option(
        "--columns",
        metavar="MAPPING",
        help="The schedule's columns, such as description=B,quantity=D,rate=E,amount=F.",
        rich_help_panel=_PANEL,
    ),
]
DecimalOption = Annotated[
    Literal[",", "."] | None,
    typer.Option(
        "--decimal",
        metavar="MARK",
        help="The decimal mark, comma or point, where figures can be read either way.",
        rich_help_panel=_PANEL,
    ),
]
AcceptDifferenceOption = Annotated[
    bool,
    typer.Option(
        "--accept-difference",
        help="Import a schedule whose lines do not add up to its stated total.",
        rich_help_panel=_PANEL,
    ),
]


def ingest(
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE...", help="Folders, zips or single files.")],
    out: Annotated[Path, typer.Option("--out", metavar="BUNDLE", help="The folder to build or refresh.")],
    schedule: ScheduleOption = None,
    pick: PickOption = None,
    currency: CurrencyOption = None,
    encoding: EncodingOption = None,
    columns: ColumnsOption = None,
    decimal: DecimalOption = None,
    accept_difference: AcceptDifferenceOption = False,
) -> None:
    """Build or refresh a bundle from tender documents and a price schedule.

    Reads PDF, Word, PowerPoint, spreadsheets, CSV, HTML, e-mail, text, markdown, zip, GAEB, BC3 and NS 3459. A refresh
    converts only what changed, and remembers your choices.

    Example: costscout ingest tender.zip --out bridge --schedule estimate.xlsx
    """
    from costscout.cli.console import show
    from costscout.ingest import pipeline
    from costscout.ingest.options import IngestOptions
    from costscout.text import counted, one_line

    options = IngestOptions(
        schedule=schedule,
        pick=pick,
        currency=currency,
        encoding=encoding,
        columns=columns,
        decimal=decimal,
        accept_difference=accept_difference,
    )
    with _progress_bar() as bar:
        result = pipeline.ingest(sources, out, options, on_progress=bar, choose=_ask if _can_ask() else None)

    work = f"{result.converted:,} converted" if result.changed else "nothing changed"
    lines = [f"{out}: {counted(result.files, 'file')} read, {work}"]
    if result.baseline:
        lines.append(f"Cost baseline: {result.baseline.summary}")
        lines += result.baseline_notes
        if result.baseline.discrepancy:
            lines.append(f"Difference accepted: {result.baseline.discrepancy}")
        if not result.baseline.currency:
            lines.append("The schedule states no currency; give it with --currency.")
    lines += result.notices
    lines += (f"Unread: {unread.file}: {unread.reason}" for unread in result.unread)
    show("\n".join(map(one_line, lines)))


def as_bundle(source: Path, shelf: Path, options: "IngestOptions") -> Path:
    """`ensure_bundle`, with a progress bar and the choice of a price set where there is a terminal."""
    from costscout.bundles.bundle import is_bundle
    from costscout.errors import UserError
    from costscout.ingest.pipeline import ensure_bundle

    given = [f"--{name.replace('_', '-')}" for name in options.model_dump(exclude_defaults=True)]
    if given and not options.schedule and is_bundle(source):
        raise UserError(
            f"{source} is a bundle already and is read as it is, so {' and '.join(given)} would do nothing. "
            "Give import options to `costscout ingest`, with the files that the bundle is made from."
        )
    with _progress_bar() as bar:
        return ensure_bundle(source, shelf, options, on_progress=bar, choose=_ask if _can_ask() else None)


@contextmanager
def _progress_bar() -> Iterator["batch.ProgressListener | None"]:
    """The bar is up only while files are being converted, so it never covers a question."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    from costscout.text import one_line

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


def _ask(offers: Sequence["Offer"]) -> int:
    from costscout.errors import UserError
    from costscout.ingest.choosing import listing

    print(f"There are several price sets:\n{listing(offers)}", file=sys.stderr)
    numbers = {str(number): number for number in range(1, len(offers) + 1)}
    while True:
        print(f"Which one is the baseline (1-{len(offers)})? ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline()
        if not answer:
            raise UserError("no price set was chosen; choose one with --pick N")
        if answer.strip() in numbers:
            return numbers[answer.strip()]
