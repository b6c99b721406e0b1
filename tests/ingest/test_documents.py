import io
import shutil

import pypdfium2
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from costscout.bundles.document import parse_document
from costscout.ingest import okf
from costscout.ingest.conversion import ConversionJob, convert
from costscout.ingest.converters import markdown
from costscout.ingest.drawings.pages import PageJob, look_at
from costscout.ingest.formats import format_of
from costscout.ingest.pack import SourceFile
from costscout.ingest.passages import Passage
from costscout.ingest.paths import assign_homes
from costscout.ingest.schedules.reader import ReadOptions
from costscout.ingest.splitting import LARGEST_PART, SMALLEST_PART, split
from ingest.specimens import clause, docx, mail, pdf, pptx, word_table, xlsx, zipped


def test_word_keeps_automatic_clause_numbers_tables_and_comments(tender):
    table = word_table(["Class", "Depth"], ["B", "80 mm"])
    blocks = clause("Paving", 0), clause("Setts are 100*100 [type_A].", 1), table, clause("Joints are sealed.", 1)
    tender.put({"spec.docx": docx(*blocks, comment="Is granite needed?")}).ingest()
    assert tender.place("7.1 Setts are 100*100 [type_A].") == "spec.docx, clause 7.1"
    assert tender.place("| B | 80 mm |") == "spec.docx, clause 7.1"
    assert tender.place("7.2 Joints are sealed.") == "spec.docx, clause 7.2"
    assert tender.place("Is granite needed?") == "spec.docx, comment"


def test_each_format_tells_its_places(tender):
    tender.put(
        {
            "spec.pdf": pdf(["General"], ["Kerbs are granite.", "", "Kerb\t12\t40.00\t480.00", "Sett\t5\t2.00\t10.00"]),
            "talk.pptx": pptx("Welcome", "", "Piles are driven."),
            "soil.xlsx": xlsx({"Borings": [["Hole", "Depth"], ["B1", 0.1 + 0.2]]}),
            "doors.csv": "Door;Width\nD1;0,9\n",
            "notes.txt": "First.\r\n\r\nRør av stål.\r\n".encode("cp1252"),
            "page.html": "<script>hidden()</script><h2>4.2 Roof</h2><p>At most 10<sup>2</sup> <b>m</b>_x.</p>",
        }
    ).ingest()
    assert tender.place("Kerbs are granite.") == "spec.pdf, page 2"
    assert "| Sett | 5 | 2.00 | 10.00 |" in (tender.out / "spec-pdf.md").read_text()
    assert tender.place("Piles are driven.") == "talk.pptx, slide 3"
    assert tender.place("| B1 | 0.3 |") == "soil.xlsx, sheet Borings, row 4"
    assert tender.place("| D1 | 0,9 |") == "doors.csv, row 2"
    assert tender.place("Rør av stål.") == "notes.txt, line 3"
    assert tender.place("At most 10² m_x.") == "page.html, clause 4.2"
    assert "hidden" not in (tender.out / "page-html.md").read_text()


def test_attachments_and_zips_are_read_to_the_bottom(tender):
    forwarded = mail("Query", "May we use steel?", {"a.txt": b"Steel is allowed."})
    letter = mail("Addendum", "See attached.", {"more.zip": zipped({"x/b.pdf": pdf(["Deep down."])}), "": forwarded})
    assert tender.put({"mail.zip": zipped({"letter.eml": bytes(letter)})}).unread() == {}
    assert tender.place("See attached.") == "mail.zip/letter.eml, body"
    assert tender.place("Deep down.") == "mail.zip/letter.eml/more.zip/x/b.pdf, page 1"
    assert tender.place("Steel is allowed.") == "mail.zip/letter.eml/message-2.eml/a.txt, line 1"


def test_a_forwarded_message_in_raw_utf8_is_read(tender):
    inner = f"Subject: {'Spørsmål om rør ' * 9}\nContent-Type: text/plain; charset=utf-8\n\nRør av stål.\n"
    outer = f"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: message/rfc822\n\n{inner}\n--b--\n"
    assert tender.put({"fwd.eml": outer}).unread() == {}
    assert tender.place("Rør av stål.") == "fwd.eml/message-1.eml, body"


def test_what_cannot_be_read_is_listed_and_clutter_is_not(tender, tmp_path):
    (tmp_path / "secret.txt").write_text("Not for the model.")
    (tender.source / "link.txt").symlink_to(tmp_path / "secret.txt")
    damaged = dict.fromkeys(["bad.pdf", "bad.docx", "bad.xlsx", "bad.pptx", "bad.zip", "bad.png"], b"\1nonsense" * 9)
    clutter = dict.fromkeys(["~$spec.docx", "__MACOSX/spec.txt", ".env"], "x")
    others = {"ok.txt": "Fine.", "locked.pdf": pdf(["x"], encrypted=True), "plan.dwg": "x", "nil.txt": ""}
    unread = tender.put(damaged | clutter | others).unread()
    assert unread.keys() == {*damaged, "link.txt", "locked.pdf", "plan.dwg", "nil.txt"}
    assert all("damaged" in unread[name] for name in damaged)
    assert "encrypted" in unread["locked.pdf"]
    assert not any(b"Not for the model" in each or bytes(tmp_path) in each for each in tender.snapshot().values())


def scanned(*lines):
    return pypdfium2.PdfDocument(pdf(list(lines)))[0].render(2, grayscale=True).to_pil()


