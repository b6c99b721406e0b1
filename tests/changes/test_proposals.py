"""What a changed project does to a run's proposals. L9 is 180 m of slot drain at 145, and markups are 12%."""

import json
import shutil

import openpyxl
import pytest

from costscout.records.log import read_records, reopen_log
from reports.conftest import finished, recorded  # noqa: F401
from reports.test_review import change_line, edit, proposals, proposed_and_accepted, write
from support.models import CONCRETE, ID, by_role
from support.pages import page, words
from support.server import call, use

SHORTER = {"title": "Shorter drain", "kind": "scope_cut", "rationale": "The falls allow it.", "evidence": []}


@pytest.fixture
def run(finished):  # noqa: F811
    return finished


def add(cli, quantity=60, line_id="L9", **more):
    """Adds a person's proposal, and accepts it."""
    proposal = SHORTER | {"remove": [{"line_id": line_id, "quantity": quantity}]} | more
    cli("review", "r", "--add", write(cli, proposal)).ok()
    name = max(name for name in proposals(cli) if name.startswith("A"))
    cli("review", "r", "--accept", name).ok()


def measure(cli, line_id, quantity, rate, **more):
    change_line(cli, line_id, quantity=str(quantity), rate=str(rate), amount=str(quantity * rate), **more)


def rewrite(cli, drop=(), new=()):
    path = cli.folder / ID / "cost-baseline.json"
    baseline = json.loads(path.read_bytes())
    fields = ("id", "description", "unit", "quantity", "rate")
    added = [dict(zip(fields, each, strict=True)) | {"amount": each[3] * each[4]} for each in new]
    path.write_text(json.dumps(baseline | {"lines": [e for e in baseline["lines"] if e["id"] not in drop] + added}))


def now(cli, name):
    cli("report", "r").ok()
    entry = proposals(cli)[name]
    return entry["since_run"]["kind"], entry["saving"], entry["reopened"]


def test_a_line_that_fell_by_the_accepted_quantity_is_not_offered_again(run):
    edit(run.folder / ID / "terms.toml", "period_years", "budget = 500000\nperiod_years")
    add(run)
    before = run.artefact("result")["totals"][0]["budget"]["revised_estimate"]
    measure(run, "L9", 120, 145)
    shown = run("report", "r").ok().stdout
    said = "It is already in the bill: L9 has fallen from 180 to 120 m, which takes up its 60 m."
    assert f"A1: {said}" in shown and "stop counting" not in shown
    assert "P2.1: The changes to the project leave its saving as it was." in shown
    assert proposed_and_accepted(run)[1] == "0.00"
    assert run.artefact("result")["totals"][0]["budget"]["revised_estimate"] == before
    entry = proposals(run)["A1"]
    assert (entry["status"], entry["decision"], entry["saving"]) == ("excluded", "accept", None)
    assert said in words(page(run).find(id="A1")) and "leave its saving as it was" in words(page(run).find(id="P2.1"))
    cells = [str(cell) for row in openpyxl.load_workbook(run.path("report.xlsx"))["Proposals"].values for cell in row]
    assert "In the bill" in cells and any(said in cell for cell in cells)
    assert "already in the bill" in run("review", "r", "--accept", "A1").refused

    run("review", "r", "--set", "A1:L9=60").ok()  # the fall had another cause
    change_line(run, "L1", rate="1000", amount="1000")
    assert now(run, "A1") == ("holds", "9744.00", False)


@pytest.mark.parametrize(
    "steps",
    [
        [(160, "repriced", "6496.00", True), (120, "in_the_bill", None, False), (180, "holds", "9744.00", False)],
        [(100, "in_the_bill", None, False), (130, "in_the_bill", None, False)],
        [(200, "holds", "9744.00", True), (140, "in_the_bill", None, False), (200, "holds", "9744.00", True)],
    ],
    ids=["in two steps, then undone", "by more", "after growing"],
)
def test_changes_in_a_row(run, steps):
    add(run)
    for quantity, *expected in steps:
        measure(run, "L9", quantity, 145)
        assert list(now(run, "A1")) == expected


