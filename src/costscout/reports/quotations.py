"""A quote as a reader sees it: prose within its sentences, and rows as a table under their headings."""

import re
from dataclasses import dataclass
from itertools import groupby

from costscout.base.text import one_line
from costscout.costing.citation import Citation

_OPEN, _CLOSE = "\ue000", "\ue001"
_SECTION_OR_ROW = re.compile(r"(?:^|\n)(?:#{1,6} .*|.*\|.*)")
_RULE = re.compile(r"[\s|:-]+")
_BAR = re.compile(r"(?<!\\)\|")
INGEST_TAGS = r"</?u>|<br ?/?>"
"""Ingest writes these for underlining, and for a line break in a cell."""

Text = list[tuple[str, bool]]
"""Pieces, each with whether it is part of the quote."""


@dataclass(frozen=True)
class QuotedBlock:
    """Prose, or else a table."""

    prose: Text
    heading: list[str]
    rows: list[list[Text]]


def blocks_of(citation: Citation) -> list[QuotedBlock]:
    heading, lines = _marked_lines(citation)
    is_printed = bool(citation.table) and "|" not in citation.table
    found, marking = [], _Marking()
    for is_table, group in groupby(lines, lambda line: is_printed or len(_BAR.findall(line)) > 1):
        if not is_table:
            found.append(QuotedBlock(marking.of(re.sub(r"(?m)^#{1,6} ", "", "\n".join(group))), [], []))
            continue
        rows = [
            [marking.of(cell) for cell in _cells(line)] for line in group if line.strip() and not _RULE.fullmatch(line)
        ]
        titles = [_plain(each).strip() for each in _cells(heading)] if heading and not found else []
        width = max([len(titles), *map(len, rows)])
        # A printed table has no empty cells, and its figures stand on the right.
        rows = [[*row[:1], *[[]] * (width - len(row)), *row[1:]] if is_printed else row for row in rows]
        found.append(QuotedBlock([], titles, rows))
    return found


def in_one_line(citation: Citation) -> str:
    """For a cell or a terminal, in which a row's figures follow their headings."""
    parts = []
    for each in blocks_of(citation):
        parts.append("".join(piece for piece, is_quoted in each.prose if is_quoted))
        for row in each.rows:
            cells = zip(
                [*each.heading, *[""] * len(row)], ("".join(piece for piece, _ in cell) for cell in row), strict=False
            )
            parts.append("; ".join(f"{title}: {text}" if title else text for title, text in cells if text))
    return one_line(" ".join(parts))


def without_tags(text: str) -> str:
    return re.sub(INGEST_TAGS, lambda tag: " " * tag[0].startswith("<br"), text)


def _plain(text: str) -> str:
    return without_tags(text).replace("**", "")


def _marked_lines(citation: Citation) -> tuple[str, list[str]]:
    """The heading of the table that it begins in, and its lines with the quote between two marks."""
    marked = f"{_OPEN}{citation.quote}{_CLOSE}"
    if citation.table:
        _, heading, rows = citation.table.split("\n", 2)
        if not heading or ("|" in rows and len(_cells(heading)) != len(_cells(rows.partition("\n")[0]))):
            heading = citation.heading
        return "" if heading in rows else heading, rows.replace(citation.quote, marked, 1).split("\n")
    if any(spot.lines for spot in citation.spots):  # On a drawing, the next line may be another label altogether.
        before, after = citation.before.rpartition("\n\n")[2], citation.after.partition("\n\n")[0]
    else:
        before, after = _SECTION_OR_ROW.split(citation.before)[-1], _SECTION_OR_ROW.split("." + citation.after)[0][1:]
    return citation.heading, (before.lstrip() + marked + after.rstrip()).split("\n")


def _cells(row: str) -> list[str]:
    if "|" not in row:
        return re.split(r" {2,}", row.strip())
    # A quote may take in the outer bars.
    inner = re.sub(rf"^(\s*{_OPEN}?)\s*\||(?<!\\)\|\s*({_CLOSE}?\s*)$", r"\1\2", row)
    return [cell.strip().replace("\\|", "|") for cell in _BAR.split(inner)]


class _Marking:
    """Follows a quote from one cell or paragraph into the next."""

    _is_open = False

    def of(self, text: str) -> Text:
        pieces = []
        for piece in re.split(f"([{_OPEN}{_CLOSE}])", _plain(text)):
            if piece in (_OPEN, _CLOSE):
                self._is_open = piece == _OPEN
            elif piece:
                pieces.append((piece, self._is_open))
        return pieces
