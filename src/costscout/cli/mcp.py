"""`costscout mcp`."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option

from costscout.base.errors import Interrupted, UserError
from costscout.base.signals import SIGNALS
from costscout.cli.console import command_for, tell, tell_written
from costscout.cli.ingest import importer
from costscout.cli.options import IMPORT_OPTIONS, PICTURE_OPTIONS, RATES_OPTIONS, Bundles, Flags, Outbox, taking


@taking(RATES_OPTIONS | PICTURE_OPTIONS | IMPORT_OPTIONS)
def mcp(
    bundles: Bundles,
    flags: Flags,
    outbox: Outbox = None,
    run_id: Annotated[
        str | None, Option(metavar="ID", help="Later connections become ID-2, ID-3 and so on.  [default: a new id]")
    ] = None,
) -> None:
    """Let your own AI assistant study a tender, as an MCP server over stdio. Needs no key.

    The assistant reads the documents and proposes, and code checks and counts. A connection is recorded as a run, for
    `explain`, `review` and `report`. Give absolute paths: a client may start this in any folder.

    Example: costscout mcp /projects/bridge --outbox /projects/outbox
    """
    if find_spec("mcp") is None:
        raise UserError("the MCP server needs the `mcp` extra. Install costscout[mcp]: see docs/reference/install.md")

    from costscout.cli.config import outbox_from, pictures_from, rates_from
    from costscout.workflows.mcp.server import serve

    pictures = pictures_from(flags.get("pictures"))
    rates = str(store.absolute()) if (store := rates_from(flags.get("rates"))) else None
    given = importer(outbox_from(outbox).absolute(), flags)
    if files := serve(bundles, run_id, given, tell, pictures=pictures, rates=rates):
        tell_written(files.existing())
        tell(f"Nothing was debated. Decide on the proposals with: {command_for(files, 'review')}")
    else:
        tell("No tool was called, so no run is kept.")
    if SIGNALS.received:
        raise Interrupted(SIGNALS.received)
