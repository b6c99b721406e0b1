from decimal import Decimal

import pytest

from costing.plaza import PLAZA, baseline_of, line
from costscout.costing.screening.summary import survey
from costscout.ingest.schedules.reader import ReadOptions, read_price_sets


def leads(rule, *lines):
    return [(lead.line_ids, str(lead.at_stake)) for lead in survey(baseline_of(*lines)).leads if lead.rule == rule]


def measured(id, rows, description="Topsoil", unit="m3", rate="16", **more):
    take_off = [{"description": name, "quantity": quantity} for name, quantity in rows.items()]
    return line(id, description, unit, sum(map(Decimal, rows.values())), rate, take_off=take_off, **more)


def test_a_survey_shows_where_the_cost_lies():
    result = survey(PLAZA.model_copy(update={"stated_total": Decimal(700000), "difference_accepted": True}))
    assert (result.currency, result.total, result.line_count) == ("EUR", Decimal("696387.08"), 12)
    assert (result.stated_total, result.difference_accepted, result.leads_left_out) == (700000, True, 0)
    assert [each.id for each in result.largest_lines[:3]] == ["L20", "L7", "L12"]
    assert [(lead.title, lead.detail, lead.line_ids, lead.at_stake) for lead in result.leads] == [
        (
            "Measured twice: Topsoil",
            "L1 and L2 have the same quantity: 106.599 m3.",
            ("L1", "L2"),
            Decimal("1705.58"),
        ),
        ("Where the cost lies", "86% of the cost is in 2 of the 12 lines.", ("L20", "L7"), 599600),
        ("Token prices", "Nothing can be saved on L5: their real cost is not in the total.", ("L5",), 1),
    ]


def test_a_survey_is_bounded_and_no_rule_crowds_out_another():
    wrong = [line(f"L{n}", f"Wall {n}", "m2", "1", "10", 20 + n, section=f"S{n}") for n in range(100)]
    result = survey(baseline_of(*wrong, line("T", "Token", "$", "1", "1", section="S0")))
    assert (len(result.largest_lines), len(result.sections), len(result.leads)) == (40, 25, 30)
    assert [section.name for section in result.sections[::24]] == ["S99", "76 other sections"]
    assert sum(section.amount for section in result.sections) == result.total
    assert sum(section.line_count for section in result.sections) == 101
    assert (result.leads[0].line_ids, result.leads[-1].rule, result.leads_left_out) == (("L99",), "placeholders", 71)


@pytest.mark.parametrize("lines", [[], [line("L1", "", "", "0", "0")], [line("L1", "Credit", "LS", "1", "-5")]])
def test_a_baseline_without_cost_has_no_leads(lines):
    assert survey(baseline_of(*lines)).leads == ()


@pytest.mark.parametrize(
    ("second", "at_stake"),
    [
        (measured("B", {"north bank": "63.84", "South bank": "20"}), "1341.44"),
        (measured("B", {"South bank": "20"}), "320.00"),
        (measured("B", {"North bank": "63.84", "Island": "5"}), "1021.44"),
        (measured("B", {"South bank": "20", "Island": "5"}), None),
        (measured("B", {"Island": "63.84"}), None),
        (measured("B", {"North bank": "63.84"}, description="Seeding"), None),
        (measured("B", {"North bank": "63.84"}, unit="m2"), None),
    ],
)
def test_a_take_off_that_comes_twice(second, at_stake):
    first = measured("A", {"North bank": "63.84", "South bank": "20"})
    assert leads("measured_twice", first, second) == ([(("A", "B"), at_stake)] if at_stake else [])


@pytest.mark.parametrize(("quantity", "count"), [("125", 1), ("1200", 0), ("6", 0)])
def test_round_quantities_agree_by_chance(quantity, count):
    assert len(leads("measured_twice", *(line(id, "Kerb", "m", quantity, "9") for id in "AB"))) == count


SUB_BASE = {"description": "Compacted granular sub-base", "code": "R4", "unit": "m³", "quantity": "0.1"}


