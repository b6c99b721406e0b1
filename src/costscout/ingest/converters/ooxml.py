"""The zip of XML parts that Word, PowerPoint and Excel files are."""

import posixpath
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from lxml import etree

from costscout.base.errors import Unreadable
from costscout.ingest import limits
from costscout.ingest.passages import ENCRYPTED, squeezed

Element: TypeAlias = etree._Element

COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
WORKBOOK = "xl/workbook.xml"
_AS_TEXT = {"p": " ", "br": " ", "tab": " ", "noBreakHyphen": "-"}
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


def check(path: Path) -> None:
    """Refuses an office file that is encrypted, or that would unpack to more than the limit."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
        if unpacked > limits.MAX_FILE_BYTES or limits.expands_too_far(path.stat().st_size, unpacked):
            raise Unreadable(f"would unpack to {limits.show_size(unpacked)}, which is past the limit")
    elif (content := path.read_bytes()).startswith(COMPOUND_FILE) and _ENCRYPTED_STREAM in content:
        raise Unreadable(ENCRYPTED)


def parse(archive: zipfile.ZipFile, part: str) -> Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    return etree.fromstring(archive.read(part), parser)


def relations(archive: zipfile.ZipFile, part: str) -> Iterator[tuple[str, str, str]]:
    """The id, kind and name of each part that `part` refers to."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if listing not in archive.NameToInfo:
        return
    for relation in parse(archive, listing):
        target = posixpath.normpath(posixpath.join("/", folder, relation.get("Target", "")))[1:]
        if target in archive.NameToInfo:
            yield relation.get("Id", ""), relation.get("Type", "").rpartition("/")[2], target


def sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """The part that holds each sheet, by the sheet's name. Empty for any file but an XLSX workbook."""
    if WORKBOOK not in archive.NameToInfo:
        return {}
    parts = {name: part for name, _, part in relations(archive, WORKBOOK)}
    return {
        sheet.get("name", ""): parts[value]
        for sheet in parse(archive, WORKBOOK).iter("{*}sheet")
        for key, value in sheet.items()
        if str(key).endswith("}id") and value in parts
    }


def text_of(element: Element) -> str:
    """The text within, on one line."""
    pieces = element.iter("{*}t", "{*}p", "{*}br", "{*}tab", "{*}noBreakHyphen")
    return squeezed("".join(_AS_TEXT.get(tag(piece), piece.text or "") for piece in pieces))


def tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def embedded_objects(archive: zipfile.ZipFile) -> list[str]:
    """A note for each file that is embedded in this one, and so is not read."""
    names = (name for name in archive.namelist() if "/embeddings/" in name and not name.endswith("/"))
    return [f"the embedded object {posixpath.basename(name)}; save it as a file of its own" for name in sorted(names)]
