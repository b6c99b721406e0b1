"""Grouping the offers of all files by contract, and naming each offer and contract."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from os.path import commonprefix
from pathlib import Path, PurePath

from costscout.base.errors import UserError
from costscout.base.paths import ordinary, real_path
from costscout.base.text import alphanumeric, listed, numbered, one_line
from costscout.costing.bids.analysis import Tender
from costscout.costing.bids.offers import Submission, are_for_one_job
from costscout.costing.price_sets import price_the_same_job
from costscout.ingest.options import IngestOptions
from costscout.ingest.other_prices import is_revision
from costscout.ingest.picking import WhoToAsk, with_total
from costscout.ingest.schedules.priceset import role_by_name
from costscout.ingest.schedules.proposing.choosing import UNREAD_SHEET
from costscout.workflows.bids.files import OfferGroup, add_up, groups_in
from costscout.workflows.bids.untitled_columns import price_sets_in


def read_tenders(
    paths: Sequence[Path], options: IngestOptions, ask: WhoToAsk, *, estimate: Path | None, totals: Sequence[str]
) -> list[Tender]:
    """The contracts in the files. `totals` confirm bids that are in doubt.

    A file that cannot be read stops the comparison, as the bid in it might be the lowest.
    """
    files = short_names([*paths, *([estimate] if estimate else [])])
    found = {
        path: price_sets_in(path, options, ask, is_alone=len(paths) == 1 and path == real_path(paths[0]))
        for path in files
    }
    offers = [offer for sets in found.values() for offer, _ in sets]
    expected = [each for total in totals for each in with_total(offers, total)]
    groups: list[OfferGroup] = []
    owners: set[Submission] = set()
    for path, sets in found.items():
        own = groups_in(files[path], [prices for _, prices in sets], [p for offer, p in sets if offer in expected])
        if estimate and path == real_path(estimate):
            owners |= {offer for group in own for offer in group.offers if offer.role != "form"}
        groups += own
    jobs = jobs_of(_with_bills_added(groups))
    unpriced = [_unpriced(group) for job in jobs if all(each.is_form for each in job) for group in job]
    tenders = [
        tender_of(job, owners, is_alone=len(jobs) - len(unpriced) == 1)
        for job in jobs
        if not all(g.is_form for g in job)
    ]
    unread = dict.fromkeys(note for group in groups for note in group.notes if note.startswith(UNREAD_SHEET))
    if not tenders:
        raise UserError(f"there are no bids to compare. {' '.join(unread or unpriced)}".rstrip())
    _make_names_unique(tenders)
    tenders[0].notes += unpriced
    tenders[0].unread += (note for note in unread if not any(note in each.unread for each in tenders))
    return tenders


def short_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Each file once and in a fixed order, with as much of its path as tells it from the others."""
    files = sorted({real_path(path) for path in paths})
    folders = defaultdict(list)
    for path in files:
        folders[path.name].append(path.parent.parts)
    # By parts, since `commonpath` fails across Windows drives.
    shared = {name: len(commonprefix(each)) for name, each in folders.items()}  # noqa: RUF071
    return {path: one_line(ordinary(Path(*path.parts[shared[path.name] :])).as_posix()) for path in files}


def _unpriced(group: OfferGroup) -> str:
    return f"{_place(group)} is not compared, as {group.offers[0].notes[0]}."


def _place(group: OfferGroup) -> str:
    return f"{group.file} ({group.sheet})" if group.sheet else group.file


def _with_bills_added(groups: list[OfferGroup]) -> list[OfferGroup]:
    """Adds up a file's sheets where a rival's workbook has them as one bid. Its own sum may be wrong or missing."""
    files: defaultdict[str, list[OfferGroup]] = defaultdict(list)
    for group in groups:
        files[group.file].append(group)
    wholes = [own[0].fullest.lines for own in files.values() if len(own) == 1]
    for own in files.values():
        if len(own) > 1 and all(len(group.offers) == 1 and not group.contract for group in own):
            lists = [group.fullest.lines for group in own]
            lines = [line for each in lists for line in each]
            is_one_bid = len({group.fullest.name for group in own} - {""}) < 2 and not price_the_same_job(*lists[:2])
            if is_one_bid and any(price_the_same_job(lines, whole) for whole in wholes):
                add_up(own, "as another file has them as one whole")
                del own[1:]
    return [group for own in files.values() for group in own]


