"""Writing files so that a crash leaves the old content or the new, never a mixture."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from costscout.base.errors import StorageError, UserError


def replace_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            keep_permissions(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def keep_permissions(old: Path, new: Path) -> None:
    """A file that its owner has closed to others, or opened to a group, stays so when it is replaced."""
    with suppress(FileNotFoundError):
        status = old.stat()
        if hasattr(os, "chown"):
            with suppress(OSError):  # only a member can give a file to a group
                os.chown(new, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)
        new.chmod(stat.S_IMODE(status.st_mode))


def stamp_of(path: Path) -> tuple[int, int, int] | None:
    """Differs once the file has been appended to or replaced. Take it before reading. None without the file."""
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """Turns a full disk and its like into a stop."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}. Free some space or mend the folder") from error


@contextmanager
def sole_writer(path: Path, patience: float = 0) -> Iterator[None]:
    """Holds the right to write `path`, after waiting up to `patience` seconds. It ends when the process dies."""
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
