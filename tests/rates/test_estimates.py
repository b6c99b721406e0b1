"""The estimator and its backtest, on made-up histories whose truth is known."""

import json
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal

import pytest

from costscout.costing.estimates.backtest import backtest
from costscout.costing.estimates.results import WantedWork
from costscout.costing.price_sets import PricedLine
from costscout.rates.contracts import bid_price
from costscout.rates.history import RateHistory
from support.histories import FIRST_DAY, SLOPE, made_up_contracts, true_rate, write_history

KERB = WantedWork("Concrete kerb", "m", Decimal(600))


@pytest.fixture(scope="module")
def history(shared_store):
    return RateHistory(shared_store)


@pytest.fixture
def history_of(tmp_path):
    paths = (tmp_path / f"{number}.db" for number in range(9))
    return lambda contracts: RateHistory(write_history(next(paths), contracts))


def bill_of(contract, *, is_priced=False):
    return [
        PricedLine(
            None, None, each.description, each.unit, Decimal(each.quantity), Decimal(each.price) * is_priced, Decimal(0)
        )
        for each in contract.bids[-1].prices
    ]


@pytest.mark.parametrize("quantity", [100, 600, 3000])
def test_a_rate_follows_the_quantity(history, quantity):
    found = history.estimator().estimate(WantedWork("concrete  KERB", "lm", Decimal(quantity)))
    assert float(found.rate) == pytest.approx(true_rate("Concrete kerb", quantity, date(2024, 12, 12)), rel=0.1)
    assert found.p10 < found.rate < found.p90
    assert {bid.description for bid in found.nearest} == {"Concrete kerb"}
    assert quantity / 2.5 < found.nearest[0].quantity < quantity * 2.5


def test_a_rate_follows_the_place_and_ten_years_of_inflation(history_of):
    history = history_of(made_up_contracts(80, days=3650, inflation=0.08, north=1.4))
    last, later = FIRST_DAY + timedelta(3650), FIRST_DAY + timedelta(3650 + 1100)
    north, south = (history.estimator(date=last, place=place).estimate(KERB) for place in ("north", "South"))
    assert float(south.rate) == pytest.approx(true_rate(KERB.description, 600, last, 0.08), rel=0.1)
    assert float(north.rate / south.rate) == pytest.approx(1.4, rel=0.1)
    ahead = (estimator := history.estimator(date=later, place="South")).estimate(KERB)
    assert float(ahead.rate / south.rate) == pytest.approx(1.08**3, rel=0.08)
    assert ahead.p90 / ahead.p10 > south.p90 / south.p10
    assert "trend is carried forward" in estimator.used.notes[0]


def test_a_job_without_a_place_gets_the_average_place(history_of):
    contracts = made_up_contracts(200, north=2)
    history = history_of([each for number, each in enumerate(contracts) if each.place == "North" or number % 20 == 1])
    north, south, nowhere = (history.estimator(place=each).estimate(KERB).rate for each in ("North", "South", None))
    assert float(nowhere) == pytest.approx(float(north) ** (10 / 11) * float(south) ** (1 / 11), rel=0.03)


@pytest.mark.parametrize(
    ("work", "why", "nearest"),
    [
        (WantedWork("Mobilisation", "lump sum", Decimal(1)), "lump_sum", "Mobilisation"),
        (WantedWork("Mobilisation", "EACH", Decimal(1)), "lump_sum", "Mobilisation"),
        (WantedWork("Pipe, concrete, 450 mm", "m", Decimal(9), "601"), "unseen", "Pipe, concrete, 300 mm"),
        (WantedWork("Concrete kerb", "m3", Decimal(9)), "unseen", "Concrete kerb"),
        (WantedWork("Flagpole", "m", Decimal(9), "501"), "unseen", None),
        (WantedWork("Provisional sum for kerbs", "LS", Decimal(1)), "allowance", None),
        (WantedWork("Concrete kerb at the ramps", "m", Decimal(9), "501"), None, "Concrete kerb"),
        (WantedWork("Concretekerb", "m", Decimal(9)), None, "Concrete kerb"),
        (WantedWork("Concrete kerb, remove", "m", Decimal(9), "501"), "unseen", "Concrete kerb"),
        (WantedWork("Bonds", "%", Decimal(2)), "lump_sum", None),
        (WantedWork("Manhole, 1200 mm", "no.", Decimal(1)), None, "Manhole, 1200 mm"),
    ],
)
def test_what_gets_a_rate_and_what_only_comparables(history, work, why, nearest):
    found = history.estimator().estimate(work)
    assert (found.no_rate, found.rate is None) == (why, bool(why))
    assert next((bid.description for bid in found.nearest), None) == nearest


def test_the_shorter_the_history_the_wider_the_interval(history, history_of):
    contracts = [
        each for each in made_up_contracts() if KERB.description in {x.description for x in each.bids[0].prices}
    ]
    found = [each.estimator().estimate(KERB) for each in (*(history_of(contracts[:n]) for n in (1, 2, 5)), history)]
    widths = [each.p90 / each.p10 for each in found]
    assert widths == sorted(widths, reverse=True) and widths[0] > 5 and widths[2] > 2
    assert [each.observations for each in found[:3]] == [1, 2, 5]
    assert all(each.p10 < 45 < each.p90 for each in found)


