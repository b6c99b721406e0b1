"""Adding, listing and removing, and what the store's file survives."""

import json
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from support.cli import IMPORT_PATH
from support.histories import ITEMS, made_up_contracts, plain_rows, write_plain

BIDS = {"Alder Ltd": 1.2, "Birch Ltd": 1.0, "Engineer's Estimate": 0.5}


def tabulation(path, bids=BIDS, date="", scale=1):
    """A long table, with a row for each bidder and item."""
    rows = [
        [
            name,
            code,
            description,
            unit,
            quantity * scale,
            f"{rate * times:.2f}",
            f"{quantity * scale * rate * times:.2f}",
            date,
        ]
        for name, times in bids.items()
        for code, description, unit, quantity, rate in ITEMS
    ]
    return write_plain(
        path, rows, ["Bidder", "Item", "Description", "Unit", "Quantity", "Unit price", "Amount", "Bid date"]
    )


def ranks(contract):
    return [(bid["rank"], bid["bidder"]) for bid in contract["estimates"] + contract["bids"]]


def test_a_tabulation_keeps_its_date_place_bidders_ranks_and_source(rates, held, tmp_path):
    rates(
        "add", tabulation(tmp_path / "quay.csv", date="March 4 2025"), "--date", "2025-03-04", "--place", "North"
    ).ok()
    (quay,) = held()
    assert (quay["contract"], quay["date"], quay["place"], quay["bids"][0]["source"]) == (
        "quay",
        "2025-03-04",
        "North",
        "quay.csv",
    )
    assert ranks(quay) == [(0, "Engineer's Estimate"), (1, "Birch Ltd"), (2, "Alder Ltd")]
    (item,) = json.loads(rates("show", "granite", "--json").ok().stdout)["items"]
    assert [(bid["bidder"], bid["rate"]) for bid in item["nearest"]] == [("Birch Ltd", "120")]
    assert item["p10"] and 110 < float(item["rate"]) < 130, "an estimate is no bid"


def test_a_date_that_is_lacking_or_ambiguous_is_asked_for(rates, held, tmp_path, monkeypatch):
    assert "a.csv: it states no date of letting. See --date" in rates("add", tabulation(tmp_path / "a.csv")).refused
    doubted = tabulation(tmp_path / "b.csv", date="08/06/2025", scale=2)
    assert "can be 2025-06-08 or 2025-08-06. See --date or --date-order" in rates("add", doubted).refused
    assert "can be" in rates("add", doubted, "--date", "08/06/2025").refused
    assert "b.csv: its date" in rates("add", doubted, "gone.csv", "a.csv", "--date", "2024-01-31").stderr
    rates("remove", "a").ok()
    rates("add", doubted, "--date-order", "mdy").ok()
    monkeypatch.setattr("costscout.cli.ingest._can_ask", lambda: True)
    assert "'soon' is no date" in rates("add", "a.csv", typed="soon\n2024-01-31\n").ok().stderr
    assert [(each["contract"], each["date"]) for each in held()] == [("a", "2024-01-31"), ("b", "2025-08-06")]
    assert "already held" in rates("add", "a.csv").ok().stdout
    assert "Held with another date" in rates("add", "a.csv", "--date", "2020-01-01").ok().stdout


def test_one_file_for_each_bidder_makes_one_contract(rates, held, tmp_path):
    (folder := tmp_path / "bids").mkdir()
    (folder / "photo.jpg").write_bytes(b"")
    for name, times in BIDS.items():
        tabulation(folder / f"{name}.csv", {name: times})
    assert "photo.jpg: nothing added" in rates("add", folder, "--date", "2025-03-04").ok().stdout
    (contract,) = held()
    assert ranks(contract) == [(0, "Engineer's Estimate"), (1, "Birch Ltd"), (2, "Alder Ltd")]
    rates("remove", "Birch Ltd.csv").ok()
    assert ranks(held()[0])[1:] == [(1, "Alder Ltd")]


def test_a_set_that_is_not_proven_is_left_out_until_it_is_confirmed(rates, held, tmp_path):
    (tmp_path / "bid.csv").write_text(
        "Description,Unit,Quantity,Rate,Amount\nKerb,m,10,5,50\nPipe,m,20,4,80\nTotal,,,,900\n"
    )
    assert "is not proven" in rates("add", "bid.csv", "--date", "2025-03-04").refused
    rates("add", "bid.csv", "--date", "2025-03-04", "--expect-total", "130").ok()
    assert held()[0]["bids"][0]["prices"] == 2


def test_adding_again_changes_nothing_whatever_the_names(rates, store, tmp_path):
    contracts, before = made_up_contracts(), store.read_bytes()
    renamed = [replace(each, name=f"Job {number}") for number, each in enumerate(contracts)]
    shortened = [[*row[:6], row[6].upper()[:12], *row[7:]] for row in plain_rows(renamed) if row[5] != "100"]
    for name, rows in (("same", plain_rows(contracts)), ("renamed", plain_rows(renamed)[::-1]), ("export", shortened)):
        assert "40 contracts already held" in rates("add", write_plain(tmp_path / f"{name}.csv", rows)).ok().stdout
    assert store.read_bytes() == before


def test_other_prices_for_a_bid_that_is_held_replace_nothing(rates, store, tmp_path):
    rows, before = plain_rows(made_up_contracts()[:1]), store.read_bytes()
    rows[3][-1] = "7.77"
    ended = rates("add", write_plain(tmp_path / "corrected.csv", rows))
    assert ended.code == 2 and "C-001 is held with other prices of" in ended.stderr
    assert store.read_bytes() == before


