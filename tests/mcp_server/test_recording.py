"""A connection as a run, however it ends."""

import json
import resource
import shutil
import signal

from support.models import BLOCKS, BUNDLE, ID, SOIL

RUN = (BUNDLE, "--run-id", "r")
READ = {"bundle_id": ID, "path": "specs/planting.md"}
SUBMIT = {"bundle_id": ID, "proposal": SOIL}


def statuses(cli):
    return [(each["id"], each["status"]) for each in cli.artefact("result")["proposals"]]


def test_a_connection_is_a_run_that_was_not_debated(cli, connected):
    bundle = shutil.copytree(BUNDLE, cli.folder / ID)

    async def work(client):
        await client.call_tool("read_file", READ | {"path": "planting"})
        await client.call_tool("read_file", READ)
        await client.call_tool("quick_validate", SUBMIT)

    connected(work, bundle, "--run-id", "r")

    assert cli.artefact("result")["completed"] and cli.artefact("exploration")["completed"]
    assert statuses(cli) == [("P1", "undebated")]
    assert cli.artefact("result")["totals"][0]["saving"] == "0.00"
    explained = json.loads(cli("explain", "r", "--json").ok().stdout)["tool_calls"]
    assert [(each["turn"], each["name"], each["ok"]) for each in explained] == [
        (1, "read_file", False),
        (2, "read_file", True),
        (3, "quick_validate", True),
    ]
    assert "but not debated" in cli("replay", "r", "--check").ok().stdout

    planting = bundle / "specs" / "planting.md"
    planting.write_text(planting.read_text("utf-8").replace("30 to 35", "20 to 25"), "utf-8")
    checked = cli("replay", "r", "--check")
    assert checked.code == 1 and "call 2: read_file" in checked.line("first difference: ")


def test_sigterm_writes_the_artefacts_though_stdin_stays_open(cli, raw):
    client = raw(*RUN)
    client.call("quick_validate", SUBMIT)
    client.process.send_signal(signal.SIGTERM)

    assert client.process.wait(60) == 143
    assert "SIGTERM" in cli.finish(client.process).line("run stopped: ")
    assert cli.artefact("result")["completed"] and statuses(cli) == [("P1", "undebated")]


def test_every_answered_call_survives_sigkill(cli, raw):
    client = raw(*RUN)
    client.call("quick_validate", SUBMIT)
    client.process.kill()
    client.process.wait()

    transcript = cli("replay", "r", "--check").ok().stdout
    assert "P1 undebated, EUR 4,112.64" in transcript and "UNFINISHED" in transcript
    cli("report", "r").ok()
    assert statuses(cli) == [("P1", "undebated")] and "not debated" in cli.path("report.html").read_text("utf-8")


def test_a_decision_made_while_connected_holds_when_the_client_leaves(cli, raw):
    client = raw(*RUN)
    client.call("quick_validate", SUBMIT)
    cli("review", "r", "--accept", "P1").ok()
    client.call("quick_validate", SUBMIT | {"proposal": BLOCKS})
    cli.finish(client.process).ok()

    assert statuses(cli) == [("P1", "selected"), ("P2", "undebated")]
    assert cli.artefact("result")["totals"][0]["saving"] == "4112.64"


def test_a_client_that_leaves_before_its_answer_still_gets_its_run(cli, raw):
    client = raw(*RUN)
    client.process.stdout.close()
    client.ask("quick_validate", SUBMIT)

    assert client.process.wait(60) == 0
    assert b"Traceback" not in client.process.stderr.read()
    assert statuses(cli) == [("P1", "undebated")]


def test_a_fixed_run_id_is_numbered_and_an_unused_connection_leaves_nothing(cli, raw):
    cli.finish(raw(*RUN).process).ok()
    assert not list(cli.folder.glob("outbox/r*"))

    first, second = raw(*RUN), raw(*RUN)
    first.call("read_file", READ)
    second.call("quick_validate", SUBMIT)

    cli.finish(first.process).ok()
    assert "this connection is run r-2" in cli.finish(second.process).ok().stderr
    assert [each["name"] for each in cli.artefact("exploration")["tool_calls"]] == ["read_file"]
    assert [each["name"] for each in cli.artefact("exploration", "r-2")["tool_calls"]] == ["quick_validate"]


def test_odd_arguments_are_answered_and_leave_the_records_sound(cli, raw):
    def nested(depth):
        return "[" * depth + "]" * depth

    client = raw(*RUN)
    for value in (str(10**30), "NaN", "-1e999", nested(25), nested(150), '"\\u0000\\u001b[2J"'):
        read = client.call("read_file", f'{{"bundle_id": "{ID}", "path": "specs/paving.md", "offset": {value}}}')
        assert read["result"]["isError"]
        verdict = client.call("quick_validate", f'{{"bundle_id": {value}, "proposal": {{"title": {value}}}}}')
        assert verdict["result"]["isError"]
    for beyond_the_sdk in ('"\\ud800"', nested(5000), "9" * 5000):
        assert "error" in client.call("search", f'{{"bundle_id": "{ID}", "query": {beyond_the_sdk}}}')
    client.call("quick_validate", SUBMIT)
    cli.finish(client.process).ok()

    assert len(cli.artefact("exploration")["tool_calls"]) == 13 and statuses(cli) == [("P1", "undebated")]
    assert "\x1b" not in cli("replay", "r", "--check").ok().stdout + cli("explain", "r").ok().stdout


def test_a_call_that_the_disk_turns_away_is_refused_and_caught_up_later(cli, raw):
    client = raw(*RUN)
    limits = resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE, (cli.path("records.jsonl").stat().st_size, limits[1]))
    assert "could not be recorded" in client.call("quick_validate", SUBMIT)["result"]["content"][0]["text"]

    resource.prlimit(client.process.pid, resource.RLIMIT_FSIZE, limits)
    client.call("quick_validate", SUBMIT | {"proposal": BLOCKS})
    cli.finish(client.process).ok()
    assert statuses(cli) == [("P1", "undebated"), ("P2", "undebated")]
    cli("replay", "r", "--check").ok()
