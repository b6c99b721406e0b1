import shutil

import pytest

from support.cli import Cli
from support.drawings import write_pack


@pytest.fixture(scope="session")
def ingested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    Cli(folder, "http://127.0.0.1:9")("ingest", write_pack(folder / "pack"), "--out", "job", "--currency", "EUR").ok()
    shutil.rmtree(folder / "pack")
    return folder / "job"


@pytest.fixture
def job(cli, ingested):
    """A bundle whose pack is gone."""
    return shutil.copytree(ingested, cli.folder / "job")
