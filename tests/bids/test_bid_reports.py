import re
import shutil
import subprocess

import pytest
from openpyxl import load_workbook

from support.bids import ACME, BOLT, COLE, compared, files, priced, side_by_side, total_row, with_total, write_csv

HOSTILE = "=1+1 <script>alert(1)</script> \x1b[31m"


def written(ended, cli, suffix):
    return cli.folder / re.search(rf"^Wrote (.*\{suffix})$", ended.stderr, re.MULTILINE)[1]


def mixed(cli):
    bolt = [*priced(BOLT), total_row("Discount 2%", -2158)]
    cole = priced(COLE)
    cole[1][5] = 2100
    return files(cli, acme=priced((6000, 9, 122, 30, 2)), bolt=bolt, cole=cole, estimate=priced(COLE))


def test_the_memo_and_the_questions_state_facts_and_decide_nothing(cli):
    (entry,) = compared(cli, *mixed(cli))
    assert "3. cole: 112,800.00 (corrected from 93,900.00)" in entry["memo"] and "Award to ________" in entry["memo"]
    assert not re.search(r"recommend|should|fraud|collu|suspect|unbalanced|manipul", entry["memo"], re.IGNORECASE)
    asked = " ".join(entry["bids"][0]["clarifications"])
    assert '9.00 for item 2, "Common excavation"' in asked and not re.search(r"bolt|cole|22\.00|21\.00", asked)


def test_the_workbook_has_every_line_by_bidder_in_formulas(cli):
    path = written(cli("bids", *mixed(cli)).ok(), cli, ".xlsx")
    formulas, values = load_workbook(path), load_workbook(path, data_only=True)
    lines = {row[2]: row for row in formulas["Lines"].iter_rows(values_only=True)}
    assert lines["Description"][5:9] == ("acme: rate", "acme: amount", "bolt: rate", "bolt: amount")
    assert lines["Common excavation"][4:9] == (1000, 9, "=ROUND($E3*F3,2)", 22, "=ROUND($E3*H3,2)")
    assert lines["Discount 2%"][8] == "=ROUND(SUM(I2:I6)*-2/100,2)"
    assert [row[1:4] for row in values["Ranking"].iter_rows(min_row=2, values_only=True)] == [
        (1, "acme", 104_000),
        (2, "bolt", 105_742),
        (3, "cole", 112_800),
        (None, "estimate", 112_800),
    ]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_at_the_quantity_of_a_flip_the_workbook_itself_has_the_other_winner(cli):
    paths = mixed(cli)
    (entry,) = compared(cli, *paths)
    flip = next(each for each in entry["flips"] if each["description"] == "Asphalt paving")
    book = load_workbook(written(cli("bids", *paths).ok(), cli, ".xlsx"))
    book["Lines"]["E4"] = float(flip["flips_at"]) + 0.01
    book.save(cli.folder / "changed.xlsx")
    profile = f"-env:UserInstallation={(cli.folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "csv", "changed.xlsx"]
    subprocess.run(command, cwd=cli.folder, check=True, capture_output=True)
    assert f",1,{flip['to']}," in (cli.folder / "changed.csv").read_text() and flip["to"] == "bolt"


def test_text_stays_text(cli):
    bids = {f"{HOSTILE} Inc": priced((6000, 5, 100, 30, 2)), "Bolt LLC": priced(BOLT)}
    for rows in bids.values():
        rows[1][1] = HOSTILE
    tab = write_csv(cli.folder / "tab.csv", side_by_side({name: with_total(rows) for name, rows in bids.items()}))
    ended = cli("bids", tab).ok()
    page = written(ended, cli, ".html").read_text()
    assert "<script>" in ended.stdout and "\x1b" not in ended.stdout + page
    assert "&lt;script&gt;" in page and "<script>" not in page
    cells = [cell for sheet in load_workbook(written(ended, cli, ".xlsx")) for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if "script" in str(cell.value)} == {"s"}


def test_other_bids_overwrite_nothing_and_an_edited_workbook_is_kept(cli):
    first = written(cli("bids", *files(cli, acme=priced(ACME))).ok(), cli, ".xlsx")
    first.write_bytes(b"edited")
    assert "The workbook that you edited is kept" in cli("bids", "acme.csv").ok().stderr
    assert written(cli("bids", *files(cli, acme=priced(BOLT))).ok(), cli, ".xlsx") != first and first.exists()


def test_a_run_on_one_of_the_bids_gets_the_findings_as_leads(cli):
    bids = {"Acme Inc": (6000, 9, 100, 30, 2), "Bolt LLC": BOLT, "Cole Co": COLE, "Estimate": (6000, 20, 100, 15, 2)}
    tab = write_csv(cli.folder / "tab.csv", side_by_side({name: with_total(priced(r)) for name, r in bids.items()}))
    cli("run", tab, "--pick", "lowest", "--offline", "--run-id", "r").ok()
    leads = {lead["rule"]: lead for lead in cli.records()[0]["bundles"][0]["survey"]["leads"]}
    assert (leads["below_other_bids"]["line_ids"], leads["above_estimate"]["line_ids"]) == (["L2"], ["L4"])
    assert "Bolt LLC 22.00; Cole Co 21.00" in leads["below_other_bids"]["detail"]
    assert "87% of the margin of 14,900.00 over Bolt LLC" in leads["below_other_bids"]["detail"]


def test_a_real_tabulation(cli, corpus):
    (entry,) = compared(cli, corpus / "schedules" / "us-airport-way-bidtab.xlsx")
    assert [bid["total"] for bid in entry["bids"]] == ["2797065.00", "2955955.00", "3386598.00", "3605605.00"]
    assert entry["estimate"] == "3875250.00" and entry["findings"][0]["bidder"] == "K&E Excavating, Inc."
