import json
import os
from contextlib import suppress
from urllib.parse import unquote

import openpyxl
import pytest
from bs4 import BeautifulSoup

from support.portfolios import CALLS_PER_PROJECT, PORTFOLIO, proposing


def test_projects_are_ranked_and_totalled_within_each_currency(cli, projects):
    projects("market")
    projects("quay", area=120, granite_rate=210)
    projects("torget", currency="NOK", area=20, granite_rate=900)
    projects("x", currency=None)
    projects("y", currency=None, area=200)
    stdout = cli(*PORTFOLIO).ok().stdout
    result = cli.artefact("portfolio", "p")

    assert (result["format"], result["completed"], result["stopped"]) == (1, True, None)
    assert [each["name"] for each in result["projects"]] == ["quay", "market", "torget", "x", "y"]
    assert [each["project"] for each in result["proposals"]] == ["quay", "market", "torget", "x", "y"]
    assert [(each["currency"], each["saving"]) for each in result["totals"]] == [
        ("EUR", "23000.00"),
        ("NOK", "16800.00"),
        (None, "5000.00"),
        (None, "10000.00"),
    ]
    (gap,) = result["price_gaps"]
    assert (gap["project"], gap["excess"], gap["peers"][0]["project"]) == ("quay", "12528.00", "market")
    assert "EUR 12,528.00 above the usual: Granite setts to paths, 120 m2 at 210 in quay L1, against 105.6" in stdout
    assert "No currency is stated for x, y" in stdout
    assert cli("portfolio", "projects", "--concurrency", 1, "--outbox", cli.folder / "other").ok().stdout == stdout


def test_totals_take_in_review_decisions(cli, server, projects):
    projects("a", "b")
    cli(*PORTFOLIO).ok()
    cli("review", "p-a", "--reject", "P1.1", "--reason", "The square is listed").ok()
    cli("review", "p-b", "--accept", "P1.1").ok()
    cli(*PORTFOLIO).ok()
    result = cli.artefact("portfolio", "p")
    assert result["totals"][0]["saving"] == "5000.00"
    assert [(each["project"], each["decision"]) for each in result["proposals"]] == [("b", "accept")]
    assert server.count == 2 * CALLS_PER_PROJECT
    assert openpyxl.load_workbook(cli.path("portfolio.xlsx", "p"))["Proposals"]["G2"].value == "Accepted"
    assert '<span class="tag good">Accepted</span>' in cli.path("portfolio.html", "p").read_text("utf-8")


def test_page_and_workbook_link_to_each_report_and_keep_text_as_text(cli, server, projects):
    title = "=1+1 <script>alert(1)</script> \x1b[31m"
    folder = projects("=lot #1 & 50%", "plain")
    (folder / "<b>.zip").write_text("no zip")
    server.model = proposing(title)
    ended = cli(*PORTFOLIO)
    assert ended.stopped and "\x1b" not in ended.stdout + ended.stderr
    reports = {"p-=lot #1 & 50%-report.html", "p-plain-report.html"}
    assert all((cli.folder / "outbox" / name).exists() for name in reports)

    page = BeautifulSoup(cli.path("portfolio.html", "p").read_text("utf-8"), "html.parser")
    assert not page("script") and "<script>alert(1)</script>" in page.text and "<b>.zip" in page.text
    assert {
        unquote(link["href"][2:].partition("#")[0]) for link in page("a") if link["href"] != "#not-counted"
    } == reports

    book = openpyxl.load_workbook(cli.path("portfolio.xlsx", "p"))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert not [cell for cell in cells if cell.data_type == "f"]
    assert {unquote(cell.hyperlink.target) for cell in cells if cell.hyperlink} == reports
    assert book["Proposals"]["C2"].value.startswith("=1+1") and book["Totals"]["B2"].value == 10_000
    assert book["Not counted"]["B2"].value == "its input was refused"


def test_a_total_says_when_its_price_dates_differ(cli, projects):
    for year in ("2019", "2026"):
        path = projects(year) / year / "cost-baseline.json"
        origin = {"file": "prices.csv", "sha256": "0", "label": "", "price_date": year}
        path.write_text(json.dumps(json.loads(path.read_text()) | {"origin": origin}))
    assert "different price dates" in cli(*PORTFOLIO, "--offline").ok().stdout


def test_a_terminal_shows_projects_savings_and_spend(cli, projects):
    projects("a", "b")
    screen, terminal = pytest.importorskip("pty").openpty()
    process = cli.start(*PORTFOLIO, stderr=terminal, env={"TERM": "xterm", "COLUMNS": "120"})
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
        while chunk := reader.read(4096):
            shown += chunk
    process.communicate()
    assert all(text in shown.decode() for text in ("2 of 2 projects done", "of 10 spent", "Savings: EUR 10,000.00"))
