"""Ctrl-C and SIGTERM. They end a command at once, except that a run first writes its files."""

import signal
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from costscout.base.errors import Interrupted


class Signals:
    def __init__(self) -> None:
        self.received: int | None = None
        self._deferred = True  # outside a command, nothing would turn the interrupt into a stop
        self._cancellers: list[Callable[[], object]] = []

    def install(self) -> None:
        for name in ("SIGINT", "SIGTERM", "SIGBREAK"):  # The last is Ctrl-Break, which only Windows has.
            if number := getattr(signal, name, None):
                signal.signal(number, self._handle)

    def _handle(self, number: int, _frame: object) -> None:
        self.received = self.received or number
        if not self._deferred:
            raise KeyboardInterrupt  # not our own class, which a library's `except Exception` would swallow
        for cancel in list(self._cancellers):
            cancel()

    @contextmanager
    def deferred(self, deferred: bool = True) -> Iterator[None]:
        """In this block, a signal only cancels the work given to `interruptible`."""
        before, self._deferred = self._deferred, deferred
        try:
            yield
        finally:
            self._deferred = before

    @contextmanager
    def immediate(self) -> Iterator[None]:
        """In this block, a signal is raised as a stop, even while waiting for a person to type."""
        try:
            with self.deferred(False):
                if self.received:
                    raise KeyboardInterrupt
                yield
        except KeyboardInterrupt:
            raise Interrupted(self.received or signal.SIGINT) from None

    async def interruptible(self, work: Awaitable[object]) -> None:
        import asyncio

        task = asyncio.ensure_future(work)

        def cancel() -> None:
            task.get_loop().call_soon_threadsafe(task.cancel)

        self._cancellers.append(cancel)
        if self.received:
            task.cancel()
        try:
            await task
        except asyncio.CancelledError:
            if self.received is None:
                raise
            raise Interrupted(self.received) from None
        finally:
            self._cancellers.remove(cancel)


SIGNALS = Signals()
"""There is only one, because signal handlers belong to the whole process."""
