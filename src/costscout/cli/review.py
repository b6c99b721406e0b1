"""The commands that record decisions on a run and write its reports again. They need no key and no network."""

import getpass
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from costscout.base.errors import InputEnded, Interrupted, StorageError, UserError
from costscout.base.signals import SIGNALS
from costscout.base.text import one_line
from costscout.cli.bundle import read_proposal
from costscout.cli.console import command_for, show, tell, tell_written
from costscout.cli.ingest import importer
from costscout.cli.options import MovedBundles, Outbox, RunArgument
from costscout.cli.run import read_run

if TYPE_CHECKING:
    from costscout.records.decisions import Disposition
    from costscout.records.outbox import RunFiles
    from costscout.workflows.review.decisions import Review
    from costscout.workflows.review.requests import DecisionRequest, ReviewRequest
    from costscout.workflows.run.lifecycle import Run

Signatory = Annotated[
    str | None, Option("--by", "--who", metavar="NAME", help="Who decides.  [default: your login name]")
]


def _repeatable(explanation: str, metavar: str = "ID") -> Any:
    return Option(metavar=metavar, help=explanation)


def review(
    run: RunArgument,
    accept: Annotated[list[str] | None, _repeatable("Accept a proposal.")] = None,
    modify: Annotated[
        list[str] | None, _repeatable("Accept a proposal as you have changed it in a JSON file.", "ID=FILE")
    ] = None,
    set_: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="ID:LINE=QUANTITY", help="Accept a proposal with another quantity. Added work is scaled."
        ),
    ] = None,
    add: Annotated[list[Path] | None, _repeatable("Add a proposal of your own, from a JSON file.", "FILE")] = None,
    project: Annotated[
        str | None, Option(metavar="ID", help="The project that --add is for, in a run on several.")
    ] = None,
    conditional: Annotated[list[str] | None, _repeatable("Accept a proposal on the condition in --reason.")] = None,
    defer: Annotated[list[str] | None, _repeatable("Leave a proposal out for now.")] = None,
    reject: Annotated[list[str] | None, _repeatable("Reject a proposal. Later runs are told the --reason.")] = None,
    answer: Annotated[list[str] | None, _repeatable("Answer a question.", "ID=TEXT")] = None,
    close: Annotated[list[str] | None, _repeatable("Close a question without an answer.")] = None,
    reopen: Annotated[list[str] | None, _repeatable("Open a question again.")] = None,
    same_work: Annotated[list[str] | None, _repeatable("Count only one of these proposals.", "ID,ID")] = None,
    independent: Annotated[
        list[str] | None, _repeatable("Let these add up, as they take different parts of a line.", "ID,ID")
    ] = None,
    reason: Annotated[
        list[str] | None,
        Option("--reason", "--why", metavar="TEXT", help="Why. It is recorded with each decision of this command."),
    ] = None,
    by: Signatory = None,
    outbox: Outbox = None,
    bundle: MovedBundles = None,
) -> None:
    """Accept, change or reject a run's proposals, and answer its questions. The reports are updated.

    Without a decision among the options, it asks about each undecided proposal and open question. The options can be
    repeated, and nothing is recorded unless all of them are valid.

    Example: costscout review 20270102-093000-4f2a --reject P2.1 --reason "Both layers are wanted"
    """
    from costscout.cli.review_prompt import ask_about_each
    from costscout.reports.review_text import changes_text
    from costscout.workflows.review.requests import AdditionRequest, AnswerRequest, RulingRequest

    given: dict[Disposition, list[str] | None] = {
        "accept": accept, "modify": modify, "conditional": conditional, "defer": defer, "reject": reject
    }  # fmt: skip
    requests: list[ReviewRequest] = [_request(how, value) for how, values in given.items() for value in values or ()]
    requests += (*_with_quantities(set_ or []), *(AdditionRequest(read_proposal(each), project) for each in add or ()))
    requests += (AnswerRequest("answered", *map(one_line, value.split("=", 1))) for value in answer or ())
    requests += (AnswerRequest("closed", value) for value in close or ())
    requests += (AnswerRequest("open", value) for value in reopen or ())
    requests += (RulingRequest("same_work", value.replace(",", " ").split()) for value in same_work or ())
    requests += (RulingRequest("independent", value.replace(",", " ").split()) for value in independent or ())
    if reason and len(reason) > 1:
        raise UserError("one --reason goes with all the decisions of a command; give another command for another")
    if reason and not requests:
        raise UserError("--reason goes with a decision, such as --reject ID")
    who = signatory(by)
    with _opened(run, outbox, bundle) as opened:
        if requests:
            with SIGNALS.deferred():  # the reports must not lag behind a decision
                entries = opened.decide(requests, who, one_line(reason[0]) if reason else "")
                for text in changes_text(opened.outcome, entries):
                    tell(text)
                _publish_and_show(opened)
            return
        try:
            with SIGNALS.immediate():
                ask_about_each(opened, who)
                opened.finish_waiting_run()
        except (InputEnded, Interrupted) as stop:
            stop.add_note(f"Go on with: {command_for(opened.files, 'review')}")
            raise
        finally:
            _publish_and_show(opened)


