"""The search that people and models use. It keeps to quoted phrases, merges near copies and reports missing words."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

from tantivy import Query

from costscout.base.text import counted, listed, one_line
from costscout.bundles.bundle import Bundle
from costscout.bundles.hits import Hit, NearCopy
from costscout.bundles.index import BODY, TITLE, Genre
from costscout.bundles.query import Phrase, SearchQuery, Word, parse_query, quoted_phrases
from costscout.bundles.search import Searcher, WordMatches, narrowed
from costscout.bundles.sheets import note_spans, place_of_span
from costscout.bundles.words import WORD, plain

_NEAR_COPY = 0.75
"""Two snippets are near copies if they share this much of their pairs of neighbouring words."""
_PHRASE_WORTH = 1000.0
_LINES_IN_A_NOTE = 6
_RARE, _RARER_BY, _KEY_HITS = 5, 10, 2


@dataclass(frozen=True, slots=True)
class SearchResult:
    hits: Sequence[Hit]
    notes: Sequence[str]
    """Which words and phrases were not found, since the hits alone do not show that."""
    has_more: bool


def look_up(bundle: Bundle, text: str, limit: int, without: Collection[str] = (), skip: int = 0) -> SearchResult:
    """At most `limit` hits, after the best `skip`."""
    searcher = bundle.searcher(without)
    parsed, phrases = parse_query(searcher.index, text), quoted_phrases(text)
    shown: list[_Found] = []
    has_more = False
    for found in _passages(searcher, parsed, phrases, skip + limit) if parsed.words and limit > 0 else ():
        if original := next((each for each in shown if found.repeats(each)), None):
            original.copies.append(found.as_copy_of(original))
        elif has_more := len(shown) == skip + limit:
            break
        else:
            shown.append(found)
    shown = shown[skip:]
    if skip and not shown:
        return SearchResult([], [], has_more=False)
    notes = list(_word_notes(searcher, parsed, shown))
    if phrases and not shown:
        wanted = " together with ".join(f'"{one_line(str(phrase), 80)}"' for phrase in phrases)
        notes.append(f"No passage has the exact words {wanted}. Without the quotation marks, they may stand apart.")
    return SearchResult([each.finished(bundle) for each in shown], notes, has_more)


def lacked_by_all(hits: Sequence[Hit]) -> set[str]:
    """The words of the query that no hit has. The notes name them, so the hits need not."""
    return set(hits[0].lacks).intersection(*(hit.lacks for hit in hits)) if hits else set()


class _Found:
    def __init__(self, hit: Hit, genre: Genre, matches: WordMatches) -> None:
        """The offsets in `matches` are those of the document."""
        self.hit, self.genre, self.matches = hit, genre, matches
        self.copies: list[NearCopy] = []
        self._words = WORD.findall(plain(hit.snippet))
        self._pairs = set(pairwise(["", *self._words]))

    def repeats(self, better: "_Found") -> bool:
        if better.hit.superseded and not self.hit.superseded:
            return False
        return len(self._pairs & better._pairs) >= _NEAR_COPY * max(len(self._pairs), len(better._pairs))

    def as_copy_of(self, better: "_Found") -> NearCopy:
        changes = dict.fromkeys(_changes(self._words, better._words))
        return NearCopy(self.hit.path, self.hit.offset, self.hit.superseded, tuple(changes))

    def finished(self, bundle: Bundle) -> Hit:
        hit = replace(self.hit, copies=tuple(self.copies))
        if not bundle.is_sheet(hit.path):
            return hit
        sheet = bundle.document(hit.path)

        def worth(span: tuple[int, int]) -> float:
            return sum(dict(match for offset, match in self.matches.items() if span[0] <= offset < span[1]).values())

        end = hit.offset + len(hit.snippet)
        best = max(
            (span for span in note_spans(sheet) if span[1] > hit.offset and span[0] < end), key=worth, default=(0, 0)
        )
        if sheet.text.count("\n", *best) >= _LINES_IN_A_NOTE:  # Of a table or a long note, only the lines that match.
            offsets = [offset for offset in self.matches if max(best[0], hit.offset) <= offset < min(best[1], end)]
            best = (min(offsets), max(offsets) + 1) if offsets else best
        place = place_of_span(sheet, *best) if worth(best) else None
        return replace(hit, page=place.page, region=place.region) if place else hit


def _changes(words: list[str], original: list[str]) -> Iterator[str]:
    """How the words differ from the original's.

    Extra words at either end do not count, as snippets are cut anywhere.
    """
    from rapidfuzz.distance import Levenshtein

    steps = list(Levenshtein.opcodes(original, words))
    for step in steps:
        new = one_line(" ".join(words[step.dest_start : step.dest_end]), 30)
        old = one_line(" ".join(original[step.src_start : step.src_end]), 30)
        if step.tag == "replace":
            yield f'"{new}" for "{old}"'
        elif step.tag != "equal" and step not in (steps[0], steps[-1]):
            yield f'with "{new}"' if new else f'without "{old}"'


def _passages(searcher: Searcher, parsed: SearchQuery, phrases: list[Phrase], limit: int) -> Iterator[_Found]:
    query = narrowed(parsed.query, *(each.query(searcher.index) for each in phrases)) if phrases else parsed.query
    matches = searcher.ranked(query, limit)
    if key := _rare_word(parsed):
        with_key = searcher.of_genre(narrowed(query, _any_form(searcher, key)), Genre.TEXT, Genre.FORM)
        leading = [each for each in searcher.ranked(with_key, _RARE) if not searcher.is_superseded(each)][:_KEY_HITS]
        matches = chain(leading, (each for each in matches if all(each.order != other.order for other in leading)))
    for match in matches:
        passage = searcher.index.passage(match)
        spans = [span for phrase in phrases if (span := phrase.find(passage.text))]
        if len(spans) < len(phrases):
            continue
        words = searcher.word_matches(parsed, passage.text)
        words |= {start: (f"phrase {number}", _PHRASE_WORTH) for number, (start, _) in enumerate(spans)}
        hit = searcher.hit(match, passage, words)
        present = set(WORD.findall(plain(f"{hit.title} {hit.heading} {passage.text}")))
        lacks = tuple(word.text for word in parsed.words if _is_significant(word) and present.isdisjoint(word.variants))
        offsets = {passage.offset + offset: each for offset, each in words.items()}
        yield _Found(replace(hit, lacks=lacks), match.genre, offsets)


def _rare_word(parsed: SearchQuery) -> Word | None:
    """A word that is so much rarer than the others that it is what the query is about."""
    if len(parsed.words) < 2:
        return None
    rarest, second, *_ = sorted(parsed.words, key=lambda word: word.frequency)
    stands_out = 0 < rarest.frequency <= min(_RARE, second.frequency // _RARER_BY)
    return rarest if stands_out and rarest.text.isalpha() and len(rarest.text) > 3 else None


def _any_form(searcher: Searcher, word: Word) -> Query:
    schema, forms = searcher.index.schema, list(word.variants)
    return Query.disjunction_max_query([Query.term_set_query(schema, field, forms) for field in (BODY, TITLE)])


def _is_significant(word: Word) -> bool:
    return len(word.text) > 3 or word.text.isdigit() or word.frequency < 20


def _word_notes(searcher: Searcher, parsed: SearchQuery, shown: list[_Found]) -> Iterator[str]:
    for whole, (first, second) in parsed.taken_apart.items():
        yield f'No document has "{whole}", so it was looked for as "{first}" and "{second}".'
    nowhere, only_priced = [word for word in parsed.unknown if word not in parsed.taken_apart], list[str]()
    for word in filter(_is_significant, parsed.words):
        if any(each.genre is not Genre.LISTING and word.text not in each.hit.lacks for each in shown):
            continue
        query = _any_form(searcher, word)
        if not searcher.best(searcher.of_genre(query, *(set(Genre) - {Genre.LISTING})), 1):
            (only_priced if searcher.best(query, 1) else nowhere).append(word.text)
    if nowhere:
        yield f"No document has {_quoted(nowhere)}." + (" These passages match only the other words." if shown else "")
    said = nowhere + only_priced
    if elsewhere := sorted(lacked_by_all([each.hit for each in shown]).difference(said)):
        yield (
            f"None of these hits has {_quoted(elsewhere)}, though other passages do. "
            "Put a word in quotation marks to require it."
        )
    key = _rare_word(parsed)
    if key and key.text not in said + elsewhere and any(key.text in each.hit.lacks for each in shown):
        yield f'Only {counted(key.frequency, "passage has", "passages have")} "{key.text}".'
    if only_priced:
        yield f"Only the price schedule has {_quoted(only_priced)}."


def _quoted(words: list[str]) -> str:
    return listed((f'"{one_line(word, 40)}"' for word in words), separator=" or ")
