"""Adding files to the history. A bad file or row is left out, and the rest is still added."""

import datetime
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from costscout.base.dates import DateOrder
from costscout.base.errors import UserError
from costscout.base.frozen import Frozen
from costscout.base.paths import real_path
from costscout.base.text import listed, one_line
from costscout.ingest.formats import suffix_of
from costscout.ingest.options import IngestOptions
from costscout.ingest.picking import NOBODY, WhoToAsk
from costscout.ingest.schedules.reader import SUFFIXES, ReadOptions
from costscout.ingest.sources import FoundFile, find_files
from costscout.rates.adding import Added, add_contracts, is_held
from costscout.rates.database import check_store
from costscout.workflows.bids.tenders import short_names
from costscout.workflows.rates.plain import PlainOptions, read_plain
from costscout.workflows.rates.tabulations import FileContents, read_tabulation


@dataclass(frozen=True)
class AddRequest:
    sources: Sequence[Path]
    store: Path
    options: IngestOptions = field(default_factory=IngestOptions)
    date: datetime.date | None = None
    date_order: DateOrder | None = None
    place: str | None = None
    ask: WhoToAsk = NOBODY
    ask_date: Callable[[str], datetime.date | None] | None = None
    """Asks the user for a date. Its argument is the reason for asking."""


class NotAdded(Frozen):
    reason: str
    options: tuple[str, ...] = ()
    """The options that would help."""


class AddedFile(Frozen):
    file: str
    contracts: int = 0
    bids: int = 0
    estimates: int = 0
    prices: int = 0
    already_held: int = 0
    completed: int = 0
    notes: tuple[str, ...] = ()
    not_added: tuple[NotAdded, ...] = ()


def add_files(request: AddRequest) -> list[AddedFile]:
    """Everything is read, and every question asked, before the store is opened for writing."""
    check_store(request.store, may_be_new=True)
    reading = ReadOptions.model_validate(request.options.reading())
    present = [each for each in request.sources if os.path.exists(each)]  # noqa: PTH110 (`Path.exists` may raise)
    found = [file for file in find_files(present) if file.path != real_path(request.store)]
    names = short_names([file.path for file in found if not file.problem])
    files = [(one_line(str(each)), _refused("it does not exist")) for each in request.sources if each not in present]
    for file in found:
        name = names.get(file.path) or one_line(file.name)
        files.append((name, _read(file, name, request, reading, is_alone=len(found) == 1)))
    if not any(each.contracts or each.problems for _, each in files):
        raise UserError(f"there are no bids in {listed(one_line(str(each)) for each in request.sources)}")
    contracts = [each.contracts for _, each in files]
    results = add_contracts(request.store, contracts) if any(contracts) else [Added() for _ in files]
    return [_outcome(name, contents, added) for (name, contents), added in zip(files, results, strict=True)]


def _refused(reason: str) -> FileContents:
    return FileContents(problems=[UserError(reason)])


def _read(file: FoundFile, name: str, request: AddRequest, reading: ReadOptions, *, is_alone: bool) -> FileContents:
    if file.problem:
        return _refused(file.problem)
    is_named = any(real_path(source) == file.path for source in request.sources)
    if suffix_of(file.name) not in {*SUFFIXES, ".gz"} and not is_named:
        return FileContents(notes=["Passed over, as no schedule is read from such a file."])
    try:
        contents = _plain(file.path, name, request, reading) or _tabulated(file.path, name, request, is_alone=is_alone)
    except UserError as error:
        return FileContents(problems=[error])
    if contents.ambiguous_dates and request.date not in contents.ambiguous_dates and not is_alone:
        request = replace(request, date=None)  # it was meant for the files that state none
    _complete(contents, name, request, reading.currency)
    return contents


def _plain(path: Path, name: str, request: AddRequest, reading: ReadOptions) -> FileContents | None:
    if reading.columns or reading.layout:
        return None
    if not (plain := read_plain(path, name, PlainOptions(reading.encoding, reading.decimal, request.date_order))):
        return None
    if not (plain.contracts or plain.bad_rows):
        raise UserError("it has no row with a description, a quantity and a price")
    if request.options.pick is not None or request.options.expect_total:
        raise UserError("a plain history is added whole: none of its bids can be picked or confirmed")
    return FileContents(plain.contracts, plain.notes, list(map(UserError, plain.bad_rows)))


def _tabulated(path: Path, name: str, request: AddRequest, *, is_alone: bool) -> FileContents:
    contents = read_tabulation(path, name, request.options, request.ask, request.date_order)
    stated = {each.date for each in contents.contracts} - {None}
    if request.date and is_alone and len(stated) == 1 and request.date not in stated:
        # The date on a sheet may be the day that it was printed.
        contents.notes.append(f"It states {stated.pop()}; {request.date} is taken instead.")
        for contract in contents.contracts:
            contract.date = request.date
    return contents


def _complete(contents: FileContents, name: str, request: AddRequest, currency: str | None) -> None:
    """Fills in the date, place and currency that the user gave. A contract that still has no date is left out."""
    for contract in contents.contracts:
        contract.place = contract.place or one_line(request.place or "")
        contract.currency = contract.currency or currency or ""
    if currency and (others := sorted({each.currency for each in contents.contracts} - {currency})):
        contents.notes.append(f"What it states to be in {' and '.join(others)} is kept as such.")
    undated = [
        each for each in contents.contracts if not each.date and (request.date or not is_held(request.store, each))
    ]
    which = "" if len(undated) == len(contents.contracts) else f" for {listed(each.name for each in undated)}"
    why = f"{contents.why_undated}{which}"
    if undated and (date := request.date or (request.ask_date and request.ask_date(f"{name}: {why}."))):
        for contract in undated:
            contract.date = date
    elif undated:
        contents.problems.append(UserError(why, options=contents.why_undated.options))
        left_out = set(map(id, undated))
        contents.contracts = [each for each in contents.contracts if id(each) not in left_out]


def _outcome(name: str, contents: FileContents, added: Added) -> AddedFile:
    counts = asdict(added)
    conflicts = [NotAdded(reason=f"{text}; to replace it, remove it first") for text in counts.pop("conflicts")]
    if dated := counts.pop("other_dates"):
        contents.notes.append(f"Held with another date, which stays until you remove it: {listed(dated, 3)}.")
    problems = [NotAdded(reason=str(each), options=each.options) for each in contents.problems]
    return AddedFile(file=name, **counts, notes=tuple(contents.notes), not_added=(*problems, *conflicts))
