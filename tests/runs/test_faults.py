"""Every way in which a call can go wrong, met on the fourth request, after three paid turns.

The tests that take `backend` run against each of the four.
"""

import json
import socket

import pytest

from support.models import BUNDLE, CONCRETE, ID, SOIL, by_role, lead, read, submit, with_fault
from support.server import HANG, PINGS, RESET, Raw, Reply, call, error, say, text, use

EXPLORE = ("explore", BUNDLE, "--run-id", "r")
PAID = [use(read()), use(read("specs/planting.md")), use(submit(SOIL))]
STEADY = by_role(navigator=PAID)
HTML = b"<html><body>Gateway</body></html>"
POISON = read("specs/lighting.md", offset=120)
"""A call that must never be run, as it comes only in replies that are broken."""


def mangled(mangle):
    return use(POISON, mangle=mangle)


def stream_error(kind, message="Try later"):
    return mangled(lambda events: [*events[:5], {"type": "error", "error": {"type": kind, "message": message}}])


def names(cli):
    return [each["arguments"].get("path", each["name"]) for each in cli.artefact("exploration")["tool_calls"]]


PASSING = {
    "429": error(429, "rate_limit_error", "Slow down", retry_after_ms="20"),
    "429 while ramping up": error(429, "rate_limit_error", "Slow down", "ramp_limit_exceeded", retry_after="0"),
    "429 with a date out of range": error(
        429, "rate_limit_error", "Slow", retry_after="Fri, 01 Jan 99999 00:00:00 GMT"
    ),
    "529": error(529, "overloaded_error", "Overloaded"),
    "500, 408 and 409": [error(status, "api_error", "Oops", retry_after="0") for status in (500, 408, 409)],
    "reset before the response": RESET,
    "reset in mid-stream": mangled(lambda events: [*events[:6], RESET]),
    "bad gzip": Raw(200, b"not gzip", {"content-encoding": "gzip"}, "text/event-stream"),
    "error event after 200": stream_error("overloaded_error"),
    "proxy's page with 502": Raw(502, HTML, content_type="text/html"),
    "proxy's page with 200": Raw(200, HTML, content_type="text/html"),
    "nothing with 200": Raw(200, b"", content_type="text/event-stream"),
    "empty and broken JSON with 200": [Raw(200, b""), Raw(200, b'{"content": [')],
    "an object and a list with 200": [Raw(200, b"{}"), Raw(200, b"[]")],
    "an error object with 200": Raw(200, error(529, "overloaded_error", "Overloaded").body),
    "broken JSON in an event": mangled(lambda events: [*events[:3], b"event: x\ndata: {broken\n\n", *events[3:]]),
    "bad bytes in an event": mangled(lambda events: [*events[:3], b"event: x\ndata: \xff\xfe\n\n", *events[3:]]),
    "stream ends inside a call": mangled(lambda events: events[:6]),
    "stream ends before message_delta": mangled(lambda events: events[:-2]),
    "only message_stop is missing": mangled(lambda events: events[:-1]),
    "no stop reason": use(POISON, stop_reason=None),
    "delta for an unknown block": mangled(lambda events: events[:4] + events[5:]),
    "call without a name": use({"type": "tool_use", "input": {}}),
    "missed schema": use(POISON, stop_reason="schema_enforcement_failed"),
    "overload as an answer": say("API Error: 529 Overloaded"),
}


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_a_passing_fault_is_retried_and_recorded(cli, server, backend, short_waits, fault):
    faults = fault if isinstance(fault, list) else [fault]
    server.model = with_fault(STEADY, *faults, at=4)
    cli(*EXPLORE).ok()

    assert [request.body for request in server.requests[4:]] == [server.requests[3].body] * len(faults)
    assert len(cli.records("attempt_failed")) == len(faults)
    assert names(cli) == ["specs/paving.md", "specs/planting.md", "quick_validate"]


