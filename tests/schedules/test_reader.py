"""A model proposes the layout, through the real SDK and the stand-in server."""

import json

import pytest

from support.models import by_role
from support.server import call, error, say, use

# Code takes the unit rates for amounts here: nothing multiplies out, and no title says that they are rates.
BILL = "Name,Unit,Quantity,Value\nTrench,m,120,10\nScreed,m2,50,16\n"
STATED = BILL.replace("Value", "Value,") + "The works come to,,,,2000\n"
TABLE = {"rows": "2-3", "description": "A", "unit": "B", "quantity": "C", "rate": "D"}


def reader(*layouts):
    return by_role(
        reader=[use(call("read_rows", rows="1-9")), *(use(call("try_layout", tables=[each])) for each in layouts)]
    )


def calls_by(server, role):
    return [request for request in server.requests if request.role == role]


@pytest.fixture
def bill(cli):
    def bill(text):
        (cli.folder / "bill.csv").write_text(text)
        return "bill.csv"

    return bill


def origin(cli):
    baseline = json.loads((cli.folder / "b/cost-baseline.json").read_text())
    return baseline["origin"]["proof"], [line["amount"] for line in baseline["lines"]]


def test_a_layout_that_meets_the_total_needs_no_person_and_a_refresh_no_model(cli, server, bill):
    server.model = reader(TABLE | {"rate": "Z~("}, TABLE | {"total": "E4"})
    cli("ingest", bill(STATED), "--out", "b", "--assist").ok()
    assert origin(cli) == ("total", ["1200.00", "800.00"])
    assert "B=m | C=120" in server.requests[1].results[0]
    assert "pattern is not valid" in server.requests[2].results[0]
    assert "no doubt" in server.requests[3].results[0]
    cli("ingest", bill(STATED.replace("120", "130").replace("2000", "2100")), "--out", "b").ok()
    assert (origin(cli), len(server.requests)) == (("total", ["1300.00", "800.00"]), 4)


def test_without_a_total_a_person_confirms_and_nothing_is_paid_twice(cli, server, bill):
    server.model = reader(TABLE)
    assert "A model proposed this layout" in cli("ingest", bill(BILL), "--out", "b", "--assist").stderr
    assert not (cli.folder / "b").exists()
    cli("ingest", "bill.csv", "--out", "b", "--assist", "--expect-total", "2000").ok()
    assert (origin(cli), len(server.requests)) == (("confirmed", ["1200.00", "800.00"]), 3)


def test_a_retry_is_told_what_it_has_dropped(cli, server, bill):
    server.model = reader(TABLE | {"total": "E4"}, TABLE | {"unit": None})
    cli("schedules", bill(STATED), "--assist").ok()
    assert "has lost: stated total, unit" in server.requests[-1].results[0]


def test_a_run_asks_by_itself_and_counts_the_calls(cli, server, bill):
    server.model = reader(TABLE | {"total": "E4"})
    assert "meet the total" in cli("explore", bill(STATED), "--run-id", "r").stdout
    [records] = (cli.folder / "outbox/readers").glob("*-records.jsonl")
    own = json.loads(cli("explain", records, "--json").ok().stdout)["usage"]
    whole = json.loads(cli("explain", "r", "--json").ok().stdout)
    assert float(own["cost_usd"]) > 0
    assert (
        whole["usage"]["output_tokens"] == own["output_tokens"] + whole["usage_by_role"]["navigator"]["output_tokens"]
    )
    assert "try_layout" in cli("replay", records).ok().stdout


@pytest.mark.parametrize("options", [["--no-assist"], ["--offline"]])
def test_a_run_can_do_without(cli, server, bill, options):
    assert "is not proven" in cli("run", bill(BILL), *options).refused
    assert server.requests == []


def test_a_sound_file_costs_no_call(cli, server, bill):
    server.model = by_role()
    cli("explore", bill("Description,Unit,Quantity,Rate,Amount\nTrench,m,120,10,1200\n"))
    assert calls_by(server, "navigator") and not calls_by(server, "reader")


def test_the_budget_holds_and_a_stopped_reader_goes_on(cli, server, bill):
    whole = reader(TABLE | {"total": "E4"})
    assert "budget" in cli("ingest", bill(STATED), "--out", "b", "--assist", "--max-cost", "0.001").stopped
    server.model = lambda request: whole(request) if request.turn == 1 else error(400, "invalid_request_error", "No.")
    assert cli("ingest", "bill.csv", "--out", "b", "--assist").stopped
    server.model = whole
    cli("ingest", "bill.csv", "--out", "b", "--assist").ok()
    assert [request.turn for request in server.requests] == [1, 2, 2, 3]


def test_a_reader_that_finds_nothing_leaves_the_doubt(cli, server, bill):
    server.model = by_role(reader=[say("This is a list of loads.")])
    refusal = cli("ingest", bill(BILL), "--out", "b", "--assist")
    assert "is not proven" in refusal.refused and "says: This is a list of loads." in refusal.stderr


def test_a_portfolio_asks_for_each_project_within_its_budget(cli, server):
    (cli.folder / "projects").mkdir()
    (cli.folder / "projects/north.csv").write_text(STATED)
    server.model = by_role(
        reader=[use(call("try_layout", tables=[TABLE | {"total": "E4"}]))],
        navigator=[use(call("read_costs", bundle_id="north"))],
    )
    cli("portfolio", "projects", "--run-id", "p").ok()
    portfolio = cli.artefact("portfolio", "p")
    assert portfolio["projects"][0]["totals"]["baseline_total"] == "2000.00"
    assert portfolio["usage"]["output_tokens"] > portfolio["projects"][0]["usage"]["output_tokens"]


def test_the_model_is_shown_a_derived_rate_and_an_item_that_has_no_price(cli, server, bill):
    server.model = reader(TABLE | {"rows": "2-4", "rate": None, "amount": "D"})
    cli("ingest", bill(BILL + "Kerb,m,30,\n"), "--out", "b", "--assist")
    shown = server.requests[2].results[0]
    assert "Screed | m2 | 50 | 0.32 | 16" in shown
    assert "for lack of a price or a quantity: 1!4" in shown


def test_a_retry_that_moves_only_the_total_is_read_anew(cli, server, bill):
    text = STATED.replace("16\n", "16,7\n")
    table = TABLE | {"rows": "2-4"}
    server.model = reader(table | {"total": "E3"}, table | {"total": "E4"})
    cli("schedules", bill(text), "--assist").ok()
    assert "2 lines; total 2000.00, stated total 2000.00" in server.requests[3].results[0]
