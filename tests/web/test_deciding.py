import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

from openpyxl import load_workbook

from costing.test_build_ups import BILL
from costscout.costing.proposal import Proposal
from costscout.web.proposal_form import TypedProposal
from support.models import DEMO, ID

PATHS, SOIL = "[id='P1.1r1']", "[id='P2.1']"


def recorded_in(cli, *keys):
    lines = cli.path("decisions.jsonl").read_text("utf-8").splitlines() if cli.path("decisions.jsonl").exists() else ()
    return [tuple(json.loads(line)[key] for key in keys) for line in lines]


def change_rate(cli, line_id, rate):
    baseline = json.loads((path := cli.folder / ID / "cost-baseline.json").read_text("utf-8"))
    line = next(each for each in baseline["lines"] if each["id"] == line_id)
    line |= {"rate": str(rate), "amount": str(rate * int(line["quantity"]))}
    path.write_text(json.dumps({"currency": "EUR", "lines": baseline["lines"]}))


def test_totals_and_the_budget_follow_each_decision_and_nothing_moves(finished, visitor):
    terms = finished.folder / ID / "terms.toml"
    terms.write_text("budget = 550000\n" + terms.read_text())
    before = visitor.open("/runs/r")
    assert before.text("#accepted, #identified, #gap") == "EUR 0.00 EUR 30,819.84 EUR 20,442.88"
    accepted = before.press("Accept", PATHS)
    assert accepted.text("#accepted") == "EUR 26,707.20" and "Under the budget by EUR 6,264.32" in accepted.text("dl")
    after = accepted.press("Reject", SOIL, {"why": "Both layers", "who": "Bo"})
    assert after.text("#identified") == "EUR 26,707.20" and "Rejected by Bo: Both layers" in after.text(SOIL)
    assert after.text(".agenda .id") == before.text(".agenda .id")
    assert after.follow("Undecided").text(".agenda .id") == "P1.2"
    assert recorded_in(finished, "proposal_id", "decision", "who") == [
        ("P1.1r1", "accept", "Ann"),
        ("P2.1", "reject", "Bo"),
    ]

    result = after.follow("Reports").follow("The result").response.json()
    assert result == finished.artefact("result") and result["accepted_totals"][0]["saving"] == "26707.20"


def test_a_refused_decision_comes_back_with_what_was_typed(finished, visitor):
    sheet = visitor.open("/runs/r/proposals/P1.1r1")
    assert "needs a reason" in sheet.press("Reject").text("[role=alert]")
    assert "needs the name" in sheet.press("Accept", typed={"who": " "}).text("[role=alert]")
    refused = sheet.press("Accept as changed", typed={"quantity.L6": "9000", "why": "Keep the entrance"})
    assert refused.status == 422 and "Removed line 1: L6 holds 500 m2" in refused.text("[role=alert]")
    for text, why in (("1.250", "can be 1.25 or 1250"), ("400 m3", "cannot be read")):
        assert why in sheet.press("Accept as changed", typed={"quantity.L6": text}).text("[role=alert]")
    assert recorded_in(finished) == []
    changed = refused.press("Accept as changed", typed={"quantity.L6": "400,0 m²"})
    assert "Accepted as modified" in changed.text("#decide") and "100 of 500 m2 remain" in changed.text()
    assert recorded_in(finished, "decision", "why") == [("modify", "Keep the entrance")]


def test_a_decision_on_what_has_changed_since_is_sent_back(finished, visitor):
    old, editor = visitor.open("/runs/r"), visitor.open("/runs/r/proposals/P2.1/edit")
    finished("review", "r", "--defer", "P2.1", "--by", "Bo").ok()
    back = old.press("Reject", SOIL, {"why": "Too risky"})
    assert back.status == 409 and "has changed since you saw it. Deferred by Bo." in back.text("[role=alert]")
    assert editor.press("Check").press("Save and accept").status == 409
    assert back.press("Reject").status == 200
    assert recorded_in(finished, "decision", "why") == [("defer", ""), ("reject", "Too risky")]

    change_rate(finished, "L6", 120)
    back = old.press("Accept", PATHS)
    assert back.status == 409 and "31,187.20" in back.text(".sheet .figure")
    assert back.press("Accept").text("#accepted") == "EUR 31,187.20"
    assert "Since the project changed" in visitor.open("/runs/r").text(PATHS)


