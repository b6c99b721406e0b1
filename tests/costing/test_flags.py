import pytest

from costing.plaza import appraise, assumed, baseline_of, concrete, line, omit, paths

FORTY_YEARS = {"discount_rate_percent": 4, "period_years": 40}
SCOPE_CUT = "Counted as a scope cut, not as a real saving"
AFTER_AWARD = {"stage": "after_award", "owner_share_percent": 50}


def labels(proposal, **context):
    flags = appraise({"implementation_cost": 0} | proposal, **context).flags
    return [flag.partition(": ")[0] for flag in flags]


@pytest.mark.parametrize(
    ("proposal", "terms", "expected"),
    [
        (paths(), {}, []),
        (paths(implementation_cost=None), {}, ["No implementation cost"]),
        (omit("L3", 5, implementation_cost=None), {}, []),
        (paths(add=[assumed()]), {}, ["Assumed rate", "No range"]),
        (paths(add=[assumed(rate_high=25)]), {}, ["Assumed rate"]),
        (paths(add=[concrete(rate_low=20.81, rate_high=20.81)]), {}, ["No range"]),
        (paths(add=[concrete(rate_high=68.64)]), {}, []),
        (paths(add=[concrete(rate_high=68.65)]), {}, ["Possible loss"]),
        (paths(add=[assumed(rate=55, rate_low=50)]), {}, ["Assumed rate", "Another bidder's rate"]),
        (paths(add=[concrete(quantity=490)]), {}, []),
        (paths(add=[concrete(quantity=249)]), {}, [SCOPE_CUT]),
        (omit("L7", 620, add=[concrete()]), {}, ["Other units"]),
        (omit("L3", 5, kind="design_change"), {}, [SCOPE_CUT]),
        (omit("L8", 5), {}, ["Safety or environment"]),
        (omit("L9", 1), {}, ["Allowance"]),
        (omit("L20", 126), {}, []),
        (omit("L20", 300), {}, ["Large saving"]),
        (omit("L7", 155), AFTER_AWARD, []),
        (omit("L7", 156), AFTER_AWARD, ["Major item"]),
        (omit("L7", 156), {}, []),
        (paths(), AFTER_AWARD | {"minimum_saving": "11957.50"}, []),
        (paths(), AFTER_AWARD | {"minimum_saving": "11957.51"}, ["Small saving"]),
        (paths(yearly_cost_change=100), {}, ["Running costs not valued"]),
        (paths(yearly_cost_change=100), FORTY_YEARS, []),
        (paths(yearly_cost_change=2000), FORTY_YEARS, ["Dearer over its life"]),
        (paths(yearly_cost_change=-100), FORTY_YEARS, ["Assumed running costs"]),
        (paths(), FORTY_YEARS, []),
    ],
)
def test_each_flag_is_raised_only_where_it_applies(proposal, terms, expected):
    assert labels(proposal, terms=terms) == expected


def test_a_flag_names_what_to_look_at():
    assert appraise(paths(add=[assumed()])).flags[0] == (
        "Assumed rate: no document supports Polished concrete at 20.81 per m2."
    )


@pytest.mark.parametrize(
    ("kind", "quote", "expected"),
    [
        ("design_change", "Paths shall be granite.", ["Binding clause"]),
        ("design_change", "Paths shall be granite or concrete.", []),
        ("specification", "Paths shall be granite.", []),
    ],
)
def test_evidence_that_says_shall(kind, quote, expected):
    assert labels(paths(kind=kind, evidence=[{"path": "a.md", "quote": quote}]), texts={"a.md": quote}) == expected


def test_a_line_that_does_not_multiply_can_be_corrected():
    baseline = baseline_of(line("L1", "Kerb", "m", "10", "5", "500"), line("L2", "Road", "m2", "9000", "50"))
    again = concrete(source="L1", unit="m", quantity=10, rate=5)
    proposal = omit("L1", 10, kind="estimate_correction", add=[again])
    assert appraise(proposal, baseline=baseline).pricing.saving == 450
    assert labels(proposal, baseline=baseline) == ["Odd extension"]


