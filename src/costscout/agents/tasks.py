"""The first message of each role: its own task, after the brief that all share."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from costscout.agents.formatting import LINE_HEADER, line_row, rows_that_fit
from costscout.agents.inputs import RunInputs
from costscout.agents.study import Study
from costscout.base.text import listed, one_line
from costscout.costing.appraisal import Appraisal, PricedItem, Pricing
from costscout.costing.measures.money import show_money
from costscout.costing.questions import about_stake
from costscout.costing.selection.forecast import saving_range
from costscout.costing.selection.rate_gaps import disagreeing_rates
from costscout.records.events import BundleFacts, Lead
from costscout.results.standings import Standing

_ROOM_FOR_OTHERS = 2500


def navigator_task(question: str) -> str:
    return f"# The owner's question\n{question}"


def hypothesiser_task(question: str, lead: Lead, inputs: RunInputs, submitted: Iterable[Appraisal]) -> str:
    baseline, room = inputs.projects[lead.bundle_id].bundle.baseline, inputs.sizes.tool_result
    lines = rows_that_fit((line_row(baseline.by_id[each]) for each in lead.line_ids), room) if baseline else []
    return _sections(
        (navigator_task(question), None),
        (f'# Your line of enquiry, in the bundle "{lead.bundle_id}"', [lead.focus]),
        (f"Lines ({LINE_HEADER}):", lines),
        ("Documents to start from:", lead.paths),
        (
            "Already submitted:",
            rows_that_fit((f"{each.id}: {one_line(each.proposal.title, 100)}" for each in submitted), room),
        ),
    )


def checker_task(appraisal: Appraisal, facts: BundleFacts, objections: Sequence[str], others: Iterable[str]) -> str:
    """`others` has a row for each other proposal, from `OtherProposals.beside`."""
    return _sections(
        *_proposal_sections(appraisal, facts),
        ("Objections to earlier versions, which this one must have met:", objections),
        ("Other proposals, which others check. Code settles overlaps:", rows_that_fit(others, _ROOM_FOR_OTHERS)),
    )


class OtherProposals:
    """What a checker is told of the proposals beside its own: first those that share a line, then the rest."""

    def __init__(self, proposals: Iterable[Appraisal]) -> None:
        self._by_key: defaultdict[tuple[str, str | None], list[Appraisal]] = defaultdict(list)
        for each in proposals:
            for line_id in (None, *(item.line_id for item in each.proposal.remove)):
                self._by_key[each.bundle_id, line_id].append(each)

    def beside(self, own: Appraisal) -> Iterator[str]:
        lines, named = [item.line_id for item in own.proposal.remove], {own.id, *own.earlier_ids}
        for each in (each for line_id in (*lines, None) for each in self._by_key[own.bundle_id, line_id]):
            if each.id not in named:
                named.add(each.id)
                shared = [
                    f"{item.quantity:f} of {item.line_id}" for item in each.proposal.remove if item.line_id in lines
                ]
                yield f"{each.id}: {one_line(each.proposal.title, 100)}" + (
                    f" (also removes {listed(shared, 3)})" if shared else ""
                )


def maker_task(appraisal: Appraisal, facts: BundleFacts, objection: str) -> str:
    return _sections(*_proposal_sections(appraisal, facts), ("# The reviewer's objection", [objection]))


def editor_task(study: Study, room: int) -> str:
    """The largest proposals are given in full and the rest in a line each, as far as `room` bytes hold them."""
    upheld, currency = study.upheld, study.facts.currency
    full = rows_that_fit(("\n".join(_editor_rows(each, study.facts)) for each in upheld), room // 2)
    short = rows_that_fit((next(_editor_rows(each, study.facts)) for each in upheld[len(full) :]), room // 4)
    left_out = len(upheld) - len(full) - len(short)
    questions = (
        f"{each.id} ({each.enquiry.kind}): {one_line(each.text, 400)} {about_stake(each, currency)}"
        for each in (raised.question for raised in study.questions if raised.status == "open")
    )
    return _sections(
        (f'# The proposals that stand in the bundle "{study.facts.id}"', ["\n\n".join(full), *short]),
        (f"… and {left_out:,} smaller ones.", None if left_out else []),
        ("# Rates that may disagree", list(islice(disagreeing_rates([each.appraisal for each in upheld]), 20))),
        ("# Questions, which are not savings", rows_that_fit(questions, room // 8)),
        ("# As code counts them now", list(study.describe_totals([]))),
    )


def _editor_rows(standing: Standing, facts: BundleFacts) -> Iterator[str]:
    appraisal, proposal = standing.appraisal, standing.appraisal.proposal
    saving = "no price" if standing.saving is None else show_money(standing.saving, facts.currency)
    likelihood = "" if standing.likelihood is None else f", likelihood {standing.likelihood:.0%}"
    lines = listed(item.line_id for item in proposal.remove) or "no lines"
    yield f"{appraisal.id}: {one_line(proposal.title, 120)} ({appraisal.kind}; {lines}; {saving}{likelihood})"
    yield one_line(proposal.rationale, 700)
    yield from _pricing_rows(appraisal.pricing)[:12] if appraisal.pricing else ()
    yield from (f"checker: {one_line(each.judgement.reason, 1000)}" for each in standing.candidate.rounds[-1:])
    yield from (f"condition: {one_line(each, 200)}" for each in standing.conditions)


def _proposal_sections(appraisal: Appraisal, facts: BundleFacts) -> list[tuple[str, Sequence[str] | None]]:
    figures = []
    if pricing := appraisal.pricing:
        figures = [*_pricing_rows(pricing), f"saving, after markups and implementation cost: {pricing.saving:f}"]
        low, high = saving_range(pricing, facts.terms, facts.currency)
        figures += [f"at the ends of its rates' ranges: {low:f} to {high:f}"] * (low != high)
    return [
        (
            f'# Proposal {appraisal.id}, in the bundle "{appraisal.bundle_id}"',
            [appraisal.proposal.model_dump_json(exclude_defaults=True)],
        ),
        ("As code priced it:", figures or ["It has no price."]),
        (
            "Each quote, between « and », in its document's text:",
            [
                f"{each.path}: {one_line(f'{each.before} «{each.quote}» {each.after}')}"
                for each in appraisal.citations
                if not each.by_model
            ],
        ),
        (
            "Read by a model from a picture. Code could not match these, so look for yourself:",
            [f"{each.path} ({each.place}): {one_line(each.quote)}" for each in appraisal.citations if each.by_model],
        ),
        ("Flags from code:", appraisal.flags_with_advice),
    ]


def _pricing_rows(pricing: Pricing) -> list[str]:
    return [
        *(f"removes {_item(item)} (line {item.line_id}, of {item.line_quantity})" for item in pricing.removed),
        *(f"adds {_item(item)} (basis: {item.derivation or item.basis})" for item in pricing.added),
        *(f"line {each.line_id} follows at {each.percent:f}%: {each.amount:f}" for each in pricing.percentages),
    ]


def _item(item: PricedItem) -> str:
    return f"{one_line(item.description, 120)}: {item.quantity:f} {item.unit} × {item.rate:f} = {item.amount:f}"


def _sections(*sections: tuple[str, Sequence[str] | None]) -> str:
    """Joins (title, rows) pairs. A section with no rows is left out, but None for its rows keeps the title."""
    return "\n\n".join("\n".join([title, *(rows or [])]) for title, rows in sections if rows is None or rows)
