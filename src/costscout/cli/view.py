"""`view`: the outbox in a browser."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from costscout.base.errors import Interrupted, UserError
from costscout.base.signals import SIGNALS
from costscout.cli.console import show, tell
from costscout.cli.options import MovedBundles, Outbox
from costscout.cli.review import Signatory, signatory


def view(
    run: Annotated[
        str | None, Argument(metavar="RUN", help="A run or portfolio to open at once, or any of a run's files.")
    ] = None,
    port: Annotated[
        int,
        Option(metavar="N", min=0, max=65535, help="The port on 127.0.0.1.  [default: a free one]", show_default=False),
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    by: Signatory = None,
    outbox: Outbox = None,
    bundle: MovedBundles = None,
) -> None:
    """Read your runs and decide on proposals in a browser.

    It prints its address, which works on this machine only, and serves until Ctrl-C. Needs no key.

    Example: costscout view 20270102-093000-4f2a
    """
    import threading
    import webbrowser
    from urllib.parse import quote

    from costscout.cli.config import Configuration, outbox_from
    from costscout.web.requests import ServerState
    from costscout.web.server import new_token, serving, warm_up
    from costscout.workflows.sources import Importer
    from costscout.workflows.view.open_runs import OpenRuns

    folder, group, name = _first_page(run, outbox_from(outbox))
    if bundle and group != "runs":
        raise UserError("--bundle goes with a RUN")
    runs = OpenRuns(Importer(folder), {name: bundle or []})
    state = ServerState(folder, new_token(), runs, Configuration({}).settings.window, signatory(by))
    if group == "runs":  # Opened now, so that its faults show in the terminal and its first page is quick.
        (opened := runs.named(name)).now()
        if bundle and opened.problem:
            raise opened.problem
    else:
        warm_up(folder)
    with SIGNALS.deferred(), serving(state, port) as origin, suppress(Interrupted), SIGNALS.immediate():
        address = f"{origin}/{group and f'{group}/{quote(name)}'}?token={state.token}"
        show(address)
        tell("Anyone on this machine with that address can read and decide. Stop with Ctrl-C.")
        if not no_browser:  # in a thread, since a browser in the terminal returns only when it is closed
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        while True:
            time.sleep(1)


def _first_page(run: str | None, outbox: Path) -> tuple[Path, str, str]:
    """The outbox to serve, then "runs" or "portfolios", and the name to open. The last two are empty for no name."""
    import os

    from costscout.records.outbox import RunFiles, find_run
    from costscout.results.portfolio import PortfolioFiles

    if run is None:
        if os.path.lexists(outbox) and not outbox.is_dir():
            raise UserError(f"{outbox} is a file, and an outbox is a folder", options=["outbox"])
        return outbox, "", ""
    is_run, is_portfolio = map(os.path.isfile, (RunFiles(outbox, run).records, PortfolioFiles(outbox, run).result))
    if is_portfolio and not is_run and Path(run).name == run:
        return outbox, "portfolios", run
    files = find_run(run, outbox)
    return files.outbox, "runs", files.run_id
