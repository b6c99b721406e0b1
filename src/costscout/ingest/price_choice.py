"""Settling which price set becomes the baseline. Several are never summed, and none is taken for being first."""

import os
from collections.abc import Sequence
from pathlib import Path

from costscout.base.errors import UserError
from costscout.base.paths import extended, ordinary, relative_if_possible
from costscout.base.text import listed, one_line
from costscout.ingest.formats import suffix_of
from costscout.ingest.manifest import Choices, ConvertedFile, Manifest
from costscout.ingest.options import NO_SCHEDULE, IngestOptions
from costscout.ingest.pack import Pack
from costscout.ingest.picking import WhoToAsk, confirmed, listing, picked, with_total
from costscout.ingest.schedules.layouts.layout import Layout
from costscout.ingest.schedules.reader import SUFFIXES, ReadOptions
from costscout.ingest.schedules.summary import PriceSetSummary
from costscout.ingest.sources import find_files, locate

_ADVICE = "Name the right file, or `none` to go without a baseline."


def current_choices(options: IngestOptions, previous: Manifest, pack: Pack, bundle: Path) -> Choices:
    """Today's options, laid over the earlier choices that still apply.

    A schedule from elsewhere is added to the pack.
    """
    before = previous.choices
    said = options.reading()
    layout = said.get("layout")
    schedule = path = None
    if options.schedule:
        if options.schedule != NO_SCHEDULE:
            schedule, path = _find_schedule(options.schedule, pack, bundle)
    elif isinstance(layout, Layout) and pack.holds(layout.file):
        schedule = layout.file
    elif before.schedule_path:
        places = (
            extended(Path(os.path.normpath(bundle / each)))
            for each in (before.schedule_path, before.schedule_place)
            if each
        )
        if earlier := next((place for place in places if place.is_file()), None):
            schedule, path = _find_schedule(earlier, pack, bundle)
        elif options.keep_prices:
            raise UserError(f"its schedule {before.schedule_place or before.schedule} is gone", options=["schedule"])
    elif pack.holds(before.schedule):
        schedule = before.schedule

    # A currency or a column mapping describes one file, and must not pass on to the file that takes its place.
    described = previous.imported.offer.file if previous.imported else before.schedule
    still_applies = pack.holds(described) and schedule in (None, described)
    remembered = before.reading if still_applies else ReadOptions(encoding=before.reading.encoding)
    nothing_new = options.schedule is None and options.pick is None
    return Choices(
        schedule=schedule,
        schedule_path=path,
        schedule_place=path and os.path.normpath(ordinary(bundle) / path),
        no_schedule=options.schedule == NO_SCHEDULE or (before.no_schedule and nothing_new),
        picked=before.picked,
        reading=ReadOptions(**dict(remembered) | said),
        accepted_totals=before.accepted_totals,
        confirmed=before.confirmed,
    )


def _find_schedule(schedule: Path, pack: Pack, bundle: Path) -> tuple[str, str | None]:
    """The schedule's name in the pack, and its path relative to the bundle if it had to be added."""
    shown = one_line(str(schedule))
    if suffix_of(schedule.name) not in SUFFIXES:
        raise UserError(f"{shown}: price schedules are read from {', '.join(sorted(SUFFIXES))}", options=["schedule"])
    names = [*(file.name for file in pack.files), *(unread.file for unread in pack.unread)]
    if not os.path.lexists(schedule):  # It may be meant from the pack's top, or lie within a zip.
        wish = schedule.as_posix()
        matches = [wish] if wish in names else [name for name in names if f"/{name}".endswith(f"/{wish}")]
        matches = matches or [name for name in names if wish.endswith(f".zip/{name}")]
        if len(matches) != 1:
            problem = f"could be {' or '.join(matches)}" if matches else "does not exist"
            raise UserError(f"the schedule {shown} {problem}", options=["schedule"])
        return matches[0], None
    path = locate(schedule)
    is_outside = all(file.path != path for file in pack.files)
    if is_outside:
        pack.add(find_files([schedule]))
    for file in pack.files:
        if file.path == path:
            return file.name, relative_if_possible(path, bundle) if is_outside else None
    raise UserError(f"the schedule {shown} is not a file with anything to read", options=["schedule"])


