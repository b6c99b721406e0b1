"""Plain text."""

import re
from collections.abc import Iterator
from pathlib import Path

from costscout.base.decoding import decode
from costscout.base.errors import Unreadable
from costscout.ingest.passages import Extraction, Passage, clause_number, squeezed, table_row

CLAUSE_MARK = re.compile(r"\(?(?:\d{1,2}|[A-Za-z])[.)]|\d{1,3}(?:\.\d{1,3})+\.?")

_COLUMN_GAP = re.compile(r" {2,}|\t")
_HEADING_LENGTH = 80
_WORDS_IN_PROSE = 8


def extract(path: Path, encoding: str | None) -> Extraction:
    text, notices = read_text(path, encoding)
    passages = [as_passage(lines, f"line {number}") for number, lines in paragraphs(text.split("\n"))]
    return Extraction(passages, notices=notices)


def read_text(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    """The text with line feeds as its only line ends, and any notice about its encoding."""
    text, notices = decode(path.read_bytes(), encoding)
    if "\0" in text:
        raise Unreadable("not text in a known encoding; name its encoding")
    return text.replace("\r\n", "\n").replace("\r", "\n"), notices


def paragraphs(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each run of lines with the number of its first. A blank line ends a run, and so does a new clause."""
    run: list[str] = []
    for number, line in enumerate([*lines, ""], 1):
        if run and (not line.strip() or clause_number(Passage(line.strip()))):
            yield number - len(run), run
            run = []
        if line.strip():
            run.append(line)


def cells(line: str) -> list[str]:
    """The columns of a line that is laid out with spaces or tabs."""
    return line.split("\t") if "\t" in line.strip() else _COLUMN_GAP.split(line.strip())


def as_passage(lines: list[str], place: str) -> Passage:
    """Lines in columns become table rows, and a short numbered line that stands alone becomes a heading."""
    text = "\n".join(
        table_row(row) if len(row := cells(line)) > 2 and not _is_justified(lines, index) else squeezed(line)
        for index, line in enumerate(lines)
    )
    if len(lines) == 1 and len(text) <= _HEADING_LENGTH and text[-1] not in ".,:;":
        number = clause_number(Passage(text, level=1))
        if number and text.partition(" ")[2][:1].isupper():
            return Passage(text, place, level=min(number.count(".") + 1, 6))
    return Passage(text, place)


def _is_justified(lines: list[str], index: int) -> bool:
    """Prose with wide spaces: the sentence runs on over them, and the lines around have theirs elsewhere."""
    line = lines[index]
    if "\t" in line.strip() or len(line.split()) < _WORDS_IN_PROSE:
        return False
    row = cells(line)
    row = row[1:] if CLAUSE_MARK.fullmatch(row[0]) else row
    has_figure = any(re.search(r"\d", cell) and len(cell.split()) < 3 for cell in row)
    if has_figure or 2 * sum(cell[0].islower() for cell in row[1:]) < len(row) - 1:
        return False
    around = (*lines[max(index - 1, 0) : index], *lines[index + 1 : index + 2])
    return all(_columns(other) != _columns(line) for other in around)


def _columns(line: str) -> list[int]:
    return [gap.end() for gap in _COLUMN_GAP.finditer(line.rstrip()) if gap.start()]


def laid_out(text: str, place: str = "") -> list[Passage]:
    return [as_passage(paragraph, place) for _, paragraph in paragraphs(text.splitlines())]
