from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costing.plaza import appraise, assumed, baseline_of, check, line, omit, paths, rejection
from costscout.costing.measures.money import round_money, show_money, show_number
from costscout.costing.pricing import apply_markups, markup_factor
from costscout.costing.terms import Terms

OVERHEAD_AND_PROFIT = [{"name": "Overhead", "percent": 13}, {"name": "Profit", "percent": 6}]
WITH_VAT = [*OVERHEAD_AND_PROFIT, {"name": "VAT", "percent": 21, "base": ["direct", "Overhead", "Profit"]}]
FORTY_YEARS = {"discount_rate_percent": 4, "period_years": 40}
AFTER_AWARD = {"stage": "after_award", "owner_share_percent": 45}

quantities = st.decimals("0.001", "100000", places=3)
rates = st.decimals("2", "100000", places=2)


@pytest.mark.parametrize(
    ("proposal", "saving"),
    [
        (omit("L2", 106.599), "1705.58"),
        (omit("L3", 110.55), "1691.42"),
        (paths(), "23915.00"),
        (paths(add=[assumed(rate=24.09)]), "22275.00"),
    ],
)
def test_the_worked_example(proposal, saving):
    assert str(check(proposal).verdict.saving) == saving


@pytest.mark.parametrize(
    ("markups", "expected"),
    [
        (OVERHEAD_AND_PROFIT, "32501.28"),
        (WITH_VAT, "39326.55"),
        ([OVERHEAD_AND_PROFIT[0], {"name": "Profit", "percent": 6, "base": ["direct", "Overhead"]}], "32714.31"),
        ([{"name": "Discount", "percent": -10}], "24580.80"),
    ],
)
def test_markups_are_taken_of_their_own_base(markups, expected):
    direct, terms = Decimal("27312.00"), Terms(markups=markups)
    assert direct + sum(markup.amount for markup in apply_markups(direct, terms, "EUR")) == Decimal(expected)
    assert round_money(direct * markup_factor(terms)) == Decimal(expected)


def test_the_verdict_shows_the_whole_sum():
    terms = {"markups": OVERHEAD_AND_PROFIT} | AFTER_AWARD | FORTY_YEARS
    assert check(paths(implementation_cost=1500, yearly_cost_change=100), terms=terms).verdict.reason == (
        "Arithmetic and quotes checked: 34,320.00 removed - 10,405.00 added + 3,108.95 Overhead + 1,434.90 Profit "
        "- 1,500.00 implementation = EUR 26,958.85; the owner keeps EUR 12,131.48; "
        "life-cycle value, counted apart, EUR -1,979.28."
    )


def test_the_priced_items_carry_what_a_report_shows():
    pricing = appraise(omit("L2", 100, add=[assumed(unit="m3", quantity=90, rate=2, rate_high=3)])).pricing
    assert [item.model_dump(mode="json", exclude_defaults=True) for item in pricing.removed + pricing.added] == [
        {"description": "Topsoil", "unit": "m3", "quantity": "100", "rate": "16.00", "amount": "1600.00"}
        | {"line_id": "L2", "code": "TERRNATU", "line_quantity": "106.599"},
        {"description": "Polished concrete", "unit": "m3", "quantity": "90", "rate": "2", "amount": "180.00"}
        | {"basis": "assumption", "rate_high": "3"},
    ]


@pytest.mark.parametrize(
    ("amount", "quantity", "saving"),
    [
        ("1000.40", 100, "1000.40"),  # the source's own rounding
        ("1000.40", 50, "500.00"),
        ("999.40", 99.99, "999.40"),  # a part is never worth more than the whole
        ("10.00", 50, "5.00"),  # a rate per hundred
    ],
)
def test_removed_work_is_worth_what_the_baseline_holds(amount, quantity, saving):
    baseline = baseline_of(line("L1", "Bolts", "kg", "100", "10", amount))
    assert str(check(omit("L1", quantity), baseline=baseline).verdict.saving) == saving


def test_removing_work_also_loses_its_credit():
    baseline = baseline_of(line("L1", "Demolish", "t", "10", "90"), line("L2", "Scrap credit", "t", "-10", "20"))
    removals = [{"line_id": "L1", "quantity": 5}, {"line_id": "L2", "quantity": -5}]
    assert check(omit("L1", 5, remove=removals), baseline=baseline).verdict.saving == 350


@pytest.mark.parametrize(("currency", "saving"), [("JPY", "733"), ("KWD", "732.871"), (None, "732.87")])
def test_money_is_rounded_to_the_currency(currency, saving):
    baseline = baseline_of(line("L1", "Fill", "m3", "1000", "10.0007"), currency=currency)
    proposal = omit("L1", 100, add=[assumed(unit="m3", quantity=100, rate="2.66999")], implementation_cost="0.2001")
    assert str(check(proposal, baseline=baseline, terms={}).verdict.saving) == saving


