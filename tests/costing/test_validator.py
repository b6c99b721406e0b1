import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from costing.plaza import (
    PERMISSION,
    PLAZA,
    appraise,
    assumed,
    baseline_of,
    check,
    concrete,
    line,
    omit,
    paths,
    rejection,
)
from costscout.costing.verdict import Precedent, Validation


def test_a_sound_proposal_is_validated():
    validation = check(paths(implementation_cost=0))
    assert validation.verdict.model_dump(mode="json") == {
        "decision": "validated",
        "reason": "Arithmetic and quotes checked: 34,320.00 removed - 10,405.00 added = EUR 23,915.00.",
        "anchored": True,
        "proposal_id": "P1",
        "saving": "23915.00",
        "flags": [],
        "places": ["paving.pdf, page 3"],
    }
    assert [citation.quote for citation in validation.appraisal.citations] == [PERMISSION]


@pytest.mark.parametrize(
    "proposal",
    [
        json.dumps(paths()),
        paths(risks=None, implementation_cost=None),
        paths(add=[concrete(unit="sq. m", rate="20.810")]),
        paths(add=[concrete(), assumed(unit="m", quantity=500, rate=3)]),
        paths(add=[assumed(rate_low=0)]),
        paths(add=[assumed(rate_high=20.81)]),
        paths(kind="procurement", add=[assumed(description="Granite setts", rate=60)]),
        paths(add=[assumed(unit="m3", rate=30)], rationale="Each m2 becomes one m3 of fill, a metre deep."),
        omit("L7", 620, title="Mat instead of riprap", kind="design_change", add=[assumed(unit="SYS", quantity=762)]),
        omit("L3", 100, title="Thinner sub-base", kind="specification"),
        omit("L2", 106.599, title="Count the soil once instead of twice", kind="estimate_correction"),
        omit("L8", 100, title="Do not replace the guardrail"),
        omit("L4", 1, add=[assumed(unit="month", quantity=1, rate=15000)]),
        omit("L20", 1000, add=[assumed(quantity=1)]),
        omit("L20", 1, add=[assumed(unit="m3", quantity=1)]),
        omit("L20", 100, add=[concrete(source="L4", unit="LS", quantity=1, rate=20000)]),
        paths(add=[concrete(quantity=499.5)]),
        paths(implementation_cost=23914.99),
    ],
)
def test_reasonable_proposals_pass(proposal):
    assert appraise(proposal).pricing.saving > 0


def test_a_rate_may_lose_digits_as_a_float():
    rate = Decimal(100) / 7
    baseline = baseline_of(PLAZA.by_id["L12"], line("L14", "Concrete", "m2", "7", rate))
    assert appraise(paths(add=[concrete(rate=float(rate))]), baseline=baseline)


