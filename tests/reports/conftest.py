import shutil

import pytest

from support.cli import Cli
from support.models import BUNDLE, DEMO, ID


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A folder with a copy of the demo's bundle, a finished run on it, and that run's stdout."""
    folder = tmp_path_factory.mktemp("recorded") / "first"
    shutil.copytree(BUNDLE, folder / ID)
    ended = Cli(folder, "http://127.0.0.1:9")("run", ID, "--script", DEMO / "script.json", "--run-id", "r").ok()
    (folder / "stdout").write_text(ended.stdout, "utf-8")
    return folder.rename(folder.with_name("moved"))  # so that each copy of the run can find only its own bundle


@pytest.fixture
def finished(cli, recorded):
    """The `cli`, in a folder of its own with the finished run `r`."""
    shutil.copytree(recorded, cli.folder, dirs_exist_ok=True)
    return cli
