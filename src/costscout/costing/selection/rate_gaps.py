"""New rates for the same thing that disagree between proposals."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations

from costscout.base.text import one_line
from costscout.costing.appraisal import Appraisal
from costscout.costing.items import are_alike
from costscout.costing.measures.money import show_number
from costscout.costing.measures.units import unit_key

_APART = Decimal("1.05")
_MOST_COMPARED = 60


def disagreeing_rates(proposals: Sequence[Appraisal]) -> Iterator[str]:
    by_unit = defaultdict(list)
    for proposal in proposals:
        for item in proposal.pricing.added if proposal.pricing else ():
            by_unit[unit_key(item.unit)].append((proposal.id, item))
    for items in by_unit.values():
        for (one, ours), (other, theirs) in combinations(items[:_MOST_COMPARED], 2):
            low, high = sorted((ours.rate, theirs.rate))
            if one != other and high > low * _APART and are_alike(ours, theirs):
                yield (
                    f"{one_line(ours.description, 60)}: {show_number(ours.rate)} per {one_line(ours.unit, 20)} "
                    f"in {one}, {show_number(theirs.rate)} in {other}"
                )
