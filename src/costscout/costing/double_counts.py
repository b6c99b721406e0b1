"""Work that is measured in two lines can be struck from either, but not from both."""

import re
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import combinations

from costscout.costing.baseline import Baseline
from costscout.costing.items import ALIKE, Work, are_alike, item_key
from costscout.costing.lines import is_distinctive
from costscout.costing.measures.units import unit_key
from costscout.costing.pricing import cost_of
from costscout.costing.proposal import Proposal
from costscout.costing.screening.survey import Survey
from costscout.costing.verdict import Appraisal, PricedItem

_TWICE = re.compile(r"twice|double|duplic|overlap|already|doppelt|zweimal|dobbel|to ganger|doble|dos veces", re.I)
_NEAR = Decimal("1.1")
_MOST_COMPARED = 50


@dataclass(frozen=True)
class _Strike:
    line_id: str
    work: Work
    quantity: Decimal
    is_whole: bool
    proposal: Proposal

    def is_twin_of(self, other: "_Strike") -> bool:
        if self.line_id == other.line_id:
            return False
        if other.line_id in self.names and self.line_id in other.names and self.proposal is not other.proposal:
            return self.says_twice and other.says_twice
        if self.says_twice and self.is_whole and other.is_whole and item_key(self.work) == item_key(other.work):
            return True
        low, high = sorted((self.quantity, other.quantity))
        if high > low * _NEAR:
            return False
        is_pointed_at = other.line_id in self.names or self.line_id in other.names
        both_say_so = low == high and self.says_twice and other.says_twice and (is_pointed_at or is_distinctive(low))
        # The very same quantity is half of the proof, so the wording may differ more.
        return both_say_so or are_alike(self.work, other.work, 0.3 if low == high else ALIKE)

    @cached_property
    def names(self) -> set[str]:
        """Whatever in the proposal's words may be a line's id."""
        return set(re.findall(r"\w(?:[\w./-]*\w)?", f"{self.proposal.title} {self.proposal.rationale}"))

    @cached_property
    def says_twice(self) -> bool:
        return bool(_TWICE.search(f"{self.proposal.title} {self.proposal.rationale}"))


def twin_of(item: PricedItem, proposal: Proposal, survey: Survey) -> str | None:
    """The other line that held the work which a correction strikes, as far as the bill's survey tells."""
    strike = _Strike(item.line_id or "", item, item.quantity, item.quantity == item.line_quantity, proposal)
    if item.quantity <= 0 or not (proposal.kind == "estimate_correction" or strike.says_twice):
        return None
    pairs = (each.line_ids for each in survey.leads if each.rule == "measured_twice" and len(each.line_ids) == 2)
    found = [name for pair in pairs if item.line_id in pair and strike.is_whole for name in pair]
    for line in survey.largest_lines:
        if unit_key(line.unit) == unit_key(item.unit):
            is_named = strike.says_twice and line.id in strike.names
            is_copy = item_key(line) == item_key(item) and line.quantity == item.quantity
            found += [line.id] * (is_named or is_copy)
    struck = {each.line_id for each in proposal.remove}
    found = [name for name in found if name not in struck]
    return next((name for name in found if name in strike.names), found[0] if found else None)


def double_count_faults(proposal: Proposal, baseline: Baseline) -> Iterator[str]:
    """One proposal that leaves nothing of the work that it calls a double count."""
    if proposal.kind != "estimate_correction" or proposal.add:
        return
    lines = [
        (baseline.by_id[each.line_id], each.quantity) for each in proposal.remove if each.line_id in baseline.by_id
    ]
    strikes = [_Strike(line.id, line, quantity, quantity == line.quantity, proposal) for line, quantity in lines]
    struck = {each.line_id for each in strikes}
    for one, other in combinations((each for each in strikes[:_MOST_COMPARED] if each.quantity > 0), 2):
        is_plain = one.says_twice or (one.is_whole and other.is_whole and item_key(one.work) == item_key(other.work))
        if is_plain and unit_key(one.work.unit) == unit_key(other.work.unit) and one.is_twin_of(other):
            rest = (line for line in baseline.lines if line.id not in struck and line.quantity * _NEAR >= one.quantity)
            if not any(are_alike(line, one.work) or line.quantity == one.quantity for line in rest):
                yield (
                    f"It strikes the same work from both {one.line_id} and {other.line_id}. Work that is measured "
                    'twice stays in one of them; leaving it out altogether is a "scope_cut".'
                )
                return


def struck_twice(candidates: Sequence[Appraisal]) -> Iterator[tuple[int, int]]:
    """The positions of each two proposals that strike the two copies of one piece of work."""
    by_unit: defaultdict[str, list[tuple[int, _Strike]]] = defaultdict(list)
    for number, candidate in enumerate(candidates):
        proposal, pricing = candidate.proposal, candidate.pricing
        if not pricing or cost_of(pricing.added) * 5 > cost_of(pricing.removed):
            continue  # It puts other work, or another rate, in the place of what it removes.
        for item in (each for each in pricing.removed if each.amount > 0):
            strike = _Strike(item.line_id or "", item, item.quantity, item.quantity == item.line_quantity, proposal)
            by_unit[unit_key(item.unit)].append((number, strike))
    for strikes in by_unit.values():
        strikes.sort(key=lambda pair: pair[1].quantity)
        quantities = [each.quantity for _, each in strikes]
        by_name: defaultdict[object, list[tuple[int, _Strike]]] = defaultdict(list)
        for number, strike in strikes:
            for name in (strike.line_id, item_key(strike.work)):
                by_name[name].append((number, strike))
        for number, claim in strikes:
            if claim.proposal.kind == "estimate_correction" or claim.says_twice:
                # Only those that can be twins: near in quantity, worded the same, or named.
                near = strikes[
                    bisect_left(quantities, claim.quantity / _NEAR) : bisect(quantities, claim.quantity * _NEAR)
                ]
                named = [pair for name in (*claim.names, item_key(claim.work)) for pair in by_name.get(name, ())]
                yield from ((number, n) for n, other in near + named if n != number and claim.is_twin_of(other))
