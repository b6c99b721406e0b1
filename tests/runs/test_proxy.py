"""Where a request goes when a proxy is set. The model and the proxy are both ours, on loopback."""

import os
import socket
import ssl
import subprocess
import threading
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest

from costscout.base.hosts import is_loopback, is_this_machine
from costscout.providers.network import proxy_for
from support.models import BUNDLE, by_role, read
from support.server import Raw, Server, use

EXPLORE = ("explore", BUNDLE, "--run-id", "r", "--max-retries", 0)
VARIABLES = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"]
MODEL = by_role(navigator=[use(read())])


@pytest.fixture
def proxy(server, monkeypatch):
    """Records the address in each request, and answers in the model's place."""
    server.model = MODEL
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    # Whatever the code under test does, it asks no name server and reaches no other machine.
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *rest, **named: resolve("127.0.0.1", *rest, **named))

    with Server(MODEL) as running:
        running.asked, running.tunnel_status = [], 502

        class Recording(running.RequestHandlerClass):
            def do_POST(self):
                running.asked.append(self.path)
                self.path = "/v1/messages"
                super().do_POST()

            def do_CONNECT(self):
                running.asked.append(self.path)
                self.send_error(running.tunnel_status)

        running.RequestHandlerClass = Recording
        yield running


@pytest.mark.parametrize(
    ("host", "variable"),
    [("127.0.0.1", variable) for variable in VARIABLES]
    + [(host, "HTTP_PROXY") for host in ("localhost", "LocalHost.", "model.localhost", "127.1", "0.0.0.0")],
)
def test_a_model_on_this_machine_is_reached_directly(cli, server, proxy, host, variable):
    cli(*EXPLORE, env={"ANTHROPIC_BASE_URL": f"http://{host}:{server.server_port}", variable: proxy.url}).ok()
    assert proxy.asked == [] and server.count == 2


def test_so_is_one_on_ipv6(cli, proxy, monkeypatch):
    monkeypatch.setattr(Server, "address_family", socket.AF_INET6)
    monkeypatch.setattr(Server, "server_bind", lambda self: self.socket.bind(("::1", 0)))
    monkeypatch.setattr(Server, "server_port", property(lambda self: self.socket.getsockname()[1]), raising=False)
    try:
        model = Server(MODEL)
    except OSError:
        pytest.skip("this machine has no IPv6")
    with model:
        cli(*EXPLORE, env={"ANTHROPIC_BASE_URL": f"http://[::1]:{model.server_port}", "HTTP_PROXY": proxy.url}).ok()
    assert proxy.asked == [] and model.count == 2


@pytest.fixture
def secure(tmp_path):
    """A model behind a certificate that no authority has signed."""
    pem, model = tmp_path / "model.pem", Server(MODEL)
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=model -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(pem)
    model.socket = context.wrap_socket(model.socket, server_side=True)
    with model:
        model.url, model.pem = model.url.replace("http", "https"), str(pem)
        yield model


def test_so_is_one_with_a_certificate_of_its_own(cli, proxy, secure):
    cli(*EXPLORE, env={"ANTHROPIC_BASE_URL": secure.url, "HTTPS_PROXY": proxy.url, "SSL_CERT_FILE": secure.pem}).ok()
    assert proxy.asked == [] and secure.count == 2


def test_an_untrusted_certificate_stops_the_run_at_once_with_the_cure(cli, secure):
    stopped = cli(*EXPLORE[:4], env={"ANTHROPIC_BASE_URL": secure.url, "SSL_CERT_FILE": None}).stopped
    assert "certificate is not trusted" in stopped and "set SSL_CERT_FILE" in stopped
    assert len(cli.records("attempt_failed")) == 1 and secure.count == 0
    certificate = "".join((cli.folder / secure.pem).read_text().partition("-----BEGIN CERTIFICATE")[1:])
    (cli.folder / "from Windows.cer").write_bytes(ssl.PEM_cert_to_DER_cert(certificate))
    cli("resume", "r", env={"ANTHROPIC_BASE_URL": secure.url, "SSL_CERT_FILE": '"from Windows.cer"'}).ok()


@pytest.mark.parametrize(("file", "why"), [("gone.pem", "No such file"), ("empty.pem", "no certificate"), (".", "")])
def test_a_certificate_file_that_cannot_be_used_is_named(cli, file, why):
    (cli.folder / "empty.pem").write_text("not a certificate")
    refused = cli(*EXPLORE, env={"SSL_CERT_FILE": file}).refused
    assert "SSL_CERT_FILE" in refused and why in refused


@pytest.mark.parametrize("blank", [" ", '""'])
def test_a_blank_certificate_setting_is_none(cli, proxy, blank):
    cli(*EXPLORE, env={"SSL_CERT_FILE": blank}).ok()


def test_proxy_settings_that_are_of_no_use_do_not_trouble_it(cli, server, proxy):
    cli(*EXPLORE, env={"ALL_PROXY": proxy.url.replace("http", "socks5"), "NO_PROXY": "[::1],fe80::/10"}).ok()
    assert server.count == 2


