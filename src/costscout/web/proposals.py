"""A run's proposals: the list, each one's sheet, and the decisions on them."""

from collections.abc import Callable
from typing import get_args

from starlette.responses import Response

from costscout.base.errors import FixableError, UserError
from costscout.bundles.words import plain
from costscout.costing.selection.compatibility import RelationKind
from costscout.records.decisions import Disposition
from costscout.results.standings import Standing
from costscout.web.proposal_form import faults_in
from costscout.web.requests import PageRequest, route
from costscout.web.runs import PROPOSALS_ON_A_PAGE, RunPage
from costscout.web.typed import as_typed, ids_in, without_unit
from costscout.workflows.crops import draw_crops
from costscout.workflows.review.quantities import read_quantity
from costscout.workflows.review.requests import DecisionRequest, ReviewRequest, RulingRequest
from costscout.workflows.view.contents import NotThere


def _decided(*dispositions: Disposition) -> Callable[[Standing], bool]:
    return lambda each: each.decision is not None and each.decision.decision in dispositions


_FILTERS: dict[str, Callable[[Standing], bool]] = {
    "all": lambda _: True,
    "undecided": lambda each: each.awaits_decision,
    "accepted": lambda each: each.accepted,
    "conditional": _decided("conditional"),
    "deferred": _decided("defer"),
    "rejected": lambda each: each.status == "rejected",
}


def ranking(request: PageRequest) -> Response:
    run, words = RunPage.of(request), plain(request.asked("q")).split()
    shown = request.asked("show") if request.asked("show") in _FILTERS else "all"
    matching = [each for each in run.agenda if all(word in _searched(each) for word in words)]
    # What was just decided on stays in sight, although the filter no longer holds it.
    listed = [each for each in matching if _FILTERS[shown](each) or each.appraisal.id == request.asked("done")]
    counts = {name: sum(map(holds, matching)) for name, holds in _FILTERS.items()}
    return run.show_findings(
        "ranking.html", paging=request.paged(listed, PROPOSALS_ON_A_PAGE), counts=counts, shown=shown
    )


def _searched(standing: Standing) -> str:
    proposal = standing.appraisal.proposal
    return plain(" ".join([standing.appraisal.id, proposal.title, *(each.line_id for each in proposal.remove)]))


def standing_in(run: RunPage) -> Standing:
    name = run.request.named("finding")
    if standing := next((each for each in run.project.standings if each.appraisal.id == name), None):
        return standing
    raise NotThere(f"run {run.id} has no proposal {name}")


def sheet(request: PageRequest, refused: FixableError | None = None) -> Response:
    standing, agenda = standing_in(run := RunPage.of(request)), run.agenda
    position = next(number for number, each in enumerate(agenda) if each is standing)
    draw_crops(run.opened.files, [standing.appraisal], run.now.bundles)
    return run.show_findings(
        "sheet.html",
        refused,
        standing=standing,
        position=position + 1,
        previous=agenda[position - 1] if position else None,
        following=next(iter(agenda[position + 1 :]), None),
        undecided=next((each for each in agenda[position + 1 :] + agenda[:position] if each.awaits_decision), None),
        as_typed=as_typed,
        faults=faults_in(str(refused)) if refused else [],
    )


def decide(request: PageRequest) -> Response:
    opened, name = request.server.runs.named(request.named("run")), request.named("finding")
    try:
        opened.decide([_decision(request, name)], *request.signed())
    except FixableError as error:
        return sheet(request, error)
    if request.asked("from") != "list":
        return request.go(request.at("runs", request.named("run"), "proposals", name, anchor="decide", done=name))
    kept = {each: request.asked(each) for each in ("project", "show", "q", "page")}
    return request.go(request.at("runs", request.named("run"), anchor=name, done=name, **kept))


def _decision(request: PageRequest, name: str) -> ReviewRequest:
    action, seen = request.typed("action"), request.typed("seen")
    if action in ("same_work", "independent"):
        kind: RelationKind = "same_work" if action == "same_work" else "independent"
        return RulingRequest(kind, [name, *ids_in(request.typed("others"))], seen)
    if action == "modify":
        return DecisionRequest("modify", name, seen=seen, quantities=_changed_quantities(request))
    if disposition := next((each for each in get_args(Disposition) if each == action), None):
        return DecisionRequest(disposition, name, seen=seen)
    raise UserError("choose a decision with one of the buttons")


def _changed_quantities(request: PageRequest) -> dict[str, str]:
    """Read as strictly as in the editor: `1.250` is refused even if the line holds less than 1250."""
    typed = {key.removeprefix("quantity."): text for key, text in request.form.items() if key.startswith("quantity.")}
    changed = {
        key: as_typed(read_quantity(without_unit(text, request.typed(f"unit.{key}"))))
        for key, text in typed.items()
        if text and text != request.typed(f"was.{key}")
    }
    if not changed:
        raise UserError("no quantity was changed")
    return changed


ROUTES = [
    route("/runs/{run}", ranking),
    route("/runs/{run}/proposals/{finding}", sheet),
    route("/runs/{run}/proposals/{finding}", decide, "POST"),
]
