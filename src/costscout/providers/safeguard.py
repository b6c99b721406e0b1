"""The one fallback that follows a declined request. Every model call goes through this layer.

The request is never reworded, encoded or split, and no further model is tried. A refusal that comes back from here is
final: the caller takes what set it off out of the prompt.
"""

from collections.abc import Callable
from dataclasses import replace

from costscout.providers.models import is_same_model
from costscout.providers.protocol import (
    CallFailed,
    HistoryRefused,
    NoPictures,
    PicturesRefused,
    PromptTooLong,
    Provider,
    Request,
)
from costscout.records.events import Ended, FellBack, Quarantined, Replied
from costscout.records.journal import Journal

_MAY_FALL_BACK = (None, "cyber", "cryptanalysis", "bio", "frontier_llm")
"""The categories for which the provider allows another model to be asked."""


class Safeguard:
    def __init__(self, inner: Provider, journal: Journal, fallback_model: Callable[[], str | None]) -> None:
        self._inner, self._journal = inner, journal
        self.fallback_model = fallback_model
        self.on_fallback: dict[str, str] = {}
        """The conversations whose prompt the main model has declined, with the model that they stay on."""

    async def complete(self, request: Request) -> Replied:
        conversation = request.conversation
        if model := self.on_fallback.get(conversation):
            return await self._inner.complete(replace(request, model=model))
        reply = await self._inner.complete(request)
        if reply.stop_reason != "refusal":
            return reply
        switch = self._choose_fallback(reply)
        if switch is None:
            return reply
        try:
            reply = await self._inner.complete(replace(request, model=switch.to_model))
        except (NoPictures, PicturesRefused, HistoryRefused):
            return reply  # With anything left out it would be another request, so the refusal stands.
        except PromptTooLong:
            if isinstance(self._journal.peek(conversation), Ended):  # as releases before 0.5 recorded it
                raise
            return reply
        except CallFailed as failure:
            if "model" in failure.options:
                failure.args = (f"{failure}. This was the fallback model, {switch.to_model}",)
                failure.options = ("fallback_model",)
            raise
        if reply.stop_reason != "refusal":
            self.on_fallback[conversation] = switch.to_model
        return reply

    def _choose_fallback(self, refusal: Replied) -> FellBack | None:
        """A run may have stopped before its fallback answered, as on a mistyped model. Today's setting then holds."""
        journal, tape, switch = self._journal, refusal.conversation, None
        while isinstance(journal.peek(tape), FellBack):
            switch = journal.recall(tape, FellBack)
        if (ahead := journal.peek(tape)) or journal.checking:
            return None if isinstance(ahead, Quarantined) else switch
        today = self._switch_after(refusal)
        if today and today != switch:
            journal.append(today)
        return today

    def _switch_after(self, refusal: Replied) -> FellBack | None:
        model = self.fallback_model()
        if model is None or is_same_model(model, refusal.model) or refusal.category not in _MAY_FALL_BACK:
            return None
        return FellBack(
            conversation=refusal.conversation,
            turn=refusal.turn,
            category=refusal.category,
            from_model=refusal.model,
            to_model=model,
        )
