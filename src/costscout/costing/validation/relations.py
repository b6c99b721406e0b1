"""A proposal's relations to others: the same change again, and what it excludes, requires or replaces."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal

from costscout.base.digests import digest
from costscout.base.text import listed, one_line
from costscout.costing.appraisal import Appraisal, PricedItem
from costscout.costing.items import Work, words
from costscout.costing.measures.money import show_number
from costscout.costing.measures.units import unit_key
from costscout.costing.proposal import Addition, Proposal


def fingerprint(proposal: Proposal, lines: Mapping[str, Work], added: Iterable[Addition | PricedItem]) -> str:
    """A hash of the work, quantities and rates that a proposal changes. An idea without any goes by its title."""
    # A new import may give an old id to other work, so the description is part of a line's identity.
    removed = sorted(
        (item.line_id, lines[item.line_id].description if item.line_id in lines else "", show_number(item.quantity))
        for item in proposal.remove
    )
    quantities: defaultdict[tuple[str, str], Decimal] = defaultdict(Decimal)
    for item in added:
        quantities[unit_key(item.unit), show_number(item.rate or Decimal(0))] += item.quantity
    bought = sorted((*rate, show_number(quantity)) for rate, quantity in quantities.items())
    change = (removed, bought) if removed or bought else words(proposal.title)
    return digest(ascii(change).encode())


def earlier_ids(proposal: Proposal, known: Mapping[str, Appraisal]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for old in proposal.replaces for name in (*known[old].earlier_ids, old)))


def relation_faults(proposal: Proposal, change: str, known: Mapping[str, Appraisal]) -> Iterator[str]:
    for field in ("excludes", "requires", "replaces"):
        if unknown := [f'"{one_line(name, 60)}"' for name in getattr(proposal, field) if name not in known]:
            choice = f"use {listed(known, 12)}" if known else "there are none yet, so leave it out"
            yield f"{field} names {listed(unknown)}, but takes the ids of validated proposals: {choice}."

    own_lines = {item.line_id for item in proposal.remove}
    for name in dict.fromkeys(proposal.requires):
        if name not in known:
            continue
        if name in proposal.excludes or name in proposal.replaces:
            yield f"{name} is both required and excluded or replaced: name it in one list only."
        elif shared := [item.line_id for item in known[name].proposal.remove if item.line_id in own_lines]:
            yield (
                f"requires {name}, but both change {one_line(shared[0], 60)} and only one proposal counts for a line: "
                "send them as one proposal."
            )

    for name, other in known.items():
        if other.fingerprint == change and name not in proposal.replaces:
            yield f'Duplicate: {name} already makes this change. To revise it, give replaces: ["{name}"].'
