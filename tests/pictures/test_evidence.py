"""Evidence on its page: crops, regions of drawings, and quotes that cross a page's edge."""

import base64
import io
import json
import re
import shutil

import openpyxl
import pytest
from PIL import Image, ImageChops

from costscout.bundles.bundle import open_bundle
from costscout.bundles.crops import Crop, draw_crop
from costscout.bundles.highlights import printed_at
from costscout.bundles.pictures import open_page
from costscout.costing.citation import Citation, Miss
from costscout.costing.proposal import Evidence
from support.drawings import CLAUSE, SHEET, SPEC, lettering, pdf_of, share_of, sheet, view, write_pack
from support.models import by_role
from support.server import call, refuse, say, use

YELLOW, RED = (255, 236, 130), (255, 0, 0)
SQUARE = {"path": SHEET, "page": 1, "region": [0.74, 0.12, 0.84, 0.26], "quote": "341 m of pipe, EUR 80 per m"}
QUOTED = {"path": SPEC, "quote": CLAUSE}


def proposal(*evidence, **more):
    remove = [{"line_id": "L1", "quantity": 59}]
    fields = {"title": "Correct the length", "kind": "estimate_correction", "rationale": "The plan has less."}
    return fields | {"remove": remove, "evidence": list(evidence)} | more


def submit(*evidence, **more):
    return call("quick_validate", bundle_id="job", proposal=proposal(*evidence, **more))


def run(cli, server, *turns):
    server.model = by_role(navigator=list(turns))
    return cli("run", "job", "--run-id", "r").ok()


def verdicts(cli):
    return cli.artefact("exploration")["quick_validations"]


def crops_in(cli):
    found = re.findall(r'<img src="data:image/\w+;base64,([^"]+)"', cli.path("report.html").read_text())
    return [Image.open(io.BytesIO(base64.b64decode(each))).convert("RGB") for each in found]


def test_a_quote_is_a_highlighted_crop_under_its_files_name_also_once_the_bundle_is_gone(cli, server, job):
    run(cli, server, use(submit(QUOTED, {"path": "notes.md", "quote": "closed on market days"})))
    page = cli.path("report.html").read_text()
    (crop,) = crops_in(cli)
    assert re.search(r"<figcaption>spec.pdf, page 2</figcaption>\s*<img", page) and "img-src data:" in page
    assert crop.width > 4 * crop.height and 0.03 < share_of(crop, YELLOW) < 0.1
    assert "ead by the model" not in page
    shutil.rmtree(cli.folder / "outbox/.pictures")
    cli("report", "r").ok()
    assert cli.path("report.html").read_text() == page
    shutil.rmtree(job)
    cli("report", "r").ok()
    assert cli.path("report.html").read_text() == page
    shutil.rmtree(cli.folder / "outbox/.pictures")
    cli("report", "r").ok()
    assert not crops_in(cli) and f"<mark>{CLAUSE}</mark>" in cli.path("report.html").read_text()


@pytest.mark.parametrize("more", ["", "/Rotate 90", "/Rotate 180", "/Rotate 270", "/CropBox[30 300 500 700]"])
def test_the_highlight_lies_on_the_words_however_the_page_is_turned(tmp_path, more):
    (path := tmp_path / "a.pdf").write_bytes(pdf_of(lettering("Pipe is paid by the", "metre laid.", y=500), more=more))
    with open_page(path, 1) as canvas:
        assert len(printed_at(canvas, "Pipe is paid by the metre laid.", "")) == 2
    crop = Image.open(io.BytesIO(draw_crop(Crop(path, 1, None, (), "Pipe is paid by the metre laid.", "")))).convert(
        "RGB"
    )
    red, _, blue = crop.split()
    ink, pen = red.point(lambda v: v < 128 and 255).getbbox(), ImageChops.subtract(red, blue, offset=-60).getbbox()
    assert ink == pytest.approx(pen, abs=10)


