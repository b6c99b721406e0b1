"""Decisions on the demo's run: P1.1r1 and P1.2 are rivals, P2.1 is a correction, and the checker rejected P3.1."""

import json
import resource
import shutil
import signal
from datetime import timedelta

import openpyxl
import pytest

from support.models import BLOCKS, CONCRETE, DEMO, ID, SOIL, by_role, submit
from support.portfolios import thrifty, write_pack
from support.server import call, use

SCRIPTED = (ID, "--script", DEMO / "script.json", "--run-id", "s")


def decisions(cli, run_id="r"):
    return [json.loads(line) for line in cli.path("decisions.jsonl", run_id).read_bytes().splitlines()]


def proposals(cli, run_id="r"):
    return {each["id"]: each for each in cli.artefact("result", run_id)["proposals"]}


def proposed_and_accepted(cli, run_id="r"):
    result = cli.artefact("result", run_id)
    return result["totals"][0]["saving"], result["accepted_totals"][0]["saving"]


def write(cli, proposal):
    (cli.folder / "changed.json").write_text(json.dumps(proposal))
    return "changed.json"


def change_line(cli, line_id, **fields):
    path = cli.folder / ID / "cost-baseline.json"
    baseline = json.loads(path.read_bytes())
    next(line for line in baseline["lines"] if line["id"] == line_id).update(fields)
    path.write_text(json.dumps(baseline))


def test_a_rejection_lets_the_rival_in_and_leaves_the_run_as_it_was(finished):
    records = finished.path("records.jsonl").read_bytes()
    ended = finished("review", "r", "--reject", "P1.1r1", "--why", "Heritage setting", "--who", "client").ok()

    assert "Proposed saving: EUR 28,372.64" in ended.stdout and "P1.1r1 rejected by client," in ended.stdout
    assert proposed_and_accepted(finished) == ("28372.64", "0.00")
    assert proposals(finished)["P1.2"]["status"] == "selected"
    (decision,) = decisions(finished)
    assert (decision["who"], decision["why"], decision["when"][-6:]) == ("client", "Heritage setting", "+00:00")
    assert "Heritage setting" in finished.path("report.html").read_text("utf-8")
    assert finished.path("records.jsonl").read_bytes() == records
    assert finished("replay", "r", "--check").ok().stdout == (finished.folder / "stdout").read_text("utf-8")


def test_a_person_outranks_the_selection_and_the_checker_and_a_condition_is_not_an_acceptance(finished):
    finished("review", "r", "--accept", "P1.2", "--accept", "P3.1", "--conditional", "P2.1", "--reason", "Survey").ok()
    assert proposals(finished)["P1.1r1"]["status"] == "excluded"
    assert proposed_and_accepted(finished) == ("45172.64", "41060.00")


def test_of_two_accepted_rivals_only_the_larger_counts_and_the_other_is_named(finished):
    ended = finished("review", "r", "--accept", "P1.2", "--accept", "P1.1r1", "--defer", "P2.1").ok()
    assert proposed_and_accepted(finished) == ("26707.20", "26707.20")
    for text in (ended.stdout, finished.path("report.html").read_text("utf-8")):
        assert "P1.2 is accepted, but not in the accepted total" in text


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--reject", "P1.2"], "needs a reason"),
        (["--conditional", "P1.2", "--reason", " "], "needs a reason"),
        (["--defer", "P9"], "It has: P1.1r1, P1.2"),
        (["--defer", "P1.1"], "replaced by P1.1r1"),
        (["--defer", "P2.1"], "2 decisions"),
        (["--modify", "P1.2=changed.json"], "does not validate"),
        (["--reject", "P1.2", "--reason", "a", "--reject", "P3.1", "--reason", "b"], "one --reason"),
    ],
)
def test_one_wrong_option_records_nothing(finished, options, complaint):
    write(finished, BLOCKS | {"remove": [{"line_id": "L6", "quantity": 5000}]})
    assert complaint in finished("review", "r", "--accept", "P2.1", *options).refused
    assert not finished.path("decisions.jsonl").exists()


def test_a_modification_is_priced_by_code_and_outlives_a_later_acceptance(finished):
    own = proposals(finished)["P1.1r1"]["proposal"]
    finished("review", "r", "--modify", f"P1.1r1={write(finished, own | {'implementation_cost': 2500})}").ok()
    assert "accepted as modified" in finished("review", "r", "--accept", "P1.1r1").ok().stdout
    assert proposed_and_accepted(finished) == ("29819.84", "25707.20")


def test_an_accepted_proposal_waits_for_one_that_it_requires(finished):
    finished("review", "r", "--modify", f"P2.1={write(finished, SOIL | {'requires': ['P1.1r1']})}").ok()
    assert proposed_and_accepted(finished) == ("30819.84", "0.00")
    finished("review", "r", "--accept", "P1.1r1").ok()
    assert proposed_and_accepted(finished) == ("30819.84", "30819.84")


