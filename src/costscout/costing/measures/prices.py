"""The prices that stand in a text, each as an amount with its scale, its currency and the unit that it is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from costscout.costing.measures.currencies import CURRENCY_IN_PROSE, DECIMAL_POINT_CURRENCIES, codes_of
from costscout.costing.measures.money import show_number
from costscout.costing.measures.numbers import number_in_prose
from costscout.costing.measures.price_units import PER_WORD, PLAIN_PER, SENTENCE_BREAK, unit_nearby, units_after
from costscout.costing.measures.units import dimension, leading_unit

# Where a word has two meanings, as `mil` has, the larger is taken: as a new rate, it cannot overstate a saving.
_SCALES = {
    2: "hundred",
    3: "k thousand thousands tsd tausend tusen tusind tis tys duizend mille mila",
    5: "lakh lakhs lac lacs",
    6: "m mm mn mil mill mio mln milj million millions millionen millioner miljoen miljoner millón millones milioni",
    7: "cr crore crores",
    9: "b bn billion billions mrd mld md milliard milliards milliarde milliarden milliarder",
}
_SCALE_OF = {word: 10**power for power, words in _SCALES.items() for word in words.split()}
_PREFIXES = {"k": 10**3, "t": 10**3, "m": 10**6}
_SCALE = rf"(?i:{'|'.join(sorted(_SCALE_OF, key=len, reverse=True))})(?![^\W\d]|[€£$]|[²³23]\b)\.?"
_SCALED_CURRENCY = (
    r"(?<![^\W\d])[kKTM](?:EUR|NOK|SEK|DKK|USD|GBP|CHF|PLN|CZK|€|£|\$|kr)(?![^\W\d])|(?<![^\W\d])[tm]kr\b"
)
_MONEY = rf"{_SCALED_CURRENCY}|{CURRENCY_IN_PROSE}"
_FIGURE = re.compile(
    rf"""
    (?: (?P<before>{_MONEY}) \.? [\s*_]{{0,4}} | (?<![\w.,]) (?<![A-Z]-) )
    (?P<digits>  # "C25/30 125,00" and "DN 200 145,00" begin with a grade and a size
        (?<!\d/) (?<![DP]N\s) (?<![Øø⌀x×]\s) \d{{1,3}} (?: [ '’\u00a0\u2009\u202f] \d{{3}} (?!\d) )+ (?: [.,]\d+ )?
        | \d+ (?: [.,]\d+ )* )
    (?: [ ]?[.,:][ ]?[-–]{{1,2}} (?!\s?\d) | /- (?![^\W\d]) )?
    (?: \s? (?P<scale>{_SCALE})  # with no currency beside it, `m` is a metre
        (?(before) | (?= \s? (?:de\s|d['’])? (?:{CURRENCY_IN_PROSE}) | (?<![mM]) (?<![mM]\.) ) ) )?
    (?: [*_]{{0,2}} \s? (?:de\s|d['’])? (?P<after>{_MONEY}) (?(before)(?!\s?\d)) )?
    """,
    re.VERBOSE,
)
PRICE_WORD = re.compile(
    r"\b(pric(e[sd]?|ing)|rates?|costs?|costing|charge[sd]?|fees?|offer(s|ed)?|quot(e[sd]?|ation)|tendered|bids?|sum"
    r"|\w*preise?|ep|koste[nt]|\w*pris(er|en)?|koster|precios?|cuesta|prix|p\.?u|prezz[oi]|preços?|cen[ay]|\w*prijs)\b",
    re.IGNORECASE,
)
_NAMED_AS_PRICE = re.compile(
    rf"(?:{PRICE_WORD.pattern}|\bamount)\s*(?:\((?:{_MONEY})\)|in\s(?:{_MONEY}))?\s*(?:[:=]|is|of|at|ist|er|es)?\s*$",
    re.IGNORECASE,
)
_ENDS_A_PHRASE = re.compile(r"\s*($|[.,;)|\n]|(?i:[ei][xnk]+s?[ck]l|net|plus|and|or|for)\b)|\s*(?i:excl|incl)")
PERCENT = re.compile(r"\s*(%|per ?cent|prosent|prozent)", re.IGNORECASE)
_RANGE = re.compile(r"\s*(?:[-–—]|to|bis|til|à|a)\s*", re.IGNORECASE)
_BETWEEN = re.compile(r"\b(between|zwischen|mellom|mellan|tussen|entre|tra|między)( de)?\s*$", re.IGNORECASE)
_NOT_A_PRICE_AFTER = re.compile(
    r"(\b(by|um|sav(e[sd]?|ings?)|discount|rebate|reduction|deduct\w*|credit|deposit|minus|difference|not|penalty"
    r"|i?nstal+ments|payments|nachlass|rabatt|descuento|tańsz\w+ o|(rose|risen|up|increased) from)"
    r"( (you|of|is|von|på|de|about|around|up to|at least))*:?\s*\(?|(?<!\w)[-−]"
    r"|\b(minder(preis|prijs|kosten)|moins-value|fradrag|avdrag|of which|davon|(difference|gap) between)\b[^.;]*)$",
    re.IGNORECASE,
)
_AFTER_A_DISCOUNT = re.compile(r"\b(after|with|nach|in[ck]l\w*\.?|net of) (\d+ ?% )?\w+( is|:)?\s*$", re.IGNORECASE)
_NOT_A_PRICE_BEFORE = re.compile(
    r"(?:(?! (and|which|is|ist) )[^.,;|\d]|(?<=[mt])[23]){0,24}?(, now\b|\b(cheaper|dearer|less(?! \d)|lower|below"
    r"|off(?![ -]site)|more than|more expensive|higher|saving|(?<!after )discount|rebate|günstiger|billiger\w?"
    r"|rimeligere|weniger|mindre|menos|más barato|moins cher|goedkoper)\b)",
    re.IGNORECASE,
)
EXTRA_OVER = re.compile(
    r"\b(extra[ -]over|e/o\b|adds?\b|additional (cost|charge)|premium (of|for)|surcharge|supplement\b|uplift"
    r"|upcharge|(mehr|auf)(preis|kosten)|zulage|zuschlag|tillegg|plus-value|meerprijs|sovrapprezzo|suplemento"
    r"|dopłata|příplatek)",
    re.IGNORECASE,
)
_PLUS = re.compile(r"(\+|\b(plus|zzgl\.|zuzüglich)) ?$", re.IGNORECASE)
_ON_TOP = re.compile(r"[^.,;]{0,16}\b(extra|on top)\b", re.IGNORECASE)
_STRUCK_OUT = re.compile(r"~~[^~]+~~|<(del|s|strike)>[^<]*</\1>")
_STATED_CURRENCY = re.compile(rf"(?:\b(?i:in|i|en)\s+|\()(?P<sign>{CURRENCY_IN_PROSE})")
_STATED_SCALE = re.compile(
    rf"\b(?i:in|i|en)\s+(?:(?:{CURRENCY_IN_PROSE})\s*)?(?:(?i:thousands?|millions?|tsd|tausend|mio)\b|['’]?000\b|{_SCALED_CURRENCY})"
)
_NEAR = 80  # characters


@dataclass(frozen=True)
class WrittenPrice:
    value: Decimal
    start: int
    end: int
    """With `start`, where its digits stand in the text."""
    sign: str | None = None
    """The currency, as it is written."""
    per: tuple[str, ...] = ()
    """The keys of the units that it is for, where the text says so: `m2`, `100 kg`, or `m2` and `month`."""
    upper_end: Decimal | None = None
    """The upper end, if this price is the lower end of a range."""
    is_extra: bool = False
    """It comes on top of the price of other work."""
    phrase_end: int = 0
    """Where the scale and the currency that follow its digits end."""

    @property
    def last_place(self) -> Decimal:
        """The value of its last significant digit, to which it may have been rounded: 100 for 12,300."""
        return Decimal(1).scaleb(int(self.value.normalize().as_tuple().exponent))

    def currencies(self, otherwise: str | None) -> Sequence[str | None]:
        return codes_of(self.sign) if self.sign else [otherwise]

    def may_be_in(self, currency: str | None) -> bool:
        return self.sign is None or currency is None or currency.upper() in codes_of(self.sign)

    def __str__(self) -> str:
        amount = " per ".join([f"{self.sign or ''} {show_number(self.value)}".lstrip(), *self.per])
        return f"{amount} extra" if self.is_extra else amount


def figures_in(text: str, currency: str | None) -> list[WrittenPrice]:
    """Every number in the text, at its scale. One with a `sign` is a sum of money, whether or not it is a price."""
    return [figure for figure, _ in _figures(text, currency)]


def prices_in(text: str, currency: str | None) -> list[WrittenPrice]:
    """A number is a price if it has a currency or is called one, and is not a difference between two prices."""
    text = _STRUCK_OUT.sub(lambda struck: " " * len(struck[0]), text)
    found = _figures(text, currency)
    # A currency stated for the whole text, as in "Prices in GBP", is sought only between the figures.
    edges = [0, *(edge for _, match in found for edge in match.span()), len(text)]
    loose = " ; ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    stated, scale_words = _STATED_CURRENCY.search(loose), _STATED_SCALE.search(text)
    scaled = column_of_prices(f"Price {scale_words[0]}") if scale_words else None
    prices: list[WrittenPrice] = []
    for figure, match in found:
        lead, rest = text[max(match.start() - _NEAR, 0) : match.start()], text[match.end() : match.end() + _NEAR]
        is_upper_end = bool(prices) and prices[-1].upper_end == figure.value
        is_another_sum = _NOT_A_PRICE_AFTER.search(lead) and not _AFTER_A_DISCOUNT.search(lead)
        if (is_another_sum and not is_upper_end) or _NOT_A_PRICE_BEFORE.match(rest):
            continue
        if not (figure.sign or is_upper_end or _is_called_a_price(figure, match, lead, rest)):
            continue
        scale = scaled.value if scaled and not match["scale"] and figure.value < 10**5 else 1
        clause = re.split(r"[;\n]|\.\s|\d[^,]*,", lead)[-1]
        is_extra = EXTRA_OVER.search(clause) or _PLUS.search(lead) or _ON_TOP.match(rest)
        price = replace(figure, value=figure.value * scale, upper_end=figure.upper_end and figure.upper_end * scale)
        sign, per = figure.sign or (stated["sign"] if stated else None), figure.per or unit_nearby(text, *match.span())
        per = per or (prices[-1].per if is_upper_end else ())
        prices.append(replace(price, sign=sign, per=per, is_extra=bool(is_extra)))
    return prices


def column_of_prices(heading: str) -> WrittenPrice | None:
    """The currency, scale and unit that a column's heading gives its figures, as the price that a 1 there would be."""
    money = re.search(_MONEY, heading)
    if not (money or PRICE_WORD.search(heading)):
        return None
    sign, scale = _currency_and_scale(money[0] if money else None)
    bare = re.sub(rf"{PER_WORD}.*", "", heading, flags=re.IGNORECASE)
    # A single letter is a scale only after a currency, as in "£m".
    if word := re.search(rf"(?:(?:{_MONEY}) ?|[€£$]|\b(?=\w{{3}}))(?P<scale>{_SCALE})", bare):
        scale = _SCALE_OF[word["scale"].casefold().rstrip(".")]
    elif re.search(r"(?<!\d)(1[ ,.]?|['’])?000s?(?!\d)", bare):
        scale = 1000
    per = PLAIN_PER.search(heading)
    units = units_after(heading[per.start() :]) if per else ()
    return WrittenPrice(Decimal(scale), 0, 0, sign, units, is_extra=bool(EXTRA_OVER.search(heading)))


def _figures(text: str, currency: str | None) -> list[tuple[WrittenPrice, re.Match[str]]]:
    matches = list(_FIGURE.finditer(text))
    mark = _decimal_mark(matches, currency)
    found: list[tuple[WrittenPrice, re.Match[str]]] = []
    for match in matches:
        if (value := number_in_prose(match["digits"], mark)) is None:
            continue
        sign, scale = _currency_and_scale(match["before"] or match["after"])
        scale *= _SCALE_OF[match["scale"].casefold().rstrip(".")] if match["scale"] else 1
        per = units_after(text[match.end() : match.end() + _NEAR], is_money=bool(sign))
        figure = WrittenPrice(value * scale, *match.span("digits"), sign, per, phrase_end=match.end())
        if found and (ends := _as_range(*found[-1], figure, match, scale)):
            found[-1], figure = (ends[0], found[-1][1]), ends[1]
        found.append((figure, match))
    return found


def _as_range(
    low: WrittenPrice, first: re.Match[str], high: WrittenPrice, second: re.Match[str], scale: int
) -> tuple[WrittenPrice, WrittenPrice] | None:
    """In "EUR 1.2 to 1.5 million per km" both ends have the currency, the scale and the unit."""
    text = first.string
    link, rest = text[first.end() : second.start()], text[second.end() : second.end() + _NEAR]
    is_between = len(link.split()) == 1 and _BETWEEN.search(text[max(first.start() - 20, 0) : first.start()])
    # In "item 12 - EUR 90" the dash only parts a number from a price.
    is_parted = second["before"] and not low.sign
    if not (is_between or _RANGE.fullmatch(link)) or is_parted or (not high.sign and _is_a_measure(rest)):
        return None
    least = low.value if first["scale"] or low.value * scale > high.value else low.value * scale
    if not least < high.value or (high.value > 4 * least and not (is_between and (low.sign or high.sign))):
        return None
    high = replace(high, sign=high.sign or low.sign)
    return replace(low, value=least, sign=low.sign or high.sign, per=high.per, upper_end=high.value), high


def _currency_and_scale(money: str | None) -> tuple[str | None, int]:
    if money and re.fullmatch(_SCALED_CURRENCY, money):
        return money[1:], _PREFIXES[money[0].casefold()]
    return money, 1


def _decimal_mark(figures: list[re.Match[str]], currency: str | None) -> str | None:
    """The mark that this passage uses in its prices. Clause numbers and dates prove nothing, so they do not count."""
    marks = set()
    for figure in figures:
        digits = figure["digits"]
        if "." in digits and "," in digits:
            marks.add(max(".,", key=digits.rfind))
        elif (figure["before"] or figure["after"]) and (cents := re.search(r"([.,])\d\d$", digits)):
            marks.add(cents[1])
    if len(marks) == 1:
        return marks.pop()
    return "." if currency in DECIMAL_POINT_CURRENCIES else None


def _is_a_measure(rest: str) -> bool:
    """150 mm and 20% are not prices."""
    return bool(PERCENT.match(rest) or dimension(leading_unit(rest) or ""))


def _is_called_a_price(figure: WrittenPrice, match: re.Match[str], lead: str, rest: str) -> bool:
    if _is_a_measure(rest):
        return False
    if re.search(rf"(?:{CURRENCY_IN_PROSE}) ?/ ?\S+ $", lead):  # "€/mq 45,00"
        return True
    if figure.per:
        has_cents = figure.value.as_tuple().exponent == -2 or match[0].endswith(("-", "–"))
        return has_cents or bool(PRICE_WORD.search(SENTENCE_BREAK.split(lead)[-1]))
    return bool(_NAMED_AS_PRICE.search(lead) and (figure.upper_end or _ENDS_A_PHRASE.match(rest)))