def test_of_decisions_at_the_same_moment_none_is_lost_and_none_made_blind(finished, visitor):
    page = visitor.open("/runs/r")
    with ThreadPoolExecutor(6) as tabs:
        answers = list(tabs.map(lambda row: page.press("Defer", row).status, [PATHS, SOIL, "[id='P1.2']"] * 2))
    assert sorted(answers) == [200] * 3 + [409] * 3
    assert sorted(recorded_in(finished, "proposal_id")) == [("P1.1r1",), ("P1.2",), ("P2.1",)]


def test_a_ruling_and_an_answer(finished, visitor):
    ruled = visitor.open("/runs/r/proposals/P2.1").press("Same work", typed={"others": "p1.1R1;"})
    assert ruled.text("#identified") == "EUR 28,372.64"  # with P1.2, the rival of P1.1r1
    assert "Ann: the same work as P1.1r1" in ruled.text()

    asked = ruled.follow("Questions")
    assert "needs its text" in asked.press("Answer").text("[role=alert]")
    answered = asked.press("Answer", typed={"why": "It is on its way"})
    assert "Answered by Ann: It is on its way" in answered.text()
    assert asked.press("Close").status == 409
    assert "Closed by Ann" in answered.press("Reopen").press("Close").text()


def test_a_ruling_on_what_has_changed_since_is_sent_back(finished, visitor):
    def rule(page, button="Same work"):
        return page.press(button, typed={"others": "P1.1r1", "why": "One path"})

    old = visitor.open("/runs/r/proposals/P2.1")
    finished("review", "r", "--set", "P1.1r1:L6=400", "--by", "Bo").ok()
    assert "P1.1r1 has changed since you saw it" in (back := rule(old)).text("[role=alert]") and back.status == 409
    change_rate(finished, "L6", 120)
    assert "The project has changed" in (back := rule(back)).text("[role=alert]")
    visitor.open("/runs/r").press("Defer", "[id='P1.2']")  # which has nothing to do with it
    assert back.press("Same work").status == 200
    assert "Ann has ruled on P1.1r1, P2.1" in rule(back, "Independent").text("[role=alert]")
    assert recorded_in(finished, "who") == [("Bo",), ("Ann",), ("Ann",)]


def test_lines_and_figures_are_taken_as_they_are_pasted(cli, visitor):
    paving = {"description": "Setts", "unit": "m2", "quantity": "2000", "rate": "80", "amount": "160000"}
    lines = [paving | {"id": f"L{n}", "code": code} for n, code in enumerate(("D5.2", "twice", "twice"), 1)]
    lines += [{"id": "L4", "description": "Fountain", "unit": "sum", "quantity": None, "rate": None, "amount": "5000"}]
    (folder := cli.folder / "works").mkdir()
    (folder / "cost-baseline.json").write_text(json.dumps({"currency": "EUR", "lines": lines}))
    cli("run", "works", "--offline", "--run-id", "r").ok()
    form, own = visitor.open("/runs/r/add"), {"title": "Concrete", "rationale": "It wears as well."}
    assert form.press("Check", typed=own | {"remove.0.line_id": "l4"}).text("#verdict .figure") == "EUR 5,000.00"

    own |= {"remove.0.line_id": "d5.2", "remove.0.quantity": "1.000,0 m²", "implementation_cost": "EUR 1,200.00"}
    own |= {"add.0.description": "Concrete", "add.0.unit": "m2", "add.0.quantity": "1 000m2", "add.0.rate": "50,5 €"}
    assert form.press("Check", typed=own).text("#verdict .figure") == "EUR 28,300.00"
    for name, text, fault in (
        ("add.0.rate", "$50", "cannot be read"),
        ("add.0.rate", "1€50", "cannot be read"),
        ("add.0.quantity", "50 €", "cannot be read"),
        ("remove.0.quantity", "100 m", "cannot be read"),
        ("implementation_cost", "€", "cannot be read"),
        ("remove.0.line_id", "twice", 'Removed line 1: "twice" is not the id or code of one line'),
    ):
        assert fault in form.press("Check", typed=own | {name: text}).text("[role=alert]")


