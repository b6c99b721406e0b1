"""A run with `--rates`, on a made-up history in which concrete kerb costs about 47 and granite kerb about 135."""

import json
import shutil
from datetime import date
from decimal import Decimal

import openpyxl
import pytest

from costscout.rates.contracts import NewBid, NewContract, bid_price
from support.histories import made_up_contracts, write_history
from support.models import by_role, with_fault
from support.server import call, error, say, use

CLAUSE = "Kerbs may be of concrete."
BILL = [
    ("Granite kerb", "m", 400, 270, [130, 140]),
    ("Asphalt surface course", "t", 800, 250, [240, 260]),
    ("Excavation, common", "m3", 2000, 21, [20, 22]),
    ("Pipe, plastic, 300 mm", "m", 250, 150, []),
    ("Sculpture plinth", "m", 10, 900, []),
    ("Pipe, concrete, 300 mm", "m", 250, 60, []),
    ("Manhole, 1200 mm", "each", 1, 30000, []),
]


def write_works(folder, dated=None):
    lines = [
        {"id": f"L{n}", "description": name, "unit": unit, "quantity": size, "rate": rate, "amount": size * rate}
        | {"reference_rates": [{"label": "Rival", "rate": each} for each in rivals]}
        for n, (name, unit, size, rate, rivals) in enumerate(BILL, 1)
    ]
    origin = {"file": "bid.csv", "sha256": "", "label": "Bid", "price_date": dated}
    folder.mkdir(parents=True)
    (folder / "cost-baseline.json").write_text(json.dumps({"currency": "EUR", "origin": origin, "lines": lines}))
    (folder / "spec.md").write_text(f"# Kerbs\n\n{CLAUSE}\n")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return write_history(tmp_path_factory.mktemp("history") / "rates.db")


@pytest.fixture
def works(cli, store):
    write_works(cli.folder / "works")
    shutil.copy(store, cli.folder)
    return cli


def swap(line_id="L1", quantity=400, **item):
    return {
        "title": "Concrete kerbs",
        "kind": "design_change",
        "rationale": "The specification allows them.",
        "remove": [{"line_id": line_id, "quantity": quantity}],
        "add": [{"description": "Concrete kerb", "unit": "m", "quantity": quantity, "basis": "history"} | item],
        "evidence": [{"path": "spec.md", "quote": CLAUSE}],
    }


def price(**arguments):
    return call("price_item", bundle_id="works", **arguments)


def submit(proposal):
    return call("quick_validate", bundle_id="works", proposal=proposal)


def answers(cli, server, *calls):
    server.model = by_role(navigator=[use(*calls)])
    cli("explore", "works", "--rates", "rates.db", "--run-id", "e").ok()
    return [each["content"] for each in server.requests[1].messages[-1]["content"]]


def verdict(cli, proposal, *options):
    (cli.folder / "p.json").write_text(json.dumps(proposal))
    return json.loads(cli("validate", "works", "p.json", *(options or ("--rates", "rates.db"))).stdout)


STUDY = by_role(navigator=[use(price(line_id="L1")), use(submit(swap(rate=1)))])


def test_the_tool_is_offered_to_every_reading_role_only_with_a_history(works, server):
    server.model = STUDY
    works("run", "works", "--run-id", "without").ok()
    assert not any("price_item" in json.dumps(request.body["tools"]) for request in server.requests)
    assert "There is no tool" in server.requests[1].text
    assert "no price history was given" in server.requests[2].text
    server.requests.clear()
    works("run", "works", env={"COSTSCOUT_RATES": "rates.db"}).ok()
    assert {request.role for request in server.requests} == {"navigator", "checker"}
    assert all("price_item" in [tool["name"] for tool in request.body["tools"]] for request in server.requests)


