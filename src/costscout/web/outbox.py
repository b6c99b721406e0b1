"""The list of an outbox's runs, portfolios and chats, and the page of a portfolio."""

import time

from starlette.responses import Response

from costscout.base.errors import UserError
from costscout.reports.labels import Label
from costscout.reports.portfolio import summary
from costscout.reports.portfolio.publish import page_context
from costscout.results.portfolio import PortfolioFiles, PortfolioResult
from costscout.web.requests import PageRequest, route
from costscout.workflows.view import contents
from costscout.workflows.view.contents import NotThere, RunSummary

_RUNS, _OTHERS = 40, 10
_LONGEST_SILENCE = 900
"""Seconds. A run that has not recorded its end, and has written nothing for so long, was probably killed."""


def home(request: PageRequest) -> Response:
    outbox, query = request.server.outbox, request.asked("q")

    def matching(names: list[str]) -> list[str]:
        return [name for name in names if all(word in name.casefold() for word in query.casefold().split())]

    runs = request.paged(contents.runs_matching(outbox, query), _RUNS)
    portfolios = request.paged(matching(contents.portfolio_names(outbox)), _OTHERS, "portfolios")
    return request.show(
        "outbox.html",
        runs=runs,
        rows=[(row, _state(row)) for row in map(contents.summary_of, runs.items)],
        portfolios=portfolios,
        results=[(name, _portfolio_or_damage(request, name)) for name in portfolios.items],
        chats=request.paged(matching(contents.chat_names(outbox)), _OTHERS, "chats"),
        about=summary,
    )


def unended_label(written: float) -> Label:
    return Label("Running", "warn") if time.time() - written < _LONGEST_SILENCE else Label("Unfinished", "bad")


def _state(run: RunSummary) -> Label:
    if run.result is None:
        return Label("Unreadable", "bad")
    if run.result.completed:
        return Label("Finished", "good")
    return Label("Stopped", "bad") if run.result.stopped else unended_label(run.written)


def _portfolio_or_damage(request: PageRequest, name: str) -> PortfolioResult | str:
    try:
        return contents.portfolio_named(request.server.outbox, name)
    except UserError as error:
        return str(error)


def portfolio(request: PageRequest) -> Response:
    request.server.runs.publish()
    result = contents.portfolio_named(request.server.outbox, name := request.named("name"))
    files = PortfolioFiles(request.server.outbox, name)
    addresses = {
        each.name: request.at("runs", each.run_id) if files.run(each.name).records.exists() else None
        for each in result.projects
    }
    return request.show("portfolio_page.html", 200, **page_context(result), reports=addresses, name=name)


def portfolio_report(request: PageRequest) -> Response:
    request.server.runs.publish()
    files = contents.portfolio_reports(request.server.outbox, request.named("name"))
    if path := {"page": files.page, "workbook": files.workbook, "result": files.result}.get(request.named("kind")):
        return request.download(path)
    raise NotThere("a portfolio has no such report")


ROUTES = [
    route("/", home),
    route("/portfolios/{name}", portfolio),
    route("/portfolios/{name}/reports/{kind}", portfolio_report),
]
