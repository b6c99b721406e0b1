from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costing.plaza import PLAZA, appraise, check, concrete, paths, rejection
from costscout.costing.baseline import Origin
from costscout.costing.citation import Citation
from costscout.costing.measures.prices import figures_in
from costscout.costing.validation.quoted_rates import quoted_rates


def values(quote, currency=None, **around):
    return [rate.value for rate in quoted_rates(Citation(path="offer.md", quote=quote, **around), currency)]


def offered(quote, rate, **changes):
    item = concrete(basis="quote", source="offer.md", rate=rate, **changes)
    return paths(add=[item], evidence=[{"path": "offer.md", "quote": quote}])


@pytest.mark.parametrize(
    ("quote", "currency", "expected"),
    [
        ("at $20.81.", "USD", "20.81"),
        ("20,81 €/m2", "EUR", "20.81"),
        ("kr 1 250,- per m2", "NOK", "1250"),
        ("NOK1250", "NOK", "1250"),
        ("kr. 450", "DKK", "450"),
        ("CHF 1'250.50", "CHF", "1250.5"),
        ("1.234.567", "USD", "1234567"),
        ("547,308", "USD", "547308"),
        ("547.308", "USD", "547.308"),
        ("547.308", "EUR", "547308"),
        ("547,308", None, "547308"),
        ("0,125", "EUR", "0.125"),
        ("1234,567", "EUR", "1234.567"),
        ("547,308 or 1.000,50", "EUR", "547.308 1000.5"),
        ("547.308 or €9.50", "EUR", "547.308 9.5"),
        ("Clause 4.20: 1.250 EUR", "EUR", "4.2 1250"),
        ("$1.2 million or $40k or 3 Mio. EUR", None, "1200000 40000 3000000"),
        ("$80 ton", "USD", "80"),
        ("| m2 | 500 | 20.81 |", "EUR", "500 20.81"),
    ],
)
def test_each_number_has_one_reading(quote, currency, expected):
    assert [figure.value for figure in figures_in(quote, currency)] == [Decimal(value) for value in expected.split()]


@given(st.decimals("0.01", "1e9", places=2), st.sampled_from([",.", ".,", " ,", "\u00a0,", "'."]))
def test_a_price_with_cents_reads_the_same_in_every_format(price, marks):
    assert values(f"EUR {price:,f} each".translate(str.maketrans(",.", marks))) == [price]


def test_only_whole_numbers_inside_the_quote_count():
    assert values("250 per m2", before="It was 7 and is kr 1 ", after=" or 9") == []
    assert values("kr 1", after=" 250 per m2") == []
    assert values("250 kr", before="Offer 1\n") == [250]


@pytest.mark.parametrize("quote", ["EUR 19.50 per m2", "19,50 €/m²", "19.5 euros per square metre", "19.50 per m2"])
def test_a_quoted_rate_is_accepted(quote):
    assert check(offered(quote, 19.5), texts={"offer.md": quote}).verdict.saving == 24570


def test_counts_go_by_many_names():
    quote = "EUR 900 per piece"
    assert appraise(offered(quote, 900, unit="set", quantity=2), texts={"offer.md": quote})


@pytest.mark.parametrize(
    ("quote", "rate", "advice"),
    [
        ("EUR 119.50", 19.5, "the rate 19.5 does not stand in the quote from its source, which holds EUR 119.5."),
        ("EUR 19.50", 19, "which holds EUR 19.5."),
        ("EUR 47,308", 47.308, "which holds EUR 47308."),
        ("A fair price", 19.5, "which holds no price."),
        ("$19.50 per m2", 19.5, "gives 19.5 in $, but the baseline is in EUR."),
        ("Prices in GBP: 19.50", 19.5, "in GBP"),
        ("EUR 25 (19.50 GBP)", 19.5, "in GBP"),
        ("19.50 GBP 25 EUR", 19.5, "in GBP"),
        ("EUR 19.50 per m3", 19.5, "gives 19.5 per m3, not per m2."),
        ("EUR 19.50 per 100 m2", 19.5, "per 100 m2, not per m2"),
        ("EUR 19.50 per piece", 19.5, "per each, not per m2"),
    ],
)
def test_a_rate_that_the_quote_does_not_give(quote, rate, advice):
    assert advice in rejection(offered(quote, rate), texts={"offer.md": quote})


def test_cutting_the_quote_short_hides_nothing():
    assert "in USD" in rejection(offered("19.50", 19.5), texts={"offer.md": "Concrete at USD 19.50"})
    assert "per ft2" in rejection(offered("19.50", 19.5), texts={"offer.md": "19.50 per sq ft"})


def test_the_rate_must_stand_in_the_quote_from_its_own_source():
    proposal = offered("EUR 19.50", 19.5)
    proposal["add"][0]["source"] = "specs/paving.md"
    assert "the evidence that quotes the rate (given: offer.md)" in rejection(proposal, texts={"offer.md": "EUR 19.50"})


def test_a_false_quote_is_one_fault_not_two():
    assert rejection(offered("EUR 19.50", 19.5)) == "evidence[0]: The quote is not there."


def test_a_price_with_tax_does_not_mix_with_rates_without():
    quote = "EUR 19.50 incl. 21% VAT"
    proposal, texts = offered(quote, 19.5), {"offer.md": quote}
    net = PLAZA.model_copy(update={"origin": Origin(file="", sha256="", label="", tax_basis="excluding VAT")})
    assert "with tax included" in rejection(proposal, texts=texts, baseline=net)
    assert "with tax included" in rejection(proposal, texts=texts, terms={"markups": [{"name": "VAT", "percent": 21}]})
    assert appraise(proposal, texts=texts).flags[0].startswith("Tax basis: ")

    both = "EUR 19.50 excl. VAT, EUR 23.60 incl. VAT"
    assert appraise(offered(both, 19.5), texts={"offer.md": both}, baseline=net)


@pytest.mark.parametrize(("quote", "is_bare"), [("The price is 19 per m2", True), ("EUR 19", False)])
def test_a_number_without_a_currency_is_flagged(quote, is_bare):
    assert appraise(offered(quote, 19), texts={"offer.md": quote}).flags[0].startswith("Bare number: ") == is_bare


def test_a_rate_is_checked_wherever_it_stands_and_without_a_baseline():
    proposal = offered("EUR 19.50", 9)
    proposal["add"].insert(0, concrete(quantity=1))
    assert "add[1]: the rate 9 does not stand" in rejection(proposal, texts={"offer.md": "EUR 19.50"}, baseline=None)


def test_the_baselines_currency_settles_a_number():
    dollars = PLAZA.model_copy(update={"currency": "USD"})
    appraisal = appraise(offered("$19.125", 19.125), texts={"offer.md": "$19.125"}, baseline=dollars)
    assert not any(flag.startswith("Bare number") for flag in appraisal.flags)


def test_a_price_for_several_is_not_a_price_for_one():
    quote = "EUR 90 per 5 pieces"
    assert "per 5 each" in rejection(offered(quote, 90, unit="ud", quantity=2), texts={"offer.md": quote})
