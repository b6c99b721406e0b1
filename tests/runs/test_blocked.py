"""Declined turns in a run. Neutral marker words stand for whatever sets a filter off."""

import shutil

import pytest

from support.models import BUNDLE, ID, SOIL, by_role, lead, read, submit
from support.server import RESET, call, error, refuse, say, text, use

MAIN, FALLBACK = "claude-opus-5-5", "claude-opus-4-8"
PARTIAL = [text("Half an answer"), read("specs/drainage.md")]
NOTICE = "API Error: Our safeguards flagged this message."


@pytest.fixture
def run(cli):
    bundle = shutil.copytree(BUNDLE, cli.folder / ID)
    for number in (1, 2, 3):
        (bundle / f"specs/lab{number}.md").write_text(f"The laboratory {number} keeps its marmalade in a locked room.")
    return lambda *options: cli("run", bundle, "--run-id", "r", *options)


def filtered(model, refusal, declining=(MAIN,)):
    return lambda request: refusal if "marmalade" in request.text and request.model in declining else model(request)


READER = by_role(navigator=[use(read()), use(read("specs/lab1.md")), use(submit(SOIL))])


@pytest.mark.parametrize(
    "refusal",
    [
        refuse("cyber", PARTIAL),
        refuse(None),
        refuse("bio", PARTIAL[:1]),
        refuse("cyber", PARTIAL, mangle=lambda events: [*events[:-1], RESET]),
        refuse("cyber", [{"type": "tool_use", "input": {}}]),
        refuse(extra={"stop_details": "declined"}),
        say(NOTICE),
        say("Our safeguards flagged this message.", extra={"is_error": True}),
    ],
    ids=[
        "after a call",
        "empty",
        "after text",
        "then a reset",
        "half a call",
        "odd details",
        "gateway text",
        "gateway flag",
    ],
)
def test_the_same_request_goes_to_the_fallback_and_the_conversation_stays_there(cli, server, run, refusal):
    server.model = filtered(READER, refusal)
    ended = run().ok()

    assert [request.model for request in server.requests] == [MAIN] * 3 + [FALLBACK] * 2 + [MAIN]
    assert server.requests[3].body == server.requests[2].body | {"model": FALLBACK}
    assert FALLBACK in ended.stdout and FALLBACK in ended.stderr
    assert [block["action"] for block in cli.artefact("exploration")["blocks"]] == ["fallback"]
    everything = (
        ended.stdout + cli.path("records.jsonl").read_text("utf-8") + "".join(each.text for each in server.requests)
    )
    assert "Half an answer" not in everything and "safeguards flagged" not in everything
    assert len(cli.artefact("exploration")["tool_calls"]) == 4
    assert cli("replay", "r", "--check", env={"COSTSCOUT_FALLBACK_MODEL": "none"}).ok().stdout == ended.stdout


@pytest.mark.parametrize(("setting", "action"), [("claude-opus-5", "fallback"), ("none", "quarantine")])
def test_a_fallback_that_never_answered_can_be_changed_on_resume(cli, server, run, setting, action):
    model = filtered(READER, refuse())
    server.model = lambda request: (
        error(404, "not_found_error", "No such model") if request.model == FALLBACK else model(request)
    )
    assert run().stopped and cli("resume", "r").stopped
    ended = cli("resume", "r", "--fallback-model", setting).ok()

    asked = [request.model for request in server.requests if "marmalade" in request.text]
    assert asked[:3] == [MAIN, FALLBACK, FALLBACK] and set(asked[3:]) == {setting} - {"none"}
    assert [block["action"] for block in cli.artefact("exploration")["blocks"]] == ["fallback", action]
    assert cli("replay", "r", "--check").ok().stdout == ended.stdout


def test_an_answer_that_talks_about_the_filter_is_an_answer(cli, server, run):
    server.model = lambda request: say(f'A gateway may say "{NOTICE}"')
    run().ok()
    assert server.count == 1 and cli.artefact("exploration")["blocks"] == []


@pytest.mark.parametrize(
    ("category", "options", "asked"),
    [
        ("cyber", (), [MAIN, FALLBACK]),
        ("cyber", ("--fallback-model", "none"), [MAIN]),
        ("general_harms", (), [MAIN]),
        ("reasoning_extraction", (), [MAIN]),
        ("a_new_category", (), [MAIN]),
    ],
)
def test_a_result_that_is_declined_for_good_is_withheld_and_the_run_goes_on(cli, server, run, category, options, asked):
    server.model = filtered(READER, refuse(category), (MAIN, FALLBACK))
    ended = run(*options).ok()

    assert [request.model for request in server.requests if "marmalade" in request.text] == asked
    assert server.requests[-2].model == MAIN
    assert cli.artefact("exploration")["blocks"][-1]["documents"] == ["specs/lab1.md"]
    assert f"not analysed: {ID}/specs/lab1.md" in ended.stdout
    assert cli.artefact("result")["totals"][0]["saving"] == "4112.64"
    cli("replay", "r", "--check").ok()


