"""The review page and the reports of a large run.

Exits 1 if, at the usual size, a page or a decision takes half a second.
"""

import argparse
import os
import shutil
import signal
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import orjson
import psutil

from benchmarks.measuring import COSTSCOUT, NO_LIMITS, finish, machine, print_table, progress, sealed_folder, start
from benchmarks.stand_in import Plan
from benchmarks.tender import ID, WORDS, Tender
from support.server import Reply, Request, Server, call, use
from support.viewing import Shown, Visitor

TARGET = 0.5
_REPEATS = 9
_OTHER_RUNS = 1000
_PROJECTS = 100
_ONCE = "Once: "
"""Marks what is no page, and so has no target."""


class Times(NamedTuple):
    wall: float
    cpu: float
    """The server's, in all its threads."""


def prepare(folder: Path, scale: int) -> None:
    """Every proposal has odds and a range, and a budget needs about a third of the savings, so that all is computed."""
    tender = Tender(document_count=100, line_count=10_000 * scale)
    plan = Plan(tender, leads=20, reads_per_lead=2, proposals_per_lead=25 * scale)
    budget = sum(Decimal(line["amount"]) for line in tender.lines) * Decimal("0.997")
    (tender.write_bundle(folder / ID) / "terms.toml").write_text(f"budget = {budget:.0f}\ncorrelation = 0.4\n")

    def model(request: Request) -> Reply:
        if request.role == "checker":
            number = sum(request.task.encode())
            asked = [call("raise_question", bundle_id=ID, kind="risk", text=f"Is {number} approved?")] * (
                number % 9 == 0
            )
            odds = (3 + number % 7) / 10
            return use(*asked, call("judge", decision="accept", reason="The clause allows it.", likelihood=odds))
        return plan(request)

    finish(start([COSTSCOUT, "demo", "--outbox", "demo", "--run-id", "d"], folder))
    (folder / "outbox").mkdir()
    for number in range(_OTHER_RUNS):
        for suffix in ("records.jsonl", "result.json"):
            shutil.copy(folder / "demo" / f"d-{suffix}", folder / "outbox" / f"other-{number}-{suffix}")
    for number in range(_PROJECTS * scale):
        Tender(document_count=1, line_count=20 + number % 50).write_bundle(folder / "projects" / f"project-{number}")
    finish(start([COSTSCOUT, "portfolio", "projects", "--offline", "--run-id", "p"], folder))
    with Server(model, keeps_requests=False) as server:
        finish(start([COSTSCOUT, "run", ID, "--run-id", "r", *NO_LIMITS], folder, server.url))


def cpu_of(server: psutil.Process, *, with_workers: bool = False) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (server, *(server.children() if with_workers else ())))


def timed(server: psutil.Process, request: Callable[[], Shown], shows: str, *, with_workers: bool = False) -> Times:
    began, used = time.perf_counter(), cpu_of(server, with_workers=with_workers)
    page = request()
    elapsed = Times(time.perf_counter() - began, cpu_of(server, with_workers=with_workers) - used)
    assert page.status == 200 and shows in page.response.text, (page.status, page.text()[:2000])
    return elapsed


def _sending(page: Shown, *button: object) -> Callable[[], Shown]:
    address, data = page.filled(*button)
    return lambda: Shown(page.visitor, page.visitor.client.post(address, data=data))


def first_opening(folder: Path) -> Times:
    process = start([COSTSCOUT, "view", "--no-browser"], folder)
    try:
        listed = Visitor(process.stdout.readline().strip()).open("/")
        return timed(psutil.Process(process.pid), lambda: listed.follow(ID), "Equal product")
    finally:
        process.terminate()
        process.communicate()


