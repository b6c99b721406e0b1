"""The main jobs on Windows Python. The rest of the suite covers them on other systems.

Most that call the stand-in model run in this process, because loading the SDK under Wine can take a minute.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest

from costscout.base.errors import UserError
from costscout.base.files import sole_writer
from costscout.base.paths import extended
from ingest.specimens import docx, pdf, xlsx, zipped
from support import bids, drawings, histories, portfolios
from support.golden import GOLDEN
from support.models import BUNDLE, CONCRETE, ID, demo_model, with_fault
from support.open_files import open_in_excel
from support.server import HANG, say
from support.viewing import Visitor

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows Python: see `make windows`")

DEEP = "/".join(f"Volume {number} – Bæredygtighed, særlige betingelser og beskrivelser" for number in range(1, 6))
PACK = {
    f"{DEEP}/Paving (Łódź).pdf": pdf(["Kerbs are of granite from the quarry."]),
    f"{DEEP}/Drawing 1.pdf": drawings.sheet(),
    f"{DEEP}/Bill.xlsx": xlsx({"Bill": [bids.HEADER, *bids.with_total(bids.priced(bids.ACME))]}),
    f"{DEEP}/图纸说明.docx": docx("<w:p><w:r><w:t>Manholes are precast.</w:t></w:r></w:p>"),
    "con/aux.txt": b"Gullies are trapped.",
    "nul.md": b"Bollards are of steel.",
}
FOUND = {"quarry": "pdf", "sewer": "drawing-1", "precast": "图纸说明", "gullies": "aux", "bollards": "nul"}
PRESS_CTRL_C = """import ctypes, sys
kernel = ctypes.WinDLL("kernel32")
kernel.FreeConsole()
assert kernel.AttachConsole(int(sys.argv[1])) and kernel.SetConsoleCtrlHandler(None, True)
assert kernel.GenerateConsoleCtrlEvent(0, 0)
"""
BUSY_WORKER = """import os, signal, time
from costscout.ingest.workers import run_isolated
signal.signal(signal.SIGINT, lambda *_: print("heard", flush=True))
list(run_isolated(time.sleep, [0]))
print("ready", flush=True)
print(list(run_isolated(time.sleep, [15])), flush=True)
"""


@pytest.fixture
def run(cli):
    def checked(*arguments, **options):
        ended = cli.in_own_process(*arguments, **options).ok()
        assert "\\\\?\\" not in ended.stdout + ended.stderr and "\r" not in ended.stdout
        return ended.stdout

    return checked


def write_pack(folder, files=PACK):
    for name, content in files.items():
        (path := extended(folder) / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def press_ctrl_c(process):
    """In the console of the process, so that every process in that console gets it."""
    subprocess.run([sys.executable, "-c", PRESS_CTRL_C, str(process.pid)], check=True, capture_output=True)


def test_the_two_limits_of_windows_hold_here(tmp_path):
    with pytest.raises(FileNotFoundError):
        (tmp_path / ("x" * 250)).write_text("")
    with (tmp_path / "open.txt").open("w"), pytest.raises(PermissionError):
        tmp_path.rename(tmp_path.with_name("renamed"))


def test_the_demo_prints_the_golden_transcript_and_a_run_from_linux_replays(cli, run):
    assert run("demo").encode() == (GOLDEN / "demo-transcript.stdout").read_bytes()
    records = shutil.copy(GOLDEN / "finished-records.jsonl", cli.folder)
    run("replay", records, "--bundle", BUNDLE, "--check", "--golden", GOLDEN / "finished.stdout")


@pytest.mark.parametrize("source", ["tender", "tender.zip"])
def test_a_pack_with_deep_foreign_and_reserved_names_is_ingested_refreshed_and_searched(cli, run, source):
    def deliver(files):
        write_pack(cli.folder, {source: zipped(files)}) if ".zip" in source else write_pack(cli.folder / source, files)

    only_in_a_zip = {'What? <"A"|B>: *.txt': b"Lamps are LED.", "ends. /x.txt": b"Signs."} if ".zip" in source else {}
    deliver(PACK | only_in_a_zip)
    said = run("ingest", source, "--out", "bundle")
    assert f"{len(PACK | only_in_a_zip)} files read" in said and "104,000.00" in said and "Unread" not in said
    assert max(len(str(path)) for path in extended(cli.folder / "bundle").rglob("*.md")) > 300
    for word, name in FOUND.items():
        assert name in json.loads(cli("search", "bundle", word, "--json").ok().stdout)[0]["path"]
    deliver(PACK | {f"{DEEP}/Addendum.txt": b"Kerbs may be of concrete."})
    with open_in_excel(cli.folder / "bundle" / "cost-baseline.json"):
        assert "1 converted" in run("ingest", source, "--out", "bundle")
    assert "addendum" in run("search", "bundle", "concrete kerbs")
    assert [path.name for path in cli.folder.glob(".bundle*") if path.is_dir()] == []


def test_a_deep_pack_is_run_reviewed_moved_and_compared_from_a_deep_outbox(cli, run):
    outbox = "/".join(["OneDrive - Rådgivende Ingeniører, Region Nord"] * 4)
    write_pack(cli.folder / "tender")
    assert "104,000.00" in run("run", "tender", "--offline", "--run-id", "r" * 60, "--outbox", outbox)
    assert "//?/" not in (extended(cli.folder / outbox) / f"{'r' * 60}-records.jsonl").read_text("utf-8")
    shutil.copytree(extended(cli.folder / "tender"), extended(cli.folder / "first"))
    write_pack(cli.folder / "tender", {f"{DEEP}/Addendum.txt": b"Kerbs may be of concrete."})
    (cli.folder / "tender").rename(cli.folder / "moved")
    run("report", "r" * 60, "--outbox", outbox, "--bundle", "moved", "--issue", "A")
    assert (extended(cli.folder / outbox) / f"{'r' * 60}-issue-A.xlsx").is_file()
    changes = json.loads(run("changes", "first", "moved", "--json"))
    assert changes["new_total"] == "104000.00" and "Addendum.txt" in json.dumps(changes["documents"])


def test_a_run_is_interrupted_resumed_reviewed_and_issued(cli, run, server):
    server.model, outbox = with_fault(demo_model, HANG, at=3), "Åse's runs (2)"
    process = cli.start("run", BUNDLE, "--run-id", "r", "--outbox", outbox, creationflags=subprocess.CREATE_NEW_CONSOLE)
    server.wait_until(lambda: server.count == 3 or process.poll() is not None, 600)
    assert server.count == 3, cli.finish(process).stderr
    with (
        pytest.raises(UserError, match="another costscout process"),
        sole_writer(cli.folder / outbox / "r-records.jsonl"),
    ):
        pass
    press_ctrl_c(process)
    ended = cli.finish(process)
    suggested = ended.line("run stopped: interrupted by SIGINT").partition("Resume with: costscout ")[2]
    assert (ended.code, suggested) == (130, f'resume r --outbox "{outbox}"')

    assert cli("resume", "r", "--outbox", outbox).ok().stdout.encode() == (GOLDEN / "finished.stdout").read_bytes()

    (cli.folder / outbox).rename(cli.folder / "outbox")
    run("review", "r", typed="\ufeffreject Zu teuer für uns\r\nq\r\n")
    run("report", "r", "--issue", "Rev 1")
    assert "Zu teuer für uns" in cli.path("issue-Rev 1.html").read_text("utf-8")
    assert json.loads(run("explain", "r", "--json"))["completed"]


def test_ctrl_c_is_heard_at_once_and_does_not_reach_a_worker():
    options = {"stdout": subprocess.PIPE, "stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", BUSY_WORKER], creationflags=subprocess.CREATE_NEW_CONSOLE, **options
    ) as parent:
        assert parent.stdout.readline() == "ready\n"
        press_ctrl_c(parent)
        assert parent.stdout.read() == "heard\n[(15, None)]\n"


def test_a_closed_pipe_ends_quietly(cli):
    reading, writing = os.pipe()
    os.close(reading)
    process = cli.start("demo", stdout=writing)
    os.close(writing)
    assert (process.communicate()[1], process.returncode) == (b"", 141)


def test_bids_rates_and_price(cli, run):
    bids.files(cli, acme=bids.priced(bids.ACME), bølt=bids.priced(bids.BOLT))
    (contract,) = json.loads(run("bids", "*.csv", "--json"))
    assert [(bid["bidder"], bid["total"]) for bid in contract["bids"]] == [("acme", "104000.00"), ("bølt", "107900.00")]

    histories.write_plain(cli.folder / "past.csv", histories.plain_rows(histories.made_up_contracts()))
    store = f"{DEEP}/history.db"
    assert "added 40 contracts" in run("rates", "add", "past.csv", "--rates", store)
    assert "Granite kerb" in run("rates", "show", "granite", "--rates", store)
    (cli.folder / "bill.csv").write_text("Item,Description,Unit,Quantity\n501,Concrete kerb,m,600\n")
    priced = json.loads(run("price", "bill.csv", "--rates", store, "--json"))
    assert 35 < float(priced["lines"][0]["rate"]) < 65 and (cli.folder / priced["workbook"]).is_file()


def test_a_folder_name_that_the_tab_key_has_completed(cli):
    portfolios.write_pack(cli.folder / "my job")
    assert "85,400.00" in cli("run", "--offline", '.\\my job"').ok().stdout
    assert "Leave out the backslash" in cli("run", '.\\my job" --offline').refused


def test_the_review_page_serves_while_its_pack_is_refreshed_and_its_workbook_is_open(cli, run, server):
    server.model = portfolios.thrifty
    portfolios.write_pack(cli.folder / "job")
    write_pack(
        cli.folder / "job", {f"notes/{n}.md": b"Setts are laid." for n in range(50)} | {"a.pdf": drawings.sheet()}
    )
    cli("run", "job", "--run-id", "r").ok()
    view = cli.start("view", "r", "--no-browser", creationflags=subprocess.CREATE_NEW_CONSOLE)
    try:
        visitor = Visitor(view.stdout.readline().decode().strip())
        assert "5,000.00" in visitor.open("/runs/r").text()
        write_pack(cli.folder / "job", {"addendum.md": b"Kerbs may be of concrete."})
        run("run", "job", "--offline")
        with open_in_excel(cli.path("report.xlsx")):
            assert visitor.open("/runs/r/proposals/P1.1").press("Accept").status == 200
            workbook = visitor.open("/runs/r/reports/workbook").response.content
        assert workbook == cli.path("report-new.xlsx").read_bytes() != cli.path("report.xlsx").read_bytes()
        press_ctrl_c(view)
        cli.finish(view).ok()
    finally:
        view.kill()
    assert "accept" in cli.path("decisions.jsonl").read_text("utf-8")


def test_an_mcp_client_validates_a_proposal_and_sees_a_page(cli, raw):
    client = raw(BUNDLE, drawings.write_pack(cli.folder / "job"), "--run-id", "r")
    verdict = client.call("quick_validate", {"bundle_id": ID, "proposal": CONCRETE})["result"]["content"][0]["text"]
    assert '"decision":"validated"' in verdict
    assert client.call("view_page", drawings.view()["input"])["result"]["content"][1]["type"] == "image"
    assert "costscout review r" in cli.finish(client.process).ok().stderr


def test_a_chat_remembers(cli, server):
    server.model = lambda request: say("Ja, på 3 m².")
    assert cli("chat", BUNDLE, "--message", "Kan det blive billigere på 3 m²?").ok().stdout == "Ja, på 3 m².\n"
    cli("chat", BUNDLE, typed="Hvorfor?\r\n").ok()
    assert "billigere på 3 m²" in server.requests[-1].text and "Hvorfor?" in server.requests[-1].text


def test_a_portfolio_of_a_folder_and_a_zip(cli, server):
    server.model = portfolios.thrifty
    portfolios.write_pack(cli.folder / "all" / "Nørre Å")
    portfolios.write_pack(cli.folder / "south", area=70)
    shutil.make_archive(cli.folder / "all" / "south", "zip", cli.folder / "south")
    assert "8,500.00" in cli("portfolio", "all", "--run-id", "p").ok().stdout
    assert portfolios.statuses(cli) == {"Nørre Å": "finished", "south": "finished"}
    cli("review", "P-SOUTH", "--reject", "P1.1", "--reason", "Granite is wanted").ok()
    assert [each["saving"] for each in cli.artefact("portfolio", "p")["totals"]] == ["5000.00"]
