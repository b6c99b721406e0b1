"""Parsing any JSON value into a `Proposal`, or saying what is wrong with its shape."""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from costscout.base.text import one_line
from costscout.costing.proposal import Addition, Evidence, LaterCost, NewResource, Proposal, Removal, ResourceChange

_MAX_ITEMS = 200
_MAX_CHARACTERS = 10_000
_MAX_WHOLE_DIGITS = 15
_MAX_DECIMALS = 30

_ITEM_TYPES: dict[object, type[BaseModel]] = {
    "remove": Removal,
    "add": Addition,
    "evidence": Evidence,
    "later_costs": LaterCost,
    "changes": ResourceChange,
    "new": NewResource,
}
_PLAIN_NUMBER = "must be a finite number such as 1250.5, without a unit or thousands separators"


def read_proposal(raw: object, *, by_person: bool = False) -> Proposal | list[str]:
    """The proposal, or its faults of shape."""
    if isinstance(raw, str):
        try:
            raw = json.loads(raw, parse_float=Decimal)
        except (ValueError, ArithmeticError, RecursionError) as error:
            where = f" at line {error.lineno}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
            return [f"The proposal is not valid JSON{where}: send an object with {_fields(Proposal)}."]
    if not isinstance(raw, dict):
        return [f"The proposal must be a JSON object with {_fields(Proposal)}."]
    try:
        # Models write null for a list that they have no use for.
        given = {key: value for key, value in raw.items() if value is not None}
        proposal = Proposal.model_validate({"evidence": ()} | given if by_person else given)
    except ValidationError as error:
        return [_explain(details) for details in error.errors(include_url=False)]
    return [*out_of_bounds(proposal), *_not_for_its_basis(proposal)] or _without_own_figures(proposal)


def _without_own_figures(proposal: Proposal) -> Proposal:
    """Drops any rate written beside the basis `history`. It never counts, so no output may show it."""
    blank = dict.fromkeys(("rate", "rate_low", "rate_high"))
    add = tuple(item.model_copy(update=blank) if item.basis == "history" else item for item in proposal.add)
    return proposal.model_copy(update={"add": add})


def _not_for_its_basis(proposal: Proposal) -> Iterator[str]:
    for index, item in enumerate(proposal.add):
        if item.changes and item.basis != "buildup":
            yield f'add[{index}].changes needs the basis "buildup", with the line to change as `source`.'
        elif item.rate is None and item.basis not in ("buildup", "history"):
            yield f"add[{index}].rate is missing."


def _fields(model: type[BaseModel]) -> str:
    return ", ".join(name if field.is_required() else f"{name}?" for name, field in model.model_fields.items())


def field_path(location: Iterable[int | str]) -> str:
    """The place of a pydantic error, such as `add[0].rate`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")


def _explain(error: ErrorDetails) -> str:
    location = error["loc"]
    field = one_line(field_path(location))
    item_type = next((_ITEM_TYPES[part] for part in reversed(location) if part in _ITEM_TYPES), None)
    if error["type"] == "extra_forbidden" and location[-1] in _ITEM_TYPES:  # A known name, in the wrong place.
        item_type = next((_ITEM_TYPES[part] for part in reversed(location[:-1]) if part in _ITEM_TYPES), None)
    match error["type"]:
        case "missing" if item_type and len(location) == 1:
            problem = f"is missing: give a list of {{{_fields(item_type)}}}"
        case "missing":
            problem = "is missing"
        case "extra_forbidden" if "saving" in field:
            problem = "is not a field: leave it out, as code computes the saving"
        case "extra_forbidden":
            problem = f"is not a field: use {_fields(item_type or Proposal)}"
        case "tuple_type":
            problem = f"must be a list of {{{_fields(item_type)}}}" if item_type else "must be a list of strings"
        case "model_type":
            problem = f"must be an object with {_fields(item_type or Proposal)}"
        case "decimal_type" | "decimal_parsing" | "finite_number":
            problem = _PLAIN_NUMBER
        case _:
            problem = error["msg"].replace("Input should", "must").removeprefix("Value error, ")
    return f"{field or 'The proposal'} {problem}."


def out_of_bounds(value: object, field: str = "") -> Iterator[str]:
    """Checks limits that no real proposal comes near. Within them, arithmetic is exact and records stay small."""
    match value:
        case BaseModel():
            for name, member in value:
                yield from out_of_bounds(member, f"{field}.{name}".lstrip("."))
        case tuple() if len(value) > _MAX_ITEMS:
            yield f"{field} has {len(value):,} items: give at most {_MAX_ITEMS}."
        case tuple():
            for index, item in enumerate(value):
                yield from out_of_bounds(item, f"{field}[{index}]")
        case str() if len(value) > _MAX_CHARACTERS:
            yield f"{field} is too long: give at most {_MAX_CHARACTERS:,} characters."
        case str() if not value.strip() and field.endswith(("title", "rationale", "description", "text")):
            yield f"{field} is empty: say it in a few words."
        case Decimal() | int() if not _is_modest(Decimal(value)):
            yield f"{field} must have at most {_MAX_WHOLE_DIGITS} digits before the point and {_MAX_DECIMALS} after."


def _is_modest(number: Decimal) -> bool:
    return number.adjusted() < _MAX_WHOLE_DIGITS and int(number.as_tuple().exponent) >= -_MAX_DECIMALS
