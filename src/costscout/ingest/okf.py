"""Writing concepts and indexes in the Open Knowledge Format."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath
from urllib.parse import quote

from costscout.base.file_names import INDEX
from costscout.base.frozen import Frozen
from costscout.base.text import counted, one_line, printable
from costscout.ingest.passages import Passage
from costscout.ingest.paths import RESERVED, slug
from costscout.ingest.splitting import Part, split

_FORGED_MARKER = re.compile(r"<!--(?=\s*(?:at|lines):)")
_LINE_BREAKS = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")


class IndexEntry(Frozen):
    """What an index says about a concept."""

    path: str
    title: str
    description: str


Concepts = dict[IndexEntry, bytes]


def document_concepts(file: str, home: str, passages: Sequence[Passage]) -> Concepts:
    """`HOME.md` for a short document, and a folder `HOME/` of its parts for a long one."""
    parts = split(passages)
    concepts: Concepts = {}
    uses = Counter(RESERVED)
    for part in parts:
        title = _title(part, file, alone=len(parts) == 1)
        name = slug(f"{part.heading[:30]} {part.passages[0].place}" if part.continues else title)
        uses[name] += 1
        path = home if len(parts) == 1 else f"{home}/{name}" + (f"--{uses[name]}" if uses[name] > 1 else "")
        card = IndexEntry(path=f"{path}.md", title=title, description=_extent(part, file))
        concepts[card] = concept("Tender Document", card, file, "".join(_body(part.passages)))
    return concepts


def concept(kind: str, card: IndexEntry, file: str, body: str) -> bytes:
    return (
        f"---\ntype: {kind}\ntitle: {_quoted(card.title)}\ndescription: {_quoted(card.description)}\n"
        f"sources:\n  - resource: {_quoted(file)}\n---\n\n{body.strip()}\n"
    ).encode()


def indexes(title: str, cards: Iterable[IndexEntry]) -> dict[str, bytes]:
    """An index for the root and for each folder that holds concepts."""
    bullets: defaultdict[str, list[str]] = defaultdict(list, {".": []})
    totals: Counter[str] = Counter()
    for card in cards:
        path = PurePosixPath(card.path)
        bullets[str(path.parent)].append(_bullet(card.title, path.name, card.description))
        totals.update(map(str, path.parents[:-1]))
    subfolders: defaultdict[str, list[str]] = defaultdict(list)
    for folder, total in sorted(totals.items()):
        path = PurePosixPath(folder)
        subfolders[str(path.parent)].append(_bullet(path.name, f"{path.name}/{INDEX}", counted(total, "concept")))

    def listing(folder: str, heading: str) -> str:
        return f"# {one_line(heading)}\n\n" + "".join(subfolders[folder] + bullets[folder])

    root = f'---\nokf_version: "0.3"\ntitle: {_quoted(title)}\n---\n\n' + listing(".", title)
    return {INDEX: root.encode()} | {f"{folder}/{INDEX}": listing(folder, folder).encode() for folder in totals}


def _title(part: Part, file: str, *, alone: bool) -> str:
    name = part.heading or PurePosixPath(file).name
    return one_line(f"{name} ({part.passages[0].place})" if part.continues and not alone else name, 160)


def _extent(part: Part, file: str) -> str:
    first, last = part.passages[0].place, part.passages[-1].place
    return one_line(f"{file}, {first}" + (f" to {last}" if last != first else ""), 240)


def _body(passages: Sequence[Passage]) -> Iterator[str]:
    place = None
    if passages[0].table_head:
        yield _harmless(passages[0].table_head) + "\n"
    for passage in passages:
        if not passage.table_head:
            yield "\n"
        if passage.place != place:
            place = passage.place
            yield f"<!-- at: {one_line(place, 120).replace('-->', '->')} -->\n"
        text = f"{'#' * passage.level} {one_line(passage.text)}" if passage.level else passage.text
        yield _harmless(text) + "\n"


def _harmless(text: str) -> str:
    """The text without control codes, and with no way of claiming another place than its own."""
    return _FORGED_MARKER.sub(r"<\\!--", printable(_LINE_BREAKS.sub("\n", text)))


def _quoted(text: str) -> str:
    """A JSON string is a YAML string, given that it holds none of the characters that YAML forbids."""
    return json.dumps(re.sub("[\ufffe\uffff]", "\ufffd", one_line(text)), ensure_ascii=False)


def _bullet(title: str, target: str, description: str) -> str:
    label = re.sub(r"[\\\[\]]", r"\\\g<0>", one_line(title))
    return f"* [{label}]({quote(target)}) - {one_line(description)}\n"
