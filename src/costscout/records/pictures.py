"""The pictures that runs sent and that reports show. Records name them by a hash, and the outbox keeps the bytes."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from costscout.base.files import replace_atomically, writing_to


@dataclass(frozen=True)
class PictureStore:
    outbox: Path

    def get(self, key: str) -> bytes | None:
        with suppress(OSError):
            return self.path_of(key).read_bytes() if re.fullmatch(r"[0-9a-f]+", key) else None
        return None

    def put(self, key: str, content: bytes) -> None:
        if self.get(key) != content:
            with writing_to(file := self.path_of(key)):
                file.parent.mkdir(exist_ok=True)
                replace_atomically(file, content)

    def path_of(self, key: str) -> Path:
        # Hidden, so that no ingest takes them for a part of a pack.
        return self.outbox / ".pictures" / key


def media_type(content: bytes) -> str:
    return "image/png" if content.startswith(b"\x89PNG") else "image/jpeg"