@pytest.mark.parametrize(
    ("other", "at_stake"),
    [
        (measured("B", {"Pavers (737 × 0.15)": "110.55", "Lawn": "9"}, "Granular sub-base, compacting"), "1768.80"),
        (line("B", "Type 1 fill", "m3", "80.9", "10", code="R4"), "809.00"),
        (measured("B", {"Road (650 × 0.15)": "97.5"}, "Compacted granular sub-base"), None),
        (measured("B", {"Pavers (737 × 0.15)": "110.55"}, "Compacted soil"), None),
        (measured("B", {"Pavers": "737"}, "Compacted granular sub-base", unit="m2"), None),
    ],
)
def test_work_that_a_build_up_includes_needs_the_same_quantity_too(other, at_stake):
    pavers = measured("A", {"Repairs": "72", "Square": "737"}, "Pavers", "m2", build_up=[SUB_BASE])
    assert leads("already_included", pavers, other) == ([(("B", "A"), at_stake)] if at_stake else [])


def test_one_item_at_two_rates():
    rates = {"A": "12", "B": "10", "C": "15", "D": "10"}
    assert leads("two_rates", *(line(id, "Kerb", "m", "20", rate) for id, rate in rates.items())) == [
        (("B", "C", "A"), "140.00")
    ]
    assert not leads("two_rates", line("A", "Kerb", "m", "20", "10"), line("B", "Kerb", "m", "20", "10.50"))
    assert not leads("two_rates", line("A", "Set-up", "EACH", "1", "10"), line("B", "Set-up", "EACH", "1", "90"))


@pytest.mark.parametrize(("amount", "at_stake"), [("5300", "4770.00"), ("524", "6.00"), ("525", None), ("530", None)])
def test_an_extension_beyond_what_a_rounded_rate_explains(amount, at_stake):
    found = leads("wrong_extension", line("A", "Paint", "m", "1000", "0.53", amount))
    assert found == ([(("A",), at_stake)] if at_stake else [])


@pytest.mark.parametrize(
    ("quantity", "others", "at_stake"),
    [
        ("100", [50, 60, 80], "3000.00"),
        ("100", [50, 70], "3000.00"),
        ("100", [50, 76, 80], None),
        ("100", [50, 60, 90], None),
        ("100", [50, 0], "4000.00"),
        ("10", [50, 60, 80], None),
    ],
)
def test_a_rate_far_above_every_other_bid(quantity, others, at_stake):
    rates = [{"label": f"Rival {number}", "rate": rate} for number, rate in enumerate(others)]
    dear = line("A", "Kerb", "m", quantity, "90", reference_rates=rates)
    found = leads("above_other_bids", dear, line("B", "Road", "m2", "1000", "100"))
    assert found == ([(("A",), at_stake)] if at_stake else [])


def test_the_faults_of_a_real_estimate_and_no_false_alarm(corpus):
    (prices,) = read_price_sets(corpus / "schedules" / "es-plaza.bc3", ReadOptions())
    assert [(lead.rule, str(lead.at_stake)) for lead in survey(prices.baseline()).leads] == [
        ("measured_twice", "1705.58"),
        ("already_included", "2593.35"),
        ("already_included", "1691.42"),
        ("wrong_dimensions", "12430.23"),
        ("concentration", "558983.84"),
    ]


def test_leads_give_the_figures_behind_them():
    bids = [{"label": "Rival", "rate": rate} for rate in (20, 30)]
    result = survey(
        baseline_of(
            measured("A", {"Bank": "0.125"}, rate="900", section="Square > Planting > Beds"),
            measured("B", {"Bank": "0.125"}, rate="900", amount="113", section="Pond"),
            line("C", "Kerb", "m", "50", "31", reference_rates=bids),
            line("D", "Kerb", "m", "60", "100", reference_rates=bids),
            line("E", "Kerb", "m", "70", "30"),
            line("F", "Kerb", "m", "70", "0"),
            line("G", "Lighting", "ud", "10", "5", "500"),
            origin={"file": "bill.xlsx", "sha256": "", "label": "Sheet 1"},
        )
    )
    assert result.origin.file == "bill.xlsx"
    assert [(lead.detail, lead.at_stake) for lead in result.leads] == [
        ("A (Beds) and B (Pond) have the same take-off: 0.125 m3.", 113),
        ("10 ud at 5 is 50.00, but the amount of G is 500.00.", 450),
        ("30 per m in E, 100 in D.", 4250),
        (
            "100.00 for each of 60 m is 300% above the other bids' median. Other bids: Rival 20.00; Rival-2 30.00.",
            4500,
        ),
        ("93% of the cost is in 3 of the 7 lines.", 9650),
    ]


