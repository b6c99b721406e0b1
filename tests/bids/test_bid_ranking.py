"""Who is lowest, whatever is wrong with the bids or with how they are handed in."""

from itertools import permutations

import pytest

from support.bids import (
    ACME,
    BOLT,
    COLE,
    HEADER,
    WORK,
    compared,
    files,
    found,
    priced,
    ranks,
    side_by_side,
    total_row,
    with_total,
    write_csv,
    write_sheets,
)

PLAIN = [(1, "acme", 104_000), (2, "bolt", 107_900), (3, "cole", 112_800)]
OTHER_WORK = [("1", "Roof tiles", "m2", 310), ("2", "Gutters", "m", 44), ("3", "Scaffold", "m2", 520)]


def three(cli, **changed):
    return files(cli, **{"acme": priced(ACME), "bolt": priced(BOLT), "cole": priced(COLE)} | changed)


def changed(rates, row, **cells):
    rows = priced(rates)
    for name, value in cells.items():
        rows[row][("code", "description", "unit", "quantity", "rate", "amount").index(name)] = value
    return rows


def test_files_in_any_order_with_an_estimate_among_them(cli):
    paths = files(cli, bolt=priced(BOLT), acme=priced(ACME), engineers_estimate=priced((5000, 20, 90, 30, 2)))
    first, *others = (compared(cli, *order) for order in permutations(paths))
    (entry,) = first
    assert ranks(entry) == PLAIN[:2] and others == [first] * 5
    assert (entry["estimate"], entry["gap_to_second"], entry["gap_to_estimate"]) == ("98000.00", "3900.00", "6000.00")


def test_an_estimate_can_be_named_and_a_firm_is_none(cli):
    bids = {"Budget Paving Inc": priced(ACME), "EE Cruz Co": priced(BOLT), "Average": priced(COLE)}
    tab = write_csv(cli.folder / "tab.csv", side_by_side({name: with_total(rows) for name, rows in bids.items()}))
    (entry,) = compared(cli, tab, "--estimate", *files(cli, ours=priced(COLE)))
    assert [bid["bidder"] for bid in entry["bids"]] == ["Budget Paving Inc", "EE Cruz Co"]
    assert entry["estimate"] == "112800.00"


def test_rows_that_are_reordered_and_retyped_are_the_same_rows(cli):
    rows = priced(BOLT)[::-1]
    rows[1][1:3], rows[2][1] = ("CURB, CONCRETE", "lf"), "Blacktop"
    (entry,) = compared(cli, *three(cli, bolt=rows))
    assert ranks(entry) == PLAIN and not found(entry, "missing_price") + found(entry, "added_line")
    assert found(entry, "changed_wording") == [("bolt", "Asphalt paving", 49_000)]


@pytest.mark.parametrize(
    ("rows", "as_bid", "rules"),
    [
        (with_total(changed(BOLT, 2, amount=4900)), 63_800, ["wrong_extension"]),
        (with_total(changed(BOLT, 0, amount=65)), 101_465, ["wrong_extension"]),
        (with_total(changed(BOLT, 2, amount="")), 58_900, ["wrong_extension"]),
        (with_total(priced(BOLT), 97_900), 97_900, ["wrong_total"]),
        (with_total(changed(BOLT, 2, amount=4900), 60_000), 60_000, ["wrong_extension", "wrong_total"]),
        (with_total(changed(BOLT, 2, quantity=400, amount=39_200)), 98_100, ["changed_quantity"]),
    ],
)
def test_a_bid_that_is_lowest_only_by_its_own_slip_is_corrected_and_that_is_said_first(cli, rows, as_bid, rules):
    paths = three(cli, bolt=rows)
    (entry,) = compared(cli, *paths)
    assert ranks(entry) == PLAIN and entry["bids"][1]["total_as_bid"] == f"{as_bid}.00"
    assert entry["findings"][0]["rule"] == "changed_winner"
    assert sorted(each["rule"] for each in entry["findings"][1:] if each["rule"].startswith(("wrong", "chan"))) == rules
    lines = cli("bids", *paths).ok().stdout.splitlines()
    assert lines[1].startswith("! Correction changes the lowest bidder. As bid, bolt was lowest.")
    assert any(f"107,900.00 | {as_bid:,}.00" in " ".join(line.split()) for line in lines)


