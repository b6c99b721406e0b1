"""A set with a doubt never becomes a baseline by itself."""

import json
import os
import pty
import subprocess

import pytest

from costscout import __version__

HEADER = "Item,Description,Unit,Quantity,Rate,Amount\n"
WORK = "1,Trench,m,120,10.00,1200.00\n2,Screed,m2,50,16.00,800.00\n"
VAGUE = "Name,Unit,Value,Quantity\nTrench,m,10,120\nScreed,m2,16,50\n"
BIDS = (
    ",,,Engineer's Estimate,,Acme Paving,,Bolt & Sons,\nDescription,Unit,Qty,Rate,Amount,Rate,Amount,Rate,Amount\n"
    "Trench,m,100,9,900,12,1200,10,1000\nPit,nr,2,30,60,35,70,30,60\nTotal,,,,960,,1270,,1060\n"
)


@pytest.fixture
def save(tmp_path):
    def save(text, name="bill.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text), "utf-8")
        return name

    return save


@pytest.fixture
def baseline(tmp_path):
    return lambda: json.loads((tmp_path / "b/cost-baseline.json").read_text("utf-8"))


@pytest.mark.parametrize(
    ("text", "proof", "said"),
    [
        (HEADER + WORK + ",Total,,,,2000", "total", "meet the total"),
        (HEADER + WORK, "rows", "quantity × rate gives the amounts"),
        ("Description,Unit,Quantity,Rate\nTrench,m,120,10", "headers", "nothing to multiply"),
    ],
)
def test_ingest_and_the_reports_say_how_it_was_read_and_proven(costscout, save, baseline, text, proof, said):
    shown = costscout("ingest", save(text), "--out", "b").ok().stdout
    assert "Columns: " in shown and "rate " in shown and "'Rate'" in shown and said in shown
    assert baseline()["origin"]["proof"] == proof
    assert said in costscout("run", "b", "--offline", "--run-id", "r").ok().stdout
    assert said[1:] in costscout.path("report.html").read_text("utf-8")


def test_a_doubt_is_refused_with_a_sample_until_the_total_is_confirmed(costscout, save, baseline, tmp_path):
    refusal = costscout("ingest", save(VAGUE), "--out", "b")
    assert "is not proven" in refusal.refused
    assert all(part in refusal.stderr for part in ("Value", "Trench", "--expect-total", "2000.00"))
    assert "--accept-difference" not in refusal.stderr and not (tmp_path / "b").exists()
    assert costscout("ingest", "bill.csv", "--out", "b", "--accept-difference").refused
    assert "expected total" in costscout("ingest", "bill.csv", "--out", "b", "--expect-total", "2100").refused
    costscout("ingest", "bill.csv", "--out", "b", "--expect-total", "2.000,00").ok()
    assert baseline()["origin"]["proof"] == "confirmed"
    assert "nothing changed" in costscout("ingest", "bill.csv", "--out", "b").ok().stdout
    assert "is not proven" in costscout("ingest", save(VAGUE.replace("120", "130")), "--out", "b").refused


def test_an_expected_total_also_guards_a_proven_set_and_picks_among_several(costscout, save, baseline):
    assert costscout("ingest", save(HEADER + WORK), "--out", "b", "--expect-total", "1999").refused
    costscout("ingest", save(BIDS), "--out", "b", "--expect-total", "1270").ok()
    assert (baseline()["origin"]["bidder"], baseline()["origin"]["proof"]) == ("Acme Paving", "total")


@pytest.mark.parametrize(("answer", "code"), [("maybe\nyes\n", 0), ("no\n", 2)])
def test_a_terminal_is_shown_the_sample_and_asked(costscout, save, tmp_path, answer, code):
    screen, terminal = pty.openpty()
    process = costscout.start(
        "ingest", save(VAGUE), "--out", "b", stdin=terminal, stderr=terminal, stdout=subprocess.DEVNULL
    )
    os.write(screen, answer.encode())
    assert process.wait(120) == code
    shown = os.read(screen, 1 << 16).decode()
    assert "Trench" in shown and "read right" in shown
    assert (tmp_path / "b").exists() == (code == 0)


@pytest.mark.parametrize(("pick", "bidder"), [("lowest", "Bolt & Sons"), ("acme", "Acme Paving"), ("3", "Bolt & Sons")])
def test_picking_by_name_or_as_the_lowest_bid(costscout, save, baseline, pick, bidder):
    costscout("ingest", save(BIDS), "--out", "b", "--pick", pick).ok()
    assert baseline()["origin"]["bidder"] == bidder


@pytest.mark.parametrize(("pick", "why"), [("corvid", "no price set 'corvid'"), ("n", "3 price sets fit")])
def test_a_name_must_fit_one_set(costscout, save, pick, why):
    assert why in costscout("schedules", save(BIDS), "--pick", pick).refused


def test_among_different_contracts_none_is_the_lowest(costscout, save):
    text = "Contract,Description,Unit,Quantity,Rate\nC1,Trench,m,100,10\nC2,Kerb,m,5,8"
    assert "not bids for the same work" in costscout("schedules", save(text), "--pick", "lowest").refused


def test_lowest_works_across_a_portfolio(costscout, save):
    save(BIDS, "projects/north.csv")
    save(
        BIDS.replace("Trench", "Kerb").replace("Acme Paving", "Cole Ltd").replace("Pit", "Gully"), "projects/south.csv"
    )
    costscout("portfolio", "projects", "--offline", "--pick", "lowest", "--run-id", "p").ok()
    assert [each["totals"]["baseline_total"] for each in costscout.artefact("portfolio", "p")["projects"]] == [
        "1060.00"
    ] * 2


def test_a_layout_can_be_shown_edited_and_is_remembered(costscout, save, baseline, tmp_path):
    text = "Text,Also,Unit,Qty,Rate\nTrench,Graben,m,120,10\nScreed,Estrich,m2,50,16\n"
    layout = json.loads(costscout("schedules", save(text), "--show-layout").ok().stdout)
    layout["tables"][0]["description"] = "B+A"
    costscout("ingest", "bill.csv", "--out", "b", "--layout", save(layout, "mine.json")).ok()
    (tmp_path / "mine.json").unlink()
    costscout("ingest", save(text + "Kerb,Bord,m,5,8\n"), "--out", "b").ok()
    assert [line["description"] for line in baseline()["lines"]] == ["Graben Trench", "Estrich Screed", "Bord Kerb"]
    assert json.loads((tmp_path / "b/schedule-layout.json").read_text())["tables"] == layout["tables"]


def test_what_a_layout_can_say(costscout, save):
    text = "Roads,A1 Trench,120 m,6,4,x\n,A2 Screed,50 m2,10,6,x\n,A3 Old kerb,5 m,1,1,\nDrains,A4 Pipe,10 m,20,5,x\n"
    table = {
        "section": "^A",
        "code": r"B~^\S+",
        "description": r"B~ (.*)",
        "quantity": "C",
        "rate": "D+E",
        "where": ["F"],
    }
    credit = table | {"rows": 3, "quantity": r"-C~\d+", "unit": r"C~[a-z]+", "where": ["!F"]}
    shown = costscout(
        "schedules", save(text), "--layout", save({"tables": [table, credit]}, "l.json"), "--lines", "--json"
    )
    assert [
        (line["section"], line["code"], line["description"], line["amount"]) for line in json.loads(shown.ok().stdout)
    ] == [
        ("Roads", "A1", "Trench", "1200.00"),
        ("Roads", "A2", "Screed", "800.00"),
        ("Drains", "A4", "Pipe", "250.00"),
        ("Roads", "A3", "Old kerb", "-10.00"),
    ]


TABLE = {"description": "B", "unit": "C", "quantity": "D", "rate": "E", "amount": "F"}


@pytest.mark.parametrize(
    ("tables", "doubt"),
    [
        ([TABLE | {"rows": "2-3", "total": "F4"}], "look like items"),
        ([TABLE | {"rows": "2-6"}], "amount that is no sum"),
        ([TABLE, TABLE | {"rows": "2"}], "more than once"),
        ([TABLE | {"quantity": "A"}], "is not the amount"),
    ],
)
def test_a_persons_layout_is_judged_like_any_other(costscout, save, tables, doubt):
    save(HEADER + WORK + ",Subtotal,,,,2000\n3,Pit,nr,2,30,60\n,Total,,,,2060\n,Discount,,,,-60\n")
    refusal = costscout("ingest", "bill.csv", "--out", "b", "--layout", save({"tables": tables}, "l.json"))
    assert refusal.refused and doubt in refusal.stderr


@pytest.mark.parametrize(
    ("layout", "why"),
    [
        ("{", "not valid"),
        ({"tables": [TABLE | {"price": "E"}]}, "tables.0.price"),
        ({"tables": [TABLE | {"rate": "12.50"}]}, "write a column as C"),
        ({"tables": [TABLE | {"code": "A~(?=x)"}]}, "pattern is not valid"),
        ({"tables": [TABLE | {"total": "Z99"}]}, "no figure at Z99"),
        ({"tables": [TABLE] * 500}, "more than 120 times"),
    ],
)
def test_a_bad_layout_is_refused(costscout, save, layout, why):
    assert why in costscout("schedules", save(HEADER + WORK), "--layout", save(layout, "l.json")).refused


def test_a_pattern_that_would_run_for_ever_elsewhere_just_finds_nothing(costscout, save):
    layout = save({"tables": [TABLE | {"code": "B~(a+)+$"}]}, "l.json")
    shown = costscout("schedules", save(f"{HEADER}1,{'a' * 5000}!,m,2,3,6"), "--layout", layout, "--lines", "--json")
    assert json.loads(shown.ok().stdout)[0]["code"] is None


def test_a_doubted_table_in_another_file_neither_blocks_a_proven_bill_nor_counts_as_a_bid(costscout, save, tmp_path):
    save(HEADER + WORK.replace("120,10.00,1200", "1200,10.00,12000"), "pack/bill.csv")
    save(VAGUE, "pack/notes.csv")
    assert "notes.csv (2 lines, 2,000.00) could not be proven" in costscout("ingest", "pack", "--out", "b").ok().stdout
    assert not (tmp_path / "b/price-sets.json").exists()


def test_hours_are_not_offered_as_prices(read):
    text = "Description,Unit,Qty,Hours/unit,Total hours,Rate,Amount\nTrench,m,120,0.5,60,10,1200\nPit,nr,2,4,8,30,60"
    assert [each.total for each in read(text)] == [1260]


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (HEADER + WORK + ",Total drains,,,,2000\n,Signed,,,,17", "below the last total"),
        (HEADER + WORK + ",Share,,3000,2000,", "rows that have no amount"),
        (
            HEADER.replace("Amount", "Basic value,Amount") + "1,Trench,m,120,10,1200,1320\n2,Pit,nr,2,30,60,66",
            "larger amounts",
        ),
        (
            "Description,Unit,Quantity,Rate\nSewer,m,200,50\nOn supply,,200,50\nOn laying,,200,50\nPit,nr,2,30",
            "breakdown of the line above",
        ),
    ],
)
def test_what_would_be_wrong_without_a_total_is_a_doubt(read, text, doubt):
    [found] = read(text)
    assert found.proof is None and doubt in " ".join(found.doubts)


