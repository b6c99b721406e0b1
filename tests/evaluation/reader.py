"""Reads the answers back from a project's words and bill, as a check on the generator's labels.

Each method that is named for a pattern gives the locations at which the documents allow its change.
"""

import re

from evaluation.answer_key import Case
from evaluation.projects import Project
from evaluation.texts import CASES


def text_of(project: Project) -> str:
    return "\n".join(content.decode() for name, content in project.files.items() if name.endswith(".md"))


def clauses_of(project: Project) -> dict[str, str]:
    return dict(re.findall(r"^([A-Z]?\d+(?:\.\d+)+) (.+(?:\n\n\|.+(?:\n\|.+)+)?)", text_of(project), re.MULTILINE))


class Reader:
    def __init__(self, project: Project) -> None:
        self._lines, self._clauses = project.baseline.by_id, clauses_of(project)
        self._addenda = {number: text for number, text in self._clauses.items() if number.startswith("A")}
        self._numbers = {text.partition("\n")[0]: number for number, text in self._clauses.items()}
        self._terms = self._matches(r"(?:calls|bill's \w+ for) (.+) is (?:billed as |measured as )?(.+)\.")
        self._marks = dict(self._matches(r"(?:refer to|identify|mark for) (.+) (?:as|is) (type \w+)\."))
        self._consents = [text for text in self._clauses.values() if "size or supplier" in text]

    def quantity(self, case: Case) -> int:
        take_off = self._take_off(case.line)
        return sum(take_off[place] for place in getattr(self, case.pattern)(case, list(take_off)))

    def chance(self, case: Case) -> float:
        term = self._names(case.line)[1]
        needs = [text.lower() for text in self._consents if re.search(rf"supplier of {term}(\.| needs| must)", text)]
        for body in (body for body in CASES["bodies"] for text in needs if body in text):
            ((word, count),) = self._matches(rf"{body}(,| has refused) (\d+)")
            return (int(count) if word == "," else 20 - int(count)) / 20
        return 1

    def amendment(self, case: Case, places: list[str]) -> list[str]:
        mark = self._names(case.line)[2]
        subject = rf"(alternative to|allows for) {mark} "
        last = self._history(rf"{_citing(self._numbers[case.shown_by[0]])}|{subject}")[-1]
        return [place for place in places if place in last]

    def answer(self, case: Case, places: list[str]) -> list[str]:
        first, *reversals = self._history(_citing(self._numbers[case.shown_by[0]]))
        is_agreed = bool(re.search(r"\b(no|not|declined|refused)\b", first)) == bool(reversals)
        return [place for place in places if is_agreed and place in case.shown_by[0]]

    def survey(self, case: Case, places: list[str]) -> list[str]:
        clause = case.shown_by[0]
        facts = ((re.search(r"the (.+) at each location", text), number) for number, text in self._clauses.items())
        fact, table = next((fact[1], number) for fact, number in facts if fact and fact[1] in clause)
        values = dict(_rows(self._clauses[table]))
        for text in self._history(rf"{_citing(table)}|The {fact} at"):
            values |= {place: re.findall(r" (\d+)", text)[-1] for place in places if place in text}
        limit = int(re.search(r"\d+", clause.partition(fact)[2])[0])
        return [place for place in places if int(values[place]) <= limit]

    def omission(self, case: Case, places: list[str]) -> list[str]:
        mark = self._names(case.line)[2]
        said = self._history(rf"(?i)^{mark} (will no|shall after)|(exclude|leave out|include all the) {mark} ")
        where = said and re.search(r" at (?:the locations in )?(.+)\.", said[-1])
        return [place for place in places if where and place.startswith(where[1])]

    def parts(self, case: Case, places: list[str]) -> list[str]:
        omitted = self.omission(case, places)
        return omitted if not case.adding else self.survey(case, places) + ([] if case.quantity else omitted)

    def oversized(self, case: Case, places: list[str]) -> list[str]:
        _, term, mark = self._names(case.line)
        (ratings,) = (text for text in self._clauses.values() if "| Rating |" in text and f"size of {term}" in text)
        (duties,) = (text for text in self._clauses.values() if f"for {mark} is the sum" in text)
        rated = {size: int(rating) for size, rating in _rows(ratings)}
        duty = {place: int(first) + int(second) for place, first, second in _rows(duties)}
        own, new = (
            re.search(r"\((.+)\)", self._lines[line].description)[1] for line in (case.line, case.adding[0]["source"])
        )
        least = {place: next(size for size in rated if rated[size] >= duty[place]) for place in places}
        assert set(least.values()) <= {own, new}
        return [place for place in places if least[place] == new]

    def doubled(self, case: Case, places: list[str]) -> list[str]:
        term, _, size = self._lines[case.line].description.lower().partition(" (")
        name = dict(self._terms)[term]
        (first,) = (line.id for line in self._lines.values() if line.description.lower() == f"{name} ({size}".lower())
        return [place for place in places if place in self._take_off(first)]

    def _history(self, pattern: str) -> list[str]:
        """What addenda say on a matter or of each other's items on it, in order. No two may share an addendum."""
        found: dict[int, str] = {}
        for number, text in self._addenda.items():
            if re.search(pattern, text):
                assert found.setdefault(int(number[1:].partition(".")[0]), text) is text
                pattern += f"|{_citing(number)}"
        return list(found.values())

    def _names(self, line: str) -> tuple[str, str, str]:
        """In the bill, the specification and the addenda."""
        name = self._lines[line].description.lower().partition(" (")[0]
        term = next((term for term, billed in self._terms if billed.lower() == name), None)
        return (name, term, self._marks[term]) if term else (name, name, name)

    def _take_off(self, line: str) -> dict:
        return {row.description: row.quantity for row in self._lines[line].take_off}

    def _matches(self, pattern: str) -> list[tuple[str, ...]]:
        return re.findall(pattern, "\n".join(self._clauses.values()))


def _citing(number: str) -> str:
    return rf"(?<![\w.]){re.escape(number)}(?!\.?\d)"


def _rows(table: str) -> list[list[str]]:
    return [row.strip("| ").split(" | ") for row in table.splitlines()[4:]]
