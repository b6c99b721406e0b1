import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from costscout.base.errors import UserError
from costscout.cli import run as run_commands
from costscout.records.log import read_records
from support.cli import Cli
from support.models import BUNDLE, by_role, conversation_of, demo_model, read, with_fault
from support.server import HANG, Server, error, refuse, use

RUN = ("run", BUNDLE, "--run-id", "r")
BAD_REQUEST = error(400, "invalid_request_error", "Bad")


def eventful(request):
    """The demo, with a cut reply, a fallback, a quarantine and an overflow, each decided by the request alone."""
    where = (conversation_of(request), request.turn)
    if where == ("navigator", 2) and request.body["max_tokens"] == 16_000:
        return use(output_tokens=20_000)
    if where == ("hypothesiser-2", 2) and request.model == "claude-opus-5-5":
        return refuse()
    if where == ("checker-P3.1", 1):
        return use(read("addenda/addendum-1.md"))
    if where == ("checker-P3.1", 2) and "withheld" not in request.results[0]:
        return refuse("general_harms")
    if where == ("hypothesiser-1", 3):
        return error(400, "invalid_request_error", "prompt is too long")
    return demo_model(request)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with Server(eventful) as server:
        cli = Cli(tmp_path_factory.mktemp("unbroken"), server.url)
        stdout = cli(*RUN).ok().stdout
        yield cli, server, stdout, cli.path("records.jsonl").read_bytes()
    assert server.rejected == []


def comparable(result):
    return {key: value for key, value in result.items() if key != "usage"}


@settings(max_examples=40)
@given(share=st.integers(0, 10**6), zeros=st.sampled_from([0, 0, 4096]), at_line_end=st.sampled_from([None, 0, 1]))
@example(share=10**6, zeros=0, at_line_end=None)
def test_records_cut_at_any_byte_resume_to_the_same_result(unbroken, share, zeros, at_line_end):
    cli, server, _, whole = unbroken
    first = whole.index(b"\n")
    cut = first + (len(whole) - 1 - first) * (share * 7919 % 1_000_003 if share < 10**6 else 1_000_003) // 1_000_003
    if at_line_end is not None:
        cut = whole.index(b"\n", cut) + at_line_end
    kept = [json.loads(line) for line in whole[: whole.rfind(b"\n", 0, cut + 1)].splitlines()]
    with tempfile.TemporaryDirectory() as outbox, pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANTHROPIC_BASE_URL", server.url)
        records = Path(outbox, "r-records.jsonl")
        records.write_bytes(whole[:cut] + b"\0" * zeros)
        before = len(server.requests)
        run_commands.resume(run="r", outbox=Path(outbox), rates=None, **dict.fromkeys(run_commands.MODEL_OPTIONS))

        paid_for = sum(bool(request.usage) for request in server.requests[before:])
        assert paid_for == len(cli.records("replied")) - sum(event["type"] == "replied" for event in kept)
        assert comparable(json.loads(Path(outbox, "r-result.json").read_bytes())) == comparable(cli.artefact("result"))
        assert read_records(records).started.run_id == "r"


@given(st.data())
def test_damage_in_the_middle_is_never_taken_for_a_shorter_run(unbroken, data):
    lines = unbroken[3].splitlines(keepends=True)
    index = data.draw(st.integers(0, len(lines) - 3))
    line = lines[index]
    at = data.draw(st.integers(0, len(line) - 1))
    flipped = line[:at] + bytes([line[at] ^ 1]) + line[at + 1 :]
    lines[index] = data.draw(st.sampled_from([b"", line * 2, flipped, b"\0" * len(line), line[:at] + b"\n\n"]))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "r").write_bytes(b"".join(lines))
        with pytest.raises(UserError, match=f"damaged at line ({index + 1}|{index + 2}) of"):
            read_records(Path(folder, "r"))


