"""The two neural networks that come with RapidOCR: one finds lines of text, and one reads a line.

They are run directly. RapidOCR's own pipeline reads from the small picture in which it searches, pads every line to the
longest of its batch, and cannot be told where a table's cells are.
"""

import os
from functools import cache
from importlib.resources import files
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from costscout.ingest.drawings.lettering import Grey

LINE_HEIGHT = 48
_TILE, _OVERLAP, _STRIDE = 448, 32, 32  # Small tiles fit the processor's cache, and blank ones cost nothing.
_PAPER = 200
_FAINT, _FAINTEST = 0.1, 0.01
# The network shares its vote among the forms of one sign, so that none of them wins and the sign is lost.
_FORMS = {"ø": "φΦϕ∅⌀", "x": "×", '"': "“”″＂", "'": "‘’′´`", "-": "–—−－", ":": "：", ",": "，", "(": "（", ")": "）"}


def text_map(picture: Grey) -> NDArray[np.float32]:
    """For each pixel, the chance that it lies in the core of a line of text."""
    chances = np.zeros(picture.shape, np.float32)
    padded = np.pad(picture, (_OVERLAP, _OVERLAP + _STRIDE), constant_values=255)
    for top, left in product(range(0, picture.shape[0], _TILE), range(0, picture.shape[1], _TILE)):
        ink = picture[top : top + _TILE, left : left + _TILE] < _PAPER
        x, y, width, height = cv2.boundingRect(ink.view(np.uint8))
        if width:
            x, y = x + left, y + top
            tile = padded[y : y + _with_overlap(height), x : x + _with_overlap(width)]
            found = _run("det", tile)[0]
            chances[y : y + height, x : x + width] = found[_OVERLAP:, _OVERLAP:][:height, :width]
    return chances


def read_line(strip: Grey) -> tuple[str, float]:
    """The text of a level strip of `LINE_HEIGHT`, and the mean confidence in its characters."""
    chances = _run("rec", strip)
    for usual, others in _look_alikes():
        chances[:, usual] += chances[:, others].sum(axis=1)
        chances[:, others] = 0
    best = chances.argmax(axis=1)
    alphabet = _alphabet()
    diameter = alphabet.index("ø")  # Rare in what the network learnt from, and everywhere on a drawing.
    is_inches = best == alphabet.index('"')
    follows_inches = np.roll(is_inches, 1) | np.roll(is_inches, 2)
    best[(best == 0) & (chances[:, diameter] > np.where(follows_inches, _FAINTEST, _FAINT))] = diameter
    steps = np.flatnonzero((best != 0) & (best != np.r_[0, best[:-1]]))  # A letter spans steps, and 0 parts letters.
    text = "".join(alphabet[letter] for letter in best[steps])
    return text.strip(), float(chances[steps, best[steps]].mean()) if text.strip() else 0.0


def _with_overlap(length: int) -> int:
    return -(-length // _STRIDE) * _STRIDE + 2 * _OVERLAP


def _run(network: str, picture: Grey) -> NDArray[np.float32]:
    channels = np.repeat((picture.astype(np.float32) / 127.5 - 1)[None, None], 3, axis=1)
    result: NDArray[np.float32] = _session(network).run(None, {"x": channels})[0][0]
    return result


@cache
def _alphabet() -> list[str]:
    return ["", *_session("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " "]


@cache
def _look_alikes() -> list[tuple[int, list[int]]]:
    alphabet = _alphabet()
    return [
        (alphabet.index(usual), [alphabet.index(form) for form in forms if form in alphabet])
        for usual, forms in _FORMS.items()
    ]


@cache
def _session(network: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Or ONNX Runtime reports to its maker, from the moment that it loads.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # Pages run side by side, which is faster than its threads.
    return onnxruntime.InferenceSession(str(files("rapidocr") / "models" / f"PP-OCRv6_{network}_small.onnx"), options)
