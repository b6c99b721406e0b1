"""Keeping line ids across a re-ingest, so that proposals and decisions still point at the same work."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable

from costscout.costing.baseline import Baseline, CostLine

# From the strictest likeness to the loosest. Codes repeat and get renumbered, so a code alone never identifies work.
_LIKENESSES: tuple[Callable[[CostLine], Hashable], ...] = (
    lambda line: (line.description, line.unit, line.section, line.code, line.quantity),
    lambda line: (line.description, line.unit, line.section, line.quantity),
    lambda line: (line.description, line.unit, line.section, line.code),
    lambda line: (line.description, line.unit, line.code, line.quantity),
    lambda line: (line.description, line.unit, line.section),
    lambda line: (line.description, line.unit, line.quantity),
    lambda line: line.code and (line.code, line.unit, line.section, line.quantity, line.rate),
)


def keep_ids(new: Baseline, previous: Baseline, highest_used: int = 0) -> Baseline:
    """The new baseline with the ids that its lines had before. Other lines are numbered on from the highest so far.

    `highest_used` covers the ids of lines that were dropped before `previous` was made.
    """
    ids: dict[int, str] = {}
    unclaimed = {line.id: line for line in previous.lines}
    for likeness in _LIKENESSES:
        candidates: defaultdict[Hashable, deque[str]] = defaultdict(deque)
        for line in unclaimed.values():
            candidates[likeness(line)].append(line.id)
        for position, line in enumerate(new.lines):
            if position not in ids and (key := likeness(line)) and (alike := candidates.get(key)):
                ids[position] = alike.popleft()
                del unclaimed[ids[position]]

    number = max(highest_used, highest_number(previous))
    lines = []
    for position, line in enumerate(new.lines):
        if position not in ids:
            number += 1
        line_id = ids.get(position, f"L{number}")
        lines.append(line if line.id == line_id else line.model_copy(update={"id": line_id}))
    return Baseline(**{name: getattr(new, name) for name in Baseline.model_fields} | {"lines": tuple(lines)})


def highest_number(baseline: Baseline) -> int:
    """17, if `L17` is the highest of the ids that an import gives."""
    return max(
        (int(line.id[1:]) for line in baseline.lines if line.id[:1] == "L" and line.id[1:].isdecimal()), default=0
    )
