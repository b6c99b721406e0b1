"""What people decided about a run's proposals: `ID-decisions.jsonl`, append-only. The latest line holds."""

from collections import defaultdict
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from costscout.costing.money import Frozen
from costscout.costing.verdict import Appraisal
from costscout.errors import UserError
from costscout.records.lines import read_lines

Disposition = Literal["accept", "modify", "conditional", "defer", "reject"]


class Decision(Frozen):
    format: Literal[1] = 1
    proposal_id: str
    decision: Disposition
    who: str
    when: str
    why: str
    bundle_id: str
    title: str
    fingerprint: str
    baseline: str | None
    """The hash of the baseline that was decided against; with `version`, it tells when a decision has lapsed."""
    version: str
    """The hash of the proposal as it was decided."""
    modified: Appraisal | None = None


def read_decisions(path: Path) -> list[Decision]:
    decisions = []
    for number, line in enumerate(read_lines(path).whole, 1):
        try:
            decisions.append(Decision.model_validate_json(line))
        except ValidationError as error:
            raise UserError(f"{path} is damaged at line {number}; mend or remove that line") from error
    return decisions


def rejections_by_bundle(outbox: Path) -> dict[str, list[Decision]]:
    """The ideas whose latest decision, in any run of the outbox, is a rejection."""
    decisions = [decision for path in sorted(outbox.glob("*-decisions.jsonl")) for decision in read_decisions(path)]
    latest = {(each.bundle_id, each.fingerprint): each for each in sorted(decisions, key=lambda each: each.when)}
    rejections = defaultdict(list)
    for decision in latest.values():
        if decision.decision == "reject":
            rejections[decision.bundle_id].append(decision)
    return dict(rejections)
