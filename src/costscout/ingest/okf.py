"""Writing a bundle's documents and indexes in the Open Knowledge Format, which calls a document a concept."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from urllib.parse import quote

from pydantic import Field

from costscout.base.file_names import INDEX
from costscout.base.frozen import Frozen
from costscout.base.text import counted, numbered, one_line, printable
from costscout.bundles.document import BY_OCR, SHEET_TYPE
from costscout.bundles.regions import lines_marker
from costscout.ingest.drawings.pages import PageJob, PageReading
from costscout.ingest.passages import Passage
from costscout.ingest.paths import RESERVED, slug
from costscout.ingest.splitting import Part, split

_FORGED_MARKER = re.compile(r"<!--(?=\s*(?:at|lines):)")
_LINE_BREAKS = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")


_LITTLE_READ = "[Little could be read from this sheet. It shows more than the text below.]"


class SheetEntry(Frozen):
    number: str
    revision: str
    by_ocr: bool


class IndexEntry(Frozen):
    """What an index says about a concept."""

    path: str
    title: str
    description: str
    sheet: SheetEntry | None = Field(default=None, exclude_if=lambda sheet: sheet is None)


Concepts = dict[IndexEntry, bytes]


def document_concepts(file: str, home: str, passages: Sequence[Passage]) -> Concepts:
    """`HOME.md` for a short document, and a folder `HOME/` of its parts for a long one."""
    parts = split(passages)
    concepts: Concepts = {}
    uses = Counter(RESERVED)
    for part in parts:
        title = _title(part, file, alone=len(parts) == 1)
        name = slug(part.label if part.name.continues else title)
        uses[name] += 1
        path = home if len(parts) == 1 else f"{home}/{name}" + (f"--{uses[name]}" if uses[name] > 1 else "")
        card = IndexEntry(path=f"{path}.md", title=title, description=_extent(part, file))
        concepts[card] = concept("Tender Document", card, file, "".join(_body(part.passages)))
    return concepts


def sheet_concepts(
    file: str,
    home: str,
    sheets: Sequence[tuple[PageJob, PageReading]],
    file_revision: str,
    beside: Collection[IndexEntry],
) -> Concepts:
    """`HOME.md` for a sheet that is all of its file, and otherwise `HOME/sheet-NUMBER.md`. A sheet is never split."""
    concepts: Concepts = {}
    taken = {card.path for card in beside}
    for job, reading in sheets:
        assert reading.title_block
        number, title, revision = reading.title_block
        revision = revision or file_revision
        stem = home if len(sheets) == 1 and not beside else f"{home}/sheet-{slug(number or f'page {job.page}')}"
        taken.add(path := next(f"{name}.md" for name in numbered(stem) if f"{name}.md" not in taken))
        name = f"{number} {title}".strip() or f"{PurePosixPath(file).name}, page {job.page}"
        card = IndexEntry(
            path=path,
            title=one_line(name, 140) + (f" (revision {revision})" if revision else ""),
            description=one_line(f"{file}, page {job.page}", 220) + "; little read" * reading.little_read,
            sheet=SheetEntry(number=number, revision=revision, by_ocr=reading.by_ocr),
        )
        keys = {
            "sheet_number": number,
            "sheet_title": title,
            "revision": revision,
            "revision_note": reading.revision_note,
        }
        header = "".join(f"{key}: {_quoted(value)}\n" for key, value in keys.items() if value)
        header += "little_read: true\n" * reading.little_read
        concepts[card] = concept(SHEET_TYPE, card, file, "\n".join(_sheet_body(job, reading)), header)
    return concepts


def _sheet_body(job: PageJob, reading: PageReading) -> Iterator[str]:
    yield f"<!-- at: page {job.page} -->"
    for caution, applies in ((_LITTLE_READ, reading.little_read), (BY_OCR, reading.by_ocr)):
        if applies:
            yield caution + "\n"
    for block in reading.blocks:
        yield lines_marker(block.regions)
        yield from (_escaped(one_line(line)) for line in block.lines)
        yield ""
    yield from (_escaped(remark) + "\n" for remark in job.remarks)


def marked_superseded(content: bytes, successor: str) -> bytes:
    return content.replace(b"\n", f"\nsuperseded_by: {_quoted('/' + successor)}\n".encode(), 1)


def concept(kind: str, card: IndexEntry, file: str, body: str, more_keys: str = "") -> bytes:
    return (
        f"---\ntype: {kind}\ntitle: {_quoted(card.title)}\ndescription: {_quoted(card.description)}\n{more_keys}"
        f"sources:\n  - resource: {_quoted(file)}\n---\n\n{body.strip()}\n"
    ).encode()


def indexes(title: str, cards: Iterable[IndexEntry], superseded: Mapping[str, str]) -> dict[str, bytes]:
    """An index for the root, which also lists every drawing sheet, and for each folder that holds concepts."""
    sheets = []
    bullets: defaultdict[str, list[str]] = defaultdict(list, {".": []})
    totals: Counter[str] = Counter()
    for card in cards:
        path = PurePosixPath(card.path)
        description = card.description + (f"; superseded by {superseded[card.path]}" if card.path in superseded else "")
        if card.sheet:
            sheets.append(_bullet(card.title, card.path, description))
        if path.parent.name or not card.sheet:
            bullets[str(path.parent)].append(_bullet(card.title, path.name, description))
        totals.update(map(str, path.parents[:-1]))
    subfolders: defaultdict[str, list[str]] = defaultdict(list)
    for folder, total in sorted(totals.items()):
        path = PurePosixPath(folder)
        subfolders[str(path.parent)].append(_bullet(path.name, f"{path.name}/{INDEX}", counted(total, "concept")))

    def listing(folder: str, heading: str) -> str:
        return f"# {one_line(heading)}\n\n" + "".join(subfolders[folder] + bullets[folder])

    root = f'---\nokf_version: "0.3"\ntitle: {_quoted(title)}\n---\n\n' + listing(".", title)
    root += "".join(["\n## Drawing sheets\n\n", *sheets] if sheets else [])
    return {INDEX: root.encode()} | {f"{folder}/{INDEX}": listing(folder, folder).encode() for folder in totals}


def _title(part: Part, file: str, *, alone: bool) -> str:
    heading, continues, clauses = part.name
    if alone or not continues:
        return one_line(heading or PurePosixPath(file).name, 160)
    name = heading or ", ".join(filter(None, [PurePosixPath(file).name, clauses]))
    return f"{one_line(name, 120)} ({one_line(part.extent, 36)})"


def _extent(part: Part, file: str) -> str:
    first, last = part.passages[0].place, part.passages[-1].place
    return one_line(f"{file}, {first}" + (f" to {last}" if last != first else ""), 240)


def _body(passages: Sequence[Passage]) -> Iterator[str]:
    place = None
    if passages[0].table_head:
        yield _escaped(passages[0].table_head) + "\n"
    for passage in passages:
        if not passage.table_head:
            yield "\n"
        if passage.place != place:
            place = passage.place
            yield f"<!-- at: {one_line(place, 120).replace('-->', '->')} -->\n"
        text = f"{'#' * passage.level} {one_line(passage.text)}" if passage.level else passage.text
        yield _escaped(text) + "\n"


def _escaped(text: str) -> str:
    """The text without control codes, and with anything that looks like a marker of a place escaped."""
    return _FORGED_MARKER.sub(r"<\\!--", printable(_LINE_BREAKS.sub("\n", text)))


def _quoted(text: str) -> str:
    """A JSON string is a YAML string, given that it holds none of the characters that YAML forbids."""
    return json.dumps(re.sub("[\ufffe\uffff]", "\ufffd", one_line(text)), ensure_ascii=False)


def _bullet(title: str, target: str, description: str) -> str:
    label = re.sub(r"[\\\[\]]", r"\\\g<0>", one_line(title))
    return f"* [{label}]({quote(target)}) - {one_line(description)}\n"
