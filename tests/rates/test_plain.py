"""The plain history format, as people save it."""

import gzip
from datetime import date

import pytest
import xlsxwriter

from costscout.base.dates import possible_dates
from support.histories import COLUMNS, made_up_contracts, plain_rows, write_plain

ROWS = [
    ["A-1", "2024-03-25", "Nord", "1", "Müller, Bau", "01", "Kerb", "m", "1200", "40.5"],
    ["A-1", "2024-03-25", "Nord", "2", "Birch", "01", "Kerb", "m", "1200", "44.25"],
    ["A-1", "2024-03-25", "Nord", "0", "", "01", "Kerb", "m", "1200", "400"],
    ["A-2", "2024-05-06", "Süd", "1", "Birch", "01", "Kerb", "m", "2.5", "1050.75"],
]
HELD = [
    ("A-1", "2024-03-25", "Nord", [(1, "Müller, Bau", "48600.00"), (2, "Birch", "53100.00")], ["480000.00"]),
    ("A-2", "2024-05-06", "Süd", [(1, "Birch", "2626.88")], []),
]


def brief(contracts):
    return [
        (
            *(each["contract"], each["date"], each["place"]),
            [(bid["rank"], bid["bidder"], bid["total"]) for bid in each["bids"]],
            [bid["total"] for bid in each["estimates"]],
        )
        for each in contracts
    ]


def with_dates(form):
    return [[row[0], date.fromisoformat(row[1]).strftime(form), *row[2:]] for row in ROWS]


def european(folder):
    rows = [
        [*row[:8], *(f"{float(cell):,g}".translate(str.maketrans(",.", ".,")) for cell in row[8:])]
        for row in with_dates("%d.%m.%Y")
    ]
    path = write_plain(folder / "h.csv", rows, delimiter=";")
    path.write_bytes(path.read_text("utf-8").encode("cp1252"))
    return path


def zipped(folder):
    text = write_plain(folder / "h.csv", ROWS).read_text("utf-8")
    (path := folder / "h.csv.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    return path


def titled(folder):
    rows = [
        [],
        [title.upper() + " " for title in reversed(COLUMNS)],
        *(row[::-1] for row in with_dates("%b %d, %Y")),
        [],
    ]
    return write_plain(folder / "h.txt", rows, ["Bids of 2024"], delimiter="\t")


def joined(folder):
    rows = with_dates("%m/%d/%y")
    return write_plain(folder / "h.csv", [*rows[:3], COLUMNS, rows[3]])


def workbook(folder):
    with xlsxwriter.Workbook(folder / "h.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        (sheet := book.add_worksheet()).write_row(0, 0, COLUMNS)
        for number, row in enumerate(ROWS, 1):
            cells = [row[0], date.fromisoformat(row[1]), row[2], int(row[3]), *row[4:8], *map(float, row[8:])]
            sheet.write_row(number, 0, cells)
    return folder / "h.xlsx"


@pytest.mark.parametrize("saved", [european, zipped, titled, joined, workbook])
def test_it_is_read_however_it_was_saved(rates, held, tmp_path, saved):
    rates("add", saved(tmp_path)).ok()
    assert brief(held()) == HELD


def test_an_ambiguous_date_is_a_message_until_its_order_is_given(rates, held, tmp_path):
    path = write_plain(tmp_path / "h.csv", with_dates("%d/%m/%Y")[3:])
    assert "row 2: the date 06/05/2024 can be 2024-05-06 or 2024-06-05. See --date-order" in rates("add", path).refused
    assert not (tmp_path / "rates.db").exists()
    rates("add", path, "--date-order", "dmy").ok()
    assert brief(held()) == HELD[1:]


def test_an_ambiguous_figure_is_a_message(rates, held, tmp_path):
    path = write_plain(tmp_path / "h.csv", [[*ROWS[0][:8], "1.200", "40"]])
    assert "row 2: 1.200 can be read with a decimal point or with a decimal comma" in rates("add", path).refused
    rates("add", path, "--decimal", "comma").ok()
    assert held()[0]["bids"][0]["total"] == "48000.00"


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        ("A-1,2024-03-25,Nord,2,Birch,02,Fence,m,10,n/a", "row 4: the price 'n/a' is no figure"),
        ("A-1,2024-02-31,Nord,2,Birch,02,Fence,m,10,7", "row 4: the date '2024-02-31' is no date"),
        ("A-1,2024-03-25,Nord,2nd,Birch,02,Fence,m,10,7", "row 4: the rank '2nd' is no whole number"),
        ("A-1,2024-03-25,Nord,2,Birch,02,Fence,m,10,7,50", "row 4 has more cells than the header"),
        ('A-1,2024-03-25,Nord,2,Birch,02,"Fence,m,10,7', "row 4 has a quotation mark that is not closed"),
        ("A-1,2024-03-25,Nord,2,Birch,02,Fence,m", "row 4 has fewer cells than the header"),
        (",2024-03-25,Nord,2,Birch,02,Fence,m,10,7", "row 4: it names no contract"),
    ],
)
def test_a_bad_row_is_named_costs_nothing_else_and_can_be_mended(rates, held, tmp_path, bad, named):
    lines = write_plain(path := tmp_path / "h.csv", ROWS).read_text("utf-8").splitlines()
    path.write_text("\n".join([*lines[:3], bad, *lines[3:]]), "utf-8")
    ended = rates("add", path)
    assert ended.code == 2 and f"h.csv: {named}" in ended.stderr
    assert brief(held()) == HELD
    path.write_text("\n".join([*lines[:3], "A-1,2024-03-25,Nord,2,Birch,02,Fence,m,10,7", *lines[3:]]), "utf-8")
    assert "added 1 price" in rates("add", path).ok().stdout
    assert held()[0]["bids"][1]["total"] == "53170.00"


