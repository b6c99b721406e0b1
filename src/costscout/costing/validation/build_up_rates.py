"""The rate of an item with the basis `buildup`: its line's own rate, less what goes from the build-up, plus what comes.

Only the difference is computed, so the source's rounding and whatever else its rate holds stay in the new rate.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import cached_property

from costscout.base.text import listed, one_line
from costscout.costing.baseline import Baseline, CostLine
from costscout.costing.build_ups import MOST_WASTE, BuildUp, Resource, is_percentage
from costscout.costing.items import STEM, item_key, words
from costscout.costing.lines import is_token_rate, paid_rate, show_line
from costscout.costing.measures.money import round_money, show_number
from costscout.costing.measures.prices import EXTRA_OVER
from costscout.costing.measures.units import unit_key
from costscout.costing.percentages import after_discounts
from costscout.costing.proposal import Addition, NewResource, ResourceChange
from costscout.costing.rated import ChangedResource, RatedAddition, ResourceUse, ReworkedRate
from costscout.costing.validation.faults import TOKEN_RATIO, CannotRate, Fault, rate_source_fault, suggest_lines

_SHAPE = (
    'each change names a `resource` and gives its new `quantity` (0 drops it) or a `new` one, as in {"resource": '
    '"CODE", "new": {"basis": "buildup", "source": "L9", "resource": "OTHER"}}'
)
_UPLIFT_STEP = Decimal("0.000001")


@dataclass(frozen=True)
class _Step:
    """One change, before its uplifts are known."""

    old: Resource | None
    new: ResourceUse | None
    rate_low: Decimal | None = None
    rate_high: Decimal | None = None


@dataclass(frozen=True)
class BuildUpRates:
    baseline: Baseline
    details_of: Callable[[CostLine], CostLine]
    highest_quoted: Callable[[NewResource], Decimal | None]
    """Gives the top of a resource's quoted range. Raises `CannotRate` if the evidence does not hold its price."""

    def rated(self, item: Addition) -> RatedAddition:
        build_up = self._build_up(item.source, "source")
        line = build_up.line
        if unit_key(item.unit) != unit_key(line.unit):
            raise CannotRate(f"{line.id} is built up per {line.unit}: use that unit, and convert the quantity.")
        if not item.changes:
            raise CannotRate(f"`changes` is empty: {_SHAPE}. {_list_resources(build_up)}")
        steps = [self._step(change, build_up, f"changes[{n}]") for n, change in enumerate(item.changes)]
        rows = [step.old.row for step in steps if step.old]
        if twice := next((row for row in rows if rows.count(row) > 1), None):
            raise CannotRate(f"row #{twice} of {line.id} is changed twice: name it once.")
        return _NewRate(self.baseline, build_up, steps).rated(item)

    def _line(self, line_id: str | None, field: str) -> CostLine:
        if not line_id:
            raise CannotRate(f"{field} is missing: give the id of a line.")
        if (line := self.baseline.by_id.get(line_id)) is None:
            hint = suggest_lines(line_id, self.baseline)
            raise CannotRate(Fault(f'no line has the id "{one_line(line_id, 60)}".', hint, field=field))
        if fault := rate_source_fault(line):
            raise CannotRate(Fault(fault, field=field))
        return self.details_of(line)

    def _build_up(self, line_id: str | None, field: str) -> BuildUp:
        build_up = BuildUp(self._line(line_id, field))
        if build_up.total <= 0:
            advice = 'use the basis "line", "quote" or "assumption".'
            raise CannotRate(Fault(f"{show_line(build_up.line)} has no priced build-up", advice, field=field))
        return build_up

    def _step(self, change: ResourceChange, build_up: BuildUp, field: str) -> _Step:
        old = _named(change.resource, build_up, f"{field}.resource") if change.resource else None
        quantity = change.quantity
        if quantity is not None and (quantity < 0 or (change.new and not quantity)):
            raise CannotRate(f"{field}.quantity must be above 0, or 0 without `new` to drop the resource.")
        if change.new is None:
            if old is None or quantity is None:
                raise CannotRate(f"{field} changes nothing: {_SHAPE}. {_list_resources(build_up)}")
            if quantity == old.quantity:
                raise CannotRate(f"{field} changes nothing: {show_number(quantity)} is the quantity that it has now.")
            return _Step(old, _use(old).model_copy(update={"quantity": quantity}) if quantity else None)
        new, highest = self._new_resource(change.new, f"{field}.new")
        if quantity is None and (old is None or unit_key(old.unit) != unit_key(new.unit)):
            raise CannotRate(
                f"{field}.quantity is missing: give how many {one_line(new.unit, 20)} of the new resource go into one "
                f"{build_up.line.unit} of the work."
            )
        if old and new.basis == "assumption" and is_token_rate(new.rate) and new.rate * TOKEN_RATIO < old.rate:
            raise CannotRate(f"{field}.new: {show_number(new.rate)} is a token rate, for which nobody would supply it.")
        new = new.model_copy(update={"quantity": old.quantity if old and quantity is None else quantity})
        return _Step(old, new, change.new.rate_low, highest)

    def _new_resource(self, new: NewResource, field: str) -> tuple[ResourceUse, Decimal | None]:
        """One unit of the resource that is brought in, and the most that it may cost."""
        highest = new.rate_high
        if new.basis == "buildup":
            use = _use(_named(new.resource, self._build_up(new.source, f"{field}.source"), f"{field}.resource"))
        elif new.basis == "line":
            line = self._line(new.source, f"{field}.source")
            if EXTRA_OVER.match(line.description):
                problem = f"{show_line(line)} comes on top of other work, so it is no whole price."
                raise CannotRate(Fault(problem, field=field))
            use = ResourceUse(description=line.description, unit=line.unit, quantity=Decimal(1), rate=paid_rate(line))
        elif new.description and new.unit and new.rate and new.rate > 0:
            use = ResourceUse(description=new.description, unit=new.unit, quantity=Decimal(1), rate=new.rate)
        else:
            raise CannotRate(f'{field} has the basis "{new.basis}", so it needs description, unit and a rate above 0.')
        if new.rate not in (None, use.rate) or unit_key(new.unit or use.unit) != unit_key(use.unit):
            price = f"{show_number(use.rate)} per {one_line(use.unit, 20)}"
            raise CannotRate(f"{field} costs {price} in {new.source}: leave out its rate and unit.")
        if not 0 <= (new.rate_low or 0) <= use.rate <= (use.rate if highest is None else highest):
            raise CannotRate(f"{field} needs 0 <= rate_low <= {show_number(use.rate)} <= rate_high.")
        if new.basis == "quote":
            try:
                highest = self.highest_quoted(new)
            except CannotRate as fault:
                raise CannotRate(Fault(fault.args[0], field=field)) from fault
        source = None if new.basis == "assumption" else new.source
        return use.model_copy(update={"basis": new.basis, "source": source}), highest


