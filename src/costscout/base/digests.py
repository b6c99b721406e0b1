"""The short hash that identifies content in records and caches. Stored files hold it, so it must never change."""

import hashlib


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