def test_a_bidder_with_many_slips_stays_in_a_tabulation(cli):
    slips = changed(BOLT, 2, amount=4900)
    slips[1][5] = 2200
    no_bid = [[*item, "No Bid", ""] for item in WORK] + [total_row("Total", "")]
    bids = {"Acme Inc": with_total(priced(ACME)), "Bolt LLC": with_total(slips), "Dunn Ltd": no_bid}
    tab = write_csv(cli.folder / "tab.csv", side_by_side(bids | {"Cole Co": with_total(priced(COLE))}))
    (entry,) = compared(cli, tab)
    assert ranks(entry) == [(1, "Acme Inc", 104_000), (2, "Bolt LLC", 107_900), (3, "Cole Co", 112_800)]
    assert [(each["bidder"], each["total_as_read"]) for each in entry["not_ranked"]] == [("Dunn Ltd", None)]


def test_a_bidders_own_rounding_is_no_slip(cli):
    work = [*WORK[:4], ("5", "Seeding and mulch", "SY", 2000.5)]
    rows = priced((6000, 20, 100, 30, 2.25), work)
    rows[4][5] = 4501.12
    (entry,) = compared(cli, *files(cli, acme=rows, bolt=priced(BOLT, work)))
    assert entry["bids"][0]["total"] == "104501.12" and not found(entry, "wrong_extension")


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (changed(COLE, 3, rate="", amount=""), "The price is blank."),
        (changed(COLE, 3, rate=0, amount=0), "The price is zero."),
        (changed(COLE, 3, rate="Included", amount=""), '"Included" in place of a price'),
        (priced(COLE)[:3] + priced(COLE)[4:], "The line is not in the bid."),
    ],
)
def test_no_bid_wins_unremarked_by_leaving_a_price_out(cli, rows, said):
    (entry,) = compared(cli, *three(cli, cole=rows))
    first = entry["findings"][0]
    assert ranks(entry)[0] == (1, "cole", 88_000) and found(entry, "missing_price") == [("cole", WORK[3][1], 25_200)]
    assert first["rule"] == "missing_price" and said in first["text"] and "acme would be lowest" in first["text"]
    assert "Concrete curb" in entry["bids"][0]["clarifications"][0]


def test_a_bid_of_lump_sums_that_lacks_one_still_meets_its_rival(cli):
    work = [("1", "Foundations", "LS", 1), ("2", "Structure", "LS", 1), ("3", "Finishes", "LS", 1)]
    (entry,) = compared(cli, *files(cli, acme=priced((1100, 5200, 3300), work), bolt=priced((1500, 5000), work[:2])))
    assert found(entry, "missing_price") == [("bolt", "Finishes", 3300)] and entry["findings"][0]["can_change_winner"]


def test_missing_prices_are_weighed_together(cli):
    rows = changed((7000, 21, 104, 31, 2.5), 4, rate="", amount="")
    rows[0][4:] = "", ""
    (entry,) = compared(cli, *three(cli, cole=rows))
    assert "With all 2 missing prices (10,250.00), acme would be lowest." in entry["findings"][0]["text"]


def test_a_choice_of_two_lines_leaves_no_price_missing(cli):
    def choosing(rates, chosen):
        pipes = [["6", "Pipe, concrete", "LF", 75, "", ""], ["7", "Pipe, plastic", "LF", 75, "", ""]]
        pipes[chosen][4:] = 40, 3000
        return priced(rates) + pipes

    (entry,) = compared(cli, *files(cli, acme=choosing(ACME, 0), bolt=choosing(BOLT, 1), cole=choosing(COLE, 1)))
    assert not found(entry, "missing_price") and "Pipe, concrete; Pipe, plastic" in entry["notes"][0]
    assert "Pipe" not in str(entry["flips"])


def test_an_added_line_is_not_missing_from_the_others(cli):
    (entry,) = compared(cli, *three(cli, acme=[*priced(ACME), ["6", "Winter protection", "LS", 1, 5000, 5000]]))
    assert found(entry, "added_line") == [("acme", "Winter protection", 5000)] and not found(entry, "missing_price")
    assert ranks(entry)[0][1] == "bolt" and "Without it, acme would be lowest" in entry["findings"][0]["text"]


