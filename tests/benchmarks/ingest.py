"""Time and memory of ingest.

    python tests/benchmarks/ingest.py                                             generated packs
    python tests/benchmarks/ingest.py --pack FOLDER                               a real pack, such as San Francisco's
    python tests/benchmarks/ingest.py --pdf FILE --pick N [--markitdown PROGRAM]  one long PDF

CPU time covers the worker processes too; memory is the largest process's.
"""

import argparse
import shutil
import sys
from pathlib import Path
from random import Random

sys.path.remove(str(Path(__file__).resolve().parent))  # From there, this file would hide the `ingest` tests.
sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.measuring import COSTSCOUT, machine, sealed_folder
from benchmarks.usage import usage_of
from ingest.specimens import pdf

WORDS = ["concrete", "shall", "be", "placed", "in", "layers", "of", "the", "subgrade", "and", "cured", "steel", "kerb"]
FILES_IN_PACK = 20


def measure(label, *commands):
    walls, cpus, peaks = zip(*map(usage_of, commands), strict=True)
    print(f"{label:<40}{sum(walls):7.1f} s wall{sum(cpus):7.1f} s CPU{max(peaks):6.0f} MB", flush=True)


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


def measure_real_pack(pack, folder):
    """In each folder in turn, the PDF of middling size is changed by adding a comment to its end."""
    source = shutil.copytree(pack, folder / "pack", copy_function=shutil.copyfile)
    command = [COSTSCOUT, "ingest", source, "--out", folder / "bundle"]
    measure(f"{pack.name}, {sum(path.is_file() for path in source.rglob('*'))} files", command)
    measure("first search", [COSTSCOUT, "search", folder / "bundle", "concrete"])
    measure("again, unchanged", command)
    for part in sorted({path.parent for path in source.rglob("*.pdf")}):
        files = sorted(part.glob("*.pdf"), key=lambda path: (path.stat().st_size, path.name))
        with files[len(files) // 2].open("ab") as file:
            file.write(b"\n% amended\n")
        measure(f"again, 1 file changed in {part.name}/", command)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pack", type=Path)
    parser.add_argument("--pdf", type=Path)
    parser.add_argument("--pick", default="1")
    parser.add_argument("--markitdown", type=Path)
    arguments = parser.parse_args()
    print(machine())
    with sealed_folder() as folder:
        if arguments.pack:
            return measure_real_pack(arguments.pack, folder)
        if not arguments.pdf:
            return measure_packs(folder)
        ingest = [COSTSCOUT, "ingest", arguments.pdf, "--out", folder / "bundle", "--pick", arguments.pick]
        measure("ingest and first search", ingest, [COSTSCOUT, "search", folder / "bundle", "concrete"])
        if arguments.markitdown:
            measure("markitdown", [arguments.markitdown, arguments.pdf])


if __name__ == "__main__":
    main()
