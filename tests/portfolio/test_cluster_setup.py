"""The commands of docs/reference/cluster.md, run by a shell. 127.0.0.5 and 127.0.0.6 stand in for two machines."""

import os
import re
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from costscout.base.errors import UserError
from support.generated_docs import DOCS
from support.portfolios import CALLS_PER_PROJECT, PORTFOLIO, thrifty, write_project
from support.server import KEY

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

PAGE = (DOCS / "reference/cluster.md").read_text("utf-8")
ONE_MACHINE, CERTIFICATE, EXPORTS, SEVERAL_MACHINES = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)


class Terminals:
    def __init__(self, cli, server):
        self.cli, self.server, self.processes = cli, server, []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def start(self, command, before=""):
        ours = {"8786": str(self.port), "10.0.0.": "127.0.0.", "/shared/": "", "KEY=...": f"KEY={KEY}"}
        for written, meant in ours.items():
            command = command.replace(written, meant)
        environment = {name: value for name, value in os.environ.items() if name != "ANTHROPIC_API_KEY"} | {
            "ANTHROPIC_BASE_URL": self.server.url,
            "HOME": str(self.cli.folder),
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        shell = ["bash", "-c", before + command]
        self.processes.append(
            subprocess.Popen(shell, cwd=self.cli.folder, env=environment, start_new_session=True, **pipes)
        )
        return self.processes[-1]

    def run(self, command, before=""):
        return self.cli.finish(self.start(command, before))

    def run_portfolio(self, commands, before=""):
        """Returns all the addresses on which something listened while a call was on its way."""
        scheduler, worker, portfolio = commands.splitlines()
        log = self.start(scheduler, before).stderr
        assert any(b"Scheduler at" in line for line in log)
        log = self.start(worker, before).stderr
        assert any(b"Registered to" in line for line in log)
        listening = set()

        def model(request):
            if request.number == 1:
                listening.update(*map(listeners_of, self.processes))
            return thrifty(request)

        self.server.model = model
        write_project(self.cli.folder / "tenders" / "a")
        self.cli.finish(self.start(portfolio, before)).ok()
        assert self.server.count == CALLS_PER_PROJECT
        return listening


def listeners_of(process):
    if process.returncode is not None:
        return set()
    family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    return {tuple(link.laddr) for each in family for link in each.net_connections() if link.status == "LISTEN"}


def answer_from(address, context=None, request=b""):
    """Dask greets whomever it accepts, and a web server answers a request."""
    plain = socket.create_connection(address, timeout=60)
    with suppress(ssl.SSLError, ConnectionError), context.wrap_socket(plain) if context else plain as link:
        link.sendall(request)
        return link.recv(4096)
    return b""


def serves_http(address):
    return answer_from(address, request=b"GET /health HTTP/1.0\r\n\r\n").startswith(b"HTTP/")


def tls_client(certificate=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if certificate:
        context.load_cert_chain(certificate)
    return context


@pytest.fixture
def terminals(cli, server):
    yield (opened := Terminals(cli, server))
    for process in opened.processes:
        if process.returncode is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


def test_on_one_machine_nothing_listens_beyond_loopback(terminals):
    listening = terminals.run_portfolio(ONE_MACHINE)
    # The scheduler, the nanny and the worker, and the status pages of the first and the last.
    assert [host for host, _ in listening] == ["127.0.0.1"] * 5


@pytest.mark.skipif(sys.platform != "linux", reason="needs more loopback addresses than 127.0.0.1")
def test_on_several_machines_every_port_on_the_network_demands_the_certificate(cli, server, terminals):
    terminals.run(CERTIFICATE).ok()
    terminals.run(CERTIFICATE.replace("cluster.pem", "stranger.pem")).ok()
    ours, strangers = cli.folder / "cluster.pem", cli.folder / "stranger.pem"
    assert ours.stat().st_mode & 0o077 == 0

    listening = terminals.run_portfolio(SEVERAL_MACHINES, EXPORTS)
    on_the_network = sorted(address for address in listening if address[0] != "127.0.0.1")
    assert [host for host, _ in on_the_network] == ["127.0.0.5", "127.0.0.6", "127.0.0.6"]
    assert set(filter(serves_http, listening)) == listening.difference(on_the_network) != set()
    for address in on_the_network:
        assert answer_from(address, tls_client(ours))
        assert not answer_from(address, tls_client()) and not answer_from(address, tls_client(strangers))

    portfolio = SEVERAL_MACHINES.splitlines()[-1]
    intruders = [
        terminals.start(portfolio),
        terminals.start(portfolio, EXPORTS.replace("cluster.pem", "stranger.pem")),
        terminals.start(portfolio, EXPORTS.replace("cluster.pem", "missing.pem")),
        terminals.start(portfolio.replace("tls://", "tcp://")),
    ]
    for intruder in intruders:
        assert "certificate" in cli.finish(intruder).refused
    assert server.count == CALLS_PER_PROJECT


@pytest.mark.parametrize("scheme", ["tcp://", "", "ws://"])
def test_a_plain_address_beyond_loopback_is_refused_before_any_connection(cli, projects, scheme):
    projects("a")
    with socket.create_server(("127.0.0.1", 0)) as ours:
        location = f"0.0.0.0:{ours.getsockname()[1]}"  # not loopback, yet a connection would come to us
        assert f"tls://{location}" in cli(*PORTFOLIO, "--cluster", scheme + location).refused
        ours.setblocking(False)
        with pytest.raises(BlockingIOError):
            ours.accept()


def test_the_address_alone_decides():
    from costscout.workflows.portfolio.cluster import check_address

    def is_allowed(address):
        with suppress(UserError):
            check_address(address)
            return True

    allowed = ["tcp://127.0.0.1:8786", "localhost:8786", "tcp://[::1]:8786", "tls://192.0.2.1:8786", "tls://a.invalid"]
    refused = ["", " ", "tls://", ":8786", "192.0.2.1", "tcp://[2001:db8::1]:8786", "tcp://localhost.invalid:8786"]
    assert list(filter(is_allowed, allowed + refused)) == allowed
