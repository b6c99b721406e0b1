"""The item: what every format's reader makes of a row, position or post."""

from dataclasses import dataclass
from decimal import Decimal

from costscout.costing.baseline import Component, Measurement


@dataclass(slots=True)
class Item:
    """Without an amount an item can be read and quoted, but it is no cost line."""

    place: str
    """Where it stands in its file: `item 1.6.1`, `sheet Prices, row 17`."""
    description: str
    code: str | None = None
    section: str | None = None
    unit: str = ""
    quantity: Decimal | None = None
    rate: Decimal | None = None
    amount: Decimal | None = None
    text: str = ""
    """The full item text, where the file has one beside the description."""
    remark: str = ""
    """Our own words on its standing, such as that it is an alternative that was not chosen."""
    build_up: tuple[Component, ...] = ()
    take_off: tuple[Measurement, ...] = ()


@dataclass(frozen=True, slots=True)
class ItemConcept:
    """A markdown document of the bundle that holds some items in full."""

    path: str
    title: str
    body: str
