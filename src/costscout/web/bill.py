"""The bill, each of its lines, and what screening found in it."""

from decimal import Decimal

from starlette.responses import Response

from costscout.base.text import one_line
from costscout.web.requests import PageRequest, route
from costscout.web.runs import RunPage
from costscout.workflows.view.bill import findings_by_line, lines_matching, sections_of
from costscout.workflows.view.contents import NotThere

_PAGE = 100


def bill(request: PageRequest) -> Response:
    run = RunPage.of(request)
    baseline, touched = run.bundle.baseline, findings_by_line(run.project)
    lines = lines_matching(baseline, request.asked("q"), request.asked("section")) if baseline else []
    if request.asked("order") == "amount":
        lines.sort(key=lambda line: line.amount, reverse=True)
    return run.show(
        "bill.html",
        paging=request.paged(lines, _PAGE),
        total=sum((line.amount for line in lines), Decimal(0)),
        baseline=baseline,
        sections=sections_of(baseline) if baseline else [],
        touched=touched,
    )


def line(request: PageRequest) -> Response:
    run, name = RunPage.of(request), request.asked("id")
    if (baseline := run.bundle.baseline) is None or name not in baseline.by_id:
        raise NotThere(f"the bill has no line {one_line(name, 60)}")
    return run.show(
        "line.html",
        line=baseline.by_id[name],
        baseline=baseline,
        touched=findings_by_line(run.project).get(name, []),
        leads=[lead for lead in run.project.leads if name in lead.line_ids],
    )


def screening(request: PageRequest) -> Response:
    return RunPage.of(request).show("screening.html")


ROUTES = [
    route("/runs/{run}/bill", bill),
    route("/runs/{run}/bill/line", line),
    route("/runs/{run}/screening", screening),
]