@pytest.mark.parametrize(
    ("proposal", "advice"),
    [
        (omit("l12", 5), 'remove[0]: no line has the id "l12". Nearest: L12 (Granite setts, 503 m2 at 68.64), '),
        (omit("granite sett", 5), "Nearest: L12 "),
        (
            omit("terrnatu", 5),
            "That is a code; use the id of the line that you mean: L1 (Topsoil, 106.599 m3 at 16), L2",
        ),
        (omit("L12", 504), "L12 holds 503 m2, so 504 cannot go"),
        (omit("L2", 106599), "L2 holds 106.599 m3"),
        (omit("L12", 0), "L12 holds 503 m2"),
        (omit("L12", -5), "L12 holds 503 m2"),
        (paths(remove=[{"line_id": "L12", "quantity": 300}] * 2), "names L12 2 times"),
        (omit("L5", 1), "is a placeholder"),
        (omit("L6", 4), "is unpriced"),
        (omit("L4", 0.2), "is a lump sum"),
        (omit("L4", 1, add=[concrete(source="L4", unit="LS", quantity=0.8, rate=20000)]), "is a lump sum"),
        (paths(add=[]), "add what the replacement costs"),
        (paths(add=[assumed(rate=0)]), "add[0].rate must be above 0"),
        (paths(add=[assumed(rate=-1)]), "add[0].rate must be above 0"),
        (paths(add=[concrete(quantity=0)]), "add[0].quantity must be above 0"),
        (paths(add=[concrete(quantity=0.5)]), "a thousandth of the 500 m2"),
        (paths(add=[concrete(rate=20.8)]), "L14 is priced at 20.81 per m², not 20.8 per m2"),
        (paths(add=[concrete(unit="m3", quantity=50)]), "L14 is priced at 20.81 per m², not 20.81 per m3"),
        (paths(add=[concrete(source=None)]), "add[0].source is missing"),
        (paths(add=[concrete(source="L41")]), 'add[0].source: no line has the id "L41". Nearest: '),
        (paths(add=[concrete(source="L5", unit="$", rate=1)]), "has no real rate"),
        (paths(add=[assumed(unit="m3")]), "the 500 m2 of L12 as the same number of m3"),
        (omit("L7", 620, add=[assumed(unit="kg", quantity=620)], rationale="From ton to kg."), "convert the quantity"),
        (paths(add=[assumed(rate_low=21)]), "rate_low <= rate <= rate_high, but has 21, 20.81, 20.81"),
        (paths(add=[assumed(unit="m3")], rationale="Some 500 m2."), "convert the quantity"),
        (paths(add=[assumed(rate=0.5, rate_high=0.4)]), "rate_low <= rate <= rate_high"),
        (paths(add=[assumed(rate_high=20)]), "rate_low <= rate <= rate_high"),
        (paths(add=[assumed(rate_low=-1)]), "0 <= rate_low"),
        (paths(implementation_cost=-0.5), "implementation_cost must be 0 or more"),
        (paths(later_costs=[{"year": 0, "amount": 5}]), "later_costs[0].year must be from 1"),
        (paths(implementation_cost=23915), "No net saving: 34,320.00 removed - 10,405.00 added - 23,915.00 impl"),
        (paths(remove=[]), "What is removed must cost more"),
        (paths(evidence=[]), "evidence is empty"),
        (paths(evidence=[{"path": "specs/paving.md", "quote": "Invented."}]), "evidence[0]: The quote is not there."),
    ],
)
def test_a_rejection_says_what_would_be_right(proposal, advice):
    assert advice in rejection(proposal)


def test_only_a_single_whole_is_a_lump_sum():
    baseline = baseline_of(line("L1", "Inlet", "EACH", "6", "0.90"), line("L2", "Concrete", "m3", "1", "900"))
    assert appraise(omit("L1", 2), baseline=baseline)
    assert appraise(omit("L2", 0.5, add=[concrete(source="L1", unit="ea", quantity=2, rate=0.9)]), baseline=baseline)


def test_a_rejection_against_a_baseline_is_anchored():
    assert check(omit("L12", 999)).verdict.anchored


def test_the_owners_terms_bind():
    assert "the owner has locked L12" in rejection(paths(), terms={"locked_lines": ["L12"]})
    assert appraise(paths(), terms={"locked_lines": ["L14"]})
    five_years = {"discount_rate_percent": 4, "period_years": 5}
    assert appraise(paths(later_costs=[{"year": 1, "amount": 1}, {"year": 5, "amount": 1}]), terms=five_years)
    assert "from 1 to 5" in rejection(paths(later_costs=[{"year": 6, "amount": 1}]), terms=five_years)


def test_all_faults_are_reported_at_once():
    reason = rejection(omit("L12", 999, add=[concrete(rate=2)], evidence=[], requires=["P9"]))
    assert all(part in reason for part in ("holds 503", "priced at 20.81", "evidence is empty", '"P9"'))


def test_a_flood_of_faults_gives_a_short_verdict():
    reason = rejection(paths(remove=[{"line_id": f"{n}\x1b" * 900, "quantity": 1} for n in range(200)]))
    assert reason.endswith("And 192 more.")
    assert reason.isprintable()
    assert len(reason) < 2500


