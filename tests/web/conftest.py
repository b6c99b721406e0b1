import pytest

from costscout.web.server import new_token, serving
from costscout.web.visits import Site
from costscout.workflows.sources import Importer
from costscout.workflows.view.open_runs import OpenRuns
from pictures.conftest import ingested, job  # noqa: F401
from reports.conftest import finished, recorded  # noqa: F401
from support.viewing import Visitor


@pytest.fixture
def visitor(cli, caplog):
    """Of the real server on the `cli`'s outbox, in this process, which is quick. `test_command.py` runs the command."""
    outbox = cli.folder / "outbox"
    site = Site(outbox, new_token(), OpenRuns(Importer(outbox), {}), chat_window=12, who="Ann")
    with serving(site, 0) as origin, (visiting := Visitor(f"{origin}/?token={site.token}")).client:
        yield visiting
    assert not [each for each in caplog.get_records("call") if each.exc_info]
