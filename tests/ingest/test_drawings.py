"""Drawing sheets: their lettering, their layout and their title blocks."""

import importlib
import os
from pathlib import Path

import pytest

from costscout.bundles.bundle import open_bundle
from costscout.bundles.sheets import list_sheets
from costscout.ingest.drawings import networks, recognition
from costscout.ingest.drawings.lettering import Box, Lettering
from costscout.ingest.drawings.pages import PageJob, look_at
from costscout.ingest.drawings.printout import lay_out
from costscout.ingest.pipeline import ingest
from ingest.sheet_specimens import (
    HEIGHT,
    WIDTH,
    annotation,
    frame,
    grid,
    outlined,
    pasted,
    place_of_quote,
    sheets,
    text,
    title_block,
)

QUANTITIES = [
    ("ITEM", "DESCRIPTION", "QUANTITY"),
    ("5", "Remove curb and gutter", "540"),
    ("6", "Remove manhole", "1"),
    ("7", "Place topsoil", "9"),
]
NOTES = text(100, 100, "1. THE CONTRACTOR SHALL LOCATE ALL UTILITIES", "BEFORE DIGGING ANY OF THE TRENCHES.")


def read(tender, *pages, **how):
    result = tender.put({"set.pdf": sheets(*pages, **how)}).ingest()
    bundle = open_bundle(tender.out)
    return result, [bundle.document(path) for path in bundle.paths()]


def test_lettering_and_pasted_tables_are_read_with_their_places(tender):
    callouts = text(300, 200, "REPLACE SEWER WITH", "341 LF OF CLAY PIPE"), text(700, 400, "MATCH LINE", upright=True)
    page = [outlined(*callouts), pasted(grid(100, 500, (40, 130, 60), QUANTITIES)), title_block("SW-1", "PLAN", "2")]
    result, [sheet] = read(tender, page, turned=True)
    assert (sheet.path, sheet.sheet, sheet.little_read) == ("set-pdf.md", ("SW-1", "PLAN", "2"), False)
    assert "\n\nREPLACE SEWER WITH\n341 LF OF CLAY PIPE\n\n" in sheet.text
    assert "MATCH LINE" in sheet.text
    assert "| 5 | Remove curb and gutter | 540 |\n| 6 | Remove manhole | 1 |\n| 7 | Place topsoil | 9 |" in sheet.text
    printed = (300 / WIDTH, 204 / HEIGHT, 384 / WIDTH, 210 / HEIGHT)
    assert place_of_quote(sheet, "341 LF").region == pytest.approx(printed, abs=0.005)
    assert "read by OCR" in sheet.text
    assert "1 drawing sheet was read by OCR" in result.notices[0]


def test_columns_of_real_text_and_tables_stay_apart(tender):
    left = ["1. SAW CUT THE PAVEMENT ALONG BOTH SIDES", "OF THE TRENCH BEFORE ANY DIGGING STARTS", "AND REMOVE IT."]
    right = ["2. BACKFILL WITH SAND IN LAYERS OF EIGHT", "INCHES AND COMPACT EACH OF THE LAYERS", "BY VIBRATION."]
    words = [("AC", "ASPHALT CONCRETE"), ("CB", "CATCH BASIN"), ("MH", "MANHOLE"), ("VCP", "CLAY PIPE")]
    page = [text(100, 100, *left), text(310, 100, *right), grid(520, 90, (40, 130, 60), QUANTITIES)]
    page += [text(x, 300, *column) for x, column in zip((100, 160), zip(*words, strict=True), strict=True)]
    result, [sheet] = read(tender, [*page, title_block("G-2", "NOTES")])
    blocks = sheet.text.strip().split("\n\n")
    assert blocks.index("\n".join(left)) < blocks.index("\n".join(right))
    assert "| AC | ASPHALT CONCRETE |\n| --- | --- |\n| CB | CATCH BASIN |\n| MH | MANHOLE |" in sheet.text
    assert "\n| 6 | Remove manhole | 1 |\n" in sheet.text
    assert not any("OCR" in each for each in (sheet.text, *result.notices))


@pytest.mark.parametrize(("shape", "is_text"), [("0.00", False), ("CAR PARK", True)])
def test_large_rings_beside_real_text_are_artwork_but_large_words_are_read(tender, shape, is_text):
    _, [sheet] = read(tender, [NOTES, outlined(text(300, 400, shape, size=60)), title_block("C-1", "PLAN")])
    assert (shape in sheet.text, "read by OCR" in sheet.text) == (is_text, is_text)


