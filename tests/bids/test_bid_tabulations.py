"""Tabulations as people type and print them."""

import pytest

from support.bids import (
    ACME,
    BOLT,
    COLE,
    HEADER,
    WORK,
    analysed,
    compared,
    files,
    found,
    offer,
    priced,
    ranks,
    side_by_side,
    total_row,
    with_total,
    write_csv,
    write_sheets,
)

RATES = {"Acme": ACME, "Bolt": BOLT, "Cole": COLE}
PLAIN = [(1, "Acme", 104_000), (2, "Bolt", 107_900), (3, "Cole", 112_800)]


def tabulated(cli, rows):
    (entry,) = compared(cli, write_csv(cli.folder / "tab.csv", rows))
    return entry


def one_column_each(titles, column):
    rows = zip(WORK, *(priced(rates) for rates in RATES.values()), strict=True)
    return [[*HEADER[:4], *titles], *([*item, *(row[column] for row in own)] for item, *own in rows)]


@pytest.mark.parametrize("gap", [0, 36, 2000])
def test_blank_rows_above_a_table_do_not_move_it(cli, gap):
    above = [["Bid comparison"], *[[]] * gap, ["", "Contract period, days", "", 1, 120, 9000, 50], []]
    assert ranks(tabulated(cli, above + one_column_each(RATES, 4))) == PLAIN


@pytest.mark.parametrize("column", [4, 5], ids=["rates", "amounts"])
@pytest.mark.parametrize("closing", [[], [["", "Total", "", "", 104_000, 107_900, 112_800]]], ids=["open", "totalled"])
def test_figures_under_nothing_but_names(cli, column, closing):
    entry = tabulated(cli, one_column_each(RATES, column) + closing)
    assert ranks(entry) == PLAIN and bool(entry["notes"]) != bool(closing)


def test_lump_sums_under_nothing_but_names(cli):
    rows = [["Description", "Acme", "Bolt"], ["Roofing", 30_000, 29_000], ["Painting", 20_000, 22_000]]
    entry = tabulated(cli, [*rows, ["Total", 50_000, 51_000]])
    assert ranks(entry) == [(1, "Acme", 50_000), (2, "Bolt", 51_000)]


def test_quantities_by_street_are_no_bids(cli):
    rows = [[*HEADER[:4], "Elm Road", "Oak Road"], *([*item, item[3] - 1, 1] for item in WORK)]
    assert "no bids to compare" in cli("bids", write_csv(cli.folder / "form.csv", rows)).stderr


@pytest.mark.parametrize("title", ["{} unit price", "Rate ({})", "{} - Rate"])
def test_a_title_is_no_part_of_a_name(cli, title):
    assert ranks(tabulated(cli, one_column_each(map(title.format, RATES), 4))) == PLAIN


def test_the_engineer_and_the_lowest_prices_win_nothing(cli):
    others = {"Engineer": (5000, 20, 90, 30, 2), "Low": tuple(map(min, ACME, BOLT, COLE))}
    entry = tabulated(cli, side_by_side({name: with_total(priced(rates)) for name, rates in (others | RATES).items()}))
    assert ranks(entry) == PLAIN and entry["estimate"] == "98000.00"


def test_a_column_called_the_low_bid_is_a_bid(cli):
    bids = {"Low bid": ACME, "Second": BOLT, "Third": COLE}
    entry = tabulated(cli, side_by_side({name: priced(rates) for name, rates in bids.items()}))
    assert ranks(entry)[0] == (1, "Low bid", 104_000)


def test_bids_below_one_another_under_one_header(cli):
    rows = [row for name, rates in RATES.items() for row in (["", f"Bidder: {name}"], *with_total(priced(rates)))]
    assert ranks(tabulated(cli, [HEADER, *rows])) == PLAIN


def test_a_stacked_bid_may_leave_a_line_out(cli):
    bids = {"Acme": priced(ACME), "Bolt": priced(BOLT)[:4]}
    entry = tabulated(cli, [row for name, own in bids.items() for row in ([name], HEADER, *with_total(own), [])])
    assert ranks(entry) == [(1, "Bolt", 103_900), (2, "Acme", 104_000)]
    assert found(entry, "missing_price") == [("Bolt", "Seeding and mulch", 4000)]


def test_a_bid_for_little_of_the_work_meets_its_rivals_and_is_not_front_loaded(cli):
    (entry,) = compared(cli, *files(cli, acme=priced(ACME), bolt=priced(BOLT)[:2]))
    assert len(found(entry, "missing_price")) == 3 and not found(entry, "front_loading")


def test_a_bid_in_wholly_other_words_meets_its_rival(cli):
    words = ["Set-up", "Dig", "HMA", "Kerbing", "Grass"]
    work = [(item[0], word, *item[2:]) for item, word in zip(WORK, words, strict=True)]
    (entry,) = compared(cli, *files(cli, Acme=priced(ACME), Bolt=priced(BOLT, work)))
    assert ranks(entry) == PLAIN[:2]