def test_it_cannot_redirect_the_documents_elsewhere(cli, server, proxy):
    server.model = lambda request: Raw(307, b"", {"location": f"{proxy.url}/v1/messages"})
    assert "answered 307" in cli(*EXPLORE).stopped
    assert proxy.asked == []


@pytest.mark.parametrize("variable", VARIABLES)
def test_any_other_model_is_reached_through_the_proxy(cli, server, proxy, variable):
    url = f"http://localhost.invalid:{server.server_port}"
    cli(*EXPLORE, env={"ANTHROPIC_BASE_URL": url, variable: proxy.url}).ok()
    assert proxy.asked == [f"{url}/v1/messages"] * 2 and server.count == 0


def test_also_over_https(cli, server, proxy):
    address = f"model.invalid:{server.server_port}"
    assert "502" in cli(*EXPLORE, env={"ANTHROPIC_BASE_URL": f"https://{address}", "HTTPS_PROXY": proxy.url}).stopped
    assert proxy.asked == [address]


@pytest.mark.parametrize("status", [401, 403, 407])
def test_a_proxy_that_wants_a_password_is_not_asked_again(cli, server, proxy, status):
    proxy.tunnel_status = status
    env = {"ANTHROPIC_BASE_URL": f"https://model.invalid:{server.server_port}", "HTTPS_PROXY": proxy.url}
    assert "NAME:PASSWORD@" in cli(*EXPLORE[:4], env=env).stopped and len(proxy.asked) == 1


@pytest.mark.parametrize(
    ("no_proxy", "is_direct"),
    [
        ("[::1],fe80::/10,::1,2001:db8::/32", False),
        ("[::1], fe80::/10, model.corp.invalid", True),
        *(
            (entry, True)
            for entry in ("corp.invalid", ".corp.invalid", "*.CORP.invalid", "x;corp.invalid:{port}", "x,*")
        ),
        ("http://model.corp.invalid", True),
        *((entry, False) for entry in ("rp.invalid", "corp.invalid:1", "https://corp.invalid", "[,:,.,10.0.0.0/8")),
    ],
)
def test_no_proxy_is_read_as_people_write_it(cli, server, proxy, no_proxy, is_direct):
    env = {"HTTP_PROXY": proxy.url, "NO_PROXY": no_proxy.format(port=server.server_port)}
    cli(*EXPLORE, env=env | {"ANTHROPIC_BASE_URL": f"http://model.corp.invalid:{server.server_port}"}).ok()
    assert (server.count, len(proxy.asked)) == ((2, 0) if is_direct else (0, 2))


@pytest.mark.parametrize("address", ["http://192.0.2.7", "http://[2001:db8::7]:8080"])
def test_no_proxy_takes_networks(proxy, monkeypatch, address):
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    for no_proxy, chosen in (("192.0.2.0/24,2001:db8::/32", None), ("192.0.3.0/24,[2001:db8::8]", proxy.url)):
        monkeypatch.setenv("NO_PROXY", no_proxy)
        assert proxy_for(address) == chosen


class Socks(StreamRequestHandler):
    """Notes the name that it is asked for, and hands the connection to the stand-in."""

    rbufsize = 0

    def handle(self):
        self.rfile.read(self.rfile.read(2)[1])
        self.wfile.write(b"\x05\x00")
        self.server.asked.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2].decode())
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        self.server.model.finish_request(self.request, self.client_address)


@pytest.mark.parametrize("scheme", ["socks5", "socks5h", "socks"])
def test_a_socks_proxy_is_used(cli, server, proxy, scheme):
    with ThreadingTCPServer(("127.0.0.1", 0), Socks) as socks:
        socks.asked, socks.model = [], server
        threading.Thread(target=socks.serve_forever, args=(0.01,), daemon=True).start()
        env = {
            "ANTHROPIC_BASE_URL": "http://model.invalid",
            "ALL_PROXY": f"{scheme}://127.0.0.1:{socks.server_address[1]}",
        }
        ended = cli(*EXPLORE, env=env)
        socks.shutdown()
    assert ended.ok() and set(socks.asked) == {"model.invalid"} and server.count == 2


@pytest.mark.parametrize("given", ["socks4://me:hunter2!@127.0.0.1:1", "http://me:hunter2#@127.0.0.1:1", "http://[::1"])
def test_a_proxy_that_cannot_be_used_is_refused_without_its_password(cli, server, proxy, given):
    env = {"ANTHROPIC_BASE_URL": f"http://model.invalid:{server.server_port}", "HTTP_PROXY": given}
    refused = cli(*EXPLORE, env=env).refused
    assert "HTTP_PROXY is not a proxy" in refused and "hunter2" not in refused and server.count == 0


def test_the_spellings_of_this_machine():
    loopback = ["127.255.0.9", "2130706433", "0x7f.1", "::1", "0:0:0:0:0:0:0:1", "::ffff:127.0.0.1", "ip6-localhost"]
    anywhere = ["0.0.0.0", "::"]
    others = ["", "192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "127.0.0.1.invalid", "notlocalhost", "127.0.0.1\0"]
    assert list(filter(is_loopback, loopback + anywhere + others)) == loopback
    assert list(filter(is_this_machine, loopback + anywhere + others)) == loopback + anywhere
