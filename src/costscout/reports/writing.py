"""Writing a page or workbook over the last one, which a person may have edited or may still have open.

An edited workbook is kept as `NAME-edited-N.xlsx`. While a file is open in Excel it cannot be replaced, so the new
content goes into a spare copy, `NAME-new.xlsx`, which is removed once the file itself can be written again.
"""

import glob
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import chain, count, takewhile
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from costscout.base.files import keep_permissions, replace_atomically, writing_to
from costscout.base.files_in_use import is_in_use, patiently
from costscout.base.paths import extended_if_long
from costscout.base.text import numbered

_NOTES = ".written"


def write_report(path: Path, content: bytes) -> None:
    path = extended_if_long(path)
    with writing_to(path):
        written = next(each for each in chain([path], _spare_names(path)) if _replace(each, content, path))
        if written == path:
            _latest_note(path).unlink(missing_ok=True)
        else:
            _latest_note(path).parent.mkdir(exist_ok=True)
            replace_atomically(_latest_note(path), written.stem.removeprefix(path.stem).encode())
    for spare in list(takewhile(Path.exists, _spare_names(path))):
        if spare != written and _checksum_note(spare).exists():  # Without a note, the file is not ours.
            with suppress(OSError):  # It is still open.
                spare.rename(_edited_name(path)) if _is_edited(spare, spare.read_bytes()) else spare.unlink()


def latest_copy(path: Path) -> Path:
    """The file that holds what was last written to `path`: a spare copy if it was in use, and otherwise itself."""
    with suppress(OSError, ValueError):
        spare = path.with_stem(path.stem + _latest_note(extended_if_long(path)).read_text("ascii"))
        if extended_if_long(spare).is_file():
            return spare
    return path


def edited_copies(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{glob.escape(path.stem)}-edited-*{path.suffix}"))


def _replace(file: Path, content: bytes, report: Path) -> bool:
    """Writes the report or one of its spare copies. False if that file is in use and holds something else."""
    old = None
    try:
        old = file.read_bytes() if file.exists() else content
        kept = None
        if file.suffix != ".html" or file != report:  # Nobody edits a page, but a spare name may be a person's file.
            kept = _edited_name(report) if old != content and _is_edited(file, old) else None
            # With the old checksum too, so that the note is true whichever of the two files a crash leaves.
            (note := _checksum_note(file)).parent.mkdir(exist_ok=True)
            replace_atomically(note, " ".join(map(_checksum, [content] if kept else [content, old])).encode())
        if kept:
            patiently(lambda: file.rename(kept))
        replace_atomically(file, content)
        if kept:
            keep_permissions(kept, file)
    except OSError as error:
        if not (is_in_use(error) and file.is_file()):
            raise
        return old == content
    return True


def _spare_names(path: Path) -> Iterator[Path]:
    return map(path.with_stem, numbered(f"{path.stem}-new"))


def _edited_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


def _checksum_note(path: Path) -> Path:
    return path.parent / _NOTES / path.name


def _latest_note(path: Path) -> Path:
    return path.parent / _NOTES / f"{path.name}.latest"


def _is_edited(path: Path, content: bytes) -> bool:
    note = _checksum_note(path)
    return _checksum(content) not in note.read_text() if note.exists() else not _is_unsaved(content)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _is_unsaved(workbook: bytes) -> bool:
    """Release 0.1.0 wrote no notes. A spreadsheet program that saves a workbook sets the time of its last change."""
    with suppress(BadZipFile, KeyError), ZipFile(BytesIO(workbook)) as archive:
        times = re.findall(rb"<dcterms:(?:created|modified)\b[^>]*>([^<]*)", archive.read("docProps/core.xml"))
        return len(times) == 2 and times[0] == times[1]
    return False
