"""Whether a proposal goes against a requirement that it quotes. Most quoted requirements need no change."""

import re
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise

from costscout.costing.appraisal import PricedItem, Pricing
from costscout.costing.items import words
from costscout.costing.proposal import Proposal

_SENTENCE_END = re.compile(r"[.!?;]\s+(?=\D)|\n\s*\n")
_OBLIGATION = re.compile(r"\b(shall|must|skal|muss|müssen|deberán?)\b", re.IGNORECASE)
_PERMISSION = re.compile(
    r"\b(may(?! not| only)|option\w*|alternat\w+|equal|equivalent|kan|darf|kann|gleichwertig\w*|podrán?)\b", re.I
)
_CHOICE = re.compile(r"\b(either|or|eller|oder|o)\b", re.IGNORECASE)
_PAYMENT = re.compile(
    r"\b(pa(id|yments?)|measured|costs?|prices?|vergüt\w+|abgerechnet|abon\w+|medi\w+|pris\w*)\b", re.I
)
_FORBIDDEN = re.compile(r"^\W*no\b|\b(shall|must|skal) (not|ikke)\b|\bno deberá|\b(nicht|kein\w*)\b", re.IGNORECASE)
_PROVIDED = re.compile(
    r"\b(provided|installed|used|furnished|planted|erected|applied|retained|leveres|monteres|eingebaut|instalar\w*)\b",
    re.IGNORECASE,
)
_MINIMUM = re.compile(r"\b(at least|minimum|min|less than|minst|mindestens|mínim[oa]|al menos)\b", re.IGNORECASE)
_IN_PLACE_OF = re.compile(
    r"(?P<new>.+?)\b(?:instead of|in place of|in lieu of|rather than|, not)\b(?P<old>.+)"
    r"|(?:replace|omit|delete)\b(?P<gone>.+?)(?:\b(?:with|by)\b(?P<come>.+))?$",
    re.IGNORECASE,
)
_COMMON = frozenset(
    "with from into that this each including supply install provide work works type class thick para inkl".split()  # noqa: SIM905
)


def goes_against(quote: str, proposal: Proposal, pricing: Pricing | None) -> bool:
    old, new = _sides(proposal, pricing)
    removed_words, added_words = old - new, new - old
    return any(_breaks(sentence, removed_words, added_words) for sentence in _SENTENCE_END.split(quote))


def _breaks(sentence: str, removed_words: set[str], added_words: set[str]) -> bool:
    if not (duty := _OBLIGATION.search(sentence)) or _PERMISSION.search(sentence) or _PAYMENT.search(sentence):
        return False
    subject, demand = _terms(sentence[: duty.start()]), _terms(sentence[duty.end() :])
    if _MINIMUM.search(sentence) and (least := _figures(demand)) and _figures(added_words):
        return any(max(_figures(added_words)) < figure <= max(_figures(removed_words), default=0) for figure in least)
    if _FORBIDDEN.search(sentence):
        return bool(added_words.intersection(subject if _PROVIDED.search(sentence) else demand))
    if added_words.intersection(demand) and _CHOICE.search(sentence):
        return False
    if named := [term for term in demand if (term in removed_words or term in added_words) and term not in subject]:
        return named[0] in removed_words
    # A clause on how the removed work must be done no longer applies. A clause that it must be provided still does.
    return bool(removed_words.intersection(subject) and added_words.isdisjoint(subject) and _PROVIDED.search(sentence))


def _sides(proposal: Proposal, pricing: Pricing | None) -> tuple[set[str], set[str]]:
    """The words of the removed work and of the added work. Without priced lines, they are taken from the title."""
    if pricing is None or not pricing.removed:
        title = _IN_PLACE_OF.match(proposal.title[:300])
        old, new = (title["old"] or title["gone"], title["new"] or title["come"] or "") if title else ("", "")
        return set(_terms(old)), set(_terms(new))
    changes = [change for item in pricing.added for change in item.changed_resources]
    reworked = {item.source for item in pricing.added if item.build_up}
    removed = [item for item in pricing.removed if item.line_id not in reworked]
    gone = [*map(_text, removed), *(each.old.description for each in changes if each.old)]
    come = [_text(item) for item in pricing.added if removed]
    come += (each.new.description for each in changes if each.new and each.new.basis)
    return _all_terms(gone), _all_terms(come)


def _text(item: PricedItem) -> str:
    return item.description[:200]


def _all_terms(texts: Iterable[str]) -> set[str]:
    return {term for text in texts for term in _terms(text)}


def _terms(text: str) -> list[str]:
    """The text's stems and figures, in order. A grade stays with its word, as in "class A"."""
    terms = []
    for before, word in pairwise(["", *words(text)]):
        if before in ("class", "type", "grade") and len(word) <= 3:
            terms.append(f"{before} {word}")
        elif word[0].isdigit() and before != "m":
            terms.append(word)
        elif len(word) > 2 and word not in _COMMON and word not in ("the", "and", "for", "all", "per", "und", "con"):
            terms.append(word.removesuffix("s")[:6])
    return terms


def _figures(terms: Iterable[str]) -> list[Decimal]:
    return [Decimal(term) for term in terms if re.fullmatch(r"[0-9]+(\.[0-9]+)?", term)]
