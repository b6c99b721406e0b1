"""Comparing two issues of a project: opening both, and collecting everything that differs."""

from collections.abc import Collection, Iterator
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.files import scratch_folder
from costscout.base.text import listed, one_line
from costscout.bundles.prices import total_notice
from costscout.costing.changes import compare_bills, exact_sum
from costscout.results.changes import ComparedSide, Comparison
from costscout.workflows.changes.documents import compare_documents
from costscout.workflows.changes.originals import originals_of
from costscout.workflows.changes.sides import OpenedSide, open_side
from costscout.workflows.sources import Importer


def compare(old: Path, new: Path, importers: tuple[Importer, Importer], by_side: Collection[str] = ()) -> Comparison:
    """Ingests into a temporary folder. In an error, the options in `by_side` are prefixed with `old_` or `new_`."""
    sides: list[OpenedSide] = []
    with scratch_folder() as scratch:
        for which, source, importer in zip(("old", "new"), (old, new), importers, strict=True):
            try:
                sides.append(open_side(source, importer, scratch / which, *sides))
            except UserError as error:
                options = [f"{which}_{name}" if name in by_side else name for name in error.options]
                raise UserError(f"in the {which} issue, {error}", options=options) from error
        return _compared(*sides, are_one_file=_is_one_file(old) and _is_one_file(new))


def _is_one_file(source: Path) -> bool:
    return source.is_file() and source.suffix.lower() not in (".zip", ".eml")


def _compared(old: OpenedSide, new: OpenedSide, *, are_one_file: bool) -> Comparison:
    are_priced = old.is_priced and new.is_priced
    currencies = [side.bill.currency for side in (old, new) if side.bill and side.bill.currency]
    if are_priced and len(set(currencies)) > 1:
        raise UserError(
            f"{old.name} is priced in {one_line(currencies[0], 20)} and {new.name} in {one_line(currencies[1], 20)}, "
            "and costscout converts no currency"
        )
    bills = compare_bills(old.bill, new.bill, by_quantity=not are_priced) if old.bill and new.bill else None
    originals = (originals_of(side, [old.bill, new.bill] if old.bill and new.bill else []) for side in (old, new))
    documents = compare_documents(*originals, are_one_file=are_one_file)
    return Comparison(
        old=_summary(old),
        new=_summary(new),
        currency=currencies[-1] if currencies else None,
        bills=bills,
        documents=[each for each in documents if each.change != "renamed"],
        renamed={each.old_file or "": each.file for each in documents if each.change == "renamed"},
        notices=list(dict.fromkeys([*_notices(old, new), *_notices(new, old), *_other_tax(old, new)])),
    )


def _summary(side: OpenedSide) -> ComparedSide:
    origin, lines = side.bill.origin if side.bill else None, side.bill.lines if side.bill else ()
    source = origin.file + f" ({origin.label})" * (not origin.file.endswith(origin.label)) if origin else None
    total = exact_sum(line.amount for line in lines) if side.is_priced else None
    return ComparedSide(side.name, source, len(lines), total)


def _other_tax(old: OpenedSide, new: OpenedSide) -> Iterator[str]:
    was, now = (side.bill.origin.tax_basis if side.bill and side.bill.origin else None for side in (old, new))
    if was != now and old.is_priced and new.is_priced:
        yield f"The tax basis differs: {was or 'not stated'} in {old.name}, and {now or 'not stated'} in {new.name}."


def _notices(side: OpenedSide, other: OpenedSide) -> Iterator[str]:
    if other.bill and not side.bill:
        yield f"{side.name} has no bill that could be read, so no lines are compared."
    elif side.bill and other.bill and not side.is_priced:
        yield f"{side.name if other.is_priced else 'The bill'} has no prices, so the lines are compared by quantity."
    if side.bill and (missed := total_notice(side.bill)):
        yield f"{side.name}: {missed}"
    if unread := [f"{each.file} ({each.reason})" for each in side.bundle.unread]:
        yield f"Not read in {side.name}, and so not compared: {listed(unread, 8, '; ')}."
