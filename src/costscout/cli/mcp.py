"""`costscout mcp`."""

from importlib.util import find_spec
from typing import Annotated

from typer import Option

from costscout.cli.options import IMPORT_OPTIONS, Bundles, Flags, Outbox, taking


@taking(IMPORT_OPTIONS)
def mcp(
    bundles: Bundles,
    flags: Flags,
    outbox: Outbox = None,
    run_id: Annotated[
        str | None, Option(metavar="ID", help="Later connections become ID-2, ID-3 and so on.  [default: a new id]")
    ] = None,
) -> None:
    """Serve the tools to an MCP client over stdio. Needs no key.

    Your own assistant reads the documents and proposes; code checks and counts. A connection is recorded as a run, for
    `explain`, `review` and `report`. Give absolute paths: a client may start this in any folder.

    Example: costscout mcp /projects/bridge --outbox /projects/outbox
    """
    from costscout.errors import UserError

    if find_spec("mcp") is None:
        raise UserError("the MCP server needs the `mcp` extra. Install costscout[mcp] in place of costscout")

    from costscout.cli.mcp_host import host

    host(bundles, outbox, run_id, flags)
