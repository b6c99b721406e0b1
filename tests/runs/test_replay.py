import json
import shutil
from unittest.mock import AsyncMock

import pytest

from costscout.agents import roles
from costscout.agents.loop import Agent
from costscout.results import outcome
from support import planted
from support.golden import GOLDEN
from support.models import BUNDLE, demo_model, with_fault
from support.server import error

NO_KEY = {"ANTHROPIC_API_KEY": None}
WITHOUT_THE_SDK = (planted.without, "anthropic", "httpx2")


def test_the_demo_matches_its_golden_transcript_whatever_the_user_s_settings(cli, server):
    (cli.folder / "costscout.toml").write_text("offline = true")
    ended = cli.in_own_process("demo", env=NO_KEY | {"LC_ALL": "C", "PYTHONUTF8": "0"}, plant=WITHOUT_THE_SDK).ok()
    assert ended.stdout.encode() == (GOLDEN / "demo-transcript.stdout").read_bytes()
    assert server.count == 0


@pytest.mark.parametrize("name", ["finished", "incident"])
def test_the_golden_runs_replay_and_check(cli, server, name):
    golden = GOLDEN / f"{name}.stdout"
    ended = cli.in_own_process(
        "replay", GOLDEN / f"{name}-records.jsonl", "--check", "--golden", golden, env=NO_KEY, plant=WITHOUT_THE_SDK
    )
    assert ended.ok().stdout.encode() == golden.read_bytes()
    assert server.count == 0


@pytest.fixture
def recorded(cli, server):
    """A finished run on a copy of the demo's bundle."""
    bundle = shutil.copytree(BUNDLE, cli.folder / BUNDLE.name)
    server.model = demo_model
    stdout = cli("run", bundle, "--run-id", "r").ok().stdout
    server.model = lambda request: pytest.fail("a replay went live")
    return bundle, stdout


def edit(path, old, new):
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_replay_needs_only_the_records(cli, recorded):
    bundle, stdout = recorded
    shutil.rmtree(bundle)
    cli.path("result.json").unlink()
    assert cli.in_own_process("replay", "r", env=NO_KEY, plant=WITHOUT_THE_SDK).ok().stdout == stdout


def test_check_names_the_call_and_the_document_and_shows_a_diff(cli, recorded):
    edit(recorded[0] / "specs/planting.md", "tree officer", "park keeper")
    ended = cli("replay", "r", "--check")
    assert ended.code == 1
    assert "hypothesiser-2, turn 1, call 1: read_file" in ended.line("first difference: ")
    assert "specs/planting.md (changed)" in ended.stderr
    assert "tree officer" in ended.line("-Trees") and "park keeper" in ended.line("+Trees")


@pytest.mark.parametrize(
    ("owner", "name", "changed", "named"),
    [
        (roles, "prompt", lambda name, old=roles.prompt, **more: old(name, **more) + "!", "navigator's instructions"),
        (Agent, "converse", AsyncMock(return_value="stuck"), "navigator"),
        (outcome, "choose", lambda facts, each, *_, old=outcome.choose: old(facts, each[:1], ()), "selection"),
    ],
    ids=["prompt", "loop", "selection"],
)
def test_check_sees_a_change_in_our_own_code(cli, recorded, monkeypatch, owner, name, changed, named):
    monkeypatch.setattr(owner, name, changed)
    ended = cli("replay", "r", "--check")
    assert ended.code == 1 and named in ended.line("first difference: ")


def test_a_golden_file_is_written_and_compared(cli, recorded):
    assert "--update" in cli("replay", "r", "--golden", "g/run.stdout").refused
    cli("replay", "r", "--golden", "g/run.stdout", "--update").ok()
    assert (cli.folder / "g/run.stdout").read_text("utf-8") == recorded[1]
    edit(cli.folder / "g/run.stdout", "30,819.84", "30,819.85")
    ended = cli("replay", "r", "--golden", "g/run.stdout")
    assert ended.code == 1 and "30,819.85" in ended.line("-Identified")


def test_an_unknown_run_is_refused_with_those_that_exist(cli):
    assert "finished" in cli("replay", "nope", "--outbox", GOLDEN).refused


def test_explain_tells_what_led_to_the_incident(cli):
    text = cli("explain", "incident", "--outbox", GOLDEN).ok().stdout
    for expected in (
        "The request could not be processed",
        "request id: req_",
        "quick_validate (refused) ×3, list_bundles, read_file (refused) ×3",
        '"path":"spec/planting.md"} → refused: There is no document',
        "navigator: 7 replies",
    ):
        assert expected in text
    explanation = json.loads(cli("explain", "incident", "--outbox", GOLDEN, "--json").ok().stdout)
    assert explanation["calls_by_name"] == {"quick_validate": 3, "read_file": 3, "list_bundles": 1}
    assert [[call["name"] for call in streak] for streak in explanation["refused_streaks"]] == [
        ["quick_validate"] * 3,
        ["read_file"] * 3,
    ]
    assert explanation["last_calls"][-1]["arguments"]["path"] == "specs/Lighting-columns.md"
    assert (explanation["provider_error"]["status"], explanation["retries"]) == (400, 0)


def test_explain_counts_retries_and_cost_by_role(cli, server):
    server.model = with_fault(demo_model, error(529, "overloaded_error", "Overloaded", retry_after="0"), at=2)
    cli("run", BUNDLE, "--run-id", "r").ok()
    explanation = json.loads(cli("explain", "r", "--json").ok().stdout)
    roles = explanation["usage_by_role"]
    assert explanation["retries"] == 1 and list(roles) == ["navigator", "hypothesiser", "checker", "maker", "editor"]
    assert sum(float(role["cost_usd"]) for role in roles.values()) == pytest.approx(float(server.dollars))
    assert roles["hypothesiser"]["cache_share"] > 0.8
