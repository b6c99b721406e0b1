"""From free text to a tantivy query. The text is never parsed as query syntax, so any text is safe."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tantivy import Occur, Query

from costscout.bundles.index import BODY, HEADING, TITLE, PassageIndex
from costscout.bundles.words import COMPOUND, WORD, compound_splits, plain

_FIELD_WEIGHTS = {BODY: 1.0, HEADING: 0.2, TITLE: 2.0}
_MINOR_WORD = 0.4
"""The weight of figures and the shortest words, which say little alone: sizes, margin numbers, "of"."""
_ADJACENT, _NEARBY, _NEARBY_WORDS = 0.25, 0.5, 3
_CODE_WEIGHTS = {BODY: 1.5, HEADING: 3.0, TITLE: 3.0}

_CODE = re.compile(r"(?<![^\W_])[^\W_]+(?:[./–-][^\W_]+)+")
# A mark that follows a figure, as in 24" pipe, opens nothing and need not close anything.
_QUOTED = re.compile(r"""(?<![^\s(])["“„«](?=\S)((?:[^"“”„«»]|(?<=\d)["”](?=[^"“”„«»]*\S["”“»](?!\w)))+)["”“»](?!\w)""")
_MAX_PHRASES = 4
_WORDS_IN_A_LINE = 12
_MAX_CHARACTERS = 2000
_MAX_READ_WORDS = 32
_MAX_WORDS = 12
# A word in more passages than this costs much time and decides little.
_COMMON = 5000


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    variants: dict[str, float]
    """The indexed words that stand for it, each with the share of a match that it is worth."""
    frequency: int
    """About how many passages have the word, in any inflection."""
    weight: float


@dataclass(frozen=True, slots=True)
class SearchQuery:
    words: Sequence[Word]
    query: Query
    unknown: Sequence[str]
    """The words that no document has in any form."""
    taken_apart: Mapping[str, Sequence[str]]
    """The unknown words that are looked for as two known words, each with its two."""


@dataclass(frozen=True)
class Phrase:
    """Words that must stand together and in order. Case, accents and punctuation do not count."""

    words: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(self.words)

    def query(self, index: PassageIndex) -> Query:
        """The query lets other words stand in between, so check each match with `find`."""
        if len(self.words) == 1:
            return Query.term_query(index.schema, BODY, self.words[0])
        return Query.phrase_query(index.schema, BODY, list(self.words), 1 + len(self.words) // _WORDS_IN_A_LINE)

    def find(self, text: str) -> tuple[int, int] | None:
        tokens = [(plain(found[0]), found) for found in WORD.finditer(text) if not _is_markup(found)]
        for first, (word, opening) in enumerate(tokens):
            if word != self.words[0]:
                continue
            matched = 0
            for word, found in tokens[first : first + 2 * len(self.words)]:
                if word == self.words[matched]:
                    matched += 1
                    if matched == len(self.words):
                        return opening.start(), found.end()
                elif not _is_margin_number(found):
                    break
        return None


def _is_markup(word: re.Match[str]) -> bool:
    return word[0] == "u" and word.string.startswith(">", word.end())


def _is_margin_number(word: re.Match[str]) -> bool:
    """Some specifications number every fifth line, and the number ends up within the sentence."""
    return word[0].isdigit() and word[0][-1] in "05" and word.string.startswith("\n", word.end())


def quoted_phrases(text: str) -> list[Phrase]:
    quoted = (WORD.findall(plain(each))[:_MAX_READ_WORDS] for each in _QUOTED.findall(text[:_MAX_CHARACTERS]))
    return [Phrase(tuple(words)) for words in quoted if words][:_MAX_PHRASES]


def parse_query(index: PassageIndex, text: str) -> SearchQuery:
    text = plain(text[:_MAX_CHARACTERS])
    written = WORD.findall(text)[:_MAX_READ_WORDS]
    readings = [_decompound(index, word) for word in written]
    sequence = [part for reading in readings for part in reading]
    words, unknown = _rarest_words(index, sequence)
    taken_apart = {whole: parts for whole, *parts in readings if parts and whole in unknown}
    codes = dict.fromkeys(code for code in _CODE.findall(text) if any(map(str.isdigit, code)))
    clauses = [
        *(clause for word in words.values() for clause in _word_clauses(index, word)),
        *(clause for pair in dict.fromkeys(pairwise(sequence)) for clause in _pair_clauses(index, words, *pair)),
        *(clause for code in list(codes)[:_MAX_WORDS] for clause in _code_clauses(index, code)),
    ]
    query = Query.boolean_query([(Occur.Should, clause) for clause in clauses])
    if len(codes) == 1 and (alone := text.strip(" .§")) in codes:
        # Its figures stand everywhere, and would crowd out the addendum that names the clause.
        whole = Query.boolean_query([(Occur.Should, clause) for clause in _code_clauses(index, alone)])
        query = whole if index.best(whole, 1) else query
    return SearchQuery(list(words.values()), query, unknown, taken_apart)


def rarity(frequency: int, total: int) -> float:
    """The inverse document frequency of BM25."""
    frequency = min(frequency, total)
    return math.log(1 + (total - frequency + 0.5) / (frequency + 0.5))


def _decompound(index: PassageIndex, word: str) -> list[str]:
    """The word. If no document has it, also the two known words that it is made of."""
    if not index.frequency(BODY, word):
        for parts in compound_splits(word):
            if all(index.frequency(BODY, part) for part in parts):
                return [word, *parts]
    return [word]


def _rarest_words(index: PassageIndex, sequence: list[str]) -> tuple[dict[str, Word], list[str]]:
    """The rarest words of a query that the documents have, and the words that they lack.

    Leaving out the commoner ones bounds the time that a long query takes.
    """
    counts = {text: index.frequency(BODY, text) for text in sequence}
    rarest = sorted(counts, key=counts.__getitem__)
    words: dict[str, Word] = {}
    unknown = []
    for text in rarest:
        if len(words) == _MAX_WORDS or (words and counts[text] > max(_COMMON, index.size // 4)):
            break
        variants = index.vocabulary.variants(text)
        if len(variants) > 1 or counts[text] or index.frequency(TITLE, text):
            weight = 1.0 if text.isalpha() and len(text) > 2 else _MINOR_WORD
            words[text] = Word(text, variants, _frequency(index, BODY, variants), weight)
        else:
            unknown.append(text)
    return words, unknown


def _frequency(index: PassageIndex, field: str, variants: dict[str, float]) -> int:
    return sum(index.frequency(field, variant) for variant, share in variants.items() if share > COMPOUND)


def _word_clauses(index: PassageIndex, word: Word) -> Iterator[Query]:
    """In each field the best variant counts, and is scored as no rarer than the word that it stands for."""
    for field, field_weight in _FIELD_WEIGHTS.items():
        together = _frequency(index, field, word.variants)
        choices = []
        for variant, share in word.variants.items():
            if alone := index.frequency(field, variant):
                levelled = rarity(max(together, alone), index.size) / rarity(alone, index.size)
                term = Query.term_query(index.schema, field, variant, "freq")
                choices.append(Query.boost_query(term, word.weight * field_weight * share * levelled))
        if choices:
            yield Query.disjunction_max_query(choices)


def _pair_clauses(index: PassageIndex, words: dict[str, Word], first: str, second: str) -> Iterator[Query]:
    """Neighbours in the query count for more where they are neighbours in the text."""
    if first == second or first not in words or second not in words:
        return
    if min(words[first].frequency, words[second].frequency) > _COMMON:
        return
    weight = (words[first].weight + words[second].weight) / 2
    for slop, boost in ((0, _ADJACENT), (_NEARBY_WORDS, _NEARBY)):
        yield Query.boost_query(Query.phrase_query(index.schema, BODY, [first, second], slop), weight * boost)


def _code_clauses(index: PassageIndex, code: str) -> Iterator[Query]:
    """An item code or clause number counts as a whole, and most where it heads the passage."""
    for field, boost in _CODE_WEIGHTS.items():
        yield Query.boost_query(Query.phrase_query(index.schema, field, WORD.findall(code)[:8]), boost)
