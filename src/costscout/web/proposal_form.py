"""A proposal as the fields of a form, and back. Whatever was typed is kept as it was typed."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain

from costscout.base.errors import UserError
from costscout.base.text import one_line
from costscout.bundles.bundle import Bundle
from costscout.costing.baseline import Baseline
from costscout.costing.citation import Citation
from costscout.costing.lines import paid_rate
from costscout.costing.proposal import FROM_A_LINE, Proposal
from costscout.web.typed import as_typed, ids_in, without_currency, without_unit
from costscout.workflows.review.quantities import read_quantity
from costscout.workflows.view.bill import line_meant

Fields = dict[str, str]

_RATES = ("rate", "rate_low", "rate_high")
_NEW_RESOURCE = ("basis", "source", "resource", "description", "unit", *_RATES)
_SINGLE = ("title", "kind", "rationale", "implementation_cost", "yearly_cost_change", "risks", "excludes", "requires")
_COLUMNS = {
    "remove": ("line_id", "quantity"),
    "add": ("description", "unit", "quantity", "basis", "source", *_RATES),
    "changes": ("resource", "quantity", *(f"new_{name}" for name in _NEW_RESOURCE)),
    "evidence": ("path", "quote", "page", "region"),
    "later_costs": ("year", "amount"),
}
_LISTS = ("remove", "add", "evidence", "later_costs")
_MONEY = ("amount", "implementation_cost", "yearly_cost_change", *_RATES)
_NUMBERS = ("quantity", *_MONEY)
_ROW_NAMES = {
    "remove": "removed line",
    "add": "added item",
    "changes": "resource",
    "evidence": "quote",
    "later_costs": "later cost",
}
_FIELD_NAMES = {
    "line_id": "line",
    "rate_low": "lowest rate",
    "rate_high": "highest rate",
    "implementation_cost": "implementation cost",
    "yearly_cost_change": "change in yearly cost",
    "path": "document",
}
_ROW = re.compile(rf"\b({'|'.join(_COLUMNS)})\[(\d+)\]((?:\.\w+)*?)(?=\.(?:changes)\[|[^\w.]|\.?$|\.\s)")
_NEXT_FAULT = re.compile(rf"(?<=[.\"]) (?=(?:{'|'.join((*_LISTS, *_SINGLE))})(?:\[\d|:| (?:is|must|has|names) ))")


@dataclass
class TypedProposal:
    single: Fields = field(default_factory=lambda: dict.fromkeys(_SINGLE, ""))
    rows: dict[str, list[Fields]] = field(default_factory=dict)
    """By the list's name in the form, such as `remove` or `add.0.changes`."""
    faults: list[str] = field(default_factory=list)
    """Why fields could not be filled in."""

    @staticmethod
    def read(form: Mapping[str, str]) -> "TypedProposal":
        """Empty rows are dropped, so that the rest have the numbers by which the validator names them."""
        typed = TypedProposal({name: form.get(name, "") for name in _SINGLE})
        for name in _LISTS:
            typed.rows[name] = []
            for prefix, row in _rows_in(form, name):
                changes = [each for _, each in _rows_in(form, f"{prefix}.changes")] if name == "add" else []
                if changes:
                    typed.rows[f"add.{len(typed.rows[name])}.changes"] = changes
                typed.rows[name].append(row)
        return typed

    @staticmethod
    def of(proposal: Proposal) -> "TypedProposal":
        typed = TypedProposal({name: as_typed(getattr(proposal, name)) for name in _SINGLE})
        typed.single["risks"] = "\n".join(proposal.risks)
        for name in _LISTS:
            typed.rows[name] = [_row(name, dict(each)) for each in getattr(proposal, name)]
        for number, item in enumerate(proposal.add):
            typed.rows[f"add.{number}.changes"] = [
                _row("changes", dict(each) | {f"new_{name}": value for name, value in each.new or ()})
                for each in item.changes
            ]
        return typed

    def shown(self, name: str, *, spare: bool = False) -> list[Fields]:
        """The list's rows, with an empty one if it has none or one more is wanted."""
        rows = self.rows.get(name, [])
        return rows + [_row(name.rpartition(".")[2], {})] * (spare or not rows)

    def fill_in(self, bundle: Bundle) -> None:
        """Fills in the fields that may be left empty: a whole line's quantity, a line's rate, and a quote's document.

        A code becomes the line's id, and a figure loses the expected unit or currency.
        """
        if bundle.baseline:
            self._fill_from(bundle.baseline)
        for row in self.rows["evidence"]:
            if row["quote"] and not row["path"]:
                paths = dict.fromkeys(hit.path for hit in bundle.search(row["quote"]))
                row["path"] = next((e for e in paths if isinstance(bundle.cite(e, row["quote"]), Citation)), "")

    def _fill_from(self, baseline: Baseline) -> None:
        for number, row in enumerate(self.rows["remove"]):
            if line := line_meant(baseline, row["line_id"]):
                whole = as_typed(1 if line.quantity is None else line.quantity)
                row["line_id"], row["quantity"] = line.id, without_unit(row["quantity"], line.unit) or whole
            elif row["line_id"]:
                name = one_line(row["line_id"], 60)
                self.faults.append(f'remove[{number}]: "{name}" is not the id or code of one line; look in the bill.')
        for row in self.rows["add"]:
            if row["basis"] in FROM_A_LINE and (line := line_meant(baseline, row["source"])):
                row["source"] = line.id
                row["description"], row["unit"] = row["description"] or line.description, row["unit"] or line.unit
                row["rate"] = row["rate"] or (as_typed(paid_rate(line)) if row["basis"] == "line" else "")
            row["quantity"] = without_unit(row["quantity"], row["unit"])
        for row in chain([self.single], *self.rows.values()):
            row |= {n: without_currency(row[n], baseline.currency) for n in row if n.removeprefix("new_") in _MONEY}

    def as_json(self, replaces: tuple[str, ...] = ()) -> str:
        """Only numbers are read here. Whether it is a proposal is for the validator to say."""
        faults = list(self.faults)
        proposal = _values(self.single, "", faults) | {"replaces": replaces}
        proposal["risks"] = [each.strip() for each in self.single["risks"].splitlines() if each.strip()]
        proposal |= {name: ids_in(self.single[name]) for name in ("excludes", "requires")}
        lists = {n: [_values(row, f"{n}[{at}].", faults) for at, row in enumerate(self.rows[n])] for n in _LISTS}
        for number, item in enumerate(lists["add"]):
            rows = enumerate(self.rows.get(f"add.{number}.changes", ()))
            item["changes"] = [_change(row, f"add[{number}].changes[{at}].", faults) for at, row in rows]
        if faults:
            raise UserError(" ".join(faults))
        return json.dumps(proposal | lists)


