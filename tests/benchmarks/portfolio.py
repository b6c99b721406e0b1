"""How a portfolio scales. Each case runs the real command in a process of its own.

    python tests/benchmarks/portfolio.py indiana CORPUS [--keep DIR]
    python tests/benchmarks/portfolio.py scale [--projects 100 1000]
    python tests/benchmarks/portfolio.py slow [--projects 100] [--delay 0.5] [--concurrency 8]

Indiana: the lowest bid for each of 24 real contracts, screened with --offline.
Scale: small generated projects against a stand-in API on loopback that answers at once. It runs in this process.
Slow: the same with a delay on each call. The ideal is calls × delay / concurrency, with no start-up and no tail.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.portfolios import CALLS_PER_PROJECT, thrifty, write_project
from support.server import KEY, Server


@dataclass(frozen=True)
class Measured:
    wall: float
    cpu: float
    megabytes: float
    result: dict

    def __str__(self) -> str:
        figures = f"{self.wall:6.1f} s wall, {self.cpu:6.1f} s CPU, {self.megabytes:4.0f} MB at peak"
        return f"{figures} (load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores)"


def measure(work: Path, *options: str, url: str = "http://127.0.0.1:9") -> Measured:
    """Runs the portfolio in `work/projects`. No setting, key or endpoint of the user's has a part in it."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ANTHROPIC", "COSTSCOUT"))}
    environment |= {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": url, "COSTSCOUT_CACHE_DIR": str(work / "cache")}
    command = [sys.executable, "-m", "costscout", "portfolio", "projects", "--run-id", "p", *options]
    with (work / "stdout").open("w") as stdout, (work / "stderr").open("w") as stderr:
        began = time.monotonic()
        process = subprocess.Popen(command, cwd=work, env=environment, stdout=stdout, stderr=stderr)
        _, status, used = os.wait4(process.pid, 0)
        wall = time.monotonic() - began
    if status:
        sys.exit((work / "stderr").read_text()[-3000:])
    megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    result = json.loads((work / "outbox" / "p-portfolio.json").read_bytes())
    return Measured(wall, used.ru_utime + used.ru_stime, megabytes, result)


def indiana(work: Path, corpus: Path) -> None:
    from costscout.ingest.options import IngestOptions
    from costscout.ingest.pipeline import ingest
    from costscout.ingest.schedules.reader import ReadOptions, read_price_sets

    tabulation = corpus / "schedules" / "us-indot-bidtabs.xls"
    bids = enumerate(read_price_sets(tabulation, ReadOptions()), 1)
    dearest_first = sorted(bids, key=lambda bid: bid[1].total, reverse=True)
    lowest = {bid.label.split(", ")[1]: pick for pick, bid in dearest_first}  # a label is sheet, contract, bidder
    began = time.monotonic()
    for contract, pick in lowest.items():
        ingest([tabulation], work / "projects" / contract, IngestOptions(pick=pick, currency="USD"))
    print(f"ingest of {len(lowest)} contracts: {time.monotonic() - began:.1f} s wall")
    first = measure(work, "--offline")
    (total,) = first.result["totals"]
    print(f"offline: {first}\n  again: {measure(work, '--offline')}")
    print(f"USD {float(total['baseline_total']):,.0f} screened; {len(first.result['price_gaps'])} price gaps listed")


def against_server(work: Path, projects: int, delay: float, concurrency: int) -> tuple[Measured, Server]:
    for number in range(projects):
        write_project(work / "projects" / f"site-{number:04}", area=100 + number, granite_rate=90 + number * 37 % 120)
    with Server(lambda request: replace(thrifty(request), delay=delay), keeps_requests=False) as server:
        measured = measure(work, "--max-cost", "100000", "--concurrency", str(concurrency), url=server.url)
    assert server.count == projects * CALLS_PER_PROJECT and len(measured.result["proposals"]) == projects
    return measured, server


def scale(work: Path, sizes: list[int]) -> None:
    for projects in sizes:
        measured, _ = against_server(work / str(projects), projects, delay=0, concurrency=8)
        each = f"{1000 * measured.wall / projects:.0f} ms wall and {1000 * measured.cpu / projects:.0f} ms CPU each"
        print(f"{projects:5} projects: {measured}; {each}")
        print(f"{'again':>14}: {measure(work / str(projects))}")


def slow(work: Path, projects: int, delay: float, concurrency: int) -> None:
    measured, server = against_server(work, projects, delay, concurrency)
    ideal = server.count * delay / concurrency
    print(f"{server.count} calls of {delay} s, {server.most_in_flight} at once at most: {measured}")
    print(f"{measured.wall / ideal:.2f} times the ideal of {ideal:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cases = parser.add_subparsers(required=True)
    options = {case: cases.add_parser(case.__name__) for case in (indiana, scale, slow)}
    for case, own in options.items():
        own.set_defaults(case=case)
        own.add_argument("--keep", type=Path, metavar="DIR", help="work in this new folder, and leave it")
    options[indiana].add_argument("corpus", type=Path)
    options[scale].add_argument("--projects", dest="sizes", type=int, nargs="+", default=[100, 1000])
    options[slow].add_argument("--projects", type=int, default=100)
    options[slow].add_argument("--delay", type=float, default=0.5)
    options[slow].add_argument("--concurrency", type=int, default=8)
    arguments = vars(parser.parse_args())
    case, keep = arguments.pop("case"), arguments.pop("keep")
    with tempfile.TemporaryDirectory() as scratch:
        case(keep.resolve() if keep else Path(scratch), **arguments)


if __name__ == "__main__":
    main()
