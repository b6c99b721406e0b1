"""The basis `buildup`. The figures are those of a Spanish estimate: 3% for sundries, then 2% indirect cost."""

from decimal import Decimal

import pytest

from costing.plaza import PERMISSION, appraise, baseline_of, check, line, paths, rejection


def built(id, description, rate, *rows, unit="m2", quantity="500", **more):
    keys = ("code", "description", "unit", "quantity", "rate")
    return line(id, description, unit, quantity, rate, build_up=[dict(zip(keys, row)) for row in rows], **more)  # noqa: B905


SUNDRIES = ("%003", "Sundries", "%", "3")
LABOUR = ("LAB", "Labourer", "h", "0.6", "13.635")
ROWS = (
    ("GRAN", "Granite setts, 8 cm", "m2", "1.05", "45"),
    ("C20", "Concrete C20, placed", "m3", "0.08", "53.07"),
    ("MORT", "Mortar", "m3", "0.048", "80"),
    LABOUR,
    ("PLATE", "Plate compactor", "h", "0.1", "18.07"),
    SUNDRIES,
)
SETTS = built("L1", "Paving of granite setts on concrete", "68.64", *ROWS)
BLOCK = ("BLOCK", "Clay blocks", "m2", "1.04", "20")
BLOCKS = built("L2", "Block paving", "24.73", BLOCK, ("LAB", "Labourer", "h", "0.2", "13.70"), SUNDRIES)
LEAN = built("L3", "Lean concrete, placed", "42.02", ("C10", "Concrete C10", "m3", "1", "40"), SUNDRIES, unit="m3")
BILL = baseline_of(SETTS, BLOCKS, LEAN, line("L4", "Pavilion", "m2", "1000", "900"))
CLAY = {"resource": "GRAN", "new": {"basis": "buildup", "source": "L2", "resource": "BLOCK"}}
LIMESTONE = {"description": "Limestone setts", "unit": "m2", "rate": 30}


def changing(*changes, kind="design_change", **item):
    added = {"description": "Paving", "unit": "m2", "quantity": 500, "basis": "buildup", "source": "L1"}
    removed = [{"line_id": "L1", "quantity": 500}]
    return paths(title="Other paving", kind=kind, remove=removed, add=[added | {"changes": changes} | item])


def added(*changes, baseline=BILL, **item):
    return appraise(changing(*changes, **item), baseline=baseline).pricing.added[0]


def test_a_swap_takes_the_percentage_and_the_indirect_cost_with_it():
    validation = check(changing(CLAY), baseline=BILL)
    (item,) = validation.appraisal.pricing.added
    # 68.64 - 1.05 × (45 - 20) × 1.03 × 1.02 = 41.0618, rounded up
    assert (item.rate, item.rate_low, item.rate_high, item.is_assumed) == (Decimal("41.07"), None, None, False)
    assert (validation.verdict.saving, validation.appraisal.kind) == (13785, "design_change")
    assert validation.verdict.reason.endswith("Code priced add[0] at 41.07 per m2.")
    assert item.derivation == (
        "Build-up of line L1, from 68.64: swaps Granite setts, 8 cm, 1.05 m2 at 45, "
        "for Clay blocks, 1.05 m2 at 20 (price from the build-up of L2)"
    )


def test_a_line_as_a_resource_does_not_carry_the_indirect_cost_twice():
    # 68.64 - 0.08 × 53.07 × 1.03 × 1.02 + 0.08 × 42.02 × 1.03 = 67.642
    assert added({"resource": "#2", "new": {"basis": "line", "source": "L3"}}).rate == Decimal("67.65")


def test_the_new_rate_is_not_below_what_an_estimate_that_rounds_each_row_would_show():
    rows = [(code, "Sand", "kg", "1", "1.004") for code in "ABC"] + [("D", "Stone", "kg", "1", "5")]
    bill = baseline_of(built("L1", "Paving", "8.00", *rows))
    # Three times 1.004 go, but the rate holds only 1.00 for each.
    item = added(*({"resource": code, "quantity": 0} for code in "ABC"), baseline=bill)
    assert (item.rate, item.build_up.rounding) == (5, Decimal("0.01"))


def test_a_percentage_follows_only_the_earlier_rows_that_its_code_names():
    rows = [("MT1", "Stone", "m2", "1", "50"), ("MO1", "Mason", "h", "1", "20"), ("MO%", "Tools", "%", "10")]
    rows += [("%", "Overhead", "%", "5"), ("MT2", "Sealer", "l", "1", "4")]
    bill = baseline_of(built("L1", "Paving", "79.60", *rows))
    rates = [added({"resource": code, "quantity": 0.5}, baseline=bill).rate for code in ("MT1", "MO1", "MT2")]
    assert rates == [Decimal("53.35"), Decimal("68.05"), Decimal("77.60")]


