"""The layers in their order, from the caller down to the source of replies."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from costscout.providers.budget import Budgeted, Ledger, Overbilling
from costscout.providers.credentials import credential
from costscout.providers.halt import Halt
from costscout.providers.pacing import CallSlots, Paced
from costscout.providers.prices import require_limit
from costscout.providers.protocol import Provider
from costscout.providers.recorded import Recorded
from costscout.providers.retry import Retrying
from costscout.providers.safeguard import Safeguard
from costscout.providers.scripted import ScriptedProvider
from costscout.records.journal import Journal
from costscout.records.settings import Settings


def check_access(settings: Settings) -> None:
    """Refuses what would fail at the first call, before any slow work is done."""
    if settings.is_live:
        credential()
        require_limit(settings.model, settings)
        require_limit(settings.fallback_model, settings)


@dataclass(frozen=True)
class Connection:
    """What the runs of one command share."""

    settings: Settings
    source: Provider | None
    ledger: Ledger
    slots: CallSlots
    fallback_model: Callable[[], str | None]

    def has_part(self, conversation: str, role: str) -> bool:
        return not isinstance(self.source, ScriptedProvider) or bool(self.source.part(conversation, role))

    def provider_for(self, journal: Journal, halt: Halt) -> Safeguard:
        live, overbilling = self.source, Overbilling()
        if live and self.settings.is_live:
            live = Paced(Budgeted(live, self.ledger, halt, self.settings, overbilling), self.slots, halt)
        if live:
            live = Retrying(live, journal, self.slots, halt, self.settings.max_retries)
        return Safeguard(Recorded(live, journal, overbilling), journal, self.fallback_model)


@asynccontextmanager
async def connect(
    settings: Settings, ledger: Ledger, fallback_model: Callable[[], str | None]
) -> AsyncIterator[Connection]:
    source: Provider | None = None
    close: Callable[[], Awaitable[None]] | None = None
    if settings.is_live:
        from costscout.providers.anthropic import AnthropicProvider

        source = adapter = AnthropicProvider(settings, credential())
        close = adapter.close
    elif settings.script and not settings.offline:
        source = ScriptedProvider(Path(settings.script))
    try:
        yield Connection(settings, source, ledger, CallSlots(settings.concurrency), fallback_model)
    finally:
        if close:
            await close()
