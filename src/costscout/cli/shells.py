"""Commands that a message suggests, quoted so that they can be pasted into the user's shell."""

import re
import shlex
import sys
from collections.abc import Callable

from costscout.base.paths import with_ordinary_paths

_NEEDS_NO_QUOTES = re.compile(r"[\w.\\/:+-]+")
# Between double quotes, PowerShell still reads `$name`, backticks and curly quotes, and cmd reads `%name%`.
_READ_BY_POWERSHELL = re.compile(r'\$[^\\ ]|[`"“”„]')
_SINGLE_QUOTES = re.compile("['‘’‚‛]")


def command_line(*arguments: object) -> str:
    words = ["costscout", *(with_ordinary_paths(str(each)) for each in arguments)]
    return windows_command_line(words) if sys.platform == "win32" else shlex.join(words)


def windows_command_line(words: list[str]) -> str:
    """One line for both cmd and PowerShell, or a line for each where no quoting means the same in both."""

    def line(quoted: Callable[[str], str]) -> str:
        return " ".join(word if _NEEDS_NO_QUOTES.fullmatch(word) else quoted(word) for word in words)

    if "".join(words).count("%") < 2 and not any(map(_READ_BY_POWERSHELL.search, words)):
        return line(_in_double_quotes)
    return f"{line(_for_powershell)} (in PowerShell), or {line(_for_cmd)} (in cmd)"


def _in_double_quotes(word: str) -> str:
    # A backslash in front of a quote would escape it.
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'


def _for_powershell(word: str) -> str:
    return "'" + _SINGLE_QUOTES.sub(r"\g<0>\g<0>", word) + "'"


def _for_cmd(word: str) -> str:
    """Closing the quotes at each percent sign keeps the text between two of them from naming a variable."""
    return "%".join(map(_in_double_quotes, word.split("%")))
