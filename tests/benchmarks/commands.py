"""Every command and tool, on a usual project and on one ten times larger. Exits 1 if one grows faster than its input.

`bids`, `changes`, `price`, `rates` and `view` have benchmarks of their own.
"""

import argparse
import itertools
import json
import re
import shutil
import sys
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from random import Random

from typer.main import get_command

from benchmarks.measuring import (
    COSTSCOUT,
    NO_LIMITS,
    finish,
    machine,
    medians,
    print_table,
    progress,
    sealed_folder,
    seconds,
    start,
)
from benchmarks.stand_in import Plan
from benchmarks.tender import ID, WORDS, Tender, words
from benchmarks.tools import Timings, Tools
from costscout.agents import roles
from costscout.cli.app import app
from support.models import with_fault
from support.server import Server, error
from test_doctor import healthy

FACTOR = 10
_TIMED_ELSEWHERE = ("bids", "changes", "price", "rates", "view")
_EARLIER = Plan(Tender(document_count=10, line_count=100), navigator_reads=2, leads=2, reads_per_lead=2)


class Project:
    """All inputs grow with `scale`."""

    def __init__(self, folder: Path, scale: int) -> None:
        self.folder = folder
        self.tender = Tender(document_count=100 * scale, line_count=1000 * scale)
        self.plan = Plan(self.tender, proposals_per_lead=2 * scale)
        self.chat_turns = self.earlier_runs = 100 * scale
        self.portfolio_size = 3 * scale
        self.tools = Tools(folder, self.plan, pdf_pages=20 * scale, past_contracts=40 * scale)

    def sizes(self) -> dict[str, int]:
        return {
            "documents of 4 kB": self.tender.document_count,
            "cost lines": self.tender.line_count,
            "proposals in a run": self.plan.proposals,
            "earlier chat turns": self.chat_turns,
            "earlier runs in the outbox": self.earlier_runs,
            "small projects in a portfolio": self.portfolio_size,
            "pages of a PDF, for `view_page`": self.tools.pdf_pages,
            "past contracts, for `price_item`": self.tools.past_contracts,
        }

    def time_all(self) -> dict[str, float]:
        self.folder.mkdir()
        steps = (self._getting_started, self._importing, self._asking, self._running, self._looking_back, self._chat)
        timings = dict(itertools.chain(*(step() for step in (*steps, self._portfolio, self.tools.time_all))))
        shutil.rmtree(self.folder)
        return timings

    def _time(self, *arguments: object, shows: str, model=None) -> float:
        with Server(model, keeps_requests=False) as server:
            return seconds([COSTSCOUT, *arguments], self.folder, shows, server.url)

    def _getting_started(self) -> Timings:
        """These take no input, so they should not grow at all."""
        yield "`demo`", self._time("demo", "--outbox", "demo", shows="millbrook-square")
        yield "`example`", self._time("example", "example", shows="")
        assert any((self.folder / "example").rglob("*.pdf"))
        yield "`doctor`", self._time("doctor", shows="read the number", model=healthy)

    def _importing(self) -> Timings:
        source = self.tender.write_documents(self.folder / "source")
        schedule = self.tender.write_schedule(source / "bill.csv")
        yield "`schedules`", self._time("schedules", schedule, "--json", shows=f'"lines": {self.tender.line_count}')
        ingest = ("ingest", source, "--out", "ingested", "--currency", "EUR")
        yield "`ingest`", self._time(*ingest, shows=f"{self.tender.line_count:,} lines")
        yield "`ingest`, nothing changed", self._time(*ingest, shows="nothing changed")

    def _asking(self) -> Timings:
        self.tender.write_bundle(self.folder / ID)
        (self.folder / "proposal.json").write_text(json.dumps(self.tender.proposal(0)), "utf-8")
        time.sleep(0.1)  # files written this instant are read again at every opening
        for name in ("`search`, building the index", "`search`"):
            yield name, self._time("search", ID, f"{WORDS[30]} {WORDS[300]}", shows=".md")
        yield "`validate`", self._time("validate", ID, "proposal.json", shows='"validated"')

    def _running(self) -> Timings:
        self._fill_outbox()
        last = self.tender.proposal(self.plan.proposals - 1)["title"]
        yield "`run --offline`", self._time("run", ID, "--offline", shows=ID)
        yield "`explore`", self._time("explore", ID, *NO_LIMITS, shows=last, model=self.plan)
        yield "`run`", self._time("run", ID, "--run-id", "whole", *NO_LIMITS, shows=last, model=self.plan)
        fault = error(400, "invalid_request_error", "Stopped for the benchmark")
        with Server(with_fault(self.plan, fault, at=self.plan.calls), keeps_requests=False) as server:
            finish(start([COSTSCOUT, "run", ID, "--run-id", "cut", *NO_LIMITS], self.folder, server.url), code=3)
        yield "`resume` before the last call", self._time("resume", "cut", shows=last, model=self.plan)

    def _fill_outbox(self) -> None:
        """With copies of a reviewed run on another project."""
        _EARLIER.tender.write_bundle(self.folder / "other" / ID)
        self._time("run", Path("other", ID), "--outbox", "other", "--run-id", "r", shows="P1.1", model=_EARLIER)
        self._time("review", "r", "--outbox", "other", "--accept", "P1.1", "--by", "A", shows="")
        (self.folder / "outbox").mkdir()
        for number, path in itertools.product(range(self.earlier_runs), (self.folder / "other").glob("r-*")):
            shutil.copy(path, self.folder / "outbox" / f"earlier-{number}{path.name[1:]}")

    def _looking_back(self) -> Timings:
        last = f"P{self.plan.leads}.{self.plan.proposals_per_lead}"
        yield "`explain`", self._time("explain", "whole", shows="whole")
        yield "`replay`", self._time("replay", "whole", shows=last)
        yield "`replay --check`", self._time("replay", "whole", "--check", shows=last)
        yield "`review --accept`", self._time("review", "whole", "--accept", last, "--by", "A", shows="")
        assert last in (self.folder / "outbox" / "whole-decisions.jsonl").read_text("utf-8")
        own = self.tender.proposal(self.plan.proposals)
        (self.folder / "own.json").write_text(json.dumps(own), "utf-8")
        yield "`review --add`", self._time("review", "whole", "--add", "own.json", "--by", "A", shows="")
        (page := self.folder / "outbox" / "whole-report.html").unlink()
        yield "`report`", self._time("report", "whole", shows="")
        assert last in page.read_text("utf-8") and own["title"] in page.read_text("utf-8")
        pages = set(page.parent.rglob("*.html"))
        yield "`report --issue`", self._time("report", "whole", "--issue", "A", shows="")
        assert set(page.parent.rglob("*.html")) > pages

    def _chat(self) -> Timings:
        random, turns = Random(0), itertools.product(range(1, self.chat_turns + 1), ("user", "assistant"))
        (log := self.folder / "outbox" / "chat" / ID / "conversation.jsonl").parent.mkdir(parents=True)
        entries = ({"turn": turn, "role": role, "content": words(random, 60)} for turn, role in turns)
        failed = self.chat_turns + 1
        failure = [
            {"turn": failed, "role": "user", "content": "And the drains?"},
            {"turn": failed, "role": "assistant", "content": "API Error: 400", "is_error": True},
        ]
        log.write_text("".join(json.dumps(entry) + "\n" for entry in (*entries, *failure)), "utf-8")
        chat = ("chat", ID, "--message", "What is the largest saving?", *NO_LIMITS)
        for name in ("`chat`, distilling all earlier turns", "`chat`"):
            yield name, self._time(*chat, shows="all that I found", model=self.plan)
        yield "`safeguard clean`", self._time("safeguard", "clean", ID, "--apply", shows="And the drains?")
        yield "`safeguard status`", self._time("safeguard", "status", ID, shows="And the drains?")
        yield "`safeguard restore`", self._time("safeguard", "restore", ID, failed, shows=str(failed))

    def _portfolio(self) -> Timings:
        for number in range(self.portfolio_size):
            _EARLIER.tender.write_bundle(self.folder / "projects" / f"project-{number}")
        command = ("portfolio", "projects", "--outbox", "portfolio", *NO_LIMITS)

        def model(request):
            return replace(_EARLIER, bundle_id=re.search(r"project-\d+", request.text)[0])(request)

        yield "`portfolio`", self._time(*command, shows="project-0", model=model)
        results = [json.loads(path.read_bytes()) for path in (self.folder / "portfolio").rglob("*-result.json")]
        assert [len(each["proposals"]) for each in results] == [_EARLIER.proposals] * self.portfolio_size


