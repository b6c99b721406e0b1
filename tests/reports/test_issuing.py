"""A report that can go to a client: its issues, its revised bill, its words and its layout."""

import json
import re
import shutil
from decimal import Decimal

import openpyxl
import pytest
from bs4 import BeautifulSoup

from costscout.costing.citation import Citation
from costscout.reports.quotations import in_one_line
from support.models import BUNDLE, CONCRETE, ID, SOIL, by_role, judge, submit
from support.pages import page, words
from support.server import call, error, use


def issued(cli, name):
    return {path.name: path.read_bytes() for path in cli.folder.glob(f"outbox/r-issue-{name}.*")}


def set_terms(cli, text):
    terms = cli.folder / ID / "terms.toml"
    terms.write_text(text + terms.read_text())


def test_an_issue_is_kept_for_good_and_the_next_says_what_changed(finished):
    set_terms(finished, 'title = "Stage 3 study"\nclient = "The council"\nauthor = "Cost & Co"\n')
    finished("report", "r", "--issue", "A").ok()
    first = issued(finished, "A")
    text = words(BeautifulSoup(first["r-issue-A.html"], "lxml"))
    assert len(first) == 3 and "Issue A, 20" in text and "Stage 3 study Client The council Author Cost & Co" in text
    assert "Baseline changed" not in text and "Changes since" not in text

    finished("review", "r", "--set", "P1.1r1:L6=400", "--defer", "P2.1", "--close", "Q3.1").ok()
    assert "Working copy, not issued" in words(page(finished))
    stdout = finished("report", "r", "--issue", "B").ok().stdout
    book = openpyxl.load_workbook(finished.path("issue-B.xlsx"))
    for text in (
        stdout,
        words(BeautifulSoup(finished.path("issue-B.html").read_bytes(), "lxml")),
        words(page(finished)),
        str(list(book["Summary"].values)),
    ):
        assert "ince issue A" in text and "Accepted saving: EUR 21,065.76, was EUR 0.00." in text
        assert "deferred, was undecided; not counted, was counted" in text and "Q3.1: closed, was open" in text
    assert "never rewritten" in finished("report", "r", "--issue", "a").refused
    assert "such as B" in finished("report", "r", "--issue", "../C").refused
    assert issued(finished, "A") == first and issued(finished, "a").keys() <= first.keys()


