"""A bundle: one project's documents, cost baseline and terms, open for reading."""

from __future__ import annotations

import json
import os
import posixpath
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from costscout.base.errors import Unreadable, UserError
from costscout.base.file_names import BASELINE, DATA_FILES, INDEX, INGEST_REPORT, PRICE_SETS, TERMS
from costscout.base.paths import extended, real_path
from costscout.base.text import one_line
from costscout.bundles.catalogue import Catalogue, contents_digest, read_catalogue
from costscout.bundles.document import Document, parse_document
from costscout.bundles.folder import (
    ORIGINALS,
    Unread,
    is_document,
    is_markdown,
    is_reserved,
    list_files,
    read_bytes,
    text_of,
)
from costscout.bundles.hits import Hit
from costscout.bundles.originals import PICTURED_SUFFIXES, Original, read_originals
from costscout.bundles.paths import folders_of, nearest, resolve

if TYPE_CHECKING:  # Each of these is imported by the first method that needs it: a command pays for what it uses.
    from costscout.bundles.index import PassageIndex
    from costscout.bundles.search import Searcher
    from costscout.costing.baseline import Baseline
    from costscout.costing.citation import Citation, Miss
    from costscout.costing.price_sets import StoredPriceSet
    from costscout.costing.proposal import Evidence
    from costscout.costing.terms import Terms

__all__ = ["Bundle", "Document", "Entry", "Hit", "NoSuchPath", "Unread", "is_bundle", "open_bundle"]

_INDEX_BULLET = re.compile(r"^[*-] \[([^\]\n]*)\]\(([^)\n]*)\)(?: [-–—] (.*))?", re.MULTILINE)
_NO_ORIGINALS = (
    "No page can be shown as a picture: the bundle was made by an earlier release, or has lost its "
    f"{ORIGINALS} folder. Ingest the pack again to add the originals."
)


class NoSuchPath(Exception):
    """A path that a model named cannot be read. The message names the paths that would work."""


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    title: str
    description: str
    is_folder: bool
    size: int
    """A document's characters, or the number of documents in and below a folder."""
    superseded: bool = False