def test_the_tool_prices_a_line_or_an_item_and_says_what_it_cannot(works, server):
    line, item, lump, unseen, neither = answers(
        works,
        server,
        price(line_id="L1"),
        price(description="Concrete kerb", unit="m", quantity=400),
        price(description="Mobilisation", unit="LS"),
        price(description="Kerb of concrete, precast", unit="m"),
        price(),
    )
    assert "Fair rate for 400 m: EUR 1" in line and "L1 is above that interval." in line and "past-bids.csv" in line
    assert 45 < Decimal(item.split("EUR ")[1].split()[0]) < 60 and item.count("| Concrete kerb |") == 5
    assert lump.startswith("No rate: this is a lump sum") and "| Mobilisation |" in lump
    assert unseen.startswith("No rate: this is not in the history") and "| Concrete kerb |" in unseen
    assert "Give either" in neither


def test_an_alternative_is_priced_at_the_level_of_the_dear_line_that_it_replaces(works, server):
    server.model = STUDY
    stdout = works("run", "works", "--rates", "rates.db", "--run-id", "r").ok().stdout
    (proposal,) = works.artefact("result")["proposals"]
    (item,) = proposal["pricing"]["added"]
    usual, level, rate = (
        Decimal(each) for each in (item["history"]["usual_rate"], item["history"]["level"], item["rate"])
    )
    # The bid is twice the market for granite, so concrete is taken at twice the market too.
    assert 1.9 < level < 2.3 and 45 < usual < 60 and 0 <= rate - usual * level < Decimal("0.01")
    assert Decimal(item["rate_low"]) < rate < Decimal(item["rate_high"])
    assert proposal["proposal"]["add"][0]["rate"] is None
    totals = works.artefact("result")["totals"][0]
    assert Decimal(totals["evidenced_saving"]) == Decimal(totals["saving"]) == 400 * (270 - rate)
    book = openpyxl.load_workbook(works.path("report.xlsx"))
    cells = " ".join(str(cell) for sheet in book for row in sheet.values for cell in row)
    for text in (stdout, works.path("report.html").read_text("utf-8"), cells):
        assert "40 contracts let from 2023-01-10" in text and f"{item['history']['nearest'][0]['contract']} (" in text
    assert f"=ROUNDUP(ROUND({usual}*{level},10),2)" in cells


@pytest.mark.parametrize(
    ("proposal", "advice"),
    [
        (swap(description="Granite kerb"), "never a saving"),
        (swap(description="Granite kerb, grey", source="502"), "never a saving"),
        (swap(description="Kerb, granite"), "never a saving"),
        (swap(description="Mobilisation", unit="LS"), "a lump sum"),
        (swap(description="Kerb of concrete, precast"), 'In similar words: "Concrete kerb" (m, one bid at'),
        (swap("L6", 250, description="Pipe, plastic, 300 mm"), "own price for that work, L4"),
        (swap("L6", 0), "must be above 0"),
    ],
)
def test_what_the_history_cannot_price(works, proposal, advice):
    assert advice in verdict(works, proposal)["reason"]


def test_the_historys_rate_for_a_line_is_no_saving_as_an_assumption_either(works, server):
    (said,) = answers(works, server, price(line_id="L1"))
    copied = swap(description="Granite kerb", basis="assumption", rate=said.split("EUR ")[1].split()[0])
    assert "never a saving" in verdict(works, copied)["reason"]


def test_a_cheap_line_lowers_no_rate_and_an_unknown_one_takes_the_bills_level(works):
    assert "as the removed work" not in verdict(works, swap("L6", 250))["reason"]
    unknown = verdict(works, swap("L5", 10))
    assert "as the removed work" in unknown["reason"] and any("Unlike prices" in each for each in unknown["flags"])


def test_screening_questions_only_what_is_above_the_history_and_the_rivals(works):
    works("run", "works", "--rates", "rates.db", "--offline", "--run-id", "r").ok()
    (project,) = works.artefact("exploration")["bundles"]
    leads = [lead for lead in project["leads"] if lead["rule"] == "above_history"]
    assert [lead["line_ids"] for lead in leads] == [["L1"], ["L4"]]
    assert "median of 2 rival bids is 135" in leads[0]["detail"] and "no rival bid" in leads[1]["detail"]
    assert works.artefact("result")["totals"][0]["saving"] == "0.00"


