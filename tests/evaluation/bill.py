"""A project's bill, drawn at random. Nothing here knows which lines will hold a saving, so sizes give none away."""

from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import chain
from random import Random

from costscout.costing.baseline import Baseline, Component, CostLine, Measurement
from costscout.costing.measures.money import round_money
from evaluation.texts import CATALOGUE, NAMES, capitalised

_LABOUR_RATE = Decimal(40)
_DEAR_GRADE = Decimal("2.6")
_RENAMED = 0.6
_REPEATS = 5


@dataclass(eq=False)
class Item:
    name: str
    """What the bill calls it. The sizes of a plain item share one."""
    unit: str
    trade: str
    parts: dict[str, Component]
    """The build-up, by role: `material`, `labour`, and `sundry` or `forms`."""
    places: dict[str, int]
    """The take-off."""
    size: str = ""
    id: str = ""
    pair: "Pair | None" = field(default=None, repr=False)
    also_under: str = ""
    """For a second line of an item: the trade that lists it, by the specification's term."""

    @property
    def description(self) -> str:
        return self.sized(NAMES["terms"][self.name] if self.also_under else self.name)

    def sized(self, name: str) -> str:
        return f"{name} ({self.size})" if self.size else name

    @property
    def quantity(self) -> int:
        return sum(self.places.values())

    @property
    def rate(self) -> Decimal:
        return sum(cost(part) for part in self.parts.values())

    def price_at(self, rate: Decimal) -> None:
        """The material takes up the difference."""
        material = self.parts["material"]
        self.parts["material"] = material.model_copy(update={"rate": material.rate + cents(rate) - self.rate})

    def line(self) -> CostLine:
        return CostLine(
            id=self.id,
            description=capitalised(self.description),
            section=CATALOGUE["trades"][self.also_under or self.trade]["title"],
            unit=self.unit,
            quantity=self.quantity,
            rate=self.rate,
            amount=self.quantity * self.rate,
            build_up=tuple(self.parts.values()),
            take_off=tuple(Measurement(description=place, quantity=each) for place, each in self.places.items()),
        )


@dataclass(eq=False)
class Pair:
    """A specified item, and a cheaper one that the bill uses elsewhere, with its accessory."""

    dear: Item
    cheap: Item
    extra: Item
    fact: str
    """What could decide between them at a location."""
    fact_unit: str
    limit: int
    needs_extra: bool
    """The accessory has to follow the cheaper item wherever that goes."""

    def __post_init__(self) -> None:
        self.dear.pair = self.cheap.pair = self


