"""The workbook's sheets of questions and take-offs. Change a dimension, and what is at stake follows."""

from collections.abc import Sequence
from decimal import Decimal

from costscout.costing.measures.money import show_number
from costscout.costing.questions import Question, about_stake
from costscout.reports.findings import Findings
from costscout.reports.labels import QUESTION_STATUSES
from costscout.reports.questions import KINDS, stake_label
from costscout.reports.spreadsheet import Cell, Column, Formula, Spreadsheet, Worksheet

_QUESTIONS = (
    Column("Question", 10),
    Column("Project", 20),
    Column("Kind", 18),
    Column("Text", 70),
    Column("At stake (not a saving)", 16, "money"),
    Column("Currency", 10),
    Column("Which is", 15),
    Column("Status", 12),
    Column("Answer", 50),
    Column("Lines", 14),
    Column("Taken off", 14, "number"),
    Column("In the bill", 14, "number"),
    Column("Unit", 8),
    Column("As code found it", 60),
)
_TAKEOFFS = (
    Column("Question", 10),
    Column("Description", 50),
    Column("Quantity", 14, "number"),
    Column("Count", 10, "number"),
    *(Column("×", 10, "number") for _ in range(6)),
)


def write_questions(book: Spreadsheet, found: Sequence[Findings]) -> None:
    listed = [(raised, each.facts) for each in found for raised in each.questions]
    if not listed:
        return
    sheet = book.sheet("Questions", _QUESTIONS, filtered=True)
    takeoffs = book.sheet("Takeoffs", _TAKEOFFS) if any(raised.question.check for raised, _ in listed) else None
    for raised, facts in listed:
        question, check, row = raised.question, raised.question.check, sheet.next_row
        stake: Cell = question.at_stake
        if check and (gross := sum((e.quantity for e in question.lines), Decimal(0))) and question.at_stake is not None:
            rate = f"{sum(each.amount for each in question.lines):f}/{show_number(gross)}"
            stake = Formula(f"=ABS((K{row}-L{row})*{rate})", question.at_stake)
        sheet.add(
            *(question.id, facts.id, KINDS[question.enquiry.kind], question.text),
            *(stake, facts.currency, stake_label(question)),
            *(QUESTION_STATUSES[raised.status].text, raised.answer.why if raised.answer else None),
            ", ".join(question.enquiry.line_ids),
            *((_take_off(takeoffs, question), check.billed, check.unit) if check and takeoffs else (None,) * 3),
            about_stake(question, facts.currency),
            currency=facts.currency,
        )


def _take_off(sheet: Worksheet, question: Question) -> Formula:
    """Writes its rows, and returns their sum in the bill's unit."""
    assert question.check
    first, rows = sheet.next_row, question.enquiry.takeoff
    for each in rows:
        product = Formula(f"=PRODUCT(D{sheet.next_row}:J{sheet.next_row})", each.quantity)
        sheet.add(question.id, each.description, product, each.count, *each.dimensions)
    own, measured = sum(each.quantity for each in rows), question.check.measured
    factor = "" if own == measured else f"*{measured / own:.15f}"
    return Formula(f"=SUM(Takeoffs!C{first}:C{sheet.next_row - 1}){factor}", measured)
