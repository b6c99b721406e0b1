import io
import json
import os
import shutil
from decimal import Decimal
from urllib.parse import urljoin, urlsplit

import pytest
from PIL import Image

from costscout.base.files import sole_writer
from costscout.web.document_text import as_html, parts_of
from support.drawings import CLAUSE, SHEET, SPEC, share_of
from support.golden import GOLDEN
from support.models import ID, demo_model

MARKER_PEN = (255, 236, 130)


def test_every_link_leads_to_a_page(finished, visitor):
    shutil.copytree(finished.folder / ID, finished.folder / "projects" / "square")
    finished("portfolio", "projects", "--offline", "--run-id", "all").ok()
    home, waiting, seen = visitor.open("/"), [visitor.address], set()
    while waiting:
        address = waiting.pop()
        if (path := urlsplit(address).path) in seen or path.startswith("/runs/all-square/"):
            continue
        seen.add(path)
        page = home.get(address)
        assert page.status == 200, address
        if "html" in page.response.headers["Content-Type"]:
            waiting += (urljoin(address, e.get("href") or e["src"]) for e in page.soup.select("[href], [src]"))
    assert {"/runs/all-square", "/runs/r/evidence/P2.1/1", "/runs/r/activity/maker-P1.1", "/runs/r/add"} <= seen


def test_the_list_survives_damaged_runs_and_is_paged(finished, visitor):
    for number in range(45):
        for suffix in ("records.jsonl", "result.json"):
            shutil.copy(finished.path(suffix), finished.path(suffix, f"copy-{number}"))
    records = finished.path("records.jsonl").read_bytes()
    finished.path("records.jsonl", "changed").write_bytes(records.replace(b"granite", b"marble"))
    finished.path("records.jsonl", "empty").touch()
    finished.path("decisions.jsonl", "copy-44").write_text("{}\n")
    finished.path("result.json", "copy-43").write_text("{")
    finished.path("portfolio.json", "broken").write_text("{")

    page = visitor.open("/")
    assert page.text(".tag.bad") == " ".join(["Unreadable"] * 4) and "1 to 40 of 48 runs" in page.text()
    assert len(page.follow("Next").soup.select("#runs a.name")) == 8
    assert "EUR 30,819.84" in page.press("Search", typed={"q": "millbrook copy-43"}).text("#runs")
    assert "is damaged at line" in visitor.open("/runs/changed").text("[role=alert]")


@pytest.mark.parametrize("is_reviewed_first", [False, True])
def test_a_portfolio_of_the_first_release_agrees_with_its_runs(cli, visitor, is_reviewed_first):
    shutil.copytree(GOLDEN / "format-1", cli.folder, dirs_exist_ok=True)
    if is_reviewed_first:
        cli("review", "p-north", "--accept", "P1.1").ok()
    listed = visitor.open("/")
    assert "4 proposals, 2 decided" in listed.text() and "11,500" not in listed.text()
    page = visitor.open("/portfolios/p")  # East's 5,000 were rejected after the portfolio was written.
    assert "EUR 6,500.00 in proposed savings, 3.7% of EUR 174,100.00" in page.text()
    assert "7.3%, 1 proposal" in page.text() and "keeps EUR 0.00" not in page.text()
    assert b"3.7%" in page.follow("Download the report").response.content
    assert visitor.open("/portfolios/p").text() == page.text()


def test_a_run_is_followed_while_another_holds_its_lock(finished, visitor):
    lines = (records := finished.path("records.jsonl")).read_bytes().splitlines(keepends=True)
    first_checker = next(number for number, line in enumerate(lines) if b'"role":"checker","order"' in line)
    (finished.folder / ID / "addendum.md").write_text("It would be priced again, if the run had ended.")
    with sole_writer(records):
        records.write_bytes(b"".join(lines[:5]) + lines[5][:40])
        early = visitor.open("/").follow("Millbrook")
        assert "Running Now Exploring Conversations done 0 of 1" in early.text() and early.soup.select("[data-live]")
        records.write_bytes(b"".join(lines[: first_checker + 1]))
        assert "Now Debating Conversations done 4 of 5" in visitor.open("/runs/r/activity").text()
        listed = visitor.open("/runs/r").text()
        assert "has not ended" in listed and "nothing can be decided" not in listed and "killed" not in listed
    assert records.read_bytes() == b"".join(lines[: first_checker + 1])

    os.utime(records, (1, 1))
    assert "probably killed" in visitor.open("/runs/r/activity").text()
    records.write_bytes(b"".join(lines))
    ended = visitor.open("/runs/r/activity")
    assert "Finished" in ended.text("h1") and not ended.soup.select("[data-live]")
    assert "Refused" in ended.follow("navigator").text("summary")


