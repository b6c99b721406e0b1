"""How many of a sheet's notes and callouts are recovered whole, and in how much CPU time.

    python -P tests/benchmarks/drawings.py LABELS FOLDER...

In LABELS, `# plan.pdf` or `# set.pdf, page 3` names a sheet in one of the folders, and each line below it is one note
or callout. It counts if all its characters come out right and in one piece. Case and spaces are ignored. The notes are
their authors' own words, so a line holds only what `label` makes of one: its length and its digest.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from costscout.base.digests import digest
from costscout.bundles.quotes import fold_quote
from costscout.ingest.drawings.pages import PageJob
from costscout.ingest.drawings.reading import read_page


def bare(text):
    return fold_quote(text).replace(" ", "")


def label(note):
    return f"{len(bare(note))} {digest(bare(note).encode())[:12]}"


def is_in(labelled, text):
    length, wanted = labelled.split()
    return any(digest(text[start : start + int(length)].encode())[:12] == wanted for start in range(len(text)))


def main(labels, *folders):
    found = total = 0
    for section in f"\n{Path(labels).read_text('utf-8')}".split("\n# ")[1:]:
        sheet, *notes = section.strip().splitlines()
        name, _, page = sheet.partition(", page ")
        file = next(file for folder in folders for file in Path(folder).rglob(name))
        start = time.process_time()
        reading = read_page(PageJob(file, int(page or 1), name))
        seconds = time.process_time() - start
        text = bare(" ".join(line for block in reading.blocks for line in block.lines))
        missed = [note for note in notes if not is_in(note, text)]
        print(f"{sheet}: {len(notes) - len(missed)} of {len(notes)} in {seconds:.1f} s", *missed, sep="\n  missed: ")
        found, total = found + len(notes) - len(missed), total + len(notes)
    print(f"{found} of {total}: {found / total:.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["COSTSCOUT_CACHE_DIR"] = cache
        main(*sys.argv[1:])
