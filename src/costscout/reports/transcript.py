"""A run as text: the same bytes for the same records, whatever the concurrency, the clock or the machine.

Retries and model cost depend on timing, so they are left to `explain` and the artefacts.
"""

import math
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain

import orjson

from costscout.base.text import counted, one_line
from costscout.costing.appraisal import Appraisal, PricedItem
from costscout.costing.baseline import PROOFS
from costscout.costing.measures.money import show_money, show_number, show_rough
from costscout.costing.selection.totals import Totals
from costscout.records.events import BundleFacts, FellBack, PicturesDropped, Placing, Quarantined, Replied
from costscout.records.history import Call, Conversation, History
from costscout.reports import headline
from costscout.reports.no_saving import why_no_saving
from costscout.reports.questions import questions_text
from costscout.reports.wording import (
    about_block,
    about_checks,
    about_history,
    about_odds,
    about_percentage,
    about_stop,
    by_whom,
    quoted,
    share,
)
from costscout.results.candidates import DEBATERS, EDITOR, explored_proposals, validated_in
from costscout.results.outcome import conclude
from costscout.results.questions import ranked_questions

_MOST_LISTED = 30


def transcript(history: History) -> str:
    sections = [_opening(history), *map(_bundle, history.started.bundles)]
    sections += [_conversation(each, history) for each in history.conversations]
    if history.started.mode not in ("chat", "read"):
        sections += (
            [_explored(history), *_questions(history)] if history.started.mode == "explore" else _result(history)
        )
    sections.append(_closing(history))
    # Every line is flattened, so no text from a document or a model can pose as a line of ours.
    texts = ("\n".join(_flat(line) for line in section) for section in sections)
    return "\n\n".join(text for text in texts if text) + "\n"


def _flat(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" "))] + one_line(line)


def _opening(history: History) -> Iterator[str]:
    settings, mode = history.started.settings, history.started.mode
    yield f"costscout {mode}" + (f": {one_line(settings.question, 300)}" if mode in ("explore", "run") else "")
    if mode == "mcp":
        yield "Model: that of an MCP client. Proposals were validated, but not debated."
    elif settings.offline:
        yield "Model: none. This is screening by code alone."
    elif settings.script:
        yield "Model: scripted. Its replies are read from a file; every check and figure is real."
    else:
        yield f"Model: {settings.model}"


def _bundle(facts: BundleFacts) -> Iterator[str]:
    survey, documents = facts.survey, counted(facts.document_count, "document")
    yield f"== Bundle {facts.id}" + (f": {facts.title}" if facts.title != facts.id else "")
    if survey:
        yield f"{documents}; {counted(survey.line_count, 'cost line')}, {show_money(survey.total, survey.currency)}"
        if survey.origin and survey.origin.proof:
            yield f"Baseline: {PROOFS[survey.origin.proof]}."
        if survey.currency is None:
            yield "Note: the schedule states no currency; give it with --currency."
    else:
        yield f"{documents}; no cost baseline, so nothing can be priced"
    if facts.history:
        yield f"Price history: {about_history(facts.history)}"
    yield from (f"Note: {notice}" for notice in facts.notices)
    yield from (f"Unread: {each.file} ({each.reason})" for each in facts.unread)
    if survey and survey.leads:
        yield "Screening leads, not counted as savings:"
        for lead in survey.leads:
            lines = ", ".join(lead.line_ids[:8]) + (", …" if len(lead.line_ids) > 8 else "")
            yield f"  - {lead.title} ({lines}): {show_money(lead.at_stake, survey.currency)} at stake"
            yield f"    {lead.detail}"
        if survey.leads_left_out:
            yield f"  and {counted(survey.leads_left_out, 'smaller lead')}"


def _conversation(conversation: Conversation, history: History) -> Iterator[str]:
    subject = "" if conversation.role in (*DEBATERS, EDITOR) else one_line(conversation.opened.subject, 300)
    yield f"== {conversation.id}" + (f": {subject}" if subject else "")
    for step in conversation.steps:
        match step:
            case Replied() if step.text and conversation.role == EDITOR:
                yield from ["  Its summary follows the totals, as code has checked it."] * (not step.tool_calls)
            case Replied() if step.text:
                yield from (
                    f"  | {one_line(line, 1000)}" for line in step.text.splitlines()[:_MOST_LISTED] if line.strip()
                )
            case Call():
                yield from _call(step, history)
            case FellBack() | Quarantined():
                yield f"  ! {about_block(step)}"
            case PicturesDropped():
                yield f"  ! Went on without pictures, as {step.reason}."
    yield from (f"  ! Unverified: {one_line(claim, 300)}" for claim in conversation.unverified)
    if conversation.cut_short:
        yield f"  ! Cut short ({conversation.ended}): {conversation.cut_short}."
    elif conversation.ended is None:
        yield "  ! Unfinished."


