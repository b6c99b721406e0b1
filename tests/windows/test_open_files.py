"""Files that a person, a virus scanner or another command has open."""

import json
import sys
import threading
from contextlib import ExitStack, nullcontext

import openpyxl
import pytest

from costscout.base import files_in_use
from costscout.base.errors import UserError
from costscout.base.files import replace_atomically
from costscout.ingest import shelf
from costscout.ingest.options import IngestOptions
from costscout.ingest.writer import BundleWriter
from ingest.specimens import schedule
from support import bids, portfolios
from support.histories import write_history
from support.models import BUNDLE, demo_model, with_fault
from support.open_files import open_in_excel
from support.server import error

FILES = {"a.txt": "Alpha.", "old/b.txt": "Beta.", "z.txt": "Zeta.", "bid.csv": schedule(("Setts", 10, 80))}
AMENDED = {"a.txt": "Amended.", "new/c.txt": "Gamma.", "z.txt": "Amended too."}


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(files_in_use, "PATIENCE_SECONDS", 0.05)


def cells(workbook):
    return " ".join(str(cell) for sheet in openpyxl.load_workbook(workbook) for row in sheet.values for cell in row)


def workbooks(cli):
    return sorted(path.name for path in (cli.folder / "outbox").glob("*.xlsx"))


def test_a_decision_reaches_a_spare_copy_of_an_open_workbook_which_goes_once_it_is_closed(finished):
    with open_in_excel(finished.path("report.xlsx")):
        ended = finished("review", "r", "--reject", "P2.1", "--reason", "Both layers stay").ok()
        assert "r-report.xlsx is open in another program, such as Excel" in ended.line("Notice:")
        assert "r-report-new.xlsx" in ended.line("Notice:") and "Free some space" not in ended.stderr
        assert "Both layers stay" in cells(finished.path("report-new.xlsx"))
        assert "Both layers stay" in finished.path("report.html").read_text("utf-8")
        with open_in_excel(finished.path("report-new.xlsx")):
            assert "r-report-new-2.xlsx" in finished("report", "r", "--issue", "A").ok().line("Notice:")
    assert "Both layers stay" in cells(finished.path("issue-A.xlsx"))
    assert "Notice" not in finished("report", "r").ok().stderr
    assert workbooks(finished) == ["r-issue-A.xlsx", "r-report.xlsx"]
    assert "Both layers stay" in cells(finished.path("report.xlsx"))


def test_edits_to_an_open_workbook_and_to_its_spare_copy_are_both_kept(finished):
    def edit(path, words):
        (book := openpyxl.load_workbook(path)).active["Z99"] = words
        book.save(path)

    edit(finished.path("report.xlsx"), "My first note")
    with open_in_excel(finished.path("report.xlsx")):
        finished("review", "r", "--defer", "P2.1").ok()
    edit(finished.path("report-new.xlsx"), "My second note")
    finished("report", "r").ok()
    assert workbooks(finished) == ["r-report-edited-1.xlsx", "r-report-edited-2.xlsx", "r-report.xlsx"]
    assert "My first note" in cells(finished.path("report-edited-1.xlsx"))
    assert "My second note" in cells(finished.path("report-edited-2.xlsx"))


def test_a_persons_file_with_a_spare_copys_name_is_not_removed(finished):
    finished.path("report-new.html").write_text("Mine.")
    finished("review", "r", "--defer", "P2.1").ok()
    assert finished.path("report-new.html").read_text() == "Mine."


def test_an_open_workbook_that_would_not_change_needs_no_spare_copy(finished):
    with open_in_excel(finished.path("report.xlsx")):
        assert "Notice" not in finished("report", "r").ok().stderr
    assert workbooks(finished) == ["r-report.xlsx"]


def test_a_paid_run_finishes_although_its_workbook_and_page_are_open(cli, server):
    server.model = with_fault(demo_model, error(400, "invalid_request_error", "Bad"), at=2)
    assert cli("run", BUNDLE, "--run-id", "r").stopped
    with open_in_excel(cli.path("report.xlsx"), lets_others_read=False), open_in_excel(cli.path("report.html")):
        cli("resume", "r").ok()
    assert cli.artefact("result")["completed"] and "P1.1" in cells(cli.path("report-new.xlsx"))
    assert "P1.1" in cli.path("report-new.html").read_text("utf-8")


def test_an_open_result_is_a_stop_that_says_the_decision_is_recorded(finished):
    """Programs read the result by its name, and no notice would keep them from an old one."""
    with open_in_excel(finished.path("result.json")):
        stopped = finished("review", "r", "--defer", "P2.1").stopped
    assert "r-result.json: it is open in another program" in stopped and "Every decision is recorded" in stopped
    assert "P2.1" in finished.path("decisions.jsonl").read_text()


