"""The workbook's formulas: they hold our figures, and a spreadsheet program arrives at the same ones."""

import json
import random
import shutil
import subprocess
from decimal import Decimal

import openpyxl
import pytest

from support.models import by_role
from support.server import call, use

TERMS = """
markups = [
    {name = "overhead", percent = 13},
    {name = "profit", percent = 6.5},
    {name = "tax", percent = 21, base = ["direct", "overhead", "profit"]},
]
"""


def summary(book):
    return {row[0].strip(): row[1] for row in book["Summary"].values if row[0]}


def test_formulas_carry_our_figures(finished):
    finished("review", "r", "--accept", "P2.1").ok()
    live, cached = (openpyxl.load_workbook(finished.path("report.xlsx"), data_only=flag) for flag in (False, True))
    assert [cell.value for cell in live["Calculation"][3][4:7]] == [500, 112, "=ROUND(E3*F3,2)"]
    assert cached["Calculation"]["G3"].value == 56000
    assert (summary(cached)["Proposed saving"], summary(cached)["Accepted saving"]) == (30819.84, 4112.64)
    assert (summary(cached)["Priced from evidence"], summary(cached)["Expected saving"]) == (4112.64, 22800)


def awkward_project(folder, count):
    """Products that end on half a cent, and amounts that the source rounded its own way or priced per hundred.

    Two percentage lines follow them, the second also taken of the first.
    """
    draw, lines, proposals = random.Random(5), [], []
    for number in range(count):
        quantity, rate = Decimal(draw.randrange(1001, 99999, 2)) / 2, Decimal(draw.randrange(30001, 99999, 2)) / 100
        amount = (round(quantity * rate, 2), round(quantity * rate), round(quantity * rate / 100, 2))[number % 3]
        line = {"id": f"L{number}", "description": f"Work {number}", "unit": "m"}
        lines.append(line | {"quantity": str(quantity), "rate": str(rate), "amount": str(amount)})
        added = {"description": "Other work", "unit": "m", "quantity": str(quantity), "basis": "assumption"}
        proposals.append(
            {
                "title": f"Change {number}",
                "kind": ("design_change", "scope_cut", "estimate_correction", "procurement")[number % 4],
                "rationale": "It is cheaper.",
                "remove": [{"line_id": line["id"], "quantity": str(quantity - 100 * (number % 2))}],
                "add": [added | {"rate": f"1.{draw.randrange(11, 99, 2)}"}],
                "implementation_cost": "10.05",
                "evidence": [{"path": "spec.md", "quote": "Other work may be offered."}],
            }
        )
    work = sum(Decimal(line["amount"]) for line in lines)
    for name, amount in (("Overheads 8%", work * 8 / 100), ("Discount 2.5%", work * 108 / 100 / -40)):
        lines.append({"id": name[0], "description": name, "amount": str(round(amount, 2))})
    folder.mkdir()
    (folder / "index.md").write_text("# Works\n")
    (folder / "spec.md").write_text("# Works\n\nOther work may be offered.\n")
    (folder / "terms.toml").write_text(TERMS)
    (folder / "cost-baseline.json").write_text(json.dumps({"currency": "EUR", "lines": lines}))
    return proposals


def test_libreoffice_recalculates_every_formula_to_the_cent(cli, server):
    if not (soffice := shutil.which("soffice")):
        pytest.skip("needs LibreOffice on PATH")
    proposals = awkward_project(cli.folder / "works", 24)
    server.model = by_role(navigator=[use(*(call("quick_validate", bundle_id="works", proposal=p) for p in proposals))])
    cli("run", "works", "--run-id", "r").ok()
    assert [each["status"] for each in cli.artefact("result")["proposals"]] == ["selected"] * len(proposals)

    ours, live = (openpyxl.load_workbook(cli.path("report.xlsx"), data_only=flag) for flag in (True, False))
    live.save(cli.folder / "blank.xlsx")  # openpyxl drops the cached values, so all of them must be computed
    profile = f"-env:UserInstallation={(cli.folder / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", "computed", "blank.xlsx"]
    subprocess.run(command, cwd=cli.folder, capture_output=True, timeout=180, check=True)
    theirs = openpyxl.load_workbook(cli.folder / "computed" / "blank.xlsx", data_only=True)

    formulas = [
        (sheet.title, cell.coordinate) for sheet in live for row in sheet for cell in row if cell.data_type == "f"
    ]
    assert len(formulas) > 10 * len(proposals)
    for sheet, address in formulas:
        assert theirs[sheet][address].value == pytest.approx(ours[sheet][address].value, abs=1e-4), live[sheet][
            address
        ].value
    assert summary(ours)["Proposed saving"] == float(cli.artefact("result")["totals"][0]["saving"])
