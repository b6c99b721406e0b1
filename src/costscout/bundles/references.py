"""Cross-references between documents. What one says of another's clause is a good description of that clause."""

import re
from collections import defaultdict
from collections.abc import Sequence

from costscout.bundles.headings import CLAUSE_NUMBER
from costscout.bundles.passages import SearchPassage

_LINE_OPENING = re.compile(r"(?:\n(?:#+ )?|  )\Z")
_CLAUSE_TITLE = re.compile(r"\.? {1,2}[A-ZÆØÅÄÖÜ]")
_DOT_LEADER = re.compile(r"\.{3,}")
_CONTENTS_ENTRY = re.compile(rf"\.{{5}} ?{CLAUSE_NUMBER.pattern}")
_CHAPTER = re.compile(r"(?<![^\W_])(?<!\d[.-])(?:\d\d(?:[ _-]?\d\d){2}|\d{3,4})(?![^\W_])")
_CHARACTERS_PER_ENTRY = 200
_MENTION_CHARACTERS = 100
_MAX_MENTIONS = 24
# A number that opens a clause in more documents than this, as "1.1" will, does not say which one is meant.
_MAX_DOCUMENTS = 2


def is_list_of_contents(passage: SearchPassage) -> bool:
    """Whether the passage is part of a table of contents, which has the right words but is never the clause."""
    entries = len(_CONTENTS_ENTRY.findall(passage.text))
    return entries > 2 and entries * _CHARACTERS_PER_ENTRY > len(passage.text)


def chapter_of(name: str) -> str | None:
    """The number that a pay item's code, a clause and a specification's name share: 601 in "601-02241" and "601.14".

    A number of one or two digits matches too easily by chance.
    """
    found = _CHAPTER.search(name)
    return re.sub(r"\D", "", found[0]).lstrip("0") if found else None


def mentions(documents: Sequence[Sequence[SearchPassage]]) -> dict[tuple[int, int], list[str]]:
    """The words that lead up to a clause's number in other documents.

    They are listed by the document and offset of the passage that opens the clause.
    """
    openings: dict[str, dict[int, int]] = defaultdict(dict)
    cited: list[tuple[int, str, str]] = []
    for document, passages in enumerate(documents):
        for passage in passages:
            text, previous = "\n" + _DOT_LEADER.sub(" ", passage.text), 0
            for number in CLAUSE_NUMBER.finditer(text):
                lead = text[max(previous, number.start() - _MENTION_CHARACTERS) : number.start()]
                previous = number.end()
                if _CLAUSE_TITLE.match(text, number.end()) and _LINE_OPENING.search(lead[-8:]):
                    openings[number[0]].setdefault(document, passage.offset)
                elif words := lead.rpartition("\n")[2].strip():
                    cited.append((document, number[0], words))

    found: dict[tuple[int, int], list[str]] = defaultdict(list)
    for document, clause, words in cited:
        opening = openings.get(clause, {})
        if document not in opening and len(opening) <= _MAX_DOCUMENTS:
            for passage_key in opening.items():
                if len(found[passage_key]) < _MAX_MENTIONS and words not in found[passage_key]:
                    found[passage_key].append(words)
    return dict(found)