def test_the_walk_asks_again_until_an_answer_holds_and_edits_figures(finished):
    too_much, fewer = ["m", "", "9000", *[""] * 5], ["m Keep the entrance", "", "4,00", "400", "400", "", "", "12", ""]
    answers = ["yes", *too_much, *fewer, "r", "", "Two layers are wanted", "s"]
    ended = finished("review", "r", typed="\n".join(answers)).ok()

    assert "Not recorded: the change to P1.1r1 does not validate" in ended.stderr and "[a]ccept" not in ended.stdout
    assert [(each["proposal_id"], each["decision"], each["why"]) for each in decisions(finished)] == [
        ("P1.1r1", "modify", "Keep the entrance"),
        ("P2.1", "reject", "Two layers are wanted"),
    ]
    # (400 × 112 − 400 × 58 − 165 × 12) × 1.12 − 1,500
    assert proposed_and_accepted(finished) == ("20474.40", "20474.40")


def test_a_signal_loses_no_decision(finished):
    process = finished.start("review", "r")
    process.stdin.write(b"accept\n")
    process.stdin.flush()
    next(line for line in process.stderr if line.startswith(b"[2/3]"))
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 143
    assert "Go on with: costscout review r" in finished.finish(process).line("run stopped: ")
    assert proposed_and_accepted(finished) == ("30819.84", "26707.20")


def test_others_decide_while_a_review_waits_at_its_prompt(finished):
    process = finished.start("review", "r")
    next(line for line in process.stderr if line.startswith(b"[1/3]"))
    finished("review", "r", "--defer", "P1.1r1", "--accept", "P2.1", "--by", "Architect").ok()
    ended = finished.finish(process, "accept\naccept\nskip\n").ok()

    assert "Not recorded: P1.1r1 has changed since you saw it. Deferred by Architect." in ended.stderr
    assert "P2.1 was decided on meanwhile. Accepted by Architect." in ended.stderr
    assert [(each["proposal_id"], each["decision"]) for each in decisions(finished)] == [
        ("P2.1", "accept"),
        ("P1.1r1", "defer"),
        ("P1.1r1", "accept"),
    ]
    assert proposed_and_accepted(finished) == ("30819.84", "30819.84")


@pytest.mark.parametrize("going_on", ["resume", "review"])
def test_input_that_ends_early_stops_a_run_that_can_be_finished(finished, going_on):
    assert "input ended at P2.1" in finished("run", *SCRIPTED, "--review", typed="a\n").stopped
    assert finished.artefact("result", "s")["stopped"]["kind"] == "input_ended"
    assert proposed_and_accepted(finished, "s") == ("30819.84", "26707.20")

    assert "[1/2] P2.1" in finished(going_on, "s", typed="a\nd\n").ok().stderr
    assert finished.artefact("result", "s")["completed"]
    assert proposed_and_accepted(finished, "s") == ("30819.84", "30819.84")
    assert finished("replay", "s").ok().stdout.endswith("Finished.\n")


def test_a_changed_baseline_reopens_decisions_and_reprices_for_good(finished):
    changed = write(finished, CONCRETE | {"implementation_cost": 2000})
    finished("review", "r", "--modify", f"P1.1r1={changed}", "--accept", "P2.1").ok()
    change_line(finished, "L6", rate="100", amount="50000")
    change_line(finished, "L4", description="Clay liner")

    assert "2 decisions are reopened" in finished("report", "r").ok().stdout
    now = proposals(finished)
    assert (now["P1.1r1"]["saving"], now["P1.1r1"]["reopened"]) == (
        "21520.00",
        True,
    )  # (50,000 − 29,000) × 1.12 − 2,000
    assert now["P2.1"]["saving"] is None and 'is now "Clay liner"' in now["P2.1"]["reason"]
    assert proposed_and_accepted(finished) == ("17540.00", "0.00")
    assert "no longer validates" in finished("review", "r", "--accept", "P2.1").refused

    shutil.rmtree(finished.folder / ID)
    assert "out of reach" in finished("review", "r", "--accept", "P1.1r1").ok().stderr
    assert proposed_and_accepted(finished) == ("21520.00", "21520.00")
    assert finished("replay", "r").ok().stdout == (finished.folder / "stdout").read_text("utf-8")


def test_changed_terms_reopen_too_and_a_moved_bundle_is_found_with_an_option(finished):
    finished("review", "r", "--accept", "P2.1").ok()
    (finished.folder / "away").mkdir()
    moved = (finished.folder / ID).rename(finished.folder / "away" / ID)
    (moved / "terms.toml").unlink()
    assert "--bundle" in finished("review", "r", "--modify", f"P2.1={write(finished, SOIL)}").refused

    finished("report", "r", "--bundle", moved).ok()
    soil = proposals(finished)["P2.1"]
    assert (soil["saving"], soil["decision"], soil["reopened"]) == ("3672.00", None, True)


