"""Which clause a cost line is pointed to."""

import pytest

from benchmarks.clauses import LABELS, san_francisco, score
from costscout.bundles.bundle import open_bundle
from costscout.bundles.clauses import clauses_of
from costscout.costing.baseline import CostLine

FILES = {
    "bid-form.md": "## Item R-1: Concrete base\n\nPayment for concrete base: ______",
    "old-payment.md": "---\nstatus: superseded\n---\n2.1 Bid Item No. R-1: CONCRETE BASE\nPaid by weight.",
    "payment.md": (
        "2.1 Bid Item No. R-1: CONCRETE BASE\nIt will be paid for by area. 2.2 <u>Bid Item No. R-10, R-11: KERBS</u> "
        "A. Kerbs on a concrete base are counted.\nItem 7 - Street Sweeping\nBy the hour.\n"
    ),
    "603-fences.md": (
        "603.03 Setting Posts\nA chain link fence has steel posts.\n603.07 Method of Measurement\n"
        "Chain link fence will be measured by the foot.\n603.08 Basis of Payment\nPayment will be made under:\n"
        "Fence, ________ ............ LFT\nGate, ________ ............. EACH\n"
    ),
    "site.md": "## Tree pits\nOne metre deep.\n## Benches\nOf oak.\n## Lawns\nTemporary fences keep people off.",
    "park.md": "## Benches\nOf steel.\n## Abrechnung\nDer Oberboden wird nach Volumen abgerechnet.",
}


@pytest.mark.parametrize(
    ("code", "description", "expected"),
    [
        ("R-1", "CONCRETE BASE", [("2.1 Bid Item No. R-1: CONCRETE BASE", True)]),
        ("R-11", "KERBS", [("2.2 Bid Item No. R-10, R-11: KERBS", True)]),
        ("7", "Sweeping of streets", [("Item 7 - Street Sweeping", True)]),
        ("603-1", "FENCE, CHAIN LINK", [("603.08 Basis of Payment", True), ("603.07 Method of Measurement", True)]),
        ("603-2", "GATE, ALUMINIUM, DOUBLE", [("603.08 Basis of Payment", True)]),
        ("1.10", "Oberboden", [("Abrechnung", True)]),
        (None, "Tree pits", [("Tree pits", False)]),
        (None, "Benches", []),
        ("603-3", "TEMPORARY CAUSEWAY", []),
        ("2.1", "Concrete steps", []),
        ("R-1", "Bollards", []),
        (None, "-", []),
    ],
)
def test_a_line_gets_its_own_clause_or_none(make, code, description, expected):
    line = CostLine(id="L1", code=code, description=description, unit="m", quantity=1, rate=1, amount=1)
    clauses = clauses_of(line, make(FILES).searcher())
    assert [(each.hit.heading, each.pays) for each in clauses] == expected
    assert not {"old-payment.md", "bid-form.md"} & {each.hit.path for each in clauses}


def test_hints_are_right_on_both_real_packs(corpus, tmp_path):
    packs = {"sf-2977j": san_francisco(corpus, tmp_path / "sf"), "indot-b42780": open_bundle(corpus / "indot-b42780")}
    for name, bundle in packs.items():
        result = score(bundle, LABELS[name])
        assert result.precision >= 0.95 and result.coverage >= 0.9, f"{name}: {result}"
