"""What a portfolio repeats of the warnings in a project's own report."""

from collections.abc import Iterator

from costscout.base.text import counted, one_line
from costscout.costing.measures.money import show_money
from costscout.costing.screening.survey import Survey
from costscout.records.events import FellBack
from costscout.records.history import History
from costscout.reports.cautions import bundle_cautions
from costscout.reports.headline import about_search
from costscout.results.outcome import Outcome

_MOST_NOTICES = 3


def project_cautions(history: History, outcome: Outcome) -> Iterator[str]:
    (facts,) = outcome.bundles.values()
    if facts.survey:
        yield from (f"{each.title}: {each.text}" for each in bundle_cautions(outcome, facts, outcome.standings))
    counts = (
        (0 if facts.survey else len(facts.unread), "file", "could not be read"),
        (len(history.withheld), "document", "withheld and not analysed"),
        (sum(isinstance(block, FellBack) for block in history.blocks), "declined call", "sent to the fallback model"),
        (sum(bool(each.cut_short) for each in history.conversations), "conversation", "cut short"),
    )
    yield from (f"{counted(count, noun)} {what}." for count, noun, what in counts if count)
    for totals in outcome.totals:
        yield from filter(None, [totals.unvalued_in_words(), about_search(totals), *totals.flags])
    notices = [each for each in facts.notices if not _repeats_the_difference(each, facts.survey)]
    yield from (one_line(notice, 300) for notice in notices[:_MOST_NOTICES])
    if more := notices[_MOST_NOTICES:]:
        yield f"Its report has {counted(len(more), 'more notice')}."


def _repeats_the_difference(notice: str, survey: Survey | None) -> bool:
    """An accepted difference has a caution of its own, so a notice that gives the same two totals adds nothing."""
    if not (survey and survey.difference_accepted and survey.stated_total is not None):
        return False
    return all(show_money(each, survey.currency) in notice for each in (survey.total, survey.stated_total))
