"""Which page of which original a document stands on, and which documents a page shows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from costscout.base.errors import Unreadable
from costscout.bundles.bundle import Bundle, NoSuchPath
from costscout.bundles.document import Document, page_number
from costscout.bundles.originals import PICTURED_SUFFIXES, Original


@dataclass(frozen=True, slots=True)
class OriginalPage:
    original: Original
    number: int
    document: Document | None
    """The document that was asked for. None if the original itself was."""
    shows: tuple[str, ...]
    """The documents that are printed on it, in any copy of the file; the file's own name where it gave none."""


def pages_of(document: Document) -> Iterator[tuple[int, int, int]]:
    """Each page's number, and where its text starts and ends."""
    ends = [*(offset for offset, _ in document.places[1:]), len(document.text)]
    for (start, marker), end in zip(document.places, ends, strict=False):
        if page := page_number(marker):
            yield page, start, end


def find_page(bundle: Bundle, path: str, number: int | None, read: Callable[[str], Document]) -> OriginalPage:
    """Finds a page of an original.

    `path` names a document, or the original itself, since a file without text has no document. `read` may refuse a
    document.
    """
    document = None if path in bundle.originals else read(path)
    original = bundle.original_of(document) if document else bundle.originals[path]
    if original is None:
        raise NoSuchPath(_why_no_original(bundle, document))
    try:
        original.open()
    except Unreadable as error:
        raise NoSuchPath(f"{original.file} cannot be shown: {error}.") from error
    if number is None:
        number = next((page for page, _, _ in pages_of(document)), 1) if document else 1
    copies = (each.file for each in bundle.originals.values() if each.kept_as == original.kept_as)
    shows = tuple(path for file in copies for path in _documents_on(bundle, file, number))
    return OriginalPage(original, number, document, shows)


def _documents_on(bundle: Bundle, file: str, number: int) -> list[str]:
    """The documents on a page. A page without text counts as part of the one before, so that it can be withheld too."""
    pages = [(page, part.path) for part in bundle.parts_of(file) for page, _, _ in pages_of(part)]
    if not pages:
        return [file]
    nearest = max((page for page, _ in pages if page <= number), default=min(pages)[0])
    return list(dict.fromkeys(path for page, path in pages if page == nearest))


def _why_no_original(bundle: Bundle, document: Document | None) -> str:
    assert document
    if PurePosixPath(document.source).suffix.lower() not in PICTURED_SUFFIXES:
        return f"{document.path} was not made from a PDF or a picture, so its text is all there is. Use read_file."
    return (
        f"This bundle does not hold {document.source}: it was made by an earlier release of costscout, or without "
        "its originals. Ingesting the pack again adds them. Go on with the text."
    )