@pytest.mark.parametrize(
    ("proposal", "terms", "flag"),
    [
        (omit("L20", 300), {}, "Large saving: 24% of the baseline, where a whole study typically saves about 5%."),
        (omit("L3", 1), {"minimum_saving": 100}, "Small saving: the owner's part is under EUR 100.00."),
        (
            omit("L3", 1, yearly_cost_change=100),
            FORTY_YEARS,
            "Dearer over its life: later costs with a present value of EUR 1,979.28 cancel the saving.",
        ),
        (
            omit("L12", 500, add=[concrete(rate_high=68.65)]),
            {"markups": [{"name": "VAT", "percent": 25}]},
            "Possible loss: at the high end of its rates it costs more than it saves.",
        ),
    ],
)
def test_a_flag_gives_the_right_figure(proposal, terms, flag):
    assert appraise(proposal, terms=terms).flags == (flag,)


@pytest.mark.parametrize(
    ("description", "unit", "quantity", "is_flagged"),
    [
        ("10-INCH CULVERT (CONTINGENCY BID ITEM)", "LF", "229", False),
        ("Contingency item: pull box", "EA", "10", False),
        ("Excavation, with an allowance for working space", "m3", "80", False),
        ("Allowance for rock", "m3", "80", True),
        ("Labourer on dayworks", "h", "80", True),
        ("Sewer contingency", "EA", "1", True),
    ],
)
def test_measured_work_is_no_money_set_aside(description, unit, quantity, is_flagged):
    baseline = baseline_of(line("L1", description, unit, quantity, "330"), line("L2", "Road", "m2", "9000", "50"))
    assert ("Allowance" in labels(omit("L1", 1), baseline=baseline)) == is_flagged


@pytest.mark.parametrize(("put_back", "is_flagged"), [(27, True), (28, False), (50, False)])
def test_an_allowance_is_flagged_only_if_it_is_cut_on_balance(put_back, is_flagged):
    baseline = baseline_of(line("L1", "Allowance for rock", "m3", "80", "30"), line("L2", "Road", "m2", "9000", "50"))
    remove = [{"line_id": "L1", "quantity": 28}, {"line_id": "L2", "quantity": 100}]
    proposal = paths(remove=remove, add=[concrete(source="L1", unit="m3", quantity=put_back, rate=30)])
    assert ("Allowance" in labels(proposal, baseline=baseline)) == is_flagged


@pytest.mark.parametrize(
    ("removed", "unit", "sought"),
    [
        ("L1", "EA", "1 EA of added work in such a unit, at 20% or more of its rate."),
        ("L1", "m", "at 20% or more of its rate, or added work in another kind of unit, at 20% or more of the removed"),
        ("L2", "m", "looked for added work in another kind of unit, at 20% or more of the removed cost."),
    ],
)
def test_a_scope_cut_says_what_would_have_been_comparable(removed, unit, sought):
    baseline = baseline_of(line("L1", "Manhole", "EA", "2", "30000"), line("L2", "Outfall", "LS", "1", "30000"))
    proposal = omit(removed, 1, kind="design_change", add=[assumed(unit=unit, quantity=1, rate=3500)])
    assert sought in appraise(proposal, baseline=baseline).flags_with_advice[0]


def test_advice_for_a_model_is_kept_apart_from_a_flag_also_in_old_records():
    today = appraise(paths(add=[concrete(quantity=5)]))
    assert today.flags[0].startswith(SCOPE_CUT) and today.scope_advice.startswith("Code looked for")
    assert today.flags_with_advice[0] == f"{today.flags[0]} {today.scope_advice}"
    stored = today.model_copy(update={"flags": today.flags_with_advice, "scope_advice": ""}).model_dump_json()
    assert type(today).model_validate_json(stored) == today