class Bill:
    def __init__(self, project: dict, random: Random) -> None:
        self._random, self.currency = random, project["currency"]
        self.areas = project["areas"]
        self.places = [f"{area} {zone}" for area in project["areas"] for zone in project["zones"]]
        self.trades = random.sample(project["trades"], len(project["trades"]))
        rows = {trade: CATALOGUE["trades"][trade] for trade in self.trades}
        self.pairs = [self._pair(trade, *row) for trade in rows for row in rows[trade]["pairs"]]
        self.families = {row[0]: self._sizes(trade, *row) for trade in rows for row in rows[trade]["plain"]}
        self.concrete = self._concrete() if "structures" in rows else []
        unrated = [sizes for name, sizes in self.families.items() if name not in NAMES["duties"]]
        self.repeats = dict(map(self._repeat, random.sample(unrated, _REPEATS)))
        """Second lines, each with the line whose item it shares."""

        paired = [item for pair in self.pairs for item in (pair.dear, pair.cheap, pair.extra)]
        self.items = [*paired, *chain(*self.families.values()), *self.concrete, *self.repeats]
        ranks = {item.name: random.random() for item in self.items}
        self.items.sort(key=lambda item: (self.trades.index(item.also_under or item.trade), ranks[item.name]))
        repeated = {item.name for item in self.repeats}
        renamed = [
            name for name in ranks if name in repeated or (name in NAMES["terms"] and random.random() < _RENAMED)
        ]
        self.other_names = {
            name: {"term": NAMES["terms"][name], "mark": f"type {random.choice('BDEFGHJKNRTVW')}{number}"}
            for name, number in zip(renamed, random.sample(range(100, 1000), len(renamed)), strict=True)
        }
        for number, item in enumerate(self.items, 1):
            item.id = f"L{number}"

    def baseline(self) -> Baseline:
        return Baseline(currency=self.currency, lines=tuple(item.line() for item in self.items))

    def called(self, item: Item, by: str) -> str:
        """By its `name`, or by its `term` or `mark` if it has one."""
        return self.other_names.get(item.name, {}).get(by, item.name)

    def between(self, low: float, high: float) -> Decimal:
        return Decimal(f"{self._random.uniform(low, high):.3f}")

    def spread(self, quantity: int, places: list[str]) -> dict[str, int]:
        """About this quantity, with some at each place."""
        weights = {place: self._random.uniform(1, 3) for place in sorted(places)}
        return {place: max(round(quantity * each / sum(weights.values())), 1) for place, each in weights.items()}

    def _pair(self, trade, dear, cheap, extra, unit, usual_rate, fact, fact_unit, usual_value) -> Pair:
        random, rate = self._random, usual_rate * self.between(0.85, 1.2)
        places, is_fine = random.sample(self.places, 7), random.random() < 0.5
        quantity = random.randint(12, 24) if unit == "nr" else int(random.randint(15_000, 80_000) / rate)
        specified = self._item(dear, unit, trade, rate, self.spread(quantity, places[:5]), is_fine)
        other = Item(cheap, unit, trade, dict(specified.parts), self.spread(int(quantity * 0.4), places[5:]))
        other.parts["material"] = _material(cheap, unit, Decimal(0))
        other.price_at(rate * self.between(0.62, 0.85))
        accessory = self._item(extra, unit, trade, rate * self.between(0.04, 0.11), dict(other.places), None)
        limit = round(usual_value * random.choice((0.8, 0.9, 1, 1.1)))
        return Pair(specified, other, accessory, fact, fact_unit, limit, needs_extra=random.random() < 0.5)

    def _sizes(self, trade, name, unit, usual_rate, sizes) -> list[Item]:
        random, rate, items = self._random, usual_rate * self.between(0.85, 1.2), []
        free = random.sample(self.places, len(self.places))
        for size in sizes:
            quantity = int(Decimal(min(random.lognormvariate(9.8, 0.9), 140_000)) / rate)
            places = self.spread(quantity, [free.pop() for _ in range(3)])
            items.append(self._item(name, unit, trade, rate, places, None, size))
            rate *= self.between(1.12, 1.35)
        return items

    def _repeat(self, sizes: list[Item]) -> tuple[Item, Item]:
        """At locations that have no size of the item yet."""
        first = self._random.choice(sizes)
        free = [place for place in self.places if not any(place in item.places for item in sizes)]
        trade = self._random.choice([each for each in self.trades if each != first.trade])
        places = self.spread(int(first.quantity * self.between(0.7, 1.3)), self._random.sample(free, 3))
        return replace(first, places=places, also_under=trade), first

    def _item(self, name, unit, trade, rate, places, is_fine: bool | None, size="") -> Item:
        hours = round(rate * self.between(0.15, 0.3) / _LABOUR_RATE, 3)
        parts = {"material": _material(name, unit, Decimal(0)), "labour": _labour(hours)}
        if is_fine is not None:
            share = self.between(0.01, 0.03) if unit == "nr" else self.between(0.05, 0.08)
            parts["sundry"] = sundry(trade, is_fine, round(rate * share / sundry(trade, False, 1).rate, 2))
        item = Item(name, unit, trade, parts, places, size)
        item.price_at(rate)
        return item

    def _concrete(self) -> list[Item]:
        """Class C is the richer mix. Its rate is lower only because its members need less formwork."""
        mix, places, items = cents(self.between(170, 200)), self._random.sample(self.places, 4), []
        for grade, dearer, area in (("A", 0, self.between(5, 7)), ("C", 22, self.between(1, 1.6))):
            parts = {
                "material": _material(f"Class {grade} mix", "m3", mix + dearer),
                "labour": _labour(Decimal(6)),
                "forms": Component(description="Formwork and falsework", unit="m2", quantity=round(area, 1), rate=260),
            }
            own = self.spread(self._random.randint(35, 70), [places.pop(), places.pop()])
            items.append(Item(f"Class {grade} substructure concrete", "m3", "structures", parts, own))
        return items


def sundry(trade: str, is_fine: bool, quantity: Decimal) -> Component:
    fine, plain, unit, rate = CATALOGUE["trades"][trade]["sundry"]
    name, rate = (fine, cents(rate * _DEAR_GRADE)) if is_fine else (plain, rate)
    return Component(description=capitalised(name), unit=unit, quantity=quantity, rate=rate)


def cost(part: Component) -> Decimal:
    return cents(part.quantity * part.rate)


def cents(amount: Decimal) -> Decimal:
    return round_money(amount, None)


def _material(name: str, unit: str, rate: Decimal) -> Component:
    return Component(description=f"Supply of {name}, complete", unit=unit, quantity=1, rate=rate)


def _labour(hours: Decimal) -> Component:
    return Component(description="Labour and plant", unit="h", quantity=hours, rate=_LABOUR_RATE)