def test_a_person_adds_a_proposal_from_the_bill_to_an_offline_run(finished, visitor):
    finished("run", ID, "--offline", "--run-id", "bare #1").ok()
    form = visitor.open("/").follow("Millbrook").follow("Bill").follow("L6").follow("Propose a change")
    typed = {"title": "Concrete paths", "rationale": "The clause allows it.", "add.0.quantity": "five hundred"}
    typed |= {"add.0.basis": "line", "add.0.source": "L99", "evidence.0.quote": "The paths are 2.5 m wide"}
    form = form.press("Add it", typed=typed)
    assert form.text("[id='add.0'] .fault").startswith('Added item 1, quantity: "five hundred" cannot be read')
    assert typed.items() <= form.fields(form.soup.select_one("form")).items()

    form = form.press("Check", typed={"add.0.quantity": "500,0", "remove.0.quantity": "600", "add.0.source": "L7"})
    assert form.text("[id='remove.0'] .fault").startswith("Removed line 1: L6 holds 500 m2, so 600 cannot go")
    form = form.press("Another line", typed={"remove.0.quantity": ""}).press("Check", typed={"remove.1.line_id": ""})
    # 500 × (112 − 58) × 1.12
    assert form.text("#verdict .figure") == "EUR 30,240.00" and not finished.path("decisions.jsonl", "bare #1").exists()

    sheet = form.press("Add it")
    assert "A1" in sheet.text(".eyebrow") and "The paths are 2.5 m wide" in sheet.text("mark")
    assert sheet.press("Accept").text("#accepted") == "EUR 30,240.00"
    assert "A1 already makes this change" in form.press("Add it").text("[role=alert]")


def test_an_edit_is_validated_and_keeps_all_that_was_left_alone(finished, visitor):
    before = next(each for each in finished.artefact("result")["proposals"] if each["id"] == "P1.1r1")["proposal"]
    form = visitor.open("/runs/r/proposals/P1.1r1/edit")
    wrong = form.press("Save and accept", typed={"evidence.0.quote": "Paths may be left unpaved."})
    assert wrong.status == 422 and wrong.text("[id='evidence.0'] .fault").startswith("Quote 1:")

    saved = form.press("Save and accept", typed={"add.1.drop": "on", "implementation_cost": "2 000"})
    after = next(
        e for e in saved.follow("Reports").follow("result").response.json()["proposals"] if e["id"] == "P1.1r1"
    )
    assert after["proposal"] == before | {"add": before["add"][:1], "implementation_cost": "2000"}


def test_a_rate_is_reworked_from_a_lines_build_up(cli, visitor):
    (folder := cli.folder / "works").mkdir()
    (folder / "cost-baseline.json").write_text(BILL.model_dump_json())
    cli("run", "works", "--offline", "--run-id", "r").ok()
    typed = {"title": "Clay blocks", "rationale": "They wear as well.", "add.0.description": "Clay blocks"}
    typed |= {"add.0.quantity": "500", "add.0.basis": "buildup", "add.0.source": "L1"}
    form = visitor.open("/runs/r/add?line=L1").press("Check", typed=typed)
    assert "#1 Granite setts, 8 cm, 1.05 m2" in form.text(".nested")
    change = {"resource": "#1", "new_basis": "buildup", "new_source": "L2", "new_resource": "#1"}
    sheet = form.press("Add it", typed={f"add.0.changes.0.{name}": text for name, text in change.items()})
    assert sheet.text(".sheet .figure") == "EUR 13,785.00"


def test_decisions_beside_a_run_that_waits_for_its_review(finished, visitor):
    process = finished.start("run", ID, "--script", DEMO / "script.json", "--review", "--run-id", "asking")
    next(line for line in process.stderr if line.startswith(b"[1/3]"))
    assert visitor.open("/runs/asking").press("Accept", SOIL).status == 200
    assert "P2.1 was decided on meanwhile" in finished.finish(process, "accept\nskip\nquit\n").ok().stderr
    result = visitor.open("/runs/asking/reports/result").response.json()
    assert result["completed"] and result["accepted_totals"][0]["saving"] == "30819.84"


