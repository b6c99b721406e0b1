"""What a comparison starts from: each bid as it was written, the estimate and the blank form."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, NamedTuple

from costscout.costing.items import align
from costscout.costing.price_sets import StoredPriceSet

ZERO = Decimal(0)
_LETTERED = re.compile(r"(\w+ \d+)[A-Z]")
_AT_NO_COST = re.compile(
    r"\W*(in[ck]l|inc\b|no (change|charge|cost|extra)|n/?c\b|free\b|enthalten|compris)", re.IGNORECASE
)


class BidPart(NamedTuple):
    """The base bid, or an alternate."""

    name: str
    replaces_work: bool = False
    """It stands in place of base work that the file does not name, so it cannot be added to the base bid."""

    def excludes(self, other: "BidPart") -> bool:
        """`Alternate 1A` and `Alternate 1B` are two ways of doing one thing, so at most one is awarded."""
        ours, theirs = _LETTERED.fullmatch(self.name), _LETTERED.fullmatch(other.name)
        return bool(ours and theirs and ours[1] == theirs[1]) and self != other


BASE = BidPart("")


@dataclass(frozen=True, slots=True)
class OfferLine:
    code: str | None
    section: str | None
    description: str
    unit: str
    quantity: Decimal
    rate: Decimal
    """Zero where there is no price."""
    amount: Decimal | None
    """As the bidder wrote it, or None where it is blank."""
    part: BidPart = BASE
    entry: str = ""
    """What stands in place of a price, such as `No bid`."""

    @property
    def is_free(self) -> bool:
        """Whether the bidder says in words, such as `included`, that the line costs nothing extra."""
        return bool(_AT_NO_COST.match(self.entry))


@dataclass(eq=False)
class Submission:
    """An offer as it was handed in: a bid, the estimate or the blank form."""

    name: str
    role: Literal["bid", "estimate", "form"]
    lines: list[OfferLine]
    file: str = ""
    currency: str | None = None
    tax_basis: str | None = None
    carried: dict[BidPart, Decimal] = field(default_factory=dict)
    """By how much the total that the file states for a part exceeds the amounts written in it."""
    misadded: set[BidPart] = field(default_factory=set)
    """The parts where that difference is more than rounding."""
    is_tabulated: bool = False
    """It stands in one table with its rivals, so the wording of its lines is not the bidder's."""
    doubts: list[str] = field(default_factory=list)
    """Why it cannot be ranked."""
    remarks: list[str] = field(default_factory=list)
    """What the tabulation itself says of it, such as that it is non-responsive."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, prices: StoredPriceSet) -> "Submission":
        lines = [
            OfferLine(x.code, x.section, x.description, x.unit, x.quantity, x.rate, x.amount) for x in prices.lines
        ]
        return cls(prices.name, prices.role, lines, prices.file, prices.currency)

    @property
    def figures(self) -> Counter[tuple[Decimal, Decimal]]:
        """The quantities and amounts. They are the same for a copy of the bid, whatever its order and wording."""
        return Counter((line.quantity, line.amount) for line in self.lines if line.amount)

    def as_bid(self, part: BidPart = BASE) -> Decimal:
        """The total that the bidder put forward, right or wrong."""
        return sum((x.amount for x in self.lines if x.amount and x.part == part), self.carried.get(part, ZERO))


def are_for_one_job(lines: Sequence[OfferLine], others: Sequence[OfferLine]) -> bool:
    """Whether two lists price the same work.

    It is looser than `price_the_same_job`, because a bid that leaves much out must still be compared with its rivals.
    """
    measured = min(sum(line.quantity != 1 for line in each) for each in (lines, others))
    pairs = align(lines, others).items()
    if not measured:
        return len(pairs) * 2 > max(len(lines), len(others))
    agreed = sum(1 != lines[ours].quantity == others[theirs].quantity for ours, theirs in pairs)
    is_telling = len(pairs) * 2 >= max(len(lines), len(others)) or len(pairs) == min(len(lines), len(others)) > 1
    # Bidders who retype the form keep its numbers and its quantities.
    numbered = [{(x.code, x.quantity) for x in each if x.code and x.quantity != 1} for each in (lines, others)]
    kept = len(numbered[0] & numbered[1])
    return (agreed * 2 >= measured and (agreed >= 3 or is_telling)) or (kept > 1 and kept * 4 >= measured * 3)