def test_a_raw_pack_given_as_the_bundle_is_imported_again_with_its_new_terms(cli, server):
    (pack := cli.folder / "tender").mkdir()
    (pack / "prices.csv").write_text("Item,Description,Unit,Quantity,Rate,Amount\n1,Turf,m2,500,8.00,4000.00\n")
    (pack / "grass.md").write_text("# Grass\n\nThe turf may be left out altogether.\n")
    cut = {
        "title": "No turf",
        "kind": "scope_cut",
        "rationale": "It is optional.",
        "remove": [{"line_id": "L1", "quantity": 500}],
        "evidence": [{"path": "grass.md", "quote": "The turf may be left out altogether."}],
    }
    server.model = by_role(navigator=[use(call("quick_validate", bundle_id="tender", proposal=cut))])
    cli("run", "tender", "--currency", "EUR", "--run-id", "r").ok()
    assert "Accepted saving: EUR 4,000.00" in cli("review", "r", "--accept", "P0.1", "--bundle", "tender").ok().stdout

    (pack / "terms.toml").write_text('markups = [{name = "overhead", percent = 10}]')
    assert "1 decision is reopened" in cli("report", "r", "--bundle", "tender").ok().stdout
    assert proposed_and_accepted(cli) == ("4400.00", "0.00")


def test_the_terminal_says_that_a_run_is_unfinished_and_that_nothing_is_left_to_ask(finished):
    assert finished("run", *SCRIPTED, "--review", typed="a\n").stopped
    assert "! Unfinished: The review's input ended early." in finished("report", "s").ok().stdout
    ended = finished("review", "s", typed="a\na\n").ok()
    assert "Unfinished" not in ended.stdout and "No proposal awaits" not in ended.stderr
    assert "No proposal awaits a decision" in finished("review", "s").ok().stderr


def test_a_later_run_is_told_what_was_rejected_and_why(finished, server):
    finished("review", "r", "--reject", "P2.1", "--reason", "The bank needs both layers").ok()
    server.model = by_role(navigator=[use(submit(SOIL))])
    finished("run", ID, "--run-id", "later").ok()

    assert SOIL["title"] in server.requests[0].text and "The bank needs both layers" in server.requests[0].text
    assert json.loads(server.requests[1].results[0])["decision"] == "rejected"
    assert "The bank needs both layers" in finished.path("report.html", "later").read_text("utf-8")


def test_an_explored_proposal_counts_only_once_it_is_accepted(finished):
    finished("explore", *SCRIPTED).ok()
    finished("review", "s", "--accept", "P2.1").ok()
    assert proposals(finished, "s")["P1.1"]["status"] == "undebated"
    assert proposed_and_accepted(finished, "s") == ("4112.64", "4112.64")
    assert "Not debated." in finished.path("report.html", "s").read_text("utf-8")


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def decided(cli):
    return {name: each["decision"] for name, each in proposals(cli).items() if each["decision"]}


def add_comment_to_terms(cli):
    terms = cli.folder / ID / "terms.toml"
    terms.write_text(f"# Agreed on Monday.\n{terms.read_text()}")


def add_document(cli):
    (cli.folder / ID / "minutes.md").write_text("# Minutes\n\nNothing was agreed.\n")


def rename_specifications(cli):
    (cli.folder / ID / "specs").rename(cli.folder / ID / "specification-rev-b")


@pytest.mark.parametrize(
    "change",
    [
        lambda cli: change_line(cli, "L1", rate="1", amount="1"),
        add_comment_to_terms,
        add_document,
        rename_specifications,
    ],
)
def test_decisions_outlive_changes_that_do_not_touch_them(finished, change):
    changed = write(finished, CONCRETE | {"implementation_cost": 2000})
    finished("review", "r", "--modify", f"P1.1r1={changed}", "--reject", "P2.1", "--reason", "No").ok()
    before = proposed_and_accepted(finished)
    change(finished)
    finished("report", "r").ok()
    assert (proposed_and_accepted(finished), decided(finished)) == (before, {"P1.1r1": "modify", "P2.1": "reject"})


def test_a_rejection_stands_when_its_own_line_changes_and_bars_the_idea_later(finished, server):
    finished("review", "r", "--reject", "P2.1", "--defer", "P1.2", "--reason", "No").ok()
    change_line(finished, SOIL["remove"][0]["line_id"], rate="99", amount="990000")
    change_line(finished, "L6", rate="100", amount="50000")
    finished("report", "r").ok()
    assert decided(finished) == {"P1.2": "defer", "P2.1": "reject"}
    server.model = by_role(navigator=[use(submit(SOIL))])
    finished("explore", ID, "--run-id", "later").ok()
    assert "A person rejected this change before" in server.requests[1].results[0]