def test_every_field_of_a_proposal_survives_the_form():
    new = {"basis": "assumption", "description": "Gravel", "unit": "t", "rate": "12.125", "rate_low": "1000"}
    changes = [{"resource": "#2", "quantity": "0"}, {"resource": "#3", "quantity": "1.250", "new": new}]
    item = {"description": "Fill", "unit": "m3", "quantity": "1250.500", "basis": "buildup", "source": "L2"}
    proposal = Proposal.model_validate(
        {
            **{"title": "T", "kind": "life_cycle", "rationale": "One.\nTwo.", "risks": ["A, b", "C"]},
            **{
                "excludes": ["P1.1", "P2.1"],
                "requires": ["P3.1"],
                "replaces": ["P0.1"],
                "yearly_cost_change": "-1.125",
            },
            "remove": [{"line_id": "L 1", "quantity": "-3"}],
            "add": [item | {"changes": changes}],
            "evidence": [{"path": "a.md", "quote": "Hatch", "page": 2, "region": [0, 0.25, 0.5, 1]}],
            "later_costs": [{"year": 15, "amount": "-900"}],
        }
    )
    typed = TypedProposal.of(proposal)
    rows = ((f"{name}.{at}", row) for name, each in typed.rows.items() for at, row in enumerate(each))
    form = typed.single | {f"{prefix}.{column}": text for prefix, row in rows for column, text in row.items()}
    assert Proposal.model_validate_json(TypedProposal.read(form).as_json(proposal.replaces)) == proposal


def test_a_report_is_issued_for_good(finished, visitor):
    issued = visitor.open("/runs/r/reports").press("Issue the report", typed={"name": "Rev A"})
    later = issued.follow("Proposals").press("Accept", SOIL).follow("Reports")
    assert "Accepted saving: EUR 4,112.64, was EUR 0.00." in later.text(".changes")
    assert "never rewritten" in later.press("Issue the report", typed={"name": "rev a"}).text("[role=alert]")
    kept = later.get(later.soup.select_one("#issues a")["href"]).response.content
    assert kept == finished.path("issue-Rev A.html").read_bytes() and b"by Ann" not in kept


def test_without_its_bundle_a_run_can_still_be_decided_on(finished, visitor):
    editor = visitor.open("/runs/r/proposals/P2.1/edit")
    shutil.rmtree(finished.folder / ID)
    page = visitor.open("/runs/r").press("Accept", PATHS)
    assert "out of reach" in page.text() and page.text("#accepted") == "EUR 26,707.20"
    assert "out of reach" in page.follow("Bill").text("[role=alert]")
    assert "again for run r" in page.text()
    assert "again for run r" in visitor.open("/runs/r/proposals/P2.1/edit").text("[role=alert]")
    assert "give its folder" in editor.press("Check").text("[role=alert]")


def test_the_reports_follow_by_themselves_also_after_a_kill(finished, visitor, monkeypatch):
    monkeypatch.setattr("costscout.workflows.view.open_runs._PAUSE", 0)
    before = finished.path("report.xlsx").read_bytes()
    finished("review", "r", "--accept", "P2.1").ok()
    finished.path("report.xlsx").write_bytes(before)
    os.utime(finished.path("report.xlsx"), (1, 1))
    visitor.open("/runs/r")
    for _ in range(1200):
        if finished.path("report.xlsx").read_bytes() != before:
            break
        time.sleep(0.1)
    assert "Accepted" in [
        cell.value for row in load_workbook(finished.path("report.xlsx"))["Proposals"] for cell in row
    ]


def test_reports_that_cannot_be_written_lose_no_decision(finished, visitor):
    finished.path("report.html").unlink()
    finished.path("report.html").mkdir()
    visitor.open("/runs/r").press("Accept", PATHS)
    assert visitor.open("/runs/r/reports/workbook").status == 503
    assert "The decisions are kept, but the report files lag" in visitor.open("/runs/r").text()
    finished.path("report.html").rmdir()
    assert b"by Ann" in visitor.open("/runs/r/reports/page").response.content


def test_each_project_of_a_run_has_its_own_pages(finished, visitor):
    second = "second"
    shutil.copytree(DEMO / ID, finished.folder / second)
    finished("run", ID, second, "--offline", "--run-id", "two").ok()
    form = visitor.open("/runs/two").follow(second).follow("Bill").press("Search", typed={"q": "COLUMN"})
    typed = {"title": "Omit the columns", "kind": "scope_cut", "rationale": "Not wanted."}
    sheet = form.follow("L12").follow("Propose a change").press("Add it", typed=typed).press("Accept")
    assert sheet.text(".projects [aria-current]") == second and sheet.text("#accepted") != "EUR 0.00"
    assert sheet.follow(ID).text("#accepted") == "EUR 0.00"
