"""What a report says when it is issued, and what has changed since the issue before."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from costscout.costing.measures.money import rough, show_money, show_rough
from costscout.records.decisions import Issue, IssuedProject, IssuedProposal
from costscout.reports.labels import STATUSES, decision_label, status_label
from costscout.reports.rendering import moment
from costscout.results.outcome import Outcome

_EXPECTED = "Expected saving"


@dataclass(frozen=True)
class IssueState:
    """Whether a report is an issue or a working copy, and what has changed since the issue before."""

    label: str
    since: str | None
    """The name of the issue that `changes` are counted from."""
    changes: dict[str, list[str]]
    """The sentences for each bundle."""


def issue_of(outcome: Outcome, name: str, when: str) -> Issue:
    return Issue(issue=name, when=when, projects={each: _project(outcome, each) for each in outcome.bundles})


def issue_state(outcome: Outcome, issuing: Issue | None = None) -> IssueState | None:
    """The state of the report being issued, or else of the working copy. None if the run has never been issued."""
    earlier, today = list(outcome.issues), issuing or issue_of(outcome, "", "")
    if issuing:
        label = f"Issue {issuing.issue}, {moment(issuing.when)}"
    elif not earlier:
        return None
    elif earlier[-1].projects == today.projects:
        label = f"Working copy, with the figures of issue {earlier.pop().issue}"
    else:
        label = f"Working copy, not issued. The last issue was {earlier[-1].issue}"
    if not earlier:
        return IssueState(label, None, {})
    changes = {
        name: list(_changes(earlier[-1].projects[name], project, outcome.bundles[name].currency))
        or ["No figure or decision has changed."]
        for name, project in today.projects.items()
    }
    return IssueState(label, earlier[-1].issue, changes)


def _project(outcome: Outcome, bundle_id: str) -> IssuedProject:
    figures = {}
    for proposed, accepted in zip(outcome.totals, outcome.accepted_totals, strict=True):
        if proposed.bundle_id == bundle_id:
            figures = {
                "Baseline": proposed.comparable_baseline,
                "Accepted saving": accepted.saving,
                "Identified saving": proposed.saving,
                _EXPECTED: rough(proposed.expected_saving or Decimal(0)) if proposed.has_odds else None,
                "Budget": proposed.budget and proposed.budget.budget,
                "Revised estimate": proposed.budget.revised_estimate if proposed.budget else None,
            }
    proposals = {
        each.appraisal.id: IssuedProposal(
            title=each.appraisal.proposal.title,
            status=STATUSES["excluded"].text
            if each.status == "rejected" and each.decision
            else status_label(each).text,
            decision=decision_label(each).text,
            saving=each.saving,
        )
        for each in outcome.ranked(bundle_id)
    }
    return IssuedProject(
        figures={name: figure for name, figure in figures.items() if figure is not None},
        proposals=proposals,
        questions={each.question.id: each.status for each in outcome.questions_of(bundle_id)},
    )


def _changes(old: IssuedProject, new: IssuedProject, currency: str | None) -> Iterator[str]:
    for name in new.figures | old.figures:
        if old.figures.get(name) != new.figures.get(name):
            show = show_rough if name == _EXPECTED else show_money
            then, now = (show(each.figures[name], currency) if name in each.figures else "none" for each in (old, new))
            yield f"{name}: {now}, was {then}."
    for name, proposal in (new.proposals | {n: e for n, e in old.proposals.items() if n not in new.proposals}).items():
        if name not in new.proposals:
            yield f"{name}, {proposal.title}: replaced by a revision."
        elif name not in old.proposals:
            yield f"{name}, {proposal.title}: new; {', '.join(_state(proposal, currency))}."
        else:
            pairs = zip(_state(proposal, currency), _state(old.proposals[name], currency), strict=True)
            if moves := [f"{now}, was {then}" for now, then in pairs if now != then]:
                yield f"{name}, {proposal.title}: {'; '.join(moves)}."
    for name, status in new.questions.items():
        if status != (before := old.questions.get(name)):
            yield f"Question {name}: {status}, was {before}." if before else f"Question {name}: new."


def _state(proposal: IssuedProposal, currency: str | None) -> tuple[str, ...]:
    saving = "no price" if proposal.saving is None else show_money(proposal.saving, currency)
    return proposal.decision.lower(), proposal.status.lower(), saving