def test_rows_that_hold_no_price_of_an_item_are_left_out_with_a_note(rates, held, tmp_path):
    rows = [*ROWS, [*ROWS[0][:6], "", "m", "5", "7"], [*ROWS[0][:6], "Fence", "m", "5", "0"]]
    stdout = rates("add", write_plain(tmp_path / "h.csv", rows)).ok().stdout
    assert "lack of a description: row 6." in stdout and "a price above zero: 1 row." in stdout
    assert brief(held()) == HELD


def test_a_column_that_is_lacking_is_named(rates, tmp_path):
    path = write_plain(tmp_path / "h.csv", [row[:6] + row[7:] for row in ROWS], COLUMNS[:6] + COLUMNS[7:])
    assert "lacks the column description" in rates("add", path).refused


def test_a_description_may_run_over_two_lines(rates, held, tmp_path):
    rates("add", write_plain(tmp_path / "h.csv", [[*row[:6], "Kerb,\nconcrete", *row[7:]] for row in ROWS])).ok()
    assert brief(held()) == HELD


def test_a_bad_file_is_named_and_the_others_are_added(rates, held, tmp_path):
    (cut := tmp_path / "cut.csv.gz").write_bytes(zipped(tmp_path).read_bytes()[:-20])
    ended = rates("add", cut, "gone.csv", "h.csv")
    assert ended.code == 2
    assert "cut.csv.gz is damaged or cut short" in ended.stderr and "gone.csv: it does not exist" in ended.stderr
    assert brief(held()) == HELD


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("2025-08-06 10:30:00", ["2025-08-06"]),
        ("20250806", ["2025-08-06"]),
        ("Wednesday, August 6th, 2025", ["2025-08-06"]),
        ("6-Aug-25", ["2025-08-06"]),
        ("6. März 2025", ["2025-03-06"]),
        ("25/03/99", ["1999-03-25"]),
        ("08/06/2025 12:00 AM", ["2025-06-08", "2025-08-06"]),
        ("08/08/2025", ["2025-08-08"]),
        ("2025-08", []),
        ("6 jui 2025", []),
        ("1.2.3", []),
    ],
)
def test_dates(text, dates):
    assert list(map(str, possible_dates(text))) == dates


