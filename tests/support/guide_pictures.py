"""Takes the pictures in docs/images anew, by following the guide: `python -m support.guide_pictures`.

It needs Chromium and LibreOffice. Look at each picture afterwards, since a changed page may need another crop.
"""

import io
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pypdfium2
from PIL import Image, ImageChops, ImageOps

from support.browser import launched
from support.cli import Cli
from support.guide import GUIDE, Screen, follow
from support.server import KEY, Server

IMAGES = GUIDE.parent / "images"
_WIDTH, _SHARPNESS, _MARGIN = 1040, 1.5, 16
# For each picture, the elements at its top and at its bottom.
SCREENS = {
    "decided": ("view", "header", "[id='P4.2']"),
    "own idea": ("own-idea", "main .eyebrow", "#add"),
    "answered": ("question", "[id='Q3.1']", "[id='Q3.1']"),
}
# The same for a file, which is photographed as soon as a command has written it.
FILES = {
    "*bids-*.html": [("bids", ".eyebrow", "ol > li >> nth=1")],
    "study-report.html": [
        ("report", ".eyebrow", "table:has([id='rank-P4.1'])"),
        ("proposal", "[id='P2.1']", "[id='P2.1']"),
    ],
    "study-issue-B.html": [("issue-changes", ".eyebrow", "h2:has-text('issue A') + *")],
}


def save(image, name):
    """With a palette, a picture takes a third of the room."""
    image.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE).save(IMAGES / f"{name}.png", optimize=True)


def photograph(address, content, name, top, bottom):
    """The page is given as `content`, since the answer to a form cannot be fetched again."""
    with launched() as chromium:
        tab = chromium.new_page(viewport={"width": _WIDTH, "height": 900}, device_scale_factor=_SHARPNESS)
        tab.route(lambda url: url == address, lambda route: route.fulfill(body=content, content_type="text/html"))
        tab.goto(address)
        tab.evaluate("document.activeElement.blur(); scrollTo(0, 0)")
        first, last, main = (tab.locator(each).first.bounding_box() for each in (top, bottom, "main"))
        left, above = max(main["x"], 0), max(first["y"] - _MARGIN, 0)
        clip = {"x": left, "y": above, "width": main["width"], "height": last["y"] + last["height"] - above + _MARGIN}
        save(Image.open(io.BytesIO(tab.screenshot(clip=clip, full_page=True))), name)


def print_page(pdf, name):
    """Its first page, without the blank edges."""
    with pypdfium2.PdfDocument(pdf) as document:
        image = document[0].render(scale=_WIDTH * _SHARPNESS / document[0].get_width()).to_pil().convert("RGB")
    save(ImageOps.expand(image.crop(ImageChops.invert(image).getbbox()), _MARGIN, "white"), name)


def print_sheet(workbook, title, name, widths=None):
    """`widths` narrows columns, so that a wide sheet stays legible on a page of the guide."""
    book = openpyxl.load_workbook(workbook, data_only=True)
    for other in set(book.sheetnames) - {title}:
        del book[other]
    for column, width in (widths or {}).items():
        book[title].column_dimensions[column].width = width
    with tempfile.TemporaryDirectory() as folder:
        book.save(Path(folder, "sheet.xlsx"))
        profile = f"-env:UserInstallation={Path(folder).as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", "pdf", "sheet.xlsx"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        print_page(Path(folder, "sheet.pdf"), name)


def main():
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE_", "COSTSCOUT_"))]:
        del os.environ[name]
    # Playwright gets a thread of its own, since its event loop would keep a command from starting.
    with tempfile.TemporaryDirectory() as folder, Server() as server, ThreadPoolExecutor(1) as camera:
        os.environ.update(ANTHROPIC_API_KEY=KEY, COSTSCOUT_CACHE_DIR=str(Path(folder, "cache")))
        cli, waiting = Cli(Path(folder), server.url), dict(FILES)
        for step in follow(cli, server):
            if isinstance(step, Screen):
                if step.name in SCREENS:
                    address = str(step.shown.response.url.copy_with(fragment=None))
                    camera.submit(photograph, address, step.shown.response.content, *SCREENS[step.name]).result()
            elif step.line.startswith("cd "):
                print_page(cli.folder / "tender/drawing-C-101.pdf", "drawing")
                print_sheet(cli.folder / "tender/bids.xlsx", "Bids", "tabulation")
            for pattern in list(waiting):
                for path in cli.folder.glob(f"outbox/{pattern}"):
                    for picture in waiting.pop(pattern):
                        camera.submit(photograph, path.as_uri(), path.read_bytes(), *picture).result()
        assert not waiting, f"the guide wrote no {', '.join(waiting)}"
        widths = {"A": 7, "B": 21, "C": 33, "D": 7, "E": 13, "F": 13, "G": 15, "H": 34}
        print_sheet(cli.folder / "outbox/study-issue-A.xlsx", "Revised bill", "revised-bill", widths)


if __name__ == "__main__":
    main()
