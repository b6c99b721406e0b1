"""Adding files to the history. What one file or row lacks costs only that file or row."""

import datetime
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from costscout.base.dates import DateOrder
from costscout.base.errors import UserError
from costscout.base.frozen import Frozen
from costscout.base.text import listed, one_line
from costscout.ingest.formats import suffix_of, why_unknown
from costscout.ingest.options import IngestOptions
from costscout.ingest.picking import NOBODY, WhoToAsk
from costscout.ingest.schedules.reader import SUFFIXES, ReadOptions
from costscout.ingest.sources import FoundFile, find_files
from costscout.rates.adding import Added, add_contracts, is_held
from costscout.rates.contracts import NewContract
from costscout.rates.database import check_store
from costscout.workflows.rates.plain import PlainOptions, read_plain
from costscout.workflows.rates.tabulations import read_tabulation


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
    """Is given the reason for asking."""


class NotAdded(Frozen):
    reason: str
    options: tuple[str, ...] = ()
    """Those that would help."""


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


@dataclass
class _Read:
    name: str
    contracts: list[NewContract] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[UserError] = field(default_factory=list)


def add_files(request: AddRequest) -> list[AddedFile]:
    """Everything is read, and every question asked, before the store is opened for writing."""
    check_store(request.store, may_be_new=True)
    reading = ReadOptions.model_validate(request.options.reading())
    store, missing = request.store.resolve(), [each for each in request.sources if not each.exists()]
    found = [file for file in find_files([each for each in request.sources if each not in missing]) if file.path != store]
    files = [_Read(one_line(str(each)), problems=[UserError("it does not exist")]) for each in missing]
    files += (_read(file, request, reading, is_alone=len(found) == 1) for file in found)
    if not files:
        raise UserError("there are no files to add")
    contracts = [file.contracts for file in files]
    results = add_contracts(request.store, contracts) if any(contracts) else [Added() for _ in files]
    return list(map(_outcome, files, results))


def _read(file: FoundFile, request: AddRequest, reading: ReadOptions, *, is_alone: bool) -> _Read:
    read = _Read(one_line(file.name))
    is_named = any(source.resolve() == file.path for source in request.sources)
    if file.problem:
        read.problems.append(UserError(file.problem))
    elif suffix_of(file.name) not in {*SUFFIXES, ".gz"} and not is_named:
        read.notes.append(f"Passed over: {why_unknown(file.name)}.")
    else:
        try:
            why_undated = _read_contracts(file.path, read, request, reading, is_alone=is_alone)
        except UserError as error:
            read.problems.append(error)
        else:
            _complete(read, request, reading.currency, why_undated)
    return read


def _read_contracts(path: Path, read: _Read, request: AddRequest, reading: ReadOptions, *, is_alone: bool) -> UserError:
    """Returns what to say of the contracts that have no date."""
    undated = UserError("it states no date of letting", options=["date"])
    is_mapped = reading.columns or reading.layout
    plain = None if is_mapped else read_plain(path, read.name, PlainOptions(reading.encoding, reading.decimal, request.date_order))
    if plain:
        read.contracts, read.notes, read.problems = plain.contracts, plain.notes, list(map(UserError, plain.bad_rows))
        if not (plain.contracts or plain.bad_rows):
            raise UserError("it has no row with a price")
        return undated
    found = read_tabulation(path, read.name, request.options, request.ask, request.date_order)
    read.contracts, read.notes, read.problems = found.contracts, found.notes, found.problems
    stated = {each.date for each in found.contracts} - {None}
    if request.date and is_alone and len(stated) == 1 and request.date not in stated:
        # The date on a sheet may be the day that it was printed.
        read.notes.append(f"It states {stated.pop()}; {request.date} is taken instead.")
        for contract in read.contracts:
            contract.date = request.date
    return found.why_undated or undated


def _complete(read: _Read, request: AddRequest, currency: str | None, why_undated: UserError) -> None:
    """With what the user said of date, place and currency. A contract that is left without a date is not added."""
    for contract in read.contracts:
        contract.place = contract.place or one_line(request.place or "")
        contract.currency = contract.currency or currency or ""
    if other := sorted({each.currency for each in read.contracts} - {currency}) if currency else None:
        read.notes.append(f"Prices that it states to be in {' and '.join(other)} are kept as such.")
    undated = [each for each in read.contracts if not each.date and (request.date or not is_held(request.store, each))]
    if not undated:
        return
    date = request.date or (request.ask_date and request.ask_date(f"{read.name}: {why_undated}."))
    if date:
        for contract in undated:
            contract.date = date
        return
    which = "" if len(undated) == len(read.contracts) else f" for {listed(each.name for each in undated)}"
    read.problems.append(UserError(f"{why_undated}{which}", options=why_undated.options))
    left_out = set(map(id, undated))
    read.contracts = [each for each in read.contracts if id(each) not in left_out]


def _outcome(read: _Read, added: Added) -> AddedFile:
    counts = asdict(added)
    conflicts = [NotAdded(reason=f"{text}; to replace it, remove it first") for text in counts.pop("conflicts")]
    problems = [NotAdded(reason=str(each), options=each.options) for each in read.problems]
    return AddedFile(file=read.name, **counts, notes=tuple(read.notes), not_added=(*problems, *conflicts))
