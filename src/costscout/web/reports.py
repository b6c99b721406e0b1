"""A run's reports, to download with every decision in them, and their issues."""

from pathlib import Path

from starlette.responses import Response

from costscout.base.errors import FixableError
from costscout.reports.issues import issue_state
from costscout.web.requests import PageRequest, route
from costscout.web.runs import RunPage
from costscout.workflows.view.contents import NotThere, lags_behind

_KINDS = ("result", "page", "workbook")


def reports(request: PageRequest, refused: FixableError | None = None) -> Response:
    run = RunPage.of(request)
    return run.show("reports.html", refused, issue=issue_state(run.now.outcome))


def issue(request: PageRequest) -> Response:
    try:
        request.server.runs.named(request.named("run")).issue(request.typed("name"))
    except FixableError as error:
        return reports(request, error)
    return request.go(RunPage.of(request).at("reports", anchor="issues"))


def download(request: PageRequest) -> Response:
    files = (run := RunPage.of(request)).opened.files
    if name := request.asked("issue"):
        if name not in (each.issue for each in run.now.outcome.issues):
            raise NotThere("the run has no such issue")
        return request.download(_of_kind(request, files.issued(name)))
    path = _of_kind(request, (files.result, files.page, files.workbook))
    if run.opened.problem:
        raise run.opened.problem
    run.opened.publish(is_wanted=lambda: lags_behind(path, files))
    return request.download(path)


def _of_kind(request: PageRequest, paths: tuple[Path, Path, Path]) -> Path:
    if (kind := request.named("kind")) not in _KINDS:
        raise NotThere("a run has no such report")
    return paths[_KINDS.index(kind)]


ROUTES = [
    route("/runs/{run}/reports", reports),
    route("/runs/{run}/reports", issue, "POST"),
    route("/runs/{run}/reports/{kind}", download),
]
