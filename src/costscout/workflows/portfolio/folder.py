"""Which entries of a folder are projects, and what each is called in a run id."""

import os
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.file_names import BASELINE, is_clutter
from costscout.base.paths import real_path
from costscout.base.text import numbered
from costscout.ingest.formats import suffix_of
from costscout.ingest.schedules.reader import SUFFIXES
from costscout.ingest.sources import find_files, locate, source_name

NO_SCHEDULE_IN_IT = "a single file without a price schedule"
# In bytes. The two together, with a number added to a name that is taken, fit into a run id.
LONGEST_PORTFOLIO_ID = 100
_LONGEST_NAME = 90


@dataclass(frozen=True)
class ProjectListing:
    """Entries of the folder, by their names as text."""

    projects: dict[str, Path]
    passed_over: dict[str, str]


def list_folder(folder: Path, outbox: Path) -> ProjectListing:
    root, outbox = locate(folder), real_path(outbox)
    if not root.is_dir() or (root / BASELINE).exists():
        raise UserError(f"{folder} is one project, not a folder of projects; use `costscout run` for it")
    if root == outbox:
        raise UserError("the outbox cannot be the folder of projects itself; choose another", options=["outbox"])
    try:
        entries = sorted(path for path in root.iterdir() if not is_clutter(path.name))
    except OSError as error:
        raise UserError(f"cannot read {folder}: {error.strerror}") from error
    listing = ProjectListing({}, {})
    for path in entries:
        if _holds_only(outbox, path):
            continue
        source = os.fsencode(path.name).decode(errors="backslashreplace")
        if reason := _why_no_project(path):
            listing.passed_over[source] = reason
        else:
            listing.projects[source] = path
    if not listing.projects:
        raise UserError(f"{folder} holds no projects. Each needs a folder, a zip or a price schedule of its own in it")
    return listing


def _holds_only(outbox: Path, path: Path) -> bool:
    real = real_path(path)
    return real == outbox or (outbox.is_relative_to(real) and not find_files([real], {outbox}))


def _why_no_project(path: Path) -> str | None:
    if os.path.isdir(path):  # noqa: PTH112 (`Path.is_dir` raises when access is denied)
        return "an outbox" if os.path.isdir(path / ".locks") else None  # noqa: PTH112
    if suffix_of(path.name) not in {*SUFFIXES, ".zip"}:
        return "not a folder, a zip or a price schedule"
    return None


def name_projects(projects: Mapping[str, Path], earlier: Mapping[str, str]) -> dict[str, str]:
    """A name for each source. A name once given stays, so that a newcomer never takes over another's run."""
    names = dict(earlier)
    taken = set(map(_comparable_name, names.values()))
    wishes = {source: _name_for_run_id(path) for source, path in projects.items() if source not in names}
    # Sources that need no change of name choose first: `a.zip` beside `a` must not take the name of `a-2`.
    for source in sorted(wishes, key=lambda source: wishes[source] != source):
        names[source] = next(name for name in numbered(wishes[source]) if _comparable_name(name) not in taken)
        taken.add(_comparable_name(names[source]))
    return names


def _name_for_run_id(path: Path) -> str:
    name = "".join(char if char.isprintable() else "-" for char in source_name(path))
    return re.sub(r'[/\\:*?"<>|\ufffd]', "-", name).encode()[:_LONGEST_NAME].decode(errors="ignore")


def _comparable_name(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