def test_included_work_is_summed_over_rows_and_needs_a_distinctive_quantity():
    pavers = measured("A", {"Repairs": "725", "Square": "737", "Lane": "200"}, "Pavers", "m2", build_up=[SUB_BASE])
    rows = {"725 × 0.1": "72.5", "737 × 0.1": "73.7", "200 × 0.1": "20"}
    assert leads("already_included", pavers, measured("B", rows, code="R4", rate="10")) == [(("B", "A"), "1462.00")]


def test_a_line_does_not_include_itself():
    assert not leads(
        "already_included", line("A", "Compacted granular sub-base", "m3", "737", "9", build_up=[SUB_BASE])
    )


def in_sections(*sections, items=("Roofing", "Gutters", "Screed")):
    return [
        line(f"{n}{item[0]}", item, "m2", 672 + len(item) * 10 + i, "70", section=f"{section} > Roof")
        for n, section in enumerate(sections)
        for i, item in enumerate(items)
    ]


def test_parts_that_repeat_each_other_are_one_lead_unless_they_are_meant_to():
    assert leads("measured_twice", *in_sections("House", "Garage")) == [
        (("0G", "1G", "0R", "1R", "0S", "1S"), "155330.00")
    ]
    assert not leads("measured_twice", *in_sections("Store 1", "Store 2"))
    assert not leads("measured_twice", *in_sections("North", "South", "West"))


def test_a_count_without_a_name_and_a_lump_sum_are_not_measured_twice():
    assert not leads("measured_twice", *(measured(id, {"(2)": "2"}, "Gauge", "ud") for id in "AB"))
    assert not leads("measured_twice", *(measured(id, {"All (1)": "1"}, "Sundries", "PA") for id in "AB"))


def kerb(id, rate, quantity="20", description="Kerb of concrete", **more):
    return line(id, description, "m", quantity, rate, **more)


@pytest.mark.parametrize(
    ("lines", "count"),
    [
        ([kerb("A", "10", section="Road"), kerb("B", "15", section="Yard")], 1),
        ([kerb("A", "10", section="Road"), kerb("B", "15", section="Road")], 0),
        ([kerb("A", "10"), kerb("B", "65")], 0),
        ([kerb("A", "6.50"), kerb("B", "65")], 1),
        ([kerb("A", "10", "900"), kerb("B", "15")], 0),
        ([kerb(id, rate, description="Concrete", section=id) for id, rate in zip("ABC", (10, 15, 20), strict=True)], 0),
    ],
)
def test_two_rates_are_no_lead_where_the_work_may_well_differ(lines, count):
    assert len(leads("two_rates", *lines)) == count


def test_where_codes_name_items_two_codes_are_two_items():
    usual = [kerb(f"{id}{n}", "9", description=f"Item {n}", code=f"C{n}") for n in range(3) for id in "XY"]
    pumps = [kerb("A", "10", code="P1"), kerb("B", "15", code="P2")]
    assert [len(leads("two_rates", *lines)) for lines in (pumps, pumps + usual)] == [1, 0]


def test_a_lead_too_small_to_matter_is_dropped():
    kerbs = kerb("A", "10"), kerb("B", "15")
    assert [len(leads("two_rates", *kerbs, line("R", "Road", "m2", area, "100"))) for area in (1900, 2100)] == [1, 0]
