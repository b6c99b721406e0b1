"""The response time of every tool, for `benchmarks.commands`."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measuring import COSTSCOUT, NO_LIMITS, finish, seconds, start
from benchmarks.stand_in import Plan
from benchmarks.tender import ID, WORDS, Tender
from support.drawings import BILL, lettering, pdf_of
from support.histories import ITEMS, made_up_contracts, write_history
from support.models import by_role
from support.server import Request, Server, call, use

Timings = Iterator[tuple[str, float]]

_REPEATS = 5
_LAYOUT = {"rows": "2-", "code": "A", "description": "B", "unit": "C", "quantity": "D", "rate": "E", "amount": "F"}
_SLOW_AT_FIRST = ("`read_costs` by words", "`read_costs` by id", "`view_page`", "`price_item`")
"""These build an index or load a library on their first call."""


@dataclass(frozen=True)
class Tools:
    """`folder` holds the plan's tender as a bundle."""

    folder: Path
    plan: Plan
    pdf_pages: int
    past_contracts: int

    @property
    def tender(self) -> Tender:
        return self.plan.tender

    def time_all(self) -> Timings:
        yield from self._over_mcp("`mcp`, until it answers", [ID], self._calls_on_the_tender)
        self._write_pack_and_history()
        arguments = ["job", "--rates", "rates.db"]
        yield from self._over_mcp("`mcp --rates`, until it answers", arguments, self._calls_on_the_pack)
        yield from self._in_a_command(
            ["run", ID, *NO_LIMITS], self._correcting_and_relating, ("add_lead", "judge", "relate")
        )
        yield from self._in_a_command(
            ["schedules", self.tender.write_schedule(self.folder / "bill.csv"), "--assist", *NO_LIMITS],
            by_role(reader=[use(call("read_rows", containing=WORDS[30])), use(call("try_layout", tables=[_LAYOUT]))]),
            ("read_rows", "try_layout"),
        )

    def _over_mcp(self, start_up: str, arguments: list[str], calls_for: Callable[[int], dict[str, dict]]) -> Timings:
        began = time.perf_counter()
        process = start([COSTSCOUT, "mcp", *arguments], self.folder)

        def send(method: str, **message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", "method": method, **message}), file=process.stdin, flush=True)

        def ask(method: str, **params: object) -> float:
            asked = time.perf_counter()
            send(method, id=1, params=params)
            answer = process.stdout.readline()
            elapsed, result = time.perf_counter() - asked, json.loads(answer or finish(process))["result"]
            assert not result.get("isError") and '"rejected"' not in str(result), result
            return elapsed

        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"})
        yield start_up, time.perf_counter() - began
        send("notifications/initialized")
        calls = [calls_for(number) for number in range(_REPEATS)]
        for label in calls[0]:
            times = [ask("tools/call", name=label.split("`")[1], arguments=each[label]) for each in calls]
            yield f"MCP {label}", statistics.median(times)
            if label in _SLOW_AT_FIRST:
                yield f"MCP {label}, first call", times[0]
        finish(process)

    def _calls_on_the_tender(self, number: int) -> dict[str, dict]:
        question = {"kind": "quantity", "text": "Is this measured right?", "line_ids": [f"L{number + 1}"]}
        question["takeoff"] = [{"description": "All of it", "count": 1, "dimensions": [1000]}]
        arguments = {
            "`read_bundle`": {},
            "`read_dir`": {"path": f"division-{number % 2}"},
            "`read_file`": {"path": self.tender.path(number)},
            "`search`": {"query": f"{WORDS[30 + number]} {WORDS[300 + number]}"},
            "`read_costs`": {"offset": number},
            "`read_costs` by words": {"query": WORDS[30 + number]},
            "`read_costs` by section": {"section": f"Chapter {number + 1}"},
            "`read_costs` by id": {"line_ids": [f"L{number + 1}"]},
            "`quick_validate`": {"proposal": self.tender.proposal(number)},
            "`raise_question`": question | {"evidence": self.tender.proposal(number)["evidence"]},
        }
        return {"`list_bundles`": {}} | {label: {"bundle_id": ID, **each} for label, each in arguments.items()}

    def _write_pack_and_history(self) -> None:
        (pack := self.folder / "pack").mkdir()
        texts = (self.tender.document(number).encode("ascii", "ignore").decode() for number in range(self.pdf_pages))
        (pack / "spec.pdf").write_bytes(pdf_of(*(lettering(*text.splitlines()) for text in texts)))
        (pack / "bill.csv").write_text(BILL, "utf-8")
        seconds([COSTSCOUT, "ingest", pack, "--out", "job", "--currency", "EUR"], self.folder)
        write_history(self.folder / "rates.db", made_up_contracts(self.past_contracts, currency="EUR"))

    def _calls_on_the_pack(self, number: int) -> dict[str, dict]:
        _, description, unit, quantity, _ = ITEMS[number]
        return {
            "`view_page`": {"bundle_id": "job", "path": "spec.pdf", "page": self.pdf_pages - number},
            "`price_item`": {"bundle_id": "job", "description": description, "unit": unit, "quantity": quantity},
        }

    def _in_a_command(self, arguments: list, model: Callable, names: Sequence[str]) -> Timings:
        command = [sys.executable, "-P", Path(__file__).with_name("timed_tools.py"), "times.json", *arguments]
        with Server(model, keeps_requests=False) as server:
            seconds(command, self.folder, url=server.url)
        times = json.loads((self.folder / "times.json").read_text("utf-8"))
        yield from ((f"Tool `{name}`", statistics.median(times[name])) for name in names)

    def _correcting_and_relating(self, request: Request):
        """The plan, with the slowest use of two tools: a correction is priced, and a relation changes the best set."""
        if request.role == "checker":
            correction = {"implementation_cost": 1}
            return use(call("judge", decision="accept", reason="It holds.", likelihood=0.7, correction=correction))
        if request.role == "editor" and request.turn <= _REPEATS:
            ids = [f"P{request.turn}.1", f"P{request.turn + 1}.2"]
            return use(call("relate", ids=ids, relation="same_work", reason="Both replace the same product."))
        return self.plan(request)
