"""The file that is being read, and what the user has said about it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from costscout.base.frozen import Frozen
from costscout.costing.measures.money import Currency
from costscout.ingest.schedules.grids.grid import Grid
from costscout.ingest.schedules.grids.printed.pieces import PrintedPage
from costscout.ingest.schedules.layouts.layout import Layout


class ReadOptions(Frozen):
    encoding: str | None = None
    currency: Currency | None = None
    columns: str | None = None
    """The column mapping as typed: `description=B,quantity=D,rate=E,amount=F`."""
    decimal: Literal[",", "."] | None = None
    """The decimal mark, for a file whose figures can be read either way."""
    layout: Layout | None = None
    is_assisted: bool = False
    """A model proposed the layout, so it is trusted only if it meets a stated total."""

    def left_to_a_model(self) -> "ReadOptions":
        """These options without the user's columns or layout, for a model to propose its own."""
        return self.model_copy(update={"layout": None, "columns": None, "is_assisted": True})

    def said(self) -> dict[str, object]:
        """The options as they enter a file's recipe hash. Without a layout, they hash as in earlier releases."""
        return self.model_dump(exclude=None if self.layout else {"layout", "is_assisted"})


class Sheets(NamedTuple):
    grids: list[Grid]
    notes: list[str]


@dataclass
class Source:
    path: Path
    name: str
    options: ReadOptions
    companions: Sequence[Path] = ()
    pages: Sequence[str] | None = None
    sheets: Sheets | None = None
    printed: Sequence[PrintedPage] = ()

    @cached_property
    def sha256(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
