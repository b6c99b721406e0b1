"""What item numbers such as `2.1.4` say about how rows are related."""

import re

_NUMBERED = re.compile(r"(.{0,40}?)([0-9]{1,9})\.?")


def is_parent_code(code: str | None, below: str | None) -> bool:
    """`2.1` is the parent of `2.1.4`, and not of `2.10`."""
    if not code or not below:
        return False
    stem = code.rstrip(".")
    return below.startswith(stem) and len(below) > len(stem) + 1 and not below[len(stem)].isalnum()


def is_next_number(code: str | None, following: str | None) -> bool:
    """`2.3` and `2.4` are items of one list, so neither is the sum of the other."""
    first, second = (_NUMBERED.fullmatch(text or "") for text in (code, following))
    if not first or not second or first[1] != second[1]:
        return False
    return int(first[2]) < int(second[2]) and len(second[2]) <= len(first[2]) + 1


def code_depth(code: str | None) -> int:
    return code.rstrip(".").count(".") if code else 0