def test_contracts_with_equal_prices_stay_apart_in_one_file(rates, held, tmp_path):
    (first,) = made_up_contracts(1)
    path = write_plain(tmp_path / "lots.csv", plain_rows([first, replace(first, name="Lot 2")]))
    rates("add", path).ok(), rates("add", path).ok()
    assert [each["contract"] for each in held()] == ["C-001", "Lot 2"]


def test_currencies_are_kept_apart(rates, cli, tmp_path):
    rows = plain_rows(made_up_contracts(4))
    rates("add", write_plain(tmp_path / "a.csv", rows)).ok()
    crowns = [[*row[:-1], f"{float(row[-1]) * 11:.2f}"] for row in rows]
    assert "added 4 contracts" in rates("add", write_plain(tmp_path / "b.csv", crowns), "--currency", "nok").ok().stdout
    assert "completed 4 contracts" in rates("add", "a.csv", "--currency", "EUR").ok().stdout
    assert "holds prices in EUR, NOK; name one. See --currency" in rates("show", "kerb").refused
    euro, crown, pound = (
        json.loads(rates("show", "granite kerb", "--currency", code, "--json").ok().stdout)
        for code in ("EUR", "NOK", "GBP")
    )
    assert float(crown["items"][0]["rate"]) == pytest.approx(11 * float(euro["items"][0]["rate"]), rel=0.002)
    assert pound["items"] == [] and "other currencies are left out" in pound["history"]["notes"][0]


def test_removing_is_all_or_nothing_and_the_fit_follows(rates, held, store):
    assert "no contract or file 'C-04'" in rates("remove", "C-001", "C-04").refused
    assert len(held()) == 40
    assert "Removed 2 contracts with 6 bids" in rates("remove", "c 001", "C-040").ok().stdout
    assert json.loads(rates("show", "kerb", "--json").ok().stdout)["history"]["contracts"] == 38
    rates("remove", "past-bids.csv").ok()
    assert held() == [] and b"Granite" not in store.read_bytes()
    assert "has no contract" in rates("show", "kerb").ok().stdout
    assert "nothing to test" in rates("backtest").ok().stdout


def test_the_file_may_be_a_setting(cli, store, tmp_path):
    assert "--rates DB" in cli("rates", "list").refused
    assert "no price history at typo.db" in cli("rates", "list", "--rates", "typo.db").refused
    assert "40 contracts" in cli("rates", "list", env={"COSTSCOUT_RATES": "rates.db"}).ok().stdout
    (tmp_path / "costscout.toml").write_text('rates = "rates.db"')
    assert "40 contracts" in cli("rates", "list").ok().stdout
    assert not (tmp_path / "typo.db").exists()


def change(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: path.write_text("my notes"), "is not a costscout price history"),
        (lambda path: (path.unlink(), change(path, "CREATE TABLE bids (x)")), "is not a costscout price history"),
        (lambda path: change(path, "PRAGMA user_version = 2"), "was written by a later costscout"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is damaged"),
    ],
)
def test_another_file_is_refused_and_untouched(rates, store, tmp_path, spoil, reason):
    spoil(store)
    before, new = store.read_bytes(), write_plain(tmp_path / "new.csv", plain_rows(made_up_contracts(1, seed=2)))
    for arguments in (("add", new), ("list",), ("remove", "C-001"), ("show", "kerb"), ("backtest",)):
        assert reason in rates(*arguments).refused
    assert store.read_bytes() == before


@pytest.mark.parametrize(
    "statement", ["UPDATE fits SET method = 0", "UPDATE fits SET fit = x'00', observations = x'00'"]
)
def test_a_fit_of_another_release_is_made_anew(rates, store, statement):
    before = rates("show", "kerb").ok().stdout
    change(store, statement)
    assert rates("show", "kerb").ok().stdout == before


KILLED_WHILE_WRITING = """
import os, signal
from costscout.cli.app import main
from costscout.rates import adding

def refit(connection, currency):
    connection.execute("REPLACE INTO fits VALUES ('', 1, zeroblob(8000000), NULL)")  # more than SQLite keeps in memory
    os.kill(os.getpid(), signal.SIGKILL)

adding.refit = refit
main()
"""


@pytest.mark.parametrize("is_new", [False, True])
def test_a_kill_leaves_the_store_whole(rates, held, store, tmp_path, is_new):
    if is_new:
        store.unlink()
    before = [] if is_new else held()
    write_plain(
        tmp_path / "new.csv", plain_rows([replace(each, name=f"N{each.name}") for each in made_up_contracts(3, seed=2)])
    )
    arguments = [sys.executable, "-c", KILLED_WHILE_WRITING, "rates", "add", "new.csv", "--rates", store]
    assert subprocess.run(arguments, cwd=tmp_path, env={"PYTHONPATH": IMPORT_PATH}).returncode == -signal.SIGKILL
    assert store.stat().st_size > 4_000_000, "the file had been written to"
    assert held() == before
    rates("add", "new.csv").ok()
    assert len(held()) == len(before) + 3


def test_two_commands_may_add_at_once(cli, held, tmp_path):
    contracts = made_up_contracts(12)
    files = [write_plain(tmp_path / f"{start}.csv", plain_rows(contracts[start : start + 8])) for start in (0, 4)]
    for process in [cli.start("rates", "add", file, "--rates", "rates.db") for file in files]:
        cli.finish(process).ok()
    assert [len(each["bids"]) for each in held()] == [3] * 12
