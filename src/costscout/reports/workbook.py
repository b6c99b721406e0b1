"""A run as a workbook. Change a quantity or a rate on the Calculation sheet, and the totals follow."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from costscout.base.file_names import REPORT_HEADER, REVISED_BILL
from costscout.base.text import one_line
from costscout.costing.measures.money import rough
from costscout.costing.screening.survey import LineSummary
from costscout.costing.selection.budget import BudgetPosition
from costscout.costing.selection.forecast import expected_of
from costscout.costing.selection.totals import Totals
from costscout.records.history import History
from costscout.reports import calculation
from costscout.reports.cautions import run_cautions
from costscout.reports.facts import baseline_facts, run_facts
from costscout.reports.file_names import with_file_names
from costscout.reports.findings import Findings
from costscout.reports.headline import about_closing_set, about_forecast, about_owner, budget_rows
from costscout.reports.issues import IssueState
from costscout.reports.labels import (
    QUESTION_STATUSES,
    about_effect,
    decision_label,
    kind_label,
    label_of,
    remarks_on,
    sentence,
    status_label,
)
from costscout.reports.question_sheets import write_questions
from costscout.reports.quotations import in_one_line
from costscout.reports.rendering import moment
from costscout.reports.revised_bill import write_revised_bill
from costscout.reports.spreadsheet import Cell, Column, Formula, Spreadsheet, Worksheet
from costscout.reports.wording import about_checks

_FIXED = "Does not follow changes in this workbook."
_SUMMARY = (
    Column(REPORT_HEADER[0], 34),
    Column(REPORT_HEADER[1], 18, "money"),
    *map(Column, REPORT_HEADER[2:], (10, 100)),
)
_PROPOSALS = (
    Column("Proposal", 10),
    Column("Project", 20),
    Column("Title", 48),
    Column("Kind", 20),
    Column("Saving", 16, "money"),
    Column("Currency", 10),
    Column("In proposed total", 18),
    Column("In accepted total", 18),
    Column("Status", 13),
    Column("Decision", 20),
    Column("Life-cycle value", 16, "money"),
    Column("Notes and flags", 70),
    Column("Likelihood", 12, "percent"),
    Column("Expected", 16, "count"),
    Column("Conditions", 60),
    Column("The checker", 70),
)
_EVIDENCE = (Column("Proposal", 10), Column("Quote", 90), Column("Source", 50))
_LEADS = (
    Column("Project", 20),
    Column("Lead (not a saving)", 48),
    Column("At stake", 16, "money"),
    Column("Currency", 10),
    Column("Lines", 20),
    Column("Detail", 80),
)
_DECISIONS = (
    Column("Proposal", 10),
    Column("Decision", 22),
    Column("Who", 20),
    Column("When", 22),
    Column("Why", 70),
    Column("In force", 9),
)


def workbook(
    history: History, found: Sequence[Findings], issue: IssueState | None, bills: Mapping[str, list[LineSummary] | None]
) -> bytes:
    """`bills` has the lines of each bundle that gets a revised bill, or None where they are out of reach."""
    rename = with_file_names(each.facts for each in found)
    book = Spreadsheet(f"costscout run {history.started.run_id}", history.started.at, rename)
    summary = book.sheet("Summary", _SUMMARY)
    _notes(summary, [("Issue", issue.label)] if issue else [])
    for caution in run_cautions(history):
        summary.add(caution.title, None, None, caution.text, bold=True)

    rows: dict[str, range] = {}
    calculated: dict[str, calculation.Calculated] = {}
    if any(each.standings for each in found):
        proposals, arithmetic = book.sheet("Proposals", _PROPOSALS), book.sheet(calculation.NAME, calculation.COLUMNS)
        rows = {each.facts.id: _list_proposals(proposals, arithmetic, each, calculated) for each in found}
    for number, each in enumerate(found, 1):
        _summarise(summary, each, rows.get(each.facts.id))
        if lines := bills.get(each.facts.id):
            name = REVISED_BILL + f" {number}" * (len(found) > 1)
            total, note = (
                write_revised_bill(book, name, each, lines, calculated),
                "With the accepted changes, before markups.",
            )
            summary.add(name, total, each.facts.currency, note, currency=each.facts.currency)
        elif each.facts.id in bills and each.proposed:
            _notes(summary, [(REVISED_BILL, "Left out, as the project's files were out of reach.")])
        _notes(
            summary, ((f"Since issue {issue.since}", e) for e in issue.changes.get(each.facts.id, ())) if issue else ()
        )
        summary.add()
    checks = about_checks(any(each.read_by_model for each in found))
    _notes(summary, [*run_facts(history).items(), *([("Checks", checks)] if rows else [])])

    write_questions(book, found)
    for name, columns, rows_of in (
        ("Evidence", _EVIDENCE, _evidence),
        ("Leads", _LEADS, _leads),
        ("Decisions", _DECISIONS, _decisions),
    ):
        if listed := [(cells, each.facts.currency) for each in found for cells in rows_of(each)]:
            sheet = book.sheet(name, columns, filtered=True)
            for cells, currency in listed:
                sheet.add(*cells, currency=currency)
    return book.to_bytes()


def _list_proposals(
    sheet: Worksheet, arithmetic: Worksheet, found: Findings, calculated: dict[str, calculation.Calculated]
) -> range:
    """Returns the proposals' rows, and adds to `calculated` where each one's arithmetic stands."""
    first, facts = sheet.next_row, found.facts
    for standing in found.standings:
        appraisal, pricing = standing.appraisal, standing.appraisal.pricing
        odds, row = standing.likelihood, sheet.next_row
        if pricing:
            written = calculation.write_calculation(arithmetic, appraisal, pricing, facts)
            calculated[appraisal.id] = replace(written, if_accepted=f'*(Proposals!H{row}="yes")')
        said = filter(None, [standing.reason, about_effect(standing), *remarks_on(standing)])
        notes = [*map(sentence, said), *appraisal.flags]
        sheet.add(
            appraisal.id,
            facts.id,
            appraisal.proposal.title,
            kind_label(appraisal.kind),
            calculated[appraisal.id].saving if pricing else None,
            facts.currency,
            _yes_or_no(standing.status == "selected"),
            _yes_or_no(standing.in_accepted_total),
            status_label(standing).text,
            decision_label(standing).text,
            pricing.life_cycle_value if pricing else None,
            " ".join([*notes, *found.relations.get(appraisal.id, ())]).strip(),
            None if odds is None else Decimal(str(odds)),
            Formula(f"=E{row}*M{row}", expected_of(pricing.saving, odds, facts.currency))
            if pricing and odds is not None
            else None,
            " ".join(map(sentence, standing.conditions)),
            " ".join(each.judgement.reason for each in standing.candidate.rounds[-1:]),
            currency=facts.currency,
        )
    return range(first, sheet.next_row)


def _summarise(sheet: Worksheet, found: Findings, proposals: range | None) -> None:
    facts = found.facts
    sheet.add(found.title, bold=True)
    _notes(
        sheet, ((name, text) for name, text in (("Client", facts.terms.client), ("Author", facts.terms.author)) if text)
    )
    _notes(sheet, ((caution.title, caution.text) for caution in found.cautions))
    if nothing := found.no_saving:
        _notes(sheet, [("No saving counted", " ".join(nothing.why)), *(("Would help", e) for e in nothing.would_help)])
    if found.summary and found.summary.text:
        _notes(sheet, [("Summary", one_line(f"{found.summary.text} ({found.about_summary})"))])
    if found.proposed and found.accepted:
        marked_up = found.proposed.baseline_with_markups
        figures = [
            ("Baseline", found.proposed.baseline_total, "The sum of the cost lines."),
            *([("Baseline with markups", marked_up, "Savings include them too.")] if marked_up is not None else []),
            *_savings(found.proposed, found.accepted, proposals, found.is_reviewed),
        ]
        rows = {
            name: sheet.add(name, amount, facts.currency, note, currency=facts.currency, bold=name.endswith(" saving"))
            for name, amount, note in figures
        }
        if found.proposed.budget:
            _budget(sheet, found.proposed.budget, found.accepted, rows.get("Accepted saving"), facts.currency)
        _notes(sheet, (("Not accepted", each) for each in found.set_aside))
        _notes(sheet, (("Flag", flag) for flag in found.proposed.flags))
        _notes(sheet, [*baseline_facts(facts).items(), ("Terms", " ".join(facts.terms.describe()))])
    _notes(sheet, (("Unread", f"{each.file}: {each.reason}") for each in facts.unread))
    _notes(sheet, (("Withheld and not analysed", path) for path in found.withheld))


def _savings(
    proposed: Totals, accepted: Totals, proposals: range | None, is_reviewed: bool
) -> Iterator[tuple[str, Cell, str]]:
    if not proposals:
        return
    kinds, savings, in_proposed, in_accepted, weighed = (
        f"Proposals!{c}{proposals[0]}:{c}{proposals[-1]}" for c in "DEGHN"
    )

    def counted(value: Decimal, *of_kinds: str, flags: str = in_proposed) -> Formula:
        conditions = "".join(f',{kinds},"{kind}"' for kind in of_kinds)
        return Formula(f'=SUMIFS({savings},{flags},"yes"{conditions})', value)

    correction, cut = "Estimate correction", "Scope cut"
    accepted_row = (
        "Accepted saving",
        counted(accepted.saving, flags=in_accepted),
        "Accepted by a person, with no condition.",
    )
    yield from [accepted_row] * is_reviewed
    yield "Proposed saving", counted(proposed.saving), "Identified: the best set that can be taken together."
    yield "  Real savings", counted(proposed.real_saving, f"<>{correction}", f"<>{cut}"), "The same function for less."
    yield "  Corrections of the estimate", counted(proposed.estimate_corrections, correction), "A lower budget."
    yield "  Scope cuts", counted(proposed.scope_cuts, cut), "Less is built."
    yield from [accepted_row] * (not is_reviewed)
    if unvalued := proposed.unvalued_in_words():
        yield "Later costs, not valued", proposed.unvalued_later_costs, unvalued
    rest = "The rest has an assumed rate or an unchecked quotation."
    yield "Priced from evidence", proposed.evidenced_saving, f"{rest} {_FIXED}"
    if proposed.owner_saving != proposed.saving:
        yield "The owner keeps", proposed.owner_saving, f"{about_owner(proposed, accepted)} {_FIXED}"
    if (expected := proposed.expected_saving) is not None:
        # As `rough`: to three significant digits.
        exact = f'SUMIFS({weighed},{in_proposed},"yes")'
        rounded = f"=ROUND({exact},MIN(0,2-INT(LOG10(MAX(ABS({exact}),1)))))"
        yield "Expected saving", Formula(rounded, rough(expected)), "Each saving times its likelihood, rounded."
    yield "P10", proposed.rough_range[0], about_forecast(proposed)
    yield "P50", rough(proposed.p50), _FIXED
    yield "P90", proposed.rough_range[1], _FIXED
    if proposed.life_cycle_value is not None:
        yield (
            "Life-cycle value",
            proposed.life_cycle_value,
            "Positive when running costs fall. Never added to a saving.",
        )


def _budget(
    sheet: Worksheet, position: BudgetPosition, accepted: Totals, row: int | None, currency: str | None
) -> None:
    """`row` holds the accepted saving. The budget's rows follow it, unless a contractor shares the saving."""
    first, follows = sheet.next_row, row and accepted.owner_saving == accepted.saving
    formulas = {1: f"=B{row}" if follows else None, 2: f"=B{first}-B{first + 1}", 4: f"=B{first + 2}-B{first + 3}"}
    rows = [*list(budget_rows(position).items())[:-1], ("Remaining gap", position.gap)]
    for number, (name, amount) in enumerate(rows):
        cell = Formula(formula, amount) if (formula := formulas.get(number)) else amount
        note = about_closing_set(position, currency) or "Negative when under the budget." if number == 4 else None
        note = _FIXED if number == 1 and not follows else note
        sheet.add(name, cell, currency, note, currency=currency)


