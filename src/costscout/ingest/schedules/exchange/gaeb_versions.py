"""Any version of GAEB as the tree of GAEB DA XML, so that one reader serves all three."""

import html
import re
import tomllib
from decimal import Decimal
from importlib.resources import files
from pathlib import Path

from lxml import etree
from striprtf.striprtf import rtf_to_text

from costscout.base.decoding import decode
from costscout.base.text import printable
from costscout.ingest.schedules.exchange import markup
from costscout.ingest.schedules.exchange.conventions import code_page, damaged
from costscout.ingest.schedules.exchange.markup import Element, value

MOST_LEVELS = 40

_FIELDS = tomllib.loads(files(__package__).joinpath("gaeb_fields.toml").read_text("utf-8"))
_HEAD_90 = re.compile(r"^00.{8}8\d.{50}(.{9})", re.MULTILINE)
_HEAD_2000 = re.compile(r".{0,1000}?#begin\[GAEB\]", re.DOTALL | re.IGNORECASE)
_TOKEN_2000 = re.compile(r"#(begin|end)\[(\w+)\]|\[(\w+)\](.*?)(?:\[end\]|\Z)", re.DOTALL | re.IGNORECASE)
_NOTES_90 = {"T0": "AddText", "20": "Remark", "41": "PerfDescr"}


def parse_gaeb(path: Path, name: str, encoding: str | None) -> Element | None:
    """None for a file that is in no version of GAEB."""
    if root := markup.root_name(path):
        return markup.parse(path, name) if root == "GAEB" else None
    data = path.read_bytes()
    text = printable(decode(data, encoding, declared=code_page(data)).text.replace("\x15", "§").replace("\r", ""))
    try:
        if head := _HEAD_2000.match(text):
            return _from_2000(text, head.end())
        return _from_90(text, head[1]) if (head := _HEAD_90.search(text)) else None
    except (ValueError, LookupError) as error:
        raise damaged(name, error) from None


def _at(parent: Element, path: str) -> Element:
    """The element at the path, made if need be. A `p` is a line of text, and always a new one."""
    for tag in path.split("/"):
        found = None if tag == "p" else parent.find(tag)
        parent = etree.SubElement(parent, tag) if found is None else found
    return parent


def _set(parent: Element, path: str, text: str, line: int) -> None:
    _at(parent, path).text = _FIELDS["codes"].get(path, {}).get(text, text)
    parent.sourceline = min(line, 65_535)  # type: ignore[assignment]  # for messages; lxml holds no higher number


def _parts(number: str, mask: str) -> list[str]:
    """Cuts a number by a mask. `1122PPPPI` gives two levels, the position and its index."""
    return [part for level in re.finditer(r"([^0 ])\1*", mask) if (part := number[slice(*level.span())].strip())]


def _from_90(text: str, mask: str) -> Element:
    """Reads GAEB 90: records of 80 columns. Some open a group, position or note, and those that follow add to it."""
    root = etree.Element("GAEB")
    award, lot = _at(root, "Award"), _at(root, "Award/BoQ")
    group = current = lot
    opened: dict[tuple[Element, str, str], Element] = {}

    def child(parent: Element, tag: str, part: str, is_new: bool = False) -> Element:
        if is_new or (parent, tag, part) not in opened:
            opened[parent, tag, part] = etree.SubElement(parent, tag, RNoPart=part)
        return opened[parent, tag, part]

    for line, record in enumerate(text.split("\n"), 1):
        kind = record[:2]
        if kind in ("10", "33"):
            lot = group = current = child(_at(award, "BoQ"), "BoQCtgy", record[2:4].strip())
        elif kind in ("11", "21", "22", "23", "32"):
            group = lot
            for part in _parts(record[2:11], re.sub(r"\D", "0", mask)):
                group = child(group, "BoQCtgy", part)
            own = ".".join(_parts(record[2:11], re.sub(r"\d", "0", mask)))
            current = child(group, "Item", own, is_new=kind == "21") if kind[0] == "2" else group
        elif kind == "24":
            current = etree.SubElement(next(current.iterancestors("Item"), current), "SubDescr")
        elif kind in _NOTES_90:
            current = etree.SubElement(award if kind == "T0" else group, _NOTES_90[kind])
        target = award if kind[:1] == "0" else _at(award, "BoQ/BoQInfo") if kind == "99" else current
        target = _at(target, "Totals") if kind in ("32", "33", "99") else target
        _add_fields(etree.SubElement(target, "QtySplit") if kind == "27" else target, record.ljust(74), line)
    if root.find(".//UP") is not None and root.find(".//BoQInfo/Totals") is None:
        raise ValueError("it has prices but no closing record 99, so items may be missing")
    return root


def _add_fields(target: Element, record: str, line: int) -> None:
    for path, (first, last, *decimals) in _FIELDS["columns"].get(record[:2], {}).items():
        cell = record[first - 1 : last]
        if not cell.strip(" 0") and path not in ("UP", "IT"):
            continue  # programs fill unused fields with zeros
        if decimals and re.fullmatch("[-+]?[ 0-9]*[0-9] ?", cell):
            figure = Decimal(cell.replace(" ", "0")).scaleb(-decimals[0])
            discounts = {"Factor": ("DiscountPcnt", (1 - figure) * 100), "Surcharge": ("DiscountAmt", -figure)}
            path, figure = discounts.get(path, (path, figure))
            cell = f"{figure:f}"
        _set(target, path, cell.strip(), line)


def _from_2000(text: str, start: int) -> Element:
    """Reads GAEB 2000: nested objects from `#begin[Name]` to `#end[Name]`, with fields from `[Name]` to `[end]`."""
    root, keywords = etree.Element("GAEB"), _FIELDS["keywords"]
    stack, line, done = [root], 1, 0
    for token in _TOKEN_2000.finditer(text, start):
        mark, content, key = (token[1] or "").lower(), token[4], (token[2] or token[3]).lower()
        line, done = line + text.count("\n", done, token.start()), token.start()
        path = keywords.get(f"{stack[-1].tag}/{key}") or keywords.get(key) or "_" + re.sub(r"[^a-z]", "", key)
        if mark == "begin" and len(stack) < MOST_LEVELS:
            stack.append(etree.SubElement(stack[-1], path.partition("/")[0]))
        elif mark == "end" and len(stack) > 1:
            stack.pop()
        elif mark == "end" and key == "gaeb":
            return _numbered(root)
        elif mark:
            break
        elif path.endswith("/p"):
            if content.lstrip().startswith(r"{\rtf"):
                unwrapped = re.sub(r"\n *(?=\\)|(?<= )\n *", "", content)
                content = rtf_to_text(unwrapped, errors="replace")  # type: ignore[no-untyped-call]
            for text_line in printable(html.unescape(content)).split("\n"):
                _set(stack[-1], path, text_line, line)
        elif content:
            _set(stack[-1], path, printable(html.unescape(content)), line)
    raise ValueError("its #begin and #end marks do not pair")


def _numbered(root: Element) -> Element:
    """GAEB 2000 gives each position its whole number, and DA XML only its own part."""
    for bill in root.iter("BoQ"):
        widths = (value(level, "_laenge") for level in bill.iter("_lvglied"))
        mask = "".join("AB"[n % 2] * int(width) for n, width in enumerate(widths) if re.fullmatch("[0-9]{1,2}", width))
        for element in bill.iter("BoQCtgy", "Item", "MarkupItem"):
            number, depth = element.findtext("_oz", ""), len(list(element.iterancestors("BoQCtgy")))
            element.set("RNoPart", ".".join(_parts(number, mask)[depth:]) or number.strip())
    return root
