"""Recording a run and playing it back are one mechanism.

Each conversation is a fixed sequence of steps, kept on a tape of its own. A step that is on the tape is taken from it;
past the tape's end, steps happen and are recorded. A new run is a run whose tapes are all empty. A check takes each
step again and compares, and never goes past the end.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import TypeVar

from costscout.records.events import (
    AttemptFailed,
    Briefed,
    ConversationEvent,
    Event,
    Resumed,
    RoleDefined,
)
from costscout.records.history import History
from costscout.records.log import RecordLog, Records

E = TypeVar("E", bound=Event)

BRIEF_TAPE = "the brief"


def role_tape(role: str) -> str:
    return f"the {role}'s instructions"


class Divergence(Exception):
    """Today's code or bundle takes another step than the recorded one."""

    def __init__(self, tape: str, recorded: Event, today: Event | str) -> None:
        super().__init__(f"{tape} differs from the records")
        self.tape, self.recorded, self.today = tape, recorded, today


class EndOfTape(Exception):
    """A check reached the point at which this conversation was stopped."""


class Journal:
    def __init__(self, records: Records, log: RecordLog | None) -> None:
        """Without a log, the journal checks the records and adds nothing to them."""
        self.history = History(records)
        self.listeners: list[Callable[[Event], None]] = []
        self._log = log
        self._tapes: defaultdict[str, deque[Event]] = defaultdict(deque)
        for event in records.events:
            self._load(event)

    def _load(self, event: Event) -> None:
        match event:
            case AttemptFailed():
                pass  # it changed nothing in the conversation
            case ConversationEvent():
                self._tapes[event.conversation].append(event)
            case Briefed():
                self._tapes[BRIEF_TAPE].append(event)
            case RoleDefined():
                self._tapes[role_tape(event.role)].append(event)
            case Resumed():
                for conversation in event.reopened:
                    self._tapes[conversation].pop()  # its `Ended`

    @property
    def checking(self) -> bool:
        return self._log is None

    def append(self, event: Event) -> None:
        if self._log is None:
            return
        if isinstance(event, Resumed):
            self._load(event)
        self.history.add(event)  # first, so that the artefacts have it even if the disk is full
        self._log.append(event)
        for listener in self.listeners:
            listener(event)

    def sync(self) -> None:
        if self._log is not None:
            self._log.sync()

    def peek(self, tape: str) -> Event | None:
        return self._tapes[tape][0] if self._tapes[tape] else None

    def recall(self, tape: str, kind: type[E]) -> E | None:
        """The tape's next step, which must be of this kind, or None past its end."""
        recorded = self.peek(tape)
        if recorded is None:
            if self.checking:
                raise EndOfTape
            return None
        if not isinstance(recorded, kind):
            raise Divergence(tape, recorded, f"a step of the kind {kind.__name__}")
        self._tapes[tape].popleft()
        return recorded

    def step(self, tape: str, kind: type[E], take: Callable[[], E]) -> E:
        """Takes a step that depends only on the bundle and the code, so that a check can take it again and compare."""
        recorded = self.recall(tape, kind)
        if recorded is None:
            self.append(event := take())
            return event
        if self.checking and (today := take()) != recorded:
            raise Divergence(tape, recorded, today)
        return recorded

    def choice(self, tape: str, kind: type[E], choose: Callable[[], E | None]) -> E | None:
        """Takes a step that the current settings may or may not call for. What is recorded overrides the settings."""
        recorded = self.peek(tape)
        if recorded is not None or self.checking:
            return self.recall(tape, kind) if isinstance(recorded, kind) else None
        if (event := choose()) is not None:
            self.append(event)
        return event

    def first_unplayed(self) -> Divergence | None:
        return next((Divergence(name, tape[0], "nothing") for name, tape in self._tapes.items() if tape), None)
