from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from costing.plaza import appraise, omit, paths
from costscout.costing.proposal import Removal
from costscout.costing.selection.best_set import select
from costscout.costing.selection.compatibility import conflicts

TEMPLATE = appraise(paths())


def candidate(id, saving, lines="", later=None, earlier_ids=(), **relations):
    removals = tuple(Removal(line_id=name, quantity=1) for name in lines)
    proposal = TEMPLATE.proposal.model_copy(update={"remove": removals, **{k: tuple(v) for k, v in relations.items()}})
    pricing = TEMPLATE.pricing.model_copy(update={"saving": saving, "life_cycle_value": later})
    changes = {"id": id, "fingerprint": id, "proposal": proposal, "pricing": pricing, "earlier_ids": earlier_ids}
    return TEMPLATE.model_copy(update=changes)


def test_nothing_to_choose_from():
    assert (select([]).chosen, conflicts([])) == ((), {})


def test_two_smaller_savings_beat_the_largest():
    selection = select([candidate("A", 10, "xy"), candidate("B", 6, "x"), candidate("C", 6, "y")])
    assert selection.chosen == ("B", "C")
    assert selection.passed_over == {"A": "B was chosen and also changes line x; C was chosen and also changes line y."}


def test_an_exclusion_works_both_ways_and_ignores_the_absent():
    for one, other, winner in [(5, 6, "B"), (6, 5, "A")]:
        selection = select([candidate("A", one, excludes=["B", "Z", "A"]), candidate("B", other)])
        assert selection.chosen == (winner,)
        assert list(selection.passed_over.values()) == [f"{winner} was chosen and cannot be taken with it."]


def test_a_missing_requirement_takes_its_dependants_with_it():
    selection = select([candidate("A", 9, requires=["Z"]), candidate("B", 9, requires=["A"])])
    assert selection.passed_over == {
        "A": "It requires Z, which is not among the candidates.",
        "B": "It requires A, which was not chosen.",
    }


def test_relations_follow_a_revision():
    revised = candidate("A3", 9, earlier_ids=("A1", "A2"))
    others = [candidate("B", 5, excludes=["A1"]), candidate("C", 5, requires=["A2"])]
    assert select([revised, *others]).chosen == ("A3", "C")


def test_one_idea_is_never_counted_twice():
    assert select([candidate("A", 5), candidate("B", 6, replaces=["A"])]).chosen == ("B",)
    twin = candidate("B", 5).model_copy(update={"fingerprint": "A"})
    assert select([candidate("A", 5), twin]).passed_over == {"B": "A was chosen and makes the same change."}


def test_work_measured_twice_is_struck_out_once():
    def from_both_lines(quantity, kind):
        return select([appraise(omit(f"L{n}", quantity, kind=kind), id=f"P{n}") for n in (1, 2)]).passed_over

    assert from_both_lines(106.599, "estimate_correction") == {
        "P2": "P1 was chosen and corrects the same double count."
    }
    assert from_both_lines(50, "estimate_correction").keys() == {"P2"}
    assert from_both_lines(106.599, "scope_cut") == {}


def test_an_accepted_proposal_beats_a_larger_one_and_brings_what_it_requires():
    candidates = [candidate("A", 1, requires=["B"]), candidate("B", 1, "x"), candidate("C", 99, "x")]
    assert select(candidates).chosen == ("C",)
    assert select(candidates, accepted=["A", "Z"]).chosen == ("A", "B")
    assert select(candidates, accepted=["B"]).passed_over == {"C": "B was accepted and also changes line x."}


def test_spending_to_save_never_displaces_a_capital_saving():
    lamps, cheap = candidate("A", -50, "x", later=900), candidate("B", 1, "x")
    assert select([lamps]).chosen == ("A",)
    assert select([lamps, cheap]).chosen == ("B",)
    assert select([lamps, cheap], accepted=["A"]).chosen == ("A",)
    assert select([lamps, candidate("C", -500, "x", later=1000)]).chosen == ("A",)
    assert select([candidate("D", 0, later=1), candidate("E", 1, later=-9)]).chosen == ("D", "E")


def test_a_proposal_that_gains_nothing_is_passed_over():
    unpriced = candidate("B", 0).model_copy(update={"pricing": None})
    assert select([unpriced]).chosen == ()
    assert select([candidate("A", 0)]).passed_over == {"A": "It has no net saving."}