def test_a_killed_run_replays_and_resumes_and_cannot_be_written_twice(cli, server, unbroken):
    server.model = lambda request: HANG if request.role == "maker" else eventful(request)
    process = cli.start(*RUN)
    server.wait_until(
        lambda: server.count > 9 and b'"ended","conversation":"checker-P3.1' in cli.path("records.jsonl").read_bytes()
    )
    server.wait_until(lambda: any(request.role == "maker" for request in server.requests))
    assert "another costscout process" in cli("resume", "r").refused
    process.kill()
    cli.finish(process)
    assert not cli.artefact("result")["completed"]
    assert "the run was killed" in cli("replay", "r").ok().stdout

    with cli.path("records.jsonl").open("ab") as file:
        file.write(b'{"type":"repl')
    server.model = eventful
    resumed = cli("resume", cli.path("exploration.json")).ok()
    assert "torn" in resumed.stderr and resumed.stdout == unbroken[2]
    assert sum(bool(request.usage) for request in server.requests) == len(unbroken[0].records("replied"))
    assert cli("replay", "r", "--check").ok().stdout == unbroken[2]


def test_thinking_blocks_survive_a_stop(cli, server):
    server.model = with_fault(demo_model, BAD_REQUEST, at=3)
    assert cli(*RUN).stopped
    cli("resume", "r").ok()
    assert server.requests[3].body == server.requests[2].body
    assert server.requests[3].messages[1]["content"][0]["signature"]


def test_a_finished_run_needs_nothing_to_resume(cli):
    stdout = cli("demo", "--run-id", "r").ok().stdout
    cli.path("result.json").unlink()
    assert cli("resume", "r", env={"ANTHROPIC_API_KEY": None}).ok().stdout == stdout
    assert cli.artefact("result")["completed"]


def test_a_changed_bundle_is_refused_by_name_and_a_moved_one_can_be_given(cli, server):
    bundle = shutil.copytree(BUNDLE, cli.folder / BUNDLE.name)
    server.model = with_fault(demo_model, BAD_REQUEST, at=3)
    assert cli("run", bundle, "--run-id", "r").stopped
    (bundle / "specs/paving.md").write_text("Anything goes.")
    (bundle / "specs/drainage.md").unlink()
    (bundle / "specs/new.md").write_text("New.")
    refusal = cli("resume", "r").refused
    assert all(each in refusal for each in ("paving.md (changed)", "drainage.md (removed)", "new.md (added)"))

    shutil.rmtree(bundle)
    assert "--bundle" in cli("resume", "r").refused
    cli("resume", "r", "--bundle", BUNDLE).ok()


@pytest.mark.parametrize("content", [b"", b'{"type":"run_sta'])
def test_records_without_a_first_line_hold_no_run(cli, content):
    (cli.folder / "r-records.jsonl").write_bytes(content)
    assert "no run in it" in cli("resume", "r-records.jsonl").refused


def test_a_bundle_whose_name_is_not_utf8_is_found_again(cli, server):
    bundle = shutil.copytree(BUNDLE, cli.folder / os.fsdecode(b"[caf\xe9]"))
    server.model = with_fault(by_role(), BAD_REQUEST, at=1)
    assert cli("run", bundle, "--run-id", "r").stopped
    cli("resume", "r").ok()


def test_records_that_are_deleted_during_the_run_are_put_back(cli, server):
    def deleting(request):
        if request.number == 3:
            shutil.rmtree(cli.folder / "outbox")
        return demo_model(request)

    server.model = deleting
    stdout = cli(*RUN).ok().stdout
    assert cli("replay", "r", "--check").ok().stdout == stdout and len(cli.records("replied")) == server.count


def test_damaged_decisions_refuse_a_resume_before_it_spends(cli, server):
    server.model = with_fault(demo_model, BAD_REQUEST, at=1)
    assert cli(*RUN).stopped
    cli.path("decisions.jsonl").write_text("{}\n")
    assert "decisions.jsonl" in cli("resume", "r").refused and server.count == 1
