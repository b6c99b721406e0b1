"""The checker's odds and corrections, the editor, and the budget, through the real command."""

import json
import shutil

import openpyxl
import pytest

from support.models import BLOCKS, BUNDLE, CONCRETE, DEMO, ID, SOIL, by_role, submit
from support.pages import page, words
from support.server import call, error, refuse, say, use

RUN = ("run", BUNDLE, "--run-id", "r")


def part_of_the_paths(title, quantity):
    return SOIL | {"title": title, "kind": "scope_cut", "remove": [{"line_id": "L6", "quantity": quantity}]}


NORTH, SOUTH = part_of_the_paths("Omit the north path", 300), part_of_the_paths("Omit the south path", 150)


def study(*proposals, odds=(), **roles):
    def checker(request):
        number = int(request.task.split()[2].rstrip(",")[3:]) - 1
        given = {"likelihood": odds[number]} if odds else {}
        return use(call("judge", decision="accept", reason="It holds.", **given))

    return by_role(**{"navigator": [use(*map(submit, proposals))], "checker": [checker]} | roles)


def relate(relation, *ids):
    return use(call("relate", ids=ids, relation=relation, reason="By the take-off."))


def totals(cli):
    return cli.artefact("result")["totals"][0]


def counted(cli):
    return [each["id"] for each in cli.artefact("result")["proposals"] if each["status"] == "selected"]


def test_an_acceptance_counts_as_certain_and_then_leads(cli, server):
    server.model = study(CONCRETE, SOIL, odds=[0.5, 0.9])
    assert "about EUR 18,100 expected" in cli(*RUN).ok().stdout
    assert (totals(cli)["saving"], totals(cli)["expected_saving"]) == ("32852.64", "18071.38")

    lines = cli("review", "r", "--accept", "P0.1").ok().stdout.splitlines()
    assert next(each for each in lines if " saving: " in each) == "  Accepted saving: EUR 28,740.00"
    assert (totals(cli)["expected_saving"], totals(cli)["p10"][:2]) == ("32441.38", "32")
    assert [each["likelihood"] for each in cli.artefact("result")["proposals"]] == [1, 0.9]
    assert words(page(cli).select_one(".headline")).startswith("Accepted saving EUR 28,740.00")


def test_without_odds_no_chance_is_claimed(cli, server):
    ranged = {"basis": "assumption", "source": None, "rate_low": 50, "rate_high": 70}
    server.model = study(CONCRETE | {"add": [CONCRETE["add"][0] | ranged]})
    text = cli(*RUN).ok().stdout + words(page(cli))
    assert "No odds were given" in text and "chance" not in text and "Expected" not in text
    assert (totals(cli)["expected_saving"], totals(cli)["evidenced_saving"]) == (None, "0.00")
    assert "22020.00 to 33220.00" in server.requests[-1].task


def test_a_checker_sees_the_others_and_mends_a_small_fault_itself(cli, server):
    def correcting(**correction):
        return use(
            call("judge", decision="accept", reason="Less.", conditions="Ask the designer.", correction=correction)
        )

    def checker(request):
        return correcting() if "P0.2," in request.task else correcting(remove=[{"line_id": "L6", "quantity": 400}])

    refused = [checker, correcting(remove=[{"line_id": "L6", "quantity": 900}]), correcting(evidence=[])]
    server.model = study(NORTH, SOUTH, checker=[*refused, correcting(remove=[{"line_id": "L6", "quantity": 250}])])
    assert "corrected as P0.1c1" in cli(*RUN).ok().stdout
    own = [each for each in server.requests if each.role == "checker" and "Proposal P0.1," in each.task]
    assert "P0.2: Omit the south path (also removes 150 of L6)" in own[0].task
    for request, why in zip(
        own[1:], ("raises what is claimed", "900 cannot go", "cannot change evidence"), strict=True
    ):
        assert why in request.results[0]
    first = cli.artefact("result")["proposals"][0]
    assert (first["id"], first["saving"], first["conditions"]) == ("P0.1c1", "31360.00", ["Ask the designer."])
    assert "maker" not in {each.role for each in server.requests}
    assert "It corrected P0.1, which would have saved EUR 37,632.00" in words(page(cli))
    cli("replay", "r", "--check").ok()


@pytest.mark.parametrize("likelihood", [60, -0.1, "likely", "NaN"])
def test_odds_outside_0_to_1_are_sent_back(cli, server, likelihood):
    server.model = study(SOIL, odds=[likelihood])
    cli(*RUN).ok()
    assert "likelihood: Input should be" in server.requests[-1].results[0]
    assert totals(cli)["expected_saving"] is None


