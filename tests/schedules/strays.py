"""One small bill, saved in files that claim far more rows and columns than they fill."""

import io
import struct
import zipfile
from pathlib import Path
from typing import NamedTuple

import xlsxwriter

BILL = [
    ["Item", "Description", "Unit", "Quantity", "Rate", "Amount"],
    ["1.1", "Concrete deck", "m2", 110, 35, 3850],
    ["1.2", "Drain pipe", "m", 20, 50, 1000],
    ["1.3", "Granite kerb", "m", 12, 40, 480],
    ["", "Total", "", "", "", 5330],
]
STRAY = "checked by Lund"
LAST_ROW, LAST_COLUMN = 1_048_575, 16_383


class Specimen(NamedTuple):
    name: str
    content: bytes
    stray_row: int | None = None
    """The number of a row that holds `STRAY`."""


def xlsx(*strays, top=0, rows=BILL, dress=lambda book, sheet: None):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet("Bill")
        for index, row in rows.items() if isinstance(rows, dict) else enumerate(rows, top):
            sheet.write_row(index, 0, row)
        for row, column in strays:
            sheet.write(row, column, STRAY)
        dress(book, sheet)
    return content.getvalue()


def edited(workbook, old, new):
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    assert old in parts["xl/worksheets/sheet1.xml"]
    return _zipped(parts | {"xl/worksheets/sheet1.xml": parts["xl/worksheets/sheet1.xml"].replace(old, new)})


def ods(tail):
    """`tail` has how often each further row is repeated, and its cells. A range stands for so many empty cells."""

    def cell(value):
        if isinstance(value, range):
            return f'<table:table-cell table:number-columns-repeated="{len(value)}"/>'
        kind = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    def row(cells, count=1):
        return f'<table:table-row table:number-rows-repeated="{count}">{"".join(map(cell, cells))}</table:table-row>'

    rows = "".join([*map(row, BILL), *(row(cells, count) for count, cells in tail)])
    table = f'<table:table table:name="Bill">{rows}</table:table>'
    return _zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest></manifest:manifest>",
            "content.xml": f"<office:document-content>{table}</office:document-content>",
        }
    )


def xlsb(stray_row, stray_column):
    def record(kind, body=b""):
        return (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7])) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def row(index, cells):
        yield record(0, struct.pack("<I13x", index))
        for column, value in cells:
            kind, body = (6, text(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
            yield record(kind, struct.pack("<I4x", column) + body)

    rows = [*(each for index, cells in enumerate(BILL) for each in row(index, enumerate(cells)))]
    rows += row(stray_row, [(stray_column, STRAY)])
    extent = record(148, struct.pack("<4I", 0, stray_row, 0, stray_column))
    sheets = record(143), record(156, struct.pack("<II", 0, 1) + text("rId1") + text("Bill")), record(144)
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    relations = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'.format
    return _zipped(
        {
            "_rels/.rels": relations(f"{kind}/officeDocument", "xl/workbook.bin"),
            "xl/_rels/workbook.bin.rels": relations(f"{kind}/worksheet", "worksheets/sheet1.bin"),
            "xl/workbook.bin": b"".join([record(131), *sheets, record(157), record(132)]),
            "xl/worksheets/sheet1.bin": b"".join([record(129), extent, record(145), *rows, record(146), record(130)]),
        }
    )


def csv(blank, count):
    return ("".join(",".join(map(str, row)) + "\r\n" for row in BILL) + f"{blank}\r\n" * count + STRAY).encode()


def _zipped(parts):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return content.getvalue()


def _formatted_blanks(book, sheet):
    shaded = book.add_format({"bg_color": "yellow", "font_strikeout": True})
    sheet.set_column(6, LAST_COLUMN, 12, shaded)
    sheet.write_blank(LAST_ROW, LAST_COLUMN, None, shaded)


def _appended(rows):
    return edited(xlsx(), b"</sheetData>", rows + b"</sheetData>")


def specimens(empty_rows=2_000):
    """`empty_rows` is how many rows are written out that have a format and no cells."""
    merged = b'</sheetData><mergeCells><mergeCell ref="A9:XFD1048576"/></mergeCells>'
    hidden = b"".join(b'<row r="%d" hidden="1"><c r="N%d" s="0"/></row>' % (n, n) for n in range(6, 6 + empty_rows))
    unaddressed = b'<row r="1048576">%s<c t="inlineStr"><is><t>%s</t></is></c></row>' % (b"<c/>" * 900, STRAY.encode())
    scattered = ((row * 20_000, row * 300) for row in range(1, 51))
    gap = LAST_ROW - len(BILL), [range(LAST_COLUMN + 1)]
    return {
        "no stray cell": Specimen("bill.xlsx", xlsx()),
        "N1048576": Specimen("bill.xlsx", xlsx((LAST_ROW, 13)), LAST_ROW + 1),
        "XFD1": Specimen("bill.xlsx", xlsx((0, LAST_COLUMN)), 1),
        "XFD1048576": Specimen("bill.xlsx", xlsx((LAST_ROW, LAST_COLUMN)), LAST_ROW + 1),
        "50 stray cells": Specimen("bill.xlsx", xlsx(*scattered), 1_000_001),
        "cells without addresses": Specimen("bill.xlsx", _appended(unaddressed), LAST_ROW + 1),
        "formatted columns": Specimen("bill.xlsx", xlsx(dress=_formatted_blanks)),
        "formatted rows": Specimen("bill.xlsx", _appended(hidden)),
        "merged to the last cell": Specimen("bill.xlsx", edited(xlsx(), b"</sheetData>", merged)),
        "false dimension": Specimen("bill.xlsx", edited(xlsx(), b'ref="A1:F5"', b'ref="A1:XFD1048576"')),
        "ODS, repeated blanks": Specimen("bill.ods", ods([gap])),
        "ODS, XFD1048576": Specimen("bill.ods", ods([gap, (1, [range(LAST_COLUMN), STRAY])]), LAST_ROW + 1),
        "XLSB, XFD1048576": Specimen("bill.xlsb", xlsb(LAST_ROW, LAST_COLUMN), LAST_ROW + 1),
        # LibreOffice's copy of `xlsx((65_535, 255))`.
        "XLS, IV65536": Specimen("bill.xls", (Path(__file__).parent / "workbooks/stray.xls").read_bytes(), 65_536),
        "CSV, a million blank lines": Specimen("bill.csv", csv("", 1_000_000), 1_000_006),
        "CSV, a million lines of commas": Specimen("bill.csv", csv(",,,,,", 1_000_000), 1_000_006),
    }
