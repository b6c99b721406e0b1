import tomllib
from decimal import Decimal

import pytest
from pydantic import ValidationError

from costing.plaza import PLAZA
from costscout.costing.terms import Terms

FULL = """
stage = "after_award"
owner_share_percent = 50
discount_rate_percent = 3.5
period_years = 40
locked_lines = ["L7", "L8"]
minimum_saving = 10000

[[markups]]
name = "Overhead"
percent = 13

[[markups]]
name = "Bond"
percent = "0.5%"
base = ["direct", "Overhead"]
"""


def read(text):
    return Terms.model_validate(tomllib.loads(text, parse_float=Decimal))


def test_the_default_adds_nothing_and_keeps_all():
    assert Terms().describe() == [
        "No markups or taxes are added.",
        "Before award: the owner keeps all of a saving.",
        "No discount rate is set, so changes in running costs are not valued.",
    ]


def test_every_term_is_described():
    assert read(FULL).describe() == [
        "Markups on the direct saving: Overhead 13% of direct; Bond 0.5% of direct + Overhead.",
        "After award: the owner keeps 50% of a saving.",
        "Running costs are discounted at 3.5% a year over 40 years.",
        "Locked lines, which no proposal may change: L7, L8.",
        "A saving to the owner of less than 10,000 is flagged.",
    ]


def test_a_long_list_of_locks_is_cut_short():
    assert Terms(locked_lines=[f"L{n}" for n in range(1, 101)]).describe()[-1].endswith("L30 and 70 more.")


def test_terms_survive_being_recorded():
    terms = read(FULL)
    assert Terms.model_validate_json(terms.model_dump_json()) == terms == Terms.model_validate(terms.model_dump())


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('markups = [{name = "VAT", percent = 0.21}]', 'write 21 for 21%, or "0.21%"'),
        ('markups = [{name = "VAT", percent = 121}]', "less than or equal to 100"),
        ('markups = [{name = "VAT", percent = "high"}]', "valid decimal"),
        ("discount_rate_percent = 0.04\nperiod_years = 40", "write 4 for 4%"),
        ('stage = "after_award"\nowner_share_percent = 1', "greater than 1"),
        ('stage = "after_award"', "give both or neither"),
        ("owner_share_percent = 50", "give both or neither"),
        ("period_years = 40", "give both or neither"),
        ("correlation = 30", "less than or equal to 1"),
        ('markups = [{name = "VAT", percent = 21, base = ["Profit"]}]', "may name each of these once: direct"),
        ('markups = [{name = "VAT", percent = 21, base = ["direct", "direct"]}]', "once"),
        ('markups = [{name = "VAT", percent = 21}, {name = "VAT", percent = 4}]', "is taken"),
        ('locked = ["L1"]', "Extra inputs"),
    ],
)
def test_mistakes_are_refused(text, advice):
    with pytest.raises(ValidationError, match=advice):
        read(text)


def test_a_lock_that_protects_nothing_is_a_problem():
    terms = Terms(locked_lines=["L1", "L99", "TERRNATU"])
    assert terms.problems(PLAZA) == [
        'The locked line "L99" is not in the cost baseline.',
        'The locked line "TERRNATU" is not in the cost baseline. It is the code of L1, L2: lock lines by id.',
    ]
    assert len(terms.problems(None)) == 3


def test_a_term_below_the_markups_is_told_where_to_go():
    with pytest.raises(ValidationError, match=r"move budget above the first \[\[markups\]\]"):
        read(FULL + "budget = 600000\n")
