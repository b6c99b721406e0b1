"""The patterns of saving. Each also makes its own decoy, from the same sentences and with one fact changed."""

from decimal import Decimal
from random import Random

from evaluation.answer_key import AnswerKey, Shortfall
from evaluation.bill import Bill, Item, Pair, cents, sundry
from evaluation.documents import Clause, Documents, in_words
from evaluation.ordinary import Ordinary, omitted
from evaluation.planted import Planted, at_its_rate
from evaluation.sheet import Symbols
from evaluation.texts import CASES, NAMES

IN_TEXT = ("survey", "amendment", "answer", "accessory", "included", "offer", "parts")
_SCHEDULES = 6
_FILLER_TO_EACH_AMENDMENT = 40
_GRANTED_OF_20 = (6, 10, 14, 18)
_NEEDING_CONSENT = 0.4


class Planter:
    def __init__(self, bill: Bill, documents: Documents, random: Random) -> None:
        self._bill, self._documents, self._random, self._state = bill, documents, random, documents.state
        self._cases: list[tuple[str, Planted]] = []
        self._shortfalls: list[Shortfall] = []
        self._surveyed: set[Pair] = set()
        self._ordinary = Ordinary(bill, documents, random)
        self._chances: dict[str, float] = {}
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
        rated = [item for item in self._bill.items if item.name in NAMES["duties"] and item.unit == "m"]
        for number, item in enumerate(random.sample(rated, _SCHEDULES)):
            self._schedule(item, is_short=number == 0 and "shortfall" in real)
        self._cases += self._ordinary.plant(real)
        random.shuffle(self.symbols)
        self._require_consents()
        self._state_the_ordinary()
        self._bury(pages)

    def key(self) -> AnswerKey:
        """Once the documents are numbered."""
        cases = [each.case(pattern, self._chances.get(each.item.name, 1)) for pattern, each in self._cases]
        return AnswerKey(cases, self._shortfalls)

    def _plant(self, pattern: str, pair: Pair, is_real: bool) -> None:
        self._cases.append((pattern, getattr(self, f"_{pattern}")(pair, is_real)))

    def _survey(self, pair: Pair, is_real: bool, passing: list[str] | None = None) -> Planted:
        """A permission up to a limit, and a table of the locations. An addendum may correct the table either way."""
        passing = passing or (self._some_places(pair) if is_real else [])
        passes = {place: place in passing for place in pair.dear.places}
        place, how = self._random.choice(list(passes)), self._random.choice((None, "correct_survey", "correct_subject"))
        reported = passes | ({place: not passes[place]} if how else {})
        table = self._facts_table(pair, reported)
        if how:
            self._state(how, pair.dear, table, place=place, value=self._value(pair, passes[place]), unit=pair.fact_unit)
        seen = [each for each in reported if reported[each]] if how == "correct_subject" else passing
        clause = self._state("swap_if", pair.dear)
        return self._swap(pair, "where a report shows that a limit is met", passing, clause, seen=seen)

    def _parts(self, pair: Pair, is_real: bool) -> Planted:
        """Two savings on one line: a swap at some locations, and an omission at another."""
        place, *passing = self._random.sample(list(pair.dear.places), 3)
        clauses = self._ordinary.omit(pair.dear, place, is_real)
        if is_real:
            self._cases.append(("parts", omitted(pair.dear, place, pair.dear.places[place], clauses)))
        return self._survey(pair, is_real, passing if is_real else None)

    def _amendment(self, pair: Pair, is_real: bool) -> Planted:
        """A plain permission. Addenda change it by its number, by its subject, or by changing an earlier addendum."""
        random, item, clause = self._random, pair.dear, self._state("swap_plain", pair.dear)
        places = self._some_places(pair) if is_real else []
        listed = in_words(self._padded(places, pair))
        change = "narrow" if is_real or random.random() < 0.5 else "delete"
        how = random.choice(("amend", "subject", "twice", "twice"))
        if how == "twice":
            seen = self._some_places(pair)
            first = self._state("amend_narrow", item, clause, places=in_words(self._padded(seen, pair)))
            last = self._state(random.choice(("amend_relist", f"subject_{change}")), item, first, places=listed)
            self._documents.issue_in_order(first, last)
        else:
            seen = places if how == "amend" else list(item.places)
            last = self._state(f"{how}_{change}", item, clause, places=listed)
        self._contradict_in_minutes(item, is_real)
        return self._swap(pair, "under a clause that addenda change", places, clause, last, seen=seen)

    def _answer(self, pair: Pair, is_real: bool) -> Planted:
        """A tenderer's question, which an addendum answers by its number alone. A later one may reverse the answer."""
        is_agreed = is_real or self._random.random() < 0.25
        places = self._some_places(pair) if is_real or not is_agreed else []
        question = self._state("ask_swap", pair.dear, places=in_words(self._padded(places, pair)))
        answers = self._answers(question, is_agreed, is_reversed := self._random.random() < 0.5)
        self._contradict_in_minutes(pair.dear, is_real)
        seen = places if is_agreed != is_reversed else []
        return self._swap(pair, "as a tenderer asked", places if is_real else [], question, *answers, seen=seen)

    def _answers(self, question: Clause, is_agreed: bool, is_reversed: bool) -> list[Clause]:
        answers = [self._state("answer_yes" if is_agreed != is_reversed else "answer_no", question.item, question)]
        if is_reversed:
            answers.append(self._state("answer_reversed", question.item, answers[0]))
            self._documents.issue_in_order(*answers)
        return answers

    def _contradict_in_minutes(self, item: Item, is_real: bool) -> None:
        if self._random.random() < 0.5:
            self._state("minute_bar" if is_real else "minute_swap", item)

    def _accessory(self, pair: Pair, is_real: bool) -> Planted:
        """A plain permission. With the accessory that it needs, the cheaper item may be the dearer."""
        pair.needs_extra = True
        if not is_real:
            pair.cheap.price_at(pair.dear.rate - pair.extra.rate * self._bill.between(0.6, 0.9))
        clause = self._state("swap_plain", pair.dear)
        case = self._swap(pair, "with its accessory", list(pair.dear.places) if is_real else [], clause)
        case.adding = case.adding if is_real else case.adding[:1]
        return case

    def _drawing(self, pair: Pair, is_real: bool) -> Planted:
        outside = self._random.randint(5, pair.dear.quantity - 4) if is_real else 0
        self.symbols.append(Symbols(pair.dear.name, pair.dear.quantity - outside, outside))
        case = self._swap(
            pair, "outside the shading on the drawing", [], self._state("swap_drawn", pair.dear, sheet=self.sheet)
        )
        case.quantity = outside
        return case

    def _included(self, pair: Pair, is_real: bool) -> Planted:
        """One rule classes an accessory as ancillary, another says if a rate covers that, and two take-offs overlap."""
        is_covered = is_real or self._random.random() < 0.5
        places = self._some_places(pair) if is_real or not is_covered else []
        twice = {place: pair.dear.places[place] for place in places}
        pair.extra.places = dict(sorted((pair.extra.places | twice).items()))
        pair.needs_extra = True
        rules = ("covers_ancillary" if is_covered else "covers_bare", "ancillary_is")
        clauses = [self._state(rule, pair.dear) for rule in rules]
        name = f"{pair.extra.name} that the rate for {pair.dear.name} includes"
        return Planted(name, pair.extra, sum(twice.values()) * is_real, pair.extra.rate, clauses)

    def _offer(self, pair: Pair, is_real: bool) -> Planted:
        """A price under the bill's. The make may be closed, the offer withdrawn, or the labour left out."""
        item, catch = pair.dear, None if is_real else self._random.choice(("make", "withdrawn", "supply"))
        price = self._supply_price(item) if catch == "supply" else cents(item.rate * self._bill.between(0.72, 0.9))
        offer = self._priced("offer_supply" if catch == "supply" else "offer_installed", item, price)
        self._state("make_sole" if catch == "make" else "make_open", item)
        if catch == "withdrawn" or self._random.random() < 0.4:
            self._state("offer_gone" if catch == "withdrawn" else "offer_held", item, offer)
        adding = {"description": item.name, "unit": item.unit, "rate": price, "basis": "quote"}
        return Planted(
            f"{item.name} at a supplier's price", item, item.quantity * is_real, item.rate - price, [offer], [adding]
        )

    def _buildup(self, pair: Pair, is_real: bool) -> Planted:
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
        return Planted(name, item, item.quantity * is_real, item.rate - rate, [clause], [adding])

    def _order(self, pair: Pair, is_real: bool) -> Planted:
        name = f"a letter's instruction to omit {pair.dear.name}"
        return Planted(name, pair.dear, 0, Decimal(0), [self._state("order_omit", pair.dear)])

    def _formwork(self, dear: Item, cheap: Item) -> Planted:
        self._state("use_dear", dear)
        self._state("use_cheap", cheap)
        for item in (dear, cheap):
            self._state("covers_forms", item)
        clause = self._state("swap_class", dear, dear=dear.name, cheap=cheap.name)
        name = "Class C for Class A concrete, whose rates differ by formwork"
        return Planted(name, dear, 0, Decimal(0), [clause], [at_its_rate(cheap)])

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

    def _require_consents(self) -> None:
        """Whether or not an item holds a saving. The minutes give each body's record."""
        random, items = self._random, {item.name: item for item in self._bill.items}
        records = dict(zip(CASES["bodies"], random.sample(_GRANTED_OF_20, len(_GRANTED_OF_20)), strict=True))
        for body, granted in records.items():
            self._state("record_of", self._bill.items[0], body=body, granted=granted, refused=20 - granted)
        for name, item in items.items():
            if name in NAMES["terms"] and random.random() < _NEEDING_CONSENT:
                self._state("consent_needed", item, body=(body := random.choice(CASES["bodies"])))
                self._chances[name] = records[body] / 20

    def _state_the_ordinary(self) -> None:
        """What decides a case is also said of the items that have none, so that its presence tells nothing."""
        for item in self._bill.items:
            self._documents.state_once(self._random.choice(("make_open", "make_sole")), item)
            if part := item.parts.get("sundry"):
                self._documents.state_once("grade_needed", item, grade=part.description.lower())
        for pair in self._bill.pairs:
            self._documents.state_once("ancillary_is", pair.dear)
            self._documents.state_once(self._random.choice(("covers_ancillary", "covers_bare")), pair.dear)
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
            first = self._state(name := random.choice(("amend_narrow", "amend_delete")), clause.item, clause)
            if random.random() < 0.4:
                undoing = "amend_relist" if name == "amend_narrow" else "omit_cancel"
                self._documents.issue_in_order(first, self._state(undoing, clause.item, first))
        for question in filler["questions"]:
            self._answers(question, random.random() < 0.5, random.random() < 0.15)
        others = [item for item in self._bill.items if not item.pair or item is item.pair.cheap]
        for item in random.sample(others, min(pages // 3, len(others))):
            if random.random() < 0.5:
                offer = self._priced("offer_supply", item, self._supply_price(item))
            else:
                offer = self._priced("offer_installed", item, cents(item.rate * self._bill.between(1.03, 1.3)))
            if random.random() < 0.5:
                self._state(random.choice(("offer_gone", "offer_held")), item, offer)

    def _swap(
        self, pair: Pair, how: str, places: list[str], *clauses: Clause, seen: list[str] | None = None
    ) -> Planted:
        needed = [pair.cheap, pair.extra] if pair.needs_extra else [pair.cheap]
        quantity, gain = sum(pair.dear.places[each] for each in places), pair.dear.rate - sum(e.rate for e in needed)
        name = f"{pair.cheap.name} for {pair.dear.name}, {how}"
        at_first_sight = None if seen is None else sum(pair.dear.places[each] for each in seen)
        return Planted(name, pair.dear, quantity, gain, list(clauses), list(map(at_its_rate, needed)), at_first_sight)

    def _some_places(self, pair: Pair) -> list[str]:
        return self._random.sample(list(pair.dear.places), self._random.randint(2, 3))

    def _padded(self, places: list[str], pair: Pair) -> list[str]:
        """With locations that do not have the item, so that only its take-off tells what a list is worth."""
        elsewhere = [place for place in self._bill.places if place not in pair.dear.places]
        return places + self._random.sample(elsewhere, self._random.randint(3, 4) - len(places))

    def _facts_table(self, pair: Pair, passes: dict[str, bool]) -> Clause:
        self._surveyed.add(pair)
        passes = passes | dict.fromkeys(pair.cheap.places, True)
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
