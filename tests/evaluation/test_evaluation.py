"""Whole runs through the real command, and their scores."""

import json
import re
from dataclasses import replace
from decimal import Decimal

import pytest

from costscout.bundles.bundle import open_bundle
from costscout.costing.measures.money import show_money
from evaluation.__main__ import main
from evaluation.conftest import PAGES, SEED
from evaluation.scripts import SCRIPTS, Play, proposal_for, write_script
from support.cli import Ended
from support.models import by_role
from support.server import call, use


@pytest.fixture
def evaluate(cli, capfd, monkeypatch):
    monkeypatch.chdir(cli.folder)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", cli.url)

    def run(*arguments, seed=("--seed", SEED, "--pages", PAGES)):
        code = main(list(map(str, ["--outbox", "outbox", "--run-id", "r", *seed, *arguments])))
        return Ended(code, *capfd.readouterr())

    return run


@pytest.fixture
def by_hand(cli, bundles):
    def run(project, play):
        script = write_script(cli.folder / "script.json", project.name, play)
        cli("run", bundles[project.name], "--script", script, "--run-id", f"r-{project.name}").ok()

    return run


@pytest.fixture
def play(by_hand, evaluate, projects, bundles):
    def run(script, chosen=projects):
        for project in chosen:
            by_hand(project, SCRIPTS[script](project, bundles[project.name]))
        return evaluate(*(f"--project={project.name}" for project in chosen)).ok().stdout

    return run


def figure(printed, label):
    return int(re.search(rf"{label}:? (\d+)", printed)[1])


def test_the_good_script_finds_everything(play):
    printed = play("good")
    assert "A script, not a model: score 100%" in printed and "missed" not in printed
    assert "Shortfalls raised: 1 of 1, with 0 false alarms" in printed
    assert re.search(r"Brier score (0\.0*[1-9]\d*) on \d+ proposals, against \1 at best", printed)
    assert re.search(r"marked by the editor: ([4-9]) of \1", printed)
    assert figure(printed, "Traps fallen into") == figure(printed, "Selected without credit") == 0


def test_the_route_from_a_clause_to_its_one_amendment_misses_most_and_falls_into_traps(play, planted):
    printed = play("direct", [planted("amendment")[0]])
    assert 5 < figure(printed, "score") < 60 and figure(printed, "Traps fallen into") > 0


def test_without_the_editor_right_proposals_score_less(by_hand, evaluate, planted, bundles):
    project, _ = planted("parts")
    by_hand(project, replace(SCRIPTS["good"](project, bundles[project.name]), relations=[]))
    printed = evaluate("--project", project.name).ok().stdout
    assert figure(printed, "score") < figure(printed, "Planted value found") < 100
    assert re.search("marked by the editor: 0 of [2-9]", printed)


def test_the_bad_script_falls_into_every_trap(play, projects):
    chosen = [each for each in projects if each.name == "river-bridge" or each.key.shortfalls]
    printed, traps = play("bad", chosen), sum(len(project.key.traps) for project in chosen)
    assert "score 0%" in printed and f"Traps fallen into: {traps} of {traps}" in printed
    assert re.search(r"FELL INTO: L\d+, Class C for Class A", printed) and "Brier score 0.810" in printed
    assert "question missed" in printed


def test_the_lazy_script_scores_low(play, planted):
    printed = play("lazy", [planted("survey")[0]])
    assert figure(printed, "score") < 10 and figure(printed, "Traps fallen into") > 2


def test_whatever_is_selected_where_there_is_nothing_to_find_lowers_the_score(by_hand, evaluate, projects, bundles):
    empty, other = sorted(projects, key=lambda project: len(project.key.savings))[:2]
    by_hand(other, SCRIPTS["good"](other, bundles[other.name]))
    by_hand(empty, Play(SCRIPTS["bad"](empty, bundles[empty.name]).calls[:1]))
    printed = evaluate("--project", empty.name, "--project", other.name).ok().stdout
    assert f"{empty.name}: nothing to find" in printed
    assert 0 < figure(printed, "score") < figure(printed, "Planted value found") == 100


