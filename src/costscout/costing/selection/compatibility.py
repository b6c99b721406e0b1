"""Which proposals can be taken together."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import combinations, islice
from typing import Literal, TypeVar

from costscout.base.frozen import Frozen
from costscout.costing.appraisal import Appraisal
from costscout.costing.double_counts import struck_twice
from costscout.costing.selection.packing import Packing
from costscout.costing.selection.solver import Limit

MOST_RELATED = 30
_MAX_CONFLICTS = 20

RelationKind = Literal["same_work", "independent", "rates_disagree"]
Key = TypeVar("Key", int, str)


class Relation(Frozen):
    """How the editor or a person says that some proposals relate. For any pair, the latest relation holds."""

    ids: tuple[str, ...]
    kind: RelationKind
    reason: str
    line_ids: tuple[str, ...] = ()
    """For `independent`: the lines that they shared when it was said."""


class Compatibility:
    """The candidates, with their clashes and needs. They are numbered by odds and then by id, which decides ties."""

    def __init__(
        self,
        candidates: Iterable[Appraisal],
        relations: Iterable[Relation] = (),
        odds: Mapping[str, float] = {},
        *,
        is_bounded: bool = True,
    ) -> None:
        self.candidates = sorted(candidates, key=lambda each: (-odds.get(each.id, 0), natural_order(each.id)))
        self.ids = [candidate.id for candidate in self.candidates]
        # An id that was revised stands for its revision, unless it is a candidate itself.
        numbers = {old: n for n, each in enumerate(self.candidates) for old in _versions(each)}
        numbers |= {name: n for n, name in enumerate(self.ids)}
        latest = latest_relations(relations, numbers)

        self.shared_lines: dict[str, Limit] = {}
        """The lines of which several proposals may each take a part."""
        groups = list(self._line_groups(latest))
        groups += self._version_groups(numbers)
        groups += ((why, list(pair)) for why, pair in _clashing_pairs(self.candidates))
        groups += (("is the same work", list(pair)) for pair, each in latest.items() if each.kind == "same_work")
        self.groups = [(why, members) for why, members in groups if len(members) > 1]
        self.groups_of: defaultdict[int, list[int]] = defaultdict(list)
        for index, (_, members) in enumerate(self.groups):
            for number in members:
                self.groups_of[number].append(index)

        required = dict(enumerate(each.proposal.requires for each in self.candidates))
        self.needs = {n: sorted({numbers[r] for r in names if r in numbers} - {n}) for n, names in required.items()}
        self.missing = {n: [name for name in names if name not in numbers] for n, names in required.items()}
        self._is_bounded = is_bounded

    @cached_property
    def packing(self) -> Packing:
        limits = list(self.shared_lines.values())
        return Packing((members for _, members in self.groups), self.needs, limits, is_bounded=self._is_bounded)

    @cached_property
    def possible(self) -> dict[int, Appraisal]:
        """The candidates that require no proposal which is missing."""
        return {
            number: candidate
            for number, candidate in enumerate(self.candidates)
            if not candidate.proposal.requires
            or not any(self.missing[needed] for needed in self.packing.with_needs([number]))
        }

    def _line_groups(self, latest: dict[tuple[int, int], Relation]) -> Iterator[tuple[str, list[int]]]:
        """One proposal counts for a line, except those that are said to take independent parts of it."""
        takers: defaultdict[str, list[int]] = defaultdict(list)
        for number, candidate in enumerate(self.candidates):
            for removal in candidate.proposal.remove:
                takers[removal.line_id].append(number)
        allowed: defaultdict[str, set[tuple[int, int]]] = defaultdict(set)
        for pair, relation in latest.items():
            for line_id in relation.line_ids:
                allowed[line_id].add(pair)

        for line_id, members in takers.items():
            if line_id not in allowed:
                yield f"also changes line {line_id}", members
                continue
            why, partners = f"also changes line {line_id}", {n for pair in allowed[line_id] for n in pair}
            shares = {n: share_of(self.candidates[n], line_id) for n in members if n in partners}
            if len(shares) < 2:
                yield why, members
                continue
            self.shared_lines[line_id] = Limit(shares, 1)
            others = [number for number in members if number not in shares]
            yield from ((why, [*others, number]) for number in shares)
            for one, other in combinations(shares, 2):
                if (one, other) not in allowed[line_id]:
                    yield why, [one, other]
                elif shares[one] + shares[other] > 1:
                    yield f"leaves too little of line {line_id}", [one, other]

    def _version_groups(self, numbers: dict[str, int]) -> list[tuple[str, list[int]]]:
        groups: defaultdict[tuple[str, object], dict[int, None]] = defaultdict(dict)
        for number, candidate in enumerate(self.candidates):
            groups["makes the same change", candidate.fingerprint][number] = None
            for version in (candidate.id, *_versions(candidate)):
                groups["is another version of it", version][number] = None
            for other in (numbers[name] for name in candidate.proposal.excludes if name in numbers):
                groups["cannot be taken with it", frozenset((number, other))] = dict.fromkeys((number, other))
        return [(why, list(members)) for (why, _), members in groups.items()]


def latest_relations(relations: Iterable[Relation], keys: Mapping[str, Key]) -> dict[tuple[Key, Key], Relation]:
    """For each pair, the latest relation that says whether they are the same work. Pairs are made of `keys`."""
    return {
        pair: relation
        for relation in relations
        if relation.kind != "rates_disagree"
        for pair in combinations(sorted({keys[name] for name in relation.ids if name in keys}), 2)
    }


@lru_cache(maxsize=65_536)  # A review sorts the same ids several times for each decision.
def natural_order(name: str) -> tuple[str, str]:
    """P2 before P10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name


