"""What a converter makes of a file: passages of markdown with their places, and a list of what was not read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from costscout.ingest.drawings.pages import PageJob
from costscout.ingest.schedules.grids.printed.pieces import PrintedPage
from costscout.ingest.schedules.source import Sheets

# Amounts and dates also begin lines, so no part has three digits after a dot or four at the end.
_CLAUSE = re.compile(r"(?:§ ?)?((?:[A-Z]\.?)?\d{1,3}(?:\.\d{1,2}){0,5})[.)]?[ \t]+(\w)")
_PICTURE = re.compile(r"\[picture[^][]*]")


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    place: str = ""
    """`page 12`, `clause 7.3`, `slide 4` or `sheet Prices, row 17`."""
    level: int = 0
    """1 to 6 for a heading, whose `text` has no hash marks."""
    table_head: str = ""
    """The table's titles, on each row below them. They are repeated if a document has to begin with this row."""


@dataclass(slots=True)
class Extraction:
    passages: list[Passage] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    """Why parts of the file are missing."""
    notices: list[str] = field(default_factory=list)
    pages: list[str] | None = None
    """A PDF's layout text, which price schedules are read from."""
    printed: Sequence[PrintedPage] = ()
    """Its pages with the places of their words, if it looks like a schedule throughout."""
    sheets: Sheets | None = None
    """A workbook's grids, which price schedules are read from."""
    to_look_at: list[PageJob] = field(default_factory=list)
    """The pages that may show more than their text holds."""


ENCRYPTED = "encrypted; save a copy without the password"


def squeezed(text: str) -> str:
    return " ".join(text.split())


def table_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(squeezed(cell).replace("|", "\\|") for cell in cells) + " |"


def table(rows: Sequence[Sequence[str]], places: Iterable[str] = ()) -> Iterator[Passage]:
    """One passage for each row, the first being the head. Columns that are empty throughout are left out."""
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell.strip()})
    places, head = iter(places), ""
    for row in rows:
        place = next(places, "")
        if not any(map(str.strip, row)):
            continue
        line = table_row(row[column] if column < len(row) else "" for column in used)
        if head:
            yield Passage(line, place, table_head=head)
        else:
            head = f"{line}\n{table_row(['---'] * len(used))}"
            yield Passage(head, place)


def clause_number(passage: Passage) -> str | None:
    """`7.3` for "7.3 Paving". A plain `7` counts only in a heading, as list items and quantities look the same."""
    match = _CLAUSE.match(passage.text)
    if match and (passage.level or ("." in match[1] and not match[2].islower() and not match[2].isdigit())):
        return match[1]
    return None


def placed_by_clause(passages: Iterable[Passage]) -> Iterator[Passage]:
    """For formats without pages: gives each passage that has no place its clause, or else its section."""
    place = "opening"
    for passage in passages:
        if number := clause_number(passage):
            place = f"clause {number}"
        elif passage.level:
            place = f"section {passage.text}"
        place = passage.place or place
        yield replace(passage, place=place)


def show_pages(numbers: Sequence[int]) -> str:
    """`pages 1-3, 7`, from numbers in rising order."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    spans = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
    return f"{'page' if len(numbers) == 1 else 'pages'} {spans}"


def picture(description: str | None) -> str:
    """What stands in the text where a picture was, so that a reader knows that something is there."""
    return f"[picture: {squeezed(description)}]" if description and description.strip() else "[picture]"


def is_picture(passage: Passage) -> bool:
    return not _PICTURE.sub("", passage.text).strip()
