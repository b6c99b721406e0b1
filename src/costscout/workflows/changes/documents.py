"""Pairing the files and sheets of the old issue with those of the new, and finding where they differ."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import PurePosixPath

from costscout.base.text import listed
from costscout.bundles.differences import differences
from costscout.bundles.document import Document
from costscout.bundles.sheet_notes import SheetNote, notes_only_on
from costscout.ingest.revisions import sheet_key
from costscout.results.changes import Difference, DocumentChange, DocumentChangeKind
from costscout.workflows.changes.originals import FileOrSheet

_LEAST_SHARED = 0.5
_MOST_HOLDERS = 5
_MOST_FIGURES = 30
_SAME_NOTE = 60  # per cent


def compare_documents(
    old: Sequence[FileOrSheet], new: Sequence[FileOrSheet], *, are_one_file: bool
) -> list[DocumentChange]:
    """`are_one_file` says that each side is a single file, which the user holds to be the same document."""
    before, after, pairs = dict.fromkeys(old), dict.fromkeys(new), {}

    def pair(earlier: FileOrSheet, later: FileOrSheet) -> None:
        pairs[later] = earlier
        del before[earlier], after[later]

    def pair_by(key: Callable[[FileOrSheet], Hashable]) -> None:
        waiting: defaultdict[Hashable, deque[FileOrSheet]] = defaultdict(deque)
        for entry in before:
            waiting[bool(entry.sheet), key(entry)].append(entry)
        for entry in list(after):
            if (own := key(entry)) and (alike := waiting.get((bool(entry.sheet), own))):
                pair(alike.popleft(), entry)

    pair_by(lambda entry: (entry.file, _number(entry), entry.wording.whole.text))
    pair_by(lambda entry: entry.wording.whole.text.strip() and (_number(entry), entry.wording.whole.text))
    pair_by(lambda entry: (entry.file, _number(entry), entry.wording.key))
    pair_by(lambda entry: entry.wording.key and (_number(entry), entry.wording.key))
    pair_by(lambda entry: _number(entry) and (entry.file, _number(entry)))
    pair_by(_number)
    pair_by(lambda entry: not entry.sheet and (entry.holds_bill or are_one_file))
    pair_by(lambda entry: not entry.sheet and entry.file)
    for earlier, later in _most_alike(list(before), list(after)):
        pair(earlier, later)
    pair_by(lambda entry: not _number(entry) and (PurePosixPath(entry.file).name, _page(entry)))

    # A file that could not be read may well hold what seems to have come or gone.
    gone, come = ({entry.file for entry in side if entry.unread} for side in (new, old))
    found = [_changed(pairs[entry], entry) if entry in pairs else _unpaired("added", entry, come) for entry in new]
    found += (_unpaired("removed", entry, gone) for entry in before)
    return [each for each in found if each]


def _number(entry: FileOrSheet) -> str:
    return sheet_key(entry.sheet.sheet.number) if entry.sheet and entry.sheet.sheet else ""


def _page(entry: FileOrSheet) -> str:
    return entry.sheet.places[0][1] if entry.sheet and entry.sheet.places else ""


def _most_alike(old: Sequence[FileOrSheet], new: Sequence[FileOrSheet]) -> Iterator[tuple[FileOrSheet, FileOrSheet]]:
    """Pairs files that were both renamed and revised, by their phrases. Sheets with two numbers are never paired."""
    if not (old and new):
        return
    phrases = {entry: entry.wording.phrases() for entry in (*old, *new)}
    holders = defaultdict(list)
    for entry in old:
        for phrase in phrases[entry]:
            holders[phrase].append(entry)
    shares = []
    for later in new:
        sharing = (found for phrase in phrases[later] if len(found := holders.get(phrase, ())) <= _MOST_HOLDERS)
        for earlier, _ in Counter(entry for found in sharing for entry in found).most_common(_MOST_HOLDERS):
            share = len(phrases[earlier] & phrases[later]) / max(len(phrases[earlier]), len(phrases[later]))
            is_comparable = bool(earlier.sheet) == bool(later.sheet) and not (_number(earlier) and _number(later))
            if is_comparable and share >= _LEAST_SHARED:
                shares.append((share, earlier, later))
    taken: set[FileOrSheet] = set()
    for _, earlier, later in sorted(shares, key=lambda each: (-each[0], each[1].file, each[2].file)):
        if taken.isdisjoint((earlier, later)):
            taken |= {earlier, later}
            yield earlier, later


def _unpaired(kind: DocumentChangeKind, entry: FileOrSheet, unread_in_other: set[str]) -> DocumentChange | None:
    if entry.file in unread_in_other or (entry.holds_bill and not entry.wording.key):
        return None
    if entry.sheet and entry.sheet.lines:
        notes = notes_only_on(entry.sheet, Document("", "", ""))
        passages = [
            Difference("", each.text, "", _page(entry)) for each in notes if each.is_worded and not each.in_title_block
        ]
    else:
        passages = entry.wording.passages()
    if kind == "removed":
        passages = [Difference(each.after, "", each.new_place, "") for each in passages]
    return _described(kind, entry, None, passages)


def _changed(old: FileOrSheet, new: FileOrSheet) -> DocumentChange | None:
    if old.unread or new.unread:
        return None
    if old.sheet and new.sheet and old.sheet.lines and new.sheet.lines:
        found = list(_notes_changed(old, new))
    else:
        found = [] if old.wording.whole.text == new.wording.whole.text else list(differences(old.wording, new.wording))
    change = _described("changed", new, old, found)
    is_revised = bool(change.revision) and change.revision != change.old_revision
    if found or is_revised:
        return change
    # The rows of a bill were left out, so its file may differ after all.
    return _described("renamed", new, old, []) if old.file != new.file and not new.holds_bill else None


def _notes_changed(old: FileOrSheet, new: FileOrSheet) -> Iterator[Difference]:
    """Pairs each new note with the most similar old one. Bare figures and the title block make one entry each."""
    from rapidfuzz import fuzz, process

    assert old.sheet and new.sheet
    dropped, added = _by_kind(notes_only_on(old.sheet, new.sheet)), _by_kind(notes_only_on(new.sheet, old.sheet))
    left = dropped.pop("", [])
    for note in added.pop("", []):
        nearest = process.extractOne(note, left, scorer=fuzz.ratio, score_cutoff=_SAME_NOTE)
        earlier = left.pop(nearest[2]) if nearest else ""
        yield Difference(earlier, note, _page(old) * bool(earlier), _page(new))
    yield from (Difference(note, "", _page(old), "") for note in left)
    for kind in sorted(dropped.keys() | added.keys()):
        was, now = (listed(side[kind], _MOST_FIGURES, "; ") for side in (dropped, added))
        yield Difference(was, now, f"{_page(old)}, {kind}" * bool(was), f"{_page(new)}, {kind}" * bool(now))


def _by_kind(notes: Sequence[SheetNote]) -> defaultdict[str, list[str]]:
    kinds = defaultdict(list)
    for note in notes:
        kind = "title block" if note.in_title_block else "" if note.is_worded else "figures and labels"
        kinds[kind].append(note.text)
    return kinds


def _described(
    kind: DocumentChangeKind, entry: FileOrSheet, old: FileOrSheet | None, found: list[Difference]
) -> DocumentChange:
    sheet, earlier = entry.sheet, old and old.sheet
    block = sheet.sheet if sheet else None
    return DocumentChange(
        change=kind,
        file=entry.file,
        old_file=old.file if old else None,
        sheet=(block.number or _page(entry)) if block else None,
        title=block.title if block else "",
        revision=block.revision if block else "",
        old_revision=earlier.sheet.revision if earlier and earlier.sheet else "",
        revision_note=sheet.revision_note if sheet else "",
        by_ocr=any(each.by_ocr for each in (sheet, earlier) if each),
        unread=entry.unread,
        passages=found,
    )
