"""Double counts: work that is measured in two lines may be removed from either, but not from both."""

import re
from bisect import bisect, bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import combinations

from costscout.costing.appraisal import Appraisal, PricedItem
from costscout.costing.baseline import Baseline
from costscout.costing.items import ALIKE, Work, are_alike, item_key
from costscout.costing.lines import is_distinctive, removed_lines
from costscout.costing.measures.units import unit_key
from costscout.costing.pricing import cost_of
from costscout.costing.proposal import Proposal
from costscout.costing.screening.survey import Survey

_TWICE = re.compile(r"twice|double|duplic|overlap|already|doppelt|zweimal|dobbel|to ganger|doble|dos veces", re.I)
_NEAR = Decimal("1.1")
_MOST_COMPARED = 50


@dataclass(frozen=True)
class _Cut:
    """A quantity that a proposal removes from one line."""

    line_id: str
    work: Work
    quantity: Decimal
    is_whole: bool
    proposal: Proposal

    @staticmethod
    def of(item: PricedItem, proposal: Proposal) -> "_Cut":
        return _Cut(item.line_id or "", item, item.quantity, item.quantity == item.line_quantity, proposal)

    def is_same_work_as(self, other: "_Cut") -> bool:
        """Whether the two cuts remove the two copies of one piece of work."""
        if self.line_id == other.line_id:
            return False
        if other.line_id in self.names and self.line_id in other.names and self.proposal is not other.proposal:
            return self.says_twice and other.says_twice
        if self.says_twice and self.is_whole and other.is_whole and item_key(self.work) == item_key(other.work):
            return True
        low, high = sorted((self.quantity, other.quantity))
        if high > low * _NEAR:
            return False
        is_named_by_one = other.line_id in self.names or self.line_id in other.names
        both_say_so = low == high and self.says_twice and other.says_twice and (is_named_by_one or is_distinctive(low))
        # An equal quantity is good evidence by itself, so the wording may differ more.
        return both_say_so or are_alike(self.work, other.work, 0.3 if low == high else ALIKE)

    @cached_property
    def names(self) -> set[str]:
        """The words of the proposal that could be line ids."""
        return set(re.findall(r"\w(?:[\w./-]*\w)?", f"{self.proposal.title} {self.proposal.rationale}"))

    @cached_property
    def says_twice(self) -> bool:
        return bool(_TWICE.search(f"{self.proposal.title} {self.proposal.rationale}"))


def twin_of(item: PricedItem, proposal: Proposal, survey: Survey) -> str | None:
    """The id of the other line that measured the work which a correction removes, as far as the survey shows."""
    cut = _Cut.of(item, proposal)
    if item.quantity <= 0 or not (proposal.kind == "estimate_correction" or cut.says_twice):
        return None
    pairs = (each.line_ids for each in survey.leads if each.rule == "measured_twice" and len(each.line_ids) == 2)
    found = [name for pair in pairs if item.line_id in pair and cut.is_whole for name in pair]
    for line in survey.largest_lines:
        if unit_key(line.unit) == unit_key(item.unit):
            is_named = cut.says_twice and line.id in cut.names
            is_copy = item_key(line) == item_key(item) and line.quantity == item.quantity
            found += [line.id] * (is_named or is_copy)
    cut_ids = {each.line_id for each in proposal.remove}
    found = [name for name in found if name not in cut_ids]
    return next((name for name in found if name in cut.names), found[0] if found else None)


def double_count_faults(proposal: Proposal, baseline: Baseline) -> Iterator[str]:
    """Refuses a proposal that removes both copies of the work that it calls a double count."""
    if proposal.kind != "estimate_correction" or proposal.add:
        return
    lines = removed_lines(proposal, baseline)
    cuts = [_Cut(line.id, line, quantity, quantity == line.quantity, proposal) for line, quantity in lines]
    cut_ids = {each.line_id for each in cuts}
    for one, other in combinations((each for each in cuts[:_MOST_COMPARED] if each.quantity > 0), 2):
        is_plain = one.says_twice or (one.is_whole and other.is_whole and item_key(one.work) == item_key(other.work))
        if is_plain and unit_key(one.work.unit) == unit_key(other.work.unit) and one.is_same_work_as(other):
            rest = (line for line in baseline.lines if line.id not in cut_ids and line.quantity * _NEAR >= one.quantity)
            if not any(are_alike(line, one.work) or line.quantity == one.quantity for line in rest):
                yield (
                    f"It strikes the same work from both {one.line_id} and {other.line_id}. Work that is measured "
                    'twice stays in one of them; leaving it out altogether is a "scope_cut".'
                )
                return


def struck_twice(candidates: Sequence[Appraisal]) -> Iterator[tuple[int, int]]:
    """The positions of each pair of proposals that remove the two copies of one piece of work."""
    by_unit: defaultdict[str, list[tuple[int, _Cut]]] = defaultdict(list)
    for number, candidate in enumerate(candidates):
        proposal, pricing = candidate.proposal, candidate.pricing
        if not pricing or cost_of(pricing.added) * 5 > cost_of(pricing.removed):
            continue  # It puts other work, or another rate, in the place of what it removes.
        for item in (each for each in pricing.removed if each.amount > 0):
            cut = _Cut.of(item, proposal)
            by_unit[unit_key(item.unit)].append((number, cut))
    for cuts in by_unit.values():
        cuts.sort(key=lambda pair: pair[1].quantity)
        quantities = [each.quantity for _, each in cuts]
        by_name: defaultdict[object, list[tuple[int, _Cut]]] = defaultdict(list)
        for number, cut in cuts:
            for name in (cut.line_id, item_key(cut.work)):
                by_name[name].append((number, cut))
        for number, own in cuts:
            if own.proposal.kind == "estimate_correction" or own.says_twice:
                # Only cuts that are near in quantity, worded the same, or named can be of the same work.
                near = cuts[bisect_left(quantities, own.quantity / _NEAR) : bisect(quantities, own.quantity * _NEAR)]
                named = [pair for name in (*own.names, item_key(own.work)) for pair in by_name.get(name, ())]
                yield from ((number, n) for n, other in near + named if n != number and own.is_same_work_as(other))
