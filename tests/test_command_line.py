"""The manners of a command-line tool, and the two commands that ask a bundle directly."""

import json
import os
import pty
import re
from contextlib import suppress
from functools import partial

import pytest

from costscout import __version__
from support import planted
from support.models import BUNDLE, CONCRETE, demo_model


def test_version_and_help_load_nothing_heavy(cli):
    light = partial(cli.in_own_process, plant=(planted.without, "anthropic", "rich", "numpy", "tantivy", "asyncio"))
    assert light("--version").ok().stdout == f"costscout {__version__}\n"
    assert "Example: costscout run" in light("run", "--help").ok().stdout
    assert "Commands:" in light().ok().stdout


def test_the_shell_can_complete_commands(cli):
    asking = {"_COSTSCOUT_COMPLETE": "complete_bash", "COMP_WORDS": "costscout re", "COMP_CWORD": "1"}
    assert sorted(cli.in_own_process(env=asking).ok().stdout.split()) == ["replay", "report", "resume", "review"]


def test_a_closed_pipe_ends_quietly_after_the_artefacts_are_written(cli):
    reading, writing = os.pipe()
    os.close(reading)
    process = cli.start("demo", "--run-id", "r", stdout=writing)
    os.close(writing)
    assert (process.communicate()[1], process.returncode) == (b"", 141)
    assert cli.artefact("result")["completed"]


@pytest.mark.parametrize("no_color", [None, "1"])
def test_a_terminal_gets_live_progress_in_colour_unless_told_not_to(cli, server, no_color):
    def slow(request):
        reply = demo_model(request)
        reply.delay = 0.15
        return reply

    server.model = slow
    screen, terminal = pty.openpty()
    process = cli.start("explore", BUNDLE, stderr=terminal, env={"TERM": "xterm", "NO_COLOR": no_color, "CI": None})
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # how Linux says that the other end has closed
        while more := os.read(screen, 65536):
            shown += more
    os.close(screen)
    assert b"\x1b" not in process.communicate()[0] and process.returncode == 0
    assert b"Exploring" in shown and bool(re.search(rb"\x1b\[[\d;]*3\dm", shown)) == (no_color is None)


def test_search_lists_the_best_passages_first(cli):
    hits = json.loads(cli("search", BUNDLE, "movement joint", "--json").ok().stdout)
    assert hits[0]["path"] == "specs/paving.md" and "movement joints" in hits[0]["snippet"]
    assert cli("search", BUNDLE, "movement joint").ok().stdout.startswith("specs/paving.md | 3.2 Paths\n")
    assert json.loads(cli("search", BUNDLE, 'zebra"(*', "--json").ok().stdout) == []


@pytest.mark.parametrize(
    ("bundle", "content", "code", "decision", "saving"),
    [
        (BUNDLE, json.dumps(CONCRETE).encode(), 0, "validated", "28740.00"),
        (BUNDLE, json.dumps(CONCRETE).encode("utf-16"), 0, "validated", "28740.00"),
        (BUNDLE, json.dumps(CONCRETE).replace('"L6"', '"L66"').encode(), 1, "rejected", None),
        (BUNDLE, b"{not json\0\xff", 1, "unparseable", None),
        ("nowhere", json.dumps(CONCRETE).encode(), 2, "refused", None),
    ],
    ids=["validated", "saved as UTF-16", "rejected", "unparseable", "refused"],
)
def test_validate_prints_the_verdict(cli, bundle, content, code, decision, saving):
    (cli.folder / "p.json").write_bytes(content)
    ended = cli("validate", bundle, "p.json")
    verdict = json.loads(ended.stdout)
    assert (ended.code, verdict["decision"], verdict["saving"]) == (code, decision, saving)
    assert verdict["anchored"] == (decision != "refused")


def test_a_date_that_is_refused_is_named_by_its_flag(cli):
    assert cli("bids", "acme.csv", "--date", "08/06/2025").refused.startswith("run refused: --date '08/06/2025' can be")
