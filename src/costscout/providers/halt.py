"""How one conversation's stop reaches the others: they start no new call, and finish the one that is on its way."""

import asyncio
from contextlib import suppress


class Halted(Exception):
    """This conversation ends because of what another one met."""


class Halt:
    def __init__(self) -> None:
        self.cause: BaseException | None = None
        self._event = asyncio.Event()

    def set(self, cause: BaseException) -> None:
        self.cause = self.cause or cause
        self._event.set()

    def check(self) -> None:
        if self.cause:
            raise Halted

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._event.wait(), seconds)
        self.check()
