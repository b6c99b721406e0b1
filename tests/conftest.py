import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support")

from support.backends import BACKENDS  # noqa: E402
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
            if name.startswith(
                ("ANTHROPIC_", "CLAUDE_", "COSTSCOUT_", "AWS_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_", "CLOUD_ML", "AZURE_")
            ):
                patch.delenv(name)
        patch.setenv("ANTHROPIC_API_KEY", KEY)
        patch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:9")
        patch.setenv("COSTSCOUT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        # Should a test fail to give a cloud's client its dummy credentials, it must not look for others.
        nowhere = tmp_path_factory.mktemp("no-credentials") / "none"
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS"):
            patch.setenv(name, str(nowhere))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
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


@pytest.fixture
def use_backend(cli, server):
    """Makes the server play that back end, and points the command at it."""

    def use(backend):
        server.backend, cli.environment = backend, backend.environment(server.url)
        return backend

    return use


@pytest.fixture(params=BACKENDS)
def backend(request, use_backend):
    return use_backend(BACKENDS[request.param]())


@pytest.fixture
def short_waits(monkeypatch):
    """Records the waits between attempts and does not sit them out. Works only in the test's own process."""
    waits = []

    async def note(halt, seconds):
        waits.append(seconds)
        halt.check()

    monkeypatch.setattr("costscout.providers.halt.Halt.sleep", note)
    monkeypatch.setattr("costscout.providers.pacing.CallSlots.pause", lambda slots, seconds: None)
    return waits
