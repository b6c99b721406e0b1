"""Units of measure: which spellings mean the same, and which units measure the same kind of thing."""

import re
import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import Literal

LUMP_SUM = "ls"
EACH = "each"
MONEY = "money"

# Kind of thing -> unit -> its size in the kind's metric unit, then its other spellings without case, accents or dots.
_MEASURES = {
    "length": {
        "mm": "0.001 millimetre millimeter",
        "cm": "0.01 centimetre centimeter",
        "m": "1 metre meter metro lm lfm lfdm ml mb m1 linm rm rmt løpemeter linearmetre linearmeter runningmetre "
        "linealmetre lopmeter strekkendemeter bm metrelineaire metrolineal mtr rmtr м мп пм 米 เมตร ม",
        "km": "1000 kilometre kilometer",
        "inch": "0.0254 inches",
        "ft": "0.3048 lf lft linft rft foot feet linearfoot linearfeet linealfoot linealfeet",
        "yd": "0.9144 yard",
        "mile": "1609.344 mi",
    },
    "area": {
        "m2": "1 sqm qm kvm mq squaremetre squaremeter sqmetre sqmeter kvadratmeter quadratmeter metrocuadrado "
        "sqmtr sqmt metresquared vierkantemeter metersquared metrecarre metroquadro м2 квм 平方米 ตรม",
        "ha": "10000 hectare",
        "ft2": "0.09290304 sf sft sqft sqfoot sqfeet squarefoot squarefeet squareft",
        "yd2": "0.83612736 sy syd sqyd sqyard squareyard",
        "acre": "4046.8564224 ac",
    },
    "volume": {
        "l": "0.001 litre liter ltr",
        "m3": "1 cum cumtr cumt cbm mc cubicmetre cubicmeter kubikkmeter kubikmeter metrocubico metrecube "
        "м3 кубм 立方米 ลบม",
        "ft3": "0.028316846592 cf cft cuft cubicfoot cubicfeet",
        "yd3": "0.764554857984 cy cyd cuyd cubicyard",
        "gal": "0.003785411784 gallon",
    },
    "mass": {
        "kg": "1 kilo kilogram кг กก",
        "quintal": "100 qtl",
        # Short or metric: one project means one of them.
        "t": "1000 to ton tonn tonne tn tonelada tonnellata т тн 吨 ตัน",
        "lb": "0.45359237 pound",
    },
    "time": {
        "h": "1 hr hour std stunde time timer tim uur hora arbeitsstunde timme heure hod godz",
        "day": "24 d dag tag dia jour",
        "week": "168 wk wo woche uke",
        "month": "730 mo mth mnd monat mes mois mesic maned",
        "year": "8760 yr ar jahr ano annum rok",
    },
}
_COUNTS = {
    EACH: "ea no nr n pc pce piece set st stk stck stuck stuk u ud un und unit unidad cad szt ks kus db buc шт "
    "nos unid peça pç pza kom gab bh buah cái adet 个 台 套 件 ชุด",
    LUMP_SUM: "lsum lumpsum lump sum item ps psum lot job rs rundsum psch pausch pauschal pauschale pa ff fft forfait "
    "ens vb acorpo corpo post kpl komplet soubor компл glb gl verba paušal 项 เหมา",
    MONEY: "$ dol dollar usd € eur £ kr nok",
}
_FOOT_OR_FORFAIT = "ft"
_DIMENSIONS = {unit: kind for kind, units in _MEASURES.items() for unit in units}
_SIZES = {unit: Decimal(entry.split()[0]) for units in _MEASURES.values() for unit, entry in units.items()}
_KEYS = {
    spelling: unit
    for units in (*_MEASURES.values(), _COUNTS)
    for unit, entry in units.items()
    for spelling in (unit, *entry.split()[unit in _SIZES :])
}


def _spelling(unit: str) -> str:
    return re.sub(r"[\s.,:;()\[\]^_\u0300-\u036f-]", "", unicodedata.normalize("NFKD", unit).casefold())


@lru_cache(maxsize=4096)
def unit_key(unit: str) -> str:
    """The same key for all spellings of one unit, such as m2, m² and sq.m. An unknown unit equals only itself."""
    spelling = _spelling(unit)
    return _KEYS.get(spelling) or _KEYS.get(spelling.removesuffix("s"), spelling)


def dimension(unit: str) -> str | None:
    """Length, area, volume, mass or time; None for counts, lump sums and unknown units."""
    return _DIMENSIONS.get(unit_key(unit))


@lru_cache(maxsize=20_000)
def unit_kind(unit: str) -> Literal["lump", "counted", "measured"] | None:
    """None for a unit that we do not know. French bills write `ft` for a lump sum, so one `ft` is never divided."""
    key = unit_key(unit)
    if key == LUMP_SUM or _spelling(unit) == _FOOT_OR_FORFAIT:
        return "lump"
    if key == EACH or (key == MONEY and _spelling(unit).startswith("dol")):  # a bare currency is no unit
        return "counted"
    return "measured" if key in _DIMENSIONS else None


def in_metric(quantity: Decimal, unit: str) -> Decimal:
    """The quantity in its dimension's metric unit, so that it can be compared. Counts stay as they are."""
    return quantity * _SIZES.get(unit_key(unit), 1)


def leading_unit(text: str) -> str | None:
    """The key of the known unit that the text begins with."""
    first = [word.rstrip(",;:)*!?") for word in text.split(maxsplit=2)[:2]]
    keys = (unit_key("".join(first[:count])) for count in (2, 1))
    return next((key for key in keys if key in _KEYS), None)


def mentions_unit(text: str, unit: str) -> bool:
    parts = re.findall(r"[^\W\d][\w.'’]*", text)
    return any(leading_unit(" ".join(parts[start : start + 2])) == unit_key(unit) for start in range(len(parts)))
