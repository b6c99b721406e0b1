"""A file's stamp: a number that any edit changes, so that an unchanged file need not be read again.

Copying and unzipping set `st_mtime` back, so the stamp includes the file's change time. That is `st_ctime`, except on
Windows, where `st_ctime` is the time of creation. Windows has a change time too, but Python does not expose it.
"""

import os
import stat
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

_SECOND = 10**9
# The fields of FILE_ID_BOTH_DIR_INFO that are used: the offset of the next entry, the write time, the change time,
# the attributes, the length of the name, and the kind of a link. The name follows.
_WINDOWS_ENTRY = struct.Struct("<I20xqq16xIII36x")
_SYMBOLIC_LINK = 0xA000000C
_DIRECTORY_INFO, _LIST, _SHARE_ALL, _OPEN_EXISTING, _BACKUP_SEMANTICS = 10, 1, 7, 3, 0x02000000
_TICKS_FROM_1601_TO_1970 = 116_444_736_000_000_000


def stamper(folder: Path, now: int) -> Callable[[str, os.stat_result], int | None]:
    """Stamps the files directly in a folder, given the name and status of each. Take `now` before the statuses.

    A second edit within one tick of the file system's clock leaves the times as they are. So a file has no stamp until
    that tick has passed, nor if its change time cannot be known.
    """
    change_times: dict[str, int] | None = None
    if sys.platform == "win32":
        change_times = dict(_windows_change_times(folder))
    fine_tick_ago, coarse_tick_ago = now - _SECOND // 20, now - 2 * _SECOND

    def stamp(name: str, status: os.stat_result) -> int | None:
        changed = status.st_ctime_ns if change_times is None else change_times.get(name, now)
        # Whole seconds betray a coarse clock.
        if changed > coarse_tick_ago and (changed > fine_tick_ago or not changed % _SECOND):
            return None
        return hash((status.st_size, status.st_mtime_ns, changed, status.st_ino))

    return stamp


if sys.platform == "win32":
    import ctypes
    from ctypes.wintypes import HANDLE

    _KERNEL = ctypes.WinDLL("kernel32")
    _KERNEL.CreateFileW.restype = HANDLE

    def _windows_change_times(folder: Path) -> Iterator[tuple[str, int]]:
        """Links are left out, since their times are not those of their targets. So is all that cannot be listed."""
        handle = _KERNEL.CreateFileW(str(folder), _LIST, _SHARE_ALL, None, _OPEN_EXISTING, _BACKUP_SEMANTICS, None)
        entries = ctypes.create_string_buffer(2**16)
        try:
            while _KERNEL.GetFileInformationByHandleEx(HANDLE(handle), _DIRECTORY_INFO, entries, len(entries)):
                yield from _parse_entries(entries.raw)
        finally:
            _KERNEL.CloseHandle(HANDLE(handle))

    def _parse_entries(entries: bytes) -> Iterator[tuple[str, int]]:
        start = 0
        while True:
            step, written, changed, attributes, length, kind = _WINDOWS_ENTRY.unpack_from(entries, start)
            name_start = start + _WINDOWS_ENTRY.size
            name = entries[name_start : name_start + length].decode("utf-16-le", "surrogatepass")
            if not (attributes & stat.FILE_ATTRIBUTE_REPARSE_POINT and kind == _SYMBOLIC_LINK):
                yield name, ((changed or written) - _TICKS_FROM_1601_TO_1970) * 100  # FAT has no change time.
            if not step:
                return
            start += step