@pytest.mark.parametrize(
    ("raw", "advice"),
    [
        (None, "must be a JSON object with title, kind, rationale, remove?, add?, evidence,"),
        ([paths()], "must be a JSON object"),
        ("{'title'", "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ('{"title": 1e9999999999999999999999}', "not valid JSON"),
        ({}, "title is missing. kind is missing. rationale is missing. evidence is missing: give a list of {path, q"),
        (paths(kind="saving"), "kind must be 'design_change', "),
        (paths(saving=23915), "saving is not a field: leave it out"),
        (paths(notes=""), "notes is not a field: use title, "),
        (paths(title=" "), "title is empty"),
        (paths(rationale="x" * 10_001), "rationale is too long"),
        (paths(add=[assumed(description="")]), "add[0].description is empty"),
        (paths(risks="none"), "risks must be a list of strings."),
        (paths(risks=["none"] * 201), "risks has 201 items"),
        (paths(remove={"line_id": "L12"}), "remove must be a list of {line_id, quantity}."),
        (paths(remove=["L12"]), "remove[0] must be an object with line_id, quantity."),
        (paths(remove=[{"line_id": "L12"}]), "remove[0].quantity is missing."),
        (paths(remove=[{"line_id": "L12", "quantity": 1, "rate": 5}]), "remove[0].rate is not a field: use line_id, q"),
        *[(omit("L12", n), "remove[0].quantity must be a finite number") for n in (True, "1,250", "NaN", 1e999, [])],
        *[
            (omit("L12", n), "quantity must have at most 15 digits")
            for n in (10**15, "1e999", "0e-999", "0." + "3" * 31)
        ],
    ],
)
def test_the_wrong_shape_is_unparseable(raw, advice):
    verdict = check(raw).verdict
    assert (verdict.decision, verdict.anchored) == ("unparseable", True)
    assert advice in verdict.reason


numbers = st.floats() | st.decimals() | st.integers() | st.booleans()
texts = st.text(st.characters(exclude_categories=()), max_size=5) | st.just("\ud800")
anything = st.recursive(st.none() | numbers | texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner))


def assert_is_a_verdict(raw):
    validation = check(raw, terms={"discount_rate_percent": 4, "period_years": 200})
    assert Validation.model_validate_json(validation.model_dump_json()) == validation
    assert (validation.appraisal is not None) == (validation.verdict.decision == "validated")


@given(st.sampled_from([*paths(), "later_costs", "requires"]) | texts, anything)
def test_no_json_makes_it_raise(field, value):
    assert_is_a_verdict(paths() | {field: value})


@pytest.mark.parametrize(
    "number",
    [10**400, -(10**5000), 10**15 - 1, "1e-30", "999999999999999." + "9" * 30, float("nan"), -0.0, "sNaN"],
    ids=range(8),
)
def test_no_number_makes_it_raise(number):
    assert_is_a_verdict(omit("L12", number))
    assert_is_a_verdict(paths(add=[assumed(quantity=number, rate=number)]))
    assert_is_a_verdict(paths(add=[assumed(rate_high=number)]))
    assert_is_a_verdict(paths(implementation_cost=number))
    assert_is_a_verdict(paths(yearly_cost_change=number))
    assert_is_a_verdict(paths(later_costs=[{"year": number, "amount": number}]))


class TestWithoutAPrice:
    def test_true_quotes_are_enough_without_a_baseline(self):
        validation = check(paths(), baseline=None)
        verdict = validation.verdict
        assert (verdict.decision, verdict.anchored, verdict.saving) == ("validated", False, None)
        assert validation.appraisal.pricing is None
        assert verdict.flags[0].startswith("Unpriced: the bundle has no cost baseline")

    def test_false_quotes_are_not(self):
        verdict = check(paths(evidence=[{"path": "a.md", "quote": "No."}]), baseline=None).verdict
        assert (verdict.decision, verdict.anchored) == ("rejected", False)

    def test_an_idea_without_quantities_is_a_suggestion(self):
        verdict = check(paths(remove=[], add=[])).verdict
        assert (verdict.decision, verdict.anchored, verdict.saving) == ("validated", True, None)
        assert verdict.flags[0].startswith("Unpriced: it removes and adds no work")


