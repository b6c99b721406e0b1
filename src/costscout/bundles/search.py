"""Ranking the passages for a query: the best ones, from a variety of documents."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from tantivy import Occur, Query

from costscout.bundles.catalogue import Catalogue
from costscout.bundles.hits import Hit
from costscout.bundles.index import DOCUMENT, GENRE, Genre, Match, PassageIndex, StoredPassage
from costscout.bundles.passages import snippet_span
from costscout.bundles.query import SearchQuery, parse_query, rarity
from costscout.bundles.words import WORD, plain

_POOL = 100
_ROUNDS = 3
_MIN_DOCUMENTS = 3
_SUPPORT = 0.25
"""The share of its score that a document's second-best passage adds to the best. Each further one adds half as much."""
_REPEAT = 0.7
"""A passage's score is multiplied by this for each better one in the same document."""
_SUPERSEDED = 0.5
_GENRE_WEIGHT = {Genre.TEXT: 1.0, Genre.CONTENTS: 0.5, Genre.LISTING: 0.4, Genre.FORM: 0.75}
_SAME_GENRE = {Genre.LISTING: 0.6, Genre.FORM: 0.85}
"""A passage's score is multiplied by this for each better one of the same genre, in any document."""

WordMatches = dict[int, tuple[str, float]]
"""The words of the query that a text has, by their offsets, each with its weight."""


@dataclass(frozen=True)
class Searcher:
    index: PassageIndex
    paths: Sequence[str]
    """The documents' paths, in the order of their numbers in the index."""
    catalogue: Catalogue
    without: Collection[int]

    def search(self, text: str, limit: int) -> list[Hit]:
        parsed = parse_query(self.index, text)
        if limit < 1 or not parsed.words:
            return []
        hits = []
        for match in islice(self.ranked(parsed.query, limit), min(limit, self.index.size)):
            passage = self.index.passage(match)
            hits.append(self.hit(match, passage, self.word_matches(parsed, passage.text)))
        return hits

    def ranked(self, query: Query, wanted: int) -> Iterator[Match]:
        """The matches, best first. A caller that passes over many of them gets those of further documents."""
        count, seen = min(max(_POOL, wanted), self.index.size), set[int]()
        for _ in range(_ROUNDS):
            pool = self.best(query, count, seen)
            is_full = len(pool) == count
            if is_full and sum(match.genre is Genre.TEXT for match in pool) < count // 4:
                pool += self.best(self.of_genre(query, Genre.TEXT), count, seen)
            if is_full and len(documents := {match.document for match in pool}) < _MIN_DOCUMENTS:
                pool += self.best(query, count, seen | documents)  # One long document must not hide all others.
            yield from self._rank(list({match.order: match for match in pool}.values()))
            if not is_full:
                return
            seen |= {match.document for match in pool}

    def best(self, query: Query, count: int, without: Collection[int] = ()) -> list[Match]:
        if unwanted := sorted({*self.without, *without}):
            documents = Query.term_set_query(self.index.schema, DOCUMENT, unwanted)
            query = Query.boolean_query([(Occur.Must, query), (Occur.MustNot, documents)])
        return self.index.best(query, count)

    def of_genre(self, query: Query, *genres: Genre) -> Query:
        return narrowed(query, Query.term_set_query(self.index.schema, GENRE, list(map(int, genres))))

    def is_superseded(self, match: Match) -> bool:
        return self.catalogue.row(self.paths[match.document]).superseded

    def word_matches(self, parsed: SearchQuery, text: str) -> WordMatches:
        worth = {
            variant: (word.text, share * word.weight * rarity(word.frequency, self.index.size))
            for word in parsed.words
            for variant, share in word.variants.items()
        }
        worth |= {
            word.text: (word.text, word.weight * rarity(word.frequency, self.index.size)) for word in parsed.words
        }
        return {found.start(): worth[key] for found in WORD.finditer(text) if (key := plain(found[0])) in worth}

    def hit(self, match: Match, passage: StoredPassage, matches: WordMatches) -> Hit:
        path = self.paths[match.document]
        row = self.catalogue.row(path)
        start, end = snippet_span(passage.text, matches)
        offset = passage.offset + start
        place = [place for since, place in passage.places if since <= offset][-1]
        return Hit(
            path, row.title, " > ".join(passage.headings), offset, passage.text[start:end], place, row.superseded
        )

    def _rank(self, pool: list[Match]) -> list[Match]:
        by_document = defaultdict(list)
        for match in best_first([each._replace(score=each.score * _GENRE_WEIGHT[each.genre]) for each in pool]):
            by_document[match.document].append(match)
        rescored = []
        for best, *others in by_document.values():
            weight = _SUPERSEDED if self.is_superseded(best) else 1
            support = sum(_SUPPORT * match.score / 2**rank for rank, match in enumerate(others[:8]))
            for rank, match in enumerate((best, *others)):
                rescored.append(match._replace(score=weight * (match.score + support) * _REPEAT**rank))
        earlier, thinned = Counter[Genre](), []
        for match in best_first(rescored):
            thinned.append(match._replace(score=match.score * _SAME_GENRE.get(match.genre, 1) ** earlier[match.genre]))
            earlier[match.genre] += 1
        return best_first(thinned, keep_ties=True)


def narrowed(query: Query, *conditions: Query) -> Query:
    """The query's matches that meet all the conditions, with the scores that they had."""
    musts = (query, *(Query.const_score_query(condition, 0.0) for condition in conditions))
    return Query.boolean_query([(Occur.Must, each) for each in musts])


def best_first(matches: list[Match], *, keep_ties: bool = False) -> list[Match]:
    # Rounded, because the last bits of a sum of floats differ between processors.
    return sorted(matches, key=lambda match: (-round(match.score, 3), 0 if keep_ties else match.order))