def _notes(sheet: Worksheet, notes: Iterable[tuple[str, str]]) -> None:
    for name, text in notes:
        sheet.add(name, None, None, text)


def _evidence(found: Findings) -> Iterator[tuple[Cell, ...]]:
    for standing in found.standings:
        for citation in standing.appraisal.citations:
            yield standing.appraisal.id, in_one_line(citation), citation.origin
    for question in (each.question for each in found.questions):
        yield from ((question.id, in_one_line(each), each.origin) for each in question.citations)


def _leads(found: Findings) -> Iterator[tuple[Cell, ...]]:
    for lead in found.leads:
        yield found.facts.id, lead.title, lead.at_stake, found.facts.currency, ", ".join(lead.line_ids), lead.detail


def _decisions(found: Findings) -> Iterator[tuple[Cell, ...]]:
    for standing in found.standings:
        for each in standing.trail:
            in_force = _yes_or_no(each is standing.decision)
            yield each.proposal_id, label_of(each).text, each.who, moment(each.when), each.why, in_force
    for raised in found.questions:
        for answer in raised.trail:
            what, in_force = QUESTION_STATUSES[answer.status].text, _yes_or_no(answer is raised.answer)
            yield answer.question_id, what, answer.who, moment(answer.when), answer.why, in_force


def _yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"
