"""How well and how fast search finds a clause.

    python tests/benchmarks/search.py accuracy CORPUS
    python tests/benchmarks/search.py speed [--sections 100000] [--files 400]

Accuracy: an Indiana pay item's first three digits name its specification section. Given the description alone, is that
section among the first three documents? The ranking's weights were chosen on the tuning half only.

Speed: generated sections of about 850 characters, whose words follow Zipf's law as those of real text do.
"""

import argparse
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

from costscout.bundles.bundle import open_bundle
from costscout.bundles.lookup import look_up

SYLLABLES = [onset + vowel + coda for onset in "bdfghklmnprstv" for vowel in "aeiouøä" for coda in ("", "n", "r", "st")]
ENDINGS = ("", "", "en", "er", "et", "ene", "s", "ing")
COMMAND = "import sys; from costscout.cli.app import main; sys.argv[0] = 'costscout'; main()"


def pay_items(corpus: Path) -> dict[str, str]:
    from python_calamine import CalamineWorkbook

    workbook = CalamineWorkbook.from_path(corpus / "schedules" / "us-indot-bidtabs.xls")
    return {
        code: description
        for code, description, *_ in workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]
    }


def accuracy(corpus: Path) -> None:
    bundle = open_bundle(corpus / "indot-b42780")
    sections = {Path(path).name[:3] for path in bundle.paths()}
    halves: dict[str, list[bool]] = {"tuning half": [], "held-out half": []}
    for code, description in pay_items(corpus).items():
        if code[:3] in sections:
            documents = list(dict.fromkeys(hit.path for hit in look_up(bundle, description, 8).hits))
            found = any(Path(path).name.startswith(code[:3]) for path in documents[:3])
            halves["held-out half" if zlib.crc32(code.encode()) % 2 else "tuning half"].append(found)
    for name, outcomes in (halves | {"all": [*itertools.chain(*halves.values())]}).items():
        print(f"{name:14} {sum(outcomes)} of {len(outcomes)} = {statistics.mean(outcomes):.1%}")


def generate(root: Path, sections: int, files: int) -> list[str]:
    """Writes the bundle, and returns queries of two to six words taken from its sections."""
    rng = random.Random(1)
    stems = ["".join(rng.choices(SYLLABLES, k=rng.choice((2, 2, 3)))) for _ in range(40_000)]
    words = [rng.choice(stems) * (rng.random() < 0.3) + rng.choice(stems) + rng.choice(ENDINGS) for _ in range(200_000)]
    words[:100] = rng.sample(SYLLABLES, 100)
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    queries = []
    for file in range(files):
        text = f"---\ntype: Specification\ntitle: {file} {' '.join(rng.choices(words, cum_weights=zipf, k=3))}\n---\n"
        for section in range(sections // files):
            body = rng.choices(words, cum_weights=zipf, k=105)
            text += f"\n## {file % 1000}.{section % 1000} {body[0].title()} {body[1]}\n\n{' '.join(body[2:])}.\n"
            queries.append(" ".join(body[50 : 50 + rng.randint(2, 6)]))
        path = root / f"part-{file // 500}" / f"document-{file}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return rng.sample(queries, min(300, len(queries)))


def timed(action, *arguments, **options) -> tuple[float, float]:
    """Wall and processor seconds, those of child processes included."""

    def clocks() -> tuple[float, float]:
        times = os.times()
        return time.perf_counter(), time.process_time() + times.children_user + times.children_system

    before = clocks()
    action(*arguments, **options)
    after = clocks()
    return after[0] - before[0], after[1] - before[1]


def speed(root: Path, sections: int, files: int) -> None:
    queries = generate(root, sections, files)
    time.sleep(0.1)  # Files written this instant are read again at every opening.
    print(f"{sections:,} sections in {files:,} files; wall, then processor time")
    print("first search   {:.1f} s, {:.1f} s".format(*timed(lambda: open_bundle(root).search(queries[0]))))
    print("opening again  {:.3f} s, {:.3f} s".format(*timed(lambda: open_bundle(root).search(queries[0]))))
    bundle = open_bundle(root)
    bundle.search(queries[0])
    wall, processor = zip(*(timed(look_up, bundle, query, 8) for query in queries), strict=True)
    for name, rank in (("median", 9), ("p95", 18)):
        figures = (1000 * statistics.quantiles(times, n=20)[rank] for times in (wall, processor))
        print("query {:8} {:.1f} ms, {:.1f} ms".format(name, *figures))
    command = [sys.executable, "-c", COMMAND, "search", str(root), queries[1]]
    best = min(timed(subprocess.run, command, check=True, capture_output=True) for _ in range(5))
    print("whole command  {:.2f} s, {:.2f} s (best of 5)".format(*best))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    measures = parser.add_subparsers(dest="measure", required=True)
    measures.add_parser("accuracy").add_argument("corpus", type=Path)
    sizes = measures.add_parser("speed")
    sizes.add_argument("--sections", type=int, default=100_000)
    sizes.add_argument("--files", type=int, default=400)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["COSTSCOUT_CACHE_DIR"] = str(Path(scratch, "cache"))
        if options.measure == "accuracy":
            accuracy(options.corpus)
        else:
            speed(Path(scratch, "bundle"), options.sections, options.files)


if __name__ == "__main__":
    main()
