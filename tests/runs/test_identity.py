"""One outbox, several projects of one name, and projects that are revised, moved and copied."""

import json
import re
import shutil

import pytest

from costscout.ingest.pipeline import ingest
from costscout.records.log import create_log, read_records
from support.golden import GOLDEN
from support.portfolios import thrifty, write_pack, write_project
from support.server import say

SECRETS = ("isolation ward", "Infection control", "Concrete in place of granite")


def write_ingested(folder, **sizes):
    write_pack(folder.with_name("pack"), **sizes)
    ingest([folder.with_name("pack")], folder)


@pytest.fixture(params=[write_project, write_pack, write_ingested])
def write(request):
    return request.param


@pytest.fixture
def study(cli, server):
    server.model = lambda request: say("Noted.") if request.role == "chat" else thrifty(request)

    def of(project, *outbox):
        cli("run", project, "--run-id", "r", *outbox).ok()
        cli("review", "r", "--reject", "P1.1", "--reason", "Infection control forbids it", *outbox).ok()
        cli("chat", project, "--message", "What about the isolation ward?", *outbox).ok()

    return of


def told(cli, server, project, *outbox):
    """Which of the first project's secrets a chat on this one is sent."""
    cli("chat", project, "--message", "And now?", *outbox).ok()
    return tuple(secret for secret in SECRETS if secret in server.requests[-1].text)


@pytest.mark.parametrize("sizes", [{}, {"area": 700, "granite_rate": 95}], ids=["a copy", "another job"])
def test_two_projects_of_one_name_share_nothing(cli, server, study, write, sizes):
    write(cli.folder / "hospital/tender")
    write(cli.folder / "school/tender", **sizes)
    study("hospital/tender")
    before = server.count
    cli("run", "school/tender", "--run-id", "s").ok()
    assert "Infection control" not in server.requests[before].text + cli.path("report.html", "s").read_text()
    assert told(cli, server, "school/tender") == SECRETS[2:]  # its own run's title
    assert told(cli, server, "hospital/tender") == SECRETS
    assert "And now?" in (cli.folder / "outbox/chat/tender-2/conversation.jsonl").read_text()


def test_a_project_is_known_after_a_revision_and_a_move(cli, server, study, write):
    write(cli.folder / "hospital/tender")
    study("hospital/tender")
    write(cli.folder / "hospital/tender", granite_rate=120)
    (cli.folder / "hospital").rename(cli.folder / "archive")
    (cli.folder / "archive/tender").rename(cli.folder / "archive/wing-b")
    assert told(cli, server, "archive/wing-b") == SECRETS
    cli("run", "archive/wing-b", "--run-id", "again").ok()
    assert (
        "A person rejected this change before" in cli.artefact("exploration", "again")["quick_validations"][0]["reason"]
    )
    cli("review", "r", "--accept", "P1.1", "--bundle", "archive/wing-b").ok()
    assert cli.artefact("result")["accepted_totals"][0]["saving"] == "6000.00"


def test_another_job_in_a_projects_old_place_inherits_nothing(cli, server, study):
    write_project(cli.folder / "tender")
    study("tender")
    shutil.rmtree(cli.folder / "tender")
    shutil.copytree(GOLDEN / "format-1/millbrook-square", cli.folder / "tender")
    assert told(cli, server, "tender") == ()
    assert "holds another project" in cli("report", "r").ok().stderr
    assert "holds another project" in cli("report", "r", "--bundle", "tender").refused
    assert cli.artefact("result")["proposals"][0]["saving"] == "5000.00"


@pytest.mark.parametrize(
    ("sizes", "is_gone"), [({"granite_rate": 300}, False), ({"area": 700, "granite_rate": 300}, True)], ids=str
)
def test_a_moved_outbox_is_never_repriced_against_its_new_neighbour(cli, server, study, write, sizes, is_gone):
    write(cli.folder / "hospital/tender")
    write(cli.folder / "school/tender", **sizes)
    study("hospital/tender", "--outbox", "hospital/outbox")
    (cli.folder / "hospital/outbox").rename(cli.folder / "school/outbox")
    if is_gone:
        write(cli.folder / "school/tender", **sizes, turf=450)
        shutil.rmtree(cli.folder / "hospital")
    cli("report", "r", "--outbox", "school/outbox").ok()
    result = json.loads((cli.folder / "school/outbox/r-result.json").read_text())
    assert (result["repriced"], result["proposals"][0]["saving"]) == ([], "5000.00")
    assert told(cli, server, "school/tender", "--outbox", "school/outbox") == ()