@pytest.mark.parametrize("fault", [HANG, mangled(lambda events: [events[0], PINGS])], ids=["silence", "pings"])
def test_a_stalled_call_meets_its_deadline(cli, server, backend, short_waits, fault):
    server.model = with_fault(STEADY, fault, at=4)
    cli(*EXPLORE, "--call-timeout", "1.5").ok()
    assert "within 1.5 seconds" in cli.records("attempt_failed")[-1]["message"]


FINAL = {
    "400": (error(400, "invalid_request_error", "Bad"), "not retried"),
    "401": (error(401, "authentication_error", "Bad key"), "{key_variable}"),
    "402": (error(402, "billing_error", "Pay"), "add credit"),
    "403": (error(403, "permission_error", "No"), "{key_variable}"),
    "404": (error(404, "not_found_error", "No such model"), "--model"),
    "spend limit": (error(429, "rate_limit_error", "Limit", "enforced_spend_limit_reached"), "spend limit"),
    "contract limit": (error(429, "rate_limit_error", "Limit", "contract_spend_limit_reached"), "spend limit"),
    "own limit": (error(400, "invalid_request_error", "You have reached your API usage limits"), "spend limit"),
    "no credit": (error(400, "invalid_request_error", "Your credit balance is too low"), "add credit"),
    "no workspace": (error(400, "invalid_request_error", "anthropic-workspace-id is required"), "WORKSPACE_ID"),
    "no retention": (error(400, "invalid_request_error", "You must have data retention enabled"), "another model"),
    "a proxy's block page": (Raw(403, HTML, content_type="text/html"), "any proxy"),
    "told not to retry": (error(500, "api_error", "Oops", x_should_retry="false"), "Oops"),
    "bad request in the stream": (stream_error("invalid_request_error", "Bad"), "not retried"),
    "output filter": (stream_error("api_error", "Output blocked by content filtering policy"), "blocked its own"),
    "unknown stop reason": (use(POISON, stop_reason="sunspots"), "sunspots"),
    "error text as an answer": (say("API Error: 400 something broke"), "in place of an answer"),
    "flagged error as an answer": (say("Upstream failed", extra={"is_error": True}), "in place of an answer"),
}


@pytest.mark.parametrize(("fault", "advice"), FINAL.values(), ids=FINAL)
def test_a_final_fault_stops_at_once_with_advice(cli, server, backend, fault, advice):
    advice = advice.format(key_variable=backend.key_variable)
    server.model = with_fault(STEADY, fault, at=4)
    ended = cli(*EXPLORE)
    assert advice in ended.stopped and "req_0004" in ended.stopped
    assert server.count == 4 and len(names(cli)) == 3 and "API Error" not in ended.stdout


def test_a_second_missed_schema_is_reported(cli, server, short_waits):
    server.model = with_fault(STEADY, *[PASSING["missed schema"]] * 9, at=4)
    assert "schema" in cli(*EXPLORE).stopped
    assert server.count == 3 + 2


