"""Model-written stand-in models for the demo's bundle."""

import json
from pathlib import Path

import costscout
from support.server import call, error, say, use

DEMO = Path(costscout.__file__).parent / "demo"
BUNDLE = DEMO / "millbrook-square"
ID = BUNDLE.name
SCRIPT = json.loads((DEMO / "script.json").read_text("utf-8"))["conversations"]
CONCRETE, BLOCKS = (each["arguments"]["proposal"] for each in SCRIPT["hypothesiser-1"][1]["calls"][:2])
SOIL = SCRIPT["hypothesiser-2"][2]["calls"][0]["arguments"]["proposal"]


def read(path="specs/paving.md", **more):
    return call("read_file", bundle_id=ID, path=path, **more)


def submit(proposal):
    return call("quick_validate", bundle_id=ID, proposal=proposal)


def lead(focus):
    return call("add_lead", bundle_id=ID, focus=focus)


def judge(decision="accept", reason="It holds."):
    return use(call("judge", decision=decision, reason=reason))


def by_role(**turns):
    """Each role's replies in turn order; a reply may be a function of the request. Past its list, a role finishes."""

    def model(request):
        replies = turns.get(request.role, [])
        if request.turn > len(replies):
            return judge() if request.role == "checker" else say("Done.")
        reply = replies[request.turn - 1]
        return reply(request) if callable(reply) else reply

    return model


def with_fault(model, *faults, at):
    """The faults answer request number `at` and those after it, one each."""
    return lambda request: faults[request.number - at] if 0 <= request.number - at < len(faults) else model(request)


def healthy(request, **options):
    """Passes every check of `costscout doctor`."""
    if "tools" not in request.body:
        return say("ready", **options)
    if request.turn == 1:
        return use(call("record_amount", amount="3862.22"), **options)
    return say("The sheet's number is 4172." if request.pictures else "Done.", **options)


def conversation_of(request):
    if request.role == "hypothesiser":
        leads = SCRIPT["navigator"][2]["calls"]
        return next(
            f"hypothesiser-{n}" for n, each in enumerate(leads, 1) if each["arguments"]["focus"] in request.task
        )
    return request.role if request.role in SCRIPT else f"{request.role}-{request.task.split()[2].rstrip(',')}"


def demo_model(request):
    """The demo's script, served over HTTP."""
    turn = SCRIPT[conversation_of(request)][request.turn - 1]
    calls = [call(each["name"], **each["arguments"]) for each in turn.get("calls", [])]
    return use(*calls) if calls else say(turn["say"])


incident_model = by_role(
    navigator=[
        *(use(call("quick_validate", bundle_id=guess, proposal=SOIL)) for guess in ("millbrook", "square", "default")),
        use(call("list_bundles")),
        *(use(read(path)) for path in ("paving.md", "spec/planting.md", "specs/Lighting-columns.md")),
        error(400, "invalid_request_error", "The request could not be processed"),
    ]
)
