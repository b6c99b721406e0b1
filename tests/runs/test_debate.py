"""Exploration and debate as a whole: what counts, what is sent, and what it costs."""

import shutil
from collections import defaultdict
from itertools import pairwise

import orjson

from support.api_rules import Prompt
from support.models import (
    BLOCKS,
    BUNDLE,
    CONCRETE,
    ID,
    SOIL,
    by_role,
    conversation_of,
    demo_model,
    judge,
    lead,
    read,
    submit,
)
from support.server import call, say, use

RUN = ("run", BUNDLE, "--run-id", "r")


def statuses(cli):
    return {each["id"]: each["status"] for each in cli.artefact("result")["proposals"]}


def test_the_transcript_is_the_same_whatever_the_concurrency(cli, server):
    def last_lead_first(request):
        reply = demo_model(request)
        reply.delay = 0.15 if conversation_of(request) in ("hypothesiser-1", "checker-P1.2") else 0.02
        return reply

    server.model = last_lead_first
    one_at_a_time = cli("run", BUNDLE, "--concurrency", "1").ok().stdout
    assert server.most_in_flight == 1
    assert cli(*RUN).ok().stdout == one_at_a_time
    assert server.most_in_flight > 1
    assert statuses(cli) == {"P1.1r1": "selected", "P1.2": "excluded", "P2.1": "selected", "P3.1": "rejected"}
    assert cli.artefact("result")["totals"][0]["saving"] == "30819.84"


def test_each_request_extends_the_last_and_a_role_shares_its_cached_prefix(cli, server):
    server.model = demo_model
    cli(*RUN).ok()
    conversations, seen_roles = defaultdict(list), set()
    for request in server.requests:
        conversations[conversation_of(request)].append(request)
        prompt = Prompt(request.body)
        if request.turn == 1 and request.role in seen_roles:
            own_blocks = len(request.messages[0]["content"]) - 1
            assert request.usage["cache_read_input_tokens"] == prompt.tokens[-1 - own_blocks], "up to the brief's end"
        seen_roles.add(request.role)
    pairs = [pair for requests in conversations.values() for pair in pairwise(requests)]
    assert len(pairs) > 10
    for earlier, later in pairs:
        assert Prompt(earlier.body).hashes[-1] in Prompt(later.body).hashes
        assert later.usage["cache_read_input_tokens"] == Prompt(earlier.body).tokens[-1]


def test_a_very_wide_turn_still_finds_the_cache(cli, server):
    server.model = by_role(navigator=[use(read()), use(*(read(offset=n) for n in range(1, 15)))])
    cli(*RUN).ok()
    assert server.requests[2].usage["cache_read_input_tokens"] == Prompt(server.requests[1].body).tokens[-1]


def test_the_records_stay_close_to_the_size_of_the_text_exchanged(cli, server):
    (bundle := cli.folder / "long").mkdir()
    for number in range(200):
        (bundle / f"{number}.md").write_text(f"Clause {number} says what the contractor shall do about it.\n" * 73)
    server.model = by_role(navigator=[use(call("read_file", bundle_id="long", path=f"{n}.md")) for n in range(200)])
    cli("explore", bundle, "--run-id", "r", "--max-turns", "300").ok()
    results = sum(len(result) for request in server.requests for result in request.results)
    assert results > 800_000 and cli.path("records.jsonl").stat().st_size < 1.25 * results


def test_a_maker_has_two_rounds_and_an_objection_that_stands_drops_the_proposal(cli, server):
    def revision(request):
        return use(submit(CONCRETE | {"implementation_cost": 2000 + request.number}))

    server.model = by_role(navigator=[use(submit(CONCRETE))], checker=[judge("revise", "Not yet.")], maker=[revision])
    cli(*RUN).ok()
    assert [request.role for request in server.requests if request.turn == 1][1:] == ["checker", "maker"] * 2 + [
        "checker"
    ]
    assert statuses(cli) == {"P0.1r2": "rejected"}


def test_the_debate_cannot_overrule_the_validator(cli, server):
    too_much = CONCRETE | {"remove": [{"line_id": "L6", "quantity": 5000}]}
    server.model = by_role(
        navigator=[use(submit(CONCRETE))], checker=[judge("revise", "More.")], maker=[use(submit(too_much))]
    )
    cli(*RUN).ok()
    assert statuses(cli) == {"P0.1": "rejected"} and cli.artefact("result")["totals"][0]["saving"] == "0.00"


def test_a_checker_that_never_judges_accepts_nothing(cli, server):
    server.model = by_role(navigator=[use(submit(SOIL))], checker=[say("Looks fine to me.")] * 9)
    assert "Cut short: checker-P0.1." in cli(*RUN).ok().stdout
    assert statuses(cli) == {"P0.1": "undebated"} and server.count == 2 + 3


def test_a_replaced_proposal_is_gone_and_a_repeated_one_counts_once(cli, server):
    navigator = [use(submit(BLOCKS)), use(submit(CONCRETE | {"replaces": ["P0.1"]}), lead("soil"), lead("earth"))]
    server.model = by_role(navigator=navigator, hypothesiser=[use(submit(SOIL))])
    cli(*RUN).ok()
    assert statuses(cli) == {"P0.2": "selected", "P1.1": "selected", "P2.1": "excluded"}
    assert sum(request.role == "checker" for request in server.requests) == 2


def test_a_relation_follows_a_proposal_through_its_revision(cli, server):
    def checker(request):
        return judge("revise", "Add the fee.") if "Proposal P0.1," in request.task else judge()

    server.model = by_role(
        navigator=[use(submit(CONCRETE)), use(submit(SOIL | {"excludes": ["P0.1"]}))],
        checker=[checker],
        maker=[use(submit(CONCRETE | {"implementation_cost": 2000}))],
    )
    cli(*RUN).ok()
    assert statuses(cli) == {"P0.1r1": "selected", "P0.2": "excluded"}


def test_bundles_are_totalled_apart_and_one_without_a_baseline_not_at_all(cli, server):
    dollars = shutil.copytree(BUNDLE, cli.folder / "dollars")
    baseline = dollars / "cost-baseline.json"
    baseline.write_bytes(orjson.dumps(orjson.loads(baseline.read_bytes()) | {"currency": "USD"}))
    unpriced = shutil.copytree(BUNDLE, cli.folder / "unpriced", ignore=shutil.ignore_patterns("cost-baseline.json"))
    calls = (call("quick_validate", bundle_id=name, proposal=SOIL) for name in (ID, "dollars", "unpriced"))
    server.model = by_role(navigator=[use(*calls)])
    cli("run", BUNDLE, dollars, unpriced, "--run-id", "r").ok()

    assert statuses(cli) == {"P0.1": "selected", "P0.2": "selected", "P0.3": "unpriced"}
    assert [(each["currency"], each["saving"]) for each in cli.artefact("result")["totals"]] == [
        ("EUR", "4112.64"),
        ("USD", "4112.64"),
    ]
    assert [each["anchored"] for each in cli.artefact("exploration")["quick_validations"]] == [True, True, False]
