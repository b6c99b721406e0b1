"""Sending the model's turns back. Reports disagree on what the API wants of blank text, so each version is played."""

import pytest

from support.models import BUNDLE, SOIL, by_role, read, submit
from support.server import THINKING, error, refuse, text, use

EXPLORE = ("explore", BUNDLE, "--run-id", "r")
MODEL = by_role(navigator=[use(text(""), THINKING, text("\n\n"), THINKING, read(), text(" ")), use(submit(SOIL))])
MODIFIED = (
    "messages.1.content.1: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified"
)
WORDINGS = [
    MODIFIED,
    "messages: text content blocks must be non-empty",
    "messages: text content blocks must contain non-whitespace text",
    "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation",
]


def kinds(request, turn=1):
    return [block["type"] for block in request.messages[turn]["content"]]


def refusing(is_refused, model=MODEL, wording=MODIFIED):
    return lambda request: error(400, "invalid_request_error", wording) if is_refused(request) else model(request)


def holds_blank_text(request):
    return '"text":""' in request.text


def test_blank_text_before_thinking_goes_back_exactly(cli, server, backend):
    server.model = MODEL
    assert "validated as P0.1" in cli(*EXPLORE).ok().stdout
    turn = server.requests[1].messages[1]["content"]
    assert [block.get("text", block["type"]) for block in turn] == [
        "thinking",
        "",
        "thinking",
        "\n\n",
        "thinking",
        "tool_use",
    ]
    assert not cli.records("attempt_failed")
    cli("replay", "r", "--check").ok()


@pytest.mark.parametrize("wording", WORDINGS)
def test_if_that_is_refused_the_conversation_goes_on_without_its_earlier_thinking(cli, server, wording):
    server.model = refusing(holds_blank_text, wording=wording)
    ended = cli(*EXPLORE).ok()
    assert "validated as P0.1" in ended.stdout and "would not take earlier turns back" in ended.stderr
    assert server.count == 4 and kinds(server.requests[2]) == ["tool_use"]
    assert kinds(server.requests[3], 3) == ["thinking", "tool_use"], "new thinking is kept"
    cli("replay", "r", "--check").ok()


def test_if_the_turn_is_refused_in_any_form_the_conversation_starts_again(cli, server):
    def model(request):
        return use(submit(SOIL)) if "had to be left out" in request.text and request.turn == 1 else MODEL(request)

    server.model = refusing(lambda request: '"name":"read_file","input"' in request.text, model)
    assert "validated as P0.1" in cli(*EXPLORE).ok().stdout
    assert [request.turn for request in server.requests[:4]] == [1, 2, 2, 1]
    cli("replay", "r", "--check").ok()


def test_if_no_turn_is_ever_taken_back_the_run_still_ends_with_what_it_has(cli, server):
    server.model = refusing(
        lambda request: request.role == "navigator" and request.turn > 1, by_role(navigator=[use(submit(SOIL))])
    )
    assert "Cut short (history_refused)" in cli("run", BUNDLE, "--run-id", "r").ok().stdout
    assert cli.artefact("result")["totals"][0]["saving"] == "4112.64" and server.count < 15
    cli("replay", "r", "--check").ok()


def test_a_run_that_stopped_before_or_after_the_refusal_resumes(cli, server):
    stop = error(400, "invalid_request_error", "Bad")
    server.model = lambda request: stop if request.number in (2, 4) else refusing(holds_blank_text)(request)
    assert cli(*EXPLORE).stopped and cli("resume", "r").stopped
    assert "validated as P0.1" in cli("resume", "r").ok().stdout
    assert server.requests[4].body == server.requests[3].body, "the refused history is not sent again"
    cli("replay", "r", "--check").ok()


def test_a_declined_request_is_not_changed_to_suit_the_fallback(cli, server):
    def model(request):
        if request.model == "claude-opus-4-8":
            return error(400, "invalid_request_error", MODIFIED)
        return refuse() if request.number == 2 else MODEL(request)

    server.model = model
    cli(*EXPLORE).ok()
    assert cli.records("quarantined") and not cli.records("history_dropped")
    assert "withheld" in server.requests[3].results[0]
    cli("replay", "r", "--check").ok()
