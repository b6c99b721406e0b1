"""Currencies: how they are written, and the ISO 4217 codes that each spelling can mean."""

import re
from collections.abc import Iterable
from functools import cache

_CODES = (
    "AED AUD BGN BHD BRL CAD CHF CLP CNY COP CZK DKK DOP EUR GBP HKD HUF INR ISK JOD JPY KRW KWD MXN NOK NZD OMR PLN "
    "QAR RON SAR SEK SGD TND UAH USD ZAR"
)
_DOLLARS, _CROWNS, _RUPEES = "USD CAD AUD NZD SGD HKD MXN CLP COP DOP ARS TWD", "NOK SEK DKK ISK", "INR PKR LKR NPR"
_SIGNS = {code: code for code in _CODES.split()} | {
    **{"€": "EUR", "Euro": "EUR", "£": "GBP", "zł": "PLN", "Kč": "CZK", "₹": "INR", "₺": "TRY", "₽": "RUB", "₴": "UAH"},
    **{"₩": "KRW", "₪": "ILS", "฿": "THB", "₫": "VND", "₦": "NGN", "₱": "PHP", "US$": "USD", "R$": "BRL"},
    **{"C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD", "NZ$": "NZD", "S$": "SGD", "HK$": "HKD", "MX$": "MXN"},
    # Several currencies use each of these, or it is also a word or a unit.
    **{"$": _DOLLARS, "¥": "JPY CNY", "kr.": _CROWNS, "kr": _CROWNS, "Rs.": _RUPEES, "Fr.": "CHF XAF XOF"},
    **{"Ft": "HUF foot", "lei": "RON MDL"},
}
# Beside a number these name money. In a header or a title they may be words: ALL, TOP, TRY, "pounds".
_OTHER_CODES = (
    "AFN ALL AMD AOA ARS AZN BAM BBD BDT BIF BMD BND BOB BSD BTN BWP BYN BZD CDF CRC CUP CVE DJF DZD EGP ERN ETB FJD "
    "GEL GHS GMD GNF GTQ GYD HNL HTG IDR ILS IQD IRR JMD KES KHR KMF KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD "
    "MMK MNT MOP MRU MUR MVR MWK MYR MZN NAD NGN NIO NPR PAB PEN PGK PHP PKR PYG RSD RUB RWF SCR SDG SLE SOS SRD SSP "
    "SYP SZL THB TJS TMT TOP TRY TTD TWD TZS UGX UYU UZS VES VND XAF XCD XOF XPF YER ZMW"
)
_NAMES = {
    **dict.fromkeys(["dollar", "dollars"], _DOLLARS),
    **dict.fromkeys(["krone", "kroner", "kronor", "kronen", "crowns"], f"{_CROWNS} CZK"),
    **dict.fromkeys(["rs", "rupee", "rupees"], _RUPEES),
    **dict.fromkeys(["franc", "francs", "franken"], "CHF XAF XOF"),
    **dict.fromkeys(["peso", "pesos"], "MXN CLP COP DOP ARS PHP UYU"),
    **dict.fromkeys(["zl", "zloty", "złoty", "złotych"], "PLN"),
    **{"euros": "EUR", "pounds": "GBP EGP", "yen": "JPY", "yuan": "CNY", "rmb": "CNY", "forint": "HUF", "korun": "CZK"},
    **{"reais": "BRL", "rand": "ZAR", "lira": "TRY", "tl": "TRY", "rp": "IDR", "rm": "MYR", "ksh": "KES"},
    **{"dirhams": "AED MAD", "riyals": "SAR QAR", "nkr": "NOK", "dkr": "DKK", "skr": "SEK", "sfr": "CHF"},
    **{"руб": "RUB", "грн": "UAH", "лв": "BGN", "円": "JPY", "元": "CNY", "us dollars": "USD"},
}
_IN_PROSE = {sign.casefold().rstrip("."): codes for sign, codes in (_SIGNS | _NAMES).items() if sign != "Ft"}
_INTRODUCES_CURRENCY = re.compile(r"(?:\b(?:in|i|en|em|w|v|total|sum)|[(\[:\d])\s*$|  $", re.IGNORECASE)
_HEADING_A_COLUMN = re.compile(rf"(?i:rate|price|amount|total) \(({'|'.join(_OTHER_CODES.split())})\)")
"""The rarer codes are also words, such as ALL and TOP, so they count only in a heading such as "Rate (ALL)"."""

DECIMAL_POINT_CURRENCIES = {"USD", "GBP", "AUD", "NZD", "SGD", "HKD", "MXN", "JPY", "CNY", "INR", "AED", "KWD"}


def _any_of(spellings: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


CURRENCY_IN_PROSE = rf"(?<![^\W\d])(?:(?i:{_any_of(_IN_PROSE)})|Ft|{_any_of(_OTHER_CODES.split())}|[¢₠-⃀])(?![^\W\d])"
"""A pattern for the currency beside a number, in any case and also spelt out."""


@cache
def currency_pattern() -> re.Pattern[str]:
    """Finds the currencies in a cell. A cell has no context, so only the spellings in `_SIGNS` count."""
    initials = re.escape("".join(sorted({sign[0] for sign in _SIGNS})))  # lets the search skip most of a text
    return re.compile(rf"(?=[{initials}])(?<![^\W\d])(?:{_any_of(_SIGNS)})(?![^\W\d])")


def codes_of(sign: str) -> list[str]:
    return (_SIGNS.get(sign) or _IN_PROSE.get(sign.casefold(), sign)).split()


def currencies_in(texts: Iterable[str]) -> set[str]:
    """The codes of the currencies that the texts name beyond doubt."""
    text = "\n".join(texts)
    meanings = map(codes_of, {*currency_pattern().findall(text), *_HEADING_A_COLUMN.findall(text)})
    return {codes[0] for codes in meanings if len(codes) == 1}


def currencies_stated(prose: Iterable[str]) -> set[str]:
    """As `currencies_in`, for text in which a code may be another word: `prices in CAD`, but not `CAD drawings`."""
    return currencies_in(
        found[0]
        for text in prose
        for found in currency_pattern().finditer(text)
        if not found[0].isupper() or _INTRODUCES_CURRENCY.search(text[: found.start()][-12:]) or text == found[0]
    )
