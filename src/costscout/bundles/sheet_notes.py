"""The notes that one issue of a drawing sheet has and another lacks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from costscout.base.text import alphanumeric, one_line
from costscout.bundles.document import Document
from costscout.bundles.sheets import note_spans, place_of_span

_ALIKE = 85  # Per cent, which leaves room for a misread letter.
_TITLE_BLOCK = 0.86  # Of the page's height.
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_WORD = re.compile(r"[^\W\d_]{3,}")


class SheetNote(NamedTuple):
    text: str
    is_worded: bool
    """False for spot levels and dimensions, which are many and mean little alone."""
    in_title_block: bool


def notes_only_on(sheet: Document, other: Document) -> list[SheetNote]:
    """The notes that `other` lacks.

    Worded notes come before spot levels, new wording before a changed figure, and large lettering before small.
    """
    from rapidfuzz.fuzz import partial_ratio

    text, words = alphanumeric(other.text), lettering(other.text)
    figures, known = set(_FIGURE.findall(other.text)), {note.text for note, _ in _notes(other)}
    ranked: dict[SheetNote, tuple[bool, bool, bool, bool, float]] = {}
    for note, height in _notes(sheet):
        own, letters = _FIGURE.findall(note.text), alphanumeric(note.text)
        if note.text in known or letters in alphanumeric(sheet.revision_note):
            continue
        is_known = partial_ratio(lettering(note.text), words, score_cutoff=_ALIKE) > 0
        if sheet.by_ocr or other.by_ocr:
            is_new = (note.is_worded and letters not in text and not is_known) or not figures.issuperset(own)
        else:
            is_new = letters not in text or not figures.issuperset(own)
        if is_new:
            is_levels = len(own) > len(_WORD.findall(note.text))
            ranked.setdefault(note, (not note.is_worded, note.in_title_block, is_levels, is_known, -height))
    return sorted(ranked, key=ranked.__getitem__)


def lettering(text: str) -> str:
    """The text's words run together, without its figures."""
    return "".join(_WORD.findall(text.casefold()))


def _notes(sheet: Document) -> Iterator[tuple[SheetNote, float]]:
    """Each note with the height of its lettering. A table's rows are notes of their own."""
    for start, end in note_spans(sheet):
        if place := place_of_span(sheet, start, end):
            text, (left, top, right, bottom) = sheet.text[start:end], place.lines[0]
            for note in text.splitlines() if text.startswith("|") else [text]:
                is_worded = len(_WORD.findall(note)) > 1
                yield (
                    SheetNote(one_line(note.strip("| ")), is_worded, top >= _TITLE_BLOCK),
                    min(bottom - top, right - left),
                )
