"""Small bids, as files and as offers."""

import csv
import json
from decimal import Decimal

from costscout.costing.bids.analysis import Tender, analyse
from costscout.costing.bids.offers import OfferLine, Submission

HEADER = ["Item", "Description", "Unit", "Quantity", "Unit Price", "Amount"]
WORK = [
    ("1", "Mobilization", "LS", 1),
    ("2", "Common excavation", "CY", 1000),
    ("3", "Asphalt paving", "TON", 500),
    ("4", "Concrete curb", "LF", 800),
    ("5", "Seeding and mulch", "SY", 2000),
]
ACME = (6000, 20, 100, 30, 2)  # 104,000
BOLT = (6500, 22, 98, 33, 2)  # 107,900
COLE = (7000, 21, 110, 31, 2.5)  # 112,800


def priced(rates, work=WORK):
    return [[*item, rate, item[3] * rate] for item, rate in zip(work, rates, strict=True)]


def total_row(label, amount):
    return ["", label, "", "", "", amount]


def with_total(rows, total=None, label="Total"):
    return [*rows, total_row(label, total or sum(row[5] for row in rows if not isinstance(row[5], str)))]


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def side_by_side(bids):
    """`bids` gives each bidder's rows, all for the same items."""
    names = ["", "", "", "", *(cell for name in bids for cell in (name, ""))]
    rows = [[*own[0][:4], *(cell for row in own for cell in row[4:])] for own in zip(*bids.values(), strict=True)]
    return [names, HEADER[:4] + HEADER[4:] * len(bids), *rows]


def write_sheets(path, sheets):
    from xlsxwriter import Workbook

    with Workbook(path, {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def files(cli, **bids):
    """One for each bidder, with a total unless the rows have one."""
    closed = {name: rows if any("Total" in row[1] for row in rows) else with_total(rows) for name, rows in bids.items()}
    return [write_csv(cli.folder / f"{name}.csv", [HEADER, *rows]) for name, rows in closed.items()]


def compared(cli, *arguments):
    return json.loads(cli("bids", *arguments, "--json").ok().stdout)


def ranks(entry):
    return [(bid["rank"], bid["bidder"], Decimal(bid["total"])) for bid in entry["bids"]]


def found(entry, rule):
    return [(f["bidder"], f["description"], Decimal(f["at_stake"])) for f in entry["findings"] if f["rule"] == rule]


def offer(name, rates, work=WORK, role="bid"):
    figures = [(Decimal(str(item[3])), Decimal(str(rate))) for item, rate in zip(work, rates, strict=True)]
    lines = [OfferLine(item[0], None, *item[1:3], q, r, q * r) for item, (q, r) in zip(work, figures, strict=True)]
    return Submission(name, role, lines)


def analysed(*offers):
    return analyse(Tender("Job", list(offers)))
