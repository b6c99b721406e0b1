"""The form in which a person edits a proposal or adds one, with the validator's verdict in place."""

from heapq import nlargest
from typing import get_args

from starlette.responses import Response

from costscout.base.errors import FixableError
from costscout.costing.appraisal import Appraisal
from costscout.costing.proposal import Kind
from costscout.records.decisions import OwnProposal
from costscout.results.standings import Standing
from costscout.web.proposal_form import TypedProposal, faults_in
from costscout.web.proposals import standing_in
from costscout.web.requests import PageRequest, route
from costscout.web.runs import RunPage
from costscout.workflows.crops import draw_crops
from costscout.workflows.review.requests import AdditionRequest, ChangedMeanwhile, DecisionRequest

_MOST_SUGGESTIONS = 1500


def blank(request: PageRequest) -> Response:
    """The empty form. If it is opened from a line of the bill, that line is filled in as removed."""
    run, typed = RunPage.of(request), TypedProposal.read({"remove.0.line_id": request.asked("line")})
    typed.fill_in(run.bundle)
    return _form(run, None, typed)


def filled(request: PageRequest) -> Response:
    standing = standing_in(run := RunPage.of(request))
    _ = run.bundle  # Without it nothing could be saved, which is said before anyone types.
    return _form(run, standing, TypedProposal.of(standing.appraisal.proposal))


def submit(request: PageRequest) -> Response:
    run, typed = RunPage.of(request), TypedProposal.read(request.form)
    standing = standing_in(run) if "finding" in request.http.path_params else None
    if run.reachable:
        typed.fill_in(run.reachable)
    if request.typed("more"):
        return _form(run, standing, typed)
    try:
        text = typed.as_json(standing.appraisal.proposal.replaces if standing else ())
        if request.typed("action") != "save":
            return _form(run, standing, typed, checked=_checked(run, standing, text))
        name = _saved(run, standing, text)
    except FixableError as error:
        return _form(run, standing, typed, error)
    return request.go(run.at("proposals", name, anchor="decide", done=name))


def _checked(run: RunPage, standing: Standing | None, text: str) -> Appraisal:
    with run.opened.reviewing() as review:
        if standing:
            appraisal = review.modification(review.standing(standing.appraisal.id), text)
        else:
            appraisal = review.addition(AdditionRequest(text, run.project.facts.id), *run.request.signed()).added
    draw_crops(run.opened.files, [appraisal], run.now.bundles)
    return appraisal


def _saved(run: RunPage, standing: Standing | None, text: str) -> str:
    if standing:
        change = DecisionRequest("modify", standing.appraisal.id, text, run.request.typed("seen"))
        run.opened.decide([change], *run.request.signed())
        return standing.appraisal.id
    (entry,) = run.opened.decide([AdditionRequest(text, run.project.facts.id)], *run.request.signed())
    assert isinstance(entry, OwnProposal)
    return entry.added.id


def _form(
    run: RunPage,
    standing: Standing | None,
    typed: TypedProposal,
    refused: FixableError | None = None,
    checked: Appraisal | None = None,
) -> Response:
    bundle = run.reachable
    baseline = bundle.baseline if bundle else None
    return run.show(
        "editor.html",
        refused,
        standing=standing,
        typed=typed,
        checked=checked,
        faults=faults_in(str(refused)) if refused else [],
        # The form keeps the state that the person first saw, until they have been told of the change.
        seen=standing and (standing.state if isinstance(refused, ChangedMeanwhile) else _first_seen(run, standing)),
        is_changed=isinstance(refused, ChangedMeanwhile),
        kinds=get_args(Kind),
        lines=baseline.by_id if baseline else {},
        suggested=nlargest(_MOST_SUGGESTIONS, baseline.lines, key=lambda line: line.amount) if baseline else [],
        paths=bundle.paths()[:_MOST_SUGGESTIONS] if bundle else [],
    )


def _first_seen(run: RunPage, standing: Standing) -> str:
    return run.request.form.get("seen", standing.state)


ROUTES = [
    route("/runs/{run}/add", blank),
    route("/runs/{run}/add", submit, "POST"),
    route("/runs/{run}/proposals/{finding}/edit", filled),
    route("/runs/{run}/proposals/{finding}/edit", submit, "POST"),
]
