"""A review as text for the terminal: one proposal to decide on, and where all of them stand."""

from collections.abc import Iterable, Iterator

from costscout.base.text import one_line
from costscout.costing.appraisal import Appraisal
from costscout.costing.measures.money import show_money, show_number
from costscout.costing.pricing import show_arithmetic
from costscout.costing.selection.totals import Totals
from costscout.records.decisions import Decision, OwnProposal, ReviewEntry
from costscout.records.history import History
from costscout.reports.cautions import Caution, run_cautions
from costscout.reports.findings import Findings, findings_of
from costscout.reports.headline import about_budget, about_evidence, about_forecast, about_owner, about_parts
from costscout.reports.issues import IssueState
from costscout.reports.labels import (
    about_effect,
    decision_label,
    effect_in_words,
    kind_label,
    label_of,
    origin_of,
    sentence,
    status_label,
)
from costscout.reports.questions import about_answer, particulars, question_row
from costscout.reports.wording import about_odds, by_whom, quoted
from costscout.results.outcome import Outcome
from costscout.results.questions import RaisedQuestion
from costscout.results.standings import Standing


def proposal_text(standing: Standing, found: Findings) -> str:
    appraisal = standing.appraisal
    title = f"{appraisal.id}, {_saving(standing, found)}: {appraisal.proposal.title}{by_whom(appraisal)}"
    return _block(title, _particulars(standing, found))


def changes_text(outcome: Outcome, entries: Iterable[ReviewEntry]) -> Iterator[str]:
    """The arithmetic of what a person has just added or modified."""
    for entry in entries:
        match entry:
            case OwnProposal(added=appraisal):
                verb = "Added as"
            case Decision(decision="modify", modified=Appraisal() as appraisal):
                verb = "Modified"
            case _:
                continue
        arithmetic = _arithmetic(appraisal, outcome.bundles[appraisal.bundle_id].currency)
        flags = (f"! {flag}" for flag in appraisal.flags)
        yield _block(f"{verb} {appraisal.id}: {appraisal.proposal.title}", [*arithmetic, *flags])


def question_text(raised: RaisedQuestion, currency: str | None) -> str:
    return _block(question_row(raised, currency), particulars(raised, currency))


def standings_text(history: History, outcome: Outcome) -> str:
    return "\n\n".join(_block(f"== {each.facts.id}", _standings(each)) for each in findings_of(history, outcome))


def issue_text(state: IssueState) -> str:
    changes = (_block(f"Since issue {state.since}, in {name}:", each) for name, each in state.changes.items())
    return "\n".join([f"== {state.label}", *changes])


def cautions_text(history: History) -> str:
    """The cautions about the whole run, as lines to print after the standings."""
    return "".join(f"\n{one_line(_caution(each))}" for each in run_cautions(history))


def _caution(caution: Caution) -> str:
    return f"! {caution.title}: {sentence(caution.text)}"


def _block(title: str, lines: Iterable[str]) -> str:
    # Every line is flattened, so no text from a document or a model can pose as a line of ours.
    return "\n".join([one_line(title), *(f"  {one_line(line, 1200)}" for line in lines)])


def _saving(standing: Standing, found: Findings) -> str:
    return "no price" if standing.saving is None else show_money(standing.saving, found.facts.currency)


def _particulars(standing: Standing, found: Findings) -> Iterator[str]:
    appraisal, currency = standing.appraisal, found.facts.currency
    yield f"{kind_label(appraisal.kind)} in {found.facts.id}. {appraisal.proposal.rationale}"
    yield from _arithmetic(appraisal, currency)
    yield from map(quoted, appraisal.citations)
    for judgement in (each.judgement for each in standing.candidate.rounds):
        yield f"Checker: {judgement.decision}{about_odds(judgement.likelihood)}. {judgement.reason}"
    yield from (f"Condition: {each}" for each in standing.conditions)
    yield from found.relations.get(appraisal.id, ())
    yield from (f"Risk: {risk}" for risk in appraisal.proposal.risks)
    yield from (f"! {flag}" for flag in appraisal.flags)
    if rivals := found.conflicts.get(appraisal.id):
        yield f"! Cannot be taken with {', '.join(rivals)}."
    if standing.reason:
        yield f"! {status_label(standing).text}: {standing.reason}"
    yield from filter(None, [about_effect(standing)])
    if standing.reopened:
        yield f"! Reopened. Earlier: {label_of(standing.trail[-1]).text.lower()} by {standing.trail[-1].who}."


def _arithmetic(appraisal: Appraisal, currency: str | None) -> Iterator[str]:
    if pricing := appraisal.pricing:
        for sign, items in (("-", pricing.removed), ("+", pricing.added)):
            for item in items:
                measure = f"{show_number(item.quantity)} {item.unit} × {show_number(item.rate)}"
                yield f"{sign} {one_line(item.description, 80)}: {measure} ({origin_of(item)})"
        yield show_arithmetic(pricing, currency)


def _state(standing: Standing) -> str:
    status: str = "objected to" if standing.is_objected_to else standing.status
    status = "in the bill" if standing.is_in_the_bill and status == "excluded" else status
    if standing.fault and status == "unpriced":
        return "no longer valid" + ", reopened" * standing.reopened
    if not (standing.trail or standing.awaits_decision):
        return status
    decision = decision_label(standing).text.lower()
    who = f" by {standing.decision.who}" if standing.decision else ""
    who += " against the checker" * standing.overrules_checker
    return f"{decision}{who}" if decision == status else f"{status}, {decision}{who}"


def _standings(found: Findings) -> Iterator[str]:
    for each in found.standings:
        title = each.appraisal.proposal.title + by_whom(each.appraisal)
        yield f"{each.appraisal.id} {_state(each)}, {_saving(each, found)}: {title}"
        if each.effect and each.status != "rejected":
            yield f"{each.appraisal.id}: {sentence(effect_in_words(each.effect))}"
    if not found.standings:
        yield "No proposals."
    elif found.proposed and found.accepted:
        yield from _totals(found, found.proposed, found.accepted)
    if found.proposed and found.proposed.budget:
        yield from about_budget(found.proposed.budget, found.facts.currency)
    if found.no_saving and not found.standings:
        yield from (*found.no_saving.why, *(f"Would help: {each}" for each in found.no_saving.would_help))
    for raised in found.questions:
        yield question_row(raised, found.facts.currency) + (f" {about_answer(raised.answer)}" if raised.answer else "")
    yield from found.set_aside
    yield from filter(None, [found.about_awaiting])
    yield from map(_caution, found.cautions)


def _totals(found: Findings, proposed: Totals, accepted: Totals) -> Iterator[str]:
    """After a review, the accepted figure leads."""
    agreed = f"Accepted saving: {show_money(accepted.saving, accepted.currency)}"
    if found.is_reviewed:
        yield from [agreed, about_parts(accepted)] if accepted.saving else [agreed]
    yield f"Proposed saving: {show_money(proposed.saving, proposed.currency)}"
    if not found.no_saving:
        yield from (about_evidence(proposed, found.unproved_rates), about_parts(proposed), about_forecast(proposed))
    yield from filter(
        None, [proposed.unvalued_in_words(), agreed * (not found.is_reviewed), about_owner(proposed, accepted)]
    )