def report(
    run: RunArgument,
    issue: Annotated[
        str | None, Option(metavar="NAME", help="Also keep a copy to send out, which is never rewritten.")
    ] = None,
    outbox: Outbox = None,
    bundle: MovedBundles = None,
) -> None:
    """Write a run's reports again, with the decisions so far, or issue them.

    If the tender has changed, proposals are checked and priced again. An acceptance reopens if its figure, lines or
    evidence have changed.

    Example: costscout report 20270102-093000-4f2a --issue A
    """
    from costscout.reports.review_text import issue_text
    from costscout.workflows.review.issuing import issue_report

    with _opened(run, outbox, bundle) as opened, SIGNALS.deferred():
        issued = None if issue is None else issue_report(opened, issue.strip())
        _publish_and_show(opened)
        if issue and issued:
            show(f"\n{issue_text(issued)}")
            tell_written(opened.files.issued(issue.strip()))


def review_in_line(run: "Run") -> None:
    """For `run --review`. The seam that calls this goes on to end the run and to write its reports."""
    from costscout.cli.review_prompt import ask_about_each
    from costscout.reports.review_text import standings_text
    from costscout.workflows.review.decisions import Review

    opened = Review(run.files, run.history, {name: each.bundle for name, each in run.inputs.projects.items()})
    ask_about_each(opened, signatory(None))
    tell(f"\n{standings_text(opened.history, opened.outcome)}\n")


def take_in_changes(files: "RunFiles") -> None:
    """Applies changes to the pack after a resumed run is over. The run itself keeps the pack as it first read it."""
    from costscout.reports.review_text import standings_text

    with _opened(str(files.records), None, None) as opened:
        if opened.history.repriced:
            tell(standings_text(opened.history, opened.outcome))


def _request(disposition: "Disposition", value: str) -> "DecisionRequest":
    from costscout.workflows.review.requests import DecisionRequest

    if disposition != "modify":
        return DecisionRequest(disposition, value)
    proposal_id, _, file = value.partition("=")
    if not file:
        raise UserError("--modify takes ID=FILE, where the file holds the changed proposal as JSON")
    return DecisionRequest(disposition, proposal_id, read_proposal(Path(file)))


def _with_quantities(values: list[str]) -> "list[DecisionRequest]":
    from costscout.workflows.review.requests import DecisionRequest

    quantities: dict[str, dict[str, str]] = {}
    for value in values:
        if not (parts := re.fullmatch(r"([^:]+):(.+)=(.+)", value)):
            raise UserError(
                "--set takes ID:LINE=QUANTITY, such as P1.1:L6=400, or P1.1:+1=400 for its first added item"
            )
        proposal_id, line_id, quantity = map(str.strip, parts.groups())
        if quantities.setdefault(proposal_id, {}).setdefault(line_id, quantity) != quantity:
            raise UserError(f"{one_line(line_id, 60)} is given two quantities; give it one")
    return [DecisionRequest("modify", name, quantities=own) for name, own in quantities.items()]


def signatory(name: str | None) -> str:
    if name is None:
        try:
            name = getpass.getuser()
        except (KeyError, OSError, ImportError):  # a container's user may have no name
            name = "an unnamed user"
    if not name.strip():
        raise UserError("--by needs a name")
    return one_line(name, 200)


@contextmanager
def _opened(run: str, outbox: Path | None, given: list[Path] | None) -> Iterator["Review"]:
    from costscout.workflows.review.decisions import open_review

    files, history = read_run(run, outbox)
    opened = open_review(files, history, given or [], importer(files.outbox))
    for notice in opened.notices:
        tell(one_line(f"Notice: {notice}"))
    yield opened


def _publish_and_show(opened: "Review") -> None:
    from costscout.reports.review_text import cautions_text, standings_text

    try:
        written = opened.publish()
    except StorageError as stop:
        stop.add_note(f"Every decision is recorded. Then write the reports with: {command_for(opened.files, 'report')}")
        raise
    show(standings_text(opened.history, opened.outcome) + cautions_text(opened.history))
    tell_written(written)
