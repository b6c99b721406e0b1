from dataclasses import replace
from decimal import Decimal
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costscout.base.errors import BudgetSpent
from costscout.providers.backends import backend_named
from costscout.providers.budget import Account, Amount, CallEstimate
from costscout.providers.models import MODELS
from costscout.providers.prices import dearest, price_of, priced
from costscout.records.events import Usage
from costscout.records.settings import Settings
from support.models import BUNDLE, by_role, demo_model, lead, read
from support.server import refuse, reporting, say, use

EXPLORE = ("explore", BUNDLE, "--run-id", "r")


def spendthrift(request):
    """Eight hypothesisers that never finish and use all the room that they are given."""
    if request.role == "navigator":
        return by_role(navigator=[use(*(lead(f"lead {n}") for n in range(8)))])(request)
    return use(read(offset=request.turn), output_tokens=request.body["max_tokens"], delay=0.05)


@pytest.mark.parametrize("limit", ["0.5", "5"])
def test_max_cost_holds_with_eight_conversations_in_flight(cli, server, limit):
    server.model = spendthrift
    assert f"budget of USD {limit} (" in cli(*EXPLORE, "--max-cost", limit).stopped
    assert Decimal(limit) - Decimal("0.35") < server.dollars <= Decimal(limit)
    assert Decimal(cli.artefact("exploration")["usage"]["cost_usd"]) == server.dollars
    assert server.requests[-1].body["max_tokens"] < 16_000, "the last reply's room was lowered to what was left"
    assert server.most_in_flight > 1 or limit == "0.5"


def test_the_token_budget_holds_for_a_model_without_a_price(cli, server):
    server.model = spendthrift
    assert "--token-budget" in cli(*EXPLORE, "--model", "house-model", "--token-budget", "300000").stopped
    assert 200_000 < server.tokens <= 300_000
    assert cli.artefact("exploration")["usage"]["cost_usd"] is None


def test_calls_wait_for_reservations_instead_of_giving_up(cli, server):
    server.model = demo_model
    assert cli("run", BUNDLE, "--max-cost", "0.8").ok().stdout == cli("run", BUNDLE).ok().stdout
    assert {request.body["max_tokens"] for request in server.requests} == {16_000}


def test_a_resumed_run_counts_what_it_had_spent(cli, server):
    server.model = spendthrift
    assert cli(*EXPLORE, "--max-cost", "1").stopped
    assert "budget of USD 1 (" in cli("resume", "r", env={"COSTSCOUT_MAX_COST": "50"}).stopped
    assert "budget of USD 2 (" in cli("resume", "r", "--max-cost", "2").stopped
    assert 1 < server.dollars <= 2


@pytest.mark.parametrize("usage", [None, [], {"input_tokens": 0, "output_tokens": 0}, {"input_tokens": "many"}])
def test_a_budget_holds_when_a_gateway_reports_no_usage(cli, server, usage):
    server.model = lambda request: use(read(offset=request.turn), mangle=reporting(usage))
    assert "--token-budget" in cli(*EXPLORE, "--token-budget", "40000").stopped
    assert 15_000 < server.tokens <= 40_000 and not cli.records("attempt_failed")


@pytest.mark.parametrize("usage", [{"input_tokens": 100_000, "output_tokens": 1}, {"output_tokens": 100_000}])
def test_a_budget_holds_across_a_resume_when_a_gateway_bills_beyond_our_bounds(cli, server, usage):
    model = by_role(navigator=[use(*(lead(f"lead {n}") for n in range(8)))])
    server.model = lambda request: replace(model(request), mangle=reporting(usage))
    assert cli(*EXPLORE, "--token-budget", "299000").stopped
    assert cli("resume", "r").stopped
    assert 0 < server.count * 100_000 <= 299_000


def test_refused_replies_are_counted_at_their_model_s_price(cli, server):
    server.model = lambda request: refuse(output_tokens=900) if request.number == 1 else say("Done.")
    cli(*EXPLORE).ok()
    assert Decimal(cli.artefact("exploration")["usage"]["cost_usd"]) == server.dollars


def test_prices_can_be_overridden_and_settings_are_layered(cli, server):
    server.model = lambda request: say("Done.", output_tokens=1000)
    settings = 'model = "from-file"\neffort = "low"\nmax_turns = 1\n[prices.from-flag]\ninput = 0\noutput = 7.5\n'
    (cli.folder / "costscout.toml").write_text(settings, "utf-16")
    cli(*EXPLORE, "--model", "from-flag", env={"COSTSCOUT_MODEL": "from-env", "COSTSCOUT_EFFORT": "high"}).ok()
    assert (server.requests[0].model, server.requests[0].body["output_config"]) == ("from-flag", {"effort": "high"})
    assert cli.records("run_started")[0]["settings"]["max_turns"] == 1
    assert Decimal(cli.artefact("exploration")["usage"]["cost_usd"]) == Decimal("0.0075")


def test_a_mistyped_setting_is_refused(cli):
    (cli.folder / "costscout.toml").write_text("max_costs = 1")
    assert "max_costs" in cli(*EXPLORE).refused


counts = st.integers(0, 300_000)


@given(counts, counts, counts, counts, st.sampled_from(list(MODELS)), st.sampled_from(["us", "global", None]))
def test_no_use_of_the_cache_and_no_region_costs_more_than_was_reserved(plain, written, read_, output, model, place):
    price_at = partial(price_of, model, Settings(), backend_named("anthropic"))
    usage = Usage(
        input_tokens=plain, cache_creation_input_tokens=written, cache_read_input_tokens=read_, output_tokens=output
    )
    prompt, per_token = dearest(usage.prompt_tokens, price_at())
    assert priced(usage, price_at(place)).cost_usd <= prompt + per_token * output


@given(st.decimals(0, 5, places=2), st.lists(st.tuples(st.integers(1, 100_000), st.booleans()), max_size=40))
def test_an_account_never_commits_more_than_its_limits(max_cost, steps):
    account, in_flight = Account(max_cost, 400_000, Amount()), []
    for tokens, settle_one in steps:
        quote = CallEstimate(Amount(Decimal(tokens) / 200_000, tokens), Decimal("0.00002"), 16_000, 500)
        try:
            if room := account.try_reserve(quote):
                in_flight.append(quote.worst_case(room))
        except BudgetSpent:
            assert not in_flight
        if settle_one and in_flight:
            account.settle(in_flight[0], in_flight.pop(0))
        committed = sum(in_flight, account.spent)
        assert committed.dollars <= max_cost and committed.tokens <= 400_000
