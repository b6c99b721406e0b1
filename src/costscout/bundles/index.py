"""The tantivy index of a bundle's passages: building it, and keeping it in the cache."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from pathlib import Path, PurePosixPath
from typing import NamedTuple, cast

import orjson
import tantivy

from costscout import __version__
from costscout.base.digests import digest
from costscout.bundles.cache import recall, store
from costscout.bundles.document import Document
from costscout.bundles.headings import UNDERLINING, find_headings, marked_headings
from costscout.bundles.kinds import DocumentKind, kind_of
from costscout.bundles.passages import SearchPassage, split_passages
from costscout.bundles.references import chapter_of, is_list_of_contents, mentions
from costscout.bundles.words import Vocabulary, plain

BODY, HEADING, TITLE, CHAPTER, DOCUMENT, GENRE = "body", "heading", "title", "chapter", "document", "genre"
_ORDER, _STORED = "order", "stored"
_LAYOUT = f"{__version__}/3"
_PROSE = re.compile(r"^[^#|\n].{100}", re.MULTILINE)
_MIN_HEAP = 15_000_000
_MAX_HEAP = 2_000_000_000


class Genre(IntEnum):
    """The kind of a passage. All but `TEXT` are full of the right words, but are seldom the answer."""

    TEXT = 0
    CONTENTS = 1
    LISTING = 2
    """Rows of the price schedule, which only repeat the cost lines. An item's own long text is `TEXT`."""
    FORM = 3
    """Conditions of contract, and the forms of a bid."""


class Match(NamedTuple):
    score: float
    document: int
    """The document's number, in the order of indexing."""
    order: int
    genre: Genre
    address: tantivy.DocAddress


class StoredPassage(NamedTuple):
    """Everything that a hit shows, so that a search opens no document."""

    offset: int
    text: str
    headings: Sequence[str]
    places: Sequence[tuple[int, str | None]]
    clause: tuple[int, int]


class PassageIndex:
    def __init__(self, index: tantivy.Index, words: bytes) -> None:
        self.schema = index.schema
        self.vocabulary = Vocabulary(words)
        self._searcher = index.searcher()

    @property
    def size(self) -> int:
        return self._searcher.num_docs

    def frequency(self, field: str, word: str) -> int:
        return self._searcher.doc_freq(field, word)

    def best(self, query: tantivy.Query, count: int) -> list[Match]:
        hits = self._searcher.search(query, count, count=False).hits
        addresses = [address for _, address in hits]
        documents = cast(list[int], self._searcher.fast_field_values(DOCUMENT, addresses))
        orders = cast(list[int], self._searcher.fast_field_values(_ORDER, addresses))
        genres = map(Genre, cast(list[int], self._searcher.fast_field_values(GENRE, addresses)))
        return list(map(Match, (score for score, _ in hits), documents, orders, genres, addresses))

    def passage(self, match: Match) -> StoredPassage:
        return StoredPassage(*orjson.loads(self._searcher.doc(match.address)[_STORED][0]))


def recall_index(cache: Path, contents: str) -> PassageIndex | None:
    """The cached index of the documents whose digest is `contents`, unless it is missing, unfinished or damaged."""
    folder = _folder(cache, contents)
    with suppress(OSError, ValueError):
        if recall(folder / ".seal") == _fingerprint(folder):
            index = tantivy.Index.open(str(folder))
            index.config_reader("manual")
            return PassageIndex(index, (folder / "words").read_bytes())
    return None


def build_index(documents: Sequence[Document], cache: Path | None, contents: str) -> PassageIndex:
    """Builds the index in the cache, or in memory if there is no cache or it cannot be written."""
    if cache:
        from filelock import FileLock

        with suppress(OSError, ValueError), FileLock(cache / "lock"):
            # Another process may have done the work while this one waited.
            return recall_index(cache, contents) or _build_in(_folder(cache, contents), documents)
    index = tantivy.Index(_schema())
    return PassageIndex(index, _fill(index, documents))


def _folder(cache: Path, contents: str) -> Path:
    return cache / f"index-{digest(f'{_LAYOUT} {contents}'.encode())}"


