"""Words as the index holds them, and the indexed words that a word of a query may stand for.

The language of a text is never guessed. Words are indexed as written, and a query's word is stemmed in each language
and widened to the indexed words that share or contain a stem.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

import Stemmer

# A code or clause number is one word ("603.03", "105-06845"), and its parts are words too.
WORD = re.compile(r"[^\W_](?:[^\W_]|[\u00ad\u0300-\u036f])*")
_LANGUAGES = ("english", "norwegian", "german")
_MIN_COMPOUND_PART = 4
_MAX_CANDIDATES = 2000
_MAX_FORMS = 12
_MAX_COMPOUNDS = 12

INFLECTED = 0.9
COMPOUND = 0.5

_SPELLINGS = {"ß": "ss", "æ": "ae", "ø": "o", "œ": "oe", "\u00ad": ""}
_ACCENTS = re.compile("[\u0300-\u036f]")


def plain(text: str) -> str:
    """Lower case and without accents, so that "Räume" holds "raum"."""
    text = text.lower()
    if text.isascii():
        return text
    text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    for letter, spelling in _SPELLINGS.items():
        text = text.replace(letter, spelling)
    return text


class Vocabulary:
    """The indexed words, commonest first, in one string: the quickest thing to load and to scan for a stem."""

    def __init__(self, lines: bytes) -> None:
        self._lines = b"\n" + lines + b"\n"

    def __contains__(self, word: str) -> bool:
        return f"\n{word}\n".encode() in self._lines

    def variants(self, word: str) -> dict[str, float]:
        """The word and its relatives, each with the share of a match that it is worth."""
        found = {word: 1.0}
        if not word.isalpha() or len(word) < 3:
            return found
        stemmers = [Stemmer.Stemmer(language, 0) for language in _LANGUAGES]
        stems = [stemmer.stemWord(word) for stemmer in stemmers]
        root = min((_shared_start(word, stem) for stem in stems), key=len)
        root = word[: max(len(root), 3)]
        part = word[: max(len(root), _MIN_COMPOUND_PART)]
        forms, compounds = [], []
        for other in islice(
            self._containing(root if len(root) >= _MIN_COMPOUND_PART else f"\n{root}"), _MAX_CANDIDATES
        ):
            if other.startswith(root) and any(
                s.stemWord(other) == stem for s, stem in zip(stemmers, stems, strict=True)
            ):
                forms.append(other)
            elif len(word) >= _MIN_COMPOUND_PART and part in other and len(other) >= len(part) + 3:
                compounds.append(other)
        return (
            dict.fromkeys(compounds[:_MAX_COMPOUNDS], COMPOUND) | dict.fromkeys(forms[:_MAX_FORMS], INFLECTED) | found
        )

    def _containing(self, part: str) -> Iterator[str]:
        needle, end = part.encode(), 0
        while (hit := self._lines.find(needle, end)) >= 0:
            end = self._lines.index(b"\n", hit + 1)
            yield self._lines[self._lines.rindex(b"\n", 0, hit + 1) + 1 : end].decode()


def _shared_start(word: str, stem: str) -> str:
    while not word.startswith(stem):
        stem = stem[:-1]
    return stem
