"""Checking a quote against its document, and telling a model how to mend one that fails."""

from collections.abc import Callable, Iterable

from costscout.bundles import quotes
from costscout.bundles.document import Document
from costscout.bundles.folding import Folded, fold_document
from costscout.costing.verdict import Citation, Miss
from costscout.text import one_line

_MAX_SUGGESTION = 900


def cite(document: Document, quote: str, likely_homes: Callable[[], Iterable[Document]]) -> Citation | Miss:
    """`likely_homes` gives the other documents to look in when the quote is not in this one."""
    if document.superseded:
        successor = (
            f"by {document.superseded_by}. Quote that" if document.superseded_by else "or withdrawn. Quote another"
        )
        return Miss(reason=f"{document.path} is superseded {successor} document instead.")
    needle = quotes.fold_quote(quote)
    if not quotes.is_substantial(needle):
        return Miss(reason=f"The quote from {document.path} is too short to be evidence. Copy a whole sentence or row.")
    page = fold_document(document.text)
    if span := quotes.find_quote(page, needle):
        start, end = span
        before, after = quotes.surroundings(document.text, start, end)
        wording, place = document.text[start:end], document.place_at(start)
        return Citation(path=document.path, quote=wording, before=before, after=after, place=place)
    if whole := quotes.complete_quote(page, needle):
        problem = f"The quote begins or ends inside a word or number. {document.path} reads"
        return Miss(reason=f'{problem}: "{_shown(whole)}"')
    return Miss(reason=f"The quote is not in {document.path}. {_advice(page, needle, likely_homes())}")


def _advice(page: Folded, needle: str, others: Iterable[Document]) -> str:
    advice = []
    homes = (other for other in others if quotes.find_quote(fold_document(other.text), needle))
    if home := next(homes, None):
        if not home.superseded:
            return f"It stands in {home.path}: give that path."
        advice.append(f"It stands in {home.path}, which is superseded and cannot be evidence.")
    if passage := quotes.nearest_passage(page, needle):
        advice.append(f'Copy exactly, stray numbers and split words included. The nearest passage: "{_shown(passage)}"')
    return " ".join(advice) or "Nothing there is like it. Search for the passage and copy it exactly."


def _shown(passage: str) -> str:
    return one_line(passage, _MAX_SUGGESTION)