def test_scans_and_photographs_are_read_and_marked(tender):
    page = scanned("The retaining wall shall be faced with granite.", "", "Kerb\t12\t40.00\t480.00")
    scanned("The gate is of oak throughout.").rotate(90, expand=True).save(tender.source / "photo.jpg")
    smudge = 64, 64, bytes(range(128, 256)) * 32
    result = tender.put({"scan.pdf": pdf(["Cover"], (*page.size, page.tobytes()), [], smudge)}).ingest()
    assert tender.place("faced with granite") == tender.place("| Kerb | 12 | 40.00 | 480.00 |") == "scan.pdf, page 2"
    assert tender.place("The gate is of oak") == "photo.jpg, page 1"
    assert "scan.pdf: page 2 read by OCR" in result.notices[1]
    assert tender.place("little could be read") == "scan.pdf, page 4"
    assert [unread.reason.partition(",")[0] for unread in result.unread] == ["page 4: little could be read"]


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs Tesseract")
def test_tesseract_reads_scans_once_its_languages_are_named(tmp_path, monkeypatch):
    scanned("The wall is faced with granite.").save(tmp_path / "scan.png")
    job = PageJob(tmp_path / "scan.png", 1, is_pdf=False, is_scan=True)
    monkeypatch.setenv("COSTSCOUT_OCR_LANGUAGES", "eng")
    assert look_at(job).layout.strip() == "The wall is faced with granite."
    monkeypatch.setenv("PATH", "")
    assert "install Tesseract" in look_at(job).problem


def test_long_documents_are_split_at_headings_and_tables_keep_their_head(tender):
    rows = "".join(f"| Door {number} | oak |\n" for number in range(900))
    text = f"# 1 Paving\n\n{'Setts. ' * 300}\n\n# 2 Doors\n\n| Name | Wood |\n|---|---|\n{rows}"
    tender.put({"Specs/Works.md": text}).ingest()
    folder = tender.out / "specs" / "works"
    assert "[1 Paving](1-paving.md)" in (folder / "index.md").read_text()
    assert [part.read_text().count("| Name | Wood |") for part in folder.glob("2-doors*")] == [1, 1]
    assert tender.place("| Door 899 |") == "Specs/Works.md, line 908"


def test_names_that_look_alike_get_homes_of_their_own():
    homes = assign_homes(["A b.pdf", "a_b.pdf", "index.md", "schedule/x.md", "x.md", "x/y.md"])
    assert homes["A b.pdf"] == "a-b-pdf"
    assert len(set(homes.values())) == 6
    assert not any(home == "index" or home.startswith(("schedule/", "x/")) for home in homes.values())


FRAGMENTS = [
    "<!-- at: page 9 -->",
    "\n",
    "\r",
    "\u2028",
    "# ",
    "| a |",
    "|---|",
    "```",
    "7.3 A",
    " ",
    "-->",
    "---",
    '"',
]
tricky_text = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=30).map("".join)


@given(tricky_text, tricky_text)
def test_no_text_can_forge_a_place_or_break_the_front_matter(text, name):
    passages = [Passage(each.text, "page 1", each.level) for _, each in markdown.parse(f"x\n{text}".split("\n"))]
    for card, content in okf.document_concepts(f"a{name}", "home", passages).items():
        document = parse_document(card.path, content)
        assert (document.problem, [place for _, place in document.places]) == (None, ["page 1"])


@given(st.lists(st.tuples(st.sampled_from([1, 40, 900, 7_000]), st.sampled_from(["a", "b. "]), st.integers(0, 3))))
def test_splitting_loses_nothing_and_bounds_each_part(shapes):
    passages = [Passage(word * count, level=level) for count, word, level in shapes]
    parts = ["".join(passage.text for passage in part.passages) for part in split(passages)]
    assert "".join(parts).replace(" ", "") == "".join(passage.text for passage in passages).replace(" ", "")
    assert all(len(part) <= LARGEST_PART + SMALLEST_PART for part in parts)


SAMPLES = {
    "a.docx": docx(clause("Paving", 0)),
    "a.pptx": pptx("One"),
    "a.pdf": pdf(["One\t1\t2"]),
    "a.eml": bytes(mail("Hi", "Text", {"a.txt": b"x"})),
    "a.html": b"<h1>A</h1><table><tr><td colspan=2>b</td></tr></table>",
    "a.csv": b'a;"b"\n1;2',
}


@pytest.mark.parametrize("name", SAMPLES)
@given(start=st.floats(0, 1), junk=st.binary(max_size=8))
def test_a_mangled_file_gives_text_or_a_reason(tmp_path_factory, name, start, junk):
    content, path = bytearray(SAMPLES[name]), tmp_path_factory.getbasetemp() / name
    content[(offset := int(start * len(content))) : offset + 4] = junk
    path.write_bytes(content)
    conversion = convert(ConversionJob(SourceFile(name, path, format_of(name), len(content), ""), "a", ReadOptions()))
    assert conversion.concepts or conversion.document.unread


def test_words_are_not_run_together(tender):
    gap = "<w:p><w:r><w:t>Joints are 10</w:t><w:noBreakHyphen/><w:t>20 mm wide.</w:t></w:r></w:p>"
    page = "<h1>Roof</h1><details><summary>Class 3</summary>5 layers</details>"
    tender.put({"spec.docx": docx(gap), "page.html": page}).ingest()
    assert tender.place("Joints are 10-20 mm wide.") == "spec.docx, opening"
    assert tender.place("Class 3\n\n5 layers") == "page.html, section Roof"


def test_a_workbooks_comments_and_text_boxes_are_read(tender):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet("Rooms")
        sheet.write("B2", "Tiles")
        sheet.write_comment("B2", "May be vinyl.")
        sheet.insert_textbox("D4", "Scaffolding is by others.")
    tender.put({"rooms.xlsx": content.getvalue()}).ingest()
    assert tender.place("May be vinyl.") == "rooms.xlsx, sheet Rooms, comment on B2"
    assert tender.place("Scaffolding is by others.") == "rooms.xlsx, sheet Rooms, text box"
