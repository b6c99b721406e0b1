"""Time and memory of ingest: `python tests/benchmarks/ingest.py [--pdf FILE --pick N [--markitdown PROGRAM]]`.

Without a PDF it measures generated packs. CPU time covers the worker processes too; memory is the largest process's.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from random import Random

sys.path.remove(str(Path(__file__).resolve().parent))  # From there, this file would hide the `ingest` tests.
sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.measuring import COSTSCOUT, machine, sealed_folder
from ingest.specimens import pdf

WORDS = ["concrete", "shall", "be", "placed", "in", "layers", "of", "the", "subgrade", "and", "cured", "steel", "kerb"]
FILES_IN_PACK = 20


def measure(label, *commands):
    began, cpu, peak = time.perf_counter(), 0.0, 0
    for command in commands:
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, f"{command} failed"
        cpu, peak = cpu + usage.ru_utime + usage.ru_stime, max(peak, usage.ru_maxrss)
    megabytes = peak / 2 ** (20 if sys.platform == "darwin" else 10)
    print(f"{label:<40}{time.perf_counter() - began:7.1f} s wall{cpu:7.1f} s CPU{megabytes:6.0f} MB", flush=True)


def specification(pages, seed):
    random = Random(seed)

    def clause(number):
        lines = (" ".join(random.choices(WORDS, k=13)) for _ in range(9))
        return [f"{number} Requirements", "", *lines, ""]

    return pdf(*([line for n in range(1, 5) for line in clause(f"{page % 900 + 1}.{n}")] for page in range(pages)))


def measure_packs(folder):
    for pages in (2_500, 10_000):
        source = folder / f"pack-{pages}"
        source.mkdir()
        for number in range(FILES_IN_PACK):
            (source / f"volume-{number}.pdf").write_bytes(specification(pages // FILES_IN_PACK, number))
        command = [COSTSCOUT, "ingest", source, "--out", folder / f"bundle-{pages}"]
        measure(f"{pages:,} pages", command)
    measure("again, unchanged", command)
    (source / "volume-0.pdf").write_bytes(specification(pages // FILES_IN_PACK, "amended"))
    measure(f"again, 1 of {FILES_IN_PACK} files changed", command)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pdf", type=Path)
    parser.add_argument("--pick", default="1")
    parser.add_argument("--markitdown", type=Path)
    arguments = parser.parse_args()
    print(machine())
    with sealed_folder() as folder:
        if not arguments.pdf:
            return measure_packs(folder)
        ingest = [COSTSCOUT, "ingest", arguments.pdf, "--out", folder / "bundle", "--pick", arguments.pick]
        measure("ingest and first search", ingest, [COSTSCOUT, "search", folder / "bundle", "concrete"])
        if arguments.markitdown:
            measure("markitdown", [arguments.markitdown, arguments.pdf])


if __name__ == "__main__":
    main()
