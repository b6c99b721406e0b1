"""Replies from the records. Only a call that was never answered goes on to the live provider."""

from costscout.providers.budget import Overbilling
from costscout.providers.protocol import HistoryRefused, NoPictures, OutputBlocked, PromptTooLong, Provider, Request
from costscout.records.events import Ended, HistoryDropped, PicturesDropped, Replied
from costscout.records.journal import Divergence, Journal


class Recorded:
    def __init__(self, live: Provider | None, journal: Journal, overbilling: Overbilling) -> None:
        """A check has no live provider: its journal ends the conversation before one is needed."""
        self._live, self._journal, self._overbilling = live, journal, overbilling

    async def complete(self, request: Request) -> Replied:
        ahead = self._journal.peek(request.conversation)
        if isinstance(ahead, Ended) and ahead.how == "context_window":
            raise PromptTooLong("the prompt was too long when this call was recorded")
        if isinstance(ahead, Ended) and ahead.how == "blocked":
            raise OutputBlocked("the output was blocked when this call was recorded")
        if isinstance(ahead, PicturesDropped):
            raise NoPictures(ahead.reason)
        if isinstance(ahead, HistoryDropped):
            raise HistoryRefused("the earlier turns were refused when this call was recorded")
        if reply := self._journal.recall(request.conversation, Replied):
            if (reply.turn, reply.request) != (request.turn, request.digest):
                raise Divergence(request.conversation, reply, f"turn {request.turn} with the prompt {request.digest}")
            self._overbilling.note(request, reply.max_tokens, reply.usage)  # a resumed run must not learn it by paying
            return reply
        assert self._live
        self._journal.sync()
        reply = await self._live.complete(request)
        self._journal.append(reply)
        return reply
