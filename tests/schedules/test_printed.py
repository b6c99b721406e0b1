from itertools import accumulate
from pathlib import Path

import pytest

from costscout.base.errors import UserError
from costscout.ingest.schedules.reader import ReadOptions, read_price_sets
from schedules.samples import PRINTED_BILL, PRINTED_TABULATION


def pdf(rows, columns, *, right=()):
    """A PDF in a proportional font, with each cell at its column's distance from the left edge.

    Figures end there in the columns of `right`, as in a printed sheet. A row that begins with `^` stands half a line
    higher, and one that is a form feed begins a page.
    """
    pages, y = [""], 814
    for row in rows:
        if row == "\f":
            pages, y = [*pages, ""], 814
            continue
        y -= 7 if row.startswith("^") else 14
        for column, (x, cell) in enumerate(zip(columns, row.lstrip("^").split("|"), strict=False)):
            if column in right and cell[:1].isdigit():
                x = columns[column + 1] - 0.5 - sum(5 if sign.isdigit() else 2.5 for sign in cell)
            pages[-1] += f"BT /F 9 Tf {x} {y} Td <{cell.encode('cp1252').hex()}> Tj ET\n"
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 595 842] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for text in pages:
        objects += [
            f"<< /Type /Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R /Resources << /Font << /F 3 0 R >> >> >>",
            f"<< /Length {len(text)} >>\nstream\n{text}endstream",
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


def sheet(rows, widths):
    """As a spreadsheet prints by default: words at the left of their cells, and figures at the right."""
    return pdf(rows, list(accumulate(widths, initial=20)), right={0, *range(3, len(widths))})


def described(bill):
    return [(line.code, line.description) for line in bill.baseline().lines]


@pytest.mark.parametrize("gap", [[], [""]])
def test_a_header_of_two_rows_and_numbers_that_touch_their_descriptions(read_one, gap):
    rows = [
        "Item|Description|Unit|Qty|Supply||Installation||Total Amount",
        *gap,
        "||||Rate|Amount|Rate|Amount",
        "1|Excavation|m3|120|25.00|3,000.00|5.00|600.00|3,600.00",
        "2|Concrete|m3|40|150.00|6,000.00|30.00|1,200.00|7,200.00",
        "10150|Blockwork|m2|200|45.00|9,000.00|9.00|1,800.00|10,800.00",
    ]
    bill = read_one(sheet(rows, [40, 70, 30, 45, 70, 80, 70, 80, 80]), "bill.pdf")
    assert described(bill) == [("1", "Excavation"), ("2", "Concrete"), ("10150", "Blockwork")]
    assert [line.rate for line in bill.baseline().lines] == [30, 180, 54]


def test_numbered_headings_among_lettered_items(read_one):
    rows = [
        "Item|Description|Unit|Qty|Rate|Amount",
        "1|Steel pipes",
        "a)|15 mm dia|m|10|200.00|2,000.00",
        "b)|20 mm dia|m|20|300.00|6,000.00",
        "2|Gate valves",
        "a)|15 mm dia|nr|10|500.00|5,000.00",
    ]
    lines = read_one(sheet(rows, [60, 150, 40, 60, 80, 90]), "bill.pdf").baseline().lines
    assert [(line.section, line.code, line.description) for line in lines] == [
        ("1 Steel pipes", "a)", "15 mm dia"),
        ("1 Steel pipes", "b)", "20 mm dia"),
        ("2 Gate valves", "a)", "15 mm dia"),
    ]


def test_a_title_that_wraps_round_the_others(read_one):
    rows = [
        "|||||Valor Unit com",
        "^Item|Descrição|Und|Quant.|Valor Unit||Total",
        "^|||||BDI",
        "1.1|Escavação|m3|120|25.00|31.25|3,750.00",
        "1.2|Concreto|m3|40|150.00|187.50|7,500.00",
    ]
    bill = read_one(sheet(rows, [40, 100, 40, 80, 90, 80, 90]), "obra.pdf")
    assert [(line.quantity, line.amount) for line in bill.baseline().lines] == [(120, 3750), (40, 7500)]


def test_bidders_named_above_titles_that_miss_their_figures(read):
    rows = [
        "||||Acme Paving||Brown & Sons",
        "",
        "Item|Description|Unit|Qty|Unit Price|Extension|Unit Price|Extension",
        "1|Excavation|m3|120|22.50|2,700.00|27.50|3,300.00",
        "2|Concrete|m3|40|135.00|5,400.00|165.00|6,600.00",
    ]
    bids = read(sheet(rows, [40, 70, 30, 50, 90, 90, 90, 90]), "tab.pdf")
    assert [(bid.label, bid.total) for bid in bids] == [("Acme Paving", 8100), ("Brown & Sons", 9900)]


WRAPPED = [
    ["Clear the site"],
    ["Supply and lay pipework in trenches with", "bedding and surround"],
    ["Supply and lay pipework in trenches with", "bedding, surround and backfill of selected", "granular material"],
    ["Test the drains"],
    ["Build manholes of engineering brick with", "covers and frames"],
]


@pytest.mark.parametrize("case", [str, str.upper])
@pytest.mark.parametrize("height", [0, 0.5, 1], ids=["top", "middle", "bottom"])
def test_figures_at_any_height_beside_a_text_that_wraps(read_one, height, case):
    rows = ["Item|Description|Unit|Qty|Rate|Amount"]
    for number, texts in enumerate(WRAPPED, 1):
        lines, at = [f"|{case(text)}" for text in texts], height * (len(texts) - 1)
        if at % 1:
            lines[1:] = [f"^1.{number}||m|10|2.00|20.00", f"^{lines[1]}"]
        else:
            lines[int(at)] = f"1.{number}{lines[int(at)]}|m|10|2.00|20.00"
        rows += lines
    bill = read_one(pdf(rows, [30, 60, 330, 370, 420, 480]), "bill.pdf")
    assert described(bill) == [(f"1.{number}", case(" ".join(texts))) for number, texts in enumerate(WRAPPED, 1)]


def test_items_that_open_each_page_alike_are_no_running_head(read_one):
    rows = ["Item|Description|Unit|Qty|Rate|Amount", "1.1|Clear the site|m2|10|2.00|20.00"]
    for number in (2, 3):
        rows += ["\f", "|Supply and lay pipework in trenches with", f"1.{number}|bedding|m|10|2.00|20.00"]
    bill = read_one(pdf(rows, [30, 60, 330, 370, 420, 480]), "bill.pdf")
    assert [text for _, text in described(bill)[1:]] == ["Supply and lay pipework in trenches with bedding"] * 2


def test_a_total_that_is_written_as_a_sentence(read_one):
    rows = ["Item|Quantity|Price|Cost", "Pipe|10|$23.98|$239.80", "Valve|2|$41.50|$83.00", "Total: $322.80"]
    assert str(read_one(pdf(rows, [30, 300, 370, 430]), "estimate.pdf").stated_total) == "322.80"


def test_a_scan_is_named_as_such(read):
    with pytest.raises(UserError, match="scan without text"):
        read(pdf([], []), "bill.pdf")


def test_ingest_reads_the_same_sets_as_the_listing(costscout, tmp_path):
    bids = Path(__file__).parent / "layouts/bidders-stacked-summed.pdf"
    layout = costscout("schedules", bids, "--pick", "birch", "--show-layout").ok().stdout
    (tmp_path / "layout.json").write_text(layout)
    shown = costscout("ingest", bids, "--out", "b", "--pick", "birch", "--layout", "layout.json").ok().stdout
    assert "Birch & Fenn Paving (6 lines, 38,837.40)" in shown and "meet the total" in shown
