"""The tool that reads the cost baseline."""

from collections.abc import Sequence
from decimal import Decimal

from pydantic import Field

from costscout.agents.formatting import LINE_HEADER, clause_text, line_row, size_of
from costscout.agents.line_details import line_in_detail
from costscout.agents.line_index import LineIndex
from costscout.agents.project_view import ProjectView
from costscout.agents.tools.context import Refusal, ToolContext
from costscout.agents.tools.paging import page
from costscout.agents.tools.tool import BundleArguments, Tool
from costscout.base.text import counted, listed, one_line
from costscout.costing.baseline import CostLine
from costscout.costing.measures.money import show_money
from costscout.records.events import ExaminedLine, ToolResult

_DETAILED_UP_TO = 3
_NO_CLAUSE = "clause: none was found that names this item"


class ReadCosts(BundleArguments):
    """Read cost lines, largest first. With `line_ids`, each comes with its payment clause, other bidders' rates, its
    build-up and take-off, and the lines like it."""

    line_ids: list[str] = Field([], max_length=200)
    query: str = Field("", description="Only lines whose code or description has all of these words.")
    section: str = Field("", description="A section's name, or a part of it.")
    offset: int = Field(0, ge=0)


def read_costs(context: ToolContext, arguments: ReadCosts) -> ToolResult:
    project = context.project(arguments.bundle_id)
    named = lines_named(project, arguments.line_ids)
    lines, total = (named, _total(named)) if named else _matching(project, arguments)
    title = f"{counted(len(lines), 'line')}, {show_money(total, project.facts.currency)}.\n{LINE_HEADER}"
    sizes = context.inputs.sizes
    if not named and len(lines) > _DETAILED_UP_TO:
        return ToolResult(text=page(title, lines, line_row, arguments.offset, sizes)[0])
    quoted: dict[str, list[str]] = {}

    def in_detail(line: CostLine) -> str:
        clauses = project.clauses_of(line)
        quoted[line.id] = [clause.hit.path for clause in clauses]
        hints = "\n".join(clause_text(each, project.document(each.hit.path)) for each in clauses) or _NO_CLAUSE
        room = sizes.tool_result - size_of(title) - size_of(hints) - 200
        return f"\n{line_in_detail(project, line, room)}\n{hints}"

    text, shown = page(title, lines, in_detail, arguments.offset, sizes)
    documents = dict.fromkeys(path for line in shown for path in quoted[line.id])
    return ToolResult(text=text, documents=tuple(documents), examined=examined(shown))


def lines_named(project: ProjectView, line_ids: Sequence[str]) -> list[CostLine]:
    baseline = project.baseline
    if baseline is None:
        if line_ids:
            raise Refusal(f"{project.facts.id} has no cost baseline, so it has no line ids.")
        return []
    for line_id in line_ids:
        if line_id not in baseline.by_id:
            coded = [line.id for line in baseline.lines if line.code == line_id][:10]
            span = f"Ids run from {baseline.lines[0].id} to {baseline.lines[-1].id}; read_costs lists them."
            raise Refusal(
                f'There is no line "{one_line(line_id, 60)}". '
                + (f"That is the code of {', '.join(coded)}." if coded else span)
            )
    return [baseline.by_id[line_id] for line_id in dict.fromkeys(line_ids)]


def examined(lines: Sequence[CostLine]) -> tuple[ExaminedLine, ...]:
    return tuple(ExaminedLine(id=line.id, section=line.section, amount=line.amount) for line in lines)


def _matching(project: ProjectView, arguments: ReadCosts) -> tuple[list[CostLine], Decimal]:
    """The lines that the query and the section ask for, and their total."""
    baseline = project.baseline
    if baseline is None:
        raise Refusal(f"{project.facts.id} has no cost baseline. Its documents can be read with search and read_file.")
    sections = _sections_named(project.lines, arguments.section) if arguments.section.strip() else []
    lines = project.lines.matching(arguments.query, sections)
    if not lines:
        raise Refusal("No line has all of these words. Try one word, or the start of one.")
    return lines, baseline.total if len(lines) == len(baseline.lines) else _total(lines)


def _sections_named(index: LineIndex, name: str) -> list[str]:
    if found := index.sections_named(name):
        return found
    names = dict.fromkeys(one_line(level, 40) for section in index.sections for level in section.split(" > "))
    if not names:
        raise Refusal("The lines are not in sections. Use `query`, which also matches the start of a code.")
    raise Refusal(f'No section is called "{one_line(name, 60)}". There are: {listed(names, 40)}.')


def _total(lines: Sequence[CostLine]) -> Decimal:
    return sum((line.amount for line in lines), Decimal(0))


READ_COSTS = Tool("read_costs", ReadCosts, read_costs)
