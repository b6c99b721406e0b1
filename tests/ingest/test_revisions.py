"""Which issue of a sheet or document counts."""

import pytest

from costscout.base.errors import UserError
from costscout.bundles.bundle import open_bundle
from costscout.ingest.options import IngestOptions
from costscout.ingest.pipeline import ingest
from costscout.ingest.revisions import revision_in_name
from ingest.sheet_specimens import sheets, text, title_block
from ingest.specimens import pdf

CLAUSES = "Trenches are sawn on both sides. They are filled with sand in layers. The pavement is made good after. "


def superseded(tender, **options):
    tender.notices = tender.ingest(**options).notices
    bundle = open_bundle(tender.out)
    return {path: successor for path in bundle.paths() if (successor := bundle.document(path).superseded_by)}


def test_a_revised_sheet_supersedes_its_page_of_the_set_only(tender):
    def sheet(number, revision):
        return [text(100, 100, CLAUSES, f"Issue {revision}"), title_block(number, "DETAILS", revision)]

    assert superseded(tender.put({"set.pdf": sheets(sheet("CR-04", ""), sheet("CR-05", ""))})) == {}
    tender.put({"addendum/ramp.pdf": sheets(sheet("CR-5", "1"))})
    assert superseded(tender) == {"set-pdf/sheet-cr-05.md": "addendum/ramp-pdf.md"}
    assert tender.notices[0] == "Superseded, and no longer evidence: CR-05 in set.pdf"
    assert "page 2; superseded by addendum/ramp-pdf.md" in (tender.out / "index.md").read_text()
    assert "is superseded by" in open_bundle(tender.out).cite("set-pdf/sheet-cr-05.md", "sawn on both sides").reason
    assert tender.ingest().converted == 0


def test_the_user_says_which_set_was_tendered_and_that_is_remembered(tender):
    tender.put({"bid/cut.txt": CLAUSES, "add/cut_rev1.txt": CLAUSES + "One.", "late/cut Rev 10.txt": CLAUSES + "Ten."})
    bid, add, late = "bid/cut-txt.md", "add/cut-rev1-txt.md", "late/cut-rev-10-txt.md"
    assert superseded(tender) == {bid: late, add: late}
    assert superseded(tender, tendered="rev0") == {add: bid, late: bid}
    assert superseded(tender, tendered="bid, add/") == {bid: add, late: add}
    assert "Later than the tendered set, and so not evidence: late/cut Rev 10.txt" in tender.notices
    assert superseded(tender) == {bid: add, late: add}
    with pytest.raises(UserError, match='"bids" is neither a revision'):
        tender.ingest(tendered="bids")
    assert superseded(tender, tendered="all") == {}
    assert superseded(tender, tendered="latest") == {bid: late, add: late}
    (tender.source / "late/cut Rev 10.txt").unlink()
    assert superseded(tender) == {bid: add}


@pytest.mark.parametrize(
    "files",
    [
        {"spec_v1.txt": CLAUSES, "spec_v2.txt": "The second volume is about lighting and signals."},
        {"spec.txt": CLAUSES, "spec_rev1.txt": "Trenches are sawn on both sides."},
        {"spec_revA.txt": CLAUSES, "spec_rev0.txt": CLAUSES + "More."},
        {"spec.txt": CLAUSES + "More.", "spec_rev0.txt": CLAUSES},
    ],
    ids=["volumes", "replaced pages", "letter and number", "unmarked beside the first issue"],
)
def test_in_doubt_both_stay_and_the_user_is_told(tender, files):
    assert superseded(tender.put(files)) == {}
    assert "neither clearly replaces the other" in tender.notices[0]


def test_a_mark_does_not_cost_a_person_s_edit(tender):
    tender.put({"cut_v1.txt": CLAUSES}).ingest()
    with (tender.out / "cut-v1-txt.md").open("a") as file:
        file.write("Mine.\n")
    with pytest.raises(UserError, match="edited by hand"):
        tender.put({"cut_v2.txt": CLAUSES}).ingest()


@pytest.mark.parametrize(
    ("name", "revision"),
    [
        ("CR-05_rev01.pdf", "1"),
        ("Plan (Rev B).pdf", "B"),
        ("D.1.1.03.R2 - Section.pdf", "2"),
        ("dwg_R-01.pdf", ""),
        ("Review.pdf", ""),
        ("Revs.pdf", ""),
        ("R1.2 Roof.pdf", ""),
    ],
)
def test_revisions_in_file_names(name, revision):
    assert revision_in_name(name) == revision


def test_a_bundle_as_a_source_keeps_its_pictures_its_revisions_and_a_person_s_edits(tender, tmp_path):
    files = {f"c{n}.pdf": sheets([text(100, 100, CLAUSES), title_block("C-1", "DETAILS", str(n))]) for n in (1, 2)}
    tender.put(files | {"spec.pdf": pdf(["Kerbs are of granite."]), "notes.txt": "Trees are staked."})
    tender.ingest(tendered="rev1")
    spec = tender.out / "spec-pdf.md"
    spec.write_text(spec.read_text().replace("granite", "basalt"))
    (tender.out / "bill.csv").write_text("Description,Unit,Quantity,Rate,Amount\nKerb,m,10,5,50\nTree,no,2,30,60\n")
    ingest([tender.out], tmp_path / "again", IngestOptions(schedule="bill.csv"))
    bundle = open_bundle(tmp_path / "again")
    assert (bundle.root / "schedule-layout.json").exists() and not bundle.unread
    assert bundle.baseline.total == 110 and sorted(bundle.originals) == ["c1.pdf", "c2.pdf"]
    assert bundle.document("c2-pdf.md").superseded_by == "c1-pdf.md"
    assert bundle.cite("c1-pdf.md", "sawn on both sides").spots[0].lines
    assert [len(bundle.search(word)) for word in ("sawn", "basalt", "granite", "staked")] == [2, 1, 0, 1]
