"""Telling from sizes and times alone that a bundle is still what its source gives, so that no file need be opened."""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from shutil import which

from costscout import __version__
from costscout.base.files import replace_atomically
from costscout.bundles.folder import ORIGINALS
from costscout.ingest.converters import ocr
from costscout.ingest.manifest import read_manifest
from costscout.ingest.options import IngestOptions
from costscout.ingest.sources import FoundFile, find_files
from costscout.ingest.writer import checksum

# A second edit within one tick of the file system's clock leaves a file's times as they are.
COARSEST_TICK_NS = 2 * 10**9


class SourceStamp:
    """Take it before the ingest, so that an edit during the ingest is noticed the next time."""

    def __init__(self, source: Path, bundle: Path, options: IngestOptions, skip: Collection[Path]) -> None:
        self._bundle = bundle
        self._file = bundle.with_name(".stamp")
        files = find_files([source], skip)
        newest = max((file.status.st_ctime_ns for file in files if file.status), default=0)
        self._is_settled = time.time_ns() - newest > COARSEST_TICK_NS
        self._inputs = (__version__, which(ocr.PROGRAM), options.model_dump(), options.reading(), _states(files))

    def holds(self) -> bool:
        try:
            return self._file.read_bytes() == self._value()
        except OSError:
            return False

    def renew(self) -> None:
        # A schedule from outside the source can change unseen by the stamp.
        if self._is_settled and not read_manifest(self._bundle).choices.schedule_path:
            with suppress(OSError):
                replace_atomically(self._file, self._value())

    def _value(self) -> bytes:
        made = find_files([self._bundle]) if self._bundle.is_dir() else []
        made += find_files([originals]) if (originals := self._bundle / ORIGINALS).is_dir() else []
        return checksum(repr((self._inputs, _states(made))).encode()).encode()


def _states(files: list[FoundFile]) -> list[object]:
    return [
        (file.name, (status.st_size, status.st_mtime_ns, status.st_ctime_ns) if (status := file.status) else None)
        for file in files
    ]