def faults_in(verdict: str) -> list[tuple[str, str]]:
    """Each fault in the form's words, after the name of the row or field that it is about, if any."""
    faults = []
    for fault in _NEXT_FAULT.split(re.sub(r"^the .{1,80}? does not validate\. ", "", verdict)):
        row, word = _ROW.match(fault), fault.partition(" ")[0].rstrip(":")
        text = _ROW.sub(_row_in_words, fault).replace(".resource ", ", resource ")
        text = re.sub(rf"\b({'|'.join(name for name in _FIELD_NAMES if '_' in name)})\b", _field_in_words, text)
        faults.append((f"{row[1]}.{row[2]}" if row else word if word in _SINGLE else "", text))
    return faults


def _row_in_words(row: re.Match[str]) -> str:
    fields = " ".join(_FIELD_NAMES.get(name, name) for name in row[3].split(".") if name)
    return f"{_ROW_NAMES[row[1]]} {int(row[2]) + 1}" + (f", {fields}" if fields else "")


def _field_in_words(name: re.Match[str]) -> str:
    return _FIELD_NAMES[name[0]]


def _row(name: str, values: Mapping[str, object]) -> Fields:
    return {column: as_typed(values.get(column)) for column in _COLUMNS[name]}


def _rows_in(form: Mapping[str, str], name: str) -> Iterator[tuple[str, Fields]]:
    columns, number = _COLUMNS[name.rpartition(".")[2]], 0
    while f"{name}.{number}.{columns[0]}" in form:
        row = {column: form.get(f"{name}.{number}.{column}", "") for column in columns}
        is_blank = not any(text for column, text in row.items() if column != "basis")
        if not is_blank and not form.get(f"{name}.{number}.drop"):
            yield f"{name}.{number}", row
        number += 1


def _change(row: Fields, place: str, faults: list[str]) -> dict[str, object]:
    new = {name: row[f"new_{name}"] for name in _NEW_RESOURCE}
    own = _values({name: row[name] for name in ("resource", "quantity")}, place, faults)
    return own | {"new": _values(new, f"{place}new.", faults) or None}


def _values(row: Fields, place: str, faults: list[str]) -> dict[str, object]:
    values: dict[str, object] = {}
    for name, text in ((name, text) for name, text in row.items() if text):
        try:
            values[name] = f"{read_quantity(text):f}" if name in _NUMBERS else _other(name, text)
        except UserError as error:
            faults.append(f"{place}{name}: {error}.")
    return values


def _other(name: str, text: str) -> object:
    if name in ("year", "page") and re.fullmatch(r"[0-9]{1,9}", text):
        return int(text)
    return text.split(",") if name == "region" else text
