"""Which converter reads which file."""

from enum import StrEnum
from pathlib import PurePosixPath


class Format(StrEnum):
    """Each value but `ITEMS` and `ZIP` names a module of `converters`."""

    PDF = "pdf"
    WORD = "word"
    SLIDES = "slides"
    WORKBOOK = "workbook"
    DELIMITED = "delimited"
    HTML = "html"
    MAIL = "mail"
    MARKDOWN = "markdown"
    TEXT = "text"
    PICTURE = "picture"
    ITEMS = "items"
    """An exchange format for bills of quantities. Its items are all that it has to read."""
    ZIP = "zip"

    @property
    def is_binary(self) -> bool:
        return self in (Format.PDF, Format.WORD, Format.SLIDES, Format.WORKBOOK, Format.PICTURE, Format.ZIP)


_SUFFIXES = {
    Format.PDF: ".pdf",
    Format.WORD: ".docx .docm .dotx .doc .odt .rtf .odp .ppt",
    Format.SLIDES: ".pptx .pptm .ppsx",
    Format.WORKBOOK: ".xlsx .xlsm .xlsb .xls .ods",
    Format.DELIMITED: ".csv .tsv",
    Format.HTML: ".html .htm .xhtml",
    Format.MAIL: ".eml",
    Format.MARKDOWN: ".md .markdown",
    Format.TEXT: ".txt",
    Format.PICTURE: ".png .jpg .jpeg .tif .tiff",
    Format.ITEMS: ".bc3 .xml .x81 .x82 .x83 .x84 .x85 .x86",
    Format.ZIP: ".zip",
}
_FORMATS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_ADVICE = {
    ".msg": "save it as .eml",
    **dict.fromkeys((".7z", ".rar", ".tar", ".gz", ".tgz"), "unpack it first"),
    **dict.fromkeys((".dwg", ".dxf", ".dgn"), "print it to PDF"),
    **dict.fromkeys((".d81", ".d83", ".d84", ".d86", ".p83", ".p84", ".p86"), "export it as GAEB XML"),
}


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def format_of(name: str) -> Format | None:
    return _FORMATS.get(suffix_of(name))


def why_unknown(name: str) -> str:
    advice = _ADVICE.get(suffix_of(name))
    return "unknown file type" + (f"; {advice}" if advice else "")
