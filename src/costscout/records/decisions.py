"""What people decided in a run's review: `ID-decisions.jsonl`, append-only. A later line overrides an earlier one."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from costscout.base.errors import UserError
from costscout.base.files import replace_atomically, writing_to
from costscout.base.frozen import Frozen
from costscout.base.json_lines import read_lines
from costscout.costing.appraisal import Appraisal
from costscout.costing.measures.money import Figure
from costscout.costing.selection.compatibility import Relation

Disposition = Literal["accept", "modify", "conditional", "defer", "reject"]
AnswerStatus = Literal["answered", "closed", "open"]

NEEDS_REASON: tuple[Disposition, ...] = ("conditional", "reject")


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
    terms: str | None = None
    version: str
    """`baseline`, `terms` and `version` are hashes of the baseline, the terms and the model's proposal."""
    substance: str | None = None
    """A hash of the proposal's own lines, figure and evidence. When one of them changes, an acceptance reopens."""
    repricings: int | None = None
    """How often the run had been priced again by then."""
    modified: Appraisal | None = None
    """The proposal as a person has changed it, by this decision or an earlier one."""


class Answer(Frozen):
    format: Literal[1] = 1
    question_id: str
    status: AnswerStatus
    who: str
    when: str
    why: str
    """The answer, or the reason for closing or opening it."""


class Ruling(Frozen):
    """A person's ruling that proposals are the same work, or independent. It overrides the editor's."""

    format: Literal[1] = 1
    relation: Relation
    who: str
    when: str


class OwnProposal(Frozen):
    """A proposal that a person added, as it was priced then."""

    format: Literal[1] = 1
    added: Appraisal
    when: str
    why: str


class IssuedProposal(Frozen):
    title: str
    status: str
    decision: str
    """`status` and `decision` are in the report's words."""
    saving: Figure | None


class IssuedProject(Frozen):
    figures: dict[str, Figure]
    """By their names in the report."""
    proposals: dict[str, IssuedProposal]
    questions: dict[str, str]
    """Each question's status."""


class Issue(Frozen):
    """A report that was issued, with enough of what it said to tell what has changed since."""

    format: Literal[1] = 1
    issue: str
    when: str
    projects: dict[str, IssuedProject]


ReviewEntry = Decision | Answer | Ruling | OwnProposal | Issue


@cache
def _entries() -> TypeAdapter[ReviewEntry]:
    return TypeAdapter(ReviewEntry)


def read_decisions(path: Path) -> list[ReviewEntry]:
    entries = []
    for number, line in enumerate(read_lines(path).whole, 1):
        try:
            entries.append(_entries().validate_json(line))
        except ValidationError as error:
            raise UserError(f"{path} is damaged at line {number}; correct or remove that line") from error
    return entries


def append_decisions(path: Path, entries: Sequence[ReviewEntry]) -> None:
    """All of them are on the disk when this returns, and none if it fails. The caller is the file's `sole_writer`."""
    lines = [*read_lines(path).whole, *(each.model_dump_json().encode() for each in entries)]
    with writing_to(path):
        replace_atomically(path, b"".join(line + b"\n" for line in lines))
