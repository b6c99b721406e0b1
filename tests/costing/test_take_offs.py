"""Screening of take-offs and build-ups: dimensions, weights, and what another rate holds already."""

import math
from decimal import Decimal

import pytest

from costing.plaza import baseline_of, line
from costscout.costing.measures.steel import section_in
from costscout.costing.screening.summary import survey


def leads(*lines):
    return [lead for lead in survey(baseline_of(*lines)).leads if not lead.is_background]


def found(*lines):
    return [(lead.rule, lead.line_ids, str(lead.at_stake)) for lead in leads(*lines)]


def worked(id, description, unit, rate, *rows, **more):
    """Each row is a name, a colon and figures to multiply."""
    take_off = []
    for name, _, working in (row.rpartition(":") for row in rows):
        quantity = math.prod(map(Decimal, working.split()))
        take_off.append({"description": f"{name} ({' × '.join(working.split())})", "quantity": quantity})
    return line(id, description, unit, sum(row["quantity"] for row in take_off), rate, take_off=take_off, **more)


WALLS = worked("C", "Concrete in walls", "m3", "80", "Wall 1: 1 31.67 0.30", "Wall 2: 1 44.07 0.30")


def test_formwork_that_was_measured_as_concrete_leaves_the_bill_short():
    (lead,) = leads(WALLS, worked("F", "Formwork", "m2", "40", "Wall 1: 1 31.67 0.30", "Wall 2: 1 44.07 0.30"))
    assert (lead.rule, lead.line_ids, str(lead.at_stake)) == ("wrong_dimensions", ("F", "C"), "2120.72")
    assert lead.detail.endswith("F is 75.74 m2, not 22.722, and the bill is EUR 2,120.72 short.")


def test_a_volume_without_its_thickness_and_a_weight_without_its_density():
    paving, fill = (worked(*each, "Yard: 1 24.5 12.3") for each in (("P", "Paving", "m2", 30), ("B", "Base", "m3", 20)))
    assert found(paving, fill) == [("wrong_dimensions", ("B", "P"), "6027.00")]
    bars = line("R", "Bars", "t", "9.501", "900", take_off=[{"description": "31,67*0,3", "quantity": "9.501"}])
    beams = line("C", "Beams", "m3", "9.501", "80", take_off=bars.take_off)
    assert found(beams, bars) == [("wrong_dimensions", ("R", "C"), "8550.90")]


@pytest.mark.parametrize(
    ("working", "at_stake"),
    [("1 12.50 6.20 0.25", "581.25"), ("2 3.14 0.40 0.30", None), ("1 12.50 2 0.25", None), ("4 12.50 0.25", None)],
)
def test_three_dimensions_in_an_area(working, at_stake):
    expected = [("wrong_dimensions", ("A",), at_stake)] if at_stake else []
    assert found(worked("A", "Slab", "m2", "10", f"Bay: {working}")) == expected


def test_a_metre_of_depth_and_a_figure_that_agrees_by_chance_are_no_fault():
    assert not found(*(worked(unit, unit, unit, 9, "Pit: 1 24.5 12.3 1.00") for unit in ("m2", "m3")))
    assert not found(worked("A", "Turf", "m2", 9, "Lawn: 1 141"), worked("B", "Fill", "m3", 9, "Ramp: 1 141"))


@pytest.mark.parametrize(
    ("text", "published"),
    [
        ("Beam IPE 200", 22.4),
        ("HE 200 B column", 61.3),
        ("průřez U (UPN) 140", 16.0),
        ("203x133x25 UB", 25),
        ("W12x26 beam", 26),
        ("W310x39", 39),
        ("SHS 100x100x5", 14.7),
        ("CHS 114.3 x 5", 13.5),
        ("Steel pipe 219.1x6.3 mm", 33.1),
        ("HSS6x6x1/4", 19.0),
        ("L 80x80x8", 9.63),
        ("L4x4x3/8", 9.8),
        ("Pletina de acero de 100 x 10 mm", 7.85),
        ("Steel plate, 12 mm", 94.2),
        ('1/2" steel plate', 20.4),
        ("Stahl Ø12", 0.888),
        ("Reinforcing bars, #5", 1.043),
        ("Aluminium SHS 100x100x5", None),
        ("Steel mesh Ø8", None),
        ("PVC pipe 110 x 3.2", None),
        ("IPE 200 and HEB 140", None),
        ("Concrete C25/30, 20 x 30", None),
        ("Steel base plate 300x300x20", None),
    ],
)
def test_what_a_section_weighs(text, published):
    section = section_in(text)
    assert (section and section.as_usually_written) == (published and pytest.approx(published, rel=0.02))


