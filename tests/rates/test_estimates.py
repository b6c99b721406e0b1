"""The estimator, on made-up histories whose truth is known."""

from datetime import date
from decimal import Decimal

import pytest

from costscout.costing.estimates.results import WantedWork
from costscout.rates.history import RateHistory
from support.histories import true_rate, write_history


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    return RateHistory(write_history(tmp_path_factory.mktemp("rates") / "rates.db"))


@pytest.mark.parametrize("quantity", [100, 600, 3000])
def test_a_rate_follows_the_quantity(history, quantity):
    found = history.estimator().estimate(WantedWork("concrete  KERB", "lm", Decimal(quantity)))
    assert float(found.rate) == pytest.approx(true_rate("Concrete kerb", quantity, date(2024, 12, 12)), rel=0.1)
    assert found.p10 < found.rate < found.p90
    assert {bid.description for bid in found.nearest} == {"Concrete kerb"}
