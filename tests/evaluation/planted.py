"""A case before its clauses have numbers."""

from dataclasses import dataclass, field
from decimal import Decimal

from evaluation.answer_key import Case
from evaluation.bill import Item
from evaluation.documents import Clause


@dataclass
class Planted:
    """The fields are those of `Case`."""

    name: str
    item: Item
    quantity: int
    gain: Decimal
    clauses: list[Clause]
    adding: list[dict] = field(default_factory=list)
    at_first_sight: int | None = None
    """None where a first reading is right."""
    is_invited: bool = True
    twin: Item | None = None

    def case(self, pattern: str, chance: float) -> Case:
        return Case(
            pattern=pattern,
            name=self.name,
            line=self.item.id,
            quantity=self.quantity,
            gain=self.gain,
            shown_by=tuple(each.text.partition("\n")[0] for each in self.clauses),
            adding=tuple(self.adding),
            at_first_sight=self.quantity if self.at_first_sight is None else self.at_first_sight,
            is_invited=self.is_invited,
            twin=self.twin.id if self.twin else None,
            chance=chance if self.adding else 1,
        )


def at_its_rate(item: Item) -> dict:
    return {"description": item.description, "unit": item.unit, "rate": item.rate, "basis": "line", "source": item.id}
