"""The date of a price set, where its file gives one."""

import re
from collections.abc import Iterable

from costscout.ingest.schedules.vocabulary import phrases, words

_MONTH = r"[^\W\d]{3,10}\.?"
_DATE = re.compile(
    rf"\b(?:\d{{4}}-\d\d-\d\d|\d\d?[./-]\d\d?[./-](?:\d\d){{1,2}}|\d\d?\.? {_MONTH} \d{{4}}|{_MONTH} \d\d?, \d{{4}})\b"
)


def stated_date(lines: Iterable[str]) -> str | None:
    """The date as the file writes it, since nothing tells the day from the month in 01/02/2024."""
    for line in lines:
        for found in _DATE.finditer(line[:500]):
            label = re.split(r" {2,}", line[: found.start()].rstrip(" :"))[-1]
            if words(label) in phrases("date"):
                return found[0]
    return None
