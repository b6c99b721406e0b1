"""Two rules of Windows that Wine does not enforce. `make windows` loads this into every Python process that it starts.

No path may reach 260 characters unless it is in extended form, and no folder can be renamed while a file in it is open.
Only calls from Python are held to them, not those from a library's native code.
"""

import _winapi
import os
import sys

_LONGEST_FILE, _LONGEST_FOLDER = 259, 247
_MORE_DATA = 234
_TAKE_ONE_PATH = ("open", "os.remove", "os.rmdir", "os.listdir", "os.scandir", "os.chmod", "os.utime", "os.mkdir")
_TAKE_TWO_PATHS = ("os.rename", "os.link")

# Wine 8 crashes in these two, and Python does without them.
sys.modules["_wmi"] = None
vars(_winapi).pop("CopyFile2", None)


def _is_too_long(path, longest=_LONGEST_FILE):
    if path is None or isinstance(path, int):
        return False
    return not (text := os.fsdecode(path)).startswith("\\\\?\\") and len(os.path.abspath(text)) > longest  # noqa: PTH100


def _check_length(path, longest=_LONGEST_FILE):
    if _is_too_long(path, longest):
        raise OSError(None, "The system cannot find the path specified", os.fsdecode(path), 3)


def _check_nothing_is_open(folder, target):
    for parent, _, names in os.walk(folder):
        for name in names:
            try:
                _winapi.CloseHandle(_winapi.CreateFile(f"{parent}\\{name}", _winapi.GENERIC_READ, 0, 0, 3, 0, 0))
            except PermissionError:
                raise OSError(None, "Access is denied", folder, 5, target) from None


def _audit(event, arguments):
    if event in _TAKE_ONE_PATH:
        _check_length(arguments[0], _LONGEST_FOLDER if event == "os.mkdir" else _LONGEST_FILE)
    elif event in _TAKE_TWO_PATHS:
        for path in arguments[:2]:
            _check_length(path)
        if event == "os.rename":
            _check_nothing_is_open(*map(os.fspath, arguments[:2]))


def _checking(function):
    return lambda path, **options: _check_length(path) or function(path, **options)


def _denying(function):
    return lambda path: not _is_too_long(path) and function(path)


sys.addaudithook(_audit)
os.stat, os.lstat = _checking(os.stat), _checking(os.lstat)  # These have no audit event.
for _name in ("exists", "isdir", "isfile"):
    setattr(os.path, _name, _denying(getattr(os.path, _name)))


def _final_name(path, real=os.path._getfinalpathname):
    """Wine 8 cannot give the final name of a long path, which Windows can."""
    try:
        return real(path)
    except OSError as error:
        if error.winerror != _MORE_DATA:
            raise
        return path


os.path._getfinalpathname = _final_name
