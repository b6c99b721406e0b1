"""Asking a person about each proposal and question. Prompts go to stderr; answers come from stdin, piped or typed."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from re import fullmatch
from typing import TypeVar

from costscout.base.errors import InputEnded, UserError
from costscout.base.text import one_line
from costscout.cli.bundle import read_proposal
from costscout.cli.console import ask, tell, with_options
from costscout.costing.appraisal import Appraisal
from costscout.costing.measures.money import show_money, show_number
from costscout.costing.proposal import Addition, Proposal
from costscout.records.decisions import NEEDS_REASON, AnswerStatus, Disposition
from costscout.reports.findings import findings_of
from costscout.reports.labels import decision_label
from costscout.reports.review_text import proposal_text, question_text
from costscout.results.standings import Standing
from costscout.workflows.review.decisions import Review, about_decision
from costscout.workflows.review.requests import AnswerRequest, ChangedMeanwhile, DecisionRequest

Word = TypeVar("Word", bound=str)

_DISPOSITIONS: tuple[Disposition, ...] = ("accept", "modify", "conditional", "defer", "reject")


class _Quit(Exception):
    pass


def ask_about_each(review: Review, who: str) -> None:
    """Each decision is on the disk before the next question. The order is fixed first, so that answers can be piped."""
    waiting = [each.appraisal for found in findings_of(review.history, review.outcome) for each in found.awaiting]
    if review.outcome.standings and not waiting:
        tell("No proposal awaits a decision. To decide again, use an option of `costscout review`, such as --defer ID.")
    with suppress(_Quit):
        _ask_about_proposals(review, waiting, who)
        with suppress(EOFError):  # Questions may stay open, so input that ends among them is not cut short.
            _ask_about_questions(review, who)


def _ask_about_questions(review: Review, who: str) -> None:
    waiting = [each for each in review.outcome.questions if each.status == "open"]
    for number, raised in enumerate(waiting, 1):
        currency = review.outcome.bundles[raised.question.bundle_id].currency
        tell(f"\n[{number}/{len(waiting)}] {question_text(raised, currency)}")
        word, text = _choose(("answer", "close"))
        while word == "answer" and not text:
            text = ask("The answer:")
        if word:
            status: AnswerStatus = "answered" if word == "answer" else "closed"
            try:
                review.decide([AnswerRequest(status, raised.question.id, text, raised.state)], who, "")
            except ChangedMeanwhile as error:
                tell(one_line(f"Not recorded: {error}"))
            else:
                tell(f"{raised.question.id}: {status}.")


def _choose(words: Sequence[Word]) -> tuple[Word | None, str]:
    """An answer is a word of the menu or its first letter, and may go on with the reason. None is a skip."""
    menu = ", ".join(f"[{each[0]}]{each[1:]}" for each in [*map(str, words), "skip", "quit"])
    while True:
        word, _, why = ask(f"{menu}:").partition(" ")
        if (word := word.lower()) in ("q", "quit"):
            raise _Quit
        if (chosen := next((each for each in words if word in (each, each[0])), None)) or word in ("s", "skip"):
            return chosen, why
        tell("Answer with one of these words, or its first letter. A reason may follow on the same line.")


def _ask_about_proposals(review: Review, waiting: Sequence[Appraisal], who: str) -> None:
    for number, appraisal in enumerate(waiting, 1):
        review.catch_up()
        if decision := review.standing(appraisal.id).decision:
            tell(one_line(f"{appraisal.id} was decided on meanwhile. {about_decision(decision)}"))
            continue
        try:
            while not _ask_about_proposal(review, appraisal.id, f"[{number}/{len(waiting)}]", who):
                pass
        except EOFError:
            raise InputEnded(f"the review's input ended at {appraisal.id}; the decisions so far are kept") from None


def _ask_about_proposal(review: Review, name: str, position: str, who: str) -> bool:
    """Returns False if the proposal changed while the person was thinking, and must be shown again."""
    standing = review.standing(name)
    found = next(e for e in findings_of(review.history, review.outcome) if e.facts.id == standing.appraisal.bundle_id)
    tell(f"\n{position} {proposal_text(standing, found)}")
    while True:
        disposition, why = _choose(_DISPOSITIONS)
        if disposition is None:
            return True
        try:
            modified = review.modification(standing, _changed(standing)) if disposition == "modify" else None
            while disposition in NEEDS_REASON and not why:
                why = ask("On what condition?" if disposition == "conditional" else "Why?")
            if modified and modified.pricing:
                currency = review.outcome.bundles[modified.bundle_id].currency
                tell(f"Validated: it now saves {show_money(modified.pricing.saving, currency)}.")
            request = DecisionRequest(disposition, name, modified.proposal if modified else None, standing.state)
            review.decide([request], who, why)
        except UserError as error:
            tell(f"Not recorded: {with_options(error)}")
            if isinstance(error, ChangedMeanwhile):
                return False
        else:
            tell(f"{name}: {decision_label(review.standing(name)).text.lower()}.")
            return True


def _changed(standing: Standing) -> str | Proposal:
    if path := ask("A file with the changed proposal, or Enter to edit quantities and rates:"):
        return read_proposal(Path(path))
    tell("Enter keeps a figure. A quantity of 0 drops the item.")
    proposal, pricing = standing.appraisal.proposal, standing.appraisal.pricing
    names = {
        item.line_id: f" {one_line(item.description, 50)}, {item.unit}" for item in (pricing.removed if pricing else ())
    }
    remove = [
        item.model_copy(
            update={"quantity": _figure(f"Remove from {item.line_id}{names.get(item.line_id, '')}", item.quantity)}
        )
        for item in proposal.remove
    ]
    rates = [item.rate or Decimal(0) for item in (pricing.added if pricing else proposal.add)]
    add = [_edited(item, rate) for item, rate in zip(proposal.add, rates, strict=True)]
    changes = {
        "remove": tuple(item for item in remove if item.quantity),
        "add": tuple(item for item in add if item.quantity),
        "implementation_cost": _figure("Implementation cost", proposal.implementation_cost or Decimal(0)) or None,
    }
    return proposal.model_copy(update=changes)


def _edited(item: Addition, current: Decimal) -> Addition:
    quantity = _figure(f"Add {one_line(item.description, 50)}, {item.unit}", item.quantity)
    rate = _figure(f"Its rate per {item.unit}", current) if quantity else current
    if rate == current:
        return item.model_copy(update={"quantity": quantity})
    tell("A rate of your own is shown as assumed, and has no range.")
    return Addition(description=item.description, unit=item.unit, quantity=quantity, rate=rate, basis="assumption")


def _figure(question: str, current: Decimal) -> Decimal:
    while answer := ask(f"{question} [{show_number(current)}]:"):
        if fullmatch(r"-?[0-9]{1,15}(\.[0-9]{1,15})?", answer):
            return Decimal(answer)
        tell("Give a number such as 1250.5, without a unit or thousands separators.")
    return current
