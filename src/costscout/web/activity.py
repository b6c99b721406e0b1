"""A run's progress and cost, and what each of its conversations did."""

import json

from starlette.responses import Response

from costscout.base.text import one_line
from costscout.records.history import Call
from costscout.reports.explanation import explain
from costscout.reports.labels import Label
from costscout.web.outbox import unended_label
from costscout.web.requests import PageRequest, route
from costscout.web.runs import RunPage
from costscout.workflows.view.contents import NotThere, written_at

_CONVERSATIONS, _STEPS = 100, 100


def activity(request: PageRequest) -> Response:
    history = (run := RunPage.of(request)).now.history
    written, conversations = written_at(run.opened.files.records), history.conversations
    ending = Label("Finished", "good") if history.completed else Label("Stopped", "bad")
    return run.show(
        "activity.html",
        paging=request.paged(conversations, _CONVERSATIONS),
        busy=[each for each in conversations if each.ended is None],
        state=ending if history.ended else unended_label(written),
        written=written,
        explanation=explain(history) if history.stopped else None,
        about_call=_about_call,
    )


def conversation(request: PageRequest) -> Response:
    run = RunPage.of(request)
    if (shown := run.now.history.by_id.get(request.named("name"))) is None:
        raise NotThere(f"run {run.id} has no conversation {one_line(request.named('name'), 60)}")
    steps = [("call" if isinstance(step, Call) else step.type, step) for step in shown.steps]
    return run.show(
        "conversation.html",
        conversation=shown,
        paging=request.paged(steps, _STEPS),
        about_call=_about_call,
        as_json=lambda value: json.dumps(value, indent=2, ensure_ascii=False),
    )


def _about_call(call: Call) -> str:
    """The subject of a call, as far as its arguments tell. A model may have sent values of any type."""
    proposal = call.arguments.get("proposal")
    given = call.arguments | (proposal if isinstance(proposal, dict) else {})
    names = ("title", "focus", "text", "decision", "path", "query", "section", "line_ids", "ids")
    subject = next((given[name] for name in names if given.get(name)), "")
    return one_line(", ".join(map(str, subject)) if isinstance(subject, list) else str(subject), 160)


ROUTES = [route("/runs/{run}/activity", activity), route("/runs/{run}/activity/{name}", conversation)]
