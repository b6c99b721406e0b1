"""What a chat keeps beside its log: the marks on blocked turns, and the memory of turns that have left the window."""

from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from costscout.base.errors import UserError
from costscout.records.events import DocumentName


class Mark(BaseModel):
    turn: int
    action: Literal["fallback", "quarantine"]
    cause: Literal["declined", "distillation_declined", "error_text"] = "declined"
    category: str | None = None
    model: str | None = None
    """The model that declined."""
    documents: tuple[DocumentName, ...] = ()
    at: str
    restored_after: int | None = None
    """How many turns the log held when the user lifted the mark."""


class Marks(BaseModel):
    """`safeguard.json`. A fallback mark is never removed: it has effect only while its turn is in the window."""

    format: Literal[1]
    window: int
    """How many earlier turns a prompt held when the chat was last used."""
    marks: list[Mark]


class Memory(BaseModel):
    """`memory.json`."""

    format: Literal[1] = 1
    text: str = ""
    turns: list[int] = []
    contested: list[int] = []
    """The turns in the memory that the main model declined and the fallback model summarised."""
    declines: int = 0
    """Distillations in a row that were declined. Each doubles the number of turns that the next one waits for."""


State = TypeVar("State", Marks, Memory)


def read_state(path: Path, kind: type[State], remedy: str) -> State | None:
    try:
        return kind.model_validate_json(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return None
    except (OSError, UnicodeDecodeError, ValidationError) as error:
        raise UserError(f"{path} is damaged or cannot be read. {remedy}") from error
