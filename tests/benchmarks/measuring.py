"""Running a command where it can reach no real service, timing it, and printing tables."""

import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from support.server import KEY

COSTSCOUT = Path(sys.executable).with_name("costscout")
SCRATCHPAD = Path(__file__).parents[2] / "scratchpad"
NO_LIMITS = ("--max-cost", "100000", "--max-turns", "10000")

_FOREIGN = ("ANTHROPIC_", "CLAUDE_", "COSTSCOUT_", "LANGSMITH_", "LANGCHAIN_", "OTEL_", "PYTHONDONTWRITEBYTECODE")
_NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "ENABLE_INSTRUMENTATION": "false",
    "AGENT_FRAMEWORK_USER_AGENT_DISABLED": "true",
}


@contextmanager
def sealed_folder() -> Iterator[Path]:
    """A folder to work in, and an environment without the user's key, endpoint, settings or cache."""
    for name in [name for name in os.environ if name.startswith(_FOREIGN)]:
        del os.environ[name]
    # Not the system's temporary folder, which may be in memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=SCRATCHPAD) as folder:
        os.environ.update(_NO_TELEMETRY, ANTHROPIC_API_KEY=KEY, ANTHROPIC_BASE_URL="http://127.0.0.1:9")
        os.environ["COSTSCOUT_CACHE_DIR"] = str(Path(folder, "cache"))
        yield Path(folder)


def start(command: Sequence[object], folder: Path, url: str | None = None) -> subprocess.Popen:
    environment = os.environ | ({"ANTHROPIC_BASE_URL": url} if url else {})
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, encoding="utf-8", **pipes)


def finish(process: subprocess.Popen, typed: str = "", code: int = 0) -> str:
    stdout, stderr = process.communicate(typed)
    assert process.returncode == code, f"{process.args} ended with {process.returncode}:\n{stderr[-3000:]}"
    return stdout


def seconds(command: Sequence[object], folder: Path, shows: str = "", url: str | None = None, typed: str = "") -> float:
    """The wall time of a whole process, whose output must hold `shows`."""
    began = time.perf_counter()
    stdout = finish(start(command, folder, url), typed)
    elapsed = time.perf_counter() - began
    assert shows in stdout, f"{command} did not print {shows!r}:\n{stdout[-3000:]}"
    return elapsed


def medians(rounds: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}


def machine() -> str:
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    return f"{system}, Python {platform.python_version()}, load {os.getloadavg()[0]:.2f}"


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """As markdown; the first row is the header."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in (rows[0], ["-" * width for width in widths], *rows[1:]):
        print("|", " | ".join(map(str.ljust, row, widths)), "|")
