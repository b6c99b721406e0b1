"""A run's questions, and the answers to them."""

from typing import get_args

from starlette.responses import Response

from costscout.base.errors import FixableError, UserError
from costscout.costing.selection.compatibility import natural_order
from costscout.records.decisions import AnswerStatus
from costscout.web.requests import PageRequest, route
from costscout.web.runs import RunPage
from costscout.workflows.crops import draw_crops
from costscout.workflows.review.requests import AnswerRequest

_PAGE = 20


def questions(request: PageRequest, refused: FixableError | None = None) -> Response:
    """In an order that no answer changes, at the page of the one that is asked for."""
    run, wanted = RunPage.of(request), request.http.path_params.get("finding") or request.asked("of")
    listed = sorted(
        run.project.questions,
        key=lambda e: (e.question.is_confirmation, -(e.question.at_stake or 0), natural_order(e.question.id)),
    )
    position = next((number for number, each in enumerate(listed) if each.question.id == wanted), 0)
    paging = request.paged(listed, _PAGE, otherwise=position // _PAGE + 1)
    draw_crops(run.opened.files, [each.question for each in paging.items], run.now.bundles)
    return run.show_findings("question_list.html", refused, paging=paging, wanted=wanted)


def answer(request: PageRequest) -> Response:
    opened, name = request.server.runs.named(request.named("run")), request.named("finding")
    try:
        if not (status := next((each for each in get_args(AnswerStatus) if each == request.typed("action")), None)):
            raise UserError("answer, close or reopen it with one of the buttons")
        opened.decide([AnswerRequest(status, name, seen=request.typed("seen"))], *request.signed())
    except FixableError as error:
        return questions(request, error)
    return request.go(RunPage.of(request).at("questions", anchor=name, of=name, done=name))


ROUTES = [
    route("/runs/{run}/questions", questions),
    route("/runs/{run}/questions/{finding}", questions),
    route("/runs/{run}/questions/{finding}", answer, "POST"),
]
