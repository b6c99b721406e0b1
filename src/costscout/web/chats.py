"""A chat's blocked turns, and restoring one."""

from starlette.responses import Response

from costscout.base.errors import FixableError
from costscout.web.requests import PageRequest, route, status_of
from costscout.workflows.chat.store import ChatStore, MarkStatus, locked_store
from costscout.workflows.review.requests import ChangedMeanwhile
from costscout.workflows.view.contents import chat_named

_TURNS = 30


def chat(request: PageRequest, refused: FixableError | None = None) -> Response:
    store = ChatStore(chat_named(request.server.outbox, request.named("name")), request.server.chat_window)
    marks = store.status()
    return request.show(
        "chat.html",
        status_of(refused),
        name=request.named("name"),
        refused=refused,
        marks=marks,
        liftable=_liftable(marks),
        window={turn.number for turn in store.window},
        errors=store.answered_by_errors(),
        paging=request.paged(store.turns[::-1], _TURNS),
    )


def _liftable(marks: list[MarkStatus]) -> dict[int, str]:
    """For each turn, the action that restoring it would undo: a quarantine comes before a fallback."""
    standing = sorted((each for each in marks if not each.restored), key=lambda each: each.action == "quarantine")
    return {each.turn: each.action for each in standing}


def restore(request: PageRequest) -> Response:
    folder, turn = chat_named(request.server.outbox, request.named("name")), request.number("turn", -1)
    try:
        with locked_store(folder, request.server.chat_window) as store:
            if _liftable(store.status()).get(turn, request.typed("seen")) != request.typed("seen"):
                raise ChangedMeanwhile(f"the marks on turn {turn} have changed since you saw them")
            mark = store.restore(turn)
    except FixableError as error:
        return chat(request, error)
    return request.go(request.at("chats", request.named("name"), anchor=f"{mark.action}-{mark.turn}"))


ROUTES = [route("/chats/{name}", chat), route("/chats/{name}", restore, "POST")]