@dataclass(frozen=True)
class _NewRate:
    baseline: Baseline
    build_up: BuildUp
    steps: Sequence[_Step]

    def rated(self, item: Addition) -> RatedAddition:
        changes = [self._changed(step) for step in self.steps]
        exact = self._rate + sum(each.difference for each in changes)
        rounding = max(self._rounded_by_rows(changes) - self._rounded_up(exact), Decimal(0))
        exact += rounding
        rate = self._rounded_up(exact)
        if rate <= 0 or len([step for step in self.steps if not step.new]) == len(self.build_up.resources):
            raise CannotRate("nothing is left of the build-up: to leave the work out, remove it and add nothing.")
        if item.rate is not None and abs(item.rate - rate) > self._last_place:
            raise CannotRate(f"the changed build-up gives {show_number(rate)}: leave `rate` out, as code computes it.")
        low = high = exact
        for step, change in zip(self.steps, changes, strict=True):
            rise = Decimal(0)
            if new := change.new:
                low -= new.quantity * new.uplift * (0 if step.rate_low is None else new.rate - step.rate_low)
                rise = new.quantity * new.uplift * (0 if step.rate_high is None else step.rate_high - new.rate)
            # At worst, a gain that nothing supports is not made.
            high += max(rise, -change.difference if change.is_unsupported else 0)
        lows = [each for each in (self._rounded_up(max(low, Decimal(0))), item.rate_low) if each is not None]
        highs = [each for each in (self._rounded_up(high), item.rate_high) if each is not None]
        reworked = ReworkedRate(
            line_rate=self._rate,
            changes=tuple(changes),
            rounding=rounding or None,
            adds_up_to=None if self._adds_up else round(self.build_up.total * self.baseline.indirect_factor, 4),
        )
        ends = {"rate_low": min(lows), "rate_high": max(highs)} if {*lows, *highs} != {rate} else {}
        return RatedAddition(**dict(item) | ends | {"rate": rate, "build_up": reworked})

    def _rounded_by_rows(self, changes: Sequence[ChangedResource]) -> Decimal:
        """The rate that the revised estimate will show, if the line got its rate by rounding each row; otherwise 0."""
        indirect, place = self.baseline.indirect_factor, self._last_place
        if self.build_up.rounded_rate(indirect, place) != self._rate:
            return Decimal(0)
        costs: defaultdict[int, Decimal] = defaultdict(Decimal)
        for step, new in zip(self.steps, (each.new for each in changes), strict=True):
            bought = new.quantity * new.rate / (indirect if new.basis == "line" else 1) if new else 0
            costs[step.old.row if step.old else 0] += bought
        return self.build_up.rounded_rate(indirect, place, costs)

    @cached_property
    def _rate(self) -> Decimal:
        return paid_rate(self.build_up.line)

    @cached_property
    def _adds_up(self) -> bool:
        return self.build_up.gives(self._rate, self.baseline.indirect_factor)

    @cached_property
    def _factors(self) -> tuple[Decimal, Decimal]:
        """The indirect-cost factors on removed and on added resources.

        If the build-up does not add up to the line's rate, the gap may be a fixed sum or a share. The reading that
        gives the higher new rate is taken.
        """
        indirect, share = self.baseline.indirect_factor, self._rate / self.build_up.total
        if self._adds_up:
            return indirect, indirect
        if share < indirect:
            return share, indirect
        old_cost = sum(step.old.cost for step in self.steps if step.old)
        new_cost = sum(step.new.quantity * step.new.rate for step in self.steps if step.new)
        return (indirect, indirect) if new_cost <= old_cost else (share, share)

    def _changed(self, step: _Step) -> ChangedResource:
        old, new, (out, into) = step.old, step.new, self._factors
        weight = old.weight if old else max(each.weight for each in self.build_up.resources)
        if old and new and not new.basis:
            out = into = out if new.quantity < old.quantity else into
        elif new:
            # A line's rate holds the indirect cost already.
            into *= self._without_own_discount(new) / (self.baseline.indirect_factor if new.basis == "line" else 1)
        return ChangedResource(
            old=old and _use(old).model_copy(update={"uplift": _uplift(weight * out, ROUND_FLOOR)}),
            new=new and new.model_copy(update={"uplift": _uplift(weight * into, ROUND_CEILING)}),
            is_the_work=bool(old and self._is_the_work(old) and not self._is_repeated(step)),
            is_unsupported=self._is_unsupported(step),
        )

    def _without_own_discount(self, new: ResourceUse) -> Decimal:
        """A factor that undoes the line's discounts, which a supplier or another part of the bill does not give."""
        if new.basis == "assumption":
            return Decimal(1)
        own = after_discounts(self.build_up.line.id, self.baseline)
        theirs = Decimal(1) if new.basis == "quote" else after_discounts(new.source or "", self.baseline)
        return max(theirs / own, Decimal(1)) if own > 0 else Decimal(1)

    def _is_the_work(self, old: Resource) -> bool:
        """The dearest material, one that is measured as the line is, or one that the line's description names."""
        line, materials = self.build_up.line, [each for each in self.build_up.resources if each.is_material]
        first = [word for word in words(old.description) if len(word) > 3 and word.isalpha()][:1]
        return old.is_material and (
            old.cost == max(each.cost for each in materials)
            or (unit_key(old.unit) == unit_key(line.unit) and old.quantity >= 1)
            or any(word[:STEM] == own[:STEM] for own in first for word in words(line.description))
        )

    def _is_repeated(self, step: _Step) -> bool:
        """Whether the step drops a row that the build-up holds twice, and leaves the other as it is."""
        old, changed = step.old, {each.old.row for each in self.steps if each.old}
        others = (each for each in self.build_up.resources if each.row not in changed)
        return bool(old and not step.new) and any(_use(each) == _use(old) for each in others if old)

    def _is_unsupported(self, step: _Step) -> bool:
        """Less labour, plant or waste is an assumption, unless the new material's own line manages with as little."""
        old, new = step.old, step.new
        if old is None or self._is_repeated(step):
            return False
        if new and unit_key(new.unit) != unit_key(old.unit):
            return any(new.quantity < theirs for theirs in self._use_in_sources(new))
        if new and (
            new.quantity >= old.quantity or any(theirs <= new.quantity for theirs in self._use_in_sources(new))
        ):
            return False
        is_measured_alike = unit_key(old.unit) == unit_key(self.build_up.line.unit)
        return not old.is_material or bool(new and is_measured_alike and 1 <= new.quantity < old.quantity <= MOST_WASTE)

    def _use_in_sources(self, new: ResourceUse) -> list[Decimal]:
        """How much of this resource is used, per unit, by each line from which a new material is taken."""
        swaps = (each.new for each in self.steps if each.new and each.old and each.old.is_material)
        sources = (self.baseline.by_id[each.source or ""] for each in swaps if each.basis == "buildup")
        return [
            theirs.quantity
            for line in sources
            if unit_key(line.unit) == unit_key(self.build_up.line.unit)
            for theirs in BuildUp(line).resources
            if item_key(theirs) == item_key(new)
        ]

    @cached_property
    def _last_place(self) -> Decimal:
        places = (each.as_tuple().exponent for each in (round_money(self._rate, self.baseline.currency), self._rate))
        return Decimal(1).scaleb(max(min(map(int, places)), -6))

    def _rounded_up(self, rate: Decimal) -> Decimal:
        return rate.quantize(self._last_place, ROUND_CEILING)