@pytest.mark.parametrize(
    ("rate", "expected"),
    [
        ("130", "100.00"),  # The gap may be a fixed sum, so only the resources' own 30 is saved.
        ("80", "62.00"),  # The old stone was cheaper than listed, at 48; the new one need not be.
    ],
)
def test_a_build_up_that_does_not_add_up_is_read_so_that_it_saves_least(rate, expected):
    bill = baseline_of(built("L1", "Paving", rate, ("S", "Stone", "m2", "1", "60"), ("M", "Mason", "h", "2", "20")))
    appraisal = appraise(changing({"resource": "S", "new": LIMESTONE | {"basis": "assumption"}}), baseline=bill)
    assert appraisal.pricing.added[0].rate == Decimal(expected)
    assert f"Odd build-up: that of L1 gives 100, not its rate of {rate}" in " ".join(appraisal.flags)


def test_an_assumed_resource_makes_the_item_assumed_and_gives_it_its_range():
    new = LIMESTONE | {"basis": "assumption", "rate_low": 28, "rate_high": 40}
    appraisal = appraise(changing({"resource": "granite", "new": new}), baseline=BILL)
    (item,) = appraisal.pricing.added
    assert (item.is_assumed, *map(str, (item.rate_low, item.rate, item.rate_high))) == (True, "49.89", "52.10", "63.13")
    assert appraisal.flags[0] == "Assumed rate: no document supports Limestone setts at 30 per m2."


def quoting(sentence, baseline=BILL):
    raw = changing({"resource": "GRAN", "new": LIMESTONE | {"basis": "quote", "source": "offer.md"}})
    raw["evidence"] = [{"path": "offer.md", "quote": sentence}]
    return check(raw, baseline=baseline, texts={"offer.md": sentence})


def test_a_quoted_resource_is_checked_as_any_quoted_rate_is():
    (item,) = quoting("Limestone setts cost EUR 30–40 per m2.").appraisal.pricing.added
    assert (item.is_assumed, str(item.rate), str(item.rate_high)) == (False, "52.10", "63.13")
    assert "changes[0].new: the rate 30 does not stand" in quoting("Limestone costs EUR 35 per m2.").verdict.reason
    assert "on top of" in quoting("Extra over granite: EUR 30 per m2.").verdict.reason


def test_the_bidders_discount_is_not_taken_off_a_quoted_resource():
    stone = built("L1", "Paving", "100", ("GRAN", "Granite", "m2", "1", "60"), ("M", "Mason", "h", "2", "20"))
    bill = baseline_of(stone, line("L2", "Discount 20%", "LS", "1", "-10000"))
    assert quoting("Limestone setts cost EUR 30 per m2.", bill).verdict.saving == 500 * (48 - 30)


def test_fewer_hours_are_an_assumption_unless_the_lending_line_needs_no_more():
    alone = added({"resource": "LAB", "quantity": 0.2})
    assert (alone.is_assumed, str(alone.rate), str(alone.rate_high)) == (True, "62.92", "68.64")
    assert not added(CLAY, {"resource": "LAB", "quantity": 0.2}).is_assumed
    assert added(CLAY, {"resource": "LAB", "quantity": 0.1}).is_assumed


def test_less_waste_or_fewer_pieces_than_the_lending_line_needs_are_assumptions():
    assert [added(CLAY | {"quantity": each}).is_assumed for each in (1.04, 1.01)] == [False, True]
    tiles = built("L2", "Tiling", "21.01", ("BLOCK", "Tile", "ud", "25", "0.8"), SUNDRIES)
    bill = baseline_of(SETTS, tiles, LEAN)
    assert [added(CLAY | {"quantity": each}, baseline=bill).is_assumed for each in (25, 20)] == [False, True]


def test_a_row_that_stands_twice_is_struck_without_an_assumption():
    bill = baseline_of(built("L1", "Paving", "61.36", ("S", "Stone", "m2", "1", "45"), LABOUR, LABOUR))
    assert not added({"resource": "#3", "quantity": 0}, baseline=bill, kind="estimate_correction").is_assumed
    assert added({"resource": "#2", "quantity": 0}, {"resource": "#3", "quantity": 0}, baseline=bill).is_assumed
    assert '"LAB" fits #2, #3' in rejection(changing({"resource": "LAB", "quantity": 0}), baseline=bill)