def test_to_remove_a_line_and_put_some_back_is_a_cut_too(run):
    rest = {"description": "Slot drain", "unit": "m", "quantity": 120, "rate": 145, "basis": "line", "source": "L9"}
    add(run, 180, add=[rest])
    measure(run, "L9", 120, 145)
    assert now(run, "A1") == ("in_the_bill", None, False)


def test_a_fall_is_credited_to_one_of_two_independent_proposals(run):
    add(run, 40)
    add(run, 60)
    run("review", "r", "--independent", "A1,A2").ok()
    measure(run, "L9", 120, 145)
    assert (now(run, "A1")[:2], now(run, "A2")[:2]) == (("holds", "6496.00"), ("in_the_bill", None))


def test_what_is_in_the_bill_meets_a_requirement_and_rules_out_a_rival(run):
    add(run)
    add(run, 2, "L11", requires=["A1"])
    add(run, 2, "L12", excludes=["A1"])
    measure(run, "L9", 120, 145)
    assert now(run, "A3")[:2] == ("invalid", None) and proposed_and_accepted(run)[1] == "3024.00"


@pytest.mark.parametrize(("area", "joints", "saving"), [(600, "198", "33848.64"), (250, "82.5", "14103.60")])
def test_a_whole_line_substitution_follows_its_line_and_reopens(run, area, joints, saving):
    run("review", "r", "--accept", "P1.1r1").ok()
    was = proposals(run)["P1.1r1"]
    cost = float(was["pricing"]["implementation_cost"])
    measure(run, "L6", area, 112)
    assert now(run, "P1.1r1") == ("repriced", f"{float(saving) - cost:.2f}", True)
    entry = proposals(run)["P1.1r1"]
    assert [each["quantity"] for each in entry["proposal"]["add"]] == [str(area), joints]
    assert entry["status"] == "selected" and "Modified in review" not in words(page(run))
    run("review", "r", "--accept", "P1.1r1").ok()
    assert proposed_and_accepted(run)[1] == entry["saving"]
    measure(run, "L6", 500, 112)
    assert now(run, "P1.1r1") == ("holds", was["saving"], True)


def test_a_modification_is_followed_too_and_so_is_a_borrowed_rate(run):
    run("review", "r", "--modify", f"P1.1r1={write(run, CONCRETE | {'implementation_cost': 0})}").ok()
    measure(run, "L6", 600, 112)
    measure(run, "L7", 240, 62)
    assert now(run, "P1.1r1") == ("repriced", "33600.00", True)  # 600 × (112 − 62) × 1.12


@pytest.mark.parametrize(
    "change",
    [
        lambda cli: measure(cli, "L6", 500, 60, description="Polished concrete to paths"),
        lambda cli: rewrite(cli, ["L6"], [("L13", "Polished concrete to garden paths", "m2", 500, 61)]),
        lambda cli: (rewrite(cli, ["L6"]), measure(cli, "L7", 740, 58)),
    ],
    ids=["in its place", "as a new line", "in the line that lent the rate"],
)
def test_a_substitution_that_the_bill_has_made(run, change):
    run("review", "r", "--accept", "P1.1r1").ok()
    change(run)
    assert now(run, "P1.1r1") == ("in_the_bill", None, False) and proposed_and_accepted(run)[1] == "0.00"
    assert proposals(run)["P1.2"]["since_run"]["kind"] in ("line_gone", "other_work")


def test_a_deleted_double_count_is_not_taken_from_its_twin(run):
    run("review", "r", "--accept", "P2.1").ok()
    rewrite(run, ["L4"])
    assert now(run, "P2.1") == ("in_the_bill", None, False)
    rewrite(run, new=[("L13", "Topsoil to pond bank, 300 mm", "m3", 108, 34)])
    assert now(run, "P2.1") == ("holds", "4112.64", False)
    assert proposals(run)["P2.1"]["proposal"]["remove"][0]["line_id"] == "L13"


def test_work_that_was_only_split_off_is_not_called_saved(run):
    add(run)
    measure(run, "L9", 120, 145)
    rewrite(run, new=[("L13", "Slot drain, class D400, north side", "m", 60, 145)])
    assert now(run, "A1") == ("moved", None, True) and "stands in L13" in proposals(run)["A1"]["reason"]