def test_a_take_off_must_be_right_to_count_and_one_on_a_sound_line_is_a_false_alarm(by_hand, evaluate, projects):
    project = next(each for each in projects if each.key.shortfalls)
    asking = {"kind": "quantity", "text": "Is it right?", "takeoff": [{"description": "A guess", "count": 99_999}]}
    lines = project.key.shortfalls[0].line, project.key.traps[0].line
    by_hand(project, Play([{"name": "raise_question", "arguments": asking | {"line_ids": [line]}} for line in lines]))
    printed = evaluate("--project", project.name).ok().stdout
    assert "question raised without the right figure" in printed and "raised: 0 of 1, with 1 false alarm\n" in printed


def test_a_live_model_and_its_odds_are_scored_after_the_debate_and_paid_for_once(evaluate, server, planted, bundles):
    project, saving = planted("drawing")
    bundle, lines = open_bundle(bundles[project.name]), project.baseline.by_id
    traps = project.key.traps[:3]
    proposals = [proposal_for(case, case.quantity or lines[case.line].quantity, bundle) for case in (saving, *traps)]
    sheet = next(path for path in bundle.paths() if path.startswith("drawings/"))
    proposals[0]["evidence"].append({"path": sheet, "region": [0.05, 0.1, 0.78, 0.8], "quote": "Symbols in the clear"})
    calls = [call("quick_validate", bundle_id=project.name, proposal=each) for each in proposals]
    judged = ("accept", 0.8), ("accept", 0.4), ("reject", 0.1), ("reject", None)
    verdicts = dict(zip((case.line for case in (saving, *traps)), judged, strict=True))

    def checker(request):
        decision, odds = verdicts[re.search(r"Change (L\d+)", request.task)[1]]
        return use(call("judge", decision=decision, reason="As I read it.", likelihood=odds))

    server.model = by_role(
        navigator=[
            use(call("view_page", bundle_id=project.name, path=sheet)),
            use(*json.loads(json.dumps(calls, default=str))),
        ],
        checker=[checker],
    )
    printed = evaluate("--project", project.name, "--model", "claude-sonnet-5-5").ok().stdout

    assert f"  found: {saving.line}," in printed and figure(printed, "Traps fallen into") == 1
    # Its consent is granted 3 times in 10: (0.3 × 0.2² + 0.7 × 0.8² + 0.4² + 0.1²) / 3, and a tenth is banked.
    assert saving.chance == 0.3
    assert "Brier score 0.210 on 3 proposals, against 0.070 at best and 0.090 without skill; 1 proposal with" in printed
    assert f"truly save {show_money(saving.value * Decimal('0.3'), project.baseline.currency)}" in printed
    assert "claude-sonnet-5-5: score" in printed and float(printed.rpartition("USD")[2]) > 0
    count = server.count
    assert evaluate("--project", project.name, seed=()).ok().stdout == printed and server.count == count


def test_a_prepared_project_is_run_by_hand_and_a_stopped_run_gives_no_overall_score(evaluate, cli):
    (command,) = re.findall("^costscout (.*)", evaluate("--prepare", "--project", "school").ok().stdout, re.MULTILINE)
    assert not cli.path("records.jsonl", "r-school").exists()
    (cli.folder / "mute.json").write_text('{"conversations": {}}')
    assert cli(*command.split(), "--script", "mute.json").stopped
    ended = evaluate("--project", "school", seed=())
    assert ended.code == 3 and "UNFINISHED" in ended.stdout and "Planted value" not in ended.stdout


def test_runs_are_never_scored_by_another_seed_s_labels(by_hand, evaluate, projects):
    by_hand(projects[0], Play([]))
    assert "not a run of this seed's" in evaluate(seed=("--seed", SEED + 1, "--pages", PAGES)).refused
    assert "is for other projects: seed 8" in evaluate().refused


def test_a_refused_order_gives_no_score(evaluate):
    ended = evaluate("--model", "house-model")
    assert "--token-budget" in ended.refused and "found" not in ended.stdout
