"""Web pages."""

import warnings
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup, UnusualUsageWarning
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from costscout.base.decoding import decode
from costscout.ingest.converters import markdown
from costscout.ingest.passages import Extraction, Passage, picture, placed_by_clause

# markdownify knows no layout for these, and would run their words together.
_BLOCKS = ["title", "header", "footer", "nav", "aside", "main", "address", "details", "summary", "center", "legend"]


def extract(path: Path, encoding: str | None) -> Extraction:
    data = path.read_bytes()
    declared = EncodingDetector.find_declared_encoding(data, is_html=True)
    # A declaration that can be read byte by byte is not in UTF-16, whatever it says.
    text, notices = decode(data, encoding, declared=None if (declared or "").startswith("utf") else declared)
    return Extraction(list(placed_by_clause(parse(text))), notices=notices)


def parse(html: str) -> Iterator[Passage]:
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup(html, "lxml")
    for block in page.find_all(_BLOCKS):
        block.name = "div"
    for image in page.find_all("img"):
        image.replace_with(picture(str(image.get("alt", ""))))
    for line_break in page.select("h1 br, h2 br, h3 br, h4 br, h5 br, h6 br"):
        line_break.replace_with(" ")
    for power in page.find_all("sup"):
        power.string = _superscript(power.get_text())
    for cell in page.find_all(["td", "th"]):
        for text in cell.find_all(string=lambda text: "|" in (text or "")):
            text.replace_with(text.replace("|", "\\|"))
    converter = MarkdownConverter(
        heading_style="atx",
        bullets="-",
        escape_asterisks=False,
        escape_underscores=False,
        table_infer_header=True,
        strip=["a", "b", "strong", "i", "em"],
    )
    return (passage for _, passage in markdown.parse(converter.convert_soup(page).splitlines()))


def _superscript(text: str) -> str:
    """`10<sup>2</sup>` must not read as 102."""
    return text.translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
