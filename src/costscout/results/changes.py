"""Two issues of a project side by side."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

from costscout.costing.changes import BillChanges, exact_sum

DocumentChangeKind = Literal["added", "removed", "changed", "renamed"]


class Difference(NamedTuple):
    """One side is empty where text was only added or removed."""

    before: str
    after: str
    old_place: str = ""
    new_place: str = ""


@dataclass(frozen=True)
class DocumentChange:
    change: DocumentChangeKind
    file: str
    """Its name in the pack; in the old pack, if it was removed."""
    old_file: str | None
    sheet: str | None
    """A drawing sheet's number, or its page where it has none."""
    title: str
    revision: str
    old_revision: str
    revision_note: str
    by_ocr: bool
    unread: str
    passages: list[Difference]


@dataclass(frozen=True)
class ComparedSide:
    name: str
    prices: str | None
    """The file and the set that its prices are from."""
    line_count: int
    total: Decimal | None


@dataclass(frozen=True)
class Comparison:
    old: ComparedSide
    new: ComparedSide
    currency: str | None
    bills: BillChanges | None
    """None unless both have a bill."""
    documents: list[DocumentChange]
    renamed: dict[str, str]
    """Files with the same text under another name."""
    notices: list[str]

    @property
    def is_priced(self) -> bool:
        return self.old.total is not None and self.new.total is not None

    def quantity_changes(self, sign: int) -> Decimal:
        """The overruns for 1, and the underruns for -1."""
        changes = self.bills.changes if self.bills else ()
        return exact_sum(each.amount for each in changes if each.kind == "quantity" and each.amount * sign > 0)
