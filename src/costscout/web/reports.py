"""A run's reports, to download with every decision in them."""

from starlette.responses import Response

from costscout.web.runs import RunVisit
from costscout.web.visits import Visit, route
from costscout.workflows.view.contents import NotThere, lags_behind


def reports(visit: Visit) -> Response:
    return RunVisit.of(visit).show("reports.html")


def download(visit: Visit) -> Response:
    files = (run := RunVisit.of(visit)).opened.files
    if (
        path := {"page": files.page, "workbook": files.workbook, "result": files.result}.get(visit.named("kind"))
    ) is None:
        raise NotThere("a run has no such report")
    if run.opened.problem:
        raise run.opened.problem
    run.opened.publish(is_wanted=lambda: lags_behind(path, files))
    return visit.download(path)


ROUTES = [route("/runs/{run}/reports", reports), route("/runs/{run}/reports/{kind}", download)]