def measure(folder: Path) -> Iterator[tuple[str, list[Times]]]:
    yield "Opening the run from the list, the first time", [first_opening(folder) for _ in range(3)]
    began, process = time.perf_counter(), start([COSTSCOUT, "view", "r", "--no-browser"], folder)
    try:
        visitor, server = Visitor(process.stdout.readline().strip()), psutil.Process(process.pid)
        yield f"{_ONCE}starting with the run opened", [Times(time.perf_counter() - began, cpu_of(server))]
        pages = {
            "The proposals": ("/runs/r", "Equal product"),
            "A proposal's sheet": ("/runs/r/proposals/P1.1", "Equal product 0"),
            "The form to edit it": ("/runs/r/proposals/P1.1/edit", "Work that goes"),
            "The bill": ("/runs/r/bill?page=50", "L4950"),
            "A search in the bill": (f"/runs/r/bill?order=amount&q={WORDS[30]}", WORDS[30]),
            "A search in the proposals": ("/runs/r?q=product+12", "Equal product 12"),
            "The form to add one": ("/runs/r/add", "Work that goes"),
            "A line of the bill": ("/runs/r/bill/line?id=L1", "P1.1"),
            "The questions": ("/runs/r/questions", "approved?"),
            "Screening": ("/runs/r/screening", "Screening"),
            "A search in the documents": ("/runs/r/documents?q=equal+product", "section-"),
            "Evidence in its document": ("/runs/r/evidence/P1.1/1", "<mark"),
            "Drawings": ("/runs/r/drawings", "Drawings"),
            "Activity": ("/runs/r/activity", "hypothesiser-1"),
            "A conversation": ("/runs/r/activity/hypothesiser-1", "quick_validate"),
            "Reports": ("/runs/r/reports", "Issue"),
            "A portfolio": ("/portfolios/p", "project-1"),
            "Its workbook": ("/portfolios/p/reports/workbook", ""),
            "The list of runs": ("/", "project-"),
        }
        for name, (path, shows) in pages.items():
            yield name, [timed(server, lambda path=path: visitor.open(path), shows) for _ in range(_REPEATS)]

        checks = [_sending(visitor.open("/runs/r/proposals/P1.1/edit"), "Check")] * _REPEATS
        yield "Checking an edit", [timed(server, each, "Validated") for each in checks]
        listed, times = visitor.open("/runs/r"), []
        for number, row in enumerate(listed.soup.select(".agenda > li")[:_REPEATS]):
            time.sleep(0.15 * number)  # so that the later ones come while the reports are being written
            times.append(timed(server, _sending(listed, "Accept", f"[id='{row['id']}']"), "Accepted by"))
        yield "A decision, and the page with the new totals", times
        workbook = timed(server, lambda: visitor.open("/runs/r/reports/workbook"), "", with_workers=True)
        yield f"{_ONCE}the workbook just after a decision, with the worker's CPU", [workbook]
        yield "Closing a question", [timed(server, _sending(visitor.open("/runs/r/questions"), "Close"), "Closed")]
        issuing = _sending(visitor.open("/runs/r/reports"), "Issue the report", "main", {"name": "A"})
        yield f"{_ONCE}issuing the report", [timed(server, issuing, "Issue A")]
        process.send_signal(signal.SIGINT)
        finish(process)
    finally:
        process.kill()
    proposals = orjson.loads((folder / "outbox" / "r-result.json").read_bytes())["proposals"]
    assert sum(each["decision"] == "accept" for each in proposals) == _REPEATS
    for command in ("review r --accept P1.1", "report r", "report r --issue B", "explain r", "report p-project-1"):
        began, used = time.perf_counter(), sum(os.times()[2:4])
        finish(start([COSTSCOUT, *command.split()], folder))
        yield f"{_ONCE}`{command}`", [Times(time.perf_counter() - began, sum(os.times()[2:4]) - used)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1, help="multiplies the proposals, the lines and the projects")
    scale = parser.parse_args().scale
    with sealed_folder() as folder:
        progress("Making the run")
        prepare(folder, scale)
        print(f"{machine()}. {500 * scale:,} proposals and {10_000 * scale:,} lines.\n")
        timings = dict(measure(folder))
    rows = [
        [name, *(f"{pick(column):.2f} s" for column in zip(*each, strict=True) for pick in (statistics.median, max))]
        for name, each in timings.items()
    ]
    print_table([["Request", "Median", "Slowest", "CPU, median", "CPU, most"], *rows])
    slow = [name for name, each in timings.items() if _ONCE not in name and max(each).wall >= TARGET and scale == 1]
    if slow:
        print(f"\nMISSED: {TARGET} s or more: {', '.join(slow)}")
    return 1 if slow else 0


if __name__ == "__main__":
    sys.exit(main())
