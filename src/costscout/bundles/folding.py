"""Text with its white space, case and typography evened out, and the way back to the source's own wording."""

import html
import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_PLAIN = (
    dict.fromkeys("‘’‚‛‹›′´ʼ", "'")
    | dict.fromkeys("“”„‟«»″", '"')
    | dict.fromkeys("‐‑‒–—―−﹣－", "-")
    | dict.fromkeys("•◦▪", "-")
)
# Unicode would flatten these too, and make 102 of 10² and 11/2 of 1½.
_MEANINGFUL_FORMS = ("<super>", "<sub>", "<fraction>", "<circle>")

_BLANK = rf"(?:[\s`{_INVISIBLE}]|\\?[*_]|</?u>|<br ?/?>|&nbsp;)"
_IRREGULAR = re.compile(
    rf"""(?P<gap>(?![ ](?!{_BLANK})){_BLANK}+)  # white space and emphasis, other than a lone space
       | \\(?P<escaped>[!-/:-@\[-`{{-~])
       | (?P<entity>&(?:amp|lt|gt|quot);)
       | (?<=m)(?P<power>[²³])(?!\d)
       | [^\x00-\x7f]""",
    re.VERBOSE | re.IGNORECASE,
)
_SPACE = re.compile(r"\s|<br|&nbsp;", re.IGNORECASE)


class Folded:
    """`text` is for comparing; `span` leads from a stretch of it back to `source`."""

    def __init__(self, source: str) -> None:
        self.source = source
        # Each piece starts at these offsets in the two texts. Even ones keep their length, odd ones are replaced.
        self._starts = [0]
        self._source_starts = [0]
        pieces: list[str] = []
        for match in _IRREGULAR.finditer(source):
            kept, replacement = source[self._source_starts[-1] : match.start()], _replace(match)
            pieces += (kept.lower(), replacement)
            start = self._starts[-1] + len(kept)
            self._starts += (start, start + len(replacement))
            self._source_starts += match.span()
        self.text = "".join(pieces) + source[self._source_starts[-1] :].lower()

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self._origin(start)[0], self._origin(end - 1)[1]

    def original(self, start: int, end: int) -> str:
        return self.source[slice(*self.span(start, end))]

    def _origin(self, offset: int) -> tuple[int, int]:
        piece = bisect_right(self._starts, offset) - 1
        if piece % 2:
            return self._source_starts[piece], self._source_starts[piece + 1]
        start = self._source_starts[piece] + offset - self._starts[piece]
        return start, start + 1


@lru_cache(maxsize=8)
def fold_document(text: str) -> Folded:
    """Remembered, since one proposal after another quotes the same few documents."""
    return Folded(text)


def _replace(match: re.Match[str]) -> str:
    if match["gap"]:
        return _close_gap(match)
    if match["entity"]:
        return html.unescape(match[0].lower())
    if match["power"]:
        return unicodedata.normalize("NFKC", match[0])
    return match["escaped"] or _fold_character(match[0])


def _close_gap(match: re.Match[str]) -> str:
    gap, source = match[0].replace("\\", ""), match.string
    if source[match.start() - 1 : match.start()].isdigit() and source[match.end() : match.end() + 1].isdigit():
        if gap.strip() == "*" and gap[0].isspace() and gap[-1].isspace():
            return " * "  # A product, not emphasis.
        if not _SPACE.search(gap):
            return gap.strip(_INVISIBLE)  # 2*3 is not 23.
    if gap.startswith("\u00ad") and gap.count("\n") < 2:
        return ""  # A word divided at the end of a line.
    return " " if _SPACE.search(gap) else ""


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    if character in _PLAIN:
        return _PLAIN[character]
    if unicodedata.decomposition(character).startswith(_MEANINGFUL_FORMS):
        return character
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
