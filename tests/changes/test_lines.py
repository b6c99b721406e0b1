"""Which line is which, and a bridge that always adds up."""

import random
from decimal import Decimal

import pytest

from costing.plaza import baseline_of, line
from costscout.costing.changes import compare_bills
from costscout.costing.items import align, is_same_work

SAME_WORK = [
    ("Granite setts to paths", "Granite setts to garden paths"),
    ("Slot drain", "Slot drain, including all fittings, bedding and end caps"),
    ("Topsoil", "Imported topsoil"),
    ("Pipe 150 mm", "PVC pipe, 150 mm, class A"),
    ("Reinforced conc. kerb", "Reinforced concrete kerbs"),
    ("Geotextile membrane", "Geotextile membarne"),
]
OTHER_WORK = [
    ("Sewer pipe 150 mm", "Sewer pipe 200 mm"),
    ("Structural concrete, class A", "Structural concrete, class C"),
    ("Riprap revetment type II", "Riprap revetment type III"),
    ("Trench, depth < 2 m", "Trench, depth > 2 m"),
    ("Granite setts to paths", "Concrete blocks to paths"),
    ("Reinforced slab", "Unreinforced slab"),
    ("Guardrail", "Guardrail, remove"),
    ("Kerb 150 x 300", "Kerb 300 x 150"),
]


@pytest.mark.parametrize(("before", "after"), SAME_WORK)
@pytest.mark.parametrize("figures", [("2", "90", "5"), ("3", "60", "7"), (None, "90", "7")])
def test_a_line_is_known_again_with_words_added_or_respelt(before, after, figures):
    code, quantity, rate = figures
    old = [line("A", "Fence", "m", "9", "1", code="1"), line("B", before, "m", "90", "7", code="3")]
    new = [line("C", after, "m", quantity, rate, code=code), old[0]]
    assert align(new, old) == {0: 1, 1: 0}
    assert is_same_work(old[1], new[0]) and is_same_work(new[0], old[1])


@pytest.mark.parametrize(("before", "after"), OTHER_WORK)
def test_other_work_is_not_taken_for_it(before, after):
    old, new = line("A", before, "m", "90", "7", code="1"), line("B", after, "m", "90", "8", code="2")
    assert not is_same_work(old, new) and align([new], [old]) == {}


@pytest.mark.parametrize(("before", "after"), OTHER_WORK[:4])
def test_another_size_or_class_is_other_work_even_with_the_same_number_quantity_and_rate(before, after):
    assert align([line("B", after, "m", "90", "7", code="1")], [line("A", before, "m", "90", "7", code="1")]) == {}


def test_of_two_rewordings_that_fit_equally_neither_is_chosen():
    new = [line("B", f"Kerb, {side} side", "m", "50", "7") for side in ("east", "west")]
    assert align(new, [line("A", "Kerb", "m", "100", "7")]) == {}


def changes(old, new):
    found = compare_bills(baseline_of(*old), baseline_of(*new)).changes
    return [(each.kind, str(each.amount), each.note) for each in found]


def drain(quantity="100", rate="10", amount=None, name="Drain", unit="m", code="1"):
    return line("L", name, unit, quantity, rate, amount, code=code)


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (drain("120", "12"), [("quantity", "200.00"), ("rate", "240.00")]),
        (drain("120", name="Slot drain"), [("quantity", "200.00"), ("wording", "0")]),
        (drain(amount="900"), [("rate", "-100.00")]),
        (drain("120", amount="1500"), [("quantity", "200.00"), ("rate", "300.00")]),
        (drain("0", "0"), [("quantity", "-1000.00"), ("rate", "0.00")]),
        (drain("1", "1500", unit="LS"), [("quantity", "500.00")]),
        (drain(name="DRAIN.", unit="lm", code="7"), []),
    ],
)
def test_a_change_is_divided_between_quantity_and_rate(new, expected):
    assert [each[:2] for each in changes([drain()], [new])] == expected


def test_a_rate_per_hundred_moves_by_what_the_bill_pays():
    assert changes([drain("1000", "50", "500")], [drain("1200", "50", "600")]) == [("quantity", "100", "")]


def test_split_and_merged_lines_say_so():
    parts = [drain("60", name="Drain, north"), drain("40", name="Drain, south", code="2")]
    assert changes([drain()], parts) == [
        ("quantity", "-400.00", 'Split into 1 "Drain, north", 2 "Drain, south".'),
        ("wording", "0", ""),
        ("added", "400.00", 'Split from 1 "Drain".'),
    ]
    assert changes(parts, [drain()])[-1] == ("removed", "-400.00", 'Merged into 1 "Drain".')


def test_a_discount_that_follows_the_work_is_named():
    old, new = ([drain(q), line("D", "Discount 5%", "LS", "1", Decimal(q) / -2)] for q in ("100", "200"))
    assert changes(old, new)[1] == ("rate", "-50.00", "A percentage of other lines.")


def random_line(rng):
    name = " ".join(rng.sample(["Pipe", "Kerb", "Pit", "150", "200", "class A", "class C", "Discount 5%"], 2))
    quantity, rate = (Decimal(rng.choice([0, 1000, rng.randint(-999, 10**6)])) / 1000 for _ in range(2))
    odd = Decimal(rng.randint(-(10**6), 10**6)) / 1000 if rng.random() < 0.2 else None
    place = {"code": rng.choice([None, *"123"]), "section": rng.choice([None, "A", "B"])}
    return line("L", name, rng.choice(["m", "m2", "LS", "%"]), quantity, rate, odd, **place)


@pytest.mark.parametrize("seed", range(5))
def test_any_changes_add_up_to_the_difference_of_the_totals(seed):
    rng = random.Random(seed)
    for _ in range(60):
        old = [random_line(rng) for _ in range(rng.randint(0, 15))]
        new = [random_line(rng) for _ in range(rng.randint(0, 3))]
        for each in old:
            fields = rng.sample(
                ["description", "unit", "quantity", "rate", "amount", "code", "section"], rng.randint(0, 3)
            )
            for _ in range(rng.choice([0, 1, 1, 1, 2])):
                other = random_line(rng)
                new.append(each.model_copy(update={name: getattr(other, name) for name in fields}))
        rng.shuffle(new)
        before, after = baseline_of(*old), baseline_of(*new)
        found = compare_bills(before, after)
        assert sum(each.amount for each in found.changes) == sum(found.bridge.values()) == after.total - before.total
        assert [id(pair.new) for pair in found.pairs if pair.new] == list(map(id, new))
        assert sorted(id(pair.old) for pair in found.pairs if pair.old) == sorted(map(id, old))
        assert not compare_bills(before, before).changes


def test_a_discount_with_another_percentage_is_the_same_line():
    old, new = ([drain(), line("D", f"Discount {each}%", "LS", "1", Decimal(-10 * each))] for each in (2, 3))
    assert [each[:2] for each in changes(old, new)] == [("rate", "-10.00"), ("wording", "0")]


@pytest.mark.parametrize(("before", "after", "kinds"), [("1,500", "1.500", ["wording"]), ("1,5", "1.5", [])])
def test_another_mark_changes_the_wording_only_if_it_may_change_the_figure(before, after, kinds):
    old, new = (baseline_of(line("A", f"Tank, {size} m3", "nr", "2", "900")) for size in (before, after))
    assert [each.kind for each in compare_bills(old, new).changes] == kinds
