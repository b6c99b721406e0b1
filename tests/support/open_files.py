"""Holding a file open as Excel does. Elsewhere than on Windows, this process is refused what Windows would refuse."""

import errno
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def open_in_excel(file, *, lets_others_read=True):
    """Nobody can replace, rename or delete the file, or rename a folder above it."""
    if sys.platform == "win32":
        import _winapi

        access = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE
        handle = _winapi.CreateFile(str(file), access, int(lets_others_read), 0, _winapi.OPEN_EXISTING, 0, 0)
        try:
            yield
        finally:
            _winapi.CloseHandle(handle)
        return

    def refusing(function):
        def call(*paths, **options):
            if any(file.resolve().is_relative_to(Path(path).absolute()) for path in paths):
                raise PermissionError(errno.EACCES, "Access is denied", paths[0], None, *paths[1:])
            return function(*paths, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(os, name, refusing(getattr(os, name)))
        yield
