"""Ranking passages for a query."""

from collections.abc import Collection
from dataclasses import dataclass

import orjson
from tantivy import Occur, Query

from costscout.bundles.index import TEXT_FIELDS, PassageIndex
from costscout.bundles.passages import snippet_span
from costscout.bundles.words import WORD, plain


@dataclass(frozen=True, slots=True)
class Found:
    document: int
    offset: int
    heading: str
    snippet: str
    place: str | None


def search(index: PassageIndex, text: str, limit: int, without: Collection[int]) -> list[Found]:
    words = list(dict.fromkeys(WORD.findall(plain(text))))[:32]
    forms = {form: word for word in words for form in index.vocabulary.variants(word)}
    clauses = [(Occur.Should, Query.term_query(index.schema, name, form)) for form in forms for name in TEXT_FIELDS]
    clauses += [(Occur.MustNot, Query.term_query(index.schema, "document", number)) for number in without]
    found = []
    for _, address in index.searcher.search(Query.boolean_query(clauses), limit).hits:
        passage, heading, places = orjson.loads(index.searcher.doc(address)["shown"][0])
        document, offset = (int(index.searcher.fast_field_values(f, [address])[0] or 0) for f in ("document", "offset"))
        matches = {m.start(): (forms[w], 1.0) for m in WORD.finditer(passage) if (w := plain(m[0])) in forms}
        start, end = snippet_span(passage, matches)
        found.append(Found(document, offset + start, heading, passage[start:end], places[0][1]))
    return found
