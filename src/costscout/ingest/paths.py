"""Readable paths that are safe on every file system, and that stay put when other documents come and go."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePosixPath

from costscout.ingest.formats import Format, format_of

SCHEDULE_FOLDER = "schedule"

_DEVICES = {"con", "prn", "aux", "nul", *(f"{port}{number}" for port in ("com", "lpt") for number in range(10))}
RESERVED = frozenset({"index", "log", *_DEVICES})

_SPELLED_OUT = str.maketrans({"æ": "ae", "ø": "o", "œ": "oe", "ð": "d", "þ": "th", "ł": "l", "đ": "d"})
_SLUG_LENGTH = 60
_DEEPEST_FOLDER = 8


def slug(text: str) -> str:
    """`7.3-paving` for "7.3 Paving"."""
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_SPELLED_OUT))
    plain = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))
    words = re.findall(r"[^\W_]+(?:(?<=\d)\.\d[^\W_]*)*", plain)
    return "-".join(words)[:_SLUG_LENGTH].rstrip("-.") or "untitled"


def assign_homes(names: Iterable[str]) -> dict[str, str]:
    """Each source file's path in the bundle: `Specs/Paving.pdf` gets `specs/paving-pdf`, as a file or a folder."""
    owners = {SCHEDULE_FOLDER: ""}
    homes = {}
    for name in sorted(names):
        path = PurePosixPath(name)
        leaf = path.stem if format_of(name) is Format.MARKDOWN else path.name
        folders = path.parts[:-1][:_DEEPEST_FOLDER]
        steps = [(folder, "/".join(folders[:depth]) + "/") for depth, folder in enumerate(folders, 1)]
        home = ""
        for label, owner in [*steps, (leaf, name)]:
            word = slug(label)
            if word in RESERVED or owners.setdefault(home + word, owner) != owner:
                word += "--" + hashlib.sha256(owner.encode()).hexdigest()[:8]  # No slug has two dashes in a row.
            home += word + "/"
        homes[name] = home.removesuffix("/")
    return homes
