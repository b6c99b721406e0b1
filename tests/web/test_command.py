import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from support.viewing import Visitor


@pytest.fixture
def start(finished):
    processes = []

    def started(*arguments, **options):
        processes.append(process := finished.start("view", *arguments, **options))
        return process, Visitor(process.stdout.readline().decode().strip())

    yield started
    for process in processes:
        process.kill()


def test_two_servers_keep_each_others_decisions_and_end_with_the_reports_written(finished, start):
    (one, first), (other, second) = start("r", "--no-browser", "--by", "Ann"), start("--no-browser")
    assert first.address == f"http://127.0.0.1:{urlsplit(first.address).port}/runs/r?token={first.token}"
    assert second.client.get(second.address.replace(second.token, first.token)).status_code == 403
    pages = first.open("/runs/r"), second.open("/").follow("Millbrook")
    pages[0].press("Accept", "[id='P1.1r1']")
    assert pages[1].press("Accept", "[id='P2.1']").text("#accepted") == "EUR 30,819.84"

    one.send_signal(signal.SIGINT)
    other.send_signal(signal.SIGTERM)
    for process, visitor in ((one, first), (other, second)):
        ended = finished.finish(process).ok()
        assert ended.stdout == "" and visitor.token not in ended.stderr
    assert finished.artefact("result")["accepted_totals"][0]["saving"] == "30819.84"
    assert "by Ann" in finished.path("report.html").read_text("utf-8")
    assert not any(first.token.encode() in each.read_bytes() for each in finished.folder.rglob("*") if each.is_file())


def test_it_opens_the_browser(finished, start):
    process, visitor = start(env={"BROWSER": "echo opened %s"})
    assert process.stdout.readline().decode().strip() == f"opened {visitor.address}"


def test_what_cannot_be_served_is_refused(finished):
    assert "found no records of run nothing" in finished("view", "nothing").refused
    assert "--bundle goes with a RUN" in finished("view", "--bundle", "millbrook-square").refused
    assert "is a file" in finished("view", "--outbox", "stdout").refused
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "it is in use" in finished("view", "--no-browser", "--port", taken.getsockname()[1]).refused


def test_help_loads_no_server():
    command = [sys.executable, "-X", "importtime", "-m", "costscout", "view", "--help"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "costscout.cli.view" in loaded and "starlette" not in loaded and "uvicorn" not in loaded
