"""How long `bids` takes, and how that grows. Exits 1 if a target is missed."""

import csv
import random
import resource
import statistics
import sys
from pathlib import Path

from benchmarks.measuring import COSTSCOUT, finish, machine, print_table, sealed_folder, start

CORPUS = Path(__file__).parents[3] / "shared" / "corpus" / "schedules"
MOST_SECONDS = 3
_REPEATS = 3
_BIDDERS = ("Alder Inc", "Birch LLC", "Cedar Co", "Dogwood Ltd")
_HEADER = ["Item", "Description", "Unit", "Quantity", "Unit Price", "Amount"]
_WORK = ("Excavation", "Asphalt", "Concrete", "Pipe", "Kerb", "Fence", "Marking", "Seeding")


def bids_for(lines: int, chance: random.Random) -> dict[str, list[list[object]]]:
    items = [
        (f"{n:05}", f"{chance.choice(_WORK)}, type {n}", "m", chance.randint(2, 900), chance.lognormvariate(3, 1.2))
        for n in range(lines)
    ]
    return {
        bidder: [
            [*item[:4], f"{cents / 100:.2f}", f"{cents * item[3] / 100:.2f}"]
            for item in items
            for cents in [round(100 * item[4] * chance.lognormvariate(0, 0.4)) + 2]
        ]
        for bidder in _BIDDERS
    }


def written(path: Path, rows: list[list[object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def letting(folder: Path, contracts: int) -> list[Path]:
    chance = random.Random(1)
    rows = [
        [f"C-{number}", bidder, *row]
        for number in range(contracts)
        for bidder, own in bids_for(90, chance).items()
        for row in own
    ]
    return [written(folder / f"letting-{contracts}.csv", [["Contract", "Bidder", *_HEADER], *rows])]


def shuffled_files(folder: Path, lines: int) -> list[Path]:
    chance = random.Random(2)
    return [
        written(folder / f"{bidder} {lines}.csv", [_HEADER, *chance.sample(rows, lines - 3)])
        for bidder, rows in bids_for(lines, chance).items()
    ]


def processor_seconds(files: list[Path], folder: Path, shows: str) -> float:
    def once() -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        assert shows in finish(start([COSTSCOUT, "bids", *files], folder))
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return statistics.median(once() for _ in range(_REPEATS))


def main() -> int:
    rows, is_met = [], True
    with sealed_folder() as folder:
        for name, make, size, shows in [
            ("A letting of {:,} contracts, each with 4 bids of 90 lines", letting, 24, "contracts"),
            ("Four files of {:,} lines, each shuffled and lacking three", shuffled_files, 1000, ": 4 bids\n"),
        ]:
            small, large = (processor_seconds(make(folder, n), folder, shows) for n in (size, size * 10))
            rows += [
                [name.format(size), f"{small:.1f}", ""],
                [name.format(size * 10), f"{large:.1f}", f"{large / small:.1f}"],
            ]
            is_met &= small <= MOST_SECONDS and large <= small * 10
        for file in sorted(CORPUS.glob("us-indot-bidtabs.*"), reverse=True):
            taken = processor_seconds([file], folder, "24 contracts, 104 bids")
            rows.append([f"Indiana's letting of 24 contracts, as {file.suffix[1:].upper()}", f"{taken:.1f}", ""])
            is_met &= taken <= MOST_SECONDS
    print(machine())
    print_table([["Input", "Seconds", "Growth"], *rows])
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