def test_an_issue_that_cannot_be_written_leaves_nothing_and_can_be_tried_again(finished, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("costscout.records.decisions.replace_atomically", lambda *_: open("/dev/null/x"))  # noqa: PTH123, SIM115
        assert finished("report", "r", "--issue", "A").stopped
    assert not issued(finished, "A")
    finished("report", "r", "--issue", "A").ok()


def read_back(cli):
    cli("ingest", cli.path("report.xlsx"), "--out", "revised").ok()
    return json.loads((cli.folder / "revised/cost-baseline.json").read_text())


def test_the_revised_bill_has_the_accepted_changes_and_is_read_back(finished):
    finished("review", "r", "--set", "P1.1r1:L6=400", "--accept", "P2.1").ok()
    shutil.rmtree(finished.folder / ID)
    finished("report", "r").ok()
    rows = {row[0]: row for row in openpyxl.load_workbook(finished.path("report.xlsx"))["Revised bill"].values}
    assert (
        re.fullmatch(r'=500-Calculation!E\d+\*\(Proposals!H2="yes"\)', rows["3.20"][4])
        and rows["3.10"][6] == "=ROUND(E6*F6,2)"
    )
    baseline = read_back(finished)
    quantities = {each["description"]: Decimal(each["quantity"]) for each in baseline["lines"]}
    assert (quantities["Granite setts to paths"], quantities["Polished concrete to paths"]) == (100, 400)
    # 509,324 less 44,800 and 3,672, plus 23,200 and 1,452.
    assert (baseline["currency"], Decimal(baseline["stated_total"])) == ("EUR", 485504)
    assert sum(Decimal(each["amount"]) for each in baseline["lines"]) == 485504


def test_the_ranking_and_the_headline_hide_no_objection(finished):
    finished("review", "r", "--accept", "P3.1", "--defer", "P1.2").ok()
    finished("review", "r", "--conditional", "P1.1r1", "--reject", "P2.1", "--reason", "Agreed so").ok()
    soup = page(finished)
    for part in ("Conditional: 1 proposal, EUR 26,707.20", "Deferred: 1 proposal", "Rejected: 1 proposal"):
        assert part in words(soup.select_one(".qualifiers"))
    assert "Accepted against the checker · Assumed rate" in words(soup.find(id="rank-P3.1"))
    assert "L10 measures all of it" in words(soup.find(id="P2.1")) and "Agreed so" in words(soup.find(id="P2.1"))
    anchors = {f"#{each['id']}" for each in soup.select("[id]")}
    assert {each["href"] for each in soup.select("a")} <= anchors
    assert all(each.select_one(f'a[href="#rank-{each["id"]}"]') for each in soup.select(".sheet:not(.question)"))


def test_an_objection_that_was_never_settled_is_not_called_undebated(cli, server):
    stop = error(400, "invalid_request_error", "No")
    server.model = by_role(navigator=[use(submit(CONCRETE))], checker=[judge("revise", "Add joints.")], maker=[stop])
    ended = cli("run", BUNDLE, "--run-id", "r")
    for text in (ended.stdout, words(page(cli)), cli("report", "r").ok().stdout):
        assert "objected to" in text.lower() and "not debated" not in text.lower() and "undebated" not in text


LONG = "Donaudampfschifffahrtsgesellschaftskapitänspflaster, verlegt in ungebundener Bauweise samt Fugenfüllung "
SPECIFICATION = """# Paving

Two finishes are approved.

| Finish | Thickness | Slip resistance | Supplier | Colour | Where it may be used | Note |
|---|---|---|---|---|---|---|
| Granite | 100 mm | 55 PTV | Any | Grey | Everywhere | |
| Polished concrete | 150 mm | 45 PTV | Any | Buff | Paths \\| terraces | Needs joints |
"""


@pytest.fixture
def large(cli, server):
    """A run on a raw pack with long names and thirteen-digit amounts, in a portfolio."""
    pack = cli.folder / "projects/quay"
    pack.mkdir(parents=True)
    rows = [
        f"{n},{LONG}{n},{LONG * 2}{n},m2,1234567.5,{987654 + n**3},{1234567.5 * (987654 + n**3):.2f}"
        for n in range(1, 5)
    ]
    header = "Item,Section,Description,Unit,Quantity,Rate (IDR),Amount (IDR)"
    (pack / "Prices.csv").write_text("\n".join([header, *(row.replace(", v", " v") for row in rows)]))
    (pack / "Paving Spec.txt").write_text("The paving may be changed.")
    (pack / "Approved finishes.md").write_text(SPECIFICATION)
    markups = '[{name = "overhead", percent = 13}, {name = "VAT", percent = 11, base = ["direct", "overhead"]}]'
    (pack / "terms.toml").write_text(f'title = "{LONG}"\nbudget = 4000000000000\nmarkups = {markups}')
    evidence = [{"path": "approved-finishes.md", "quote": "Polished concrete | 150 mm | 45 PTV"}]
    new = {"description": LONG, "unit": "m2", "quantity": 1234567.5, "rate": 500000, "rate_high": 600000}
    swap = CONCRETE | {"title": LONG, "evidence": evidence, "remove": [{"line_id": "L1", "quantity": 1234567.5}]}
    cut = SOIL | {
        "kind": "design_change",
        "evidence": evidence,
        "rationale": "See paving-spec-txt.md@0 and schedule/01-x.md.",
    }
    rows = [{"description": LONG, "count": 2, "dimensions": [1234567.25, 3.5]}]
    calls = [
        call("quick_validate", bundle_id="quay", proposal=swap | {"add": [new | {"basis": "assumption"}]}),
        call(
            "quick_validate", bundle_id="quay", proposal=cut | {"add": [new | {"basis": "assumption", "quantity": 5}]}
        ),
        call("raise_question", bundle_id="quay", kind="quantity", text=LONG, line_ids=["L2"], takeoff=rows),
    ]
    odds = use(call("judge", decision="accept", reason="As paving-spec-txt.md says.", likelihood=0.6))
    server.model = by_role(navigator=[use(*calls)], checker=[odds])
    cli("portfolio", "projects", "--run-id", "p").ok()
    assert len(cli.artefact("result", "p-quay")["proposals"]) == 2, server.requests[1].results
    return cli


def test_a_client_reads_tables_and_file_names_and_can_follow_the_links(large):
    soup = page(large, "p-quay")
    table, text = soup.select_one("table.quoted"), words(soup)
    assert [each.text for each in table.select("th")][:3] == ["Finish", "Thickness", "Slip resistance"]
    assert [each.text for each in table.select("mark")] == ["Polished concrete", "150 mm", "45 PTV"]
    assert "Saving, IDR" in text and "VAT, 11% of the direct saving + overhead" in text
    cells = str([list(sheet.values) for sheet in openpyxl.load_workbook(large.path("report.xlsx", "p-quay"))])
    for each in (text, cells):
        assert "As Paving Spec.txt says" in each and "Code looked for" not in each
        assert not re.findall(r"txt\.md|schedule/|approved-fin|\.json|mm \|", each)
    assert soup.select_one('a[href="./p-portfolio.html"]')
    assert 'href="./p-quay-report.html#P0.1"' in large.path("portfolio.html", "p").read_text()


@pytest.mark.parametrize(
    ("citation", "line"),
    [
        (
            {"quote": "Kerb  m  12.50", "table": "\nItem  Unit  Rate\nKerb  m  12.50"},
            "Item: Kerb; Unit: m; Rate: 12.50",
        ),
        ({"quote": "| Kerb | 12 |", "table": "\n\n| Kerb | 12 |"}, "Kerb; 12"),
        ({"quote": "Rates:\n\n| A | B |\n|---|---|\n| 1 | 2 |", "before": "# Head\nSee. "}, "Rates: A; B 1; 2"),
        ({"quote": "Either a | b will do", "after": ".\n| X | Y |"}, "Either a | b will do"),
    ],
)
def test_a_quote_in_a_cell_names_its_columns(citation, line):
    assert in_one_line(Citation(path="a.md", **citation)) == line


_FAULTS = """() => {
  const faults = [], limit = document.documentElement.clientWidth + 1;
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    const boxes = (start, end) => {
      const range = document.createRange();
      range.setStart(node, start), range.setEnd(node, end);
      return [...range.getClientRects()].filter(box => box.width);
    };
    for (const figure of node.data.matchAll(/\\b\\d[\\d,.]*\\d\\b/g)) {
      const tops = boxes(figure.index, figure.index + figure[0].length).map(box => Math.round(box.top));
      if (new Set(tops).size > 1) faults.push(`broken: ${figure[0]}`);
    }
    let holder = node.parentElement;
    while (getComputedStyle(holder).display == "inline") holder = holder.parentElement;
    const right = Math.max(...boxes(0, node.length).map(box => box.right));
    const room = Math.min(limit, holder.getBoundingClientRect().right + 1);
    if (right > room) faults.push(`cut off: ${node.data.slice(0, 60)}`);
    if (holder.closest(".chart") && node.data.includes("…")) faults.push(`shortened: ${node.data}`);
  }
  const ends = [...document.querySelectorAll(".range > span")].map(end => Math.round(end.getBoundingClientRect().top));
  if (new Set(ends).size > 1) faults.push("the range's labels wrap");
  return faults;
}"""


def test_no_amount_breaks_and_nothing_is_cut_off_on_a_phone_or_on_paper(large, browser):
    before = shutil.copy(large.path("report.html", "p-quay"), large.folder / "before.html")
    large("review", "p-quay", "--accept", "P0.1").ok()
    large("portfolio", "projects", "--offline", "--run-id", "s").ok()
    pages = [before, *large.folder.glob("outbox/*.html")]
    # A4 less its margins is 180 mm, or 680 px.
    faults = []
    for width, medium in ((360, "screen"), (680, "print"), (800, "screen")):
        tab = browser("about:blank", width=width)
        tab.emulate_media(media=medium)
        for path in pages:
            tab.goto(path.as_uri())
            faults += (f"{path.name} at {width}: {each}" for each in tab.evaluate(_FAULTS))
    assert not faults, "\n".join(faults)


def test_a_percentage_line_of_the_revised_bill_still_multiplies(cli):
    rows = ["Item,Description,Unit,Quantity,Rate,Amount", "A,Paving,m2,1000,100,100000", "B,Kerbs,m,600,55,33000"]
    rows += ["C,Contingency 5%,%,133000,0.05,6650", ",Total,,,,139650"]
    (cli.folder / "bill.csv").write_text("\n".join(rows))
    cli("run", "bill.csv", "--offline", "--run-id", "r").ok()
    cut = {"title": "Less", "kind": "scope_cut", "rationale": "Agreed.", "remove": [{"line_id": "L1", "quantity": 280}]}
    (cli.folder / "own.json").write_text(json.dumps(cut))
    cli("review", "r", "--add", "own.json", "--accept", "A1").ok()
    last = read_back(cli)["lines"][-1]
    assert (Decimal(last["quantity"]), Decimal(last["amount"])) == (105000, 5250)


def test_a_portfolio_leaves_out_only_the_notice_that_repeats_an_accepted_difference(cli):
    rows = ["Item,Description,Unit,Quantity,Rate,Amount", "A,Paving,m2,1000,100,100000", "B,Kerbs,m,600,55,33000"]
    (pack := cli.folder / "projects" / "quay").mkdir(parents=True)
    (pack / "bill.csv").write_text("\n".join([*rows, ",Total,,,,139650"]))
    cli("ingest", pack, "--out", "bundles/quay", "--accept-difference").ok()
    (cli.folder / "bundles/quay/.stated total.md").write_text("Hidden.")
    shown = cli("portfolio", "bundles", "--offline").ok().stdout
    assert "Difference accepted" in shown and "but the stated total is" not in shown and ".stated total.md" in shown


def test_a_revised_bill_in_yen_multiplies_out_when_it_is_read_back(cli):
    rows = ["Item,Description,Unit,Quantity,Rate (JPY),Amount (JPY)", "A,Paving,m2,1000.5,12345,12351173"]
    (cli.folder / "bill.csv").write_text("\n".join([*rows, "B,Soil,m3,33.3,777,25874", "C,Kerbs,m,10,500,5002"]))
    cli("run", "bill.csv", "--offline", "--run-id", "r").ok()
    cut = {"title": "Less", "kind": "scope_cut", "rationale": "Agreed.", "remove": [{"line_id": "L1", "quantity": 280}]}
    (cli.folder / "own.json").write_text(json.dumps(cut))
    cli("review", "r", "--add", "own.json", "--accept", "A1").ok()
    (note,) = (each for each in read_back(cli)["origin"]["notes"] if "quantity × rate" in each)
    assert note.startswith("On 1 line ") and "not 5,002" in note
