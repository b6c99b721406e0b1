"""A sheet's number, title and revision, from the labels of its title block and from what is usual there."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from statistics import median

from costscout.bundles.document import TitleBlock
from costscout.ingest.drawings.blocks import notes
from costscout.ingest.drawings.lettering import Box, Lettering
from costscout.ingest.drawings.rulings import Rulings
from costscout.ingest.revisions import sheet_key


def _label(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{words})(?: \(.*\))?(?:[ .:#]*$|[.:#]+ *| +(?=\S+$))")


# Labels are matched in lower case and without accents.
_NO = r"[ .-]*(?:no|nr|number|nummer|#)"
_DRAWING_NUMBER = _label(
    rf"(?:drawing|dwg|drg|plan|zeichnungs?|tegnings?|ritnings?|tekening){_NO}|(?:cislo|c\.) ?(?:vykresu|prilohy)"
    r"|(?:vykres|priloha) ?(?:cislo|c)|n(?:o|°|umero)\.? ?(?:de |du )?plano?|plano? ?n[o°]"
)
_SHEET_NUMBER = _label(rf"(?:sheet|sht|blatt)(?:{_NO})?")
_REVISION = _label(rf"(?:rev|revision|revisjon|revize|index|indice)(?:{_NO})?")
_TITLE = _label(
    r"(?:sheet|drawing|dwg\.?) (?:title|name|contents?)|title|(?:nazev|obsah) (?:vykresu|prilohy)|priloha|vykres|obsah"
    r"|planinhalt|planbezeichnung|(?:tegnings)?tittel|titulo(?: del plano)?|titre"
)
_OTHER_LABEL = re.compile(r".{1,25}:|.{1,20} (?:no|nr|id)\.?|scale|date|drawn|checked|approved|meritko|datum")
_SUBJECT = re.compile(
    r"\b(?:plans?|profiles?|details?|sections?|elevations?|notes|legends?|schedules?|index|layout|diagrams?|quantities"
    r"|abbreviations|cover|title sheet|map|specifications|rez[y]?|pudorys|situace|pohledy?|tvar|vyztuz|schnitte?"
    r"|grundriss|lageplan|ansicht|snitt|planta|alzado|coupe)\b"
)
_NOT_A_TITLE = re.compile(r"\b(?:city of|public works|department|manager|engineer(?:s|ing)?|architects?|inc|ltd|llc)\b")
_CODE = re.compile(r"(?=.*\d)[A-Z0-9]{1,8}(?: ?[-._] ?[A-Z0-9]{1,8}){0,9}[a-z]?")
_USUAL_NUMBER = re.compile(r"[A-Z]{1,3}(?:[-.]| - )?[A-Z]?\d{1,3}(?:[-.]\d{1,3}){0,4}[A-Za-z]?")
_PAPER_SIZE = re.compile(r"A[0-4]")
_REVISION_MARK = re.compile(r"[A-Z]{0,2}\d{1,3}|[A-Z]{1,2}")


def read_title_block(lines: Sequence[Lettering], rulings: Rulings, page: Box, file_name: str) -> TitleBlock:
    area = _TitleBlockArea(lines, rulings, page)
    number = area.number(file_name)
    return TitleBlock(number[0] if number else "", area.title(number[1] if number else None), area.revision())


def _plain(text: str) -> str:
    """Lower case without accents, with one character for each so that offsets hold."""
    return "".join(unicodedata.normalize("NFD", character)[0].lower()[0] for character in text)


class _TitleBlockArea:
    """The strips along the bottom and the right of the sheet, where title blocks stand."""

    def __init__(self, lines: Sequence[Lettering], rulings: Rulings, page: Box) -> None:
        self._page = page
        self._rulings = rulings
        self._usual_height = median(line.height for line in lines) if lines else 1
        self._lines = [line for line in lines if line.y > 0.8 * page.height or line.x > page.width - 0.75 * page.height]

    def number(self, file_name: str) -> tuple[str, Lettering] | None:
        scores: dict[tuple[str, Lettering], float] = {}
        for line in self._lines:
            if _USUAL_NUMBER.fullmatch(line.text) and not _PAPER_SIZE.fullmatch(line.text):
                is_in_name = f" {sheet_key(line.text)} " in f" {sheet_key(file_name)} "
                scores[line.text, line] = min(line.height / self._usual_height, 2.5) + 2 * is_in_name
        for label, weight in ((_DRAWING_NUMBER, 3), (_SHEET_NUMBER, 1.5)):
            for text, line in self._values(label):
                if _CODE.fullmatch(text):
                    scores[text, line] = scores.get((text, line), 0.5) + weight
        scores = {found: score - 5 * self._from_corner(found[1].box) for found, score in scores.items()}
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] > 1 else None

    def revision(self) -> str:
        """The mark nearest the corner.

        Marks in a table of revisions are skipped, as the nearest need not be the last.
        """
        marks = [
            (self._from_corner(line.box), mark)
            for text, line in self._values(_REVISION)
            if _REVISION_MARK.fullmatch(mark := text.removeprefix("REV").lstrip(". "))
            and not self._has_mark_beside(line)
        ]
        return min(marks)[1].replace("O", "0") if marks and min(marks)[0] < 0.4 else ""

    def title(self, number: Lettering | None) -> str:
        labels = [line for line in self._lines if self._is_label(line)]
        worded = [
            line for line in self._lines if line not in labels and re.search(r"[^\W\d_]{3}|[A-Z]-[A-Z]", line.text)
        ]
        candidates = list(notes(worded, self._rulings, overhang=-20))
        named = sorted(self._values(_TITLE, worded), key=lambda value: self._from_corner(value[1].box))
        named.sort(key=lambda value: not _SUBJECT.search(_plain(value[0])))
        for text, line in named:
            if self._from_corner(line.box) < 0.75 and len(text) > 2:
                note = next((note for note in candidates if line in note), [line])
                return " ".join([text, *(each.text for each in note[note.index(line) + 1 :])])
        scored = [(self._likeness_to_title(note, number), " ".join(line.text for line in note)) for note in candidates]
        score, text = max(scored, default=(0, ""))
        return text if score > 1 else ""

    def _likeness_to_title(self, note: Sequence[Lettering], number: Lettering | None) -> float:
        box, text = Box.around(line.box for line in note), " ".join(line.text for line in note)
        if len(note) > 4 or not 3 < len(text) <= 160 or number in note:
            return 0
        if not _SUBJECT.search(_plain(text)) and len(re.findall(r"[^\W\d_]{4,}", text)) < 2:
            return 0
        size = note[0].height / self._usual_height
        cell, numbered = self._rulings.cell_at(box.x, box.y), number and self._rulings.cell_at(number.x, number.y)
        box = cell if cell and cell.height < 3 * box.height + 100 else box  # It stands anywhere in its own cell.
        away = self._from_corner(box)
        away = (away + 1.5 * box.distance(number.box) / self._page.height) / 2.5 if number else away
        return (
            min(2 * size - 1, 1.2)
            + 0.5 * bool(cell)
            + 0.5 * bool(cell and numbered and cell.distance(numbered) < 20)
            + 1.5 * bool(_SUBJECT.search(_plain(text)))
            - 1.5 * bool(_NOT_A_TITLE.search(_plain(text)))
            - 4 * (1 - box.bottom / self._page.height) * (note[0].angle > -45)  # The project's name stands above it.
            - away * (2 if note[0].angle < -45 else 3.5)  # An upright title block runs the length of the sheet.
        )

    def _is_label(self, line: Lettering) -> bool:
        labels = (_DRAWING_NUMBER, _SHEET_NUMBER, _REVISION, _TITLE, _OTHER_LABEL)
        return any(label.fullmatch(_plain(line.text)) for label in labels)

    def _values(self, label: re.Pattern[str], among: Sequence[Lettering] = ()) -> Iterator[tuple[str, Lettering]]:
        """What follows each such label on its line, or else stands nearest to it below or on the right."""
        for line in self._lines:
            if not (found := label.match(_plain(line.text))):
                continue
            if rest := line.text[found.end() :]:
                yield rest, line
                continue
            cell = self._rulings.cell_at(line.x, line.y)
            near = [
                (self._rulings.cell_at(other.x, other.y) != cell, line.box.distance(other.box), other.text, index)
                for index, other in enumerate(among or self._lines)
                if other is not line and self._may_be_value(line, other, cell)
            ]
            if near:
                value = (among or self._lines)[min(near)[-1]]
                yield value.text, value

    def _may_be_value(self, label: Lettering, value: Lettering, cell: Box | None) -> bool:
        one, other = label.box, value.box
        if cell and cell.holds(value.x, value.y):
            return other.bottom > one.top and one.distance(other) < 25 * label.height
        reach = 1 if cell else 3
        is_below = other.y > one.bottom and other.left < one.right and other.right > one.left
        is_beside = other.left > one.x and other.top < one.y < other.bottom
        return (is_below or is_beside) and one.distance(other) < reach * 2.5 * max(label.height, value.height)

    def _has_mark_beside(self, mark: Lettering) -> bool:
        return any(
            line is not mark
            and _REVISION_MARK.fullmatch(line.text)
            and len(line.text) == len(mark.text)
            and abs(line.x - mark.x) < mark.height
            and abs(line.y - mark.y) < 3 * mark.height
            for line in self._lines
        )

    def _from_corner(self, box: Box) -> float:
        return math.hypot(self._page.right - box.right, self._page.bottom - box.bottom) / self._page.height
