"""A review of proposals that overlap heavily. Exits 1 if, with 400 of them, a command of the review takes 3 s."""

import argparse
import itertools
import resource
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from random import Random

import orjson

from benchmarks.measuring import COSTSCOUT, NO_LIMITS, finish, machine, print_table, progress, sealed_folder, start
from benchmarks.stand_in import Plan
from benchmarks.tender import ID, Tender
from support.server import Reply, Request, Server, call, use

TARGET = 3
_LEADS = 20
_SPREADS = {"equal": 0, "similar": 0.1, "varied": 0.9}
"""How far a saving may lie from the average, as a share of that."""


@dataclass(frozen=True)
class Overlapping(Tender):
    """Each proposal removes a part of three random lines."""

    spread: float = 0

    @cached_property
    def lines(self) -> list[dict]:
        alike = {"unit": "m2", "quantity": "9000", "rate": "100.00", "amount": "900000.00"}
        return [line | alike for line in Tender(self.document_count, self.line_count).lines]

    def proposal(self, number: int) -> dict:
        random = Random(number)
        lines, area = random.sample(self.lines, 3), round(100 * (1 + self.spread * random.uniform(-1, 1)), 2)
        proposal = super().proposal(number)
        new = {"unit": "m2", "quantity": round(3 * area, 2), "rate": 70, "rate_low": 60, "rate_high": 90}
        removed = [{"line_id": line["id"], "quantity": area} for line in lines]
        return proposal | {"title": f"Equal product {number}", "remove": removed, "add": [proposal["add"][0] | new]}


@dataclass(frozen=True)
class Case:
    proposals: int
    lines: int
    savings: str
    has_budget: bool
    """With odds as well. The gap is about half of what the best set saves."""

    def run(self, folder: Path) -> float:
        tender = Overlapping(20, self.lines, _SPREADS[self.savings])
        plan = Plan(tender, 0, _LEADS, reads_per_lead=0, proposals_per_lead=self.proposals // _LEADS)
        bundle = tender.write_bundle(folder / ID)
        if self.has_budget:
            gap = 9000 * min(self.proposals, self.lines // 3) // 3
            (bundle / "terms.toml").write_text(f"budget = {sum(Decimal(e['amount']) for e in tender.lines) - gap}\n")

        def model(request: Request) -> Reply:
            if request.role != "checker":
                return plan(request)
            odds = {"likelihood": (3 + sum(request.task.encode()) % 7) / 10} if self.has_budget else {}
            return use(call("judge", decision="accept", reason="The clause allows it.", **odds))

        with Server(model, keeps_requests=False) as server:
            return cpu_seconds(["run", ID, "--run-id", "r", *NO_LIMITS], folder, url=server.url)

    def measure(self, folder: Path, with_prompt: bool) -> Iterator[tuple[str, str]]:
        """Each command starts without decisions. The one proposal is accepted against the set, to force a search."""
        yield "`run`", f"{self.run(folder):.1f}"
        result = orjson.loads((folder / "outbox" / "r-result.json").read_bytes())
        assert len(result["proposals"]) == self.proposals
        left_out = next(each["id"] for each in result["proposals"] if each["status"] == "excluded")
        commands = {
            "`review`": (["review", "r"], "q\n"),
            "`--accept`": (["review", "r", "--accept", left_out], ""),
            "`--accept` all": (["review", "r", *(f"--accept={each['id']}" for each in result["proposals"])], ""),
            "`report`": (["report", "r"], ""),
        }
        if with_prompt:
            commands["All at the prompt"] = ["review", "r"], "a\n" * self.proposals
        for name, (command, typed) in commands.items():
            (folder / "outbox" / "r-decisions.jsonl").unlink(missing_ok=True)
            yield name, f"{cpu_seconds(command, folder, typed):.1f}"
        yield "Most that a better set could add", _unproved(result["totals"][0])


def _unproved(totals: dict) -> str:
    most = Decimal(totals["could_save_more"])
    return f"{most / Decimal(totals['saving']):.1%}" if most else "proved"


def cpu_seconds(command: list[str], folder: Path, typed: str = "", url: str | None = None) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    assert "Equal product" in finish(start([COSTSCOUT, *command], folder, url), typed)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proposals", type=int, default=400)
    parser.add_argument("--lines", type=int, nargs="+", default=[100, 300, 1000, 3000])
    parser.add_argument("--savings", choices=_SPREADS, nargs="+", default=list(_SPREADS))
    parser.add_argument("--no-prompt", action="store_true", help="leaves out accepting all at the prompt")
    options, rows = parser.parse_args(), []
    with sealed_folder() as folder:
        print(f"{machine()}. CPU seconds, for {options.proposals:,} proposals.\n")
        for lines, savings, has_budget in itertools.product(options.lines, options.savings, (False, True)):
            row = {"Lines": f"{lines:,}", "Savings": savings, "Odds and budget": "yes" if has_budget else "no"}
            row |= Case(options.proposals, lines, savings, has_budget).measure(folder / "case", not options.no_prompt)
            progress(" ".join(row.values()))
            rows.append(row)
            shutil.rmtree(folder / "case")
    print_table([list(rows[0]), *(list(row.values()) for row in rows)])
    slowest = max(float(row[name]) for row in rows for name in ("`review`", "`--accept`", "`--accept` all", "`report`"))
    if is_missed := options.proposals <= 400 and slowest > TARGET:
        print(f"\nMISSED: {slowest} s, where the target is {TARGET} s")
    return int(is_missed)


if __name__ == "__main__":
    sys.exit(main())