class TestAmongOthers:
    first = appraise(paths())

    def test_the_same_proposal_again_keeps_its_id(self):
        assert check(paths(), id="P2", known=[self.first]) == check(paths())

    def test_the_same_change_in_other_words_is_a_duplicate(self):
        halves = [assumed(description="Slab", unit="M²", quantity="250.0")] * 2
        reworded = paths(title="Cheaper paths", add=halves)
        assert 'give replaces: ["P1"]' in rejection(reworded, id="P2", known=[self.first])
        assert appraise(reworded | {"replaces": ["P1"]}, id="P2", known=[self.first]).id == "P2"

    def test_other_changes_have_other_fingerprints(self):
        others = [
            paths(add=[assumed(rate=21)]),
            paths(add=[concrete(quantity=501)]),
            paths(add=[assumed(unit="ud")]),
            paths(remove=[{"line_id": "L12", "quantity": 501}]),
            omit("L1", 5),
            omit("L2", 5),
            omit("L2", 6),
            paths(remove=[], add=[]),
            paths(remove=[], add=[], title="Another idea"),
        ]
        assert len({self.first.fingerprint, *(appraise(each).fingerprint for each in others)}) == len(others) + 1

    def test_a_revision_remembers_every_earlier_version(self):
        second = appraise(paths(replaces=["P1"]), id="P2", known=[self.first])
        assert appraise(paths(replaces=["P2"]), id="P3", known=[second]).earlier_ids == ("P1", "P2")

    @pytest.mark.parametrize("field", ["excludes", "requires", "replaces"])
    def test_relations_name_known_proposals(self, field):
        assert appraise(omit("L3", 5, **{field: ["P1"]}), id="P2", known=[self.first])
        reason = rejection(omit("L3", 5, **{field: ["P7"]}), id="P2", known=[self.first])
        assert reason == f'{field} names "P7", but takes the ids of validated proposals: use P1.'

    def test_another_bundles_proposals_are_not_known(self):
        foreign = self.first.model_copy(update={"bundle_id": "bridge"})
        assert appraise(paths(), id="P2", known=[foreign]).id == "P2"
        assert "none yet" in rejection(paths(requires=["P1"]), known=[foreign])

    @pytest.mark.parametrize(
        ("proposal", "advice"),
        [
            (omit("L3", 5, requires=["P1"], excludes=["P1"]), "one list only"),
            (omit("L3", 5, requires=["P1"], replaces=["P1"]), "one list only"),
            (omit("L12", 3, requires=["P7", "P1"]), "both change L12"),
        ],
    )
    def test_a_requirement_that_can_never_be_met(self, proposal, advice):
        assert advice in rejection(proposal, id="P2", known=[self.first])

    def test_a_persons_rejection_stands(self):
        precedents = [Precedent(title="Concrete paths", fingerprint=self.first.fingerprint, reason="Listed square")]
        assert '"Concrete paths": "Listed square"' in rejection(paths(title="New words"), precedents=precedents)
        assert appraise(omit("L3", 5), precedents=precedents)

    def test_a_rejection_does_not_pass_to_other_work_with_the_same_id(self):
        precedents = [Precedent(title="Concrete paths", fingerprint=self.first.fingerprint, reason="Listed square")]
        renumbered = baseline_of(line("L12", "Timber deck", "m2", "503", "90"), PLAZA.by_id["L14"])
        assert appraise(paths(), baseline=renumbered, precedents=precedents)


def test_a_line_priced_per_hundred_lends_what_one_unit_costs():
    baseline = baseline_of(line("L1", "Copper", "m", "1000", "3"), line("L2", "Aluminium", "m", "200", "85", "170"))

    def borrowing(rate):
        return omit("L1", 1000, kind="design_change", add=[concrete(source="L2", unit="m", quantity=1000, rate=rate)])

    assert "L2 is priced at 0.85 per m (its amount over its quantity)" in rejection(borrowing(85), baseline=baseline)
    assert appraise(borrowing(0.85), baseline=baseline).pricing.saving == 2150


def test_broken_json_is_refused_with_its_place():
    assert "not valid JSON at line 2, column 8" in check('{"title": "Paths",\n"kind" "scope_cut"}').verdict.reason