@pytest.mark.parametrize(
    ("proposals", "editor", "expected"),
    [
        ((NORTH, SOUTH), [], ["P0.1"]),
        ((NORTH, SOUTH), [relate("independent", "P0.1", "P0.2")], ["P0.1", "P0.2"]),
        ((NORTH, CONCRETE), [relate("independent", "P0.1", "P0.2")], ["P0.1"]),
        ((NORTH, SOIL), [relate("same_work", "P0.1", "P0.2")], ["P0.1"]),
        ((NORTH, SOIL), [relate("same_work", "P0.1", "P9"), relate("same_work", "P0.1", "P0.1")], ["P0.1", "P0.2"]),
        ((NORTH, SOUTH), [refuse()] * 3, ["P0.1"]),
    ],
    ids=["silent", "independent", "past the line", "same work", "wrong ids", "declined"],
)
def test_the_editor_s_word_decides_what_adds_up(cli, server, proposals, editor, expected):
    server.model = study(*proposals, editor=editor)
    cli(*RUN).ok()
    assert counted(cli) == expected
    cli("replay", "r", "--check").ok()


def test_a_person_outranks_the_editor_but_not_the_line(cli, server):
    server.model = study(NORTH, SOUTH, editor=[relate("same_work", "P0.1", "P0.2")])
    cli(*RUN).ok()
    cli("review", "r", "--independent", "P0.1,P0.2", "--by", "QS").ok()
    assert totals(cli)["saving"] == "56448.00" and "QS: independent of P0.2" in words(page(cli))
    (cli.folder / "more.json").write_text(json.dumps(part_of_the_paths("Omit more", 250)))
    cli("review", "r", "--modify", "P0.2=more.json").ok()
    assert counted(cli) == ["P0.2"]
    assert "from 2 to" in cli("review", "r", "--same-work", "P0.1").refused


def test_there_is_no_editor_for_one_proposal_or_in_a_script_without_the_part(cli, server):
    server.model = study(SOIL)
    cli(*RUN).ok()
    script = json.loads((DEMO / "script.json").read_text())
    del script["conversations"]["editor"]
    (cli.folder / "script.json").write_text(json.dumps(script))
    cli("run", BUNDLE, "--script", "script.json", "--run-id", "s").ok()
    assert not [e for run in "rs" for e in cli.artefact("result", run)["conversations"] if e["role"] == "editor"]
    cli("replay", "s", "--check").ok()


def test_a_run_that_stops_in_the_editor_resumes_there(cli, server):
    together = relate("independent", "P0.1", "P0.2")
    server.model = study(NORTH, SOUTH, editor=[together, error(400, "invalid_request_error", "No")])
    assert cli(*RUN).stopped
    server.model, before = study(NORTH, SOUTH, editor=[together, say("Both paths go.")]), len(server.requests)
    assert "Editor: Both paths go." in cli("resume", "r").ok().stdout
    assert (len(server.requests) - before, counted(cli)) == (1, ["P0.1", "P0.2"])


TRUE = [
    "EUR 32,852.64 is identified, 5.8% of the baseline.",
    "Expect about EUR 18,100, or approx. 18,000.",
    "P0.1 changes 500 m2 of L6 under clause 3.2, saves €28.7k and has odds of 50%.",
    "The 2 proposals stand.",
]
FALSE = {
    "You will bank EUR 45,000.": "EUR 45,000",
    "P0.2 saves USD 4,112.64.": "USD 4,112.64",
    "That is 17% of the job.": "17%",
    "In all it is 99,999.": "99,999",
    "It changes 777 m2.": "777",
    "As its author says, it is worth EUR 61,000.": "EUR 61,000",
    "It saves EUR 500.": "EUR 500",
    "The kerbs are in P7.1.": "P7.1",
}


def test_code_checks_every_figure_of_the_summary(cli, server):
    boasting = CONCRETE | {"rationale": CONCRETE["rationale"] + " It is worth EUR 61,000."}
    server.model = study(
        boasting, SOIL, odds=[0.5, 0.9], editor=[say(" ".join([*TRUE[:2], *FALSE]) + "\n" + "\n".join(TRUE[2:]))]
    )
    transcript = cli(*RUN).ok().stdout
    (summary,) = cli.artefact("result")["summaries"]
    assert (summary["text"].replace("\n", " "), summary["unverified"]) == (" ".join(TRUE), list(FALSE.values()))
    assert not [each for each in FALSE if each in transcript + words(page(cli))]

    cli("review", "r", "--reject", "P0.2", "--reason", "Wanted").ok()
    assert TRUE[0] not in (text := words(page(cli))) and TRUE[2] in text and "before the review" in text


def test_the_editor_is_shown_rates_that_disagree_and_notes_them(cli, server):
    def at(rate, line_id):
        new = CONCRETE["add"][0] | {"basis": "assumption", "source": None, "rate": rate}
        return CONCRETE | {"remove": [{"line_id": line_id, "quantity": 500}], "add": [new]}

    server.model = study(at(58, "L6"), at(70, "L5"), editor=[relate("rates_disagree", "P0.1", "P0.2")])
    cli(*RUN).ok()
    assert "70 per m2 in P0.2, 58 in P0.1" in server.requests[-1].task
    assert counted(cli) == ["P0.1", "P0.2"] and "The editor: its rates disagree with P0.2" in words(page(cli))


