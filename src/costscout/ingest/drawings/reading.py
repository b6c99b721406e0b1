"""Reading one page from its picture: whether it is a drawing sheet, and what it says."""

import io
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace

import cv2
import numpy as np
import pypdfium2
from PIL import Image, ImageOps

from costscout.base.errors import Unreadable
from costscout.base.text import one_line
from costscout.bundles.pictures import flattened, open_picture
from costscout.ingest.converters import ocr
from costscout.ingest.drawings.blocks import arrange
from costscout.ingest.drawings.lettering import Box, Grey, Lettering
from costscout.ingest.drawings.lines import join_pieces
from costscout.ingest.drawings.pages import SMALLEST_SHEET, PageJob, PageReading, TextBlock
from costscout.ingest.drawings.pdf_content import PageContent, pdf_content
from costscout.ingest.drawings.printout import lay_out
from costscout.ingest.drawings.recognition import recognise
from costscout.ingest.drawings.revision_table import revision_note
from costscout.ingest.drawings.rulings import Rulings
from costscout.ingest.drawings.title_block import read_title_block
from costscout.ingest.revisions import revision_in_name

_LEGIBLE, _LEGIBLE_IF_SHORT = 0.75, 0.85
_FEWEST_ON_SHEET, _FEWEST_ON_PAGE = 60, 12  # Characters.
_MOST_ILLEGIBLE = 0.3  # Of the length of the lines that were found.
_ARTWORK = 0.001  # Of the page's pixels: more ink than that, apart from text and straight rules, is a drawing.
_LEAST_PIXELS, _MOST_PIXELS = 4e6, 36e6
_ACCENTED = re.compile("[À-ÅÇ-ÏÑ-ÖÙ-Ýà-åç-ïñ-öù-ýĀ-ž]")
_MISREADINGS = (
    (re.compile(r"(?<= )0(?=[A-Z]+\b)"), "O"),
    (re.compile(r"(?<=\d)O(?=x?\d)"), "0"),
    (re.compile(r"_+(?![^ ]*[\\/.@_])"), " "),  # A line that passes under a space, but not in a path or an address.
    (re.compile(r'(?<=\d")[0oO](?= |$)'), "ø"),
    (re.compile(r'(?<=\d"ø)(?=[A-Z])'), " "),
    (re.compile(r'^-(?=[^\W\d]|[\d.]+"ø)|^\|+|\|+$'), ""),  # The end of a leader, or a rule.
)
_FIGURE = re.compile(r"\b(?=O[.,]|\d)[\dO.,]*\d[\dO.,]*(?![^\W\d])")
_RINGS = re.compile(r"[0Oo\W]+")
_IDEOGRAPH = re.compile("[\u2e80-\ud7ff]")


def read_page(job: PageJob) -> PageReading:
    """Reads the page. A fault in it is reported in the result, and never raised."""
    cv2.setNumThreads(0)  # Pages run side by side.
    try:
        return _read(job, _from_pdf(job) if job.is_pdf else _from_picture(job))
    except Unreadable as error:
        return PageReading(problem=str(error))
    except Exception as error:  # noqa: BLE001 (each library has its own ways to fail on a damaged page)
        detail = str(error).replace(str(job.path), job.name)
        return PageReading(problem=f"could not be looked at ({one_line(detail, 120) or type(error).__name__})")


def _from_pdf(job: PageJob) -> PageContent:
    with pypdfium2.PdfDocument(job.path) as document:
        return pdf_content(document[job.page - 1], trust_text=job.trust_text)


def _from_picture(job: PageJob) -> PageContent:
    with open_picture(job.path) as file:
        file.seek(job.page - 1)
        image = flattened(ImageOps.exif_transpose(file))
        dpi = float(file.info.get("dpi", (0,))[0])  # A camera states 72, whatever it saw.
    pixels = image.width * image.height
    scale = min(math.sqrt(min(max(pixels, _LEAST_PIXELS), _MOST_PIXELS) / pixels), 3)
    picture = np.array(ImageOps.scale(image.convert("L"), scale), np.uint8)
    return PageContent(
        picture, Rulings(picture), [], picture, is_large=dpi >= 150 and max(image.size) / dpi * 72 >= SMALLEST_SHEET
    )