@pytest.mark.parametrize(("rank", "bidder"), [("3", "Engineer's Estimate"), ("EE", ""), ("Estimate", "")])
def test_an_estimate_is_no_bid_however_it_is_ranked(rates, held, tmp_path, rank, bidder):
    rows = [[*row[:3], rank, bidder, *row[5:]] if row[3] == "0" else row for row in ROWS]
    rates("add", write_plain(tmp_path / "h.csv", rows)).ok()
    assert brief(held()) == HELD


@pytest.mark.parametrize("firm", ["Estimate Builders LLC", "EE Reed"])
def test_a_ranked_firm_is_no_estimate(rates, held, tmp_path, firm):
    rates("add", write_plain(tmp_path / "h.csv", [[*ROWS[0][:4], firm, *ROWS[0][5:]]])).ok()
    assert [bid["bidder"] for bid in held()[0]["bids"]] == [firm]


def in_currencies(folder, signs, names):
    rows = [[*row[:9], sign + row[9], name] for row, sign, name in zip(ROWS[::3], signs, names, strict=True)]
    return write_plain(folder / "h.csv", rows, [*COLUMNS, "currency"])


@pytest.mark.parametrize(("signs", "names"), [("$€", ("", "")), ("£€", ("", "")), (("", ""), ("$", "kr"))])
def test_currencies_that_cannot_be_kept_apart_are_refused(rates, tmp_path, signs, names):
    assert "in a column named currency" in rates("add", in_currencies(tmp_path, signs, names)).refused


def test_a_column_of_currencies_explains_their_signs(rates, held, tmp_path):
    rates("add", in_currencies(tmp_path, "£€", ("GBP", "EUR"))).ok()
    assert [each["currency"] for each in held()] == ["GBP", "EUR"]


def test_exports_that_overlap_do_not_double_a_bid(rates, held, tmp_path):
    rows = plain_rows(made_up_contracts(2))
    assert "taken once: C-002." in rates("add", write_plain(tmp_path / "h.csv", rows + rows[33:])).ok().stdout
    assert [bid["prices"] for each in held() for bid in each["bids"]] == [11] * 6


def test_bids_that_nothing_parts_are_not_added_up(rates, held, tmp_path):
    rows = [[*row[:3], "", "", *row[5:]] for row in plain_rows(made_up_contracts(2))[:44]]
    ended = rates("add", write_plain(tmp_path / "h.csv", rows))
    assert ended.code == 2 and "C-001 has several prices for every line" in ended.stderr
    assert [each["contract"] for each in held()] == ["C-002"]


@pytest.mark.parametrize(("day", "contracts"), [("2023-01-12", 1), ("2023-03-12", 2)])
def test_a_copy_with_another_name_and_date_is_known_unless_it_may_be_let_again(rates, held, tmp_path, day, contracts):
    rows = plain_rows(made_up_contracts(1))
    rates("add", write_plain(tmp_path / "h.csv", rows)).ok()
    rates("add", write_plain(tmp_path / "i.csv", [["X", day, *row[2:]] for row in rows if row[5] != "100"])).ok()
    assert len(held()) == contracts


def test_a_bid_that_is_repeated_when_the_job_is_let_again_merges_no_lettings(rates, held, tmp_path):
    rows = plain_rows(made_up_contracts(1))
    again = [["C-001-B", "2023-05-10", row[2], str(int(row[3]) - 1), *row[4:]] for row in rows if row[3] != "1"]
    rates("add", write_plain(tmp_path / "h.csv", rows), write_plain(tmp_path / "i.csv", again)).ok()
    assert [len(each["bids"]) for each in held()] == [3, 2]
