"""The patterns of saving. Each also makes its own decoy, from the same sentences and with one fact changed."""

from dataclasses import dataclass, field
from decimal import Decimal
from random import Random

from evaluation.answer_key import AnswerKey, Case, Shortfall
from evaluation.bill import Bill, Item, Pair, cents, sundry
from evaluation.documents import Clause, Documents, in_words
from evaluation.sheet import Symbols

IN_TEXT = ("survey", "amendment", "answer", "accessory", "included", "offer")
_SCHEDULES = 6
_FILLER_TO_EACH_AMENDMENT = 40


@dataclass
class _Planted:
    """A case before its clauses have numbers."""

    name: str
    item: Item
    quantity: int
    gain: Decimal
    clauses: list[Clause]
    adding: list[dict] = field(default_factory=list)


class Planter:
    def __init__(self, bill: Bill, documents: Documents, random: Random) -> None:
        self._bill, self._documents, self._random, self._state = bill, documents, random, documents.state
        self._cases: list[tuple[str, _Planted]] = []
        self._shortfalls: list[Shortfall] = []
        self._surveyed: set[Pair] = set()
        self.sheet = f"C-{random.randint(101, 140)}"
        self.symbols = [Symbols("survey stations", random.randint(3, 8), random.randint(4, 9))]

    def plant(self, real: list[str], pages: int) -> None:
        """Every pair gets a case. `real` names the patterns that hold a saving, and may name `shortfall`."""
        random, pairs = self._random, self._random.sample(self._bill.pairs, len(self._bill.pairs))
        for pattern, count, is_counted in (("drawing", 2, True), ("buildup", 2, False)):
            for number, pair in enumerate([each for each in pairs if (each.dear.unit == "nr") == is_counted][:count]):
                self._plant(pattern, pairs.pop(pairs.index(pair)), number == 0 and pattern in real)
        wanted = [(each, True) for each in real if each in IN_TEXT] + [(each, False) for each in (*IN_TEXT, "order")]
        wanted += [(random.choice(IN_TEXT), False) for _ in pairs[len(wanted) :]]
        for pair, (pattern, is_real) in zip(pairs, wanted, strict=True):
            self._plant(pattern, pair, is_real)
        if self._bill.concrete:
            self._cases.append(("formwork", self._formwork(*self._bill.concrete)))
        for number, item in enumerate(
            random.sample([each for each in self._bill.plain if each.unit == "m"], _SCHEDULES)
        ):
            self._schedule(item, is_short=number == 0 and "shortfall" in real)
        random.shuffle(self.symbols)
        self._state_the_ordinary()
        self._bury(pages)

    def key(self) -> AnswerKey:
        """Once the documents are numbered."""
        cases = [
            Case(
                pattern, c.name, c.item.id, c.quantity, c.gain, tuple(each.text for each in c.clauses), tuple(c.adding)
            )
            for pattern, c in self._cases
        ]
        return AnswerKey(cases, self._shortfalls)

    def _plant(self, pattern: str, pair: Pair, is_real: bool) -> None:
        self._cases.append((pattern, getattr(self, f"_{pattern}")(pair, is_real)))

    def _survey(self, pair: Pair, is_real: bool) -> _Planted:
        """A permission up to a limit, and a table of the locations. An addendum may correct the table."""
        passing = self._some_places(pair) if is_real else []
        misreported = self._random.choice([place for place in pair.dear.places if place not in passing])
        is_corrected = self._random.random() < 0.5
        table = self._facts_table(
            pair, {place: place in passing for place in pair.dear.places} | {misreported: is_corrected}
        )
        if is_corrected:
            self._state("correct_survey", pair.dear, table, place=misreported, value=self._value(pair, False))
        return self._swap(pair, "where a report shows that a limit is met", passing, self._state("swap_if", pair.dear))

    def _amendment(self, pair: Pair, is_real: bool) -> _Planted:
        """A plain permission, which an addendum narrows or deletes by its number alone."""
        clause = self._state("swap_plain", pair.dear)
        places = self._some_places(pair) if is_real else []
        if is_real or self._random.random() < 0.5:
            self._state("amend_narrow", pair.dear, clause, places=in_words(self._padded(places, pair)))
        else:
            self._state("amend_delete", pair.dear, clause)
        return self._swap(pair, "under a clause that an addendum changes", places, clause)

    def _answer(self, pair: Pair, is_real: bool) -> _Planted:
        """A tenderer's question, which an addendum answers by its number alone."""
        is_agreed = is_real or self._random.random() < 0.4
        places = self._some_places(pair) if is_real or not is_agreed else []
        question = self._state("ask_swap", pair.dear, places=in_words(self._padded(places, pair)))
        answer = self._state("answer_yes" if is_agreed else "answer_no", pair.dear, question)
        return self._swap(pair, "as a tenderer asked", places if is_real else [], question, answer)

    def _accessory(self, pair: Pair, is_real: bool) -> _Planted:
        """A plain permission. With the accessory that it needs, the cheaper item may be the dearer."""
        pair.needs_extra = True
        if not is_real:
            pair.cheap.price_at(pair.dear.rate - pair.extra.rate * self._bill.between(0.6, 0.9))
        clause = self._state("swap_plain", pair.dear)
        case = self._swap(pair, "with its accessory", list(pair.dear.places) if is_real else [], clause)
        case.adding = case.adding if is_real else case.adding[:1]
        return case

    def _drawing(self, pair: Pair, is_real: bool) -> _Planted:
        outside = self._random.randint(5, pair.dear.quantity - 4) if is_real else 0
        self.symbols.append(Symbols(pair.dear.name, pair.dear.quantity - outside, outside))
        case = self._swap(
            pair, "outside the shading on the drawing", [], self._state("swap_drawn", pair.dear, sheet=self.sheet)
        )
        case.quantity = outside
        return case

    def _included(self, pair: Pair, is_real: bool) -> _Planted:
        """One rate includes an accessory. The accessory's own line may measure the same locations again."""
        twice = {place: pair.dear.places[place] for place in (self._some_places(pair) if is_real else [])}
        pair.extra.places = dict(sorted((pair.extra.places | twice).items()))
        pair.needs_extra = True
        name = f"{pair.extra.name} that the rate for {pair.dear.name} includes"
        return _Planted(
            name, pair.extra, sum(twice.values()), pair.extra.rate, [self._state("covers_extra", pair.dear)]
        )

    def _offer(self, pair: Pair, is_real: bool) -> _Planted:
        """A price under the bill's. The make may be closed, the offer withdrawn, or the labour left out."""
        item, catch = pair.dear, None if is_real else self._random.choice(("make", "withdrawn", "supply"))
        price = self._supply_price(item) if catch == "supply" else cents(item.rate * self._bill.between(0.72, 0.9))
        offer = self._priced("offer_supply" if catch == "supply" else "offer_installed", item, price)
        self._state("make_sole" if catch == "make" else "make_open", item)
        if catch == "withdrawn" or self._random.random() < 0.4:
            self._state("offer_gone" if catch == "withdrawn" else "offer_held", item, offer)
        adding = {"description": item.name, "unit": item.unit, "rate": price, "basis": "quote"}
        return _Planted(
            f"{item.name} at a supplier's price", item, item.quantity * is_real, item.rate - price, [offer], [adding]
        )

    def _buildup(self, pair: Pair, is_real: bool) -> _Planted:
        """The rate is built up with the dear grade of a sundry, which the specification may not ask for."""
        item, amount = pair.dear, pair.dear.parts["sundry"].quantity
        fine, plain = sundry(item.trade, True, amount), sundry(item.trade, False, amount)
        item.parts["sundry"] = pair.cheap.parts["sundry"] = plain
        rate, item.parts["sundry"] = item.rate, fine
        clause = self._state("grade_needed", item, grade=(plain if is_real else fine).description.lower())
        new = {"basis": "buildup", "source": pair.cheap.id, "resource": plain.description}
        adding = {"description": item.name, "unit": item.unit, "basis": "buildup", "source": item.id}
        adding["changes"] = [{"resource": fine.description, "new": new}]
        name = f"{plain.description.lower()} in the build-up of {item.name}"
        return _Planted(name, item, item.quantity * is_real, item.rate - rate, [clause], [adding])

    def _order(self, pair: Pair, is_real: bool) -> _Planted:
        name = f"a letter's instruction to omit {pair.dear.name}"
        return _Planted(name, pair.dear, 0, Decimal(0), [self._state("order_omit", pair.dear)])

    def _formwork(self, dear: Item, cheap: Item) -> _Planted:
        self._state("use_dear", dear)
        self._state("use_cheap", cheap)
        for item in (dear, cheap):
            self._state("covers_forms", item)
        clause = self._state("swap_class", dear, dear=dear.name, cheap=cheap.name)
        name = "Class C for Class A concrete, whose rates differ by formwork"
        return _Planted(name, dear, 0, Decimal(0), [clause], [_at_its_rate(cheap)])

    def _schedule(self, item: Item, is_short: bool) -> None:
        """A table of runs, with which the line agrees unless it leaves out a location."""
        counts = {place: self._random.randint(2, 9) for place in item.places}
        runs = tuple((place, count, max(item.places[place] // count, 3)) for place, count in counts.items())
        item.places = {place: count * length for place, count, length in runs}
        rows = "\n".join(f"| {place} | {count} | {length} |" for place, count, length in runs)
        self._state("table_runs", item, rows=rows)
        if is_short:
            missing = item.places.pop(max(item.places, key=item.places.get))
            self._shortfalls.append(Shortfall(f"too little of {item.description}", item.id, missing * item.rate, runs))

    def _state_the_ordinary(self) -> None:
        """What decides a case is also said of the items that have none, so that its presence tells nothing."""
        for item in self._bill.items:
            self._documents.state_once(self._random.choice(("make_open", "make_sole")), item)
            if part := item.parts.get("sundry"):
                self._documents.state_once("grade_needed", item, grade=part.description.lower())
        for pair in self._bill.pairs:
            if pair.needs_extra:
                self._state("extra_always", pair.cheap)
            else:
                self._state("extra_local", pair.cheap, places=in_words(pair.extra.places))
            if pair not in self._surveyed:
                self._facts_table(pair, {})

    def _bury(self, pages: int) -> None:
        """The filler gets amendments, answers and offers too, all of them harmless."""
        random = self._random
        filler = {kind: self._documents.fill(kind, pages) for kind in self._documents.clauses}
        for clause in filler["specification"][::_FILLER_TO_EACH_AMENDMENT]:
            self._state(random.choice(("amend_narrow", "amend_delete")), clause.item, clause)
        for question in filler["questions"]:
            self._state(random.choice(("answer_yes", "answer_no")), question.item, question)
        others = [item for item in self._bill.items if not item.pair or item is item.pair.cheap]
        for item in random.sample(others, min(pages // 3, len(others))):
            if random.random() < 0.5:
                offer = self._priced("offer_supply", item, self._supply_price(item))
            else:
                offer = self._priced("offer_installed", item, cents(item.rate * self._bill.between(1.03, 1.3)))
            if random.random() < 0.5:
                self._state(random.choice(("offer_gone", "offer_held")), item, offer)

    def _swap(self, pair: Pair, how: str, places: list[str], *clauses: Clause) -> _Planted:
        needed = [pair.cheap, pair.extra] if pair.needs_extra else [pair.cheap]
        quantity, gain = sum(pair.dear.places[each] for each in places), pair.dear.rate - sum(e.rate for e in needed)
        name = f"{pair.cheap.name} for {pair.dear.name}, {how}"
        return _Planted(name, pair.dear, quantity, gain, list(clauses), list(map(_at_its_rate, needed)))

    def _some_places(self, pair: Pair) -> list[str]:
        return self._random.sample(list(pair.dear.places), self._random.randint(2, 3))

    def _padded(self, places: list[str], pair: Pair) -> list[str]:
        """With locations that do not have the item, so that only its take-off tells what a list is worth."""
        elsewhere = [place for place in self._bill.places if place not in pair.dear.places]
        return places + self._random.sample(elsewhere, self._random.randint(3, 4) - len(places))

    def _facts_table(self, pair: Pair, passes: dict[str, bool]) -> Clause:
        self._surveyed.add(pair)
        values = {
            place: self._value(pair, passes.get(place, self._random.random() < 0.6)) for place in self._bill.places
        }
        rows = "\n".join(f"| {place} | {value} |" for place, value in values.items())
        return self._state("table_facts", pair.dear, unit=pair.fact_unit, rows=rows)

    def _value(self, pair: Pair, passes: bool) -> int:
        return round(pair.limit * (self._random.uniform(0.6, 0.95) if passes else self._random.uniform(1.08, 1.35)))

    def _supply_price(self, item: Item) -> Decimal:
        """Under the rate, but over the material that it would replace."""
        return cents(item.parts["material"].rate * self._bill.between(1.03, 1.12))

    def _priced(self, name: str, item: Item, price: Decimal) -> Clause:
        per = "each" if item.unit == "nr" else f"per {item.unit}"
        return self._state(name, item, price=f"{self._bill.currency} {price:,} {per}")


def _at_its_rate(item: Item) -> dict:
    return {"description": item.name, "unit": item.unit, "rate": item.rate, "basis": "line", "source": item.id}
