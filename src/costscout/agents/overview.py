"""What a pack says of the job as a whole: its scope, place and date, and which kinds of document it lacks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from costscout.agents.project_view import ProjectView
from costscout.base.text import listed, one_line
from costscout.bundles.bundle import Document, NoSuchPath
from costscout.bundles.clauses import Clause
from costscout.bundles.kinds import DocumentKind, kind_of, kinds_missing
from costscout.bundles.references import chapter_of

_SAMPLE = 200
_FIRST_SHEETS = 3
_SAMPLED_CHARACTERS = 12_000
_SCOPE_CHARACTERS = 600
_LEAST_AGREEMENT = 3

_SCOPE_QUERIES = (
    "scope summary of work",
    "project consists of",
    "project description",
    "baubeschreibung gegenstand objeto predmetem omfatter",
)
# "The work includes" opens each trade's section too, so it is not enough.
_SAYS_SCOPE = re.compile(
    r"\b(?:(?:the|this) project|(?:the )?works? (?:(?:to be )?\w+ )?(?:of|under) (?:this|the) (?:contract|project)) "
    r"(?:generally |in general,? )?(?:consists? of|comprises?|includes?|involves|is for)\b"
    r"|\b(?:gegenstand (?:der|dieser) (?:ausschreibung|baumaßnahme)|el objeto del (?:presente )?proyecto"
    r"|předmětem (?:řešení|projektu|stavby|díla)|(?:prosjektet|entreprisen) omfatter)\b",
    re.IGNORECASE,
)
_HEADS_SCOPE = re.compile(
    r"^[#\d. ]*(?:project (?:description|scope|summary)|work covered by (?:the )?contract documents|baubeschreibung"
    r"|objeto del (?:proyecto|contrato)|descripci[oó]n de las obras|prosjektbeskrivelse"
    r"|p[řr]edm[ěe]t (?:d[íi]la|stavby)"
    r"|(?:section [\d ]+- )?(?:scope|summary|description) of (?:the )?works?)[ *]*(?::|$)",
    re.IGNORECASE | re.MULTILINE,
)
_MARKUP = re.compile(r"</?u>|[#|]|---")
_PLACE = re.compile(
    r"\b(?:(?:project|site|work) (?:location|address)|location of (?:the )?(?:works?|site|project)|bauort"
    r"|ausführungsort|ort der ausführung|emplazamiento|byggested|místo stavby)[ *]*[:|][\s|*]*(\w[^\n|]{4,140})",
    re.IGNORECASE,
)
_AUTHORITIES = [
    re.compile(rf"\b(?i:(?:{kinds}) of)(?: [A-Z][A-Za-z]+){{1,2}}\b")
    for kinds in ("(?:city (?:and|&) )?county|city|town|village|borough", "state|province")
]
_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_DATE = re.compile(rf"\b{_MONTH} (?:\d\d?, )?20\d\d\b", re.IGNORECASE)
_CLOSING_DATE = re.compile(
    r"\b(?:(?:bids?|tenders?|proposals?) (?:are )?(?:due|opening|closing|date)|angebotsfrist|tilbudsfrist)\b"
    r"[^\n]{0,60}?"
    rf"(?:{_MONTH} \d\d?, 20\d\d|\d\d? {_MONTH} 20\d\d|\d\d?[./]\d\d?[./]20\d\d|20\d\d-\d\d-\d\d)",
    re.IGNORECASE,
)
_SECTION_REFERENCE = re.compile(r"\bSection (\d\d \d\d \d\d)\b")


class Overview:
    """The scope is searched for. The rest comes from a sample of the documents, so a large pack takes no longer."""

    def __init__(self, project: ProjectView) -> None:
        self._project = project
        self.quoted: list[str] = []
        """The documents whose text the rows show."""

    @cached_property
    def rows(self) -> list[str]:
        return list(self._rows())

    def _rows(self) -> Iterator[str]:
        if self._project.description:
            yield one_line(self._project.description, 300)
        if heading := self._running_head():
            yield f"Its pages are headed: {heading}"
        if self._scope:
            document, start = self._scope
            self.quoted.append(document.path)
            text = _MARKUP.sub("", document.text[start : start + 2 * _SCOPE_CHARACTERS])
            words = one_line(text, _SCOPE_CHARACTERS)
            yield f"Scope of work ({document.path}, offset {start}): {words}"
        yield f"Place: {self._place()}"
        yield f"Price date: {self._price_date()}"
        for rule in self._project.general_rules:
            self.quoted.append(rule.path)
            yield f"On measurement or payment: {one_line(rule.heading, 80)} ({rule.path}, offset {rule.offset})"

    def gaps(self, clauses: Sequence[Clause]) -> Iterator[str]:
        has = {
            DocumentKind.SCHEDULE: True,  # The headline says so if there is none.
            DocumentKind.SCOPE: self._scope,
            DocumentKind.SPECIFICATIONS: clauses or any(kind_of(path) is None for path in self._sampled_paths),
            DocumentKind.DRAWINGS: self._project.sheets,
            DocumentKind.PAYMENT: any(each.pays for each in clauses) or self._project.general_rules,
        }
        if missing := [kind for kind in kinds_missing(self._project.paths()) if not has.get(kind)]:
            yield f"Kinds of document that the pack lacks, going by their names: {'; '.join(missing)}."
        if absent := self._absent_sections(clauses):
            yield f"Payment clauses refer to sections that no document is named for: {listed(absent, 12)}."

    @cached_property
    def _sampled_paths(self) -> list[str]:
        """An evenly spread sample of the paths of documents that are neither drawings nor schedules."""
        sheets = {sheet.path for sheet in self._project.sheets}
        paths = [path for path in self._project.paths() if path not in sheets and not path.startswith("schedule/")]
        spread = paths[:: len(paths) // _SAMPLE + 1]
        return [path for path in spread if kind_of(path) not in (DocumentKind.DRAWINGS, DocumentKind.SCHEDULE)]

    @cached_property
    def _sample(self) -> list[Document]:
        """One document for each sampled file, so that a file with many parts does not outvote the others."""
        sheets = [sheet.path for sheet in self._project.sheets]
        by_file: dict[str, Document] = {}
        for document in self._read([*self._sampled_paths, *sheets[:_FIRST_SHEETS]]):
            by_file.setdefault(document.source or document.path, document)
        return list(by_file.values())

    def _read(self, paths: Iterable[str]) -> Iterator[Document]:
        for path in paths:
            with suppress(NoSuchPath):  # withheld
                if not (document := self._project.document(path)).superseded:
                    yield document

    @cached_property
    def _scope(self) -> tuple[Document, int] | None:
        hits = (hit.path for query in _SCOPE_QUERIES for hit in self._project.search(query, 4))
        documents = [
            each for each in self._read(dict.fromkeys(hits)) if _is_summary(each) or not _is_trade_section(each)
        ]
        summaries = list(filter(_is_summary, documents))
        # An invitation to bid says what the project is, while conditions of contract only define the term.
        headed = [each for each in documents if kind_of(each.path) is not DocumentKind.CONTRACT]
        attempts = (_SAYS_SCOPE, summaries), (_HEADS_SCOPE, summaries), (_SAYS_SCOPE, documents), (_HEADS_SCOPE, headed)
        for pattern, candidates in attempts:
            for document in candidates:
                if found := pattern.search(document.text):
                    return document, found.start()
        return None

    def _running_head(self) -> str | None:
        """The commonest page header, which is usually the project's name."""

        def heads(document: Document) -> Iterator[str]:
            for offset, place in document.places[:20]:
                line = one_line(document.text[offset : offset + 300].strip("#\n ").partition("\n")[0])
                if place.startswith("page") and 15 < len(line) < 160 and not re.match(r"(?i)copyright|©|\W", line):
                    yield line

        return self._most_agreed((each.path, heads(each)) for each in self._sample if not each.sheet)

    def _place(self) -> str:
        if stated := self._first(_PLACE, 1):
            return stated
        named = " and the ".join(filter(None, map(self._most_named, _AUTHORITIES)))
        return f"not stated; the documents most often name the {named}" if named else "not found"

    def _most_named(self, pattern: re.Pattern[str]) -> str | None:
        names = ((each.path, pattern.findall(each.text, 0, _SAMPLED_CHARACTERS)) for each in self._sample)
        return self._most_agreed((path, map(_as_a_name, found)) for path, found in names)

    def _price_date(self) -> str:
        origin = self._project.baseline and self._project.baseline.origin
        if origin and origin.price_date:
            return one_line(origin.price_date, 60)
        clue = self._first(_CLOSING_DATE, 0)
        if not clue and (date := self._most_named(_DATE)):
            clue = f"the documents are most often dated {date}"
        return "the schedule states none" + (f"; {clue}" if clue else "")

    def _first(self, pattern: re.Pattern[str], group: int) -> str | None:
        for document in self._sample:
            if found := pattern.search(document.text, 0, _SAMPLED_CHARACTERS):
                self.quoted.append(document.path)
                return f"{one_line(found[group], 140)} ({document.path})"
        return None

    def _most_agreed(self, statements: Iterable[tuple[str, Iterable[str]]]) -> str | None:
        """The statement that the most documents make, or None if too few make it."""
        by_path = {path: dict.fromkeys(said) for path, said in statements}
        counts = Counter(each for said in by_path.values() for each in said)
        for statement, count in counts.most_common(1):
            if count >= _LEAST_AGREEMENT:
                self.quoted.append(next(path for path, said in by_path.items() if statement in said))
                return statement
        return None

    def _absent_sections(self, clauses: Sequence[Clause]) -> list[str]:
        documents = {each.path: each for each in self._read(dict.fromkeys(each.hit.path for each in clauses))}
        texts = (documents[each.hit.path].text[each.start : each.end] for each in clauses if each.hit.path in documents)
        cited = {number: chapter_of(number) for text in texts for number in _SECTION_REFERENCE.findall(text)}
        named = set(map(chapter_of, self._project.paths())) if cited else set()
        # If the sections are not separate files, the file names cannot show which are missing.
        if named.isdisjoint(cited.values()):
            return []
        return sorted(number for number, chapter in cited.items() if chapter not in named)


def _as_a_name(text: str) -> str:
    return text.title().replace(" & ", " and ").replace(" And ", " and ").replace(" Of ", " of ")


def _is_summary(document: Document) -> bool:
    return kind_of(_section_name(document)) is DocumentKind.SCOPE


def _is_trade_section(document: Document) -> bool:
    """A section with a MasterFormat number outside division 00 has a scope of its own, which is not the project's."""
    return len(chapter_of(_section_name(document)) or "") > 4


def _section_name(document: Document) -> str:
    """The name of the specification section: the file's, or the part's title if the file holds many sections."""
    return document.title if document.title.startswith("SECTION ") else document.source or document.path
