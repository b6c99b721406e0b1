"""Reading scans with the Tesseract program, which knows languages and scripts that the built-in OCR does not."""

import os
import shutil
import subprocess
from functools import cache

from costscout.base.errors import Unreadable
from costscout.ingest import limits

PROGRAM = "tesseract"

# Each language slows Tesseract down and gives it more ways to misread, and some systems install over a hundred.
_MOST_LANGUAGES = 5


def is_wanted() -> bool:
    """Whether the user has named languages for it, or installed others than English."""
    return bool(os.environ.get("COSTSCOUT_OCR_LANGUAGES") or (shutil.which(PROGRAM) and languages() != "eng"))


def recognise(image: bytes) -> str:
    """The text, laid out with spaces."""
    arguments = ("stdin", "stdout", "-l", languages(), "-c", "preserve_interword_spaces=1")
    return _tesseract(*arguments, image=image).removesuffix("\f")


@cache
def languages() -> str:
    if chosen := os.environ.get("COSTSCOUT_OCR_LANGUAGES"):
        return chosen
    installed = [name for name in _tesseract("--list-langs").splitlines()[1:] if name not in ("osd", "equ")]
    return "+".join(sorted(installed)) if 0 < len(installed) <= _MOST_LANGUAGES else "eng"


def _tesseract(*arguments: str, image: bytes = b"") -> str:
    try:
        return subprocess.run(
            [PROGRAM, *arguments],
            input=image,
            capture_output=True,
            check=True,
            timeout=limits.MAX_SILENT_SECONDS * 0.9,
            env=os.environ | {"OMP_THREAD_LIMIT": "1"},  # Pages run side by side, which is faster than its threads.
        ).stdout.decode(errors="replace")
    except FileNotFoundError:
        raise Unreadable("scanned; install Tesseract to read it, or unset COSTSCOUT_OCR_LANGUAGES") from None
    except (OSError, subprocess.SubprocessError):
        raise Unreadable("scanned, and Tesseract failed on it") from None
