"""What the validator says of a proposal."""

from typing import Literal

from costscout.base.frozen import Frozen
from costscout.costing.appraisal import Appraisal
from costscout.costing.measures.money import Figure


class Precedent(Frozen):
    """An idea that a person rejected after an earlier run."""

    title: str
    fingerprint: str
    reason: str


class Verdict(Frozen):
    decision: Literal["validated", "rejected", "unparseable", "refused"]
    reason: str
    anchored: bool
    proposal_id: str | None = None
    saving: Figure | None = None
    flags: tuple[str, ...] = ()
    places: tuple[str, ...] = ()
    """Where each quote stands, in the order of the evidence."""


class Validation(Frozen):
    verdict: Verdict
    appraisal: Appraisal | None = None
    """Present exactly when the verdict is `validated`."""
    problems: tuple[str, ...] = ()
    """The faults for the reader of a report: without the field names and the advice in the verdict's reason."""
