"""Words as the index holds them, and the indexed words that a word of a query may stand for.

The language of a text is never guessed. Words are indexed unstemmed; a query's word is stemmed in each language, and
widened to the indexed words that share a stem with it or contain one.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

import Stemmer

WORD = re.compile(r"[^\W_]+(?:[\u00ad\u0300-\u036f]+[^\W_]*)*")

# The share of a match that a relative of the word is worth.
INFLECTED = 0.9
COMPOUND = 0.4

_LANGUAGES = ("english", "norwegian", "german")
_MIN_STEM = 3
_MIN_PART = 4
_MAX_WORD = 40
_MAX_CANDIDATES = 500
_MAX_VARIANTS = 8
_JOINTS = ("", "s", "e", "n", "en", "es")

_SPELLINGS = {"ß": "ss", "æ": "ae", "ø": "o", "œ": "oe", "–": "-"}
_MARKS = re.compile("[\u00ad\u0300-\u036f]")


def plain(text: str) -> str:
    """Lower case and without accents, so that "Räume" holds "raum"."""
    if text.isascii():
        return text.lower()
    text = _MARKS.sub("", unicodedata.normalize("NFKD", text).lower())
    for letter, spelling in _SPELLINGS.items():
        text = text.replace(letter, spelling)
    return text


def compound_splits(word: str) -> Iterator[tuple[str, str]]:
    """The pairs of words that this one could be joined from, the longest last part first."""
    if word.isalpha() and len(word) <= _MAX_WORD:
        for cut in range(_MIN_STEM, len(word) - _MIN_PART + 1):
            for joint in _JOINTS:
                if word[:cut].endswith(joint) and cut - len(joint) >= _MIN_STEM:
                    yield word[: cut - len(joint)], word[cut:]


class Vocabulary:
    """The indexed words, commonest first, in one string: the quickest thing to load and to scan for a stem."""

    def __init__(self, lines: bytes) -> None:
        self._lines = b"\n" + lines + b"\n"

    def variants(self, word: str) -> dict[str, float]:
        """The word and its commonest relatives, each with the share of a match that it is worth."""
        if not word.isalpha() or not _MIN_STEM <= len(word) <= _MAX_WORD:
            return {word: 1.0}
        stemmers = [Stemmer.Stemmer(language, 0) for language in _LANGUAGES]
        stems = {stemmer: stemmer.stemWord(word) for stemmer in stemmers}
        root = word[: max(_MIN_STEM, min(_shared_length(word, stem) for stem in stems.values()))]
        part = word[: max(len(root), _MIN_PART)]
        inflected, compounds = [], []
        for other in islice(self._containing(root), _MAX_CANDIDATES):
            if other.startswith(root) and any(stemmer.stemWord(other) == stem for stemmer, stem in stems.items()):
                inflected.append(other)
            elif _is_compound(other, part):
                compounds.append(other)
        return (
            dict.fromkeys(compounds[: 2 * _MAX_VARIANTS], COMPOUND)
            | dict.fromkeys(inflected[:_MAX_VARIANTS], INFLECTED)
            | {word: 1.0}
        )

    def _containing(self, part: str) -> Iterator[str]:
        needle, end = part.encode(), 0
        while (hit := self._lines.find(needle, end)) >= 0:
            end = self._lines.index(b"\n", hit)
            yield self._lines[self._lines.rindex(b"\n", 0, hit) + 1 : end].decode()


def _is_compound(word: str, part: str) -> bool:
    if len(part) >= _MIN_PART:
        return part in word and len(word) >= len(part) + _MIN_STEM
    # Three letters ("tak", "dør") turn up by chance inside words, so they count only at either end of a long one.
    return len(word) >= len(part) + _MIN_PART and (word.startswith(part) or word.endswith(part))


def _shared_length(word: str, stem: str) -> int:
    """A stem need not be a prefix of its word: that of "assembly" is "assembli"."""
    return next(length for length in range(len(stem), -1, -1) if word.startswith(stem[:length]))
