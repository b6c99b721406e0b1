"""Real files from the corpus."""

import json
import statistics
from decimal import Decimal

import pytest

from costscout.costing.estimates.results import WantedWork
from costscout.rates.history import RateHistory


def test_a_letting_is_added_once_and_not_judged_against_itself(cli, rates, held, corpus):
    tabulation = corpus / "schedules" / "us-indot-bidtabs.xls"
    added = rates("add", tabulation, corpus / "schedules" / "us-airport-way-bidtab.xlsx", "--date-order", "mdy").ok()
    assert "added 24 contracts, 104 bids" in added.stdout and "added 1 contract, 4 bids, 1 estimate" in added.stdout
    bridge = next(each for each in held() if each["contract"] == "B-42780-A")
    assert (bridge["date"], bridge["place"], bridge["bids"][0]["total"]) == ("2025-08-06", "2", "3686941.16")
    arguments = (corpus / "schedules" / "us-airport-way-bidtab.xlsx", "--rates", "rates.db", "--json")
    used = json.loads(cli("price", *arguments).ok().stdout)["history"]
    assert (used["own"], used["later"], used["contracts"]) == (["us-airport-way-bidtab"], 24, 0)


def test_in_a_long_history_a_rate_without_a_place_lies_among_those_of_the_places(rates, corpus, tmp_path):
    """Only a long history shows a fit that has stopped before its overall level has settled."""
    rates("add", corpus / "history" / "indiana.csv.gz").ok()
    history, work = RateHistory(tmp_path / "rates.db"), WantedWork("Excavation, common", "CY", Decimal(5000))
    placed = [float(history.estimator(place=each).estimate(work).rate) for each in history.observations().places]
    assert float(history.estimator().estimate(work).rate) == pytest.approx(statistics.geometric_mean(placed), rel=0.05)