def _call(call: Call, history: History) -> Iterator[str]:
    result, verdict = call.result, call.verdict
    if judgement := result.judgement:
        yield f"  judge: {judgement.decision}{about_odds(judgement.likelihood)}. {judgement.reason}"
        yield from (f"    condition: {each}" for each in judgement.conditions)
        if result.appraisal:
            yield f"    corrected as {result.appraisal.id}"
        return
    if result.question:
        yield f"  raise_question: {result.question.id}"
        return
    if relation := result.relation:
        yield f"  relate: {', '.join(relation.ids)} {relation.kind}. {one_line(relation.reason, 600)}"
        return
    yield f"  {call.name} {_arguments(call, history)}"
    if verdict:
        named = f" as {verdict.proposal_id}" if result.appraisal else ""
        yield f"    {verdict.decision}{named}: {one_line(verdict.reason, 600)}"


def _arguments(call: Call, history: History) -> str:
    shown = dict(call.arguments)
    if [shown.get("bundle_id")] == list(history.bundles):
        del shown["bundle_id"]  # the only one there is
    if isinstance(proposal := shown.get("proposal"), dict):
        shown["proposal"] = proposal.get("title", "")
    return " ".join(
        f"{name[:40]}={one_line(orjson.dumps(value).decode(), 100)}" for name, value in list(shown.items())[:8]
    )


def _explored(history: History) -> Iterator[str]:
    standing, duplicates = explored_proposals(history)
    yield "== Validated proposals, not debated and not totalled"
    for appraisal in standing:
        if appraisal.id not in duplicates:
            saving = appraisal.pricing.saving if appraisal.pricing else None
            yield from _proposal(appraisal, Placing(id=appraisal.id, status="undebated", saving=saving), history)
    if not standing:
        yield "None."


def _result(history: History) -> list[Iterator[str]]:
    # A run that was killed recorded no conclusion, so it is drawn here from what it did record.
    concluded = history.concluded or conclude(history).as_event()
    appraisals = validated_in(history.conversations) | {each.id: each for each in concluded.modified}

    def proposals() -> Iterator[str]:
        yield "== Proposals"
        for placing in sorted(concluded.placings, key=_rank):
            yield from _proposal(appraisals[placing.id], placing, history)
        if not concluded.placings:
            yield "None."

    def figures(facts: BundleFacts) -> Iterator[str]:
        statuses = (each.status for each in concluded.placings if appraisals[each.id].bundle_id == facts.id)
        questions = (each for each in ranked_questions(history) if each.question.bundle_id == facts.id)
        totals = next((each for each in concluded.totals if each.bundle_id == facts.id), None)
        if nothing := why_no_saving(history, facts, statuses, questions):
            yield f"== No saving for {facts.id}"
            yield " ".join(nothing.why)
            yield from (f"Would help: {each}" for each in nothing.would_help)
        elif totals and not history.settings.offline:
            yield from _totals(totals)
        if totals and totals.budget:
            yield from headline.about_budget(totals.budget, facts.currency)
        for summary in (each for each in concluded.summaries if each.bundle_id == facts.id):
            yield from (f"Editor: {each}" for each in summary.text.splitlines())
            yield from (f"! Unverified, so its sentence is left out: {each}" for each in summary.unverified)

    if concluded.wording == 1:
        return [] if history.settings.offline else [proposals(), *map(_totals_in_first_wording, concluded.totals)]
    found = [] if history.settings.offline else [proposals(), *_questions(history)]
    return [*found, *map(figures, history.started.bundles)]


def _questions(history: History) -> Iterator[Iterator[str]]:
    questions = ranked_questions(history)
    for name, facts in history.bundles.items():
        if own := [each for each in questions if each.question.bundle_id == name]:
            title = f"== Questions{f' for {name}' * (len(history.bundles) > 1)}, not counted as savings"
            yield chain([title], questions_text(own, facts.currency))


