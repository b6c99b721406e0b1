"""`costscout changes`: how its time and memory grow, and how well it tells which line is which.

    PYTHONPATH=tests python -P tests/benchmarks/changes.py [SCHEDULE...]

Each schedule's largest price set is edited as people edit bills, with a seed, so that the right pairs are known.
"""

import json
import os
import random
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from decimal import Decimal
from pathlib import Path

from benchmarks.measuring import COSTSCOUT, machine, print_table, sealed_folder, start
from costscout.base.errors import UserError
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.changes import compare_bills
from costscout.ingest.schedules.reader import read_price_sets
from costscout.ingest.schedules.source import ReadOptions

WORDS = [
    f"{a}{b}{c}" for a in ("con", "gra", "pla", "ste", "tim", "asp") for b in "aeiou" for c in ("ter", "nit", "lum")
]


def edited(lines, rng):
    """Renumbered throughout. Each line is marked with its edit, and keeps its id unless it becomes other work."""
    result = []
    for line in lines:
        edit = rng.choice(["none"] * 12 + ["drop", "quantity", "rate", "word", "word and quantity", "size", "insert"])
        change, parts = {}, line.description.split()
        if "quantity" in edit:
            change["quantity"] = line.quantity + 7
        if edit == "rate":
            change["rate"] = line.rate + 3
        if "word" in edit:
            parts.insert(rng.randint(0, len(parts)), rng.choice(["approved", "new", "complete"]))
            change["description"] = " ".join(parts)
        if edit == "size" and re.search(r"\d", line.description):
            change |= {"id": "new", "description": re.sub(r"\d+", "987", line.description, count=1)}
        if edit == "insert":
            result.append(line.model_copy(update={"id": "new", "description": " ".join(rng.sample(WORDS, 3))}))
        if edit != "drop":
            line = line.model_copy(update=change)
            result.append(line.model_copy(update={"amount": round(line.quantity * line.rate, 2)}) if change else line)
    return [line.model_copy(update={"code": str(number)}) for number, line in enumerate(result, 1)]


def accuracy(files):
    counts = Counter()
    for file in files:
        try:
            priced = [each for each in read_price_sets(file, ReadOptions()) if each.total is not None]
        except UserError:
            continue
        if not priced:
            continue
        old = max(priced, key=lambda each: each.line_count).baseline()
        new = old.with_lines(edited(old.lines, random.Random(1)))
        found = compare_bills(old, new)
        counts.update(files=1, bridges=sum(found.bridge.values()) == new.total - old.total)
        for before, after, _ in (pair for pair in found.pairs if pair.new):
            truth = old.by_id.get(after.id)
            kind = "other work" if not truth else "reworded" if truth.description != after.description else "same words"
            # Of two lines that were equal in all but their number, either will do.
            is_right = [each and (each.description, each.unit) for each in (before, truth)]
            counts[kind, "right" if is_right[0] == is_right[1] else "wrong" if before else "missed"] += 1
    print(f"{counts['files']} bills; {counts['bridges']} bridges add up\n")
    rows = [
        [kind, *(f"{counts[kind, how]:,}" for how in ("right", "missed", "wrong"))]
        for kind in ("same words", "reworded", "other work")
    ]
    print_table([["New line", "Right", "Left unpaired", "Paired wrongly"], *rows])


def write_issues(folder, line_count, pages):
    """Every tenth page has a changed clause, and the new issue has other page breaks."""
    rng = random.Random(0)

    def line(number):
        quantity, rate = Decimal(rng.randint(1, 900)), Decimal(rng.randint(1, 90_000)) / 100
        description = f"{' '.join(rng.sample(WORDS, 4))} {rng.randint(1, 999)} mm"
        figures = {"quantity": quantity, "rate": rate, "amount": quantity * rate}
        return CostLine(id=f"L{number}", code=str(number), description=description, unit="m", **figures)

    lines = list(map(line, range(line_count)))
    clauses = [" ".join(rng.choices(WORDS, k=15)) + "." for _ in range(pages * 30)]
    revised = [each if number % 300 else f"Not {each}" for number, each in enumerate(clauses)]
    renamed = [each.model_copy(update={"id": f"L{n}"}) for n, each in enumerate(edited(lines, rng))]
    for name, bill, text, per_page in (("old", lines, clauses, 30), ("new", renamed, revised, 27)):
        (bundle := folder / name).mkdir(exist_ok=True)
        (bundle / "cost-baseline.json").write_text(Baseline(lines=tuple(bill)).model_dump_json())
        body = (
            f"<!-- at: page {page} -->\nProject manual\n\n{' '.join(text[at : at + per_page])}\n\nPage {page}\n\n"
            for page, at in enumerate(range(0, len(text), per_page), 1)
        )
        (bundle / "manual.md").write_text("".join(body))


def growth():
    rows = [["Lines", "Pages", "CPU seconds", "Peak memory"]]
    for lines, pages in ((0, 500), (0, 5_000), (10_000, 0), (100_000, 0)):
        with sealed_folder() as folder:
            with ProcessPoolExecutor(1) as apart:  # or this process's memory would count as the command's
                apart.submit(write_issues, folder, lines or 1, pages or 1).result()
            process = start([COSTSCOUT, "changes", "old", "new", "--json"], folder)
            found = json.loads(process.stdout.read())
            usage = os.wait4(process.pid, 0)[2]
        assert sum("Not " in each["after"] for each in found["documents"][0]["passages"]) == max(pages // 10, 1)
        cost = [f"{usage.ru_utime + usage.ru_stime:.1f}", f"{usage.ru_maxrss / 1024:,.0f} MB"]
        rows.append([f"{lines:,}", f"{pages:,}", *cost])
    print_table(rows)


if __name__ == "__main__":
    print(machine())
    accuracy(list(map(Path, sys.argv[1:]))) if sys.argv[1:] else growth()
