"""The PDFs and pictures that a bundle was made from. It keeps each under its checksum, in a folder of its own."""

import hashlib
import re
import stat
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import orjson

from costscout.base.errors import Unreadable
from costscout.bundles.folder import ORIGINALS, locate_original

ORIGINALS_INDEX = f"{ORIGINALS}/index.json"
"""Gives the name under which each file is kept, by the name that it had in the pack."""
PICTURED_SUFFIXES = (".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff")

KEPT_NAME = re.compile(r"[0-9a-f]{32}\.[a-z]{3,4}")


@dataclass(frozen=True, slots=True)
class Original:
    file: str
    """Its name in the pack."""
    kept_as: str
    root: Path

    def open(self) -> Path:
        """The path of the bundle's copy. A changed copy is refused, since it would be shown as the original."""
        path = locate_original(self.root, self.kept_as)
        if not is_intact(path):
            raise Unreadable("the bundle's copy is damaged; ingest the pack again")
        return path


def kept_name(sha256: str, suffix: str) -> str:
    return sha256[:32] + suffix


def is_intact(path: Path) -> bool:
    try:
        status = path.lstat()
        stamp = (status.st_size, status.st_mtime_ns, status.st_ino)
        return stat.S_ISREG(status.st_mode) and path.name.startswith(_checksum(path, *stamp))
    except OSError:
        return False


def read_originals(root: Path) -> Mapping[str, Original]:
    """The originals by their names in the pack. Empty if the index is missing or damaged."""
    try:
        index = orjson.loads(locate_original(root, Path(ORIGINALS_INDEX).name).read_bytes())
        return {file: Original(file, name, root) for file, name in index.items() if KEPT_NAME.fullmatch(name)}
    except (Unreadable, OSError, ValueError, TypeError, AttributeError):
        return {}


@lru_cache(maxsize=256)
def _checksum(path: Path, *_stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