def test_a_total_that_adds_chapters_to_their_items_proves_nothing(read):
    [found] = read(HEADER + ",Drains,,,,2310\n1,Trench,m,120,10,1200\n2,Pit,nr,37,30,1110\n,Total,,,,4620")
    assert found.proof is None and "sum of its neighbours" in found.doubts[0]


def test_an_item_whose_words_stand_above_or_below_its_figures(read_one):
    above = "1.1,Fence of posts and rails,,,,\n,As on drawing 4.,,,,\n,Measured per metre,m,10,5,50\n,Gates,nr,2,9,18"
    assert [line.description for line in read_one(HEADER + above).baseline().lines] == [
        "Fence of posts and rails - Measured per metre",
        "Fence of posts and rails - Gates",
    ]
    below = "Item,Description,Unit,Quantity,Rate,Amount\n1,,m,10,5,50\n,Fence of posts,,,,\n2,,nr,2,9,18\n,Gates,,,,"
    assert [line.description for line in read_one(below).baseline().lines] == ["Fence of posts", "Gates"]


def test_a_firm_called_inc_is_no_column_of_tax(read):
    assert [(s.label, s.reading.tax_basis) for s in read(BIDS.replace("Acme Paving", "Acme Inc"))][1] == (
        "Acme Inc",
        None,
    )