def test_of_two_like_passages_the_quoted_one_is_marked_and_a_missing_one_is_not(tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(pdf_of(lettering("Kerbs.", CLAUSE, "Sewers.", CLAUSE)))
    with open_page(path, 1) as canvas:
        (first,), (second,) = (printed_at(canvas, CLAUSE, lead) for lead in ("Kerbs.\n", "Sewers.\n"))
        assert second[1] - first[1] == pytest.approx(30 / 842, abs=0.001)
        assert printed_at(canvas, "Pipe is paid for as a lump sum, once it is tested.", "") == []


def test_a_region_is_marked_as_read_by_the_model_in_every_output(cli, server, job):
    ended = run(cli, server, use(view()), use(submit(SQUARE)))
    mark = "sheet.pdf, page 1, region [0.74, 0.12, 0.84, 0.26]; read by the model, not checked by code"
    (verdict,), (entry,) = verdicts(cli), cli.artefact("result")["proposals"]
    assert verdict["places"] == [mark] and verdict["saving"] == "5900.00" and "except" in verdict["reason"]
    assert entry["citations"][0]["by_model"] and entry["flags"][0].startswith(
        'Read by the model: code could not match evidence 1, "341 m'
    )
    assert mark in ended.stdout and "except evidence marked as read by the model" in ended.stdout
    assert "Read by a model from a picture" in server.requests[-1].task
    assert openpyxl.load_workbook(cli.path("report.xlsx"))["Evidence"]["C2"].value == mark
    page, (crop,) = cli.path("report.html").read_text(), crops_in(cli)
    assert '<span class="tag warn">Read by the model</span> 341 m' in page and "<mark>341" not in page
    assert share_of(crop, RED) > 0.03 and share_of(crop, (214, 120, 0)) > 0.002
    reviewed = cli("review", "r", typed="q\n")
    assert mark in " ".join((reviewed.stdout + reviewed.stderr).split())
    cli("replay", "r", "--check").ok()


def test_a_portfolio_marks_it_too(cli, server):
    write_pack(cli.folder / "all/job")
    server.model = by_role(navigator=[use(view()), use(submit(SQUARE))])
    ended = cli("portfolio", "all", "--run-id", "p", "--currency", "EUR").ok()
    assert cli.artefact("portfolio", "p")["proposals"][0]["read_by_model"]
    rows = openpyxl.load_workbook(cli.path("portfolio.xlsx", "p"))["Proposals"].values
    for output in (ended.stdout, cli.path("portfolio.html", "p").read_text(), str(list(rows))):
        assert "Correct the length [evidence read by the model]" in output


def test_a_region_that_was_not_seen_is_no_evidence(cli, server, job):
    elsewhere = view(region=[0, 0.5, 0.5, 1]), view(SPEC)
    run(cli, server, use(*elsewhere), use(submit(SQUARE), view(), submit(SQUARE)), use(submit(SQUARE)))
    assert [each["decision"] for each in verdicts(cli)] == ["rejected", "rejected", "validated"]
    assert "Look at it with view_page first" in verdicts(cli)[0]["reason"]


def test_a_declined_page_is_no_evidence(cli, server, job):
    model = by_role(navigator=[use(view()), use(submit(SQUARE), submit(SQUARE | {"path": "sheet.pdf"}))])
    server.model = lambda request: refuse() if request.pictures else model(request)
    cli("explore", "job", "--run-id", "r").ok()
    assert ["withheld" in each["reason"] for each in verdicts(cli)] == [True, True]


def test_a_price_read_from_a_picture_is_only_ever_an_assumption(cli, server, job):
    pipe = {"description": "Sewer pipe", "unit": "m", "quantity": 59, "rate": 80, "source": SHEET}
    run(cli, server, use(view()), use(*(submit(SQUARE, add=[pipe | {"basis": b}]) for b in ("quote", "assumption"))))
    quoted, assumed = verdicts(cli)
    assert quoted["decision"] == "rejected" and "you read it from a picture" in quoted["reason"]
    assert any(flag.startswith("Assumed rate") for flag in assumed["flags"])


def test_a_reading_is_withdrawn_when_its_drawing_changes_but_follows_a_new_name(cli, server, job):
    run(cli, server, use(view()), use(submit(SQUARE)))
    cli("review", "r", "--accept", "P0.1", "--who", "A").ok()
    pack = write_pack(cli.folder / "pack")
    (pack / "sheet.pdf").rename(pack / "plan.pdf")
    cli("ingest", pack, "--out", "job").ok()
    cli("report", "r").ok()
    assert cli.artefact("result")["accepted_totals"][0]["saving"] == "5900.00"
    (pack / "plan.pdf").write_bytes(sheet(""))
    cli("ingest", pack, "--out", "job").ok()
    cli("report", "r").ok()
    assert "is withdrawn" in cli.artefact("result")["proposals"][0]["reason"]


def test_words_count_as_matched_only_in_the_region_where_they_stand(job):
    front = "---\ntype: Drawing Sheet\nsources: [{resource: sheet.pdf}]\n%s---\n<!-- at: page 1 -->\n"
    body = "<!-- lines: 0.1 0.2 0.3 0.22 -->\nREPLACE 341 LF\n"
    (job / SHEET).write_text(front % "" + body)

    def cited(quote, *region):
        return open_bundle(job).cite_region(Evidence(path=SHEET, quote=quote, region=region))

    matched = cited("341 LF", 0, 0.1, 0.4, 0.3)
    assert not matched.by_model and matched.spots[0].lines == ((0.1, 0.2, 0.3, 0.22),)
    assert cited("341 LF", 0.5, 0.5, 1, 1).by_model and cited("347 LF", 0, 0.1, 0.4, 0.3).by_model
    (job / SHEET).write_text(front % "superseded_by: spec-pdf.md\n" + body)
    assert "superseded" in cited("347 LF", 0, 0.1, 0.4, 0.3).reason
    by_name = Evidence(path="sheet.pdf", quote="347 LF", region=(0, 0, 1, 1))
    assert "superseded" in open_bundle(job).cite_region(by_name).reason


def test_a_chat_looks_and_marks_what_it_read(cli, server, job):
    server.model = by_role(value=[use(view()), say('The plan says "341 m of pipe" at EUR 81.')])
    answer = cli("chat", "job", "--message", "How long is the sewer?").ok().stdout
    assert len(server.requests[-1].pictures) == 1
    assert " ".join(answer.split()).count("read by the model from a picture") == 2


def booklet(*bodies):
    pages = (
        f"<!-- at: page {n} -->\nMill Lane 1000\n\n{body}\n\n| 33 00 - {n} | Sewers |\n\n"
        for n, body in enumerate(bodies, 1)
    )
    return "".join(pages)


@pytest.mark.parametrize(
    ("quote", "holds"),
    [
        ("Joints shall not be grouted in winter", True),
        ("shall not | 33 00 - 1 | Sewers | Mill Lane 1000 be grouted", True),
        ("Joints shall be grouted in winter", False),
        ("Gravel is allowed. Sand is", False),
        ("EUR 40 | | Kerb | EUR 9", False),
    ],
)
def test_a_quote_may_leave_out_running_heads_and_nothing_else(tmp_path, quote, holds):
    bodies = (
        "Joints shall\nnot",
        "be grouted in winter. Gravel is allowed.\nNot here.",
        "Sand is allowed.\nNot here.",
        "| Pipe | EUR 40 |\n| Bend | 7 |",
        "| Kerb | EUR 9 |\n| Bend | 12 |",
    )
    (tmp_path / "a.md").write_text(booklet(*bodies))
    assert isinstance(open_bundle(tmp_path).cite("a.md", quote), Citation if holds else Miss)


def test_a_header_is_known_when_it_is_cut_differently_or_joined_to_the_text(tmp_path):
    pages = (
        "Mill Lane sewer, Division 3\n\nConcrete work, page ii\n\nForms shall stay",
        "Concrete work, page iii Mill Lane sewer, Division 3\n\nfor two days. The slab\nThe Contractor shall not",
        "Mill Lane sewer, Division 3 Concrete work, page iv be loaded. The Contractor shall not cure it, and",
        "Mill Lane sewer, Division 3\n\nConcrete work, page v\n\nthen test it. The Contractor shall not go.",
    )
    (tmp_path / "a.md").write_text("".join(f"<!-- at: page {n} -->\n{text}\n" for n, text in enumerate(pages, 2)))
    quotes = "Forms shall stay for two days", "shall not be loaded", "cure it, and then test it", "The slab be loaded"
    found = [isinstance(open_bundle(tmp_path).cite("a.md", quote), Citation) for quote in quotes]
    assert found == [True, True, True, False]


def test_a_quote_over_two_pages_is_shown_on_both(cli, server):
    halves = ["Pipe is paid by the metre laid, and no", "length within a manhole is measured.", "Testing is included."]
    pages = (
        f"{lettering('Mill Lane sewer', y=820)} {lettering(half, y=500)} {lettering(f'Sewers, sheet {n} of 3', y=30)}"
        for n, half in enumerate(halves, 1)
    )
    (write_pack(cli.folder / "job") / "spec.pdf").write_bytes(pdf_of(*pages))
    run(cli, server, use(submit({"path": SPEC, "quote": " ".join(halves[:2])})))
    assert json.loads(server.requests[1].results[0])["places"] == ["spec.pdf, page 1"]
    assert "spec.pdf, pages 1 and 2" in cli.path("report.html").read_text()
    assert [share_of(crop, YELLOW) > 0.02 for crop in crops_in(cli)] == [True, True]
