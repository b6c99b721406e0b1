from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costing.plaza import PLAZA, appraise, assumed, baseline_of, concrete, line, omit, paths
from costscout.costing.measures.money import rough
from costscout.costing.selection.totals import total
from costscout.costing.terms import Terms


def totals(*proposals, baseline=PLAZA, odds=None, **terms):
    chosen = [appraise(each, id=f"P{n}", baseline=baseline, terms=terms) for n, each in enumerate(proposals)]
    return total("plaza", baseline.currency, baseline.total, chosen, Terms(**terms), odds)


def ten_savings(description="Item {}", **terms):
    """Each saves at least 50, most likely 100 and at most 120."""
    baseline = baseline_of(*(line(f"L{n}", "Work", "ud", "1", "200") for n in range(10)))
    item = assumed(unit="ud", quantity=1, rate=100, rate_low=80, rate_high=150)
    proposals = [omit(f"L{n}", 1, add=[item | {"description": description.format(n)}]) for n in range(10)]
    return totals(*proposals, baseline=baseline, **terms)


def test_corrections_and_cuts_stand_apart_from_real_savings():
    result = totals(
        omit("L2", 106.599, kind="estimate_correction"),
        omit("L3", 110.55),
        paths(add=[assumed()], yearly_cost_change=-100),
        stage="after_award",
        owner_share_percent=50,
        discount_rate_percent=3,
        period_years=5,
    )
    assert result.model_dump(mode="json") == {
        "bundle_id": "plaza",
        "currency": "EUR",
        **dict.fromkeys(["saving", "p10", "p50", "p90"], "27312.00"),
        "baseline_total": "696387.08",
        "real_saving": "23915.00",
        "estimate_corrections": "1705.58",
        "scope_cuts": "1691.42",
        "owner_saving": "13656.00",
        "life_cycle_value": "457.97",
        "assumed_share": "0.8756",
        **dict.fromkeys(["baseline_with_markups", "unvalued_later_costs", "unvalued_yearly_costs"]),
        "correlation": "0.3",
        "flags": [],
        "evidenced_saving": "3397.00",
        **dict.fromkeys(["expected_saving", "expected_real_saving", "expected_estimate_corrections"]),
        **{"expected_scope_cuts": None, "without_odds": "0", "budget": None},
        **{"expected_owner_saving": None, "is_all_accepted": False, "could_save_more": None},
    }


def test_an_empty_set_saves_nothing():
    result = totals()
    assert (str(result.saving), str(result.p10), result.assumed_share, result.life_cycle_value) == (
        "0.00",
        "0.00",
        0,
        None,
    )


@pytest.mark.parametrize(("correlation", "p10"), [("0", 839), ("0.3", 781), ("1", 687)])
def test_correlation_widens_the_range(correlation, p10):
    result = ten_savings(correlation=correlation)
    assert result.saving == 1000
    assert abs(result.p10 - p10) < 3


def test_the_same_figures_on_every_machine():
    result = ten_savings()
    assert tuple(map(str, (result.p10, result.p50, result.p90))) == ("780.46", "904.94", "1013.09")


def sure_savings(count, odds, **terms):
    baseline = baseline_of(*(line(f"L{n}", f"Work {n}", "ud", "1", "100") for n in range(count)))
    return totals(*(omit(f"L{n}", 1) for n in range(count)), baseline=baseline, odds=odds, **terms)


@pytest.mark.parametrize(("correlation", "ends"), [("0", (300, 700)), ("1", (0, 1000))])
def test_the_range_draws_whether_each_proposal_is_adopted(correlation, ends):
    """Independent, these are ten tosses of a coin."""
    result = sure_savings(10, {f"P{n}": 0.5 for n in range(10)}, correlation=correlation)
    assert (result.saving, result.expected_saving, (result.p10, result.p90)) == (1000, 500, ends)


def test_a_saving_without_odds_is_named_and_left_out_of_the_forecast():
    result = sure_savings(2, {"P0": 0.8})
    assert (result.saving, result.expected_saving, result.without_odds, result.p90) == (200, 80, 100, 100)


@given(st.lists(st.integers(0, 100), min_size=1, max_size=6))
def test_the_range_holds_the_expected_saving(percents):
    result = sure_savings(len(percents), {f"P{n}": each / 100 for n, each in enumerate(percents)})
    assert 0 <= result.p10 <= result.expected_saving == sum(percents) <= result.p90 <= result.saving
    assert result.rough_range[0] <= rough(result.expected_saving) <= result.rough_range[1]


@given(st.decimals(-(10**12), 10**12, places=2))
def test_a_forecast_is_rounded_to_three_digits(amount):
    low, near = rough(amount, down=True), rough(amount)
    assert low <= min(amount, near) and max(abs(near - amount) * 2, amount - low) <= max(abs(amount) / 100, 1)
    assert all(len(each.normalize().as_tuple().digits) <= 3 and "." not in f"{each:f}" for each in (low, near))


def test_one_rate_gets_one_draw():
    assert ten_savings("The same item", correlation=0).p10 == ten_savings(correlation=1).p10


def test_one_triangle_has_its_exact_percentiles_with_markups():
    result = totals(paths(add=[assumed(rate=20, rate_high=30)]), markups=[{"name": "VAT", "percent": 25}])
    for chance, simulated in [(0.1, result.p10), (0.5, result.p50), (0.9, result.p90)]:
        rate = 30 - 10 * chance**0.5
        assert float(simulated) == pytest.approx(500 * (68.64 - rate) * 1.25, abs=1)


def test_a_rate_on_both_sides_moves_both():
    smaller = omit("L14", 900, add=[concrete(quantity=800, rate_low=10.81)])
    result = totals(smaller)
    assert result.saving - 1000 < result.p10 < result.p90 < result.saving


def test_the_saving_may_turn_out_negative():
    assert totals(paths(add=[assumed(rate=68, rate_high=90)])).p50 < 0


def test_the_order_of_proposals_does_not_matter():
    chosen = [
        appraise(omit(f"L{n}", 100, add=[assumed(quantity=n, rate=n + 1, rate_high=9)]), id=f"P{n}") for n in (1, 2)
    ]
    assert total("plaza", "EUR", PLAZA.total, chosen, Terms()) == total(
        "plaza", "EUR", PLAZA.total, chosen[::-1], Terms()
    )


def test_an_implausible_total_is_flagged():
    assert totals(paths(), omit("L7", 620)).flags[0].startswith("Large total: 11% of the baseline")


def test_bundles_are_never_added_together():
    with pytest.raises(ValueError, match="P1 cannot be added to the totals of bridge"):
        total("bridge", "USD", Decimal(1), [appraise(paths())], Terms())


def test_a_borrowed_rate_moves_only_what_is_added():
    borrowed, own = totals(paths(add=[concrete(rate_high=30)])), totals(paths(add=[assumed(rate_high=30)]))
    assert borrowed.p10 == own.p10 < own.saving
    assert (str(borrowed.assumed_share), str(own.assumed_share)) == ("0", "1.0000")


def test_totals_are_in_the_currencys_own_unit():
    yen = PLAZA.model_copy(update={"currency": "JPY"})
    result = totals(paths(add=[assumed(rate_high=30)]), baseline=yen)
    assert (str(result.saving), result.p10 % 1) == ("23915", 0)
