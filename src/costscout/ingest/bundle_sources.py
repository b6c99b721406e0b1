"""Ingesting a bundle again.

Its PDFs and pictures are read from the originals that it keeps. Its markdown would lose their pages, their positions
and which of them are superseded.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from costscout.base.file_names import INGEST_REPORT, LAYOUT
from costscout.bundles.folder import ORIGINALS
from costscout.bundles.originals import is_intact, read_originals
from costscout.ingest.manifest import Manifest, read_manifest
from costscout.ingest.sources import FoundFile
from costscout.ingest.writer import checksum


def with_originals(found: Sequence[FoundFile]) -> list[FoundFile]:
    """The files, with each original in place of its documents. Text that a person has edited or removed stays so."""
    files = {file.name: file for file in found}
    for prefix, root, manifest in _bundles(found):
        for own in (INGEST_REPORT, LAYOUT):
            files.pop(prefix + own, None)
        originals = read_originals(root)
        for document in manifest.documents:
            original, name = originals.get(document.file), prefix + document.file
            texts = {prefix + card.path: manifest.checksums.get(card.path) for card in document.cards}
            is_unedited = all(_checksum(files.get(text)) == written for text, written in texts.items())
            if (
                original
                and is_unedited
                and name not in files
                and is_intact(path := root / ORIGINALS / original.kept_as)
            ):
                for text in texts:
                    files.pop(text, None)
                files[name] = FoundFile(name, path, path.stat())
    return list(files.values())


def tendered_in(found: Sequence[FoundFile]) -> str | None:
    """The issues that the user named as tendered when the bundle was made."""
    return ",".join(filter(None, (manifest.choices.tendered for _, _, manifest in _bundles(found)))) or None


def _bundles(found: Sequence[FoundFile]) -> Iterator[tuple[str, Path, Manifest]]:
    for file in found:
        if file.path.name == INGEST_REPORT and not file.problem and (file.path.parent / ORIGINALS).is_dir():
            yield file.name.removesuffix(INGEST_REPORT), file.path.parent, read_manifest(file.path.parent)


def _checksum(file: FoundFile | None) -> str:
    return checksum(file.path.read_bytes()) if file and not file.problem else ""
