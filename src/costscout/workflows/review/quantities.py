"""A proposal with the quantities that a person has typed."""

import re
from collections.abc import Mapping
from decimal import Decimal

from costscout.base.errors import UserError
from costscout.base.text import listed, one_line
from costscout.costing.measures.money import show_number
from costscout.costing.measures.numbers import possible_values
from costscout.costing.proposal import Addition, Proposal
from costscout.costing.rescaling import share_removed, with_removed, with_running_costs
from costscout.results.standings import Standing


def with_quantities(standing: Standing, typed: Mapping[str, str], currency: str | None) -> Proposal:
    """Each key is the id of a removed line, or `+1` for the first added item.

    The other added items, and the running costs, change in proportion to what is removed.
    """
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
    proposal = with_running_costs(proposal, share_removed(lines.values(), quantities), currency)
    as_before = with_removed(original, so_far, units)
    if (as_before.remove, as_before.add) == (proposal.remove, proposal.add) and len(original.add) == len(added):
        # Start again from the original quantities, or what was rounded up last time would be rounded up twice.
        proposal = proposal.model_copy(update={"remove": original.remove, "add": original.add})
        quantities, added = so_far | quantities, dict(zip(added, original.add, strict=True))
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
    """Takes a decimal point or comma. `1.250` is refused as ambiguous, unless 1250 would be far over `most`."""
    readings = possible_values(text)
    if not readings or re.search(r"[^\d.,'’\s-]", text):
        raise UserError(f'"{one_line(text, 40)}" cannot be read; give a number such as 1250.5, without a unit')
    if len(readings) > 1 and (most is None or abs(max(readings, key=abs)) <= abs(most) * 10):
        small, large = map(show_number, sorted(readings, key=abs))
        raise UserError(f'"{one_line(text, 40)}" can be {small} or {large}; write {large}, or {Decimal(small):.4f}')
    return min(readings, key=abs)
