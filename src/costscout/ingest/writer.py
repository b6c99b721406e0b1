"""Replacing a bundle's files all at once, and leaving a person's files alone."""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from filecmp import cmp
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock

from costscout.base.errors import UserError
from costscout.base.file_names import INDEX, INGEST_REPORT, TERMS
from costscout.base.files import keep_permissions, link_folder, remove_file, remove_folder, replace_atomically
from costscout.base.files_in_use import IN_USE, is_in_use, patiently
from costscout.base.paths import real_path
from costscout.base.text import one_line
from costscout.bundles.folder import ORIGINALS, is_original
from costscout.bundles.originals import KEPT_NAME, ORIGINALS_INDEX, is_intact
from costscout.ingest.manifest import read_manifest


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


class BundleWriter:
    """Changes a bundle under a lock. The new edition is drafted in a workspace beside it, and then swapped in."""

    def __init__(self, bundle: Path, archive: Path | None) -> None:
        self.bundle = bundle
        self._archive = archive
        self._workspace = bundle.with_name(f".{bundle.name}.ingest")
        self.scratch = self._workspace / "unpacked"
        self._draft = self._workspace / "draft"
        self._retired = self._workspace / "retired"
        self._unfinished = self._workspace / "unfinished.json"

    @classmethod
    @contextmanager
    def claim(cls, bundle: Path, archive: Path | None) -> Iterator["BundleWriter"]:
        """Waits for any other ingest into the same folder to end. What is replaced goes to `archive`, if given."""
        writer = cls(bundle, archive)
        bundle.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(bundle.with_name(f".{bundle.name}.lock")):
            writer._clear()
            try:
                yield writer
            finally:
                writer._clear()

    def publish(
        self,
        contents: Mapping[str, bytes],
        kept: Collection[str],
        written: Mapping[str, str],
        originals: Mapping[str, Path],
    ) -> bool:
        """Writes `contents` and removes what was `written` before and is not `kept`. False if nothing had to change.

        `originals` are the files to keep as they are, by their names in the bundle's folder for them.
        """
        if (self.bundle / ORIGINALS).is_symlink():
            raise UserError(f"{one_line(str(self.bundle / ORIGINALS))} is a link. Remove it, then ingest again.")
        stale = [path for path in written if path not in contents and path not in kept and self._holds(path)]
        changes: dict[str, bytes | Path | None] = dict.fromkeys(stale)
        for path, content in contents.items():
            if written.get(path) != checksum(content) or not self._holds(path) or path == ORIGINALS_INDEX:
                changes[path] = content
        changes = {path: new for path, new in changes.items() if self._may_change(path, new, written.get(path))}
        changes |= self._changed_originals(originals)
        if changes:
            self._prepare_draft(changes)
            if not self._swap_folders():
                self._replace_one_by_one(sorted(changes, key=lambda path: path == INGEST_REPORT))
        return bool(changes)

    def _swap_folders(self) -> bool:
        """False if either folder is in use, and the bundle is as it was."""
        is_new = not self.bundle.exists()
        if not (is_new or _renamed(self.bundle, self._retired)):
            return False
        if _renamed(self._draft, self.bundle):
            return True
        if not is_new:
            patiently(lambda: self._retired.rename(self.bundle))
        return False

    def _replace_one_by_one(self, paths: Sequence[str]) -> None:
        """The paths are noted first, so that `_clear` can undo the work after a failure or a kill."""
        self.bundle.mkdir(exist_ok=True)
        link_folder(self.bundle, self._retired)
        replace_atomically(self._unfinished, json.dumps(paths).encode())
        for path in paths:
            try:
                self._copy_into_bundle(self._draft, path)
            except OSError as error:
                if is_in_use(error):
                    raise UserError(
                        f"{one_line(str(self.bundle / path))} {IN_USE}. Close it, then try again"
                    ) from error
                raise
        patiently(self._unfinished.unlink)

    def _undo_unfinished(self) -> None:
        """A file that a person has changed since then stays as it is."""
        for path in json.loads(self._unfinished.read_bytes()):
            if _content_of(self.bundle / path) == _content_of(self._draft / path):
                self._copy_into_bundle(self._retired, path)

    def _copy_into_bundle(self, source: Path, path: str) -> None:
        """Removes the bundle's file if `source` has none at that path."""
        file = self.bundle / path
        if (content := _content_of(source / path)) is None:
            remove_file(file)
            _remove_empty_folders(self.bundle, path)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            replace_atomically(file, content)

    def _changed_originals(self, originals: Mapping[str, Path]) -> dict[str, Path | None]:
        """The originals to copy in, which include damaged ones, and None for those to remove."""
        folder = self.bundle / ORIGINALS
        stale = (
            file.name for file in folder.glob("*") if KEPT_NAME.fullmatch(file.name) and file.name not in originals
        )
        missing = {name: source for name, source in originals.items() if not is_intact(folder / name)}
        return {f"{ORIGINALS}/{name}": source for name, source in (dict.fromkeys(stale) | missing).items()}

    def _holds(self, path: str) -> bool:
        return os.path.lexists(self.bundle / path)

    def _may_change(self, path: str, new: bytes | Path | None, written: str | None) -> bool:
        file = self.bundle / path
        if real_path(file) == file and file.is_relative_to(self.bundle):
            if not file.exists():
                return True
            current = file.read_bytes()
            if current == new:
                return False
            if path in (INGEST_REPORT, ORIGINALS_INDEX) or checksum(current) == written:
                return True
        if (path == TERMS and written) or file.name == INDEX:
            return False  # A person may edit these. But a pack's first terms must not be ignored for the bundle's.
        raise UserError(
            f"{one_line(str(file))} was added or edited by hand, and ingest would have to replace it. "
            "Move it away or rename it, then ingest again."
        )

    def _prepare_draft(self, changes: Mapping[str, bytes | Path | None]) -> None:
        if self.bundle.exists():
            link_folder(self.bundle, self._draft)
        for path, content in changes.items():
            file = self._draft / path
            remove_file(file)  # It is a hard link, so writing to it would change the old bundle.
            if content is not None:
                file.parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, Path):
                    shutil.copyfile(content, file)  # Never a link, which an edit in the pack would change.
                else:
                    file.write_bytes(content)
                keep_permissions(self.bundle / path, file)
            else:
                _remove_empty_folders(self._draft, path)

    def _clear(self) -> None:
        """Removes the workspace. If an ingest failed or was killed half-way, it first restores the old bundle."""
        if self._unfinished.exists():
            self._undo_unfinished()
        elif self._retired.exists() and not self.bundle.exists():
            patiently(lambda: self._retired.rename(self.bundle))
        elif self._retired.exists():
            self._rescue_late_saves()
            if self._archive:
                self._archive.mkdir(exist_ok=True)
                kept = Path(mkdtemp(dir=self._archive)) / self.bundle.name
                if not _renamed(self._retired, kept):
                    link_folder(self._retired, kept)
        remove_folder(self._workspace)

    def _rescue_late_saves(self) -> None:
        """Carries over the files that a person saved into the bundle after the draft was copied from it."""
        written = read_manifest(self._retired).checksums if (self._retired / INGEST_REPORT).exists() else {}
        for folder, _, names in os.walk(self._retired):
            for file in (Path(folder, name) for name in names):
                path = file.relative_to(self._retired).as_posix()
                target = self.bundle / path
                is_ours = path in (INGEST_REPORT, ORIGINALS_INDEX) or (
                    is_original(path) and KEPT_NAME.fullmatch(file.name)
                )
                if is_ours or not file.is_file() or (target.is_file() and cmp(file, target)):
                    continue
                if checksum(file.read_bytes()) != written.get(path):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    if target.exists() and target.stat().st_mtime_ns > file.stat().st_mtime_ns:
                        target = target.with_name(f"{target.name}.saved")
                    replace_atomically(target, file.read_bytes())
                    keep_permissions(file, target)


def _renamed(folder: Path, name: Path) -> bool:
    """False if the folder is in use. On Windows it is, while any program works in it or has a file in it open."""
    try:
        patiently(lambda: folder.rename(name))
    except OSError as error:
        if is_in_use(error):
            return False
        raise
    return True


def _content_of(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def _remove_empty_folders(root: Path, path: str) -> None:
    for folder in Path(path).parents[:-1]:
        with suppress(OSError):
            (root / folder).rmdir()
