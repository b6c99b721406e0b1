"""Reading `cost-baseline.json` and `terms.toml`, which people write and edit by hand."""

import json
import tomllib
from collections import Counter
from decimal import Decimal, InvalidOperation
from typing import Any

import orjson
from pydantic import ValidationError

from costscout.base.text import one_line
from costscout.costing.baseline import Baseline
from costscout.costing.measures.money import round_money, show_money
from costscout.costing.price_sets import OtherPriceSets, StoredPriceSet
from costscout.costing.terms import Terms

_SHOWN_PROBLEMS = 3


class Invalid(Exception):
    """What is wrong with a file, as a phrase to follow its name."""


def parse_baseline(text: str) -> Baseline:
    try:
        if "\\ud" in text or "\\uD" in text:
            orjson.loads(text)  # Refuses half of a surrogate pair, which no record or report could hold.
        # Numbers never pass through a float, which would round a long one.
        written = json.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"not valid JSON: {error}") from error
    if not isinstance(written, dict) or not isinstance(written.get("lines"), list):
        raise Invalid('expected an object with a list of "lines"')
    if written.get("format") == "1":  # Money is written as strings, and people quote this number with it.
        written["format"] = 1
    try:
        baseline = Baseline.model_validate(written | {"lines": [_complete(line) for line in written["lines"]]})
    except ValidationError as error:
        raise Invalid(_describe(error)) from error
    _check_lines(baseline)
    return baseline


def parse_price_sets(text: str | None, baseline: Baseline) -> tuple[StoredPriceSet, ...]:
    try:
        return StoredPriceSet.of(baseline), *(OtherPriceSets.model_validate_json(text).sets if text else ())
    except ValidationError as error:
        raise Invalid(_describe(error)) from error


def parse_terms(text: str, baseline: Baseline | None) -> Terms:
    try:
        terms = Terms.model_validate(tomllib.loads(text, parse_float=Decimal))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Invalid(f"not valid TOML: {error}") from error
    except ValidationError as error:
        raise Invalid(_describe(error)) from error
    if problems := terms.problems(baseline):
        raise Invalid(" ".join(problems))
    return terms


def total_notice(baseline: Baseline) -> str | None:
    if baseline.stated_total is None:
        return None
    # Each line, and the total, may have been rounded by half of the currency's minor unit.
    minor_unit = Decimal(1).scaleb(int(round_money(Decimal(0), baseline.currency).as_tuple().exponent))
    if abs(baseline.total - baseline.stated_total) <= minor_unit * (len(baseline.lines) + 1) / 2:
        return None
    total, stated = (show_money(amount, baseline.currency) for amount in (baseline.total, baseline.stated_total))
    return f"The cost lines add up to {total}, but the stated total is {stated}."


def _complete(line: Any) -> Any:
    """The line with names that were typed as numbers made text, and with what a lump sum leaves out filled in."""
    if not isinstance(line, dict):
        return line
    for key in ("id", "code", "section"):
        if type(line.get(key)) in (int, Decimal):
            line[key] = str(line[key])
    if line.get("unit") is None:
        line["unit"] = ""
    if line.get("rate") is None and line.get("quantity") in (None, 1, "1"):
        line["quantity"], line["rate"] = 1, line.get("amount")
    elif line.get("quantity") is None and _same_figure(line["rate"], line.get("amount")):
        line["quantity"] = 1
    return line


def _same_figure(first: object, second: object) -> bool:
    try:
        return Decimal(str(first)) == Decimal(str(second))
    except InvalidOperation:
        return False


def _check_lines(baseline: Baseline) -> None:
    if not baseline.lines:
        raise Invalid("it has no lines; remove the file to work without prices")
    if len(baseline.by_id) < len(baseline.lines):
        repeated = [name for name, count in Counter(line.id for line in baseline.lines).items() if count > 1]
        raise Invalid(f"duplicate line ids: {one_line(', '.join(repeated), 200)}; each line needs its own")
    if baseline.stated_total is not None and not _is_in_range(baseline.stated_total):
        raise Invalid("stated_total is out of the range of costs")
    for line in baseline.lines:
        if not all(map(_is_in_range, (line.quantity, line.rate, line.amount))):
            raise Invalid(f"line {one_line(line.id, 60)} has a figure out of the range of costs")


def _is_in_range(figure: Decimal) -> bool:
    """Outside this range, decimal arithmetic overflows or drops cents."""
    return -40 < figure.adjusted() < 18


def _describe(error: ValidationError) -> str:
    from costscout.costing.validation.parsing import field_path

    problems = [
        field_path(problem["loc"]) + f"{': ' if problem['loc'] else ''}{problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()[:_SHOWN_PROBLEMS]
    ]
    if error.error_count() > _SHOWN_PROBLEMS:
        problems.append(f"and {error.error_count() - _SHOWN_PROBLEMS:,} more")
    return one_line("; ".join(problems), 600)
