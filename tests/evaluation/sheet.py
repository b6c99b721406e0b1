"""A layout plan as a PDF. Which symbols lie outside the shading is only drawn: the lettering never says."""

from dataclasses import dataclass
from random import Random

from support.drawings import lettering, pdf_of

SIZE = 1200, 800
_COLUMNS, _ROWS, _CELL, _LEFT, _BOTTOM = 14, 9, 62, 60, 160
# Each is one long stroke, which ingest knows for linework, so it has nothing to read by OCR.
_SHAPES = {
    "square": ((-13, -13), (13, -13), (13, 13), (-13, 13)),
    "diamond": ((0, -18), (18, 0), (0, 18), (-18, 0)),
    "triangle": ((-16, -13), (16, -13), (0, 16)),
}


@dataclass(frozen=True)
class Symbols:
    name: str
    inside: int
    outside: int


def draw(number: str, project: str, kinds: list[Symbols], random: Random) -> bytes:
    """Takes three kinds of symbol."""
    shaded = set()
    for column in range(_COLUMNS):
        first = random.randint(0, 3)
        shaded |= {(column, row) for row in range(first, first + random.randint(5, 6))}
    clear = {(column, row) for column in range(_COLUMNS) for row in range(_ROWS)} - shaded
    free = [random.sample(sorted(cells), len(cells)) for cells in (shaded, clear)]

    drawn = [_shading(_LEFT + column * _CELL, _BOTTOM + row * _CELL, _CELL) for column, row in sorted(shaded)]
    drawn += [_shading(967, 537, 26), lettering("SHADED AREA", x=1010, y=546), lettering("LEGEND", x=965, y=745)]
    for position, (shape, kind) in enumerate(zip(random.sample(list(_SHAPES), 3), kinds, strict=True)):
        cells = [own.pop() for own, count in zip(free, (kind.inside, kind.outside), strict=True) for _ in range(count)]
        drawn += [_symbol(shape, _LEFT + (x + 0.5) * _CELL, _BOTTOM + (y + 0.5) * _CELL) for x, y in cells]
        y = 700 - 50 * position
        drawn += [_symbol(shape, 980, y), lettering(kind.name.upper(), x=1010, y=y - 4)]
    drawn += [
        f"1 w 20 20 1160 760 re S 880 20 300 100 re S {_LEFT} {_BOTTOM} {_COLUMNS * _CELL} {_ROWS * _CELL} re S",
        lettering("EACH SYMBOL IS ONE UNIT. POSITIONS ARE DIAGRAMMATIC. DO NOT SCALE.", x=60, y=130),
        lettering(project.upper(), x=60, y=50),
        lettering("TITLE: LAYOUT PLAN", "", f"DRAWING NO: {number}", x=900, y=90),
    ]
    return pdf_of(" ".join(drawn), size=SIZE)


def _shading(x: int, y: int, side: int) -> str:
    return f"1 0.88 0.6 rg {x} {y} {side} {side} re f 0 g"


def _symbol(shape: str, x: float, y: float) -> str:
    first, *rest = (f"{x + across} {y + up}" for across, up in _SHAPES[shape])
    return f"2 w {first} m {' l '.join(rest)} l s"
