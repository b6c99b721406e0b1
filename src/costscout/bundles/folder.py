"""The only door to a bundle's files. Nothing outside the root passes it."""

import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from costscout.base.decoding import decode
from costscout.base.errors import Unreadable
from costscout.base.file_names import DATA_FILES, INDEX, LAYOUT, LOG
from costscout.base.text import one_line, printable

ORIGINALS = ".originals"
"""The folder in which ingest keeps PDFs and pictures. No name in a pack can clash with it."""

_MEGABYTE = 2**20
_MAX_DOCUMENT_BYTES = 32 * _MEGABYTE
_MAX_DATA_BYTES = 512 * _MEGABYTE
_SECOND = 10**9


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
    listing = FileListing()
    now = time.time_ns()
    for path, entry in _walk(root, listing):
        if path == LAYOUT:
            continue  # Ingest leaves it for the user.
        try:
            if entry.is_symlink() and _locate(root, path).is_dir():
                raise Unreadable("a link to a folder of this bundle, which is read under its own name")
            if not (is_markdown(path) or path in DATA_FILES):
                raise Unreadable("not markdown; `costscout ingest` converts documents")
            status = entry.stat()
        except (Unreadable, OSError) as error:
            listing.unread.append(Unread(path, _explain(error)))
            continue
        listing.size += status.st_size
        listing.stamps[path] = _stamp(status, now)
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
    file = Path(os.path.realpath(root / ORIGINALS / name))
    if file.parent != root / ORIGINALS or not os.path.isfile(file):  # noqa: PTH113 (`Path.is_file` may raise)
        raise Unreadable("the bundle's copy is missing; ingest the pack again")
    return file


def text_of(content: bytes) -> str:
    """The text, with line feeds as its only line ends."""
    decoded = decode(content).text
    if "\0" in decoded:
        raise Unreadable("not text; save it as UTF-8")
    return decoded.replace("\r\n", "\n").replace("\r", "\n")


def _walk(root: Path, listing: FileListing) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """All but the folders. What it passes over is noted in the listing."""
    pending = [""]
    while pending:
        folder = pending.pop()
        try:
            with os.scandir(root / folder) as scan:
                entries = list(scan)
        except OSError as error:
            listing.unread.append(Unread(folder or ".", _explain(error)))
            continue
        for entry in entries:
            name = entry.name
            if name[0] == ".":
                if is_markdown(name) or (name not in (".git", ORIGINALS) and entry.is_dir(follow_symlinks=False)):
                    listing.hidden.append(one_line(folder + name))
            elif not name.isprintable() and (printable(name) != name or "\n" in name):
                listing.unread.append(Unread(one_line(folder + name), "its name is not readable text; rename it"))
            elif entry.is_dir(follow_symlinks=False):
                pending.append(f"{folder}{name}/")
            else:
                yield folder + name, entry


def _locate(root: Path, path: str) -> Path:
    target = Path(os.path.realpath(root / path))
    if not target.is_relative_to(root):
        raise Unreadable("a link that leads out of the bundle")
    if any(part.startswith(".") for part in target.parts[len(root.parts) :]):
        raise Unreadable("a link to a hidden file")
    return target


def _stamp(status: os.stat_result, now: int) -> int | None:
    # A second edit within one tick of the file system's clock leaves the times as they are, so a stamp counts only
    # once that tick has passed. Whole seconds betray a coarse clock. The change time catches a restored `mtime`.
    changed = status.st_ctime_ns
    tick = _SECOND // 20 if changed % _SECOND else 2 * _SECOND
    if now - changed < tick:
        return None
    return hash((status.st_size, status.st_mtime_ns, changed, status.st_ino))


def _explain(error: Unreadable | OSError) -> str:
    return f"cannot be opened ({error.strerror})" if isinstance(error, OSError) else str(error)
