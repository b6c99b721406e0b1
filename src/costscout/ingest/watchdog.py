"""Ending a worker process that makes no more progress, even inside native code that never returns."""

import faulthandler
from collections.abc import Iterator
from contextlib import contextmanager

_patience: float | None = None


@contextmanager
def watched(seconds: float) -> Iterator[None]:
    global _patience
    _patience = seconds
    show_progress()
    try:
        yield
    finally:
        _patience = None
        faulthandler.cancel_dump_traceback_later()


def show_progress() -> None:
    """Starts the countdown anew. Does nothing outside a worker."""
    if _patience is not None:
        faulthandler.dump_traceback_later(_patience, exit=True)
