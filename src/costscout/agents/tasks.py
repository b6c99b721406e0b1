"""The first message of each role: its own task, after the brief that all share."""

from collections.abc import Iterable, Sequence

from costscout.agents.formatting import LINE_HEADER, line_row, rows_that_fit
from costscout.agents.inputs import RunInputs
from costscout.base.text import one_line
from costscout.costing.verdict import Appraisal, PricedItem
from costscout.records.events import Lead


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


def checker_task(appraisal: Appraisal, objections: Sequence[str]) -> str:
    return _sections(
        *_under_debate(appraisal), ("Objections to earlier versions, which this one must have met:", objections)
    )


def maker_task(appraisal: Appraisal, objection: str) -> str:
    return _sections(*_under_debate(appraisal), ("# The reviewer's objection", [objection]))


def _under_debate(appraisal: Appraisal) -> list[tuple[str, Sequence[str] | None]]:
    figures = []
    if pricing := appraisal.pricing:
        figures += [f"removes {_item(item)} (line {item.line_id}, of {item.line_quantity})" for item in pricing.removed]
        figures += [f"adds {_item(item)} (basis: {item.derivation or item.basis})" for item in pricing.added]
        figures += [
            f"line {each.line_id} follows at {each.percent:f}%: {each.amount:f}" for each in pricing.percentages
        ]
        figures.append(f"saving, after markups and implementation cost: {pricing.saving:f}")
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
        ("Flags from code:", appraisal.flags),
    ]


def _item(item: PricedItem) -> str:
    return f"{one_line(item.description, 120)}: {item.quantity:f} {item.unit} × {item.rate:f} = {item.amount:f}"


def _sections(*sections: tuple[str, Sequence[str] | None]) -> str:
    """A section with an empty list is left out; one with None is just its title."""
    return "\n\n".join("\n".join([title, *(rows or [])]) for title, rows in sections if rows is None or rows)
