from decimal import Decimal

import pytest

from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.screening.price_gaps import item_rates, price_gaps


def buys(rate, quantity=100, description="Concrete kerb", unit="m", currency="EUR"):
    rate, quantity = Decimal(rate), Decimal(quantity)
    line = CostLine(id="L1", description=description, unit=unit, quantity=quantity, rate=rate, amount=quantity * rate)
    return item_rates(Baseline(lines=(line,)), currency)


def gaps(limit=10, **projects):
    return price_gaps(projects, limit)


def test_a_dear_line_is_held_against_the_median_of_the_others():
    (gap,) = gaps(a=buys(30), b=buys(32, description="CONCRETE, KERB", unit="lm"), c=buys(40), d=buys(80))
    assert (gap.project, gap.usual_rate, gap.ratio, gap.excess) == ("d", 32, Decimal("2.5"), 4800)


@pytest.mark.parametrize(
    ("cheap", "dear"),
    [
        (buys(30), buys(44)),
        (buys(30), buys(300, currency="NOK")),
        (buys(30), buys(300, unit="m2")),
        (buys(30, description="Trench < 2 m"), buys(300, description="Trench > 2 m")),
        (buys(30, 1, unit="each"), buys(300, 1, unit="each")),
        (buys(30, 2, unit="LS"), buys(300, 2, unit="LS")),
        (buys(30, description="Dayworks"), buys(300, description="Dayworks")),
        (buys("0.01"), buys(30)),
        (buys(1), buys(30)),
        (buys(-30), buys(30)),
        (buys(30, 0), buys(300)),
    ],
)
def test_what_is_alike_in_price_or_unlike_in_kind_is_no_gap(cheap, dear):
    assert gaps(a=cheap, b=dear) == []


def test_bulk_buyers_are_peers_only_for_want_of_others():
    assert gaps(a=buys(60, 10), b=buys(55, 12), c=buys(20, 5000), d=buys(21, 6000)) == []
    (gap,) = gaps(a=buys(60, 10), c=buys(20, 5000))
    assert gap.bulk_may_explain


def test_each_currency_keeps_its_largest_gaps_and_bulk_comes_last():
    found = gaps(
        limit=2,
        a=buys(30) + buys(10, description="Fence") + buys(10, 9000, description="Pipe"),
        b=buys(60) + buys(90, description="Fence") + buys(900, description="Pipe"),
        c=buys(3, currency="NOK"),
        d=buys(6, currency="NOK"),
    )
    listed = [(gap.currency, gap.description) for gap in found]
    assert listed == [("EUR", "Fence"), ("EUR", "Concrete kerb"), ("NOK", "Concrete kerb")]
    assert [float(gap.excess) for gap in found] == pytest.approx([8000, 3000, 300], rel=0.1)


def test_a_rate_is_held_against_what_its_quantity_would_cost():
    """The others show that ten times the quantity halves the rate."""
    others = {f"p{n}": buys(round(100 * (1.3**n) ** -0.3, 2), round(10 * 1.3**n)) for n in range(24)}
    assert gaps(**others) == []
    (gap,) = gaps(**others, large=buys(50, 1000))
    assert (gap.project, float(gap.usual_rate)) == ("large", pytest.approx(25, rel=0.1))
    assert gap.usual_rate < gap.p90 < gap.rate


def test_any_two_of_many_projects_are_compared():
    alone = {f"p{n:02}": buys(30, description=f"Item {n}") for n in range(1, 36)}
    (gap,) = gaps(p00=buys(30), **alone, p36=buys(90))
    assert (gap.project, gap.peers[0].project) == ("p36", "p00")
