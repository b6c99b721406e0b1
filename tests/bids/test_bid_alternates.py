import pytest

from support.bids import (
    ACME,
    BOLT,
    compared,
    files,
    found,
    priced,
    ranks,
    side_by_side,
    total_row,
    with_total,
    write_sheets,
)

LIGHTS = [("6", "Street lights", "EA", 10), ("7", "Conduit", "LF", 100)]
BENCHES = [("8", "Benches", "EA", 4), ("9", "Litter bins", "EA", 2)]
RATES = {"acme": (ACME, (900, 10), (500, 100)), "bolt": (BOLT, (400, 10), (600, 100))}
LOWEST = [(["Alternate 1"], "bolt", "112900.00"), (["Alternate 2"], "acme", "106200.00")]
LOWEST += [(["Alternate 1", "Alternate 2"], "bolt", "115500.00")]


def parts(name):
    base, lights, benches = RATES[name]
    return with_total(priced(base), label="Total Base Bid"), priced(lights, LIGHTS), priced(benches, BENCHES)


def under_headings(base, lights, benches):
    return [*base, total_row("ALTERNATE 1", ""), *lights, total_row("Add Alt. No. 2 - Furniture", ""), *benches]


def in_a_grand_total(base, lights, benches):
    rows = under_headings(base, lights, benches)
    return [*rows, total_row("Total", sum(row[5] for row in [base[-1], *lights, *benches]))]


def closed_by_sums(base, lights, benches):
    return [*base, *with_total(lights, label="Total Alternate 1"), *with_total(benches, label="Alternate 2 Total")]


def under_headings_with_sums(base, lights, benches):
    first, second = with_total(lights, label="Alternate 1 section"), with_total(benches, label="Alternate 2 section")
    return [*base[:-1], first[-1], *lights, second[-1], *benches, base[-1]]


def winners(entry):
    return [(each["alternates"], each["bids"][0]["bidder"], each["bids"][0]["total"]) for each in entry["combinations"]]


@pytest.mark.parametrize("form", [under_headings, in_a_grand_total, closed_by_sums, under_headings_with_sums])
def test_the_base_bid_ranks_and_each_combination_has_its_own_winner(cli, form):
    (entry,) = compared(cli, *files(cli, **{name: form(*parts(name)) for name in RATES}))
    assert ranks(entry) == [(1, "acme", 104_000), (2, "bolt", 107_900)] and winners(entry) == LOWEST
    assert entry["findings"][0]["rule"] == "alternates" and not found(entry, "wrong_total")


def test_alternates_on_sheets_of_their_own(cli):
    def sheet(number):
        return side_by_side({name: parts(name)[0] if not number else with_total(parts(name)[number]) for name in RATES})

    book = write_sheets(cli.folder / "tab.xlsx", {"Base": sheet(0), "Alternate 1": sheet(1), "AddAlt 2": sheet(2)})
    (entry,) = compared(cli, book)
    assert winners(entry) == LOWEST


def test_slips_are_found_beside_alternates_and_in_them(cli):
    base, lights, benches = parts("bolt")
    base[-1][5], lights[0][5] = 97_900, 400
    (entry,) = compared(
        cli, *files(cli, acme=closed_by_sums(*parts("acme")), bolt=closed_by_sums(base, lights, benches))
    )
    assert found(entry, "wrong_total") == [("bolt", "Total", 10_000)] and winners(entry) == LOWEST
    assert found(entry, "wrong_extension") == [("bolt", "Street lights", 3600)]


def test_who_does_not_price_an_alternate_does_not_win_with_it(cli):
    base, _, benches = parts("acme")
    acme = under_headings(base, [[*item, "", ""] for item in LIGHTS], benches)
    (entry,) = compared(cli, *files(cli, acme=acme, bolt=under_headings(*parts("bolt"))))
    assert [bid["bidder"] for bid in entry["combinations"][0]["bids"]] == ["bolt"]
    assert found(entry, "missing_price") == [("acme", "Alternate 1", 5000)]


@pytest.mark.parametrize("amount", [3000, -3000])
def test_a_deductive_alternate_is_taken_off_with_or_without_its_sign(cli, amount):
    rows = [*with_total(priced(ACME)), ["6", "Alternate 1: deduct seeding", "LS", 1, amount, amount]]
    (entry,) = compared(cli, *files(cli, acme=rows))
    assert winners(entry) == [(["Alternate 1"], "acme", "101000.00")]


def test_an_alternative_to_other_work_is_added_to_nothing(cli):
    rows = [*with_total(priced(ACME)), ["6", "Alternative to item 4: granite curb", "LF", 800, 70, 56_000]]
    (entry,) = compared(cli, *files(cli, acme=rows))
    assert entry["combinations"] == [] and entry["alternates"][0]["totals"] == {"acme": "56000.00"}


@pytest.mark.parametrize(("count", "combinations"), [(8, 255), (20, 39)])
def test_combinations_are_bounded_and_the_limit_is_stated(cli, count, combinations):
    extra = [[f"A{n}", f"Alternate {n}: lamp", "EA", 2, 100 + n, 200 + 2 * n] for n in range(1, count + 1)]
    (entry,) = compared(cli, *files(cli, acme=[*with_total(priced(ACME)), *extra]))
    assert len(entry["combinations"]) == combinations and len(entry["combinations"][-1]["alternates"]) == count
    assert any("more than 8 alternates" in note for note in entry["notes"]) == (count > 8)


@pytest.mark.parametrize("name", ["1{}", "No. 1-{}", "1 ({})", "1 {}"])
def test_alternates_with_one_number_are_never_added_together(cli, name):
    titles = [f"Alternate {name.format('A')}: steel fence", f"Alternate {name.format('B')}: timber fence"]
    titles.append("Alternate 2: A gate")
    extra = [[f"X{n}", title, "LF", 10, 100 * n, 1000 * n] for n, title in enumerate(titles, 1)]
    (entry,) = compared(cli, *files(cli, acme=[*with_total(priced(ACME)), *extra]))
    assert [(" + ".join(names).replace("Alternate ", ""), total) for names, _, total in winners(entry)] == [
        ("1A", "105000.00"),
        ("1B", "106000.00"),
        ("2", "107000.00"),
        ("1A + 2", "108000.00"),
        ("1B + 2", "109000.00"),
    ]
    assert any("exclude each other" in note for note in entry["notes"])


def test_among_many_alternates_a_later_letter_replaces_the_earlier(cli):
    numbers = ["1A", "1B", *range(2, 10)]
    extra = [[f"X{n}", f"Alternate {number}: lamp", "EA", 2, n, 2 * n] for n, number in enumerate(numbers, 100)]
    (entry,) = compared(cli, *files(cli, acme=[*with_total(priced(ACME)), *extra]))
    assert entry["combinations"][-1]["alternates"] == [f"Alternate {number}" for number in numbers[1:]]
    assert not any({"Alternate 1A", "Alternate 1B"} <= set(each["alternates"]) for each in entry["combinations"])
