"""Recognising header cells and row labels by the words in `vocabulary.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import resources
from typing import Any, NamedTuple

from costscout.costing.measures.currencies import currency_pattern

Words = tuple[str, ...]

FIGURE_ROLES = ("quantity", "rate", "amount")
# Where a header names two roles with equally long phrases, the earlier wins: "Total quantity", "Item description".
_ROLES = ("measure", "quantity", "amount", "rate", "text", "description", "unit", "code")
# These describe the table only when they are the whole header: "Contract" does, "Contract time" does not.
_WHOLE_CELL_ROLES = ("contract", "bidder", "section", "currency", "discount")
_LONGEST_HEADER = 12  # words

_FILLERS = ("of", "is", "are", "at", "the", "die", "der", "la", "el", "gesetzliche", "gesetzlichen", "gesetzl")
_PERCENTAGE = re.compile(r"\d+([.,]\d+)?\s?%")
_SUM = re.compile(r"\d[,. ]\d{3}\b|\d{5}")

_DOT_IN_INITIALS = re.compile(r"(?<=\b\w)\.(?=\w\b)")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{3})(?=[A-Z])")
_ACCENTS = re.compile("[\u0300-\u036f]")
# Thai, Chinese and Japanese have no spaces, so each of their signs counts as a word.
_UNSPACED = "\u0e01-\u0e30\u0e32\u0e40-\u0e46\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


@lru_cache(maxsize=20_000)
def words(text: str) -> Words:
    """The text as plain lower-case words: `P.U. (€)` gives `pu`, `UnitPrice` gives `unit`, `price`."""
    text = _CAMEL_HUMP.sub(" ", _DOT_IN_INITIALS.sub("", text))
    return tuple(_WORD.findall(_ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()))


class Phrases:
    """One list of `vocabulary.toml`, such as the words for a total."""

    def __init__(self, lines: Iterable[str]) -> None:
        entries = [entry.strip() for line in lines for entry in line.split(",")]
        self._phrases = {words(entry) for entry in entries}
        self._endings = tuple(words(entry)[0] for entry in entries if entry.startswith("*"))
        self.longest_words = {max(phrase, key=len) for phrase in self._phrases if phrase}
        self._openings = {phrase[0] for phrase in self._phrases if phrase}
        self._lengths = sorted({len(phrase) for phrase in self._phrases}, reverse=True)

    def __contains__(self, text: Words) -> bool:
        return text in self._phrases or (len(text) == 1 and text[0].endswith(self._endings))

    def find(self, text: Words) -> Words:
        """The longest of the phrases that stands in the text."""
        if self._openings.isdisjoint(text) and not (self._endings and any(w.endswith(self._endings) for w in text)):
            return ()
        for length in self._lengths:
            for start in range(len(text) - length + 1):
                if (phrase := text[start : start + length]) in self:
                    return phrase
        return ()

    def remove(self, text: Words) -> Words:
        while phrase := self.find(text):
            text = tuple(word for word in text if word not in phrase)
        return text


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))


@cache
def phrases(name: str) -> Phrases:
    return Phrases(next(table[name] for table in _data().values() if name in table))


def mentions(text: str, name: str) -> bool:
    return bool(phrases(name).find(words(text)))


def may_mention(text: str, *names: str) -> bool:
    """A quick check for the phrases' key words, which spares most rows the full search."""
    said = _WORD.findall(text.lower()) if text.isascii() else words(text)
    return not _longest_words(names).isdisjoint(said)


@cache
def _longest_words(names: tuple[str, ...]) -> set[str]:
    return {word for name in names for word in phrases(name).longest_words}


class ColumnRole(NamedTuple):
    name: str
    exact: bool
    """The header has no other words, apart from a currency or a tax basis."""


@lru_cache(maxsize=20_000)
def role_of(header: str) -> ColumnRole | None:
    """What the column under this header holds."""
    if header == "#":
        return ColumnRole("code", exact=False)
    text = words(currency_pattern().sub(" ", header))
    if len(text) > _LONGEST_HEADER * (1 if header.isascii() else 3) or header.count(" ") > _LONGEST_HEADER:
        return None
    text = phrases("net").remove(phrases("tax").remove(text))
    for name in _ROLES + _WHOLE_CELL_ROLES:
        if text in phrases(name):
            return ColumnRole(name, exact=True)
    if text in phrases("discount_title"):
        return ColumnRole("discount", exact=True)
    if phrases("measure").find(text):
        return ColumnRole("measure", exact=False)
    if phrases("hours").find(text) and not (phrases("rate").find(text) or currency_pattern().search(header)):
        return ColumnRole("hours", exact=False)
    # An abbreviation of a letter or two is too easily an ordinary word, unless the header begins with it.
    found = [(phrases(name).find(text), name) for name in _ROLES]
    found = [
        (phrase, name) for phrase, name in found if phrase and (len("".join(phrase).encode()) > 2 or phrase == text[:1])
    ]
    return ColumnRole(max(found, key=lambda match: len(match[0]))[1], exact=False) if found else None


def is_taxed(header: str) -> bool:
    """Whether the column holds tax, or prices with tax."""
    return not mentions(header, "net") and (mentions(header, "gross") or mentions(header, "tax"))


def tax_basis_in(note: str) -> str | None:
    """What a note such as `All prices include VAT` says. A note with a sum in it may speak of that sum alone."""
    text = tuple(word for word in words(_PERCENTAGE.sub(" ", note)) if word not in _FILLERS)
    if not (tax := phrases("tax").find(text)) or not phrases("all_prices").find(text) or _SUM.search(note):
        return None
    start = next(n for n in range(len(text)) if text[n : n + len(tax)] == tax)
    before, after = text[:start], text[start + len(tax) :]
    is_denied_after = after[:1] in phrases("negation") and after[1:2] in phrases("with_tax")
    near = before[-1:] + tax + after[:1]  # a word further off may belong to another thing: `include delivery; VAT …`
    is_gross = any(phrases(name).find(near) for name in ("gross", "with_tax"))
    is_net = is_denied_after or any(phrases(name).find(near) for name in ("net", "without_tax"))
    if is_gross == is_net:
        return None
    is_denied = before[-2:-1] in phrases("negation")
    return "including tax" if is_gross != is_denied else "excluding tax"
