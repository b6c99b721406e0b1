"""How a proposal that a changed bill already includes affects the other proposals."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from costscout.base.text import listed
from costscout.costing.appraisal import AsWritten
from costscout.costing.following import ChangeEffect, fall_of
from costscout.costing.selection.compatibility import Relation, conflicts, latest_relations, natural_order
from costscout.results.standings import Standing, with_current_relations


def falls_claimed_by_others(
    standings: Sequence[Standing], written: Mapping[str, AsWritten], relations: Sequence[Relation]
) -> defaultdict[str, dict[str, Decimal]]:
    """For each proposal and line, how much of the line's fall in quantity belongs to independent proposals on it.

    The fall goes first to the proposal whose quantity it matches, and then to accepted ones.
    """
    accepted = {each.appraisal.id for each in standings if each.accepted}
    current = {old.id: each.appraisal.id for each in standings for old in (*each.candidate.earlier, each.appraisal)}
    cuts = {name: _cuts(each) for name, each in written.items()}

    def rank(name: str, line_id: str) -> tuple[object, ...]:
        fall = fall_of(written[name].quantities.get(line_id, [Decimal(0)]))
        return cuts[name][line_id] != fall, name not in accepted, natural_order(name)

    claims: defaultdict[str, dict[str, Decimal]] = defaultdict(dict)
    for (one, other), relation in latest_relations(relations, current).items():
        for line_id in cuts[one].keys() & cuts[other].keys() if relation.kind == "independent" else ():
            first, second = (one, other) if rank(one, line_id) < rank(other, line_id) else (other, one)
            claims[second][line_id] = claims[second].get(line_id, 0) + cuts[first][line_id]
    return claims


def ruled_out(
    standings: Sequence[Standing],
    written: Mapping[str, AsWritten],
    in_the_bill: Collection[str],
    relations: Sequence[Relation],
) -> Iterator[tuple[str, ChangeEffect]]:
    """The proposals that clash with one now in the bill. If both change a line, what is left of it decides instead."""
    if not in_the_bill:
        return

    def as_written(standing: Standing) -> Standing:
        own = written[standing.appraisal.id]
        appraisal = standing.appraisal.model_copy(update={"proposal": own.proposal, "pricing": own.pricing})
        return replace(standing, appraisal=appraisal)

    everyone = list(map(as_written, standings))
    for name, rivals in conflicts(with_current_relations(everyone, everyone), relations).items():
        lines = _cuts(written[name]).keys()
        if winners := [each for each in rivals if each in in_the_bill and lines.isdisjoint(_cuts(written[each]))]:
            yield (
                name,
                ChangeEffect(kind="invalid", text=f"It cannot be taken with {listed(winners)}, now in the bill."),
            )


def _cuts(written: AsWritten) -> dict[str, Decimal]:
    return {each.line_id: abs(each.quantity) for each in written.proposal.remove}