@pytest.mark.parametrize(("percent", "value"), [(3, "457.97"), (0, "500.00")])
def test_a_yearly_amount_is_discounted(percent, value):
    terms = {"discount_rate_percent": percent, "period_years": 5}
    pricing = appraise(paths(yearly_cost_change=-100), terms=terms).pricing
    assert (str(pricing.life_cycle_value), pricing.saving) == (value, 23915)


def test_one_repaving_in_year_twenty():
    proposal = paths(implementation_cost=1500, later_costs=[{"year": 20, "amount": 10405}])
    pricing = appraise(proposal, terms=FORTY_YEARS).pricing
    assert round(pricing.saving + pricing.life_cycle_value) == 17666


def test_the_paths_break_even_at_1132_a_year():
    proposal = paths(kind="life_cycle", implementation_cost=1500)
    assert appraise(proposal | {"yearly_cost_change": 1132}, terms=FORTY_YEARS)
    assert "must outweigh" in rejection(proposal | {"yearly_cost_change": 1133}, terms=FORTY_YEARS)


class TestSpendingToSave:
    proposal = paths(kind="life_cycle", add=[assumed(rate=70)], yearly_cost_change=-100)

    def test_the_owner_bears_all_of_the_capital(self):
        pricing = appraise(self.proposal, terms=FORTY_YEARS | AFTER_AWARD).pricing
        assert (pricing.saving, pricing.owner_saving, pricing.life_cycle_value) == (-680, -680, Decimal("1979.28"))

    def test_it_needs_the_owners_rate(self):
        assert "no discount rate" in rejection(self.proposal)

    def test_it_needs_the_right_kind(self):
        assert 'the kind "life_cycle"' in rejection(self.proposal | {"kind": "design_change"}, terms=FORTY_YEARS)

    def test_it_need_not_touch_a_line(self):
        proposal = self.proposal | {"remove": [], "add": [], "implementation_cost": 300}
        assert appraise(proposal, terms=FORTY_YEARS).pricing.saving == -300
        assert appraise(proposal).pricing is None


@given(st.decimals("-1e40", "1e40", places=5))
def test_rounding_is_half_away_from_zero(amount):
    cents = int(abs(Fraction(amount)) * 100 + Fraction(1, 2))
    assert Fraction(round_money(amount)) == Fraction(cents if amount > 0 else -cents, 100)


@given(st.decimals("-1e40", "1e40", places=5))
def test_a_shown_number_reads_back_the_same(number):
    assert Decimal(show_number(number)) == number


def test_money_is_shown_without_a_negative_zero():
    assert (show_money(Decimal("-0.001"), "EUR"), show_money(Decimal("1234.5"))) == ("EUR 0.00", "1,234.50")


@given(quantities, quantities, rates, st.decimals("0.01", "0.9", places=2), st.integers(0, 1000))
def test_the_saving_is_the_formula_to_within_rounding(removed, kept, rate, ratio, implementation):
    baseline = baseline_of(line("L1", "Fill", "m3", removed + kept, rate))
    new = assumed(unit="m3", quantity=removed, rate=rate * ratio)
    proposal = omit("L1", removed, add=[new], implementation_cost=implementation)
    verdict = check(proposal, baseline=baseline, terms={"markups": WITH_VAT}).verdict
    exact = removed * rate * (1 - ratio) * Decimal("1.4399") - implementation
    if verdict.decision == "validated":
        assert verdict.saving > 0
        assert abs(verdict.saving - exact) < Decimal("0.04")
    else:
        assert exact < Decimal("0.04")


def test_every_step_is_rounded_to_whole_yen():
    baseline = baseline_of(
        line("L1", "Fill", "m3", "1000", "10.07"), line("L2", "Bolts", "kg", "7", "900", "63"), currency="JPY"
    )
    removals = [{"line_id": "L1", "quantity": 333}, {"line_id": "L2", "quantity": 2.5}]
    terms = {"markups": OVERHEAD_AND_PROFIT} | AFTER_AWARD | FORTY_YEARS
    validation = check(omit("L1", 1, remove=removals, yearly_cost_change=-10), baseline=baseline, terms=terms)
    assert (
        "3,376 removed + 439 Overhead + 203 Profit = JPY 4,018; the owner keeps JPY 1,808" in validation.verdict.reason
    )
    assert "." not in validation.appraisal.pricing.model_dump_json(exclude={"removed"})
    assert [item.amount for item in validation.appraisal.pricing.removed] == [3353, 23]


def test_the_largest_figures_stay_exact():
    most = "999999999999999.99"
    baseline = baseline_of(line("L1", "Fill", "m3", most, most, "999999999999999980000000000000.00"))
    verdict = check(omit("L1", most, implementation_cost="0.01"), baseline=baseline).verdict
    assert str(verdict.saving) == "999999999999999979999999999999.99"
