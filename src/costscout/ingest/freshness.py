"""Telling from sizes and times alone that a bundle is up to date, so that no file of its source need be opened."""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from shutil import which

from costscout import __version__
from costscout.base.file_stamps import stamper
from costscout.base.files import replace_atomically
from costscout.bundles.folder import ORIGINALS
from costscout.ingest.converters import ocr
from costscout.ingest.manifest import read_manifest
from costscout.ingest.options import IngestOptions
from costscout.ingest.sources import FoundFile, find_files
from costscout.ingest.writer import checksum

_FAR_FUTURE_NS = 2**63


class SourceStamp:
    """The state of a pack and its bundle. Take it before the ingest, so that an edit during it is noticed next time."""

    def __init__(self, source: Path, bundle: Path, options: IngestOptions, skip: Collection[Path]) -> None:
        self._bundle = bundle
        self._file = bundle.with_name(".stamp")
        now = time.time_ns()
        states = _states(find_files([source], skip), now)
        self._is_settled = all(state is None or state[-1] is not None for state in states.values())
        self._inputs = (__version__, which(ocr.PROGRAM), options.model_dump(), options.reading(), states)

    def holds(self) -> bool:
        try:
            return self._file.read_bytes() == self._value()
        except OSError:
            return False

    def renew(self) -> None:
        # The stamp does not cover a schedule from outside the source.
        if self._is_settled and not read_manifest(self._bundle).choices.schedule_path:
            with suppress(OSError):
                replace_atomically(self._file, self._value())

    def _value(self) -> bytes:
        made = find_files([self._bundle]) if self._bundle.is_dir() else []
        made += find_files([originals]) if (originals := self._bundle / ORIGINALS).is_dir() else []
        # The bundle's files are stamped although they have only just been written.
        return checksum(repr((self._inputs, _states(made, _FAR_FUTURE_NS))).encode()).encode()


def _states(files: list[FoundFile], now: int) -> dict[str, tuple[int, int, int | None] | None]:
    """Each file's size, time and stamp. The stamp is None if the file was changed too shortly before `now`."""
    stampers = {folder: stamper(folder, now) for folder in {file.path.parent for file in files}}
    return {
        file.name: file.status
        and (file.status.st_size, file.status.st_mtime_ns, stampers[file.path.parent](file.path.name, file.status))
        for file in files
    }