def test_a_priced_bill_names_the_files_that_hold_the_new_prices(cli):
    write_history(cli.folder / "h.db")
    command, outbox = ("price", "bill.csv", "--rates", "h.db", "--json"), cli.folder / "outbox"
    (cli.folder / "bill.csv").write_text("Item,Description,Unit,Quantity\n501,Concrete kerb,m,600\n")
    cli(*command).ok()
    (cli.folder / "bill.csv").write_text("Item,Description,Unit,Quantity\n502,Granite kerb,m,400\n")
    with open_in_excel(outbox / "bill-priced.xlsx"), open_in_excel(outbox / "bill-estimate.csv"):
        priced = json.loads(cli(*command).ok().stdout)
    assert "Granite kerb" in cells(cli.folder / priced["workbook"])
    assert "Granite kerb" in (cli.folder / priced["schedule"]).read_text("utf-8")


def test_bids_and_portfolios_get_past_an_open_workbook(cli, server):
    files = bids.files(cli, acme=bids.priced(bids.ACME), bolt=bids.priced(bids.BOLT))
    cli("bids", *files).ok()
    (workbook,) = (cli.folder / "outbox").glob("bids-*.xlsx")
    with open_in_excel(workbook), open_in_excel(files[0]):
        assert "104,000" in cli("bids", *files).ok().stdout

    server.model = portfolios.thrifty
    portfolios.write_project(cli.folder / "all" / "first")
    cli("portfolio", "all", "--run-id", "p").ok()
    portfolios.write_project(cli.folder / "all" / "second", area=70)
    with open_in_excel(cli.path("portfolio.xlsx", "p")):
        assert "p-portfolio-new.xlsx" in cli("portfolio", "all", "--run-id", "p").ok().line("Notice:")
        assert "p-portfolio-new.xlsx" in cli("review", "p-first", "--defer", "P1.1").ok().line("Notice:")
    assert "second" in cells(cli.path("portfolio-new.xlsx", "p"))


def test_a_short_hold_is_waited_out(tmp_path, monkeypatch):
    monkeypatch.setattr(files_in_use, "PATIENCE_SECONDS", 60)
    (file := tmp_path / "result.json").write_bytes(b"old")
    (scanner := ExitStack()).enter_context(open_in_excel(file))
    (release := threading.Timer(0.1, scanner.close)).start()
    replace_atomically(file, b"new")
    release.join()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_bundle_with_an_open_file_is_refreshed_as_any_other_and_its_old_edition_kept(tender, tmp_path):
    def contents(folder):
        return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    tender.put(FILES)
    held, free = (shelf.shelve(tender.source, tmp_path / name, IngestOptions()) for name in ("held", "free"))
    before = contents(held)
    tender.put(AMENDED)
    (tender.source / "old" / "b.txt").unlink()
    with open_in_excel(held / "cost-baseline.json"):
        for name in ("held", "free"):
            shelf.shelve(tender.source, tmp_path / name, IngestOptions())
    assert contents(held) == contents(free) != before
    assert [contents(each) for each in shelf.editions(held)[1:]] == [before]
    assert not list(held.parent.glob("*.ingest"))


@pytest.mark.parametrize("killed", [False, True])
def test_an_open_file_that_has_to_change_is_named_and_the_bundle_stays_as_it_was(tender, monkeypatch, killed):
    tender.put(FILES).ingest()
    before = tender.snapshot()
    with open_in_excel(tender.out / "z-txt.md"), monkeypatch.context() as patch:
        if killed:  # nothing is cleared away
            patch.setattr(BundleWriter, "claim", lambda *given: nullcontext(BundleWriter(*given)))
        with pytest.raises(UserError, match=r"z-txt\.md is open in another program"):
            tender.put(AMENDED).ingest()
    assert (tender.snapshot() == before) is not killed
    with BundleWriter.claim(tender.out, None):
        assert tender.snapshot() == before
    assert tender.ingest().converted == len(AMENDED)


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows lets a program keep others from reading")
def test_a_document_that_cannot_be_read_while_it_is_open_is_not_dropped_from_the_bundle(tender):
    tender.put(FILES).ingest()
    before = tender.snapshot()
    with (
        open_in_excel(tender.source / "bid.csv", lets_others_read=False),
        pytest.raises(UserError, match=r"bid\.csv is open in another program"),
    ):
        tender.ingest()
    assert tender.snapshot() == before
