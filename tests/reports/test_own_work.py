"""A person's own proposals and quantities."""

import json
import shutil

import pytest

from support.models import BUNDLE, ID, SOIL
from support.pages import page, words

TREES = {
    "title": "Smaller trees",
    "kind": "specification",
    "rationale": "The tree officer agreed on site.",
    "remove": [{"line_id": "L11", "quantity": 22}],
    "add": [
        {"description": "Limes", "unit": "nr", "quantity": 22, "rate": 900, "basis": "quote", "source": "A nursery"}
    ],
}


def add(cli, proposal, *more, run="r"):
    (cli.folder / "own.json").write_text(json.dumps(proposal))
    return cli("review", run, "--add", "own.json", "--by", "The QS", *more)


def entry(cli, name):
    return next(each for each in cli.artefact("result")["proposals"] if each["id"] == name)


@pytest.mark.parametrize("command", ["run", "explore"])
def test_an_offline_run_takes_a_proposal_that_rests_on_its_author_s_word(cli, command):
    cli(command, BUNDLE, "--offline", "--run-id", "r").ok()
    assert "Added as A1: Smaller trees" in add(cli, TREES).ok().stderr
    own, (totals,) = entry(cli, "A1"), cli.artefact("result")["totals"]
    assert (own["status"], own["author"], own["decision"]) == ("selected", "The QS", None)
    assert (totals["saving"], totals["evidenced_saving"], totals["expected_saving"]) == ("11088.00", "0.00", None)
    for part in ("Added by The QS", "Quotation from A nursery", "rests on its author's stated reason"):
        assert part in words(page(cli))
    assert "All of it comes from proposals with an unchecked quotation." in words(page(cli))
    assert "A1 already makes this change" in add(cli, TREES).refused
    cli("replay", "r").ok()


def test_it_competes_with_the_model_s_and_can_be_accepted_at_once(finished):
    rival = {name: SOIL[name] for name in ("title", "rationale")} | {"kind": "scope_cut", "excludes": ["P2.1"]}
    add(finished, rival | {"remove": [{"line_id": "L6", "quantity": 100}]}, "--accept", "A1").ok()
    assert [entry(finished, name)["status"] for name in ("A1", "P1.1r1", "P2.1")] == ["selected", *["excluded"] * 2]
    assert finished.artefact("result")["accepted_totals"][0]["saving"] == "12544.00"
    add(finished, TREES | {"requires": ["A1"]}).ok()
    finished("review", "r", "--set", "A2:L11=11").ok()
    assert (entry(finished, "A2")["saving"], entry(finished, "A2")["author"]) == ("5544.00", "The QS")


@pytest.mark.parametrize(
    ("wrong", "why"),
    [
        ({"remove": [{"line_id": "L11", "quantity": 23}]}, "23 cannot go"),
        ({"evidence": [{"path": "specs/planting.md", "quote": "Any tree will do."}]}, "not in specs/planting.md"),
        ({"rationale": " "}, "rationale is empty"),
        ({"saving": 5}, "code computes the saving"),
    ],
)
def test_a_person_does_not_overrule_the_validator(finished, wrong, why):
    assert why in add(finished, TREES | wrong, "--accept", "P2.1").refused
    assert not finished.path("decisions.jsonl").exists()


def test_it_is_priced_again_when_the_project_changes(finished):
    add(finished, TREES).ok()
    (finished.folder / ID / "terms.toml").write_text("")
    finished("report", "r").ok()
    assert entry(finished, "A1")["saving"] == "9900.00"
    add(finished, TREES | {"remove": [{"line_id": "L12", "quantity": 18}]}).ok()
    shutil.rmtree(finished.folder / ID)
    finished("report", "r").ok()
    assert (entry(finished, "A1")["saving"], entry(finished, "A2")["saving"]) == ("9900.00", "36900.00")


def test_a_run_on_several_projects_asks_which(cli):
    cli("run", BUNDLE, shutil.copytree(BUNDLE, cli.folder / "other"), "--offline", "--run-id", "r").ok()
    assert "--project" in add(cli, TREES).refused
    add(cli, TREES, "--project", "other").ok()
    assert [each["saving"] for each in cli.artefact("result")["totals"]] == ["0.00", "11088.00"]


@pytest.mark.parametrize(
    ("settings", "added", "saving"),
    [
        (["P1.1r1:L6=400"], ["400", "132"], "21065.76"),
        (["P1.1r1:L6=399,5"], ["399.5", "131.835"], "21037.55"),
        (["P1.1r1:L6=400", "P1.1r1:+2=100"], ["400", "100"], "21460.00"),
        (["P1.1r1:+2=0"], ["500"], "28740.00"),
    ],
)
def test_added_work_follows_a_quantity_that_is_set(finished, settings, added, saving):
    assert "Modified P1.1r1" in finished("review", "r", *(f"--set={each}" for each in settings)).ok().stderr
    changed = entry(finished, "P1.1r1")
    assert [item["quantity"] for item in changed["pricing"]["added"]] == added
    assert (changed["decision"], changed["saving"]) == ("modify", saving)


@pytest.mark.parametrize(
    ("setting", "why"),
    [
        ("P1.1r1:L6=501", "501 cannot go"),
        ("P1.1r1:L5=1", "It has: L6, +1, +2"),
        ("P1.1r1:L6=400 m2", "cannot be read"),
        ("P1.1r1:+2=1.250", "can be 1.25 or 1250"),
        ("P1.1r1:L6=1.250", "can be 1.25 or 1250"),
        ("P1.1r1=400", "takes ID:LINE=QUANTITY"),
        ("P2.1:L4=0", "removes nothing"),
    ],
)
def test_a_wrong_quantity_is_refused(finished, setting, why):
    assert why in finished("review", "r", "--set", setting).refused


def test_setting_a_quantity_back_gives_the_first_figures(finished):
    stakes = {"description": "Sets of stakes", "unit": "pack", "quantity": 3, "rate": 100, "basis": "assumption"}
    add(finished, TREES | {"add": [*TREES["add"], stakes]}).ok()
    saving = entry(finished, "A1")["saving"]
    for quantity in (11, 22):
        finished("review", "r", "--set", f"A1:L11={quantity}").ok()
    assert entry(finished, "A1")["saving"] == saving


def test_running_costs_follow_the_quantity(finished):
    for quantity, yearly in (("400", 96), ("250", 60), ("500", 120)):
        finished("review", "r", "--set", f"P1.1r1:L6={quantity}").ok()
        proposal = next(each for each in finished.artefact("result")["proposals"] if each["id"] == "P1.1r1")
        assert float(proposal["proposal"]["yearly_cost_change"]) == yearly
