"""Turning bytes into text."""

import codecs
from typing import NamedTuple

from costscout.base.errors import UserError

# Programs that declare these write Windows-1252, which alone has the euro sign.
_MEANING_WINDOWS_1252 = ("iso-8859-1", "latin1", "us-ascii")


class Decoded(NamedTuple):
    text: str
    notices: list[str]
    """Warnings for the user, if the file was not valid Unicode."""


def decode(data: bytes, encoding: str | None = None, *, declared: str | None = None) -> Decoded:
    """Tries Unicode first, then the user's `encoding`, then what the file `declared`, then Windows-1252."""
    text = data.decode("utf-8-sig", "replace")
    damaged = text.count("\ufffd") - data.count("\ufffd".encode())
    sound = len(text) - len(text.encode("ascii", "ignore")) - damaged
    has_other_mark = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
    if not has_other_mark and (sound >= damaged if sound else not (damaged or encoding or declared)):
        return Decoded(text, [f"Read as UTF-8; damaged characters, shown as \ufffd: {damaged:,}."] if damaged else [])

    from bs4 import UnicodeDammit

    declared = "windows-1252" if declared in _MEANING_WINDOWS_1252 else declared
    found = UnicodeDammit(
        data, user_encodings=[*filter(None, [encoding, declared]), "utf-8", "windows-1252", "latin-1"]
    )
    used = found.original_encoding or ""
    if encoding and not has_other_mark and codecs.lookup(used) != known_encoding(encoding):
        raise UserError(f"the file is not {encoding} text: try another encoding, or none", options=["encoding"])
    doubt = "" if encoding or used == declared else " If letters look wrong, name its encoding."
    is_unicode = used.startswith("utf") or found.unicode_markup == text
    return Decoded(found.unicode_markup or "", [] if is_unicode else [f"Read as {used}, not Unicode.{doubt}"])


def known_encoding(name: str) -> codecs.CodecInfo:
    try:
        bytes(4).decode(name)  # which also refuses codecs that are not for text, such as base64
        return codecs.lookup(name)
    except (LookupError, ValueError):
        raise UserError(
            f"unknown encoding {name!r}: give a name such as cp1250 or utf-8", options=["encoding"]
        ) from None