def test_the_shares_of_a_rate_are_resources_too():
    def shared(id, labour, material):
        shares = [{"description": "Lohn", "rate": labour}, {"description": "Stoff", "rate": material}]
        return line(id, "Pflaster", "m2", "500", labour + material, build_up=shares)

    swap = {"resource": "Stoff", "new": {"basis": "buildup", "source": "L2", "resource": "Stoff"}}
    assert added(swap, baseline=baseline_of(shared("L1", 20, 50), shared("L2", 25, 30))).rate == 50


@pytest.mark.parametrize(
    ("change", "kind", "counts_as"),
    [
        ({"resource": "GRAN", "quantity": 0.8}, "design_change", "scope_cut"),
        ({"resource": "GRAN", "quantity": 1.02}, "design_change", "design_change"),
        ({"resource": "C20", "quantity": 0.05}, "design_change", "scope_cut"),
        ({"resource": "MORT", "quantity": 0.03}, "design_change", "design_change"),
        (CLAY | {"quantity": 0.5}, "design_change", "scope_cut"),
        ({"resource": "C20", "quantity": 0}, "estimate_correction", "estimate_correction"),
        ({"resource": "C20", "quantity": 0.05}, "estimate_correction", "estimate_correction"),
        ({"resource": "C20", "quantity": 0.04}, "estimate_correction", "scope_cut"),
    ],
)
def test_less_of_the_work_itself_is_a_scope_cut(change, kind, counts_as):
    raw = changing(change, kind=kind) | {"evidence": [{"path": "d.md", "quote": "The bed is 50 mm thick."}]}
    assert appraise(raw, baseline=BILL, texts={"d.md": "The bed is 50 mm thick."}).kind == counts_as


@pytest.mark.parametrize(
    ("raw", "advice"),
    [
        (changing(), "L1 holds: #1 GRAN Granite setts, 8 cm (1.05 m2 at 45); #2"),
        (changing(CLAY, rate=30), "gives 41.07: leave `rate` out"),
        (changing(CLAY, source="L4"), "has no priced build-up"),
        (changing(CLAY, source=None), "source is missing"),
        (changing(CLAY, unit="m3"), "built up per m2"),
        (changing(CLAY, CLAY), "changed twice"),
        (changing({"resource": "cement", "quantity": 0}), "a row that is itself built up changes as a whole"),
        (changing({"resource": "%003", "quantity": 0}), "is a percentage"),
        (changing({"resource": "GRAN", "quantity": -1}), "must be above 0"),
        (changing({"resource": "GRAN"}), "changes nothing"),
        (changing({"resource": "GRAN", "new": {"basis": "line", "source": "L3"}}), "give how many m3"),
        (changing({"resource": "GRAN", "new": CLAY["new"] | {"rate": 5}}), "costs 20 per m2 in L2"),
        (changing({"resource": "GRAN", "new": {"basis": "assumption"}}), "needs description, unit and a rate"),
        (changing({"resource": "GRAN", "new": LIMESTONE | {"basis": "assumption", "rate": 0.01}}), "token rate"),
        (changing(*({"resource": row[0], "quantity": 0} for row in ROWS[:-1])), "nothing is left"),
        (changing({"resource": "GRAN", "quantity": 2}), "No net saving"),
    ],
)
def test_a_rejection_says_what_would_work(raw, advice):
    assert advice in rejection(raw, baseline=BILL)


def test_a_wrong_shape_is_explained():
    assert "use resource?, quantity?, new?" in check(changing({"factor": 0.5}), baseline=BILL).verdict.reason
    assert 'needs the basis "buildup"' in check(changing(CLAY, basis="line", rate=3), baseline=BILL).verdict.reason
    assert check(changing(basis="assumption"), baseline=BILL).verdict.reason == "add[0].rate is missing."


def test_a_rate_that_agrees_is_the_same_change():
    one, other = (appraise(changing(CLAY, **more), baseline=BILL) for more in ({}, {"rate": 41.06}))
    assert (one.fingerprint, one.pricing) == (other.fingerprint, other.pricing)
    assert one.citations[0].quote == PERMISSION


def test_a_withheld_build_up_is_neither_used_nor_listed():
    reason = rejection(changing(), baseline=BILL, details_of=lambda each: each.model_copy(update={"build_up": ()}))
    assert "has no priced build-up" in reason and "GRAN" not in reason
