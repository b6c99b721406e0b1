"""A document's markdown as a page: headings and tables, but no markup, link or picture of its own."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markupsafe import Markup

from costscout.base.text import printable
from costscout.reports.quotations import INGEST_TAGS, without_tags

_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # Unicode keeps these for a program's own use.
# Marking whole stretches would break the tables that they run through.
_PHRASE = re.compile(INGEST_TAGS + r"|&\w+;|([^\W_](?:(?:[^\W_]|[ ,.;:'’\"%/()-])*[^\W_])?)")
_PART = 60_000


def parts_of(text: str) -> list[tuple[int, int]]:
    """Where each screenful starts and ends: at a paragraph's end if there is one."""
    parts, start = [], 0
    while len(text) - start > _PART:
        breaks = (text.rfind(each, start + _PART // 2, start + _PART) for each in ("\n\n", "\n"))
        parts.append((start, start := next((at for at in breaks if at > 0), start + _PART)))
    return [*parts, (start, len(text))]


def as_html(text: str, marked: tuple[int, int] = (0, 0)) -> Markup:
    """The stretch `marked` is highlighted, and has the id `marked`."""
    text = re.sub(f"[{_OPEN}{_CLOSE}]", "\ufffd", text)
    start, end = (max(edge, 0) for edge in marked)
    middle = _PHRASE.sub(lambda found: f"{_OPEN}{found[1]}{_CLOSE}" if found[1] else found[0], text[start:end])
    html: str = _markdown().render(printable(without_tags(text[:start] + middle + text[end:])))
    html = html.replace(_OPEN, '<mark id="marked">', 1).replace(_OPEN, "<mark>").replace(_CLOSE, "</mark>")
    return Markup(html)  # The parser has escaped all of the text.


@cache
def _markdown() -> MarkdownIt:
    """Without lists, which would number clauses anew."""
    parser = MarkdownIt("zero", {"html": False, "breaks": True})
    return parser.enable(["heading", "table", "emphasis", "escape", "entity", "newline", "blockquote", "hr"])
