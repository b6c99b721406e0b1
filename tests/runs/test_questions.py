"""Findings that are not savings, from the tool to the review."""

import json
import shutil
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from costing.plaza import baseline_of, line
from costscout.costing.questions import Enquiry, work_out
from support.models import BUNDLE, ID, SOIL, by_role, lead, submit
from support.pages import page, words
from support.server import call, say, use

RUN = ("run", BUNDLE, "--run-id", "r")
WIDTH = [{"path": "specs/paving.md", "quote": "The paths are 2.5 m wide and 200 m long in all."}]


def ask(kind="quantity", text="Is it enough?", **more):
    return call("raise_question", bundle_id=ID, kind=kind, text=text, **more)


def row(count, *dimensions):
    return {"description": "Part", "count": count, "dimensions": dimensions}


SHORT = ask(line_ids=["L6"], evidence=WIDTH, takeoff=[row(2, 125, 2.5), row(-1, 5, 5)])
EVERY_KIND = use(
    ask("missing_document", "Where is the <b>consent</b>?"),
    ask(line_ids=["L10"], takeoff=[row(1, 360, 0.3)]),
    ask(line_ids=["L9"], takeoff=[row(1, 150)]),
    SHORT,
    ask("risk", "=1+1 Will the trees take?", line_ids=["L11"]),
)


def questions(cli):
    return [(each["id"], each["status"], each["at_stake"]) for each in cli.artefact("result")["questions"]]


def test_questions_are_ranked_in_every_output_and_never_totalled(cli, server):
    server.model = by_role(navigator=[EVERY_KIND, use(submit(SOIL), lead("Paths"))], hypothesiser=[use(SHORT)])
    transcript = cli(*RUN).ok().stdout
    assert questions(cli) == [
        ("Q0.4", "open", "11200.00"),
        ("Q0.3", "open", "4350.00"),
        ("Q0.5", "open", None),
        ("Q0.1", "open", None),
        ("Q0.2", "confirmed", "0.00"),
    ]
    assert cli.artefact("result")["totals"][0]["saving"] == "4112.64"
    assert cli.artefact("exploration")["questions"] == cli.artefact("result")["questions"]
    book = openpyxl.load_workbook(cli.path("report.xlsx"), data_only=True)
    for text in (transcript, words(page(cli)), str(list(book["Questions"].values))):
        assert "100 m2 more than the 500 m2 of L6. At the bill's rate, the cost would rise by EUR 11,200.00" in text
        assert "would fall by EUR 4,350.00" in text and "agrees with the 108 m3 of L10" in text
        assert "<b>consent</b>" in text and "=1+1" in text
    cli("replay", "r", "--check").ok()


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [
        ({"evidence": [{"path": "specs/paving.md", "quote": "The paths are 3.5 m wide"}]}, "The quote is not in"),
        ({"line_ids": ["3.20"]}, "That is the code of L6"),
        ({"line_ids": ["L6", "L9"], "takeoff": [row(1, 5)]}, "lines of one unit"),
        ({"line_ids": ["L6"], "takeoff": [row(1, 5)], "takeoff_unit": "m3"}, "cannot turn m3"),
        ({"takeoff": [row(-1, 5)]}, "less than nothing"),
        ({"takeoff": [row(1, "1e-999999")]}, "at most 15 digits"),
        ({"takeoff": [row(1, *[9e11] * 6)]}, "more than any job"),
        ({"takeoff": [row(1, "2,5")]}, "dimensions.0"),
        ({"kind": "saving"}, "missing_document"),
        ({"text": "  "}, "text is empty"),
        ({"replaces": "Q7"}, "none yet"),
    ],
)
def test_a_wrong_question_is_refused_with_what_would_work(cli, server, wrong, advice):
    server.model = by_role(navigator=[use(ask(**wrong))])
    cli(*RUN).ok()
    assert advice in server.requests[1].results[0] and questions(cli) == []


def test_a_take_off_is_corrected_by_replacing_it(cli, server):
    mended = ask(line_ids=["L6"], takeoff=[row(1, 200, 2.5)], replaces="Q0.1")
    server.model = by_role(navigator=[use(SHORT), use(SHORT, mended)])
    cli(*RUN).ok()
    assert "Q0.1 already asks this" in server.requests[2].results[0]
    assert questions(cli) == [("Q0.2", "confirmed", "0.00")]


def checked(rows, lines, others=(), **more):
    enquiry = Enquiry(kind="quantity", text="?", line_ids=[each.id for each in lines], takeoff=rows, **more)
    return work_out("Q1", "plaza", enquiry, lines, (), baseline_of(*lines, *others))


@pytest.mark.parametrize(
    ("unit", "billed", "measured", "agrees"),
    [
        ("m", "1000", 1004, True),
        ("m", "1000", 1006, False),
        ("m3", "61", 60.2, True),
        ("t", "12", 12.9, False),
        ("nr", "400", 401, False),
    ],
)
def test_a_line_is_confirmed_only_within_rounding(unit, billed, measured, agrees):
    assert checked([row(measured)], [line("L1", "Work", unit, billed, "10")]).is_confirmation == agrees


def test_units_are_converted_and_a_lump_sum_or_a_token_rate_gives_no_difference():
    assert checked([row(1, 90, 12)], [line("L1", "Base", "SY", "100", "9")], takeoff_unit="sq ft").at_stake == 180
    lump = checked([row(1, 90)], [line("L1", "Traffic", "LS", "1", "5000")])
    assert (lump.at_stake, lump.line_value) == (None, 5000)
    assert checked([row(90)], [line("L1", "Rock", "m3", "50", "0.01")]).at_stake is None


