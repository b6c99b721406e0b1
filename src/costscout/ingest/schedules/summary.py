"""What is needed to choose a price set and to decide whether to trust it, without its lines."""

from decimal import Decimal

from costscout.base.digests import digest
from costscout.base.frozen import Frozen
from costscout.base.text import counted, one_line
from costscout.costing.baseline import PriceRole, Proof
from costscout.costing.measures.money import Figure, show_money


class PriceSetSummary(Frozen):
    file: str
    position: int
    """Its number within the file, from 1."""
    label: str
    lines: int
    total: Figure | None
    stated_total: Figure | None
    currency: str | None
    why_unpriced: str | None
    discrepancy: str | None
    role: PriceRole = "bid"
    work: str = ""
    """A key that is the same for all sets that one file shows to be rival bids."""
    items_not_bid: int = 0
    """How many items all its rivals price and it does not."""
    corrected_total: Figure | None = None
    """The total at its unit prices, where wrong extensions make that differ from `total`."""
    quantity_sum: Figure = Decimal(0)
    """The sum of its measured quantities, as a check that rival bids are for the same work."""
    proof: Proof | None = None
    doubts: tuple[str, ...] = ()
    columns: str = ""
    sample: str = ""
    """Its headers and a few lines, if there is a doubt."""

    @property
    def summary(self) -> str:
        worth = "unpriced" if self.total is None else show_money(self.total, self.currency)
        name = self.file if self.label in ("", self.file) else f"{self.file}: {self.label}"
        lack = f", without {counted(self.items_not_bid, 'item')} that its rivals price" * bool(self.items_not_bid)
        return f"{one_line(name, 200)} ({counted(self.lines, 'line')}, {worth}{lack})"

    @property
    def question(self) -> str:
        """The doubts and sample rows that a person is shown before they confirm the set."""
        first, *more = map(one_line, self.doubts)
        return "\n".join(
            [f"{self.summary} is not proven. {first}", *more, *(f"  {row}" for row in self.sample.splitlines())]
        )

    @property
    def fingerprint(self) -> str:
        """A hash of the figures and columns that a person confirmed. If it changes, they are asked again."""
        return digest(repr((self.file, self.label, self.lines, self.total, self.stated_total, self.columns)).encode())
