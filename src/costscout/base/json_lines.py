"""Append-only files of JSON lines that survive a kill, a power cut and a second writer."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import orjson

from costscout.base.errors import UserError
from costscout.base.files import replace_atomically, writing_to
from costscout.base.files_in_use import IN_USE, is_held, patiently


@dataclass(frozen=True)
class Lines:
    whole: list[bytes]
    torn_bytes: int
    """The length of a last line that a crash left unfinished or filled with zeros."""


def split_lines(data: bytes) -> Lines:
    *whole, tail = data.split(b"\n")
    if whole and not tail.strip(b"\0") and b"\0" in whole[-1]:
        tail = whole.pop() + b"\n" + tail
    elif _is_json(last := tail.rstrip(b"\0")):  # only the line feed is missing
        whole.append(last)
        tail = tail[len(last) :]
    return Lines(whole, len(tail))


def read_lines(path: Path) -> Lines:
    try:
        return split_lines(patiently(path.read_bytes))  # Windows refuses a reader while the file is being replaced.
    except FileNotFoundError:
        return Lines([], 0)
    except OSError as error:
        why = f"it {IN_USE}. Close it there" if is_held(path) else error.strerror
        raise UserError(f"cannot read {path}: {why}") from error


def _is_json(line: bytes) -> bool:
    try:
        return isinstance(orjson.loads(line), dict)
    except orjson.JSONDecodeError:
        return False


class LineWriter:
    """Appends to a file whose `sole_writer` the caller holds, after dropping a torn tail."""

    def __init__(self, path: Path, found: Lines) -> None:
        self.path = path
        self._unsynced = False
        with writing_to(path):
            self._file = path.open("a+b", buffering=0)
            size = self._file.truncate(self._file.seek(0, os.SEEK_END) - found.torn_bytes)
            self._file.seek(max(size - 1, 0))
            self._unwritten = b"" if self._file.read(1) in (b"", b"\n") else b"\n"

    def append(self, line: bytes) -> None:
        # Bytes that a full disk refused are written first the next time, so the file never has a gap.
        self._unwritten += line + b"\n"
        self._unsynced = True
        with writing_to(self.path):
            if os.fstat(self._file.fileno()).st_nlink == 0 and not self.path.exists():
                self._put_back()
            while self._unwritten:
                self._unwritten = self._unwritten[self._file.write(self._unwritten) :]

    def _put_back(self) -> None:
        """Restores a file that was deleted while we had it open. Our handle holds the only copy of paid replies."""
        self._file.seek(0)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        replace_atomically(self.path, self._file.readall())
        deleted, self._file = self._file, self.path.open("a+b", buffering=0)
        deleted.close()

    def sync(self) -> None:
        if self._unsynced:
            with writing_to(self.path):
                os.fsync(self._file.fileno())
            self._unsynced = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            self.sync()
