"""When and why a sheet was revised, from its table of revisions."""

import re
from collections.abc import Iterator, Sequence

from costscout.base.text import one_line
from costscout.ingest.drawings.lettering import Lettering

_DATE_LABEL = re.compile(r"(?:date|datum|dato|fecha)[.:]?", re.IGNORECASE)
_NOTE_LABEL = re.compile(
    r"(?:revision |issue )?(?:description|details?)|revisions?|amendments?|remarks|(?:art der )?änderung(?:en)?"
    r"|beskrivelse|descripci[oó]n|modifications?|popis(?: změny)?",
    re.IGNORECASE,
)
_DATE = re.compile(
    r"(?:(?:\d\d?|20\d\d)[./-] ?(?:\d\d?|[A-Za-z]{3})[./-] ?|\d\d?/|(?:\d\d? )?[A-Za-z]{3,9} (?=20))(?:20)?\d\d"
)
_MARK = re.compile(r"[A-Z]?\d{1,2}|[A-Z]")
# In heights of the text.
_ROW_GAP, _DATE_WIDTH, _TABLE_WIDTH = 6, 5, 40


def revision_note(lines: Sequence[Lettering], revision: str) -> str:
    """The date and reason of `revision`, such as "4/22/22 UTILITY CONFLICT REDESIGN". Empty if no row fits."""
    level = [line for line in lines if abs(line.angle) < 5]
    for head in (line for line in level if _DATE_LABEL.fullmatch(line.text)):
        labels = [line for line in _beside(head, level, _TABLE_WIDTH) if _NOTE_LABEL.fullmatch(line.text)]
        if not labels:
            continue
        label = min(labels, key=lambda line: abs(line.x - head.x))
        for date in reversed(list(_dates(head, level))):  # The table grows away from its head.
            row = _beside(date, level, _TABLE_WIDTH)
            marks = [each for each in _beside(date, row, 2 * _DATE_WIDTH) if _MARK.fullmatch(each.text)]
            if marks and revision not in (each.text.lstrip("0") or "0" for each in marks):
                break
            worded = [each for each in row if re.search(r"[^\W\d]{3}", each.text) and _is_between(each, head, label)]
            note = min(worded, key=lambda each: abs(each.x - label.x), default=None)
            return one_line(f"{date.text} {note.text if note else ''}", 120)
    return ""


def _beside(line: Lettering, others: Sequence[Lettering], reach: float) -> list[Lettering]:
    level = (each for each in others if each is not line and abs(each.y - line.y) < 0.7 * line.height)
    return [each for each in level if each.box.distance(line.box) < reach * line.height]


def _dates(head: Lettering, lines: Sequence[Lettering]) -> Iterator[Lettering]:
    """The dates in the head's column, the nearest first. One may have run together with the note beside it."""
    column = [
        line
        for line in lines
        if _DATE.match(line.text) and abs(line.box.left - head.box.left) < _DATE_WIDTH * head.height
    ]
    last = head
    for line in sorted(column, key=lambda line: abs(line.y - head.y)):
        if abs(line.y - last.y) < _ROW_GAP * head.height and (last is head or (line.y > head.y) == (last.y > head.y)):
            yield (last := line)


def _is_between(line: Lettering, head: Lettering, label: Lettering) -> bool:
    """Whether it begins in the label's column, since a note is set to the left and its label often in the middle."""
    return head.x < line.box.left < label.box.right if head.x < label.x else line.box.left < label.box.right < head.x
