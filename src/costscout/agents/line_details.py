"""All that the baseline holds on one cost line, laid out for a model."""

from costscout.agents.formatting import line_row, rows_that_fit, size_of
from costscout.agents.project_view import ProjectView
from costscout.base.text import counted, listed, one_line
from costscout.costing.baseline import Component, CostLine
from costscout.costing.measures.money import show_number

_OTHER_RATES = 12
_TITLE_AND_FOOTER = 200


def line_in_detail(project: ProjectView, line: CostLine, room: int) -> str:
    """A build-up or take-off that does not fit in `room` bytes is cut, with a note of where the rest is."""
    line = project.details_of(line)
    facts = {
        "section": one_line(line.section or "", 160),
        "locked": "the owner allows no change" if line.id in project.facts.terms.locked_lines else "",
        "full text": line.document,
        "other bidders' rates": listed((show_number(each.rate) for each in line.reference_rates), _OTHER_RATES, "; "),
    }
    rows = [line_row(line, 400), *(f"{name}: {value}" for name, value in facts.items() if value)]
    alike = [f"like it: {line_row(other, 80)}" for other in project.lines_like(line)]
    tables = {
        f"build-up, per {one_line(line.unit, 20) or 'unit'}": [
            _component(row, part) for row, part in enumerate(line.build_up, 1)
        ],
        "take-off": [f"  {one_line(row.description, 1000)}: {show_number(row.quantity)}" for row in line.take_off],
    }
    for title, table in tables.items():
        if table:
            taken = rows_that_fit(table, room - size_of("\n".join(rows + alike)) - 2 * _TITLE_AND_FOOTER)
            rows += [f"{title}:", *taken]
            if left := len(table) - len(taken):
                rows.append(f"  … and {counted(left, 'more row')}" + (" in its full text" if line.document else ""))
    return "\n".join(rows + alike)


def _component(row: int, part: Component) -> str:
    quantity = "" if part.quantity is None else f"{show_number(part.quantity)} "
    rate = "" if part.rate is None else f" × {show_number(part.rate)}"
    figures = f"{quantity}{one_line(part.unit, 20)}{rate}".strip()
    code = f"{one_line(part.code, 40)} " if part.code and part.code != part.description else ""
    return f"  #{row} {code}{one_line(part.description, 1000)}" + (f": {figures}" if figures else "")
