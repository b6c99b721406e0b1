"""The layers that a model call passes through, from the caller down to the source of replies."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from costscout.providers.backends import Backend, backend_named
from costscout.providers.budget import Budgeted, Ledger, Overbilling
from costscout.providers.halt import Halt
from costscout.providers.network import own_certificates
from costscout.providers.pacing import CallSlots, Paced
from costscout.providers.prices import require_limit
from costscout.providers.protocol import Provider
from costscout.providers.recorded import Recorded
from costscout.providers.retry import Retrying
from costscout.providers.safeguard import Safeguard
from costscout.providers.scripted import ScriptedProvider
from costscout.records.events import AttemptFailed
from costscout.records.journal import Journal
from costscout.records.settings import Settings


def check_access(settings: Settings) -> None:
    """Refuses what would fail at the first call, before any slow work is done."""
    if settings.is_live:
        backend = backend_named(settings.backend)
        own_certificates()
        require_limit(settings.model, settings, backend)
        require_limit(settings.fallback_model, settings, backend)


@dataclass(frozen=True)
class Connection:
    """What the runs of one command share."""

    settings: Settings
    source: Provider | None
    backend: Backend | None
    """None unless the source is a live model."""
    ledger: Ledger
    slots: CallSlots
    fallback_model: Callable[[], str | None]

    def has_part(self, conversation: str, role: str) -> bool:
        return not isinstance(self.source, ScriptedProvider) or bool(self.source.part(conversation, role))

    def provider_for(self, journal: Journal, halt: Halt) -> Safeguard:
        def record(attempt: AttemptFailed) -> None:
            journal.append(attempt)
            journal.sync()

        live, overbilling = self.source, Overbilling()
        if live and self.backend:
            live = Paced(Budgeted(live, self.ledger, halt, self.settings, self.backend, overbilling), self.slots, halt)
        if live:
            live = Retrying(live, record, self.slots, halt, self.settings.max_retries)
        return Safeguard(Recorded(live, journal, overbilling), journal, self.fallback_model)


@asynccontextmanager
async def connect(
    settings: Settings, ledger: Ledger, fallback_model: Callable[[], str | None]
) -> AsyncIterator[Connection]:
    slots = CallSlots(settings.concurrency)
    if not settings.is_live:
        script = ScriptedProvider(Path(settings.script)) if settings.script and not settings.offline else None
        yield Connection(settings, script, None, ledger, slots, fallback_model)
        return
    from costscout.providers.anthropic import AnthropicProvider

    backend = backend_named(settings.backend)
    source = AnthropicProvider(settings, backend)
    try:
        yield Connection(settings, source, backend, ledger, slots, fallback_model)
    finally:
        await source.close()
