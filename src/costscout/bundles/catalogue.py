"""What is known of each file without reading it again. A large bundle keeps this in the cache, keyed by file stamps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from costscout import __version__
from costscout.base.digests import digest
from costscout.base.errors import Unreadable
from costscout.base.file_names import DATA_FILES, INDEX
from costscout.bundles.cache import cache_for, recall, store
from costscout.bundles.document import Document, parse_document
from costscout.bundles.folder import Unread, is_reserved, list_files, read_bytes, text_of
from costscout.bundles.front_matter import split_front_matter

_LAYOUT = f"{__version__}/2"
# Up to here, reading a bundle anew is as quick as a cache, and a portfolio of them leaves nothing behind.
_SMALL_FILES = 40
_SMALL_BYTES = 200_000


class CatalogueRow(NamedTuple):
    """One file in the catalogue."""

    stamp: int | None
    digest: str
    title: str = ""
    description: str = ""
    size: int = 0
    superseded: bool = False
    notice: str | None = None
    is_sheet: bool = False


@dataclass(frozen=True, slots=True)
class Catalogue:
    rows: dict[str, Sequence[Any]]
    """Rows as the cache holds them, by sorted path. A search looks at a handful, so each is typed on demand."""
    unread: list[Unread]
    hidden: list[str]
    cache: Path | None

    def row(self, path: str) -> CatalogueRow:
        return CatalogueRow._make(self.rows[path])

    def digests(self, paths: Iterable[str]) -> list[str]:
        return [self.rows[path][1] for path in paths]


def read_catalogue(root: Path) -> Catalogue:
    listing = list_files(root)
    small = len(listing.stamps) <= _SMALL_FILES and listing.size <= _SMALL_BYTES
    cache = None if small else cache_for(root)
    manifest = recall(cache / "manifest") if cache else None
    known = manifest["rows"] if manifest and manifest["layout"] == _LAYOUT else {}

    rows: dict[str, Sequence[Any]] = {}
    refreshed = False
    for path in sorted(listing.stamps):
        stamp, row = listing.stamps[path], known.get(path)
        if row is None or stamp is None or row[0] != stamp:
            try:
                row = tuple(_read_row(root, path, stamp))
            except Unreadable as error:
                listing.unread.append(Unread(path, str(error)))
                continue
            refreshed = True
        rows[path] = row
    if cache and (refreshed or len(rows) != len(known)):
        store(cache / "manifest", {"layout": _LAYOUT, "rows": rows})
    return Catalogue(rows, sorted(listing.unread), sorted(listing.hidden), cache)


def _read_row(root: Path, path: str, stamp: int | None) -> CatalogueRow:
    content = read_bytes(root, path)
    if path in DATA_FILES:
        return CatalogueRow(stamp, digest(content))
    document = parse_document(path, content)
    # The headings of an index name its sections, so only its front matter can name the bundle.
    title = split_front_matter(text_of(content))[0].text("title") if path == INDEX else document.title
    size, is_sheet = len(document.text), document.sheet is not None
    return CatalogueRow(
        stamp, document.digest, title, document.description, size, document.superseded, _notice(document), is_sheet
    )


def _notice(document: Document) -> str | None:
    if document.problem:
        return f"{document.path}: the front matter {document.problem}, so it is read as text."
    if is_reserved(document.path) and _has_prose(document.text):
        return f"{document.path} has a reserved name, so it is not searched or quoted. Rename it if it is a document."
    return None


def _has_prose(text: str) -> bool:
    """Whether there is more than the headings and bullets of an index or a log, and a line or two to open it."""
    return sum(len(line) for line in text.splitlines() if not line.lstrip().startswith(("#", "* ", "- "))) > 400