def _rank(placing: Placing) -> tuple[bool, Decimal | float]:
    return placing.status != "selected", math.inf if placing.saving is None else -placing.saving


def _proposal(appraisal: Appraisal, placing: Placing, history: History) -> Iterator[str]:
    status, saving, reason = placing.status, placing.saving, placing.reason
    currency, proposal = history.bundles[appraisal.bundle_id].currency, appraisal.proposal
    where = f"{appraisal.bundle_id}, " if len(history.bundles) > 1 else ""
    figure = "no price" if saving is None else show_money(saving, currency)
    state = "validated" if history.started.mode == "explore" else "objected to" if placing.is_objected_to else status
    about = f"{where}{appraisal.kind.replace('_', ' ')}{about_odds(placing.likelihood)}"
    yield f"{appraisal.id} {state}, {figure}: {proposal.title}{by_whom(appraisal)} ({about})"
    if reason:
        yield f"  {one_line(reason, 600)}"
    if status in ("excluded", "rejected"):
        return
    if pricing := appraisal.pricing:
        yield from (f"  - {item.line_id} {_item(item, currency)}" for item in pricing.removed)
        for item in pricing.added:
            yield f"  + {_item(item, currency)}"
            yield from ([f"    {item.derivation}"] if item.derivation else [])
        yield from (
            f"  % {about_percentage(each)}: {show_money(each.amount, currency)}" for each in pricing.percentages
        )
    yield from (f"  {quoted(each)}" for each in appraisal.citations)
    yield from (f"  ! {flag}" for flag in appraisal.flags_with_advice)


def _item(item: PricedItem, currency: str | None) -> str:
    figures = (
        f"{show_number(item.quantity)} {item.unit} × {show_number(item.rate)} = {show_money(item.amount, currency)}"
    )
    return f"{one_line(item.description, 80)}: {figures}"


def _totals(totals: Totals) -> Iterator[str]:
    figure = f"{show_money(totals.saving, totals.currency)} identified"
    if totals.expected_saving is not None and totals.has_odds:
        figure = f"about {show_rough(totals.expected_saving, totals.currency)} expected"
    yield f"== Saving for {totals.bundle_id}: {figure}"
    yield from filter(None, [headline.about_owner(totals)])
    yield from (headline.about_identified(totals), headline.about_forecast(totals), headline.about_parts(totals))
    yield from filter(None, [totals.unvalued_in_words(), headline.about_running_costs(totals)])


def _totals_in_first_wording(totals: Totals) -> Iterator[str]:
    """See `Concluded.wording`."""
    saving, p10, p50, p90 = (
        show_money(each, totals.currency) for each in (totals.saving, totals.p10, totals.p50, totals.p90)
    )
    yield f"== Saving for {totals.bundle_id}: {saving}{headline.of_the_baseline(totals)}"
    if not totals.saving and not totals.life_cycle_value:
        return
    yield from filter(None, [headline.about_parts(totals), totals.unvalued_in_words()])
    if totals.p10 == totals.p90:
        yield "No rate was given a range, so none was simulated; that does not make the saving certain."
    else:
        yield (
            f"90% chance of saving at least {p10}, 50% of at least {p50} and 10% of more than {p90}, if every "
            f"proposal is adopted and its rates stay in their ranges (correlation {show_number(totals.correlation)})."
        )
    if totals.assumed_share:
        yield f"{share(totals.assumed_share, Decimal(1), 0)} of it comes from proposals with an assumed rate."
    if totals.owner_saving != totals.saving:
        yield f"The owner keeps {show_money(totals.owner_saving, totals.currency)}."
    yield from filter(None, [headline.about_running_costs(totals)])


def _closing(history: History) -> Iterator[str]:
    if cut := [each.id for each in history.conversations if each.cut_short]:
        yield f"Cut short: {', '.join(cut)}."
    yield from (f"Withheld and not analysed: {name.bundle_id}/{name.path}" for name in history.withheld)
    if validated := validated_in(history.conversations):
        yield about_checks(any(each.read_by_model for each in validated.values()))
    yield "Finished." if history.completed else f"UNFINISHED: {about_stop(history)}."
