"""Listing and reading a bundle's files. All reading goes through here, and nothing outside the root is read."""

import os
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path

from costscout.base.decoding import decode
from costscout.base.errors import Unreadable
from costscout.base.file_names import DATA_FILES, INDEX, LAYOUT, LOG
from costscout.base.file_stamps import stamper
from costscout.base.paths import is_link, real_path
from costscout.base.text import one_line, printable

ORIGINALS = ".originals"
"""The folder in which ingest keeps PDFs and pictures. No name in a pack can clash with it."""

_MEGABYTE = 2**20
_MAX_DOCUMENT_BYTES = 32 * _MEGABYTE
_MAX_DATA_BYTES = 512 * _MEGABYTE


@dataclass(frozen=True, slots=True, order=True)
class Unread:
    """A file that was not analysed."""

    file: str
    reason: str


@dataclass(slots=True)
class FileListing:
    stamps: dict[str, int | None] = field(default_factory=dict)
    """For each file to read, a number that any edit changes; None while the file is too fresh for that to hold."""
    size: int = 0
    unread: list[Unread] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)


def is_markdown(name: str) -> bool:
    return name.lower().endswith((".md", ".markdown"))


def is_reserved(path: str) -> bool:
    return path.rpartition("/")[2] in (INDEX, LOG)


def is_document(path: str) -> bool:
    return path not in DATA_FILES and not is_reserved(path) and not is_original(path)


def is_original(path: str) -> bool:
    return path.startswith(f"{ORIGINALS}/")


def list_files(root: Path) -> FileListing:
    """Every file under the root, from names and times alone."""
    listing, pending, now = FileListing(), [""], time.time_ns()
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(root / folder) as scan:
                entries = list(scan)
        except OSError as error:
            listing.unread.append(Unread(folder or ".", _explain(error)))
            continue
        stamp = stamper(root / folder, now)
        for entry in entries:
            name = entry.name
            path = folder + name
            if name[0] == ".":
                if is_markdown(name) or (name not in (".git", ORIGINALS) and entry.is_dir(follow_symlinks=False)):
                    listing.hidden.append(one_line(path))
            elif not name.isprintable() and (printable(name) != name or "\n" in name):
                listing.unread.append(Unread(one_line(path), "its name is not readable text; rename it"))
            elif entry.is_dir(follow_symlinks=False) and not is_link(root / path):
                pending.append(f"{path}/")
            elif path != LAYOUT:  # Ingest leaves that file for the user.
                try:
                    if entry.is_symlink() or not name.endswith(".md"):
                        _check_readable(root, path, entry)
                    status = entry.stat()
                except (Unreadable, OSError) as error:
                    listing.unread.append(Unread(path, _explain(error)))
                    continue
                listing.size += status.st_size
                listing.stamps[path] = stamp(name, status)
    return listing


def read_bytes(root: Path, path: str) -> bytes:
    limit = _MAX_DATA_BYTES if path in DATA_FILES else _MAX_DOCUMENT_BYTES
    try:
        file = _locate(root, path)
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):  # Reading a pipe would wait for ever.
            raise Unreadable("not an ordinary file")
        if status.st_size > limit:
            raise Unreadable(f"larger than {limit // _MEGABYTE} MB; split it into several files")
        return file.read_bytes()
    except OSError as error:
        raise Unreadable(_explain(error)) from error


def locate_original(root: Path, name: str) -> Path:
    file = real_path(root / ORIGINALS / name)
    if file.parent != root / ORIGINALS or not os.path.isfile(file):  # noqa: PTH113 (`Path.is_file` may raise)
        raise Unreadable("the bundle's copy is missing; ingest the pack again")
    return file


def text_of(content: bytes) -> str:
    """The text, with line feeds as its only line ends."""
    decoded = decode(content).text
    if "\0" in decoded:
        raise Unreadable("not text; save it as UTF-8")
    return decoded.replace("\r\n", "\n").replace("\r", "\n")


def _check_readable(root: Path, path: str, entry: os.DirEntry[str]) -> None:
    if (entry.is_symlink() or entry.is_dir()) and _locate(root, path).is_dir():
        raise Unreadable("a link to a folder of this bundle, which is read under its own name")
    if not (is_markdown(path) or path in DATA_FILES):
        raise Unreadable("not markdown; `costscout ingest` converts documents")


def _locate(root: Path, path: str) -> Path:
    target = real_path(root / path)
    if not target.is_relative_to(root):
        raise Unreadable("a link that leads out of the bundle")
    if any(part.startswith(".") for part in target.parts[len(root.parts) :]):
        raise Unreadable("a link to a hidden file")
    return target


def _explain(error: Unreadable | OSError) -> str:
    return f"cannot be opened ({error.strerror})" if isinstance(error, OSError) else str(error)
