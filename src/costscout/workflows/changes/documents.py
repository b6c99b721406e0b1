"""Which file or sheet of the old issue is which of the new, and where they differ."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import PurePosixPath

from costscout.base.text import listed
from costscout.bundles.differences import differences
from costscout.bundles.document import Document
from costscout.bundles.sheet_notes import SheetNote, notes_only_on
from costscout.ingest.revisions import sheet_key
from costscout.results.changes import Difference, DocumentChange, DocumentChangeKind
from costscout.workflows.changes.originals import Paper

_LEAST_SHARED = 0.5
_MOST_HOLDERS = 5
_MOST_FIGURES = 30
_SAME_NOTE = 60  # per cent


def compare_documents(old: Sequence[Paper], new: Sequence[Paper], *, are_one_file: bool) -> list[DocumentChange]:
    """`are_one_file` says that each side is a single file, which the user holds to be the same document."""
    before, after, pairs = dict.fromkeys(old), dict.fromkeys(new), {}

    def pair(earlier: Paper, later: Paper) -> None:
        pairs[later] = earlier
        del before[earlier], after[later]

    def pair_by(key: Callable[[Paper], Hashable]) -> None:
        waiting: defaultdict[Hashable, deque[Paper]] = defaultdict(deque)
        for paper in before:
            waiting[bool(paper.sheet), key(paper)].append(paper)
        for paper in list(after):
            if (own := key(paper)) and (alike := waiting.get((bool(paper.sheet), own))):
                pair(alike.popleft(), paper)

    pair_by(lambda paper: (paper.file, _number(paper), paper.wording.whole.text))
    pair_by(lambda paper: paper.wording.whole.text.strip() and (_number(paper), paper.wording.whole.text))
    pair_by(lambda paper: (paper.file, _number(paper), paper.wording.key))
    pair_by(lambda paper: paper.wording.key and (_number(paper), paper.wording.key))
    pair_by(lambda paper: _number(paper) and (paper.file, _number(paper)))
    pair_by(_number)
    pair_by(lambda paper: not paper.sheet and (paper.holds_bill or are_one_file))
    pair_by(lambda paper: not paper.sheet and paper.file)
    for earlier, later in _most_alike(list(before), list(after)):
        pair(earlier, later)
    pair_by(lambda paper: not _number(paper) and (PurePosixPath(paper.file).name, _page(paper)))

    # A file that could not be read may well hold what seems to have come or gone.
    gone, come = ({paper.file for paper in side if paper.unread} for side in (new, old))
    found = [_changed(pairs[paper], paper) if paper in pairs else _alone("added", paper, come) for paper in new]
    found += (_alone("removed", paper, gone) for paper in before)
    return [each for each in found if each]


def _number(paper: Paper) -> str:
    return sheet_key(paper.sheet.sheet.number) if paper.sheet and paper.sheet.sheet else ""


def _page(paper: Paper) -> str:
    return paper.sheet.places[0][1] if paper.sheet and paper.sheet.places else ""


def _most_alike(old: Sequence[Paper], new: Sequence[Paper]) -> Iterator[tuple[Paper, Paper]]:
    """A file that was both renamed and revised keeps most of its phrases. Two numbered sheets are two sheets."""
    if not (old and new):
        return
    phrases = {paper: paper.wording.phrases() for paper in (*old, *new)}
    holders = defaultdict(list)
    for paper in old:
        for phrase in phrases[paper]:
            holders[phrase].append(paper)
    shares = []
    for later in new:
        sharing = (found for phrase in phrases[later] if len(found := holders.get(phrase, ())) <= _MOST_HOLDERS)
        for earlier, _ in Counter(paper for found in sharing for paper in found).most_common(_MOST_HOLDERS):
            share = len(phrases[earlier] & phrases[later]) / max(len(phrases[earlier]), len(phrases[later]))
            is_kin = bool(earlier.sheet) == bool(later.sheet) and not (_number(earlier) and _number(later))
            if is_kin and share >= _LEAST_SHARED:
                shares.append((share, earlier, later))
    taken: set[Paper] = set()
    for _, earlier, later in sorted(shares, key=lambda each: (-each[0], each[1].file, each[2].file)):
        if taken.isdisjoint((earlier, later)):
            taken |= {earlier, later}
            yield earlier, later


def _alone(kind: DocumentChangeKind, paper: Paper, unread_in_other: set[str]) -> DocumentChange | None:
    if paper.file in unread_in_other or (paper.holds_bill and not paper.wording.key):
        return None
    if paper.sheet and paper.sheet.lines:
        notes = notes_only_on(paper.sheet, Document("", "", ""))
        says = [
            Difference("", each.text, "", _page(paper)) for each in notes if each.is_worded and not each.in_title_block
        ]
    else:
        says = paper.wording.passages()
    if kind == "removed":
        says = [Difference(each.after, "", each.new_place, "") for each in says]
    return _described(kind, paper, None, says)


def _changed(old: Paper, new: Paper) -> DocumentChange | None:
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


def _notes_changed(old: Paper, new: Paper) -> Iterator[Difference]:
    """Each new note beside the one that it most resembles. Bare figures, and the title block, are an entry each."""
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
        kinds["title block" if note.in_title_block else "" if note.is_worded else "figures and labels"].append(
            note.text
        )
    return kinds


def _described(kind: DocumentChangeKind, paper: Paper, old: Paper | None, found: list[Difference]) -> DocumentChange:
    sheet, earlier = paper.sheet, old and old.sheet
    block = sheet.sheet if sheet else None
    return DocumentChange(
        change=kind,
        file=paper.file,
        old_file=old.file if old else None,
        sheet=(block.number or _page(paper)) if block else None,
        title=block.title if block else "",
        revision=block.revision if block else "",
        old_revision=earlier.sheet.revision if earlier and earlier.sheet else "",
        revision_note=sheet.revision_note if sheet else "",
        by_ocr=any(each.by_ocr for each in (sheet, earlier) if each),
        unread=paper.unread,
        passages=found,
    )
