r"""Paths that work at any length.

Windows refuses a path of 260 characters or more unless it is in extended form, as in `\\?\C:\Tenders`. Packs and
bundles are deep, so their roots are always held in that form. Whatever is stored or shown is put back into the
ordinary form. On other systems the two forms are the same.
"""

import ntpath
import os
import stat
import sys
from pathlib import Path

_IS_WINDOWS = sys.platform == "win32"
_PREFIX, _SHARE_PREFIX, _DEVICE_PREFIX = "\\\\?\\", "\\\\?\\UNC\\", "\\\\.\\"
_LONGEST_ORDINARY = 180  # characters, which leaves room for the lock files, drafts and pictures beside a path


def real_path(path: Path | str) -> Path:
    """The path with its links resolved, in extended form. Only paths from here can be compared with each other."""
    path = extended(Path(path))
    try:
        return extended(Path(os.path.realpath(path)))
    except OSError:  # Some drives cannot give a file's final name.
        if path.parent == path or is_link(path):
            raise
        return real_path(path.parent) / path.name


def extended(path: Path) -> Path:
    return Path(with_prefix(path)) if _IS_WINDOWS else path


def extended_if_long(path: Path) -> Path:
    """For a path that messages show as the user gave it, and that has nothing deep below it."""
    return extended(path) if _IS_WINDOWS and len(str(path.absolute())) > _LONGEST_ORDINARY else path


def ordinary(path: Path) -> Path:
    return Path(with_ordinary_paths(str(path)))


def relative_if_possible(path: Path, start: Path) -> str:
    """The way from `start` to `path`, with forward slashes. It is absolute if they are on different drives."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return ordinary(path).as_posix()


def with_ordinary_paths(text: str) -> str:
    return without_prefixes(text) if _IS_WINDOWS else text


def with_prefix(windows_path: Path | str) -> str:
    # The extended form is taken literally, so it must be absolute, with backslashes and without `..`.
    text = ntpath.normpath(windows_path)
    text = text if text.startswith(_PREFIX) else ntpath.abspath(text)
    if text.startswith((_PREFIX, _DEVICE_PREFIX)):
        return text
    return _SHARE_PREFIX + text[2:] if text.startswith("\\\\") else _PREFIX + text


def without_prefixes(text: str) -> str:
    return text.replace(_SHARE_PREFIX, "\\\\").replace(_PREFIX, "")


def is_link(path: Path) -> bool:
    """Whether it is a symbolic link, or a junction on Windows, which `Path.is_symlink` takes for a plain folder."""
    try:
        status = path.lstat()
    except OSError:
        return False
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return True
    return stat.S_ISLNK(status.st_mode)
