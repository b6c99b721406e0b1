"""What a report says when it is issued, and what has changed since the issue before."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal

from costscout.costing.measures.money import rough, show_money, show_rough
from costscout.records.decisions import Issue, IssuedProject, IssuedProposal
from costscout.reports.labels import STATUSES, decision_label, effect_in_words, sentence, status_label
from costscout.reports.rendering import moment
from costscout.results.outcome import Outcome
from costscout.results.standings import Standing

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
        name: list(_changes(earlier[-1].projects[name], project, outcome, name))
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
            status=_stored_status(each),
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


def _stored_status(standing: Standing) -> str:
    """Issues are compared by these words, so they must stay as earlier issues stored them."""
    if standing.status == "rejected" and standing.decision:
        return STATUSES["excluded"].text
    return (STATUSES["unpriced"] if standing.status == "unpriced" else status_label(standing)).text


def _changes(old: IssuedProject, new: IssuedProject, outcome: Outcome, bundle_id: str) -> Iterator[str]:
    currency = outcome.bundles[bundle_id].currency
    is_all_accepted = any(each.is_all_accepted for each in outcome.totals if each.bundle_id == bundle_id)
    yield from _figure_changes(old.figures, new.figures, currency, is_all_accepted=is_all_accepted)
    standings = {each.appraisal.id: each for each in outcome.ranked(bundle_id)}
    for name, proposal in (new.proposals | {n: e for n, e in old.proposals.items() if n not in new.proposals}).items():
        if name not in new.proposals:
            yield f"{name}, {proposal.title}: replaced by a revision."
        elif name not in old.proposals:
            yield f"{name}, {proposal.title}: new; {', '.join(_state(proposal, currency))}."
        elif moves := _moves(old.proposals[name], proposal, standings[name], currency):
            yield f"{name}, {proposal.title}: {moves}"
    for name, status in new.questions.items():
        if status != (before := old.questions.get(name)):
            yield f"Question {name}: {status}, was {before}." if before else f"Question {name}: new."


def _figure_changes(
    old: Mapping[str, Decimal], new: Mapping[str, Decimal], currency: str | None, *, is_all_accepted: bool
) -> Iterator[str]:
    for name in {**new, **old}:
        if old.get(name) == new.get(name):
            continue
        show = show_rough if name == _EXPECTED else show_money
        then, now = (show(each[name], currency) if name in each else "not given" for each in (old, new))
        if name == _EXPECTED and name not in new and is_all_accepted:
            yield f"{name}: the accepted saving replaces the forecast of {then}, as all that counts is accepted."
        else:
            yield f"{name}: {now}, was {then}."


def _moves(old: IssuedProposal, new: IssuedProposal, standing: Standing, currency: str | None) -> str:
    """Empty if the proposal stands as it did."""
    before, after = _state(old, currency), _state(new, currency)
    if standing.fault and standing.effect and old.saving is not None and standing.status != "rejected":
        decision = f"{after[0]}, was {before[0]}; " * (new.decision != old.decision)
        if standing.is_in_the_bill:
            return f"{decision}now in the bill, so its saving of {before[2]} is not counted again."
        return f"{decision}its saving of {before[2]} no longer applies. {sentence(effect_in_words(standing.effect))}"
    moves = [f"{now}, was {then}" for now, then in zip(after, before, strict=True) if now != then]
    if old.saving is None and new.saving is not None:
        moves[-1] = f"now saves {after[2]}"
    return f"{'; '.join(moves)}." if moves else ""


def _state(proposal: IssuedProposal, currency: str | None) -> tuple[str, ...]:
    saving = "no price" if proposal.saving is None else show_money(proposal.saving, currency)
    return proposal.decision.lower(), proposal.status.lower(), saving
