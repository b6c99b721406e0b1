"""The clauses that govern a cost line: where it is measured and paid, or failing that, specified.

A wrong hint costs more than none, so the index only suggests passages. A passage counts if it names the item: by its
code in a heading, or by its words in one sentence or one row of a list of pay items.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tantivy import Query

from costscout.bundles.headings import names_an_item
from costscout.bundles.hits import Hit
from costscout.bundles.index import BODY, CHAPTER, HEADING, Genre, Match, StoredPassage
from costscout.bundles.query import parse_query, rarity
from costscout.bundles.references import chapter_of
from costscout.bundles.search import Searcher, best_first, narrowed
from costscout.bundles.words import WORD, plain
from costscout.costing.baseline import CostLine

# In lower case and without accents, as `words.plain` gives them.
_PAYMENT_HEADINGS = (
    *("payment", "measurement", "measurements", "abrechnung", "aufmass", "vergutung", "maleregler", "avregning"),
    *("medicion", "abono"),
)
_PAYMENT_PHRASES = (
    *("be paid", "be measured for", "be measured by the", "be measured per", "measured and paid", "payment will be"),
    *("payment shall be", "payment for", "pay item", "full compensation", "contract unit price", "rate shall include"),
    *("rates shall include", "abgerechnet", "vergutet", "einzurechnen", "avregnes", "mengden males", "se abonara"),
    *("se abonaran", "se medira", "se mediran"),
)
_SMALL_WORDS = frozenset({"and", "for", "the", "with", "per", "from", "und", "mit", "aus", "fur", "med", "con", "del"})
_ASIDE = re.compile(r"\([^()]*\)")
_STATEMENT = re.compile(r"(?:[^.;]|[.;](?![\s.])){3,400}")
_SENTENCE = re.compile(r"\S.*?(?:(?<=[\w)>]{2})\.(?=\s)|(?=\n\n|\s*\Z))", re.DOTALL)
_SAYS_HOW_PAID = re.compile(
    r"be\s+paid|full\s+compensation|unit\s+price|rates?\s+shall\s+include|abgerechnet|vergutet|avregnes|se\s+abonara"
)
_PAY_ITEM_ROW = re.compile(r"(?:^|  )([A-Z_](?:(?!  [A-Z])[^\n]){2,80}?)\.{4}", re.MULTILINE)
_NOT_LETTERS = re.compile(r"[\W\d_]+")
_FIGURE = re.compile(r"\d+")

_CANDIDATES = 20
_LONGEST_NAME = 200
_MOST_WORDS = 12
_STEM = 5
# How much of a description's weight a passage must have. The more else points to the passage, the less is needed.
_WITH_ITS_CODE, _IN_ITS_CHAPTER, _ON_ITS_OWN = 0.4, 0.5, 0.85
_FEW_RULES = 4
_CLEAR_LEAD = 0.1
_NEAR_THE_HEADING = 4000


@dataclass(frozen=True, slots=True)
class Clause:
    hit: Hit
    """The snippet of this hit shows where the item is named."""
    pays: bool
    """The clause says how the item is measured or paid, and not only what it is."""
    start: int
    end: int
    is_own: bool
    """The clause is about this item alone."""

    @property
    def offset(self) -> int:
        """Where to begin reading, so that one read reaches the item."""
        return self.start if self.hit.offset - self.start < _NEAR_THE_HEADING else self.hit.offset


def clauses_of(line: CostLine, searcher: Searcher) -> list[Clause]:
    """The line's clauses: at most two, the likeliest first."""
    item = _Item(line, searcher)
    if not item.weights:
        return []
    found = item.headed_by_its_code() or item.paid_in_its_chapter() or item.named_in_full()
    return [each.clause() for each in found]


def payment_beyond_snippet(clause: Clause, text: str) -> str:
    """What the snippet leaves out of the sentence that says how the item is paid, if its own clause has one."""
    sentences = _SENTENCE.finditer(text, clause.start, clause.end) if clause.is_own else ()
    paying = next((each for each in sentences if _SAYS_HOW_PAID.search(plain(each[0]))), None)
    return (
        text[max(paying.start(), clause.hit.offset + len(clause.hit.snippet)) : paying.end()].strip() if paying else ""
    )