def test_a_refused_connection_is_retried(cli):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ended = cli(
            *EXPLORE, "--max-retries", "1", env={"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        )
    assert "connection to the provider failed" in ended.stopped and len(cli.records("attempt_failed")) == 2


def test_a_cut_reply_is_discarded_and_asked_for_with_more_room(cli, server, backend):
    server.model = with_fault(STEADY, use(POISON, output_tokens=20_000), at=4)
    cli(*EXPLORE).ok()
    cut, again = (request.body for request in server.requests[3:])
    assert again == cut | {"max_tokens": 32_000}
    assert len(names(cli)) == 3
    assert float(cli.artefact("exploration")["usage"]["cost_usd"]) == float(server.dollars)


def test_a_reply_cut_by_a_full_window_is_not_asked_for_again(cli, server):
    server.model = with_fault(STEADY, use(POISON, output_tokens=10**6), at=4)
    cli(*EXPLORE, "--context-window", 4000, "--question", "Is it cheaper? " * 300).ok()
    assert cli.artefact("exploration")["conversations"][0]["ended"] == "context_window" and server.count == 4


CUT_SHORT = {
    "reply_too_long": use(POISON, output_tokens=10**6),
    "context_window": use(POISON, stop_reason="model_context_window_exceeded"),
    "context_window by 400": error(400, "invalid_request_error", "prompt is too long: 1000001 tokens"),
    "context_window by 413": error(413, "request_too_large", "Too large"),
    "no_answer": Reply([]),
    "no_answer for ever paused": say("Hold on.", stop_reason="pause_turn"),
    "stuck by repeats": use(read()),
    "stuck by refusals": use(call("read_file", bundle_id=ID, path="nope.md")),
}


@pytest.mark.parametrize("case", CUT_SHORT)
def test_a_conversation_cut_short_keeps_what_it_validated_and_the_run_goes_on(cli, server, case):
    server.model = lambda request: (
        CUT_SHORT[case] if request.role == "navigator" and request.number > 3 else STEADY(request)
    )
    ended = cli("run", BUNDLE, "--run-id", "r").ok()

    result = cli.artefact("result")
    assert result["conversations"][0]["ended"] == case.split()[0]
    assert f"Cut short ({case.split()[0]})" in ended.stdout
    assert result["totals"][0]["saving"] == "4112.64" and "specs/lighting.md" not in names(cli)
    assert server.count <= 3 + 5 + 1
    cli("replay", "r", "--check").ok()


def test_the_turn_limit_is_announced_and_holds(cli, server):
    wanderer = [use(read(offset=offset)) for offset in range(60)]
    server.model = by_role(navigator=[use(lead("paths"))], hypothesiser=wanderer)
    assert "Cut short: hypothesiser-1." in cli(*EXPLORE).ok().stdout
    assert server.count == 2 + 40
    assert server.requests[-3].messages[-1]["content"][-1]["text"].startswith("You have 3 turns left")


def test_a_run_that_explored_nothing_stops_and_can_be_given_more_turns(cli, server):
    server.model = STEADY
    assert "nothing was explored" in cli(*EXPLORE, "--max-turns", "2").stopped
    assert "validated as P0.1" in cli("resume", "r", "--max-turns", "9").ok().stdout
    assert server.count == 4
    cli("replay", "r", "--check").ok()


def test_a_navigator_s_added_turns_change_nothing_for_leads_already_followed(cli, server):
    server.model = by_role(navigator=[use(lead("paths")), use(submit(SOIL))], hypothesiser=[use(read())])
    assert "nothing was explored" in cli(*EXPLORE, "--max-turns", "1").stopped
    assert "Cut short" not in cli("resume", "r", "--max-turns", "9").ok().stdout
    cli("replay", "r", "--check").ok()


@pytest.mark.parametrize(
    "reply",
    [Reply([]), Reply([text(" ")], thinks=False), use(POISON, stop_reason="end_turn"), use()],
    ids=["thinking only", "blank", "call without tool_use", "tool_use without a call"],
)
def test_an_empty_turn_is_left_out_and_nudged(cli, server, reply):
    server.model = with_fault(STEADY, reply, at=4)
    cli(*EXPLORE).ok()
    before, after = (request.messages for request in server.requests[3:])
    assert after[:-1] == before[:-1] and after[-1]["content"][-1]["text"].startswith("Please go on")
    assert len(names(cli)) == 3


def test_a_paused_turn_goes_back_untouched(cli, server):
    server.model = with_fault(
        STEADY, say("Hold on.", stop_reason="pause_turn"), say("Done.", stop_reason="stop_sequence"), at=4
    )
    cli(*EXPLORE).ok()
    assert server.requests[4].messages[-1]["content"][1] == text("Hold on.")


def test_a_gateway_that_does_not_stream_is_understood(cli, server):
    whole = {"content": [text("All in one piece.")], "stop_reason": "end_turn", "error": None}
    server.model = with_fault(STEADY, Raw(200, json.dumps(whole).encode()), at=4)
    assert "All in one piece." in cli(*EXPLORE).ok().stdout


@pytest.mark.parametrize("after", [RESET, PINGS, b"data: [DONE]\n\n"], ids=["reset", "pings", "not JSON"])
def test_a_whole_reply_is_not_paid_for_again_whatever_follows_it(cli, server, after):
    server.model = lambda request: say("Done.", mangle=lambda events: [*events, after])
    assert "| Done." in cli(*EXPLORE).ok().stdout
    assert server.count == 1


def test_calls_that_share_an_id_are_each_answered(cli, server):
    calls = [read(offset=offset) | {"id": given} for offset, given in enumerate(["a", "a", "a_1", ""])]
    server.model = by_role(navigator=[use(*calls)])
    cli(*EXPLORE).ok()
    assert len(server.requests[1].results) == 4


def test_blocks_of_other_types_go_back_untouched(cli, server):
    blocks = [{"type": "redacted_thinking", "data": "opaque"}, {"type": "sundial", "hours": [1, {"a": None}]}]
    server.model = by_role(navigator=[use(*blocks, read())])
    cli(*EXPLORE).ok()
    assert server.requests[1].messages[1]["content"][1:3] == blocks
    cli("replay", "r", "--check").ok()


def test_a_key_in_a_reply_reaches_no_file_or_message(cli, server, backend):
    key = backend.key
    server.model = by_role(navigator=[use(text(f"Bearer {key}"), read(key), thinks=False), error(400, key, "Bad")])
    ended = cli(*EXPLORE)
    assert ended.stopped and "Bearer [key]" in ended.stdout
    written = "".join(path.read_text("utf-8") for path in cli.folder.glob("outbox/r-*"))
    assert key not in ended.stdout + ended.stderr + written


def test_bad_calls_are_refused_with_what_would_work(cli, server):
    def raw(name, arguments):
        return {"type": "tool_use", "name": name, "input": arguments}

    calls = {
        "Yours are: list_bundles": call("delete_file", path="x"),
        "path: Field required": call("read_file", bundle_id=ID),
        "offset: Input should be": read(offset="soon"),
        "colour: Extra inputs": read(colour="red"),
        "past the end": read(offset=10**6),
        "offset 1000000000000000000000000000000 is past": read(offset=10**30),
        "bundle_id is missing": call("search", query="x"),
        "valid JSON object": raw("read_file", '{"path": "a'),
        "send the call again": raw("quick_validate", "[1]"),
        "read_costs takes": raw("read_costs", '{"a":' + "[" * 5000 + "]" * 5000 + "}"),
        'no document \\"\ufffd.md': read("\ud83d.md"),
        "no document": read("../script.json"),
        '"decision":"unparseable"': submit(CONCRETE | {"implementation_cost": float("nan")}),
        '"anchored":true': call("quick_validate", bundle_id=ID),
        "Ids run from L1 to L12": call("read_costs", bundle_id=ID, line_ids=["L99"]),
        "the code of L6": call("add_lead", bundle_id=ID, focus="paths", line_ids=["3.20"]),
    }
    server.model = by_role(navigator=[use(*calls.values()), say("Half a pair: \ud83d, and \x1b[2J[/bold].")])
    ended = cli(*EXPLORE).ok()

    results = server.requests[1].results
    assert [hint for hint, result in zip(calls, results, strict=True) if hint not in result] == []
    verdicts = [each["decision"] for each in cli.artefact("exploration")["quick_validations"]]
    assert verdicts == ["refused", "unparseable", "unparseable"]
    assert "Half a pair: \ufffd, and \ufffd[2J[/bold]." in ended.stdout
    cli("replay", "r", "--check").ok()
