import json
from pathlib import Path

import pytest

FORMS = Path(__file__).parent / "forms"


def test_json_gives_money_as_strings(costscout):
    [listed] = json.loads(costscout("schedules", FORMS / "german-thousands.csv", "--json").ok().stdout)
    expected = {
        "pick": 1,
        "label": "german-thousands.csv",
        "lines": 3,
        "total": "527155.20",
        "stated_total": "527155.20",
    }
    assert listed.items() >= expected.items()


def test_the_listing_shows_a_difference_and_no_control_codes(costscout, tmp_path):
    (tmp_path / "bids.csv").write_text(
        ",,,\x1b[2J[red]Acme,,Bolt,\nDescription,Unit,Qty,Rate,Amount,Rate,Amount\nPit,nr,2,30,60,35,70\nTotal,,,,60,,75"
    )
    listing = costscout("schedules", "bids.csv").ok().stdout
    assert "[2J[red]Acme: 1 line, 60.00 (agrees with the stated total)" in listing
    assert "add up to 70.00, but it states 75.00" in listing
    assert "\x1b" not in listing


def test_a_file_without_a_schedule_is_refused(costscout, tmp_path):
    (tmp_path / "letter.txt").write_text("Dear bidder,")
    assert "--columns" in costscout("schedules", "letter.txt").refused
    assert "cannot read missing.csv" in costscout("schedules", "missing.csv").refused


@pytest.mark.parametrize(("kerbs", "ramp", "is_picked"), [("No Bid,No Bid", ",", False), (",", "9,90", True)])
def test_a_bid_that_leaves_out_work_is_not_the_lowest_but_one_for_an_alternative_is(
    costscout, tmp_path, kerbs, ramp, is_picked
):
    rows = [",,,,Acme,,Brown,", "Item,Description,Unit,Quantity,Rate,Amount,Rate,Amount"]
    rows += [f"{n},Paving of yard {n},m2,10,{n + 20},{n + 20}0,{n + 21},{n + 21}0" for n in (1, 3, 5, 7)]
    rows += [f"8,Granite kerbs,m,10,{kerbs},12,120", f"9,Concrete kerbs,m,10,{ramp},,"]
    (tmp_path / "bids.csv").write_text("\n".join(rows))
    result = costscout("schedules", "bids.csv", "--pick", "lowest")
    assert ("Acme" in result.stdout) == is_picked
    assert ("without 1 item that its rivals price" in result.stderr) != is_picked


def test_a_change_order_without_a_bid_quantity_is_no_part_of_the_bid(cli):
    rows = ["Item,Description,Unit,Bid Qty,Unit Price,Bid Amount,Final Qty,Paid Amount"]
    rows += ["1,Kerb,m,180,42,7560,200,8400", "2,Gully,nr,14,480,6720,14,6720", "3,Setts,m2,50,112,5600,48,5376"]
    (cli.folder / "final.csv").write_text("\n".join([*rows, "VO1,Remove culvert,sum,,8200,,1,8200"]))
    listing = cli("schedules", "final.csv").ok().stdout
    assert "19,880.00" in listing and "28,696.00" in listing


def test_a_folder_in_place_of_a_file_is_pointed_out(cli):
    (cli.folder / "tender").mkdir()
    for command in ("schedules", "bids"):
        assert "tender is a folder. Name the file" in cli(command, "tender").refused
