"""Checking a quote against its document, and telling a model how to mend one that fails."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from costscout.bundles import quotes
from costscout.bundles.document import Document
from costscout.bundles.folding import Folded, fold_document
from costscout.bundles.originals import Original
from costscout.bundles.pages import pages_of
from costscout.bundles.regions import Region
from costscout.bundles.running_heads import without_running_heads
from costscout.bundles.sheets import place_of_span
from costscout.costing.citation import Citation, Miss, Spot
from costscout.costing.measures.prices import column_of_prices, prices_in

_ROW = re.compile(r"\||\S {2,}\S.* {2,}\S")
_FIGURE_CELL = re.compile(r"(?:\||  )\s*[^\w\s|]?\s?\d[\d.,' ]*(?:\||  |$)")
_LONGEST_CAPTION, _LONGEST_ROWS, _LONGEST_TABLE = 100, 4_000, 1_000_000  # characters
_LEAD = 60


def cite(
    document: Document,
    quote: str,
    other_documents: Callable[[], Iterable[Document]],
    original: Original | None = None,
    parts: Callable[[], Sequence[Document]] = tuple,
) -> Citation | Miss:
    """`other_documents` gives other documents to look in for a missing quote, and `parts` those of the same file."""
    if reason := why_superseded(document):
        return Miss(reason=reason)
    needle = quotes.fold_quote(quote)
    if not quotes.is_substantial(needle):
        return Miss(reason=f"The quote from {document.path} is too short to be evidence. Copy a whole sentence or row.")
    page = fold_document(document.text)
    spans = quotes.find_quote(page, needle)
    if not spans and len(document.places) > 1:
        body = without_running_heads(document, parts())
        if spans := quotes.find_quote(fold_document(body.text), needle):
            document = body
    if span := next((span for span in spans if not quotes.is_struck_out(document.text, span)), None):
        return citation_of(document, *span, original)
    if spans:
        return struck_out_in(document)
    if whole := quotes.complete_quote(page, needle):
        return Miss(reason=f'The quote begins or ends inside a word or number. {document.path} reads: "{whole}"')
    return Miss(reason=f"The quote is not in {document.path}. {_advice(page, needle, other_documents())}")


def struck_out_in(document: Document) -> Miss:
    return Miss(reason=f"The quote is struck out in {document.path}. Quote the text that replaces it.")


def why_superseded(document: Document) -> str | None:
    if document.superseded_by:
        return f"{document.path} is superseded by {document.superseded_by}. Quote that document instead."
    if document.superseded:
        return f"{document.path} is deprecated and names no successor. Quote a current document."
    return None


def _advice(page: Folded, needle: str, others: Iterable[Document]) -> str:
    advice = []
    holding = (other for other in others if quotes.find_quote(fold_document(other.text), needle))
    if other := next(holding, None):
        if not other.superseded:
            return f"It stands in {other.path}: give that path."
        advice.append(f"It stands in {other.path}, which is superseded and cannot be evidence.")
    if passage := quotes.nearest_passage(page, needle):
        advice.append(f'Copy exactly, stray numbers and split words included. The nearest passage: "{passage}"')
    return " ".join(advice) or "Nothing there is like it. Search for the passage and copy it exactly."


def citation_of(
    document: Document, start: int, end: int, original: Original | None, region: Region | None = None
) -> Citation:
    before, after = quotes.surroundings(document.text, start, end)
    wording, place = document.text[start:end], document.place_at(start)
    table = _table_around(document.text, start, end)
    spots = tuple(_spots(document, start, end, original, region)) if original else ()
    return Citation(
        path=document.path,
        quote=wording,
        before=before,
        after=after,
        place=place,
        table=table,
        heading=_table_heading(document.text, start),
        spots=spots,
    )


def _spots(document: Document, start: int, end: int, original: Original, region: Region | None) -> Iterator[Spot]:
    """Where the quote is printed: a spot for each page that it is on."""
    for page, first, last in pages_of(document):
        low, high = max(start, first), min(end, last)
        if words := document.text[low:high].strip():
            place = place_of_span(document, low, high)
            yield Spot(
                file=original.file,
                original=original.kept_as,
                page=page,
                region=region if low == start else None,
                lines=place.lines if place else (),
                words=words,
                lead=document.text[max(low - _LEAD, first) : low],
            )


def _count_bars(row: str) -> int:
    return row.count("|") - row.count("\\|")


def _table_heading(text: str, start: int) -> str:
    """The titles of the Markdown table that the text at `start` is in, if any."""
    first = text.rfind("\n", 0, start) + 1
    above = text[max(first - _LONGEST_TABLE, 0) : first].split("\n")[-2::-1] if text.startswith("|", first) else []
    rows = list(takewhile(lambda row: row.startswith("|"), above))
    return rows[-1][:_LONGEST_ROWS] if len(rows) > 1 and not rows[-2].strip("|-: ") else ""


def _table_around(text: str, start: int, end: int) -> str:
    """The caption, titles and rows of the table that the quote is in, a line each; empty outside a table.

    Cells are parted by bars, or in a printed table by runs of spaces.
    """
    first, last = text.rfind("\n", 0, start) + 1, text.find("\n", end)
    rows = text[first : len(text) if last < 0 else last]
    if len(rows) > _LONGEST_ROWS or not all(_ROW.search(row) for row in rows.split("\n") if row.strip()):
        return ""
    above = reversed(text[max(first - _LONGEST_TABLE, 0) : first].split("\n"))
    upwards = (line for line in (rows.partition("\n")[0], *above) if line.strip())
    for line in upwards:
        if (
            line.startswith("|")
            and _count_bars(line) != _count_bars(rows.partition("\n")[0])
            and _table_heading(text, start)
        ):
            break  # It is a row of the table before.
        if _ROW.search(line) and not _FIGURE_CELL.search(line) and column_of_prices(line):
            caption = next(upwards, "")
            is_a_caption = len(caption) <= _LONGEST_CAPTION and not any(each.value for each in prices_in(caption, None))
            return f"{caption if is_a_caption else ''}\n{line}\n{rows}"
        if line.startswith("#") or ("|" in rows and "|" not in line):
            break
    return f"\n\n{rows}" if "|" in rows or _FIGURE_CELL.search(rows) else ""
