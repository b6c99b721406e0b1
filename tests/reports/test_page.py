"""What the page says, and that text from documents and models stays text wherever it is shown."""

import json
import os
import shutil
import subprocess
from decimal import Decimal

import openpyxl
import pytest
from bs4 import BeautifulSoup

from costscout.reports.rendering import share
from support.cli import Cli
from support.models import BUNDLE, ID, SOIL, by_role, judge, lead, read, submit
from support.pages import page, words
from support.server import Server, call, error, refuse, use

MARKUP = '<script>document.title="ran"</script><img src=x onerror=alert(1)> [/bold] {{ 7 * 7 }}'
FORMULA = '=HYPERLINK("http://example.invalid","x")'
RICH_TEXT = "<r><t>not & closed</r>"


def test_the_page_traces_the_headline_to_lines_and_quotes(finished):
    soup = page(finished)
    headline, sheet = words(soup.select_one(".headline")), soup.find(id="P1.1r1")
    totals = finished.artefact("result")["totals"][0]
    for name in ("saving", "evidenced_saving", "real_saving", "estimate_corrections"):
        assert f"{float(totals[name]):,.2f}" in headline
    assert headline.startswith("Expected saving about EUR 22,600 ") and "have not been measured" in headline
    assert "Cautious, P10 4,110 Expected 22,600 Hopeful, P90 31,000" in headline
    assert "3 proposals await a decision" in words(soup)
    assert [row.td.text for row in soup.select(".ranking tr:has(a)")] == ["P1.1r1", "P2.1", "P1.2"]

    for part in ("500 m2 112.00 56,000.00", "Assumed rate", "Objected to P1.1", "Cannot be taken with P1.2"):
        assert part in words(sheet)
    assert words(sheet.mark) == "Paths may be finished in polished concrete or in concrete block paving"
    assert "drawn in granite setts. Paths may" in words(sheet.blockquote)
    assert words(soup.find(id="P2.1").blockquote).endswith("under Planting."), "the next heading is left out"
    # L4, L6, L7, L8, L10 and L12, of which the paving's three come to 116,780 of 302,380.
    assert "examined 6 of 12 lines in detail, 36% of the cost" in words(soup)
    assert soup.select_one(".chart .bar")["aria-label"] == "39% examined"
    for part in ("Scripted.", "The engineering was not", "Addendum 1 withdraws", "overhead and profit 12%"):
        assert part in words(soup)


def test_reports_are_the_same_bytes_without_the_bundle_and_in_another_time_zone(finished):
    paths = [finished.path(name) for name in ("result.json", "report.html", "report.xlsx")]
    before = [path.read_bytes() for path in paths]
    for path in paths:
        path.unlink()
    shutil.rmtree(finished.folder / ID)
    finished("report", "r", env={"TZ": "Pacific/Auckland"}).ok()
    assert [path.read_bytes() for path in paths] == before


def test_a_stopped_run_says_all_that_it_did_not_do(cli, server):
    bundle = shutil.copytree(BUNDLE, cli.folder / ID)
    (bundle / "drawing.dwg").write_bytes(b"\0")
    model = by_role(
        navigator=[use(submit(SOIL), lead("lights"))],
        hypothesiser=[use(read("specs/lighting.md")), *[use(read("nowhere.md"))] * 9],
        checker=[error(400, "invalid_request_error", "No.")],
    )
    server.model = lambda request: refuse() if "cast iron" in "".join(request.results).lower() else model(request)
    assert cli("run", bundle, "--run-id", "r").stopped

    text = words(page(cli))
    for part in (
        "Unfinished. The provider stopped the run.",
        "Cut short hypothesiser-1: it was stuck",
        "went to the fallback model",
        "Withheld specs/lighting.md",
        "Unread drawing.dwg",
        "P0.1 was not debated",
        "No saving counted The run did not finish. No proposal counts: 1 without a finished debate.",
        f"USD {float(cli.artefact('result')['usage']['cost_usd']):.2f}",
    ):
        assert part in text


@pytest.mark.parametrize(
    ("part", "decimals", "shown"),
    [(0, 1, "0.0%"), (5, 1, "<0.1%"), (6, 1, "0.1%"), (40, 0, "<1%"), (9950, 0, ">99%"), (10_000, 0, "100%")],
)
def test_a_share_is_nothing_or_all_only_if_it_really_is(part, decimals, shown):
    assert share(Decimal(part), Decimal(10_000), decimals) == shown


