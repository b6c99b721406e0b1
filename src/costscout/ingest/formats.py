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


GAEB_BIDS = frozenset({".d84", ".p84", ".x84", ".x84z"})
GAEB_TENDERS = frozenset({".d83", ".p83", ".x83", ".x83z", ".d86", ".p86", ".x86", ".x86ze", ".x86zr"})
"""A GAEB bid holds prices only, and takes its texts and quantities from one of these tenders or orders."""
GAEB_SUFFIXES = GAEB_BIDS | GAEB_TENDERS | {f".{version}8{phase}" for version in "dpx" for phase in "125"}
EXCHANGE_SUFFIXES = GAEB_SUFFIXES | {".bc3", ".xml"}

_AS_WORKBOOK = "which is not read; export the priced bill as a workbook"
UNREAD_SCHEDULES = {
    ".onlv": f"an ÖNORM A 2063 file, {_AS_WORKBOOK}",
    **dict.fromkeys((".crbx", ".01s", ".e1s"), f"a SIA 451 file, {_AS_WORKBOOK}"),
    **dict.fromkeys((".xpwe", ".pwe"), f"a PriMus file, {_AS_WORKBOOK}"),
    **dict.fromkeys((".presto", ".pzh"), "a Presto file, which is not read; export it as BC3"),
    **dict.fromkeys((".x31", ".d11"), "a GAEB or REB take-off, which is not read; it holds no prices"),
    **dict.fromkeys((".x89", ".p89"), "a GAEB invoice, which is not read; use the order (X86)"),
}
"""What a file with each suffix is, and what can be done about it."""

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
    Format.ITEMS: " ".join(EXCHANGE_SUFFIXES),
    Format.ZIP: ".zip",
}
_FORMATS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_ADVICE = {
    ".msg": "save it as .eml",
    **dict.fromkeys((".7z", ".rar", ".tar", ".gz", ".tgz"), "unpack it first"),
    **dict.fromkeys((".dwg", ".dxf", ".dgn"), "print it to PDF"),
}


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def format_of(name: str) -> Format | None:
    return _FORMATS.get(suffix_of(name))


def why_unknown(name: str) -> str:
    advice = _ADVICE.get(suffix_of(name))
    return UNREAD_SCHEDULES.get(suffix_of(name)) or "unknown file type" + (f"; {advice}" if advice else "")
