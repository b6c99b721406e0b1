"""Word and the other office documents that anydoc reads.

The passages are made from anydoc's document tree, as its markdown escapes text and turns clauses into bullets.
"""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import anydoc

from costscout.base.errors import Unreadable
from costscout.ingest.converters import ooxml
from costscout.ingest.passages import ENCRYPTED, Extraction, Passage, picture, placed_by_clause, squeezed, table

_MARGINS = re.compile(r"word/(header|footer|comments)\d*\.xml")
_TEXT_PARTS = re.compile(r"word/(document|footnotes|endnotes)\d*\.xml")
_NO_BREAK_HYPHEN = re.compile(rb"<(\w+):noBreakHyphen\s*/>")
_CLAUSE_LABEL = re.compile(r"\d+(?:\.\d+)*\.?")
_ROMAN = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def extract(path: Path, encoding: str | None) -> Extraction:
    ooxml.check(path)
    content = _with_plain_hyphens(path) or path.read_bytes()
    try:
        document = anydoc.to_document(content, anydoc.format_from_bytes(content) or anydoc.format_from_path(path))
    except anydoc.EncryptedError as error:
        raise Unreadable(ENCRYPTED) from error
    extraction = Extraction(list(placed_by_clause(_passages(document.blocks))))
    for note in document.notes:
        extraction.passages.append(Passage(f"[^{note.id}]: {_flat(note.blocks)}", f"{note.kind} {note.id}"))
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            extraction.passages += dict.fromkeys(_margins(archive))
            extraction.unread += ooxml.embedded_objects(archive)
    return extraction


def _with_plain_hyphens(path: Path) -> bytes | None:
    """A copy with plain hyphens, if the file has non-breaking ones. anydoc drops those, so 10-20 mm reads 1020 mm."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        texts = {name: archive.read(name) for name in archive.namelist() if _TEXT_PARTS.fullmatch(name)}
        if not any(b":noBreakHyphen" in text for text in texts.values()):
            return None
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as copy:
            for name in archive.NameToInfo:
                part = _NO_BREAK_HYPHEN.sub(rb"<\1:t>-</\1:t>", texts[name]) if name in texts else archive.read(name)
                copy.writestr(name, part)
    return content.getvalue()


def _passages(blocks: Iterable[anydoc.Block]) -> Iterator[Passage]:
    for block in blocks:
        if block.list:
            yield from _items(block.list)
        elif block.table:
            yield from _table(block.table)
        elif block.blocks:
            yield from _passages(block.blocks)
        elif text := block.text or "\n".join(map(squeezed, _inline(block.content or ()).strip().splitlines())):
            yield Passage(text, level=min(block.level or 0, 6))


def _items(items: anydoc.List) -> Iterator[Passage]:
    for number, item in enumerate(items.items, items.start):
        label = item.marker_label or _label(items.marker, number)
        first, *rest = list(_passages(item.blocks)) or [Passage("")]
        is_clause = item.marker_label and _CLAUSE_LABEL.fullmatch(label)
        yield replace(first, text=f"{label} {first.text}", place=f"clause {label.rstrip('.')}" if is_clause else "")
        yield from rest


def _label(marker: str, number: int) -> str:
    if marker == "bullet":
        return "-"
    label = str(number)
    if marker.endswith("alpha") and 0 < number < 1000:
        repeats, letter = divmod(number - 1, 26)
        label = chr(ord("a") + letter) * (repeats + 1)
    elif marker.endswith("roman") and 0 < number < 400:
        label = ""
        for numeral, value in _ROMAN.items():
            count, number = divmod(number, value)
            label += numeral * count
    return f"{label.upper() if marker.startswith('upper') else label}."


def _table(source: anydoc.Table) -> Iterator[Passage]:
    rows = [[slot.cell.blocks if slot.cell else [] for slot in row] for row in source.grid]
    if source.kind == "layout":
        return _passages(block for row in rows for cell in row for block in cell)
    return table([[_flat(cell) for cell in row] for row in rows])


def _flat(blocks: Iterable[anydoc.Block]) -> str:
    return squeezed(" ".join(passage.text for passage in _passages(blocks)))


def _inline(runs: Iterable[anydoc.Inline]) -> str:
    return "".join(map(_run, runs)).replace("~~~~", "")


def _run(run: anydoc.Inline) -> str:
    match run.kind:
        case "link":
            return _inline(run.content or ())
        case "image":
            return picture(run.alt)
        case "note_ref":
            return f"[^{run.note_id}]"
        case "line_break":
            return "\n"
        case "checkbox":
            return "☒" if run.checked else "☐"
    # Bold and italic would only get in the way of quoting. Text that is struck out no longer applies, so that stays.
    return f"~~{run.text}~~" if run.style and run.style.strike else run.text or ""


def _margins(archive: zipfile.ZipFile) -> Iterator[Passage]:
    """Page headers, footers and comments, which anydoc leaves out."""
    for name in sorted(archive.namelist()):
        if part := _MARGINS.fullmatch(name):
            root = ooxml.parse(archive, name)
            kind, pieces = ("comment", list(root)) if part[1] == "comments" else (f"page {part[1]}", [root])
            yield from (Passage(f"{kind.capitalize()}: {text}", kind) for text in map(ooxml.text_of, pieces) if text)
