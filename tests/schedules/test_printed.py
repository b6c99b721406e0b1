from pathlib import Path

import pytest

from costscout.base.errors import UserError
from costscout.ingest.schedules.reader import ReadOptions, read_price_sets
from schedules.samples import PRINTED_BILL, PRINTED_TABULATION


def pdf(rows, columns):
    """A one-page PDF in a proportional font, with each cell at its column's distance from the left edge."""
    text = "".join(
        f"BT /F 9 Tf {x} {800 - 14 * index} Td ({cell}) Tj ET\n"
        for index, row in enumerate(rows)
        for x, cell in zip(columns, row.split("|"), strict=False)
    )
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /Font << /F 5 0 R >> >> >>",
        f"<< /Length {len(text)} >>\nstream\n{text}endstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode("cp1252")


def test_a_pdf_with_one_bidder(read_one):
    rows = [
        "Post|Beskrivelse|Enhet|Mengde|Enhetspris|Sum",
        "1|Grunnarbeider",
        "1.10|Grøft for rør 160|m|120|450,-|54 000,-",
        "1.20|Påstøp 50 mm|m²|1 250,5|310,40|388 155,20",
        "|med armering",
        "2.10|Rigg og drift|RS|||85 000,00",
        "|Sum eks. mva||||527 155,20",
    ]
    bill = read_one(pdf(rows, [40, 80, 280, 330, 400, 480]), "tilbud.pdf")
    assert str(bill.stated_total) == "527155.20"
    assert [(line.code, line.description, line.unit) for line in bill.baseline().lines] == [
        ("1.10", "Grøft for rør 160", "m"),
        ("1.20", "Påstøp 50 mm med armering", "m²"),
        ("2.10", "Rigg og drift", "RS"),
    ]


def test_long_texts_carried_sums_and_a_summary_page(read_one):
    bill = read_one(PRINTED_BILL, "lv.txt")
    assert [
        (line.code, line.description, line.quantity, line.amount, line.source) for line in bill.baseline().lines
    ] == [
        ("01.010", "Oberboden abtragen Dicke 30 cm, seitlich lagern nach DIN 18300", 1250, 5250, "lv.txt, page 1"),
        ("01.020", "Rohr DN 100 mit Formstücken", 80, 2000, "lv.txt, page 1"),
        ("01.030", "Baustelle einrichten", 1, 1500, "lv.txt, page 2"),
    ]
    assert (bill.stated_total, bill.currency) == (8750, "EUR")


def test_a_row_that_was_not_read_shows_in_the_total(read):
    [bill] = read(PRINTED_BILL.replace("1.500,00", "1.5OO,OO"), "lv.txt")
    assert "7,250.00, but it states EUR 8,750.00" in bill.discrepancy


def test_bidders_side_by_side_of_whom_one_left_a_row_blank(tmp_path):
    (tmp_path / "tab.pdf").write_bytes(pdf([], []))  # a scan, of which the caller has the text
    bids = read_price_sets(tmp_path / "tab.pdf", ReadOptions(), pages=[PRINTED_TABULATION])
    assert [(bid.label, bid.line_count, bid.total, bid.stated_total) for bid in bids] == [
        ("2026-14, Acme Paving", 2, 35000, 35000),
        ("2026-14, Bolt & Sons", 3, 38000, 38000),
    ]


def test_an_unpriced_printed_form(read_one):
    header = "Item  Description   Unit   Quantity   Rate   Amount\n"
    form = read_one(header + "1     Trench   m   120\n2     Pit     nr     2  ......  ......", "form.txt")
    assert (form.line_count, form.total) == (2, None)


def test_a_report_with_figures_is_no_schedule(read):
    rows = ["The quantity and rate of each item are agreed.", "Room|Length|Width|Area", "Hall|4|5|20", "Office|3|6|18"]
    assert read(pdf(rows, [40, 200, 300, 400]), "report.pdf") == []


def test_a_damaged_pdf_is_refused(read):
    with pytest.raises(UserError, match="damaged"):
        read(b"%PDF-1.4 and no more", "bill.pdf")


def test_rows_that_multiply_out_need_no_header(read_one):
    rows = "1  Trench  m  120  10.00  1,200.00\n2  Screed  m2  50  16.00  800.00\n3  Pit  nr  2  30.00  60.00\n"
    assert read_one(rows + "Total.............2,060.00", "bill.txt").stated_total == 2060


def test_two_printed_rates_are_not_taken_for_a_rate_and_an_amount(read):
    text = """
Item  Description  Unit  Quantity   Rate   Rate
1     Trench       m          120  10.00  12.00
2     Pit          nr           2  30.00  35.00"""
    assert [each.total for each in read(text, "rates.txt")] == [1260, 1510]


def test_take_offs_units_ahead_of_the_text_and_a_lump_sum_without_cents(read_one):
    text = """
Código  Resumen             Cantidad   Precio    Importe
01.01   m3 Excavación         300,00     6,50   1.950,00
        zona norte            300,00
01.02   m2 Solera              40,00     5,00     200,00
01.03   Seguridad y salud                            150
        Total                                   2.300,00
"""
    digging, _, safety = read_one(text, "presupuesto.txt").baseline().lines
    assert (digging.unit, digging.description, digging.take_off[0].quantity) == ("m3", "Excavación", 300)
    assert safety.amount == 150


@pytest.mark.parametrize(
    ("titles", "doors", "floors"),
    [
        ("Price|Discount|Amount", "200.00||2,000.00", "100.00|20|4,000.00"),
        ("Price|Discount|Amount", "250.00|20%|2,000.00", "100.00|20%|4,000.00"),
        ("Price|Per|Amount", "200.00|1|2,000.00", "8,000.00|100|4,000.00"),
        ("Material|Labour|Amount", "150.00|50.00|2,000.00", "45.00|35.00|4,000.00"),
        (
            "Material|Amount|Labour|Amount|Total",
            "150.00|1,500.00|50.00|500.00|2,000.00",
            "45.00|2,250.00|35.00|1,750.00|4,000.00",
        ),
        ("Material|Labour|Amount|Amount", "150.00|50.00|1,500.00|500.00", "45.00|35.00|2,250.00|1,750.00"),
    ],
)
def test_more_columns_between_quantity_and_amount(read_one, titles, doors, floors):
    rows = [f"No|Description|Qty|Unit|{titles}", f"1|Door|10|nr|{doors}", f"2|Floor|50|m2|{floors}"]
    bill = read_one(pdf(rows, [30, 60, 160, 200, 250, 315, 380, 445, 510]), "quote.pdf")
    assert [(line.quantity, line.rate, line.amount) for line in bill.baseline().lines] == [
        (10, 200, 2000),
        (50, 80, 4000),
    ]


def test_a_scan_is_named_as_such(read):
    with pytest.raises(UserError, match="scan without text"):
        read(pdf([], []), "bill.pdf")


def test_ingest_reads_the_same_sets_as_the_listing(costscout, tmp_path):
    bids = Path(__file__).parent / "layouts/bidders-stacked-summed.pdf"
    layout = costscout("schedules", bids, "--pick", "birch", "--show-layout").ok().stdout
    (tmp_path / "layout.json").write_text(layout)
    shown = costscout("ingest", bids, "--out", "b", "--pick", "birch", "--layout", "layout.json").ok().stdout
    assert "Birch & Fenn Paving (6 lines, 38,837.40)" in shown and "meet the total" in shown
