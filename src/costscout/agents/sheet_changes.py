"""What the revisions of a drawing sheet changed, since a bill often still measures the first issue."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from costscout.agents.project_view import ProjectView
from costscout.base.text import alphanumeric, listed, one_line
from costscout.bundles.document import Document
from costscout.bundles.sheets import Sheet, note_spans, place_of_span
from costscout.ingest.revisions import precedes

_MOST_SHEETS = 12
_MOST_ADDED, _MOST_DROPPED, _NOTE_LENGTH = 3, 2, 60
_ALIKE = 85  # Per cent, which leaves room for a misread letter.
_TITLE_BLOCK = 0.86  # Of the page's height.
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_WORD = re.compile(r"[^\W\d_]{3,}")


class SheetChanges(NamedTuple):
    rows: list[str]
    left_out: int
    paths: list[str]
    """The documents whose text the rows show."""


def sheet_changes(project: ProjectView) -> SheetChanges:
    issues = defaultdict(list)
    for sheet in project.sheets:
        issues[sheet.superseded_by or sheet.path].append(sheet)
    revised = [(sheet, issues[sheet.path]) for sheet in project.sheets if len(issues[sheet.path]) > 1]
    shown = revised[:_MOST_SHEETS]
    paths = [each.path for _, its in shown for each in its]
    return SheetChanges([_row(project, *each) for each in shown], len(revised) - len(shown), paths)


def _row(project: ProjectView, current: Sheet, issues: Sequence[Sheet]) -> str:
    first, *later = sorted(issues, key=lambda sheet: sum(precedes(each.revision, sheet.revision) for each in issues))
    documents = {sheet: project.document(sheet.path) for sheet in issues}

    def revision(sheet: Sheet) -> str:
        standing = "not tendered" * precedes(current.revision, sheet.revision)
        about = "; ".join(filter(None, [one_line(documents[sheet].revision_note, 70), standing]))
        return f"rev {one_line(sheet.revision, 10) or '?'}" + (f" ({about})" if about else "")

    old, new = documents[first], documents[later[-1] if current is first else current]
    changes = [
        f"{verb} {listed(notes, most, '; ')}"
        for verb, notes, most in (
            ("Adds", _only_on(new, old), _MOST_ADDED),
            ("Drops", _only_on(old, new), _MOST_DROPPED),
        )
        if notes
    ]
    head = f"{one_line(current.number, 20) or current.path} {', '.join(map(revision, later))}"
    return ". ".join([head, *(changes or ["No worded note differs"])])


def _only_on(sheet: Document, other: Document) -> list[str]:
    """Notes come before spot levels, new wording before a changed figure, and large lettering before small."""
    from rapidfuzz.fuzz import partial_ratio

    text, words = alphanumeric(other.text), _words(other.text)
    figures = set(_FIGURE.findall(other.text))
    ranked: dict[str, tuple[bool, bool, float]] = {}
    for note, height in _worded_notes(sheet):
        if alphanumeric(note) in text or alphanumeric(note) in alphanumeric(sheet.revision_note):
            continue
        is_known = partial_ratio(_words(note), words, score_cutoff=_ALIKE) > 0
        if not is_known or not figures.issuperset(_FIGURE.findall(note)):
            is_levels = len(_FIGURE.findall(note)) > len(_WORD.findall(note))
            ranked.setdefault(note, (is_levels, is_known, -height))
    by_words: dict[str, str] = {}
    for note in sorted(ranked, key=ranked.__getitem__):
        by_words.setdefault(_words(note), f'"{one_line(note, _NOTE_LENGTH)}"')
    return list(by_words.values())


def _worded_notes(sheet: Document) -> Iterator[tuple[str, float]]:
    """Each with the height of its lettering. Spot levels and dimensions are too many, and mean nothing alone."""
    for start, end in note_spans(sheet):
        text = sheet.text[start:end]
        if len(_WORD.findall(text)) < 2 or not (place := place_of_span(sheet, start, end)):
            continue
        left, top, right, bottom = place.lines[0]
        for note in (text.splitlines() if text.startswith("|") else [text]) if top < _TITLE_BLOCK else ():
            if len(_WORD.findall(note)) > 1:
                yield one_line(note.strip("| ")), min(bottom - top, right - left)


def _words(text: str) -> str:
    return "".join(_WORD.findall(text.casefold()))
