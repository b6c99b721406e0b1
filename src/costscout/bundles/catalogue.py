"""What is known of each file without reading it again. A large bundle caches this with the files' stamps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import orjson

from costscout import __version__
from costscout.base.digests import digest
from costscout.base.errors import Unreadable
from costscout.base.file_names import DATA_FILES, INDEX
from costscout.bundles.cache import cache_for, recall, store
from costscout.bundles.document import Document, parse_document
from costscout.bundles.folder import FileListing, Unread, is_document, is_reserved, list_files, read_bytes, text_of
from costscout.bundles.front_matter import split_front_matter

_FILE = "catalogue"  # Release 0.4 keeps another shape under the name "manifest", and would fail on this one.
_LAYOUT = f"{__version__}/3"
# Up to here, reading a bundle anew is as quick as a cache, and a portfolio of them leaves nothing behind.
_SMALL_FILES = 40
_SMALL_BYTES = 200_000


class CatalogueRow(NamedTuple):
    digest: str
    title: str = ""
    description: str = ""
    size: int = 0
    superseded: bool = False
    notice: str | None = None
    is_sheet: bool = False


@dataclass(frozen=True, slots=True)
class Catalogue:
    rows: dict[str, str]
    """Each file's row as JSON, by sorted path. A search looks at a handful, so a row is parsed only when it is used."""
    documents: Sequence[str]
    """The sorted paths of the files that are searched and quoted."""
    contents: str
    """The `contents_digest` of those documents."""
    unread: list[Unread]
    hidden: list[str]
    cache: Path | None
    just_read: dict[str, Document]
    """The documents that had to be read for this catalogue, kept so that indexing need not read them again."""

    def row(self, path: str) -> CatalogueRow:
        return _parse_row(self.rows[path])


class _Stored(NamedTuple):
    """What the cache holds. It is laid out so that opening an unchanged bundle does no work for each file."""

    rows: dict[str, str]
    stamps: list[int | None]
    """In the order of the rows."""
    not_documents: Sequence[int] = ()
    """The positions of indexes, logs and data files among the rows."""
    listing: str = ""
    contents: str = ""


def contents_digest(paths: Iterable[str], digests: Iterable[str]) -> str:
    return digest("\n".join((*paths, *digests)).encode())


def read_catalogue(root: Path) -> Catalogue:
    listing = list_files(root)
    small = len(listing.stamps) <= _SMALL_FILES and listing.size <= _SMALL_BYTES
    cache = None if small else cache_for(root)
    stored = recall(cache / _FILE) if cache else None
    known = _Stored(*stored[1:]) if stored and stored[0] == _LAYOUT else _Stored({}, [])

    just_read: dict[str, Document] = {}
    # A file that is too fresh for a stamp, or could not be read and so has no row, is read at every opening.
    is_complete = len(known.rows) == len(listing.stamps) and None not in known.stamps
    if not is_complete or known.listing != _listing_digest(listing):
        earlier, known = known, _refreshed(known, root, listing, just_read)
        if cache and known != earlier:
            store(cache / _FILE, [_LAYOUT, *known])
    documents = list(known.rows)
    for position in reversed(known.not_documents):
        del documents[position]
    unread, hidden = sorted(listing.unread), sorted(listing.hidden)
    return Catalogue(known.rows, tuple(documents), known.contents, unread, hidden, cache, just_read)


def _refreshed(known: _Stored, root: Path, listing: FileListing, just_read: dict[str, Document]) -> _Stored:
    """Reads the files whose stamps have changed. It adds to `just_read`, and to the listing's unread files."""
    known_stamps, rows = dict(zip(known.rows, known.stamps, strict=True)), {}
    for path, stamp in sorted(listing.stamps.items()):
        if stamp is not None and stamp == known_stamps.get(path):
            rows[path] = known.rows[path]
            continue
        try:
            row, document = _read_row(root, path)
        except Unreadable as error:
            listing.unread.append(Unread(path, str(error)))
            continue
        rows[path] = orjson.dumps(tuple(row)).decode()
        if document:
            just_read[path] = document
    documents = list(filter(is_document, rows))
    return _Stored(
        rows,
        stamps=[listing.stamps[path] for path in rows],
        not_documents=[position for position, path in enumerate(rows) if not is_document(path)],
        listing=_listing_digest(listing),
        contents=contents_digest(documents, (_parse_row(rows[path]).digest for path in documents)),
    )


def _listing_digest(listing: FileListing) -> str:
    return digest(orjson.dumps(listing.stamps))


def _parse_row(row: str) -> CatalogueRow:
    return CatalogueRow._make(orjson.loads(row))


def _read_row(root: Path, path: str) -> tuple[CatalogueRow, Document | None]:
    content = read_bytes(root, path)
    if path in DATA_FILES:
        return CatalogueRow(digest(content)), None
    document = parse_document(path, content)
    # The headings of an index name its sections, so only its front matter can name the bundle.
    title = split_front_matter(text_of(content))[0].text("title") if path == INDEX else document.title
    size, is_sheet = len(document.text), document.sheet is not None
    row = CatalogueRow(
        document.digest, title, document.description, size, document.superseded, _notice(document), is_sheet
    )
    return row, document


def _notice(document: Document) -> str | None:
    if document.problem:
        return f"{document.path}: the front matter {document.problem}, so it is read as text."
    if is_reserved(document.path) and _has_prose(document.text):
        return f"{document.path} has a reserved name, so it is not searched or quoted. Rename it if it is a document."
    return None


def _has_prose(text: str) -> bool:
    """Whether there is more than the headings and bullets of an index or a log, and a line or two to open it."""
    return sum(len(line) for line in text.splitlines() if not line.lstrip().startswith(("#", "* ", "- "))) > 400
