"""What a row's words say: that it is a sum, a tax or a discount, or that it is optional or deleted."""

import re
from decimal import Decimal
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

from costscout.costing.measures.currencies import currency_pattern
from costscout.ingest.schedules.items import Flag, strongest
from costscout.ingest.schedules.vocabulary import may_mention, mentions, phrases, words

_LONGEST_LABEL = 16  # words
# "Option 2: ...", "Alternative to 1.3 - ...", but not "Alternative route signs".
_OPENING = re.compile(
    r"[\W\d]{0,8}([^\W\d]+(?: [^\W\d]+){0,3}?)(?:\W*$|\s*[:.,;#(\d]|\s*[-–—]\s| (?:[A-Z]|to|for|zu|til|by|No|Nr)\b)"
)
_BRACKETED = re.compile(r"[(\[]([^()\[\]]{3,80})[)\]]")
# "Sealer - optional", "Bill 4: Optional works", "Sealer OPTIONAL".
_ENDING = re.compile(r".*(?:[,;:.*–—]|\s-|\d\s|[a-z]\s(?=[A-Z]{5}))\s*([^\W\d][\w ]{2,30})\W*$")
_LONGEST_REMARK = 80


class RowLabel(Enum):
    FINAL_TOTAL = auto()
    """A total that names no part of the schedule: `Total`, `Sum eks. mva`."""
    SUM = auto()
    GROSS = auto()
    TAX = auto()
    DISCOUNT = auto()


@lru_cache(maxsize=2_000)
def label_of(description: str) -> RowLabel | None:
    text = words(currency_pattern().sub(" ", description))
    if description.count(" ") >= _LONGEST_LABEL or len(text) > _LONGEST_LABEL * (1 if description.isascii() else 4):
        return None
    text = phrases("no_total").remove(text)
    total, subtotal, tax, net, gross = (
        phrases(name).find(text) for name in ("total", "subtotal", "tax", "net", "gross")
    )
    if gross and (total or subtotal or (tax and len(text) <= 4) or text == gross):
        return RowLabel.GROSS
    if tax and not net and (phrases("tax").find(text[:4]) or ("%" in description and text[:1] in phrases("plus"))):
        return RowLabel.TAX
    if subtotal:
        return RowLabel.SUM
    if total:
        for name in ("total", "tax", "net", "whole"):
            text = phrases(name).remove(text)
        return RowLabel.SUM if text else RowLabel.FINAL_TOTAL
    return RowLabel.DISCOUNT if phrases("discount").find(text[:2]) else None


def says_sum(description: str) -> bool:
    return label_of(description) in (RowLabel.FINAL_TOTAL, RowLabel.SUM, RowLabel.GROSS)


def mentions_discount(text: str) -> bool:
    return bool(phrases("discount").find(phrases("minus").remove(words(text))))


def is_firm_discount(description: str) -> bool:
    """Whether the row is a discount that applies: not one for early payment, or one already in the rates."""
    is_named = label_of(description) is RowLabel.DISCOUNT and mentions_discount(description)
    return is_named and not any(mentions(description, name) for name in ("condition", "contained", "gross"))


def is_withheld(description: str, amount: Decimal) -> bool:
    """Whether the row is money held back or paid already, as in `Less retention 5%`.

    A discount for paying in advance is not, and nor is the cost of a retention bond.
    """
    is_deduction = amount < 0 or mentions(description, "minus")
    return is_deduction and mentions(description, "withheld") and not mentions_discount(description)


def says_only(description: str, name: str) -> bool:
    """Whether the label is a phrase of this name, with no more than words such as `contract` and `price`."""
    text = words(currency_pattern().sub(" ", description))
    return mentions(description, name) and not phrases("whole").remove(phrases(name).remove(text))


def flag_in(text: str) -> Flag | None:
    """The flag for a word such as `optional` that stands apart like a tag. Within a sentence it describes the work."""
    if not may_mention(text, "alternative", "optional", "deleted"):
        return None
    flags = [_tag(text)]
    for found in _BRACKETED.finditer(text):
        # "Door with (optional) closer", and "Fenster (alt)", which is old.
        is_prose = (found.start() and text[found.end() :].lstrip()[:1].islower()) or found[1] == "alt"
        flags.append(_in_doubt(_tag(found[1])) if is_prose else _tag(found[1]))
    if (ending := _ENDING.match(text[-80:])) and ending[1] != "alt":
        # "Colour: optional", and "Door, option B", which may be a type of door.
        is_prose = ending[1].islower() and text[: -len(ending[1])].rstrip().endswith(":")
        is_prose = is_prose or len(ending[1].split()[-1]) < 3
        flags.append(_in_doubt(_tag(ending[1])) if is_prose else _tag(ending[1]))
    said = words(text)
    if any(part in phrases("optional") for part in (said[:1], said[-2:], said[-1:])) and not _is_denied(text):
        flags.append(Flag.MAYBE_OPTIONAL)
    return strongest(*flags)


@lru_cache(maxsize=2_000)
def flag_in_remark(text: str) -> Flag | None:
    """As `flag_in`. In a long text the word may concern any detail, so it is certain only at the start."""
    flag = flag_in(text)
    if len(text) > _LONGEST_REMARK:
        return _tag(text) or _in_doubt(flag)
    is_mentioned = not flag and may_mention(text, "optional") and mentions(text, "optional") and not _is_denied(text)
    return Flag.MAYBE_OPTIONAL if is_mentioned else flag


def _tag(text: str) -> Flag | None:
    if not (opening := _OPENING.match(text)):
        return None
    said = words(opening[1])
    if said in phrases("deleted"):
        return Flag.DELETED
    said = phrases("work").remove(said)
    return Flag.OPTIONAL if said in phrases("alternative") or said in phrases("optional") else None


def _in_doubt(flag: Flag | None) -> Flag | None:
    return Flag.MAYBE_OPTIONAL if flag in (Flag.OPTIONAL, Flag.MAYBE_OPTIONAL) else None


def _is_denied(text: str) -> bool:
    return any(
        (word,) in phrases("negation") and (following,) in phrases("optional")
        for word, following in pairwise(words(text))
    )
