"""Paths as people type them, and as messages suggest them."""

import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from costscout.base.paths import with_prefix, without_prefixes
from costscout.cli.shells import windows_command_line
from support import bids, portfolios
from support.models import BUNDLE
from support.server import error, say

WORDS = [
    "outbox",
    r"C:\Users\Åse\OneDrive - Firm & Co (Nord)\out, box",
    r"\\server\c$\50% design",
    "O'Neill's #2; @home ^ <a|b>",
    r"C:\$5m job\$HOME",
    "10%PATH%20 or 30%",
    'a 6" pipe, `thin` ‘or’ “thick”',
]


@pytest.mark.parametrize(
    ("path", "long_form", "shown"),
    [
        ("C:/Tenders/a/../b", r"\\?\C:\Tenders\b", r"C:\Tenders\b"),
        (r"\\server\share\b", r"\\?\UNC\server\share\b", r"\\server\share\b"),
        (r"\\?\C:\Tenders\a\..\aux.md", r"\\?\C:\Tenders\aux.md", r"C:\Tenders\aux.md"),
    ],
)
def test_the_extended_form_of_a_path_and_back(path, long_form, shown):
    assert (with_prefix(path), without_prefixes(long_form)) == (long_form, shown)


def test_wildcards_name_files_but_not_excels_lock_files(cli):
    for name, rates in (("acme", bids.ACME), ("bolt", bids.BOLT)):
        bids.write_csv(cli.folder / "bids [2]" / f"{name}.csv", [bids.HEADER, *bids.with_total(bids.priced(rates))])
    (cli.folder / "bids [2]" / "~$acme.csv").write_bytes(b"\x03Ann")
    (contract,) = json.loads(cli("bids", "bids [2]/*.csv", "--json").ok().stdout)
    assert [bid["bidder"] for bid in contract["bids"]] == ["acme", "bolt"]
    assert "104,000" in cli("schedules", "bids [2]/a???.csv").ok().stdout
    assert "bolt.csv; name one of them" in cli("schedules", "bids [2]/*.csv").refused
    assert "*.xlsx" in cli("bids", "*.xlsx").refused


def test_a_tilde_is_the_home_folder_and_text_is_never_expanded(cli, server):
    server.model, question = lambda request: say("Yes."), "~ * ? %PATH% $PATH"
    home = dict.fromkeys(("HOME", "USERPROFILE"), str(cli.folder / "home"))
    shutil.copytree(BUNDLE, cli.folder / "home" / "job")
    cli("chat", "~/job", "--outbox", "~/out", "--message", question, env=home).ok()
    assert question in server.requests[0].text and (cli.folder / "home" / "out" / "chat").is_dir()
    assert (
        cli.in_own_process("search", "home/job", "h*", "--json").ok().stdout
        == cli("search", BUNDLE, "h*", "--json").stdout
    )


def test_a_suggested_command_keeps_the_spaces_of_a_path(cli, server):
    server.model = lambda request: error(400, "invalid_request_error", "Bad")
    quote = '"' if sys.platform == "win32" else "'"
    stopped = cli("run", BUNDLE, "--run-id", "r", "--outbox", "my  runs").stopped
    assert stopped.endswith(f"costscout resume r --outbox {quote}my  runs{quote}")


def test_ordinary_paths_get_one_line_for_both_shells():
    assert windows_command_line(["costscout", *WORDS[:4]]) == 'costscout outbox "{}" "{}" "{}"'.format(*WORDS[1:4])
    assert (
        windows_command_line(["costscout", "$5m"]) == """costscout '$5m' (in PowerShell), or costscout "$5m" (in cmd)"""
    )


@pytest.mark.parametrize("shell", ["cmd", "pwsh"])
def test_a_shell_reads_a_suggested_command_as_it_was_meant(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    environment = os.environ | {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}  # noqa: PTH120
    for words in (WORDS[:4], WORDS):
        lines = windows_command_line(["python", "echo.py", *words]).removesuffix(" (in cmd)")
        line = lines.split(" (in PowerShell), or ")[-1 if shell == "cmd" else 0]
        command = f"cmd /c {line}" if shell == "cmd" else [shell, "-NoProfile", "-Command", line]
        ended = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True)
        assert json.loads(ended.stdout) == words


def test_a_document_replaced_by_one_of_the_same_size_and_time_is_noticed(cli):
    portfolios.write_pack(cli.folder / "job")
    status = (prices := cli.folder / "job" / "prices.csv").stat()
    time.sleep(0.1)  # The pack is then old enough to be known by its times.
    assert "85,400.00" in cli("run", "job", "--offline").ok().stdout
    assert list(cli.folder.glob("outbox/bundles/*/.stamp"))
    prices.write_bytes(prices.read_bytes().replace(b"110,11000", b"120,12000"))
    os.utime(prices, ns=(status.st_atime_ns, status.st_mtime_ns))
    time.sleep(0.1)
    assert "86,400.00" in cli("run", "job", "--offline").ok().stdout


def test_our_own_reports_and_what_windows_leaves_behind_are_no_documents(tender):
    ours = ("r-records.jsonl", "r-report-new.html", "r-report-edited-1.xlsx", "r-issue-Rev 2.html")
    left = ("Thumbs.db", "sub/desktop.ini", "~$bill.xlsx", "$RECYCLE.BIN/old.txt")
    ingested = tender.put(dict.fromkeys(("s-issue-A.html", *ours, *left), "<p>Text.</p>")).ingest()
    assert (ingested.files, ingested.unread) == (1, ())


def test_files_as_powershell_and_notepad_write_them(finished, server):
    transcript = (finished.folder / "stdout").read_text("utf-8")
    (finished.folder / "golden.txt").write_text(transcript, "utf-16", newline="\r\n")
    (finished.folder / "costscout.toml").write_text('outbox = "outbox"\nmax_cost = 3\n', "utf-8-sig", newline="\r\n")
    assert "No difference" in finished("replay", "r", "--golden", "golden.txt").ok().stderr
    server.model = lambda request: say("Yes.")
    finished("chat", BUNDLE, typed="\ufeffCheaper?\r\nexit\r\n").ok()
    assert [("\ufeff" in request.text, "Cheaper?" in request.text) for request in server.requests] == [(False, True)]


def test_a_price_history_may_have_any_name(cli):
    rows = bids.with_total(bids.priced(bids.ACME))
    store = cli.folder / "50% done #1" / "pris ø.db"
    cli("rates", "add", *bids.files(cli, acme=rows), "--date", "2025-08-06", "--rates", store).ok()
    assert store.stat().st_size and "2025-08-06" in cli("rates", "list", "--rates", store).ok().stdout
