"""The best set of items in which no two clash and every need is met. It knows nothing of money."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from fractions import Fraction
from itertools import chain

from costscout.costing.selection.bounded_search import ALWAYS_PROVED, Problem, at_least, near_cheapest, near_heaviest
from costscout.costing.selection.solver import Limit, Solution, heaviest, weight_of

_MOST_FOR_LEAST_COST = 25
"""With more items, the least cost of reaching a sum can take for ever to prove."""


class Packing:
    """Items are 0, 1, 2 and so on. At most one of each group may be taken, and an item only with all that it needs."""

    def __init__(
        self,
        groups: Iterable[Sequence[int]],
        needs: Mapping[int, Sequence[int]],
        limits: Sequence[Limit] = (),
        *,
        is_bounded: bool = True,
    ) -> None:
        """Unless it `is_bounded`, the heaviest choice is proved however long that takes."""
        self._groups = sorted({tuple(sorted(group)) for group in groups})
        self._needs = {item: needed for item, needed in needs.items() if needed}
        self._limits, self._is_bounded = limits, is_bounded
        self._groups_of: defaultdict[int, list[int]] = defaultdict(list)
        for number, group in enumerate(self._groups):
            for item in group:
                self._groups_of[item].append(number)

    def with_needs(self, items: Iterable[int]) -> set[int]:
        closed = set(items)
        pending = list(closed & self._needs.keys())
        while pending:
            needed = set(self._needs.get(pending.pop(), ())) - closed
            closed |= needed
            pending += needed
        return closed

    def extend(self, taken: Set[int], weights: Mapping[int, int], earlier: Solution | None = None) -> Solution:
        """`taken` with the heaviest choice among the items in `weights`, which must include all that they need.

        `earlier` was chosen among these items or more. While it is still possible, a long search is not made again.
        """
        items = self._open(taken, weights)
        is_possible = earlier and taken <= earlier.chosen and all(items.get(e, 0) > 0 for e in earlier.chosen - taken)
        if earlier and is_possible and len(items) > ALWAYS_PROVED:
            return earlier
        problem = self._problem(taken, items)
        contested = list(chain.from_iterable(problem.contests))
        if problem.rules or len(contested) > len(set(contested)):
            found = near_heaviest(problem) if self._is_large(items) else heaviest(items, problem.limits)
            assert found  # The empty set keeps every rule.
            best, slack = self._favour_earlier(set(found.chosen), items, problem.rules), found.slack
        else:
            winners = {max(group, key=items.__getitem__) for group in problem.contests}
            best, slack = items.keys() - contested | winners, 0
        # The solver may take an item that weighs nothing. It stays only if another needs it.
        return Solution(taken | self.with_needs(item for item in best if weights[item] > 0), slack)

    def reach(
        self,
        taken: Set[int],
        weights: Mapping[int, int],
        target: int,
        costs: Sequence[Mapping[int, int]],
        earlier: Solution | None,
    ) -> tuple[Set[int], bool]:
        """The items to add to `taken`, and whether they are proved the best.

        They weigh at least `target`, at the least of each cost in turn. If none do, they are the heaviest choice.
        """
        heaviest_set = self.extend(taken, weights, earlier)
        best, is_proved = heaviest_set.chosen - taken, True
        if weight_of(best, weights) < target:
            return best, not heaviest_set.slack
        problem = self._problem(taken, items := self._open(taken, weights))
        caps: list[Limit] = []
        for cost in costs:
            if weight_of(best, cost):
                if self._is_large(items):
                    found = near_cheapest(replace(problem, rules=[*problem.rules, *caps]), target, cost, best)
                else:
                    gains, limits = {item: -cost[item] for item in items}, [*problem.limits, at_least(target, items)]
                    is_exact = len(items) <= _MOST_FOR_LEAST_COST
                    found = heaviest(gains, [*limits, *caps], is_exact=is_exact) or Solution(best, slack=1)
                best = min(best, found.chosen, key=lambda chosen: weight_of(chosen, cost))
                is_proved = is_proved and not found.slack
            caps.append(
                Limit(
                    {item: cost[item] for item in items if cost[item] or not self._is_large(items)},
                    weight_of(best, cost),
                )
            )
        return best, is_proved

    def _is_large(self, items: Collection[int]) -> bool:
        return self._is_bounded and len(items) > ALWAYS_PROVED

    def _open(self, taken: Set[int], weights: Mapping[int, int]) -> dict[int, int]:
        """The items that weigh something and do not clash with `taken`, and all that they need."""
        full = {number for item in taken for number in self._groups_of[item]}
        blocked = {item for number in full for item in self._groups[number]} - taken
        free = (item for item, weight in weights.items() if weight > 0 and item not in blocked)
        wanted = [item for item in free if item not in self._needs or blocked.isdisjoint(self.with_needs([item]))]
        return {item: weights[item] for item in sorted(self.with_needs(wanted) - taken)}

    def _problem(self, taken: Set[int], items: dict[int, int]) -> Problem:
        """The clashes and needs among the items, and the room that `taken` leaves them."""
        touched = {number for item in items for number in self._groups_of[item]}
        groups = {tuple(item for item in self._groups[number] if item in items) for number in touched}
        needy = [item for item in items if item in self._needs]
        rules = [Limit({item: 1, other: -1}, 0) for item in needy for other in self._needs[item] if other in items]
        for limit in self._limits:
            sizes = {item: size for item, size in limit.sizes.items() if item in items}
            if sum(sizes.values()) > (room := Fraction(limit.room) - limit.used_by(taken)):
                rules.append(Limit(sizes, room))
        contests = sorted(group for group in groups if len(group) > 1)
        return Problem(items, contests, rules, {item: self.with_needs([item]) - taken for item in needy})

    def _favour_earlier(self, best: set[int], weights: dict[int, int], rules: Sequence[Limit]) -> set[int]:
        """Swaps an item in for later ones of the same weight, so that a tie goes to the first, not to the solver."""
        holders = {number: item for item in best for number in self._groups_of[item]}
        for item, weight in weights.items():
            rivals = {holders[number] for number in self._groups_of[item] if number in holders}
            if not rivals or min(rivals) <= item or weight_of(rivals, weights) != weight:
                continue
            swapped = best - rivals | {item}
            if all(rule.allows(swapped) for rule in rules):
                best = swapped
                holders = {number: holder for holder in best for number in self._groups_of[holder]}
        return best
