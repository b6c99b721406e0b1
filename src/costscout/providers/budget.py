"""Keeping within the limits on cost and tokens: the worst case of each call is set aside before it is made."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Protocol

from costscout.base.errors import BudgetSpent, UserError
from costscout.providers.backends import Backend
from costscout.providers.halt import Halt
from costscout.providers.models import model_named
from costscout.providers.prices import dearest, price_of, require_limit
from costscout.providers.protocol import CallFailed, Provider, Request
from costscout.records.events import AttemptFailed, Event, Replied, Usage
from costscout.records.settings import Settings


@dataclass(frozen=True)
class Amount:
    dollars: Decimal = Decimal(0)
    tokens: int = 0

    @staticmethod
    def of(usage: Usage) -> "Amount":
        return Amount(usage.cost_usd or Decimal(0), usage.tokens)

    def __add__(self, other: "Amount") -> "Amount":
        return Amount(self.dollars + other.dollars, self.tokens + other.tokens)

    def __sub__(self, other: "Amount") -> "Amount":
        return Amount(self.dollars - other.dollars, self.tokens - other.tokens)


def spent_in(events: Iterable[Event]) -> Amount:
    return sum((Amount.of(event.usage) for event in events if isinstance(event, Replied | AttemptFailed)), Amount())


@dataclass(frozen=True)
class CallEstimate:
    """The worst case of one call, for any room that its reply is given."""

    prompt: Amount
    dollars_per_token: Decimal
    most_room: int
    least_room: int

    def worst_case(self, room: int) -> Amount:
        return self.prompt + Amount(self.dollars_per_token * room, room)


@dataclass
class Account:
    """The arithmetic of a budget."""

    max_cost: Decimal
    token_budget: int | None
    spent: Amount
    reserved: Amount = Amount()

    def try_reserve(self, estimate: CallEstimate) -> int | None:
        """The room granted, or None if the call should wait for others to settle."""
        committed = self.spent + self.reserved + estimate.prompt
        room = by_cost = estimate.most_room if committed.dollars <= self.max_cost else 0
        if estimate.dollars_per_token:
            room = by_cost = min(room, int((self.max_cost - committed.dollars) / estimate.dollars_per_token))
        if self.token_budget is not None:
            room = min(room, self.token_budget - committed.tokens)
        if room < estimate.most_room and self.reserved.tokens:
            return None
        if room >= estimate.least_room:
            self.reserved += estimate.worst_case(room)
            return room
        if by_cost < estimate.least_room:
            option, limit, used = "max_cost", f"USD {self.max_cost:f}", f"USD {self.spent.dollars:.2f}"
        else:
            option, limit, used = "token_budget", f"{self.token_budget:,} tokens", f"{self.spent.tokens:,}"
        raise BudgetSpent(
            f"the next call could go over the budget of {limit} ({used} spent so far). Raise it to go on",
            options=[option],
        )

    def settle(self, reserved: Amount, spent: Amount) -> None:
        self.reserved -= reserved
        self.spent += spent


class Ledger(Protocol):
    async def reserve(self, estimate: CallEstimate) -> int: ...

    def settle(self, reserved: Amount, spent: Amount) -> None: ...


class LocalLedger:
    """One budget for all the calls of this process."""

    def __init__(self, settings: Settings, spent: Amount) -> None:
        self.account = Account(settings.max_cost, settings.token_budget, spent)
        self._settled = asyncio.Event()

    async def reserve(self, estimate: CallEstimate) -> int:
        while (room := self.account.try_reserve(estimate)) is None:
            self._settled.clear()
            await self._settled.wait()
        return room

    def settle(self, reserved: Amount, spent: Amount) -> None:
        self.account.settle(reserved, spent)
        self._settled.set()


@dataclass
class Overbilling:
    """The most tokens that a call was billed beyond our bounds, as by a gateway that adds instructions of its own."""

    prompt: int = 0
    output: int = 0

    def note(self, request: Request, room: int, usage: Usage) -> None:
        self.prompt = max(self.prompt, usage.prompt_tokens - request.prompt_bound)
        if usage.output_tokens > room:  # the gateway ignores `max_tokens`, so a lower one would not help
            self.output = max(self.output, usage.output_tokens)


class Budgeted:
    def __init__(
        self,
        inner: Provider,
        ledger: Ledger,
        halt: Halt,
        settings: Settings,
        backend: Backend,
        overbilling: Overbilling,
    ) -> None:
        self._inner, self._ledger, self._halt, self._settings = inner, ledger, halt, settings
        self._backend, self._overbilling = backend, overbilling

    async def complete(self, request: Request) -> Replied:
        try:
            require_limit(request.model, self._settings, self._backend)
        except UserError as error:  # the fallback model was changed while we ran
            raise BudgetSpent(str(error), options=error.options) from error
        price = price_of(request.model, self._settings, self._backend)
        prompt_tokens, extra_output = request.prompt_bound + self._overbilling.prompt, self._overbilling.output
        prompt_dollars, dollars_per_token = dearest(prompt_tokens, price)
        fixed = Amount(prompt_dollars + dollars_per_token * extra_output, prompt_tokens + extra_output)
        most_room = min(request.max_tokens, model_named(request.model).longest_reply)
        estimate = CallEstimate(fixed, dollars_per_token, most_room, min(request.least_tokens, most_room))
        room = await self._ledger.reserve(estimate)
        usage = Usage()
        try:
            self._halt.check()
            reply = await self._inner.complete(replace(request, max_tokens=room))
            usage = reply.usage
            return reply
        except CallFailed as failure:
            usage = failure.usage
            raise
        finally:
            self._overbilling.note(request, room, usage)
            self._ledger.settle(estimate.worst_case(room), Amount.of(usage))
