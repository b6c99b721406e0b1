"""The baseline holds what is paid: after discounts, and with the right tax basis."""

import json
from decimal import Decimal

import pytest

from costscout.costing.baseline import Baseline
from costscout.costing.percentage_lines import PercentageLines

COLUMNS = "Item,Description,Unit,Quantity,Rate EUR,"
ITEMS = ("1,Granite setts,m2,1000,100,", "2,Kerbs,m,1000,50,", "3,Pipe,m,500,100,")
LISTED = [100000, 50000, 50000]


def table(header, *cells, below=""):
    rows = [item + more for item, more in zip(ITEMS, cells, strict=True)]
    return "\n".join([COLUMNS + header, *rows, below])


WORK = table("Amount EUR", "100000", "50000", "50000")
TOTALLED = WORK + ",Total,,,,200000\n"


@pytest.fixture
def ingest(costscout, tmp_path):
    def ingest(text):
        (tmp_path / "pack").mkdir()
        (tmp_path / "pack/bill.csv").write_text(text, "utf-8")
        costscout("ingest", "pack", "--out", "bundle").ok()
        return Baseline.model_validate_json((tmp_path / "bundle/cost-baseline.json").read_text("utf-8"))

    return ingest


@pytest.fixture
def listed(costscout, tmp_path):
    def listed(text):
        (tmp_path / "bill.csv").write_text(text, "utf-8")
        [found] = json.loads(costscout("schedules", "bill.csv", "--json").ok().stdout)
        return found

    return listed


def amounts(baseline):
    return [line.amount for line in baseline.lines]


@pytest.mark.parametrize(
    "text",
    [
        table(
            "Net EUR,VAT EUR,Total EUR",
            *("100000,20000,120000", "50000,10000,60000", "50000,10000,60000"),
            below=",Total,,,,200000,40000,240000",
        ),
        table("VAT %,Total EUR", "20,120000", "20,60000", "20,60000", below=",Total,,,,,240000"),
        table("VAT,Total incl. VAT", "20%,120000", "5.5%,52750", "0%,50000", below=",Total,,,,,222750"),
        table("VAT,Total", "0.2,120000", "0.2,60000", "0.2,60000", below=",Total,,,,,240000"),
        table("VAT,Total", "20000,120000", "10000,60000", "10000,60000", below=",Total,,,,40000,240000"),
    ],
    ids=["net column", "percentage", "mixed rates", "share", "sum"],
)
def test_tax_on_each_line_stays_out(ingest, text):
    baseline = ingest(text)
    assert amounts(baseline) == LISTED
    assert (baseline.stated_total, baseline.origin.tax_basis) == (200000, "excluding tax")


def test_lump_sums_and_discounts_lose_their_tax_too(ingest):
    below = "4,Site setup,LS,,,20,12000\n,Total,,,,,252000\n,Discount 10%,,,,,-25200"
    baseline = ingest(table("VAT %,Total", "20,120000", "20,60000", "20,60000", below=below))
    assert amounts(baseline) == [*LISTED, 10000, -21000]


def test_a_wrong_gross_total_still_shows(listed):
    found = listed(table("VAT %,Total", "20,120000", "20,60000", "20,60000", below=",Total,,,,,250000"))
    assert Decimal(found["stated_total"]) - Decimal(found["total"]) == 10000
    assert found["discrepancy"]


def test_a_tax_rate_beside_net_amounts_changes_nothing(ingest):
    assert amounts(ingest(table("VAT %,Total", "20,100000", "20,50000", "20,50000"))) == LISTED


@pytest.mark.parametrize(
    ("header", "first", "second"), [("Discount %,Net amount EUR", 20, 10), ("Discount EUR,Net", 20000, 5000)]
)
def test_the_amount_after_a_discount_is_taken(ingest, header, first, second):
    cells = f"100000,{first},80000", f"50000,{second},45000", "50000,0,50000"
    baseline = ingest(table(f"Amount EUR,{header}", *cells, below=",Total,,,,200000,,175000"))
    assert [(line.rate, line.amount) for line in baseline.lines] == [(80, 80000), (45, 45000), (100, 50000)]
    assert baseline.stated_total == 175000


@pytest.mark.parametrize(
    "text",
    [
        TOTALLED + ",Discount 10%,,,,-20000",
        TOTALLED + ",Rabais,,,,20000\n,Cost per m2,,,,180",
        TOTALLED + ",Quoted 10% below,,,,20000\n,Quoted amount,,,,180000",
        TOTALLED + ",Agreed contract price,,,,180000",
        WORK + ",Summe,,,,200000\n,abzgl. 10 % Nachlass,,,,20000\n,Summe netto,,,,180000\n"
        ",MwSt 19 %,,,,34200\n,Summe brutto,,,,214200",
        WORK + "4,Discount,%,10,200000,20000",
        WORK + "4,Discount,LS,1,20000,20000",
    ],
    ids=["negative", "positive", "quoted below", "agreed price", "between sums", "percentage item", "lump sum"],
)
def test_a_discount_is_a_negative_line_that_follows_the_work(ingest, text):
    baseline = ingest(text)
    assert amounts(baseline) == [*LISTED, -20000]
    assert [(found.percent, found.base.start) for found in PercentageLines(baseline.lines).found] == [(-10, 0)]


