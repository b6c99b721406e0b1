"""The best set of proposals that can all be taken together."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal

from costscout.base.frozen import Frozen
from costscout.base.text import listed
from costscout.costing.selection.compatibility import Compatibility, Relation
from costscout.costing.verdict import Appraisal


class Selection(Frozen):
    chosen: tuple[str, ...]
    """In the order of the candidates."""
    passed_over: dict[str, str]
    """Every other candidate, with the reason."""


def select(
    candidates: Sequence[Appraisal],
    pinned: Collection[str] = (),
    relations: Iterable[Relation] = (),
    odds: Mapping[str, float] = {},
) -> Selection:
    """Chooses among one bundle's priced proposals in three rounds, none of which undoes an earlier one.

    First come the `pinned`, which a person accepted; then the largest capital saving; then proposals that spend
    capital to save later, so that a forecast of running costs never displaces a checked saving. `odds` only
    break ties.
    """
    bound = Compatibility(candidates, relations, odds)
    packing, possible = bound.packing, bound.possible
    taken = packing.extend(set(), {n: _worth(each) if each.id in pinned else 0 for n, each in possible.items()})
    taken = packing.extend(taken, {n: _capital(each) for n, each in possible.items()})
    taken = packing.extend(taken, {n: _worth(each) for n, each in possible.items()})

    winners = {group: number for number in taken for group in bound.groups_of[number]}
    reasons = {
        name: _why_not(number, bound, taken, winners, pinned)
        for number, name in enumerate(bound.ids)
        if number not in taken
    }
    return Selection(
        chosen=tuple(each.id for each in candidates if each.id not in reasons),
        passed_over={each.id: reasons[each.id] for each in candidates if each.id in reasons},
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
    number: int, bound: Compatibility, taken: set[int], winners: dict[int, int], pinned: Collection[str]
) -> str:
    if missing := bound.missing[number]:
        return f"It requires {listed(missing)}, which is not among the candidates."
    rivals: dict[str, str] = {}
    for group in bound.groups_of[number]:
        if group in winners:
            rivals.setdefault(bound.ids[winners[group]], bound.groups[group][0])
    if rivals:
        verbs = {name: "accepted" if name in pinned else "chosen" for name in rivals}
        return listed((f"{name} was {verbs[name]} and {why}" for name, why in rivals.items()), 3, "; ") + "."
    if unmet := [bound.ids[needed] for needed in bound.needs[number] if needed not in taken]:
        return f"It requires {listed(unmet)}, which was not chosen."
    for line_id, limit in bound.shared_lines.items():
        if number in limit.sizes and not limit.allows(taken | {number}):
            return f"{listed(bound.ids[n] for n in limit.sizes if n in taken)} leave too little of line {line_id}."
    return "It has no net saving."
