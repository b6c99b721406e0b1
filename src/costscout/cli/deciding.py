"""Taking a review from the user's order to the rewritten reports."""

import getpass
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from costscout.cli.checking import read_proposal
from costscout.cli.console import show, tell
from costscout.cli.signals import SIGNALS
from costscout.cli.stored import open_run
from costscout.cli.walk import walk
from costscout.costing.wording import listed
from costscout.errors import InputEnded, Interrupted, UserError
from costscout.records.decisions import Decision, Disposition
from costscout.records.lines import sole_writer
from costscout.reports.docket import cautions_text, standings_text
from costscout.reports.findings import findings_of, run_cautions
from costscout.reports.publish import publish
from costscout.text import one_line
from costscout.workflows.projects import changed_files
from costscout.workflows.review import Review, reachable_bundles


@dataclass(frozen=True)
class Order:
    """A decision that was given as an option."""

    disposition: Disposition
    proposal_id: str
    file: Path | None = None


def orders_from(options: Mapping[Disposition, Sequence[str] | None]) -> list[Order]:
    orders = [_order(disposition, value) for disposition, values in options.items() for value in values or ()]
    for proposal_id, count in Counter(order.proposal_id for order in orders).items():
        if count > 1:
            raise UserError(f"{one_line(proposal_id, 60)} is given {count} decisions; give it one")
    return orders


def _order(disposition: Disposition, value: str) -> Order:
    if disposition != "modify":
        return Order(disposition, value)
    proposal_id, _, file = value.partition("=")
    if not file:
        raise UserError("--modify takes ID=FILE, where the file holds the changed proposal as JSON")
    return Order(disposition, proposal_id, Path(file))


def sole_reason(reasons: Sequence[str], orders: Sequence[Order]) -> str:
    if len(reasons) > 1:
        raise UserError("one --reason goes with all the decisions of a command; give another command for another")
    if reasons and not orders:
        raise UserError("--reason goes with a decision, such as --reject ID")
    return one_line(reasons[0]) if reasons else ""


def signatory(name: str | None) -> str:
    if name is None:
        try:
            name = getpass.getuser()
        except (KeyError, OSError):  # a container's user may have no name
            name = "an unnamed user"
    if not name.strip():
        raise UserError("--by needs a name")
    return one_line(name, 200)


@contextmanager
def opened_review(run: str, outbox: Path | None, given: Sequence[Path]) -> Iterator[Review]:
    """The run, priced against its bundles as they are today."""
    files, history = open_run(run, outbox)
    if history.started.mode == "chat":
        raise UserError(f"{files.run_id} is the recording of a chat, which has nothing to review or report")
    if given:
        from costscout.cli.sources import as_bundles

        # Read as it is, a raw pack would pass for a bundle that has lost its baseline.
        given = as_bundles(given, files.outbox, {})
    with sole_writer(files.decisions):
        review = Review(files, history, reachable_bundles(files, history, given))
        if review.reprice():  # at once, so that old figures are gone even if the order is then refused
            publish(files, history, review.outcome)
        _tell_of_changes(review)
        yield review


def decide(review: Review, orders: Sequence[Order], who: str, why: str) -> None:
    decisions = [_checked(review, order, who, why) for order in orders]
    try:
        with SIGNALS.immediate():
            if decisions:
                review.record(decisions)
            else:
                walk(review, who)
            if not decisions or not any(each.awaits_decision for each in review.outcome.standings):
                review.finish_waiting_run()
    except (InputEnded, Interrupted) as stop:
        stop.add_note(f"Go on with: {review.files.command('review')}")
        raise
    finally:
        write_and_show(review)


def write_and_show(review: Review) -> None:
    publish(review.files, review.history, review.outcome)
    show(standings_of(review) + cautions_text(run_cautions(review.history)))
    for path in (review.files.result, review.files.page, review.files.workbook):
        tell(f"Wrote {path}")


def standings_of(review: Review) -> str:
    return standings_text(findings_of(review.history, review.outcome))


def _checked(review: Review, order: Order, who: str, why: str) -> Decision:
    standing = review.standing(order.proposal_id)
    modified = review.modification(standing, read_proposal(order.file)) if order.file else None
    return review.decision(standing, order.disposition, who, why, modified)


def _tell_of_changes(review: Review) -> None:
    for name, facts in review.history.bundles.items():
        if name not in review.bundles:
            tell(f"Notice: {name} is out of reach, so the records are used as they are. --bundle gives its folder.")
        elif changes := changed_files(facts, review.bundles[name]):
            tell(one_line(f"Notice: the bundle has changed since the run: {listed(changes)}."))
