"""The best set of items in which no two clash and every need is met. Exact; knows nothing of money."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain

from costscout.costing.selection.solver import Limit, heaviest

_MOST_EXACT = 25
"""With more items, the least cost of reaching a sum can take for ever to prove."""


class Packing:
    """Items are 0, 1, 2 and so on. At most one of each group may be taken, and an item only with all that it needs."""

    def __init__(
        self, groups: Iterable[Sequence[int]], needs: Mapping[int, Sequence[int]], limits: Sequence[Limit] = ()
    ) -> None:
        self._groups = sorted({tuple(sorted(group)) for group in groups})
        self._needs, self._limits = needs, limits
        self._groups_of: defaultdict[int, list[int]] = defaultdict(list)
        for number, group in enumerate(self._groups):
            for item in group:
                self._groups_of[item].append(number)

    def with_needs(self, items: Iterable[int]) -> set[int]:
        closed = set(items)
        pending = list(closed)
        while pending:
            needed = set(self._needs.get(pending.pop(), ())) - closed
            closed |= needed
            pending += needed
        return closed

    def extend(self, taken: set[int], weights: Mapping[int, int]) -> set[int]:
        """`taken` with the heaviest choice among the items in `weights`, which must include all that they need."""
        open_items = self._open(taken, weights)
        contests, rules = self._contests(open_items), self._rules(taken, open_items)
        contested = list(chain.from_iterable(contests))
        if rules or len(contested) > len(set(contested)):
            found = heaviest(open_items, [*map(_one_of, contests), *rules])
            assert found is not None  # The empty set keeps every rule.
            best = self._favour_earlier(found, open_items, rules)
        else:
            winners = {max(group, key=open_items.__getitem__) for group in contests}
            best = open_items.keys() - contested | winners
        # An item that weighs nothing is the solver's whim, unless another needs it.
        return taken | self.with_needs(item for item in best if weights[item] > 0)

    def reach(
        self, taken: set[int], weights: Mapping[int, int], target: int, costs: Sequence[Mapping[int, int]]
    ) -> set[int]:
        """`taken` with items that weigh at least `target`, at the least of each cost in turn; or else the heaviest."""
        best = self.extend(taken, weights) - taken
        if sum(weights[item] for item in best) < target:
            return taken | best
        items = self._open(taken, weights)
        rules = [*map(_one_of, self._contests(items)), *self._rules(taken, items)]
        rules.append(Limit({item: -weight for item, weight in items.items()}, -target))
        for cost in costs:
            found = heaviest({item: -cost[item] for item in items}, rules, is_exact=len(items) <= _MOST_EXACT)
            best = min(best, found or best, key=lambda chosen: sum(cost[item] for item in chosen))
            rules.append(Limit({item: cost[item] for item in items}, sum(cost[item] for item in best)))
        return taken | best

    def _open(self, taken: set[int], weights: Mapping[int, int]) -> dict[int, int]:
        """The items that weigh something and do not clash with `taken`, with those that they need."""
        full = {number for item in taken for number in self._groups_of[item]}
        blocked = {item for number in full for item in self._groups[number]} - taken
        wanted = [item for item in weights if weights[item] > 0 and blocked.isdisjoint(self.with_needs([item]))]
        return {item: weights[item] for item in sorted(self.with_needs(wanted) - taken)}

    def _contests(self, items: Collection[int]) -> list[tuple[int, ...]]:
        groups = {tuple(item for item in group if item in items) for group in self._groups}
        return sorted(group for group in groups if len(group) > 1)

    def _rules(self, taken: set[int], items: Collection[int]) -> list[Limit]:
        """The needs among the items, and the room that `taken` leaves them."""
        needs = ((item, other) for item in items for other in self._needs.get(item, ()) if other in items)
        rules = [Limit({item: 1, other: -1}, 0) for item, other in needs]
        for limit in self._limits:
            sizes = {item: size for item, size in limit.sizes.items() if item in items}
            if sum(sizes.values()) > (room := Fraction(limit.room) - limit.used_by(taken)):
                rules.append(Limit(sizes, room))
        return rules

    def _favour_earlier(self, best: set[int], weights: dict[int, int], rules: Sequence[Limit]) -> set[int]:
        """Swaps an item in for later ones of the same weight, so that a tie goes to the first, not to the solver."""
        holders = {number: item for item in best for number in self._groups_of[item]}
        for item, weight in weights.items():
            rivals = {holders[number] for number in self._groups_of[item] if number in holders}
            if not rivals or min(rivals) <= item or sum(weights[rival] for rival in rivals) != weight:
                continue
            swapped = best - rivals | {item}
            if all(rule.allows(swapped) for rule in rules):
                best = swapped
                holders = {number: holder for holder in best for number in self._groups_of[holder]}
        return best


def _one_of(group: Iterable[int]) -> Limit:
    return Limit(dict.fromkeys(group, 1), 1)
