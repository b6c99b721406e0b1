import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

from support.browser import browser, chromium  # noqa: E402, F401
from support.cli import Cli  # noqa: E402
from support.server import KEY, Server  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def sealed_environment(tmp_path_factory):
    """No test, and no process that one starts, sees a real key, a real endpoint or the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("ANTHROPIC_", "CLAUDE_", "COSTSCOUT_")):
                patch.delenv(name)
        patch.setenv("ANTHROPIC_API_KEY", KEY)
        patch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
        patch.setenv("COSTSCOUT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def corpus():
    folder = Path(__file__).parents[2] / "shared" / "corpus"
    if not folder.is_dir():
        pytest.skip("needs the corpus of real files in ../shared/corpus")
    return folder


@pytest.fixture
def server():
    with Server() as running:
        yield running
    assert running.rejected == [], "the real API would have rejected a request"


@pytest.fixture
def cli(tmp_path, server):
    return Cli(tmp_path, server.url)