@pytest.mark.parametrize(
    "withdrawal", ["", "~~{}~~", "Addendum 2 deletes the following."], ids=["cut", "struck", "moved"]
)
def test_a_proposal_whose_clause_is_withdrawn_stops_counting_and_says_why(finished, withdrawal):
    finished("review", "r", "--accept", "P2.1").ok()
    cited = proposals(finished)["P2.1"]["citations"][0]
    document, before = finished.folder / ID / cited["path"], proposed_and_accepted(finished)
    original = document.read_text("utf-8")
    edit(document, cited["quote"], withdrawal.format(cited["quote"]))
    if "Addendum" in withdrawal:
        (finished.folder / ID / "addendum-2.md").write_text(f"# Addendum 2\n\nDelete: {cited['quote']}\n", "utf-8")

    assert "these stop counting: P2.1" in finished("report", "r").ok().stdout
    soil, page = proposals(finished)["P2.1"], finished.path("report.html").read_text("utf-8")
    assert (soil["saving"], soil["reopened"]) == (None, True) and "is withdrawn" in soil["reason"]
    assert proposed_and_accepted(finished)[1] == "0.00" and "is withdrawn" in page
    assert f"<mark>{cited['quote']}" not in page and cited not in soil["citations"]

    document.write_text(original, "utf-8")
    finished("report", "r").ok()
    assert proposed_and_accepted(finished) == before


def test_an_acceptance_reopens_when_the_sentence_around_its_quote_changes(finished):
    quote = {"path": "note.md", "quote": "the soil may be left out"}
    (note := finished.folder / ID / "note.md").write_text("On the bank the soil may be left out in places. Thanks.")
    finished("review", "r", "--modify", f"P2.1={write(finished, SOIL | {'evidence': [quote]})}").ok()
    edit(note, "Thanks.", "Kind regards.")
    finished("report", "r").ok()
    assert decided(finished) == {"P2.1": "modify"}
    edit(note, "in places", "nowhere")
    finished("report", "r").ok()
    assert proposals(finished)["P2.1"]["reopened"]


@pytest.mark.parametrize("command", ["report", "resume"])
def test_terms_that_are_added_to_a_raw_pack_later_apply(cli, server, command):
    write_pack(cli.folder / "tender")
    server.model = thrifty
    budget = ("--max-turns", 9) if command == "report" else ("--review",)
    cli("run", "tender", "--run-id", "r", *budget)
    assert proposals(cli)["P1.1"]["saving"] == "5000.00"
    (cli.folder / "tender/terms.toml").write_text('locked_lines = ["L1"]')
    cli(command, "r", typed="s\n").ok()
    assert proposed_and_accepted(cli) == ("0.00", "0.00") and "locked L1" in proposals(cli)["P1.1"]["reason"]


def test_on_a_full_disk_no_decision_of_a_command_is_recorded(finished):
    finished("review", "r", "--defer", "P1.2").ok()
    room = int(finished.path("decisions.jsonl").stat().st_size * 2.5)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    ended = finished.in_own_process("review", "r", "--accept", "P1.1r1", "--accept", "P2.1", preexec_fn=fill_disk)
    assert "cannot write" in ended.stopped
    finished("report", "r").ok()
    assert decided(finished) == {"P1.2": "defer"}


@pytest.mark.parametrize("has_note", [True, False], ids=["this release", "the first release"])
def test_an_edited_workbook_is_kept_and_replaced_files_keep_their_permissions(finished, has_note):
    outbox = finished.folder / "outbox"
    if not has_note:
        shutil.rmtree(outbox / ".written")
    finished("review", "r", "--accept", "P2.1").ok()
    assert not list(outbox.glob("*edited*"))
    if not has_note:
        shutil.rmtree(outbox / ".written")
    book = openpyxl.load_workbook(finished.path("report.xlsx"))
    book["Summary"]["F1"] = "My note"
    book.properties.modified += timedelta(hours=1)
    book.save(finished.path("report.xlsx"))
    mine, files = finished.path("report.xlsx").read_bytes(), list(outbox.glob("r-*"))
    for path in files:
        path.chmod(0o600)

    assert "kept as outbox/r-report-edited-1.xlsx" in finished("review", "r", "--accept", "P1.1r1").ok().stderr
    finished("report", "r").ok()
    assert [path.read_bytes() for path in outbox.glob("*edited*")] == [mine]
    assert openpyxl.load_workbook(finished.path("report.xlsx"))["Summary"]["F1"].value is None
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
