"""`costscout price`."""

import json
from decimal import Decimal

import openpyxl
import pytest

from support.histories import write_plain

BILL = [
    ["1", "Mobilisation", "LS", "1"],
    ["2", "Concrete kerb", "m", "600"],
    ["3", "Asphalt surface course", "t", "812.125"],
    ["4", "Excavation, common", "m³", "2000"],
    ["5", "=HYPERLINK(1)", "each", "4"],
]
TITLES = ["Item", "Description", "Unit", "Quantity", "Rate", "Amount"]


@pytest.fixture
def price(cli, store, tmp_path):
    def run(rows=BILL, *options):
        write_plain(tmp_path / "bill.csv", rows, TITLES)
        return cli("price", "bill.csv", "--rates", store, "--decimal", ".", *options).ok().stdout

    return run


def test_an_unpriced_bill_gets_rates_and_a_total_above_their_sum(price, store):
    before = store.read_bytes()
    bill = json.loads(price(BILL, "--json"))
    assert [line["no_rate"] for line in bill["lines"]] == ["lump_sum", None, None, None, "unseen"]
    assert {"code", "description", "unit", "quantity", "rate", "p10", "p90", "observations"} <= bill["lines"][0].keys()
    priced = bill["lines"][1:4]
    assert [float(line["rate"]) for line in priced] == pytest.approx([48, 118, 21.5], rel=0.12)
    low, added, high = (
        sum(Decimal(each["quantity"]) * Decimal(each[name]) for each in priced) for name in ("p10", "rate", "p90")
    )
    assert low * Decimal("0.99") < Decimal(bill["p10"]) < added < Decimal(bill["total"]) < Decimal(bill["p90"])
    assert Decimal(bill["p90"]) < high * Decimal("1.01")
    assert store.read_bytes() == before
    assert "Not in the total: 1 lump sum, 1 item that the history lacks." in price()


def test_an_estimate_is_checked(price):
    own = [[*row, rate, f"{float(row[3]) * rate:.2f}"] for row, rate in zip(BILL, (9000, 150, 118, 5, 70), strict=True)]
    bill = json.loads(price(own, "--json"))
    assert [line["position"] for line in bill["lines"]] == [None, "above", "within", "below", None]
    assert Decimal(bill["own_total"]) == 90_000 + Decimal("95830.75") + 10_000
    assert "Own rates outside the interval" in price(own)


@pytest.mark.parametrize("kind", ["schedule", "workbook"])
@pytest.mark.parametrize("unseen", [0, 20])
def test_what_it_writes_is_a_baseline_that_is_marked_as_an_estimate(cli, price, tmp_path, kind, unseen):
    more = [[str(10 + number), f"Bench, type {number}", "each", "2"] for number in range(unseen * (kind == "schedule"))]
    bill = json.loads(price(BILL + more, "--json", "--currency", "EUR"))
    copy = (written := tmp_path / bill[kind]).rename(tmp_path / f"prices{written.suffix}")
    cli("ingest", copy, "--out", "bundle").ok()
    baseline = json.loads((tmp_path / "bundle" / "cost-baseline.json").read_text("utf-8"))
    assert (baseline["origin"]["role"], baseline["origin"]["proof"], baseline["currency"]) == (
        "estimate",
        "total",
        "EUR",
    )
    assert sum(Decimal(line["amount"]) for line in baseline["lines"]) == Decimal(bill["total"])
    cli("rates", "add", copy, "--date", "2025-01-01", "--rates", "other.db").ok()
    assert json.loads(cli("rates", "list", "--json", "--rates", "other.db").stdout)[0]["bids"] == []


def test_text_stays_text_and_edits_are_kept(price, tmp_path):
    price()
    schedule, workbook = tmp_path / "outbox" / "bill-estimate.csv", tmp_path / "outbox" / "bill-priced.xlsx"
    cell = openpyxl.load_workbook(workbook)["Estimate"]["C6"]
    assert (cell.value, cell.data_type) == ("=HYPERLINK(1)", "s") and ",'=HYPERLINK(1)," in schedule.read_text("utf-8")
    schedule.write_text("my own rates")
    price()
    assert schedule.with_name("bill-estimate-edited-1.csv").read_text() == "my own rates"


def test_a_past_date_uses_only_earlier_lettings(price):
    bill = json.loads(price(BILL, "--json", "--date", "2023-06-01"))
    assert max(bid["date"] for line in bill["lines"] for bid in line["nearest"]) < "2023-06-01"
    assert (bill["history"]["contracts"], bill["history"]["later"]) == (8, 32)
    nothing = json.loads(price(BILL, "--json", "--date", "2020-01-01"))
    assert {line["rate"] for line in nothing["lines"]} == {None} and nothing["schedule"] is None


def test_a_deduction_is_subtracted_and_a_line_without_a_quantity_is_left_out(price):
    rows = [BILL[1], ["3", "Granite kerb", "m", "-100"], ["4", "Excavation, rock", "m3", ""], BILL[3]]
    _, deduction, unmeasured, _ = json.loads(price(rows, "--json"))["lines"]
    assert Decimal(deduction["amount"]) == -100 * Decimal(deduction["rate"])
    assert unmeasured["rate"] and unmeasured["amount"] is None


def test_the_sheets_of_a_bill_are_priced_one_at_a_time_or_together(cli, store, tmp_path):
    book = openpyxl.Workbook()
    for name, description in (("Roads", "Concrete kerb"), ("Drains", "Pipe, plastic, 300 mm")):
        sheet = book.create_sheet(name)
        for row in (TITLES, ["1", description, "m", 600], ["2", "Excavation, rock", "m3", len(name)], BILL[0]):
            sheet.append(row)
    book.save(tmp_path / "bill.xlsx")
    arguments = ("price", "bill.xlsx", "--rates", store, "--json")
    assert "name the one to price, or `all`" in cli(*arguments).refused
    assert len(json.loads(cli(*arguments, "--pick", "Drains").ok().stdout)["lines"]) == 3
    lines = json.loads(cli(*arguments, "--pick", "all").ok().stdout)["lines"]
    assert [line["section"] for line in lines] == ["Roads"] * 3 + ["Drains"] * 3
