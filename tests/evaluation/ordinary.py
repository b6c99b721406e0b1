"""The patterns in ordinary items, which have several sizes and no alternative that a clause could name."""

from collections.abc import Iterator
from decimal import Decimal
from random import Random

from evaluation.bill import Bill, Item
from evaluation.documents import Clause, Documents
from evaluation.planted import Planted, at_its_rate
from evaluation.texts import NAMES

_OMISSIONS = 6


class Ordinary:
    def __init__(self, bill: Bill, documents: Documents, random: Random) -> None:
        self._bill, self._documents, self._random, self._state = bill, documents, random, documents.state

    def plant(self, real: list[str]) -> Iterator[tuple[str, Planted]]:
        """No item has two of these patterns, so that one saving never changes what another is worth."""
        families = self._random.sample(list(self._bill.families.values()), len(self._bill.families))
        rated = [each for each in families if each[0].name in NAMES["duties"]]
        repeated = {each.name for each in self._bill.repeats}
        others = [each for each in families if each not in rated and each[0].name not in repeated]
        hosts = {"oversized": rated, "omission": others[:_OMISSIONS], "doubled": list(self._bill.repeats)}
        for pattern, own in hosts.items():
            for number, host in enumerate(own):
                yield from (
                    (pattern, each) for each in getattr(self, f"_{pattern}")(host, number < real.count(pattern))
                )

    def omit(self, item: Item, where: str, is_real: bool) -> list[Clause]:
        """An addendum leaves work out, unless a later one puts it back. What the minutes say decides nothing."""
        if not is_real and self._random.random() < 0.4:
            return [self._state("minute_omit", item, where=where)]
        said = [self._state("omit_at", item, where=where)]
        # Each further addendum undoes the one before it.
        for _ in range(self._random.choice((0, 2)) if is_real else 1):
            name = self._random.choice(("omit_cancel", "omit_restore")) if len(said) == 1 else "omit_at"
            said.append(self._state(name, item, said[-1], where=where))
        self._documents.issue_in_order(*said)
        if self._random.random() < 0.4:
            self._state("minute_keep" if is_real else "minute_omit", item, where=where)
        return said[::2]

    def _oversized(self, sizes: list[Item], is_real: bool) -> list[Planted]:
        """One table rates the sizes, and another gives each location's duty in two parts. Nothing points at a gap."""
        random, (duty, unit, usual) = self._random, NAMES["duties"][sizes[0].name]
        least = usual * random.uniform(0.9, 1.1)
        ratings = [round(least * 1.4**step) for step in range(len(sizes))]
        enough = random.randrange(len(sizes) - 2)
        spare = {
            item: random.sample(list(item.places), random.randint(1, 2)) for item in sizes[enough + 1 :] if is_real
        }
        rows = {}
        for step, item in enumerate(sizes):
            for place in item.places:
                total = round(ratings[enough if place in spare.get(item, ()) else step] * random.uniform(0.76, 0.97))
                first = round(total * random.uniform(0.55, 0.85))
                rows[place] = f"| {place} | {first} | {total - first} |"
        rated = "\n".join(f"| {item.size} | {rating} |" for item, rating in zip(sizes, ratings, strict=True))
        self._state("table_ratings", sizes[0], duty=duty, unit=unit, rows=rated)
        table = self._state("table_duties", sizes[0], duty=duty, unit=unit, rows="\n".join(sorted(rows.values())))
        return [
            Planted(
                f"a smaller size of {item.description}, where the {duty} allows",
                item,
                sum(item.places[place] for place in places),
                item.rate - sizes[enough].rate,
                [table],
                [at_its_rate(sizes[enough])],
                at_first_sight=0,
                is_invited=False,
            )
            for item, places in (spare or {sizes[-1]: []}).items()
        ]

    def _omission(self, sizes: list[Item], is_real: bool) -> list[Planted]:
        """Of a whole area, so that it takes a part of several lines."""
        area = self._random.choice([area for area in self._bill.areas if any(_within(area, each) for each in sizes)])
        clauses = self.omit(sizes[0], f"the locations in {area}", is_real)
        touched = [item for item in sizes if _within(area, item)]
        return [
            omitted(item, area, _within(area, item) * is_real, clauses) for item in touched[: None if is_real else 1]
        ]

    def _doubled(self, repeat: Item, is_real: bool) -> list[Planted]:
        """Another section bills the item under its other name. Only the two take-offs tell if it is the same work."""
        first = self._bill.repeats[repeat]
        twice = {place: first.places[place] for place in self._random.sample(list(first.places), 2 * is_real)}
        kept = list(repeat.places.items())[len(twice) :]
        repeat.places = dict(sorted([*kept, *twice.items()]))
        name = f"{first.description}, billed again as {repeat.description}"
        clauses = [self._documents.definitions[first.name]]
        twin = first if is_real else None
        return [Planted(name, repeat, sum(twice.values()), repeat.rate, clauses, [], 0, is_invited=False, twin=twin)]


def omitted(item: Item, where: str, quantity: int, clauses: list[Clause]) -> Planted:
    gain = item.rate if quantity else Decimal(0)
    return Planted(f"leaving out {item.description} at {where}", item, quantity, gain, clauses, at_first_sight=0)


def _within(area: str, item: Item) -> int:
    return sum(quantity for place, quantity in item.places.items() if place.startswith(area))
