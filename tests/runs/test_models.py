"""Each model is sent only what it accepts. The stand-in has its own list of that, and rejects the rest."""

from decimal import Decimal
from typing import get_args

import pytest

from costscout.providers.models import EFFORTS, MODELS, plain_name
from support.backends import UsOnly
from support.generated_docs import DOCS
from support.models import BUNDLE, by_role, read, with_fault
from support.server import error, refuse, reporting, say, text, use

EXPLORE = ("explore", BUNDLE, "--run-id", "r")
STEADY = by_role(navigator=[use(read())])


def test_every_model_that_the_sdk_names_is_in_the_table():
    from anthropic.types import Model

    named = {plain_name(name) for name in get_args(get_args(Model)[0]) if "mythos" not in name}  # by invitation only
    assert len(named) > 10 and named - MODELS.keys() == set()


def test_the_manual_has_the_same_table():
    page = (DOCS / "reference/models.md").read_text("utf-8")
    for name, model in MODELS.items():
        price = model.price
        cells = [f"`{name}`", price.input, price.output, price.cache_write, price.cache_read, f"{model.window:,}"]
        assert " | ".join(map(str, cells)) in page


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize("model", ["claude-haiku-4-5-20251001", "claude-opus-4-5", "claude-opus-4-6"])
def test_older_models_think_in_their_own_way_and_are_priced(cli, server, model, effort):
    server.model = STEADY
    cli(*EXPLORE, "--model", model, "--effort", effort).ok()
    assert server.requests[0].body["thinking"] == server.requests[1].body["thinking"]
    assert Decimal(cli.artefact("exploration")["usage"]["cost_usd"]) == server.dollars > 0


@pytest.mark.parametrize(("model", "sent"), [("claude-sonnet-4-6", "high"), ("claude-opus-4-7", "xhigh")])
def test_an_effort_that_a_model_lacks_becomes_the_next_lower(cli, server, model, sent):
    server.model = STEADY
    cli(*EXPLORE, "--model", model, "--effort", "xhigh").ok()
    assert server.requests[0].body["output_config"] == {"effort": sent}


def test_a_thinking_budget_fits_the_room_that_is_left(cli, server):
    server.model = lambda request: use(read(offset=request.turn), output_tokens=request.body["max_tokens"] * 2 // 3)
    assert "budget" in cli(*EXPLORE, "--model", "claude-haiku-4-5", "--max-cost", "0.15").stopped
    assert min(request.body["max_tokens"] for request in server.requests) < 8000


def test_a_fallback_model_gets_the_same_prompt_with_settings_that_it_accepts(cli, server):
    server.model = with_fault(STEADY, refuse(), at=1)
    cli(*EXPLORE, "--fallback-model", "claude-haiku-4-5", "--effort", "max").ok()
    declined, again = (request.body for request in server.requests[:2])
    assert {name for name in declined if declined[name] != again.get(name)} == {"model", "thinking", "output_config"}


@pytest.mark.parametrize(("effort", "room"), [("medium", 16_000), ("high", 32_000), ("xhigh", 64_000), ("max", 64_000)])
def test_more_effort_starts_with_more_room(cli, server, effort, room):
    server.model = lambda request: say("Done.", output_tokens=room - 1)
    cli(*EXPLORE, "--effort", effort).ok()
    assert [request.body["max_tokens"] for request in server.requests] == [room]


def test_a_conversation_keeps_the_room_that_it_has_needed(cli, server):
    server.model = by_role(navigator=[use(read(offset=n), output_tokens=20_000) for n in range(3)])
    cli(*EXPLORE).ok()
    assert [request.body["max_tokens"] for request in server.requests] == [16_000, *[32_000] * 4]


def test_no_model_is_asked_for_more_than_it_can_write(cli, server):
    server.model = with_fault(STEADY, *[say("Long.", output_tokens=10**6)] * 9, at=2)
    assert "reply_too_long" in cli(*EXPLORE, "--model", "claude-haiku-4-5").stdout
    assert [request.body["max_tokens"] for request in server.requests[1:]] == [16_000, 32_000, 64_000]


@pytest.mark.parametrize("prices", ["", '[prices."claude-opus-5-5"]\ninput=4\noutput=20\ncache_read=0.2'])
def test_max_cost_holds_when_the_workspace_is_us_only(cli, server, use_backend, prices):
    use_backend(UsOnly())
    (cli.folder / "costscout.toml").write_text(prices)
    server.model = lambda request: use(read(offset=request.turn), output_tokens=request.body["max_tokens"])
    assert "budget of USD 1 (" in cli(*EXPLORE, "--max-cost", "1").stopped
    assert Decimal("0.9") < server.dollars <= 1
    assert Decimal(cli.artefact("exploration")["usage"]["cost_usd"]) == server.dollars


def test_an_address_that_repeats_the_version_is_pointed_out(cli, server):
    server.model, server.backend.route = lambda request: error(404, "not_found_error", "No"), "/v1/v1/messages"
    assert "should not end in /v1" in cli(*EXPLORE, env={"ANTHROPIC_BASE_URL": f"{server.url}/v1"}).stopped


@pytest.mark.parametrize("given", ["wrkspc_01Test", ' "wrkspc_01Test" ', ""])
def test_the_workspace_is_named_in_each_request(cli, server, given):
    server.model = STEADY
    cli(*EXPLORE, env={"ANTHROPIC_WORKSPACE_ID": given}).ok()
    assert [each.headers.get("anthropic-workspace-id") for each in server.requests] == [given.strip(' "') or None] * 2


def test_max_cost_holds_when_the_fallback_makes_more_tokens_of_the_same_prompt(cli, server):
    def model(request):
        if request.model == "claude-haiku-4-5":
            return refuse() if request.turn == 5 else use(text("word " * 12_000), read(offset=request.turn))
        counted = sum(server.requests[-2].usage.values()) * 13 // 10
        usage = {"cache_creation_input_tokens": counted, "output_tokens": request.body["max_tokens"]}
        return say("Done.", mangle=reporting(usage))

    server.model = model
    cli(*EXPLORE, "--model", "claude-haiku-4-5", "--max-cost", "1.1")
    assert cli.records("fell_back") and Decimal(cli.artefact("exploration")["usage"]["cost_usd"]) <= Decimal("1.1")
