"""What a run is doing, on stderr: a live view on a terminal, and only the notable events elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from costscout.base.text import counted, one_line
from costscout.cli.console import tell
from costscout.records.events import AttemptFailed, Event, FellBack, HistoryDropped, Quarantined
from costscout.records.history import Call, Conversation, History
from costscout.records.journal import Journal
from costscout.reports.wording import about_block, about_cost

if TYPE_CHECKING:
    from rich.text import Text

_MOST_ROWS = 12


def announce(run_id: str, event: Event) -> None:
    prefix = run_id and f"{run_id} "
    match event:
        case AttemptFailed() if event.notice_of_wait:
            tell(one_line(prefix + event.notice_of_wait))
        case HistoryDropped():
            tell(f"{prefix}{event.conversation}: the provider would not take earlier turns back, so less is sent")
        case FellBack() | Quarantined():
            tell(one_line(f"{prefix}{event.conversation}: {about_block(event)}"))


@contextmanager
def showing_progress(journal: Journal) -> Iterator[None]:
    listeners = list(journal.listeners)
    journal.listeners.append(partial(announce, ""))
    with ExitStack() as stack:
        stack.callback(setattr, journal, "listeners", listeners)
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live
            from rich.spinner import Spinner

            spinner = Spinner("dots", _view(journal.history))
            stack.enter_context(Live(spinner, console=Console(stderr=True), transient=True, redirect_stdout=False))
            journal.listeners.append(lambda _: spinner.update(text=_view(journal.history)))
        yield


def _view(history: History) -> "Text":
    from rich.text import Text

    conversations = history.conversations
    busy = [each for each in conversations if each.ended is None]
    done = f"{len(conversations) - len(busy)} of {counted(len(conversations), 'conversation')} done"
    phase = (
        "Answering" if history.started.mode == "chat" else f"{'Debating' if history.explored else 'Exploring'}, {done}"
    )
    view = Text.assemble((phase, "bold"), f": {about_cost(history)}")
    for conversation in busy[:_MOST_ROWS]:
        view.append(f"\n  {conversation.id:<18}", "cyan").append(_doing(conversation), "dim")
    return view


def _doing(conversation: Conversation) -> str:
    if conversation.steps and isinstance(last := conversation.steps[-1], AttemptFailed) and last.retry_in:
        return f"waiting {last.retry_in:.0f} s to try the provider again"
    call = next((step for step in reversed(conversation.steps) if isinstance(step, Call)), None)
    if call is None:
        return "reading the brief"
    return one_line(f"{call.name} {call.arguments.get('path') or call.arguments.get('query') or ''}", 58)