def test_between_two_quantities_only_a_form_decides(cli):
    paths = files(cli, acme=priced(ACME), bolt=changed(BOLT, 2, quantity=400, amount=39_200))
    (entry,) = compared(cli, *paths)
    assert ranks(entry)[0] == (1, "bolt", 98_100) and entry["findings"][0]["rule"] == "changed_quantity"
    form = write_csv(cli.folder / "form.csv", [HEADER, *([*item, "", ""] for item in WORK)])
    (entry,) = compared(cli, *paths, form)
    assert ranks(entry) == PLAIN[:2] and "form.csv is not ranked" in entry["notes"][0]
    assert "unpriced form" in cli("bids", form).refused


@pytest.mark.parametrize(
    ("label", "discount", "total"),
    [("Discount 5%", -3190, 102_505), ("Discount 5%", -5395, 102_505), ("Discount", -3190, 104_710)],
)
def test_a_percentage_follows_the_corrected_work_and_a_fixed_sum_does_not(cli, label, discount, total):
    rows = [*changed(BOLT, 2, amount=4900), total_row(label, discount)]
    (entry,) = compared(cli, *three(cli, bolt=rows))
    assert {bidder: amount for _, bidder, amount in ranks(entry)}["bolt"] == total
    assert not found(entry, "missing_price") + found(entry, "added_line")


def test_a_tie_shares_its_rank_and_an_only_bid_has_no_gap(cli):
    (entry,) = compared(cli, *three(cli, bolt=priced((5000, 21, 100, 30, 2))))
    assert [rank for rank, *_ in ranks(entry)] == [1, 1, 3] and entry["findings"][0]["rule"] == "tie"
    assert entry["flips"] == []
    (entry,) = compared(cli, "cole.csv")
    assert ranks(entry) == [(1, "cole", 112_800)] and entry["gap_to_second"] is entry["estimate"] is None


def test_files_with_one_name_are_told_apart_and_a_file_counts_once(cli):
    paths = [
        write_csv(cli.folder / name / "prices.csv", [HEADER, *with_total(priced(rates))])
        for name, rates in (("acme", ACME), ("bolt", BOLT), ("cole", BOLT))
    ]
    (entry,) = compared(cli, *paths, "acme/prices.csv")
    assert ranks(entry) == [*PLAIN[:2], (2, "cole", 107_900)]
    assert found(entry, "identical_prices") == [("cole", "The whole bid", 0)]


def test_a_bid_and_its_contract_take_the_names_that_their_file_gives(cli):
    titles = [["Project: Main Street"], ["Bidder", "Acme Paving"], ["2025-03-04"]]
    paths = [write_csv(cli.folder / name, [*titles, HEADER, *with_total(priced(ACME))]) for name in ("a.csv", "b.csv")]
    (entry,) = compared(cli, *paths, *files(cli, bolt=priced(BOLT)))
    assert (entry["contract"], entry["date"]) == ("Main Street", "2025-03-04")
    assert [bid["bidder"] for bid in entry["bids"]] == ["Acme Paving", "bolt"] and "counted once" in entry["notes"][0]


def test_another_currency_is_never_ranked_with_the_rest(cli):
    def bid(name, rates, currency):
        header = [*HEADER[:5], f"Amount ({currency})"]
        return write_csv(cli.folder / f"{name}.csv", [header, *with_total(priced(rates))])

    paths = [bid("acme", ACME, "GBP"), bid("bolt", BOLT, "EUR"), bid("cole", COLE, "EUR")]
    for options in ((), ("--currency", "EUR")):
        (entry,) = compared(cli, *paths, *options)
        assert [bid["bidder"] for bid in entry["bids"]] == ["bolt", "cole"] and entry["currency"] == "EUR"
        assert entry["findings"][0]["rule"] == "not_ranked" and "It is in GBP" in entry["not_ranked"][0]["why"]
    (entry,) = compared(cli, *paths[:2])
    assert entry["bids"] == [] and len(entry["not_ranked"]) == 2


