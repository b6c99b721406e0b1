"""Taking the files out of zips and e-mails. A member's name is only ever a label, never a path to write to."""

import io
import stat
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from email import policy
from email.message import EmailMessage, MIMEPart
from email.parser import BytesParser
from functools import partial
from mimetypes import MimeTypes
from pathlib import Path
from typing import IO

from costscout.ingest.passages import ENCRYPTED

_VERBATIM = policy.default.clone(refold_source="none")
_SIGNATURES = ("application/pkcs7-signature", "application/x-pkcs7-signature", "application/pgp-signature")


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    size: int
    open: Callable[[], IO[bytes]]
    problem: str | None = None


def zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    for entry in archive.infolist():
        name = entry.filename.replace("\\", "/")
        if not name.endswith("/"):
            steps = (step for step in name.split("/") if step not in ("", ".", ".."))
            yield Member("/".join(steps) or "unnamed", entry.file_size, partial(archive.open, entry), _problem(entry))


def _problem(entry: zipfile.ZipInfo) -> str | None:
    if entry.flag_bits & 1:
        return ENCRYPTED
    if stat.S_ISLNK(entry.external_attr >> 16):
        return "a link, which is not followed"
    # Only these two methods stop unpacking at the size that the archive declares.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "packed by an unusual method; unpack the zip first"
    return None


def read_mail(path: Path) -> EmailMessage:
    with path.open("rb") as file:
        return BytesParser(EmailMessage, policy=policy.default).parse(file)


def mail_parts(part: MIMEPart) -> Iterator[MIMEPart]:
    """The bodies and attachments of a message. Of a body in several forms, only the last and richest is given."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        if part.get_content_type() not in _SIGNATURES:
            yield part
        return
    children = [list(mail_parts(child)) for child in part.iter_parts()]
    if part.get_content_subtype() == "alternative":
        richest = next((leaves for leaves in reversed(children) if any(map(is_body, leaves))), None)
        children = [[leaf for leaf in leaves if leaves is richest or not is_body(leaf)] for leaves in children]
    for leaves in children:
        yield from leaves


def is_body(part: MIMEPart) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html")
    return is_text and not part.is_attachment() and not part.get_filename()


def attachments(message: EmailMessage) -> Iterator[Member]:
    for number, part in enumerate((part for part in mail_parts(message) if not is_body(part)), 1):
        name = (part.get_filename() or "").replace("\\", "/").rpartition("/")[2].lstrip(".")
        if part.is_multipart():  # A forwarded message.
            content = b"".join(inner.as_bytes(policy=_VERBATIM) for inner in part.iter_parts())
            name = f"{name.removesuffix('.eml') or f'message-{number}'}.eml"
        else:
            content = payload(part)
            name = name or f"attachment-{number}{MimeTypes().guess_extension(part.get_content_type()) or ''}"
        yield Member(name, len(content), partial(io.BytesIO, content))


def payload(part: MIMEPart) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""
