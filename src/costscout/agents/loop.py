"""The one agent loop. Every step goes through the journal, so the same code runs, resumes and checks a conversation."""

from dataclasses import dataclass, field

import orjson

from costscout.agents.prompt import Prompt, text_block
from costscout.agents.roles import Role, has_pictures
from costscout.agents.tools.context import ToolContext
from costscout.agents.tools.judging import JUDGE
from costscout.agents.tools.tool import refused, serve
from costscout.agents.tools.viewing import TURNED_OFF, content_of_picture
from costscout.providers.faults import blocks_output
from costscout.providers.models import model_named
from costscout.providers.pictures import MOST_PICTURE_BYTES, MOST_PICTURES, NOT_TAKEN, picture_block
from costscout.providers.protocol import HistoryRefused, NoPictures, OutputBlocked, PicturesRefused, PromptTooLong
from costscout.providers.safeguard import Safeguard
from costscout.records.events import (
    AttemptFailed,
    Block,
    DocumentName,
    Ended,
    Ending,
    GivenText,
    HistoryDropped,
    Nudged,
    Picture,
    PicturesDropped,
    Quarantined,
    Replied,
    ToolAnswered,
    ToolResult,
)
from costscout.records.journal import Journal

_STUCK_AFTER = 5
_MOST_NUDGES = 2
_MOST_PAUSES = 3
_MOST_FRESH_STARTS = 2
_WARN_WITH_TURNS_LEFT = 3
_LEAST_USEFUL_ROOM = 500
# Thinking counts towards the reply, and a reply that is cut off is paid for and cannot be used.
_ROOM_FACTORS = {"high": 2, "xhigh": 4, "max": 4}
_FRESH_START = "Your earlier turns had to be left out. What you submitted in them is kept. Go on with your task."
_WITHHELD = refused("This result is withheld, because the provider's safety filter declined it. Go on without it.")
_READING_WITHHELD = "The text of your lines' clauses is withheld, because the provider's safety filter declined it."