def test_a_tie_goes_to_the_earlier_id():
    assert select([candidate("P10", 5, "x"), candidate("P2", 5, "x")]).chosen == ("P2",)
    for whole, left, right, expected in [("A", "B", "C", {"A"}), ("C", "A", "B", {"A", "B"})]:
        tied = [candidate(whole, 10, "xy"), candidate(left, 5, "x"), candidate(right, 5, "y")]
        assert select(tied).chosen == tuple(each.id for each in tied if each.id in expected)
    ring = [candidate("A", 5, "xy"), candidate("B", 5, "yz"), candidate("C", 5, "zx")]
    assert select(ring).chosen == ("A",)


def test_every_tie_is_settled_the_same_way():
    for size in range(3, 8):
        tied = [candidate(f"P{n}", 5, ["x", *([f"L{n}"] if n % 2 else "y")]) for n in range(2, 2 + size)]
        assert select([candidate("P0", 1, "u"), candidate("P1", 9, "uv"), *tied]).chosen == ("P1", "P2")


def test_an_accepted_proposal_does_not_drag_in_an_arbitrary_rival():
    candidates = [candidate("A", 1, requires=["B"]), candidate("B", 1), candidate("C", 1, "x"), candidate("D", 2, "x")]
    assert select(candidates, accepted=["A"]).chosen == ("A", "B", "D")


def test_the_optimum_is_proved_not_approached(capfd):
    """In a ring where neighbours clash, the best set can be found by dynamic programming."""

    def best_in_a_row(savings):
        with_last = without = 0
        for saving in savings:
            with_last, without = without + saving, max(with_last, without)
        return max(with_last, without)

    savings = [1_000_000 + n * 7919 % 101 for n in range(201)]
    ring = [candidate(f"P{n}", saving, [f"L{n}", f"L{(n + 1) % 201}"]) for n, saving in enumerate(savings)]
    found = sum(savings[int(id[1:])] for id in select(ring).chosen)
    assert found == max(best_in_a_row(savings[1:]), best_in_a_row(savings[:-1]))
    assert capfd.readouterr().out == ""


def test_a_cent_decides_between_billions():
    big = 5_000_000_000
    assert select(
        [candidate("A", 2 * big, "xy"), candidate("B", big, "x"), candidate("C", big + 0.01, "y")]
    ).chosen == (
        "B",
        "C",
    )


def test_conflicts_are_mutual_and_bounded():
    found = conflicts([candidate("A", 1, "x"), candidate("B", 1, "x", excludes=["C"]), candidate("C", 1), TEMPLATE])
    assert found == {"A": ("B",), "B": ("A", "C"), "C": ("B",), "P1": ()}
    crowd = conflicts([candidate(f"P{n}", 1, "x") for n in range(500)])
    assert crowd["P0"] == tuple(f"P{n}" for n in range(1, 21))
    assert crowd["P499"] == tuple(f"P{n}" for n in range(20))


@st.composite
def contests(draw):
    ids = "ABCDEFGH"[: draw(st.integers(2, 8))]
    return [
        candidate(
            id,
            draw(st.integers(1, 6)),
            draw(st.sets(st.sampled_from("uvwxyz"), max_size=2)),
            excludes=draw(st.sets(st.sampled_from(ids.replace(id, "Z")), max_size=1)),
            requires=draw(st.just(()) | st.sets(st.sampled_from(ids.replace(id, "Z")), max_size=1)),
        )
        for id in ids
    ]


def is_compatible(subset):
    ids = {each.id for each in subset}
    lines = [removal.line_id for each in subset for removal in each.proposal.remove]
    return len(lines) == len(set(lines)) and all(
        ids.isdisjoint(each.proposal.excludes) and ids.issuperset(each.proposal.requires) for each in subset
    )


@settings(max_examples=200)
@given(contests(), st.sets(st.sampled_from("ABC")))
def test_no_subset_is_better(candidates, accepted):
    def value(subset, counted):
        return sum(each.pricing.saving for each in subset if each.id in counted)

    selection = select(candidates, accepted)
    chosen = [each for each in candidates if each.id in selection.chosen]
    sizes = range(len(candidates) + 1)
    subsets = [subset for size in sizes for subset in combinations(candidates, size) if is_compatible(subset)]
    kept = accepted & set(selection.chosen)
    with_accepted = [subset for subset in subsets if kept <= {each.id for each in subset}]

    assert is_compatible(chosen)
    assert value(chosen, accepted) == max(value(subset, accepted) for subset in subsets)
    assert value(chosen, "ABCDEFGH") == max(value(subset, "ABCDEFGH") for subset in with_accepted)
    assert sorted([*selection.chosen, *selection.passed_over]) == [each.id for each in candidates]
    assert select(candidates[::-1], accepted).chosen == selection.chosen[::-1]
