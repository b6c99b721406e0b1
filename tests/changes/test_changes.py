"""`costscout changes`, on bundles, packs and single files."""

import json
import shutil
from decimal import Decimal

import pytest

from ingest.sheet_specimens import sheets, text, title_block
from ingest.specimens import docx, pdf, word_table, xlsx, zipped
from support.models import BUNDLE

HEAD = "Item,Description,Unit,Quantity,Rate,Amount\n"
BID = HEAD + "1,Slot drain,m,180,145,26100\n2,Pipe 150 mm,m,90,40,3600\n3,Site set-up,LS,1,5000,5000\n"
REVISED = HEAD + "1,Fence,m,10,30,300\n2,Steel slot drain,m,120,150,18000\n3,Site set-up,LS,1,5000,5000\n"
CLAUSES = [f"The work of clause {name} is measured net as it is fixed in place." for name in "ABCDEFGHJKLM"]


def put(cli, files):
    for name, content in files.items():
        (cli.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (cli.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def changes(cli, *arguments):
    return json.loads(cli("changes", *arguments, "--json").ok().stdout)


def lines(found):
    return [(each["change"], each["description"], each["amount_change"]) for each in found["lines"]]


def documents(found):
    return {
        (each["change"], each["file"], each["sheet"]): [
            (p["before"], p["after"], p["new_place"]) for p in each["passages"]
        ]
        for each in found["documents"]
    }


@pytest.mark.parametrize("old", ["old/bill.csv", "old", "old.zip", "bundle"])
def test_any_kind_of_source_gives_the_same_bridge(cli, old):
    put(cli, {"old/bill.csv": BID, "old.zip": zipped({"bill.csv": BID}), "new.csv": REVISED})
    if old == "bundle":
        cli("ingest", "old", "--out", "bundle").ok()
    found = changes(cli, old, "new.csv")
    assert (found["old_total"], found["new_total"], found["documents"]) == ("34700.00", "23300.00", [])
    assert lines(found) == [
        ("added", "Fence", "300.00"),
        ("quantity", "Steel slot drain", "-8700.00"),
        ("rate", "Steel slot drain", "600.00"),
        ("wording", "Steel slot drain", "0.00"),
        ("removed", "Pipe 150 mm", "-3600.00"),
    ]
    assert sum(map(Decimal, found["bridge"].values())) == -11400
    assert found["renamed"] == {} and not (cli.folder / "outbox").exists()


def test_the_text_has_the_bridge_and_no_control_code(cli):
    put(cli, {"old.csv": BID, "new.csv": REVISED.replace("Fence", "Fence\x1b[2J")})
    shown = cli("changes", "old.csv", "new.csv", "--currency", "EUR").ok().stdout
    assert "\x1b" not in shown and "2 lines have another number" not in shown
    assert [[cell.strip() for cell in row.split("|")] for row in shown.split("\n\n")[1].splitlines()] == [
        ["Bridge", "Lines", "EUR"],
        ["Old total", "3", "34,700.00"],
        ["Added", "1", "+300.00"],
        ["Removed", "1", "-3,600.00"],
        ["Smaller quantities", "1", "-8,700.00"],
        ["Rates", "1", "+600.00"],
        ["New total", "3", "23,300.00"],
        ["Difference", "-32.9%", "-11,400.00"],
    ]
    assert "180 → 120 m at 145.00 | 26,100.00 → 18,000.00 | -8,700.00" in shown


def test_a_final_account_shows_what_was_paid_on_every_line(cli):
    paid = HEAD + "1,Slot drain,m,200,145,29000\n2,Pipe 150 mm,m,0,40,0\n3,Site set-up,LS,1,5000,5000\n"
    put(cli, {"bid.csv": BID, "final.csv": paid + "CO1,Rock excavation,LS,1,750,750\n"})
    shown = cli("changes", "bid.csv", "final.csv", "--final-account").ok().stdout
    rows = [" ".join(row.replace("|", "").split()) for row in shown.splitlines()]
    assert {
        "Change orders 1 +750.00",
        "Overruns 1 +2,900.00",
        "Underruns 1 -3,600.00",
        "Paid 4 34,750.00",
        "1 Slot drain overrun m 180 200 26,100.00 29,000.00 +2,900.00",
        "2 Pipe 150 mm not used m 90 0 3,600.00 0.00 -3,600.00",
        "3 Site set-up as bid LS 1 1 5,000.00 5,000.00",
        "CO1 Rock excavation change order LS 1 750.00 +750.00",
    } <= set(rows)
    account = changes(cli, "bid.csv", "final.csv", "--final-account")["account"]
    assert [each["new"]["amount"] for each in account] == ["29000.00", "0.00", "5000.00", "750.00"]


def test_unpriced_bills_are_compared_by_quantity(cli):
    form = HEAD + "1,Slot drain,m,150,,\n2,Pipe 150 mm,m,90,,\n3,Site set-up,LS,1,,\n"
    put(cli, {"form.zip": zipped({"form.csv": form}), "bid.csv": BID})
    found = changes(cli, "form.zip", "bid.csv")
    assert (lines(found), found["old_total"], found["documents"]) == ([("quantity", "Slot drain", None)], None, [])
    assert "150 → 180 m" in cli("changes", "form.zip", "bid.csv").ok().stdout


def test_each_side_takes_its_own_import_options(cli):
    rows = [row.split(",") for row in BID.splitlines()]
    put(cli, {"bids.xlsx": xlsx({"Acme": rows, "Bolt": [row.split(",") for row in REVISED.splitlines()]})})
    assert "--new-pick" in cli("changes", "bids.xlsx", "bids.xlsx", "--old-pick", "Acme").stderr
    found = changes(cli, "bids.xlsx", "bids.xlsx", "--old-pick", "Acme", "--new-pick", "Bolt")
    assert (found["old_total"], found["new_total"], found["documents"]) == ("34700.00", "23300.00", [])


def test_what_cannot_be_compared_is_refused(cli):
    put(cli, {"bill.csv": BID})
    assert "EUR and bill.csv in USD" in cli("changes", BUNDLE, "bill.csv", "--currency", "USD").refused
    assert "in the new issue, nowhere does not exist" in cli("changes", BUNDLE, "nowhere").refused
    assert "--old-pick would do nothing" in cli("changes", BUNDLE, "bill.csv", "--old-pick", "1").refused


def paged(clauses, per_page):
    pages = [clauses[start : start + per_page] for start in range(0, len(clauses), per_page)]
    return pdf(*(["Mill Lane sewer works", "", *page, "", f"Page {n}"] for n, page in enumerate(pages, 1)))


def test_documents_go_by_their_own_names_and_pages_and_only_words_count(cli):
    changed = [*CLAUSES[:9], CLAUSES[9].replace("measured net", "not measured"), *CLAUSES[10:]]
    rules = [each.replace("work of clause", "rule") for each in CLAUSES]
    put(cli, {"old/Spec.pdf": paged(CLAUSES, 4), "old/Rules.pdf": paged(rules, 4), "old/Gone.txt": "No night work."})
    put(cli, {"new/Spec B.pdf": paged(changed, 3), "new/General.pdf": paged(rules, 3), "new/plan.dwg": "AC1032"})
    put(cli, {"new/Addendum 1.pdf": pdf(["Bids are now due on the first of March."])})
    found = changes(cli, "old", "new")
    assert documents(found) == {
        ("added", "Addendum 1.pdf", None): [("", "Bids are now due on the first of March.", "page 1")],
        ("changed", "Spec B.pdf", None): [(CLAUSES[9], changed[9], "page 4")],
        ("added", "plan.dwg", None): [],
        ("removed", "Gone.txt", None): [("No night work.", "", "")],
    }
    assert found["renamed"] == {"Rules.pdf": "General.pdf"}
    shown = cli("changes", "old", "new").ok().stdout
    assert "Changed: Spec B.pdf, was Spec.pdf\n  page 4, was page 3\n" in shown and ".md" not in shown
    assert "Not read in new, and so not compared: plan.dwg" in shown


@pytest.mark.parametrize(
    ("before", "after", "differs"),
    [
        ("Use the usual class. Cure it.", "Use the usual class A. Cure it.", True),
        ("Set the invert at 2.5 m.", "Set the invert at -2.5 m.", True),
        ("Lay 1 5 m pipe.", "Lay 15 m pipe.", True),
        ("Use well-graded sand.\n\nB. Cure it.", "Use well graded\nsand. C. Cure it.", False),
    ],
)
def test_small_changes_count_and_typesetting_does_not(cli, before, after, differs):
    put(cli, {"old/a.md": before, "new/a.md": after})
    assert bool(changes(cli, "old", "new")["documents"]) == differs


def test_a_table_changes_by_the_row_and_a_file_that_broke_is_not_called_removed(cli):
    rows = [("Footing", "Size"), ("F1", "450"), ("F2", "600")]
    put(cli, {"old/a.docx": docx(word_table(*rows)), "old/b.pdf": pdf(CLAUSES), "new/b.pdf": "%PDF-broken"})
    put(cli, {"new/a.docx": docx(word_table(rows[0], ("F2", "750"), ("F3", "-900")))})
    (passages,) = documents(changes(cli, "old", "new")).values()
    assert [each[:2] for each in passages] == [("F1 | 450", ""), ("F2 | 600", "F2 | 750"), ("", "F3 | -900")]


def test_a_revised_sheet_is_held_against_its_page_of_the_old_set(cli):
    def sheet(number, revision, note):
        return [text(100, 100, *CLAUSES[:3]), text(100, 300, note), title_block(number, "DETAILS", revision)]

    note = "THE EXISTING GRANITE KERB ALONG THE EAST SIDE IS TO BE REUSED"
    first = sheets(sheet("CR-04", "0", "SAW CUT"), sheet("CR-05", "0", note))
    revised = sheets(sheet("CR-5", "1", note.replace("IS TO", "IS NOT TO")))
    put(cli, {"old/set.pdf": first, "new/set.pdf": first, "new/ramp.pdf": revised})
    ((name, passages),) = documents(changes(cli, "old", "new")).items()
    assert name == ("changed", "ramp.pdf", "CR-5") and passages[0] == (
        note,
        note.replace("IS TO", "IS NOT TO"),
        "page 1",
    )
    assert changes(cli, "new", "new", "--old-tendered", "rev0")["documents"][0]["old_file"] == "set.pdf"


def test_two_bundles_that_were_written_by_hand(cli):
    shutil.copytree(BUNDLE, new := cli.folder / "new")
    assert "No line has changed.\n\nNo document has changed." in cli("changes", BUNDLE, "new").ok().stdout
    (new / "specs/paving.md").write_text((BUNDLE / "specs/paving.md").read_text() + "\n\nJoints are ~~not~~ sealed.\n")
    assert [passage[:2] for each in documents(changes(cli, BUNDLE, "new")).values() for passage in each] == [
        ("", "Joints are sealed.")
    ]


def test_other_columns_are_no_change_but_another_tax_basis_is_named(cli):
    head = "Description,Qty,Unit,Rate,Amount"
    row = "\nSlot drain,180,m,145,26100\nPipe 150 mm,90,m,40,3600\n"
    put(cli, {"a.csv": BID.rpartition("3,Site")[0], "b.csv": head + row, "c.csv": head + " incl. VAT" + row})
    found = changes(cli, "a.csv", "b.csv")
    assert found["lines"] == found["documents"] == found["notices"] == []
    assert changes(cli, "b.csv", "c.csv")["notices"][0].startswith("The tax basis differs: not stated in b.csv, and ")


@pytest.mark.parametrize(("before", "after"), [("+5 mm", "±5 mm"), ("$40", "€40")])
def test_a_sign_or_a_currency_is_a_change(cli, before, after):
    put(cli, {"a.txt": f"Allow {before} for it.", "b.txt": f"Allow {after} for it."})
    assert documents(changes(cli, "a.txt", "b.txt")) == {
        ("changed", "b.txt", None): [(f"Allow {before} for it.", f"Allow {after} for it.", "line 1")]
    }


def test_an_account_calls_an_overrun_what_its_bridge_does(cli):
    paid = BID.replace("180,145,26100", "180,150,27000").replace("90,40,3600", "80,50,4000")
    put(cli, {"bid.csv": BID, "paid.csv": paid})
    shown = " ".join(cli("changes", "bid.csv", "paid.csv", "--final-account").ok().stdout.replace("|", "").split())
    assert "Slot drain other rate" in shown and "Pipe 150 mm underrun" in shown and "verrun" not in shown


@pytest.mark.parametrize(
    ("before", "after", "differs"),
    [
        ("1,500", "1.500", True),
        ("12.500", "12,500", True),
        ("1,500.000", "1.500.000", True),
        ("1,500", "1500", True),
        ("1,5", "1.5", False),
        ("0,125", "0.125", False),
        ("1,250.50", "1.250,50", False),
    ],
)
def test_a_comma_for_a_point_is_a_change_if_the_figure_may_be_another(cli, before, after, differs):
    clause = "The slab shall carry {} kg on each square metre.".format
    put(cli, {"old/spec.txt": clause(before), "new/spec.txt": clause(after)})
    shown = [(was, now) for passages in documents(changes(cli, "old", "new")).values() for was, now, _ in passages]
    assert shown == [(clause(before), clause(after))] * differs