def general_rules(searcher: Searcher) -> list[Hit]:
    """The clauses on measurement or payment, if the pack has so few that each must be meant for many lines."""
    headed = Query.term_set_query(searcher.index.schema, HEADING, list(_PAYMENT_HEADINGS))
    matches = searcher.best(searcher.of_genre(headed, Genre.TEXT), _CANDIDATES)
    passages = ((match, searcher.index.passage(match)) for match in sorted(matches, key=lambda match: match.order))
    openings = [
        replace(searcher.hit(match, passage, {}), heading=passage.headings[-1])
        for match, passage in passages
        if passage.offset <= passage.clause[0] and _is_about_payment(passage.headings[-1])
    ]
    is_few = len(matches) < _CANDIDATES and len(openings) <= _FEW_RULES
    return [hit for hit in openings if is_few and not hit.superseded]


def _is_about_payment(heading: str) -> bool:
    return not set(_PAYMENT_HEADINGS).isdisjoint(WORD.findall(plain(heading)))


class _Item:
    def __init__(self, line: CostLine, searcher: Searcher) -> None:
        self.searcher, self._schema = searcher, searcher.index.schema
        self._code = line.code or ""
        name = plain(_ASIDE.sub(" ", line.description[:_LONGEST_NAME]).strip() or line.description[:_LONGEST_NAME])
        self._parsed = parse_query(searcher.index, name)
        self.figures = set(_FIGURE.findall(name))
        counts = {word.text: word.frequency for word in self._parsed.words} | dict.fromkeys(self._parsed.unknown, 0)
        words = [word for word in WORD.findall(name) if word.isalpha() and len(word) > 2 and word not in _SMALL_WORDS]
        size = searcher.index.size
        self.weights = {
            word[:_STEM]: rarity(counts[word] if word in counts else searcher.index.frequency(BODY, word), size + 1)
            for word in words[:_MOST_WORDS]
        }

    def share_in(self, text: str) -> float:
        """The share of the item's words, by weight, in a text. Spaces do not count, since a PDF splits words."""
        letters = _NOT_LETTERS.sub("", plain(text))
        return sum(weight for stem, weight in self.weights.items() if stem in letters) / sum(self.weights.values())

    def headed_by_its_code(self) -> list["_Candidate"]:
        if not (words := WORD.findall(plain(self._code))[:8]):
            return []
        whole = re.compile(rf"(?<![\w.-]){re.escape(self._code)}(?![\w-]|\.\d)", re.IGNORECASE)
        # Any chapter may have the number of an item, so a bare number counts only where it is called an item.
        is_distinct = not re.fullmatch(r"[\d.]{1,5}", self._code)
        found = [
            each
            for each in self._candidates(self._having(HEADING, words))
            if whole.search(each.heading[:80])
            and (is_distinct or names_an_item(each.heading))
            and each.opens_clause
            and self.share_in(each.passage.text[: 2 * _LONGEST_NAME]) >= _WITH_ITS_CODE
        ]
        return sorted(found, key=lambda each: (not each.pays, -each.length))[:2]

    def paid_in_its_chapter(self) -> list["_Candidate"]:
        paying = self._candidates(*self._its_chapter, self._about_payment) if self._its_chapter else ()
        found = [each for each in paying if each.share >= _IN_ITS_CHAPTER or each.lists_it]
        return _with_its_neighbour(sorted(found, key=lambda each: (not each.is_under_payment, -each.share)))

    def named_in_full(self) -> list["_Candidate"]:
        """Clauses that are found by the description alone. If two fit equally well, neither is given."""
        for conditions in ([self._about_payment], []):
            found = [each for each in self._candidates(*self._its_chapter, *conditions) if each.share >= _ON_ITS_OWN]
            found = [each for each in found if each.is_titled or (conditions and each.is_its_subject)]
            found.sort(key=lambda each: -each.fit)
            if found:
                rivals = (each for each in found if not each.adjoins(found[0]))
                return (
                    [] if any(found[0].fit - each.fit < _CLEAR_LEAD for each in rivals) else _with_its_neighbour(found)
                )
        return []

    @cached_property
    def _its_chapter(self) -> list[Query]:
        """A search condition for the item's chapter, if its code begins with the number of one that the pack has."""
        chapter = chapter_of(self._code)
        is_known = chapter and self.searcher.index.frequency(CHAPTER, chapter)
        return [self._having(CHAPTER, [chapter])] if chapter and is_known else []

    @cached_property
    def _about_payment(self) -> Query:
        signs = [self._having(HEADING, [word]) for word in _PAYMENT_HEADINGS]
        return Query.disjunction_max_query(signs + [self._having(BODY, each.split()) for each in _PAYMENT_PHRASES])

    def _having(self, field: str, words: list[str]) -> Query:
        if len(words) == 1:
            return Query.term_query(self._schema, field, words[0])
        return Query.phrase_query(self._schema, field, list(words))

    def _candidates(self, *conditions: Query) -> Iterator["_Candidate"]:
        searcher = self.searcher
        matches = searcher.best(searcher.of_genre(narrowed(self._parsed.query, *conditions), Genre.TEXT), _CANDIDATES)
        for match in best_first(matches):
            row = searcher.catalogue.row(searcher.paths[match.document])
            if not row.superseded and not row.is_sheet:
                yield _Candidate(self, match, searcher.index.passage(match))


