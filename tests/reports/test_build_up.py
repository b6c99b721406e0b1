"""A rate from the build-up, through a run and into every output."""

import openpyxl

from costing.test_build_ups import BILL, CLAY, PERMISSION, changing
from support.models import by_role
from support.server import call, use


def test_every_output_says_which_resource_changed_and_the_workbook_computes_the_rate(cli, server):
    (folder := cli.folder / "works").mkdir()
    (folder / "index.md").write_text("# Works\n")
    (folder / "spec.md").write_text(f"# Works\n\n{PERMISSION}\n")
    (folder / "cost-baseline.json").write_text(BILL.model_dump_json())
    proposal = changing(CLAY) | {"evidence": [{"path": "spec.md", "quote": PERMISSION}]}
    reading = call("read_costs", bundle_id="works", line_ids=["L1"])
    server.model = by_role(navigator=[use(reading), use(call("quick_validate", bundle_id="works", proposal=proposal))])
    stdout = cli("run", "works", "--run-id", "r").ok().stdout

    assert "#1 GRAN Granite setts, 8 cm: 1.05 m2" in server.requests[1].text
    swap = "swaps Granite setts, 8 cm, 1.05 m2 at 45, for Clay blocks, 1.05 m2 at 20 (price from the build-up of L2)"
    checker = next(request for request in server.requests if request.role == "checker")
    assert all(swap in text for text in (stdout, cli.path("report.html").read_text("utf-8"), checker.text))
    assert cli.artefact("result")["totals"][0]["saving"] == "13785.00"
    rows = [(row[1], *row[4:6]) for row in openpyxl.load_workbook(cli.path("report.xlsx"))["Calculation"].values]
    assert rows[3:7] == [
        ("Build-up", 1, 68.64),
        ("Resource out", 1.05, 45),
        ("Resource in", 1.05, 20),
        ("Added", 500, "=ROUNDUP(ROUND(F4-E5*F5*1.0506+E6*F6*1.0506,10),2)"),
    ]
    cli("replay", "r", "--check").ok()