def test_each_project_keeps_its_own_currency(cli, server):
    yen = shutil.copytree(BUNDLE, cli.folder / "yen")
    baseline = json.loads((yen / "cost-baseline.json").read_bytes())
    changes = {"currency": "JPY", "stated_total": "500000", "difference_accepted": True}
    (yen / "cost-baseline.json").write_text(json.dumps(baseline | changes))
    bare = shutil.copytree(BUNDLE, cli.folder / "bare", ignore=shutil.ignore_patterns("cost-baseline.json"))
    server.model = by_role(
        navigator=[use(*(call("quick_validate", bundle_id=name, proposal=SOIL) for name in (ID, "yen", "bare")))]
    )
    cli("run", BUNDLE, yen, bare, "--run-id", "r").ok()

    euros, yens, unpriced = map(words, page(cli).select(".project"))
    assert "Identified saving EUR 4,112.64" in euros and "JPY" not in euros
    assert "Identified saving JPY 4,113 " in yens and "EUR" not in yens
    assert "Difference accepted. The cost lines add up to JPY 9,324 more" in yens
    assert "No cost baseline." in unpriced and SOIL["title"] in unpriced and "Identified saving" not in unpriced


def test_screening_alone_shows_leads_and_claims_no_saving(cli, corpus):
    cli("run", corpus / "schedules" / "es-plaza.bc3", "--offline", "--run-id", "r").ok()
    soup = page(cli)
    assert "1,705.58" in words(soup.select_one(".leads")) and "Identified saving" not in words(soup)
    assert "Source es-plaza.bc3" in words(soup) and "Price date 2002-06-01" in words(soup)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """A reviewed run with markup, a formula, escape codes and one very long word in all that others write."""
    bundle = shutil.copytree(BUNDLE, tmp_path_factory.mktemp("awkward") / ID)
    (bundle / "note.md").write_text(f"# Note\n\nBefore `{MARKUP}`. Topsoil is measured once. {'W' * 300}\n")
    proposal = SOIL | {
        "title": FORMULA,
        "rationale": f"{MARKUP} \x1b[2J\u202e {'W' * 300}",
        "risks": [MARKUP],
        "evidence": [{"path": "note.md", "quote": "Topsoil is measured once."}],
    }
    with Server(by_role(navigator=[use(submit(proposal))], checker=[judge("accept", MARKUP)])) as server:
        cli = Cli(bundle.parent, server.url)
        cli("run", bundle, "--run-id", "r").ok()
    return cli, cli("review", "r", "--by", RICH_TEXT, typed=f"a {FORMULA}\x1b[0m\n").ok()


def test_text_stays_text(awkward):
    cli, review = awkward
    assert MARKUP in review.stderr and FORMULA in review.stdout
    soup = page(cli)
    assert not soup.select("script, img") and words(soup).count(MARKUP) >= 3
    for shown in (review.stdout, review.stderr, soup.text):
        assert "\x1b" not in shown and "\u202e" not in shown

    cells = [cell for sheet in openpyxl.load_workbook(cli.path("report.xlsx")) for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if "HYPERLINK" in str(cell.value)} == {"s"}
    assert any(str(cell.value).strip() == RICH_TEXT for cell in cells)


def test_in_a_browser_nothing_runs_and_nothing_overflows(awkward):
    cli, _ = awkward
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("needs Chromium on PATH")
    # The report allows no script, so a page of ours frames it at each width and measures it from outside.
    frames = "".join(f'<iframe src="outbox/r-report.html" width="{width}"></iframe>' for width in (360, 760, 1280))
    measure = """onload = () => { document.body.textContent = JSON.stringify([...document.querySelectorAll("iframe")]
        .map(({contentDocument: page}) => ({
            title: page.title,
            overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
            bar: page.querySelector(".bar").offsetWidth,
        }))) }"""
    (probe := cli.folder / "probe.html").write_text(f"<!doctype html><body>{frames}<script>{measure}</script>")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
        *("--disable-component-update", "--disable-sync", "--allow-file-access-from-files", "--dump-dom"),
        f"--user-data-dir={cli.folder / 'profile'}",
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    dom = subprocess.run([chromium, *flags, probe.as_uri()], capture_output=True, timeout=180, check=True).stdout

    measured = json.loads(BeautifulSoup(dom, "lxml").body.text)
    assert [(each["title"], each["overflow"]) for each in measured] == [
        ("Cost savings: Millbrook market square", 0)
    ] * 3
    assert all(each["bar"] > 200 for each in measured)
