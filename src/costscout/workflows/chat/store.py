"""One bundle's chat on disk, and which of its turns a prompt may hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from costscout.base.errors import UserError
from costscout.base.files import sole_writer
from costscout.base.frozen import Frozen
from costscout.base.json_lines import LineWriter, read_lines
from costscout.records.events import DocumentName, now
from costscout.results.artefacts import write_artefact
from costscout.workflows.chat.state import Mark, Marks, Memory, read_state
from costscout.workflows.chat.turns import LogEntry, Turn, parse_turns


class MarkStatus(Frozen):
    turn: int
    action: Literal["fallback", "quarantine"]
    active: bool
    text: str
    category: str | None
    cause: str
    model: str | None
    documents: list[str]
    restored: bool


def log_in(folder: Path) -> Path:
    return folder / "conversation.jsonl"


class ChatStore:
    def __init__(self, folder: Path, window: int) -> None:
        """`window` is how many turns a prompt holds, unless `safeguard.json` has the number that was last used."""
        self.folder = folder
        self.lines = read_lines(log_in(folder))
        self.turns = parse_turns(log_in(folder), self.lines)
        remedy = "Mend it or restore it from a copy: removing it would release every turn that it holds back"
        self._marks = read_state(folder / "safeguard.json", Marks, remedy) or Marks(format=1, window=window, marks=[])
        self._memory = read_state(folder / "memory.json", Memory, "Remove it, and it is distilled again") or Memory()

    @property
    def window_size(self) -> int:
        return self._marks.window

    def use_window(self, size: int) -> None:
        if size != self._marks.window:
            self._marks.window = size
            self._save_marks()

    def _marked(self, action: str) -> set[int]:
        """The turns that have such a mark, which the user has not lifted."""
        return {mark.turn for mark in self._marks.marks if mark.action == action and mark.restored_after is None}

    @property
    def _restored(self) -> dict[int, int]:
        """For each turn that was brought back from quarantine, how many turns the log held then."""
        lifted = (mark for mark in self._marks.marks if mark.action == "quarantine")
        return {mark.turn: mark.restored_after for mark in lifted if mark.restored_after is not None}

    def _split(self) -> tuple[list[Turn], list[Turn]]:
        """The turns that may be sent: those that have left the window, and those in it.

        A restored turn comes back as the newest. A quarantined one keeps its place, and so pulls no older turn back.
        """
        restored, held = self._restored, self._marked("quarantine")
        placed = [
            (restored.get(turn.number, position), turn)
            for position, turn in enumerate(self.turns, 1)
            if turn.question and (turn.answer or turn.number in restored)
        ]
        placed.sort(key=lambda pair: (pair[0], pair[1].number in restored))
        turns, cut = [turn for _, turn in placed], max(len(placed) - self._marks.window, 0)
        older, newer = ([turn for turn in part if turn.number not in held] for part in (turns[:cut], turns[cut:]))
        return older, newer

    @property
    def window(self) -> list[Turn]:
        return self._split()[1]

    @property
    def undistilled(self) -> list[Turn]:
        distilled = set(self.memory.turns)
        return [turn for turn in self._split()[0] if turn.number not in distilled]

    @property
    def memory(self) -> Memory:
        """A memory that drew on a turn now in quarantine is dropped whole, and distilled again without it."""
        return Memory() if self._marked("quarantine") & set(self._memory.turns) else self._memory

    @property
    def withheld(self) -> tuple[DocumentName, ...]:
        return tuple(name for mark in self._marks.marks if mark.restored_after is None for name in mark.documents)

    def on_fallback(self, turns: list[Turn]) -> list[int]:
        """The numbers of these turns that the main model declined, and the fallback model answered."""
        marked = self._marked("fallback")
        return [turn.number for turn in turns if turn.number in marked]

    def suspects(self, turns: list[Turn]) -> list[int]:
        """The turns that were declined before. They are blamed first if every model declines a prompt."""
        declined = self._marked("fallback") | self._restored.keys()
        return [turn.number for turn in turns if turn.number in declined] or self.memory.contested

    def status(self) -> list[MarkStatus]:
        questions, on_fallback = {turn.number: turn.question for turn in self.turns}, self.on_fallback(self.window)
        return [
            MarkStatus(
                **mark.model_dump(include={"turn", "action", "category", "cause", "model"}),
                active=mark.restored_after is None and (mark.action == "quarantine" or mark.turn in on_fallback),
                text=questions.get(mark.turn, ""),
                documents=[name.path for name in mark.documents],
                restored=mark.restored_after is not None,
            )
            for mark in self._marks.marks
        ]

    def answered_by_errors(self) -> list[Turn]:
        """Turns whose answer is error text, and that no one has dealt with yet."""
        known = {mark.turn for mark in self._marks.marks if mark.action == "quarantine"}
        return [turn for turn in self.turns if turn.error_text and not turn.answer and turn.number not in known]

    def quarantine_error_answers(self) -> list[Turn]:
        if turns := self.answered_by_errors():
            self.mark(*(Mark(turn=turn.number, action="quarantine", cause="error_text", at=now()) for turn in turns))
        return turns

    def mark(self, *marks: Mark) -> None:
        self._marks.marks += marks
        self._save_marks()

    def restore(self, number: int) -> Mark:
        """Lifts the turn's quarantine, or else its fallback mark."""
        number = next((turn.number for turn in self.turns if number in turn.other_numbers), number)
        standing = [mark for mark in self._marks.marks if mark.turn == number and mark.restored_after is None]
        if not standing:
            held = ", ".join(map(str, sorted(self._marked("quarantine")))) or "none"
            raise UserError(f"turn {number} is not held back. Turns in quarantine: {held}")
        lifted = [mark for mark in standing if mark.action == "quarantine"] or standing
        for mark in lifted:
            mark.restored_after = len(self.turns)
        self._save_marks()
        return lifted[0]

    def copy_marks(self, turns: set[int], folder: Path) -> None:
        """Writes the marks of these turns into the folder of a new chat that has only these turns."""
        marks = [mark.model_copy() for mark in self._marks.marks if mark.turn in turns]
        for mark in marks:
            if mark.restored_after is not None:
                mark.restored_after = sum(turn.number in turns for turn in self.turns[: mark.restored_after])
        if marks:
            write_artefact(folder / "safeguard.json", self._marks.model_copy(update={"marks": marks}))

    def remember(self, memory: Memory) -> None:
        self._memory = memory
        write_artefact(self.folder / "memory.json", memory)

    def _save_marks(self) -> None:
        write_artefact(self.folder / "safeguard.json", self._marks)


class ChatLog:
    def __init__(self, store: ChatStore, writer: LineWriter) -> None:
        self._store, self._writer = store, writer

    def ask(self, question: str) -> Turn:
        used = (number for turn in self._store.turns for number in (turn.number, *turn.other_numbers))
        turn = Turn(max(used, default=0) + 1, question)
        self._append(turn.number, "user", question)
        self._store.turns.append(turn)
        return turn

    def answer(self, turn: Turn, answer: str) -> None:
        self._append(turn.number, "assistant", answer)
        turn.answer = answer

    def _append(self, number: int, role: str, content: str) -> None:
        entry = LogEntry(turn=number, role=role, content=content, at=now())
        self._writer.append(entry.model_dump_json(exclude_defaults=True).encode())
        self._writer.sync()


@contextmanager
def locked_store(folder: Path, window: int) -> Iterator[ChatStore]:
    with sole_writer(log_in(folder)):
        yield ChatStore(folder, window)
