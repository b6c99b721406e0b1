"""Commands that a message suggests, quoted so that they can be pasted into the user's shell."""

import re
import shlex
import sys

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
    line = " ".join(map(_in_double_quotes, words))
    if line.count("%") < 2 and not any(map(_READ_BY_POWERSHELL.search, words)):
        return line
    return f"{' '.join(map(_for_powershell, words))} (in PowerShell), or {' '.join(map(_for_cmd, words))} (in cmd)"


def _in_double_quotes(word: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    # A backslash in front of a quote would escape it.
    return '"' + re.sub(r'(\\+)(?="|$)', r"\1\1", word).replace('"', '""') + '"'


def _for_powershell(word: str) -> str:
    return word if _NEEDS_NO_QUOTES.fullmatch(word) else "'" + _SINGLE_QUOTES.sub(r"\g<0>\g<0>", word) + "'"


def _for_cmd(word: str) -> str:
    """A percent sign can be escaped only outside the quotes."""
    return "^%".join(part and _in_double_quotes(part) for part in word.split("%")) or '""'
