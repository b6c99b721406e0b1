"""CallSlots that close for every run at once, when one call shows that no other can succeed."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakSet

from costscout.base.errors import AccountError, BudgetSpent, RunStopped
from costscout.providers.halt import Halt
from costscout.providers.pacing import CallSlots


class SharedSlots(CallSlots):
    def __init__(self, concurrency: int) -> None:
        super().__init__(concurrency)
        self.closed_by: RunStopped | None = None
        self._halts: WeakSet[Halt] = WeakSet()

    @property
    def pause_left(self) -> float:
        return max(0.0, self._paused_until - time.monotonic())

    def close(self, cause: RunStopped) -> None:
        """No call starts from now on. Calls under way are already paid for, so they may finish."""
        self.closed_by = self.closed_by or cause
        for halt in self._halts:
            halt.set(self.closed_by)

    @asynccontextmanager
    async def slot(self, halt: Halt) -> AsyncIterator[None]:
        self._halts.add(halt)
        if self.closed_by:
            halt.set(self.closed_by)
        async with super().slot(halt):
            try:
                yield
            except (AccountError, BudgetSpent) as cause:
                self.close(cause)  # while the slot is still held, so that no waiting call slips through
                raise
