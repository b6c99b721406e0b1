"""What a steel section weighs, from its name: rolled sections, bars, flats, plates, angles and tubes."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from math import pi
from typing import NamedTuple

from costscout.costing.measures.units import in_metric

_DENSITY = 7850 / 1e6
"""kg for each metre of a section of one mm2."""
_INCH = 25.4
_LB_PER_FT = float(in_metric(Decimal(1), "lb") / in_metric(Decimal(1), "ft"))

# EN 10365: each size with its nominal kg/m.
_ROLLED = {
    "IPE": "80 6.0 100 8.1 120 10.4 140 12.9 160 15.8 180 18.8 200 22.4 220 26.2 240 30.7 270 36.1 300 42.2 330 49.1 "
    "360 57.1 400 66.3 450 77.6 500 90.7 550 106 600 122",
    "IPN": "80 5.94 100 8.34 120 11.1 140 14.3 160 17.9 180 21.9 200 26.2 220 31.1 240 36.2 260 41.9 280 47.9 300 54.2 "
    "320 61.0 340 68.0 360 76.1 380 84.0 400 92.4 450 115 500 141",
    "HEA": "100 16.7 120 19.9 140 24.7 160 30.4 180 35.5 200 42.3 220 50.5 240 60.3 260 68.2 280 76.4 300 88.3 "
    "320 97.6 340 105 360 112 400 125 450 140 500 155 550 166 600 178",
    "HEB": "100 20.4 120 26.7 140 33.7 160 42.6 180 51.2 200 61.3 220 71.5 240 83.2 260 93.0 280 103 300 117 320 127 "
    "340 134 360 142 400 155 450 171 500 187 550 199 600 212",
    "HEM": "100 41.8 120 52.1 140 63.2 160 76.2 180 88.9 200 103 220 117 240 157 260 172 280 189 300 238",
    "UPN": "80 8.64 100 10.6 120 13.4 140 16.0 160 18.8 180 22.0 200 25.3 220 29.4 240 33.2 260 37.9 280 41.8 300 46.2",
}
_BAR_SIZES = (6, 8, 10, 12, 14, 16, 18, 20, 22, 25, 28, 32, 36, 40)
_US_BARS = {3: 0.376, 4: 0.668, 5: 1.043, 6: 1.502, 7: 2.044, 8: 2.670, 9: 3.400, 10: 4.303, 11: 5.313, 14: 7.65}

_MM = r"(\d{1,4}(?:[.,]\d{1,2})?)"
_IN = r"((?:\d{1,2}[- ])?\d{1,2}/[1-9]\d?|\d{0,2}\.\d{1,3}|\d{1,2})\"?"
_BY = r"\s*(?:mm\s*)?[x×*]\s*"
_END = r"(?![.,/]?\d|\s*[x×*]\s*\d)"
_DIAMETER = r"(?:[ø⌀φ]|\bd(?:n|ia\w*)?\.?)\s*"
_STEEL = re.compile(r"steel|rebar|reinforc|acer|aço|acciaio|acier|stahl|ocel|výztuž|stål|stal|thép|čelik|стал", re.I)
_NOT_STEEL = re.compile(r"alumin|copper|cobre|brass|timber|madera|holz|[gf]rp|fib(re|er) ?glass", re.IGNORECASE)
_NOT_A_BAR = re.compile(r"mesh|mall|matte|s[ií]t[ěeí]|tela|pipe|tub|rohr|ống|труб|cable|strand|bolt|anchor", re.I)


class Section(NamedTuple):
    name: str
    weight: float
    """In kg for each metre or, for a plate, for each m2."""
    is_plate: bool = False
    is_bar: bool = False
    is_imperial: bool = False

    @property
    def as_usually_written(self) -> float:
        """The weight in the section's customary unit: lb for an American one, and otherwise kg."""
        per_foot = self.weight / _LB_PER_FT
        return self.weight if not self.is_imperial else per_foot * 0.3048 if self.is_plate else per_foot


def section_in(text: str, context: str = "") -> Section | None:
    """The one section that a text names. Sizes alone count only if the text or its context speaks of steel."""
    text = text[:400]
    if _NOT_STEEL.search(text):
        return None
    found = list(_named(text))
    if not found and _STEEL.search(f"{text} {context[:400]}"):
        found = list(_sized(text)) or ([] if _NOT_A_BAR.search(f"{text} {context[:400]}") else list(_bars(text)))
    return found[0] if len({round(each.weight, 2) for each in found}) == 1 and found[0].weight > 0 else None


def is_weight_of_a_bar(weight: float, is_imperial: bool) -> bool:
    weights = _US_BARS.values() if is_imperial else map(_round_bar, _BAR_SIZES)
    return any(abs(weight / each - 1) < 0.015 for each in weights)