def test_files_of_different_jobs_are_different_contracts(cli):
    paths = three(cli) + files(cli, roofer=priced((40, 25, 9), OTHER_WORK))
    assert list(map(ranks, compared(cli, *paths))) == [PLAIN, [(1, "roofer", 18_180)]]
    assert cli("bids", *paths).ok().stdout.startswith("The prices are for 2 different pieces of work")


def test_a_set_in_doubt_is_named_and_not_ranked_until_it_is_confirmed(cli):
    paths = files(cli, bolt=priced(BOLT), acme=changed(ACME, 4, description="200"))
    (entry,) = compared(cli, *paths)
    assert ranks(entry) == [(1, "bolt", 107_900)] and found(entry, "not_ranked") == [("acme", "The whole bid", 104_000)]
    assert "--expect-total" in cli("bids", *paths).ok().stdout
    (entry,) = compared(cli, *paths, "--expect-total", "104000")
    assert ranks(entry) == PLAIN[:2]


def test_a_misread_bid_stays_with_its_contract(cli):
    rows = [
        ["Identification", "Name", "Unit", "Quantity", "Value"],
        *([*row[:3], row[4], row[3]] for row in priced(ACME)),
    ]
    (entry,) = compared(cli, *files(cli, bolt=priced(BOLT)), write_csv(cli.folder / "acme.csv", rows))
    assert [each["bidder"] for each in entry["not_ranked"]] == ["acme"] and "only bidder ranked" in entry["summary"]


def test_a_file_that_cannot_be_read_stops_the_comparison(cli):
    (cli.folder / "dunn.csv").write_text("Dear sirs, our offer follows.")
    assert "dunn.csv" in cli("bids", *three(cli), "dunn.csv").refused
    assert "nobody.csv" in cli("bids", "acme.csv", "nobody.csv").refused
    assert not (cli.folder / "outbox").exists()


def test_a_sheet_for_each_bidder(cli):
    bids = {"cole": COLE, "Estimate": COLE, "acme": ACME, "bolt": BOLT}
    book = write_sheets(cli.folder / "b.xlsx", {name: [HEADER, *with_total(priced(r))] for name, r in bids.items()})
    (entry,) = compared(cli, book)
    assert ranks(entry) == PLAIN and entry["estimate"] == "112800.00"


@pytest.mark.parametrize("is_added_up", [True, False])
def test_sheets_are_one_bid_only_where_the_workbook_adds_them_up(cli, is_added_up):
    road = {"Acme Inc": priced(ACME), "Bolt LLC": priced(BOLT)}
    roof = {"Acme Inc": priced((60, 25, 9), OTHER_WORK), "Bolt LLC": priced((40, 25, 9), OTHER_WORK)}
    sheets = {"Road": road, "Roof": roof}
    sheets = {name: side_by_side({b: with_total(rows) for b, rows in bids.items()}) for name, bids in sheets.items()}
    summary = [["Bidder", "Total"], ["Acme Inc", 128_380], ["Bolt LLC", 126_080]] * is_added_up
    entries = compared(cli, write_sheets(cli.folder / "tab.xlsx", sheets | {"Summary": summary}))
    lowest = [(1, "Bolt LLC", 126_080)] if is_added_up else [(1, "Acme Inc", 104_000), (1, "Bolt LLC", 18_180)]
    assert [ranks(entry)[0] for entry in entries] == lowest


def test_a_workbook_with_a_wrong_sum_of_its_sheets_is_still_one_bid(cli):
    def book(name, road, roof, total):
        sheets = {"Road": priced(road), "Roof": priced(roof, OTHER_WORK)}
        sheets = {sheet: [HEADER, *with_total(rows)] for sheet, rows in sheets.items()}
        return write_sheets(cli.folder / f"{name}.xlsx", sheets | {"Cover": [["Total", total]]})

    (entry,) = compared(cli, book("acme", ACME, (60, 25, 9), 128_380), book("bolt", BOLT, (40, 25, 9), 116_080))
    assert ranks(entry) == [(1, "bolt", 126_080), (2, "acme", 128_380)] and not found(entry, "missing_price")