def share_of(candidate: Appraisal, line_id: str) -> Fraction:
    """The share of the line, net of deductions, that the proposal removes. It is 1 where that cannot be told."""
    for item in candidate.pricing.removed if candidate.pricing else ():
        whole = item.line_quantity if item.net_quantity is None else item.net_quantity
        if item.line_id == line_id and whole and 0 < item.quantity / whole < 1:
            return Fraction(item.quantity) / Fraction(whole)
    return Fraction(1)


def relation_between(candidates: Sequence[Appraisal], kind: RelationKind, reason: str) -> Relation:
    takers: defaultdict[str, int] = defaultdict(int)
    for removal in (removal for each in candidates for removal in each.proposal.remove):
        takers[removal.line_id] += 1
    shared = tuple(line_id for line_id, count in takers.items() if count > 1 and kind == "independent")
    return Relation(ids=tuple(each.id for each in candidates), kind=kind, reason=reason, line_ids=shared)


def conflicts(candidates: Sequence[Appraisal], relations: Iterable[Relation] = ()) -> dict[str, tuple[str, ...]]:
    """For every candidate, the first twenty others that it cannot be taken with."""
    compatibility = Compatibility(candidates, relations)
    found = {}
    for number, name in enumerate(compatibility.ids):
        groups = (compatibility.groups[index][1] for index in compatibility.groups_of[number])
        rivals = {rival for members in groups for rival in islice(members, _MAX_CONFLICTS + 1)} - {number}
        found[name] = tuple(compatibility.ids[rival] for rival in sorted(rivals)[:_MAX_CONFLICTS])
    return found


def _versions(candidate: Appraisal) -> tuple[str, ...]:
    return candidate.earlier_ids + candidate.proposal.replaces


def _clashing_pairs(candidates: Sequence[Appraisal]) -> Iterator[tuple[str, tuple[int, int]]]:
    yield from (("corrects the same double count", pair) for pair in struck_twice(candidates))
    cutters = defaultdict(list)
    for number, candidate in enumerate(candidates):
        for removal in candidate.proposal.remove:
            cutters[removal.line_id].append(number)
    for number, candidate in enumerate(candidates):
        for each in candidate.pricing.percentages if candidate.pricing else ():
            yield from (
                (f"also changes line {each.line_id}", (number, n)) for n in cutters[each.line_id] if n != number
            )