def test_the_cost_of_a_live_run_is_shown_while_it_waits_for_the_model(finished, server, visitor):
    seen = []

    def model(request):
        if request.role == "editor":
            seen.append(visitor.open("/runs/live/activity"))
        return demo_model(request)

    server.model = model
    finished("run", ID, "--run-id", "live").ok()
    spent = sum(Decimal(each["usage"]["cost_usd"]) for each in finished.records("replied", "live")[:-1])
    assert spent > Decimal("0.01") and seen[0].text("#cost") == f"Model cost USD {spent:.2f} of 10.00"
    assert "editor At work" in seen[0].text("td")


def test_the_bill_is_searched_and_added_up(finished, visitor):
    bill = visitor.open("/runs/r/bill")
    assert "EUR 509,324.00" in bill.text("[role=status]")
    found = bill.press("Search", typed={"q": "TOPSOIL bank"})
    assert found.text("td.id a") == "L4 L10" and "P2.1" in found.text("td")
    for amount in ("56,000.00", "56.000", "granite 56000"):
        assert bill.press("Search", typed={"q": amount}).text("td.id a") == "L6"
    assert bill.press("Search", typed={"section": "Paving", "order": "amount"}).text("td.id a").startswith("L5 L6")


def test_evidence_is_marked_on_its_original_page(cli, job, visitor):
    cli("run", job, "--offline", "--run-id", "r").ok()
    region = {"path": SHEET, "quote": "A red square", "page": 1, "region": [0.7, 0.1, 0.9, 0.3]}
    proposal = {"title": "Omit a manhole", "kind": "scope_cut", "rationale": "It is not needed."}
    proposal |= {"remove": [{"line_id": "L2", "quantity": 1}], "evidence": [{"path": SPEC, "quote": CLAUSE}, region]}
    (cli.folder / "own.json").write_text(json.dumps(proposal))
    cli("review", "r", "--add", "own.json").ok()

    def picture(page):
        return Image.open(io.BytesIO(page.get(page.soup.select_one("main img")["src"]).response.content))

    sheet = visitor.open("/runs/r/proposals/A1")
    page = sheet.follow("spec.pdf, page 2")
    assert share_of(picture(sheet), MARKER_PEN) > 0 and "page 2 of 2" in page.text("h1")
    assert share_of(picture(page).crop((0, 950, 1400, 1020)), MARKER_PEN) > 0.05
    assert share_of(picture(page.follow("Page 1")), MARKER_PEN) == 0
    assert page.follow("As text").text(".paper mark") == CLAUSE.rstrip(".")
    assert page.follow("Download").response.content.startswith(b"%PDF")
    assert sheet.follow("sheet.pdf").soup.select_one("#spot")["style"] == "inset: 10.00% 10.00% 70.00% 70.00%"
    assert share_of(picture(sheet.follow("Drawings").follow("sheet.pdf")), (255, 0, 0)) > 0.005
    assert "it has 2 pages" in visitor.open("/runs/r/original?file=spec.pdf&page=3").text("[role=alert]")
    assert "manholes" in sheet.follow("Documents").press("Search", typed={"q": "manholes paid"}).text(".hit")


def test_a_document_keeps_its_clause_numbers_and_its_tables():
    text = "3. Pipe\n7. Manholes\n\n| Item | Rate |\n|---|---|\n| <u>Pipe</u> | 1,250.00 |\n| Bend | 80 |\n"
    html = as_html(text, (text.index("<u>"), text.index("Bend")))
    assert "3. Pipe" in html and "7. Manholes" in html and "<td>Bend</td>" in html
    assert '<td><mark id="marked">Pipe</mark></td>\n<td><mark>1,250.00</mark></td>' in html
    long = text * 3000
    assert "".join(long[start:end] for start, end in parts_of(long)) == long and len(parts_of(long)) == 5


def test_a_blocked_turn_is_shown_with_its_effect_and_restored(cli, visitor):
    (folder := cli.folder / "outbox" / "chat" / "gate").mkdir(parents=True)
    turns = ({"turn": n, "role": role, "content": f"{role} {n}"} for n in range(1, 5) for role in ("user", "assistant"))
    (log := folder / "conversation.jsonl").write_text("".join(json.dumps(each) + "\n" for each in turns))
    marks = [{"turn": n, "action": how, "at": ""} for n, how in ((1, "fallback"), (4, "fallback"), (4, "quarantine"))]
    (folder / "safeguard.json").write_text(json.dumps({"format": 1, "window": 2, "marks": marks}))

    page = visitor.open("/").follow("gate")
    assert page.text("#fallback-1 .tag") == "No effect: left the window"
    assert page.text("#quarantine-4 .tag") == "In effect"
    with sole_writer(log):
        assert "another costscout process" in page.press("Restore").text("[role=alert]").lower()
    restored = page.press("Restore")
    assert restored.text("#quarantine-4 .tag") == "No effect: restored" and page.press("Restore").status == 409
    statuses = json.loads(cli("safeguard", "status", "gate", "--json").ok().stdout)
    assert [(each["active"], each["restored"]) for each in statuses] == [(False, False), (True, False), (False, True)]