@pytest.mark.parametrize("new", [("Slot drain, class C250", "m", 150, 120), ("Channel with grating", "m", 180, 99)])
def test_a_line_that_gave_way_to_other_work_is_not_an_omission_made(run, new):
    add(run)
    rewrite(run, ["L9"], [("L13", *new)])
    assert now(run, "A1") == ("other_work", None, True) and "stands L13" in proposals(run)["A1"]["reason"]


def test_another_class_is_other_work_and_a_withdrawn_clause_is_lost_evidence(run):
    add(run)
    change_line(run, "L9", description="Slot drain, class C250")
    cited = proposals(run)["P2.1"]["citations"][0]
    edit(run.folder / ID / cited["path"], cited["quote"], "")
    assert now(run, "A1") == ("other_work", None, True) and now(run, "P2.1")[0] == "lost_evidence"


def test_a_repricing_by_an_earlier_release_opens_and_is_done_again(run):
    add(run)
    measure(run, "L9", 120, 145)
    run("report", "r").ok()
    last = read_records(path := run.path("records.jsonl")).events[-1]
    bare = {name: each.model_copy(update={"written": None}) for name, each in last.appraisals.items()}
    with reopen_log(path) as (log, _):
        log.append(last.model_copy(update={"appraisals": bare, "effects": {}}))
    shutil.move(run.folder / ID, run.folder / "away")
    run("report", "r").ok()
    assert proposals(run)["P2.1"]["since_run"] is None
    shutil.move(run.folder / "away", run.folder / ID)
    assert now(run, "P2.1")[0] == "holds"


def test_in_a_pack_a_word_added_keeps_the_price_and_the_question_and_files_go_by_their_names(cli, server):
    (pack := cli.folder / "tender").mkdir()
    bill = "Item,Description,Unit,Quantity,Rate,Amount\n"
    (pack / "Price List.csv").write_text(bill + "1,Turf to lawns,m2,500,8.00,4000.00\n")
    (pack / "Grass Notes.txt").write_text("The turf may be left out altogether.\n")
    (pack / "Old Minutes.txt").write_text("Nothing was agreed.\n")
    question = call("raise_question", bundle_id="tender", kind="design", text="Is turf wanted?", line_ids=["L1"])
    server.model = by_role(navigator=[use(question)])
    cli("run", "tender", "--run-id", "r").ok()
    add(cli, 500, "L1")

    (pack / "Price List.csv").write_text(bill + "1,Fence,m,9,9,81\n2,Cultivated turf to lawns,m2,500,8.00,4000.00\n")
    (pack / "Old Minutes.txt").rename(pack / "Addendum 1.txt")
    notice = cli("report", "r", "--issue", "A").ok().line("Notice: these files have changed")
    assert notice.endswith("Addendum 1.txt (added), tender/Old Minutes.txt (removed), tender/Price List.csv (changed).")
    assert "Notice" not in cli("report", "r").ok().stderr
    assert now(cli, "A1") == ("holds", "4000.00", False)
    assert cli.artefact("result")["questions"][0]["fault"] is None


@pytest.mark.parametrize(
    ("omitted", "expected"), [(60, ("in_the_bill", None, False)), (20, ("repriced", "6496.00", True))]
)
def test_an_omission_in_a_negative_line_is_a_fall(run, omitted, expected):
    add(run)
    rewrite(run, new=[("L13", "Omit slot drain, north side", "m", -omitted, 145)])
    assert now(run, "A1") == expected
    assert f"L9, less L13, has fallen from 180 to {180 - omitted} m" in proposals(run)["A1"]["since_run"]["text"]
    rewrite(run, ["L13"])
    assert now(run, "A1") == ("holds", "9744.00", False)


def test_a_deduction_that_was_always_there_is_no_fall(run):
    rewrite(run, new=[("L13", "Omit slot drain, north side", "m", -20, 145)])
    add(run)
    change_line(run, "L1", rate="1000", amount="1000")
    assert now(run, "A1") == ("holds", "9744.00", False)


