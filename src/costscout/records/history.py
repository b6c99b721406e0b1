"""A run's events, sorted into conversations and calls. Every view of a run starts here."""

from collections import deque
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import orjson

from costscout.costing.verdict import Verdict
from costscout.records.events import (
    AttemptFailed,
    Block,
    BundleFacts,
    Concluded,
    ConversationEvent,
    DocumentName,
    Ended,
    Ending,
    Event,
    Explored,
    FellBack,
    Opened,
    PicturesDropped,
    Quarantined,
    Replied,
    Repriced,
    Resumed,
    RunEnded,
    Stop,
    ToolAnswered,
    ToolResult,
    Unverified,
    Usage,
)
from costscout.records.log import Records

CUT_SHORT: dict[Ending, str] = {
    "turn_limit": "it reached the turn limit",
    "stuck": "it was stuck, with five turns of refused or repeated calls",
    "context_window": "it outgrew the model's context window",
    "reply_too_long": "a reply was too long for the most room that it could be given",
    "no_answer": "the model gave no usable answer",
    "blocked": "it was blocked by the provider's safety filter",
    "history_refused": "the provider kept refusing to take the model's own turns back",
}


@dataclass(frozen=True)
class Call:
    conversation: str
    turn: int
    name: str
    arguments: dict[str, Any]
    result: ToolResult

    @cached_property
    def verdict(self) -> Verdict | None:
        """The validator's verdict, or the refusal of any tool."""
        if self.name != "quick_validate" and self.result.ok:
            return None
        return Verdict.model_validate({"anchored": False, **orjson.loads(self.result.text)})


Step = Call | Replied | AttemptFailed | FellBack | Quarantined | PicturesDropped


@dataclass
class Conversation:
    opened: Opened
    steps: list[Step] = field(default_factory=list)
    ended: Ending | None = None
    usage: Usage = field(default_factory=Usage)
    unverified: tuple[str, ...] = ()
    _turn: int = 0
    _open_calls: deque[Block] = field(default_factory=deque)

    @property
    def id(self) -> str:
        return self.opened.conversation

    @property
    def role(self) -> str:
        return self.opened.role

    @property
    def calls(self) -> list[Call]:
        return [step for step in self.steps if isinstance(step, Call)]

    @property
    def answer(self) -> str:
        """The text of its last reply, if it finished."""
        last = self.steps[-1] if self.ended == "finished" and self.steps else None
        return last.text if isinstance(last, Replied) else ""

    @property
    def cut_short(self) -> str | None:
        return CUT_SHORT.get(self.ended) if self.ended else None

    def add(self, event: ConversationEvent) -> None:
        match event:
            case Replied():
                self._turn, self._open_calls = event.turn, deque(event.tool_calls)
                self.steps.append(event)
                self.usage += event.usage
            case AttemptFailed():
                self.steps.append(event)
                self.usage += event.usage
            case ToolAnswered():
                if event.call:  # a client's turns cannot be seen, so each of its calls counts as one
                    self._turn += 1
                call = event.call or self._open_calls.popleft()
                self.steps.append(Call(self.id, self._turn, call["name"], call["input"], event.result))
            case FellBack() | Quarantined() | PicturesDropped():
                self.steps.append(event)
            case Unverified():
                self.unverified = event.claims
            case Ended():
                self.ended = event.how


class History:
    def __init__(self, records: Records) -> None:
        self.started = records.started
        self.settings = records.started.settings
        self.events: list[Event] = []
        self.by_id: dict[str, Conversation] = {}
        self.explored = False
        self.concluded: Concluded | None = None
        self.repriced: dict[str, Repriced] = {}
        self.repricings = 0
        self.ended: RunEnded | None = None
        self.withheld: tuple[DocumentName, ...] = ()
        self.before_reopening: set[str] = set()
        """The conversations that began before a run that had explored nothing was given more turns."""
        self.usage = records.started.reader_usage
        """A running total, since the progress view asks for it at every event."""
        for event in records.events:
            self.add(event)

    def add(self, event: Event) -> None:
        self.events.append(event)
        match event:
            case Opened():
                self.by_id[event.conversation] = Conversation(event)
            case ConversationEvent():
                self.by_id[event.conversation].add(event)
                if isinstance(event, Replied | AttemptFailed):
                    self.usage += event.usage
                elif isinstance(event, Quarantined):
                    names = {*self.withheld, *event.documents}
                    self.withheld = tuple(sorted(names, key=lambda name: (name.bundle_id, name.path)))
            case Explored():
                self.explored = True
            case Concluded():
                self.concluded = event
            case Repriced():
                self.repriced[event.facts.id] = event
                self.repricings += 1
            case RunEnded():
                self.ended = event
            case Resumed():
                self.settings, self.concluded, self.ended = event.settings, None, None
                self.repriced = {}  # a run resumes only on the bundles that it began with
                for conversation in event.reopened:
                    self.by_id[conversation].ended = None
                if event.reopened:
                    self.before_reopening = set(self.by_id)

    @cached_property
    def bundles(self) -> dict[str, BundleFacts]:
        return {facts.id: facts for facts in self.started.bundles}

    def latest_facts(self, bundle_id: str) -> BundleFacts:
        """The bundle's facts from the latest repricing, or from the run if there has been none."""
        return self.repriced[bundle_id].facts if bundle_id in self.repriced else self.bundles[bundle_id]

    @property
    def conversations(self) -> list[Conversation]:
        """The order does not depend on which conversation happened to begin first."""
        return sorted(self.by_id.values(), key=lambda conversation: conversation.opened.order)

    @property
    def calls(self) -> list[Call]:
        return [call for conversation in self.conversations for call in conversation.calls]

    @property
    def blocks(self) -> list[FellBack | Quarantined]:
        return [step for each in self.conversations for step in each.steps if isinstance(step, FellBack | Quarantined)]

    @property
    def stopped(self) -> Stop | None:
        return self.ended.stopped if self.ended else None

    @property
    def completed(self) -> bool:
        """False also for a run that was killed or is still going: neither has recorded its end."""
        return self.ended is not None and self.ended.stopped is None
