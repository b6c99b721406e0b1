"""A run whose proposals overlap too much for the best set to be proved."""

import shutil
from decimal import Decimal

import openpyxl
import pytest

from benchmarks.review import Overlapping
from benchmarks.stand_in import Plan
from benchmarks.tender import ID
from costscout.costing.selection import bounded_search
from costscout.records.log import read_records, reopen_log
from support.cli import Cli
from support.server import Server, call, use

RUN, UNPROVED = f"p-{ID}", "not proved the best: the search may have missed up to EUR"


@pytest.fixture(autouse=True, scope="module")
def no_proof():
    """As with four times as many proposals."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bounded_search, "_MOST_SPLIT", 0)
        yield
    bounded_search.near_heaviest.cache_clear()


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, no_proof):
    folder, tender = tmp_path_factory.mktemp("overlapping") / "first", Overlapping(2, 30, spread=0.5)
    (tender.write_bundle(folder / "projects" / ID) / "terms.toml").write_text("budget = 26500000\n")
    plan = Plan(tender, 0, leads=5, reads_per_lead=0, proposals_per_lead=20)

    def model(request):
        odds = (3 + sum(request.task.encode()) % 7) / 10
        verdict = use(call("judge", decision="accept", reason="It is allowed.", likelihood=odds))
        return verdict if request.role == "checker" else plan(request)

    with Server(model, keeps_requests=False) as server:
        ended = Cli(folder, server.url)("portfolio", "projects", "--run-id", "p", "--max-cost", "1000").ok()
    (folder / "stdout").write_text(ended.stdout, "utf-8")
    return folder.rename(folder.with_name("moved"))


@pytest.fixture
def run(cli, recorded):
    shutil.copytree(recorded, cli.folder, dirs_exist_ok=True)
    return cli


def counted(run):
    return [each["id"] for each in run.artefact("result", RUN)["proposals"] if each["status"] == "selected"]


def test_every_output_says_that_the_set_is_not_proved(run):
    totals = run.artefact("result", RUN)["totals"][0]
    assert Decimal(totals["could_save_more"]) > 0 and totals["budget"]["is_closing_set_unproved"]
    texts = [(run.folder / "stdout").read_text("utf-8"), run("replay", RUN).ok().stdout, run("report", RUN).ok().stdout]
    texts += (each.read_text("utf-8").replace("\u00a0", " ") for each in run.folder.glob("outbox/*.html"))
    texts += (str([[*sheet.values] for sheet in openpyxl.load_workbook(e)]) for e in run.folder.glob("outbox/*.xlsx"))
    assert [UNPROVED in each for each in texts] == [True] * 7
    assert "No set was found that closes the gap" in texts[2] and "a better set may exist" in texts[2]


def test_a_review_keeps_the_runs_set_until_a_decision_goes_against_it(run, monkeypatch):
    before = counted(run)
    left_out = next(e["id"] for e in run.artefact("result", RUN)["proposals"] if e["id"] not in before)
    bounded_search.near_heaviest.cache_clear()
    monkeypatch.setattr(bounded_search, "_MOST_ROUNDS", 0)  # so that a new search would find another set
    run("review", RUN, "--reject", left_out, "--reason", "No").ok()
    assert counted(run) == before
    run("review", RUN, "--reject", before[0], "--reason", "No").ok()
    assert counted(run) and before[0] not in counted(run)
    run("review", RUN, "--accept", left_out).ok()
    assert left_out in counted(run)


def test_the_run_of_an_earlier_release_is_still_proved(run):
    records = run.path("records.jsonl", RUN)
    totals = run.artefact("result", RUN)["totals"][0]
    most = Decimal(totals["saving"]) + Decimal(totals["could_save_more"])
    concluded = read_records(records).events[-1]
    records.write_bytes(b"".join(records.read_bytes().splitlines(keepends=True)[:-1]))
    with reopen_log(records) as (log, _):
        unmarked = concluded.totals[0].model_copy(update={"could_save_more": None})
        log.append(concluded.model_copy(update={"totals": (unmarked,)}))
    left_out = next(e["id"] for e in run.artefact("result", RUN)["proposals"] if e["status"] == "excluded")
    assert UNPROVED not in run("review", RUN, "--defer", left_out).ok().stdout
    proved = run.artefact("result", RUN)["totals"][0]
    assert proved["could_save_more"] is None and Decimal(totals["saving"]) <= Decimal(proved["saving"]) <= most


def test_a_better_bet_is_weighed_against_all_that_beat_it(run):
    proposals = run.artefact("result", RUN)["proposals"]
    lines = {each["id"]: {item["line_id"] for item in each["proposal"]["remove"]} for each in proposals}
    worth = {each["id"]: float(each["saving"]) * each["likelihood"] for each in proposals}
    chosen = counted(run)
    for each in (each for each in proposals if each["id"] not in chosen):
        winners = sum(worth[name] for name in chosen if lines[name] & lines[each["id"]])
        assert ("worth more" in each["reason"]) == (worth[each["id"]] > winners), each["id"]
