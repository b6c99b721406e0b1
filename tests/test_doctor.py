"""`costscout doctor`: each fault of a set-up fails its own check, with what to do."""

import json
from decimal import Decimal

import pytest

from support.models import healthy
from support.server import Raw, error, refuse, reporting, say


def examined(cli, *options, env=None):
    ended = cli("doctor", "--json", *options, env=env)
    report = json.loads(ended.stdout)
    assert ended.code == (0 if report["ok"] else 1)
    return report


@pytest.mark.parametrize("model", ["claude-opus-5-5", "claude-haiku-4-5"])
def test_a_sound_set_up_passes_for_a_few_cents_and_writes_nothing(cli, server, backend, model):
    server.model = healthy
    report = examined(cli, "--model", model)
    assert [check["status"] for check in report["checks"]] == ["ok"] * 7 and server.count == 4
    assert Decimal(report["usage"]["cost_usd"]) == server.dollars < Decimal("0.02")
    assert list(cli.folder.iterdir()) == [] and backend.key not in str(report)


def when(condition, fault):
    return lambda request: fault if condition(request) else healthy(request)


def always(fault):
    return lambda request: fault


FAULTS = {
    "a proxy's page": (always(Raw(200, b"<html>Sign in</html>", content_type="text/html")), "endpoint", "any proxy"),
    "another web server": (always(Raw(404, b"<html>nginx</html>", content_type="text/html")), "endpoint", "BASE_URL"),
    "a bad key": (always(error(401, "authentication_error", "No")), "key", "Check ANTHROPIC_API_KEY"),
    "no workspace": (always(error(400, "invalid_request_error", "Send anthropic-workspace-id")), "key", "WORKSPACE_ID"),
    "no credit": (always(error(400, "invalid_request_error", "Your credit balance is too low")), "key", "add credit"),
    "no such model": (always(error(404, "not_found_error", "model: x")), "model", "See --model"),
    "tools dropped": (always(say("I have no tools.")), "tool call", 'said "I have no tools."'),
    "declined": (always(refuse()), "tool call", "safety filter"),
    "thinking mangled": (
        when(lambda r: r.turn == 2 and not r.pictures, error(400, "invalid_request_error", "Bad thinking block")),
        "tool call",
        "pass it on unchanged",
    ),
    "no caching": (lambda r: healthy(r, mangle=reporting({"input_tokens": 900})), "caching", "cache_control"),
    "pictures refused": (when(lambda r: r.pictures, error(400, "x", "No image input")), "picture", "--no-pictures"),
    "pictures dropped": (when(lambda r: r.pictures, say("I see no sheet.")), "picture", "--no-pictures"),
    "no fallback": (when(lambda r: "4-8" in r.model, error(404, "x", "No")), "fallback", "See --fallback-model"),
}


@pytest.mark.parametrize(("model", "name", "advice"), FAULTS.values(), ids=FAULTS)
def test_a_fault_fails_its_own_check(cli, server, short_waits, model, name, advice):
    server.model = model
    (failed,) = [check for check in examined(cli)["checks"] if check["status"] == "failed"]
    assert failed["name"] == name and advice in failed["detail"]
    assert server.count <= 4


@pytest.mark.parametrize(
    ("env", "name", "advice"),
    [
        ({"ANTHROPIC_API_KEY": None}, "key", "ANTHROPIC_API_KEY is not set"),
        ({"ANTHROPIC_BASE_URL": "127.0.0.1"}, "endpoint", "ANTHROPIC_BASE_URL is not"),
        ({"SSL_CERT_FILE": "missing.pem"}, "endpoint", "SSL_CERT_FILE"),
        ({"COSTSCOUT_MODEL": "house-model"}, "model", "--token-budget"),
        ({"COSTSCOUT_MAX_COST": "0.001"}, "model", "--max-cost"),
    ],
)
def test_what_was_not_tried_is_not_called_ok(cli, server, env, name, advice):
    checks = {check["name"]: check for check in examined(cli, env=env)["checks"]}
    failed = checks.pop(name)
    assert failed["status"] == "failed" and advice in failed["detail"]
    assert {check["status"] for check in checks.values()} == {"skipped"} and server.count == 0


def test_a_small_window_is_kept_to(cli, server):
    server.model = healthy
    assert examined(cli, "--model", "local", "--token-budget", 50_000, "--context-window", 8192)["ok"]
    assert max(len(request.text) // 2 + request.body["max_tokens"] for request in server.requests) < 8192


@pytest.mark.parametrize("fallback", ["none", "claude-opus-5-5"])
def test_what_a_run_would_not_use_is_skipped(cli, server, fallback):
    server.model = healthy
    lines = cli("doctor", "--no-pictures", "--fallback-model", fallback).ok().stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["ok"] * 5 + ["skipped"] * 2 and server.count == 2