def _named(text: str) -> Iterator[Section]:
    for found in re.finditer(
        r"\b(IPE|IPN|UPN|UNP|HE ?[ABM])\)?[ -]?(\d{2,3})\b(?! ?[AO]\b)|\bHE ?(\d{3}) ?([ABM])\b", text
    ):
        family = (found[1] or f"HE{found[4]}").replace(" ", "").replace("UNP", "UPN")
        table = _ROLLED[family].split()
        if weight := dict(zip(table[::2], table[1::2], strict=True)).get(size := found[2] or found[3]):
            yield Section(f"{family} {size}", float(weight))
    # These carry their weight in their names: W12x26 in lb/ft, and W310x39 or 203x133x25 UB in kg/m.
    for found in re.finditer(rf"\b(?:W|HP|S|MC|C|WT) ?(\d{{1,3}}) ?[xX×] ?{_MM}{_END}", text):
        is_imperial = int(found[1]) <= 44
        if is_imperial or found[0].startswith(("W", "HP")):
            yield Section(found[0], _mm(found[2]) * (_LB_PER_FT if is_imperial else 1), is_imperial=is_imperial)
    british = rf"\d{{3}}{_BY}\d{{2,3}}{_BY}{_MM}"
    for found in re.finditer(rf"\b(?:UK?[BC]|PFC) ?{british}|\b{british} ?(?:UK?[BC]|PFC)\b", text):
        yield Section(found[0], _mm(found[1] or found[2]))
    yield from _shapes(text, _IN, _inches, _AMERICAN, is_imperial=True)
    yield from _shapes(text, _MM, _mm, _METRIC_NAMES)


def _sized(text: str) -> Iterator[Section]:
    yield from _shapes(text, _MM, _mm, _METRIC_WORDS)
    plate = rf"(?:plate|chapa|blech|plech|tôle)\D{{0,30}}?{_MM} ?mm\b|{_MM} ?mm (?:thick )?(?:\w+ ){{0,2}}plate"
    for found in re.finditer(plate, "" if re.search(rf"\d{_BY}\d", text) else text, re.IGNORECASE):
        yield Section(found[0], _mm(found[1] or found[2]) * 1000 * _DENSITY, is_plate=True)
    for found in re.finditer(
        rf"(?<![\d/.-]){_IN} ?(?:in\b\.?|inch|(?<=\")) ?(?:\w+ ){{0,2}}plate", text, re.IGNORECASE
    ):
        yield Section(found[0], _inches(found[1]) * 1000 * _DENSITY, is_plate=True, is_imperial=True)


def _bars(text: str) -> Iterator[Section]:
    for found in re.finditer(rf"{_DIAMETER}(\d\d?){_END}|\b(\d\d?) ?mm\.? (?:dia|bars?\b|rebar)", text, re.IGNORECASE):
        if (size := int(found[1] or found[2])) in _BAR_SIZES:
            yield Section(f"a {size} mm bar", _round_bar(size), is_bar=True)
    for found in re.finditer(r"#(\d\d?)\b|\bno\. ?(\d\d?) (?:bars?|rebar)\b", text, re.IGNORECASE):
        if weight := _US_BARS.get(size := int(found[1] or found[2])):
            yield Section(f"a #{size} bar", weight * _LB_PER_FT, is_bar=True, is_imperial=True)


def _round_bar(diameter: float) -> float:
    return pi * diameter**2 / 4 * _DENSITY


def _pipe(diameter: float, wall: float) -> float:
    return pi * (diameter - wall) * wall if wall * 2 < diameter else 0


def _box(width: float, depth: float, wall: float) -> float:
    """The area of a hollow section, with corners between those of hot-finished and of cold-formed tubes."""
    return 2 * wall * (width + depth - 2 * wall) - 2.1 * wall**2 if wall * 2 < min(width, depth) else 0


def _angle(one: float, other: float, thickness: float) -> float:
    return thickness * (one + other - thickness) if thickness * 2 < min(one, other) else 0


def _flat(one: float, other: float) -> float:
    return one * other if min(one, other) <= 60 else 0  # Two large sizes are a plate's outline.


# What stands before the sizes, how many there are, and the area in mm2 that they give.
_Shapes = tuple[tuple[str, int, Callable[..., float]], ...]
_AMERICAN: _Shapes = (
    (r"\bHSS ?", 3, _box),
    (r"\bHSS ?", 2, _pipe),
    (r"\bL ?(?=\d[^x×]{0,5}[x×][^x×]{1,7}[x×] ?\d{1,2}/)", 3, _angle),
    (r"\b(?:PL|FB) ?(?=\d{1,2}/)", 2, _flat),
)
_METRIC_NAMES: _Shapes = (
    (r"\b[SR]HS ?", 3, _box),
    (r"\bSHS ?", 2, lambda side, wall: _box(side, side, wall)),
    (r"\bCHS ?", 2, _pipe),
    (r"\b(?:L|LPN|ISA|RSA) ?(?=\d\d)", 3, _angle),
)
_METRIC_WORDS: _Shapes = (
    (r"(?:tub[eo]|hollow|rohr|jekl)\D{0,30}?", 3, _box),
    (rf"(?:pipe|rohr|trubka|tub[eo]\D{{0,30}}?{_DIAMETER})\D{{0,30}}?", 2, _pipe),
    (r"(?:angle|angular|winkel|úhelník)\D{0,30}?", 3, _angle),
    (r"(?:flat|pletina|flach|pásov|\bFL)\D{0,30}?", 2, _flat),
)


def _shapes(
    text: str, size: str, in_mm: Callable[[str], float], shapes: _Shapes, is_imperial: bool = False
) -> Iterator[Section]:
    for opening, count, area in shapes:
        for found in re.finditer(opening + _BY.join([size] * count) + _END, text, re.IGNORECASE):
            yield Section(found[0], area(*map(in_mm, found.groups())) * _DENSITY, is_imperial=is_imperial)


def _mm(text: str) -> float:
    return float(text.replace(",", "."))


def _inches(text: str) -> float:
    return float(sum(map(Fraction, re.split("[- ]", text)))) * _INCH
