"""The YAML header of a document, read as tolerantly as the Open Knowledge Format asks."""

import re
from dataclasses import dataclass, field
from typing import Any

from costscout.base.text import one_line

_HEADER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_NULLS = ("", "~", "null", "Null", "NULL")
_MAX_CHARACTERS = 65_536
_MAX_DEPTH = 32


@dataclass(frozen=True, slots=True)
class FrontMatter:
    keys: dict[str, Any] = field(default_factory=dict)
    problem: str | None = None
    """Why a header was taken for ordinary text."""

    def text(self, key: str) -> str:
        """The key's value, or the first of several, on one line; empty when absent."""
        return _first_text(self.keys.get(key))

    @property
    def source(self) -> str:
        """The original file that the document was made from."""
        sources = self.keys.get("sources")
        entries = sources if isinstance(sources, list) else [sources]
        resources = [_first_text(entry.get("resource")) for entry in entries if isinstance(entry, dict)]
        named = [resource for resource in resources if resource]
        return named[0] if len(named) == 1 else ""  # With several, nothing says which one a passage is from.


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    """The header and the body. A header that cannot be read stays in the body, so no text is lost."""
    header = _HEADER.match(text)
    if header is None:
        return FrontMatter(), text
    try:
        return FrontMatter(_load(header[1])), text[header.end() :].lstrip("\n")
    except ValueError as error:
        return FrontMatter(problem=str(error)), text


def _load(header: str) -> dict[str, Any]:
    import yaml

    if len(header) > _MAX_CHARACTERS:
        raise ValueError("is too long")
    # The base loader keeps `no` and `1.10` as written, and shares what an alias names instead of copying it.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        # Loading recurses in C, where deep nesting would end the process. Each level takes one of these marks.
        depth, may_be_deep = 0, sum(map(header.count, "[{-?:")) > _MAX_DEPTH
        for event in yaml.parse(header, loader) if may_be_deep else ():
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise ValueError("is nested too deeply")
        keys = yaml.load(header, loader) if header.strip() else {}
    except yaml.YAMLError as error:
        raise ValueError("is not valid YAML") from error
    if not isinstance(keys, dict):
        raise ValueError("is not a mapping")
    return keys


def _first_text(value: object) -> str:
    if isinstance(value, list) and value:
        value = value[0]
    return one_line(value, 300) if isinstance(value, str) and value not in _NULLS else ""
