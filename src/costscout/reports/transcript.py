"""A run as text: the same bytes for the same records, whatever the concurrency, the clock or the machine.

Retries and model cost depend on timing, so they are left to `explain` and the artefacts.
"""

import math
from collections.abc import Iterator
from decimal import Decimal

import orjson

from costscout.base.text import counted, one_line
from costscout.costing.baseline import PROOFS
from costscout.costing.measures.money import show_money, show_number
from costscout.costing.selection.totals import Totals
from costscout.costing.verdict import Appraisal, PricedItem
from costscout.records.events import BundleFacts, FellBack, PicturesDropped, Placing, Quarantined, Replied
from costscout.records.history import Call, Conversation, History
from costscout.reports.wording import about_block, about_checks, about_percentage, about_stop, share
from costscout.results.candidates import DEBATERS, explored_proposals, validated_in
from costscout.results.outcome import conclude

_MOST_LISTED = 30


def transcript(history: History) -> str:
    sections = [_opening(history), *map(_bundle, history.started.bundles)]
    sections += [_conversation(each, history) for each in history.conversations]
    if history.started.mode not in ("chat", "read"):
        sections += [_explored(history)] if history.started.mode == "explore" else _result(history)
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
    subject = "" if conversation.role in DEBATERS else one_line(conversation.opened.subject, 300)
    yield f"== {conversation.id}" + (f": {subject}" if subject else "")
    for step in conversation.steps:
        match step:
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
    if result.judgement:
        yield f"  judge: {result.judgement.decision}. {result.judgement.reason}"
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
            yield from _proposal(appraisal, "validated", saving, "", history)
    if not standing:
        yield "None."


def _result(history: History) -> list[Iterator[str]]:
    # A run that was killed recorded no conclusion, so it is drawn here from what it did record.
    concluded = history.concluded or conclude(history).as_event()
    appraisals = validated_in(history.conversations) | {each.id: each for each in concluded.modified}

    def proposals() -> Iterator[str]:
        yield "== Proposals"
        for placing in sorted(concluded.placings, key=_rank):
            yield from _proposal(appraisals[placing.id], placing.status, placing.saving, placing.reason, history)
        if not concluded.placings:
            yield "None."

    return [] if history.settings.offline else [proposals(), *map(_totals, concluded.totals)]


def _rank(placing: Placing) -> tuple[bool, Decimal | float]:
    return placing.status != "selected", math.inf if placing.saving is None else -placing.saving


def _proposal(
    appraisal: Appraisal, status: str, saving: Decimal | None, reason: str, history: History
) -> Iterator[str]:
    currency, proposal = history.bundles[appraisal.bundle_id].currency, appraisal.proposal
    where = f"{appraisal.bundle_id}, " if len(history.bundles) > 1 else ""
    figure = "no price" if saving is None else show_money(saving, currency)
    yield f"{appraisal.id} {status}, {figure}: {proposal.title} ({where}{appraisal.kind.replace('_', ' ')})"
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
    yield from (f'  "{one_line(each.quote, 400)}" ({each.origin})' for each in appraisal.citations)
    yield from (f"  ! {flag}" for flag in appraisal.flags)


def _item(item: PricedItem, currency: str | None) -> str:
    figures = (
        f"{show_number(item.quantity)} {item.unit} × {show_number(item.rate)} = {show_money(item.amount, currency)}"
    )
    return f"{one_line(item.description, 80)}: {figures}"


def _totals(totals: Totals) -> Iterator[str]:
    def money(amount: Decimal) -> str:
        return show_money(amount, totals.currency)

    whole = "the baseline" if totals.baseline_with_markups is None else "the baseline with markups"
    part = f", {share(totals.saving, totals.comparable_baseline)} of {whole}" if totals.baseline_total > 0 else ""
    yield f"== Saving for {totals.bundle_id}: {money(totals.saving)}{part}"
    if not totals.saving and not totals.life_cycle_value:
        return
    yield (
        f"Real savings {money(totals.real_saving)}; corrections of the estimate {money(totals.estimate_corrections)}; "
        f"scope cuts {money(totals.scope_cuts)}."
    )
    yield from filter(None, [totals.unvalued_in_words(), totals.range_in_words()])
    if totals.assumed_share:
        yield f"{share(totals.assumed_share, Decimal(1), 0)} of it comes from proposals with an assumed rate."
    if totals.owner_saving != totals.saving:
        yield f"The owner keeps {money(totals.owner_saving)}."
    if totals.life_cycle_value:
        way = "fall" if totals.life_cycle_value > 0 else "rise"
        yield f"Apart from it, running costs {way} by a present value of {money(abs(totals.life_cycle_value))}."


def _closing(history: History) -> Iterator[str]:
    if cut := [each.id for each in history.conversations if each.cut_short]:
        yield f"Cut short: {', '.join(cut)}."
    yield from (f"Withheld and not analysed: {name.bundle_id}/{name.path}" for name in history.withheld)
    if validated := validated_in(history.conversations):
        yield about_checks(any(each.read_by_model for each in validated.values()))
    yield "Finished." if history.completed else f"UNFINISHED: {about_stop(history)}."
