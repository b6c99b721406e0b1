"""One plan, carried out by costscout and then by each peer, with the stand-in server watching."""

import itertools
import json
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import psutil

from benchmarks.measuring import COSTSCOUT, NO_LIMITS, SCRATCHPAD, finish, progress, start
from benchmarks.stand_in import Plan
from support import api_rules
from support.server import Request, Server

OURS, LANGGRAPH, AGENT_FRAMEWORK = "costscout", "LangGraph", "Agent Framework"
RUN_ID = "measured"

_READS = "cache_read_input_tokens"
_DRIVERS = Path(__file__).parent / "drivers"
_ENVIRONMENT = SCRATCHPAD / "peers-venv"
_PYTHON = _ENVIRONMENT / "bin" / "python"
PEERS = {
    LANGGRAPH: (_PYTHON, _DRIVERS / "with_langgraph.py"),
    AGENT_FRAMEWORK: (_PYTHON, _DRIVERS / "with_agent_framework.py"),
}


def install_peers() -> None:
    wanted, installed = _DRIVERS / "requirements.txt", _ENVIRONMENT / "requirements.txt"
    if not installed.exists() or installed.read_bytes() != wanted.read_bytes():
        progress(f"Installing the peers into {_ENVIRONMENT}")
        subprocess.run([sys.executable, "-m", "venv", _ENVIRONMENT], check=True)
        subprocess.run([_PYTHON, "-m", "pip", "install", "--quiet", "-r", wanted], check=True, stdout=sys.stderr)
        shutil.copy(wanted, installed)


@dataclass(frozen=True)
class Performance:
    seconds: float
    """From the first request until the process has ended."""
    cpu_per_turn: float
    """From the second request to the last, which leaves out start-up and all that the first call sets up."""
    bill: Decimal
    bill_for_reads: Decimal
    """The part of the bill that pays for reading the cache."""
    uncached_bill: Decimal
    stored_bytes: int
    result_bytes: int


def contest(plan: Plan, bundle: Path, folder: Path) -> dict[str, Performance]:
    """The peers have their default settings. costscout's run is left in `folder/outbox`."""
    folder.mkdir()
    command = [COSTSCOUT, "run", bundle, "--run-id", RUN_ID, *NO_LIMITS]
    ours, transcript = _perform(plan, command, folder, f"outbox/{RUN_ID}-records.jsonl")
    result = json.loads((folder / "outbox" / f"{RUN_ID}-result.json").read_text("utf-8"))
    assert result["completed"] and len(result["proposals"]) == plan.proposals
    (folder / "transcript.json").write_text(json.dumps(transcript), "utf-8")
    return {OURS: ours} | {name: follow(plan, name, folder) for name in PEERS}


def follow(plan: Plan, peer: str, folder: Path, *options: str) -> Performance:
    """A peer holds the conversations that costscout held in `contest`."""
    performance, theirs = _perform(plan, [*PEERS[peer], "transcript.json", peer, *options], folder, f"{peer}/**/*")
    ours = json.loads((folder / "transcript.json").read_text("utf-8"))
    assert _content(theirs) == _content(ours), f"{peer} did not hold the same conversations"
    shutil.rmtree(folder / peer)
    return performance


def _perform(plan: Plan, command: list, folder: Path, storage: str) -> tuple[Performance, list[list[dict]]]:
    arrivals, cpu = [], []

    def model(request: Request):
        arrivals.append(time.perf_counter())
        cpu.append(sum(psutil.Process(process.pid).cpu_times()[:2]))
        return plan(request)

    with Server(model) as server:
        process = start(command, folder, server.url)
        finish(process)
        ended = time.perf_counter()
    assert not server.rejected and server.count == plan.calls, f"{command}: {server.count} of {plan.calls} calls"
    transcript = _transcript(server.requests)
    prompts = [(request.model, request.usage | {"output_tokens": 0}) for request in server.requests]
    performance = Performance(
        seconds=ended - arrivals[0],
        cpu_per_turn=(cpu[-1] - cpu[1]) / (len(cpu) - 2),
        bill=sum(api_rules.dollars(name, usage) for name, usage in prompts),
        bill_for_reads=sum(api_rules.dollars(name, {_READS: usage[_READS]}) for name, usage in prompts),
        uncached_bill=sum(api_rules.dollars(name, {"input_tokens": sum(usage.values())}) for name, usage in prompts),
        stored_bytes=sum(path.stat().st_size for path in folder.glob(storage) if path.is_file()),
        result_bytes=sum(len(text.encode()) for request in server.requests for text in _results(request.messages[-1:])),
    )
    assert performance.stored_bytes, f"{command} stored nothing"
    return performance, transcript


def _transcript(requests: list[Request]) -> list[list[dict]]:
    """Each conversation as its last request holds it, in the phases of the run."""
    last = {(request.role, request.task): request for request in requests}
    phases = itertools.groupby(last.values(), key=lambda request: request.role)
    return [[_conversation(request) for request in phase] for _, phase in phases]


def _conversation(request: Request) -> dict:
    return {
        "id": str(request.number),
        "model": request.model,
        "max_tokens": request.body["max_tokens"],
        "system": _text(request.body["system"]),
        "tools": request.body["tools"],
        "task": _text(request.messages[0]["content"]),
        "results": _results(request.messages),
    }


def _content(transcript: list[list[dict]]) -> list[tuple]:
    return sorted((each["system"], each["task"], sorted(each["results"])) for phase in transcript for each in phase)


def _results(messages: list[dict]) -> list[str]:
    blocks = (block for message in messages for block in api_rules.blocks_of(message["content"]))
    return [_text(block["content"]) for block in blocks if block["type"] == "tool_result"]


def _text(content: str | list[dict]) -> str:
    return "\n\n".join(block["text"] for block in api_rules.blocks_of(content))
