"""The unit that a written price is for, from the words around it."""

import re
from collections.abc import Iterator

from costscout.costing.measures.units import EACH, LUMP_SUM, MONEY, dimension, leading_unit, unit_key, unit_kind

PER_WORD = r"(?:/|\b(?:per|pr|pro|je|por|par|za|al|à|an?|the|el|la|le|il|du|au|(?:for )?(?:each|every))\b\.?)"
_PER = re.compile(rf"\.?[\s*_,)]*(?P<word>{PER_WORD})[\s-]*(?P<count>\d[\d.,]*)?\s*", re.IGNORECASE)
_ASIDE = re.compile(
    r"\s*(\([^()/]{0,40}\)|,? ?(net(to)?\b|HT\b|TTC\b|plus VAT|\+ ?VAT"
    r"|(ex|eks|in)\w*\.? (of )?(\d+ ?% )?(VAT|GST|tax|mva|moms|btw|MwSt)\b\.?))",
    re.IGNORECASE,
)
PLAIN_PER = re.compile(r"/|\b(per|pr|pro|je|por)\b", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]+")
SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|\n\s*\n")
_IMPLIED = {
    "h": r"hourly|stündlich|stunden(?:satz|lohn)|timepris",
    "day": r"daily|täglich|tages(?:satz|miete)",
    "week": r"weekly|wöchentlich|p\.?w\b",
    "month": r"monthly|pcm|monatlich|mtl\b|månedlig|mensual\w*|mensuel\w*",
    "year": r"yearly|annual(?:ly)?|p\.a\b|jährlich|årlig|anual\w*|annuel\w*",
    "ft2": r"psf",
    "m2": r"psm",
    EACH: r"stückpreis|stykkpris",
}
_IMPLIED_UNIT = re.compile("|".join(rf"\b(?P<{unit}>{words})\b" for unit, words in _IMPLIED.items()), re.IGNORECASE)
_ALSO_WORDS = ("to", "time", "year", "day", "week", "month", "tag", "mes", "ar")
_LEAD, _REST = 240, 80  # characters


def units_of(unit: str) -> tuple[str, ...]:
    """An item's unit in the form of `WrittenPrice.per`."""
    count = re.match(r"(\d+)\s*(?=\D)", unit)
    first, *others = (unit_key(part) for part in re.split(r"/|\bper\b|[·×*]", unit[count.end() if count else 0 :]))
    return f"{count[1]} {first}" if count and count[1] != "1" else first, *others


def units_named(text: str) -> set[str]:
    """The units of measure that follow a number or a word such as "per". Units of thickness are left out."""
    starts = (found.end() for found in re.finditer(rf"\d\s*|{PER_WORD}\s*|\|\s*", text, re.IGNORECASE))
    phrases = (re.split(r"[|/\])]", text[start : start + 30])[0] for start in starts)
    units = {leading_unit(phrase) or "" for phrase in phrases if phrase.split()[:1] != ["to"]}
    return {unit for unit in units if dimension(unit)} - {"mm", "cm", "inch"}


def units_after(rest: str, *, is_money: bool = True) -> tuple[str, ...]:
    """The units that a price is for, from the text that follows it."""
    rest = rest[aside.end() :] if (aside := _ASIDE.match(rest)) else rest
    if is_money and not _PER.match(rest) and rest.split()[:1] != ["to"] and dimension(unit := leading_unit(rest) or ""):
        return (unit,)  # "$80 ton"
    if re.match(r"\s*(each|apiece)\b(?!\s*\d)", rest, re.IGNORECASE) and not leading_unit(rest.strip()[4:]):
        return (EACH,)
    return tuple(_chain_of_units(rest))


def _chain_of_units(rest: str) -> Iterator[str]:
    while per := _PER.match(rest):
        rest = rest[per.end() :]
        phrase = re.split(r"[/;()|]|\.\s+(?=[A-Z])", rest, maxsplit=1)[0]
        unit, word = leading_unit(phrase), _WORD.match(phrase)
        is_plain = PLAIN_PER.fullmatch(per["word"].rstrip("."))
        # "Per pallet" is a unit that we do not know, but "a supplier" is none at all.
        if unit in (None, MONEY) and not (word and is_plain):
            return
        if per["count"] and not is_plain:
            return  # "the 67-foot bridge"
        if not unit and word and word[0].casefold() in ("your", "our", "the", "attached", "drawing", "spec"):
            return  # "as per your request"
        unit = unit or unit_key(word[0] if word else "")
        yield f"{per['count']} {unit}" if per["count"] not in (None, "1") else unit
        following = re.search(rf"^[^,;.|\d]{{0,20}}?[23]?\s*(?:(?:and|und|og|y)\s+(?=\w)|(?={PER_WORD}))", rest)
        if not following or dimension(leading_unit(_PER.sub("", rest[following.end() :], count=1)) or "") != "time":
            return
        rest = rest[following.end() :] if _PER.match(rest, following.end()) else f"/{rest[following.end() :]}"


def unit_nearby(text: str, start: int, end: int) -> tuple[str, ...]:
    """The units of a price that none follows directly.

    Examples are "per square foot, concrete costs EUR 9", and our own "Quantity: 500 m2; Rate: 82; Amount: 41000".
    """
    lead, rest = text[max(start - _LEAD, 0) : start], text[end : end + _REST]
    if re.search(r"Amount: $", lead):
        return (LUMP_SUM,)
    if re.search(r"\d ?[x×] ?$", lead):
        return (EACH,)
    if own := re.search(r"(?:Quantity: \S+|Unit:) ([^;\n]+); Rate: $", lead):
        return units_of(own[1])
    clause = re.split(r"[;\n]|\.\s|(?<![a-z])\d", rest)[0]
    if implied := _IMPLIED_UNIT.search(re.split(r",|\b(?:and|plus|with)\b", clause)[0]) or _IMPLIED_UNIT.search(
        re.split(r"[;,\n]|\.\s|\d(?<!20\d\d)\b", lead)[-1]
    ):
        return (implied.lastgroup or "",)
    # A list gives the unit just before the price, where no number makes it a dimension: "Paving sq ft EUR 9".
    if listed := re.search(r"(?<![\d.,]) +((?:\S+ )?\S+?)[:,]? *$", lead):
        words = listed[1].split()
        phrases = (" ".join(words[-count:]) for count in (2, 1) if count == len(words) or not words[0][-1].isdigit())
        if unit := next(
            (key for key in map(unit_key, phrases) if dimension(key) and words[-1] not in _ALSO_WORDS), None
        ):
            return (unit,)
    for nearby in (clause, *reversed(SENTENCE_BREAK.split(lead)[-2:])):
        for per in reversed(list(PLAIN_PER.finditer(nearby))):
            # A unit that follows another figure is that figure's.
            is_anothers = re.search(r"\d\s*[^\s\d]*\s*$", nearby[: per.start()])
            if not is_anothers and (units := units_after(nearby[per.start() :])) and unit_kind(units[0].split()[-1]):
                return units
    return ()
