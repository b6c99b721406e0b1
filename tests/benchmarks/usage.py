"""The time and memory of a command."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# A small process does the forking, since a child's peak memory starts at its parent's. On Linux it also adopts the
# workers that workers have started, whose time would otherwise go uncounted.
_MEASURE = """
import contextlib, ctypes, os, resource, subprocess, sys, time
if sys.platform == "linux":
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER
began = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
wall = time.perf_counter() - began
with contextlib.suppress(ChildProcessError):
    while True:
        os.wait()
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(code, wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Usage(NamedTuple):
    wall: float
    cpu: float
    """In seconds, with the command's worker processes."""
    megabytes: float
    """Of the largest process."""


def usage_of(command: Sequence[object], folder: Path | None = None) -> Usage:
    measuring = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    result = subprocess.run(measuring, cwd=folder, capture_output=True, encoding="utf-8", check=True)
    status, wall, cpu, peak = result.stdout.split()
    assert status == "0", f"{command} failed:\n{result.stderr[-3000:]}"
    return Usage(float(wall), float(cpu), int(peak) / 2 ** (20 if sys.platform == "darwin" else 10))
