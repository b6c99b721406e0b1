"""A project's documents: clauses are collected, buried in filler, shuffled, and only then numbered."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random
from string import Formatter

from evaluation.bill import Bill, Item
from evaluation.texts import CASES, CATALOGUE, FILLER, capitalised, worded

WORDS_ON_A_PAGE = 400
_CLAUSES_ON_A_PAGE = 18
_CLAUSES_IN_A_FILE = 24
_BY_TRADE = ("specification", "payment")
_OF_A_PAIR = {"dear", "cheap", "fact", "limit"}
_KIND_OF = {name: kind for kind in FILLER["kinds"] for name in CASES[kind]}


@dataclass(eq=False)
class Clause:
    item: Item
    wording: str
    ref: "Clause | None" = None
    number: str = ""

    @property
    def text(self) -> str:
        return self.wording.replace("{ref}", self.ref.number) if self.ref else self.wording


class Documents:
    def __init__(self, bill: Bill, random: Random) -> None:
        self._bill, self._random = bill, random
        self.clauses: dict[str, list[Clause]] = {kind: [] for kind in FILLER["kinds"]}
        self._topics: set[tuple[str, str]] = set()

    def state(self, name: str, item: Item, ref: Clause | None = None, **facts: object) -> Clause:
        """Adds one of the sentences in `cases.toml`."""
        self._topics.add((item.name, name.partition("_")[0]))
        kind = _KIND_OF[name]
        return self._add(kind, self._random.choice(CASES[kind][name]), item, ref, facts)

    def state_once(self, name: str, item: Item, **facts: object) -> None:
        """Unless something has been said on this topic for the item."""
        if (item.name, name.partition("_")[0]) not in self._topics:
            self.state(name, item, **facts)

    def fill(self, kind: str, pages: int) -> list[Clause]:
        """Brings this kind up to its share of the pages, or as near as the templates go. Returns what it added."""
        named = {item.name: item for item in self._bill.items}.values()
        needs = {template: _fields(template) for template in FILLER["kinds"][kind]["templates"]}
        possible = [(each, item) for item in named for each in needs if item.pair or not needs[each] & _OF_A_PAIR]
        wanted = int(pages * _CLAUSES_ON_A_PAGE * FILLER["kinds"][kind]["share"])
        chosen = self._random.sample(possible, min(wanted, len(possible)))
        return [self._add(kind, template, item, None, {}) for template, item in chosen]

    def files(self) -> dict[str, str]:
        """Numbers every clause, and then writes them, since they refer to each other."""
        laid_out = {}
        for kind, style in FILLER["kinds"].items():
            clauses = self._random.sample(self.clauses[kind], len(self.clauses[kind]))
            files = self._by_trade(clauses) if kind in _BY_TRADE else _in_even_files(clauses)
            for number, parts in enumerate(files, 1):
                title, path = style["title"].format(number=number), style["path"].format(number=f"{number:02}")
                laid_out[f"{path}.md"] = [f"# {title}", *_numbered(f"{style.get('prefix', '')}{number}", parts)]
        texts = {path: "\n\n".join(map(_printed, blocks)) + "\n" for path, blocks in laid_out.items()}
        return texts | {"general-conditions.md": CASES["conditions"]}

    def _by_trade(self, clauses: list[Clause]) -> Iterator[dict[str, list[Clause]]]:
        for trade in self._bill.trades:
            articles = {item.name: [] for item in self._bill.items if item.trade == trade}
            for clause in (each for each in clauses if each.item.trade == trade):
                articles[clause.item.name].append(clause)
            title = CATALOGUE["trades"][trade]["title"]
            yield {f"{title}: {name}": own for name, own in articles.items() if own}

    def _add(self, kind: str, template: str, item: Item, ref: Clause | None, facts: dict[str, object]) -> Clause:
        random = self._random
        usual = {
            "name": item.name,
            "description": item.description,
            "maker": random.choice(FILLER["makers"]),
            "place": random.choice(self._bill.places),
            "places": in_words(random.sample(self._bill.places, random.randint(2, 4))),
        }
        if pair := item.pair:
            usual |= {"dear": pair.dear.name, "cheap": pair.cheap.name, "extra": pair.extra.name}
            usual |= {"fact": pair.fact, "limit": f"{pair.limit} {pair.fact_unit}"}
        self.clauses[kind].append(clause := Clause(item, worded(template, usual | facts, random), ref))
        return clause


def in_words(places: Iterable[str]) -> str:
    *others, last = sorted(places)
    return f"{', '.join(others)} and {last}" if others else last


def _fields(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def _in_even_files(clauses: list[Clause]) -> list[dict[str, list[Clause]]]:
    count = len(clauses) // _CLAUSES_IN_A_FILE + 1
    return [{"": clauses[first::count]} for first in range(count)]


def _numbered(file_number: str, parts: dict[str, list[Clause]]) -> Iterator[str | Clause]:
    for position, (heading, clauses) in enumerate(parts.items(), 1):
        stem = f"{file_number}.{position}" if heading else file_number
        if heading:
            yield f"## {stem} {capitalised(heading)}"
        for number, clause in enumerate(clauses, 1):
            clause.number = f"{stem}.{number}"
            yield clause


def _printed(block: str | Clause) -> str:
    return f"{block.number} {block.text}" if isinstance(block, Clause) else block
