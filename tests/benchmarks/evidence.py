"""On a bundle made from real PDFs: how many quotes are found on their page, and how many may cross a page's edge.

    python tests/benchmarks/evidence.py BUNDLE

A crossing is made from the PDF's own text layer: the last and the first words of two pages' bodies, where the body is
what lies between the margins given. It counts only if each half is accepted as a quote from the same document.
"""

import argparse
import random
from itertools import pairwise
from pathlib import Path

import pypdfium2

from costscout.bundles.bundle import open_bundle
from costscout.bundles.highlights import printed_at
from costscout.bundles.pictures import open_page
from costscout.costing.citation import Citation

QUOTES, WORDS, HALF = 300, 20, 6


def highlights(bundle):
    documents = [each for each in map(bundle.document, bundle.paths()) if bundle.original_of(each)]
    chance, tried, missed = random.Random(1), 0, []
    while tried < QUOTES:
        (document,) = chance.choices(documents, [len(each.text) for each in documents])
        words = document.text[chance.randrange(len(document.text)) :].split()[1 : WORDS + 1]
        if isinstance(found := bundle.cite(document.path, " ".join(words)), Citation):
            tried += 1
            for spot in found.spots:
                with open_page(bundle.originals[spot.file].open(), spot.page) as canvas:
                    if not (spot.lines or printed_at(canvas, spot.words, spot.lead)):
                        missed.append(f"{spot.file}, page {spot.page}: {spot.words!r}")
                        break
    return tried, missed


def crossings(bundle, top, bottom):
    def body(page):
        width, height = page.get_size()
        return page.get_textpage().get_text_bounded(0, height * bottom, width, height * (1 - top)).split()

    def holds(part, words):
        return isinstance(bundle.cite(part.path, " ".join(words)), Citation)

    tried, missed = 0, []
    for file, original in bundle.originals.items():
        pages = map(body, pypdfium2.PdfDocument(original.open()))
        for number, (one, other) in enumerate(pairwise(pages), 1):
            both = {f"page {number}", f"page {number + 1}"}
            for part in (each for each in bundle.parts_of(file) if both <= {marker for _, marker in each.places}):
                if holds(part, one[-HALF:]) and holds(part, other[:HALF]):
                    tried += 1
                    if not holds(part, one[-HALF:] + other[:HALF]):
                        missed.append(f"{part.path}, page {number}: {' '.join([*one[-HALF:], '/', *other[:HALF]])}")
    return tried, missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bundle", type=Path)
    parser.add_argument("--margins", type=float, nargs=2, default=(0.08, 0.08), help="top and bottom, as fractions")
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    opened = open_bundle(options.bundle)
    for name, (tried, missed) in (
        ("Highlighted", highlights(opened)),
        ("Crossings", crossings(opened, *options.margins)),
    ):
        print(f"{name}: {tried - len(missed)} of {tried}", *(missed if options.misses else ()), sep="\n  ")