def test_the_budget_gap_follows_the_review(cli, server):
    bundle = shutil.copytree(BUNDLE, cli.folder / ID)
    terms = (bundle / "terms.toml").read_text()
    (bundle / "terms.toml").write_text(f"budget = 545000\n{terms}")
    server.model = study(NORTH, CONCRETE, BLOCKS, SOIL, odds=[0.9, 0.3, 0.8, 0.9])
    transcript = cli("run", bundle, "--run-id", "r").ok().stdout
    assert "revised estimate EUR 570,442.88; budget EUR 545,000.00; remaining gap EUR 25,442.88." in transcript
    assert "accept P0.3, P0.4: EUR 28,372.64, with no scope cut" in transcript
    assert "Weighed by the checker's odds" not in transcript

    cli("review", "r", "--accept", "P0.4", "--reject", "P0.3", "--reason", "No blocks").ok()
    budget = totals(cli)["budget"]
    assert [budget[key] for key in ("accepted", "revised_estimate", "gap")] == ["4112.64", "566330.24", "21330.24"]
    assert budget["closing_set"] == ["P0.2"] and "Remaining gap 21,330.24" in words(page(cli))
    cells = {
        row[0]: row[1] for row in openpyxl.load_workbook(cli.path("report.xlsx"), data_only=True)["Summary"].values
    }
    assert (cells["Revised estimate"], cells["Remaining gap"]) == (566330.24, 21330.24)

    for figure, said in ((400000, "No set closes the gap"), (600000, "under the budget by EUR 33,669.76")):
        (bundle / "terms.toml").write_text(f"budget = {figure}\n{terms}")
        assert said in cli("report", "r").ok().stdout
    (bundle / "terms.toml").write_text(f"budget = 545.000\n{terms}")
    assert "write it in full" in cli("run", bundle, "--offline").refused


RANGED = CONCRETE["add"][0] | {"basis": "assumption", "source": None, "rate_low": 50, "rate_high": 110}


@pytest.mark.parametrize(
    ("proposal", "correction", "why"),
    [
        (NORTH, {"kind": "estimate_correction"}, "no longer counts as a scope_cut"),
        (NORTH, {"remove": [{"line_id": "L11", "quantity": 2}]}, "other work"),
        (CONCRETE | {"add": [RANGED]}, {"add": [RANGED | {"rate_high": 60}]}, "range starts higher"),
        (CONCRETE | {"add": [RANGED]}, {"add": [RANGED | {"rate_low": 1}]}, "range reaches higher"),
        (CONCRETE | {"yearly_cost_change": 500}, {"yearly_cost_change": 0, "risks": []}, "yearly cost is lower"),
    ],
)
def test_a_correction_claims_more_in_no_way(cli, server, proposal, correction, why):
    server.model = study(proposal, checker=[use(call("judge", decision="accept", reason="So.", correction=correction))])
    cli(*RUN).ok()
    assert why in server.requests[-1].results[0] and counted(cli) == ["P0.1"]


def test_after_award_the_owner_s_part_stands_under_the_headline(cli, server):
    bundle = shutil.copytree(BUNDLE, cli.folder / ID)
    (bundle / "terms.toml").write_text('stage = "after_award"\nowner_share_percent = 50\nbudget = 500000')
    server.model = study(NORTH, SOIL, odds=[0.5, 1])
    assert "The owner keeps about EUR 10,200 of what is expected" in cli("run", bundle, "--run-id", "r").ok().stdout
    cli("review", "r", "--accept", "P0.2").ok()
    assert "EUR 3,672.00 The owner keeps EUR 1,836.00 of what is accepted" in words(page(cli))
    assert "Accepted savings, the owner's share 1,836.00" in words(page(cli))
    assert "model's judgement" not in cli("review", "r", "--accept", "P0.1").ok().stdout + words(page(cli))


def test_of_two_equal_savings_the_likelier_counts(cli, server):
    server.model = study(
        NORTH,
        part_of_the_paths("Omit the south", 300)
        | {"add": [], "remove": [{"line_id": "L6", "quantity": 400}], "implementation_cost": 12544},
        odds=[0.4, 0.9],
    )
    cli(*RUN).ok()
    assert counted(cli) == ["P0.2"]


def test_the_summary_keeps_no_fragment_markup_or_rejected_idea(cli, server):
    lines = [
        "## Summary",
        "| a | b |",
        "- The paths go. It is worth approx. EUR 77,777. St. Mary's gains ７７７７７ EUR. Or ٧٧٧.",
        "Most is the topsoil (EUR 4,112.64).",
        "P0.2 is sound.",
    ]
    server.model = study(NORTH, SOIL, editor=[say("\n".join(lines))])
    cli(*RUN).ok()
    assert cli.artefact("result")["summaries"][0]["text"].splitlines() == ["The paths go.", *lines[3:]]
    cli("review", "r", "--reject", "P0.2", "--reason", "Wanted").ok()
    assert not any(line in words(page(cli)) for line in lines[3:])


def test_no_part_of_a_checker_s_declined_first_request_is_sent_again(cli, server):
    server.model = study(SOIL, checker=[refuse()])
    cli(*RUN).ok()
    first, fallback = (each for each in server.requests if each.role == "checker")
    assert "Already read for you" in first.text and first.messages == fallback.messages
    assert cli.artefact("result")["proposals"][0]["status"] == "undebated"
