"""A chat's blocked turns, and restoring one."""

from starlette.responses import Response

from costscout.base.errors import FixableError
from costscout.web.visits import Visit, route, status_of
from costscout.workflows.chat.store import ChatStore, MarkStatus, locked_store
from costscout.workflows.review.requests import ChangedMeanwhile
from costscout.workflows.view.contents import chat_named

_TURNS = 30


def chat(visit: Visit, refused: FixableError | None = None) -> Response:
    store = ChatStore(chat_named(visit.site.outbox, visit.named("name")), visit.site.chat_window)
    marks = store.status()
    return visit.show(
        "chat.html",
        status_of(refused),
        name=visit.named("name"),
        refused=refused,
        marks=marks,
        liftable=_liftable(marks),
        window={turn.number for turn in store.window},
        errors=store.answered_by_errors(),
        paging=visit.paged(store.turns[::-1], _TURNS),
    )


def _liftable(marks: list[MarkStatus]) -> dict[int, str]:
    """For each turn, the action that restoring it would undo: a quarantine comes before a fallback."""
    standing = sorted((each for each in marks if not each.restored), key=lambda each: each.action == "quarantine")
    return {each.turn: each.action for each in standing}


def restore(visit: Visit) -> Response:
    folder, turn = chat_named(visit.site.outbox, visit.named("name")), visit.number("turn", -1)
    try:
        with locked_store(folder, visit.site.chat_window) as store:
            if _liftable(store.status()).get(turn, visit.typed("seen")) != visit.typed("seen"):
                raise ChangedMeanwhile(f"the marks on turn {turn} have changed since you saw them")
            mark = store.restore(turn)
    except FixableError as error:
        return chat(visit, error)
    return visit.go(visit.at("chats", visit.named("name"), anchor=f"{mark.action}-{mark.turn}"))


ROUTES = [route("/chats/{name}", chat), route("/chats/{name}", restore, "POST")]