def _read(job: PageJob, page: PageContent) -> PageReading:
    if job.is_scan and not page.is_large and ocr.is_wanted():
        return _by_tesseract(page.rest)
    rulings = page.rulings
    has_ink = bool(((page.rest < 200) & (rulings.mask == 0)).any())
    found = recognise(page.rest, rulings) if has_ink else []
    read = _legible(found)
    if _is_only_artwork(read, page.stated):
        read = []
    lines = join_pieces([*page.stated, *read], rulings)
    whole = Box(0, 0, *page.picture.shape[::-1])
    title_block = read_title_block(lines, rulings, whole, job.name)
    is_illegible = _illegible_share(found, page.stated) > _MOST_ILLEGIBLE
    if not _is_sheet(job, page, title_block.number, lambda: _artwork(page, read) > _ARTWORK):
        is_bare = has_ink and sum(len(line.text) for line in lines) < _FEWEST_ON_PAGE
        layout = lay_out(join_pieces(read, rulings))
        return PageReading(layout=layout, by_ocr=bool(read), little_read=is_bare or is_illegible)
    blocks = tuple(
        TextBlock(
            tuple(text for text, _ in paragraph.rows),
            tuple(_region(box.grown(min(paragraph.height, 30) / 4), whole) for _, box in paragraph.rows),
        )
        for paragraph in arrange(lines, rulings)
    )
    body = sum(len(line.text) for line in lines if line.y < 0.85 * whole.height and line.x < 0.88 * whole.width)
    note = revision_note(lines, title_block.revision or revision_in_name(job.name))
    is_little = body < _FEWEST_ON_SHEET or is_illegible
    return PageReading(title_block, blocks, by_ocr=bool(read), little_read=is_little, revision_note=note)


def _is_sheet(job: PageJob, page: PageContent, number: str, is_drawn: Callable[[], bool]) -> bool:
    """Whether the page is a drawing sheet.

    Size is not enough: bid tabulations are printed large too, and number their sheets. And any scan has specks that
    look drawn.
    """
    is_drawing_number = bool(number) and not number.isdigit()
    if page.is_large:
        return page.is_from_cad or is_drawing_number or ((bool(number) or not job.is_scan) and is_drawn())
    height, width = page.picture.shape
    return page.is_from_cad or (is_drawing_number and width > height and is_drawn())


def _by_tesseract(picture: Grey) -> PageReading:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG", compress_level=1)
    text = ocr.recognise(file.getvalue())
    is_bare = bool(picture.min() < picture.max()) and len("".join(text.split())) < _FEWEST_ON_PAGE
    return PageReading(layout=text, by_ocr=bool(text.strip()), little_read=is_bare)


def _legible(found: Sequence[Lettering]) -> list[Lettering]:
    """The lines that were read with confidence, with common misreadings mended.

    OCR takes manholes and hatching for Chinese, and specks for accents. So those stay only if the page's words have
    them.
    """
    words = "".join(line.text for line in found if len(line.text) > 3)
    has_ideographs = len(_IDEOGRAPH.findall(words)) > len(words) / 10
    has_accents = len(_ACCENTED.findall(words)) > len(words) / 400

    def mended(text: str) -> str:
        text = text if has_ideographs else _IDEOGRAPH.sub(" ", text)
        text = text if has_accents else _ACCENTED.sub(lambda letter: unicodedata.normalize("NFD", letter[0])[0], text)
        for misreading, meant in _MISREADINGS:
            text = misreading.sub(meant, text)
        return " ".join(_FIGURE.sub(lambda figure: figure[0].replace("O", "0"), text).split())

    found = [replace(line, text=mended(line.text)) for line in found]
    return [
        line
        for line in found
        if re.search(r"\w", line.text)
        and (line.confidence or 0) >= (_LEGIBLE if len(line.text) > 2 else _LEGIBLE_IF_SHORT)
    ]


def _is_only_artwork(read: Sequence[Lettering], stated: Sequence[Lettering]) -> bool:
    """Whether, beside real text, OCR found only shapes that look like letters, such as trees or a row of bays."""
    tallest = max((line.height for line in stated if not line.wraps), default=None)
    return tallest is not None and all(
        len(line.text) < 2 or (line.height > 2 * tallest and _RINGS.fullmatch(line.text)) for line in read
    )


def _illegible_share(found: Sequence[Lettering], stated: Sequence[Lettering]) -> float:
    lines = [line for line in found if line.length > 4 * line.height]
    lost = sum(line.length for line in lines if (line.confidence or 0) < _LEGIBLE)
    return lost / max(sum(line.length for line in (*lines, *stated)), 1)


def _artwork(page: PageContent, read: Sequence[Lettering]) -> float:
    ink = (page.picture < 200) & (page.rulings.mask == 0)
    for line in (*page.stated, *read):
        ink[line.box.grown(line.height / 2).pixels] = False
    return float(np.count_nonzero(ink) / ink.size)


def _region(box: Box, page: Box) -> tuple[float, float, float, float]:
    return box.left / page.width, box.top / page.height, box.right / page.width, box.bottom / page.height