def test_a_project_is_not_held_against_its_own_bids_or_later_ones(cli, server):
    write_works(cli.folder / "works")
    prices = [bid_price(None, name, unit, Decimal(size), Decimal(rate)) for name, unit, size, rate, _ in BILL]
    own = NewContract("OWN", date(2024, 1, 1), "own.csv", [NewBid("Us", prices, 1)], "North", "")
    write_history(cli.folder / "rates.db", [*made_up_contracts(), own])
    (said,) = answers(cli, server, price(line_id="L1"))
    assert "20 contracts" in said and "OWN" not in said and "\n2024-" not in said
    assert "Left out as this project's own: OWN." in cli("replay", "e").ok().stdout


def test_check_review_and_report_need_only_the_records(works, server):
    server.model = STUDY
    stdout = works("run", "works", "--rates", "rates.db", "--run-id", "r").ok().stdout
    saving = works.artefact("result")["totals"][0]["saving"]
    (works.folder / "rates.db").unlink()
    (works.folder / "p.json").write_text(json.dumps(swap(quantity=200)))
    shutil.copytree(works.folder / "outbox", works.folder / "whole")
    works("review", "r", "--outbox", "whole", "--modify", "P0.1=p.json").ok()

    shutil.rmtree(works.folder / "outbox" / ".rates")
    assert works("replay", "r").ok().stdout == stdout
    works("replay", "r", "--check").ok()
    assert "out of reach" in works("review", "r", "--modify", "P0.1=p.json").stderr
    (works.folder / "works" / "new.md").write_text("# A later note\n")
    works("review", "r", "--accept", "P0.1").ok()
    works("report", "r").ok()
    assert works.artefact("result")["accepted_totals"][0]["saving"] == saving


def test_a_resumed_run_does_not_change_with_the_store(works, server, store):
    server.model = STUDY
    works("run", "works", "--rates", "rates.db", "--run-id", "whole").ok()
    for name in ("kept", "lost"):
        server.model = with_fault(STUDY, error(400, "invalid_request_error", "No"), at=len(server.requests) + 2)
        assert works("run", "works", "--rates", "rates.db", "--run-id", name).stopped
    write_history(works.folder / "rates.db", made_up_contracts(9, days=500, inflation=2, seed=7)[1:])
    works("resume", "kept").ok()
    shutil.rmtree(works.folder / "outbox" / ".rates")
    assert "no longer holds them" in works("resume", "lost").refused
    works("resume", "lost", "--rates", store).ok()
    whole, *resumed = (works.artefact("result", name)["totals"] for name in ("whole", "kept", "lost"))
    assert resumed == [whole, whole] and Decimal(whole[0]["saving"]) > 0


def test_a_chat_and_a_portfolio_take_a_history(works, server):
    server.model = lambda request: use(price(line_id="L1")) if request.turn == 1 else say("It is dear.")
    works("chat", "works", "--rates", "rates.db", "--message", "Is the kerb dear?").ok()
    assert "L1 is above that interval." in server.requests[-1].text
    write_works(works.folder / "projects" / "works", dated="2024-06-30")
    server.model = STUDY
    works("portfolio", "projects", "--rates", "rates.db", "--run-id", "p").ok()
    assert Decimal(works.artefact("portfolio", "p")["totals"][0]["saving"]) > 0
    assert "at the prices of 2024-06-30" in server.requests[-1].text


@pytest.mark.parametrize("command", [("run", "works"), ("chat", "works", "--message", "?"), ("portfolio", ".")])
def test_a_missing_history_is_refused_before_anything_is_spent(works, server, command):
    ended = works(*command, "--rates", "missing.db")
    assert (ended.code, server.requests) == (2, []) and "missing.db" in ended.stderr
