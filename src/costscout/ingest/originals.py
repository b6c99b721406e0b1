"""Which files of a pack the bundle keeps as they are, so that their pages can be shown without the pack."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import orjson

from costscout.bundles.originals import ORIGINALS_INDEX, PICTURED_SUFFIXES, kept_name
from costscout.ingest.formats import suffix_of
from costscout.ingest.pack import SourceFile


@dataclass(frozen=True, slots=True)
class KeptFiles:
    sources: dict[str, Path]
    """The file to copy, for each name that an original is kept under."""
    index: dict[str, bytes]
    """The path and content of the index of originals. Empty if nothing is kept."""


def files_to_keep(files: Iterable[SourceFile]) -> KeptFiles:
    names = {
        file: kept_name(file.sha256, suffix) for file in files if (suffix := suffix_of(file.name)) in PICTURED_SUFFIXES
    }
    index = orjson.dumps(
        {file.name: name for file, name in names.items()}, option=orjson.OPT_INDENT_2 | orjson.OPT_SORT_KEYS
    )
    return KeptFiles({name: file.path for file, name in names.items()}, {ORIGINALS_INDEX: index} if names else {})
