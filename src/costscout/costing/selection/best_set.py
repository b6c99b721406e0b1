"""The best set of proposals that can all be taken together."""

from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal

from costscout.base.text import listed
from costscout.costing.appraisal import Appraisal
from costscout.costing.selection.compatibility import Compatibility, Relation
from costscout.costing.selection.solver import Solution


@dataclass(frozen=True)
class SearchPlan:
    """How to choose among more proposals than can be proved quickly."""

    is_bounded: bool = True
    """If not, the best set is proved however long that takes."""
    earlier: Collection[str] = ()
    """A set that was chosen among these candidates or more. It stays for as long as it is possible."""
    could_save_more: Decimal = Decimal(0)
    """The most by which another set could beat `earlier`."""

    def earlier_among(self, compatibility: Compatibility) -> Solution | None:
        numbers = {number for number, name in enumerate(compatibility.ids) if name in self.earlier}
        is_whole = numbers and len(numbers) == len(self.earlier)
        return Solution(numbers, thousandths(self.could_save_more)) if is_whole else None


@dataclass(frozen=True)
class Selection:
    chosen: tuple[str, ...]
    """In the order of the candidates."""
    passed_over: dict[str, str]
    """Every other candidate, with the reason."""
    beaten_by: dict[str, list[str]]
    """For each of those, the chosen ones that it cannot be taken with."""
    could_save_more: Decimal
    """The most that a bounded search may have missed. It is 0 when the set is proved the best."""
    accepted_could_save_more: Decimal
    """The part of that which lies in the choice among the accepted proposals."""


def select(
    candidates: Sequence[Appraisal],
    accepted: Collection[str] = (),
    relations: Iterable[Relation] = (),
    odds: Mapping[str, float] = {},
    search: SearchPlan | None = None,
) -> Selection:
    """Chooses among one bundle's priced proposals in three rounds, none of which undoes an earlier one.

    First come those that a person accepted; then the largest capital saving; then proposals that spend capital to
    save later, so that a forecast of running costs never displaces a checked saving. `odds` only break ties.
    """
    search = search or SearchPlan()
    compatibility = Compatibility(candidates, relations, odds, is_bounded=search.is_bounded)
    packing, possible = compatibility.packing, compatibility.possible
    capitals, worths = ({n: weigh(each) for n, each in possible.items()} for weigh in (_capital, _worth))
    agreed = {n: worths[n] if each.id in accepted else 0 for n, each in possible.items()}
    # The earlier set was chosen for its capital saving, so it says nothing of an accepted saving in running costs.
    earlier = search.earlier_among(compatibility) if all(agreed[n] in (0, capitals[n]) for n in agreed) else None
    first = packing.extend(set(), agreed, earlier)
    second = packing.extend(first.chosen, capitals, earlier)
    third = packing.extend(second.chosen, worths)

    winners = {group: number for number in third.chosen for group in compatibility.groups_of[number]}
    reasons, beaten_by = {}, {}
    for number, name in enumerate(compatibility.ids):
        if number not in third.chosen:
            rivals: dict[str, str] = {}
            for group in compatibility.groups_of[number]:
                if group in winners:
                    rivals.setdefault(compatibility.ids[winners[group]], compatibility.groups[group][0])
            reasons[name], beaten_by[name] = _why_not(number, compatibility, third.chosen, rivals, accepted), [*rivals]
    return Selection(
        chosen=tuple(each.id for each in candidates if each.id not in reasons),
        passed_over={each.id: reasons[each.id] for each in candidates if each.id in reasons},
        beaten_by=beaten_by,
        could_save_more=Decimal(first.slack + second.slack + third.slack) / 1000,
        accepted_could_save_more=Decimal(first.slack) / 1000,
    )


def thousandths(amount: Decimal) -> int:
    """Whole numbers in every currency, so that ties are exact."""
    return round(amount * 1000)


def _capital(candidate: Appraisal) -> int:
    return thousandths(candidate.pricing.saving) if candidate.pricing else 0


def _worth(candidate: Appraisal) -> int:
    """The capital saving; for a proposal that has none, what it gains over its life."""
    capital = _capital(candidate)
    later = candidate.pricing.life_cycle_value if candidate.pricing else None
    return capital if capital > 0 or later is None else capital + thousandths(later)


def _why_not(
    number: int, compatibility: Compatibility, taken: Set[int], rivals: Mapping[str, str], accepted: Collection[str]
) -> str:
    """`rivals` are the chosen proposals that it cannot be taken with, each with the reason."""
    if missing := compatibility.missing[number]:
        return f"It requires {listed(missing)}, which is not among the candidates."
    if rivals:
        verbs = {name: "accepted" if name in accepted else "chosen" for name in rivals}
        return listed((f"{name} was {verbs[name]} and {why}" for name, why in rivals.items()), 3, "; ") + "."
    if unmet := [compatibility.ids[needed] for needed in compatibility.needs[number] if needed not in taken]:
        return f"It requires {listed(unmet)}, which was not chosen."
    for line_id, limit in compatibility.shared_lines.items():
        if number in limit.sizes and not limit.allows(taken | {number}):
            takers = listed(compatibility.ids[each] for each in limit.sizes if each in taken)
            return f"{takers} leave too little of line {line_id}."
    return "It has no net saving."
