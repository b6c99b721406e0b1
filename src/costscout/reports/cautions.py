"""The warnings that stand above a report's figures."""

from collections.abc import Iterator
from dataclasses import dataclass

from costscout.base.text import counted, listed
from costscout.records.events import BundleFacts, PicturesDropped
from costscout.records.history import History
from costscout.reports.facts import about_difference
from costscout.reports.labels import Tone, sentence
from costscout.reports.wording import about_stop
from costscout.results.outcome import Outcome
from costscout.results.standings import Standing


@dataclass(frozen=True)
class Caution:
    """Something that changes how the figures must be read."""

    title: str
    text: str
    tone: Tone = "warn"


def run_cautions(history: History) -> Iterator[Caution]:
    if not history.completed:
        yield Caution("Unfinished", f"{sentence(about_stop(history))} This is what the run had found by then.", "bad")
    if history.started.mode != "run":
        origin = "an MCP client" if history.started.mode == "mcp" else "exploration alone"
        yield Caution("Not debated", f"The proposals come from {origin}. Each counts only once a person accepts it.")
    if history.settings.offline:
        yield Caution("Screening only", "Code checked the price schedule. No model read the documents.", "")
    elif history.settings.script:
        yield Caution("Scripted", "The model's replies were read from a script. Every check and figure is real.", "")
    if cut := sum(bool(each.cut_short) for each in history.conversations):
        yield Caution("Cut short", f"{counted(cut, 'conversation')} ended early, so savings may have been missed.")
    if reasons := sorted({event.reason for event in history.events if isinstance(event, PicturesDropped)}):
        yield Caution("No pictures", f"The model went on without the pages that it asked to see, as {listed(reasons)}.")
    if history.withheld:
        documents = counted(len(history.withheld), "document")
        yield Caution("Not analysed", f"The provider's safety filter declined {documents}, withheld from then on.")


def bundle_cautions(outcome: Outcome, facts: BundleFacts, standings: list[Standing]) -> Iterator[Caution]:
    if facts.id in outcome.repriced:
        count = sum(each.reopened for each in standings)
        reopened = f", and {counted(count, 'decision is', 'decisions are')} reopened" if count else ""
        yield Caution(
            "Baseline changed",
            "The bill or the owner's terms have changed since the run. "
            f"Every proposal was validated and priced again{reopened}.",
        )
    if banked := [each.appraisal.id for each in standings if each.is_in_the_bill and each.status != "rejected"]:
        yield Caution("Already in the bill", f"Part of the baseline now, and not counted again: {listed(banked)}.", "")
    if failed := [e.appraisal.id for e in standings if e.fault and e.status != "rejected" and not e.is_in_the_bill]:
        yield Caution(
            "No longer valid", f"Since the run, the project has changed so that these stop counting: {listed(failed)}."
        )
    if facts.survey is None:
        yield Caution("No cost baseline", "Nothing can be priced, so proposals are listed and never totalled.")
    elif facts.survey.difference_accepted:
        yield Caution("Difference accepted", f"{about_difference(facts.survey)} They were imported all the same.")
    if facts.unread:
        yield Caution("Unread", f"{counted(len(facts.unread), 'file')} could not be read.")
    for each in standings:
        if each.accepted and each.appraisal.pricing and not each.in_accepted_total:
            yield Caution(f"{each.appraisal.id} is accepted, but not in the accepted total", sentence(each.reason))
