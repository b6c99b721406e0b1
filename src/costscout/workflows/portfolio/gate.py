"""Admitting the model calls of every cluster worker to one budget and one set of slots, in the `portfolio` command.

Workers ask and report through dask's events, and are answered through `Client.run`. The event of a worker's death comes
in order with its own events, so we know which of its calls were in flight. Those are charged at their worst case.
"""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from distributed import Client, Worker
from pydantic import BaseModel, TypeAdapter

from costscout.base.errors import AccountError, BudgetSpent, ClusterError, RunStopped
from costscout.providers.budget import Amount, CallEstimate, Ledger
from costscout.providers.halt import Halt, Halted
from costscout.providers.shared_slots import SharedSlots
from costscout.records.events import Stop

_ESTIMATE = TypeAdapter(CallEstimate)
_SECONDS_BETWEEN_LOOKS = 0.2
_ANSWERS: dict[str, asyncio.Future[int | RunStopped]] = {}
"""On a worker: its calls that wait to be admitted."""


class _Settlement(BaseModel):
    spent: Amount | None = None
    """None if the call was cut off."""
    pause: float = 0
    stop: Stop | None = None


@dataclass
class _OpenCall:
    worker: str
    holder: asyncio.Task[None]
    reserved: Amount | None = None


class Gate:
    """Admits calls. It listens under its client's id, so it never answers the workers of another portfolio."""

    def __init__(self, client: Client, ledger: Ledger, slots: SharedSlots, write_off: Callable[[Amount], None]) -> None:
        self._client, self._ledger, self._slots, self._write_off = client, ledger, slots, write_off
        self._calls: dict[str, _OpenCall] = {}
        self._removed: set[str] = set()  # a worker that was given up for dead may still send events
        self.is_open = True
        for topic in (client.id, "all"):
            client.subscribe_topic(topic, self._on_event)

    def close(self) -> None:
        """Stops admitting. Nothing is written off, since workers still record the replies that are in flight."""
        self.is_open = False
        while self._calls:
            self._calls.popitem()[1].holder.cancel()

    def give_up(self, cause: ClusterError) -> None:
        self.is_open = False
        self._slots.close(cause)
        for name in list(self._calls):
            self._end(name, _Settlement())

    def _on_event(self, event: tuple[float, Any]) -> None:
        match event[1] if self.is_open else None:
            case {"call": name, "estimate": estimate, "worker": worker} if worker not in self._removed:
                holder = asyncio.create_task(self._admit(name, _ESTIMATE.validate_json(estimate)))
                self._calls[name] = _OpenCall(worker, holder)
            case {"call": name, "settlement": settlement} if name in self._calls:
                self._end(name, _Settlement.model_validate_json(settlement))
            case {"action": "add-worker", "worker": worker}:
                self._removed.discard(worker)
            case {"action": "remove-worker", "worker": worker}:
                self._removed.add(worker)
                for name in [name for name, call in self._calls.items() if call.worker == worker]:
                    self._end(name, _Settlement())

    async def _admit(self, name: str, estimate: CallEstimate) -> None:
        try:
            async with self._slots.slot(halt := Halt()):
                room = await self._ledger.reserve(estimate)
                self._calls[name].reserved = estimate.worst_case(room)
                halt.check()
                await self._answer(name, room)
                await asyncio.Future()  # holds the slot until `_end`
        except (Halted, BudgetSpent):
            await self._answer(name, self._slots.closed_by)

    async def _answer(self, name: str, answer: int | RunStopped | None) -> None:
        worker = self._calls[name].worker
        for _ in range(2):  # if it has died, the news cancels us while the second try waits for a connection
            with suppress(OSError):
                await self._client.run(_deliver, name, answer, workers=[worker])
                return
        self.give_up(ClusterError(f"the cluster lost its scheduler, or that cannot reach the worker at {worker}"))

    def _end(self, name: str, settlement: _Settlement) -> None:
        call, spent = self._calls.pop(name), settlement.spent
        call.holder.cancel()
        self._slots.pause(settlement.pause)
        if stop := settlement.stop:
            self._slots.close((BudgetSpent if stop.kind == BudgetSpent.kind else AccountError)(stop.message))
        if call.reserved:
            if spent is None:
                self._write_off(spent := call.reserved)
            self._ledger.settle(call.reserved, spent)


class RemoteLedger:
    """A worker's side of the gate. It also passes on what the worker's own `slots` learn from the provider."""

    def __init__(self, worker: Worker, topic: str, slots: SharedSlots, is_wanted: Callable[[], bool]) -> None:
        self._worker, self._topic, self._slots, self._is_wanted = worker, topic, slots, is_wanted
        self._admitted: dict[asyncio.Task[Any] | None, str] = {}

    async def reserve(self, estimate: CallEstimate) -> int:
        name = secrets.token_hex(16)
        answer = _ANSWERS[name] = asyncio.Future()
        self._worker.log_event(self._topic, {"call": name, "estimate": _ESTIMATE.dump_json(estimate)})
        try:
            while not answer.done():
                if not self._is_wanted():
                    raise ClusterError("the portfolio command ended, or the connection to it was lost")
                await asyncio.wait([answer], timeout=_SECONDS_BETWEEN_LOOKS)
            if isinstance(room := answer.result(), RunStopped):
                raise room
        except (RunStopped, asyncio.CancelledError):
            self._report(name, Amount())
            raise
        self._admitted[asyncio.current_task()] = name
        return room

    def settle(self, reserved: Amount, spent: Amount) -> None:
        name = self._admitted.pop(task := asyncio.current_task())
        # Soon, since by then the layers above have recorded the reply, or paused or closed our slots.
        asyncio.get_running_loop().call_soon(self._report, name, None if task and task.cancelling() else spent)

    def _report(self, name: str, spent: Amount | None) -> None:
        _ANSWERS.pop(name, None)
        stop = Stop(kind=cause.kind, message=str(cause)) if (cause := self._slots.closed_by) else None
        settlement = _Settlement(spent=spent, pause=self._slots.pause_left, stop=stop)
        self._worker.log_event(self._topic, {"call": name, "settlement": settlement.model_dump_json()})


def _deliver(name: str, answer: int | RunStopped) -> None:
    if waiting := _ANSWERS.pop(name, None):
        waiting.set_result(answer)