def _build_in(folder: Path, documents: Sequence[Document]) -> PassageIndex:
    for outdated in folder.parent.glob("index-*"):
        shutil.rmtree(outdated, ignore_errors=True)
    folder.mkdir()
    index = tantivy.Index(_schema(), str(folder))
    words = _fill(index, documents)
    (folder / "words").write_bytes(words)
    store(folder / ".seal", _fingerprint(folder))  # Last, so that a killed build is never taken for an index.
    return PassageIndex(index, words)


def _fingerprint(folder: Path) -> list[list[str | int]]:
    files = ((file.name, file.stat()) for file in sorted(folder.glob("[!.]*")))
    return [[name, status.st_size, status.st_mtime_ns, status.st_ctime_ns] for name, status in files]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for field in (BODY, HEADING, TITLE, CHAPTER):
        builder.add_text_field(field)
    builder.add_unsigned_field(DOCUMENT, indexed=True, fast=True)
    builder.add_unsigned_field(_ORDER, fast=True)
    builder.add_unsigned_field(GENRE, indexed=True, fast=True)
    builder.add_bytes_field(_STORED, stored=True)
    return builder.build()


def _fill(index: tantivy.Index, documents: Sequence[Document]) -> bytes:
    """Indexes the documents and returns the word list."""
    index.config_reader("manual")
    # The figures and capitals of a drawing look like numbered clauses.
    passages = [
        list(split_passages(each.text, (marked_headings if each.sheet else find_headings)(each.text)))
        for each in documents
    ]
    kinds = _kinds(documents)
    mentioned = mentions(passages)
    # One thread, and room for a single segment: passages keep their order, so equal scores always rank the same way.
    heap = min(_MIN_HEAP + 30 * sum(len(document.text) for document in documents), _MAX_HEAP)
    with index.writer(heap, num_threads=1) as writer:
        numbered = ((number, passage) for number, own in enumerate(passages) for passage in own)
        for order, (number, passage) in enumerate(numbered):
            entry = _entry(documents[number], passage, mentioned.get((number, passage.offset), []))
            entry.add_unsigned(DOCUMENT, number)
            entry.add_unsigned(_ORDER, order)
            entry.add_unsigned(GENRE, int(_genre(passage, kinds[number])))
            writer.add_document(entry)
    index.reload()
    searcher = index.searcher()
    counts = {word: count for field in (TITLE, BODY) for word, count in searcher.terms_with_prefix(field, "")}
    return "\n".join(sorted(filter(str.isalpha, counts), key=lambda word: (-counts[word], word))).encode()


def _kinds(documents: Sequence[Document]) -> list[DocumentKind | None]:
    """The kind of each document. The file that the prices came from is a schedule, whatever it is called."""
    kinds = [None if each.sheet else kind_of(each.path) for each in documents]
    schedules = {each.source for each in documents if each.source and each.path.startswith("schedule/")}
    return [
        DocumentKind.SCHEDULE if each.source in schedules else kind for each, kind in zip(documents, kinds, strict=True)
    ]


def _genre(passage: SearchPassage, kind: DocumentKind | None) -> Genre:
    if kind is DocumentKind.SCHEDULE and not _PROSE.search(passage.text):
        return Genre.LISTING
    if kind is DocumentKind.CONTRACT:  # A bid form holds the bill once more, without prices.
        is_table = passage.text.count("\n|") > 2 and not _PROSE.search(passage.text)
        return Genre.LISTING if is_table else Genre.FORM
    return Genre.CONTENTS if is_list_of_contents(passage) else Genre.TEXT


def _entry(document: Document, passage: SearchPassage, mentioned: list[str]) -> tantivy.Document:
    entry = tantivy.Document()
    for text in (UNDERLINING.sub("", passage.text), *mentioned):
        entry.add_text(BODY, plain(text))
    entry.add_text(HEADING, plain(" ".join(passage.headings)))
    # A part that is named for a clause, "3.2 Installation", is still about what its file is about.
    file = "" if document.sheet else PurePosixPath(document.source).stem
    entry.add_text(TITLE, plain(document.title if file in document.title else f"{document.title} {file}"))
    numbers = (heading.partition(" ")[0] for heading in passage.headings[-1:])
    if chapter := next(filter(None, map(chapter_of, (*numbers, document.path))), None):
        entry.add_text(CHAPTER, chapter)
    places = document.places_between(passage.offset, passage.offset + len(passage.text))
    entry.add_bytes(_STORED, orjson.dumps([passage.offset, passage.text, passage.headings, places, passage.clause]))
    return entry
