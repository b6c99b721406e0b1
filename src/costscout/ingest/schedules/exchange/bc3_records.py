"""The records of a FIEBDC-3 (BC3) file, gathered into a tree of concepts."""

import ast
import math
import operator
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import zip_longest

from costscout.base.text import one_line
from costscout.costing.baseline import Measurement
from costscout.costing.measures.numbers import figure
from costscout.ingest.schedules.exchange.conventions import currency_of, number_at
from costscout.ingest.schedules.items import checked

_SUBTOTAL_ROWS, _FORMULA_ROW = ("1", "2"), "3"
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"}


@dataclass(eq=False)
class Use:
    """A concept within another: an item in a chapter, or a resource in an item."""

    concept: "Concept"
    quantity: Decimal
    position: int
    measured: Decimal | None = None
    take_off: tuple[Measurement, ...] = ()


@dataclass(eq=False)
class Concept:
    """The standard's word for any entry of a budget: a chapter, an item or a resource."""

    code: str = ""
    """Empty once the concept is deleted."""
    unit: str = ""
    summary: str = ""
    text: str = ""
    price: Decimal | None = None
    date: str = ""
    hashes: int = 0
    """One `#` after the code makes a chapter, two make the root."""
    is_resource: bool = False
    uses: list[Use] = field(default_factory=list)
    clauses: dict[str, str] = field(default_factory=dict)
    """Its specification, by the code of the heading."""


