"""The tantivy index of a bundle's passages: building it, and keeping it in the cache."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import orjson
import tantivy

from costscout import __version__
from costscout.bundles.cache import digest, recall, store
from costscout.bundles.document import Document
from costscout.bundles.passages import split_passages
from costscout.bundles.words import Vocabulary, plain

TEXT_FIELDS = ("body", "heading", "title")
_LAYOUT = f"{__version__}/1 {tantivy.__version__}"
# One thread and room for one segment: passages keep their order, so equal scores always rank the same way.
_SMALL_HEAP = 15_000_000
_LARGE_HEAP = 2_000_000_000


class PassageIndex:
    def __init__(self, index: tantivy.Index, words: bytes) -> None:
        self.schema = index.schema
        self.searcher = index.searcher()
        self.vocabulary = Vocabulary(words)


def index_in_memory(documents: Iterable[Document], size: int) -> PassageIndex:
    index = tantivy.Index(_schema())
    return PassageIndex(index, _fill(index, documents, size))


def cached_index(cache: Path, contents: str, documents: Callable[[], Iterable[Document]], size: int) -> PassageIndex:
    """The index of the documents whose digest is `contents`, built unless the cache has it undamaged."""
    folder, key = cache / "index", digest(f"{_LAYOUT} {contents}".encode())
    from filelock import FileLock

    with FileLock(cache / "index.lock"):
        if recall(cache / "index.seal") != [key, _fingerprint(folder)]:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            words = _fill(tantivy.Index(_schema(), str(folder)), documents(), size)
            (folder / "words").write_bytes(words)
            store(cache / "index.seal", [key, _fingerprint(folder)])
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")
        return PassageIndex(index, (folder / "words").read_bytes())


def _fingerprint(folder: Path) -> list[list[str | int]]:
    files = ((file.name, file.stat()) for file in sorted(folder.glob("[!.]*")))
    return [[name, status.st_size, status.st_mtime_ns, status.st_ctime_ns] for name, status in files]


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in TEXT_FIELDS:
        builder.add_text_field(name)
    builder.add_unsigned_field("document", indexed=True, fast=True)
    builder.add_unsigned_field("offset", fast=True)
    builder.add_bytes_field("shown", stored=True)
    return builder.build()


def _fill(index: tantivy.Index, documents: Iterable[Document], size: int) -> bytes:
    """Indexes the documents, numbered in their order, and returns the word list."""
    index.config_reader("manual")
    writer = index.writer(min(_SMALL_HEAP + 20 * size, _LARGE_HEAP), num_threads=1)
    for number, document in enumerate(documents):
        title = plain(document.title)
        for passage in split_passages(document.text):
            entry = tantivy.Document()
            entry.add_text("body", plain(passage.text))
            entry.add_text("heading", plain(" ".join(passage.headings)))
            entry.add_text("title", title)
            entry.add_unsigned("document", number)
            entry.add_unsigned("offset", passage.offset)
            places = [[0, document.place_at(passage.offset)]]
            entry.add_bytes("shown", orjson.dumps([passage.text, " > ".join(passage.headings), places]))
            writer.add_document(entry)
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()
    counts = {word: count for name in reversed(TEXT_FIELDS) for word, count in searcher.terms_with_prefix(name, "")}
    return "\n".join(sorted(filter(str.isalpha, counts), key=lambda word: (-counts[word], word))).encode()
