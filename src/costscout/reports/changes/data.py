"""A comparison as JSON."""

from dataclasses import asdict
from decimal import Decimal
from typing import Any

from costscout.costing.baseline import CostLine
from costscout.costing.changes import LineChange, LinePair
from costscout.costing.measures.money import round_money
from costscout.results.changes import Comparison


def as_json(found: Comparison, *, is_final_account: bool) -> dict[str, Any]:
    def exact(amount: Decimal | None) -> str | None:
        """The amount with the currency's decimals, or with more where a bill has more."""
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
