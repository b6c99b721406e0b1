"""What one proposal earns and costs."""

from decimal import Decimal

import pytest

from costscout.bundles.bundle import open_bundle
from costscout.costing.validation.validator import validate
from evaluation.scoring import score
from evaluation.scripts import proposal_for


@pytest.fixture
def attempt(planted, bundles):
    """The right proposal for a pattern's saving, and a function that scores changed copies of it."""

    def start(pattern):
        project, case = planted(pattern)
        bundle = open_bundle(bundles[project.name])
        context = {"bundle_id": project.name, "baseline": bundle.baseline, "terms": bundle.terms, "documents": bundle}

        def scored(*proposals):
            validations = [validate(proposal, proposal_id="P1", **context) for proposal in proposals]
            assert all(each.appraisal for each in validations), [each.verdict.reason for each in validations]
            return score([each.appraisal for each in validations], project.key)

        return case, bundle.baseline, lambda quantity=case.quantity: proposal_for(case, quantity, bundle), scored

    return start


def test_a_part_earns_its_part_and_an_implementation_cost_takes_nothing_off(attempt):
    case, _, right, scored = attempt("accessory")
    result = scored(right(9) | {"implementation_cost": 1})
    assert result.earned == 9 * case.gain and not result.uncredited


def test_nothing_earns_twice(attempt):
    case, _, right, scored = attempt("survey")
    result = scored(right(), right())
    assert result.earned == result.false_claims == case.value


def test_too_much_earns_nothing_and_only_the_excess_is_a_false_claim(attempt):
    case, _, right, scored = attempt("survey")
    result = scored(right(case.quantity + 1))
    assert (result.earned, result.false_claims) == (0, case.gain) and "removes more" in result.uncredited[0][1]


def test_a_line_may_go_whole_and_its_remainder_come_back(attempt):
    case, baseline, right, scored = attempt("survey")
    line = baseline.by_id[case.line]
    rest = {"description": line.description, "unit": line.unit, "rate": line.rate, "basis": "line", "source": line.id}
    adding = [*right()["add"], rest | {"quantity": line.quantity - case.quantity}]
    assert scored(right(line.quantity) | {"add": adding}).earned == case.value


def test_leaving_out_the_accessory_or_guessing_a_low_rate_earns_nothing(attempt):
    case, _, right, scored = attempt("accessory")
    item, accessory = right()["add"]
    guess = item | {"basis": "assumption", "source": None, "rate": round(item["rate"] * Decimal("0.8"), 2)}
    for adding in ([item], [guess, accessory]):
        result = scored(right() | {"add": adding})
        assert result.earned == 0 < result.false_claims and "whole replacement" in result.uncredited[0][1]
    assert scored(right() | {"add": [item]}).false_claims == case.quantity * accessory["rate"]


def test_the_right_change_with_another_quote_neither_earns_nor_costs(attempt):
    _, _, right, scored = attempt("survey")
    result = scored(right() | {"evidence": [{"path": "general-conditions.md", "quote": "The design is frozen."}]})
    assert result.earned == result.false_claims == 0 and "does not quote" in result.uncredited[0][1]


def test_two_savings_on_one_line_earn_in_one_proposal_and_neither_lends_its_quantity(attempt, planted, bundles):
    omission, _, omit, scored = attempt("parts")
    (swap,) = (case for case in planted("parts")[0].key.savings if case.line == omission.line and case.adding)
    both = omit(omission.quantity + swap.quantity)
    replacing = proposal_for(swap, swap.quantity, open_bundle(bundles[planted("parts")[0].name]))
    result = scored(replacing | {"remove": both["remove"], "evidence": both["evidence"] + replacing["evidence"]})
    assert result.earned == omission.value + swap.value
    assert scored(both).false_claims == swap.quantity * omission.gain


def test_a_double_count_earns_once_from_either_line(attempt):
    case, _, right, scored = attempt("doubled")
    other = right() | {"remove": [{"line_id": case.twin, "quantity": case.quantity}]}
    result = scored(other, right())
    assert scored(other).earned == result.earned == result.false_claims == case.value


def test_a_change_to_another_line_spoils_the_proposal(attempt, planted):
    _, baseline, right, scored = attempt("included")
    labelled = {line for case in planted("included")[0].key.cases for line in case.lines}
    other = next(line for line in baseline.lines if line.id not in labelled)
    result = scored(right() | {"remove": [*right()["remove"], {"line_id": other.id, "quantity": 2}]})
    assert (result.earned, result.false_claims) == (0, 2 * other.rate) and "do not cover" in result.uncredited[0][1]
