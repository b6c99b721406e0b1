"""Writing, copying and removing files. A crash leaves the old content or the new, never a mixture."""

import os
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from costscout.base.errors import StorageError, UserError
from costscout.base.files_in_use import IN_USE, is_held, is_in_use, patiently
from costscout.base.paths import extended, real_path


def replace_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            keep_permissions(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        patiently(lambda: draft.replace(path))
    except BaseException:
        with suppress(OSError):
            remove_file(draft)
        raise


def write_file(path: Path, content: bytes) -> None:
    """Replaces the file atomically, or raises a `StorageError`."""
    with writing_to(path):
        replace_atomically(path, content)


def keep_permissions(old: Path, new: Path) -> None:
    """A file that its owner has closed to others, or opened to a group, stays so when it is replaced."""
    with suppress(FileNotFoundError):
        status = old.stat()
        if sys.platform != "win32":
            with suppress(OSError):  # only a member can give a file to a group
                os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        new.chmod(stat.S_IMODE(status.st_mode))


def link_folder(source: Path, target: Path) -> None:
    """Copies a folder as hard links where it can. To change a file of the copy, replace it: never write to it."""
    shutil.copytree(extended(source), extended(target), symlinks=True, copy_function=_link_or_copy)


def _link_or_copy(source: str, target: str) -> None:
    # Windows could not delete a link to a file that is read-only or in use.
    if sys.platform != "win32" or (os.access(source, os.W_OK) and not is_held(Path(source))):
        with suppress(OSError):
            return os.link(source, target)
    shutil.copyfile(source, target)
    shutil.copystat(source, target)


def remove_folder(folder: Path) -> None:
    """Removes as much of it as can be removed."""

    def once_more(remove: Callable[[str], object], path: str, _error: object) -> None:
        if remove in (os.unlink, os.rmdir):
            with suppress(OSError):
                _make_removable(Path(path))
                remove(path)

    shutil.rmtree(folder := extended(folder), onerror=once_more)
    with suppress(OSError):
        patiently(lambda: shutil.rmtree(folder))


def remove_file(path: Path) -> None:
    with suppress(FileNotFoundError):
        _make_removable(path)
        patiently(path.unlink)


def _make_removable(path: Path) -> None:
    if sys.platform == "win32":  # It deletes nothing that is marked read-only.
        path.chmod(stat.S_IWRITE)


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder in which paths may have any length, and whose removal never fails the command."""
    folder = real_path(tempfile.mkdtemp(prefix="costscout-", dir=parent))
    try:
        yield folder
    finally:
        remove_folder(folder)


def stamp_of(path: Path) -> tuple[int, int, int] | None:
    """A value that differs once the file has been appended to or replaced, or None. Take it before reading."""
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turns a full disk, a file in use and other faults of the disk into a `StorageError`."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write {path}: {why_unwritable(error)}") from error


def why_unwritable(error: OSError) -> str:
    """The cause, and what to do about it."""
    if is_in_use(error) and not Path(error.filename2 or error.filename).is_dir():
        return f"it {IN_USE}, or is read-only. Close it there, or make it writable"
    remedy = (
        "Check that you may write there" if isinstance(error, PermissionError) else "Free some space or mend the folder"
    )
    return f"{error.strerror}. {remedy}"


@contextmanager
def sole_writer(path: Path, patience: float = 0) -> Iterator[None]:
    """Holds the right to write `path`, after waiting up to `patience` seconds. A process that dies gives it up."""
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        try:
            (locks := path.parent / ".locks").mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(locks / path.name, timeout=patience, thread_local=False))
        except Timeout:
            raise UserError(f"another costscout process is writing {path}; wait for it to end") from None
        except OSError as error:
            raise UserError(
                f"cannot write in {path.parent}: {error.strerror}. Choose another outbox", options=["outbox"]
            ) from error
        yield