def choose_offer(
    documents: Sequence[ConvertedFile],
    choices: Choices,
    options: IngestOptions,
    previous: Manifest,
    ask: WhoToAsk,
) -> tuple[PriceSetSummary | None, Choices]:
    """The price set to import, which may be unpriced if the user picked it, and the choices to remember."""
    offer, deliberate = None, False
    if not choices.no_schedule:
        offers = _candidates(documents, choices, previous)
        last = previous.prices if options.keep_prices and not choices.picked else None
        remembered = (last.file, last.label) if last else choices.picked
        offer, deliberate = _choose(offers, options, _current_label(remembered, offers, previous), ask)
        deliberate = deliberate and not (last and offer and offer.file == last.file)
    totals = (offer.total, offer.stated_total) if offer and offer.total is not None and offer.discrepancy else None
    fingerprint = offer.fingerprint if offer and offer.doubts else None
    if offer and offer.total is not None:
        offer = _confirmed_or_refused(offer, choices, options, previous, ask)
    name = (offer.file, offer.label) if offer and deliberate else None
    before = previous.prices
    is_chosen_anew = not (offer and before and (offer.file, offer.label) == (before.file, before.label))
    offered = previous.choices.offered or tuple(_priced_sets(previous.documents))
    offered = tuple(_priced_sets(documents)) if is_chosen_anew else offered
    settled = {"accepted_totals": totals, "confirmed": fingerprint if offer and offer.proof else None}
    return offer, choices.model_copy(update={"picked": name, "offered": offered, **settled})


def _current_label(
    name: tuple[str, str] | None, offers: Sequence[PriceSetSummary], previous: Manifest
) -> tuple[str, str] | None:
    """The chosen set's file and label today. Another release may have labelled it otherwise, so its figures decide."""
    before = previous.prices
    if not before or name != (before.file, before.label) or any((each.file, each.label) == name for each in offers):
        return name
    same = [each for each in offers if (each.file, each.lines, each.total) == (before.file, before.lines, before.total)]
    return (same[0].file, same[0].label) if len(same) == 1 else name


def is_settled(offer: PriceSetSummary, choices: Choices, options: IngestOptions) -> bool:
    """Whether the set has no doubts, or a person has already answered them."""
    if not offer.doubts:
        return True
    is_accepted = options.accept_difference or (offer.total, offer.stated_total) == choices.accepted_totals
    is_only_missed = bool(offer.discrepancy) and len(offer.doubts) == 1
    return bool(options.expect_total) or offer.fingerprint == choices.confirmed or (is_accepted and is_only_missed)


def _confirmed_or_refused(
    offer: PriceSetSummary, choices: Choices, options: IngestOptions, previous: Manifest, ask: WhoToAsk
) -> PriceSetSummary:
    """A set with a doubt never becomes a baseline by itself."""
    if options.expect_total:
        with_total([offer], options.expect_total)
    if is_settled(offer, choices, options):
        return confirmed(offer)
    last = previous.prices if options.keep_prices else None
    if last and not last.proof and (last.file, last.lines, last.total) == (offer.file, offer.lines, offer.total):
        return offer  # it is the baseline of a run that an earlier release began, and stays so, unproven
    if ask.confirm and ask.confirm(offer):
        return confirmed(offer)
    if offer.discrepancy and len(offer.doubts) == 1:
        advice = "Correct the file, accept the difference to import the lines as they are, or say how to read it."
        raise UserError(f"{offer.question}\n{advice}", options=["accept_difference", "layout", "assist"])
    advice = f"If it is read right, confirm its total of {offer.total:f}. If not, say how to read it."
    raise UserError(f"{offer.question}\n{advice}", options=["expect_total", "layout", "columns", "assist"])


def _priced_sets(documents: Sequence[ConvertedFile]) -> dict[tuple[str, str], PriceSetSummary]:
    offers = (offer for document in documents for offer in document.offers if offer.total is not None)
    return {(offer.file, offer.label): offer for offer in offers}


