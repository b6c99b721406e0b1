"""The stored form of a drawing sheet."""

import pytest

from costscout.bundles.bundle import open_bundle
from costscout.bundles.sheets import Place, Sheet, list_sheets, place_of_span
from ingest.sheet_specimens import place_of_quote

SHEET = """---
type: Drawing Sheet
sheet_number: "SW-1"
sheet_title: "PLAN AND PROFILES"
revision: "0"
superseded_by: "/later.md"
sources:
  - resource: "set.pdf"
---

<!-- at: page 7 -->
Read by OCR.

<!-- lines: 0.1 0.2 0.3 0.22; 0.12 0.23 0.35 0.25 -->
REPLACE 341 LF
OF 24"ø VCP

<!-- lines: 0.6 0.7 0.8 0.72 -->
PLUG (E) CULVERT
"""


@pytest.fixture
def bundle(tmp_path):
    (tmp_path / "sw-1.md").write_text(SHEET, encoding="utf-8")
    (tmp_path / "later.md").write_text("---\ntype: Drawing Sheet\nlittle_read: true\n---\n\nSW-1\n")
    (tmp_path / "spec.md").write_text("Sewers are of clay.\n")
    return open_bundle(tmp_path)


def test_sheets_are_listed_with_their_title_blocks(bundle):
    assert list_sheets(bundle) == [
        Sheet("later.md", "", "", "", 1, None, True),
        Sheet("sw-1.md", "SW-1", "PLAN AND PROFILES", "0", 7, "later.md", False),
    ]
    assert [sheet.path for sheet in list_sheets(bundle, without={"later.md"})] == ["sw-1.md"]


def test_a_quote_has_the_place_of_the_lines_that_it_touches(bundle):
    sheet = bundle.document("sw-1.md")
    assert sheet.text == 'Read by OCR.\n\nREPLACE 341 LF\nOF 24"ø VCP\n\nPLUG (E) CULVERT\n'
    lines = (0.1, 0.2, 0.3, 0.22), (0.12, 0.23, 0.35, 0.25)
    assert place_of_quote(sheet, '341 lf of 24"ø') == Place(7, (0.1, 0.2, 0.35, 0.25), lines)
    start = sheet.text.index("CULVERT")
    assert place_of_span(sheet, start, start + 3).region == (0.6, 0.7, 0.8, 0.72)


def test_text_without_a_stored_position_has_no_place(bundle):
    assert place_of_quote(bundle.document("sw-1.md"), "Read by OCR") is None
    assert place_of_quote(bundle.document("sw-1.md"), "342 LF") is None
    assert place_of_span(bundle.document("spec.md"), 0, 6) is None
