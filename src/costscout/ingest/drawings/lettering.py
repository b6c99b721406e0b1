"""A line of text on a page, at any angle. Lengths are pixels of the page's picture, from its top left."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from costscout.bundles.regions import enclosing

Grey = NDArray[np.uint8]
"""A picture, row by row, with 255 for white."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        return cls(*enclosing(boxes))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def pixels(self) -> tuple[slice, slice]:
        """For indexing a picture."""
        left, top, right, bottom = (max(round(edge), 0) for edge in self)
        return slice(top, bottom), slice(left, right)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def distance(self, other: "Box") -> float:
        across = max(self.left - other.right, other.left - self.right, 0)
        return math.hypot(across, max(self.top - other.bottom, other.top - self.bottom, 0))


@dataclass(frozen=True)
class Lettering:
    text: str
    x: float
    y: float
    """With `x`, its middle."""
    length: float
    height: float
    """About that of its capitals."""
    angle: float = 0
    """Degrees clockwise from level, so -90 reads upwards."""
    confidence: float | None = None
    """From 0 to 1 if it was read by OCR, and None if the file states the text."""
    wraps: bool = False
    """It is a whole note of several lines, and `height` is the note's."""

    @classmethod
    def filling(cls, box: Box, text: str = "", angle: float = 0, confidence: float | None = None) -> "Lettering":
        """`box` is as seen with the page turned by `angle`."""
        return cls(text, *turned(box.x, box.y, -angle), box.width, box.height, angle, confidence)

    @cached_property
    def box(self) -> Box:
        cos, sin = abs(math.cos(math.radians(self.angle))), abs(math.sin(math.radians(self.angle)))
        across, down = (self.length * cos + self.height * sin) / 2, (self.length * sin + self.height * cos) / 2
        return Box(self.x - across, self.y - down, self.x + across, self.y + down)

    def level(self, angle: float) -> Box:
        """Its box with the page turned so that text at `angle` lies level."""
        x, y = turned(self.x, self.y, angle)
        return Box(x - self.length / 2, y - self.height / 2, x + self.length / 2, y + self.height / 2)


def turned(x: float, y: float, angle: float) -> tuple[float, float]:
    """How far a point lies along text at `angle`, and how far below it."""
    cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    return x * cos + y * sin, y * cos - x * sin
