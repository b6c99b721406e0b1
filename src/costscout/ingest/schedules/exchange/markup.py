"""Reading XML without entities or network access, and without regard to namespaces, which change with each version."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.ingest.schedules.exchange.conventions import damaged, number_at

__all__ = ["Element", "is_yes", "number", "parse", "root_name", "value"]


def _events(path: Path, event: str) -> Iterator[tuple[str, Element]]:
    with path.open("rb") as file:
        yield from etree.iterparse(
            file, (event,), resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
        )


def _local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def root_name(path: Path) -> str | None:
    """The name of the root element, or None if the file is not XML. Only the start of the file is read."""
    try:
        return _local_name(next(_events(path, "start"))[1])
    except (etree.XMLSyntaxError, StopIteration):
        return None


def parse(path: Path, name: str) -> Element:
    try:
        for _, element in _events(path, "end"):
            element.tag = _local_name(element)
    except (etree.XMLSyntaxError, ValueError) as error:
        raise damaged(name, error) from None
    if any(True for _ in element.iter(etree.Entity)):
        raise UserError(f"{name} uses XML entities, which are not read: export it without them")
    return element


def value(element: Element | None, path: str) -> str:
    return "" if element is None else one_line(element.findtext(path) or "")


def is_yes(text: str | None) -> bool:
    return (text or "").casefold() in ("yes", "true", "1", "ja", "j")


def number(element: Element | None, path: str, name: str) -> Decimal | None:
    text = value(element, path)
    return number_at(f"{name}, line {element.sourceline}, {path}", text) if text and element is not None else None
