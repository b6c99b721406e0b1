"""The `costscout` command: its subcommands, its streams and its exit codes."""

import gc
import io
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from costscout import __version__
from costscout.base.errors import RunStopped, UserError
from costscout.base.garbage import collect_garbage_rarely
from costscout.base.signals import SIGNALS
from costscout.base.text import one_line
from costscout.cli import (
    bids,
    bundle,
    changes,
    chat,
    doctor,
    example,
    ingest,
    mcp,
    portfolio,
    price,
    rates,
    replay,
    review,
    run,
    schedules,
    view,
)
from costscout.cli.console import abandon_stdout, show, tell, with_options
from costscout.cli.path_arguments import PathExpandingCommand

_CLOSED_PIPE = 141


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Catches Ctrl-C and a closed pipe before typer, which would exit silently on one and with 1 on the other."""
        try:
            with SIGNALS.immediate():
                return super().invoke(ctx)
        except BrokenPipeError:
            abandon_stdout()
            raise typer.Exit(_CLOSED_PIPE) from None


# Plain help starts in a fraction of the time that rich's takes.
app = typer.Typer(
    cls=_Commands,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

for command in (
    run.demo,
    example.example,
    doctor.doctor,
    ingest.ingest,
    schedules.schedules,
    changes.changes,
    bids.bids,
    price.price,
    bundle.search,
    bundle.validate,
    run.explore,
    run.run,
    run.resume,
    replay.replay,
    replay.explain,
    review.review,
    review.report,
    view.view,
    chat.chat,
    portfolio.portfolio,
    mcp.mcp,
):
    app.command()(command)
app.add_typer(rates.rates, name="rates")
app.add_typer(chat.safeguard, name="safeguard")
for group in (app, rates.rates, chat.safeguard):
    for registered in group.registered_commands:
        registered.cls = PathExpandingCommand


def _show_version(wanted: bool) -> None:
    if wanted:
        show(f"costscout {__version__}")
        raise typer.Exit


@app.callback()
def costscout(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find cost savings in tender documents. Models propose; code checks and counts; a person decides.

    Example: costscout demo
    """


def main() -> None:
    SIGNALS.install()
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a transcript is the same bytes in every locale
            stream.reconfigure(encoding="utf-8", errors="replace", newline=None if stream is sys.stdin else "\n")
    # Nearly all of a command's objects live until it ends, so the usual collections would waste a quarter of its time.
    collect_garbage_rarely()
    code = run_command(sys.argv[1:])
    gc.freeze()  # or Python goes through it all once more as it exits
    sys.exit(code)


def run_command(arguments: list[str]) -> int:
    """Runs a command and returns its exit code."""
    try:
        return app(arguments or ["--help"], "costscout", standalone_mode=False) or 0
    except typer.TyperException as error:
        tell(f"run refused: {one_line(error.format_message())} See --help.")
        return 2
    except UserError as error:
        tell(f"run refused: {with_options(error)}")
        return 2
    except RunStopped as stop:
        # A note may hold a command to paste, so its spaces are left as they are.
        notes = (note.replace("\n", " ") for note in getattr(stop, "__notes__", []))
        tell("run stopped: " + ". ".join([one_line(with_options(stop)).rstrip("."), *notes]))
        return stop.exit_code
