"""Among more items than are always proved, the bounded search is compared with the solver's proof."""

from fractions import Fraction
from random import Random

import pytest

from costscout.costing.selection import bounded_search
from costscout.costing.selection.packing import Packing
from costscout.costing.selection.solver import Limit, Solution, weight_of


def overlapping(seed, count=110, lines=90, ruled=0):
    """Each item takes three lines. Some need another, and some share the room of a line."""
    random = Random(seed)
    taken = [random.sample(range(lines), 3) for _ in range(count)]
    groups = [[item for item in range(count) if line in taken[item]] for line in range(lines)]
    needs = {item: [random.randrange(item)] for item in random.sample(range(1, count), ruled)}
    limits = [Limit(dict.fromkeys(random.sample(range(count), 6), Fraction(2, 5)), 1) for _ in range(ruled // 4)]
    weights = {item: random.randint(900, 1100) * (-1 if ruled and item % 25 == 0 else 1) for item in range(count)}
    return (groups, needs, limits), weights


def keeps_the_rules(chosen, groups, needs, limits):
    return (
        all(len(chosen.intersection(group)) <= 1 for group in groups)
        and all(chosen.issuperset(needs.get(item, ())) for item in chosen)
        and all(limit.allows(chosen) for limit in limits)
    )


@pytest.mark.parametrize("may_prove", [True, False])
@pytest.mark.parametrize(("seed", "ruled"), [(1, 0), (2, 0), (3, 12), (4, 12)])
def test_the_choice_is_near_the_best_and_its_slack_covers_the_rest(seed, ruled, may_prove, monkeypatch):
    if not may_prove:
        monkeypatch.setattr(bounded_search, "_MOST_SPLIT", 0)
    rules, weights = overlapping(seed, ruled=ruled)
    answers = []
    for _ in range(2):
        bounded_search.near_heaviest.cache_clear()
        answers.append(Packing(*rules).extend(set(), weights))
    found, best = answers[0], Packing(*rules, is_bounded=False).extend(set(), weights)

    assert answers[1] == found and keeps_the_rules(set(found.chosen), *rules)
    weight, most = weight_of(found.chosen, weights), weight_of(best.chosen, weights)
    assert not best.slack and 0.95 * most <= weight <= most <= weight + found.slack
    assert may_prove or found.slack


def test_a_small_part_is_proved_beside_one_that_is_not():
    (groups, _, _), weights = overlapping(0, count=250, lines=150)
    # The two that need the costly item make up for it only together.
    weights |= {250: -15, 251: 10, 252: 10, 253: 4}
    found = Packing([*groups, [251, 253]], {251: [250], 252: [250]}).extend(set(), weights)
    assert found.slack and {item for item in found.chosen if item >= 250} == {250, 251, 252}


def test_an_earlier_choice_stays_only_while_it_is_possible():
    groups, weights = [[n, n + 1] for n in range(199)], {n: 2 - n % 2 for n in range(200)}
    packing, earlier = Packing(groups, {}), Solution(set(range(1, 200, 2)), slack=100)
    assert packing.extend({1}, weights, earlier) == earlier
    assert packing.extend({0}, weights, earlier) == Solution(set(range(0, 200, 2)))
    assert packing.extend(set(), weights | {1: 0}, earlier) == Solution(set(range(0, 200, 2)))


@pytest.mark.parametrize(("share", "ruled"), [(0.4, 0), (0.9, 0), (1, 0), (0.4, 12), (0.9, 12)])
def test_a_target_is_reached_at_little_cost(share, ruled):
    rules, weights = overlapping(5, ruled=ruled)
    cuts = {item: max(weight, 0) * (item % 7 == 0) for item, weight in weights.items()}
    doubts = {item: 1 + item * 37 % 11 for item in weights}
    target = int(share * weight_of(Packing(*rules).extend(set(), weights).chosen, weights))
    (found, is_proved), (usual, _) = (
        Packing(*rules, is_bounded=each).reach(set(), weights, target, [cuts, doubts], None) for each in (True, False)
    )
    assert keeps_the_rules(set(found), *rules) and weight_of(found, weights) >= target
    ours, theirs = ((weight_of(each, cuts), weight_of(each, doubts)) for each in (found, usual))
    assert ours[0] <= theirs[0] + 1100 and ours[1] <= 1.5 * theirs[1]
    assert not is_proved or ours <= theirs


@pytest.mark.parametrize("is_bounded", [True, False])
def test_equal_weights_with_many_zeros_give_the_same_count_as_ones(is_bounded):
    taken = [Random(item).sample(range(600), 3) for item in range(400)]
    packing = Packing([[n for n in range(400) if line in taken[n]] for line in range(600)], {}, is_bounded=is_bounded)
    for weight in (1, 9_000_000):
        found = packing.extend(set(), dict.fromkeys(range(400), weight))
        assert (len(found.chosen), found.slack) == (140, 0)


def test_savings_in_the_trillions_are_chosen_as_well_as_small_ones():
    rules, weights = overlapping(3, ruled=12)
    small, large = (
        Packing(*rules).extend(set(), {item: weight * factor + item for item, weight in weights.items()})
        for factor in (10**6, 10**12)
    )
    assert weight_of(large.chosen, weights) == weight_of(small.chosen, weights) and not large.slack
