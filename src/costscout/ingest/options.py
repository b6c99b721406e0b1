"""What the user can say about an ingest."""

import re
from pathlib import Path
from typing import Literal

from pydantic import field_validator

from costscout.base.errors import UserError
from costscout.base.frozen import Frozen
from costscout.ingest.schedules.layouts.layout import read_layout

NO_SCHEDULE = Path("none")


class IngestOptions(Frozen):
    schedule: Path | None = None
    """The file to take prices from, among the sources or not. `NO_SCHEDULE` asks for no baseline."""
    pick: int | str | None = None
    """Which of several price sets to import: its number from 1, `lowest`, or a part of its name."""
    currency: str | None = None
    encoding: str | None = None
    columns: str | None = None
    """The column mapping as typed: `description=B,quantity=D,rate=E,amount=F`."""
    decimal: Literal[",", "."] | None = None
    layout: Path | None = None
    expect_total: str | None = None
    """The total by which a person confirms that a set is read right."""
    assist: bool | None = None
    """Whether a model may propose the layout. Unless it is refused, a run that has a model asks it when in doubt."""
    accept_difference: bool = False
    """Import a price set although its lines do not add up to its stated total."""
    tendered: str | None = None
    """Which issues of sheets and documents count, as typed: `rev0,addendum-1.pdf`."""
    keep_prices: bool = False
    """Of several price sets, stay with the last one imported, without remembering that as the user's choice."""

    @field_validator("pick")
    @classmethod
    def _digits_are_a_number(cls, pick: int | str | None) -> int | str | None:
        return int(pick) if isinstance(pick, str) and re.fullmatch(r"-?[0-9]{1,4}", pick.strip()) else pick

    def reading(self) -> dict[str, object]:
        """The options that say how a schedule is read, as fields of `ReadOptions`."""
        said = self.model_dump(include={"currency", "encoding", "columns", "decimal"}, exclude_none=True)
        if self.layout and self.columns:
            raise UserError("a layout already names the columns; give one of the two", options=["layout", "columns"])
        if self.layout:
            said |= {"layout": read_layout(self.layout), "columns": None, "is_assisted": False}
        return said | {"layout": None, "is_assisted": False} if self.columns else said
