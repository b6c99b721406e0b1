"""How cost lines, passages and long lists are laid out for a model."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from costscout.base.text import listed, one_line
from costscout.bundles.clauses import Clause, payment_beyond_snippet
from costscout.bundles.document import Document
from costscout.bundles.hits import Hit, NearCopy
from costscout.costing.baseline import CostLine
from costscout.costing.measures.money import show_number

LINE_HEADER = "id | code | description | quantity unit × rate = amount"
COPIES_NAMED = 3
_PAGE = re.compile(r"\b(?:page|slide) \d+\Z")


def line_row(line: CostLine, longest: int = 120) -> str:
    figures = f"{show_number(line.quantity)} {one_line(line.unit, 20)} × {show_number(line.rate)} = {line.amount:f}"
    return f"{line.id} | {one_line(line.code or '-', 40)} | {one_line(line.description, longest)} | {figures}"


def hit_text(hit: Hit, noted: Collection[str] = ()) -> str:
    """A search hit. It names the query's words that the passage lacks, except those already `noted`."""
    lacks = [word for word in hit.lacks if word not in noted]
    page = _PAGE.search(hit.place or "")
    about = [
        hit.path,
        f"offset {hit.offset}",
        page[0] if page else "",
        f"region [{', '.join(f'{edge:.3f}' for edge in hit.region)}]" if hit.region else "",
        one_line(hit.heading.rpartition(" > ")[2], 80),
        "SUPERSEDED" if hit.superseded else "",
        f"without: {listed(lacks, 4)}" if lacks else "",
    ]
    copies = f"\n  Much the same: {listed(map(_copy_text, hit.copies), COPIES_NAMED, '; ')}" if hit.copies else ""
    return f"{' | '.join(filter(None, about))}\n  > {one_line(hit.snippet)}{copies}"


def clause_text(clause: Clause, document: Document) -> str:
    text = f"{'payment clause' if clause.pays else 'clause'}: {hit_text(replace(clause.hit, offset=clause.offset))}"
    payment = payment_beyond_snippet(clause, document.text)
    return f"{text}\n  > … {one_line(payment, 600)}" if payment else text


def _copy_text(copy: NearCopy) -> str:
    return f"{copy.path}, offset {copy.offset}{copy.remark}"


def origin_of(document: Document, start: int, end: int) -> str:
    """Where a part of a document comes from, such as " (from spec.pdf, page 4 to page 6)"."""
    first, last = document.marker_at(start), document.marker_at(max(end - 1, start))
    until = f" to {one_line(last, 40)}" if last != first else ""
    return f" (from {one_line(place, 150)}{until})" if (place := document.place_at(start)) else ""


def size_of(text: str) -> int:
    return len(text.encode())


def clipped(text: str, room: int) -> str:
    """The longest start of the text that takes at most `room` bytes."""
    return text[: max(room, 0)].encode()[: max(room, 0)].decode(errors="ignore")


def whole_words(text: str, room: int) -> str:
    """Like `clipped`, but it ends between words, so that no number is cut in half."""
    start = clipped(text, room)
    last_word = re.search(r"(?<=\s)\S*\Z", start[-80:]) if len(start) < len(text) else None
    return start.removesuffix(last_word[0]) if last_word else start


def rows_that_fit(rows: Iterable[str], room: int) -> list[str]:
    """The first rows that fit in `room` bytes. A generator is read no further, so it wastes no work."""
    taken = []
    for row in rows:
        if (room := room - size_of(row) - 1) < 0:
            break
        taken.append(row)
    return taken