@pytest.mark.parametrize(("measured", "agrees", "stake"), [(1000, True, 0), (900, True, 0), (950, False, 500)])
def test_a_take_off_is_held_against_what_the_deductions_leave(measured, agrees, stake):
    deduction = line("L2", "Deduct paving", "m2", "-100", "10")
    question = checked([row(measured)], [line("L1", "Paving", "m2", "1000", "10")], [deduction])
    assert (question.is_confirmation, question.check.cost_change) == (agrees, stake)


def test_a_model_s_own_sums_are_marked_and_a_checker_can_ask_too(cli, server):
    text = "At EUR 112, is it EUR 11,200 short, or EUR 999,999?"
    asking = ask(text=text, line_ids=["L6"], takeoff=[row(1, 200, 1.5, 2)])
    server.model = by_role(navigator=[use(submit(SOIL))], checker=[use(asking)])
    transcript = cli(*RUN).ok().stdout
    assert "At EUR 112, is it EUR 11,200 short, or EUR 999,999 [unverified]?" in words(page(cli))
    assert "Q0.1c1 open" in transcript and "more dimensions than m2 needs" in transcript


@given(st.lists(st.tuples(st.integers(1, 9), st.decimals("0.01", 99, places=2)), min_size=1, max_size=5))
def test_what_is_at_stake_is_the_difference_at_the_bill_s_rate(rows):
    question = checked([row(*each) for each in rows], [line("L1", "Kerb", "m", "700", "20")])
    difference = (sum(count * length for count, length in rows) - 700) * 20
    assert (question.check.cost_change, question.at_stake) == (difference, abs(Decimal(difference)))


def test_questions_are_answered_closed_and_reopened_in_review(cli, server):
    server.model = by_role(navigator=[EVERY_KIND])
    cli(*RUN).ok()
    assert "no question" in cli("review", "r", "--close", "Q0.1", "--close", "Q9").refused
    assert "needs its text" in cli("review", "r", "--answer", "Q0.1").refused
    assert not cli.path("decisions.jsonl").exists()

    cli("review", "r", "--answer", "Q0.4=Width = 2.5 m", "--close", "Q0.5", "--by", "Designer").ok()
    assert "Answered by Designer" in words(page(cli))
    cli("review", "r", typed="a\nMeasured again\n").ok()
    answers = {each["id"]: (each["status"], each["answer"]) for each in cli.artefact("result")["questions"]}
    assert answers == {
        "Q0.1": ("open", None),
        "Q0.4": ("answered", "Width = 2.5 m"),
        "Q0.3": ("answered", "Measured again"),
        "Q0.5": ("closed", ""),
        "Q0.2": ("confirmed", None),
    }
    cli("review", "r", "--reopen", "Q0.5").ok()
    assert questions(cli)[0][:2] == ("Q0.5", "open")
    cli("run", BUNDLE, "--offline").ok()  # It reads the earlier runs' decisions.


def test_questions_follow_a_changed_bill(cli, server):
    bundle = shutil.copytree(BUNDLE, cli.folder / ID)
    server.model = by_role(navigator=[EVERY_KIND])
    cli("run", bundle, "--run-id", "r").ok()
    baseline = json.loads((bundle / "cost-baseline.json").read_text())
    baseline["lines"][5] |= {"quantity": "600", "amount": "67200.00"}
    baseline["lines"][8] |= {"description": "Kerbs"}
    (bundle / "cost-baseline.json").write_text(json.dumps(baseline | {"stated_total": None}))
    cli("report", "r").ok()
    assert {("Q0.4", "confirmed", "0.00"), ("Q0.3", "open", None)} < set(questions(cli))
    assert "the bill has lost the work of L9" in words(page(cli))


def test_a_run_without_a_proposal_says_why_and_what_would_help(cli, server):
    server.model = by_role(navigator=[EVERY_KIND, say("The plans are missing.")])
    transcript = cli(*RUN).ok().stdout
    headline = words(page(cli).select_one(".headline"))
    for text in (transcript, headline):
        assert "EUR 0.00" not in text and "found nothing that it could support" in text
        assert "The drawings, as the pack seems to have none" in text and "Q0.1: Where is the" in text
    assert "may cost more: EUR 11,200.00 is at stake" in headline and "The plans are missing." in words(page(cli))


def test_a_portfolio_lists_open_questions_and_expected_savings(cli, server):
    shutil.copytree(BUNDLE, cli.folder / "projects" / ID)
    odds = use(call("judge", decision="accept", reason="It holds.", likelihood=0.5))
    server.model = by_role(navigator=[use(SHORT, submit(SOIL))], checker=[odds])
    summary = cli("portfolio", "projects", "--run-id", "p").ok().stdout
    assert "EUR 11,200.00 at stake: Is it enough?" in summary and "Expected: about EUR 2,060." in summary
    assert "Is it enough?" in cli.path("portfolio.html", "p").read_text()
    assert cli.artefact("portfolio", "p")["totals"][0]["expected_saving"] == "2056.32"
    cli("review", f"p-{ID}", "--close", "Q0.1").ok()
    assert "Is it enough?" not in cli.path("portfolio.html", "p").read_text()
