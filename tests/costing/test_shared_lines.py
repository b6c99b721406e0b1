"""Proposals that take independent parts of a line, and the set that closes a budget gap, against brute force."""

import math
from decimal import Decimal
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from costing.plaza import appraise, assumed, baseline_of, line, omit
from costscout.costing.selection.best_set import select
from costscout.costing.selection.budget import budget_position
from costscout.costing.selection.compatibility import relation_between

BILL = baseline_of(*(line(name, f"Work {name}", "m2", "100", "10") for name in "XYZ"))


def taking(id, line_id, quantity, baseline=BILL, is_cut=True):
    add = [] if is_cut else [assumed(description=id, quantity=quantity, rate=2)]
    proposal = omit(line_id, quantity, add=add, kind="scope_cut" if is_cut else "design_change")
    return appraise(proposal, id=id, baseline=baseline).model_copy(update={"fingerprint": id})


def independent(*proposals):
    return relation_between(proposals, "independent", "")


def subsets(items):
    return (subset for size in range(len(items) + 1) for subset in combinations(items, size))


def saving(proposals):
    return sum(each.pricing.saving for each in proposals)


def test_parts_add_up_to_the_line_and_not_a_hair_further():
    for last, chosen in (("30", "ABC"), ("30.000000001", "AB")):
        parts = [taking("A", "X", 35), taking("B", "X", 35), taking("C", "X", last)]
        selection = select(parts, relations=[independent(*parts)])
        assert selection.chosen == tuple(chosen)
    assert selection.passed_over == {"C": "A, B leave too little of line X."}


def test_what_the_bill_deducts_from_a_line_cannot_be_shared_out():
    bill = baseline_of(line("X", "Paving", "m2", "100", "10"), line("D", "Deduct paving", "m2", "-40", "10"))
    parts = [taking("A", "X", 45, bill), taking("B", "X", 35, bill)]
    assert select(parts, relations=[independent(*parts)]).chosen == ("A",)


def test_the_later_word_on_a_pair_holds():
    parts = [taking("A", "X", 40), taking("B", "X", 30)]
    apart, same = independent(*parts), relation_between(parts, "same_work", "")
    assert select(parts, relations=[apart, same]).chosen == ("A",)
    assert select(parts, relations=[same, apart]).chosen == ("A", "B")


@st.composite
def studies(draw):
    rows = draw(st.lists(st.tuples(st.sampled_from("XYZ"), st.integers(1, 80), st.booleans()), min_size=2, max_size=7))
    proposals = [taking(f"P{n}", name, quantity, is_cut=is_cut) for n, (name, quantity, is_cut) in enumerate(rows)]
    pairs = [pair for pair in combinations(proposals, 2) if draw(st.integers(0, 3))]
    allowed = {(one.id, other.id) for one, other in pairs}

    def fits(subset):
        on_line = ([each for each in subset if each.proposal.remove[0].line_id == name] for name in "XYZ")
        return all(
            sum(each.proposal.remove[0].quantity for each in takers) <= 100
            and all((one.id, other.id) in allowed for one, other in combinations(takers, 2))
            for takers in on_line
        )

    return proposals, [independent(*pair) for pair in pairs], list(filter(fits, subsets(proposals)))


@given(studies())
def test_no_set_that_fits_its_lines_is_better(study):
    proposals, relations, fitting = study
    names = select(proposals, relations=relations).chosen
    chosen = tuple(each for each in proposals if each.id in names)
    assert chosen in fitting and saving(chosen) == max(map(saving, fitting))


@given(studies(), st.integers(1, 1500), st.data())
def test_the_closing_set_cuts_least_and_then_has_the_best_odds(study, gap, data):
    proposals, relations, fitting = study
    odds = {each.id: data.draw(st.sampled_from([0.2, 0.5, 0.9])) for each in proposals}

    def cost(subset):
        cut = saving(each for each in subset if each.kind == "scope_cut")
        return cut, -round(math.prod(odds[each.id] for each in subset), 9)

    position = budget_position(BILL.total - gap, BILL.total + Decimal("0.00"), proposals, (), odds, relations)
    chosen = tuple(each for each in proposals if each.id in position.closing_set)
    assert chosen in fitting
    if closing := [subset for subset in fitting if saving(subset) >= gap]:
        assert not position.shortfall and cost(chosen) == min(map(cost, closing))
    else:
        assert position.shortfall == gap - max(map(saving, fitting))