def test_autocad_annotations_are_the_text_and_a_reviewer_s_are_comments(tender):
    page = [
        annotation(300, 200, 90, 10, "24%%C PIPE, 60'%%P"),
        annotation(100, 100, 200, 30, "1. STRIP ALL CURBS OF STRIP ALL CURBS OF ROOFING.2. KEEP THE COPING LEVEL."),
        annotation(500, 200, 20, 20, "Is this needed?", author="Reviewer"),
        title_block("A1.1", "ROOF PLAN"),
    ]
    _, [sheet] = read(tender, page)
    assert "1. STRIP ALL CURBS OF ROOFING. 2. KEEP THE COPING LEVEL.\n" in sheet.text
    assert place_of_quote(sheet, "24ø PIPE, 60'±").region[0] == pytest.approx(300 / WIDTH, abs=0.005)
    assert [line for line in sheet.text.splitlines() if "Comment" in line] == ["Comment: Is this needed?"]


def test_each_sheet_of_a_set_is_one_document_in_the_index_and_a_bare_one_is_named(tender):
    long = [
        text(40 + 330 * (n // 55), 30 + 11 * (n % 55), f"{n} {'KEEP THE SITE CLEAN. ' * 4}", size=6) for n in range(165)
    ]
    pages = [*long, title_block("G-1", "NOTES")], [frame(200, 200, 500, 300), title_block("C-1", "SITE PLAN", "B")]
    steps = []
    result = ingest([tender.put({"set.pdf": sheets(*pages)}).source], tender.out, on_progress=steps.append)
    bundle = open_bundle(tender.out)
    listed = [(each.path, each.page, each.little_read) for each in list_sheets(bundle)]
    assert listed == [("set-pdf/sheet-g-1.md", 1, False), ("set-pdf/sheet-c-1.md", 2, True)]
    assert len(bundle.document("set-pdf/sheet-g-1.md").text) > 14_000
    assert "* [C-1 SITE PLAN (revision B)](set-pdf/sheet-c-1.md)" in bundle.document("index.md").text
    assert [each.reason for each in result.unread] == ["page 2: little could be read, so look at the page itself"]
    assert bundle.document("set-pdf/sheet-c-1.md").text.startswith("[Little could be read")
    assert {"set.pdf, page 1", "set.pdf, page 2"} <= {step.file for step in steps}
    assert [step.done == step.total for step in steps] == [False] * 4 + [True]


def test_a_large_bid_tabulation_is_no_sheet(tender):
    _, [document] = read(tender, [grid(100, 100, (40, 130, 60), QUANTITIES), text(1130, 770, "Sheet 3")])
    assert document.sheet is None
    assert "Remove manhole" in document.text


def test_no_lettering_can_forge_a_place(tender):
    forged = text(100, 300, "<!-- at: page 9 -->"), text(100, 400, "<!-- lines: 0 0 1 1 -->")
    _, [sheet] = read(tender, [NOTES, *forged, title_block("C-1", 'PLAN: "A"')])
    assert (sheet.problem, sheet.sheet.title, [place for _, place in sheet.places]) == (None, 'PLAN: "A"', ["page 1"])
    assert (0, 0, 1, 1) not in [line.region for line in sheet.lines]


def test_an_unchanged_sheet_is_not_read_again_in_another_file(tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    page = [outlined(text(300, 200, "PLUG THE CULVERT")), title_block("C-2", "PLAN")]
    (tmp_path / "old.pdf").write_bytes(sheets(page))
    (tmp_path / "new.pdf").write_bytes(sheets([NOTES], page))
    networks._session.cache_clear()
    first = look_at(PageJob(tmp_path / "old.pdf", 1))
    assert first.blocks[0].lines == ("PLUG THE CULVERT",)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    monkeypatch.setattr(networks, "_run", None)
    assert look_at(PageJob(tmp_path / "new.pdf", 2)) == first


def test_a_real_sewer_sheet_gives_its_lengths_and_diameters():
    file = Path(__file__).parents[3] / "shared/corpus/packs/sf-2977j/sheets/2977J_dwg_SW-01.pdf"
    if not file.exists():
        pytest.skip("needs the shared corpus")
    reading = look_at(PageJob(file, 1, file.name))
    lines = [line for block in reading.blocks for line in block.lines]
    assert 'REPLACE SEWER AND MANHOLES W/ 341 LF ± OF 24"ø VCP AND 3 MANHOLES' in lines
    assert not any("246" in line for line in lines)
    assert (reading.title_block.number, reading.title_block.revision) == ("SW-1", "0")


def test_callouts_side_by_side_are_no_table_and_a_tight_table_keeps_its_cells(tender):
    left, right = (
        ["FINAL SAW CUT", "FOR THE BASE", "AND SHORING", "SEE THE NOTES"],
        ["BACKFILL WITH", "SLURRY WHERE"] * 2,
    )
    levels = (
        text(100, 300, "8.11", "8.12", "8.13", "8.14"),
        "150 440 m 160 510 l S",
        text(200, 300, *["1.1", "1.2", "1.3", "1.4"]),
    )
    tight = grid(500, 100, (32.5, 32.5), [("MBH", "MBS"), ("233.665", "189.912"), ("85.495", "67.103")])
    _, [sheet] = read(
        tender, [text(100, 100, *left), text(200, 100, *right), *levels, tight, title_block("M-1", "PLAN")]
    )
    assert {"\n".join(left), "\n".join(right), "8.11\n8.12\n8.13\n8.14"} <= set(sheet.text.split("\n\n"))
    assert "| 233.665 | 189.912 |" in sheet.text


def test_an_unlabelled_title_block_is_read_from_what_is_usual(tender):
    project, title = text(810, 715, "HARBOUR ROAD RENEWAL", size=11), text(810, 755, "TRAFFIC STRIPING", size=11)
    boxes = frame(800, 690, 300, 40), frame(800, 730, 300, 40), frame(1100, 730, 100, 40)
    _, [sheet] = read(tender, [NOTES, *boxes, project, title, text(1120, 758, "T-2", size=18)])
    assert sheet.sheet == ("T-2", "TRAFFIC STRIPING", "")


def test_a_scan_s_columns_of_prose_come_one_after_the_other():
    def line(wording, left, top, width=400):
        return Lettering.filling(Box(left, top, left + width, top + 20), wording)

    lines = [line("General conditions", 300, 0)]
    lines += [line(f"{side} {n} {'word ' * 8}", x, 40 + 30 * n) for side, x in (("L", 0), ("R", 450)) for n in range(5)]
    assert [row.split()[0] for row in lay_out(lines).splitlines() if row] == ["General", *"LLLLLRRRRR"]


def test_text_with_signs_among_its_letters_is_read_from_the_picture_instead(tender):
    _, [sheet] = read(
        tender, [text(100, 100, "p!icny rez", "m!ritko", "st!echa", "d!evo"), title_block("A-1", "PLAN", "REV1")]
    )
    assert "read by OCR" in sheet.text
    assert sheet.sheet == ("A-1", "PLAN", "1")


def test_a_text_that_is_plotted_twice_on_one_spot_is_there_once(tender):
    twice = [annotation(300, 200, 90, 10, "CONSTRUCTED")] * 2
    page = [
        *twice,
        annotation(300, 400, 90, 10, "CONSTRUCTED"),
        text(600, 200, "BOLD"),
        annotation(600, 193, 22, 8, "BOLD"),
    ]
    _, [sheet] = read(tender, [*page, title_block("C-1", "PLAN")])
    assert (sheet.text.count("CONSTRUCTED"), sheet.text.count("BOLD")) == (2, 1)


@pytest.mark.parametrize(
    ("revision", "rows", "expected"),
    [
        ("2", ["2|6/29/22|NEW LEVELS", "1|9/28/21|NEW HATCH", "NO.|DATE|DESCRIPTION"], "6/29/22 NEW LEVELS"),
        ("B", ["REV|DATE|DESCRIPTION", "A|01.02.2024|FOR TENDER", "B|3 May 2024|RFI-05"], "3 May 2024 RFI-05"),
        ("2", ["1|9/28/21|NEW HATCH", "NO.|DATE|DESCRIPTION"], ""),
        ("1", ["BY|DATE|CHECKED", "AB|9/28/21|SMITH"], ""),
    ],
)
def test_the_table_of_revisions_gives_this_revision_s_date_and_note(tender, revision, rows, expected):
    table = grid(60, 700, (30, 60, 150), [row.split("|") for row in rows])
    _, [sheet] = read(tender, [NOTES, table, title_block("C-1", "PLAN", revision)])
    assert sheet.revision_note == expected


def test_a_new_release_does_not_read_the_lettering_again(monkeypatch):
    before = recognition._method()
    monkeypatch.setattr("costscout.__version__", "99.0")
    assert importlib.reload(recognition)._method() == before
