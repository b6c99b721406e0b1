import io
import zipfile

import pytest
import xlsxwriter

from costscout.base.errors import UserError
from costscout.ingest.schedules.grids import workbooks

HEADER = ["Item", "Description", "Unit", "Quantity", "Rate", "Amount"]
BRIDGE = [HEADER, ["1.10", "Deck", "m2", 11000, 0.35, 11000 * 0.35], [None, "Total", None, None, None, 3850]]
CULVERT = [HEADER, ["1.10", "Pipe", "m", 20, 50, 1000]]


def workbook(hidden=(), result=0, **sheets):
    """`result` is what is stored for each formula."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(index, 0, row)
                for column, cell in enumerate(row):
                    if str(cell).startswith("="):
                        sheet.write_formula(index, column, cell, value=result)
            if name in hidden:
                sheet.hide()
    return content.getvalue()


def ods(rows):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest></manifest:manifest>")
        archive.writestr(
            "content.xml",
            f'<office:document-content><table:table table:name="Bill">{rows}</table:table></office:document-content>',
        )
    return content.getvalue()


def ods_row(*texts, repeated=1, width=1):
    cell = f'<table:table-cell table:number-columns-repeated="{width}" office:value-type="string">'
    cells = "".join(f"{cell}<text:p>{text}</text:p></table:table-cell>" for text in texts)
    return f'<table:table-row table:number-rows-repeated="{repeated}">{cells}</table:table-row>'


def test_sheets_are_separate_price_sets(read):
    price_sets = read(workbook(Cover=[["Tender"]], Bridge=BRIDGE, Culvert=CULVERT), "bill.xlsx")
    assert [(s.label, str(s.total)) for s in price_sets] == [("Bridge", "3850.00"), ("Culvert", "1000.00")]


def test_sheets_are_also_offered_together_if_the_workbook_totals_them(read):
    summary = [["Bridge", 3850], ["Culvert", 1000], ["Total", 4850]]
    *_, whole = read(workbook(Summary=summary, Bridge=BRIDGE, Culvert=CULVERT), "bill.xlsx")
    assert (whole.total, whole.stated_total) == (4850, 4850)
    assert [line.section for line in whole.baseline().lines] == ["Bridge", "Culvert"]


def test_a_table_far_down_keeps_its_row_numbers(read_one):
    rows = {123 + index: [None, None, *row] for index, row in enumerate(BRIDGE)}
    [line] = read_one(workbook(Prices=rows), "bill.xlsx").baseline().lines
    assert (line.code, line.source) == ("1.10", "bill.xlsx, sheet Prices, row 125")


def test_an_error_cell_is_not_taken_for_a_blank(read):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet("Prices")
        for index, row in enumerate([*CULVERT, ["1.20", "Headwall", "nr", 2]]):
            sheet.write_row(index, 0, row)
        sheet.write_formula("E3", "=#REF!", value="#REF!")
    with pytest.raises(UserError, match="sheet Prices, row 3, column E: '#REF!'"):
        read(content.getvalue(), "bill.xlsx")


def test_content_counts_for_more_than_the_suffix(read_one):
    assert read_one(workbook(Bill=CULVERT), "bill.xls").total == 1000
    assert read_one("Description\tUnit\tQty\tRate\nPipe\tm\t20\t50", "bill.xls").total == 1000


def test_open_document(read_one):
    assert read_one(ods(ods_row(*HEADER) + ods_row(*CULVERT[1])), "bill.ods").total == 1000


def test_a_cell_that_is_repeated_past_what_memory_holds_is_refused(read):
    with pytest.raises(UserError, match="Bill, whose filled rows span more than 15,000,000 cells"):
        read(ods(ods_row("x", repeated=1_000_000, width=16_000)), "bill.ods")


def test_a_workbook_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(workbooks, "MOST_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(UserError, match="unpacks to more than 1 MB"):
        read(ods(" " * (2 << 20)), "bill.ods")


@pytest.mark.parametrize(
    "content", [b"", b"no workbook", workbook(Bill=CULVERT)[:900]], ids=["empty", "text", "cut off"]
)
def test_a_damaged_workbook_is_refused(read, content):
    with pytest.raises(UserError, match="damaged"):
        read(content, "bill.xlsx")


def test_a_summary_adds_its_own_sums_to_the_sheets(read):
    summary = [["Bill", "Amount"], ["Preliminaries", 700], ["Bridge", 3850], ["Culvert", 1000], ["Total", 5550]]
    *_, whole = read(workbook(Summary=summary, Bridge=BRIDGE, Culvert=CULVERT), "bill.xlsx")
    assert whole.stated_total == 5550
    lines = [(line.description, line.amount) for line in whole.baseline().lines]
    assert lines == [("Preliminaries", 700), ("Deck", 3850), ("Pipe", 1000)]


@pytest.mark.parametrize("result", ["", 0])
def test_a_formula_without_a_result_is_worked_out_or_refused(read, read_one, result):
    rows = [HEADER, ["1", "Pipe", "m", 20, 50, "=D2*E2"], ["2", "Pit", "nr", 2, None, "=D3*E3"]]
    total = [None, "Total", None, None, None, "=SUM(F2:F3)"]
    assert read_one(workbook(result=result, Bill=[*rows, total]), "bill.xlsx").total == 1000
    with pytest.raises(UserError, match="row 4, column D: the formula has no stored result"):
        read(workbook(result=result, Bill=[*rows, ["3", "Floor", "m2", "=5*10", 80]]), "bill.xlsx")


def test_a_hidden_sheet_that_cannot_be_read_is_named(read_one):
    broken = [*CULVERT, ["1.20", "Headwall", "nr", 2, "#REF!"]]
    [note] = read_one(workbook(["Old"], Bill=CULVERT, Old=broken), "bill.xlsx").baseline().origin.notes
    assert "sheet Old, row 3, column E" in note


def test_the_summary_of_some_sheets_is_not_taken_for_the_whole(read):
    road = [HEADER, ["1.10", "Asphalt", "m2", 100, 20]]
    group = [["Bill", "Amount"], ["Bridge", 3850], ["Culvert", 1000], ["Total", 4850]]
    cover = [["Structures", 4850], ["Roads", 2000], ["Total", 6850]]
    *_, whole = read(workbook(Cover=cover, Structures=group, Bridge=BRIDGE, Culvert=CULVERT, Road=road), "bill.xlsx")
    assert (whole.total, whole.line_count) == (6850, 3)
    *_, part = read(workbook(Structures=group, Bridge=BRIDGE, Culvert=CULVERT, Road=road), "bill.xlsx")
    assert (part.total, part.label) == (4850, "the summary, with the lines of 2 of the 3 priced sheets")


def test_a_summary_is_not_offered_beside_the_whole_that_it_gives(read):
    summary = [["Description", "Amount"], ["Bridge", 3850], ["Culvert", 1000], ["Contingency", 150], ["Total", 5000]]
    found = read(workbook(Summary=summary, Bridge=BRIDGE, Culvert=CULVERT), "bill.xlsx")
    assert [(each.label, each.total) for each in found] == [
        ("Bridge", 3850),
        ("Culvert", 1000),
        ("the summary, with the lines of its sheets", 5000),
    ]
