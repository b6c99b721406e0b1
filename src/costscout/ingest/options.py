"""What the user can say about an ingest."""

from pathlib import Path
from typing import Literal

from costscout.base.frozen import Frozen

NO_SCHEDULE = Path("none")


class IngestOptions(Frozen):
    schedule: Path | None = None
    """The file to take prices from, among the sources or not. `NO_SCHEDULE` asks for no baseline."""
    pick: int | None = None
    """Which of several price sets to import, counted from 1."""
    currency: str | None = None
    encoding: str | None = None
    columns: str | None = None
    """The column mapping as typed: `description=B,quantity=D,rate=E,amount=F`."""
    decimal: Literal[",", "."] | None = None
    accept_difference: bool = False
    """Import a price set although its lines do not add up to its stated total."""
    tendered: str | None = None
    """Which issues of sheets and documents count, as typed: `rev0,addendum-1.pdf`."""
    keep_prices: bool = False
    """Of several price sets, stay with the last one imported, without remembering that as the user's choice."""