@pytest.mark.parametrize(
    ("steel", "ending"),
    [
        (worked("S", "Steel", "kg", 2, "IPE 200: 4 10.00 30.7"), "22.4 kg/m. If the section is right, {} 664.00 over."),
        (worked("S", "Steel bars", "kg", 2, "Ø16: 100 6.00 0.888"), "{} 828.40 short."),
        (worked("S", "Steel", "lb", 2, "W12x26: 10 20 35"), "26 lb/ft. If the section is right, {} 3,600.00 over."),
        (worked("S", "Girders, IPE 200", "t", 2000, "Roof: 100 0.0307"), "{} 1,660.00 over."),
        (line("S", "HEB 200, 42.3 kg/m", "m", "10", "100"), "{} 449.17 short."),
        (line("S", "Steel plate 10 mm, 98.1 kg/m2", "m2", "10", "100"), "{} 199.80 over."),
        (
            line(
                "S",
                "Rail, IPE 200",
                "m",
                10,
                70,
                build_up=[{"description": "Steel", "unit": "kg", "quantity": 30, "rate": 2}],
            ),
            "{} 152.00 over.",
        ),
        (worked("S", "Steel", "kg", 2, "IPE 200: 4 22.4 10.00"), None),
        (worked("S", "Steel", "kg", 2, "IPE 200: 4 10.00 23.5"), None),
        (worked("S", "Steel", "kg", 2, "IPE 200: 1 50.0"), None),
        (worked("S", "Steel bars", "kg", 2, "Ø12 at 200 both ways: 12.5 6.0 8.88"), None),
        (line("S", "HEB 200, load 150 kg/m2", "m", "10", "100"), None),
    ],
)
def test_a_weight_that_is_not_the_sections(steel, ending):
    details = [lead.detail for lead in leads(steel) if lead.rule == "wrong_weight"]
    assert len(details) == bool(ending) and all(each.endswith(ending.format("the bill is EUR")) for each in details)


def part(code, description, unit, quantity, rate="12"):
    return {"code": code, "description": description, "unit": unit, "quantity": quantity, "rate": rate}


STONE, GANG = part("ST", "Crushed stone", "m3", "1"), part("G", "Gang", "h", "0.1")
GRAVEL_PATH = line("P", "Hoggin paths", "m2", "1168", "6", build_up=[STONE | {"quantity": "0.15"}, GANG])


@pytest.mark.parametrize(
    ("row", "at_stake"),
    [("Hoggin: 1130 0.15", "2542.50"), ("Car park: 1130 0.15", None), ("Hoggin: 800 0.15", None)],
)
def test_a_material_under_work_whose_build_up_has_it(row, at_stake):
    base = worked("B", "Sub-base", "m3", "15", row, "Road: 2000 0.15", build_up=[STONE, GANG])
    assert found(GRAVEL_PATH, base) == ([("already_included", ("B", "P"), at_stake)] if at_stake else [])


def test_a_line_that_buys_what_several_build_ups_hold():
    drive = line("D", "Drive", "m2", "500", "9", build_up=[STONE | {"quantity": "0.2"}])
    supply = line("S", "Aggregate, delivered", "m3", "275", "12", code="ST")
    assert found(GRAVEL_PATH, drive, supply) == [("already_included", ("S", "P", "D"), "3300.00")]


def test_two_uses_of_one_material_are_not_one_piece_of_work():
    assert not found(*(line(id, f"Crushed stone {id}", "m3", "2.345", "15", build_up=[STONE, GANG]) for id in "AB"))