@pytest.mark.parametrize("is_priced", [False, True])
def test_a_project_is_judged_without_its_own_bids_and_later_ones(history, history_of, is_priced):
    contracts = made_up_contracts()
    job = bill_of(contracts[20], is_priced=is_priced)
    estimator = history.estimator(job)
    assert (estimator.used.own, estimator.used.contracts, estimator.used.later) == (("C-021",), 20, 19)
    unknowing = history_of(contracts[19::-1]).estimator(job, date=contracts[20].date)
    assert estimator.estimate_all(job) == unknowing.estimate_all(job)
    assert history.estimator(job, date=date(2030, 1, 1)).used.contracts == 39


def test_an_ambiguous_date_counts_as_its_earlier_reading(history):
    assert history.estimator(stated_date="11/02/2024").used.last < date(2024, 2, 11)


def test_a_standing_list_of_quantities_is_no_sign_of_the_same_job(history_of):
    (first,) = made_up_contracts(1)

    def let_again(year):
        bids = [
            replace(bid, prices=[each._replace(price=each.price + str(year)) for each in bid.prices])
            for bid in first.bids
        ]
        return replace(first, date=date(2020 + year, 5, 1), bids=bids)

    history = history_of(years := [let_again(year) for year in range(1, 5)])
    assert history.estimator(bill_of(first)).used.contracts == 4
    assert history.estimator(bill_of(years[2], is_priced=True)).used.contracts == 2


def test_the_fit_for_a_cut_is_made_once(shared_store, monkeypatch):
    first = RateHistory(shared_store).estimator(date=date(2024, 2, 1)).estimate(KERB)
    monkeypatch.setattr("costscout.rates.history.fit", lambda seen: pytest.fail("fitted again"))
    assert RateHistory(shared_store).estimator(date=date(2024, 2, 1)).estimate(KERB) == first


def test_the_backtest_finds_the_intervals_calibrated(history_of):
    found = backtest(history_of(made_up_contracts(200, noise=0.3)).observations())
    assert (found.contracts, found.lines) == (100, 1000)
    assert 0.75 < found.inside_interval < 0.85 and 0.7 < found.totals_inside_interval < 0.95
    assert found.model.median_line < found.weighted_average.median_line


def test_the_backtest_sees_nothing_of_what_it_predicts(history_of):
    *earlier, last = made_up_contracts(2)
    bids = [
        replace(bid, prices=[each._replace(price=str(Decimal(each.price) * 100)) for each in bid.prices])
        for bid in last.bids
    ]
    found = backtest(history_of([*earlier, replace(last, bids=bids)]).observations())
    assert (found.contracts, found.inside_interval) == (1, 0) and found.model.money_weighted > 0.95


def test_the_backtest_of_a_short_history_says_what_it_can(rates, tmp_path):
    write_history(tmp_path / "rates.db", made_up_contracts(1))
    assert json.loads(rates("backtest", "--json").ok().stdout)["model"] is None
    write_history(tmp_path / "rates.db", made_up_contracts(5))
    stdout = rates("backtest").ok().stdout
    assert "Weighted average" in stdout and "too little to judge by" in stdout


def test_lump_sums_labelled_each_get_no_rate_and_move_no_other(history_of):
    contracts = made_up_contracts()
    for number, contract in enumerate(contracts):
        size = Decimal(2) ** (number % 5 - 2)
        for bid in contract.bids:
            cheaper = Decimal(f"{float(size) ** SLOPE:.3f}")
            bid.prices = [
                bid_price(*each[:3], Decimal(each.quantity) * size, Decimal(each.price) * cheaper)
                for each in bid.prices[1:]
            ]
            for name in ("Mobilisation", "Survey", "Traffic", "Clearing", *["Demolition"] * (1 + number % 3)):
                bid.prices.append(bid_price("", name, "EACH", Decimal(1), 20_000 * size))
    history = history_of(contracts)
    small, large = (history.estimator(job=[line]) for line in map(excavation, (3000, 300_000)))
    for name, quantity in (("Demolition", "1"), ("Mobilisation", "0.5")):
        assert large.estimate(WantedWork(name, "EACH", Decimal(quantity))).no_rate == "lump_sum"
    assert float(large.estimate(KERB).rate / small.estimate(KERB).rate) == pytest.approx(1, abs=0.15)
    assert [each.estimate(WantedWork("Survey", "EACH")).nearest[0].rate for each in (small, large)] == [5000, 80_000]
    assert large.lump_sum_share() == pytest.approx(0.2, abs=0.1)


def excavation(quantity):
    return PricedLine(None, None, "Excavation, common", "m3", Decimal(quantity), Decimal(0), Decimal(0))


def test_a_few_lines_of_a_contract_are_known_by_their_quantities(history):
    lines = [line for line in bill_of(made_up_contracts()[20]) if line.quantity > 100 and line.quantity % 10]
    assert history.estimator(lines[:3]).used.own == ("C-021",)