def jobs_of(groups: Sequence[OfferGroup]) -> list[list[OfferGroup]]:
    """The groups by the work that they price.

    The longest lists go first, so a bid with gaps is matched to a whole one.
    """
    jobs: list[list[OfferGroup]] = []
    quantities = {group: {line.quantity for line in group.fullest.lines} for group in groups}

    def wordings(group: OfferGroup) -> set[str]:
        return {line.description.casefold() for line in group.fullest.lines}

    def belongs(group: OfferGroup, job: list[OfferGroup]) -> bool:
        if any(other.file == group.file and _are_apart(group, other) for other in job):
            return False
        ours, theirs = quantities[group], quantities[job[0]]
        may_be = len(ours & theirs) * 4 >= min(len(ours), len(theirs))
        if group.contract and job[0].contract:
            return may_be and alphanumeric(group.contract) == alphanumeric(job[0].contract)
        if group.is_in_doubt and len(wordings(group) & wordings(job[0])) * 2 > len(wordings(job[0])):
            return True  # its figures may be misread
        return may_be and any(are_for_one_job(group.fullest.lines, other.fullest.lines) for other in job[:3])

    for group in sorted(groups, key=lambda group: (group.is_in_doubt, -len(group.fullest.lines))):
        if job := next((job for job in jobs if belongs(group, job)), None):
            job.append(group)
        else:
            jobs.append([group])
    order = {group: number for number, group in enumerate(groups)}
    return sorted((sorted(job, key=order.__getitem__) for job in jobs), key=lambda job: order[job[0]])


def _are_apart(one: OfferGroup, other: OfferGroup) -> bool:
    """Whether two groups of one file price different work.

    They do if the same bidder is in both, or if one list is only a part or a variation of the other.
    """
    bidders = ({offer.name for offer in group.offers if offer.name} for group in (one, other))
    if one.contract != other.contract or set.intersection(*bidders):
        return True
    return not price_the_same_job(one.fullest.lines, other.fullest.lines)


def tender_of(job: list[OfferGroup], owners: set[Submission], *, is_alone: bool) -> Tender:
    """One job's offers, each with a name and a role. `owners` are the offers that the user gave as estimates."""
    sheets_in_file = Counter(group.file for group in job)
    files_with_sheet = Counter(group.sheet for group in job)
    for group in job:
        for offer in group.offers:
            if not offer.name:
                stem = _stem(group.file)
                offer.name = group.sheet if sheets_in_file[group.file] > 1 and group.sheet else stem
                # A form's sheet may be called an estimate in every bidder's copy.
                if (
                    offer.role != "form" and (sheets_in_file[group.file] > 1 or files_with_sheet[group.sheet] > 1)
                ) or offer.role == "bid":
                    offer.role = role_by_name(offer.name)
            if offer in owners:
                offer.role = "estimate"
    tender = Tender(_name(job, is_alone=is_alone), [], next((group.date for group in job if group.date), None))
    for group in job:
        tender.notes += group.notes
        for offer in group.offers:
            _add_offer(offer, tender)
    notes = dict.fromkeys(tender.notes)
    tender.unread = [note for note in notes if note.startswith(UNREAD_SHEET)]
    tender.notes = [note for note in notes if note not in tender.unread]
    return tender


def _stem(file: str) -> str:
    """`acme` for `acme.xlsx`, and for `acme/prices.xlsx` beside `bolt/prices.xlsx`."""
    path = PurePath(file)
    return path.parent.as_posix() if path.parent.name else path.stem


def _name(job: list[OfferGroup], *, is_alone: bool) -> str:
    if stated := next((name for group in job if (name := group.contract or group.title)), None):
        return stated
    bids = [group for group in job if any(offer.role == "bid" for offer in group.offers)] or job
    stems = list(dict.fromkeys(_stem(group.file) for group in bids))
    name = stems[0] if len(stems) == 1 else f"Bids of {listed((one_line(stem, 24) for stem in stems), 3)}"
    sheets = {group.sheet for group in job}
    return name if is_alone or len(sheets) > 1 or not job[0].sheet else f"{name}, {job[0].sheet}"


def _add_offer(offer: Submission, tender: Tender) -> None:
    """Adds the offer unless it is a copy of another. Two different bids under one name are both kept."""
    if offer.role == "form":
        if any(line.amount for line in offer.lines) or offer.file not in {each.file for each in tender.offers}:
            tender.notes.append(f"{offer.file} is not ranked, as {offer.notes[0]}. Its quantities are used.")
        tender.offers.append(offer)
        return
    for other in (other for other in tender.offers if other.file != offer.file and other.role == offer.role):
        has_same_name = alphanumeric(other.name) == alphanumeric(offer.name)
        if (has_same_name or offer.is_tabulated or other.is_tabulated) and other.figures == offer.figures:
            tender.notes.append(f"{offer.file} repeats prices of {other.file}, which are counted once.")
            return
        if has_same_name or is_revision(offer.file, other.file):
            tender.notes.append(f"{other.file} and {offer.file} may be two versions of one bid. Both are shown.")
    tender.offers.append(offer)


def _make_names_unique(tenders: Sequence[Tender]) -> None:
    for tender in tenders:
        count = Counter(offer.name for offer in tender.offers)
        for offer in (offer for offer in tender.offers if count[offer.name] > 1):
            offer.name = f"{offer.name} ({offer.file})"
        _number(tender.offers)
    _number(tenders)


def _number(named: Sequence[Submission] | Sequence[Tender]) -> None:
    taken: set[str] = set()
    for each in named:
        each.name = next(name for name in numbered(each.name) if name not in taken)
        taken.add(each.name)