@pytest.mark.parametrize("rows", ["4,Discount,%,10,200000,20000\n,Total,,,,220000", "4,Baja tensión,LS,1,20000,20000"])
def test_a_total_or_the_wording_may_show_that_it_is_no_discount(listed, rows):
    found = listed(WORK + rows)
    assert (Decimal(found["total"]), found["discrepancy"]) == (220000, None)


@pytest.mark.parametrize(
    "rows",
    [
        ",A discount of 10% applies to all rates above,,,,",
        ",Discount 2% if paid within 10 days,,,,-4000",
        ",Discount included in the rates,,,,20000",
        ",Discount %,,,,10",
        ",Director's adjustment,,,,-20000",
        ",Our best offer,,,,180000",
        ",Discount,,,,20000\n,Total,,,,200000",
        ",VAT 20%,,,,40000\n,Total incl. VAT,,,,240000\n,Discount,,,,-24000",
    ],
)
def test_a_doubtful_discount_is_named_and_not_taken_off(listed, rows):
    found = listed(TOTALLED + rows)
    [note] = found["row_notes"]
    assert Decimal(found["total"]) == 200000
    assert note.startswith("Not taken off, but perhaps a discount: row ")


@pytest.mark.parametrize("rows", [",Less retention 5%,,,,10000", ",Deposit 10%,,,,20000\n,Balance,,,,180000"])
def test_terms_of_payment_are_no_discount(listed, rows):
    assert Decimal(listed(TOTALLED + rows)["total"]) == 200000


@pytest.mark.parametrize(
    ("text", "basis"),
    [
        (TOTALLED + ",of which VAT 20%,,,,33333.33", "including tax"),
        (TOTALLED + ",darin enthaltene MwSt,,,,31932.77", "including tax"),
        (TOTALLED + ",VAT 20% (not included),,,,40000", "excluding tax"),
        (TOTALLED + ",Total incl. VAT,,,,240000\n,of which VAT,,,,40000", "excluding tax"),
    ],
    ids=["of which", "German", "denied", "of a gross total"],
)
def test_tax_within_the_total_is_included(ingest, text, basis):
    baseline = ingest(text)
    assert (amounts(baseline), baseline.origin.tax_basis) == (LISTED, basis)


NOTES = {
    "All prices include VAT": "including tax",
    "Rates are inclusive of 18% GST": "including tax",
    "Alle Preise inkl. der gesetzlichen MwSt., no discount": "including tax",
    "Precios con IVA": "including tax",
    "Prices exclude VAT at 20%": "excluding tax",
    "Prices do not include sales tax": "excluding tax",
    "VAT is not included in the rates": "excluding tax",
    "Precios: IVA no incluido": "excluding tax",
    "Preise zzgl. 19 % MwSt": "excluding tax",
    "Prices include delivery; VAT to be added": None,
    "Prices of Acme, VAT no. 123": None,
    "Sum of all prices incl. VAT: 240,000": None,
    "Prices for the net zero annex": None,
}


@pytest.mark.parametrize(("note", "basis"), NOTES.items())
@pytest.mark.parametrize("form", ['"{}"\n' + TOTALLED, TOTALLED + '\n,"{}"'], ids=["above", "below"])
def test_a_note_gives_the_tax_basis(ingest, form, note, basis):
    baseline = ingest(form.format(note))
    assert (amounts(baseline), baseline.origin.tax_basis) == (LISTED, basis)


def test_a_row_of_tax_outweighs_a_note(ingest):
    baseline = ingest(f"All prices include VAT\n{TOTALLED},VAT 20%,,,,40000\n,Total incl. VAT,,,,240000")
    assert baseline.origin.tax_basis == "excluding tax"


@pytest.mark.parametrize(
    ("below", "total"),
    [
        ("4,CGST @ 9%,,,,18000\n5,SGST @ 9%,,,,18000\n,Grand Total,,,,236000", 200000),
        (",Subtotal,,,,200000\n,TPS 5%,,,,10000\n,TVQ 9.975%,,,,19950\n,Total,,,,229950", 200000),
        (",Subtotal,,,,200000\n,Sales tax,,,,16000\n,Shipping,,,,500\n,Total,,,,216500", 200500),
        (",Subtotal,,,,200000\n,Sales tax,,,,15999.60\n,Rounding,,,,0.40\n,Total,,,,216000", 200000),
        (",Total,,,,200000\n,Less retention 5%,,,,-10000\n,Net payable,,,,190000", 200000),
        (",Total,,,,200000\n,Less previous payments,,,,50000\n,Total due,,,,150000", 200000),
        (",Subtotal,,,,200000\n,Retention bond 1%,,,,2000\n,Total,,,,202000", 202000),
        (",Subtotal,,,,200000\n,Less discount for advance order,,,,2000\n,Total,,,,198000", 198000),
    ],
)
def test_the_baseline_is_what_the_work_costs_and_not_what_is_due(read_one, below, total):
    found = read_one(WORK + below)
    assert (found.total, found.proof) == (total, "total")


def test_a_column_of_discounts_may_have_a_short_title(read_one):
    found = read_one(table("Disc %,Net amount", "10%,90000", "10%,45000", "10%,45000"))
    assert (found.total, found.doubts) == (180000, [])
