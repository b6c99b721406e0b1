"""How real schedules are read without a model, and how many wrong layouts of them pass the prover.

    PYTHONPATH=tests python -P tests/benchmarks/layouts.py LABELS FOLDER [--mutants]

LABELS is `schedule-labels.json` beside this file, or the corpus's `wild.json`. Each entry names a public file by its
repository, commit and path. Put the files in FOLDER under their `name`. Entries with a `group` are counted apart.
"""

import json
import sys
from collections import Counter, defaultdict
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from random import Random

from costscout.base.errors import UserError
from costscout.ingest.schedules.reader import ReadOptions, read_price_sets
from schedules.mutants import PROTOTYPE, tally


def is_wanted(found, wanted):
    if found.line_count != wanted.get("lines", found.line_count) or (found.total is None) != (wanted["total"] is None):
        return False
    within = Decimal(str(wanted.get("within") or "0.02"))
    return found.total is None or abs(found.total - Decimal(wanted["total"])) <= within


def verdict(path, wanted):
    try:
        sets = read_price_sets(path, ReadOptions())
    except UserError:
        return "refused"
    hits = [[found for found in sets if is_wanted(found, each)] for each in wanted]
    if all(hits):
        return "right, but in doubt" if any(found[0].doubts for found in hits) else "right"
    others = [found for found in sets if not any(found in each for each in hits)]
    if not sets:
        return "refused"
    return "wrong, and in doubt" if all(found.doubts for found in others) else "wrong, beside a set without a doubt"


def main(labels, folder, *options):
    verdicts, made, passed = defaultdict(Counter), Counter(), Counter()
    for entry in json.loads(Path(labels).read_text("utf-8")):
        path = Path(folder, entry["name"])
        found = verdict(path, entry["wanted"])
        verdicts[entry.get("group", "")][found] += 1
        if found != "right":
            print(f"{entry['name']}: {found}")
        if options and path.suffix in (".csv", ".xls", ".xlsx", ".pdf"):
            with suppress(UserError):
                counts = tally(path, Random(0), most=25)
                made, passed = made + counts[0], passed + counts[1]
    for group, counted in verdicts.items():
        print(f"{counted.total()} files", group)
        print(*(f"{count:3} {name}" for name, count in counted.most_common()), sep="\n")
    for kind in PROTOTYPE if options else ():
        print(f"{kind}: {passed[kind]} of {made[kind]} passed")


if __name__ == "__main__":
    main(*sys.argv[1:])
