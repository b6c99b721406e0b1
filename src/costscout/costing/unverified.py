"""Marking the sums of money in a model's text that code cannot confirm."""

from collections.abc import Iterable
from decimal import Decimal

from costscout.costing.citation import Citation
from costscout.costing.measures.prices import figures_in


def with_unverified_sums(text: str, known: Iterable[Decimal], quoted: Iterable[Citation], currency: str | None) -> str:
    """A sum is left unmarked if it is within 1% of a known one, or of one in a checked quote."""
    sums = [figure for figure in figures_in(text, currency) if figure.sign and figure.value]
    if not sums:
        return text
    in_quotes = (figure.value for each in quoted if not each.by_model for figure in figures_in(each.quote, currency))
    confirmed = {*(abs(each) for each in known), *in_quotes}
    for figure in reversed(sums):
        if not any(abs(each - figure.value) <= each / 100 for each in confirmed):
            text = f"{text[: figure.phrase_end]} [unverified]{text[figure.phrase_end :]}"
    return text
