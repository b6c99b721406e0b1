"""A run's reports, to download with every decision in them, and their issues."""

from pathlib import Path

from starlette.responses import Response

from costscout.base.errors import FixableError
from costscout.reports.issues import issue_state
from costscout.web.runs import RunVisit
from costscout.web.visits import Visit, route
from costscout.workflows.view.contents import NotThere, lags_behind

_KINDS = ("result", "page", "workbook")


def reports(visit: Visit, refused: FixableError | None = None) -> Response:
    run = RunVisit.of(visit)
    return run.show("reports.html", refused, issue=issue_state(run.now.outcome))


def issue(visit: Visit) -> Response:
    try:
        visit.site.runs.named(visit.named("run")).issue(visit.typed("name"))
    except FixableError as error:
        return reports(visit, error)
    return visit.go(RunVisit.of(visit).at("reports", anchor="issues"))


def download(visit: Visit) -> Response:
    files = (run := RunVisit.of(visit)).opened.files
    if name := visit.asked("issue"):
        if name not in (each.issue for each in run.now.outcome.issues):
            raise NotThere("the run has no such issue")
        return visit.download(_of_kind(visit, files.issued(name)))
    path = _of_kind(visit, (files.result, files.page, files.workbook))
    if run.opened.problem:
        raise run.opened.problem
    run.opened.publish(is_wanted=lambda: lags_behind(path, files))
    return visit.download(path)


def _of_kind(visit: Visit, paths: tuple[Path, Path, Path]) -> Path:
    if (kind := visit.named("kind")) not in _KINDS:
        raise NotThere("a run has no such report")
    return paths[_KINDS.index(kind)]


ROUTES = [
    route("/runs/{run}/reports", reports),
    route("/runs/{run}/reports", issue, "POST"),
    route("/runs/{run}/reports/{kind}", download),
]
