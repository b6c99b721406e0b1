"""The processor time and memory of a command."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

# A child's peak memory starts at that of the process that forked it, so a small process does the forking.
_MEASURE = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""


class Usage(NamedTuple):
    cpu: float
    """In seconds, with the command's worker processes."""
    megabytes: float
    """Of the largest process."""


def usage_of(command: Sequence[object], folder: Path | None = None) -> Usage:
    measuring = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
    result = subprocess.run(measuring, cwd=folder, capture_output=True, encoding="utf-8", check=True)
    status, cpu, peak = result.stdout.split()
    assert status == "0", f"{command} failed:\n{result.stderr[-3000:]}"
    return Usage(float(cpu), int(peak) / 2 ** (20 if sys.platform == "darwin" else 10))
