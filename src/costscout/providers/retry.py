"""The one retry loop."""

import random
from collections.abc import Callable

from costscout.base.text import counted
from costscout.providers.halt import Halt
from costscout.providers.pacing import CallSlots
from costscout.providers.protocol import (
    CallFailed,
    Overloaded,
    PassingFault,
    Provider,
    RateLimited,
    Request,
    SchemaMissed,
)
from costscout.records.events import AttemptFailed, Replied

_FIRST_WAIT = 0.5
_RETRIES, _LONGEST_BACKOFF = 6, 8.0
# An overload lasts minutes and costs nothing, so it is ridden out. A wrong address should be reported sooner.
_RETRIES_IN_OVERLOAD, _LONGEST_BACKOFF_IN_OVERLOAD = 14, 60.0
_LONGEST_RETRY_AFTER = 900.0
_TIMES_BELIEVED = 3


class Retrying:
    def __init__(
        self,
        inner: Provider,
        record: Callable[[AttemptFailed], None],
        slots: CallSlots,
        halt: Halt,
        max_retries: int | None,
    ) -> None:
        self._inner, self._record, self._slots, self._halt = inner, record, slots, halt
        self._max_retries = max_retries

    async def complete(self, request: Request) -> Replied:
        failures: list[CallFailed] = []
        while True:
            try:
                return await self._inner.complete(request)
            except CallFailed as failure:
                wait = _wait_after(failure, len(failures)) if self._may_retry(failure, failures) else None
                self._record(_attempt(request, failure, wait))
                if wait is None:
                    failure.args = (f"{failure}{_last_words(failure, len(failures))}",)
                    raise
                if isinstance(failure, RateLimited):
                    self._slots.pause(wait)
                failures.append(failure)
            await self._halt.sleep(wait)

    def _may_retry(self, failure: CallFailed, earlier: list[CallFailed]) -> bool:
        if not isinstance(failure, PassingFault) or (failure.retry_after or 0) > _LONGEST_RETRY_AFTER:
            return False
        if isinstance(failure, SchemaMissed) and any(isinstance(each, SchemaMissed) for each in earlier):
            return False
        if self._max_retries is not None:
            return len(earlier) < self._max_retries
        other_faults = sum(not isinstance(each, Overloaded) for each in [*earlier, failure])
        return len(earlier) < _RETRIES_IN_OVERLOAD and other_faults <= _RETRIES


def _wait_after(failure: CallFailed, retries: int) -> float:
    """Never shorter than the provider asks. If its word has failed a few times, the waits grow all the same."""
    if (asked := failure.retry_after) is not None and retries < _TIMES_BELIEVED:
        return asked
    longest = _LONGEST_BACKOFF_IN_OVERLOAD if isinstance(failure, Overloaded) else _LONGEST_BACKOFF
    backoff = min(_FIRST_WAIT * 2.0**retries, longest)
    # The jitter keeps conversations that failed together from coming back together.
    return max(round(backoff * random.uniform(0.75, 1), 2), asked or 0)


def _last_words(failure: CallFailed, retries: int) -> str:
    words = f" (after {counted(retries, 'retry', 'retries')})" if retries else ""
    words += f" (request id {failure.request_id})" if failure.request_id else ""
    if isinstance(failure, PassingFault) and (asked := failure.retry_after or 0) > _LONGEST_RETRY_AFTER:
        return f"{words}. It asks for a wait of {asked / 60:,.0f} minutes, so go on after that"
    if isinstance(failure, RateLimited):
        failure.options = ("concurrency",)
        return f"{words}. Make fewer calls at once, or ask the provider for a higher quota"
    return words


def _attempt(request: Request, failure: CallFailed, wait: float | None) -> AttemptFailed:
    return AttemptFailed(
        conversation=request.conversation,
        turn=request.turn,
        model=request.model,
        message=str(failure),
        status=failure.status,
        request_id=failure.request_id,
        retry_in=wait,
        usage=failure.usage,
    )
