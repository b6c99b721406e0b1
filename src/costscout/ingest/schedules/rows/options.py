"""Flagging rows as optional or deleted, by their own words or by those of their heading."""

import re
from collections.abc import Sequence
from itertools import accumulate

from costscout.ingest.schedules.items import Flag, Item, strongest
from costscout.ingest.schedules.rows.codes import is_parent_code
from costscout.ingest.schedules.rows.item_builder import is_text
from costscout.ingest.schedules.rows.labels import RowLabel, flag_in, flag_in_remark, label_of, says_sum
from costscout.ingest.schedules.vocabulary import phrases, words

_LONGEST_SECTION = 200  # rows
_NUMBERED_HEADING = re.compile(r"\d[\d.]*[.)]? +[A-ZÀ-Þ]")
_CLOSING = (RowLabel.FINAL_TOTAL, RowLabel.TAX, RowLabel.GROSS)


def flag_by_words(rows: Sequence[Item]) -> None:
    flags = _flags_of_sections(rows)
    above = None
    for row in rows:
        if not is_text(row):
            if flag := _own_flag(row):
                flags[row] = strongest(flag, flags.get(row)) or flag
        elif above and row.description.startswith("(") and (flag := flag_in(row.description)):
            flags[above] = flag  # the end of its description
        above = None if is_text(row) else row
    options = {row for row, flag in flags.items() if flag is Flag.OPTIONAL}
    # A sheet that prices one option throughout is that option's schedule.
    has_units = any(row.unit for row in rows)
    others = (row for row in rows if row not in options and (row.unit if has_units else not is_text(row)))
    has_other_work = any(row.unit or label_of(row.description) is None for row in others)
    for row, flag in flags.items():
        if has_other_work or row not in options:
            row.flag = strongest(row.flag, flag)


def _own_flag(row: Item) -> Flag | None:
    flag = flag_in(row.description)
    if row.text or row.section or (row.code and row.code[0].isalpha()):
        flag = strongest(flag, flag_in_remark(row.text), flag_in(row.section or ""), flag_in(row.code or ""))
    # "Omitted: fence" with a minus sign is the credit for it.
    is_credit = flag is Flag.DELETED and min(row.amount or 0, row.quantity or 0, row.rate or 0) < 0
    return None if is_credit else flag


def _flags_of_sections(rows: Sequence[Item]) -> dict[Item, Flag]:
    found: dict[Item, Flag] = {}
    heading = last = None
    flag = Flag.OPTIONAL
    for index, row in enumerate(rows):
        if heading and _ends_section(heading, last, row):
            heading = None
        if is_text(row):
            may_open = not heading or flag is not Flag.OPTIONAL
            if may_open and (opened := _flag_of_heading(row, follows_item=index > 0 and not is_text(rows[index - 1]))):
                heading, last, flag = row, None, opened
        elif heading:
            found[row], last = flag, row
            if not (row.unit or row.rate or _is_below(heading, row)) and says_sum(row.description):
                heading = None
        elif row.amount and not row.unit and row.rate is None and flag_in(row.description) is Flag.OPTIONAL:
            # A heading may carry the total of its items.
            below = rows[index + 1 : index + _LONGEST_SECTION]
            sums = list(accumulate(item.amount or 0 for item in below))
            if row.amount in sums and not says_sum(row.description):
                found |= {item: Flag.OPTIONAL for item in below[: sums.index(row.amount) + 1] if not is_text(item)}
    return found


def _flag_of_heading(row: Item, *, follows_item: bool) -> Flag | None:
    if row.flag is Flag.STRUCK or not (row.code or _begins_like_heading(row)):
        return None
    flag, stands_out = flag_in(row.description), row.code or row.description.isupper()
    if flag is not Flag.MAYBE_OPTIONAL:
        return flag if flag is Flag.OPTIONAL else None
    if stands_out and words(row.description)[:1] in phrases("optional"):
        return Flag.OPTIONAL  # "OPTIONAL LANDSCAPING"
    return flag if stands_out or not follows_item else None


def _begins_like_heading(row: Item) -> bool:
    return row.description[:1].isupper() or bool(_NUMBERED_HEADING.match(row.description))


def _ends_section(heading: Item, last: Item | None, row: Item) -> bool:
    """Whether `row` ends the section under `heading`, whose latest item is `last`."""
    if _is_below(heading, row):
        return False
    if not is_text(row) and not row.unit and label_of(row.description) in _CLOSING:
        return True
    if last and _is_below(heading, last):
        return bool(row.code) or (is_text(row) and row.description.isupper())
    if not is_text(row):
        return False
    is_note = not last and row.description.endswith((".", ":")) and not row.description.isupper()
    return bool(row.code) or (_begins_like_heading(row) and not is_note)


def _is_below(heading: Item, row: Item) -> bool:
    return is_parent_code(heading.code, row.code)
