"""Two issues of a project side by side, and the same for programs."""

from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any, Literal

from costscout.bundles.differences import Difference
from costscout.costing.baseline import CostLine
from costscout.costing.changes import BillChanges, LineChange, LinePair, exact_sum
from costscout.costing.measures.money import round_money

DocumentChangeKind = Literal["added", "removed", "changed", "renamed"]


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


def as_json(found: Comparison, *, is_final_account: bool) -> dict[str, Any]:
    def exact(amount: Decimal | None) -> str | None:
        """With the currency's decimals, or with more where a bill has more."""
        if amount is None:
            return None
        return f"{rounded if (rounded := round_money(amount, found.currency)) == amount else amount:f}"

    def money(amount: Decimal) -> str | None:
        return exact(amount) if found.is_priced else None

    def figures(line: CostLine | None) -> dict[str, Any] | None:
        if line is None:
            return None
        named = {name: getattr(line, name) for name in ("id", "code", "section", "description", "unit", "source")}
        rate = f"{line.rate:f}" if found.is_priced else None
        return named | {"quantity": f"{line.quantity:f}", "rate": rate, "amount": money(line.amount)}

    def entry(pair: LinePair, amount: Decimal, note: str) -> dict[str, Any]:
        named = {"code": pair.line.code, "description": pair.line.description, "amount_change": money(amount)}
        return named | {"old": figures(pair.old), "new": figures(pair.new), "note": note}

    def change(each: LineChange) -> dict[str, Any]:
        return {"change": each.kind} | entry(each.pair, each.amount, each.note)

    bills = found.bills
    steps: dict[str, Decimal] = {"overruns": found.quantity_changes(1), "underruns": found.quantity_changes(-1)}
    steps |= {kind: bills.bridge[kind] for kind in ("added", "removed", "rate")} if bills else {}
    result = {
        "old": found.old.name,
        "new": found.new.name,
        "currency": found.currency,
        "old_total": exact(found.old.total),
        "new_total": exact(found.new.total),
        "bridge": {name: money(amount) for name, amount in steps.items()} if found.is_priced else None,
        "lines": list(map(change, bills.changes if bills else ())),
        "documents": [asdict(each) | {"passages": [p._asdict() for p in each.passages]} for each in found.documents],
        "renamed": found.renamed,
        "notices": found.notices,
    }
    if is_final_account:
        result["account"] = [entry(pair, pair.difference, pair.note) for pair in (bills.pairs if bills else ())]
    return result
