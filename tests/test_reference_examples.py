"""The reference shows real output: each `console` example is run, and every line that it shows must be printed."""

import json
import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest
from openpyxl.styles import Font

from support.drawings import lettering, pdf_of
from support.generated_docs import DOCS
from support.models import BUNDLE

SCHEDULES = Path(__file__).parent / "schedules"
HEADER = ["Item", "Description", "Unit", "Quantity", "Rate (EUR)", "Amount (EUR)"]
ADDENDUM = {"L4": 0, "L6": 600, "L9": 120}
"""New quantities of the demo's lines. A line with none is deleted."""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / f"reference/{page}.md").read_text("utf-8"), re.DOTALL)


def demo_lines(quantities):
    for line in json.loads((BUNDLE / "cost-baseline.json").read_text("utf-8"))["lines"]:
        if quantity := quantities.get(line["id"], int(line["quantity"])):
            yield line | {"quantity": quantity, "amount": round(quantity * float(line["rate"]), 2)}


def workbook_of(rows):
    book = openpyxl.Workbook()
    book.active.title = "Bill"
    for row in rows:
        book.active.append(row)
    return book


def write_tender(folder, quantities, slip_resistance):
    folder.mkdir(parents=True)
    rows = [
        [line["code"], line["description"], line["unit"], line["quantity"], float(line["rate"]), line["amount"]]
        for line in demo_lines(quantities)
    ]
    total = [None, "Total", None, None, None, sum(row[-1] for row in rows)]
    workbook_of([HEADER, *rows, total]).save(folder / "bill.xlsx")
    clause = lettering(
        "3.2 Paths",
        "Paths may be finished in polished concrete.",
        f"The wet slip resistance shall be at least {slip_resistance} PTV.",
    )
    (folder / "Paving.pdf").write_bytes(pdf_of(clause))


def nothing(cli):
    pass


def demo_project(cli):
    shutil.copytree(BUNDLE, cli.folder / BUNDLE.name)
    proposal = blocks("proposals", "json")[0]
    (cli.folder / "paths.json").write_text(proposal)
    (cli.folder / "misquoted.json").write_text(proposal.replace("Paths may", "Paths can"))


def demo_run(cli):
    cli("demo", "--run-id", "example").ok()


def own_proposal(cli):
    (cli.folder / "trees.json").write_text(blocks("review", "json")[0])


def study(cli):
    demo_project(cli)
    (cli.folder / BUNDLE.name / "terms.toml").write_text(blocks("terms", "toml")[0])
    cli("run", BUNDLE.name, "--script", BUNDLE.parent / "script.json", "--run-id", "study").ok()


def study_and_addendum(cli):
    study(cli)
    baseline = {"format": 1, "currency": "EUR", "lines": list(demo_lines(ADDENDUM))}
    (cli.folder / BUNDLE.name / "cost-baseline.json").write_text(json.dumps(baseline))


def tender(cli):
    write_tender(cli.folder / "tender", {}, 45)
    (cli.folder / "tender/survey.dwg").write_bytes(b"AC1032\0\0")


def imported_tender(cli):
    tender(cli)
    cli("ingest", "tender", "--out", "square").ok()


def tender_and_addendum(cli):
    write_tender(cli.folder / "tender", {}, 45)
    write_tender(cli.folder / "addendum-2", ADDENDUM, 55)


def two_projects(cli):
    write_tender(cli.folder / "tenders/square", {}, 45)
    shutil.copy(SCHEDULES / "forms/german-thousands.csv", cli.folder / "tenders/depot.csv")


def schedules(cli):
    shutil.copy(SCHEDULES / "forms/german-thousands.csv", cli.folder)
    shutil.copy(SCHEDULES / "layouts/value-is-the-rate.csv", cli.folder)
    shutil.copy(SCHEDULES / "layouts/gaeb-no-prefix.x86", cli.folder / "order.x86")


def struck_out_fence(cli):
    rows = [["Excavation", "m3", 50, 20, 1000], ["Kerb", "m", 25, 40, 1000], ["Fence", "m", 30, 30, 900]]
    book = workbook_of([["Description", "Unit", "Quantity", "Rate", "Amount"], *rows])
    for cell in book.active[4]:
        cell.font = Font(strike=True)
    book.save(cli.folder / "bill.xlsx")


def bids(cli):
    items = [("Mobilisation", "LS", 1), ("Common excavation", "m3", 1000), ("Asphalt paving", "t", 500)]
    items.append(("Concrete kerb", "m", 800))
    offers = {
        "acme": [10000, 9, 110, 37.5],
        "bolt": [9000, 22, 98, 35],
        "cole": [11000, 21, 104, 36],
        "estimate": [9500, 20, 100, 34],
    }
    for name, rates in offers.items():
        amounts = [quantity * rate for (_, _, quantity), rate in zip(items, rates, strict=True)]
        if name == "bolt":
            amounts[2] /= 10
        rows = [
            f"{number},{description},{unit},{quantity},{rate:.2f},{amount:.2f}\n"
            for number, ((description, unit, quantity), rate, amount) in enumerate(
                zip(items, rates, amounts, strict=True), 1
            )
        ]
        table = f"Item,Description,Unit,Quantity,Rate,Amount\n{''.join(rows)},Total,,,,{sum(amounts):.2f}\n"
        (cli.folder / f"{name}.csv").write_text(table)


SET_UP = {
    "artefacts": nothing,
    "bids": bids,
    "changes": tender_and_addendum,
    "evidence": demo_project,
    "exchange-formats": schedules,
    "headline": nothing,
    "import": tender,
    "layouts": schedules,
    "new-rates": demo_run,
    "portfolio": two_projects,
    "proposals": demo_project,
    "questions": nothing,
    "reports": demo_run,
    "repricing": study_and_addendum,
    "review": own_proposal,
    "savings": nothing,
    "schedule-rows": struck_out_fence,
    "schedules": schedules,
    "screening": demo_project,
    "search": imported_tender,
    "selection": nothing,
    "terms": study,
}
"""Left out: `view`, which does not end, and `rates`, `price` and `drawings`, which show large real files."""


@pytest.mark.parametrize("page", SET_UP)
def test_a_page_s_examples_print_what_it_shows(cli, page):
    SET_UP[page](cli)
    examples = re.findall(r"^\$ costscout (.*)\n((?:[^$].*\n)*)", "".join(blocks(page, "console")), re.MULTILINE)
    assert examples
    for command, shown in examples:
        ended = cli(*shlex.split(command))
        printed = " ".join((ended.stdout + ended.stderr).split())
        pieces = [" ".join(piece.split()) for piece in re.split(r"[…\n]", shown)]
        assert [piece for piece in pieces if piece not in printed] == [], printed
