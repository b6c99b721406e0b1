"""`conversation.jsonl`: every question and final answer, in order. It is only ever appended to."""

from codecs import BOM_UTF8
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from costscout.base.errors import UserError
from costscout.base.json_lines import Lines
from costscout.providers.recognition import is_error_text


class LogEntry(BaseModel):
    """One line. A history from another tool may number answers apart, or give content as blocks."""

    turn: int
    role: str
    content: str | list[dict[str, Any]]
    at: str | None = None
    is_error: bool = False

    @property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content.strip()
        return "\n\n".join(str(block.get("text", "")) for block in self.content if block.get("type") == "text").strip()


@dataclass
class Turn:
    number: int
    question: str
    answer: str = ""
    error_text: str = ""
    """An error message that was logged as the answer. It is never sent to a model."""
    other_numbers: set[int] = field(default_factory=set)
    """The numbers of its answers, in a history from a tool that numbers them separately."""


def parse_turns(path: Path, lines: Lines) -> list[Turn]:
    turns: list[Turn] = []
    numbers: set[int] = set()
    for line_number, line in enumerate(lines.whole, 1):
        if not line.strip():
            continue
        try:
            entry = LogEntry.model_validate_json(line.removeprefix(BOM_UTF8))
        except ValidationError as error:
            raise UserError(
                f"{path} is damaged at line {line_number}: each line is UTF-8 JSON with turn, role and content"
            ) from error
        if entry.role == "user":
            if entry.turn in numbers:
                raise UserError(f"line {line_number} of {path} repeats turn {entry.turn}; each question needs its own")
            numbers.add(entry.turn)
            turns.append(Turn(entry.turn, entry.text))
        elif entry.role == "assistant" and turns:
            _add_answer(turns[-1], entry)
    return turns


def _add_answer(turn: Turn, entry: LogEntry) -> None:
    turn.other_numbers.add(entry.turn)
    if is_error_text(entry.text, flagged=entry.is_error):
        turn.error_text = entry.text or "an error"
    else:
        turn.answer = f"{turn.answer}\n\n{entry.text}".strip()
