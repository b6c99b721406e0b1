"""Item texts, build-ups and take-offs as markdown that a model can read and quote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from costscout.base.text import one_line, printable
from costscout.costing.measures.money import show_number
from costscout.ingest.passages import table_row
from costscout.ingest.schedules.items import Item
from costscout.ingest.schedules.vocabulary import words

_LARGEST = 8_000  # characters, so that a model gets a document in one read
_SMALLEST = 2_000  # a shorter section shares its document with the next


@dataclass(frozen=True, slots=True)
class ItemDocument:
    """A markdown document of the bundle that holds some items in full."""

    path: str
    title: str
    body: str


def write_documents(items: Sequence[Item], label: str) -> tuple[list[ItemDocument], dict[Item, str]]:
    """The documents, and for each item the path of the one that holds it."""
    groups = list(_groups(items))
    digits = max(2, len(str(len(groups))))
    documents, paths = [], {}
    for number, group in enumerate(groups, 1):
        first, last = next(iter(group)), next(reversed(group))
        topic = one_line((first.section or label).rpartition(" > ")[2], 80)
        slug = "-".join(word for word in words(topic) if word.isascii())[:40].strip("-") or "items"
        span = f", {first.code} to {last.code}" if first.code and last.code and first is not last else ""
        path = f"schedule/{number:0{digits}}-{slug}.md"
        documents.append(ItemDocument(path, one_line(topic + span, 140), "\n".join(group.values())))
        paths.update(dict.fromkeys(group, path))
    return documents, paths


def _groups(items: Sequence[Item]) -> Iterator[dict[Item, str]]:
    group: dict[Item, str] = {}
    size, section = 0, None
    for item in items:
        passage = _passage(item)
        if group and (size + len(passage) > _LARGEST or (item.section != section and size > _SMALLEST)):
            yield group
            group, size = {}, 0
        heading = f"# {_escaped(item.section)}\n\n" if item.section and (item.section != section or not group) else ""
        group[item] = f"<!-- at: {one_line(item.place).replace('--', '–')} -->\n{heading}{passage}"
        size, section = size + len(group[item]), item.section
    if group:
        yield group


def _passage(item: Item) -> str:
    name = f"{item.code or ''} {item.description}".strip()
    title = one_line(name, 160)
    facts = {
        "Unit" if item.quantity is None else "Quantity": f"{_shown(item.quantity)} {item.unit}".strip(),
        "Rate": _shown(item.rate),
        "Amount": "" if item.amount is None else f"{item.amount:.2f}",
        "Not a cost line": item.remark,
    }
    blocks = [
        f"## {title}",
        item.description if title != name else "",
        "; ".join(f"{fact}: {value}" for fact, value in facts.items() if value),
        item.text if item.text != item.description else "",
        _table(
            ("Build-up per unit", "Code", "Unit", "Quantity", "Rate"),
            [
                (row.description, row.code or "", row.unit, _shown(row.quantity), _shown(row.rate))
                for row in item.build_up
            ],
        ),
        _table(("Take-off", "Quantity"), [(row.description, _shown(row.quantity)) for row in item.take_off]),
    ]
    return _escaped("\n\n".join(filter(None, blocks))) + "\n"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if not rows:
        return ""
    return "\n".join(map(table_row, [header, ["---"] * len(header), *rows]))


def _shown(value: Decimal | None) -> str:
    return "" if value is None else show_number(value)


def _escaped(text: str) -> str:
    """Keeps text from a file from passing for one of our `<!-- at: ... -->` marks."""
    return printable(text).replace("<!--", "&lt;!--")
