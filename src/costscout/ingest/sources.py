"""Listing the files in the folders that the user names, without opening them."""

import os
import re
import stat
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.file_names import INDEX, INGEST_REPORT, RUN_FILES, RUN_RECORDS, is_clutter
from costscout.base.paths import extended, is_link, real_path
from costscout.base.text import one_line

_REPORT_COPY = re.compile(r"(.*-)(?:report-(?:edited|new)\b|issue-).*\.(?:html|xlsx|json)")


@dataclass(frozen=True, slots=True)
class FoundFile:
    name: str
    """Its path from the top of the source, with forward slashes."""
    path: Path
    status: os.stat_result | None = None
    problem: str | None = None


def find_files(sources: Sequence[Path], skip: Collection[Path] = ()) -> list[FoundFile]:
    """Every file in the sources, except in the folders of `skip`, which must come from `real_path`."""
    found: dict[Path, FoundFile] = {}
    for source in sources:
        root = locate(source)
        if root.is_dir():
            prefix = f"{source_name(source)}/" if len(sources) > 1 else ""
            files = sorted(_walk(root, prefix, skip), key=lambda file: file.name)
        else:
            files = [_examine(source.name, root, root.parent)]
        for file in files:
            found.setdefault(file.path, file)
    return list(found.values())


def locate(source: Path) -> Path:
    try:
        extended(source).stat()
        return real_path(source)
    except OSError as error:
        problem = "does not exist" if isinstance(error, FileNotFoundError) else cannot_open(error)
        raise UserError(f"{one_line(str(source))} {problem}") from error


def source_name(source: Path) -> str:
    """A folder's name or a file's stem, made safe for use as a folder's name."""
    path = locate(source) if source.name in ("", "..") else source
    return one_line(path.name if path.is_dir() else path.stem).strip(". ") or "tender"


def cannot_open(error: OSError) -> str:
    return f"cannot be opened ({error.strerror})"


def _walk(root: Path, prefix: str, skip: Collection[Path]) -> Iterator[FoundFile]:
    pending = [(root, prefix)]
    while pending:
        folder, label = pending.pop()
        try:
            names = {path.name for path in folder.iterdir()}
        except OSError as error:
            yield FoundFile(label or ".", folder, problem=cannot_open(error))
            continue
        if folder != root and {INGEST_REPORT, INDEX} <= names:
            continue  # A bundle made earlier would bring every document a second time.
        for name in names - _run_files(names):
            path = folder / name
            if is_clutter(name) or path in skip:
                continue
            if os.path.isdir(path) and not is_link(path):  # noqa: PTH112 (`Path.is_dir` raises when access is denied)
                pending.append((path, f"{label}{name}/"))
            else:
                yield _examine(label + name, path, root)


def _run_files(names: Collection[str]) -> set[str]:
    """Which of the names are our own reports and records. They must never come back as evidence."""
    runs = {name.removesuffix(RUN_RECORDS) for name in names if name.endswith(f"-{RUN_RECORDS}")}
    copies = {name for name in names if runs and (copy := _REPORT_COPY.fullmatch(name)) and copy[1] in runs}
    return copies | {run + suffix for run in runs for suffix in RUN_FILES}


def _examine(name: str, path: Path, root: Path) -> FoundFile:
    try:
        if is_link(path):
            inside = real_path(path).is_relative_to(root)
            where = "within the source, where files are read under their own names" if inside else "out of the source"
            return FoundFile(name, path, problem=f"a link that leads {where}")
        status = path.stat()
    except OSError as error:
        return FoundFile(name, path, problem=cannot_open(error))
    return FoundFile(name, path, status, None if stat.S_ISREG(status.st_mode) else "not an ordinary file")
