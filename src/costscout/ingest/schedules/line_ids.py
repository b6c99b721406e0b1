"""Keeping line ids across a re-ingest, so that proposals and decisions still point at the same work."""

from costscout.costing.baseline import Baseline
from costscout.costing.items import align


def keep_ids(new: Baseline, previous: Baseline, highest_used: int = 0) -> Baseline:
    """The new baseline with the ids that its lines had before. Other lines are numbered on from the highest so far.

    `highest_used` covers the ids of lines that were dropped before `previous` was made.
    """
    ids = {position: previous.lines[old].id for position, old in align(new.lines, previous.lines).items()}
    number = max(highest_used, highest_number(previous))
    lines = []
    for position, line in enumerate(new.lines):
        if position not in ids:
            number += 1
        line_id = ids.get(position, f"L{number}")
        lines.append(line if line.id == line_id else line.model_copy(update={"id": line_id}))
    return new.with_lines(lines)


def highest_number(baseline: Baseline) -> int:
    """The highest number among the ids of the form `L17`, which are those that an import gives."""
    return max(
        (int(line.id[1:]) for line in baseline.lines if line.id[:1] == "L" and line.id[1:].isdecimal()), default=0
    )
