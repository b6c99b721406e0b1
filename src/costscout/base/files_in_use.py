"""Files that another program has open. Windows lets nobody replace, rename or delete them, or the folders above them.

Virus scanners, search indexers and our own readers let go within a moment. Excel holds a workbook until it is closed.
"""

import errno
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

_Result = TypeVar("_Result")

PATIENCE_SECONDS = 2.0
IN_USE = "is open in another program, such as Excel"

_SHARING_VIOLATION = 32
_READ, _DELETE, _SHARE_ALL, _OPEN_EXISTING = 0x80000000, 0x10000, 7, 3


def is_in_use(error: OSError) -> bool:
    """Whether an existing file or folder could not be changed. Windows says the same of one that is read-only."""
    is_refusal = isinstance(error, PermissionError) or error.errno in (errno.EBUSY, errno.ETXTBSY)
    return is_refusal and any(name and os.path.lexists(name) for name in (error.filename, error.filename2))


def patiently(action: Callable[[], _Result]) -> _Result:
    """Does something to a file or folder, and tries again for a moment while it is in use."""
    deadline, pause = time.monotonic() + PATIENCE_SECONDS, 0.005
    while True:
        try:
            return action()
        except OSError as error:
            if not is_in_use(error) or time.monotonic() > deadline:
                raise
        time.sleep(pause := min(2 * pause, 0.2))


def is_held(path: Path) -> bool:
    """Whether a program keeps others from reading or deleting the file. Only Windows lets it do so."""
    if sys.platform == "win32":
        import _winapi

        for access in (_READ, _DELETE):
            try:
                _winapi.CloseHandle(_winapi.CreateFile(str(path), access, _SHARE_ALL, 0, _OPEN_EXISTING, 0, 0))
            except OSError as error:
                if error.winerror == _SHARING_VIOLATION:
                    return True
    return False
