"""`--pick lowest` takes the bid that `bids` ranks first, or refuses."""

import json

import pytest

from support.bids import ACME, BOLT, COLE, compared, files, priced, ranks, side_by_side, with_total, write_csv


def picked(cli, *sources):
    cli("ingest", *sources, "--out", "b", "--pick", "lowest").ok()
    return json.loads((cli.folder / "b/cost-baseline.json").read_text())["origin"]


@pytest.mark.parametrize("is_tabulated", [False, True])
def test_a_wrong_extension_does_not_make_a_bid_the_lowest(cli, is_tabulated):
    bids = {"acme": priced(ACME), "bolt": priced(BOLT)}
    bids["bolt"][2][5] = 4900
    table = side_by_side({name: with_total(rows) for name, rows in bids.items()})
    sources = [write_csv(cli.folder / "tab.csv", table)] if is_tabulated else files(cli, **bids)
    assert ranks(compared(cli, *sources)[0])[0][1] == "acme"
    origin = picked(cli, *sources)
    assert (origin["bidder"] or origin["file"]).startswith("acme")


def test_a_bid_that_a_slip_made_dearer_is_still_the_lowest(cli):
    acme = priced(ACME)
    acme[4][5] = 40_000
    table = write_csv(
        cli.folder / "tab.csv", side_by_side({"acme": with_total(acme), "bolt": with_total(priced(BOLT))})
    )
    (lowest,) = json.loads(cli("schedules", table, "--pick", "lowest", "--json").ok().stdout)
    assert (lowest["label"], lowest["total"], lowest["corrected_total"]) == ("acme", "140000.00", "104000.00")


def test_an_amount_without_a_rate_is_not_corrected_to_nothing(cli):
    bolt = priced(BOLT)
    bolt[2][4] = 0
    assert picked(cli, *files(cli, acme=priced(ACME), bolt=bolt))["file"] == "acme.csv"


@pytest.mark.parametrize("rows", [[["3", "Asphalt paving", "TON", 400, 98, 39_200]], []], ids=["reduced", "left out"])
def test_a_bid_in_its_own_file_that_is_lowest_only_for_less_work_is_refused(cli, rows):
    bolt = priced(BOLT)
    bolt[2:3] = rows
    sources = files(cli, acme=priced(ACME), bolt=bolt, cole=priced(COLE))
    assert "not for all of the work" in cli("ingest", *sources, "--out", "b", "--pick", "lowest").refused
