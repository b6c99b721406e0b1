"""The tool for findings that are not savings."""

from pydantic import Field

from costscout.agents.tools.context import Refusal, ToolContext
from costscout.agents.tools.costs import examined, lines_named
from costscout.agents.tools.evidence import SeenDocuments
from costscout.agents.tools.tool import BundleArguments, Sentence, Tool
from costscout.base.text import listed
from costscout.costing.citation import Citation, look_up
from costscout.costing.proposal import Evidence
from costscout.costing.questions import Enquiry, QuestionKind, TakeoffRow, about_stake, work_out
from costscout.costing.validation.parsing import out_of_bounds
from costscout.costing.validation.validator import quote_faults
from costscout.records.events import ToolResult

MOST_QUESTIONS = 100


class RaiseQuestion(BundleArguments):
    """Record a finding that is not a saving: work that the bill leaves short, a contradiction, a cost risk, a document
    that you lack. Closing notes do not reach the report; questions do. Code checks the evidence and says what is at
    stake.

    Your own take-off is a `quantity` question, never a correction, in either direction: such differences often go the
    other way on site. Raise one that agrees too, which confirms its lines. An `estimate_correction` is for what the
    documents themselves show to be priced twice or not required.
    """

    kind: QuestionKind
    text: Sentence = Field(description="The question, then why it arises. State no sum of money: code adds that.")
    line_ids: list[str] = Field([], max_length=200, description="Only the lines whose cost is in doubt.")
    evidence: list[Evidence] = Field([], max_length=20)
    takeoff: list[TakeoffRow] = Field(
        [], max_length=200, description="All the work of these lines. Give a row for each part, and no sum of your own."
    )
    takeoff_unit: str | None = Field(
        None, max_length=40, description="What the rows multiply out to, if not the lines' unit: ft2 for a line in SY."
    )
    replaces: str | None = Field(None, description="The id of your earlier question that this one corrects.")


def raise_question(context: ToolContext, arguments: RaiseQuestion) -> ToolResult:
    project, own = context.project(arguments.bundle_id), [each.id for each in context.questions]
    lines = lines_named(project, arguments.line_ids)
    enquiry = Enquiry(**dict(arguments) | {"line_ids": tuple(line.id for line in lines)})
    if len(own) >= MOST_QUESTIONS:
        raise Refusal(f"A conversation raises at most {MOST_QUESTIONS} questions.")
    if enquiry.replaces and enquiry.replaces not in own:
        raise Refusal(f"replaces takes the id of a question of yours: {listed(own, 12) or 'there is none yet'}.")
    if faults := list(out_of_bounds(enquiry)):
        raise Refusal(" ".join(faults[:8]))
    found = [look_up(each, SeenDocuments(project, context)) for each in enquiry.evidence]
    if faults := list(quote_faults(found)):
        raise Refusal(" ".join(faults[:8]))

    name, currency = f"Q{context.id_prefix.removeprefix('P')}{len(own) + 1}", project.facts.currency
    citations = [each for each in found if isinstance(each, Citation)]
    question = work_out(name, arguments.bundle_id, enquiry, lines, citations, project.baseline)
    if isinstance(question, str):
        raise Refusal(question)
    replaced = {enquiry.replaces, *(each.enquiry.replaces for each in context.questions)}
    if repeated := next(
        (e for e in context.questions if e.substance == question.substance and e.id not in replaced), None
    ):
        raise Refusal(f'{repeated.id} already asks this. To correct it, give replaces: "{repeated.id}".')
    text = f"Recorded as {name}. {about_stake(question, currency)}".rstrip()
    return ToolResult(text=text, question=question, examined=examined(lines))


RAISE_QUESTION = Tool("raise_question", RaiseQuestion, raise_question, is_read_only=False)
