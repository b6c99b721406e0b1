"""A bundle's documents, put together again as the files and sheets that people know."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from costscout.bundles.bundle import Bundle
from costscout.bundles.document import Document
from costscout.bundles.wording import PARAGRAPH, Wording
from costscout.costing.baseline import Baseline
from costscout.costing.items import words
from costscout.ingest.formats import Format, format_of
from costscout.ingest.paths import SCHEDULE_FOLDER
from costscout.workflows.changes.sides import OpenedSide

_FIGURE_CELL = re.compile(r"\| [^\w|]*\d[\d., ]*[^\w|]* \|")
_ITEM_FACTS = re.compile(r"(?:Quantity|Unit|Rate|Amount): |#+ |\|")
_COLUMN_NAME = re.compile(r" '(.+?)'(?=, |$)")
_ROW = re.compile(r"(?:^|, )(?:row|line) \d+.*")


@dataclass(frozen=True, eq=False)
class FileOrSheet:
    """One sheet of drawings, or the rest of a file."""

    file: str
    wording: Wording
    sheet: Document | None = None
    unread: str = ""
    """Why nothing could be read of it."""
    holds_bill: bool = False


def originals_of(side: OpenedSide, bills: Sequence[Baseline]) -> list[FileOrSheet]:
    """The side's files and sheets, without superseded issues and without the text that the lines of `bills` cover."""
    bundle, files = side.bundle, _documents_by_file(side.bundle)
    places = _places_of(bills, files)
    columns = {name for bill in bills if bill.origin for name in _COLUMN_NAME.findall(bill.origin.columns)}
    originals: list[FileOrSheet] = []
    for file, documents in files.items():
        current = [each for each in documents if not each.superseded]
        originals += (FileOrSheet(file, Wording([each]), each) for each in current if each.sheet)
        if parts := [each for each in current if not each.sheet]:
            wording = Wording(parts)
            if file in places:
                are_items = format_of(file) is Format.ITEMS or parts[0].path.startswith(f"{SCHEDULE_FOLDER}/")
                wording = wording.without(_bill_in(wording.whole, places[file], columns, side, are_items=are_items))
            originals.append(FileOrSheet(file, wording, holds_bill=file in places))
    reasons = {each.file: each.reason for each in bundle.unread if each.file not in files}
    return originals + [FileOrSheet(file, Wording([]), unread=reason) for file, reason in reasons.items()]


def _documents_by_file(bundle: Bundle) -> dict[str, list[Document]]:
    left = dict.fromkeys(bundle.paths(), True)
    made = {file: [path for path in paths if left.pop(path, False)] for file, paths in bundle.parts_by_file.items()}
    files = defaultdict(list, {file: list(map(bundle.document, paths)) for file, paths in made.items() if paths})
    whole = set(files)
    for document in map(bundle.document, left):
        # A table of prices is in the bundle twice: as it stands, and item by item.
        if not (document.source in whole and document.path.startswith(f"{SCHEDULE_FOLDER}/")):
            files[document.source or document.path].append(document)
    return files


def _places_of(bills: Sequence[Baseline], names: Iterable[str]) -> dict[str, set[str]]:
    """The sheets or pages that the lines stand on, by file."""
    files = sorted(names, key=len, reverse=True)
    places = defaultdict(set)
    for source in {_ROW.sub("", line.source) for bill in bills for line in bill.lines if line.source}:
        if file := next((each for each in files if (source + ",").startswith(f"{each},")), None):
            places[file].add(source.removeprefix(file).removeprefix(", "))
    return places


def _bill_in(
    whole: Document, places: set[str], columns: set[str], side: OpenedSide, *, are_items: bool
) -> Iterator[tuple[int, int]]:
    """The spans of text that hold the bill's figures and column names, but not its notes, headings or long texts."""
    lines = side.bill.lines if side.bill else ()
    descriptions = {tuple(words(line.description)) for line in lines} if are_items else set()
    for found in PARAGRAPH.finditer(whole.text):
        if are_items:
            is_bill = _ITEM_FACTS.match(found[0]) or tuple(words(found[0])) in descriptions
        elif is_bill := _ROW.sub("", whole.marker_at(found.start())) in places:
            is_head = len(columns.intersection(map(str.strip, found[0].split("|")))) > 2
            is_bill = is_head or _FIGURE_CELL.search(found[0]) or not found[0].startswith("|")
        if is_bill:
            yield found.span()
