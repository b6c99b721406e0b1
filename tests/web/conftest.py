from pathlib import Path

import pytest

from costscout.web.requests import ServerState
from costscout.web.server import new_token, serving
from costscout.workflows.sources import Importer
from costscout.workflows.view.open_runs import OpenRuns
from pictures.conftest import ingested, job  # noqa: F401
from reports.conftest import finished, recorded  # noqa: F401
from support.viewing import Visitor


@pytest.fixture(scope="module")
def served():
    """One server for a file's tests, since starting and stopping it takes longer than most of them."""
    site = ServerState(Path(), new_token(), OpenRuns(Importer(Path()), {}), chat_window=12, who="")
    with serving(site, 0) as origin, (visiting := Visitor(f"{origin}/?token={site.token}")).client:
        yield site, visiting


@pytest.fixture
def visitor(cli, caplog, served, monkeypatch):
    """Of the real server on the `cli`'s outbox, in this process, which is quick. `test_command.py` runs the command."""
    monkeypatch.setattr("costscout.workflows.view.open_runs._PAUSE", 3600)  # Only tests that ask for it start a worker.
    (site, visiting), outbox = served, cli.folder / "outbox"
    site.outbox, site.runs, site.who = outbox, OpenRuns(Importer(outbox), {}), "Ann"
    yield visiting
    site.runs.close()
    assert not [each for each in caplog.get_records("call") if each.exc_info]