def test_a_withheld_document_comes_back_through_no_tool_and_no_conversation(cli, server, run):
    near_quote = SOIL | {
        "evidence": [{"path": "specs/lab1.md", "quote": "The laboratory 1 keeps its jam in a locked room."}]
    }
    elsewhere = SOIL | {"evidence": [{"path": "specs/paving.md", "quote": "The laboratory 1 keeps its"}]}
    again = use(
        read("/specs/lab1"), call("search", bundle_id=ID, query="laboratory 1"), submit(near_quote), submit(elsewhere)
    )
    model = by_role(navigator=[use(read("specs/lab1.md")), use(lead("labs"))], hypothesiser=[again])
    server.model = lambda request: (
        refuse("general_harms") if "1 keeps its marmalade" in request.text else model(request)
    )
    run().ok()
    assert sum("1 keeps its marmalade" in request.text for request in server.requests) == 1
    assert "withheld" in server.requests[-1].results[0]


def test_a_third_quarantine_ends_the_conversation(cli, server, run):
    reader = [use(read(f"specs/lab{number}.md")) for number in (1, 2, 3)]
    server.model = filtered(by_role(navigator=[use(lead("labs"))], hypothesiser=reader), refuse("general_harms"))
    run().ok()
    exploration = cli.artefact("exploration")
    assert [each["ended"] for each in exploration["conversations"]] == ["finished", "blocked"]
    assert [block["documents"] for block in exploration["blocks"]] == [[f"specs/lab{n}.md"] for n in (1, 2, 3)]


def test_a_refused_first_prompt_stops_the_run_and_is_not_sent_again(cli, server, run):
    server.model = filtered(READER, refuse(), (MAIN, FALLBACK))
    assert "safety filter" in run("--question", "Is the marmalade needed?").stopped
    assert cli("resume", "r").stopped
    assert server.count == 2 and cli.artefact("exploration")["stopped"]["kind"] == "blocked"


def test_no_tool_returns_a_withheld_document_s_text_however_it_is_asked_for(cli, server):
    bundle = shutil.copytree(BUNDLE, cli.folder / ID)
    (bundle / "specs/secret.md").write_text("# Porridge granite\n\nGranite setts to paths are bedded in porridge.\n")
    shutil.copy(bundle / "specs/secret.md", bundle / "copy.md")
    (bundle / "specs/index.md").write_text("* [Porridge granite](secret.md) - Bedding in porridge\n")
    spellings = ["specs//secret.md", "specs/./secret", "/specs/%73ecret.md", "specs/x/../secret.md#top", "copy.md"]
    quote = "Granite setts to paths are bedded in mortar."
    attempts = [
        *(submit(SOIL | {"evidence": [{"path": path, "quote": quote}]}) for path in spellings),
        *(read(path) for path in [*spellings, "specs/index.md"]),
        call("read_dir", bundle_id=ID, path="specs"),
        call("read_dir", bundle_id=ID),
        call("search", bundle_id=ID, query="granite setts bedded"),
        call("read_costs", bundle_id=ID, line_ids=["L6"]),
        call("read_bundle", bundle_id=ID),
    ]
    model = by_role(navigator=[use(read("specs/secret.md")), use(*attempts)])
    server.model = lambda request: refuse("general_harms") if "porridge" in request.text.lower() else model(request)
    cli("explore", bundle, "--run-id", "r").ok()

    results = server.requests[-1].results
    assert len(results) == len(attempts) and all("is withheld" in result for result in results[:10])
    assert len(cli.records("quarantined")) == 1
    cli("replay", "r", "--check").ok()


def test_a_decline_stands_if_the_prompt_is_too_long_for_the_fallback(cli, server, run):
    too_long = error(400, "invalid_request_error", "prompt is too long")
    server.model = lambda request: too_long if request.model == FALLBACK else filtered(READER, refuse())(request)
    assert "validated as P0.1" in run().ok().stdout
    assert cli.records("quarantined")[0]["documents"][0]["path"] == "specs/lab1.md"
    cli("replay", "r", "--check").ok()


def test_a_fault_of_the_fallback_model_is_called_so(server, run):
    missing = error(404, "not_found_error", "No such model")
    server.model = lambda request: missing if request.model == FALLBACK else refuse()
    assert f"This was the fallback model, {FALLBACK}. See --fallback-model" in run().stopped


@pytest.mark.parametrize("max_turns", [40, 6], ids=["", "after the warning of the turn limit"])
def test_output_that_is_blocked_again_after_a_resume_ends_only_its_conversation(cli, server, run, max_turns):
    blocked = error(400, "invalid_request_error", "Output blocked by content filtering policy")
    server.model = by_role(navigator=[use(submit(SOIL)), use(read()), use(read(offset=9)), blocked])
    assert "--model" not in run("--max-turns", max_turns).stopped
    assert "Cut short (blocked)" in cli("resume", "r").ok().stdout
    assert cli.artefact("result")["totals"][0]["saving"] == "4112.64"
    assert {request.model for request in server.requests} == {MAIN}
    cli("replay", "r", "--check").ok()