@pytest.mark.parametrize("take", [shutil.copytree, shutil.move])
def test_a_project_that_goes_along_with_its_outbox_is_followed(cli, server, study, write, take):
    write(cli.folder / "hospital/tender")
    study("hospital/tender", "--outbox", "hospital/outbox")
    take(cli.folder / "hospital", cli.folder / "laptop")
    write(cli.folder / "laptop/tender", granite_rate=120)
    cli("report", "r", "--outbox", "laptop/outbox").ok()
    assert json.loads((cli.folder / "laptop/outbox/r-result.json").read_text())["proposals"][0]["saving"] == "6000.00"
    assert told(cli, server, "laptop/tender", "--outbox", "laptop/outbox") == SECRETS


def accepted(cli):
    return cli.artefact("result")["accepted_totals"][0]["saving"]


def insert_a_line(pack):
    head, *rows = (pack / "prices.csv").read_text().splitlines(keepends=True)
    (pack / "prices.csv").write_text("".join([head, "Bollards,nr,2,100,200\n", *rows]))


def test_a_revised_pack_keeps_its_line_ids_when_it_moves_and_its_run_follows_it(cli, server, study):
    write_pack(cli.folder / "tender")
    study("tender")
    cli("review", "r", "--accept", "P1.1").ok()
    insert_a_line(cli.folder / "tender")
    (cli.folder / "tender").rename(cli.folder / "wing-b")
    told(cli, server, "wing-b")
    assert "out of reach" not in cli("report", "r").ok().stderr
    assert (cli.artefact("result")["repriced"], accepted(cli)) == (["tender"], "5000.00")


def test_lines_have_their_old_ids_when_the_prices_come_back(cli, study):
    write_ingested(cli.folder / "tender")
    study("tender")
    cli("review", "r", "--accept", "P1.1").ok()
    assert "no longer among the sources: prices.csv" in cli("ingest", "pack/paving.md", "--out", "tender").ok().stdout
    cli("ingest", "pack", "--out", "tender").ok()
    cli("report", "r").ok()
    assert accepted(cli) == "5000.00"


def test_a_copy_that_was_used_beside_its_original_never_takes_its_place(cli, server, study, write):
    write(cli.folder / "a/tender")
    study("a/tender")
    shutil.copytree(cli.folder / "a", cli.folder / "b")
    cli("run", "b/tender", "--offline").ok()
    (cli.folder / "a").rename(cli.folder / "archive")
    assert (told(cli, server, "b/tender"), told(cli, server, "archive/tender")) == ((), SECRETS)


def test_a_chat_is_told_what_the_latest_run_is_worth_today_and_not_who_decided(cli, server, study):
    write_pack(cli.folder / "tender")
    study("tender")
    cli("review", "r", "--defer", "P1.1", "--by", "The quantity surveyor").ok()
    write_pack(cli.folder / "tender", granite_rate=120)
    told(cli, server, "tender")
    sent = server.requests[-1].text
    assert "EUR 6,000.00" in sent and "EUR 5,000.00" not in sent and "quantity surveyor" not in sent


def test_a_second_price_file_or_an_archived_edition_does_not_hide_a_withdrawn_clause(cli, study):
    write_pack(pack := cli.folder / "tender")
    study("tender")
    cli("review", "r", "--accept", "P1.1").ok()
    write_pack(pack / "rev-a", granite_rate=90)
    (pack / "paving.md").write_text("# Paving\n\nPaths are laid in granite setts.\n")
    cli("report", "r").ok()
    assert accepted(cli) == "0.00" and "New prices have come" in cli.path("report.html").read_text("utf-8")
    assert "2 priced sets" in cli("run", "tender", "--offline").refused


def test_a_pack_that_can_no_longer_be_ingested_gives_no_stale_report(cli, study):
    write_pack(pack := cli.folder / "tender")
    study("tender")
    with (pack / "prices.csv").open("a") as prices:
        prices.write("Total,,,,80000\n")
    ended = cli("report", "r")
    assert "cannot be ingested again" in ended.refused
    cli("report", "r", "--bundle", re.search(r"give (.*) as the bundle", ended.stderr)[1]).ok()


def test_a_run_of_the_first_release_finds_its_pack_by_the_hash_of_its_path(cli, server):
    write_pack(cli.folder / "jobs/tender")
    server.model = thrifty
    cli("run", "jobs/tender", "--run-id", "r").ok()
    records = read_records(cli.path("records.jsonl"))
    for path in (cli.path("records.jsonl"), cli.folder / "outbox/.places"):
        path.unlink()
    facts = records.started.bundles[0].model_copy(update={"sources": ()})
    with create_log(cli.path("records.jsonl"), records.started.model_copy(update={"bundles": (facts,)})) as log:
        for event in records.events:
            log.append(event)
    write_pack(cli.folder / "jobs/tender", granite_rate=120)
    assert "Proposed saving: EUR 6,000.00" in cli("report", "r").ok().stdout


