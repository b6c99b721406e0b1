"""`costscout changes`: what an addendum, a new issue or a final account changed."""

from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from costscout.base.errors import UserError
from costscout.base.text import counted, one_line
from costscout.cli.console import flag, show, show_json, tell
from costscout.cli.ingest import importer
from costscout.cli.options import ASSIST_OPTIONS, IMPORT_OPTIONS, AsJson, Flags, Outbox, taking

_SIDES = ("old", "new")
_FOR_ONE_SIDE = ("schedule", "pick", "currency", "columns", "layout", "expect_total", "tendered")


def _for_one_side(side: str, name: str) -> Any:
    kind, shared = get_args(IMPORT_OPTIONS[name])
    return Annotated[kind, typer.Option(metavar=shared.metavar, help=f"As {flag(name)}, for {side.upper()} alone.")]


_SIDE_OPTIONS = {f"{side}_{name}": _for_one_side(side, name) for name in _FOR_ONE_SIDE for side in _SIDES}


@taking(IMPORT_OPTIONS | _SIDE_OPTIONS | ASSIST_OPTIONS)
def changes(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The earlier issue: a folder, zip, file or bundle.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The later issue.")],
    flags: Flags,
    final_account: Annotated[
        bool, typer.Option("--final-account", help="NEW is what was paid: list every line against the bid.")
    ] = False,
    in_full: Annotated[bool, typer.Option("--all", help="Show every change, however long the list.")] = False,
    as_json: AsJson = False,
    outbox: Outbox = None,
) -> None:
    """Show what changed between two issues of a tender. Needs no key.

    Lists the bill lines, passages and drawings that changed, and how the old total became the new one.

    Example: costscout changes tender/ tender-with-addendum-1.zip
    """
    from costscout.cli.config import outbox_from
    from costscout.reports.changes import data
    from costscout.reports.changes.text import ComparisonText
    from costscout.workflows.changes.comparing import compare

    _refuse_options_for_bundles({"old": old, "new": new}, flags)
    folder = outbox_from(outbox)
    first, second = (importer(folder, flags | _own(side, flags)) for side in _SIDES)
    found = compare(old, new, (first, second), _FOR_ONE_SIDE)
    if as_json:
        show_json(data.as_json(found, is_final_account=final_account))
        return
    text = ComparisonText(found, is_final_account=final_account, in_full=in_full)
    show(text.text())
    if text.left_out:
        tell(f"{counted(text.left_out, 'entry is', 'entries are')} not shown; see --all or --json.")


def _own(side: str, flags: Flags) -> Flags:
    return {name.removeprefix(f"{side}_"): value for name, value in flags.items() if name.startswith(f"{side}_")}


def _refuse_options_for_bundles(sources: dict[str, Path], flags: Flags) -> None:
    from costscout.bundles.bundle import is_bundle

    bundles = {side: source for side, source in sources.items() if is_bundle(source)}
    shared = [name for name in flags if name in IMPORT_OPTIONS] if len(bundles) == len(sources) else []
    for side, source in bundles.items():
        if given := [*(f"{side}_{name}" for name in _own(side, flags)), *shared]:
            raise UserError(
                f"{one_line(str(source))} is a bundle and is read as it is, so {flag(given[0])} would do nothing. "
                "Name the files that it was made from"
            )