def test_an_amount_beside_a_rate_of_zero_is_not_corrected_away(cli):
    (entry,) = compared(cli, *three(cli, bolt=changed(BOLT, 2, rate=0)))
    assert ranks(entry) == PLAIN


def test_hidden_decimals_make_one_finding(cli):
    rows = [[*row[:5], row[5] + 2 * (row[3] > 1)] for row in priced(BOLT)]
    (entry,) = compared(cli, *three(cli, bolt=rows))
    assert ranks(entry) == PLAIN and found(entry, "wrong_extension") == [("bolt", "Hidden decimals", 8)]


def test_an_owners_priced_form_is_no_bidder_and_a_footnote_is_passed_on(cli):
    bids = {"Acme Inc": ACME, "Bolt LLC": BOLT, "Engineer's Estimate": COLE}
    sheets = {
        "Item list": [HEADER, *with_total(priced(COLE))],
        "Tabulation": side_by_side({name: with_total(priced(rates)) for name, rates in bids.items()}),
        "Summary": [["Acme Inc", "$104,000.00^"], ["Bolt LLC", "$107,900.00*"], ["*Corrected"], ["^Non-responsive"]],
    }
    (entry,) = compared(cli, write_sheets(cli.folder / "tab.xlsx", sheets))
    assert [bid["bidder"] for bid in entry["bids"]] == ["Acme Inc", "Bolt LLC"] and entry["not_ranked"] == []
    assert [each[0] for each in found(entry, "remark")] == ["Acme Inc"]
    assert "Non-responsive" in entry["findings"][0]["text"]


def test_descriptions_that_a_print_has_shifted_do_not_move_the_quantities(cli):
    work = [("1", "Mobilization", "LS", 1), *((str(n), f"Pipe, {n}00 mm", "LF", 10 * n) for n in range(2, 7))]
    shifted = priced([100] * 6, work)
    shifted[2][1], shifted[3][1] = "Pipe, 200 mm (continued)", work[2][1]
    bids = {"acme": priced([90] * 6, work), "bolt": shifted[1:], "cole": priced([110] * 6, work)}
    (entry,) = compared(cli, *files(cli, **bids))
    assert ranks(entry)[1] == (2, "bolt", 20_000) and not found(entry, "changed_quantity")


def test_a_sheet_that_cannot_be_read_is_said_first(cli):
    sheets = {"acme": changed(ACME, 2, rate="#REF!", amount="#REF!"), "bolt": priced(BOLT), "cole": priced(COLE)}
    book = write_sheets(cli.folder / "b.xlsx", {name: [HEADER, *with_total(rows)] for name, rows in sheets.items()})
    (entry,) = compared(cli, book)
    assert entry["findings"][0]["rule"] == "unread" and "sheet acme, row 4" in entry["findings"][0]["text"]


def test_a_letting_is_a_table_and_one_contract_can_be_seen_in_full(cli):
    bids = {"Acme Inc": ACME, "Bolt LLC": BOLT}
    rows = [[f"C-{n}", name, *row] for n in range(24) for name, rates in bids.items() for row in priced(rates)]
    letting = write_csv(cli.folder / "letting.csv", [["Contract", "Bidder", *HEADER], *rows])
    lines = cli("bids", letting).ok().stdout.splitlines()
    assert lines[0] == "24 contracts, 48 bids" and len(lines) < 45
    assert " ".join(lines[3].split()) == "C-0 | Acme Inc | 2 | 104,000.00 | +3.8%"
    assert cli("bids", letting, "--contract", "c-1").ok().stdout.startswith("C-1: 2 bids")
    assert "C-23" in cli("bids", letting, "--contract", "D-1").refused


def test_a_real_printed_letting(cli, corpus):
    entries = compared(cli, corpus / "schedules" / "us-indot-bidtabs.pdf")
    bids = [bid for entry in entries for bid in entry["bids"]]
    assert (len(entries), len(bids)) == (24, 104) and all(bid["total"] == bid["total_as_bid"] for bid in bids)
    assert not any(found(each, "missing_price") + found(each, "changed_quantity") for each in entries)
    assert not any(finding["description"].isdigit() for each in entries for finding in each["findings"])
