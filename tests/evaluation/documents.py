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
    when: float = 0
    """From 0 to 1: how late it comes among the files of its kind."""
    number: str = ""

    @property
    def text(self) -> str:
        return self.wording.replace("{ref}", self.ref.number) if self.ref else self.wording


class Documents:
    def __init__(self, bill: Bill, random: Random) -> None:
        self._bill, self._random = bill, random
        self.clauses: dict[str, list[Clause]] = {kind: [] for kind in FILLER["kinds"]}
        self._topics: set[tuple[str, str]] = set()
        self.definitions: dict[str, Clause] = {}
        for item in {each.name: each for each in bill.items if each.name in bill.other_names}.values():
            self.definitions[item.name] = self.state("term_is", item, **bill.other_names[item.name])
            self.state("mark_is", item, **bill.other_names[item.name])

    def state(self, name: str, item: Item, ref: Clause | None = None, **facts: object) -> Clause:
        """Adds one of the sentences in `cases.toml`."""
        self._topics.add((item.name, name.partition("_")[0]))
        kind = _KIND_OF[name]
        return self._add(kind, self._random.choice(CASES[kind][name]), item, ref, facts)

    def state_once(self, name: str, item: Item, **facts: object) -> None:
        """Unless something has been said on this topic for the item."""
        if (item.name, name.partition("_")[0]) not in self._topics:
            self.state(name, item, **facts)

    def issue_in_order(self, *clauses: Clause) -> None:
        """Puts each of two or three addenda in a later file than the one before."""
        for position, clause in enumerate(clauses):
            clause.when = (position + clause.when) / len(clauses)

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
            files = self._by_trade(clauses, style["calls"]) if kind in _BY_TRADE else _by_date(clauses)
            for number, parts in enumerate(files, 1):
                title, path = style["title"].format(number=number), style["path"].format(number=f"{number:02}")
                laid_out[f"{path}.md"] = [f"# {title}", *_numbered(f"{style.get('prefix', '')}{number}", parts)]
        texts = {path: "\n\n".join(map(_printed, blocks)) + "\n" for path, blocks in laid_out.items()}
        return texts | {"general-conditions.md": CASES["conditions"]}

    def _by_trade(self, clauses: list[Clause], by: str) -> Iterator[dict[str, list[Clause]]]:
        for trade in self._bill.trades:
            articles = {self._bill.called(item, by): [] for item in self._bill.items if item.trade == trade}
            for clause in (each for each in clauses if each.item.trade == trade):
                articles[self._bill.called(clause.item, by)].append(clause)
            title = CATALOGUE["trades"][trade]["title"]
            yield {f"{title}: {name}": own for name, own in articles.items() if own}

    def _add(self, kind: str, template: str, item: Item, ref: Clause | None, facts: dict[str, object]) -> Clause:
        random, by = self._random, FILLER["kinds"][kind]["calls"]
        usual = {
            "name": self._bill.called(item, by),
            "description": item.sized(self._bill.called(item, by)),
            "maker": random.choice(FILLER["makers"]),
            "place": random.choice(self._bill.places),
            "places": in_words(random.sample(self._bill.places, random.randint(2, 4))),
        }
        if pair := item.pair:
            usual |= {"dear": self._bill.called(pair.dear, by), "cheap": pair.cheap.name, "extra": pair.extra.name}
            usual |= {"fact": pair.fact, "limit": f"{pair.limit} {pair.fact_unit}"}
        self.clauses[kind].append(clause := Clause(item, worded(template, usual | facts, random), ref, random.random()))
        return clause


def in_words(places: Iterable[str]) -> str:
    *others, last = sorted(places)
    return f"{', '.join(others)} and {last}" if others else last


def _fields(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name}


def _by_date(clauses: list[Clause]) -> list[dict[str, list[Clause]]]:
    # A multiple of six, so that no file spans two halves or two thirds of the time.
    count = 6 * max(round(len(clauses) / _CLAUSES_IN_A_FILE / 6), 1)
    files = ([each for each in clauses if int(each.when * count) == number] for number in range(count))
    return [{"": own} for own in files if own]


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
