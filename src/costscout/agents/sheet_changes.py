"""What the revisions of a drawing sheet changed, since a bill often still measures the first issue."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from costscout.agents.project_view import ProjectView
from costscout.base.text import listed, one_line
from costscout.bundles.document import Document
from costscout.bundles.sheet_notes import lettering, notes_only_on
from costscout.bundles.sheets import Sheet
from costscout.ingest.revisions import precedes

_MOST_SHEETS = 12
_MOST_ADDED, _MOST_DROPPED, _NOTE_LENGTH = 3, 2, 60


class SheetChanges(NamedTuple):
    rows: list[str]
    left_out: int
    paths: list[str]
    """The documents whose text the rows show."""


def sheet_changes(project: ProjectView) -> SheetChanges:
    issues = defaultdict(list)
    for sheet in project.sheets:
        issues[sheet.superseded_by or sheet.path].append(sheet)
    revised = [sheet for sheet in project.sheets if len(issues[sheet.path]) > 1]
    shown = revised[:_MOST_SHEETS]
    paths = [issue.path for sheet in shown for issue in issues[sheet.path]]
    rows = [_row(project, sheet, issues[sheet.path]) for sheet in shown]
    return SheetChanges(rows, len(revised) - len(shown), paths)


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
    by_words: dict[str, str] = {}
    for note in notes_only_on(sheet, other):
        if note.is_worded and not note.in_title_block:
            by_words.setdefault(lettering(note.text), f'"{one_line(note.text, _NOTE_LENGTH)}"')
    return list(by_words.values())
