"""Drawing sheets made on the spot. Positions are points from the top left of the sheet as it is displayed."""

import io

import cv2
import numpy as np
import pypdfium2

from costscout.bundles.folding import fold_document
from costscout.bundles.quotes import find_quote, fold_quote
from costscout.bundles.sheets import place_of_span

WIDTH, HEIGHT = 1224, 792


def text(x, y, *lines, size=8, upright=False):
    turn = "0 1 -1 0" if upright else "1 0 0 1"
    shown = " T* ".join(f"<{line.encode('latin-1').hex()}> Tj" for line in lines)
    return f"BT /F {size} Tf {size * 1.25} TL {turn} {x} {HEIGHT - y} Tm {shown} ET"


def frame(x, y, width, height):
    return f"{x} {HEIGHT - y - height} {width} {height} re S"


def grid(x, y, widths, rows):
    lefts = np.cumsum([x, *widths])
    return "\n".join(
        f"{frame(left, y + 14 * number, width, 14)} {text(left + 2, y + 14 * number + 10, cell)}"
        for number, row in enumerate(rows)
        for left, width, cell in zip(lefts, widths, row, strict=False)
    )


def title_block(number, title, revision=""):
    cells = ((660, "SHEET TITLE", title), (695, "DRAWING NO.", number), (730, "REV.", revision))
    return "\n".join(
        f"{frame(1040, y, 160, 35)} {text(1043, y + 8, label, size=5)} {text(1050, y + 25, value, size=10)}"
        for y, label, value in cells
    )


def outlined(*content):
    """The same marks as paths, so that the file states no text."""
    outlines, _ = cv2.findContours((_rendered(content, 5) < 128).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    paths = (
        " l ".join(f"{x / 5} {HEIGHT - y / 5}" for x, y in each[:, 0]).replace(" l ", " m ", 1)
        for each in outlines
        if len(each) > 2
    )
    return " l h\n".join(paths) + " l h f*"


def pasted(*content):
    """The same marks as a picture."""
    pixels = _rendered(content, 3)
    x, y, width, height = cv2.boundingRect(255 - pixels)
    place = f"{width / 3} 0 0 {height / 3} {x / 3} {HEIGHT - (y + height) / 3} cm"
    digits = pixels[y : y + height, x : x + width].tobytes().hex()
    return f"q {place} BI /W {width} /H {height} /BPC 8 /CS /G /F /AHx ID {digits}> EI Q"


def annotation(x, y, width, height, wording, author="AutoCAD SHX Text"):
    area = f"{x} {HEIGHT - y - height} {x + width} {HEIGHT - y}"
    return f"<</Subtype/Square/Border[0 0 0]/Rect[{area}]/T({author})/Contents({wording})>>"


def sheets(*pages, turned=False):
    """A page is a list of marks and annotations. `turned` stores it on its side, as plotters do."""
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    paper = f"/MediaBox[0 0 {HEIGHT} {WIDTH}]/Rotate 90" if turned else f"/MediaBox[0 0 {WIDTH} {HEIGHT}]"
    for page in pages:
        content = f"0 1 -1 0 {HEIGHT} 0 cm\n" * turned + "\n".join(each for each in page if each[0] != "<")
        notes = "".join(each for each in page if each[0] == "<")
        objects.append(f"<</Length {len(content)}>>stream\n{content}\nendstream")
        objects.append(
            f"<</Type/Page/Parent 2 0 R{paper}/Resources<</Font<</F 3 0 R>>>>/Annots[{notes}]"
            f"/Contents {len(objects)} 0 R>>"
        )
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    file = io.BytesIO()
    pypdfium2.PdfDocument(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode()).save(file)
    return file.getvalue()


def _rendered(content, scale):
    return np.array(pypdfium2.PdfDocument(sheets(content))[0].render(scale, grayscale=True).to_numpy())


def place_of_quote(document, quote):
    """Where its first occurrence is printed, matched as evidence is."""
    spans = find_quote(fold_document(document.text), fold_quote(quote))
    return next(filter(None, (place_of_span(document, *span) for span in spans)), None)
