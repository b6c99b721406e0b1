"""Markdown, which is kept as it is written."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from costscout.ingest.converters.text import read_text
from costscout.ingest.passages import Extraction, Passage

_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")
_TABLE_RULE = re.compile(r"[ :|-]+")


def extract(path: Path, encoding: str | None) -> Extraction:
    text, notices = read_text(path, encoding)
    lines = text.split("\n")
    return Extraction([replace(passage, place=f"line {number}") for number, passage in parse(lines)], notices=notices)


def parse(lines: list[str]) -> Iterator[tuple[int, Passage]]:
    """Each heading, paragraph and table row, with the number of its first line."""
    for number, block in _blocks(lines):
        if heading := _HEADING.match(block[0]):
            yield number, Passage(heading[2].rstrip(), level=len(heading[1]))
        elif len(block) > 2 and "|" in block[1] and _TABLE_RULE.fullmatch(block[1]):
            head = "\n".join(block[:2])
            yield number, Passage(head)
            yield from ((line, Passage(row, table_head=head)) for line, row in enumerate(block[2:], number + 2))
        else:
            yield number, Passage("\n".join(block))


def _blocks(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    block: list[str] = []
    fence = ""
    for number, line in enumerate(lines, 1):
        if (mark := _FENCE.match(line)) and (not fence or mark[1].startswith(fence)):
            fence = "" if fence else mark[1]
        is_heading = not fence and _HEADING.match(line)
        if block and not fence and (is_heading or not line.strip()):
            yield number - len(block), block
            block = []
        if is_heading:
            yield number, [line]
        elif fence or line.strip():
            block.append(line.rstrip())
    if block:
        yield len(lines) + 1 - len(block), block