@dataclass
class Agent:
    conversation: str
    role: Role
    prompt: Prompt
    context: ToolContext
    provider: Safeguard
    journal: Journal
    quarantines_left: int = 2
    """How many more times declined tool results may be withheld; the next refusal ends the conversation."""
    reading: GivenText | None = None
    """The last block of the first prompt, which can be withheld as a tool result can."""
    answer: str = ""

    _turn: int = 1
    _idle_turns: int = 0
    _nudges: int = 0
    _pauses: int = 0
    _fresh_starts: int = 0
    _room: int = 0
    _seen: set[bytes] = field(default_factory=set)
    _declined: set[bytes] = field(default_factory=set)
    _newest: list[tuple[Block, ToolResult]] = field(default_factory=list)
    """The tool results that no reply has answered yet: all that a refusal can be blamed on."""

    async def converse(self) -> Ending:
        self.context.no_pictures = None if has_pictures(self.prompt.role) else TURNED_OFF
        self.context.why_no_room = self._why_no_room
        opening = len(self.prompt.messages)
        while not (ended := self.journal.choice(self.conversation, Ended, self._out_of_turns)):
            try:
                ending = await self._take_turn()
            except PromptTooLong:
                ending = "context_window"
            except OutputBlocked:
                if self._times_output_was_blocked() < 2:  # the run stops, and a resume tries once more
                    raise
                ending = "blocked"
            except HistoryRefused:
                ending = self._drop_history(opening)
            except (NoPictures, PicturesRefused) as fault:
                self._drop_pictures(str(fault) if isinstance(fault, NoPictures) else NOT_TAKEN)
                continue
            if ending:
                return self._end(ending)
        return ended.how

    async def _take_turn(self) -> Ending | None:
        if warning := self.journal.choice(self.conversation, Nudged, self._few_turns_left):
            self.prompt.add("user", [text_block(warning.text)])
        reply = await self._ask()
        match reply.stop_reason:
            case "refusal":
                return self._quarantine(reply)
            case "max_tokens":
                return "reply_too_long"
            case "model_context_window_exceeded":
                return "context_window"
        self._turn += 1
        self.context.seen += _pictures_in(self._newest)
        if reply.stop_reason == "tool_use" and reply.tool_calls:
            return self._run_tools(reply)
        # Calls in a reply that did not stop for them are never run, and unanswered they cannot be sent back.
        if reply.content and not reply.tool_calls and (reply.text or reply.stop_reason == "pause_turn"):
            self.prompt.add_reply(reply)
            self._newest = []
            if reply.stop_reason == "pause_turn":
                self._pauses += 1
                return "no_answer" if self._pauses > _MOST_PAUSES else None
        if reply.text and reply.stop_reason != "pause_turn" and JUDGE not in self.role.tools:
            self.answer = reply.text
            return "finished"
        return self._nudge()

    async def _ask(self) -> Replied:
        """A reply that was cut off is discarded and asked for again, with more room while there is more to give."""
        sizes, settings = self.context.inputs.sizes, self.journal.history.settings
        self._room = self._room or min(sizes.reply * _ROOM_FACTORS.get(settings.effort, 1), sizes.longest_reply)
        least = min(_LEAST_USEFUL_ROOM, sizes.reply)
        while True:
            reply = await self.provider.complete(
                self.prompt.request(self.conversation, self._turn, settings.model, self._room, least, self._content_of)
            )
            # llama.cpp calls a full window `max_tokens` too, and more room cannot help with that.
            if reply.stop_reason == "max_tokens" and reply.usage.tokens >= settings.context_window:
                return reply.model_copy(update={"stop_reason": "model_context_window_exceeded"})
            longest = min(sizes.longest_reply, model_named(reply.model).longest_reply)
            if reply.stop_reason != "max_tokens" or reply.max_tokens >= longest:
                return reply
            self._room, least = min(max(self._room, 2 * reply.max_tokens), longest), reply.max_tokens + 1

    def _run_tools(self, reply: Replied) -> Ending | None:
        self.prompt.add_reply(reply)
        self._newest = []
        for call in reply.tool_calls:  # one by one, as the room for a picture depends on the results before it
            self._newest.append((call, self._answer(call)))
        self.prompt.add("user", [_result_block(*each) for each in self._newest], _pictures_in(self._newest))
        progressed = any(result.ok and _key(call) not in self._seen for call, result in self._newest)
        self._seen.update(map(_key, reply.tool_calls))
        self._idle_turns = 0 if progressed else self._idle_turns + 1
        if self.context.judgement:
            return "finished"
        return "stuck" if self._idle_turns >= _STUCK_AFTER else None

    def _answer(self, call: Block) -> ToolResult:
        # A sibling may have a document withheld at any moment, so a check takes that moment from the records.
        recorded = self.journal.peek(self.conversation)
        self.context.withheld = (
            recorded.without if isinstance(recorded, ToolAnswered) else self.journal.history.withheld
        )

        def run() -> ToolAnswered:
            declined = _key(call) in self._declined
            result = _WITHHELD if declined else serve(self.role.tools, self.context, call["name"], call["input"])
            return ToolAnswered(conversation=self.conversation, result=result, without=self.context.withheld)

        result = self.journal.step(self.conversation, ToolAnswered, run).result
        self.context.absorb(result)
        return result

    def _why_no_room(self, picture: Picture) -> str | None:
        new = [*_pictures_in(self._newest), picture]
        if len(held := self.prompt.pictures + new) > MOST_PICTURES or sum(e.size for e in held) > MOST_PICTURE_BYTES:
            return "this conversation holds as many as one request can carry"
        tokens = sum(each.tokens for each in new) + sum(len(result.text.encode()) for _, result in self._newest)
        settings = self.journal.history.settings
        window = min(settings.context_window, model_named(settings.model).window)
        if self.prompt.prompt_bound + tokens + self.context.inputs.sizes.reply > window:
            return "the context window is nearly full"
        return None

    def _content_of(self, picture: Picture) -> bytes:
        if not self.journal.history.settings.pictures:  # since the run was resumed
            raise NoPictures(TURNED_OFF)
        return content_of_picture(self.context.inputs, picture)

    def _drop_pictures(self, reason: str) -> None:
        event = PicturesDropped(conversation=self.conversation, reason=reason)
        self.journal.step(self.conversation, PicturesDropped, lambda: event)
        self.prompt.drop_pictures(f"Pictures are left out, as {reason}. Go on with the text.")
        self.context.no_pictures = reason
        self._newest = [(call, result.model_copy(update={"picture": None})) for call, result in self._newest]

    def _drop_history(self, opening: int) -> Ending | None:
        """Drops the earlier thinking, as the provider advises. If that does not help, starts again from the task."""
        self.journal.step(self.conversation, HistoryDropped, lambda: HistoryDropped(conversation=self.conversation))
        if self.prompt.drop_thinking():
            return None
        if len(self.prompt.messages) == opening or self._fresh_starts == _MOST_FRESH_STARTS:
            return "history_refused"
        self._fresh_starts += 1
        self._newest, self._seen = [], set()
        self.prompt.cut_back_to(opening, _FRESH_START)
        return None

    def _times_output_was_blocked(self) -> int:
        steps = self.journal.history.by_id[self.conversation].steps
        return sum(isinstance(step, AttemptFailed) and blocks_output(step.message) for step in steps)

    def _quarantine(self, refusal: Replied) -> Ending | None:
        blamed, self._newest = self._newest, []
        reading, self.reading = self.reading if self._turn == 1 else None, None
        documents = dict.fromkeys(
            DocumentName(bundle_id=call["input"]["bundle_id"], path=path)
            for call, result in blamed
            for path in result.documents
        )
        event = Quarantined(
            conversation=self.conversation,
            turn=refusal.turn,
            category=refusal.category,
            model=refusal.model,
            documents=reading.documents if reading else tuple(documents),
        )
        self.journal.step(self.conversation, Quarantined, lambda: event)
        if reading:
            self.quarantines_left -= 1
            self.prompt.withhold_last_block(_READING_WITHHELD)
            return None
        if not blamed or not self.quarantines_left:
            return "blocked"
        self.quarantines_left -= 1
        self._declined.update(_key(call) for call, result in blamed if not result.documents)
        self.prompt.withhold_newest_results(_WITHHELD.text)
        return None

    def _nudge(self) -> Ending | None:
        if self._nudges == _MOST_NUDGES:
            return "no_answer"
        self._nudges += 1
        event = Nudged(conversation=self.conversation, text=f"Please go on, and {self._way_to_finish}.")
        self.prompt.add("user", [text_block(self.journal.step(self.conversation, Nudged, lambda: event).text)])
        return None

    def _few_turns_left(self) -> Nudged | None:
        left = self.journal.history.settings.max_turns - self._turn + 1
        last = self.prompt.messages[-1]
        if left != _WARN_WITH_TURNS_LEFT or self._turn <= left or last["content"][-1]["type"] != "tool_result":
            return None
        return Nudged(conversation=self.conversation, text=f"You have {left} turns left to {self._way_to_finish}.")

    @property
    def _way_to_finish(self) -> str:
        return "call the judge tool" if JUDGE in self.role.tools else "submit what you have and end with a short answer"

    def _out_of_turns(self) -> Ended | None:
        over = self._turn > self.journal.history.settings.max_turns
        return Ended(conversation=self.conversation, how="turn_limit") if over else None

    def _end(self, how: Ending) -> Ending:
        return self.journal.step(self.conversation, Ended, lambda: Ended(conversation=self.conversation, how=how)).how


def _key(call: Block) -> bytes:
    return orjson.dumps([call["name"], call["input"]], option=orjson.OPT_SORT_KEYS)


def _pictures_in(answered: list[tuple[Block, ToolResult]]) -> list[Picture]:
    return [result.picture for _, result in answered if result.picture]


def _result_block(call: Block, result: ToolResult) -> Block:
    content = [text_block(result.text), picture_block(result.picture)] if result.picture else result.text
    block = {"type": "tool_result", "tool_use_id": call["id"], "content": content}
    return block if result.ok else block | {"is_error": True}