@pytest.fixture
def two_bids(cli, server):
    """A pack whose first bid saves 5,000 and whose second, in `other/`, saves 9,000."""
    write_pack(cli.folder / "tender")
    write_pack(cli.folder / "other", granite_rate=150)
    server.model = thrifty
    return cli.folder / "tender"


def test_a_run_keeps_its_own_prices_when_a_later_run_picks_others(cli, two_bids):
    shutil.copy(cli.folder / "other/prices.csv", two_bids / "rival.csv")
    (cli.folder / "link").symlink_to(two_bids)
    cli("run", "link", "--pick", 1, "--run-id", "r").ok()
    assert "changed" not in cli("review", "r", "--accept", "P1.1").ok().stderr
    cli("run", "link", "--pick", 2, "--offline").ok()
    assert "changed" not in cli("report", "r").ok().stderr and accepted(cli) == "5000.00"
    (two_bids / "terms.toml").write_text('markups = [{name = "fee", percent = 10}]')
    for _ in range(2):
        assert "Proposed saving: EUR 5,500.00" in cli("report", "r").ok().stdout
    shutil.rmtree(cli.folder / "outbox/bundles")
    assert "Proposed saving: EUR 5,500.00" in cli("report", "r").ok().stdout


def test_a_schedule_from_outside_the_pack_is_never_dropped_in_silence(cli, two_bids):
    (two_bids / "prices.csv").rename(two_bids / "prices.bak")
    cli("run", "tender", "--schedule", "other/prices.csv", "--run-id", "r").ok()
    (cli.folder / "archive").mkdir()
    (cli.folder / "outbox").rename(cli.folder / "archive/outbox")
    assert "EUR 9,000.00" in cli("report", "r", "--outbox", "archive/outbox").ok().stdout
    shutil.rmtree(cli.folder / "other")
    assert "prices.csv is gone" in cli("report", "r", "--outbox", "archive/outbox").refused


def test_a_retyped_line_loses_no_rejection_and_can_be_accepted_again(cli, server, study):
    write_ingested(cli.folder / "tender")
    study("tender")
    for old, new in (("Granite setts", "GRANITE SETTS"), ("SETTS", "SETS")):
        prices = cli.folder / "pack/prices.csv"
        prices.write_text(prices.read_text().replace(old, new))
        cli("ingest", "pack", "--out", "tender").ok()
        if old == "Granite setts":
            assert "A person rejected this change before" in cli("explore", "tender").ok().stdout
    (cli.folder / "p.json").write_text(json.dumps(cli.artefact("result")["proposals"][0]["proposal"]))
    baseline = cli.folder / "tender/cost-baseline.json"
    baseline.write_text(re.sub(r'"id": "L4"', '"id": "L1"', baseline.read_text()))
    assert "no longer validates" in cli("review", "r", "--accept", "P1.1").refused
    cli("review", "r", "--modify", "P1.1=p.json").ok()
    assert accepted(cli) == "5000.00"


def test_a_chat_is_its_projects_after_an_edit_and_without_its_records(cli, server):
    server.model = lambda request: say("Noted.")
    for name in ("hospital", "school"):
        (cli.folder / name / ".tender").mkdir(parents=True)
        (cli.folder / name / ".tender/spec.md").write_text(f"The {name} has grey kerbs.")
    cli("chat", "hospital/.tender", "--message", "What about the isolation ward?").ok()
    (cli.folder / "hospital/.tender/spec.md").write_text("The hospital has gray kerbs.")
    shutil.rmtree(cli.folder / "outbox/chat/tender/records")
    assert (told(cli, server, "school/.tender"), told(cli, server, "hospital/.tender")) == ((), SECRETS[:1])


def test_an_acceptance_outlives_a_file_that_is_cut_at_another_place(cli, study):
    write_pack(pack := cli.folder / "tender")
    text = (pack / "paving.md").read_text().replace("Paths are", f"{'Ground is rolled. ' * 70}Paths are")
    (pack / "paving.md").write_text(f"{text}\n# Trees\n\nLimes are staked.\n")
    study("tender")
    cli("review", "r", "--accept", "P1.1").ok()
    before = accepted(cli)
    (pack / "paving.md").write_text(f"{text}\n# Trees\n\n{'Limes are staked. ' * 520}\n")
    cli("report", "r").ok()
    assert accepted(cli) == before != "0.00"
