"""A run's questions, and the answers to them."""

from typing import get_args

from starlette.responses import Response

from costscout.base.errors import FixableError, UserError
from costscout.costing.selection.compatibility import natural_order
from costscout.records.decisions import AnswerStatus
from costscout.web.runs import RunVisit
from costscout.web.visits import Visit, route
from costscout.workflows.crops import draw_crops
from costscout.workflows.review.requests import AnswerRequest

_PAGE = 20


def questions(visit: Visit, refused: FixableError | None = None) -> Response:
    """In an order that no answer changes, at the page of the one that is asked for."""
    run, wanted = RunVisit.of(visit), visit.request.path_params.get("finding") or visit.asked("of")
    listed = sorted(
        run.project.questions,
        key=lambda e: (e.question.is_confirmation, -(e.question.at_stake or 0), natural_order(e.question.id)),
    )
    position = next((number for number, each in enumerate(listed) if each.question.id == wanted), 0)
    paging = visit.paged(listed, _PAGE, otherwise=position // _PAGE + 1)
    draw_crops(run.opened.files, [each.question for each in paging.items], run.now.bundles)
    return run.show_findings("question_list.html", refused, paging=paging, wanted=wanted)


def answer(visit: Visit) -> Response:
    opened, name = visit.site.runs.named(visit.named("run")), visit.named("finding")
    try:
        if not (status := next((each for each in get_args(AnswerStatus) if each == visit.typed("action")), None)):
            raise UserError("answer, close or reopen it with one of the buttons")
        opened.decide([AnswerRequest(status, name, seen=visit.typed("seen"))], *visit.signed())
    except FixableError as error:
        return questions(visit, error)
    return visit.go(RunVisit.of(visit).at("questions", anchor=name, of=name, done=name))


ROUTES = [
    route("/runs/{run}/questions", questions),
    route("/runs/{run}/questions/{finding}", questions),
    route("/runs/{run}/questions/{finding}", answer, "POST"),
]