def _not_timed(labels: Iterable[str]) -> list[str]:
    """The commands and tools that have no row, so that a new one is not forgotten."""
    commands = {
        " ".join(filter(None, (name, part)))
        for name, command in get_command(app).commands.items()
        if name not in _TIMED_ELSEWHERE
        for part in getattr(command, "commands", [""])
    }
    tools = {tool.name for role in vars(roles).values() if isinstance(role, roles.Role) for tool in role.tools}
    return sorted((commands | tools) - {label.split("`")[1].split(" --")[0] for label in labels})


def _shown(elapsed: float) -> str:
    return f"{elapsed:.2f} s" if elapsed >= 0.05 else f"{1000 * elapsed:.1f} ms"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1, help="multiplies both sizes; 10 reaches 100,000 cost lines")
    parser.add_argument("--rounds", type=int, default=3, help="the table has the medians of this many")
    options = parser.parse_args()
    print(f"{machine()}. The model is a stand-in on loopback that answers at once.\n")
    scales, rounds = (options.scale, options.scale * FACTOR), ([], [])
    with sealed_folder() as folder:
        for number, (scale, timings) in itertools.product(range(options.rounds), zip(scales, rounds, strict=True)):
            progress(f"Round {number + 1}, scale {scale}")
            timings.append(Project(folder / f"{number}-{scale}", scale).time_all())
        usual, larger = (Project(folder, scale).sizes() for scale in scales)
    print_table([["Input", "Usual", "Larger"], *([name, f"{usual[name]:,}", f"{larger[name]:,}"] for name in usual)])
    usual, larger = map(medians, rounds)
    growth = {name: larger[name] / usual[name] for name in usual}
    rows = [[name, _shown(usual[name]), _shown(larger[name]), f"× {growth[name]:.1f}"] for name in usual]
    print()
    print_table([["Command", "Usual", "Larger", "Growth"], *rows])
    if too_fast := [name for name in growth if growth[name] > FACTOR]:
        print(f"\nMISSED: growing faster than the input: {', '.join(too_fast)}")
    if forgotten := _not_timed(usual):
        print(f"\nMISSED: not timed: {', '.join(forgotten)}")
    return 1 if too_fast or forgotten else 0


if __name__ == "__main__":
    sys.exit(main())
