"""The flag "Binding clause" is for a proposal that goes against what it quotes."""

import pytest

from costing.plaza import appraise, assumed, baseline_of, line, omit, paths
from costing.test_build_ups import BILL, CLAY, changing


def is_flagged(raw, quote, **context):
    appraisal = appraise(raw | {"evidence": [{"path": "a.md", "quote": quote}]}, texts={"a.md": quote}, **context)
    return any(flag.startswith("Binding clause") for flag in appraisal.flags)


@pytest.mark.parametrize(
    ("quote", "expected"),
    [
        ("Paths shall be granite setts on a concrete bed.", True),
        ("Paths shall be granite or basalt.", True),
        ("Granite setts shall be used on all paths.", True),
        ("Concrete shall not be used in the square.", True),
        ("Paths shall not be of concrete.", True),
        ("Paths shall be granite or approved equal.", False),
        ("Paths shall be of polished concrete.", False),
        ("Paths shall have a slip resistance of at least 45.", False),
        ("Polished concrete shall be sealed.", False),
        ("Granite setts shall be laid to falls.", False),
        ("Granite setts shall be of grey granite.", False),
        ("The cost of bedding shall be included in the price of granite setts.", False),
        ("Drains shall be cleaned. The paths are of granite.", False),
    ],
)
def test_concrete_in_place_of_granite(quote, expected):
    assert is_flagged(paths(), quote) == expected


@pytest.mark.parametrize(
    ("old", "new", "quote", "expected"),
    [
        ("Slab, 200 mm", "Slab, 150 mm", "Slabs shall be at least 180 mm thick.", True),
        ("Slab, 200 mm", "Slab, 150 mm", "Slabs shall be at least 150 mm thick.", False),
        ("Granite paving", "Concrete paths", "The paving of paths shall be granite.", True),
        ("Slab, 200 mm", "Slab, 150 mm", "Slabs shall be 200 mm thick.", True),
        ("Concrete, class C", "Concrete, class A", "Concrete in decks shall be class C.", True),
        ("Concrete, class C", "Concrete, class A", "Concrete in piers shall be class A.", False),
    ],
)
def test_sizes_and_classes(old, new, quote, expected):
    bill = baseline_of(line("L12", old, "m2", "500", "60"))
    assert is_flagged(paths(add=[assumed(description=new)]), quote, baseline=bill) == expected


def test_an_omission_a_changed_build_up_and_an_idea_without_lines():
    assert is_flagged(omit("L8", 100), "Guardrail shall be provided along the bank.")
    assert not is_flagged(omit("L8", 100), "Guardrail shall be galvanised.")
    assert is_flagged(changing(CLAY), "The paving shall be granite.", baseline=BILL)
    assert not is_flagged(changing(CLAY), "The paving shall be laid on concrete.", baseline=BILL)
    assert is_flagged(paths(), "Paths shall be granite.", baseline=None)
    assert not is_flagged(paths(), "Paths shall be level.", baseline=None)