@dataclass(frozen=True, slots=True)
class _IngestReport:
    unread: Sequence[Unread] = ()
    notices: Sequence[str] = ()
    project: str | None = None
    parts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The documents that each file of the pack gave."""


def is_bundle(path: Path) -> bool:
    """Whether the folder is read as it is. Any other source is ingested first."""
    if not os.path.isdir(path := extended(path)):  # noqa: PTH112 (`Path.is_dir` raises on a name that is too long)
        return False
    if os.path.lexists(path / INDEX) or os.path.lexists(path / BASELINE):
        return True
    listing = list_files(real_path(path))
    others = [unread for unread in listing.unread if not is_markdown(unread.file)]
    return any(map(is_markdown, listing.stamps)) and not others


def open_bundle(path: Path, name: str | None = None) -> Bundle:
    """The baseline and the terms are read on first use; `Bundle.check` reads them at once."""
    shown = one_line(str(path))
    if not os.path.isdir(extended(path)):  # noqa: PTH112
        problem = "is a file, and a bundle is a folder" if os.path.lexists(path) else "does not exist"
        raise UserError(f"{shown} {problem}. `costscout ingest` builds a bundle from documents.")
    root = real_path(path)
    # A bundle that is opened through a link keeps the name that the user gave.
    name = name or (root.name if path.name in ("", "..") else path.name)
    bundle = Bundle(one_line(name), root, read_catalogue(root))
    if not bundle.paths() and not os.path.lexists(root / BASELINE):
        why = "".join(f" {unread.file}: {unread.reason}." for unread in bundle.unread[:3])
        raise UserError(f"{shown} holds no readable markdown documents and no {BASELINE}.{why}")
    return bundle


class Bundle:
    def __init__(self, bundle_id: str, root: Path, catalogue: Catalogue) -> None:
        self.id = bundle_id
        self.root = root
        self._catalogue = catalogue
        self._parts: dict[str, list[Document]] = {}
        self._paths = catalogue.documents
        index = catalogue.row(INDEX) if INDEX in catalogue.rows else None
        self.title = (index and index.title) or bundle_id
        self.description = index.description if index else ""

    @cached_property
    def baseline(self) -> Baseline | None:
        from costscout.bundles.prices import parse_baseline

        with self._data_file(BASELINE) as text:
            return None if text is None else parse_baseline(text)

    @cached_property
    def terms(self) -> Terms:
        from costscout.bundles.prices import parse_terms

        with self._data_file(TERMS) as text:
            return parse_terms(text or "", self.baseline)

    @cached_property
    def price_sets(self) -> tuple[StoredPriceSet, ...]:
        """The baseline's price set, then the other bids and any estimate for the same job."""
        from costscout.bundles.prices import parse_price_sets

        with self._data_file(PRICE_SETS) as text:
            return parse_price_sets(text, self.baseline) if self.baseline else ()

    def check(self) -> None:
        """Raises `UserError` now, before anything is spent, if the baseline or the terms are wrong."""
        _ = self.baseline, self.terms

    @cached_property
    def unread(self) -> tuple[Unread, ...]:
        return (*self._ingest_report.unread, *self._catalogue.unread)

    @property
    def project_id(self) -> str | None:
        """None for a bundle that was not made by an ingest."""
        return self._ingest_report.project

    @cached_property
    def originals(self) -> Mapping[str, Original]:
        """The PDFs and pictures that the bundle keeps, by their names in the pack."""
        return read_originals(self.root)

    def original_of(self, document: Document) -> Original | None:
        # Front matter evens out the spaces in a name, and so cannot tell every two files apart.
        return self.originals.get(self._files.get(document.path, document.source))

    @property
    def parts_by_file(self) -> Mapping[str, Sequence[str]]:
        """The paths of the documents that each file of the pack gave."""
        return self._ingest_report.parts

    def parts_beside(self, document: Document) -> Sequence[Document]:
        """All the documents that were made from the same file as this one."""
        return self.parts_of(self._files.get(document.path, ""))

    def parts_of(self, file: str) -> Sequence[Document]:
        """The documents that ingest made of one file."""
        if file not in self._parts:
            self._parts[file] = list(map(self._document_or_blank, self._ingest_report.parts.get(file, ())))
        return self._parts[file]

    @cached_property
    def notices(self) -> tuple[str, ...]:
        from costscout.bundles.prices import total_notice

        hidden = one_line(", ".join(self._catalogue.hidden), 300)
        is_pictured = any(file.lower().endswith(PICTURED_SUFFIXES) for file in self._ingest_report.parts)
        notices = (
            self.baseline and total_notice(self.baseline),
            *self._ingest_report.notices,
            is_pictured and not self.originals and _NO_ORIGINALS,
            *(self._catalogue.row(path).notice for path in self._catalogue.rows),
            hidden and f"Names that begin with a dot are not read: {hidden}",
        )
        return tuple(notice for notice in notices if isinstance(notice, str) and notice)

    def paths(self) -> Sequence[str]:
        return self._paths

    def sheet_paths(self) -> list[str]:
        return list(filter(self.is_sheet, self._paths))

    def is_sheet(self, path: str) -> bool:
        return self._catalogue.row(path).is_sheet

    def hashes(self) -> dict[str, str]:
        """The digest of each file. Originals are included, since a drawing can change while its text does not."""
        originals = {f"{ORIGINALS}/{file}": each.kept_as[:16] for file, each in self.originals.items()}
        return {path: self._catalogue.row(path).digest for path in self._catalogue.rows} | originals

    def entries(self, folder: str) -> list[Entry]:
        """What stands directly in a folder: its folders, then its documents."""
        found = resolve(folder, self._folders)
        if found is None:
            raise NoSuchPath(self._no_folder(folder))
        prefix = found and f"{found}/"
        listed = self._listed_in(found)
        documents, subfolders = [], Counter[str]()
        for path in self._paths[bisect_left(self._paths, prefix) : bisect_left(self._paths, prefix + "\U0010ffff")]:
            name, slash, _ = path.removeprefix(prefix).partition("/")
            if slash:
                subfolders[name] += 1
                continue
            row = self._catalogue.row(path)
            description = row.description or listed.get(path, ("", ""))[1]
            documents.append(Entry(path, row.title, description, False, row.size, row.superseded))
        folders = [
            Entry(prefix + name, *listed.get(prefix + name, (name, "")), True, count)
            for name, count in sorted(subfolders.items())
        ]
        return folders + documents

    def with_copies(self, paths: Collection[str]) -> frozenset[str]:
        """These paths and those of all files with the same bytes, such as a link or a second copy."""
        digests = {self._catalogue.row(path).digest for path in paths if path in self._catalogue.rows}
        return frozenset([*paths, *(path for path, each in self.hashes().items() if each in digests)] if paths else ())

    def document(self, path: str, unlisted: Collection[str] = ()) -> Document:
        """One document. An index omits its entries for the documents in `unlisted`, since it repeats their titles."""
        found = resolve(path, self._catalogue.rows)
        if found is None or found in DATA_FILES:
            raise NoSuchPath(self._no_document(path))
        try:
            document = parse_document(found, read_bytes(self.root, found))
        except Unreadable as error:
            raise NoSuchPath(f"{found} can no longer be read: {error}.") from error
        if unlisted and is_reserved(found):
            folder = posixpath.dirname(found)
            text = _INDEX_BULLET.sub(lambda each: "" if resolve(each[2], unlisted, folder) else each[0], document.text)
            return replace(document, text=text)
        if link := document.superseded_by:
            rows = self._catalogue.rows
            successor = resolve(link, rows, posixpath.dirname(found)) or resolve(link, rows) or link
            return replace(document, superseded_by=successor)
        return document

    def search(self, query: str, limit: int = 8, without: Collection[str] = ()) -> list[Hit]:
        """The passages that are most like a text, copies included. `lookup.look_up` is for a reader's query."""
        return self.searcher(without).search(query, limit)

    def searcher(self, without: Collection[str] = ()) -> Searcher:
        """A searcher that leaves out the documents in `without`."""
        from costscout.bundles.search import Searcher

        resolved = filter(None, (resolve(path, self._catalogue.rows) for path in without))
        left_out = {bisect_left(self._paths, path) for path in resolved if is_document(path)}
        return Searcher(self._index, self._paths, self._catalogue, left_out)

    def cite(
        self, path: str, quote: str, read: Callable[[str], Document] | None = None, without: Collection[str] = ()
    ) -> Citation | Miss:
        """Checks a quote against its document.

        `read` may refuse a document. A quote that is not where it is said to be is looked for elsewhere, but not in the
        documents in `without`.
        """
        from costscout.bundles.citing import cite
        from costscout.costing.citation import Miss

        try:
            document = (read or self.document)(path)
        except NoSuchPath as error:
            return Miss(reason=str(error))
        if is_reserved(document.path):
            return Miss(reason=f"{document.path} only describes the bundle. Quote one of the documents.")

        def other_documents() -> Iterator[Document]:
            hits = self.search(quote, without=[document.path, *without])
            return map(self._document_or_blank, dict.fromkeys(hit.path for hit in hits))

        return cite(document, quote, other_documents, self.original_of(document), partial(self.parts_beside, document))

    def cite_region(self, evidence: Evidence) -> Citation | Miss:
        from costscout.bundles.pages import find_page
        from costscout.bundles.region_evidence import cite_region

        return cite_region(self, evidence, self.document, partial(find_page, self, read=self.document))

    @cached_property
    def _files(self) -> dict[str, str]:
        return {path: file for file, paths in self._ingest_report.parts.items() for path in paths}

    @cached_property
    def _folders(self) -> set[str]:
        return folders_of(self._paths)

    @cached_property
    def _index(self) -> PassageIndex:
        from costscout.bundles.index import build_index, recall_index

        cache, just_read = self._catalogue.cache, self._catalogue.just_read
        index = recall_index(cache, self._catalogue.contents) if cache else None
        if index is None:
            documents = [just_read.get(path) or self._document_or_blank(path) for path in self._paths]
            # Filed under what was read, which differs from the catalogue if a file was edited in between.
            index = build_index(documents, cache, contents_digest(self._paths, (each.digest for each in documents)))
        just_read.clear()
        return index

    @cached_property
    def _ingest_report(self) -> _IngestReport:
        if INGEST_REPORT not in self._catalogue.rows:
            return _IngestReport()
        try:
            report = json.loads(text_of(read_bytes(self.root, INGEST_REPORT)))
            return _IngestReport(
                [Unread(one_line(item["file"]), one_line(item["reason"])) for item in report.get("unread", ())],
                [one_line(notice) for notice in report.get("notices", ())],
                one_line(report.get("project") or "") or None,
                {
                    str(each["file"]): [str(card["path"]) for card in each.get("cards", ())]
                    for each in report.get("documents", ())
                },
            )
        except (Unreadable, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            damage = f"{INGEST_REPORT} is damaged, so what the import left unread is not known. Ingest again."
            return _IngestReport(notices=[damage])

    @contextmanager
    def _data_file(self, name: str) -> Iterator[str | None]:
        """The file's text, or None without one. A fault in the file, found here or in the block, is a `UserError`."""
        from costscout.bundles.prices import Invalid

        try:
            yield text_of(read_bytes(self.root, name)) if os.path.lexists(self.root / name) else None
        except (Unreadable, Invalid) as error:
            raise UserError(f"{self.id}/{name}: {error}") from error

    def _document_or_blank(self, path: str) -> Document:
        try:
            return self.document(path)
        except NoSuchPath:  # Removed since the bundle was opened.
            return Document(path, "", "")

    def _listed_in(self, folder: str) -> dict[str, tuple[str, str]]:
        """The titles and descriptions that a folder's index gives, by path."""
        index = posixpath.join(folder, INDEX)
        if index not in self._catalogue.rows:
            return {}
        listed = {}
        for title, link, description in _INDEX_BULLET.findall(self._document_or_blank(index).text):
            link = link.removesuffix(INDEX)
            if path := resolve(link, self._folders, folder) or resolve(link, self._catalogue.rows, folder):
                listed[path] = one_line(title, 300), one_line(description, 300)
        return listed

    def _no_document(self, path: str) -> str:
        shown = one_line(path, 200)
        if (folder := resolve(path, self._folders)) is not None:
            inside = ", ".join(entry.path for entry in self.entries(folder)[:3])
            return f'"{shown}" is a folder, not a document. List it to see all that it holds, such as: {inside}'
        if resolve(path, DATA_FILES):
            return f'"{shown}" is not a document. Cost lines are read with read_costs and named by their ids.'
        reasons = {unread.file: unread.reason for unread in self.unread}
        if unread := resolve(path, reasons):
            return f'"{shown}" could not be read: {reasons[unread]}.'
        if not self._paths:
            return f'There is no document "{shown}": {self.id} has cost lines only.'
        return f'There is no document "{shown}" in {self.id}. Nearest paths: {", ".join(nearest(path, self._paths))}'

    def _no_folder(self, folder: str) -> str:
        shown = one_line(folder, 200)
        if document := resolve(folder, self._catalogue.rows):
            return f'"{shown}" is a file, not a folder. Read it, or list "{posixpath.dirname(document) or "/"}".'
        suggestions = ", ".join([*nearest(folder, self._folders - {""}), '"/" (the root)'])
        return f'There is no folder "{shown}" in {self.id}. Nearest folders: {suggestions}'
