"""What a person can ask of a review, from the command line or the page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from costscout.base.errors import UserError
from costscout.costing.proposal import Proposal
from costscout.costing.selection.compatibility import RelationKind
from costscout.records.decisions import AnswerStatus, Disposition


@dataclass(frozen=True)
class DecisionRequest:
    disposition: Disposition
    proposal_id: str
    changed: str | Proposal | None = None
    """For a modification: the whole proposal, or its JSON."""
    seen: str | None = None
    """The `state` of the proposal as the person saw it. If that has changed since, nothing is recorded."""
    quantities: Mapping[str, str] = field(default_factory=dict)
    """For a modification without `changed`: new quantities, as typed. See `with_quantities`."""


@dataclass(frozen=True)
class AdditionRequest:
    proposal: str | Proposal
    bundle_id: str | None = None
    """Needed only in a run on several bundles."""


@dataclass(frozen=True)
class AnswerRequest:
    status: AnswerStatus
    question_id: str
    text: str = ""
    seen: str | None = None


@dataclass(frozen=True)
class RulingRequest:
    kind: RelationKind
    proposal_ids: Sequence[str]
    seen: str | None = None
    """The review's `version` when they were shown. If any was changed or ruled on since, nothing is recorded."""


ReviewRequest = DecisionRequest | AdditionRequest | AnswerRequest | RulingRequest


class ChangedMeanwhile(UserError):
    """A person decided on something that is no longer as they saw it."""
