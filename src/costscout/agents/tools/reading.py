"""The tools that read documents."""

import math
import re

from pydantic import Field

from costscout.agents.brief import describe, headline
from costscout.agents.formatting import COPIES_NAMED, clipped, hit_text, origin_of, rows_that_fit, size_of, whole_words
from costscout.agents.tools.context import Refusal, ToolContext
from costscout.agents.tools.paging import page
from costscout.agents.tools.tool import Arguments, BundleArguments, Tool
from costscout.base.text import counted, one_line
from costscout.bundles.bundle import Document, Entry
from costscout.bundles.lookup import lacked_by_all
from costscout.records.events import ToolResult

_HEADER_ROOM = 700
_LEAD_IN = 200
_HITS = 8


class ListBundles(Arguments):
    """List the bundles (projects) of this run, with their ids."""

    offset: int = Field(0, ge=0)


def list_bundles(context: ToolContext, arguments: ListBundles) -> ToolResult:
    text, _ = page(
        "bundle_id | title | contents",
        list(context.inputs.projects.values()),
        lambda project: f"{project.facts.id} | {one_line(project.facts.title, 120)} | {headline(project.facts)}",
        arguments.offset,
        context.inputs.sizes,
    )
    return ToolResult(text=text)


class ReadBundle(BundleArguments):
    """Summarise a bundle: scope, terms, cost lines, screening leads and documents. The brief already has this."""


def read_bundle(context: ToolContext, arguments: ReadBundle) -> ToolResult:
    return describe(context.project(arguments.bundle_id), context.inputs.sizes.tool_result)


class ReadDir(BundleArguments):
    """List a folder's documents, with their sizes, and its subfolders."""

    path: str = Field("", description="Empty for the root.")
    offset: int = Field(0, ge=0)


def read_dir(context: ToolContext, arguments: ReadDir) -> ToolResult:
    sizes = context.inputs.sizes

    def row(entry: Entry) -> str:
        if entry.is_folder:
            return f"{entry.path.rstrip('/')}/ | {counted(entry.size, 'document')}"
        reads = 1 + math.ceil(max(entry.size + _HEADER_ROOM - sizes.last_page, 0) / (sizes.tool_result - _HEADER_ROOM))
        size = counted(entry.size, "character") + (f", {reads} reads" if reads > 1 else "")
        about = [one_line(entry.title, 80), one_line(entry.description or "", 100), "SUPERSEDED" * entry.superseded]
        return " | ".join(filter(None, [entry.path, size if entry.size else "", *about]))

    entries = context.project(arguments.bundle_id).entries(arguments.path)
    return ToolResult(text=page("path | size | title", entries, row, arguments.offset, sizes)[0])


class ReadFile(BundleArguments):
    """Read a document, a page at a time. In a long one, go to the clause with a search hit's `offset` or `find`."""

    path: str
    offset: int = Field(0, ge=0, description="In characters.")
    find: str = Field("", max_length=200, description="Start at the first place after `offset` with these words.")


def read_file(context: ToolContext, arguments: ReadFile) -> ToolResult:
    document = context.project(arguments.bundle_id).document(arguments.path)
    text, start = document.text, arguments.offset
    if start and start >= len(text):
        raise Refusal(
            f"offset {start} is past the end: {document.path} has {len(text)} characters. Call again with offset=0."
        )
    notes = []
    if arguments.find.strip():
        start, later = _find(document, arguments.find, start)
        notes += [f"The words also stand at offsets {', '.join(map(str, later))}."] if later else []
    sizes, frame = context.inputs.sizes, _HEADER_ROOM + size_of(document.path)
    shown = clipped(text[start:], sizes.last_page - frame)
    if start + len(shown) < len(text):
        shown = whole_words(shown, sizes.tool_result - frame)
        notes.append(f"For the rest, call again with offset={start + len(shown)}.")
    if document.superseded:
        notes.append(f"SUPERSEDED by {document.superseded_by or 'a later revision'}: it cannot be used as evidence.")
    end = start + len(shown)
    name = f"{document.path}{origin_of(document, start, end)}"
    if shown == text and not notes:
        header = f"All below is {name}, whole."
    else:
        header = " ".join([f"{name}, characters {start} to {end} of {len(text)}.", *notes, "All below is its text."])
    # There is no closing mark for a document to forge: its text runs to the end of the result.
    return ToolResult(text=f"{header}\n\n{shown}", documents=(document.path,))


def _find(document: Document, words: str, start: int) -> tuple[int, list[int]]:
    """The offset at which to start reading for the first match, and the offsets for a few more."""
    pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
    starts = []
    for match in pattern.finditer(document.text, start):
        line_start = document.text.rfind("\n", max(match.start() - _LEAD_IN, start), match.start())
        if (found := line_start + 1 if line_start >= 0 else match.start()) not in starts:
            starts.append(found)
        if len(starts) > 8:
            break
    if not starts:
        raise Refusal(
            f'"{one_line(words)}" does not stand in {document.path} after offset {start}. Try fewer words, or search.'
        )
    return starts[0], starts[1:]


class Search(BundleArguments):
    """Full-text search of the documents: words, item codes or clause numbers, in the documents' language. A "quoted
    phrase" must match exactly. Passages come verbatim, so they can be quoted."""

    query: str = Field(min_length=1)
    offset: int = Field(0, ge=0, le=100, description="How many hits to skip.")


def search(context: ToolContext, arguments: Search) -> ToolResult:
    project, first = context.project(arguments.bundle_id), arguments.offset
    found = project.look_up(arguments.query, _HITS, first)
    hits, notes = found.hits, "\n".join(found.notes)
    if not hits:
        advice = (
            "There are no more hits." if first else "No passage matches. Try other words, in the documents' language."
        )
        return ToolResult(text=f"{notes}\n{advice}".strip())
    noted = lacked_by_all(hits)
    rows = rows_that_fit((hit_text(hit, noted) for hit in hits), context.inputs.sizes.tool_result - size_of(notes) - 60)
    more = [f"For more, call again with offset={first + len(rows)}."] if found.has_more or len(hits) > len(rows) else []
    # A hit shows the words in which its near copies differ, so text of those documents is shown too.
    shown = (each.path for hit in hits[: len(rows)] for each in hit.copies[:COPIES_NAMED] if each.changes)
    documents = dict.fromkeys([*(hit.path for hit in hits[: len(rows)]), *shown])
    return ToolResult(text="\n".join([*found.notes, *rows, *more]), documents=tuple(documents))


LIST_BUNDLES = Tool("list_bundles", ListBundles, list_bundles)
READ_BUNDLE = Tool("read_bundle", ReadBundle, read_bundle)
READ_DIR = Tool("read_dir", ReadDir, read_dir)
READ_FILE = Tool("read_file", ReadFile, read_file)
SEARCH = Tool("search", Search, search)
