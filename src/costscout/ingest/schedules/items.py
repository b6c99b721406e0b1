"""The item: what every format's reader makes of a row, position or post."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from costscout.base.errors import UserError
from costscout.costing.baseline import Component, Measurement
from costscout.costing.measures.money import round_money
from costscout.costing.measures.numbers import LARGEST, multiplies_out

ALTERNATIVE = "alternative or option, not in the total"
LUMP_SUM_LABEL = "LS"


class Flag(StrEnum):
    """A reason why a row may not count towards the total, the strongest first."""

    STRUCK = "struck out"
    DELETED = "marked as deleted"
    OPTIONAL = "optional or an alternative"
    HIDDEN = "hidden"
    PARTLY_STRUCK = "partly struck out"
    CORRECTED = "corrected beside a struck-out figure"
    MAYBE_OPTIONAL = "perhaps optional"
    FILTERED = "hidden by a filter"
    COLLAPSED = "collapsed in an outline"

    @property
    def leaves_out(self) -> bool:
        """Whether such a row is left out, unless a stated total shows that it counts."""
        return self in (Flag.STRUCK, Flag.DELETED, Flag.OPTIONAL, Flag.HIDDEN)


def strongest(*flags: Flag | None) -> Flag | None:
    return next(flag for flag in Flag if flag in flags) if any(flags) else None


class FlaggedRow(NamedTuple):
    place: str
    description: str
    amount: Decimal | None
    flag: Flag
    counts: bool


@dataclass(slots=True, eq=False)
class Item:
    """One row, position or post. Without an amount it can be read and quoted, but it is not a cost line."""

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
    """Why it is not a cost line, where the reason is other than a missing price."""
    build_up: tuple[Component, ...] = ()
    take_off: tuple[Measurement, ...] = ()
    flag: Flag | None = None
    sheet: int = 0
    row: int = 0
    """With `sheet`, its position in the file's grids, from 0."""
    is_computed: bool = False
    """Its amount is quantity × rate because the file gives none."""
    is_garbled: bool = False
    """The PDF shows something like a price that could not be read as a number."""

    @property
    def product(self) -> Decimal | None:
        return None if self.quantity is None or self.rate is None else self.quantity * self.rate

    @property
    def has_all_figures(self) -> bool:
        """Whether the file itself gives a quantity, a rate and an amount, none of them zero."""
        return bool(self.quantity and self.rate and self.amount) and not self.is_computed

    def multiplies_to(self, amount: Decimal | None) -> bool:
        return bool(self.quantity and self.rate and amount and multiplies_out(self.quantity, self.rate, amount))


@dataclass
class Reading:
    """One list of items, and what the file says about the list as a whole."""

    items: list[Item] = field(default_factory=list)
    stated_total: Decimal | None = None
    currency: str | None = None
    price_date: str | None = None
    tax_basis: str | None = None
    rows_left_out: Counter[str] = field(default_factory=Counter)
    """A count of the rows that are not items, such as headings and sums, by kind."""
    notes: list[str] = field(default_factory=list)
    closing_notes: list[str] = field(default_factory=list)
    """Notes on why the total differs from the file's own figure, or from what will be paid."""
    suspects: list[str] = field(default_factory=list)
    """Where to look if the lines miss the stated total."""
    flagged: list[FlaggedRow] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """Guesses that had to be made while reading."""
    leeway: Decimal = Decimal(0)
    """How far the file's own rounding of its parts may take the stated total from the lines."""


class Line(NamedTuple):
    """A priced item with all three figures."""

    item: Item
    unit: str
    quantity: Decimal
    rate: Decimal
    amount: Decimal


def cost_line(item: Item, currency: str | None = None, file: str = "the file") -> Line:
    """Works out a missing quantity or rate. The amount is rounded, but never recomputed."""
    assert item.amount is not None
    checked(item.amount, f"{file}, {item.place}")
    unit, quantity, rate, amount = item.unit, item.quantity, item.rate, round_money(item.amount, currency)
    if quantity is None and rate and amount and abs(rate) != abs(amount) and unit not in ("", "%"):
        quantity = _quotient(amount, rate)
    if rate is None and quantity and unit != "%":
        rate = _quotient(amount, quantity)
    if quantity is None or rate is None or (unit == "%" and not multiplies_out(quantity, rate, amount)):
        return Line(item, LUMP_SUM_LABEL if unit in ("", "%") else unit, Decimal(1), amount, amount)
    if quantity * rate * amount < 0:
        # A credit often has its sign on the amount alone, and a quantity in brackets may only mark a lump sum.
        quantity, rate = abs(quantity), abs(rate).copy_sign(amount)
    return Line(item, unit, quantity, rate, amount)


def _quotient(amount: Decimal, factor: Decimal) -> Decimal:
    return Decimal(f"{amount / factor:.12g}")


def checked(amount: Decimal, where: str) -> Decimal:
    """Refuses an amount so large that decimals could no longer round it."""
    if abs(amount) >= LARGEST:
        raise UserError(f"{where}: {amount:.3E} is too large for an amount; correct the figure")
    return amount


def total_of(items: Iterable[Item | FlaggedRow]) -> Decimal:
    return sum((item.amount for item in items if item.amount), Decimal(0))
