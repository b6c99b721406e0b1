import json
import shutil

import pytest

from support.histories import write_history


@pytest.fixture(scope="session")
def shared_store(tmp_path_factory):
    return write_history(tmp_path_factory.mktemp("rates") / "rates.db")


@pytest.fixture
def store(shared_store, tmp_path):
    """Forty made-up contracts, in `rates.db` of the test's folder."""
    return shutil.copy(shared_store, tmp_path / "rates.db")


@pytest.fixture
def rates(cli):
    """Runs a `rates` command on that file."""
    return lambda *arguments, **options: cli("rates", *arguments, "--rates", "rates.db", **options)


@pytest.fixture
def held(rates):
    return lambda: json.loads(rates("list", "--json").ok().stdout)
