"""One PDF page as passages.

liteparse offers two readings. Its blocks know headings, columns and tables, but can drop words or run a table's figures
together. Its layout text keeps every line as printed, but knows no structure. So the blocks are used only where they
are seen to keep the page's characters, its rows of figures, and each clause with its number.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from liteparse import ParsedPage
from liteparse.types import LayoutBlock

from costscout.bundles.headings import UNDERLINING
from costscout.ingest.converters.text import CLAUSE_MARK, cells, laid_out
from costscout.ingest.drawings.pages import CAD_TEXT
from costscout.ingest.passages import Passage, squeezed, table

_MARKUP = re.compile(r"\\([!-/:-@\[-`{-~])|[*`]")
_FIGURE = re.compile(r"[-+($€£]* ?\d[\d.,' ]*[)%-]?")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_OPENING = 15


def page_passages(page: ParsedPage) -> list[Passage]:
    place = f"page {page.page_num}"
    blocks = page.blocks or []
    passages = [passage for block in blocks for passage in _passages(block)]
    if not all(keeps(page.text, passages) for keeps in (_keeps_rows, _keeps_characters, _keeps_numbers)):
        headings = {passage.text: passage.level for passage in passages if passage.level}
        passages = [replace(each, level=headings.get(each.text, each.level)) for each in laid_out(page.text)]
    return [replace(passage, place=place) for passage in (*passages, *map(Passage, remarks(page)))]


def _passages(block: LayoutBlock) -> Iterator[Passage]:
    text = _MARKUP.sub(r"\1", block.text or "")
    if block.rows is not None:
        yield from table([[cell.text for cell in row] for row in (block.header or [], *block.rows)])
    elif block.lines is not None:
        yield from (replace(passage, level=0) for passage in laid_out("\n".join(block.lines)))
    elif block.kind == "list_item":
        yield Passage(f"{block.marker if block.ordered else '-'} {text}")
    elif text.strip():
        yield Passage(text, level=min(block.level or 1, 6) if block.kind == "heading" else 0)


def _keeps_rows(layout: str, passages: Sequence[Passage]) -> bool:
    """Whether figures that are printed side by side are cells of one table row, in their order."""
    rows = [
        " | ".join(filter(_FIGURE.fullmatch, passage.text.partition("\n")[0][2:-2].split(" | ")))
        for passage in passages
        if passage.text.startswith("| ")
    ]
    tabulated = "\n".join(f"| {row} |" for row in rows)
    for line in layout.splitlines():
        figures = list(filter(_FIGURE.fullmatch, cells(line)))
        if len(figures) > 1 and f"| {' | '.join(figures)} |" not in tabulated:
            return False
    return True


def _keeps_characters(layout: str, passages: Sequence[Passage]) -> bool:
    def characters(text: str) -> Counter[str]:
        return Counter(_NOT_ALPHANUMERIC.sub("", text))

    return characters(layout) <= characters("".join(passage.text for passage in passages))


def _keeps_numbers(layout: str, passages: Sequence[Passage]) -> bool:
    """Numbers that hang in the margin may be taken for a column, and then all come before their clauses."""
    text = "".join(passage.text for passage in passages)
    if "~~" in text:
        return True  # The layout does not show what is struck out, which matters more.
    letters = _NOT_ALPHANUMERIC.sub("", UNDERLINING.sub("", text))
    rows = (row for row in map(cells, layout.splitlines()) if len(row) > 1 and CLAUSE_MARK.fullmatch(row[0]))
    openings = (_NOT_ALPHANUMERIC.sub("", row[0] + row[1][:_OPENING]) for row in rows)
    orphans = sum(bool(CLAUSE_MARK.fullmatch(passage.text)) for passage in passages)
    return not orphans or all(opening in letters for opening in openings)


def remarks(page: ParsedPage) -> Iterator[str]:
    """Comments and filled-in fields lie on top of the page, outside its text."""
    for note in page.annotations or ():
        is_comment = note.subtype.lower() not in ("link", "popup", "widget") and note.title != CAD_TEXT
        if is_comment and note.contents and note.contents.strip():
            yield f"Comment: {squeezed(note.contents)}"
    for field in page.form_fields or ():
        if field.value and field.checked is not False:
            yield f"{field.alternate_name or field.name or 'Form field'}: {squeezed(field.value)}"