class Bc3Records:
    """The records may come in any order, and a later one overrides an earlier one."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.concepts: defaultdict[str, Concept] = defaultdict(Concept)
        self.headings: dict[str, str] = {}
        self.currency: str | None = None
        self.percentages: list[Decimal | None] = [None]
        self.quantity_decimals = self.rate_decimals = self.amount_decimals = 2
        self._take_offs: list[tuple[Concept | None, Concept, list[str]]] = []
        for record in text.replace("\x1a", "").replace("\r\n", "\n").split("~")[1:]:
            self._add([part.strip() for part in record.split("|")] + [""] * 6)
        self._attach_take_offs()

    def _add(self, fields: list[str]) -> None:
        match fields:
            case ["K", decimals, percentages, newer, *_]:
                self.currency = currency_of(*_subfields(decimals)[:9], *_subfields(newer)[:15])
                places = [abs(int(part)) if re.fullmatch("-?[0-6]", part) else 2 for part in _subfields(decimals)]
                places += [2] * 8
                self.quantity_decimals, self.rate_decimals, self.amount_decimals = places[2], places[6], places[7]
                self.percentages = [figure(part, "," if "," in part else ".") for part in _subfields(percentages)]
            case ["C", codes, unit, summary, prices, dates, kind, *_]:
                concept = self._concept(_subfields(codes)[0])
                concept.unit, concept.summary = one_line(unit) or concept.unit, one_line(summary) or concept.summary
                concept.date, concept.is_resource = _subfields(dates)[0] or concept.date, kind in ("1", "2", "3")
                if given := self._numbers(_subfields(prices)[:1], concept):
                    concept.price = given[0]
            case ["D" | "Y" as kind, code, uses, newer, *_]:
                concept = self._concept(code)
                concept.uses = concept.uses if kind == "Y" else []
                for part, *factors in _in_groups(newer, 4) if newer else _in_groups(uses, 3):
                    quantity = math.prod(self._numbers(factors[:2], concept), start=Decimal(1))
                    concept.uses.append(Use(self._concept(part), quantity, len(concept.uses) + 1))
            case ["T", code, text, *_]:
                self._concept(code).text = text
            case ["L", code, texts, *_]:
                clauses = self._concept(code).clauses if code else self.headings
                clauses.update((heading, text) for heading, text in _in_groups(texts, 2) if text)
            case ["M" | "N", codes, *_]:
                *parents, item = map(self._concept, _subfields(codes.rstrip("\\")))
                self._take_offs.append((parents[-1] if parents else None, item, fields))
            case ["B", old, new, *_] if old.rstrip("#") in self.concepts:
                concept = self.concepts.pop(old.rstrip("#"))
                concept.code = one_line(new.rstrip("#"))
                if concept.code:
                    self.concepts[concept.code] = concept

    def _concept(self, code: str) -> Concept:
        bare = code.rstrip("#")
        concept = self.concepts[bare]
        concept.code, concept.hashes = concept.code or one_line(bare), max(concept.hashes, len(code) - len(bare))
        return concept

    def _numbers(self, texts: list[str], concept: Concept) -> list[Decimal]:
        return [number_at(f"{self.name}, concept {concept.code[:40]}", text) or Decimal(0) for text in texts if text]

    def _attach_take_offs(self) -> None:
        """A chapter may hold an item twice. The position tells which is meant; without one, the order does."""
        places: defaultdict[tuple[Concept | None, Concept], list[Use]] = defaultdict(list)
        for concept in self.concepts.values():
            concept.uses = [use for use in concept.uses if use.concept.code]
            for use in concept.uses:
                places[concept, use.concept].append(use)
                places[None, use.concept].append(use)
        for parent, item, (kind, _, path, total, rows, *_) in self._take_offs:
            position, extends = figure(_subfields(path.rstrip("\\ "))[-1]), kind == "N"
            if uses := places[parent, item]:
                use = min(uses, key=lambda use: (use.position != position, (use.measured is not None) != extends))
                use.take_off = (*(use.take_off if extends else ()), *self._rows(rows, item))
                added = sum((row.quantity for row in use.take_off), Decimal(0))
                use.measured = (self._numbers([total], item) or [added])[0] if not extends else added

    def _rows(self, text: str, item: Concept) -> Iterator[Measurement]:
        heading = formula = ""
        for kind, comment, *cells in _in_groups(text, 6):
            comment = one_line(comment.partition("#")[0])
            # Several programs write 0 for a dimension that does not apply.
            values = self._numbers([cell or "0" for cell in cells], item)
            given = {name: cell for name, cell, value in zip("abcd", cells, values, strict=True) if value}
            if kind == _FORMULA_ROW:
                formula, comment = comment.lower(), ""
            is_constant = bool(formula) and not re.search("[a-d]", formula)
            if kind in _SUBTOTAL_ROWS or not (given or is_constant):
                heading = heading if kind else comment or heading
                continue
            working = " × ".join(given.values())
            quantity: Decimal | None = math.prod(filter(None, values), start=Decimal(1))
            if formula:
                working = re.sub("[a-d]", lambda name: given.get(name[0], "0"), formula)  # noqa: B023 (used at once)
                quantity = _worked_out(formula, dict(zip("abcd", values, strict=True)))
            description = one_line(f"{heading} {comment} ({working})")
            if quantity is None:
                item.clauses[f"Take-off row that cannot be worked out, {description}"] = " × ".join(given.values())
            else:
                yield Measurement(description=description, quantity=checked(quantity, self.name))
            # A formula with variables holds until the next formula.
            formula = "" if is_constant else formula


def _worked_out(formula: str, values: dict[str, Decimal]) -> Decimal | None:
    def evaluate(node: ast.expr) -> Decimal:
        match node:
            case ast.BinOp(left, sign, right):
                return Decimal(getattr(operator, _OPERATORS[type(sign)])(evaluate(left), evaluate(right)))
            case ast.UnaryOp(ast.USub(), operand):
                return -evaluate(operand)
            case ast.Name(name):
                return Decimal("3.1415926") if name == "p" else values[name]
        return Decimal(ast.unparse(node))

    if not re.fullmatch(r"[-+*/^()0-9., a-dp]{1,200}", formula):
        return None
    try:
        return round(evaluate(ast.parse(formula.replace("^", "**").replace(",", "."), mode="eval").body), 6)
    except (SyntaxError, KeyError, ArithmeticError):
        return None


def _subfields(text: str) -> list[str]:
    return [part.strip() for part in text.split("\\")]


def _in_groups(text: str, size: int) -> Iterator[tuple[str, ...]]:
    return filter(any, zip_longest(*[iter(_subfields(text))] * size, fillvalue=""))