def test_a_substitution_that_the_bill_makes_by_omit_and_add(run):
    run("review", "r", "--accept", "P1.1r1").ok()
    omit = ("L13", "Omit granite setts to paths", "m2", -500, 112)
    rewrite(run, new=[omit, ("L14", "Polished concrete to paths", "m2", 500, 58)])
    assert now(run, "P1.1r1") == ("in_the_bill", None, False)


def test_a_double_count_that_the_bill_mends_in_the_other_line(run):
    run("review", "r", "--accept", "P2.1").ok()
    measure(run, "L4", 150, 34)
    assert now(run, "P2.1")[1] == "4112.64"
    measure(run, "L4", 108, 34)
    measure(run, "L10", 50, 34)
    assert now(run, "P2.1") == ("repriced", "1904.00", True)  # 50 × 34 × 1.12
    rewrite(run, ["L10"])
    assert now(run, "P2.1") == ("in_the_bill", None, False)
    assert proposals(run)["P2.1"]["since_run"]["text"] == "L10, which measured the same work, has gone."
    rewrite(run, new=[("L13", "Topsoil to pond bank, 300 mm", "m3", 108, 34)])
    assert now(run, "P2.1") == ("holds", "4112.64", False)


def test_a_rate_that_falls_below_the_proposed_one_is_in_the_bill(run):
    quoted = {"description": "Slot drain", "unit": "m", "quantity": 180, "rate": 120, "basis": "quote", "source": "X"}
    add(run, 180, kind="procurement", add=[quoted])
    measure(run, "L9", 180, 110)
    assert now(run, "A1") == ("in_the_bill", None, False)


def test_a_cut_is_explained_by_the_quantities_in_between(run):
    add(run)
    for quantity in (250, 190):
        measure(run, "L9", quantity, 145)
        now(run, "A1")
    assert proposals(run)["A1"]["since_run"]["text"] == "L9 has gone from 180 to 250 to 190 m, which takes up its 60 m."


def test_a_line_that_lends_its_rate_goes_and_comes_back(run):
    run("review", "r", "--accept", "P1.1r1").ok()
    lender = next(
        e for e in json.loads((run.folder / ID / "cost-baseline.json").read_bytes())["lines"] if e["id"] == "L7"
    )
    rewrite(run, ["L7"])
    assert now(run, "P1.1r1") == ("line_gone", None, True)
    assert proposals(run)["P1.1r1"]["since_run"]["text"] == "L7, whose rate it borrows, has left the bill."
    rewrite(run, new=[("L13", lender["description"], "m2", 240, 58)])
    assert now(run, "P1.1r1")[::2] == ("holds", False)


@pytest.mark.parametrize(
    ("change", "kind", "said"),
    [
        (
            lambda cli: edit(cli.folder / ID / "terms.toml", "period_years", 'locked_lines = ["L9"]\nperiod_years'),
            "invalid",
            "The owner has locked L9.",
        ),
        (
            lambda cli: rewrite(cli, new=[("L13", "Discount 10%", "LS", 1, -50932)]),
            "repriced",
            "The bill's discounts and percentages on it have gone from none to -10%.",
        ),
        (
            lambda cli: (cli.folder / ID / "cost-baseline.json").unlink(),
            "line_gone",
            "The project no longer has a priced bill.",
        ),
    ],
    ids=["locked", "a discount", "no bill"],
)
def test_the_cause_is_given_in_a_readers_words(run, change, kind, said):
    add(run)
    change(run)
    assert now(run, "A1")[0] == kind and proposals(run)["A1"]["since_run"]["text"].endswith(said)


def test_the_next_issue_tells_the_client_why_a_saving_has_gone(run):
    add(run)
    run("report", "r", "--issue", "A").ok()
    measure(run, "L9", 120, 145)
    change_line(run, "L6", description="Timber boardwalk on piles")
    shown = run("report", "r", "--issue", "B").ok().stdout
    for text in (shown, words(page(run))):
        assert "A1, Shorter drain: now in the bill, so its saving of EUR 9,744.00 is not counted again." in text
        assert "granite setts: its saving of EUR 26,707.20 no longer applies." in text
        assert "1 proposal awaits a decision." in text  # P2.1, since the two on L6 can no longer be accepted
    assert "P1.1r1 no longer valid" in shown and "No longer valid" in words(page(run).find(id="P1.1r1"))