def test_a_pick_outlasts_a_release_that_labels_the_set_otherwise(costscout, save, baseline, tmp_path):
    costscout("ingest", save(BIDS), "--out", "b", "--pick", "acme").ok()
    manifest = tmp_path / "b/ingest.json"
    manifest.write_text(manifest.read_text().replace('"Acme Paving"', '"bidder 2"').replace(__version__, "0.1.0"))
    costscout("ingest", "bill.csv", "--out", "b").ok()
    assert baseline()["origin"]["bidder"] == "Acme Paving"


def test_labour_alone_is_not_the_price_although_it_meets_its_own_total(read_one):
    text = (
        "Item,Description,Unit,Qty,Unit price material,Labour,Material,Total price labour,Total price\n"
        "1,Dwarf wall,m,66,120,90,7920,5940,13860\n2,Fence,m2,270,190,120,51300,32400,83700\n"
        "3,Sand,m3,4,18,20,72,80,152\n,Total,,,,,59292,38420,97712"
    )
    found = read_one(text)
    assert (found.total, found.proof) == (97712, "total")


def test_the_numbers_of_the_columns_are_no_line_even_below_a_row_of_notes(read_one):
    found = read_one(HEADER + ",,,,in pesos,\n(1),(2),(3),(4),(5),(6)\n" + WORK)
    assert (found.line_count, found.total) == (2, 2000)


def test_one_rate_without_a_unit_does_not_make_a_bill_of_a_rate_book(read):
    rates = "".join(f"{n},Strip wall finish {n},m2,{n}50\n" for n in range(1, 8))
    [found] = read(f"Item,Description,Unit,Rate\n{rates}8,Paint in three coats,,2200")
    assert found.total is None and "rate book" in found.why_unpriced


def test_a_table_beside_another_does_not_pass_under_its_descriptions(read):
    titles = "Description,Qty,Unit price,Amount"
    rows = [
        "Aerial,2,18,36,,Amplifier,3,50,150",
        "Mast,4,25,100,,Power supply,2,78,156",
        "Cable,20,2,40,,Chassis,5,13,65",
    ]
    found = read("\n".join([f"{titles},,{titles}", *rows]))
    right = {176: "Aerial", 371: "Amplifier"}
    assert len(found) == 2
    assert all(bool(each.doubts) != (each.counted_items[0].description == right[each.total]) for each in found)
