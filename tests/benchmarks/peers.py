"""costscout beside LangGraph and Microsoft Agent Framework, against the targets. Exits 1 if one is missed."""

import argparse
import statistics
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from benchmarks import search
from benchmarks.contest import (
    AGENT_FRAMEWORK,
    LANGGRAPH,
    OURS,
    PEERS,
    RUN_ID,
    Performance,
    contest,
    follow,
    install_peers,
)
from benchmarks.measuring import COSTSCOUT, machine, medians, print_table, progress, sealed_folder, seconds
from benchmarks.stand_in import Plan
from benchmarks.tender import ID, Tender
from costscout.bundles.bundle import open_bundle

TURNS = 200
TENDER = Tender(document_count=TURNS, line_count=500)
STANDARD_RUN = Plan(TENDER, seconds_per_reply=0.3)
LONG_CONVERSATION = Plan(TENDER, navigator_reads=TURNS, leads=0)
CONTENDERS = (OURS, LANGGRAPH, AGENT_FRAMEWORK)
IMPORT = "`import anthropic`"
_STARTS = 9


@dataclass(frozen=True)
class Row:
    measure: str
    figures: dict[str, float]
    unit: str
    """A format for the figures."""
    most: float | None
    """The target, if there is one: for costscout's figure over `base`, or for the figure itself without a base."""
    base: tuple[str, float] | None = None

    @property
    def ratio(self) -> float:
        return self.figures[OURS] / (self.base[1] if self.base else 1)

    @property
    def met(self) -> bool:
        return self.most is None or self.ratio <= self.most

    def cells(self) -> list[str]:
        figures = [self.unit.format(self.figures[name]) if name in self.figures else "" for name in CONTENDERS]
        ratio = f"{self.ratio:.2f} of {self.base[0]} ({self.unit.format(self.base[1])})" if self.base else ""
        if self.most is None:
            return [self.measure, *figures, ratio, "", ""]
        target = f"{self.most:.2f}" if self.base else self.unit.format(self.most)
        return [self.measure, *figures, ratio, f"≤ {target}", "met" if self.met else "MISSED"]


def standard_run(bundle: Path, folder: Path) -> list[Row]:
    progress(f"The standard run: {STANDARD_RUN.calls} calls, {STANDARD_RUN.longest_chain} in its longest chain")
    results = contest(STANDARD_RUN, bundle, folder)
    documented = results | {name: follow(STANDARD_RUN, name, folder, "--caching", "documented") for name in PEERS}
    best = documented | {AGENT_FRAMEWORK: follow(STANDARD_RUN, AGENT_FRAMEWORK, folder, "--caching", "passed-on")}
    assert all(each.bill_for_reads for each in (*documented.values(), *best.values())), "a cache was never read"
    times = {name: each.seconds for name, each in results.items()}
    uncached = ("the same requests uncached", float(results[OURS].uncached_bill))
    chain = ("the longest chain", STANDARD_RUN.longest_chain * STANDARD_RUN.seconds_per_reply)
    return [
        Row("Input bill of the standard run", _bills(results), "${:.2f}", 1 / 4, uncached),
        _beside_the_cheaper_peer("The same, with the caching in the peers' docs", _bills(documented)),
        _beside_the_cheaper_peer("The same, with Agent Framework passing on the API's own option", _bills(best)),
        Row("Of that, for reading the cache", {n: float(e.bill_for_reads) for n, e in best.items()}, "${:.2f}", None),
        Row("Wall time from the first request", times, "{:.2f} s", 1.15, chain),
    ]


def _bills(results: dict[str, Performance]) -> dict[str, float]:
    return {name: float(each.bill) for name, each in results.items()}


def _beside_the_cheaper_peer(measure: str, bills: dict[str, float]) -> Row:
    cheaper = min(PEERS, key=bills.get)
    return Row(measure, bills, "${:.2f}", None, (f"{cheaper}'s", bills[cheaper]))


def long_conversation(bundle: Path, folder: Path, rounds: int) -> list[Row]:
    progress(f"A conversation of {TURNS} turns")
    results = [contest(LONG_CONVERSATION, bundle, folder / f"long-{number}") for number in range(rounds)]
    cpu = medians([{name: 1000 * each.cpu_per_turn for name, each in result.items()} for result in results])
    disk = {name: each.stored_bytes / 1e6 for name, each in results[0].items()}
    return [
        Row(f"CPU for each turn at {TURNS} turns", cpu, "{:.2f} ms", 0.28, ("LangGraph's", cpu[LANGGRAPH])),
        Row(f"Disk for {results[0][OURS].result_bytes / 1e6:.2f} MB of tool results", disk, "{:.3f} MB", 1),
    ]


def short_commands(folder: Path) -> list[Row]:
    """`folder` holds the outbox of the long conversation."""
    progress("Start-up and replay")
    commands = {name: ([*driver, "--help"], "usage") for name, driver in PEERS.items()} | {
        IMPORT: ([sys.executable, "-c", "import anthropic"], ""),
        OURS: ([COSTSCOUT, "--help"], "Usage"),
        "replay": ([COSTSCOUT, "replay", RUN_ID], TENDER.path(TURNS - 1)),
    }
    # In turns, so that a busy moment hits all alike.
    times = medians(
        [{name: seconds(line, folder, shows) for name, (line, shows) in commands.items()} for _ in range(_STARTS)]
    )
    return [
        Row("`--help`", times, "{:.2f} s", 1 / 4, (IMPORT, times[IMPORT])),
        Row(f"`replay` of {TURNS} turns", {OURS: times["replay"]}, "{:.2f} s", 1 / 2, (IMPORT, times[IMPORT])),
    ]


def large_search(folder: Path) -> list[Row]:
    progress("Search in 100,000 sections")
    queries = search.generate(folder / "sections", sections=100_000, files=400)
    time.sleep(0.1)  # files written this instant are read again at every opening
    bundle = open_bundle(folder / "sections")
    assert all(map(bundle.search, queries[:10])), "search misses words that stand in the documents"
    times = [1000 * search.timed(bundle.search, query)[0] for query in queries[10:]]
    whole = [seconds([COSTSCOUT, "search", "sections", query], folder, ".md") for query in queries[:_STARTS]]
    return [
        Row("Search in 100,000 sections, p95", {OURS: statistics.quantiles(times, n=20)[-1]}, "{:.1f} ms", 20),
        Row("The whole `search` command there", {OURS: statistics.median(whole)}, "{:.2f} s", 0.6),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="how often the long conversation is held")
    rounds = parser.parse_args().rounds
    install_peers()
    print(f"{machine()}. The model is a stand-in on loopback.\n")
    with sealed_folder() as folder:
        bundle = TENDER.write_bundle(folder / ID)
        rows = [*standard_run(bundle, folder / "standard"), *long_conversation(bundle, folder, rounds)]
        rows += [*short_commands(folder / "long-0"), *large_search(folder)]
    print_table([["Measure", *CONTENDERS, "Ratio", "Target", ""], *(row.cells() for row in rows)])
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
