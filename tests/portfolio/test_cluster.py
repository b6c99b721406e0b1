"""A real dask scheduler and real workers, each in a process of its own, on loopback."""

import json
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections import Counter
from decimal import Decimal

import pytest

from support import planted
from support.drawings import CLAUSE, SPEC, view, write_pack
from support.models import by_role
from support.portfolios import CALLS_PER_PROJECT, PORTFOLIO, project_of, spendthrift, statuses, thrifty
from support.server import HANG, KEY, call, use

distributed = pytest.importorskip("distributed")

NO_KEY = {"ANTHROPIC_API_KEY": None, "ANTHROPIC_BASE_URL": None}


class Cluster:
    def __init__(self, folder, server):
        self.folder, self.server, self.processes = folder, server, []
        folder.mkdir()
        self._start("scheduler", "--port", "0", "--scheduler-file", "address.json")
        file = folder / "address.json"
        server.wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, *arguments, **environment):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (self.folder / f"{len(self.processes)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *arguments, *local]
            self.processes.append(subprocess.Popen(command, cwd=self.folder, env=os.environ | environment, stderr=log))
        return self.processes[-1]

    def add_workers(self, count, key=KEY):
        environment = {"ANTHROPIC_API_KEY": key, "ANTHROPIC_BASE_URL": self.server.url}
        arguments = ("worker", self.address, "--nthreads", "2", "--no-nanny")
        workers = [self._start(*arguments, **environment) for _ in range(count)]
        with distributed.Client(self.address) as client:
            client.wait_for_workers(sum(each.poll() is None for each in self.processes[1:]), timeout=60)
        return workers

    def tasks(self):
        """All that the scheduler holds of its tasks, as it travels."""
        with distributed.Client(self.address) as client:
            return client.run_on_scheduler(
                lambda dask_scheduler: pickle.dumps([task.run_spec for task in dask_scheduler.tasks.values()])
            )


@pytest.fixture
def cluster(tmp_path, server):
    started = Cluster(tmp_path / "cluster", server)
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def test_a_killed_worker_costs_only_its_calls_in_flight(cli, server, projects, cluster):
    projects(*"abcdefgh")
    doomed, _ = cluster.add_workers(2)
    held = []

    def model(request):
        """Holds one call of each project under way, once they are well begun, until a worker is dead."""
        if request.role == "checker" and doomed.poll() is None:
            held.append(project_of(request))
            server.wait_until(lambda: doomed.poll() is not None)
        return thrifty(request)

    server.model = model
    process = cli.start(*PORTFOLIO, "--cluster", cluster.address, "--concurrency", 4, env=NO_KEY)
    server.wait_until(lambda: len(held) == 4)
    doomed.kill()
    stdout = cli.finish(process).ok().stdout

    asked = Counter((project_of(request), request.role, request.turn) for request in server.requests)
    repeated = [call for call, times in asked.items() for _ in range(times - 1)]
    assert len(asked) == 8 * CALLS_PER_PROJECT
    assert len(repeated) == 2 and all(project in held and role == "checker" for project, role, _ in repeated)
    result = cli.artefact("portfolio", "p")
    recorded, written_off = (Decimal(result[name]["cost_usd"]) for name in ("usage", "written_off"))
    assert recorded < server.dollars <= recorded + written_off
    assert stdout == cli("portfolio", "projects").ok().stdout


def test_budget_and_concurrency_hold_across_workers_even_when_one_dies(cli, server, projects, cluster):
    projects(*"abcd")
    doomed, _ = cluster.add_workers(2)

    def model(request):
        server.wait_until(lambda: doomed.poll() is not None)
        return spendthrift(request)

    server.model = model
    command = (*PORTFOLIO, "--cluster", cluster.address, "--concurrency", 3, "--max-cost", 3)
    process = cli.start(*command, env={"ANTHROPIC_API_KEY": "the-client's-own-key"})
    server.wait_until(lambda: server.in_flight == 3)
    tasks = cluster.tasks()
    assert b"claude-opus" in tasks and b"own-key" not in tasks
    assert server.count == 3
    doomed.kill()
    assert "budget of USD 3 (" in cli.finish(process).stopped
    assert Decimal(cli.artefact("portfolio", "p")["written_off"]["cost_usd"]) > 0
    assert "budget of USD 3 (" in cli(*command).stopped
    assert Decimal("2.5") < server.dollars <= 3


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_workers_stop_with_the_command_and_keep_the_replies_on_their_way(cli, server, projects, cluster, ending):
    projects("a", "b")
    cluster.add_workers(1)
    process = cli.start(*PORTFOLIO, "--cluster", cluster.address)

    def model(request):
        server.wait_until(lambda: process.poll() is not None)
        return thrifty(request)

    server.model = model
    server.wait_until(lambda: server.in_flight == 2)
    process.send_signal(ending)
    assert "Traceback" not in cli.finish(process).stderr
    server.wait_until(lambda: all(cli.path("report.xlsx", run).exists() for run in ("p-a", "p-b")))
    assert server.count == 2 and cli.artefact("result", "p-a")["stopped"]["kind"] == "cluster"
    cli(*PORTFOLIO).ok()
    assert server.count == 2 * CALLS_PER_PROJECT


def test_a_worker_that_is_shut_down_hands_on_its_project_and_its_slot(cli, server, projects, cluster):
    projects("a")
    (leaving,) = cluster.add_workers(1)
    server.model = lambda request: HANG if request.number == 1 else thrifty(request)
    process = cli.start(*PORTFOLIO, "--cluster", cluster.address, "--concurrency", 1)
    server.wait_until(lambda: server.in_flight == 1)
    leaving.terminate()
    leaving.wait()
    cluster.add_workers(1)
    cli.finish(process).ok()
    assert server.count == CALLS_PER_PROJECT + 1
    assert Decimal(cli.artefact("portfolio", "p")["written_off"]["cost_usd"]) > 0


def test_a_lost_scheduler_stops_the_portfolio(cli, server, projects, cluster):
    projects("a")
    cluster.add_workers(1)
    server.model = lambda request: HANG
    process = cli.start(*PORTFOLIO, "--cluster", cluster.address)
    server.wait_until(lambda: server.in_flight == 1)
    cluster.processes[0].kill()
    assert "lost its scheduler" in cli.finish(process).stopped
    assert statuses(cli) == {"a": "stopped"}
    assert Decimal(cli.artefact("portfolio", "p")["written_off"]["cost_usd"]) > 0


def test_a_cluster_that_cannot_do_the_work_is_refused(cli, server, projects, cluster):
    projects("a")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        unreachable = cli.start(*PORTFOLIO, "--outbox", "other", "--cluster", f"127.0.0.1:{deaf.getsockname()[1]}")
        assert "has no workers" in cli(*PORTFOLIO, "--cluster", cluster.address).refused
        assert "no dask scheduler answers" in cli.finish(unreachable).refused

    cluster.add_workers(1, key="")
    assert "ANTHROPIC_API_KEY is not set" in cli(*PORTFOLIO, "--cluster", cluster.address).refused
    without_the_extra = (planted.without, "distributed")
    assert (
        "costscout[cluster]"
        in cli.in_own_process(*PORTFOLIO, "--cluster", cluster.address, plant=without_the_extra).refused
    )
    assert server.count == 0 and not cli.path("portfolio.json", "p").exists()


def test_a_worker_shows_pages_and_draws_the_reports_crops(cli, server, cluster):
    write_pack(cli.folder / "all/job")
    proposal = {"title": "Shorter", "kind": "estimate_correction", "rationale": "As drawn."}
    proposal |= {"remove": [{"line_id": "L1", "quantity": 59}], "evidence": [{"path": SPEC, "quote": CLAUSE}]}
    server.model = by_role(navigator=[use(view(), call("quick_validate", bundle_id="job", proposal=proposal))])
    cluster.add_workers(1)
    cli("portfolio", "all", "--run-id", "p", "--cluster", cluster.address, env=NO_KEY).ok()
    assert len(server.requests[1].pictures) == 1
    assert "data:image/png" in cli.path("report.html", "p-job").read_text()
    cli("replay", "p-job", "--check").ok()
