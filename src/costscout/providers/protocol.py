"""The request, the `Provider` protocol and the ways in which a call can fail."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from costscout.base.errors import AccountError, ProviderError
from costscout.records.events import Block, Picture, Replied, Usage

Message = dict[str, Any]
SetupPart = Literal["endpoint", "key", "account", "model"]


@dataclass(frozen=True)
class Request:
    conversation: str
    turn: int
    role: str
    model: str
    system: str
    tools: list[dict[str, Any]]
    messages: list[Message]
    digest: str
    """A chained hash of `system`, `tools` and `messages`."""
    counted_tokens: int
    """The most tokens that the prompt can count as for `counted_by`, the model that answered last."""
    counted_by: str | None
    max_tokens: int
    least_tokens: int
    """The least room for which the call is still worth making."""
    pictures: Sequence[Picture]
    """The pictures that `messages` refer to."""
    content_of: Callable[[Picture], bytes]
    """Loads a picture's bytes, only when the request is really sent. It may raise `NoPictures`."""
    on_first_byte: Callable[[], None] = field(default=lambda: None)

    @property
    def prompt_bound(self) -> int:
        """Models differ in how many tokens they make of a text, by about a third. Twice as many is a safe bound."""
        return self.counted_tokens * (1 if self.counted_by in (None, self.model) else 2)

    def answered(self, stop_reason: str, content: list[Block], usage: Usage, **details: str | None) -> Replied:
        return Replied(
            conversation=self.conversation,
            turn=self.turn,
            request=self.digest,
            model=self.model,
            max_tokens=self.max_tokens,
            stop_reason=stop_reason,
            content=content,
            usage=usage,
            **details,
        )


class Provider(Protocol):
    async def complete(self, request: Request) -> Replied:
        """One whole reply, or a `RunStopped`."""
        ...


class CallFailed(ProviderError):
    """One attempt went wrong. It may have been billed all the same."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        request_id: str | None = None,
        retry_after: float | None = None,
        usage: Usage | None = None,
        about: SetupPart | None = None,
        options: Sequence[str] = (),
    ) -> None:
        super().__init__(message, options=options)
        self.about = about
        self.status, self.request_id, self.retry_after, self.usage = status, request_id, retry_after, usage or Usage()


class PassingFault(CallFailed):
    """Another attempt may well work."""


class Overloaded(PassingFault):
    """The provider is busy, which can last minutes."""


class RateLimited(Overloaded):
    """Every call should wait, not just this one."""


class SchemaMissed(PassingFault):
    """Worth one more attempt, and no more."""


class PromptTooLong(CallFailed):
    """The conversation has outgrown the model's window. The others can go on."""


class HistoryRefused(CallFailed):
    """The provider will not take back the model's own earlier turns, and would refuse them in every later request."""


class OutputBlocked(CallFailed):
    """The provider's filter stopped what the model was writing. Another attempt may be worded differently."""


class NoPictures(Exception):
    """The conversation can go on only without its pictures. The message says why, as a phrase."""


class PicturesRefused(CallFailed):
    """The model or a gateway would not take the request with its pictures."""


class AccountFault(CallFailed, AccountError):
    """The key, the account or the network is set up wrongly, so every other call would fail too."""