def _candidates(documents: Sequence[ConvertedFile], choices: Choices, previous: Manifest) -> list[PriceSetSummary]:
    """Every set of each file with a priced one, so that for one file the numbers are those of `costscout schedules`."""
    if choices.schedule:
        documents = [document for document in documents if document.file == choices.schedule]
        if not any(document.offers for document in documents):
            why = _why_no_prices(documents[0]) if documents else None
            raise UserError(
                why or f"{choices.schedule} holds no price schedule. If it does, name its columns.",
                options=documents[0].schedule_options if why else ["columns", "layout", "assist"],
            )
    priced = [document for document in documents if document.is_priced]
    for document in documents:
        # A schedule that cannot be read may be passed over only for another that can, and never once it is in use.
        in_use = previous.imported and previous.imported.offer.file == document.file and not document.offers
        is_the_only_one = not priced and document.schedule_problem and document.cards
        if (in_use or is_the_only_one) and (why := _why_no_prices(document)):
            raise UserError(
                f"{why}\n{_ADVICE}",
                options=[*document.schedule_options, "schedule", *["assist"] * bool(document.cards)],
            )
    return [offer for document in priced or documents for offer in document.offers]


def _why_no_prices(document: ConvertedFile) -> str | None:
    why = document.schedule_problem or (document.unread[0] if document.unread and not document.cards else None)
    return why and (why if document.file in why else f"{document.file}: {why}")


def _choose(
    offers: Sequence[PriceSetSummary], options: IngestOptions, remembered: tuple[str, str] | None, ask: WhoToAsk
) -> tuple[PriceSetSummary | None, bool]:
    """The offer, and whether it is the user's own choice."""
    if options.pick is not None:
        return picked(offers, options.pick), True
    priced = with_total(offers, options.expect_total) if options.expect_total else _worth_choosing(offers)
    earlier = [offer for offer in offers if (offer.file, offer.label) == remembered]
    if len(earlier) == 1 and (earlier[0] in priced or not options.expect_total):
        return earlier[0], True
    if len(priced) <= 1:
        return next(iter(priced), None), bool(options.expect_total)
    if ask.pick is None:
        raise UserError(
            f"there are {len(priced)} priced sets, and a baseline is made from one:\n{listing(offers)}\n"
            "Pick one by its number, by a part of its name or as `lowest`, or name the file to take prices from.",
            options=["pick", "schedule"],
        )
    return picked(offers, ask.pick(offers)), True


def _worth_choosing(offers: Sequence[PriceSetSummary]) -> list[PriceSetSummary]:
    """The priced sets, without small unproven tables, such as a specification's, beside a proven schedule."""
    priced = [offer for offer in offers if offer.total is not None]
    proven = [offer for offer in priced if offer.proof]
    if len(proven) != 1:
        return priced
    best = proven[0]
    return [
        each for each in priced if each.file == best.file or (each.total and best.total and each.total > best.total / 2)
    ]


def price_notices(documents: Sequence[ConvertedFile], chosen: PriceSetSummary | None, choices: Choices) -> list[str]:
    """What a reader of the results should know about the prices that were not imported."""
    notices = []
    for document in documents:
        if document.schedule_problem and document.cards:
            notices.append(f"No prices were read from {_why_no_prices(document)}")
    if choices.no_schedule:
        notices.append("No cost baseline, as none was wanted.")
    elif chosen is None or chosen.total is None:
        forms = [chosen] if chosen else [document.offers[0] for document in documents if document.offers]
        notices += (f"{form.summary} gives no cost baseline: {form.why_unpriced}" for form in forms)
        if not forms:
            notices.append(
                "No price schedule was found, so there is no cost baseline. Name the file that holds the prices."
            )
    else:
        notices += (f"The baseline is not proven. {doubt}" for doubt in chosen.doubts)
        doubted = (offer for offer in _priced_sets(documents).values() if offer.doubts and offer.file != chosen.file)
        notices += (f"{offer.summary} could not be proven, and is not used." for offer in doubted)
        known = set(choices.offered or ())
        if new := [offer.summary for name, offer in _priced_sets(documents).items() if name not in known]:
            notices.append(
                f"New prices have come since {chosen.summary} was chosen, and are not the baseline: "
                f"{listed(new, 5)}. If they replace it, pick them."
            )
    return notices
