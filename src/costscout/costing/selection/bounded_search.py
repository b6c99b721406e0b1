"""A very good choice among items that overlap too much for the best one to be proved in seconds.

The effort is a fixed number of steps and the random numbers have a fixed seed, so one problem always gets one answer.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import chain, cycle, islice
from random import Random

from costscout.costing.selection.solver import (
    Limit,
    Solution,
    heaviest,
    improved,
    one_of,
    shares_of,
    weight_of,
    with_bound,
)

ALWAYS_PROVED = 80
"""The best choice among so many items is proved in a second or less, however they overlap."""

_SWAPS_IN_A_ROUND, _MOST_ROUNDS = 4000, 25
_RESTS = (5, 10, 20, 40, 80)
"""For how many swaps an item stays out, round by round. Dense overlaps need short rests, and sparse ones long rests."""
_FEW, _MANY = 200, 400
_PROVING_STEPS, _CLOSING_STEPS = 80, 12
"""For `_MANY` items or more. Fewer items get more steps for a proof, as each step is quicker."""
_PROVABLE = 0.01
"""The share of slack that the solver can close among many items."""
_CLOSE_ENOUGH, _FAR_OFF = 0.005, 0.03
"""By what share a cost lies above the least that it can be."""
_PRICE_FACTORS = (1, 1.5, 2.5, 5)
_MOST_TO_CLOSE, _MOST_SPLIT = 1000, 300
"""With more items, or more that `shares_of` splits, one step of the solver takes seconds and gains little."""


@dataclass(frozen=True)
class Problem:
    weights: Mapping[int, int]
    contests: Sequence[tuple[int, ...]]
    """At most one item of each may be chosen."""
    rules: Sequence[Limit]
    needs: Mapping[int, Set[int]]
    """All that an item needs, directly or not. The rules say the same."""

    def __hash__(self) -> int:
        return hash((*self.weights.items(), *self.contests, *self.rules))

    @cached_property
    def limits(self) -> list[Limit]:
        return [*map(one_of, self.contests), *self.rules]

    @cached_property
    def ruled(self) -> set[int]:
        return {item for rule in self.rules for item in rule.sizes}


@lru_cache(maxsize=16)  # A run asks for the editor, for its conclusion and for the budget.
def near_heaviest(problem: Problem) -> Solution:
    """Each part that is small, or in which no item is split, is proved. Only the others are searched."""
    shares, chosen, slack = shares_of(problem.weights, problem.limits), set[int](), 0
    for part in _independent_parts(problem):
        whole = {item for item in part.weights if shares[item] > 0.5}
        split = sum(0 < shares[item] < 1 for item in part.weights)
        solution: Solution | None = Solution(whole)
        if split or not all(limit.allows(whole) for limit in part.limits):
            is_small = len(part.weights) <= ALWAYS_PROVED
            solution = heaviest(part.weights, part.limits) if is_small else _searched(part, shares, split)
        assert solution  # The empty set keeps every rule.
        chosen |= solution.chosen
        slack += solution.slack
    return Solution(frozenset(chosen), slack)


def near_cheapest(problem: Problem, target: int, costs: Mapping[int, int], known: Set[int]) -> Solution:
    """A choice that weighs at least `target`, for little cost. `known` is one that does so."""
    return _near_cheapest(problem, target, tuple(costs[item] for item in problem.weights), frozenset(known))


@lru_cache(maxsize=16)
def _near_cheapest(problem: Problem, target: int, costs: tuple[int, ...], known: Set[int]) -> Solution:
    weights, gains = problem.weights, {item: -cost for item, cost in zip(problem.weights, costs, strict=True)}
    limits = [*problem.limits, at_least(target, weights)]
    shares = shares_of(gains, limits)
    bound = sum(gains[item] * share for item, share in shares.items())
    prices = {item: -gains[item] / weight for item, weight in weights.items() if weight > 0}

    def reaching(preferred: Mapping[int, float]) -> Set[int]:
        chosen, weight = set[int](), 0
        for added in _fitting(sorted(prices, key=lambda e: (-preferred.get(e, 0), prices[e])), problem):
            chosen |= added
            if (weight := weight + weight_of(added, weights)) >= target:
                return chosen
        return known

    choices = [reaching(shares), reaching(dict.fromkeys(known, 1))]
    if weight_of(choices[0], gains) < bound * (1 + _FAR_OFF):
        # Rounding went badly. With a price on weight, the cheapest choice is a heaviest one, which swaps can find.
        dearest = max((price for item, price in prices.items() if shares[item]), default=0)
        for factor in _PRICE_FACTORS:
            worths = {item: round(1000 * (factor * dearest * weights[item] + gains[item])) for item in weights}
            chosen = _swapped(replace(problem, weights=worths), shares, len(_RESTS))
            choices.append(reaching(dict.fromkeys(chosen, 1)))
            if weight_of(chosen, weights) >= target:
                break
    start = with_bound(max(choices, key=lambda each: weight_of(each, gains)), gains, bound)
    is_worth_it = start.slack > -bound * _CLOSE_ENOUGH and len(weights) <= _MOST_TO_CLOSE
    return improved(start, gains, limits, _CLOSING_STEPS) if is_worth_it else start


def at_least(target: int, weights: Mapping[int, int]) -> Limit:
    return Limit({item: -weight for item, weight in weights.items()}, -target)


def _independent_parts(problem: Problem) -> Iterator[Problem]:
    """No contest or rule has items of two parts."""
    parts = {item: [item] for item in problem.weights}
    for limit in problem.limits:
        largest = max((parts[item] for item in limit.sizes), key=len, default=[])
        for item in limit.sizes:
            if (other := parts[item]) is not largest:
                largest += other
                parts.update(dict.fromkeys(other, largest))
    contests, rules = defaultdict(list), defaultdict(list)
    for contest in problem.contests:
        contests[parts[contest[0]][0]].append(contest)
    for rule in (each for each in problem.rules if each.sizes):
        rules[parts[min(rule.sizes)][0]].append(rule)
    for first, part in parts.items():
        if part[0] == first:
            weights = {item: problem.weights[item] for item in sorted(part)}
            yield Problem(weights, contests[first], rules[first], problem.needs)


def _searched(problem: Problem, shares: Mapping[int, float], split: int) -> Solution:
    """The solver follows the swaps where it has a chance: with few items, little slack, or many that no swap moves."""
    weights, count = problem.weights, min(len(problem.weights), _MANY)
    chosen = _swapped(problem, shares, min(split // 4, _MOST_ROUNDS))
    solution = with_bound(chosen, weights, sum(weight * shares[item] for item, weight in weights.items()))
    is_close = solution.slack <= _PROVABLE * weight_of(chosen, weights)
    if solution.slack and split <= _MOST_SPLIT and (count <= _FEW or is_close or 4 * len(problem.ruled) > len(weights)):
        return improved(solution, weights, problem.limits, _PROVING_STEPS * _MANY**2 // count**2)
    return solution


def _fitting(order: Iterable[int], problem: Problem) -> Iterator[set[int]]:
    """Each item, with what it needs, that gains something and still fits beside those before it."""
    limits_of: defaultdict[int, list[tuple[int, Fraction | int]]] = defaultdict(list)
    for number, limit in enumerate(problem.limits):
        for item, size in limit.sizes.items():
            limits_of[item].append((number, size))
    room, chosen = [limit.room for limit in problem.limits], set[int]()
    for item in order:
        added, left = {item, *problem.needs.get(item, ())} - chosen, dict[int, Fraction | int]()
        for number, size in chain.from_iterable(limits_of[each] for each in added):
            left[number] = left.get(number, room[number]) - size
        if weight_of(added, problem.weights) > 0 and min(left.values(), default=0) >= 0:
            for number, rest in left.items():
                room[number] = rest
            chosen |= added
            yield added


def _swapped(problem: Problem, shares: Mapping[int, float], rounds: int) -> set[int]:
    """A tabu search: each swap takes in the item that gains most, and its rivals go out and rest for a while.

    It begins with the shares rounded, and each round with the best choice so far. Items under a rule are not swapped.
    """
    import numpy as np

    order = sorted(problem.weights, key=lambda item: (-shares[item], -problem.weights[item]))
    start = set(chain.from_iterable(_fitting(order, problem)))
    kept = start & problem.ruled
    barred = problem.ruled.union(*(contest for contest in problem.contests if not kept.isdisjoint(contest)))
    if not (items := [item for item, weight in problem.weights.items() if weight > 0 and item not in barred]):
        return start
    place, weights = {item: n for n, item in enumerate(items)}, [problem.weights[item] for item in items]
    rivals: list[set[int]] = [set() for _ in items]
    for contest in problem.contests:
        members = {place[item] for item in contest if item in place}
        for member in members:
            rivals[member] |= members - {member}
    rival_places = [np.array(sorted(each), np.intp) for each in rivals]
    # An item with a large share is more likely to be in the best choice.
    average, out_of_play = sum(weights) / len(weights), 4.0 * sum(weights)
    appeal = np.array([problem.weights[item] + round(0.3 * average * shares[item]) for item in items], float)

    random, best = Random(0).random, {place[item] for item in start - kept}
    most = sum(weights[each] for each in best)
    for rest in islice(cycle(_RESTS), rounds):
        chosen, weight, waking = set(best), most, defaultdict[int, list[int]](list)
        gains = appeal + [int(16 * random()) for _ in items]  # which breaks ties anew in each round
        for each in sorted(chosen):
            gains[each] -= out_of_play
            gains[rival_places[each]] -= weights[each]
        for step in range(_SWAPS_IN_A_ROUND):
            for each in waking.pop(step, ()):
                gains[each] += out_of_play
            new = int(gains.argmax()) if step % 100 else int(random() * len(items))
            if gains[new] < -out_of_play / 2:
                continue
            for each in sorted(rivals[new] & chosen):
                chosen.remove(each)
                gains[rival_places[each]] += weights[each]
                weight -= weights[each]
                waking[step + 2 + int(random() * rest)].append(each)
            chosen.add(new)
            gains[new] -= out_of_play
            gains[rival_places[new]] -= weights[new]
            if (weight := weight + weights[new]) > most:
                best, most = set(chosen), weight
    return kept | {items[each] for each in best}