def test_two_slips_in_a_bill_of_three_lines(cli):
    rows = priced(BOLT)[:3]
    rows[1][5], rows[2][5] = 2200, 4900
    (entry,) = compared(cli, *files(cli, acme=priced(ACME)[:3], bolt=rows))
    assert ranks(entry) == [(1, "acme", 76_000), (2, "bolt", 77_500)] and found(entry, "changed_winner")


@pytest.mark.parametrize(
    ("label", "prices", "totals"),
    [
        ("Deduct Alternate 1: Omit curb", (2000, 9000), {"Acme": "-2000.00", "Bolt": "-9000.00"}),
        ("Additive 1 - Lighting", (9000, 2000), {"Acme": "9000.00", "Bolt": "2000.00"}),
        ("Alternate 1: Concrete", ("ADD $2,000", "Deduct 9,000.50"), {"Acme": "2000.00", "Bolt": "-9000.50"}),
        ("Alternate 1: Lighting", (9000, "No change"), {"Acme": "9000.00", "Bolt": "0.00"}),
    ],
)
def test_an_alternate_below_the_base_bid(cli, label, prices, totals):
    bids = {
        name: [*with_total(priced(RATES[name]), label="Total Base Bid"), ["A1", label, "LS", 1, price, price]]
        for name, price in zip(("Acme", "Bolt"), prices, strict=True)
    }
    entry = tabulated(cli, side_by_side(bids))
    assert ranks(entry) == PLAIN[:2] and entry["alternates"][0]["totals"] == totals
    assert found(entry, "alternates") and not found(entry, "missing_price") + found(entry, "wrong_total")


def test_a_discount_that_wins_is_in_the_memo(cli):
    bolt = [*with_total(priced(BOLT), label="Subtotal"), total_row("Discount", -5000), total_row("Total", 102_900)]
    (entry,) = compared(cli, *files(cli, acme=priced(ACME), bolt=bolt))
    assert found(entry, "discount") == [("bolt", "The whole bid", 5000)]
    assert "Before all deductions, the lowest is acme." in entry["memo"]


def test_the_memo_on_an_only_bid_claims_no_comparison(cli):
    (entry,) = compared(cli, *files(cli, acme=priced(ACME)))
    assert "no second bid and no estimate" in entry["memo"] and "compared" not in entry["memo"]


def test_a_rate_is_shown_without_a_spreadsheets_noise():
    analysis = analysed(offer("acme", ACME), offer("ours", (6000, 14 * 0.8, 100, 30, 2), role="estimate"))
    assert any(each.text.endswith("Estimate: 11.20.") for each in analysis.findings)


def page(second, *rows):
    head = f"""Contract ID: C100
                                      (1)  102A                  (2)  1816
                                      Acme Paving                {second}
Item  Description   Unit    Qty       Unit Price       Amount    Unit Price       Amount
"""
    return head + "\n".join(rows) + "\n\f"


FIRST = (
    "1     Mobilization  LS        1         5,000.00     5,000.00      4,000.00     4,000.00",
    "2     Striping      LF      500             2.00     1,000.00          3.00     1,500.00",
)
LAST = (
    "3     Asphalt       TON  20,001           100.25   2,005,100.        110.50   2,210,110.",
    "                                                           25                         50",
    "4     Seeding       SY      900             2.00     1,800.00          1.00       900.00",
    "      Total bid                                  2,012,900.25               2,216,510.50",
)


def printed(cli, *pages):
    (cli.folder / "tab.txt").write_text("".join(pages))
    (entry,) = compared(cli, cli.folder / "tab.txt")
    return entry


def test_a_print_with_wrapped_figures_vendor_numbers_and_a_clipped_name(cli):
    entry = printed(cli, page("Bolt Civil", *FIRST), page("Bolt Civil West", *LAST))
    assert [bid["total"] for bid in entry["bids"]] == ["2012900.25", "2216510.50"]
    assert entry["contract"] == "C100" and not entry["not_ranked"]


def test_some_pages_of_a_printed_bid_do_not_win(cli):
    entry = printed(cli, page("Bolt Civil", *FIRST), page("BCW Holdings", *LAST))
    assert [bid["total"] for bid in entry["bids"]] == ["2012900.25"] and len(entry["not_ranked"]) == 2


def test_a_run_names_the_rivals_by_their_files_and_not_by_the_forms_sheet(cli):
    (pack := cli.folder / "pack").mkdir()
    for name, rates in (RATES | {"Acme": (6000, 9, 100, 30, 2)}).items():
        write_sheets(pack / f"{name}.xlsx", {"Bid form": [HEADER, *with_total(priced(rates))]})
    assert (
        "Other bids: Bolt.xlsx 22.00; Cole.xlsx 21.00." in cli("run", pack, "--pick", "Acme", "--offline").ok().stdout
    )
