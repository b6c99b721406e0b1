"""What a model is told without asking, and what it need not ask twice."""

import json
import re

import pytest

from benchmarks.tender import Tender
from costscout.agents.brief import describe, write_brief
from costscout.agents.project_view import ProjectView
from costscout.bundles.document import BY_OCR
from support.models import by_role
from support.server import call, refuse, use
from support.tools import caller

PAYMENT = (
    "2.1 Bid Item No. R-1: GRANITE KERB\nKerbs will be paid for by length, as in Section 32 16 13, with marmalade.\n"
    "2.2 Bid Item No. R-2: OAK BENCH\nBenches of Section 12 93 00 will be paid for by number.\n"
)


def line(number, description, **more):
    figures = {"unit": "m", "quantity": "10", "rate": str(1000 - number), "amount": str(10 * (1000 - number))}
    return {"id": f"L{number}", "code": f"R-{number}", "description": description, **figures, **more}


def sheet(number, title, more=""):
    return f'---\ntype: Drawing Sheet\nsheet_number: "{number}"\nsheet_title: "{title}"\n{more}---\n{title}\n'


@pytest.fixture
def pack(tmp_path):
    mason = {"description": "Mason", "unit": "h", "quantity": "0.5", "rate": "48.2"}
    bays = [{"description": f"{'Along the north side of the square, ' * 2}bay {n}", "quantity": "1"} for n in range(20)]
    lines = [
        line(1, "GRANITE KERB", section="Site > Pavimentación", build_up=[mason], take_off=bays),
        line(2, "OAK BENCH", section="Site > Pavimentación provisional"),
        *(line(n, f"Item of work {n}, described at the length that real bills have, with sizes") for n in range(3, 52)),
    ]
    origin = {"file": "b", "sha256": "", "label": "", "price_date": "2026-03-01"}
    files = {
        "cost-baseline.json": json.dumps({"lines": lines, "origin": origin}),
        "specs/01-20-00-payment.md": PAYMENT,
        "specs/32-16-13-kerbs.md": "1.1 SCOPE OF WORK\nThe work includes all the kerbs that the drawings show.",
        "invitation.md": "Project location: Mill Lane, Ashby\n\nThe project consists of a new market square.",
        "specs/general.md": "8.12 Mode of measurement\nAll work is measured net.",
        "general-conditions/1.md": "The Work means all work.",
        "sheets/x-c-1-pdf.md": sheet("C-1", "KERB PLAN"),
        "sheets/x-c-2-pdf.md": sheet("C-2", "KERB PLAN", "little_read: true\n"),
        "sheets/x-c-3-pdf.md": sheet("C-3", "OLD DETAILS", "superseded_by: x-c-3-rev1-pdf.md\n"),
        "sheets/x-c-3-rev1-pdf.md": sheet("C-3", "DETAILS"),
        "sheets/x-scan-pdf.md": sheet("L-1", "TREES"),
    }
    for path, text in files.items():
        (file := tmp_path / "square" / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    return tmp_path / "square"


def test_the_brief_gives_the_job_the_whole_bill_the_sheets_and_the_gaps(pack, tmp_path):
    brief = write_brief(caller([pack], tmp_path)[0])
    assert len(re.findall(r"^L\d+ \|", brief, re.M)) == 51
    for expected in (
        "Scope of work (invitation.md, offset 36): The project consists of a new market square.",
        "Place: Mill Lane, Ashby (invitation.md)",
        "Price date: 2026-03-01",
        "On measurement or payment: 8.12 Mode of measurement (specs/general.md, offset 0)",
        "going by their names: addenda; ground investigation; special provisions; programme.",
        "no document is named for: 12 93 00.",
        f"specs/01-20-00-payment.md: L1@0 L2@{PAYMENT.index('2.2')}",
        "4 sheets, without 1 superseded. Put a name for the * in sheets/x-*-pdf.md",
        "c-1, c-2 (little read): KERB PLAN\nc-3-rev1: DETAILS\nscan (L-1): TREES",
    ):
        assert expected in brief
    assert "general-conditions" not in brief


@pytest.mark.parametrize(("line_count", "listed"), [(120, 120), (400, 100)])
def test_the_brief_lists_a_bill_whole_or_else_its_hundred_largest_lines(tmp_path, line_count, listed):
    bundle = Tender(document_count=1, line_count=line_count).write_bundle(tmp_path / "tender")
    brief = write_brief(caller([bundle], tmp_path)[0])
    assert len(re.findall(r"^L\d+ \|", brief, re.M)) == listed
    assert ("and 300 more: read_costs" in brief) == (listed < line_count)


def test_one_trades_scope_is_not_given_as_the_projects(pack, tmp_path):
    (pack / "invitation.md").unlink()
    brief = write_brief(caller([pack], tmp_path)[0])
    assert "Scope of work" not in brief and "summary of the work" in brief


def test_a_read_runs_on_to_an_end_that_is_near_and_a_listing_says_how_many_it_takes(pack, tmp_path):
    for name, words in (("near", 2100), ("far", 2600)):
        (pack / f"{name}.md").write_text(f"<!-- at: page 1 -->\n{'word ' * words}\n<!-- at: page 2 -->\nEnd.")
    _, ask = caller([pack], tmp_path)
    near = ask("read_file", path="near.md").text
    assert near.endswith("End.") and near.startswith("All below is near.md (from page 1 to page 2), whole.\n")
    assert "call again with offset=" in ask("read_file", path="far.md").text
    listing = ask("read_dir").text
    assert "near.md | 10,505 characters | " in listing and "far.md | 13,005 characters, 2 reads | " in listing


def test_a_line_comes_with_its_rates_its_whole_take_off_and_its_clause(pack, tmp_path):
    text = caller([pack], tmp_path)[1]("read_costs", line_ids=["L1", "L3"]).text
    assert "Mason: 0.5 h × 48.2" in text and "square, bay 19: 1" in text
    assert "payment clause: specs/01-20-00-payment.md | offset 0 | 2.1 Bid Item No. R-1" in text
    assert text.endswith("clause: none was found that names this item")


@pytest.mark.parametrize(
    ("section", "count"),
    [("PAVIMENTACION", 1), ("site", 2), ("Site > Pavimentación", 1), ("pavim", 2), ("provisional", 1)],
)
def test_a_section_goes_by_its_plain_name(pack, tmp_path, section, count):
    _, ask = caller([pack], tmp_path)
    assert ask("read_costs", section=section).text.startswith(f"{count} line")
    assert "There are: Site, Pavimentación, Pavimentación provisional." in ask("read_costs", section="roof").text


def leads(*line_ids):
    return use(*(call("add_lead", bundle_id="square", focus=f"Cheaper {each}", line_ids=[each]) for each in line_ids))


def test_a_hypothesiser_starts_with_its_clauses_after_the_prefix_that_all_share(cli, server, pack):
    server.model = by_role(navigator=[leads("L1", "L2")])
    cli("explore", pack, "--run-id", "r").ok()
    kerb, bench = (request.messages[0]["content"] for request in server.requests if request.role == "hypothesiser")
    assert kerb[0] == bench[0] and "cache_control" in kerb[0]
    assert "> Kerbs will be paid for by length" in kerb[-1]["text"] and "Mason: 0.5 h × 48.2" in kerb[-1]["text"]
    assert "Benches of" not in kerb[-1]["text"] and "> Benches of" in bench[-1]["text"]
    cli("replay", "r", "--check").ok()


@pytest.mark.parametrize("navigator_reads_it", [False, True])
def test_a_declined_clause_is_withheld_and_the_lead_is_still_followed(cli, server, pack, navigator_reads_it):
    reads = [use(call("read_file", bundle_id="square", path="specs/01-20-00-payment.md"))] * navigator_reads_it
    model = by_role(
        navigator=[*reads, leads("L1")], hypothesiser=[use(call("search", bundle_id="square", query="kerbs"))]
    )
    server.model = lambda request: refuse("cyber") if "marmalade" in request.text else model(request)
    cli("explore", pack, "--run-id", "r").ok()

    exploration = cli.artefact("exploration")
    assert [block["action"] for block in exploration["blocks"]] == ["fallback", "quarantine"]
    assert "specs/01-20-00-payment.md" in json.dumps(exploration["blocks"][-1])
    assert sum("marmalade" in request.text for request in server.requests) == 2
    assert server.requests[-1].role == "hypothesiser" and "32-16-13" in server.requests[-1].results[0]
    cli("replay", "r", "--check").ok()


def test_a_scope_cut_is_told_that_other_words_will_not_help(pack, tmp_path):
    evidence = [{"path": "specs/general.md", "quote": "All work is measured net."}]
    cut = {
        "title": "Fewer",
        "rationale": "Fewer do.",
        "remove": [{"line_id": "L2", "quantity": 1}],
        "evidence": evidence,
    }
    tool = caller([pack], tmp_path)[1]
    assert "other words will not help" in tool("quick_validate", proposal=cut | {"kind": "design_change"}).text
    assert "will not help" not in tool("quick_validate", proposal=cut | {"kind": "scope_cut"}).text


def test_a_line_s_clause_is_shown_as_far_as_how_it_is_paid(pack, tmp_path):
    weighing = "Furnish a weight sheet for each load. " * 12
    paying = "Kerbs, as in Section 32 01 16.71, will be paid for by the ton."
    (pack / "specs/01-20-00-payment.md").write_text(
        f"2.1 Bid Item No. R-1: GRANITE KERB\n{weighing}\n\n{paying}\n\n2.2 Bid Item No. R-2: OAK BENCH\nTo be paid."
    )
    text = caller([pack], tmp_path)[1]("read_costs", line_ids=["L1", "L2"]).text
    assert f"\n  > … {paying}\n" in text and text.count("> …") == 1


def test_words_that_no_hit_has_are_named_once(pack, tmp_path):
    for number in range(12):
        (pack / f"base-{number}.md").write_text(
            f"# Concrete base\nConcrete base {number} is {number * 7} concrete base."
        )
    for word in ("tram", "route"):
        (pack / f"general-conditions/{word}.md").write_text(
            " ".join(f"Fee {n} is due." for n in range(90)) + f" {word}"
        )
    for number in range(200):
        (pack / f"other-{number}.md").write_text("Trees are staked.")
    tool = caller([pack], tmp_path)[1]
    pages = [tool("search", query="concrete base tram route", offset=offset).text for offset in (0, 50)]
    assert pages[0].startswith('None of these hits has "route" or "tram", though other passages do.')
    assert "without:" not in pages[0] and pages[1] == "There are no more hits."


def _issue(revision, note, *notes, superseded_by=""):
    keys = f'revision: "{revision}"\nrevision_note: "{note}"\nsuperseded_by: "{superseded_by}"\n'
    body = "".join(f"\n<!-- lines: 0.1 0.2 0.3 0.22 -->\n{each}\n" for each in notes)
    return sheet("C-3", "DETAILS", keys) + f"\n{BY_OCR}\n{body}"


@pytest.mark.parametrize("is_tendered", [True, False])
def test_the_brief_says_when_a_sheet_was_revised_and_which_notes_changed(pack, tmp_path, is_tendered):
    old, new = ("x-c-3-rev1-pdf.md", "") if is_tendered else ("", "x-c-3-pdf.md")
    before = "ADJUST WATER VALVE", "REPLACE 341 LF OF SEWER", "RELOCATE THE HYDRANT", "7.35 C"
    after = "ADJUST WATFR VALVE", "REPLACE 300 LF OF SEWER", "CONSTRUCTED BY OTHERS", "7.53 C"
    (pack / "sheets/x-c-3-pdf.md").write_text(_issue("0", "", *before, superseded_by=old))
    (pack / "sheets/x-c-3-rev1-pdf.md").write_text(_issue("1", "4/22/22 REDESIGN", *after, superseded_by=new))
    result = caller([pack], tmp_path)[1]("read_bundle")
    assert (
        f"- C-3 rev 1 (4/22/22 REDESIGN{'' if is_tendered else '; not tendered'}). "
        'Adds "CONSTRUCTED BY OTHERS"; "REPLACE 300 LF OF SEWER". '
        'Drops "RELOCATE THE HYDRANT"; "REPLACE 341 LF OF SEWER"\n'
    ) in result.text
    assert {"sheets/x-c-3-pdf.md", "sheets/x-c-3-rev1-pdf.md"} <= set(result.documents)


def test_a_summary_is_worked_out_once_and_anew_when_a_document_is_withheld(pack, tmp_path):
    inputs, tool = caller([pack], tmp_path)
    assert tool("read_bundle") is tool("read_bundle") and "market square" in tool("read_bundle").text
    assert "market square" not in describe(ProjectView(inputs.projects["square"], ["invitation.md"]), 9_500).text


def test_the_brief_stops_looking_for_clauses_that_the_pack_does_not_have(pack, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("costscout.agents.project_view.clauses_of", lambda line, _: asked.append(line.id) or [])
    write_brief(caller([pack], tmp_path)[0])
    assert asked == [f"L{number}" for number in range(1, 11)]
