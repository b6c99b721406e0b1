"""Writes the PDFs, workbooks and past bids of the guide's invented project: `python -m support.example_files`.

The PDFs are printed from the templates in `example/`. The terms and the model's script are edited where they lie.
"""

import csv
import random
import shutil
from datetime import date, datetime, timedelta
from pathlib import Path

import jinja2
import xlsxwriter

from support.browser import launched

PROJECT = Path(__file__).parents[2] / "src/costscout/demo/ashcombe"
COLUMNS = ("Engineer's estimate", "Brackwell Civils", "Dunmarrow Paving", "Kestwick Groundworks", "Tarnley Roads")
SECTIONS = {"1": "Preliminaries", "2": "Earthworks", "3": "Drainage", "4": "Paving", "5": "Furniture and planting"}
# Code, description, unit, quantity as tendered, quantity after the addendum, and a rate for each of COLUMNS.
BILL = [
    ("1.1", "Site establishment and management", "sum", 1, 1, (42000, 45500, 47000, 44000, 51000)),
    ("2.1", "Site clearance", "m2", 4200, 4200, (2.5, 2.4, 2.8, 2.6, 2.75)),
    ("2.2", "Excavate and dispose off site", "m3", 1650, 1650, (32, 30.5, 34, 35.5, 36)),
    ("2.3", "Dig out and fill soft spots", "m3", 150, 150, (70, 165, 72, 68, 78)),
    ("3.1", "Carrier drain, 225 mm", "m", 180, 210, (110, 118, 121, 112, 125)),
    ("3.2", "Manhole, 1200 mm", "nr", 5, 5, (2400, 2450, 2600, 2380, 2700)),
    ("3.3", "Road gully", "nr", 14, 14, (620, 640, 675, 655, 690)),
    ("3.4", "Attenuation tank", "m3", 120, 120, (310, 315, 335, 342, 330)),
    ("4.1", "Sub-base, crushed rock", "m3", 880, 910, (54, 56, 58.5, 60, 59)),
    ("4.2", "Asphalt surfacing, 100 mm", "m2", 1440, 1440, (38, 39, 40.5, 43, 41)),
    ("4.3", "Block paving to parking bays", "m2", 1500, 1600, (56, 58, 61, 63.5, 62)),
    ("4.4", "Granite kerb", "m", 350, 60, (92, 96, 99, 104, 101)),
    ("4.5", "Painted line, 100 mm", "m", 160, 160, (3, 3.2, 3.1, 3.4, 3.5)),
    ("4.6", "Precast concrete kerb", "m", 0, 290, (36, 39, 40, 41, 42)),
    ("5.1", "Lighting column, 6 m", "nr", 12, 12, (2300, 2350, 2480, 2520, 2450)),
    ("5.2", "Cycle shelter", "nr", 2, 2, (7500, 7800, 8100, 7950, 8400)),
    ("5.3", "Lime tree, 30 cm girth", "nr", 16, 16, (950, 980, 1020, 1050, 990)),
]
SLIP = ("3.3", "Dunmarrow Paving")
"""In the first tabulation, this bidder has dropped a digit from this amount."""
PAST_JOBS = 14


def write_tabulation(path, *, addendum):
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"created": datetime(2026, 9, 14)})
        sheet, bold = book.add_worksheet("Bids"), book.add_format({"bold": True})
        head = book.add_format({"bold": True, "bg_color": "#E4ECE9", "align": "center"})
        money, total = (book.add_format({"num_format": "#,##0.00", "bold": each}) for each in (False, True))
        for first, last, width in ((0, 0, 5), (1, 1, 32), (2, 3, 8), (4, 13, 11)):
            sheet.set_column(first, last, width)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 1)
        sheet.write("A1", "Project: Ashcombe station car park", bold)
        sheet.write("A2", f"Bid opening date: {'12 October' if addendum else '14 September'} 2026")
        sheet.write("A3", "All prices in EUR, excluding VAT. The firms and their prices are invented.")
        sheet.write_row(4, 0, [""] * 4, head)
        sheet.write_row(5, 0, ["Item", "Description", "Unit", "Quantity", *["Rate", "Amount"] * len(COLUMNS)], head)
        for number, name in enumerate(COLUMNS):
            sheet.merge_range(4, 4 + 2 * number, 4, 5 + 2 * number, name, head)

        row, totals = 6, dict.fromkeys(COLUMNS, 0)
        for code, description, unit, tendered, revised, rates in BILL:
            if not (quantity := revised if addendum else tendered):
                continue
            if code.endswith(".1"):
                sheet.write_row(row, 0, [code[0], SECTIONS[code[0]]], bold)
                row += 1
            sheet.write_row(row, 0, [code, description, unit, quantity])
            for number, (name, rate) in enumerate(zip(COLUMNS, rates, strict=True)):
                amount = round(quantity * rate / (10 if (code, name) == SLIP and not addendum else 1), 2)
                sheet.write_row(row, 4 + 2 * number, [rate, amount], money)
                totals[name] += amount
            row += 1
        sheet.write(row, 1, "Total", bold)
        for number, amount in enumerate(totals.values()):
            sheet.write(row, 5 + 2 * number, round(amount, 2), total)


def write_past_bids(path):
    """Rates scatter about the estimate's, fall with the quantity and rise by 3% a year."""
    chance = random.Random(1)
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["contract", "date", "rank", "bidder", "description", "unit", "quantity", "price", "currency"])
        for job in range(PAST_JOBS):
            day = date(2023, 9, 4) + timedelta(weeks=11 * job)
            level = chance.gauss(1.02, 0.04) * 1.03 ** ((day - date(2026, 9, 14)).days / 365)
            items = [(line, chance.uniform(0.4, 2)) for line in BILL[1:] if chance.random() < 0.75]
            bids = {
                bidder: [
                    (text, unit, max(round(size * max(old, new)), 2), level * size**-0.1 * rates[0] * scatter)
                    for (_, text, unit, old, new, rates), size in items
                    for scatter in [chance.lognormvariate(0, 0.12)]
                ]
                for bidder in chance.sample(COLUMNS[1:], 3)
            }
            ranked = sorted(bids, key=lambda bidder: sum(quantity * rate for *_, quantity, rate in bids[bidder]))
            for rank, bidder in enumerate(ranked, 1):
                for *item, rate in bids[bidder]:
                    table.writerow([f"C{day:%y-%m}", day, rank, bidder, *item, f"{rate:.2f}", "EUR"])


def main():
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("example"))
    templates = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, autoescape=True)
    with launched() as chromium:
        page = chromium.new_page()
        for folder, addendum in ((PROJECT / "tender", False), (PROJECT / "reissued", True)):
            folder.mkdir(exist_ok=True)
            write_tabulation(folder / "bids.xlsx", addendum=addendum)
            for name in ["specification", "drawing-C-101", *["addendum-1"] * addendum]:
                page.set_content(templates.get_template(f"{name}.html").render(addendum=addendum))
                page.pdf(path=folder / f"{name}.pdf", prefer_css_page_size=True)
    shutil.copyfile(PROJECT / "tender/terms.toml", PROJECT / "reissued/terms.toml")
    write_past_bids(PROJECT / "past-bids.csv")


if __name__ == "__main__":
    main()
