"""Time and memory of importing large schedules: `python tests/benchmarks/schedules.py [ROWS...]`."""

import csv
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random

import xlsxwriter

from costscout.ingest.schedules.reader import ReadOptions, read_price_sets

ITEMS_IN_CHAPTER = 50


def bill(count):
    """Chapters with headings and subtotals, in cents, so that the stated total is exact."""
    random = Random(0)
    yield ["Item", "Description", "Unit", "Quantity", "Rate", "Amount"]
    total = 0
    for chapter in range(1, count // ITEMS_IN_CHAPTER + 1):
        yield [str(chapter), f"Structure {chapter}"]
        subtotal = 0
        for item in range(1, ITEMS_IN_CHAPTER + 1):
            quantity, rate = random.randint(1, 900), random.randint(100, 90_000)
            subtotal += quantity * rate
            description = f"Concrete in walls of structure {chapter}, part {item}"
            yield [f"{chapter}.{item}", description, "m3", quantity, rate / 100, quantity * rate / 100]
        yield ["", f"Total structure {chapter}", "", "", "", subtotal / 100]
        total += subtotal
    yield ["", "Total", "", "", "", total / 100]


def write(path, count):
    if path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(bill(count))
        return
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(bill(count)):
            sheet.write_row(index, 0, row)


def measure(path):
    started = time.process_time()
    [price_set] = read_price_sets(path, ReadOptions())
    assert price_set.total == price_set.stated_total
    listed = time.process_time()
    lines, concepts = price_set.baseline().lines, price_set.item_documents()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    return (
        f"{path.suffix:5} {len(lines):>9,} lines: listed in {listed - started:.2f} s of CPU, "
        f"baseline and {len(concepts):,} concepts in {time.process_time() - listed:.2f} s more, {peak} MB at most"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".csv", ".xlsx"):
            for count in map(int, sys.argv[1:] or (10_000, 100_000)):
                path = Path(folder, "bill").with_suffix(suffix)
                write(path, count)
                with ProcessPoolExecutor(1) as fresh:
                    print(fresh.submit(measure, path).result())
