"""Marking the sums of money in a model's words that code has not arrived at."""

from collections.abc import Iterable
from decimal import Decimal

from costscout.costing.measures.prices import figures_in
from costscout.costing.verdict import Citation


def with_unverified_sums(text: str, known: Iterable[Decimal], quoted: Iterable[Citation], currency: str | None) -> str:
    """A sum passes if it is within a hundredth of a known one, or stands in a checked quote."""
    sums = [figure for figure in figures_in(text, currency) if figure.sign and figure.value]
    if not sums:
        return text
    in_quotes = (figure.value for each in quoted if not each.by_model for figure in figures_in(each.quote, currency))
    true = {*(abs(each) for each in known), *in_quotes}
    for figure in reversed(sums):
        if not any(abs(each - figure.value) <= each / 100 for each in true):
            text = f"{text[: figure.phrase_end]} [unverified]{text[figure.phrase_end :]}"
    return text