@dataclass(frozen=True)
class _Candidate:
    item: _Item
    match: Match
    passage: StoredPassage

    @property
    def heading(self) -> str:
        return self.passage.headings[-1] if self.passage.headings else ""

    @property
    def opens_clause(self) -> bool:
        return self.passage.offset <= self.passage.clause[0]

    @property
    def length(self) -> int:
        return self.passage.clause[1] - self.passage.clause[0]

    @property
    def is_under_payment(self) -> bool:
        return _is_about_payment(self.heading)

    @cached_property
    def pays(self) -> bool:
        words = " ".join(WORD.findall(plain(self.passage.text)))
        return self.is_under_payment or names_an_item(self.heading) or any(each in words for each in _PAYMENT_PHRASES)

    @cached_property
    def statement(self) -> re.Match[str] | None:
        """The sentence or row that has most of the item's words."""
        return max(_STATEMENT.finditer(self.passage.text), key=lambda each: self.item.share_in(each[0]), default=None)

    @cached_property
    def share(self) -> float:
        return max(self.item.share_in(self.statement[0] if self.statement else ""), self.item.share_in(self.heading))

    @property
    def lists_it(self) -> bool:
        """Whether a list of pay items has the item with blanks for its type and size: "Fence, ____ ..... LFT"."""
        rows = (_NOT_LETTERS.sub(" ", plain(row)).split() for row in _PAY_ITEM_ROW.findall(self.passage.text))
        names = ([word[:_STEM] for word in row if len(word) > 2] for row in rows)
        return self.is_under_payment and any(name and self.item.weights.keys() >= set(name) for name in names)

    @cached_property
    def is_titled(self) -> bool:
        """The heading names the item and little else."""
        own = [word for word in WORD.findall(plain(self.heading)) if word.isalpha() and len(word) > 3]
        ours = sum(word[:_STEM] in self.item.weights for word in own)
        return self.opens_clause and self.item.share_in(self.heading) >= _ON_ITS_OWN and 3 * ours >= len(own)

    @property
    def is_its_subject(self) -> bool:
        """The item is what is measured or paid, and not something that another rate includes."""
        assert self.statement
        words = " ".join(WORD.findall(plain(self.statement[0])))
        is_row = self.passage.text.startswith("...", self.statement.end())
        return is_row or ("included in" not in words and any(each in words for each in _PAYMENT_PHRASES))

    @cached_property
    def fit(self) -> float:
        """How well the passage fits the item. Sizes count, since they tell apart items that are worded alike."""
        text = self.heading if self.is_titled or not self.statement else self.statement[0]
        figures = self.item.figures
        sizes = len(figures.intersection(_FIGURE.findall(text))) / len(figures) if figures and self.is_titled else 0
        return self.share + self.is_titled + sizes

    def adjoins(self, other: "_Candidate") -> bool:
        """Whether both are in one clause, or are the measurement and the payment clause of one chapter."""
        (start, end), (other_start, other_end) = self.passage.clause, other.passage.clause
        is_pair = self.is_under_payment and other.is_under_payment and (start == other_end or end == other_start)
        return self.match.document == other.match.document and (start == other_start or is_pair)

    def clause(self) -> Clause:
        is_headed = self.opens_clause and (self.is_titled or names_an_item(self.heading))
        named_at = self.statement.start() if self.statement and not is_headed else 0
        hit = self.item.searcher.hit(self.match, self.passage, {named_at: ("", 1.0)})
        return Clause(replace(hit, heading=self.heading), self.pays, *self.passage.clause, is_headed)


def _with_its_neighbour(found: list[_Candidate]) -> list[_Candidate]:
    """The best candidate, and the measurement or payment clause that goes with it.

    Payment comes first, since it says what a rate includes.
    """
    others = (each for each in found if each.adjoins(found[0]) and each.passage.clause != found[0].passage.clause)
    pair = [*found[:1], *[*others][:1]]
    return sorted(pair, key=lambda each: -each.passage.clause[0])