def _uplift(factor: Decimal, rounding: str) -> Decimal:
    return round(factor, 12).quantize(_UPLIFT_STEP, rounding).normalize()


def _use(resource: Resource) -> ResourceUse:
    return ResourceUse(
        description=resource.description, unit=resource.unit, quantity=resource.quantity, rate=resource.rate
    )


def _named(name: str | None, build_up: BuildUp, field: str) -> Resource:
    """Finds a resource by its code, its row as #3, its description, or words that only its description has."""
    line, name = build_up.line, (name or "").strip()
    wanted, rows = words(name), list(enumerate(line.build_up, 1))
    found = (
        [row for row, part in rows if name in (part.code, f"#{row}")]
        or [row for row, part in rows if wanted and wanted in (words(part.code or ""), words(part.description))]
        or [row for row, part in rows if wanted and set(wanted) <= set(words(part.description))]
    )
    if len(found) != 1:
        problem = f"fits {listed(f'#{row}' for row in found)} of" if found else "is no row of"
        advice = "Name one row by its code or as #N; a row that is itself built up changes as a whole."
        problem = f'"{one_line(name, 60)}" {problem} the build-up of {line.id}.'
        raise CannotRate(Fault(problem, f"{advice} {_list_resources(build_up)}", field=field))
    if is_percentage(line.build_up[found[0] - 1]):
        advice = "Leave it out: code makes it follow the others."
        raise CannotRate(Fault(f"row #{found[0]} is a percentage.", advice, field=field))
    resource = next(each for each in build_up.resources if each.row == found[0])
    if resource.cost <= 0:
        problem = f"row #{resource.row} of {line.id} has no cost."
        raise CannotRate(Fault(problem, _list_resources(build_up), field=field))
    return resource


def _list_resources(build_up: BuildUp) -> str:
    rows = (
        f"#{each.row} {one_line(each.code or '', 30)} {one_line(each.description, 30)} "
        f"({show_number(each.quantity)} {one_line(each.unit, 12)} at {show_number(each.rate)})"
        for each in build_up.resources
    )
    return f"{build_up.line.id} holds: {listed(map(one_line, rows), 12, '; ')}."
