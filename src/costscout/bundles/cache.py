"""The user's cache folder. All that it holds can be rebuilt, so a failure here costs time and never a result."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from costscout.base.digests import digest
from costscout.base.files import replace_atomically
from costscout.base.paths import ordinary, real_path


def cache_folder() -> Path:
    if chosen := os.environ.get("COSTSCOUT_CACHE_DIR"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("costscout", appauthor=False)


def cache_for(root: Path) -> Path | None:
    """The folder for what is derived from one bundle, or None if there is no usable one outside the bundle."""
    folder = cache_folder() / "bundles" / digest(os.fsencode(ordinary(root)))
    try:
        if real_path(folder).is_relative_to(root):
            return None
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # Private, since an index holds the tender's text.
    except OSError:
        return None
    return folder


def store(path: Path, value: object) -> None:
    body = orjson.dumps(value)
    with suppress(OSError):
        replace_atomically(path, _checksum(body) + body)


def recall(path: Path) -> Any:
    """What `store` wrote, or None if it is missing or damaged."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    body = memoryview(content)[8:]
    return orjson.loads(body) if body and content[:8] == _checksum(body) else None


def _checksum(body: bytes | memoryview) -> bytes:
    return b"%08x" % zlib.crc32(body)
