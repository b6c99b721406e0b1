"""A proposal with the quantities that a person has typed."""

import re
from collections.abc import Mapping
from decimal import Decimal

from costscout.base.errors import UserError
from costscout.base.text import listed, one_line
from costscout.costing.measures.money import show_number
from costscout.costing.measures.numbers import MARKS, figure
from costscout.costing.proposal import Addition, Proposal
from costscout.costing.rescaling import with_removed
from costscout.results.standings import Standing


def with_quantities(standing: Standing, typed: Mapping[str, str]) -> Proposal:
    """A key is a line that it removes from, or `+1` for its first added item. The other added items follow."""
    proposal, pricing = standing.appraisal.proposal, standing.appraisal.pricing or standing.candidate.appraisal.pricing
    lines = {item.line_id or "": item for item in (pricing.removed if pricing else ())}
    removed = {item.line_id for item in proposal.remove}
    added = {f"+{number}": item for number, item in enumerate(proposal.add, 1)}
    if strangers := [one_line(key, 60) for key in typed if key not in removed and key not in added]:
        own = listed([*(item.line_id for item in proposal.remove), *added], 20) or "none"
        raise UserError(f"{standing.appraisal.id} has no quantity for {listed(strangers)}. It has: {own}")

    quantities = {
        key: read_quantity(text, lines[key].line_quantity if key in lines else None) for key, text in typed.items()
    }
    units = {line_id: item.unit for line_id, item in lines.items()}
    original, so_far = standing.candidate.appraisal.proposal, {item.line_id: item.quantity for item in proposal.remove}
    if with_removed(original, so_far, units) == proposal and len(original.add) == len(added):
        # From the start again, or what was rounded up last time would be rounded up twice.
        proposal, quantities, added = original, so_far | quantities, dict(zip(added, original.add, strict=True))
    items: list[Addition] = []
    for key, item in added.items():
        own_quantity = [item.model_copy(update={"quantity": quantities[key]})] if key in quantities else None
        items += own_quantity or with_removed(proposal.model_copy(update={"add": (item,)}), quantities, units).add
    add = tuple(item for item in items if item.quantity)
    changed = with_removed(proposal, quantities, units).model_copy(update={"add": add})
    if proposal.remove and not changed.remove:
        raise UserError(f"with that, {standing.appraisal.id} removes nothing; reject or defer it instead")
    return changed


def read_quantity(text: str, most: Decimal | None = None) -> Decimal:
    """With a decimal point or comma. `1.250` can be either of two numbers, unless one is far over `most`."""
    readings = {value for mark in MARKS if (value := figure(text.strip(), mark)) is not None}
    if not readings or re.search(r"[^\d.,'’\s-]", text):
        raise UserError(f'"{one_line(text, 40)}" cannot be read; give a number such as 1250.5, without a unit')
    if len(readings) > 1 and (most is None or abs(max(readings, key=abs)) <= abs(most) * 10):
        small, large = map(show_number, sorted(readings, key=abs))
        raise UserError(f'"{one_line(text, 40)}" can be {small} or {large}; write {large}, or {Decimal(small):.4f}')
    return min(readings, key=abs)
